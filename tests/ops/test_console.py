"""The console, the metrics and the public page."""

import asyncio
import re

import aiohttp
import pytest
from aiohttp import web

from gateway.common import clock
from gateway.store import audit
from tests.support.chromium import screenshot
from tests.support.client import fetch
from tests.support.net import free_port, until

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture
async def hub(new_hub, site, stand_in):
    sites = {
        "bakery": {
            "url": site.url,
            "name": "Bakery Sonnenschein",
            "allowed_roles": ["administrator", "editor"],
        },
        "choir": {"url": (await stand_in(passwords_on=False)).url, "name": HOSTILE},
        "florist": {"url": (await stand_in(fault="maintenance")).url, "name": "Florist"},
        "museum": {"url": site.url, "name": "Museum", "enabled": False},
    }
    hub = new_hub(sites, admin_listen=f"127.0.0.1:{free_port()}")
    hub.console = f"http://{hub.settings['admin_listen']}"
    return await hub.start()


@pytest.mark.parametrize(("size", "width"), [("desktop", 1100), ("phone", 375)])
async def test_the_console_and_the_connect_page_in_a_browser(hub, page, travel, size, width):
    client = await (
        await hub.flow(client_id=(await hub.register(client_name=HOSTILE)).json["client_id"])
    ).finish()
    for calls in (3, 1, 4):
        travel(1000)
        for _ in range(calls):
            await client.call("lab-read")
        await client.call("lab-wp-error")
    await hub.gateway.audit.flush()
    complaints = []
    page.on(
        "console",
        lambda message: complaints.append(message.text) if "favicon" not in str(message.location) else None,
    )
    await page.set_viewport_size({"width": width, "height": 800})
    await page.goto(hub.console)
    await page.click("text=Check all again")
    text = await page.inner_text("main")
    for expected in (
        "11 calls, 3 errors",
        "healthy",
        "application_passwords_off",
        "maintenance",
        "disabled",
        hub.connector(),
        HOSTILE,
    ):
        assert expected in text
    assert await page.locator("img").count() == 0
    await screenshot(page, f"console-{size}")
    await page.click("text=Bakery Sonnenschein")
    assert "admin" in await page.inner_text("h2:text('Grants') + table")
    await screenshot(page, f"console-site-{size}")
    await page.goto(f"{hub.url}/sites/bakery")
    assert await page.inner_text("pre") == hub.connector()
    await screenshot(page, f"connect-{size}")
    assert complaints == []


async def test_the_console_checks_host_and_password(hub, http, travel):
    async def status(password=None, method="GET", **headers):
        if password:
            headers["Authorization"] = aiohttp.encode_basic_auth("anyone", password)
        return (await fetch(http, method, f"{hub.console}/metrics", headers=headers)).status

    assert [await status(), await status(Host="evil.example"), await status(method="POST")] == [200, 403, 405]
    await hub.reconfigure(admin_password="sécret")
    assert [await status(), await status("sécret"), await status("sécret", Host="evil.example")] == [
        401,
        200,
        403,
    ]
    assert [await status("wrong") for _ in range(11)] == [401] * 10 + [429]


async def test_metrics_count_calls_and_stay_off_the_public_port(hub, client):
    await client.data("lab-read")
    await client.error("made-up-name")
    metrics = (await fetch(hub.http, "GET", f"{hub.console}/metrics")).text
    assert (
        'lit_calls_total{outcome="ok",site="bakery"} 1.0' in metrics
        and 'lit_sign_ins_total{outcome="ok"' in metrics
    )
    assert "made-up-name" not in metrics and "admin" not in metrics
    assert [(await hub.get(path)).status for path in ("/metrics", "/", "/sites", "/sites/museum")] == [
        404
    ] * 4


async def test_a_missing_adapter_is_a_note_and_no_finding(hub, site):
    site.adapter = None
    await shows(hub, "/sites/bakery", "Checked")
    text = await text_of(hub, "/sites/bakery")
    assert "healthy" in text and "Note: The site has no MCP server" in text and "adapter_missing" not in text


async def text_of(hub, path):
    reply = await fetch(hub.http, "GET", hub.console + path)
    assert reply.status == 200, reply.text
    return " ".join(re.sub(r"<[^>]+>", " ", reply.text.partition("<main")[2]).split()).replace(" .", ".")


async def shows(hub, path, expected):
    async def is_there():
        return expected in await text_of(hub, path)

    await until(is_there)


