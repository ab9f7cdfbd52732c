"""Elementor stores some things twice, and an edit keeps both copies in step."""

import base64
import json

import pytest

from tests.content.test_public_pages import PIXEL
from tests.integrations.test_elementor import layout, widget

PLUGIN = "elementor"


def built(desk, copy, *widgets):
    meta = {"_elementor_edit_mode": "builder", "_elementor_template_type": "wp-page"}
    return desk.new("page", content=copy, _elementor_data=layout(*widgets), **meta)


def stored_settings(desk, page):
    return [each["settings"] for each in json.loads(desk.stored(page)["_elementor_data"][0])[0]["elements"]]


def typed(name, value):
    return {"$$type": name, "value": value}


def heading(word):
    inner = {"id": "e-2", "type": "em", "content": word}
    children = [{"id": "e-1", "type": "strong", "content": f"{word} & rolls", "children": [inner]}]
    html = f'Fresh <strong id="e-1"><em id="e-2">{word}</em> &amp; rolls</strong>'
    return {"title": typed("html-v3", {"content": typed("string", html), "children": children})}


@pytest.mark.parametrize("everywhere", [False, True])
async def test_an_emphasised_word_changes_in_the_heading_and_in_its_children(admin, everywhere):
    page = built(admin, "<h2>Fresh <em>rye</em></h2>", widget("e-heading", **heading("rye")))
    before = admin.stored(page)
    if everywhere:
        edit = await admin.replace("Fresh rye", "Fresh spelt", "page", page)
    else:
        edit = await admin.update("page", page, replace=[{"old": "rye", "new": "spelt"}])
    assert edit["warnings"] == [] and stored_settings(admin, page) == [heading("spelt")]
    assert "spelt</em>" in await admin.seen(page) and "spelt" in admin.stored(page)["post_content"]
    await admin.undo(edit)
    assert admin.stored(page) == before


async def test_the_copy_for_search_follows_though_it_lacks_the_markup(admin):
    page = built(admin, "<p>Open late</p>", widget("text-editor", editor="<p>Open <span>late</span></p>"))
    await admin.update("page", page, replace=[{"old": "<span>late", "new": "<span>early"}])
    assert admin.stored(page)["post_content"] == "<p>Open early</p>"


async def test_a_picture_is_swapped_by_image_and_not_by_its_address(admin):
    old, new = [
        await admin.client.data(
            "lit-media-upload", filename=f"{name}.png", alt=name, data=base64.b64encode(PIXEL).decode()
        )
        for name in ("rye", "wheat")
    ]

    def settings(picture):
        source = typed("image-src", {"id": typed("image-attachment-id", picture["id"]), "url": None})
        return [
            {"image": {"url": picture["url"], "id": picture["id"]}},
            {"image": typed("image", {"src": source, "size": typed("string", "full")})},
        ]

    classic, atomic = settings(old)
    page = built(
        admin, f'<img src="{old["url"]}" alt="rye">', widget("image", **classic), widget("e-image", **atomic)
    )
    before, pair = admin.stored(page), [{"old": old["url"], "new": new["url"]}]
    assert (await admin.seen(page)).count(f'src="{old["url"]}"') == 2

    assert "`image`" in await admin.refusal("page", page, replace=pair)
    proposed = await admin.client.data(
        "lit-content-replace", replace=pair, items=[{"type": "page", "id": page}]
    )
    assert proposed["change"] is None and "`image`" in " ".join(proposed["warnings"])
    swap = {"old": old["url"], "new": new["id"]}
    assert "library's alt text" in await admin.refusal("page", page, image=swap | {"alt": "Other"})

    edit = await admin.update("page", page, image=swap)
    assert edit["warnings"] == [] and stored_settings(admin, page) == settings(new)
    seen = await admin.seen(page)
    assert seen.count(f'src="{new["url"]}"') == 2 and f'src="{old["url"]}"' not in seen
    assert new["url"] in admin.stored(page)["post_content"]
    await admin.undo(edit)
    assert admin.stored(page) == before


async def test_a_video_with_a_new_address_loses_the_id_of_the_old_one(admin):
    page = built(admin, "", widget("video", video_type="hosted", hosted_url={"url": "/up/a.mp4", "id": 5}))
    await admin.update("page", page, replace=[{"old": "/up/a.mp4", "new": "/up/b.mp4"}])
    assert stored_settings(admin, page)[0]["hosted_url"] == {"url": "/up/b.mp4", "id": ""}
