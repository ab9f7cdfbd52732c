"""lit-fleet-apply and its page."""

import asyncio
import shutil

import pytest
from aiohttp import web

from gateway.access import housekeeping
from gateway.common import clock
from gateway.common.levels import Level
from tests.support import wordpress
from tests.support.agency import connect_account, enrol, staff_pages, token_client
from tests.support.client import fetch
from tests.support.hub import STAFF
from tests.support.net import until
from tests.support.rollout import act, decide, proposals, reaches, states


def rewrite(site):
    site.posts[1]["content"] = "<p>Closed for good</p>"


def hold_writes(site):
    """The site stores them, and answers when the returned event is set."""
    go_on = asyncio.Event()

    async def intercept(request, php):
        reply = await php()
        if request.method == "POST" and "pages" in request.path_qs:
            site.is_reached = True
            await go_on.wait()
        return reply

    site.intercept, site.is_reached = intercept, False
    return go_on


async def test_one_approval_covers_all_and_the_rest_waits_for_the_first(new_fleet):
    fleet = await new_fleet("abcde")
    member, go_on = fleet.member, hold_writes(fleet.sites["b"])
    rollout = await fleet.ask(first=2)
    assert (rollout["state"], rollout["counts"]) == ("waiting", {"proposed": 5})
    assert await fleet.ask(first=2) == rollout
    assert (
        await member.code("lit-fleet-apply", rollout=rollout["rollout"], action="continue") == "lit_conflict"
    )
    waiting = await fleet.pages.open(f"{fleet.hub.url}/staff/waiting")
    assert f"/staff/rollouts/{rollout['rollout']}" in waiting.text
    page = await fleet.pages.open(rollout["review_url"])
    assert "The same on 5 websites" in page.text and "New hours" in page.text and fleet.written() == ""
    await until(lambda: fleet.told)
    taps = [fleet.pages.submit(page, containing="decision", decision="approve") for _ in range(2)]
    assert [each.status for each in await asyncio.gather(*taps)] == [303, 303]
    await reaches(member, rollout, "running", "applied applying scheduled scheduled scheduled")
    held = fleet.changes[2]
    assert await member.code("lit-changes-apply", **held) == "lit_conflict"
    assert (
        "when its turn comes"
        in (await fleet.pages.open(f"{fleet.hub.url}/staff/changes/{held['change']}")).text
    )
    assert (await fleet.pages.open(f"{fleet.hub.url}/staff/history")).status == 200
    await member.data("lit-changes-cancel", **fleet.changes[3])
    go_on.set()
    done = await reaches(member, rollout, "done", "applied applied applied cancelled applied")
    assert fleet.written() == "abce" and done["sites"][0]["visitors"] == "seen"
    assert [(each["title"], each["message"].split()[-1]) for each in fleet.told] == [
        ("A rollout waits for approval", rollout["review_url"])
    ]
    await member.data("lit-content-undo", **held)
    assert fleet.written() == "abe"


async def test_it_stops_at_a_site_that_fails_and_is_continued_or_cancelled(new_fleet):
    fleet = await new_fleet("abcde")
    member, rollout = fleet.member, await fleet.ask()
    rewrite(fleet.sites["a"])
    rewrite(fleet.sites["c"])
    await decide(fleet.pages, rollout)
    stopped = await reaches(member, rollout, "stopped", "failed" + " scheduled" * 4)
    assert stopped["stopped_at"] == ["a"] and fleet.written() == ""
    await until(lambda: any(each["title"] == "A rollout has stopped" for each in fleet.told))
    page = await fleet.pages.open(rollout["review_url"])
    await fleet.pages.submit(page, containing="decision", decision="continue", shown="")
    # A page from before `a` failed does not cover it.
    assert (await act(member, rollout))["stopped_at"] == ["a"]
    await decide(fleet.pages, rollout, "continue")
    stopped = await reaches(member, rollout, "stopped", "failed applied failed scheduled scheduled")
    assert stopped["stopped_at"] == ["c"]
    cancelled = await act(member, rollout, "cancel")
    assert (cancelled["state"], states(cancelled)) == (
        "cancelled",
        "failed applied failed cancelled cancelled",
    )
    assert fleet.written() == "b"


