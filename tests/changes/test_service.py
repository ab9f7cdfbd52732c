"""Edits, proposals and undo on real WordPress."""

import os
import random

import pytest

from gateway.store import changes
from tests.real.helpers import address, page, refused_update, set_status, undo, update, visit


@pytest.fixture
async def editor(hub, wp):
    return await hub.connect(user=wp.add_user("editor"))


def unique():
    return os.urandom(4).hex()


async def test_a_new_connection_finds_yesterdays_change_reads_its_diff_and_undoes_it(hub, wp, travel):
    login, page_id = wp.add_user("editor"), page(wp, content="<p>We open at seven on Monday.</p>")
    travel(-86400)
    first = await hub.connect(user=login)
    await update(first, "page", page_id, replace=[{"old": "seven", "new": "eight"}], reason="Ticket 41")
    travel(86400)
    client = await hub.connect(user=login)
    assert (await client.data("lit-changes-list", since="2h"))["total"] == 0
    (listed,) = (await client.data("lit-changes-list", since="2d"))["changes"]
    assert (listed["reason"], listed["user"], "diff" in listed["items"][0]) == ("Ticket 41", login, False)
    change = await client.data("lit-changes-get", change=listed["change"])
    assert "We open at [-seven" in change["items"][0]["diff"] and "{+eight" in change["items"][0]["diff"]
    await undo(client, change)
    assert "open at seven" in await visit(hub, change["items"][0]["link"])
    history = await client.data("lit-changes-list", type="page", id=page_id)
    assert [each["state"] for each in history["changes"]] == ["applied", "undone"] and len(
        history["revisions"]
    ) == 2
    shown = await hub.cli("changes", "show", change["change"])
    assert "Ticket 41" in shown.out and "[-seven" in shown.out
    rows = (
        await hub.cli("changes", "list", "--user", login, "--state", "undone", "--until", "1h", "--json")
    ).json
    assert [row["change"] for row in rows] == [change["change"]]


@pytest.mark.parametrize("seed", [1, 2])
async def test_after_any_mix_no_outside_edit_is_lost_and_undo_restores_exactly_its_fields(
    hub, editor, wp, seed
):
    await hub.reconfigure("bakery", rate_limit="100000/minute")
    dice, columns = random.Random(seed), {key: f"post_{key}" for key in ("title", "content", "excerpt")}
    columns |= {"menu_order": "menu_order"}
    ids = [page(wp, "t", "c", "draft", post_excerpt="e") for _ in range(2)]
    model = {each: {"title": "t", "content": "c", "excerpt": "e", "menu_order": 0} for each in ids}
    made, counts = [], dict.fromkeys(("edit", "outside", "undone", "refused"), 0)
    for turn in range(1, 41):
        page_id, action = dice.choice(ids), dice.choice(["edit", "edit", "outside", "undo", "undo", "undo"])
        values = {
            key: turn if key == "menu_order" else f"{key} {turn}"
            for key in dice.sample(list(columns), dice.randint(1, 2))
        }
        if action == "outside":
            wp.save_post(ID=page_id, **{columns[key]: value for key, value in values.items()})
        elif action == "edit" or not made:
            action, change = "edit", await update(editor, "page", page_id, **values)
        else:
            earlier, page_id, values, after = dice.choice(made[-4:])
            action = "undone" if after.items() <= model[page_id].items() and earlier["change"] else "refused"
            if (await editor.data("lit-changes-get", change=earlier["change"]))["state"] == "undone":
                action = "refused"
            if action == "undone":
                change = await undo(editor, earlier)
            else:
                assert await editor.code("lit-content-undo", change=earlier["change"]) == "lit_conflict"
                values = {}
        if action in ("edit", "undone"):
            assert (change["state"], change["warnings"]) == ("applied", [])
            made.append((change, page_id, {key: model[page_id][key] for key in values}, values))
        model[page_id] |= values
        counts[action] += 1
        stored = wp.php("return array_map('get_post', $args);", *ids)
        assert [{key: post[column] for key, column in columns.items()} for post in stored] == list(
            model.values()
        )
    assert min(counts.values()) >= 3, counts


