"""One suite for SQLite and PostgreSQL. Races run across two gateways that share the database."""

import asyncio
import copy
from dataclasses import replace

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from gateway.common import clock
from gateway.common.errors import Conflict, SetupError
from gateway.config import loading
from gateway.demo import posts
from gateway.store import audit, changes, tables
from gateway.store.store import Store
from tests.support.client import Client


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request):
    return (
        {}
        if request.param == "sqlite"
        else {"database_url": request.getfixturevalue("new_postgresql_database")()}
    )


@pytest.fixture
async def pair(new_hub, site, database):
    sites = {"bakery": {"url": site.url, "notes": True}}
    first = await new_hub(sites, **database).start()
    second = await new_hub(sites, public_url=first.url, **database).start()
    second.url = f"http://127.0.0.1:{second.port}"
    return first, second


def on_both(pair, flow):
    other = copy.copy(flow)
    other.issuer = pair[1].url
    return flow, other


def clients_on_both(pair, client):
    return client, replace(client, url=pair[1].connector())


async def test_replicas_that_start_at_once_migrate_once_and_share_one_key(new_hub, database):
    hubs = await asyncio.gather(*(new_hub({}, **database).spawn() for _ in range(3)))
    assert [(await hub.get("/readyz")).status for hub in hubs] == [200] * 3
    store = Store(loading.load(hubs[0].path))
    await store.open()
    assert len(store.keyring.ids) == 1
    assert (
        await store.read(
            lambda connection: compare_metadata(MigrationContext.configure(connection), tables.metadata)
        )
        == []
    )
    await store.write(
        lambda connection: (
            connection.execute(text("UPDATE alembic_version SET version_num = '9999'")).rowcount
        )
    )
    with pytest.raises(SetupError, match="newer release"):
        await store.open()
    await store.close()


async def test_a_code_redeemed_twice_at_once_yields_one_token(pair):
    for _ in range(3):
        flows = on_both(pair, await pair[0].flow())
        code = await flows[0].code()
        assert sorted(
            reply.status for reply in await asyncio.gather(*(flow.exchange(code) for flow in flows))
        ) == [200, 400]


async def test_ten_refreshes_at_once_get_one_successor(pair):
    client = await pair[0].connect()
    flows = on_both(pair, client.flow)
    replies = await asyncio.gather(*(flows[n % 2].refresh(client.refresh_token) for n in range(10)))
    (successor,) = {reply.json["refresh_token"] for reply in replies}
    assert (await flows[1].refresh(successor)).status == 200


async def test_a_callback_opened_twice_at_once_signs_in_once(pair, site):
    flow = await pair[0].flow()
    callback = await flow.callback_url()
    pages = await asyncio.gather(*(flow.browser.open(callback.with_port(hub.port)) for hub in pair))
    assert sorted(page.status for page in pages) == [303, 400] and len(site.passwords) == 1


async def test_a_suspension_seen_by_one_replica_counts_on_the_other(pair, site):
    client = await pair[0].connect()
    site.passwords.clear()
    assert await client.status() == 401
    assert (await on_both(pair, client.flow)[1].refresh(client.refresh_token)).json[
        "error"
    ] == "invalid_grant"


async def test_writes_to_one_post_take_turns_across_replicas_and_either_can_undo(pair, site):
    posts.add(site, "page", title="Old")
    clients = clients_on_both(pair, await pair[0].connect())
    rev = (await clients[0].data("lit-content-get", type="page", id=1))["rev"]

    async def slow_writes(request, php):
        await asyncio.sleep(0.3 if request.method == "POST" else 0)
        return await php()

    site.intercept = slow_writes
    results = await asyncio.gather(
        *(each.call("lit-content-update", type="page", id=1, rev=rev, title=each.url) for each in clients)
    )
    (won,) = [result["structuredContent"] for result in results if not result["isError"]]
    assert (await clients[1].data("lit-content-undo", change=won["change"]))["rev"] == rev


async def test_a_dead_holders_lease_runs_out(pair, travel):
    dead, other = (hub.gateway.store.leases for hub in pair)
    assert await dead.take_turn("x", 600)  # Like a dead holder's lease, a turn is never renewed or released.
    with pytest.raises(Conflict):
        await other.hold("x", 0.3).__aenter__()
    travel(601)
    async with other.hold("x", 60):
        assert not await dead.take_turn("x", 600)


async def test_notes_made_at_once_get_their_own_ids(pair):
    clients = clients_on_both(pair, await pair[0].connect())
    made = await asyncio.gather(
        *(clients[n % 2].data("lit-notes-create", title=f"Ü_{n}", content="😀") for n in range(10))
    )
    assert sorted(note["id"] for note in made) == list(range(1, 11))
    assert len((await clients[1].data("lit-notes-list", search="ü_3"))["notes"]) == 1


async def test_the_audit_trail_takes_any_text_and_sums_by_hour(pair, travel):
    client = await pair[0].connect()
    await client.error("nul\x00", **{"a\x00": 1})
    travel(2 * 3600 - 1000)
    client = Client(
        client.http, client.url, (await client.flow.refresh(client.refresh_token)).json["access_token"]
    )
    await client.data("lab-write", title="x")
    await pair[0].gateway.audit.flush()
    store = pair[1].gateway.store
    assert await store.read(audit.calls_per_hour, clock.now() - 86000, "bakery") == {22: (1, 1), 23: (1, 0)}
    assert [entry.outcome for entry in await store.read(audit.find, 2, "bakery", "Admin")] == [
        "ok",
        "lit_not_found",
    ]


async def test_abilities_that_run_together_are_each_recorded_with_their_own_outcome(pair):
    client = await pair[0].connect()
    good = [client.call("lab-write", title=str(n)) for n in range(6)]
    await asyncio.gather(*good, *(client.call("lab-write") for _ in range(3)))
    listed = (await client.data("lit-changes-list"))["changes"]
    states = sorted((each["state"], each["items"][0]["state"]) for each in listed)
    assert states == [("applied", "applied")] * 6 + [("failed", "failed")] * 3


async def test_a_run_is_stored_with_its_audit_entry_before_the_site_gets_it(pair, site):
    client, store, during = await pair[0].connect(), pair[1].gateway.store, []

    async def stored():
        heads, _ = await store.read(changes.find, changes.Filter(), 0, 50)
        items = await store.read(changes.heads, [head["id"] for head in heads])
        entries = [entry for entry in await store.read(audit.find, None) if entry.writes]
        assert {entry.change for entry in entries} == {head["id"] for head in heads}
        return {(head["state"], head["check_at"] is None, str(head["warnings"])) for head in heads}, {
            (item["item_id"], item["state"], item["in_doubt"]) for item in items
        }

    async def look_first(request, php):
        if b"Rye" in await request.read():
            during.append(await stored())
        return await php()

    site.intercept = look_first
    await client.data("lab-write", title="Rye")
    assert during == [({("applying", False, "[]")}, {("lab/write", "sending", True)})]
    await asyncio.gather(*(client.data("lab-write", title="Spelt") for _ in range(20)))
    assert await stored() == ({("applied", True, "[]")}, {("lab/write", "applied", False)})
    assert (await store.read(changes.find, changes.Filter(), 0, 50))[1] == 21
