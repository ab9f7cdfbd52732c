"""The measurements. Each yields rows of: measure, result, target, whether it is met."""

import asyncio
import statistics
import sys
import time
from dataclasses import dataclass, replace

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from benchmarks.companion import companion
from benchmarks.console import console
from benchmarks.crowding import large_requests
from benchmarks.fleet import staff_fleet
from benchmarks.jobs import jobs, large_jobs, many_items, round_trips
from benchmarks.large_content import large_content
from benchmarks.rig import Request, Rig, Server, call, execute
from benchmarks.rollout import rollout
from benchmarks.upstream import MARKER, META_TOOLS

ROUNDS, SECONDS = 15, 2
READ_TARGET, WRITE_TARGET = 1.7, 3.5  # As multiples of the CPU time of the bare pass-through.
EXECUTE = META_TOOLS[2]


def with_body(requests: list[Request], body: str) -> list[Request]:
    return [replace(request, body=body) for request in requests]


def one_site(rig: Rig, path: str = "/one") -> tuple[Server, list[Request]]:
    return rig.gateway({"one": {"url": rig.site.url + path}})


@dataclass
class Costs:
    """Microseconds of CPU per call, for each contender and round."""

    rounds: dict[str, list[float]]

    def median(self, name: str) -> float:
        return statistics.median(self.rounds[name])

    def ratio(self, name: str, other: str) -> float:
        """Taken round by round, since the machine's speed drifts between them."""
        return statistics.median(a / b for a, b in zip(self.rounds[name], self.rounds[other], strict=True))

    def describe(self, name: str, other: str) -> str:
        return f"{self.median(name):.0f} µs, {self.ratio(name, other):.2f}× `{other}` ({self.median(other):.0f} µs)"

    def row(self, name: str, other: str, limit: float) -> tuple[str, str, str, bool]:
        return (
            f"CPU per warm {name}",
            self.describe(name, other),
            f"{limit}×",
            self.ratio(name, other) <= limit,
        )


def compare(rig: Rig, contenders: dict[str, tuple[Server, list[Request]]]) -> Costs:
    """The contenders take turns, so that a noisy moment hits them alike."""
    samples = {name: [] for name in contenders}
    for server, requests in contenders.values():
        rig.load(server, requests, 3 * SECONDS)  # To warm up.
    for _ in range(ROUNDS):
        for name, (server, requests) in contenders.items():
            samples[name].append(rig.load(server, requests, SECONDS)[1])
    for name, values in samples.items():
        print(f"  {name}: {' '.join(f'{value:.0f}' for value in values)} µs", file=sys.stderr)
    return Costs(samples)


def calls(rig: Rig, _):
    gateway, grant = one_site(rig)
    plain = [Request("/mcp", "none", execute("shop/read"))]
    cpu = compare(
        rig,
        {
            "bare": (rig.contender(sys.executable, "passthrough"), plain),
            "read": (gateway, with_body(grant, execute("shop/read"))),
            "write": (gateway, with_body(grant, execute("shop/write"))),
        },
    )
    yield cpu.row("read", "bare", READ_TARGET)
    yield cpu.row("write", "bare", WRITE_TARGET)


def other_reads(rig: Rig, fastmcp_python: str):
    gateway, (own, _, member) = rig.gateway({"one": {"url": f"{rig.site.url}/one"}}, staff=True)
    grant, on_site = [own], call(EXECUTE, site="one", ability_name="shop/read", parameters={})
    plain = [Request("/mcp", "none", execute("shop/read"))]
    cpu = compare(
        rig,
        {
            "bare": (rig.contender(sys.executable, "passthrough"), plain),
            "read": (gateway, with_body(grant, execute("shop/read"))),
            "staff read": (gateway, with_body([member], on_site)),
            "promoted read": (gateway, with_body(grant, call("shop-read"))),
            "fastmcp": (rig.contender(fastmcp_python, "fastmcp_proxy"), plain),
        },
    )
    yield cpu.row("promoted read", "bare", READ_TARGET)
    yield cpu.row("staff read", "read", 1.1)
    share = cpu.ratio("fastmcp", "read")
    yield "Read against FastMCP", f"1/{share:.0f} of its {cpu.median('fastmcp'):.0f} µs", "1/10", share >= 10


