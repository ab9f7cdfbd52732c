import pytest

PLUGIN = "the-events-calendar"
EVENT = "tribe_events"
EVENING = {"start_date": "2031-03-22 19:00:00", "end_date": "2031-03-22 21:00:00"}
MOVED = {"start_date": "2031-03-29 19:00:00", "end_date": "2031-03-29 21:00:00"}
EURO = {"_EventCurrencySymbol": "€", "_EventCurrencyPosition": "suffix"}
# The calendar writes these on any save of its own.
DERIVED = ("_EventDuration", "_EventTimezoneAbbr", "_EventOrigin", "format")


@pytest.fixture(params=["twentytwentyfive", "classic"])
def theme(request, wp):
    """Only under a block theme does core's route have an event's meta."""
    wp.php("switch_theme($args[0]);", request.param)
    yield request.param
    wp.php("switch_theme('twentytwentyfive');")


def new_event(desk, meta=None, **values):
    """The meta is as the calendar's own form stores it."""
    values = (
        {
            "title": "Fair",
            "status": "publish",
            "timezone": "Europe/Berlin",
            "show_map": True,
            "show_map_link": True,
        }
        | EVENING
        | values
    )
    event = desk.rest("tribe/events/v1/events", values)
    code = "foreach ($args[1] as $key => $value) { update_post_meta($args[0], $key, $value); }"
    desk.wp.php(code, event, meta or {})
    return event


def stored(desk, event):
    values = desk.stored(event)
    return {key: value for key, value in values.items() if key not in DERIVED and value != ["no"]}


async def update(desk, event, **values):
    rev = (await desk.get(EVENT, event))["rev"]
    return await desk.client.data("lit-events-update", id=event, rev=rev, **values)


async def refusal(desk, event, **values):
    before, rev = stored(desk, event), (await desk.get(EVENT, event))["rev"]
    error = await desk.client.error("lit-events-update", id=event, rev=rev, **values)
    assert stored(desk, event) == before
    return error["message"]


def cost_shown(desk, event):
    """Only some of the calendar's templates print it."""
    return desk.wp.php("return tribe_get_formatted_cost($args[0]);", event)


def changed(before, after):
    return {key for key in before | after if before.get(key) != after.get(key)}


@pytest.mark.parametrize("cost", ["5 - 10", "5,50", "Adults 12, children 6"])
async def test_moving_or_retitling_keeps_cost_and_website_as_typed(editor, theme, cost):
    event = new_event(
        editor, EURO | {"_EventCost": cost, "_EventURL": "https://fair.example/über"}, featured=True
    )
    before = stored(editor, event)
    move = await update(editor, event, **MOVED)
    dates = {"_EventStartDate", "_EventEndDate", "_EventStartDateUTC", "_EventEndDateUTC"}
    assert (move["warnings"], changed(before, stored(editor, event))) == ([], dates)
    retitle = await update(editor, event, title="Spring fair")
    assert (retitle["warnings"], changed(before, stored(editor, event))) == ([], {*dates, "post_title"})
    seen = await editor.seen(event)
    assert "Spring fair" in seen and "2031-03-29" in seen
    await editor.undo(move)
    await editor.undo(retitle)
    assert stored(editor, event) == before


async def test_a_new_cost_keeps_the_events_currency_and_is_undone(editor, theme):
    event = new_event(editor, EURO | {"_EventCost": "5"})
    before = stored(editor, event)
    edit = await update(editor, event, cost="7")
    assert cost_shown(editor, event) == "7€"
    await editor.undo(edit)
    assert cost_shown(editor, event) == "5€"
    if theme == "classic":
        assert ["as it was typed" in each for each in edit["warnings"]] == [True]
    else:
        assert (edit["warnings"], stored(editor, event)) == ([], before)


