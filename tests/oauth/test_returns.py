"""Tabs, Back, reload and typing: a sign-in as people really go through it."""

import asyncio
import html
import re

import pytest
from aiohttp import web
from yarl import URL

from gateway.store import grants, passwords
from tests.support.client import REDIRECT

GERMAN = {"Accept-Language": "fr-FR,de-DE;q=0.8,en;q=0.5"}
BROWSER = {"Accept": "text/html,*/*;q=0.8"}


def link(page, label):
    return page.url.join(URL(html.unescape(re.search(f'href="([^"]+)">{label}', page.text)[1]), encoded=True))


def chosen(page):
    return re.search(r'name="access" value="(\w+)" checked', page.text)[1]


async def test_two_tabs_that_load_together_both_connect(hub):
    browser = hub.browser()
    flows = [await hub.flow(browser=browser) for _ in range(2)]
    # Neither request has a cookie yet, and both answers reach the same browser.
    tabs = [hub.browser() for _ in flows]
    forms = [await tab.open(flow.url()) for tab, flow in zip(tabs, flows, strict=True)]
    for tab in tabs:
        browser.http.cookie_jar.update_cookies(tab.http.cookie_jar.filter_cookies(URL(hub.url)), URL(hub.url))
    for flow, form in zip(flows, forms, strict=True):
        screen = (await browser.submit(form, decision="wordpress")).location
        back = await browser.open(await browser.approve_in_wordpress(screen, "admin"))
        assert await (await flow.redeem(back.location.query["code"])).status() == 200


@pytest.mark.parametrize(
    ("first", "truth", "kept"), [("approve", "Already connected", 1), ("reject", "You declined", 0)]
)
async def test_approving_again_after_back_tells_the_truth_and_leaves_no_password(
    hub, site, first, truth, kept
):
    flow = await hub.flow()
    screen = (await flow.decide()).location
    back = await flow.browser.open(await flow.browser.approve_in_wordpress(screen, "admin", first))
    client = kept and await flow.redeem(back.location.query["code"])
    again = await flow.browser.approve_in_wordpress(screen, "admin")
    for _ in ("open", "reload"):
        page = await flow.browser.open(again)
        assert truth in page.text and "was deleted again" in page.text
    assert len(site.passwords) == kept
    assert not client or await client.status() == 200


async def test_a_callback_opened_three_times_at_once_gives_one_code(hub, site):
    flow = await hub.flow()
    callback = await flow.callback_url()
    pages = await asyncio.gather(*(flow.browser.open(callback) for _ in range(3)))
    assert sorted(page.status for page in pages) == [303, 400, 400]
    assert len(site.passwords) == 1


async def test_a_reloaded_refusal_gives_the_same_reason_and_the_way_back(hub):
    flow = await hub.flow()
    callback = await flow.callback_url("subscriber")
    first, reloaded = [await flow.browser.open(callback) for _ in range(2)]
    assert (reloaded.status, reloaded.text) == (403, first.text)
    assert link(reloaded, "Back to").query["state"] == flow.state
    assert "Continue to WordPress" in (await flow.browser.open(link(reloaded, "Start again"))).text


async def test_after_an_outage_the_person_can_approve_again(hub_for, site):
    async def down(request, php):
        return web.Response(status=500)

    flow = await (await hub_for(site, language="de")).flow()
    screen = (await flow.decide()).location
    callback = await flow.browser.approve_in_wordpress(screen, "admin")
    site.intercept = down
    for _ in ("open", "reload"):
        page = await flow.browser.open(callback)
        assert page.status == 502 and "meldet einen Fehler" in page.text and "sobald es kann" in page.text
        assert "The site" not in page.text
    site.intercept = None
    back = await flow.browser.open(await flow.browser.approve_in_wordpress(screen, "admin"))
    assert await (await flow.redeem(back.location.query["code"])).status() == 200


async def test_an_expired_form_can_tell_the_client_in_the_sites_language(hub_for, site, travel):
    flow = await (await hub_for(site, language="de")).flow()
    form = await flow.consent_page()
    travel(1900)
    page = await flow.browser.submit(form, decision="wordpress")
    assert "abgelaufen" in page.text and link(page, "Zurück zu").query["error"] == "access_denied"


async def test_pages_take_the_sites_language_and_else_the_browsers(new_hub, site):
    sites = {"bakery": {"url": site.url, "language": "de"}, "choir": {"url": site.url + "/choir"}}
    hub = await new_hub(sites).start()
    flow = await hub.flow()
    assert "kennt diese App nicht" in (await flow.consent_page(client_id="nobody")).text
    assert "abgelaufen" in (await hub.browser().submit(await flow.consent_page())).text
    assert "Welche Website" in (await flow.browser.open(flow.url(resource=None), headers=GERMAN)).text
    english = await flow.browser.open(flow.url(resource=hub.connector("choir")), headers=GERMAN)
    assert "Continue to WordPress" in english.text


async def test_connecting_again_names_the_earlier_grant_and_can_end_it(hub, site):
    flow = await hub.flow()
    assert "already connected" not in (await flow.consent_page()).text
    full = await flow.finish()
    colleague = await (await hub.flow(client_id=flow.client_id)).finish("editor")
    other_app = await hub.connect()
    assert "already connected as admin (Read and change)" in (await flow.consent_page()).text
    reader = await flow.finish(access="read", end_earlier="1")
    assert [await each.status() for each in (full, reader, colleague, other_app)] == [401, 200, 200, 200]
    assert len(site.passwords) == 3