async def test_it_stops_where_the_page_is_down_afterwards(new_fleet):
    fleet = await new_fleet("ab")

    async def broken(request, php):
        is_visitor = "Authorization" not in request.headers and "p" in request.query
        return web.Response(status=500) if is_visitor and fleet.written() else await php()

    fleet.sites["a"].intercept = broken
    await decide(fleet.pages, rollout := await fleet.ask())
    await reaches(fleet.member, rollout, "stopped", "applied scheduled")
    await act(fleet.member, rollout, "continue")
    await reaches(fleet.member, rollout, "done", "applied applied")


async def test_a_sites_own_review_binds_and_its_approval_does_not_jump_the_queue(new_fleet):
    fleet = await new_fleet("abcd", {"b": {"access": "review"}})
    hub, member, rollout = fleet.hub, fleet.member, await fleet.ask()
    go_on, page = hold_writes(fleet.sites["a"]), await fleet.pages.open(rollout["review_url"])
    assert "own reviewers are asked" in page.text
    await fleet.pages.submit(page, containing="decision", decision="approve", shown="0,1,2,3")
    now = await reaches(member, rollout, "running", "applying waiting scheduled scheduled")
    await hub.reconfigure("c", access="review")

    async def approve_on(name, url):
        owner = await hub.portal(fleet.sites[name], site=name)
        await owner.submit(await owner.open(url), containing='name="decision"', decision="approve")

    assert f"{hub.url}/sites/b/changes/" in now["sites"][1]["review_url"]
    await approve_on("b", now["sites"][1]["review_url"])
    assert states(await act(member, rollout)) == "applying scheduled scheduled scheduled"
    go_on.set()
    now = await reaches(member, rollout, "running", "applied applied waiting applied")
    assert fleet.written() == "abd"
    await approve_on("c", now["sites"][2]["review_url"])
    await reaches(member, rollout, "done", "applied applied applied applied")


async def test_an_approval_covers_only_what_its_page_has_shown(new_fleet, travel):
    fleet = await new_fleet()
    rollout = await fleet.ask()
    await fleet.member.data("lit-changes-apply", **fleet.changes[0])
    fleet.sites["c"].fault = "fatal"
    travel(61)
    page = await fleet.pages.open(rollout["review_url"])
    assert "no longer a proposal" in page.text and "could not read it" in page.text
    fleet.sites["c"].fault = None
    await fleet.pages.submit(page, containing="decision", decision="approve")
    await reaches(fleet.member, rollout, "running", "applied applied waiting")
    await decide(fleet.pages, rollout, "cancel")
    assert states(await act(fleet.member, rollout)) == "applied applied cancelled"


async def test_a_guarded_change_is_named_on_the_page_and_covered(new_fleet):
    fleet = await new_fleet("ab")
    page = {"type": "page", "title": "Chat", "content": '<script src="https://chat.example/a.js"></script>'}
    changes = await proposals(fleet.member, "ab", "lit-content-create", **page, propose=True)
    rollout = await fleet.member.data("lit-fleet-apply", changes=changes)
    shown = (await fleet.pages.open(rollout["review_url"])).text
    assert "Why a person has to decide" in shown and shown.count('<section class="item"') == 1
    assert "chat.example" in shown and "<script src" not in shown
    await decide(fleet.pages, rollout)
    await reaches(fleet.member, rollout, "done", "applied applied")


