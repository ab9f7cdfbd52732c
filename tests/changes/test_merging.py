"""Changes on items that others have edited since, on real WordPress."""

import os
import random

import pytest

from gateway.store import changes
from tests.pages.test_review import decide
from tests.real.helpers import apply, page, paragraphs, read_change, set_status, undo, update, visit
from tests.support.edited_pages import Page


def swap(old, new):
    return [{"old": old, "new": new}]


async def test_two_waiting_edits_of_one_page_both_work_and_the_first_can_be_undone(hub_for, wp):
    hub, page_id = (
        await hub_for(wp, access="review"),
        page(wp, content=paragraphs("Rye 3", "Oat 4", "Spelt 5")),
    )
    client, reviewer = await hub.connect(), await hub.portal(wp)
    first, second, third = [
        await update(client, "page", page_id, replace=swap(*words), propose=True)
        for words in (("Rye 3", "Rye 6"), ("Oat 4", "Oat 7"), ("Rye", "Wheat"))
    ]
    for change in (first, second):
        assert await client.code("lit-changes-apply", change=change["change"]) == "lit_needs_approval"
    for change in (second, first):
        await decide(reviewer, await reviewer.open(change["review_url"]))
    assert wp.post(page_id)["post_content"] == paragraphs("Rye 6", "Oat 7", "Spelt 5")
    assert "Oat" not in (await read_change(client, first))["items"][0]["diff"]
    assert (
        "(content, at “Rye 3”)"
        in (await client.error("lit-changes-apply", change=third["change"]))["message"]
    )
    await hub.reconfigure("bakery", access="full")
    await undo(await hub.connect(), second)
    assert "Oat 4" in await visit(hub, first["items"][0]["link"])
    assert wp.post(page_id)["post_content"] == paragraphs("Rye 6", "Oat 4", "Spelt 5")


async def test_under_random_outside_edits_none_is_lost_and_only_the_shown_edit_is_written(hub, wp):
    await hub.reconfigure("bakery", rate_limit="100000/minute")
    client, page_id, merged = await hub.connect(), page(wp, status="draft"), 0
    for seed in range(12):
        base = Page.made(dice := random.Random(seed))
        ours, theirs = base.edited(dice, "ours"), base.edited(dice, "theirs")
        wp.save_post(ID=page_id, post_content=base.markup)
        if not (proposal := await update(client, "page", page_id, content=ours.markup, propose=True))[
            "change"
        ]:
            continue
        wp.save_post(ID=page_id, post_content=theirs.markup)
        result = await client.call("lit-changes-apply", change=proposal["change"])
        code = (
            "$text = get_post($args[0])->post_content; return [$text, serialize_blocks(parse_blocks($text))];"
        )
        stored, as_wordpress_parses_it = wp.php(code, page_id)
        if result["isError"]:
            assert stored == theirs.markup and not base.is_edited_apart(ours, theirs), seed
            continue
        merged += 1
        assert (base.problem_with(stored, ours, theirs), as_wordpress_parses_it) == (None, stored), seed
        await undo(client, proposal)
        assert wp.post(page_id)["post_content"] == theirs.markup, seed
    assert merged >= 6


@pytest.mark.parametrize("status", ["publish", "trash"])
async def test_a_draft_that_has_become_public_or_is_gone_is_a_conflict(hub, wp, status):
    client, page_id = await hub.connect(), page(wp, status="draft")
    proposal = await update(client, "page", page_id, title="Half done", propose=True)
    wp.save_post(ID=page_id, post_status=status)
    error = await client.error("lit-changes-apply", change=proposal["change"])
    assert error["code"] == "lit_conflict" and wp.post(page_id)["post_title"] == "Hours"


async def test_publishing_is_judged_on_the_whole_item(hub, wp):
    client, page_id = await hub.connect(), page(wp, status="draft")
    proposal = await set_status(client, "page", page_id, "publish", propose=True)
    wp.save_post(ID=page_id, post_excerpt="Nobody has seen this")
    assert "(excerpt)" in (await client.error("lit-changes-apply", change=proposal["change"]))["message"]


async def test_the_level_is_judged_on_the_merged_result(hub, wp):
    client, parent = await hub.connect(access="drafts"), page(wp, status="draft")
    proposal = await update(client, "page", parent, title="New", propose=True)
    page(wp, post_parent=parent)
    assert await client.code("lit-changes-apply", change=proposal["change"]) == "lit_forbidden"


async def test_a_word_in_a_long_page_takes_little_room_and_still_merges_and_shows(hub, wp):
    texts = [os.urandom(500).hex() for _ in range(1000)]
    client, page_id = await hub.connect(), page(wp, content=paragraphs("Rye", *texts, "Oat"), status="draft")
    proposal = await update(client, "page", page_id, replace=swap("Rye", "Wheat"), propose=True)
    wp.save_post(ID=page_id, post_content=paragraphs("Rye", *texts, "Spelt"))
    await apply(client, proposal)
    assert wp.post(page_id)["post_content"] == paragraphs("Wheat", *texts, "Spelt")
    assert (await read_change(client, proposal))["items"][0]["diff"] == "content: [-Rye-]{+Wheat+}"
    assert "Wheat" in (await (await hub.portal(wp)).open(proposal["review_url"])).text
    wp.save_post(ID=page_id, post_content=paragraphs("Wheat", "New", *texts))
    reverse = await undo(client, proposal)
    assert wp.post(page_id)["post_content"] == paragraphs("Rye", "New", *texts)
    for change in (proposal, reverse):
        (row,) = await hub.gateway.store.read(changes.blobs, change["change"], [0], False)
        assert len(row["packed"]) < 2000
