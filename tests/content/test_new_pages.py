"""Pages from Markdown, copies and patterns, judged by visitors and by the real block editor."""

import base64
import random

import pytest

from gateway.common.errors import ValidationFailed
from gateway.markup import block_validity
from gateway.markup.content_tree import ContentTree
from tests.content.test_public_pages import PIXEL
from tests.markup.test_block_settings import BLOCKS, SETTINGS
from tests.markup.test_block_validity import ACCEPTED, REJECTED
from tests.real.helpers import (
    apply,
    paragraphs,
    refused_update,
    set_status,
    undo,
    update,
    visit,
)
from tests.real.helpers import page as new_page
from tests.support import block_editor, markdown

WRONG_LEVEL = '<!-- wp:heading {"level":3} --><h2>Rye</h2><!-- /wp:heading -->'


async def create(client, **values):
    return await client.data("lit-content-create", type="page", **values)


async def test_the_block_editor_finds_no_invalid_block(client, wp, page):
    dice = random.Random(27)
    text = "\n\n---\n\n".join(markdown.document(dice) for _ in range(25))
    written = await create(client, title="Written", markdown=text)
    patterns = (
        await client.data("lit-content-search", type="wp_pattern", query="twentytwentyfive", limit=100)
    )["items"]
    chosen = [{"pattern": each["id"]} for each in dice.sample(patterns, 8)]
    assembled = await create(client, title="Assembled", markdown="# Top")
    other = {"copy": "2", "from": {"type": "page", "id": written["id"]}}
    edit = await update(client, "page", assembled["id"], blocks=[*chosen, other, {"markdown": "Last"}])
    copy = await create(client, copy_of=assembled["id"])
    assert [each["state"] for each in (written, edit, copy)] == ["applied"] * 3

    await block_editor.sign_in(page, wp)
    for each in (written, assembled, copy):
        assert await block_editor.invalid_blocks(page, wp, each["id"]) == []
    # The editor also holds our own idea of its blocks to the truth.
    assert all(await block_editor.invalid_in(page, [markup for markup, _ in REJECTED]))
    assert not any(await block_editor.invalid_in(page, [*ACCEPTED, *with_settings()]))
    for each in wp.php("return WP_Block_Patterns_Registry::get_instance()->get_all_registered();"):
        block_validity.check("", each["content"], each["name"])


def with_settings():
    dice, made = random.Random(27), 0
    for _ in range(600):
        steps = [{"set": "1", "settings": each} for each in dice.sample(SETTINGS, dice.randint(1, 3))]
        try:
            yield ContentTree(dice.choice(BLOCKS)).rearranged(steps)
            made += 1
        except ValidationFailed as refusal:
            assert "would reject" not in refusal.message
    assert made > 100


async def test_markdown_reaches_visitors_with_the_librarys_picture_and_is_undone(client, hub, wp):
    file = await client.data(
        "lit-media-upload", filename="rye.png", alt="Rye", data=base64.b64encode(PIXEL).decode()
    )
    page_id = new_page(wp, content=paragraphs("Old words"))
    edit = await update(
        client, "page", page_id, markdown=f"## New\n\n`[gallery]` & <b>more</b>\n\n![Rye]({file['url']})"
    )
    assert edit["visitors"]["state"] == "seen"
    seen = await visit(hub, edit["items"][0]["link"])
    assert "<code>[gallery]</code> & <b>more</b>" in seen and f"wp-image-{file['id']}" in seen
    await undo(client, edit)
    assert wp.post(page_id)["post_content"] == paragraphs("Old words")
    assert "combined" in (await refused_update(client, "page", page_id, markdown="A", content="B"))["message"]
    refused = await client.error("lit-content-create", type="term:category", title="Rye", markdown="A")
    assert "does not show" in refused["message"]


