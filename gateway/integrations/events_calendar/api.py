"""The Events Calendar's two APIs.

`tribe/events/v1` publishes drafts and clears what is not sent, and never gives the cost as it was typed.
`tec/v1`, from 6.9, leaves the cost alone and lists hidden events, but can write only some values.
"""

import html
from datetime import datetime, timedelta
from functools import partial
from typing import Any

import orjson
from yarl import URL

from gateway.integrations.events_calendar import cost as event_cost
from gateway.sdk import (
    Item,
    Json,
    RestRefused,
    SiteClient,
    SiteError,
    as_dict,
    as_text,
    decode,
    dicts_in,
    dig,
    gather_limited,
)

_EVENTS = "tribe/events/v1/events"
_AS_GIVEN = (
    *("start_date", "end_date", "all_day", "timezone"),
    *("featured", "sticky", "show_map", "show_map_link", "hide_from_listings"),
)
_NEW_EVENTS = "tec/v1/events"
_NEW_HEADERS = {
    "Content-Type": "application/json",
    "X-TEC-EEA": "I understand that this endpoint is experimental and may change in a future release without "
    "maintaining backward compatibility. I also understand that I am using this endpoint at my own risk, "
    "while support is not provided for it.",
}
_PAGE = 50


async def has_new_api(client: SiteClient) -> bool:
    return "tec/v1" in await client.namespaces()


async def read(client: SiteClient, ids: list[int]) -> dict[int, Json]:
    """Leaves out what the calendar does not give, such as an event in the trash."""
    events: dict[int, Json] = {}
    # The list leaves some events out, which are then read singly. So it pays only for more than two.
    for start in range(0, len(ids), _PAGE) if len(ids) > 2 else ():
        some = {"include": ",".join(map(str, ids[start : start + _PAGE])), "per_page": str(_PAGE)}
        listed = await client.rest.get(_EVENTS, some | _date_range({}))
        events |= {each["id"]: each for each in dicts_in(dig(listed, "events")) if each.get("id") in ids}

    async def read_one(event_id: int) -> None:
        try:  # The calendar gives an event with a password only in this context.
            events[event_id] = as_dict(await client.rest.get(f"{_EVENTS}/{event_id}", {"context": "edit"}))
        except RestRefused:
            return
        if "start_date" not in events[event_id]:
            raise SiteError("bad_reply", detail="not an event")

    await gather_limited(4, [partial(read_one, each) for each in ids if each not in events])
    return events


async def find(client: SiteClient, query: Json) -> tuple[list[int], Any]:
    """The ids by start date, and the total. `query` has start_date, end_date, search, page and per_page."""
    asked, query = query, query | _date_range(query)
    try:
        if not await has_new_api(client):
            found = await client.rest.get(_EVENTS, query)
            listed, total = dig(found, "events"), dig(found, "total")
        else:
            query |= {"ends_after": query.pop("start_date"), "starts_before": query.pop("end_date")}
            query |= {
                "status": "publish,draft,pending,future,private",
                "orderby": "event_date",
                "order": "ASC",
            }
            listed, headers = await client.rest.read(
                _NEW_EVENTS, query | {"_fields": "id"}, headers=_NEW_HEADERS
            )
            total = int(text) if (text := headers.get("X-WP-Total", "")).isdecimal() else None
    except RestRefused as refusal:
        if refusal.status == 404 and query["page"] > 1:
            return [], (await find(client, asked | {"page": 1}))[1]
        raise
    return [each["id"] for each in dicts_in(listed) if type(each.get("id")) is int], total


def details_of(event: Json) -> Json:
    website, cost = html.unescape(as_text(event.get("website"))), as_dict(event.get("cost_details"))
    details = {key: event.get(key) for key in _AS_GIVEN} | {
        "cost": event_cost.as_shown(event),
        "currency_symbol": as_text(cost.get("currency_symbol")),
        "currency_position": as_text(cost.get("currency_position")),
        "website": "" if website == event.get("url") else website,  # The calendar's stand-in for none.
        "venue": dig(event, "venue", "id"),
        "organizer": [organizer.get("id") for organizer in dicts_in(event.get("organizer"))],
    }
    return details | (_whole_days(details) if details["all_day"] else {})


