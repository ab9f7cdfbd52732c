"""Each page passes axe-core, can be tabbed through, and reads the same without JavaScript."""

import re

import pytest
from aiohttp import web

from gateway.common import clock
from gateway.demo import posts
from gateway.store import changes as stored
from tests.clients.conftest import MODULES
from tests.support.chromium import screenshot
from tests.support.hub import STAFF
from tests.support.net import free_port
from tests.support.rollout import proposals

AXE = MODULES / "axe-core" / "axe.min.js"
VIOLATIONS = """async (options) => (await axe.run(options)).violations.map(
    (each) => `${each.id}: ${each.nodes.map((node) => node.html.slice(0, 120)).join(" ")}`)"""
# Radio buttons of a group share one stop, and the Enter key's hidden button has none.
WATCH_STOPS = """() => {
    const controls = document.querySelectorAll("a[href], button, input, select, textarea, summary");
    window.unreached = new Set([...controls].filter((each) =>
        each.checkVisibility() && !each.ariaHidden && (each.type != "radio" || each.checked)));
    addEventListener("focusin", ({target}) => {
        if (getComputedStyle(target).outlineStyle != "none" || target.type == "date") unreached.delete(target);
    });
    return unreached.size + 3 * document.querySelectorAll("[type=date]").length;
}"""


class Tour:
    """`plain` has no JavaScript and is used by keyboard alone. `page` follows it, for axe-core."""

    def __init__(self, page, plain, suffix):
        self.page, self.plain, self.suffix, self.findings = page, plain, suffix, []

    async def check(self, name, url, status=200):
        page = self.page
        await page.context.add_cookies(await self.plain.context.cookies())
        assert (await page.goto(url)).status == status, name
        await screenshot(page, f"{name}-{self.suffix}")
        await page.evaluate(AXE.read_text())
        found = await page.evaluate(VIOLATIONS, {})
        await page.emulate_media(color_scheme="dark")
        found += await page.evaluate(VIOLATIONS, {"runOnly": ["color-contrast"]})
        await page.emulate_media(color_scheme="light")
        for _ in range(await page.evaluate(WATCH_STOPS)):
            await page.keyboard.press("Tab")
        found += await page.evaluate("[...unreached].map((each) => `no keyboard: ${each.outerHTML}`)")
        await self.plain.goto(url)
        if await controls(self.plain) != await controls(page):
            found.append("its forms differ without JavaScript")
        self.findings += [f"{name}: {each}" for each in found]

    async def reach(self, selector):
        for _ in range(80):
            await self.plain.keyboard.press("Tab")
            if await self.plain.locator(f"{selector}:focus").count():
                return
        pytest.fail(f"Tab does not reach {selector} on {self.plain.url}")

    async def press(self, selector):
        await self.reach(selector)
        async with self.plain.expect_navigation():
            await self.plain.keyboard.press("Enter")

    async def sign_in(self, password):
        await self.reach("summary")
        await self.plain.keyboard.press("Enter")
        for name, text in (("login", "admin"), ("password", password.secret)):
            await self.reach(f"[name={name}]")
            await self.plain.keyboard.insert_text(text)
        await self.press("[value=paste]")


async def controls(page):
    return await page.locator("button:visible, summary:visible, label:visible").all_inner_texts()


async def ask(client, site, title, **times):
    """A change that waits."""
    made = posts.add(site, "page", title=title, status="publish", content="<p>Until 18:00</p>")
    item = {"type": "page", "id": made["id"]}
    item["rev"] = (await client.data("lit-content-get", **item))["rev"]
    change = await client.data(
        "lit-content-update", **item, replace=[{"old": "18:00", "new": "19:00"}], propose=True
    )
    return await client.error("lit-changes-apply", change=change["change"], **times)


