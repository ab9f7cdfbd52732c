"""Sales, new variations and coupons."""

import base64
import json
import secrets
from datetime import UTC, datetime, timedelta

import pytest

from tests.integrations.test_woocommerce import new_cakes
from tests.real.helpers import apply, approved
from tests.support.lab import PIXEL

PLUGIN = "woocommerce"
SUNDAY, YESTERDAY = (str(datetime.now(UTC).date() + timedelta(days)) for days in (5, -2))


def stored(admin, *ids):
    """WordPress sets these two on a save, and no address of a variation or a coupon has them."""
    return [each | {"post_name": None, "guid": None} for each in admin.all_stored(ids)]


def category(admin, parent=0):
    name = f"Rye & wheat {secrets.token_hex(3)}"
    code = "return wp_insert_term($args[0], 'product_cat', ['parent' => $args[1]])['term_id'];"
    return admin.wp.php(code, name, parent), name


def product(admin, price, category_id=None, **more):
    within = {"categories": [{"id": category_id}]} if category_id else {}
    return admin.rest(
        "wc/v3/products", {"name": f"Loaf {secrets.token_hex(2)}", "regular_price": price} | within | more
    )


def creation(kind, **values):
    return {"tool": "lit-content-create", "arguments": {"type": kind} | values}


async def create(admin, kind, **values):
    return await admin.client.data("lit-content-create", type=kind, **values)


async def refusal(admin, kind, **values):
    error = await admin.client.error("lit-content-create", type=kind, **values)
    assert error["code"] == "lit_validation_failed", error
    return f"{error['message']} {error['hint']}"


def cart(admin, item, code=""):
    """What the real shop charges for one of it, or None if it refuses. The imitation has no cart."""
    if not (admin.wp.root / "wp-content/plugins/woocommerce").exists():
        return ...
    php = """wc_load_cart(); $cart = WC()->cart;
        if (!$cart->add_to_cart($args[0]) || ($args[1] && !$cart->apply_coupon($args[1]))) { return null; }
        $cart->calculate_totals(); return (float) $cart->get_cart_contents_total();"""
    return admin.wp.php(php, item, code)


async def test_ten_percent_off_a_category_until_sunday_is_one_change(hub, admin, option):
    option("timezone_string", "Europe/Berlin")
    breads, name = category(admin)
    ended = {
        "sale_price": "1",
        "date_on_sale_from": "2020-01-01T00:00:00",
        "date_on_sale_to": "2020-02-01T00:00:00",
    }
    loaf, roll = product(admin, "47.35", breads), product(admin, "31", category(admin, breads)[0], **ended)
    cake, small, large = new_cakes(admin, categories=[{"id": breads}])
    left = [
        product(admin, "8", breads, sale_price="5", name="Stollen"),
        product(admin, "8", breads, status="draft"),
        product(admin, "8"),
        product(admin, "", breads, name="Sample"),
    ]
    before = stored(admin, loaf, roll, small, large, *left)
    await hub.reconfigure("bakery", access="review")
    sale = {"categories": [name.upper()], "percent": "10 %", "date_on_sale_to": SUNDAY}
    waiting = await admin.client.error("lit-content-create", type="shop_sale", fields=sale)
    shown = (await (await hub.portal(admin.wp)).open(waiting["review_url"])).text
    assert "Sale price" in shown and "€42.62" in shown and "Sale until" in shown and "date_on" not in shown
    change = await approved(hub, admin.wp, admin.client, waiting)
    await hub.reconfigure("bakery", access="full")

    assert (change["state"], change["visitors"]["state"]) == ("applied", "seen"), change
    assert [each["id"] for each in change["items"]] == [loaf, roll, cake]
    assert ["Stollen" in change["warnings"][0], "Sample" in change["warnings"][1]] == [True] * len(
        change["warnings"]
    )
    prices = [each["_price"] for each in stored(admin, loaf, roll, small, large)]
    assert prices == [["42.62"], ["27.90"], ["9.00"], ["18.00"]] and stored(admin, *left) == before[4:]
    assert "42.62" in await admin.seen(loaf) and "18.00" in await admin.seen(cake)
    fields = (await admin.get("product", roll))["fields"]
    assert (fields["date_on_sale_from"], fields["date_on_sale_to"]) == ("", f"{SUNDAY}T23:59:59")
    assert cart(admin, large) in (18, ...)
    assert "replace_sales" in await refusal(admin, "shop_sale", fields=sale)

    undone = await admin.undo(change)
    assert (undone["warnings"], undone["visitors"]["state"]) == ([], "seen")
    assert stored(admin, loaf, roll, small, large, *left) == before and "42.62" not in await admin.seen(loaf)
    instead = await create(
        admin, "shop_sale", fields={"products": left[:1], "percent": 25, "replace_sales": True}
    )
    assert stored(admin, left[0])[0]["_price"] == ["6.00"] and "id" not in instead
    await admin.undo(instead)
    assert stored(admin, *left) == before[4:]