async def test_health_has_an_age_and_a_failing_call_counts(hub, client, site, page, travel):
    await shows(hub, "/sites/bakery", "healthy Checked just now.")
    travel(70)
    assert "healthy Checked 1 minute ago." in await text_of(hub, "/sites/bakery")
    site.fault = "maintenance"
    await client.error("lab-read")
    assert "maintenance A call failed just now." in await text_of(hub, "/sites/bakery")
    site.fault = None
    await page.goto(f"{hub.console}/sites/bakery")
    await page.click("text=Check again")
    assert await page.inner_text(".health .badge") == "healthy"

    answer = asyncio.Event()

    async def held(request, php):
        await answer.wait()
        return await php()

    site.intercept = held
    travel(3 * 3600)
    assert "unchecked Last checked 3 hours ago. Checking now." in await text_of(hub, "/sites/bakery")
    answer.set()


async def test_hanging_sites_hold_up_no_other_and_the_list_is_searched_and_paged(
    hub, site, serve, page, travel
):
    released, hanging = asyncio.Event(), set()

    async def hang(request):
        hanging.add(request.path)
        await released.wait()
        return web.Response()

    frozen = await serve(hang)
    sites = {f"hung-{n}": {"url": f"{frozen}/{n}", "tags": ["old-host"]} for n in range(120)}
    await hub.reconfigure(sites=sites | {"last": {"url": site.url, "tags": ["shop"]}})
    await shows(hub, "/", "1 healthy")
    await until(lambda: len(hanging) == 120)
    assert "timeout" not in await text_of(hub, "/")
    travel(6)
    await page.goto(hub.console)
    assert "120 sites" in await page.inner_text(".attention")
    await screenshot(page, "console-many")
    names, listed = page.locator("table.sites td:first-child a"), []
    for _ in range(2):
        listed += await names.all_inner_texts()
        await page.click("[rel=next]")
    assert sorted(listed + await names.all_inner_texts()) == sorted([*sites, "last"])
    await page.click("text=shop · 1")
    assert await names.all_inner_texts() == ["last"]
    await page.click("text=Show all")
    await page.fill("[name=q]", "HUNG-77")
    await page.keyboard.press("Enter")
    await page.wait_for_url("**q=HUNG-77*")
    assert await names.all_inner_texts() == ["hung-77"]
    released.set()


async def test_results_of_checks_come_in_while_a_search_is_typed(hub, site, page, travel):
    answer = asyncio.Event()

    async def held(request, php):
        await answer.wait()
        return await php()

    site.intercept = held
    await shows(hub, "/", "2 failing")
    travel(6)  # A slow site counts as failing, but its result is still to come.
    await page.goto(hub.console)
    await page.fill("[name=q]", "bak")
    answer.set()
    await page.wait_for_selector("tr:has-text('Bakery') .badge:text('healthy')")
    await page.keyboard.type("ery")
    assert await page.input_value("[name=q]") == "bakery"


async def test_people_have_the_level_that_the_config_leaves_them(hub, client):
    assert "Test client full active" in await text_of(hub, "/people")
    await hub.reconfigure("bakery", roles={"administrator": {"access": "review"}})
    assert "Test client review Capped by the config, from full. active" in await text_of(hub, "/people")


async def test_a_rejected_config_is_listed_by_line_and_a_restart_key_is_named(hub):
    await hub.reconfigure("bakery", timeout="soon", nmae="x")
    text = await text_of(hub, "/")
    assert "a restart would fail" in text and "did you mean name?" in text
    assert len(re.findall(r"\.yaml:\d+: sites\.bakery", text)) == 2
    del hub.settings["sites"]["bakery"]["timeout"], hub.settings["sites"]["bakery"]["nmae"]
    await hub.reconfigure(data_dir="elsewhere")
    text = await text_of(hub, "/")
    assert "data_dir changed in the config file, and will apply only after a restart" in text
    assert "rejected" not in text


@pytest.fixture(params=["sqlite", "postgresql"])
async def stored_hub(request, new_hub, site):
    url = request.param == "postgresql" and request.getfixturevalue("new_postgresql_database")()
    sites = {name: {"url": site.url, "allowed_roles": ["administrator", "editor"]} for name in "abc"}
    hub = new_hub(sites, admin_listen=f"127.0.0.1:{free_port()}", **({"database_url": url} if url else {}))
    hub.console = f"http://{hub.settings['admin_listen']}"
    return await hub.start()


