"""Signing in at a real OpenID provider: npm's oidc-provider."""

import asyncio
import contextlib
import json
from pathlib import Path

import aiohttp
import pytest
from yarl import URL

from gateway.store import passwords
from tests.clients.conftest import node  # noqa: F401
from tests.support import chromium, sdk, services
from tests.support.agency import account, stored_password
from tests.support.client import fetch
from tests.support.hub import STAFF
from tests.support.net import free_port

SCRIPT = Path(__file__).parents[2] / "clients" / "openid_provider.js"


@pytest.fixture
def agency(node, new_hub, tmp_path, email):  # noqa: F811
    """A gateway and its provider, where the account `kim` exists. `hub.set_accounts` replaces the accounts."""
    with contextlib.ExitStack() as running:

        async def start(sites, members, claims_in="userinfo", **sign_in):
            port, accounts = free_port(), tmp_path / "accounts.json"
            sign_in |= {
                "issuer": f"http://127.0.0.1:{port}",
                "client_id": "gateway",
                "client_secret": "a secret+with/odd:signs",
            }
            entries = {name: {"url": site.url} for name, site in sites.items()}
            hub = await new_hub(entries, staff={"sign_in": sign_in, "members": members}).start()
            hub.kim = {
                "email": email,
                "email_verified": True,
                "name": "Kim Köhler",
                "hd": "agency.example",
                "groups": ["support"],
            }
            hub.set_accounts = lambda **claims: accounts.write_text(json.dumps(claims))
            hub.set_accounts(kim=hub.kim)
            command = [node, str(SCRIPT), str(port), f"{hub.url}/staff/callback", str(accounts), claims_in]
            running.enter_context(services.daemon(command, port, tmp_path / "provider.log"))
            return hub

        yield start


async def connect(hub):
    flow = await hub.flow(STAFF)
    page = await flow.decide()
    while not str(page.headers.get("Location")).startswith(flow.redirect_uri):
        assert page.status < 400, page.text
        if page.status == 200:
            page = await flow.browser.submit(page, login="kim", password="any")
        else:
            page = await flow.browser.open(page.url.join(page.location))
    return await flow.redeem(page.location.query["code"])


async def status(client):
    return (await client.send("tools/call", {"name": "lit-fleet-sites"})).status


async def test_sign_in_once_edit_two_sites_and_leave_in_one_step(
    agency, wp, choir, email, page, http, client_home
):
    sites = {"bakery": wp, "choir": choir}
    hub = await agency(
        sites, [{"user": email, "sites": ["*"], "access": "full"}], require={"hd": "agency.example"}
    )
    for name, site in sites.items():
        assert (
            await hub.cli("sites", "enrol", name, "--user", "admin", stdin=site.add_password("admin"))
        ).status == 0
    sign_ins = []

    async def in_browser(url):
        sign_ins.append(url)
        await page.goto(url)
        await chromium.screenshot(page, "staff-consent")
        await page.click("button.primary")
        await page.fill("[name=login]", "kim")
        await page.fill("[name=password]", "any")
        await page.click("button[type=submit]")
        await page.click("button:has-text('Continue')")
        await page.wait_for_url(f"{client_home}*")
        return URL(page.url)

    memory = sdk.Memory()
    async with sdk.sdk_client(
        hub, STAFF, mode="auto", walk=in_browser, redirect_uri=client_home, memory=memory
    ) as client:
        assert [each["id"] for each in (await sdk.data(client, "lit-fleet-sites"))["sites"]] == list(sites)
        for name, site in sites.items():
            post = {
                "site": name,
                "type": "post",
                "id": site.save_post(post_title="Hours", post_content="Open at 8", post_status="publish"),
            }
            rev = (await sdk.data(client, "lit-content-get", **post))["rev"]
            await sdk.data(client, "lit-content-update", **post, rev=rev, content="Open at 9")
            async with http.get(f"{site.url}/?p={post['id']}") as public:
                assert "Open at 9" in await public.text()
            newest = "return get_the_author_meta('display_name', current(wp_get_post_revisions($args[0]))->post_author);"
            assert site.php(newest, post["id"]) == "Kim Köhler"
    assert len(sign_ins) == 1

    store = hub.gateway.store
    theirs = [each for each in await store.read(passwords.every) if each.site_id and each.login != "admin"]

    async def password_statuses():
        logins = [
            (each.site_url, aiohttp.encode_basic_auth(each.login, stored_password(store, each)))
            for each in theirs
        ]
        return [
            (
                await fetch(
                    http, "GET", f"{url}/?rest_route=/wp/v2/users/me", headers={"Authorization": basic}
                )
            ).status
            for url, basic in logins
        ]

    assert await password_statuses() == [200, 200]
    ran = await hub.cli("staff", "remove", email)
    assert ran.status == 0 and "ended 3 grants, shut 2 accounts" in ran.out
    await hub.gateway.grants.sync()
    bearer = {"Authorization": f"Bearer {memory.tokens.access_token}"}
    assert (await fetch(http, "POST", hub.connector(STAFF), headers=bearer, json={})).status == 401
    refresh = {
        "grant_type": "refresh_token",
        "refresh_token": memory.tokens.refresh_token,
        "client_id": memory.client.client_id,
    }
    assert (await fetch(http, "POST", f"{hub.url}/token", data=refresh)).json["error"] == "invalid_grant"
    assert await password_statuses() == [401, 401]
    assert [
        (account(site, email)["roles"], account(site, email)["passwords"]) for site in sites.values()
    ] == [([], 0)] * 2
    assert [each.login for each in await store.read(passwords.every)] == ["admin", "admin"]
    await page.goto(f"{hub.url}/staff")
    await page.click("button.primary")
    assert "You have been removed" in await page.inner_text("[role=alert]")


@pytest.mark.parametrize("claims_in", ["userinfo", "id_token"])
async def test_the_provider_is_asked_again(agency, site, travel, claims_in):
    members = [{"group": "support", "sites": ["bakery"]}, {"group": "sales", "sites": ["none"]}]
    hub = await agency({"bakery": site}, members, claims_in)
    kim = await connect(hub)
    for _ in range(2):  # The provider ends a session whose refresh token is used twice.
        travel(301)
        answers = await asyncio.gather(*(kim.data("lit-fleet-sites") for _ in range(5)))
        assert [each["total"] for each in answers] == [1] * 5
        assert (await hub.cli("keys", "rotate")).status == 0
    hub.set_accounts(kim=hub.kim | {"groups": ["sales"]})
    assert (await kim.data("lit-fleet-sites"))["total"] == 1
    travel(301)
    assert (await kim.data("lit-fleet-sites"))["total"] == 0
    hub.set_accounts()
    travel(301)
    assert await status(kim) == 401
    assert (await kim.flow.refresh(kim.refresh_token)).json["error"] == "invalid_grant"


async def test_without_a_refresh_token_userinfo_has_to_vouch(agency, site, email, travel):
    hub = await agency({"bakery": site}, [{"user": email, "sites": ["*"]}], offline_parameters={})
    kim = await connect(hub)
    travel(301)
    assert await status(kim) == 200
    hub.set_accounts()
    travel(301)
    assert await status(kim) == 401