async def create(client: SiteClient, title: str, details: Json) -> int:
    event_id = dig(
        await client.rest.write("POST", _EVENTS, _body(details) | {"title": title, "status": "draft"}), "id"
    )
    if type(event_id) is not int:
        raise SiteError("bad_reply", may_have_run=True)
    return event_id


async def write_all(client: SiteClient, event: Item, details: Json) -> None:
    kept = {"status": event.state["status"], "date": event.facts["event"].get("date")}
    kept["image"] = event.state.get("featured_media") or None
    await client.rest.write("POST", f"{_EVENTS}/{event.id}", _body(details | kept))


def can_write_only(changed: Json, details: Json) -> bool:
    """The new API cannot switch anything off, and turns an offset such as UTC+2 into a zone with summer time."""
    is_offset = as_text(details["timezone"]).startswith("UTC") and details["timezone"] not in ("UTC", "UTC+0")
    writable = {"start_date", "end_date", "timezone", "featured", "venue"}
    return changed.keys() <= writable and all(changed.values()) and not is_offset


async def write_only(client: SiteClient, event: Item, changed: Json, details: Json) -> None:
    """The new API resets three statuses and `sticky` unless they are sent. It also switches the map on."""
    body = {
        key: event.facts["reply"].get(key, "closed") for key in ("status", "comment_status", "ping_status")
    }
    body |= {key: value for key, value in _body(details).items() if key in ("sticky", *changed)}
    if changed.keys() & {"start_date", "end_date", "timezone"}:
        for key in ("start_date", "end_date"):  # It stores an all-day event's times as they are sent.
            shift = _day_starts_at(event.facts["event"]["start"]) if details["all_day"] else timedelta()
            body[key] = str(datetime.fromisoformat(details[key]) + shift)
    if venue := body.pop("venue", None):
        body["venues"] = [venue]
    route = f"{_NEW_EVENTS}/{event.id}"
    decode(
        await client.rest.send("POST", route, {"_method": "PUT"}, orjson.dumps(body), _NEW_HEADERS),
        effect=True,
    )


def _body(details: Json) -> Json:
    body = {
        key: value
        for key, value in details.items()
        if value is not None
        and value != []
        and (key, value) != ("timezone", "")
        and not key.startswith("currency_")
    }
    if body.get("all_day"):  # Noon is in that day wherever the site lets a day end.
        body |= {key: f"{body[key][:10]} 12:00:00" for key in ("start_date", "end_date")}
    if body.get("website"):
        body["website"] = _ascii(body["website"])
    return body | {"cost": event_cost.for_calendar(details)}


def _ascii(website: str) -> str:
    try:
        return website if website.isascii() else str(URL(website))
    except ValueError:
        return website


def _whole_days(details: Json) -> Json:
    """An all-day event's dates as whole days. Where a day ends at 03:00, it is stored as ending at 02:59."""
    try:
        start, end = (datetime.fromisoformat(as_text(details[key])) for key in ("start_date", "end_date"))
        last = max(start.date(), (end - _day_starts_at(str(start))).date())
    except (ValueError, OverflowError):
        return {}
    return {"start_date": f"{start.date()} 00:00:00", "end_date": f"{last} 23:59:59"}


def _day_starts_at(all_day_start: str) -> timedelta:
    start = datetime.fromisoformat(all_day_start)
    return timedelta(hours=start.hour, minutes=start.minute)


def _date_range(query: Json) -> Json:
    """Both dates are always sent, because the calendar would fill in today, and two years from today."""
    return {
        "start_date": query.get("start_date", "1970-01-02"),
        "end_date": query.get("end_date", "2200-01-01"),
    }
