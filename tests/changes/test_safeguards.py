"""The checks that all else rests on, against the stand-in, so that they run on any machine."""

import os

import pytest

from gateway.demo import posts
from tests.real.helpers import address, read_change, undo, update


@pytest.fixture
async def client(hub_for, site):
    return await (await hub_for(site)).connect()


@pytest.fixture
def live(site):
    return posts.add(site, "page", title="Hours", content="<p>Open</p>", status="publish", slug="hours")


async def test_under_review_no_way_to_a_live_page_goes_past_a_person(hub_for, site, live):
    hub = await hub_for(site)
    earlier = await update(await hub.connect(), "page", live["id"], excerpt="Earlier")
    client, before = await hub.connect(access="review"), dict(live)
    proposal = await update(client, "page", live["id"], content="<p>Shut</p>", propose=True)
    where = await address(client, "page", live["id"])
    for tool, arguments in [
        ("lit-content-update", where | {"title": "New"}),
        ("lit-content-set-status", where | {"status": "draft"}),
        ("lit-content-undo", {"change": earlier["change"]}),
        ("lit-changes-apply", {"change": proposal["change"]}),
    ]:
        waiting = await client.error(tool, **arguments)
        assert waiting["code"] == "lit_needs_approval"
        assert await client.code("lit-changes-apply", change=waiting["change"]) == "lit_forbidden"
        assert live == before


async def test_undo_leaves_a_later_edit_of_the_same_field(client, live):
    edit = await update(client, "page", live["id"], title="New", excerpt="Short")
    live["title"] = "Somebody's"
    refusal = await client.error("lit-content-undo", change=edit["change"])
    assert refusal["code"] == "lit_conflict" and "(title)" in refusal["message"]
    assert (live["title"], live["excerpt"]) == ("Somebody's", "Short")


async def test_undo_leaves_a_later_edit_of_another_field(client, live):
    edit = await update(client, "page", live["id"], title="New")
    live["content"] = "<p>Somebody's</p>"
    await undo(client, edit)
    assert (live["title"], live["content"]) == ("Hours", "<p>Somebody's</p>")


async def test_undo_leaves_a_new_draft_that_somebody_has_written_in(client, site):
    made = await client.data("lit-content-create", type="page", title="New")
    site.posts[made["id"]]["content"] = "<p>Somebody's</p>"
    assert await client.code("lit-content-undo", change=made["change"]) == "lit_conflict"
    assert site.posts[made["id"]]["status"] == "draft"


@pytest.mark.parametrize(("more", "state"), [({"title": "New"}, "partial"), ({}, "failed")])
async def test_a_field_that_the_site_drops_is_named(client, live, monkeypatch, more, state):
    save = posts._save
    monkeypatch.setattr(posts, "_save", lambda post, values, user: save(post, values | {"excerpt": ""}, user))
    edit = await update(client, "page", live["id"], excerpt="Short", **more)
    assert edit["state"] == state and "did not store the excerpt" in edit["warnings"][0]


async def test_a_field_that_the_site_alters_is_named(client, live, monkeypatch):
    save = posts._save
    monkeypatch.setattr(posts, "_save", lambda post, values, user: save(post, values | {"title": "Ne"}, user))
    edit = await update(client, "page", live["id"], title="New")
    assert "stored the title" in edit["warnings"][0] and "differently" in edit["warnings"][0]


async def test_a_proposal_that_can_never_fit_pushes_no_other_out(client, live, monkeypatch):
    monkeypatch.setattr("gateway.changes.waiting.MOST_BYTES_PER_USER", 5000)
    small = await update(client, "page", live["id"], title="New", propose=True)
    large = {"type": "page", "title": "Long", "content": os.urandom(10_000).hex(), "propose": True}
    assert await client.code("lit-content-create", **large) == "lit_rate_limited"
    assert (await read_change(client, small))["state"] == "proposed"


async def test_a_proposal_outlives_a_field_that_the_item_gains(client, live):
    proposal = await update(client, "page", live["id"], title="New", propose=True)
    live["meta"]["subtitle"] = "Since a plugin was added"
    assert (await client.data("lit-changes-apply", change=proposal["change"]))["state"] == "applied"
