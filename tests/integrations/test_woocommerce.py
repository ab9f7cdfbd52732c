import pytest

from gateway.content import amounts

PLUGIN = "woocommerce"


@pytest.fixture
def bread(admin):
    values = {"name": "Bread", "regular_price": "5", "manage_stock": True, "stock_quantity": 3}
    return admin.rest("wc/v3/products", values)


@pytest.mark.parametrize(
    ("typed", "amount"),
    [
        *[("6,50", "6.50"), ("6.5", "6.5"), ("6,-", "6"), ("0,125", "0.125"), ("1234,567", "1234.567")],
        *[("1.234,50", "1234.50"), ("1,234.50", "1234.50"), ("1 234", "1234"), ("1.234.567", "1234567")],
        *(
            (each, None)
            for each in ("1.234", "1,234", "1.234.5", "1,23,4", "abc", "-5", "1e3", "", "6 50", "٦")
        ),
    ],
)
def test_an_amount_is_read_rightly_or_not_at_all(typed, amount):
    assert amounts.read(typed) == amount


async def test_price_and_stock_reach_the_shop_and_are_undone(admin, bread):
    before = admin.stored(bread)
    edit = await admin.update("product", bread, fields={"regular_price": "6,50 €", "stock_quantity": 0})
    stored = admin.stored(bread)
    assert (edit["warnings"], stored["_price"], stored["_stock_status"]) == ([], ["6.50"], ["outofstock"])
    assert "6.50" in await admin.seen(bread)
    assert (await admin.undo(edit))["warnings"] == []
    assert admin.stored(bread) == before


async def test_a_sale_price_that_is_lost_is_named_and_comes_back(admin, bread):
    await admin.update("product", bread, fields={"sale_price": 4})
    before = admin.stored(bread)
    edit = await admin.update("product", bread, fields={"regular_price": "3"})
    assert "loses its sale price" in edit["warnings"][0] and "_sale_price" not in admin.stored(bread)
    await admin.undo(edit)
    assert admin.stored(bread) == before


async def test_what_the_shop_would_mangle_or_ignore_is_refused(admin, bread):
    for fields, cause in [
        ({"regular_price": "1.234"}, "not clearly one amount"),
        ({"regular_price": "abc"}, "not clearly one amount"),
        ({"regular_price": "$6"}, "currency, EUR"),
        ({"regular_price": "6k"}, "currency, EUR"),
        ({"sale_price": "5"}, "below the regular price"),
        ({"stock_status": "outofstock"}, "follows the quantity"),
        ({"manage_stock": False, "stock_quantity": 9}, "not managed"),
        ({"price": "6"}, "not open to REST"),
    ]:
        assert cause in await admin.refusal("product", bread, fields=fields)


@pytest.fixture
def cakes(admin):
    return new_cakes(admin)


def new_cakes(admin, **more):
    """A variable product and its two variations."""
    size = {"name": "Size", "variation": True, "options": ["S", "L", "Wedding"]}
    cake = admin.rest("wc/v3/products", {"name": "Cake", "type": "variable", "attributes": [size]} | more)
    small, large = (
        admin.rest(
            f"wc/v3/products/{cake}/variations",
            {
                "regular_price": price,
                "description": f"Serves {price}",
                "attributes": [{"name": "Size", "option": option}],
            },
        )
        for option, price in (("S", "10"), ("L", "20"))
    )
    return cake, small, large


async def test_a_variation_has_its_own_price(admin, cakes):
    cake, small, large = cakes
    before = admin.stored(small), admin.stored(large)
    listed = (await admin.get("product", cake))["fields"]["variations"]
    assert [(each["id"], each["name"], each["regular_price"]) for each in listed] == [
        (small, "Size: S", "10"),
        (large, "Size: L", "20"),
    ]
    assert "fields.variations" in await admin.refusal("product", cake, fields={"regular_price": "9"})
    changed = {"id": large, "regular_price": "22,50", "manage_stock": True, "stock_quantity": 2}
    edit = await admin.update("product", cake, fields={"variations": [changed]})
    assert edit["warnings"] == [] and "22.50" in await admin.seen(cake)
    assert (await admin.undo(edit))["warnings"] == []
    assert (admin.stored(small), admin.stored(large)) == before


