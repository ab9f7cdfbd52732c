import json
import re

import pytest

from tests.support.client import fetch
from tests.support.wordpress import HERE

PLUGIN = "elementor"
COPY = "<h2>Grüße</h2>\n<p>Open until 18:00 &amp; later</p>"
LATER = [{"old": "until 18:00", "new": 'until "19:00" \\ für'}]


def widget(kind, **settings):
    return {
        "id": f"w{len(str(settings))}",
        "elType": "widget",
        "widgetType": kind,
        "settings": settings,
        "elements": [],
    }


def layout(*widgets):
    section = {"id": "c1", "elType": "container", "settings": [], "elements": widgets}
    return json.dumps([section], separators=(",", ":")).replace("/", "\\/")


DATA = layout(
    widget("heading", title="Grüße", header_size="h2", title_color="#123456"),
    widget("text-editor", editor="<p>Open until 18:00 &amp; later</p>"),
    widget("icon-list", icon_list=[{"_id": "a1", "text": "030 1234567"}]),
)


def built(desk, data=DATA, kind="page", status="publish"):
    meta = {
        "_elementor_edit_mode": "builder",
        "_elementor_data": data,
        "_elementor_template_type": f"wp-{kind}",
    }
    return desk.new(kind, content=COPY, status=status, **meta)


async def test_get_gives_the_texts_and_an_edit_reaches_visitors_and_is_undone(admin):
    page = built(admin)
    assert "until 18:00" in await admin.seen(page)  # That fills the cache.
    before, got = admin.stored(page), await admin.get("page", page)
    assert got["content"] == "Grüße\n<p>Open until 18:00 &amp; later</p>\n030 1234567"
    assert got["builder"] == "elementor" and "elType" not in json.dumps(got)
    assert (await admin.get("page", page, field="_elementor_data"))["value"] == DATA

    edit = await admin.update("page", page, replace=LATER)
    assert edit["warnings"] == [] and "für+} & later" in edit["items"][0]["diff"]
    seen = await admin.seen(page)
    assert "19:00" in seen and "\\ für" in seen and "18:00 &" not in seen
    stored = admin.stored(page)
    assert stored["_elementor_data"] == [DATA.replace("18:00", r"\"19:00\" \\ f\u00fcr")]
    assert "19:00" in stored["post_content"]

    assert (await admin.undo(edit))["warnings"] == []
    assert "until 18:00" in await admin.seen(page) and admin.stored(page) == before


async def test_find_and_replace_reach_a_text_that_only_the_json_has(admin):
    page = built(admin)
    assert (page, "fields._elementor_data") in await admin.found("030 1234567", "page")
    assert (await admin.replace("030 1234567", "030 7654321", "page", page))["warnings"] == []
    assert "030 7654321" in await admin.seen(page)


async def test_a_widget_of_version_4_has_its_text_wrapped_in_types(admin):
    words = {"content": {"$$type": "string", "value": "Open until 18:00"}, "children": []}
    heading = widget(
        "e-heading", tag={"$$type": "string", "value": "h2"}, title={"$$type": "html-v3", "value": words}
    )
    page = built(admin, layout(heading))
    assert (await admin.get("page", page))["content"] == "Open until 18:00"
    edit = await admin.update("page", page, replace=[{"old": "18:00", "new": "19:00"}])
    assert edit["warnings"] == [] and "Open until 19:00" in await admin.seen(page)


def times_cleared(desk):
    return int(desk.wp.php("return get_option('times_cleared', 0);"))


def generated_files(desk):
    return {
        path: path.read_bytes() for path in (desk.wp.root / "wp-content").glob("uploads/elementor/**/*.css")
    }


async def test_a_draft_clears_and_generates_nothing_until_it_is_published(admin):
    await admin.seen(built(admin))
    draft, before = built(admin, status="draft"), (times_cleared(admin), generated_files(admin))
    await admin.undo(await admin.update("page", draft, replace=LATER))
    assert before[1] and (times_cleared(admin), generated_files(admin)) == before
    admin.wp.php(
        'wp_set_current_user(1); rest_do_request("/wp/v2/pages/$args[0]");', draft
    )  # As a preview does.
    await admin.update("page", draft, replace=LATER)
    await admin.set_status("page", draft, "publish")
    assert "19:00" in await admin.seen(draft)


async def test_after_a_live_edit_a_cached_page_still_has_its_styles(admin):
    edited, cached = built(admin), await admin.seen(built(admin, kind="post"))
    styles = re.findall(r"""href=["']([^"']*/uploads/elementor/css/[^"']*)""", cached)
    await admin.update("page", edited, replace=LATER)
    assert {(await fetch(admin.http, "GET", url)).status for url in styles} == {200}


async def test_an_editor_is_told_that_the_cache_stays(editor):
    page = built(editor)
    await editor.seen(page)
    edit = await editor.update("page", page, replace=LATER)
    assert "Elementor's cache" in edit["warnings"][0]
    assert "until 18:00" in await editor.seen(page)


async def test_what_would_break_the_page_or_stay_unseen_is_refused(admin):
    page = built(admin)
    assert "not a JSON list" in await admin.refusal("page", page, fields={"_elementor_data": DATA[:-9]})
    assert "built with Elementor" in await admin.refusal("page", page, content="<p>Closed</p>")
    assert "matches 0 times" in await admin.refusal("page", page, replace=[{"old": "heading", "new": "x"}])


async def test_an_author_cannot_lose_a_map_by_editing_a_heading(desk_of):
    author = await desk_of("author")
    data = layout(widget("heading", title="Map"), widget("html", html='<iframe src="/map"></iframe>'))
    post = built(author, data, "post")
    assert "iframe" in await author.refusal("post", post, replace=[{"old": "Map", "new": "Way"}])


async def test_a_page_of_a_thousand_widgets_gives_a_bounded_reply(admin):
    page = built(
        admin, layout(*(widget("heading", title=f"Heading {n}", title_color="#123456") for n in range(1000)))
    )
    got = await admin.get("page", page)
    assert len(json.dumps(got)) < 20_000 and got["content"].endswith("Heading 999")


async def test_a_plain_page_has_no_fields_of_plugins(admin):
    got = await admin.get("page", admin.new("page", content="<p>Open</p>"))
    assert got["fields"] == {"footnotes": ""} and "builder" not in got


@pytest.mark.parametrize("shown", ["<p>Something else</p>", "<p>Open until 18:00</p>"])
async def test_an_unknown_builder_gives_a_warning(hub_for, new_wp, http, shown):
    site = new_wp(plugins=[HERE / "plugins" / "traps" / "builder.php"])
    client = await (await hub_for(site, check_public_page=False)).connect()
    for meta, warnings in (({"_other_builder": shown}, 1), ({}, 0)):
        page = site.save_post(
            post_type="page", post_status="publish", post_content="<p>Open until 18:00</p>", meta_input=meta
        )
        got = await client.data("lit-content-get", type="page", id=page)
        assert ("builder" in got) == (warnings and "else" in shown)
        edit = await client.data("lit-content-update", type="page", id=page, rev=got["rev"], replace=LATER)
        assert ["page builder" in each for each in edit["warnings"]] == [True] * warnings
