"""Elementor's elements count as blocks."""

import base64
import json
import re

import pytest

from tests.content.test_public_pages import PIXEL
from tests.integrations.test_elementor import built, layout, widget
from tests.integrations.test_elementor_text import heading, typed
from tests.support import block_editor
from tests.support.client import fetch

PLUGIN = "elementor"


def element(element_id, kind, settings, *inside):
    is_widget = kind not in ("container", "section", "column")
    which = {"elType": "widget", "widgetType": kind} if is_widget else {"elType": kind}
    return {"id": element_id, **which, "settings": settings, "elements": list(inside)}


def data(*elements):
    return json.dumps(elements, separators=(",", ":")).replace("/", "\\/")


TITLE = element(
    "a2", "heading", {"title": "Grüße", "__globals__": {"title_color": "globals/colors?id=primary"}}
)
TEXT = element("a3", "text-editor", {"editor": "<p>Open until 18:00 &amp; later</p>"})
BUTTON = element("b3", "button", {"text": "Call us", "link": {"url": "tel:123"}})
PAGE = data(
    element("a1", "container", [], TITLE, TEXT),
    element("b1", "section", [], element("b2", "column", {"_column_size": 100}, BUTTON)),
)
SIDES = {"unit": "px", "top": "4", "right": "0", "bottom": "4", "left": "0", "isLinked": False}
STEPS = [
    {"copy": "2.1", "after": "2.1"},
    {"move": "1.1", "after": "1.2"},
    {"set": "2.1.1", "settings": {"text": "Ring the bell"}},
    {"markdown": "## Catering\n\nWe *deliver*.\n\n- Rye", "before": "1"},
    {"add": '{"widgetType": "heading", "settings": {"title": "Last words"}}', "into": "1"},
]


def ids_in(desk, page):
    return re.findall(r'"id":"(\w+)","elType"', desk.stored(page)["_elementor_data"][0])


async def outline(desk, page):
    return (await desk.get("page", page, outline=True))["outline"].split("\n")


async def test_elements_are_added_copied_moved_and_set_and_that_is_undone(admin):
    page = built(admin, PAGE)
    await admin.seen(page)
    before = admin.stored(page)
    edit = await admin.update("page", page, blocks=STEPS)
    assert edit["warnings"] == [] and await outline(admin, page) == [
        *("1 container", "1.1 heading: Catering", "1.2 text-editor: We deliver. Rye"),
        *(
            "2 container",
            "2.1 text-editor: Open until 18:00 & later",
            "2.2 heading: Grüße",
            "2.3 heading: Last words",
        ),
        *("3 section", "3.1 column", "3.1.1 button: Ring the bell", "3.2 column", "3.2.1 button: Call us"),
    ]
    assert edit["visitors"]["state"] == "seen"
    seen = await admin.seen(page)
    order = [
        seen.rindex(each) for each in ("Catering", "18:00", "Grüße", "Last words", "Ring the bell", "Call us")
    ]
    assert order == sorted(order) and len(set(ids_in(admin, page))) == 12
    assert json.loads((await admin.get("page", page, block="3.2"))["block"])["settings"]["_column_size"] == 50
    assert "We deliver." in admin.stored(page)["post_content"]
    assert (await admin.undo(edit))["visitors"]["state"] == "seen"
    assert admin.stored(page) == before and "Catering" not in await admin.seen(page)

    await admin.update("page", page, blocks=[{"remove": "1"}])
    assert "Grüße" not in await admin.seen(page) + admin.stored(page)["post_content"]


async def test_a_background_and_a_picture_keep_id_and_address_together(admin):
    rye, wheat = [
        await admin.client.data(
            "lit-media-upload", filename=name, alt="Loaf", data=base64.b64encode(PIXEL).decode()
        )
        for name in ("rye.png", "wheat.png")
    ]
    page = built(admin, PAGE)
    steps = [
        {"set": "1", "settings": {"background_image": {"id": rye["id"]}}},
        {"markdown": f"![Loaf]({rye['url']})", "into": "1"},
        {"add": json.dumps({"widgetType": "image", "settings": {"image": {"id": rye["id"]}}}), "into": "1"},
    ]
    await admin.update("page", page, blocks=steps)
    swap = await admin.update("page", page, image={"old": rye["id"], "new": wheat["id"]})
    assert swap["visitors"]["state"] == "seen"
    lines = await outline(admin, page)
    assert lines[0].endswith(f"[background_image {wheat['id']} {wheat['url']}]")
    assert lines[3].endswith(f"[image {wheat['id']} {wheat['url']}]") and wheat["url"] in await admin.seen(
        page
    )
    assert lines[4].endswith(f"[image {wheat['id']} {wheat['url']}]")
    mixed = [{"set": "1.3", "settings": {"image": {"id": rye["id"], "url": wheat["url"]}}}]
    assert "another picture" in await admin.refusal("page", page, blocks=mixed)


