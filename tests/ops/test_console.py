"""The console, the metrics and the public page."""

import aiohttp
import pytest

from tests.support.chromium import screenshot
from tests.support.client import fetch
from tests.support.net import free_port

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


async def test_the_console_checks_host_and_password_and_is_read_only(hub, http, travel):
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


async def test_a_missing_adapter_is_a_note_and_no_finding(hub, site, http):
    site.adapter = None
    text = (await fetch(http, "GET", f"{hub.console}/sites/bakery")).text
    assert "healthy" in text and "Note: The site has no MCP server" in text and "adapter_missing" not in text