async def test_an_edit_between_a_write_and_its_read_back_is_told_and_outlives_undo(hub_for, relay, wp):
    client, page_id = await (await hub_for(relay)).connect(), page(wp, status="draft")

    async def meddle(request, forward):
        response = await forward()
        if request.method == "POST":
            relay.intercept = None
            wp.save_post(ID=page_id, post_content="Theirs")
        return response

    relay.intercept = meddle
    edit = await update(client, "page", page_id, title="New")
    assert len(edit["warnings"]) == 1 and "Someone else has changed the content" in edit["warnings"][0]
    assert (
        await client.code("lit-content-update", type="page", id=page_id, rev=edit["rev"], content="x")
        == "lit_conflict"
    )
    await undo(client, edit)
    assert (wp.post(page_id)["post_title"], wp.post(page_id)["post_content"]) == ("Hours", "Theirs")


async def test_a_proposal_writes_nothing_and_only_its_proposer_applies_it_once(hub, editor, wp):
    page_id, admin = page(wp), await hub.connect()
    proposal = await update(editor, "page", page_id, title="Opening hours", propose=True)
    assert (proposal["state"], wp.post(page_id)["post_title"]) == ("proposed", "Hours")
    assert await admin.code("lit-changes-apply", change=proposal["change"]) == "lit_forbidden"
    assert await editor.code("lit-content-undo", change=proposal["change"]) == "lit_conflict"
    stale = await update(editor, "page", page_id, title="Times", excerpt="Soon", propose=True)
    applied = await editor.data("lit-changes-apply", change=proposal["change"])
    assert (applied["change"], applied["state"]) == (proposal["change"], "applied")
    assert await editor.code("lit-changes-apply", change=proposal["change"]) == "lit_conflict"
    assert "(title)" in (await editor.error("lit-changes-apply", change=stale["change"]))["message"]
    assert (wp.post(page_id)["post_title"], wp.post(page_id)["post_excerpt"]) == ("Opening hours", "")


async def test_one_conflict_stops_all_of_an_apply_or_undo_and_items_leaves_it_out(editor, wp):
    word = unique()
    ids = [page(wp, unique(), f"<p>{word}</p>", "draft") for _ in range(3)]
    items = [{"type": "page", "id": each} for each in ids]

    def held():
        return [wp.post(each)["post_content"] for each in ids]

    proposal = await editor.data("lit-content-replace", replace=[{"old": word, "new": "new"}], items=items)
    wp.save_post(ID=ids[2], post_content="Theirs")
    assert f"page {ids[2]}" in (await editor.error("lit-changes-apply", change=proposal["change"]))["message"]
    assert held() == [f"<p>{word}</p>"] * 2 + ["Theirs"]
    applied = await editor.data("lit-changes-apply", change=proposal["change"], items=items[:2])
    wp.save_post(ID=ids[0], post_content="Theirs too")
    assert f"page {ids[0]}" in (await editor.error("lit-content-undo", change=applied["change"]))["message"]
    assert held() == ["Theirs too", "<p>new</p>", "Theirs"]
    await undo(editor, applied, items=[items[1]])
    assert held() == ["Theirs too", f"<p>{word}</p>", "Theirs"]
    now = await editor.data("lit-changes-get", change=applied["change"])
    states = {item["id"]: item["state"] for item in now["items"]}
    assert (now["state"], states) == ("partial", {ids[0]: "applied", ids[1]: "undone"})


async def test_undoing_a_creation_trashes_it_and_removes_its_new_terms_unless_they_are_used(editor, wp):
    own, shared = unique(), unique()
    post = await editor.data("lit-content-create", type="post", title="New", terms={"tags": [own, shared]})
    assert [item["type"] for item in post["items"]] == ["term:post_tag", "term:post_tag", "post"]
    page(wp, kind="post", status="draft", tags_input=[shared])
    undone = await undo(editor, post)
    assert (wp.post(post["id"])["post_status"], undone["id"], undone["state"]) == (
        "trash",
        post["id"],
        "applied",
    )
    assert wp.php("return [!!term_exists($args[0]), !!term_exists($args[1])];", own, shared) == [False, True]
    assert any(shared in each and "in use" in each for each in undone["warnings"])


async def test_terms_of_one_name_are_told_apart(editor, wp):
    shoes, women, men = unique(), unique(), unique()
    ids = wp.php(
        """return array_map(fn ($name) => wp_insert_term($args[0], 'category',
            ['parent' => wp_insert_term($name, 'category')['term_id']])['term_id'], [$args[1], $args[2]]);""",
        shoes,
        men,
        women,
    )
    post, other = page(wp, kind="post", post_category=[ids[1]]), page(wp, kind="post")
    read = await editor.data("lit-content-get", type="post", id=post)
    assert read["term_paths"] == {"categories": [f"{women} › {shoes}"]}
    await update(editor, "post", post, terms={"categories": [*read["terms"]["categories"], "Uncategorized"]})
    assert sorted(wp.php("return wp_get_post_categories($args[0]);", post)) == [1, ids[1]]
    assert (
        "could be" in (await refused_update(editor, "post", other, terms={"categories": [shoes]}))["message"]
    )
    edit = await update(editor, "post", other, terms={"categories": [f"{men} > {shoes}", ids[1]]})
    assert sorted(wp.php("return wp_get_post_categories($args[0]);", other)) == ids
    assert f"{men} › {shoes}" in edit["items"][0]["diff"]


