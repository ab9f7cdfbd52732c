"""Members who leave without `staff remove`, and never call again. Their accounts are on real WordPress."""

import pytest

from gateway.demo.site import User
from tests.support.agency import account, down, enrol, reconcile_accounts
from tests.support.hub import STAFF
from tests.support.provider import connect


async def roles_of(client):
    return (await client.data("lit-site-status", site="bakery"))["user"]["roles"]


def held(wp, email):
    found = account(wp, email)
    return found["roles"], found["passwords"]


OPEN, SHUT = (["editor"], 1), ([], 0)


@pytest.fixture
async def at_provider(staff_hub, provider, wp, email):
    provider.claims = {"email": email}
    sign_in = {"issuer": provider.url, "client_id": "gateway", "client_secret": "s"}
    return await staff_hub({"bakery": wp}, sign_in=sign_in)


async def test_a_member_disabled_at_the_provider_loses_their_accounts(
    at_provider, provider, wp, email, travel
):
    hub = at_provider
    await connect(hub, provider)
    kim = await connect(hub, provider)
    await roles_of(kim)
    for outage in ({"/token": (503, "")}, {"/token": (401, "invalid_client")}, {"/userinfo": (403, "")}, {}):
        provider.refusals = outage
        travel(301)
        await reconcile_accounts(hub)
        assert held(wp, email) == OPEN
    assert await kim.status() == 200

    provider.refusals = {"/token": (400, "invalid_grant")}
    travel(301)
    await reconcile_accounts(hub)
    assert held(wp, email) == SHUT


@pytest.mark.parametrize("owners_role", ["editor", "author", ""])
async def test_a_session_that_only_ran_out_loses_nothing(
    at_provider, provider, wp, email, travel, owners_role
):
    hub = at_provider
    await roles_of(await connect(hub, provider))
    before = account(wp, email)
    wp.set_role(before["login"], owners_role)
    provider.refusals = {"/token": (400, "invalid_grant")}
    travel(301)
    await reconcile_accounts(hub)
    assert held(wp, email) == SHUT
    travel(-301)
    provider.refusals = {}
    result = await (await connect(hub, provider)).call("lit-site-status", site="bakery")
    assert result["isError"] == (not owners_role)
    assert account(wp, email) == before | {"roles": [owners_role] if owners_role else []}


async def test_accounts_are_shut_with_the_last_connection(at_provider, provider, wp, email):
    hub = at_provider
    clients = [await connect(hub, provider) for _ in range(2)]
    await roles_of(clients[0])
    for client, expected in zip(clients, (OPEN, SHUT), strict=True):
        await client.flow.post("revoke", token=client.refresh_token)
        await reconcile_accounts(hub)
        assert held(wp, email) == expected


@pytest.mark.parametrize("loss", ["role", "account"])
async def test_a_member_disabled_at_the_sign_in_site_loses_their_accounts(
    new_hub, site, wp, email, travel, loss
):
    login = email.partition("@")[0]
    user = site.users[login] = User(20, login, ["editor"])
    sites = {"agency": {"url": site.url, "allowed_roles": ["editor"]}, "bakery": {"url": wp.url}}
    staff = {"sign_in": {"site": "agency"}, "members": [{"user": login, "sites": ["*"]}]}
    hub = await new_hub(sites, staff=staff).start()
    await enrol(hub, "bakery", wp)
    kim = await hub.connect(STAFF, login)
    await roles_of(kim)

    async def after_a_minute():
        travel(61)
        await reconcile_accounts(hub)
        return held(wp, email)

    site.intercept = down
    assert await after_a_minute() == OPEN
    site.intercept, passwords = None, site.passwords
    if loss == "role":
        user.roles = ["subscriber"]
    else:
        site.passwords = []  # A host that drops the Authorization header looks the same.
    assert await after_a_minute() == SHUT
    site.seen.clear()
    assert await after_a_minute() == SHUT and site.seen == []  # Each try could count as a failed login.

    user.roles, site.passwords = ["editor"], passwords
    assert await roles_of(kim) == ["editor"]
    assert await after_a_minute() == OPEN


async def test_an_account_that_was_deleted_in_wordpress_does_not_fail_the_removal(hub, kim, wp, email):
    await roles_of(kim)
    wp.php(
        "require ABSPATH . 'wp-admin/includes/user.php'; wp_delete_user($args[0]);", account(wp, email)["id"]
    )
    assert (await hub.cli("staff", "remove", email)).status == 0
