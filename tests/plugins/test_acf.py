import pytest

PLUGIN = "advanced-custom-fields"


@pytest.fixture
def recipe(editor):
    return editor.new(
        "recipe", owner="Bakery", _owner="field_owner", phone="030 1234567", _phone="field_phone"
    )


def filled(stored):
    """ACF notes each field's key under its name with an underscore."""
    return {key: value for key, value in stored.items() if not key.startswith("_")}


async def test_one_field_changes_beside_empty_ones_and_is_undone(editor, recipe):
    before = editor.stored(recipe)
    edit = await editor.update("recipe", recipe, fields={"acf": {"phone": "030 \\ 7654321"}})
    assert edit["warnings"] == [] and editor.stored(recipe) == before | {"phone": ["030 \\ 7654321"]}
    assert "030 \\ 7654321" in await editor.seen(recipe)
    await editor.update("recipe", recipe, fields={"seats": 0})  # Another key is no conflict.
    await editor.undo(edit)
    assert filled(editor.stored(recipe)) == filled(before) | {"seats": ["0"]}


async def test_empty_values_of_each_type_come_back(editor, recipe):
    before, rev = editor.stored(recipe), (await editor.get("recipe", recipe))["rev"]
    values = {"seats": 4, "size": "l", "colour": "red", "mail": "a@site.example", "since": "2027-03-22"}
    edit = await editor.update("recipe", recipe, fields={"acf": values | {"box": {"label": "Lid"}}})
    stored = editor.stored(recipe)
    assert (edit["warnings"], stored["since"], stored["box_label"]) == ([], ["20270322"], ["Lid"])
    undone = await editor.undo(edit)
    assert (undone["warnings"], undone["rev"]) == ([], rev)
    assert filled(editor.stored(recipe)) == filled(before)


async def test_types_and_choices_are_shown_and_bad_values_refused(editor, recipe):
    types = (await editor.get("recipe", recipe))["field_types"]
    assert (types["acf.seats"], types["acf.since"]) == ({"type": "number"}, {"type": "date"})
    assert types["acf.size"] == {"type": "string", "choices": ["s", "l"]}
    for values, cause in [
        ({"fax": "1"}, "not open to REST"),
        ({"seats": "6,50"}, "acf[seats]"),
        ({"since": "22.3.2027"}, "must be a day"),
        ({"owner": ""}, "is required"),
    ]:
        assert cause in await editor.refusal("recipe", recipe, fields={"acf": values})


async def test_find_replace_and_create(editor, recipe):
    assert (recipe, "acf.phone") in await editor.found("030 1234567", "recipe")
    assert (await editor.replace("1234567", "7654321", "recipe", recipe))["state"] == "applied"
    assert editor.stored(recipe)["phone"] == ["030 7654321"]
    made = await editor.client.data(
        "lit-content-create", type="recipe", title="Rye", fields={"acf": {"owner": "Mill"}}
    )
    assert (made["warnings"], editor.stored(made["id"])["owner"]) == ([], ["Mill"])


async def test_a_group_that_only_some_items_have_is_typed_and_undone_too(editor):
    recipe = editor.new("recipe", status="pending", owner="Bakery", _owner="field_owner")
    got = await editor.get("recipe", recipe)
    assert got["field_types"]["acf.stage"]["choices"] == ["idea"]
    undone = await editor.undo(await editor.update("recipe", recipe, fields={"stage": "idea"}))
    assert (undone["warnings"], undone["rev"]) == ([], got["rev"])