async def test_an_empty_title_or_content_is_only_meant_when_it_comes_alone(editor, wp):
    page_id = page(wp)
    assert "empty" in (await refused_update(editor, "page", page_id, title="New", content=""))["message"]
    assert "empty" in (await refused_update(editor, "page", page_id, title=" ", content="New"))["message"]
    await update(editor, "page", page_id, content="")
    assert (wp.post(page_id)["post_title"], wp.post(page_id)["post_content"]) == ("Hours", "")


async def test_undoing_the_trash_makes_a_post_sticky_again(editor, wp):
    post = page(wp, unique(), kind="post")
    wp.php("stick_post($args[0]);", post)
    before = await address(editor, "post", post)
    trashed = await set_status(editor, "post", post, "trash")
    assert not wp.php("return is_sticky($args[0]);", post)
    undone = await undo(editor, trashed)
    assert (undone["rev"], undone["warnings"]) == (before["rev"], [])
    assert wp.php("$was = is_sticky($args[0]); unstick_post($args[0]); return $was;", post)


async def test_a_new_slug_and_anothers_autosave_are_mentioned(editor, wp):
    page_id = page(wp, unique())
    edit = await update(editor, "page", page_id, slug=f"New {unique()}")
    assert len(edit["warnings"]) == 1 and "address" in edit["warnings"][0]
    wp.php(
        "wp_set_current_user(1); _wp_put_post_revision(['post_content' => 'Half'] + get_post($args[0], ARRAY_A), true);",
        page_id,
    )
    read = await editor.data("lit-content-get", type="page", id=page_id)
    edit = await update(editor, "page", page_id, excerpt="x")
    assert "unsaved edits" in read["warnings"][0] and read["warnings"] == edit["warnings"]


async def test_a_page_with_broken_block_json_can_be_unpublished_and_retitled(editor, wp):
    page_id = page(wp, unique(), content='<!-- wp:x {"a":"b} /--><p>Hi</p>')
    await update(editor, "page", page_id, title="New")
    assert (await set_status(editor, "page", page_id, "draft"))["state"] == "applied"
    assert wp.post(page_id)["post_status"] == "draft"


async def test_only_the_touched_fields_are_stored_and_no_reply_is_too_long(hub, editor, wp):
    page_id = page(wp, content=os.urandom(500_000).hex(), status="draft")
    for number in range(5):
        await update(editor, "page", page_id, title=f"Title {number}")
    rows, _ = await hub.gateway.store.read(changes.find, changes.Filter(), 0, 10)
    assert len(rows) == 5 and sum(row["size"] for row in rows) < 5000
    edit = await update(editor, "page", page_id, content='"\n' * 400_000)
    read = await editor.call("lit-content-get", type="page", id=page_id)
    assert len(str(edit)) < 5000 and len(read["content"][0]["text"]) < 60_000


async def test_at_level_drafts_a_new_draft_can_be_taken_back_but_no_other_trashed(hub, wp):
    client = await hub.connect(access="drafts")
    created = await client.data("lit-content-create", type="page", title="Soon")
    other = await address(client, "page", page(wp, status="draft"))
    assert await client.code("lit-content-set-status", **other, status="trash") == "lit_forbidden"
    await undo(client, created)
    assert wp.post(created["id"])["post_status"] == "trash"


async def test_a_refused_undo_does_not_name_what_the_caller_cannot_read(hub, editor, wp):
    author, word = await hub.connect(user=(login := wp.add_user("author"))), unique()
    page(wp, "Theirs", word, "draft", "post", author=login)
    page(wp, "Wages", word, "private", "post")
    proposal = await editor.data("lit-content-replace", replace=[{"old": word, "new": "x"}], types=["post"])
    applied = await editor.data("lit-changes-apply", change=proposal["change"])
    error = await author.error("lit-content-undo", change=applied["change"])
    seen = await author.data("lit-changes-get", change=applied["change"])
    assert error["code"] == "lit_conflict" and "Theirs" in str(seen) and "Wages" not in str([error, seen])