async def test_a_new_cost_keeps_its_words_or_is_refused(editor, theme):
    event, cost = new_event(editor), "Adults 12 €"
    if theme == "classic":
        assert "without its words" in await refusal(editor, event, cost=cost)
        assert (
            await editor.client.code("lit-events-create", title="Fair", cost=cost, **EVENING)
            == "lit_validation_failed"
        )
    else:
        assert (await update(editor, event, cost=cost))["warnings"] == []
        assert stored(editor, event)["_EventCost"] == [cost]


async def test_an_all_day_event_keeps_its_days_where_the_day_ends_at_three(editor, theme):
    editor.wp.php("tribe_update_option('multiDayCutoff', '03:00');")
    try:
        event = new_event(editor, all_day=True, end_date="2031-03-23 12:00:00")
        before = stored(editor, event)
        assert before["_EventEndDate"] == ["2031-03-24 02:59:59"]
        assert (await editor.get(EVENT, event))["end_date"] == "2031-03-23 23:59:59"
        for values in ({"featured": True}, {"featured": False}):
            assert (await update(editor, event, **values))["warnings"] == []
        assert stored(editor, event) == before
        longer = await update(editor, event, end_date="2031-03-24")
        assert (longer["warnings"], stored(editor, event)["_EventEndDate"]) == ([], ["2031-03-25 02:59:59"])
        await editor.undo(longer)
        assert stored(editor, event) == before
    finally:
        editor.wp.php("tribe_update_option('multiDayCutoff', '00:00');")


async def test_an_all_day_event_takes_a_time_of_day_only_when_it_is_no_longer_all_day(editor):
    event = new_event(editor, all_day=True)
    assert "has a time of day" in await refusal(editor, event, **MOVED)
    assert (await update(editor, event, **MOVED, clear=["all_day"]))["warnings"] == []
    assert stored(editor, event)["_EventStartDate"] == [MOVED["start_date"]]


async def test_an_event_with_a_password_is_edited_trashed_and_restored(editor, theme):
    event = new_event(editor, {"_EventCost": "Free - 15"})
    editor.wp.php("wp_update_post(['ID' => $args[0], 'post_password' => 'secret']);", event)
    assert (await update(editor, event, **MOVED))["warnings"] == []
    before = stored(editor, event)
    assert (await editor.set_status(EVENT, event, "trash"))["status"] == "trash"
    assert (await editor.set_status(EVENT, event, "publish"))["warnings"] == []
    assert stored(editor, event) == before and before["_EventCost"] == ["Free - 15"]


async def test_a_new_event_is_a_draft_with_its_venue_by_name(editor, theme):
    hall, barn = (editor.new("tribe_venue", f"{name} & yard {editor.login}") for name in ("Hall", "Barn"))
    values = {"title": "Fair", "cost": "5 - 10 €", **EVENING}
    made = await editor.client.data("lit-events-create", **values, venue=f"hall & yard {editor.login}")
    assert (made["status"], made["venue"], made["warnings"]) == ("draft", hall, [])
    assert (made["show_map"], made["show_map_link"]) == (True, True)
    edit = await update(editor, made["id"], venue=f"Barn & yard {editor.login}", cost=values["cost"])
    assert (edit["status"], stored(editor, made["id"])["_EventVenueID"]) == ("draft", [str(barn)])
    assert "Barn" in edit["items"][0]["diff"]
    await editor.set_status(EVENT, made["id"], "publish")
    assert cost_shown(editor, made["id"]) == "5€ – 10€"
    error = await editor.client.error("lit-events-create", **values, venue=editor.login)
    assert f"(id {barn})" in error["message"]


async def test_an_offset_stays_an_offset(editor, theme):
    event = new_event(editor, EURO | {"_EventCost": "5 - 10"}, timezone="UTC+2")
    await update(editor, event, **MOVED, cost="5 - 10")
    assert (stored(editor, event)["_EventTimezone"], cost_shown(editor, event)) == (["UTC+2"], "5€ – 10€")


async def test_undo_removes_a_first_venue(editor):
    event = new_event(editor)
    before = stored(editor, event)
    await editor.undo(await update(editor, event, venue=editor.new("tribe_venue", "Hall")))
    assert stored(editor, event) == before