@pytest.mark.parametrize(("language", "width"), [("en", 1100), ("de", 375)])
async def test_every_page_is_accessible(new_hub, site, serve, page, language, width, monkeypatch):
    if not AXE.is_file():
        pytest.skip("needs `npm install` in tests/clients")
    bakery = {"url": site.url, "name": "Bakery", "language": language, "access": "review", "tags": ["shop"]}
    staff = {"sign_in": {"site": "bakery"}, "members": [{"user": "admin", "sites": ["*"]}]}
    address = f"127.0.0.1:{free_port()}"
    hub = await new_hub({"bakery": bakery}, staff=staff, admin_listen=address).start()
    client, _ = await hub.connect(), await hub.connect(STAFF)
    waiting, running, _ = [await ask(client, site, title) for title in ("Hours", "Menu", "Jobs")]
    timed = await ask(
        client, site, "Sale", at=clock.iso(clock.now() + 86400), until=clock.iso(clock.now() + 172800)
    )
    await hub.gateway.audit.flush()
    options = {"viewport": {"width": width, "height": 800}, "locale": language}
    browser = page.context.browser
    plain = await browser.new_page(java_script_enabled=False, **options)
    tour = Tour(await browser.new_page(**options), plain, f"{language}-{width}")
    portal, change = f"{hub.url}/sites/bakery/portal", f"changes/{waiting['change']}"
    month = clock.iso(clock.now())[:7]

    await tour.check("home", hub.url)
    await tour.check("not-found", f"{hub.url}/nothing", 404)
    await tour.check("connect", f"{hub.url}/sites/bakery")
    await tour.check("expired", f"{hub.url}/callback?state=x.staff", 400)
    returns_to = await serve(_client_page)
    client_id = (await hub.register(redirect_uris=[returns_to])).json["client_id"]
    for name, connector in (("consent", "bakery"), ("staff-consent", STAFF)):
        flow = await hub.flow(connector, client_id, redirect_uri=returns_to)
        await tour.check(name, str(flow.url()))
        await tour.sign_in(site.add_password("admin"))
        await flow.redeem(re.search(r"code=([^&]+)", plain.url)[1])
    await tour.check("consent-again", str(flow.url(resource=hub.connector())))

    await tour.check("portal-sign-in", waiting["review_url"])
    await tour.sign_in(site.add_password("admin"))
    await tour.check("portal-waiting", portal)
    await tour.check("portal-change", waiting["review_url"])
    await tour.press("[value=approve]")
    await plain.wait_for_selector("[action$='/undo']")
    await tour.check("portal-change-made", waiting["review_url"])
    await tour.press("[action$='/undo'] button")
    await plain.wait_for_selector(".notice.good")
    await tour.check("portal-change-undone", waiting["review_url"])
    await plain.goto(timed["review_url"])
    await tour.press("[value=approve]")
    await tour.check("portal-change-scheduled", timed["review_url"])
    with monkeypatch.context() as patch:
        patch.setattr("gateway.pages.changes._REFRESH_SECONDS", 3600)
        # Nothing takes the change up before `check_at`.
        held = {"state": "applying", "expires_at": None, "check_at": clock.now() + 3600}
        await hub.gateway.store.write(stored.save, running["change"], held)
        await tour.check("portal-change-running", running["review_url"])
        assert await plain.locator("progress").count() == 1
        await tour.press("[action$='/cancel'] button")
    await tour.check("portal-refusal", f"{hub.url}/sites/bakery/changes/none", 404)
    for path in ("history", "report", f"report?month={month}", "connections"):
        await tour.check(f"portal-{path.replace('?', '-')}", f"{portal}/{path}")

    await tour.check("staff-sign-in", f"{hub.url}/staff")
    await tour.sign_in(site.add_password("admin"))
    for path in (
        "",
        "waiting",
        "history",
        change,
        *(f"sites/bakery/{each}" for each in ("enrol", "connect", "report")),
        "connections",
    ):
        await tour.check(
            f"staff-{path.replace(change, 'change').replace('/', '-')}", f"{hub.url}/staff/{path}"
        )
    await tour.press("main button")
    assert await plain.locator("main li").count() == 1

    lists = ("changes", "activity", "plugins", "plugins?plugin=x", "passwords", "accounts", "abilities")
    for path in ("", "sites/bakery", change, *lists, "people"):
        await tour.check(
            f"console-{path.replace(change, 'change').replace('/', '-')}", f"http://{address}/{path}"
        )
    await tour.press("th a[href^='/revoke']")
    await tour.check("console-revoke", plain.url)
    await tour.press("main button")
    assert await hub.gateway.revocation.find() == []

    await hub.reconfigure(sites={"bakery": bakery, "choir": {"url": f"{site.url}/choir"}})
    await tour.check("choose", str(flow.url(resource=None)))
    assert not tour.findings, "\n".join(tour.findings)


@pytest.mark.parametrize(("language", "width"), [("en", 1100), ("de", 375)])
async def test_a_rollouts_pages_are_accessible(new_fleet, page, language, width):
    if not AXE.is_file():
        pytest.skip("needs `npm install` in tests/clients")
    names = zip("abcde", ("Bakery", "Choir", "Dentist", "Florist", "Garage"), strict=True)
    options = {each: {"name": name} for each, name in names}
    options["d"]["access"] = "review"
    fleet = await new_fleet("abcde", options)
    new = {"type": "page", "title": "Privacy", "content": "<p>We keep no data.</p>", "propose": True}
    changes = fleet.changes[:4] + await proposals(fleet.member, "e", "lit-content-create", **new)
    url = (await fleet.member.data("lit-fleet-apply", changes=changes))["review_url"]
    view, browser = {"viewport": {"width": width, "height": 800}, "locale": language}, page.context.browser
    plain = await browser.new_page(java_script_enabled=False, **view)
    tour = Tour(await browser.new_page(**view), plain, f"{language}-{width}")
    await plain.goto(url)
    await tour.sign_in(fleet.agency.add_password("admin"))
    await tour.check("rollout", url)
    fleet.sites["b"].posts[1]["content"] = "<p>Closed for good</p>"
    await tour.press("[value=approve]")
    await plain.wait_for_selector("[value=continue]")
    await tour.check("rollout-list", f"{fleet.hub.url}/staff/waiting")
    await tour.check("rollout-stopped", url)
    await tour.press("[value=cancel]")
    await tour.check("rollout-cancelled", url)
    assert not tour.findings, "\n".join(tour.findings)


async def _client_page(request):
    return web.Response(text="Connected")
