"""One replace on 500 enrolled sites, from the proposals through the approval on its page to the last site."""

import asyncio
import sys
import time
from collections.abc import Iterator
from functools import partial

import yaml

from benchmarks.fleet import SITES, enrol_all, timed
from benchmarks.rig import CORES, Rig, free_port
from tests.support.browser import Browser

_REPLACE = {"replace": [{"old": "Call 555 0100", "new": "Call 555 0199"}], "types": ["post"]}


def rollout(rig: Rig, _: str) -> Iterator[tuple[str, str, str, bool]]:
    port = free_port()
    mock = rig.start([sys.executable, "-m", "benchmarks.fleet_sites", port], port, CORES[-1])
    port, path = free_port(), rig.folder / "rollout.yaml"
    settings = {
        "listen": f"127.0.0.1:{port}",
        "staff": {"sign_in": {"site": "agency"}, "members": [{"user": "admin", "sites": ["s*"]}]},
        "sites": {f"s{n}": {"url": f"{mock.url}/s{n}"} for n in range(SITES)},
    }
    settings["sites"]["agency"] = {"url": f"{mock.url}/s{SITES}"}
    path.write_text(yaml.safe_dump(settings))
    token = asyncio.run(enrol_all(path, "admin"))
    server = rig.start([sys.executable, "-m", "gateway", "serve", "--config", path], port)
    ask, changes, seconds = partial(timed, server, token), {}, 0.0
    while left := [f"s{n}" for n in range(SITES) if f"s{n}" not in changes]:
        more, reply = ask("lit-fleet-call", sites=left, tool="lit-content-replace", arguments=_REPLACE)
        changes |= {each["site"]: each["result"]["change"] for each in reply["results"] if "result" in each}
        if (seconds := seconds + more) > 300:
            raise SystemExit(f"Only {len(changes)} sites have a proposal: {reply['results'][-1]}")
    yield (
        f"{SITES} sites: a member's first proposals, which make their accounts",
        f"{seconds:.1f} s",
        "none",
        True,
    )

    started = time.perf_counter()
    _, reply = ask(
        "lit-fleet-apply", changes=[{"site": site, "change": each} for site, each in changes.items()]
    )
    opening, approving = asyncio.run(_approve(reply["review_url"]))
    yield "Opening the rollout's page; approving it", f"{opening:.1f} s; {approving:.1f} s", "none", True
    while reply["state"] in ("waiting", "running") and time.perf_counter() < started + 900:
        _, reply = ask("lit-fleet-apply", rollout=reply["rollout"], wait=40)
    seconds, seen = (
        time.perf_counter() - started,
        sum(each.get("visitors") == "seen" for each in reply["sites"]),
    )
    if (reply["state"], seen) != ("done", SITES):
        raise SystemExit(f"It is {reply['state']}, and seen on {seen} sites: {reply['counts']}")
    yield "From asking until visitors see it on the last site", f"{seconds:.0f} s", "300 s", seconds < 300
    peak = server.megabytes("VmHWM")
    yield "Peak memory through all that", f"{peak:.0f} MB", "250 MB", peak < 250


async def _approve(url: str) -> tuple[float, float]:
    browser = Browser()
    async with browser.http:
        await browser.submit(await browser.open(url), login="admin", password="secret")
        started = time.perf_counter()
        page, opened = await browser.open(url), time.perf_counter()
        if (await browser.submit(page, containing="decision", decision="approve")).status != 303:
            raise SystemExit("The approval was refused.")
        return opened - started, time.perf_counter() - opened
