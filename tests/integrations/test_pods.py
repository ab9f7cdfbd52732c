import json

import pytest

PLUGIN = "pods"


def new_dish(desk, **amounts):
    """Pods may read an amount that is stored through WordPress in its field's format, so these go past it."""
    dish = desk.new("dish", chef="Bakery")
    code = """foreach ($args[1] as $key => $value) {
        $GLOBALS['wpdb']->insert($GLOBALS['wpdb']->postmeta, ['post_id' => $args[0], 'meta_key' => $key, 'meta_value' => $value]); }"""
    desk.wp.php(code, dish, amounts)
    return dish


async def test_fields_change_key_by_key_and_are_undone(admin, option):
    option("german_numbers", True)
    amounts = ("cost", "cost_de", "cost_local")
    dish, page = new_dish(admin, **dict.fromkeys(amounts, "5.25")), admin.new("page")
    before, got = admin.stored(dish), await admin.get("dish", dish)
    assert got["fields"].keys() == {"chef", *amounts, "since", "course", "menu"}
    assert len(json.dumps(got)) < 1500
    values = {"chef": "Mill", "course": "soup", "menu": page} | dict.fromkeys(amounts, "6,50")
    edit = await admin.update("dish", dish, fields=values)
    stored = admin.stored(dish)
    assert (edit["warnings"], [stored[each] for each in amounts]) == ([], [["6.50"]] * 3)
    assert "Mill" in await admin.seen(dish)
    await admin.update("page", page, title="Lunch")  # The related page is no part of the dish.
    assert (await admin.get("dish", dish))["rev"] == edit["rev"]
    undone = await admin.undo(edit)
    assert (undone["warnings"], undone["rev"], admin.stored(dish)) == ([], got["rev"], before)
    assert ever_stored(admin, dish) == {"5.25", "6.50"}


def ever_stored(desk, dish):
    return set(desk.wp.php("return get_post_meta($args[0], '_pods_ever_stored');", dish)) - {"", None}


async def test_an_editor_who_cannot_know_the_format_writes_whole_amounts_only(editor):
    dish = new_dish(editor, cost="5.25", cost_de="5.00")
    before = editor.stored(dish)
    for fields in ({"cost_de": "6,50"}, {"cost_de": 6.5}, {"cost": 6}):
        assert "An administrator can" in await editor.refusal("dish", dish, fields=fields)
    edit = await editor.update("dish", dish, fields={"chef": "Mill", "cost_de": 6})
    assert (edit["warnings"], editor.stored(dish)["cost_de"]) == ([], ["6.00"])
    await editor.undo(edit)
    assert (editor.stored(dish), ever_stored(editor, dish)) == (before, {"5.00", "6.00"})


@pytest.mark.parametrize("role", ["administrator", "editor"])
async def test_a_relationship_of_a_draft_counts_as_public(desk_of, role):
    desk = await desk_of(role, access="drafts")
    dish = desk.new("dish", status="draft", chef="Bakery")
    assert await desk.code("dish", dish, fields={"menu": desk.new("page")}) == "lit_forbidden"
    values = {"fields": {"chef": "Mill"}} if role == "administrator" else {"title": "Soup"}
    assert (await desk.update("dish", dish, **values))["state"] == "applied"


async def test_an_empty_date_comes_back(editor):
    dish = editor.new("dish")
    rev = (await editor.get("dish", dish))["rev"]
    undone = await editor.undo(await editor.update("dish", dish, fields={"since": "2027-03-22"}))
    assert (undone["warnings"], undone["rev"]) == ([], rev)


async def test_an_administrator_sees_types_and_choices(admin):
    dish = admin.new("dish", chef="Old Mill")
    assert (await admin.get("dish", dish))["field_types"]["course"] == {
        "type": "pick",
        "choices": ["soup", "main"],
    }
    assert "soup, main" in await admin.refusal("dish", dish, fields={"course": "cake"})
    for unclear in ("1,234", "1.234"):
        assert "one number" in await admin.refusal("dish", dish, fields={"cost": unclear})
    assert "would round it" in await admin.refusal("dish", dish, fields={"cost": 6.555})
    assert (dish, "fields.chef") in await admin.found("Old Mill", "dish")


async def test_an_amount_is_right_in_a_new_item(admin):
    made = await admin.client.data(
        "lit-content-create", type="dish", title="Soup", fields={"cost_de": "6,50"}
    )
    assert (made["warnings"], ever_stored(admin, made["id"])) == ([], {"6.50"})


async def test_another_plugins_key_on_a_type_that_is_no_pod_is_left_alone(admin, option):
    option("computed_key", True)
    page = admin.new("page")
    assert "reading_time" not in (await admin.get("page", page))["fields"]
    assert (await admin.update("page", page, title="Lunch"))["state"] == "applied"