async def test_each_button_of_the_paste_form_does_what_it_says(hub, site):
    pasted = site.add_password("admin").secret
    flow = await hub.flow()
    wrong = await flow.decide(decision="paste", login="admin", password="wrong", access="read")
    assert 'name="login" value="admin"' in wrong.text and chosen(wrong) == "read"
    empty = await flow.browser.submit(wrong, decision="paste")
    assert empty.status == 400 and "Enter both" in empty.text
    onward = await flow.browser.submit(empty, decision="wordpress", password="left over")
    assert onward.location.path.endswith("authorize-application.php")
    back = await flow.browser.submit(empty, login="\ufeffadmin ", password=f"{pasted}\u200b")
    assert str(back.location).startswith(REDIRECT + "?code=")


async def test_the_choice_holds_when_the_person_comes_back(hub):
    flow = await hub.flow()
    await flow.decide(access="read")
    assert chosen(await flow.consent_page()) == "read"
    assert chosen(await (await hub.flow(browser=flow.browser)).consent_page()) == "full"


@pytest.mark.parametrize(
    ("settings", "offered", "granted"),
    [
        ({}, ["full", "review", "drafts", "read"], "full"),
        ({"access": "review"}, ["review", "drafts", "read"], "review"),
        ({"access": "read", "roles": {"administrator": {"access": "drafts"}}}, ["drafts", "read"], "drafts"),
        ({"read_only": True}, ["read"], "read"),
    ],
)
async def test_the_consent_page_offers_the_levels_that_apply(hub_for, site, settings, offered, granted):
    hub = await hub_for(site, **settings)
    assert (
        re.findall(r'name="access" value="(\w+)"', (await (await hub.flow()).consent_page()).text) == offered
    )
    await hub.connect(access="full")
    assert [grant.access for grant in await hub.gateway.store.read(grants.find)] == [granted]


async def test_the_chooser_takes_any_page_of_a_site(new_hub):
    sites = {"bakery": {"url": "https://bakery.example"}, "shop": {"url": "https://bakery.example/shop"}}
    hub = await new_hub(sites).start()
    flow = await hub.flow()
    question = await flow.consent_page(resource=None)
    for typed, meant in {
        "https://www.Bakery.example/about/?utm=1#team": "bakery",
        "bakery.example/shopping": "bakery",
        "bakery.example/shop/cart\u200b": "shop",
        f"{hub.url}/sites/shop": "shop",
        hub.connector("bakery"): "bakery",
        "Shop": "shop",
    }.items():
        assert (
            f"<small>{sites[meant]['url']}</small>" in (await flow.browser.submit(question, site=typed)).text
        )
    refused = await flow.browser.submit(question, site="bakery.example.org")
    assert refused.status == 400 and 'value="bakery.example.org"' in refused.text
    assert link(refused, "Cancel").query["error"] == "access_denied"


async def test_a_browser_gets_a_page_wherever_it_lands(hub):
    connector = await hub.get("/sites/bakery/mcp", headers=BROWSER)
    assert connector.status == 401 and "resource_metadata" in connector.headers["WWW-Authenticate"]
    assert "claude mcp add" in connector.text and connector.headers["Content-Type"].startswith("text/html")
    assert (await hub.get("/sites/Bakery", headers=BROWSER)).headers["Location"] == "/sites/bakery"
    home, missing = await hub.get("/", headers=BROWSER), await hub.get("/sites/x", headers=BROWSER | GERMAN)
    assert (home.status, missing.status) == (200, 404)
    assert "bakery" not in home.text and "Seite nicht gefunden" in missing.text
    assert (await hub.get("/sites/x")).json == {"error": "not_found"}


async def test_parallel_guesses_stay_within_the_limit_and_block_no_callback(hub, site):
    flow, other_tab = await hub.flow(), await hub.flow()
    form, callback = await flow.consent_page(), await other_tab.callback_url()
    guesses = [flow.browser.submit(form, login="admin", password=f"guess {n}") for n in range(90)]
    reached = set()

    async def watch(request, php):
        reached.add(request.headers["Authorization"])
        return await php()

    site.intercept = watch
    assert sorted(page.status for page in await asyncio.gather(*guesses)) == [403] * 10 + [429] * 80
    assert len(reached) == 10
    assert (await other_tab.browser.open(callback)).status == 303


async def test_made_up_callbacks_are_limited_too_and_a_real_one_can_wait(hub, travel):
    flows = [await hub.flow() for _ in range(11)]
    *others, real = [await flow.callback_url() for flow in flows]
    for flow, callback in zip(flows, others, strict=False):
        assert (await flow.browser.open(callback.update_query(password="made up"))).status == 403
    limited = await flows[-1].browser.open(real)
    assert limited.status == 429 and "Reload this page" in limited.text and "revoke" in limited.text
    travel(61)
    assert (await flows[-1].browser.open(real)).status == 303


async def test_strangers_at_the_token_endpoint_cause_no_write(hub, monkeypatch):
    flow, store, writes = await hub.flow(), hub.gateway.store, []
    code, write = await flow.code(), store.write

    def counted(query, *arguments, **named):
        writes.append(query.__module__)
        return write(query, *arguments, **named)

    monkeypatch.setattr(store, "write", counted)
    for _ in range(10):
        assert (await flow.exchange("made-up", refresh_token="x")).json["error"] == "invalid_grant"
        assert (await flow.refresh("made-up", code=code)).json["error"] == "invalid_grant"
        assert (await flow.post("revoke", token="made-up")).status == 200
    assert "gateway.oauth.token_endpoint" not in writes
    await flow.redeem(code)
    assert "gateway.oauth.token_endpoint" in writes and len(await store.read(passwords.every)) == 1