def session(rig: Rig, _):
    async def median_milliseconds(url: str, token: str) -> float:
        samples = []
        async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, trust_env=False) as http:
            for _ in range(21):
                started = time.perf_counter()
                async with Client(streamable_http_client(url, http_client=http), mode="legacy") as client:
                    await client.list_tools()
                    result = await client.call_tool(EXECUTE, {"ability_name": "shop/read", "parameters": {}})
                    samples.append(time.perf_counter() - started)
                assert MARKER in result.content[0].text
        return statistics.median(samples[1:]) * 1000

    gateway, (grant,) = one_site(rig, "/slow")
    direct = asyncio.run(median_milliseconds(f"{rig.site.url}/slow/mcp", "none"))
    through = asyncio.run(median_milliseconds(gateway.url + grant.path, grant.token))
    result = f"{through:.0f} ms against {direct:.0f} ms directly, {direct / through:.1f}× faster"
    yield "Connect, list and one call", result, "2×", direct / through >= 2


def fleet(rig: Rig, _):
    contacts = Request("/requests").send(rig.site)
    gateway, grants = rig.gateway({f"s{n}": {"url": f"{rig.site.url}/s{n}"} for n in range(1000)}, 10)
    Request("/readyz").send(gateway)
    untouched = Request("/requests").send(rig.site) == contacts
    result = f"{gateway.seconds_to_ready:.1f} s, {'no' if untouched else 'a'} site contacted"
    yield "1,000 sites, 10,000 grants: ready", result, "3 s", gateway.seconds_to_ready < 3 and untouched
    everyone = with_body(grants, execute("shop/read"))
    for request in everyone:
        assert MARKER.encode() in request.send(gateway)
    single, grant = one_site(rig)
    cpu = compare(
        rig, {"one site": (single, with_body(grant, execute("shop/read"))), "fleet": (gateway, everyone)}
    )
    peak = gateway.megabytes("VmHWM")
    yield "The same, all grants in use: memory", f"{peak:.0f} MB at its peak", "200 MB", peak < 200
    yield (
        "The same: CPU per call",
        cpu.describe("fleet", "one site"),
        "1.2×",
        cpu.ratio("fleet", "one site") <= 1.2,
    )


def large_reply(rig: Rig, _):
    gateway, (grant,) = one_site(rig)
    replace(grant, body=execute("shop/read")).send(gateway)
    before, by_size = gateway.megabytes(), {1: [], 3: [], 10: []}
    for _ in range(ROUNDS):
        for megabytes, samples in by_size.items():
            started = time.perf_counter()
            reply = replace(grant, body=execute("shop/read", size=megabytes * 10**6)).send(gateway)
            samples.append((time.perf_counter() - started) * 1000 / (len(reply) / 1e6))
            assert len(reply) >= megabytes * 10**6 and MARKER.encode() in reply
    per_megabyte = {megabytes: statistics.median(samples) for megabytes, samples in by_size.items()}
    growth = gateway.megabytes("VmHWM") - before
    factor = growth / (len(reply) / 1e6)
    yield "10 MB reply: peak memory", f"+{growth:.0f} MB, {factor:.1f}× its size", "10×", factor <= 10
    result = ", ".join(f"{value:.0f}" for value in per_megabyte.values()) + " ms per MB"
    yield (
        "1, 3 and 10 MB replies: time",
        result,
        "linear (within 1.5×)",
        per_megabyte[10] <= 1.5 * per_megabyte[1],
    )


def endurance(rig: Rig, _):
    gateway, grant = one_site(rig)
    mixed = with_body(grant, execute("shop/read")) * 9 + with_body(grant, execute("shop/write"))
    rig.load(gateway, mixed, 10)
    before, done = gateway.megabytes(), 0
    while done < 200_000:
        done += rig.load(gateway, mixed, 10)[0]
    after = gateway.megabytes()
    yield (
        f"Memory over {done:,} calls",
        f"{before:.1f} to {after:.1f} MB",
        "flat (within 2 MB)",
        after - before < 2,
    )


def sidecar(rig: Rig, _):
    gateway, _ = rig.gateway({"one": {"url": "https://one.example", "sidecar": {"upstream": rig.site.url}}})
    page = [Request("/page", host="one.example")]
    cpu = compare(
        rig, {"bare": (rig.contender(sys.executable, "passthrough"), page), "sidecar": (gateway, page)}
    )
    yield (
        "Sidecar, a 50 KB page",
        cpu.describe("sidecar", "bare"),
        "1.5×",
        cpu.ratio("sidecar", "bare") <= 1.5,
    )


MEASURES = {
    each.__name__: each
    for each in (
        calls,
        other_reads,
        session,
        fleet,
        staff_fleet,
        rollout,
        large_reply,
        large_requests,
        large_content,
        endurance,
        sidecar,
        console,
        jobs,
        round_trips,
        large_jobs,
        many_items,
        companion,
    )
}