async def test_a_sale_that_nobody_would_get_is_refused_and_a_later_one_waits(hub, admin):
    loaf = product(admin, "47")
    for fields, cause in [
        ({"categories": ["No such"], "percent": 10}, "is no product category"),
        ({"products": [10**8], "percent": 10}, "is no product"),
        ({"products": [loaf], "percent": 0.1}, "at least 1"),
        ({"products": [loaf], "percent": 10, "date_on_sale_to": YESTERDAY}, "must be after"),
        ({"products": [loaf], "percent": 10, "date_on_sale_to": "Sunday"}, "must be a day"),
        ({"percent": 10}, "categories or products"),
    ]:
        assert cause in await refusal(admin, "shop_sale", fields=fields)
    assert "without a sale price" in await admin.refusal("product", loaf, fields={"date_on_sale_to": SUNDAY})
    over = product(admin, "47", sale_price="1", date_on_sale_to=f"{YESTERDAY}T00:00:00")
    assert "nobody would get" in await admin.refusal("product", over, fields={"sale_price": "2"})
    earlier_today = {"sale_price": "2", "date_on_sale_to": f"{datetime.now(UTC).date()} 00:00"}
    assert "nobody would get" in await admin.refusal("product", loaf, fields=earlier_today)
    before = stored(admin, loaf)
    later = await admin.update("product", loaf, fields={"sale_price": "33.33", "date_on_sale_from": SUNDAY})
    assert later["visitors"]["state"] == "unchecked" and stored(admin, loaf)[0]["_price"] == ["47"]
    await admin.undo(later)
    assert stored(admin, loaf) == before
    for rule in ("lit/edit-prices", "lit/content-update", "woocommerce/product-update"):
        await hub.reconfigure("bakery", abilities={"deny": [rule]})
        sale = {"products": [loaf], "percent": 10}
        assert await admin.client.code("lit-content-create", type="shop_sale", fields=sale) == "lit_forbidden"


async def test_a_new_size_is_offered_turned_off_and_taken_back(admin):
    cake, small, large = new_cakes(
        admin, attributes=[{"name": "Size", "variation": True, "options": ["S", "L"]}]
    )
    before = stored(admin, cake, small, large)
    fields = {"attributes": {"size": "Größe 0,5 & mehr"}, "regular_price": "73,50"}
    made = await create(admin, "product_variation", parent=cake, content="Serves a crowd", fields=fields)
    assert (made["warnings"], made["item_count"], made["visitors"]["state"]) == ([], 2, "seen"), made
    page = await admin.seen(cake)
    assert "Größe 0,5 & mehr" in page and "73.50" in page and cart(admin, made["id"]) in (73.5, ...)
    assert (cake, f"shop.variations.{made['id']}.description") in await admin.found("a crowd", "product")
    for values, cause in [
        ({"attributes": {"Size": "s"}}, "such a variation already"),
        ({"attributes": {"Colour": "Red"}}, "one option for each of: Size"),
        ({"attributes": {"Size": ["M", "XL"]}}, "one option for each"),
        ({"attributes": {"Size": "<b>"}}, "would drop"),
        ({"attributes": {"Size": "M"}, "regular_price": ""}, "regular_price: is required"),
        ({"attributes": {"Size": "M"}, "sale_price": "99"}, "below the regular price"),
    ]:
        assert cause in await refusal(admin, "product_variation", parent=cake, fields=fields | values)
    assert "no variable product" in await refusal(
        admin, "product_variation", parent=product(admin, "1"), fields=fields
    )
    assert "which a variation has" in await admin.refusal(
        "product", cake, fields={"attributes": {"Size": ["S"]}}
    )
    assert "must keep its attributes" in await admin.refusal(
        "product", cake, fields={"attributes": {"Age": ["1"]}}
    )

    off = await admin.set_status("product_variation", made["id"], "private")
    assert off["visitors"]["state"] == "seen" and "73.50" not in await admin.seen(cake)
    await admin.undo(off)
    undone = await admin.undo(made)
    assert undone["visitors"]["state"] == "seen" and "0,5" not in await admin.seen(cake)
    assert stored(admin, cake, small, large) == before and admin.wp.post(made["id"])["post_status"] == "trash"
    await admin.undo(undone)
    assert "73.50" in await admin.seen(cake)


