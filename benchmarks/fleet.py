"""One member and 500 enrolled sites. Enrolment and accounts go through the real code."""

import asyncio
import json
import statistics
import sys
import time
import urllib.request
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import yaml

from benchmarks.rig import CORES, Request, Rig, Server, call, free_port
from gateway.app import Gateway
from gateway.common.levels import Level
from gateway.common.tasks import gather_limited
from gateway.config import loading
from gateway.telemetry import logs
from gateway.wordpress.rest import Login

SITES, HANGING, TIMEOUT, ROUNDS = 500, 20, 5, 5


def staff_fleet(rig: Rig, _: str) -> Iterator[tuple[str, str, str, bool]]:
    port = free_port()
    mock = rig.start([sys.executable, "-m", "benchmarks.fleet_sites", port], port, CORES[-1])
    port, path = free_port(), rig.folder / "fleet.yaml"
    sign_in = {"issuer": mock.url, "client_id": "unused", "client_secret": "unused"}
    settings = {
        "listen": f"127.0.0.1:{port}",
        "staff": {"sign_in": sign_in, "members": [{"user": "kim@agency.example", "sites": ["*"]}]},
        "sites": {f"s{n}": {"url": f"{mock.url}/s{n}"} for n in range(SITES)},
    }
    path.write_text(yaml.safe_dump(settings))
    token = asyncio.run(enrol_all(path, "kim@agency.example"))
    server = rig.start([sys.executable, "-m", "gateway", "serve", "--config", path], port)
    ask = partial(timed, server, token)
    read = {
        "sites": ["*"],
        "tool": "lit-content-get",
        "arguments": {"type": "post", "id": 1},
        "max_chars": 2_000_000,
    }

    def fan_out(hanging: int, **more: int) -> float:
        seconds, reply = ask("lit-fleet-call", **read, **more)
        right = sum(
            each.get("result", {}).get("title") == f"Hours of site {each['site'][1:]}"
            for each in reply["results"]
        )
        if right != SITES - hanging:
            errors = [each for each in reply["results"] if "error" in each]
            raise SystemExit(f"{right} sites answered rightly: {errors[-1:] or reply['results'][0]}")
        return seconds

    def stored_inventory() -> float:
        seconds, reply = ask("lit-fleet-inventory", plugin="plugin-7", below="1.10")
        if (reply["total"], reply["unknown"]) != (SITES // 2, []):
            raise SystemExit(f"A wrong inventory: {reply['total']} sites, unknown: {reply['unknown'][:1]}")
        return seconds

    seconds, is_ready = 0.0, False
    while not is_ready and seconds < 300:
        more_seconds, reply = ask("lit-fleet-call", **read)
        seconds, is_ready = seconds + more_seconds, all("result" in each for each in reply["results"])
    yield (
        f"{SITES} sites: a member's first read of all, which makes their accounts",
        f"{seconds:.1f} s",
        "300 s",
        seconds < 300,
    )
    seconds = statistics.median(fan_out(0, timeout=TIMEOUT) for _ in range(ROUNDS))
    yield "A warm read of all", f"{seconds:.2f} s", "3 s", seconds < 3
    seconds = stored_inventory()
    yield "Taking the inventory", f"{seconds:.1f} s", "40 s", seconds < 40
    urllib.request.urlopen(f"{mock.url}/hang?sites={HANGING}", b"").close()
    seconds = max(fan_out(HANGING, timeout=TIMEOUT) for _ in range(2))
    yield (
        f"A warm read while {HANGING} hang, with {TIMEOUT} s each",
        f"{seconds:.2f} s",
        f"{TIMEOUT + 1} s",
        seconds < TIMEOUT + 1,
    )
    seconds = statistics.median(stored_inventory() for _ in range(ROUNDS))
    yield "A question to the stored inventory", f"{seconds * 1000:.0f} ms", "200 ms", seconds < 0.2
    peak = server.megabytes("VmHWM")
    yield "Peak memory through all that", f"{peak:.0f} MB", "250 MB", peak < 250


def timed(server: Server, token: str, name: str, /, **arguments: object) -> tuple[float, dict]:
    started = time.perf_counter()
    reply = Request("/staff/mcp", token, call(name, **arguments)).send(server)
    return time.perf_counter() - started, json.loads(reply)["result"]["structuredContent"]


async def enrol_all(path: Path, member: str) -> str:
    logs.configure(50)
    async with Gateway(loading.load(path)) as gateway:
        await gateway.store.open()
        enrolments = gateway.staff.enrolments

        async def enrol(site) -> None:
            grant = await gateway.sign_in.with_pasted(site, Login("admin", "secret"), enrolments.request())
            await enrolments.enrol(site, grant)

        await gather_limited(50, [partial(enrol, site) for site in gateway.fleet.enabled.values()])
        return await gateway.staff.roster.token(member, 3600, Level.FULL)
