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


async def test_a_site_that_formats_values_still_has_them_edited_as_stored(editor, option):
    option("acf_rest_format", "standard")
    lead = "Rye since [year]\nBaked daily"
    recipe = editor.new("recipe", owner="Bakery", _owner="field_owner", lead=lead, _lead="field_lead")
    edit = await editor.replace("daily", "at dawn", "recipe", recipe)
    assert editor.stored(recipe)["lead"] == [lead.replace("daily", "at dawn")]
    await editor.undo(edit)
    assert editor.stored(recipe)["lead"] == [lead]


async def test_a_field_whose_name_ends_in_source_is_found(editor):
    recipe = editor.new("recipe", lead="Rye", lead_source="Trade fair", _lead_source="field_lead_source")
    assert (recipe, "acf.lead_source") in await editor.found("Trade fair", "recipe")


async def test_a_draft_reaches_no_live_item_through_a_relationship_or_a_picture(desk_of, recipe):
    desk = await desk_of("administrator", access="drafts")
    draft, shown = (desk.new("recipe", status="draft", owner="Mill", _owner="field_owner") for _ in range(2))
    desk.new("recipe", related=[shown], _related="field_related")
    loose, attached = desk.picture(), desk.picture(recipe)
    before = [desk.stored(each) for each in (recipe, loose, attached)]
    for fields in ({"related": [recipe]}, {"photo": loose}):
        assert await desk.code("recipe", draft, fields={"acf": fields}) == "lit_forbidden"
        new = {"type": "recipe", "title": "New", "fields": {"acf": fields | {"owner": "Mill"}}}
        assert await desk.client.code("lit-content-create", **new) == "lit_forbidden"
    assert await desk.code("recipe", shown, title="On a live page") == "lit_forbidden"
    edit = await desk.update("recipe", draft, fields={"acf": {"photo": attached, "seats": 4}})
    assert edit["state"] == "applied" and [desk.stored(each) for each in (recipe, loose, attached)] == before


async def test_a_relationship_is_shown_by_names_of_the_right_sort(hub, wp, editor, recipe):
    flour, seeds = editor.new("recipe", "Flour"), editor.new("recipe", "Seeds")
    # A post and a term with one id, so that a name of the wrong sort would show.
    wp.sql(
        f"""REPLACE INTO wp_terms (term_id, name, slug) VALUES ({seeds}, 'Breads', 'breads');
        REPLACE INTO wp_term_taxonomy (term_id, taxonomy, description) VALUES ({seeds}, 'category', '');"""
    )
    editor.new("recipe", related=[flour], _related="field_related", topics=[1], _topics="field_topics")
    values = {"related": [flour, seeds], "topics": [seeds]}
    edit = await editor.update("recipe", recipe, fields={"acf": values}, propose=True)
    shown = (await (await hub.portal(wp)).open(edit["review_url"])).text
    assert "Flour, Seeds</ins>" in shown.partition("Related:")[2]
    assert "Breads</ins>" in shown.partition("Topics:")[2]
