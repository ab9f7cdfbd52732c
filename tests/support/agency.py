"""Steps that the staff's tests share."""

from aiohttp import web

from gateway.common.levels import Level
from gateway.wordpress.rest import Login
from tests.support.client import Client
from tests.support.hub import STAFF

NO_PROVIDER = {"issuer": "http://127.0.0.1:9", "client_id": "gateway", "client_secret": "unused"}


async def enrol(hub, site_id, wordpress, user="admin"):
    gateway, password = hub.gateway, wordpress.add_password(user)
    site, enrolments = gateway.fleet.enabled[site_id], gateway.staff.enrolments
    login = Login(user, getattr(password, "secret", password))
    await enrolments.enrol(site, await gateway.sign_in.with_pasted(site, login, enrolments.request()))


async def token_client(hub, user, level=Level.FULL):
    return Client(
        hub.http, hub.connector(STAFF), await hub.gateway.staff.roster.token(user, 7 * 86400, level)
    )


def account(wordpress, email):
    """What WordPress holds for this address, or None."""
    return wordpress.php(
        """$user = get_user_by('email', $args[0]);
        return $user ? ['id' => $user->ID, 'login' => $user->user_login, 'name' => $user->display_name,
            'roles' => array_values($user->roles),
            'passwords' => count(WP_Application_Passwords::get_user_application_passwords($user->ID))] : null;""",
        email,
    )


def stored_password(hub_store, record):
    return hub_store.keyring.unseal(record.sealed, record.place)


async def retitle(client, site, post_id, title, **more):
    """The raw result of an edit."""
    post = await client.data("lit-content-get", site=site, type="post", id=post_id)
    edit = {"type": "post", "id": post_id, "rev": post["rev"], "title": title}
    return await client.call("lit-content-update", site=site, **edit, **more)


async def down(*_):
    return web.Response(status=503, text="Down")
