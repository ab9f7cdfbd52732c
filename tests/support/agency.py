"""Steps that the staff's tests share."""

import asyncio
import re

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
    """What WordPress holds for this address, or the first account that the gateway made for it, or None."""
    return wordpress.php(
        """$made = ['search' => "$args[1].*", 'search_columns' => ['user_email'], 'orderby' => 'ID', 'blog_id' => 0];
        $user = get_user_by('email', $args[0]) ?: current(get_users($made));
        return $user ? ['id' => $user->ID, 'login' => $user->user_login, 'name' => $user->display_name,
            'email' => $user->user_email, 'roles' => array_values($user->roles),
            'passwords' => count(WP_Application_Passwords::get_user_application_passwords($user->ID))] : null;""",
        email,
        re.sub("[^a-z0-9]", "", email.partition("@")[0]),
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


async def reconcile_accounts(hub):
    """One round of what the gateway does every 30 seconds, with all the work that it starts."""
    account_manager = hub.gateway.staff.account_manager
    await account_manager.start_due()
    while running := list(account_manager._single_flight._running.values()):
        await asyncio.gather(*running)
        await asyncio.sleep(0)
    await hub.gateway.grants.sync()


async def staff_pages(hub, site, user):
    """A browser that is signed in to the staff pages through the stand-in `site`."""
    browser = hub.browser()
    form = await browser.open(f"{hub.url}/staff")
    back = await browser.submit(form, login=user, password=site.add_password(user).secret)
    assert back.status == 303, back.text
    return browser


async def connect_account(hub, browser, site_id, site, user):
    """Connects an account of the member's own on the stand-in `site`."""
    form = await browser.open(f"{hub.url}/staff/sites/{site_id}/connect")
    pasted = {"decision": "paste", "login": user, "password": site.add_password(user).secret}
    back = await browser.submit(form, containing="decision", **pasted)
    assert back.status == 303, back.text
