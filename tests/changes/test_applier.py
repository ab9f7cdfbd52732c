"""What the applier asks of real WordPress, and what it leaves open when it cannot start."""

import asyncio

import pytest
from aiohttp import web

from gateway.store import audit, changes
from gateway.store.database import StoreUnavailable
from tests.changes.delays import held_up, lease_taken
from tests.changes.three_pages import ThreePages
from tests.real.helpers import address, apply, in_state, page, undo, update


async def trail(hub):
    await hub.gateway.audit.flush()
    return await hub.gateway.store.read(audit.find, None)


async def test_a_change_stays_approvable_while_another_large_one_begins(hub_for, wp):
    hub, pages = await hub_for(wp, access="review"), ThreePages(wp)
    for each in pages.ids:
        wp.save_post(ID=each, post_status="publish")
    client, reviewer = await hub.connect(), await hub.portal(wp)
    waiting = await client.error("lit-changes-apply", change=(await pages.propose(client))["change"])
    form = await reviewer.open(waiting["review_url"])
    async with lease_taken(hub, f"many items {wp.url}"):
        refused = await reviewer.submit(form, containing='name="decision"', decision="approve")
    assert (await client.data("lit-changes-get", change=waiting["change"]))["state"] == "waiting"
    assert refused.status == 409 and "Try again in a moment" in refused.text
    assert "started" not in [entry.outcome for entry in await trail(hub)]
    await reviewer.submit(form, containing='name="decision"', decision="approve")
    await in_state(client, waiting, "applied")
    assert pages.held() == [True] * 3


async def test_a_change_waits_its_turn_while_another_holds_its_item(hub_for, wp):
    hub, page_id = await hub_for(wp), page(wp)
    client = await hub.connect()
    proposal = await update(client, "page", page_id, title="New", propose=True)
    async with lease_taken(hub, f"item {wp.url} page {page_id}"):
        applying = asyncio.create_task(apply(client, proposal))
        assert "still running" in (await held_up(client, proposal))["held_up"]["by"]
    await applying
    await in_state(client, proposal, "applied")


async def test_the_audit_trail_names_no_change_that_never_began(hub_for, wp):
    hub, page_id = await hub_for(wp), page(wp)
    client = await hub.connect()
    made = await update(client, "page", page_id, title="New")
    wp.save_post(ID=page_id, post_title="Theirs")
    assert await client.code("lit-content-undo", change=made["change"]) == "lit_conflict"
    assert {entry.change for entry in await trail(hub) if entry.change} == {made["change"]}


def failing(monkeypatch, module, name, is_meant=lambda *_: True):
    query = getattr(module, name)

    def fail(connection, *arguments):
        if is_meant(*arguments):
            raise StoreUnavailable("disk is full")
        return query(connection, *arguments)

    monkeypatch.setattr(module, name, fail)


@pytest.mark.parametrize("propose", [False, True])
@pytest.mark.parametrize("lost", ["entry", "change"])
async def test_the_audit_trail_names_no_change_that_could_not_be_stored(
    hub_for, relay, wp, monkeypatch, lost, propose
):
    hub = await hub_for(relay)
    client = await hub.connect()
    with monkeypatch.context() as broken:
        if lost == "entry":
            failing(broken, audit, "save", lambda entries: any(entry.change for entry in entries))
        else:
            failing(broken, changes, "add")
        refusal = await client.error("lit-content-create", type="page", title="New", propose=propose)
    assert "database" in refusal["message"] and not [each for each in relay.writes if "pages" in each]
    assert [entry.change for entry in await trail(hub) if entry.writes] == [""]


async def test_an_approval_that_the_store_stops_leaves_no_call_running(hub_for, wp, monkeypatch):
    hub, pages = await hub_for(wp, access="review"), ThreePages(wp)
    wp.save_post(ID=pages.ids[0], post_status="publish")
    client, reviewer = await hub.connect(), await hub.portal(wp)
    waiting = await client.error("lit-changes-apply", change=(await pages.propose(client))["change"])
    form = await reviewer.open(waiting["review_url"])
    with monkeypatch.context() as broken:
        failing(broken, changes, "save")
        refused = await reviewer.submit(form, containing='name="decision"', decision="approve")
    assert refused.status == 503 and "cannot save anything" in refused.text
    assert "started" not in [entry.outcome for entry in await trail(hub)]
    await reviewer.submit(form, containing='name="decision"', decision="approve")
    assert pages.held() == [True] * 3
    calls = [(each.outcome, each.writes) for each in await trail(hub) if each.change == waiting["change"]]
    assert calls.count(("ok", True)) == 2  # The proposal, and the write itself.


async def test_an_undo_of_several_items_lists_them_once(hub_for, relay, wp):
    client, pages = await (await hub_for(relay)).connect(), ThreePages(wp)
    applied = await client.data("lit-changes-apply", change=(await pages.propose(client))["change"])
    relay.requests.clear()
    await undo(client, applied)
    assert pages.held() == [False] * 3
    assert [route.endswith("wp/v2/pages") for _, route in relay.requests].count(True) == 1


async def test_a_write_whose_reply_is_lost_is_read_once(hub_for, relay, wp):
    client, page_id = await (await hub_for(relay)).connect(), page(wp, status="draft")
    where = await address(client, "page", page_id)

    async def lose_the_reply(request, forward):
        response = await forward()
        if request.method != "POST":
            return response
        relay.requests.clear()
        return web.Response(status=502)

    relay.intercept = lose_the_reply
    edit = await client.data("lit-content-update", **where, title="New")
    assert len(relay.requests) == 1
    assert (edit["state"], edit["rev"]) == ("applied", (await address(client, "page", page_id))["rev"])
