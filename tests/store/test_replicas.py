"""Two processes on PostgreSQL behind a round-robin balancer."""

import asyncio
import itertools
from dataclasses import replace

import aiohttp
import pytest
from aiohttp import web
from yarl import URL

from gateway.access import grants
from gateway.store.database import StoreUnavailable
from tests.support.net import is_listening, until


@pytest.fixture
async def replicas(new_hub, site, serve, http, new_postgresql_database):
    turns = itertools.count()

    async def balance(request):
        replica = next(each for each in (hubs[next(turns) % 2] for _ in range(2)) if is_listening(each.port))
        replica.served.append(request.path)
        target = URL(f"http://127.0.0.1:{replica.port}{request.raw_path}", encoded=True)
        try:
            async with http.request(
                request.method,
                target,
                headers=request.headers,
                data=await request.read(),
                allow_redirects=False,
            ) as reply:
                return web.Response(status=reply.status, headers=reply.headers, body=await reply.read())
        except aiohttp.ClientError:
            return web.Response(status=502)

    settings = {"public_url": await serve(balance), "database_url": new_postgresql_database()}
    hubs = [
        new_hub({"bakery": {"url": site.url, "rate_limit": "100000/minute"}}, **settings) for _ in range(2)
    ]
    for hub in hubs:
        hub.served = []
    return await asyncio.gather(*(hub.spawn() for hub in hubs))


async def test_a_sign_in_alternates_and_killing_one_under_load_signs_nobody_out(replicas):
    clients = [await replicas[0].connect()]
    assert [hub.served for hub in replicas] == [
        ["/register", "/authorize", "/token"],
        ["/authorize", "/callback"],
    ]
    clients += [await replicas[0].connect() for _ in range(3)]
    statuses = []

    async def load(client):
        for _ in range(100):
            statuses.append((await client.send("tools/call", {"name": "lab-read"})).status)

    running = asyncio.gather(*map(load, clients))
    await until(lambda: len(statuses) > 40)
    await replicas[0].kill()
    await running
    assert set(statuses) <= {200, 502} and statuses[-50:] == [200] * 50
    for client in clients:
        assert (await client.flow.refresh(client.refresh_token)).status == 200 and await client.data(
            "lab-scalar"
        )


async def test_a_revocation_reaches_the_other_replica_within_five_seconds(replicas):
    client = await replicas[0].connect()
    other = replace(client, url=f"http://127.0.0.1:{replicas[1].port}/sites/bakery/mcp")
    assert await other.status() == 200
    client.flow.issuer = f"http://127.0.0.1:{replicas[0].port}"
    await client.flow.post("revoke", token=client.token)
    await asyncio.sleep(5)
    assert await other.status() == 401


async def test_a_process_that_cannot_hear_of_revocations_stops_serving(hub, client, monkeypatch):
    async def unreachable(*_):
        raise StoreUnavailable("gone")

    assert await client.status() == 200
    monkeypatch.setattr(hub.gateway.store, "read", unreachable)
    monkeypatch.setattr(grants, "MAX_UNSYNCED_SECONDS", 0.1)

    async def refuses():
        return await client.status() == 503

    await until(refuses)
    monkeypatch.undo()
    assert await client.status() == 200
