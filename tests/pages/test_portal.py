"""Signing in to the portal, and a person's own connections."""

import html
import re

from aiohttp import web

from gateway.pages import change_list
from tests.support.net import until

SIGN_IN = "Continue to WordPress"


def own_passwords(site):
    return [each for each in site.passwords if "lit-gateway" in each.name]


async def connections(hub, browser, site="bakery"):
    return await browser.open(f"{hub.url}/sites/{site}/portal/connections")


async def test_sign_in_returns_to_the_page_and_sign_out_deletes_the_password(hub, site):
    browser = hub.browser()
    screen = (await browser.submit(await connections(hub, browser), decision="wordpress")).location
    back = await browser.open(await browser.approve_in_wordpress(screen, "editor"))
    assert back.headers["Location"] == "/sites/bakery/portal/connections"
    assert "HttpOnly" in back.headers["Set-Cookie"] and len(site.passwords) == 1
    page = await connections(hub, browser)
    assert "No assistant is connected" in page.text and page.headers["X-Frame-Options"] == "DENY"
    copy = hub.browser()
    copy.http.cookie_jar.update_cookies(browser.http.cookie_jar.filter_cookies(page.url), page.url)
    await browser.submit(page, containing="sign-out")
    assert site.passwords == []
    assert SIGN_IN in (await connections(hub, copy)).text


async def test_a_portal_session_ends_like_any_grant(hub, site, travel):
    revoked, in_wordpress, expired = [await hub.portal(site, user) for user in ("editor", "admin", "admin")]
    await hub.cli("grants", "revoke", "--user", "editor")
    assert SIGN_IN in (await connections(hub, revoked)).text
    site.passwords.remove(own_passwords(site)[0])
    assert SIGN_IN in (await connections(hub, in_wordpress)).text
    assert SIGN_IN not in (await connections(hub, expired)).text
    travel(12 * 3600 + 1)
    assert SIGN_IN in (await connections(hub, expired)).text
    await until(lambda: not own_passwords(site))


async def test_the_portal_admits_allowed_roles_and_reviewers_and_checks_again(hub_for, site):
    hub = await hub_for(site, reviewers=["editor"], role_ttl=0)
    browser = hub.browser()
    refused = await browser.submit(
        await connections(hub, browser), login="subscriber", password=site.add_password("subscriber").secret
    )
    assert refused.status == 403
    reviewer = await hub.portal(site, "editor")
    assert (await reviewer.open(f"{hub.url}/sites/bakery/portal")).status == 200
    site.users["editor"].roles = ["subscriber"]
    assert (await reviewer.open(f"{hub.url}/sites/bakery/portal")).status == 403


async def test_a_session_opens_its_own_site_only(new_hub, site, stand_in):
    hub = await new_hub({"bakery": {"url": site.url}, "choir": {"url": (await stand_in()).url}}).start()
    browser = await hub.portal(site)
    (value,) = [each.value for each in browser.http.cookie_jar if "portal" in each.key]
    for name, cookie in [("choir", value), ("bakery", value[:-1]), ("bakery", "é.é.é")]:
        page = await hub.get(
            f"/sites/{name}/portal", headers={"Cookie": f"lit_gateway_portal_{name}={cookie}"}
        )
        assert SIGN_IN in page.text


async def test_a_person_ends_their_own_connections_and_nobody_elses(hub, site):
    mine, theirs = await hub.connect(user="editor", access="drafts"), await hub.connect()
    browser = await hub.portal(site, "editor")
    page = await connections(hub, browser)
    assert page.text.count("Test client") == 1 and "Drafts only" in page.text
    (foreign,) = await hub.gateway.revocation.find(user="admin")
    await browser.submit(page, containing="Disconnect", grant=foreign.id)
    assert (await browser.submit(page, containing="Disconnect", token="made up")).status == 403
    assert [await mine.status(), await theirs.status()] == [200, 200]
    await browser.submit(page, containing="Disconnect")
    assert [await mine.status(), await theirs.status()] == [401, 200]
    assert len(own_passwords(site)) == 2


async def test_disconnecting_works_while_the_site_is_down(hub, site):
    async def down(request, php):
        return web.Response(status=500)

    client, browser = await hub.connect(), await hub.portal(site)
    site.intercept = down
    ended = await browser.submit(await connections(hub, browser), containing="Disconnect")
    assert "still in WordPress" in ended.text and await client.status() == 401


async def test_check_says_when_reviewers_could_not_reach_the_portal(new_hub):
    sites = {
        "bakery": {"url": "https://bakery.example", "roles": {"administrator": {"access": "review"}}},
        "choir": {"url": "https://choir.example"},
    }
    local = await new_hub(sites).cli("check")
    assert local.status == 0 and "Changes to bakery wait for review at public_url" in local.err
    assert (await new_hub(sites, public_url="https://mcp.agency.example").cli("check")).err == ""


async def test_the_history_is_paged_and_keeps_its_search(hub_for, site, monkeypatch):
    monkeypatch.setattr(change_list, "SIZE", 2)
    hub = await hub_for(site, access="review")
    client, browser = await hub.connect(), await hub.portal(site)
    for title in "abc":
        await client.error(
            "mcp-adapter-execute-ability", ability_name="lab/write", parameters={"title": title}
        )
    first = await browser.open(f"{hub.url}/sites/bakery/portal/history?q=admin&state=waiting")
    older = html.unescape(re.search(r'rel="next" href="(.*?)"', first.text)[1])
    assert older == "?page=2&q=admin&state=waiting" and 'rel="prev"' not in first.text
    second = await browser.open(f"{hub.url}/sites/bakery/portal/history{older}")
    assert 'rel="prev"' in second.text and 'rel="next"' not in second.text
    assert [len(set(re.findall(r"/changes/\w+", page.text))) for page in (first, second)] == [2, 1]
