"""The address of an account that the gateway makes, on real WordPress."""

from dataclasses import replace

import pytest
from aiohttp import web

from gateway.store import members
from tests.support.agency import account, reconcile_accounts, token_client

# What wp-login.php does for "Lost password". It returns where the mail goes.
LOST_PASSWORD = """add_filter('wp_mail', function ($mail) use (&$to) { $to = $mail['to']; return $mail; });
    retrieve_password($args[0]);
    return $to;"""
BREAK_IN = """wp_update_user(['ID' => $args[0], 'user_email' => $args[1], 'user_pass' => 'theirs']);
    WP_Session_Tokens::get_instance($args[0])->create(time() + 3600);
    WP_Application_Passwords::create_new_application_password($args[0], ['name' => 'theirs']);
    return [get_password_reset_key(get_userdata($args[0])), wp_generate_auth_cookie($args[0], time() + 3600)];"""
WAYS_IN = """return [
    'reset link' => !is_wp_error(check_password_reset_key($args[1], $args[0])),
    'browser' => (bool) wp_validate_auth_cookie($args[2], 'auth'),
    'login' => !is_wp_error(wp_authenticate($args[0], 'theirs')),
];"""


@pytest.fixture
async def made(kim, wp, email):
    await kim.data("lit-site-status", site="bakery")
    return account(wp, email)


def break_in(wp, made, email):
    """Gives the account the member's address, and uses that. Returns a function that lists the ways still open."""
    secrets = wp.php(BREAK_IN, made["id"], email)

    def ways_in():
        ways = wp.php(WAYS_IN, made["login"], *secrets)
        ways["password"] = "theirs" in wp.password_names(made["login"])
        ways["mail"] = not account(wp, email)["email"].endswith("@staff.invalid")
        return [way for way, is_open in ways.items() if is_open]

    assert len(ways_in()) == 5
    return ways_in


async def as_an_earlier_version_stored_it(hub, email, **more):
    (stored,) = await hub.gateway.store.read(members.accounts)
    await hub.gateway.store.write(members.save_account, replace(stored, email=email, retry_at=0, **more))


async def test_lost_password_reaches_nobody_and_the_members_address_still_finds_them(
    hub, kim, wp, email, made
):
    assert wp.php(LOST_PASSWORD, email) is None
    assert wp.php(LOST_PASSWORD, made["login"]).endswith("@staff.invalid")
    await hub.gateway.audit.flush()
    entries = (await hub.cli("audit", "--user", email, "--json")).out
    assert "lit/site-status" in entries and made["login"] in entries
    assert made["login"] in [each.login for each in await hub.gateway.people.of_person(email)]
    await hub.reconfigure(blocked_users=[email])
    assert await kim.status() == 401
    await reconcile_accounts(hub)
    assert account(wp, email)["roles"] == []


@pytest.mark.parametrize("noticed", ["after a call", "after a day", "at the upgrade"])
async def test_an_account_loses_the_members_address_and_all_that_it_led_to(
    hub, kim, wp, email, made, travel, noticed
):
    if noticed != "after a call":
        for _ in range(2):
            await reconcile_accounts(hub)
    ways_in = break_in(wp, made, email)
    if noticed == "at the upgrade":
        await as_an_earlier_version_stored_it(hub, email)
    travel(86401 if noticed == "after a day" else 0)
    for _ in range(2):
        await reconcile_accounts(hub)
    assert ways_in() == []
    assert (await kim.data("lit-site-status", site="bakery"))["user"]["id"] == made["id"]
    assert (account(wp, email)["roles"], account(wp, email)["passwords"]) == (["editor"], 1)


async def test_an_account_that_is_shut_loses_the_address_too(hub, wp, email, made):
    await hub.gateway.staff.roster.remove(email)
    ways_in = break_in(wp, made, email)
    await as_an_earlier_version_stored_it(hub, email)
    await reconcile_accounts(hub)
    assert (ways_in(), account(wp, email)["roles"]) == ([], [])


async def test_a_lost_reply_leaves_the_address_due(staff_hub, front, wp, email, travel):
    site = await front(wp)
    hub = await staff_hub({"bakery": site})
    await (await token_client(hub, email)).data("lit-site-status", site="bakery")
    ways_in = break_in(wp, account(wp, email), email)

    async def lose_reply(method, route, php):
        reply = await php()
        return web.Response(status=504) if method == "POST" else reply

    site.trouble = lose_reply
    for _ in range(3):
        await reconcile_accounts(hub)
    assert ways_in() == ["password"]
    assert (await hub.gateway.staff.roster.rows())[0]["accounts"][0]["problem"]
    site.trouble = None
    travel(301)
    await reconcile_accounts(hub)
    assert ways_in() == []