async def test_a_rejected_block_is_refused_unless_the_site_has_it_already(client, wp):
    refused = await client.error("lit-content-create", type="page", title="New", content=WRONG_LEVEL)
    assert "ask for <h3>, but its HTML has <h2>" in refused["message"]
    page_id = new_page(wp, content=WRONG_LEVEL + paragraphs("Open"))
    edits = [{"old": "Open", "new": "Closed"}, {"old": "Rye", "new": "Spelt"}]
    assert (await update(client, "page", page_id, replace=edits))["state"] == "applied"
    assert (await create(client, copy_of=page_id))["state"] == "applied"
    for values in (
        {"blocks": [{"add": WRONG_LEVEL}]},
        {"replace": [{"old": "<p>Closed</p>", "new": "Closed"}]},
    ):
        assert "would reject" in (await refused_update(client, "page", page_id, **values))["message"]


async def test_a_copy_is_a_draft_with_the_originals_fields_and_terms_as_they_were_planned(client, hub, wp):
    fields = {"tags_input": ["Crust"], "post_excerpt": "Short", "meta_input": {"footnotes": "[]"}}
    original = new_page(wp, "Loaf", paragraphs("First"), kind="post", post_password="secret", **fields)
    filler = {"excerpt": "", "content": "", "featured_media": 0, "terms": {"tags": []}}
    proposed = await client.data("lit-content-create", type="post", copy_of=original, propose=True, **filler)
    assert "password" in proposed["warnings"][0]
    wp.save_post(ID=original, post_content="Second")
    made = await apply(client, proposed)
    got = await client.data("lit-content-get", type="post", id=made["id"])
    assert [got[key] for key in ("status", "title", "content", "excerpt")] == [
        "draft",
        "Loaf",
        paragraphs("First"),
        "Short",
    ]
    assert (got["terms"]["tags"], got["fields"]) == (["Crust"], {"footnotes": "[]"})
    assert (await undo(client, made))["status"] == "trash"


async def test_nothing_is_copied_that_the_caller_may_not_read(hub, wp):
    secret, author = new_page(wp, status="draft", kind="post"), await hub.connect(user=wp.add_user("author"))
    assert await author.code("lit-content-create", type="post", copy_of=secret) == "lit_not_found"
    admin = await hub.connect()
    await hub.reconfigure("bakery", abilities={"deny": "lit/content-get"})
    assert await admin.code("lit-content-create", type="post", copy_of=secret) == "lit_forbidden"


@pytest.mark.parametrize("sync", ["", "unsynced"])
async def test_a_pattern_of_the_sites_own_is_listed_and_inserted_as_the_editor_would(client, hub, wp, sync):
    name = f"Teaser {random.Random(sync).random()}"
    own = new_page(
        wp, name, paragraphs("Fresh daily"), kind="wp_block", meta_input={"wp_pattern_sync_status": sync}
    )
    assert [
        each["id"]
        for each in (await client.data("lit-content-search", type="wp_pattern", query=name))["items"]
    ] == [own]
    made = await create(client, title="Home")
    await update(client, "page", made["id"], blocks=[{"pattern": own}])
    assert ("Fresh daily" in wp.post(made["id"])["post_content"]) == bool(sync)
    assert "Fresh daily" in await visit(
        hub, (await set_status(client, "page", made["id"], "publish"))["items"][0]["link"]
    )
    assert (await refused_update(client, "page", made["id"], blocks=[{"pattern": "no/such"}]))[
        "code"
    ] == "lit_not_found"
    assert "only be read" in (await refused_update(client, "wp_pattern", own, content="A"))["message"]


async def test_a_revision_is_read_and_restored_and_leaves_what_it_never_held(client, hub, wp):
    page_id = new_page(wp, "First")
    for title in ("Second", "Third"):
        await update(client, "page", page_id, title=title, content=paragraphs(f"{title} words"), menu_order=4)
    earlier = (await client.data("lit-changes-list", type="page", id=page_id))["revisions"][1]["id"]
    got = await client.data("lit-content-get", type="page", id=page_id, revision=earlier)
    assert (got["title"], got["revision"]) == ("Second", earlier)
    edit = await client.data("lit-content-update", type="page", id=page_id, rev=got["rev"], restore=earlier)
    assert edit["visitors"]["state"] == "seen"
    assert "Second words" in await visit(hub, got["link"]) and wp.post(page_id)["menu_order"] == 4
    await undo(client, edit)
    assert "Third words" in await visit(hub, got["link"])
    assert (await refused_update(client, "page", new_page(wp), restore=earlier))["code"] == "lit_not_found"
