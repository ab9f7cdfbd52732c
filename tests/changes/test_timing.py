"""Changes with `at` and `until`, on real WordPress."""

import contextlib
import os

import pytest

from gateway.common import clock
from tests.pages.test_review import decide
from tests.real.helpers import apply, in_state, page, paragraphs, read_change, set_status, undo, update, visit
from tests.support.net import until

DAY = 86400
BANNER = [{"add": paragraphs("Closed on Monday"), "before": "1"}]


def ahead(seconds):
    return clock.iso(clock.now() + seconds)


async def stored(hub, change):
    return await hub.gateway.changes.records.load(change["change"])


async def reaches(hub, change, **values):
    async def has_them():
        record = await stored(hub, change)
        return all(getattr(record, name) == value for name, value in values.items())

    await until(has_them, 60)


async def test_an_approved_banner_comes_and_goes_across_restarts_and_a_lapse_of_its_grant(
    new_hub, wp, travel
):
    page_id, sites = (
        page(wp, content=paragraphs("Bread", "Cake")),
        {"bakery": {"url": wp.url, "access": "review"}},
    )

    @contextlib.asynccontextmanager
    async def running():
        hub = new_hub(sites)
        async with contextlib.AsyncExitStack() as hub.stack:
            yield await hub.start()

    async with running() as hub:
        client, reviewer = await hub.connect(), await hub.portal(wp)
        change = await update(client, "page", page_id, blocks=BANNER, propose=True)
        times = {"at": ahead(100 * DAY), "until": ahead(200 * DAY)}
        assert (
            await client.code("lit-changes-apply", change=change["change"], **times) == "lit_needs_approval"
        )
        await decide(reviewer, await reviewer.open(change["review_url"]))
        scheduled, link = await read_change(client, change), change["items"][0]["link"]
        assert scheduled.items() >= (times | {"state": "scheduled"}).items()
    travel(100 * DAY - 60)
    async with running() as hub:
        assert (await stored(hub, change)).state == "scheduled"
        assert "Closed on Monday" not in await visit(hub, link)
        travel(60)
        await reaches(hub, change, state="applied")
        assert "Closed on Monday" in await visit(hub, link)
    wp.save_post(ID=page_id, post_content=paragraphs("Closed on Monday", "Bread", "Pie"))
    travel(100 * DAY)
    async with running() as hub:
        await reaches(hub, change, state="undone")
        assert wp.post(page_id)["post_content"] == paragraphs("Bread", "Pie")

        async def has_no_grant():
            return not await hub.gateway.revocation.find()

        await until(has_no_grant)


async def test_a_time_that_cannot_be_kept_is_refused_with_its_cause(hub_for, new_wp):
    wp = new_wp()
    wp.php("update_option('timezone_string', 'Europe/Berlin');")
    hub = await hub_for(wp)
    client = await hub.connect()
    change = (await update(client, "page", page(wp), title="New", propose=True))["change"]
    skipped = wp.php(
        """$changes = (new DateTimeZone('Europe/Berlin'))->getTransitions(time() + 86400, time() + 390 * 86400);
        return gmdate('Y-m-d', current(array_filter(array_slice($changes, 1), fn ($each) => $each['isdst']))['ts']);"""
    )
    for times, cause in [
        ({"at": "2020-01-01 10:00"}, "in the past"),
        ({"until": f"{skipped} 02:30"}, "clocks go forward"),
        ({"at": ahead(120), "until": ahead(60)}, "after `at`"),
        ({"at": "tomorrow"}, "a day and a time"),
        ({"at": ahead(500 * DAY)}, "400 days"),
    ]:
        assert cause in (await client.error("lit-changes-apply", change=change, **times))["message"]
    scheduled = await client.data("lit-changes-apply", change=change, at=f"{skipped} 12:00")
    assert (scheduled["state"], scheduled["at"]) == ("scheduled", f"{skipped}T10:00:00Z")
    assert (await client.data("lit-changes-cancel", change=change))["state"] == "cancelled"


@pytest.mark.parametrize("obstacle", ["edit", "level", "role"])
async def test_a_scheduled_change_is_checked_again_and_its_failure_is_told(
    hub_for, wp, travel, channel, obstacle
):
    hub, page_id, login = await hub_for(wp, notify=channel.url), page(wp), wp.add_user("administrator")
    client = await hub.connect(user=login)
    change = await apply(
        client, await update(client, "page", page_id, title="New", propose=True), at=ahead(600)
    )
    if obstacle == "edit":
        wp.save_post(ID=page_id, post_title="Theirs")
    elif obstacle == "level":
        await hub.reconfigure("bakery", access="review")
    else:
        wp.set_role(login, "editor")
    travel(600)
    await reaches(hub, change, state="failed")
    await until(lambda: channel.titles)
    assert "could not run" in channel.titles[0] and (await stored(hub, change)).alerted_at
    assert wp.post(page_id)["post_title"] != "New"


