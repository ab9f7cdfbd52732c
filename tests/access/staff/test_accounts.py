"""Members' personal accounts, on real WordPress."""

import asyncio
import json
from types import SimpleNamespace

import pytest
from aiohttp import web

from gateway.common.levels import Level
from gateway.store import grants, passwords
from tests.support.agency import NO_PROVIDER, account, down, enrol, retitle, stored_password, token_client
from tests.support.hub import STAFF
from tests.support.net import until


async def roles_of(client, site="bakery"):
    return (await client.data("lit-site-status", site=site))["user"]["roles"]


async def test_parallel_first_calls_make_one_account_with_one_password(hub, kim, wp, email):
    assert account(wp, email) is None
    other = await token_client(hub, email)
    assert await asyncio.gather(*map(roles_of, [kim, other] * 3)) == [["editor"]] * 6
    made = account(wp, email)
    assert (made["roles"], made["passwords"]) == (["editor"], 1)
    listed = (await hub.cli("staff", "list", "--json")).json
    assert [(row["user"], row["connections"]) for row in listed] == [(email, 2)]
    assert listed[0]["accounts"] == [
        {"site": "bakery", "login": made["login"], "role": "editor", "made": True, "problem": None}
    ]


async def test_two_replicas_make_one_account_and_both_hear_of_a_removal(
    new_hub, new_postgresql_database, wp, email
):
    staff = {"sign_in": NO_PROVIDER, "members": [{"user": email, "sites": ["*"]}]}
    settings = {"database_url": new_postgresql_database(), "staff": staff}
    hubs = [await new_hub({"bakery": {"url": wp.url}}, **settings).start() for _ in range(2)]
    await enrol(hubs[0], "bakery", wp)
    clients = [await token_client(hub, email) for hub in hubs]
    assert await asyncio.gather(*map(roles_of, clients)) == [["editor"]] * 2
    assert account(wp, email)["passwords"] == 1
    assert (await clients[1].data("lit-fleet-inventory"))["total"] == 1
    for hub in hubs:
        await hub.gateway.audit.flush()
    assert (await hubs[0].cli("audit", "--user", email, "--json")).out.count("lit/site-status") == 2
    assert (await hubs[0].gateway.staff.roster.remove(email)).pending == []
    for hub in hubs:
        await hub.gateway.grants.sync()
    assert [await client.status() for client in clients] == [401, 401]


async def test_an_account_follows_the_config(hub, kim, wp, email):
    await roles_of(kim)
    hub.rules["role"] = "author"
    await hub.reconfigure()
    assert await roles_of(kim) == ["author"] == account(wp, email)["roles"]

    hub.rules["sites"] = ["tag:other"]
    await hub.reconfigure()
    assert await kim.error("lit-guide", site="bakery") == {
        **await kim.error("lit-guide", site="nowhere"),
        "message": "There is no site bakery.",
    }
    await hub.gateway.staff.account_manager.start_due()
    await until(lambda: (now := account(wp, email))["passwords"] == 0 and now["roles"] == [])

    hub.rules["sites"] = ["bak*"]
    await hub.reconfigure()
    assert await roles_of(kim) == ["author"]
    hub.rules["user"] = "someone@agency.example"
    await hub.reconfigure()
    assert await kim.status() == 401


async def test_a_role_that_the_sites_owner_took_away_is_not_given_back(hub, kim, wp, email, travel):
    await roles_of(kim)
    wp.set_role(account(wp, email)["login"], "")
    travel(61)
    assert await kim.code("lit-content-get", site="bakery", type="post", id=1) == "lit_forbidden"
    assert account(wp, email)["roles"] == []


async def test_an_account_that_exists_is_neither_used_nor_changed(hub, kim, wp, email):
    login = wp.add_user("subscriber")
    wp.php(
        "wp_update_user(['ID' => username_exists($args[0]), 'user_email' => $args[1]]);", login, email.upper()
    )
    error = await kim.error("lit-guide", site="bakery")
    assert (error["code"], error["connect_url"]) == (
        "lit_needs_account",
        f"{hub.url}/staff/sites/bakery/connect",
    )
    assert (account(wp, email)["roles"], account(wp, email)["passwords"]) == (["subscriber"], 0)