async def test_only_a_member_who_approves_on_all_its_sites_decides(new_fleet):
    fleet = await new_fleet("ab")
    hub, rollout = fleet.hub, await fleet.ask()
    own_page = await fleet.pages.open(rollout["review_url"])
    lee, browser = await hub.connect(STAFF, "editor"), await staff_pages(hub, fleet.agency, "editor")
    for name, site in fleet.sites.items():
        await connect_account(hub, browser, name, site, "editor")
    assert (await lee.error("lit-fleet-apply", changes=fleet.changes))["fields"].keys() == {"a", "b"}
    for rules in ({}, {"approves": "all", "sites": ["a"]}):
        fleet.members[1].update(rules)
        await hub.reconfigure()
        assert (await browser.open(rollout["review_url"])).status == 404
        assert (
            await lee.code("lit-fleet-apply", rollout=rollout["rollout"], action="cancel") == "lit_not_found"
        )
    fleet.members[0]["approves"], fleet.members[1]["sites"] = "none", ["*"]
    await hub.reconfigure()
    for decision in ("approve", "reject"):
        assert (await fleet.pages.submit(own_page, containing="decision", decision=decision)).status == 403
    assert (await fleet.pages.open(rollout["review_url"], "POST", data={"decision": "cancel"})).status == 403
    await decide(browser, rollout)
    await reaches(fleet.member, rollout, "done", "applied applied")
    assert (await fleet.member.data("lit-changes-get", **fleet.changes[0]))["decided_by"] == "editor"


async def test_bad_input_and_narrow_rights_are_refused_with_their_cause(new_fleet):
    fleet = await new_fleet("ab", {"b": {"abilities": {"deny": ["lit/fleet-apply"]}}})
    member, (a, b) = fleet.member, fleet.changes
    link = await member.data("lit-media-upload", site="a", filename="logo.png", alt="", propose=True)
    cases = [
        ({"changes": [a | {"change": link["change"]}]}, "a", "not been uploaded"),
        ({}, "changes", "is needed"),
        ({"changes": [a], "rollout": "x"}, "changes", "not both"),
        ({"changes": [a], "action": "cancel"}, "action", "needs `rollout`"),
        ({"changes": [a, a]}, "changes", "more than once"),
        ({"changes": [a | {"change": b["change"]}]}, "a", "no such open proposal"),
        ({"changes": [a | {"site": "nowhere"}]}, "nowhere", "no site"),
        ({"changes": [a, b]}, "b", "bars lit/fleet-apply"),
        ({"changes": [a], "at": "2099-01-01 02:00"}, "at", "UTC offset"),
        ({"changes": [a], "at": "tonight"}, "at", "UTC offset"),
        ({"changes": [a], "at": "0001-01-01T02:00+09:00"}, "at", "in the past"),
        ({"changes": [a], "at": "9999-12-31T23:00-09:00"}, "at", "days ahead"),
    ]
    for arguments, field, cause in cases:
        assert cause in (await member.error("lit-fleet-apply", **arguments))["fields"][field], arguments
    rollout = await member.data("lit-fleet-apply", changes=[a])
    reader = await token_client(fleet.hub, "admin", Level.READ)
    assert "read-only" in (await reader.error("lit-fleet-apply", changes=[a]))["fields"]["a"]
    assert (
        await reader.code("lit-fleet-apply", rollout=rollout["rollout"], action="cancel") == "lit_forbidden"
    )
    assert states(await act(member, rollout, "cancel")) == "proposed"
    await decide(fleet.pages, rollout := await member.data("lit-fleet-apply", changes=[a]), "reject")
    await reaches(member, rollout, "rejected", "cancelled")
    assert fleet.written() == ""


async def test_night_work_that_waits_for_a_reviewer_does_not_go_on_by_day(new_fleet, travel):
    fleet = await new_fleet("ab", {"a": {"access": "review"}})
    await decide(fleet.pages, rollout := await fleet.ask(at=clock.iso(clock.now() + 60)))
    for seconds, state in ((61, "running"), (2000, "running"), (2000, "stopped")):
        travel(seconds)
        await fleet.hub.gateway.rollouts.run_due()
        await reaches(await token_client(fleet.hub, "admin"), rollout, state, "waiting scheduled")


