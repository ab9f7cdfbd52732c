"""A change of 20 items and its undo, under a seeded series of every fault, on real WordPress."""

import asyncio
import contextlib
import json
import os
import random
import signal
import sqlite3
import sys
from collections import Counter
from dataclasses import replace

import aiohttp
import pytest
from aiohttp import web
from yarl import URL

from tests.support.net import free_port, is_listening, until

FAULTS = ["kill", "term", "pause", "429", "502", "outage"]
SEED = int(os.environ.get("LIT_SEED", 1))
LEASE = 3
# As released, but for the times that it would wait.
_HURRIED = f"""from gateway.changes import applier; from gateway.store import leases
applier.LEAST_PATIENCE, leases.LEASE_SECONDS = 0, {LEASE}
from gateway.cli.main import main; main()"""
_ADD = """return array_map(fn ($n) => wp_insert_post(['post_title' => "Post $n", 'post_content' => $args[0], 'post_author' => 1]), range(1, 20));"""
_CONTENTS = "return array_map(fn ($id) => get_post($id)->post_content, $args);"


class Cable:
    """Between the replicas and PostgreSQL."""

    def __init__(self, url):
        self.port, self._target, self._open, self.is_cut = free_port(), URL(url).port, set(), False
        self.url = str(URL(url).with_port(self.port))

    async def serve(self, *near):
        far = await asyncio.open_connection("127.0.0.1", self._target)
        self._open |= {near[1], far[1]}
        await asyncio.gather(self._copy(near[0], far[1]), self._copy(far[0], near[1]))

    async def _copy(self, reader, writer):
        with contextlib.suppress(OSError):
            while not self.is_cut and (data := await reader.read(65536)):
                writer.write(data)
        writer.close()

    @contextlib.contextmanager
    def cut(self):
        self.is_cut = True
        while self._open:
            self._open.pop().close()
        yield
        self.is_cut = False


@contextlib.contextmanager
def locked(path):
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as store:
        store.execute("BEGIN IMMEDIATE")
        yield


class Trouble:
    """Each fault strikes the replica that is at work: once before a write is saved, and once after."""

    def __init__(self, hubs, outage, dice, faults):
        self.hubs, self.outage, self.background = hubs, outage, []
        self.saves, self._attempts = Counter(), 0
        strikes = [
            (fault, is_saved)
            for fault in faults
            for is_saved in (False, True)
            if (fault, is_saved) != ("429", True)
        ]
        self.to_come = dict(zip(dice.sample(range(38), len(strikes)), strikes, strict=True))

    async def __call__(self, request, forward):
        if request.method != "POST":
            return await forward()
        fault, is_saved = self.to_come.pop(self._attempts, (None, True))
        self._attempts += 1
        hub, response = self.hubs[int(request.headers["X-Replica"])], None
        if is_saved:
            response = await self._save(request, forward)
        if fault in ("429", "502"):
            return web.Response(status=int(fault), headers={"Retry-After": "1"})
        if fault:
            self.background.append(asyncio.create_task(self._strike(fault, hub)))
            await asyncio.sleep(0.2)
        return response or (
            web.Response(status=502) if fault == "kill" else await self._save(request, forward)
        )

    async def _save(self, request, forward):
        self.saves[request.query["rest_route"], json.loads(await request.read())["content"]] += 1
        return await forward()

    async def _strike(self, fault, hub):
        process = hub.process
        if fault == "outage":
            with self.outage():
                await asyncio.sleep(self.outage.seconds)
        elif fault == "pause":
            process.send_signal(signal.SIGSTOP)
            await asyncio.sleep(3 * LEASE)
            process.send_signal(signal.SIGCONT)
        else:
            process.send_signal(signal.SIGKILL if fault == "kill" else signal.SIGTERM)
            await process.wait()
            await start(hub)


async def start(hub):
    with contextlib.suppress(AssertionError):  # It does not start during an outage of the store.
        return await hub.spawn((sys.executable, "-c", _HURRIED, "serve", "--config", hub.path))
    assert "database" in hub.log.read_text()[-2000:]
    return await start(hub)


@pytest.mark.parametrize("store", ["postgresql", "sqlite"])
async def test_each_item_is_edited_once_the_history_is_true_and_undo_restores_all(
    new_hub, relay, wp, stack, tmp_path, request, store
):
    settings, word = {}, os.urandom(4).hex()

    def outage():
        return cable.cut() if settings else locked(tmp_path / "data" / "gateway.db")

    outage.seconds = 2 if store == "postgresql" else 11  # SQLite waits ten seconds for a lock.
    if store == "postgresql":
        cable = Cable(request.getfixturevalue("new_postgresql_database")())
        stack.callback((await asyncio.start_server(cable.serve, "127.0.0.1", cable.port)).close)
        settings = {"database_url": cable.url}
    hubs = []
    for number in range(2 if settings else 1):
        site = {
            "url": relay.url,
            "timeout": 6,
            "rate_limit": "100000/minute",
            "headers": {"X-Replica": str(number)},
        }
        hubs.append(
            await start(
                new_hub({"bakery": site}, **settings, **({"public_url": hubs[0].url} if hubs else {}))
            )
        )
    client, (old, new) = await hubs[0].connect(), (f"<p>{word} Rye</p>", f"<p>{word} Rye Cafe</p>")
    ids = wp.php(_ADD, old)
    proposal = await client.data(
        "lit-content-replace",
        replace=[{"old": "Rye", "new": "Rye Cafe"}],
        items=[{"type": "post", "id": each} for each in ids],
    )
    trouble = Trouble(hubs, outage, random.Random(SEED), FAULTS if settings else ["kill", "429", "outage"])
    relay.intercept = lambda *given: asyncio.shield(trouble(*given))

    async def call(tool, **arguments):
        """None if no replica answers."""
        hub = random.choice([each for each in hubs if is_listening(each.port)] or hubs)
        with contextlib.suppress(aiohttp.ClientError, AssertionError):
            return await replace(client, url=f"http://127.0.0.1:{hub.port}/sites/bakery/mcp").data(
                tool, **arguments
            )

    async def ended(tool, state):
        async def is_there():
            await asyncio.sleep(0.5)
            change = await call("lit-changes-get", change=proposal["change"])
            assert not change or change["state"] not in ("failed", "unknown"), change
            if change and change["state"] == {"applied": "proposed", "undone": "applied"}[state]:
                await call(tool, change=proposal["change"])
            return change and change["state"] == state and change

        change = await until(is_there, 400)
        assert {each["state"] for each in change["items"]} == {state}

    await ended("lit-changes-apply", "applied")
    assert wp.php(_CONTENTS, *ids) == [new] * 20
    await ended("lit-content-undo", "undone")
    await asyncio.gather(*trouble.background)
    assert wp.php(_CONTENTS, *ids) == [old] * 20
    assert trouble.saves == {(f"/wp/v2/posts/{each}", text): 1 for each in ids for text in (old, new)}
    assert not trouble.to_come and not [hub for hub in hubs if "Traceback" in hub.log.read_text()]
