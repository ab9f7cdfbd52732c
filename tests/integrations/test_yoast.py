import json

import pytest

PLUGIN = "wordpress-seo"
SEO = {"title": "Rye & wheat %%sep%% Bakery", "description": "Fresh every day"}


@pytest.mark.parametrize(("role", "kind"), [("administrator", "page"), ("editor", "post")])
async def test_title_and_description_reach_the_head_and_are_undone(desk_of, role, kind):
    desk = await desk_of(role)
    post = desk.new(kind, f"Rye & wheat {kind}", _yoast_wpseo_metadesc="Baked at dawn")
    before, got = desk.stored(post), await desk.get(kind, post)
    assert got["seo"] == {"title": "", "description": "Baked at dawn"} and len(json.dumps(got)) < 1500
    assert (post, "seo.description") in await desk.found("at dawn", kind)
    edit = await desk.update(kind, post, seo=SEO)
    seen = await desk.seen(post)
    assert edit["warnings"] == [] and "<title>Rye & wheat - Bakery</title>" in seen
    assert 'name="description" content="Fresh every day"' in seen
    assert (await desk.undo(edit))["rev"] == got["rev"]
    assert desk.stored(post) == before and "Baked at dawn" in await desk.seen(post)


async def test_an_editor_is_told_who_can_set_them_on_a_page(editor):
    assert "wpseo_manage_options" in await editor.refusal("page", editor.new("page"), seo=SEO)
    found = await editor.client.data("lit-content-find", text="Rye", types=["page"])
    assert "SEO title" in found["not_searched"][0]["reason"]


async def test_a_new_page_gets_them(admin):
    made = await admin.client.data("lit-content-create", type="page", title="Rye", seo=SEO)
    assert (made["warnings"], made["seo"]) == ([], SEO)


async def test_an_old_page_is_found_among_many_of_the_same_title(admin):
    page = admin.new("page", "Many", _yoast_wpseo_title="The first")
    code = "for ($n = 0; $n < 210; $n++) { $ids[] = wp_insert_post($args[0]); } return $ids;"
    others = admin.wp.php(code, {"post_type": "page", "post_title": "Many", "post_status": "publish"})
    try:
        assert (await admin.get("page", page))["seo"]["title"] == "The first"
    finally:
        admin.wp.php("foreach ($args as $id) { wp_delete_post($id, true); }", *others)


async def test_a_reviewer_who_reads_more_fields_finds_no_conflict(hub, editor):
    await hub.reconfigure("bakery", roles={"editor": {"access": "review"}})
    page = editor.new("page")
    asked = await editor.client.error("lit-content-update", **await editor.address("page", page), title="New")
    browser = await hub.portal(editor.wp)
    shown = await browser.open(asked["review_url"])
    assert "Changed since" not in shown.text and 'value="approve"' in shown.text


async def test_a_page_whose_meta_is_open_to_rest_is_written_where_it_was_read(option, desk_of):
    option("yoast_meta_on_pages", True)
    editor = await desk_of("editor")
    page = editor.new("page", _yoast_wpseo_metadesc="Baked at dawn")
    before, edit = editor.stored(page), await editor.update("page", page, seo=SEO)
    assert edit["warnings"] == [] and 'content="Fresh every day"' in await editor.seen(page)
    await editor.undo(edit)
    assert editor.stored(page) == before


async def test_find_names_the_closed_snippets_of_any_public_type(editor):
    editor.new("recipe")
    found = await editor.client.data("lit-content-find", text="Rye", types=["recipe"])
    assert "SEO title" in found["not_searched"][0]["reason"]
