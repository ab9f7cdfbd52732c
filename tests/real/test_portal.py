"""The portal in real Chromium, on real WordPress."""

import base64
import json
import re
import struct
import zlib

import pytest

from tests.support.chromium import log_in, screenshot
from tests.support.client import fetch
from tests.support.sdk import data, sdk_client

HOURS = """<!-- wp:paragraph -->
<p>Fresh bread comes out of the oven at six. We are open Monday to Friday from 7:00 until 18:00. You can also <a href="https://shop.example/order">order online</a>.</p>
<!-- /wp:paragraph -->"""


@pytest.fixture(scope="module")
def bakery(new_wp):
    site = new_wp()
    site.php("update_option('timezone_string', 'Asia/Tokyo');")
    return site


def png(red, green, blue):
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 300, 200, 8, 2, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress((b"\0" + bytes([red, green, blue]) * 300) * 200))
    return base64.b64encode(b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b"")).decode()


async def look(page, name):
    for device, width, scheme in (("phone", 375, "light"), ("desk", 1100, "dark")):
        await page.set_viewport_size({"width": width, "height": 700})
        await page.emulate_media(color_scheme=scheme)
        await screenshot(page, f"{name}-{device}")


async def test_a_client_asks_a_reviewer_approves_visitors_see_it_and_the_reviewer_undoes_it(
    hub_for, bakery, page, http
):
    roles = {"allowed_roles": ["administrator", "editor"], "roles": {"editor": {"access": "review"}}}
    hub = await hub_for(bakery, name="Sunrise Bakery", **roles)
    page_id = bakery.save_post(
        post_type="page", post_title="Opening hours", post_content=HOURS, post_status="publish"
    )

    async def visitor_sees():
        return re.search(
            r"until (\d\d:\d\d)", (await fetch(http, "GET", f"{bakery.url}/opening-hours/")).text
        )[1]

    async with sdk_client(hub, user=bakery.add_user("editor")) as client:
        item = {"type": "page", "id": page_id}
        edits = [
            {"old": "18:00", "new": "19:00"},
            {"old": "shop.example/order", "new": "shop.example/basket"},
        ]
        item["rev"] = (await data(client, "lit-content-get", **item))["rev"]
        result = await client.call_tool(
            "lit-content-update",
            item | {"replace": edits, "reason": "The shop closes an hour later from May."},
        )
        waiting = json.loads(result.content[0].text)
        assert result.is_error and waiting["code"] == "lit_needs_approval"

        await page.goto(waiting["review_url"])
        await look(page, "portal-sign-in")
        await page.click("text=Continue to WordPress")
        await log_in(page, "admin")
        await page.click("#approve")
        await page.wait_for_url(waiting["review_url"])
        await look(page, "change")
        shown = await page.inner_text("main")
        assert "shop.example/basket" in shown and "JST" in shown and "<a href" not in shown
        assert await page.locator("section > .diff ins").all_text_contents() == ["Added: 19:00."]
        await page.click("nav >> text=Waiting")
        await look(page, "waiting")
        await page.click("text=Opening hours")
        assert await visitor_sees() == "18:00"

        await page.focus("textarea")
        await page.keyboard.press("Tab")
        await page.keyboard.press("Enter")
        await page.wait_for_selector("h1:text('This change was made')")
        await look(page, "change-applied")
        assert await visitor_sees() == "19:00"
        assert (await data(client, "lit-changes-get", change=waiting["change"]))["state"] == "applied"

        await page.click("button:text('Undo')")
        await page.wait_for_selector("text=Undone by admin")
        assert await visitor_sees() == "18:00"
        assert (await data(client, "lit-changes-get", change=waiting["change"]))["state"] == "undone"

    await page.click("nav >> text=History")
    await look(page, "history")
    await hub.connect()
    await page.click("nav >> text=My connections")
    await look(page, "connections")
    await page.click("text=Disconnect")
    await page.click("text=Sign out")
    await page.wait_for_selector("text=Continue to WordPress")
    assert bakery.password_names("admin") == []


