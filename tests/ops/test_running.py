"""Reload, shutdown, TLS, readiness, and the audit trail after a crash."""

import asyncio
import contextlib
import itertools
import json
import re
import resource
import signal
import ssl

import aiohttp
import pytest

from gateway.access import housekeeping
from gateway.ops.liveness import is_alive
from gateway.store import audit
from gateway.web.server import KEEP_ALIVE_SECONDS
from tests.support import front
from tests.support.commands import COMMAND, run
from tests.support.lab import calls
from tests.support.net import certificate, free_port, is_listening, until
from tests.support.services import program


def hold_calls(site):
    release = asyncio.Event()

    async def hold(request, php):
        if b'"held"' in await request.read():
            await release.wait()
        return await php()

    site.intercept = hold
    return release


async def test_reload_drops_no_call_and_a_bad_file_changes_nothing(new_hub, site):
    hub = await new_hub({"bakery": {"url": site.url}}).spawn()
    client, release = await hub.connect(), hold_calls(site)
    running = asyncio.create_task(client.data("lab-write", title="held"))
    await until(lambda: calls(site, '"held"'))
    hub.settings["sites"] |= {"choir": {"url": site.url}, "bakery": {"url": site.url, "max_concurrency": 2}}
    hub.write()
    await until(lambda: "config_reloaded" in hub.log.read_text())
    release.set()
    assert await running and (await hub.get("/sites/choir/mcp")).status == 401
    hub.process.send_signal(signal.SIGHUP)
    await until(lambda: hub.log.read_text().count("config_reloaded") == 2)
    hub.path.write_text("sites:\n  bakery: {url: x, typo: 1}\n")
    await until(lambda: "sites.bakery.typo" in hub.log.read_text())
    assert await client.data("lab-scalar")


async def test_a_disabled_or_removed_site_stops_at_once_and_can_come_back(hub, client, site):
    sites = hub.settings["sites"]
    for without in ({"bakery": sites["bakery"] | {"enabled": False}}, {}):
        await hub.reconfigure(sites=without)
        assert await client.status() == 401
        assert (await client.flow.refresh(client.refresh_token)).status == 503
        await hub.reconfigure(sites=sites)
        assert await client.data("lab-scalar")
    assert len(site.passwords) == 1


@pytest.mark.parametrize("max_concurrency", [1, 2])
async def test_a_call_queued_for_a_site_that_is_then_disabled_is_not_sent(hub_for, site, max_concurrency):
    hub = await hub_for(site, max_concurrency=1)
    client, release = await hub.connect(), hold_calls(site)
    first = asyncio.create_task(client.data("lab-write", title="held"))
    await until(lambda: calls(site, '"held"'))
    queued = asyncio.create_task(client.code("lab-write", title="queued"))
    await until(lambda: hub.gateway.fleet.enabled["bakery"].waiting)
    await hub.reconfigure("bakery", max_concurrency=max_concurrency)
    await hub.reconfigure("bakery", enabled=False)
    release.set()
    assert await first and await queued == "lit_site_unavailable" and site.written == ["held"]


async def test_sigterm_lets_running_calls_finish(new_hub, site):
    hub = await new_hub({"bakery": {"url": site.url}}).spawn()
    client, release = await hub.connect(), hold_calls(site)
    running = asyncio.create_task(client.data("lab-write", title="held"))
    await until(lambda: calls(site, '"held"'))
    hub.process.terminate()
    await until(lambda: not is_listening(hub.port))
    await asyncio.sleep(2.5)  # Longer than aiohttp itself would wait.
    release.set()
    assert await running == {"id": 6} and await hub.process.wait() == 0
    assert (await hub.cli("audit", "--json")).json[-1]["outcome"] == "ok"
    logged = [json.loads(line) for line in hub.log.read_text().splitlines() if line.startswith("{")]
    assert logged and {line["level"] for line in logged} == {"info"}


async def test_after_kill_under_load_every_write_that_the_site_got_is_in_the_trail(new_hub, site):
    hub = await new_hub({"bakery": {"url": site.url, "rate_limit": "100000/minute"}}).spawn()
    client, serial = await hub.connect(), itertools.count()

    async def write_until_killed():
        with contextlib.suppress(aiohttp.ClientError):
            while True:
                name = f"n{next(serial)}"  # The trail keeps names only, so the name marks the call.
                await client.call("lab-write", title=name, **{name: 1})

    writers = [asyncio.create_task(write_until_killed()) for _ in range(16)]
    await until(lambda: len(site.written) > 300)
    await hub.kill()
    await asyncio.gather(*writers)
    recorded = {name for entry in (await hub.cli("audit", "--json")).json for name in entry["arguments"]}
    assert set(site.written) <= recorded


async def test_the_trail_is_kept_for_its_retention(hub, client, travel):
    await hub.reconfigure(audit_retention="1d")
    for seconds, kept in ((86000, 1), (500, 0)):
        travel(seconds)
        await housekeeping.forget_old_records(hub.gateway.store, hub.gateway.fleet.config)
        assert len(await hub.gateway.store.read(audit.find, None)) == kept


async def test_with_tls_the_cookie_is_secure_and_the_health_check_follows(new_hub, site, stack, tmp_path):
    port, (cert, key, _) = free_port(), certificate(tmp_path)
    hub = new_hub(
        {"bakery": {"url": site.url}},
        port=port,
        public_url=f"https://127.0.0.1:{port}",
        tls={"cert": cert.name, "key": key.name},
    )
    assert not is_alive(hub.path)
    connector = aiohttp.TCPConnector(ssl=ssl.create_default_context(cafile=cert))
    hub.http = await stack.enter_async_context(aiohttp.ClientSession(connector=connector))
    await hub.start()
    flow = await hub.flow()
    cookie = (await flow.consent_page()).headers["Set-Cookie"]
    assert cookie.startswith("__Host-") and {"Secure", "HttpOnly", "SameSite=Lax", "Path=/"} <= set(
        cookie.split("; ")
    )
    assert await (await flow.finish()).data("lab-scalar")
    assert await asyncio.to_thread(is_alive, hub.path) and (await hub.get("/readyz")).status == 200


async def test_a_disk_that_takes_no_more_is_not_ready_and_says_so(new_hub):
    hub = await new_hub({}).spawn()

    async def answers(status):
        return (reply := await hub.get("/readyz")).status == status and reply

    resource.prlimit(hub.process.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
    assert "disk is full" in (await until(lambda: answers(503))).json["message"]
    resource.prlimit(hub.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    await until(lambda: answers(200))


async def test_calls_answer_while_the_log_cannot_be_written(new_hub, site):
    hub = new_hub({"bakery": {"url": site.url}})
    await hub.spawn(["sh", "-c", 'exec "$@" >/dev/full 2>&1', "sh", *COMMAND, "serve", "--config", hub.path])
    async with asyncio.timeout(60):
        client = await hub.connect()
        assert await client.code("lit-content-get", type="page", id=404) == "lit_not_found"
        assert await client.data("lab-read")


@pytest.mark.parametrize("example", ["compose", "caddy"])
async def test_caddy_drops_an_idle_connection_before_the_gateway_does(example, tmp_path):
    (file := tmp_path / "Caddyfile").write_text(front.written(example))
    adapted = await run(
        program("caddy", "caddy"), "adapt", "--config", file, env={"GATEWAY_HOST": "a.example"}
    )
    (nanoseconds,) = re.findall(r'"idle_timeout":(\d+)', adapted.out)
    assert int(nanoseconds) / 1e9 < KEEP_ALIVE_SECONDS