async def test_what_an_until_cannot_take_back_is_due_and_the_rest_goes(hub_for, wp, travel, channel):
    hub, word = await hub_for(wp, notify=channel.url), os.urandom(4).hex()
    client, ids = await hub.connect(), [page(wp, content=word) for _ in range(2)]
    items = [{"type": "page", "id": each} for each in ids]
    proposal = await client.data("lit-content-replace", replace=[{"old": word, "new": "Sale"}], items=items)
    await apply(client, proposal, until=ahead(600))
    wp.save_post(ID=ids[0], post_content="Big sale")
    travel(600)
    await until(lambda: channel.titles)
    change = await read_change(client, proposal)
    assert (change["state"], change["due"], "taken back" in channel.titles[0]) == ("partial", True, True)
    assert [wp.post(each)["post_content"] for each in ids] == ["Big sale", word]
    assert "due" not in await client.data("lit-changes-cancel", change=change["change"])


async def test_an_until_publishes_nothing_that_was_written_meanwhile(hub, wp, travel):
    client, page_id = await hub.connect(), page(wp)
    change = await apply(
        client, await set_status(client, "page", page_id, "draft", propose=True), until=ahead(600)
    )
    wp.save_post(ID=page_id, post_content="Half done")
    travel(600)
    await reaches(hub, change, ending="due")
    assert wp.post(page_id)["post_status"] == "draft"


async def test_dropping_an_until_is_a_public_write_and_an_early_undo_ends_it(hub, wp, travel):
    client, ids = await hub.connect(), [page(wp), page(wp)]
    kept, undone = [
        await apply(client, await update(client, "page", each, title="Sale", propose=True), until=ahead(600))
        for each in ids
    ]
    drafts, review = [await hub.connect(access=level) for level in ("drafts", "review")]
    assert await drafts.code("lit-changes-cancel", change=kept["change"]) == "lit_forbidden"
    waiting = await review.error("lit-changes-cancel", change=kept["change"])
    assert "until" in await read_change(client, kept)
    reviewer = await hub.portal(wp)
    await decide(reviewer, await reviewer.open(waiting["review_url"]))
    assert "until" not in await read_change(client, kept)
    await undo(client, await undo(client, undone))
    travel(600)
    for each in (kept, undone):
        await reaches(hub, each, ending="", check_at=None)
    assert [wp.post(each)["post_title"] for each in ids] == ["Sale"] * 2


async def test_open_changes_end_with_their_grant_and_whoever_ends_it_is_told(hub, wp):
    client = await hub.connect(user=(login := wp.add_user("editor")))
    scheduled, timed, proposed = [
        await update(client, "page", page(wp), title="New", propose=True) for _ in range(3)
    ]
    await apply(client, scheduled, at=ahead(600))
    await apply(client, timed, until=ahead(600))
    assert "ends 2 open changes" in (await hub.cli("grants", "revoke", "--user", login)).err
    records = [await stored(hub, each) for each in (scheduled, timed, proposed)]
    assert [(each.state, each.ending) for each in records] == [
        ("failed", ""),
        ("applied", "due"),
        ("cancelled", ""),
    ]


async def test_an_undo_asked_for_on_a_page_outlives_the_sign_out(hub_for, wp):
    hub, page_id = await hub_for(wp, allowed_roles=["administrator", "editor"]), page(wp)
    client = await hub.connect(user=(login := wp.add_user("editor")))
    change = await update(client, "page", page_id, title="New")
    await hub.reconfigure("bakery", access="review")
    browser, reviewer = await hub.portal(wp, login), await hub.portal(wp)
    asked = await browser.submit(await browser.open(change["review_url"]), containing="/undo")
    cookies = list(browser.http.cookie_jar)
    await browser.submit(await browser.open(hub.url + str(asked.location)), containing="sign-out")
    browser.http.cookie_jar.update_cookies({each.key: each.value for each in cookies})
    assert 'name="password"' in (await browser.open(hub.url + str(asked.location))).text
    await decide(reviewer, await reviewer.open(hub.url + str(asked.location)))
    await in_state(client, change, "undone")

    async def has_only_the_clients_grant():
        return len(await hub.gateway.revocation.find(user=login)) == 1

    await until(has_only_the_clients_grant)


async def test_nothing_is_sent_early_though_a_change_is_taken_up_before_its_time(hub, wp, travel):
    client, page_id = await hub.connect(), page(wp)
    change = await update(client, "page", page_id, title="New", propose=True)
    await apply(client, change, at=ahead(600), until=ahead(1200))
    scheduled = await stored(hub, change)
    for moment, state in ((scheduled.at, "applied"), (scheduled.until, "undone")):
        travel(moment - 4 - clock.now())
        await reaches(hub, change, state=state)
    first, second = [await stored(hub, {"change": change["change"] + suffix}) for suffix in ("", "u")]
    assert first.edits[0].values.sent_at >= first.at and second.edits[0].values.sent_at >= first.until