async def test_a_new_variable_product_is_one_change_and_a_draft_until_it_is_published(admin, desk_of):
    steps = [
        creation("product", title="Shirt", fields={"attributes": {"Size": ["S"], "Colour": ["Teal"]}}),
        *(
            creation(
                "product_variation",
                parent={"$step": 0},
                fields={"attributes": options, "regular_price": price},
            )
            for options, price in (
                ({"Size": "S", "Colour": "Teal"}, 61.25),
                ({"Colour": "Ochre", "Size": "S"}, 67.75),
            )
        ),
    ]
    drafter = await desk_of("administrator", access="drafts")
    made = await apply(drafter.client, await drafter.client.data("lit-changes-propose", steps=steps))
    shirt, _, ochre = (each["id"] for each in made["items"])
    assert (made["state"], made["warnings"]) == ("applied", []) and "visitors" not in made
    assert (await admin.get("product", shirt))["fields"]["attributes"] == "Size: S\nColour: Teal | Ochre"
    published = await admin.set_status("product", shirt, "publish")
    page = await admin.seen(shirt)
    assert published["visitors"]["state"] == "seen" and all(
        each in page for each in ("61.25", "67.75", "Ochre")
    )
    assert cart(admin, ochre) in (67.75, ...)
    more = {"parent": shirt, "fields": {"attributes": {"Size": "L", "Colour": "Teal"}, "regular_price": 1}}
    assert (
        await drafter.client.code("lit-content-create", type="product_variation", **more) == "lit_forbidden"
    )
    await admin.undo(published)
    await admin.undo(made)
    assert {admin.wp.post(each["id"])["post_status"] for each in made["items"]} == {"trash"}
    priced = {"attributes": {"Size": ["S"]}, "regular_price": 5}
    assert "belongs to each variation" in await refusal(admin, "product", title="Cap", fields=priced)


@pytest.mark.parametrize("wp", [pytest.param("alone", marks=pytest.mark.live)], indirect=True)
async def test_a_shop_manager_adds_an_option_that_the_whole_shop_shares_and_a_sale(hub, desk_of):
    await hub.reconfigure("bakery", allowed_roles=["shop_manager"])
    admin = await desk_of("shop_manager")
    flour = admin.rest("wc/v3/products/attributes", {"name": "Mehl & Korn", "slug": "flour"})
    shared = [
        {"id": flour, "variation": True, "options": ["Spelt"]},
        {"name": "Origin", "visible": True, "position": 4, "options": ["Mill: north"]},
    ]
    loaf = admin.rest("wc/v3/products", {"name": "Loaf", "type": "variable", "attributes": shared})
    spelt = {"regular_price": "3", "attributes": [{"id": flour, "option": "Spelt"}]}
    admin.rest(f"wc/v3/products/{loaf}/variations", spelt)
    before = stored(admin, loaf)
    fields = {"attributes": {"Mehl & Korn": "Emmer & Rye"}, "regular_price": 4.25}
    made = await create(admin, "product_variation", parent=loaf, fields=fields)
    assert (made["warnings"], made["visitors"]["state"], cart(admin, made["id"])) == ([], "seen", 4.25)
    assert "Emmer & Rye" in await admin.seen(loaf)
    sale = await create(admin, "shop_sale", fields={"products": [loaf], "percent": 20})
    assert cart(admin, made["id"]) == 3.4
    await admin.undo(sale)
    await admin.undo(made)
    assert stored(admin, loaf) == before