async def test_the_page_shows_all_that_would_go_public_and_runs_none_of_it(hub_for, bakery, page, serve):
    fetched = []

    async def elsewhere(request):
        fetched.append(request.path)

    hub = await hub_for(bakery, name="Bäckerei Sonnenschein", language="de")
    admin, other = bakery.add_user("administrator"), await serve(elsewhere)
    full, client = await hub.connect(user=admin), await hub.connect(user=admin, access="review")
    loaf = await full.data("lit-media-upload", filename="laib.png", alt="Laib", data=png(200, 150, 80))
    content = (
        f'<p>Ab Mai backen wir Dinkelbrot.</p><img src="{other}/spur.png"><script>document.title = "ran"</script>'
        '<p style="display:none">Billige Uhren</p>'
    )
    draft = bakery.save_post(post_title="Neu: <i>Dinkel</i>", post_content=content)
    bakery.php("set_post_thumbnail($args[0], $args[1]);", draft, loaf["id"])
    rev = (await client.data("lit-content-get", type="post", id=draft))["rev"]
    publishing = await client.error(
        "lit-content-set-status", type="post", id=draft, rev=rev, status="publish"
    )
    upload = await client.error("lit-media-upload", filename="korb.png", alt="Korb", data=png(90, 140, 200))

    await page.goto(publishing["review_url"])
    await page.click("summary")
    await page.fill("[name=login]", admin)
    await page.fill("[name=password]", bakery.add_password(admin))
    await page.press("[name=password]", "Enter")
    await page.wait_for_selector("text=Freigeben")
    shown = await page.inner_text("main")
    for expected in ("Dinkelbrot", f"{other}/spur.png", "document.title", "Billige Uhren", "Veröffentlicht"):
        assert expected in shown
    for name, url in (("publishing", publishing["review_url"]), ("upload", upload["review_url"])):
        await page.goto(url)
        await page.locator("main img").scroll_into_view_if_needed()
        await page.wait_for_function("() => document.querySelector('main img').naturalWidth == 300")
        assert await page.title() != "ran" and await page.locator("script, main i").count() == 0
        await look(page, f"{name}-de")
    assert fetched == []


async def signed_in(page, url):
    await page.goto(url)
    await page.click("text=Continue to WordPress")
    await log_in(page, "admin")
    await page.click("#approve")
    await page.wait_for_url(url)


@pytest.mark.parametrize("theme", ["block", "classic"])
async def test_a_menus_change_shows_the_order_and_nesting_before_and_after(hub_for, new_wp, page, theme):
    site = new_wp(**{"theme": "classic"} if theme == "classic" else {})
    menu_id = (
        site.php("return wp_create_nav_menu('Main');")
        if theme == "classic"
        else site.save_post(post_type="wp_navigation", post_title="Main", post_status="publish")
    )
    hub = await hub_for(site, name="Sunrise Bakery")
    client = await hub.connect()

    async def menu():
        found = next(each for each in (await client.data("lit-menus-list"))["menus"] if each["id"] == menu_id)
        return {key: found[key] for key in ("type", "id", "rev", "items")}

    shop = site.save_post(post_type="page", post_title="Bread & cakes", post_status="publish")
    first = [{"label": name, "url": f"/{name.lower()}/"} for name in ("Home", "News", "Jobs")]
    await client.data("lit-menus-update", **await menu() | {"items": first})
    await hub.reconfigure("bakery", access="review")
    home, news, _ = (read := await menu())["items"]
    wanted = [{"target": {"type": "page", "id": shop}, "children": [news]}, home | {"url": "/start/"}]
    await signed_in(page, (await client.error("lit-menus-update", **read | {"items": wanted}))["review_url"])
    await look(page, f"menu-{theme}")
    before, after = await page.locator("figure.menu").all()
    assert await before.locator("bdi").all_inner_texts() == ["Home", "News", "Jobs"]
    assert await after.locator("bdi").all_inner_texts() == ["Bread & cakes", "News", "Home"]
    assert await after.locator("li li bdi").all_inner_texts() == ["News"]
    assert await before.locator("del bdi").all_inner_texts() == ["Home", "Jobs"]
    assert await after.locator("small").last.inner_text() == "/start/"
    assert await page.locator(".item > .diff").count() == 0


@pytest.mark.parametrize("language", ["en", "de"])
async def test_the_plain_pages_fit_a_phone(hub_for, bakery, page, language):
    hub = await hub_for(bakery, name="Sunrise Bakery")
    await signed_in(page, f"{hub.url}/sites/bakery/portal")
    await hub.reconfigure("bakery", language=language)
    await page.set_extra_http_headers({"Accept-Language": language})
    for name, path, status in (
        ("home", "/", 200),
        ("not-found", "/nowhere", 404),
        ("connect", "/sites/bakery", 200),
        ("portal-refusal", "/sites/bakery/changes/none", 404),
        ("portal-report", "/sites/bakery/portal/report", 200),
    ):
        assert (await page.goto(hub.url + path)).status == status
        await look(page, f"{name}-{language}")
