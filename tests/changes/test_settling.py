"""Changes that are cut off: by the client, by kill -9, or by a site that does not answer."""

import asyncio
import contextlib
import itertools
import os
import signal
import sys
from collections import Counter

import pytest
from aiohttp import web
from sqlalchemy import func, select

from gateway.changes import applier, work
from gateway.common import clock
from gateway.common.time_limit import Limit
from gateway.store import tables
from tests.changes.three_pages import ThreePages
from tests.real.helpers import address, in_state, page, undo, update
from tests.support.client import Client
from tests.support.net import until

_DONE = ("applied", "partial", "failed")
_LATER = """import time; from gateway.common import clock; clock.now = lambda: time.time() + %d
from gateway.cli.main import main; main()"""


class TwoTagsAndAPost:
    """Two creations, and the edit that needs their ids."""

    def __init__(self, wp):
        self.wp, self.names = wp, [os.urandom(4).hex() for _ in range(2)]
        self.id = page(wp, status="draft", kind="post")

    async def propose(self, client):
        return await update(client, "post", self.id, terms={"tags": self.names}, propose=True)

    def held(self):
        code = "return [!!term_exists($args[1]), !!term_exists($args[2]), count(wp_get_post_tags($args[0])) == 2];"
        return self.wp.php(code, self.id, *self.names)


async def apply_until(client, relay, change, step, cut):
    """Calls `cut` at the step: before each write reaches the site, and after each request has. False if none is left."""
    steps, reached = itertools.count(), asyncio.Event()

    async def at_step():
        if next(steps) != step:
            return False
        try:
            return await cut(call)
        finally:
            reached.set()

    async def intercept(request, forward):
        if request.method == "POST" and await at_step():
            return web.Response(status=502)
        response = await forward()
        await at_step()
        return response

    relay.intercept = lambda request, forward: asyncio.shield(intercept(request, forward))
    relay.requests.clear()
    call = asyncio.create_task(client.call("lit-changes-apply", change=change["change"]))
    await asyncio.gather(call, return_exceptions=True)
    if next(steps) <= step:
        relay.intercept = None
        assert call.result()["structuredContent"]["state"] == "applied"
        return False
    await reached.wait()
    return True


async def check_record_and_undo(client, relay, job, change):
    held = job.held()
    assert [item["state"] == "applied" for item in change["items"]] == held, change
    assert change["state"] in (
        ["applied"] if all(held) else ["partial"] if any(held) else ["failed", "proposed"]
    )
    assert len(relay.writes) == sum(held), relay.writes
    if any(held):
        assert (await undo(client, change))["state"] == "applied"
        assert (await client.data("lit-changes-get", change=change["change"]))["state"] == "undone"
    assert not any(job.held())


@pytest.mark.parametrize("kind", [ThreePages, TwoTagsAndAPost])
async def test_a_change_finishes_whenever_the_client_leaves(hub_for, relay, wp, kind):
    client = await (await hub_for(relay, rate_limit="100000/minute")).connect()

    async def leave(call):
        call.cancel()
        await asyncio.sleep(0.05)

    for step in itertools.count():
        change = await (job := kind(wp)).propose(client)
        if not await apply_until(client, relay, change, step, leave):
            break
        change = await in_state(client, change, *_DONE)
        assert change["state"] == "applied"
        await check_record_and_undo(client, relay, job, change)
    assert step >= 12


async def test_after_a_kill_at_any_step_only_a_lost_creation_stops_a_change(new_hub, relay, wp, travel):
    sites = {"bakery": {"url": relay.url, "rate_limit": "100000/minute"}}
    victim = await new_hub(sites).spawn()
    first = await victim.connect()
    states = Counter()

    async def kill(_):
        await victim.kill()
        return True

    for step in itertools.count():
        change = await (job := TwoTagsAndAPost(wp)).propose(first)
        if not await apply_until(first, relay, change, step, kill):
            break
        relay.intercept = None
        travel(60)  # Past the dead process's leases, and the time for which its write is expected.
        async with contextlib.AsyncExitStack() as stack:
            successor = new_hub(sites, public_url=victim.url)
            successor.stack = stack
            await successor.start()
            client = Client(victim.http, f"http://127.0.0.1:{successor.port}/sites/bakery/mcp", first.token)
            change = await in_state(client, change, *_DONE, "proposed")
            await check_record_and_undo(client, relay, job, change)
        states[change["state"]] += 1
        if change["state"] in ("failed", "partial"):
            assert [each["type"] for each in change["items"] if each["state"] == "failed"] == [
                "term:post_tag"
            ]
        await victim.spawn(
            (sys.executable, "-c", _LATER % (60 * step + 60), "serve", "--config", victim.path)
        )
    assert states["failed"] and states["partial"] and states["applied"] >= 4