async def test_activity_is_paged_and_filtered(stored_hub, page):
    hub = stored_hub
    client = await hub.connect("a", "editor")
    await client.data("lit-content-create", type="post", title="New")
    await client.data("lit-content-search")
    await hub.gateway.audit.flush()
    noon = clock.now() // 86400 * 86400 - 3 * 86400 + 43200
    old = [
        audit.Entry(f"e{n}", noon, "call", "b", "Kim", "", "", "ok", "", ability=f"x/{n}") for n in range(120)
    ]
    await hub.gateway.store.write(audit.save, old)
    what, day = page.locator("td code"), clock.iso(noon)[:10]

    await page.goto(f"{hub.console}/activity")
    await page.check("[name=writes]")
    await page.click("button:text('Filter')")
    assert await what.all_inner_texts() == ["lit/content-create"]
    await screenshot(page, "console-activity")
    for query in ("user=kim", "site=b", f"since={day}&until={day}"):
        await page.goto(f"{hub.console}/activity?{query}")
        seen = await what.all_inner_texts()
        while await page.locator("[rel=next]").count():
            await page.click("[rel=next]")
            seen += await what.all_inner_texts()
        assert sorted(seen) == sorted(entry.ability for entry in old)
    for query in ("since=soon", "before=x", "user=%00"):
        assert (await fetch(hub.http, "GET", f"{hub.console}/activity?{query}")).status == 400


async def test_people_have_their_true_states_and_are_revoked_from_the_page(stored_hub, site, page):
    hub = stored_hub
    editors = [await hub.connect(name, "editor") for name in "abc"]
    admin = await hub.connect("a")
    await (await hub.flow("b")).code()
    hub.settings["sites"]["b"]["allowed_roles"] = ["administrator"]
    await hub.reconfigure("c", enabled=False)
    await page.goto(f"{hub.console}/people")
    states = page.locator("td .badge")
    assert await states.all_inner_texts() == [
        "active",
        "signing in",
        "active",
        "role not allowed",
        "site not served",
    ]
    await screenshot(page, "console-people")
    await hub.reconfigure(blocked_users=["editor"])
    await page.goto(f"{hub.console}/people?q=EDITOR")
    assert await states.all_inner_texts() == ["blocked"] * 3
    await hub.reconfigure(blocked_users=[])

    site.fault = "maintenance"
    await page.click("text=Revoke all 3 grants")
    await page.click("button:text('Revoke')")
    assert "3 passwords could not be deleted yet" in await page.inner_text("main")
    await page.goto(hub.console)
    await page.click("text=3 passwords")
    await screenshot(page, "console-passwords")
    site.fault = None
    await page.click("text=Try again now")
    await shows(hub, "/passwords", "No deletion has failed.")
    await hub.gateway.grants.sync()
    assert (await editors[0].status(), await admin.status()) == (401, 200)


async def test_another_web_page_cannot_trigger_an_action(hub, client, page, serve):
    (grant,) = await hub.gateway.revocation.find()
    own_form = (await fetch(hub.http, "GET", f"{hub.console}/revoke?grant={grant.id}")).text
    token = re.search(r'name="token" value="([^"]+)"', own_form)[1]

    async def other_page(request):
        fields = "".join(f'<input name="{name}" value="{value}">' for name, value in request.query.items())
        form = f'<form method="post" action="{hub.console}/revoke">{fields}<button>Go</button></form>'
        return web.Response(text=form, content_type="text/html")

    other = await serve(other_page)
    for sent in ("", token):
        await page.goto(f"{other}/?grant={grant.id}&token={sent}")
        await page.click("button")
        assert "Nothing was done" in await page.inner_text("[role=alert]")
    await page.goto(other)
    assert (
        await page.evaluate("url => fetch(url).then(() => 'read', () => 'refused')", hub.console) == "refused"
    )
    # A browser that sends no Sec-Fetch-Site.
    for action in ("revoke", "check", "passwords"):
        form = {"grant": grant.id, "token": "guessed"}
        assert (await fetch(hub.http, "POST", f"{hub.console}/{action}", data=form)).status == 403
    assert await hub.gateway.revocation.find() == [grant]
    await fetch(hub.http, "POST", f"{hub.console}/revoke", data={"grant": grant.id, "token": token})
    assert await hub.gateway.revocation.find() == []
