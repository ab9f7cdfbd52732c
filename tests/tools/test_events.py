"""Events, against the stand-in calendar, which has no `tec/v1`. tests/integrations has them on real WordPress."""

import pytest
from aiohttp import web

from gateway.access import housekeeping
from gateway.demo import examples, posts
from tests.real.helpers import gaps

FAIR = {"title": "Fair", "start_date": "2027-03-22", "end_date": "2027-03-22", "all_day": True, "cost": "5"}
FAIR |= {"featured": True, "venue": 66, "website": "https://fair.example"}
DESCRIPTION = r'<!-- wp:divi/text {"v":"\u003cp\u003ex"} /-->'


@pytest.fixture
async def site(stand_in):
    return await stand_in(examples.choir())


@pytest.mark.parametrize(
    "change", [{"title": "Fair 2"}, {"end_date": "2027-03-23", "cost": "5"}, {"cost": "7"}]
)
async def test_an_update_leaves_everything_else_as_it_was(client, site, change):
    created = await client.data("lit-events-create", **FAIR, description=DESCRIPTION)
    stored = site.posts[created["id"]]
    assert (created["status"], created["warnings"], stored["content"]) == ("draft", [], DESCRIPTION)
    stored["featured_media"] = 9
    (before,) = (await client.data("lit-events-list", start_date="2027-03-01", end_date="2027-03-31"))[
        "events"
    ]
    edit = await client.data("lit-events-update", id=before["id"], rev=before["rev"], **change)
    (after,) = (await client.data("lit-events-list", end_date="2027-03-31"))["events"]
    assert {key for key in before if before[key] != after[key]} == {
        key for key in change if change[key] != FAIR[key]
    } | {"rev"}
    assert (stored["status"], stored["featured_media"], stored["event"]["all_day"]) == ("draft", 9, True)
    assert stored["event"]["cost"] == change.get("cost", "5")
    resends_cost = bool(change.keys() - {"title", "description", "replace"})
    assert ["as it was typed" in each for each in edit["warnings"]] == [True] * resends_cost
    assert (
        await client.code("lit-events-update", id=before["id"], rev=before["rev"], title="x")
        == "lit_conflict"
    )
    assert (await client.data("lit-content-undo", change=edit["change"]))["rev"] == before["rev"]


async def test_generic_tools_point_to_the_events_tools_and_set_status_publishes(client, site):
    assert (
        "lit-events-create"
        in (await client.error("lit-content-create", type="tribe_events", title="x"))["hint"]
    )
    (event,) = (await client.data("lit-events-list"))["events"]
    await client.data(
        "lit-content-set-status", type="tribe_events", id=event["id"], rev=event["rev"], status="publish"
    )
    assert (site.posts[event["id"]]["status"], site.posts[event["id"]]["event"]["cost"]) == ("publish", "12")


@pytest.mark.parametrize(
    "dates", [{"start_date": "tomorrow"}, {"end_date": "2027-03-21"}, {"start_date": "2027-03-22T10:00Z"}]
)
async def test_bad_dates_are_refused(client, dates):
    assert await client.code("lit-events-create", **FAIR | dates) == "lit_validation_failed"


async def test_the_tools_need_the_calendar_and_content_turned_on(hub, client, site, travel):
    del site.plugins[posts.CALENDAR_PLUGIN]
    assert await client.code("lit-events-list") == "lit_not_found"
    await hub.reconfigure("bakery", content=False)
    assert await client.code("lit-content-search") == await client.code("lit-media-upload") == "lit_not_found"


async def test_a_write_whose_reply_is_lost_is_settled_and_can_be_undone_until_retention_ends(
    hub, client, site, travel
):
    async def lose_answer(request, php):
        response = await php()
        return web.Response(status=502) if request.method == "POST" else response

    page = await client.data("lit-content-get", type="page", id=1)
    site.intercept = lose_answer
    edit = await client.data("lit-content-update", type="page", id=1, rev=page["rev"], title="New")
    assert (edit["state"], site.posts[1]["title"]) == ("applied", "New")
    undone = await client.data("lit-content-undo", change=edit["change"])
    assert undone["rev"] == page["rev"]
    await hub.reconfigure(undo_retention="1m")
    travel(61)
    await housekeeping.forget_old_records(hub.gateway.store, hub.gateway.fleet.config)
    assert await client.code("lit-content-undo", change=undone["change"]) == "lit_not_found"


async def test_a_hosts_upload_limit_is_named(client, site):
    async def too_large(request, php):
        return web.Response(status=413, text="<html>413</html>") if request.method == "POST" else await php()

    site.intercept = too_large
    assert (
        "upload size limit"
        in (await client.error("lit-media-upload", filename="a.png", alt="", data="AAAA"))["message"]
    )


@pytest.mark.parametrize("cost", ["0", "Donation"])
async def test_a_cost_survives_a_move_as_it_was_typed(client, site, cost):
    created = await client.data("lit-events-create", **FAIR | {"cost": cost})
    move = {"id": created["id"], "rev": created["rev"], "end_date": "2027-03-23"}
    if cost == "0":  # Words may have been typed beside an amount, so the call has to give it.
        assert await client.code("lit-events-update", **move) == "lit_validation_failed"
        move["cost"] = cost
    await client.data("lit-events-update", **move)
    assert site.posts[created["id"]]["event"]["cost"] == cost


async def test_in_the_demo_an_administrator_searches_everything(client):
    assert gaps(await client.data("lit-content-find", text="choir")) == []