async def test_a_slow_save_whose_client_left_is_in_the_history_and_the_next_edit_conflicts(
    hub_for, relay, wp
):
    client = await (await hub_for(relay)).connect()
    where, arrived = await address(client, "page", page(wp)), asyncio.Event()

    async def slow(request, forward):
        if request.method == "POST":
            arrived.set()
            await asyncio.sleep(0.5)
        return await forward()

    relay.intercept = slow
    first = asyncio.create_task(client.call("lit-content-update", **where, title="First"))
    await arrived.wait()
    first.cancel()
    assert await client.code("lit-content-update", **where, title="Second") == "lit_conflict"
    (change,) = (await client.data("lit-changes-list", type="page", id=where["id"]))["changes"]
    assert (change["state"], wp.post(where["id"])["post_title"]) == ("applied", "First")


async def test_a_save_that_lands_after_the_time_out_is_found_and_holds_other_writes_off(
    hub_for, relay, wp, monkeypatch
):
    client = await (await hub_for(relay)).connect()
    where, release = await address(client, "page", page(wp)), asyncio.Event()

    relay.requests.clear()

    async def late(forward):
        await release.wait()
        return await forward()

    relay.intercept = lambda request, forward: (
        asyncio.shield(late(forward)) if request.method == "POST" else forward()
    )
    with monkeypatch.context() as patch:  # Only the write gets a short limit, so no read has to be quick.
        patch.setattr(applier, "Limit", lambda _: Limit(4))
        error = await client.error("lit-content-update", **where, title="Late")
    change = {"change": error["hint"].split()[-1].rstrip(".")}
    assert error["code"] == "lit_outcome_unknown"
    assert (
        "may still be saving" in (await client.error("lit-content-update", **where, title="Again"))["message"]
    )
    release.set()
    assert (await in_state(client, change, *_DONE))["state"] == "applied"
    assert (await undo(client, change))["rev"] == where["rev"] and len(relay.writes) == 2


async def test_a_lost_write_that_someone_has_overwritten_stays_unknown_and_undo_wants_a_rev(
    hub_for, relay, wp, travel
):
    client = await (await hub_for(relay)).connect()
    where = await address(client, "page", page(wp))

    async def lose(request, forward):
        response = await forward()
        if request.method != "POST":
            return response
        wp.save_post(ID=where["id"], post_title="Theirs")
        return web.Response(status=502)

    relay.intercept = lose
    change = {
        "change": (await client.error("lit-content-update", **where, title="Mine"))["hint"].split()[-1][:-1]
    }
    relay.intercept = None
    travel(60)
    await in_state(client, change, "unknown")
    assert "never confirmed" in (await client.error("lit-content-undo", **change))["message"]
    assert await client.code("lit-content-undo", **change, rev=where["rev"]) == "lit_conflict"


async def test_a_failure_midway_is_partial_and_says_which_items_were_written(hub_for, relay, wp):
    client = await (await hub_for(relay)).connect()
    change = await (job := ThreePages(wp)).propose(client)

    async def refuse_second(request, forward):
        if request.method == "POST" and relay.writes:
            body = {"code": "db_update_error", "message": "Could not update post.", "data": {"status": 500}}
            return web.json_response(body, status=500)
        return await forward()

    relay.requests.clear()
    relay.intercept = refuse_second
    result = await client.data("lit-changes-apply", change=change["change"])
    relay.intercept = None
    assert [item["state"] for item in result["items"]] == ["applied", "failed", "skipped"]
    assert "1 of 3 items" in result["warnings"][-1] and "Could not update post." in result["warnings"][-1]
    await check_record_and_undo(client, relay, job, result)


async def test_two_replicas_that_apply_one_proposal_at_once_write_it_once(
    new_hub, relay, wp, new_postgresql_database
):
    sites, database = {"bakery": {"url": relay.url}}, new_postgresql_database()
    one = await new_hub(sites, database_url=database).spawn()
    other = await new_hub(sites, database_url=database, public_url=one.url).spawn()
    first = await one.connect()
    second = Client(one.http, f"http://127.0.0.1:{other.port}/sites/bakery/mcp", first.token)
    single = await update(first, "page", page(wp), title="Once", propose=True)
    for change, items in ((await ThreePages(wp).propose(first), 3), (single, 1)):
        relay.requests.clear()
        results = await asyncio.gather(
            *(
                each.call("lit-changes-apply", change=change["change"])
                for each in (first, second, first, second)
            )
        )
        assert sorted(result["isError"] for result in results) == [False, True, True, True]
        assert all("lit_conflict" in str(result) for result in results if result["isError"])
        assert len(relay.writes) == items
        assert (await second.data("lit-changes-get", change=change["change"]))["state"] == "applied"