async def test_a_copy_of_a_page_or_of_its_part_has_fresh_ids_and_is_fixed_when_planned(admin):
    original = built(admin, PAGE)
    copy = await admin.client.data("lit-content-create", type="page", copy_of=original, title="Second")
    assert (copy["state"], copy["warnings"], copy["builder"]) == ("applied", [], "elementor")
    assert await outline(admin, copy["id"]) == await outline(admin, original)
    assert not {*ids_in(admin, copy["id"])} & {*ids_in(admin, original)}

    step = {"copy": "1.1", "from": {"type": "page", "id": original}, "into": "2.1"}
    proposed = await admin.update("page", copy["id"], blocks=[step], propose=True)
    await admin.update("page", original, replace=[{"old": "Grüße", "new": "Later words"}])
    await admin.client.data("lit-changes-apply", change=proposed["change"])
    await admin.set_status("page", copy["id"], "publish")
    assert (await outline(admin, copy["id"]))[-1] == "2.1.2 heading: Grüße"
    assert "Call us" in await admin.seen(copy["id"])


async def test_a_copy_is_edited_and_published_in_the_change_that_makes_it(admin):
    new = {"type": "page", "id": {"$step": 0}}
    edits = {"replace": [{"old": "Grüße", "new": "Servus"}]}, {"blocks": [{"remove": "2"}]}
    steps = [
        {"tool": "lit-content-create", "arguments": {"type": "page", "copy_of": built(admin, PAGE)}},
        *({"tool": "lit-content-update", "arguments": new | each} for each in edits),
        {"tool": "lit-content-set-status", "arguments": new | {"status": "publish"}},
    ]
    proposed = await admin.client.data("lit-changes-propose", steps=steps)
    seen = await admin.seen((await admin.client.data("lit-changes-apply", change=proposed["change"]))["id"])
    assert "Servus" in seen and "Call us" not in seen


async def test_a_revision_brings_its_layout_back(admin):
    page = built(admin, PAGE)
    await admin.update("page", page, replace=[{"old": "18:00", "new": "19:00"}])
    wanted = admin.stored(page)
    await admin.update("page", page, blocks=[{"remove": "1"}])
    earlier = (await admin.client.data("lit-changes-list", type="page", id=page))["revisions"][1]["id"]
    assert "19:00" in (await admin.get("page", page, revision=earlier))["content"]
    edit = await admin.update("page", page, restore=earlier)
    assert (edit["warnings"], edit["visitors"]["state"]) == ([], "seen")
    assert admin.stored(page) == wanted and "19:00" in await admin.seen(page)


async def test_the_approval_page_says_what_happens_to_each_element(admin, hub):
    steps = [
        STEPS[1],
        {"set": "1.1", "settings": {"title_color": "#ff0000", "padding": SIDES}},
        {"remove": "2"},
    ]
    proposed = await admin.update("page", built(admin, PAGE), blocks=steps, propose=True)
    flow = await (await hub.portal(admin.wp)).open(proposed["review_url"])
    shown = " ".join(re.sub(r'<span class="unseen">.*?</span>|<[^>]*>', "", flow.text).split())
    assert "Removed: Section Call us" in shown and re.search(
        r"Moved: \w+ (Grüße, after|Open .*, at the top)", shown
    )
    assert "Heading Grüße, Text colour: default → #ff0000" in shown
    assert (
        "Space inside: default → 4px 0px 4px 0px" in shown
        and "globals" not in shown.partition("Source code")[0]
    )


@pytest.mark.live
@pytest.mark.parametrize("wp", ["alone"], indirect=True)
async def test_new_settings_reach_the_style_sheet_and_the_page_opens_in_elementors_editor(admin, page):
    styles = {"e-c2-1": {"id": "e-c2-1", "type": "class", "label": "local", "variants": []}}
    atomic = element("c2", "e-heading", heading("rye") | {"classes": typed("classes", ["e-c2-1"])})
    post = built(admin, data(*json.loads(PAGE), element("c1", "container", [], atomic | {"styles": styles})))
    looks = {"title_color": "#abcdef", "typography_font_size": {"unit": "px", "size": 47}}
    more = [{"set": "1.1", "settings": looks}, {"set": "1", "settings": {"background_color": "#fedcba"}}]
    more += [{"copy": "3.1", "into": "3", "settings": {"title": "Fresh spelt"}}]
    await admin.update("page", post, blocks=STEPS + more)
    seen = await admin.seen(post)
    css = (await fetch(admin.http, "GET", re.search(rf"""[^"']*/post-{post}\.css""", seen)[0])).text
    assert "Fresh spelt" in seen and all(each in css.lower() for each in ("#abcdef", "47px", "#fedcba"))

    await block_editor.sign_in(page, admin.wp)
    await page.goto(f"{admin.wp.url}/wp-admin/post.php?post={post}&action=elementor", wait_until="commit")
    preview, ids = page.frame_locator("#elementor-preview-iframe"), ids_in(admin, post)
    for each in ids:
        await preview.locator(f'.elementor-edit-area [data-id="{each}"]').first.wait_for(
            state="attached", timeout=120_000
        )
    await preview.get_by_text("Ring the bell").wait_for()
    kept = await page.evaluate("JSON.stringify(elementor.elements.toJSON())")
    assert all(f'"{each}"' in kept for each in ids) and "Fresh spelt" in kept


async def test_a_removed_link_leaves_nothing_in_the_copy_that_find_would_report(admin):
    offer = '<p>See our <a href="/autumn-offer/">offer</a>.</p>'
    page = built(admin, layout(widget("heading", title="Hello"), widget("text-editor", editor=offer)))
    admin.wp.save_post(ID=page, post_content=f"<h2>Hello</h2>\n{offer}")
    await admin.update("page", page, blocks=[{"remove": "1.2"}])
    assert admin.stored(page)["post_content"].strip() == "<h2>Hello</h2>"