async def test_a_taken_login_and_a_similar_address_do_not_stop_an_account(kim, wp, email):
    plain = email.partition("@")[0].replace(".", "")
    wp.php(
        "wp_insert_user($args[0]);",
        {"user_login": plain, "user_pass": "x", "user_email": f"a{email}", "role": "subscriber"},
    )
    assert await roles_of(kim) == ["editor"]
    assert account(wp, email)["login"] != plain
    assert account(wp, f"a{email}")["roles"] == ["subscriber"]


async def test_a_lost_reply_does_not_orphan_the_account(staff_hub, front, wp, email):
    site = await front(wp)
    kim = await token_client(await staff_hub({"bakery": site}), email)

    async def lose_reply(method, route, php):
        reply = await php()
        return web.Response(status=504) if (method, route) == ("POST", "/wp/v2/users") else reply

    site.trouble = lose_reply
    assert await kim.code("lit-guide", site="bakery") == "lit_site_unavailable"
    made, site.trouble = account(wp, email), None
    assert (await kim.data("lit-site-status", site="bakery"))["user"]["id"] == made["id"]


@pytest.mark.parametrize(
    "damage",
    [
        "WP_Application_Passwords::delete_all_application_passwords($args[0]);",
        "require ABSPATH . 'wp-admin/includes/user.php'; wp_delete_user($args[0]);",
    ],
)
async def test_one_sites_refusal_signs_nobody_out(kim, wp, email, damage):
    await roles_of(kim)
    wp.php(damage, account(wp, email)["id"])
    assert "Call again" in (await kim.error("lit-content-get", site="bakery", type="post", id=1))["hint"]
    assert await roles_of(kim) == ["editor"]


async def test_each_credential_reaches_its_own_site_and_purpose_only(staff_hub, front, wp, choir, email):
    sites = {"bakery": await front(wp), "choir": await front(choir)}
    hub = await staff_hub(sites, role="administrator")
    kim, store = await token_client(hub, email), hub.gateway.store
    for site in sites.values():
        site.seen.clear()
    for name, wordpress in (("bakery", wp), ("choir", choir)):
        assert not (await retitle(kim, name, wordpress.save_post(post_title="Old"), "New"))["isError"]
    await kim.data("lit-fleet-call", sites=["*"], tool="lit-site-status")
    held = await store.read(passwords.every)
    for name, site in sites.items():
        own = {stored_password(store, each) for each in held if each.site_id == name}
        assert {password for *_, password in site.seen} - {""} == own and len(own) == 2
        as_enrolment = {route for _, route, login, _ in site.seen if login == "admin"}
        assert as_enrolment and all(route.startswith("/wp/v2/users") for route in as_enrolment)


async def test_tokens_work_at_their_own_connector_only(hub, kim, wp):
    owner = await hub.connect()
    assert (await kim.status(), await owner.status()) == (200, 200)
    kim.url, owner.url = owner.url, kim.url
    assert (await kim.status(), await owner.status()) == (401, 401)
    # Not even a token that named an enrolment would open it.
    enrolment = (await hub.gateway.store.read(grants.of_kind, grants.ENROLMENT))[0]
    for client in (kim, owner):
        client.token = hub.gateway.tokens.issue(enrolment, 60, [hub.connector(), hub.connector(STAFF)])
        assert await client.status() == 401


async def test_a_made_account_cannot_sign_in_to_the_sites_own_connector(staff_hub, wp, email):
    hub = await staff_hub({"bakery": wp}, role="administrator", access="review")
    await roles_of(await token_client(hub, email))
    login = account(wp, email)["login"]
    pasted = {"login": login, "password": wp.add_password(login)}
    browser = hub.browser()
    portal = await browser.submit(await browser.open(f"{hub.url}/sites/bakery/portal"), **pasted)
    for page in (await (await hub.flow()).decide(**pasted), portal):
        assert page.status == 403 and "staff connector only" in page.text