async def test_a_write_is_audited_and_recorded_before_it_is_sent(hub_for, relay, wp):
    hub = await hub_for(relay)
    client, seen = await hub.connect(), []

    async def look(request, forward):
        if request.method == "POST":
            seen.extend(
                [(await hub.cli(*words, "--json")).json for words in (["audit"], ["changes", "list"])]
            )
        return await forward()

    relay.intercept = look
    edit = await update(client, "page", page(wp), title="New")
    entries, (change,) = seen
    assert [each["outcome"] for each in entries if each["change"] == edit["change"]] == ["started"]
    assert (change["change"], change["state"]) == (edit["change"], "applying")


async def test_a_lease_is_renewed_while_a_slow_write_runs(hub_for, relay, wp, monkeypatch):
    monkeypatch.setattr("gateway.store.leases.LEASE_SECONDS", 3)
    hub = await hub_for(relay)
    other = await hub_for(relay)  # Another process, as far as locks go: it shares only the database.
    clients, release = [await each.connect() for each in (hub, other)], asyncio.Event()
    where, arrived = await address(clients[0], "page", page(wp)), asyncio.Event()

    async def hold(request, forward):
        if request.method == "POST":
            arrived.set()
            await release.wait()
        return await forward()

    def first_expiry(connection):
        return connection.scalar(select(func.min(tables.leases.c.expires_at)))

    async def are_renewed():
        return await hub.gateway.store.read(first_expiry) > now + 2

    # The clock stands still between its steps, so a lease runs out only if it is not renewed.
    now = clock.now()
    monkeypatch.setattr(clock, "now", lambda: now)
    relay.intercept = hold
    first = asyncio.create_task(clients[0].data("lit-content-update", **where, title="First"))
    await arrived.wait()
    relay.requests.clear()
    second = asyncio.create_task(clients[1].error("lit-content-update", **where, title="Second"))
    for _ in range(3):
        now += 2
        await until(are_renewed)
    reads = [path for _, path in relay.requests if path.endswith(f"pages/{where['id']}")]
    release.set()
    assert (reads, (await first)["warnings"]) == ([], [])
    assert "changed since it was read" in (await second)["message"]


@pytest.fixture
async def replicas(new_hub, relay, new_postgresql_database):
    """A process that a test can stop, its client, and a function that starts another and gives its client."""
    sites, database = {"bakery": {"url": relay.url}}, new_postgresql_database()
    hub = await new_hub(sites, database_url=database, oauth={"access_ttl": "2h"}).spawn()
    client = await hub.connect()

    async def take_over():
        other = await new_hub(sites, public_url=hub.url, database_url=database).start()
        return Client(hub.http, f"http://127.0.0.1:{other.port}/sites/bakery/mcp", client.token)

    return hub.process, client, take_over


@pytest.mark.parametrize("stopped_at", ["POST", "GET"])
async def test_a_replica_that_was_stopped_writes_nothing_after_another_took_over(
    replicas, relay, wp, travel, stopped_at
):
    (process, first, take_over), pages = replicas, ThreePages(wp)
    change, is_stopped = await pages.propose(first), asyncio.Event()

    async def stop_at_the_second_page(request, forward):
        response = await forward()
        is_second = request.query.get("rest_route", "").endswith(f"pages/{pages.ids[1]}")
        if request.method == stopped_at and is_second and relay.writes and not is_stopped.is_set():
            relay.intercept = None
            process.send_signal(signal.SIGSTOP)
            is_stopped.set()
        return response

    relay.intercept = stop_at_the_second_page
    relay.requests.clear()
    call = asyncio.create_task(first.data("lit-changes-apply", change=change["change"]))
    await is_stopped.wait()
    travel(30)
    second = await take_over()
    await check_record_and_undo(second, relay, pages, await in_state(second, change, *_DONE))
    relay.requests.clear()
    process.send_signal(signal.SIGCONT)
    assert (await call)["state"] == "undone"
    assert (relay.writes, pages.held()) == ([], [False] * 3)
    assert (await second.data("lit-changes-get", change=change["change"]))["state"] == "undone"


async def test_a_write_that_arrives_after_another_replica_gave_it_up_is_recorded(replicas, relay, wp, travel):
    (process, first, take_over), pages = replicas, ThreePages(wp)
    change, is_stopped, go_on = await pages.propose(first), asyncio.Event(), asyncio.Event()

    async def delay(request, forward):
        if request.method == "POST" and not is_stopped.is_set():
            process.send_signal(signal.SIGSTOP)
            is_stopped.set()
            await go_on.wait()
        return await forward()

    relay.intercept = delay
    call = asyncio.create_task(first.data("lit-changes-apply", change=change["change"]))
    await is_stopped.wait()
    travel(work.GIVE_UP_SECONDS + 30)
    second = await take_over()
    assert (await in_state(second, change, *_DONE))["state"] == "failed"
    go_on.set()
    process.send_signal(signal.SIGCONT)
    await asyncio.gather(call, return_exceptions=True)
    states = [item["state"] for item in (await in_state(second, change, "partial"))["items"]]
    assert (states, pages.held()) == (["applied", "skipped", "skipped"], [True, False, False])
