"""A shop's owner on a phone, in German and without JavaScript: approve, tap twice, undo."""

import asyncio

import pytest

from tests.real.test_portal import png
from tests.support.chromium import screenshot

PLUGIN = "woocommerce"
HOURS = "<!-- wp:paragraph --><p>Samstags haben wir bis 13:15 Uhr geöffnet.</p><!-- /wp:paragraph -->"
SELL_ONE = """function_exists('wc_update_product_stock') ? wc_update_product_stock($args[0], 1, 'decrease')
    : trap_save_product($args[0], ['stock_quantity' => 4]);"""
MADE, UNDONE = "Diese Änderung ist erledigt", "Diese Änderung wurde zurückgenommen"


@pytest.fixture
async def phone(page):
    context = await page.context.browser.new_context(
        viewport={"width": 375, "height": 700}, java_script_enabled=False
    )
    context.set_default_timeout(120_000)
    return await context.new_page()


async def read(phone):
    """As the eye does, without what only screen readers get."""
    text = await phone.inner_text("main")
    return " ".join(text.replace("Entfernt:", "").replace("Hinzugefügt:", "").split())


async def tap_twice(phone, label, heading):
    """A browser drops its first request on the second tap, but the gateway has got both."""
    button = phone.get_by_role("button", name=label, exact=True)
    form = phone.locator("form", has=button)
    fields = {
        await each.get_attribute("name"): await each.input_value()
        for each in await form.locator("input").all()
    }
    action = await form.evaluate("form => form.action")
    first = phone.request.post(action, form=fields | {"decision": "approve"}, max_redirects=0)
    answer, _ = await asyncio.gather(first, button.click())
    assert answer.status == 303
    await phone.get_by_role("heading", name=heading).wait_for()
    assert await phone.locator("[role=alert]").count() == 0


async def test_the_owner_approves_and_undoes_prices_a_replace_a_menu_and_a_picture(
    hub, wp, admin, phone, option
):
    option("woocommerce_currency", "EUR")
    size = {"name": "Größe", "variation": True, "options": ["Mittel", "Groß"]}
    cake = admin.rest("wc/v3/products", {"name": "Torte & Sahne", "type": "variable", "attributes": [size]})
    stock = {"manage_stock": True, "stock_quantity": 5}
    medium, large = (
        admin.rest(
            f"wc/v3/products/{cake}/variations",
            {"regular_price": price, "attributes": [{"name": "Größe", "option": name}]} | stock,
        )
        for name, price in (("Mittel", "30"), ("Groß", "40"))
    )
    branches = wp.php(
        """return array_map(fn ($n) => wp_insert_post(['post_type' => 'page', 'post_status' => 'publish',
            'post_title' => "Filiale $n", 'post_content' => $args[0]]), range(1, 45));""",
        HOURS,
    )
    menu = admin.new("wp_navigation", "Hauptmenü")
    await hub.reconfigure("bakery", name="Bäckerei Sonnenschein", language="de")
    photo = await admin.client.data(
        "lit-media-upload", filename="torte.png", alt="Torte", data=png(200, 150, 80)
    )

    async def menu_as_read():
        found = next(
            each for each in (await admin.client.data("lit-menus-list"))["menus"] if each["id"] == menu
        )
        return {key: found[key] for key in ("type", "id", "rev", "items")}

    entries = [{"label": name, "url": f"/{name.lower()}/"} for name in ("Brot", "Torten")]
    await admin.client.data("lit-menus-update", **await menu_as_read() | {"items": entries})
    await hub.reconfigure("bakery", access="review")

    async def ask(tool, **arguments):
        await phone.goto((await admin.client.error(tool, **arguments))["review_url"])

    def prices():
        return [admin.stored(each)["_regular_price"][0] for each in (medium, large)]

    def changed():
        return sum(
            "14:45" in each
            for each in wp.php("return array_map(fn ($id) => get_post($id)->post_content, $args);", *branches)
        )

    raised = [{"id": medium, "regular_price": "32"}, {"id": large, "regular_price": "42,50"}]
    await ask("lit-content-update", **await admin.address("product", cake), fields={"variations": raised})
    wp.php(SELL_ONE, medium)
    await phone.click("summary")
    await phone.fill("[name=login]", "admin")
    await phone.fill("[name=password]", wp.add_password("admin"))
    await phone.press("[name=password]", "Enter")
    await phone.get_by_role("button", name="Freigeben").wait_for()
    await screenshot(phone, "owner-prices")
    shown = await read(phone)
    assert "Torte & Sahne Produkt" in shown and "Preis, Mittel: 30,00 € → 32,00 €" in shown
    await tap_twice(phone, "Freigeben", MADE)
    assert prices() == ["32", "42.50"]
    assert (await admin.get("product", cake))["fields"]["variations"][0]["stock_quantity"] == 4
    await tap_twice(phone, "Zurücknehmen", UNDONE)
    await screenshot(phone, "owner-undone")
    assert prices() == ["30", "40"] and "Von admin am" in await read(phone)
    assert await phone.locator("main button").count() == 0

    await ask("lit-menus-update", **(held := await menu_as_read()) | {"items": held["items"][::-1]})
    await screenshot(phone, "owner-menu")
    assert "Die Einträge sind neu geordnet." in await read(phone)
    await tap_twice(phone, "Freigeben", MADE)
    assert [each["label"] for each in (await menu_as_read())["items"]] == ["Torten", "Brot"]

    await ask("lit-content-update", **await admin.address("page", branches[0]), featured_media=photo["id"])
    await screenshot(phone, "owner-picture")
    assert (await phone.get_attribute("main img", "src")).endswith(".png") and "torte" in await read(phone)
    await tap_twice(phone, "Freigeben", MADE)
    assert admin.stored(branches[0])["_thumbnail_id"] == [str(photo["id"])]

    proposed = await admin.client.data("lit-content-replace", replace=[{"old": "13:15", "new": "14:45"}])
    await ask("lit-changes-apply", change=proposed["change"])
    await screenshot(phone, "owner-replace")
    assert "13:15 → 14:45 an 45 Stellen" in await read(phone)
    assert (await phone.get_by_role("button", name="Freigeben").bounding_box())["y"] < 2 * 700
    await tap_twice(phone, "Freigeben", MADE)
    assert changed() == 45

    url, later = phone.url, [{"old": "14:45", "new": "16:00"}]
    await ask("lit-content-update", **await admin.address("page", branches[7]), replace=later)
    await tap_twice(phone, "Freigeben", MADE)
    later_url = phone.url
    await phone.goto(url)
    await screenshot(phone, "owner-conflict")
    assert "„Filiale 8“ wurde erneut bearbeitet" in await read(phone)
    assert later_url.endswith(await phone.get_by_text("Zur späteren Änderung").get_attribute("href"))
    await tap_twice(phone, "Die übrigen zurücknehmen", "teilweise zurückgenommen")
    await screenshot(phone, "owner-undone-in-part")
    assert changed() == 0 and "16:00" in wp.post(branches[7])["post_content"]