@pytest.mark.parametrize(
    ("member", "site", "chosen", "draft", "public"),
    [
        ("full", {"allowed_roles": ["administrator"]}, Level.FULL, None, None),
        ("review", {}, Level.FULL, "lit_needs_approval", "lit_needs_approval"),
        ("review", {}, Level.DRAFTS, "lit_needs_approval", "lit_forbidden"),
        ("full", {"access": "drafts"}, Level.FULL, None, "lit_forbidden"),
        ("full", {"read_only": True}, Level.FULL, "lit_forbidden", "lit_forbidden"),
        (
            "full",
            {"abilities": {"deny": ["lit/content-update"]}},
            Level.FULL,
            "lit_forbidden",
            "lit_forbidden",
        ),
    ],
)
async def test_the_narrowest_level_counts(staff_hub, wp, email, member, site, chosen, draft, public):
    kim = await token_client(await staff_hub({"bakery": wp}, {"bakery": site}, access=member), email, chosen)
    for status, expected in (("draft", draft), ("publish", public)):
        post = wp.save_post(post_title="Old", post_status=status)
        result = await retitle(kim, "bakery", post, "New")
        assert json.loads(result["content"][0]["text"]).get("code") == expected
        assert wp.post(post)["post_title"] == ("Old" if expected else "New")


async def test_removal_goes_on_for_a_site_that_is_down(staff_hub, front, wp, choir, email, travel):
    flaky = await front(choir)
    hub = await staff_hub({"bakery": wp, "choir": flaky})
    kim = await token_client(hub, email)
    await kim.data("lit-fleet-call", sites=["*"], tool="lit-guide")
    wp.add_password(account(wp, email)["login"])  # One that they made themselves.
    flaky.trouble = down
    for _ in range(2):
        ran = await hub.cli("staff", "remove", email, "--json")
        assert ran.status == 1 and [line.split(":")[0] for line in ran.json["pending"]] == ["choir"] * 2
    await hub.gateway.grants.sync()
    assert await kim.status() == 401
    assert (await hub.cli("staff", "token", email)).status == 2
    assert (account(wp, email)["roles"], account(wp, email)["passwords"]) == ([], 0)
    assert account(choir, email)["roles"] == ["editor"]

    flaky.trouble = None
    travel(301)
    await hub.gateway.staff.account_manager.start_due()
    await until(lambda: account(choir, email)["roles"] == [] and account(choir, email)["passwords"] == 0)
    assert (await hub.cli("staff", "remove", email)).status == 0
    assert (await hub.cli("staff", "restore", email)).status == 0
    assert await roles_of(await token_client(hub, email), "choir") == ["editor"]


async def test_enrolment_is_an_administrators_and_is_kept_like_a_grant(staff_hub, new_wp, email):
    site = new_wp()
    hub = await staff_hub({"bakery": site}, enrolled=False)
    kim, editor = await token_client(hub, email), site.add_user("editor")
    assert "not enrolled" in (await kim.error("lit-guide", site="bakery"))["message"]
    refused = await hub.cli("sites", "enrol", "bakery", "--user", editor, stdin=site.add_password(editor))
    assert (refused.status, len(site.password_names(editor))) == (
        1,
        1,
    ) and "not an administrator" in refused.err
    password = site.add_password("admin")
    for _ in range(2):
        assert (await hub.cli("sites", "enrol", "bakery", "--user", "admin", stdin=password)).status == 0
        assert len(site.password_names("admin")) == 2
    for command in ("rotate", "retire"):
        assert (await hub.cli("keys", command)).status == 0
    assert await roles_of(await token_client(hub, email)) == ["editor"]
    assert (await hub.cli("sites", "remove", "bakery")).status == 0
    assert len(site.password_names("admin")) == 1
    assert (account(site, email)["roles"], account(site, email)["passwords"]) == ([], 0)


async def test_a_network_gives_an_account_on_each_of_its_sites(staff_hub, new_wp, email):
    network = new_wp(multisite=True)
    shop = SimpleNamespace(url=network.add_site("shop"), add_password=network.add_password)
    hub = await staff_hub({"bakery": network, "shop": shop}, enrolled=False)
    await enrol(hub, "bakery", network)
    await enrol(hub, "shop", shop)
    kim = await token_client(hub, email)
    assert await roles_of(kim) == ["editor"]
    assert await roles_of(kim, "shop") == ["editor"]
    removal = await hub.cli("staff", "remove", email)
    assert removal.status == 0 and "shut 2 accounts" in removal.out
    assert (account(network, email)["roles"], account(network, email)["passwords"]) == ([], 0)