async def test_a_coupon_is_made_found_changed_and_taken_back(admin, editor):
    (breads, name), code = category(admin), f"Rye&{secrets.token_hex(3)}"
    loaf, other = product(admin, "50", breads), product(admin, "50")
    fields = {"code": code, "discount_type": "percent", "amount": "10%", "product_categories": [name]}
    made = await create(
        admin, "shop_coupon", content="Spring flyer", fields=fields | {"date_expires": SUNDAY}
    )
    coupon = made["id"]
    assert (made["warnings"], made["status"], made["fields"]["code"]) == ([], "publish", code.lower())
    assert made["fields"]["date_expires"] == f"{SUNDAY}T23:59:59" and "visitors" not in made
    assert cart(admin, loaf, code) in (45, ...) and cart(admin, other, code) in (None, ...)
    assert (coupon, "fields.code") in await admin.found(code.lower(), "shop_coupon")
    listed = await admin.client.data("lit-content-search", type="shop_coupon", query=code[4:])
    assert [(each["id"], each["amount"]) for each in listed["items"]] == [(coupon, "10")]

    before = stored(admin, coupon)
    changed = {"discount_type": "fixed_cart", "amount": "7,50 €", "minimum_amount": 20, "usage_limit": 3}
    changed |= {"excluded_product_ids": [other], "individual_use": True}
    edit = await admin.update("shop_coupon", coupon, fields=changed, clear=["fields.date_expires"])
    assert edit["warnings"] == [] and cart(admin, loaf, code) in (42.5, ...)
    await admin.undo(edit)
    await admin.undo(
        await admin.update("shop_coupon", coupon, fields={"email_restrictions": ["*@Site.example"]})
    )
    await admin.undo(await admin.replace("Spring", "Summer", "shop_coupon", coupon))
    ended = await admin.set_status("shop_coupon", coupon, "draft")
    assert cart(admin, loaf, code) in (None, ...)
    await admin.undo(ended)
    assert stored(admin, coupon)[0] == before[0]

    for values, cause in [
        ({"code": code.upper()}, "has this code already"),
        ({"amount": 101}, "more than 100"),
        ({"amount": "10 €"}, "takes no currency"),
        ({"discount_type": "fixed_cart"}, "needs the discount_type percent"),
        ({"date_expires": YESTERDAY}, "has passed"),
        ({"product_ids": [10**8]}, "is no product"),
        ({"email_restrictions": ["jo"]}, "e-mail addresses"),
        ({"minimum_amount": 30, "maximum_amount": 20}, "below the smallest"),
    ]:
        assert cause in await refusal(admin, "shop_coupon", fields=fields | {"code": "other"} | values)
    assert "discount_type: is required" in await refusal(
        admin, "shop_coupon", title="other", fields={"amount": 10}
    )
    assert await editor.client.code("lit-content-get", type="shop_coupon", id=coupon) == "lit_forbidden"
    undone = await admin.undo(made)
    assert undone["warnings"] == []
    assert admin.wp.post(coupon)["post_status"] == "trash" and cart(admin, loaf, code) in (None, ...)
    await admin.undo(undone)
    assert cart(admin, loaf, code) in (45, ...)


async def test_a_picture_in_a_products_gallery_is_not_deleted_by_undo(admin):
    cover, file = [
        await admin.client.data(
            "lit-media-upload", filename="a.png", alt="", data=base64.b64encode(PIXEL).decode()
        )
        for _ in range(2)
    ]
    product(admin, "3", images=[{"id": cover["id"]}, {"id": file["id"]}])
    assert "uses it" in (await admin.client.error("lit-content-undo", change=file["change"]))["message"]


@pytest.mark.parametrize("wp", [pytest.param("alone", marks=pytest.mark.live)], indirect=True)
async def test_the_shops_own_abilities_name_the_tools_that_have_undo(admin):
    listed = json.dumps(
        [await admin.client.tools(), await admin.client.data("mcp-adapter-discover-abilities")]
    )
    assert all(f"Prefer lit-content-{each} " in listed for each in ("create", "update", "set-status"))