@pytest.mark.parametrize(("late", "state"), [(5, "done"), (7200, "stopped")])
async def test_it_runs_at_its_time_but_not_hours_later(new_fleet, travel, late, state):
    fleet = await new_fleet("ab", undo_retention="1d")
    hub, days = fleet.hub, 10 * 86400  # Past the proposals' own life.
    await decide(fleet.pages, rollout := await fleet.ask(at=clock.iso(clock.now() + days)))
    travel(days - 600)
    await housekeeping.forget_old_records(hub.gateway.store, hub.gateway.fleet.config)
    await hub.gateway.rollouts.run_due()
    member = await token_client(hub, "admin")
    assert (await act(member, rollout))["state"] == "scheduled" and fleet.written() == ""
    travel(600 + late)
    await reaches(member, rollout, state)
    assert fleet.written() == ("ab" if state == "done" else "")
    if state == "stopped":
        travel(8 * 86400)
        await reaches(await token_client(hub, "admin"), rollout, "expired", "cancelled cancelled")


async def test_it_ends_with_the_connection_that_asked(new_fleet):
    fleet = await new_fleet("ab")
    await decide(fleet.pages, rollout := await fleet.ask(at=clock.iso(clock.now() + 600)))
    connections = await fleet.pages.open(f"{fleet.hub.url}/staff/connections")
    assert (await fleet.pages.submit(connections, containing="Disconnect")).status == 303
    assert states(await act(await token_client(fleet.hub, "admin"), rollout)) == "failed failed"


async def test_another_replica_goes_on_after_a_kill_and_each_site_is_written_once(
    new_fleet, new_hub, new_postgresql_database
):
    fleet = await new_fleet("abcdef", in_process=False, database_url=new_postgresql_database())
    hub, go_on = fleet.hub, hold_writes(fleet.sites["b"])
    await decide(fleet.pages, rollout := await fleet.ask())
    await until(lambda: fleet.sites["b"].is_reached)
    settings = {key: value for key, value in hub.settings.items() if key != "listen"}
    await new_hub(**settings).spawn()
    await hub.kill()
    go_on.set()
    await hub.spawn()
    await reaches(fleet.member, rollout, "done", seconds=90)
    writes = [
        sum(each.method == "POST" and "pages" in each.route for each in site.seen)
        for site in fleet.sites.values()
    ]
    assert fleet.written() == "abcdef" and writes == [1] * 6


@pytest.fixture(scope="module")
def cached(new_wp):
    site = new_wp(plugins=[wordpress.HERE / "plugins" / "page-cache.php"])
    (site.root / "wp-content" / "cache-mode").write_text("closed")
    return site


async def test_a_page_goes_onto_real_sites_and_a_stale_cache_stops_it(new_hub, site, cached, choir, wp, http):
    sites = {"cached": cached, "choir": choir, "bakery": wp}
    entries = {"agency": {"url": site.url}} | {name: {"url": each.url} for name, each in sites.items()}
    staff = {
        "sign_in": {"site": "agency"},
        "members": [{"user": "admin", "sites": ["*"], "email": "roll@agency.example"}],
    }
    hub = await new_hub(entries, staff=staff).start()
    for name, each in sites.items():
        await enrol(hub, name, each)
    member, pages = await hub.connect(STAFF, "admin"), await staff_pages(hub, site, "admin")

    async def shown():
        return [
            "We keep no data" in (await fetch(http, "GET", f"{each.url}/your-data/")).text
            for each in sites.values()
        ]

    assert await shown() == [False] * 3
    page = {"type": "page", "title": "Your data", "slug": "your-data", "markdown": "We keep no data."}
    steps = [
        {"tool": "lit-content-create", "arguments": page},
        {
            "tool": "lit-content-set-status",
            "arguments": {"type": "page", "id": {"$step": 0}, "status": "publish"},
        },
    ]
    rollout = await member.data(
        "lit-fleet-apply", changes=await proposals(member, sites, "lit-changes-propose", steps=steps)
    )
    assert "The same on 3 websites" in (await pages.open(rollout["review_url"])).text
    await decide(pages, rollout)
    stopped = await reaches(member, rollout, "stopped", "applied scheduled scheduled")
    assert stopped["sites"][0]["visitors"] == "not_seen" and await shown() == [False] * 3
    shutil.rmtree(cached.root / "wp-content" / "page-cache")
    await act(member, rollout, "continue")
    await reaches(member, rollout, "done", "applied applied applied")
    assert await shown() == [True] * 3