@pytest.mark.parametrize("rule", ["lit/edit-prices", "woocommerce/*"])
async def test_policy_bars_prices_and_leaves_the_text(hub, admin, bread, rule):
    await hub.reconfigure("bakery", abilities={"deny": [rule]})
    address = await admin.address("product", bread)
    assert (
        await admin.client.code("lit-content-update", **address, fields={"sale_price": "1"})
        == "lit_forbidden"
    )
    assert (await admin.update("product", bread, title="Rye"))["state"] == "applied"


async def test_a_new_product_is_a_draft_with_its_price_and_survives_the_trash(admin):
    made = await admin.client.data(
        "lit-content-create", type="product", title="Bun", fields={"regular_price": "1,20"}
    )
    assert (made["status"], made["warnings"], made["fields"]["regular_price"]) == ("draft", [], "1.20")
    await admin.undo(await admin.set_status("product", made["id"], "trash"))
    assert admin.stored(made["id"])["_regular_price"] == ["1.20"]


async def test_a_variations_description_is_replaced_and_an_option_is_named(admin, cakes):
    cake, _, large = cakes
    before = admin.stored(large)
    assert (cake, f"shop.variations.{large}.description") in await admin.found("Serves 20", "product")
    assert (cake, "shop.attributes") in await admin.found("Wedding", "product")
    edit = await admin.replace("Serves 20", "Serves 24", "product", cake)
    assert edit["warnings"] == [] and "Serves 24" in str(admin.stored(large))
    await admin.undo(edit)
    assert admin.stored(large) == before


async def test_a_product_with_variations_or_reviews_is_unpublished_and_not_trashed(admin, cakes, bread):
    review = {"comment_post_ID": bread, "comment_type": "review", "comment_content": "Good"}
    admin.wp.php("wp_insert_comment($args[0]);", review)
    assert "its comments" in await admin.refused_status("product", bread, "trash")
    assert "its variations" in await admin.refused_status("product", cakes[0], "trash")
    before = [admin.stored(each) for each in cakes]
    await admin.undo(await admin.set_status("product", cakes[0], "draft"))
    assert [admin.stored(each) for each in cakes] == before
    admin.wp.php("wp_trash_post($args[0]);", cakes[0])
    assert "restore it in wp-admin" in await admin.refused_status("product", cakes[0], "publish")


@pytest.mark.parametrize("role", ["administrator", "editor"])
async def test_the_shops_own_pages_stay_published(desk_of, option, role):
    desk = await desk_of(role)
    for name, content in (("checkout", "[woocommerce_checkout]"), ("shop", "")):
        option(f"woocommerce_{name}_page_id", page := desk.new("page", name, content))
        desk.wp.php("flush_rewrite_rules();")
        assert f"shop's {name} page" in await desk.refused_status("page", page, "trash")
    assert (await desk.set_status("page", desk.new("page"), "trash"))["state"] == "applied"


async def test_undo_refuses_a_value_that_the_product_no_longer_has(admin, bread):
    edit = await admin.update("product", bread, fields={"stock_quantity": None})
    admin.rest(f"wc/v3/products/{bread}", {"type": "external", "manage_stock": False})
    assert await admin.client.code("lit-content-undo", change=edit["change"]) == "lit_conflict"


async def test_a_price_change_outlives_an_order_and_a_change_of_stock_does_not(admin, bread):
    price, stock = [
        await admin.update("product", bread, fields=fields, propose=True)
        for fields in ({"regular_price": "6"}, {"stock_quantity": 10})
    ]

    async def held():
        fields = (await admin.get("product", bread))["fields"]
        return fields["regular_price"], fields["stock_quantity"]

    admin.rest(f"wc/v3/products/{bread}", {"stock_quantity": 2})
    change = await admin.client.data("lit-changes-apply", change=price["change"])
    assert await held() == ("6", 2)
    assert await admin.client.code("lit-changes-apply", change=stock["change"]) == "lit_conflict"
    admin.rest(f"wc/v3/products/{bread}", {"stock_quantity": 1})
    await admin.undo(change)
    assert await held() == ("5", 1)


async def test_a_copy_has_the_price_but_no_sale_and_only_a_simple_product_is_copied(admin):
    loaf = admin.rest("wc/v3/products", {"name": "Loaf", "regular_price": "4", "sale_price": "3"})
    fields = (await admin.client.data("lit-content-create", type="product", copy_of=loaf))["fields"]
    assert (fields["regular_price"], fields["sale_price"]) == ("4", "")
    cake = admin.rest("wc/v3/products", {"name": "Cake", "type": "variable"})
    refused = await admin.client.error("lit-content-create", type="product", copy_of=cake)
    assert "no simple product" in refused["message"]