async def test_the_list_has_past_distant_and_hidden_events(editor):
    past = new_event(editor, start_date="2001-05-01 10:00:00", end_date="2001-05-01 11:00:00")
    distant = [
        new_event(editor, start_date=f"2090-05-0{day} 10:00:00", end_date=f"2090-05-0{day} 11:00:00", **more)
        for day, more in enumerate([{}, {"hide_from_listings": True}, {"status": "draft"}], 1)
    ]

    async def listed(**query):
        found = await editor.client.data("lit-events-list", **query)
        return [each["id"] for each in found["events"]], found["total"]

    assert await listed(end_date="2001-05-01") == ([past], 1)
    assert await listed(start_date="2090-05-01") == (distant, 3)
    assert await listed(start_date="2090-05-01", limit=2, page=2) == (distant[2:], 3)
    assert await listed(start_date="2090-05-01", limit=2, page=3) == ([], 3)
    upcoming, _ = await listed(limit=50)
    assert distant[0] in upcoming and past not in upcoming


async def test_a_recurring_event_is_refused(editor):
    event = new_event(editor, {"_tribe_blocks_recurrence_rules": '[{"type":"Weekly"}]'})
    assert (await editor.get(EVENT, event))["recurring"] is True
    assert "recurring event" in await refusal(editor, event, **MOVED)


async def test_find_says_where_a_venues_phone_is_closed(editor, theme):
    venue = editor.new("tribe_venue", "Hall", _VenuePhone="030 5550100")
    found = await editor.client.data("lit-content-find", text="030 5550100", types=["tribe_venue"])
    is_found = venue in [each["id"] for each in found["matches"]]
    is_named = any("contact details" in each["reason"] for each in found["not_searched"])
    assert (is_found, is_named) == (theme != "classic", theme == "classic")


async def test_each_type_has_only_its_own_fields(editor):
    assert (await editor.get("page", editor.new("page")))["fields"] == {"footnotes": ""}
    venue = editor.new("tribe_venue", "Hall", _VenuePhone="030 1234567")
    fields = (await editor.get("tribe_venue", venue))["fields"]
    assert fields["_VenuePhone"] == "030 1234567" and "_EventCost" not in fields


@pytest.mark.parametrize("values", [{"website": "https://fair.example/"}, {"all_day": True}, MOVED])
async def test_a_cost_that_cannot_be_read_as_typed_is_never_stored_unasked(editor, theme, values):
    event = new_event(editor, {"_EventCost": "Free - 15"}, show_map=False)
    if theme == "classic":
        assert "as it was typed" in await refusal(editor, event, **values)
    proposal = await update(editor, event, **values, cost="Free - 15", propose=True)
    await editor.client.data("lit-changes-apply", change=proposal["change"])
    assert stored(editor, event)["_EventCost"] == ["Free - 15"] and "_EventShowMap" not in stored(
        editor, event
    )


async def test_an_edit_that_gives_the_cost_as_it_is_shown_is_applied_and_undone(editor, theme):
    event = new_event(editor, {"_EventCost": "15"})
    before = stored(editor, event)
    await editor.undo(await update(editor, event, website="https://fair.example/", cost="15"))
    assert stored(editor, event) == before


async def test_filler_switches_nothing_off(editor):
    event = new_event(editor, {"_EventURL": "https://fair.example/"}, featured=True)
    assert "featured" in await refusal(editor, event, title="Spring fair", featured=False)
    await update(editor, event, title="Spring fair", clear=["featured", "website"])
    assert not stored(editor, event).keys() & {"_tribe_featured", "_EventURL"}


async def test_a_draft_venue_may_stand_on_a_live_event(desk_of):
    admin = await desk_of("administrator", access="drafts")
    venue = admin.new("tribe_venue", "Hall", status="draft")
    new_event(admin, venue=venue)
    assert await admin.code("tribe_venue", venue, title="Barn") == "lit_forbidden"
