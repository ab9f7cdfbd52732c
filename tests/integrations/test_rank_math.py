"""On sites of its own, since Rank Math stands in for Yoast."""

import pytest

from tests.integrations.conftest import BESIDE, MAIN_FILES, install, require
from tests.real.helpers import apply

PLUGIN = "seo-by-rank-math"
SEO = {"title": "Bread & rolls | %sitename%", "description": 'Jo\'s "best" every day'}


@pytest.fixture(scope="module")
def traps(new_wp):
    return new_wp(plugins=[BESIDE.with_name("rank-math.php")])


@pytest.fixture(scope="module")
def together(new_wp):
    slugs = require([PLUGIN if slug == "wordpress-seo" else slug for slug in MAIN_FILES])
    return install(new_wp(plugins=[BESIDE]), slugs)


def stored(desk, post):
    return {
        key: value
        for key, value in desk.stored(post).items()
        if key in ("rank_math_title", "rank_math_description")
    }


async def test_both_reach_the_head_and_undo_returns_a_default_to_the_default(editor):
    page = editor.new("page", "Rye & wheat", "<p>Open daily</p>", rank_math_description="Baked at dawn")
    before, got = stored(editor, page), await editor.get("page", page)
    assert got["seo"] == {"title": "Rye & wheat - Bäckerei & Co's", "description": "Baked at dawn"}
    edit = await editor.update("page", page, seo=SEO)
    seen = await editor.seen(page)
    assert edit["warnings"] == [] and "<title>Bread & rolls | Bäckerei & Co's</title>" in seen
    assert f'name="description" content="{SEO["description"]}"' in seen
    assert [each["visitors"]["state"] for each in (edit, await editor.undo(edit))] == ["seen", "seen"]
    assert stored(editor, page) == before and (await editor.get("page", page))["seo"] == got["seo"]
    cleared = await editor.update("page", page, clear=["seo.description"])
    assert cleared["warnings"] == [] and 'name="description" content="Open daily"' in await editor.seen(page)
    await editor.undo(cleared)
    assert stored(editor, page) == before


async def test_steps_set_it_on_many_pages_and_on_a_new_one(admin):
    pages = [admin.new("page", f"Loaf {number}") for number in range(3)]
    updates = [{"type": "page", "id": each, "seo": {"title": f"Buy {each}"}} for each in pages]
    steps = [{"tool": "lit-content-update", "arguments": each} for each in updates]
    steps.append(
        {
            "tool": "lit-content-create",
            "arguments": {"type": "page", "title": "New", "seo": {"title": "a \\ b"}},
        }
    )
    change = await apply(admin.client, await admin.client.data("lit-changes-propose", steps=steps))
    assert (change["state"], change["warnings"]) == ("applied", [])
    assert stored(admin, change["items"][-1]["id"]) == {"rank_math_title": ["a \\ b"]}
    assert f"<title>Buy {pages[2]}</title>" in await admin.seen(pages[2])
    await admin.undo(change)
    assert [stored(admin, each) for each in pages] == [{}] * 3


async def test_a_new_title_with_the_rev_of_a_find_leaves_the_default_alone(admin):
    _other, page = admin.new("page"), admin.new("page", "Pumpernickel")
    found = await admin.client.data("lit-content-find", text="Pumpernickel", types=["page"])
    assert "SEO title" in found["not_searched"][0]["reason"]
    edit = await admin.client.data(
        "lit-content-update", type="page", id=page, rev=found["matches"][0]["rev"], title="Rye"
    )
    assert edit["warnings"] == [] and "<title>Rye - " in await admin.seen(page) and stored(admin, page) == {}


async def test_it_is_refused_where_the_present_texts_cannot_be_read(admin):
    closing = admin.wp.root / "wp-content" / "mu-plugins" / "no-ability.php"
    closing.write_text(
        "<?php add_action('wp_abilities_api_init', fn () => wp_unregister_ability('rank-math/get-post-seo-meta'), 99);"
    )
    try:
        assert "undo could not" in await admin.refusal("page", admin.new("page"), seo=SEO)
    finally:
        closing.unlink()
