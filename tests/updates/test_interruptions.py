"""However an update is cut off, the site ends on a working version, and the history says which."""

import sys

import aiohttp
import pytest
from aiohttp import web

from tests.real.helpers import in_state
from tests.real.relay import Relay
from tests.support import releases as made
from tests.support.net import until
from tests.support.releases import FATAL, PLUGIN, plugin
from tests.updates.conftest import UNATTENDED, connect

# As released, but for how long it waits for a dead process's locks.
_HURRIED = """from gateway.store import leases; leases.LEASE_SECONDS = 2
from gateway.cli.main import main; main()"""


async def step_of(request):
    if b"lit_rescue" in (body := await request.read()):
        return "probe" if body.endswith(b"=probe") else "rescue"
    return request.query.get("rest_route", "").removeprefix("/lit/v1/").removeprefix("updates/")


@pytest.fixture
async def relay(wp, http, serve):
    relay = Relay(wp, http)
    relay.url = await serve(relay.handle)
    return relay


@pytest.mark.parametrize(
    ("code", "steps", "state", "version"),
    [
        ("", [("prepare", True), ("install", False), ("accept", False), ("accept", True)], "applied", "2.0"),
        (FATAL, [("install", True), ("rescue", True), ("install", True), ("caches", True)], "failed", "1.0"),
    ],
    ids=["good", "bad"],
)
async def test_after_kill_of_the_gateway_at_each_step_the_site_works_and_the_history_is_true(
    new_hub, relay, releases, wp, http, code, steps, state, version
):
    hub = new_hub({"bakery": {"url": relay.url, **UNATTENDED}})
    command = [sys.executable, "-c", _HURRIED, "serve", "--config", hub.path]
    client = await connect(await hub.spawn(command), wp)
    item, to_come = releases.offer(PLUGIN, "2.0", plugin("2.0", code)), list(steps)
    change = await client.data("lit-updates-apply", items=[item], propose=True)

    async def strike(request, forward):
        if not to_come or to_come[0][0] != await step_of(request):
            return await forward()
        if to_come.pop(0)[1]:
            await forward()
        hub.process.kill()
        return web.Response(status=502)

    relay.intercept = strike
    with pytest.raises(aiohttp.ClientError):
        await client.call("lit-changes-apply", change=change["change"])
    for _ in steps:
        await until(lambda: hub.process.returncode is not None, 60)
        assert not list(wp.root.glob(".maintenance"))
        await hub.spawn(command)
    await until(lambda: not releases.leftovers(), 60)
    ended = await in_state(client, change, "applied", "failed")
    assert not to_come and ended["state"] == state, ended
    assert "was interrupted, and the site kept version 1.0" in " ".join(ended["warnings"])
    assert await releases.running(http) == (version, "1.0") and not releases.leftovers()


async def test_a_second_attempt_does_not_take_the_first_ones_damage_for_usual(
    hub_for, relay, releases, wp, must_use
):
    client = await connect(await hub_for(relay, **UNATTENDED), wp)

    async def lose_the_reply(request, forward):
        step, reply = await step_of(request), await forward()
        if step != "install":
            return reply
        relay.intercept = None
        must_use(f"add_action('wp', fn () => is_page('order') && {FATAL[:-1]});")  # As a migration might.
        return web.Response(status=502)

    relay.intercept, before = lose_the_reply, releases.files()
    await client.call("lit-updates-apply", items=[releases.offer(PLUGIN, "2.0", plugin("2.0"))])
    (change,) = (await client.data("lit-changes-list", limit=1))["changes"]
    ended = await in_state(client, change, "applied", "failed")
    assert "a page no longer works" in " ".join(ended["warnings"]) and releases.files() == before


async def test_a_version_that_was_installed_meanwhile_is_not_reported_as_put_back(
    hub_for, relay, releases, wp
):
    client = await connect(await hub_for(relay, **UNATTENDED), wp)

    async def install_after_the_rescue(request, forward):
        step, reply = await step_of(request), await forward()
        if step != "rescue":
            return reply
        relay.intercept = None
        releases.install(PLUGIN, plugin("2.0"))
        return web.Response(status=502)

    relay.intercept = install_after_the_rescue
    await client.call("lit-updates-apply", items=[releases.offer(PLUGIN, "2.0", plugin("2.0", FATAL))])
    (change,) = (await client.data("lit-changes-list", limit=1))["changes"]
    said = " ".join((await in_state(client, change, "unknown"))["warnings"])
    assert "now has version 2.0" in said and "was put back" not in said


async def test_a_lost_reply_and_a_rescue_that_fails_at_first_leave_nothing_open(
    hub_for, relay, releases, wp, http
):
    client = await connect(await hub_for(relay, **UNATTENDED), wp)
    lost = {"rescue": 4, "accept": 1}

    async def lose(request, forward):
        if not lost.get(step := await step_of(request)):
            return await forward()
        lost[step] -= 1
        if step == "accept":
            await forward()
        return web.Response(status=502)

    relay.intercept = lose
    change = await client.data(
        "lit-updates-apply", items=[releases.offer(PLUGIN, "2.0", plugin("2.0", FATAL))], propose=True
    )
    assert await client.code("lit-changes-apply", change=change["change"]) == "lit_outcome_unknown"
    await until(lambda: not releases.leftovers(), 60)
    assert "was put back" in " ".join((await in_state(client, change, "failed"))["warnings"])

    change = await client.data("lit-updates-apply", items=[releases.offer(PLUGIN, "2.1", plugin("2.1"))])
    assert change["state"] == "applied" and await releases.running(http) == ("2.1", "1.0")
    assert not any(lost.values())


async def test_after_kill_of_php_while_files_are_moved_the_site_works(new_wp, hub_for, serve, http):
    # PHP's server does not replace a process, so this takes a site of its own.
    wp = made.furnish(new_wp(plugins=[made.SOURCES], companion=True))
    releases = made.Releases(wp)
    releases.url = await serve(releases.handle)
    client, kill = await connect(await hub_for(wp, **UNATTENDED), wp), releases.content / "kill"
    for moment, version, code, state, running in (
        ("after .*/old$", "2.0", "", "applied", "2.0"),  # The plugin has no folder then.
        ("after .*/new .*/oven$", "3.0", FATAL, "failed", "2.0"),
        ("before .*/old .*/oven$", "4.0", FATAL, "failed", "2.0"),  # In the rescue.
        ("after .*/packed.php ", "5.0", "", "applied", "5.0"),
    ):
        kill.write_text(moment)
        item = releases.offer(PLUGIN, version, plugin(version, code))
        change = await client.data("lit-updates-apply", items=[item], propose=True)
        await client.call("lit-changes-apply", change=change["change"])
        ended = await in_state(client, change, "applied", "failed")
        assert not kill.exists() and ended["state"] == state, (moment, ended)
        assert await releases.running(http) == (running, "1.0") and not releases.leftovers()
