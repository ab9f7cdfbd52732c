import json

import pytest

PLUGIN = "pods"


@pytest.mark.parametrize("role", ["administrator", "editor"])
async def test_fields_change_key_by_key_and_are_undone(desk_of, role):
    desk = await desk_of(role)
    dish, page = desk.new("dish", chef="Bakery", cost="5.00", cost_de="5.00"), desk.new("page")
    before, got = desk.stored(dish), await desk.get("dish", dish)
    assert got["fields"].keys() == {"chef", "cost", "cost_de", "since", "course", "menu"}
    assert len(json.dumps(got)) < 1500
    values = {"chef": "Mill", "cost": "6,50", "cost_de": "6,50", "course": "soup", "menu": page}
    edit = await desk.update("dish", dish, fields=values)
    stored = desk.stored(dish)
    assert (edit["warnings"], stored["cost"], stored["cost_de"]) == ([], ["6.50"], ["6.50"])
    assert "Mill" in await desk.seen(dish)
    await desk.update("page", page, title="Lunch")  # The related page is no part of the dish.
    assert (await desk.get("dish", dish))["rev"] == edit["rev"]
    undone = await desk.undo(edit)
    assert (undone["warnings"], undone["rev"], desk.stored(dish)) == ([], got["rev"], before)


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
    assert (dish, "fields.chef") in await admin.found("Old Mill", "dish")


async def test_an_amount_is_right_in_a_new_item(admin):
    made = await admin.client.data(
        "lit-content-create", type="dish", title="Soup", fields={"cost_de": "6,50"}
    )
    assert (made["warnings"], admin.stored(made["id"])["cost_de"]) == ([], ["6.50"])
