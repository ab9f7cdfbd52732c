"""The events tools."""

import html
from datetime import datetime

from gateway.integrations.events_calendar import api, cost, fields
from gateway.integrations.events_calendar.fields import EVENT, TYPE
from gateway.sdk import (
    Item,
    Json,
    Step,
    as_text,
    invalid,
    site_time,
)
from gateway.sdk.tools import (
    ASKING,
    CLEAR,
    LONGEST_CONTENT,
    REPLACE,
    REV,
    Caller,
    Kind,
    Plan,
    Tool,
    WriteTool,
    check_emptied,
    integer,
    kind_named,
    replaced,
    text,
    with_cleared,
    written_item,
)

_WHEN = "in its local time: 2027-03-22 19:00, or 2027-03-22"
_DETAILS = {
    "start_date": text("Local: 2027-03-22 19:00, or 2027-03-22", 19, minLength=1),
    "end_date": text("", 19, minLength=1),
    "all_day": {"type": "boolean"},
    "timezone": text("", 60),
    "cost": text("Such as 5€", 100),
    "website": text(""),
    "venue": {
        "type": ["integer", "string"],
        "description": "A tribe_venue's name or id",
        "minimum": 1,
        "minLength": 1,
        "maxLength": 200,
    },
    "featured": {"type": "boolean"},
}
_TEXTS = {"title": text(""), "description": text("", LONGEST_CONTENT)}
_CLEARABLE = ("title", "description", "cost", "website", "all_day", "featured")
_CLEAR = CLEAR | {"description": 'Values to empty, such as ["cost"]'}
# The calendar's own form starts with both turned on, while its API turns off whatever is not sent.
_WITH_MAP = {"show_map": True, "show_map_link": True}


class ListEvents(Tool):
    name = "lit-events-list"
    title = "List events"
    description = (
        "Events by start date, drafts included, each with its `rev`. Without dates, the upcoming ones."
    )
    properties = {
        "query": text("", 200),
        "start_date": text("", 19),
        "end_date": text("", 19),
        "limit": integer("", most=50),
        "page": integer(""),
    }
    is_read = True

    async def run(self, caller: Caller, arguments: Json) -> Json:
        query: Json = {
            "per_page": arguments.get("limit", 10),
            "page": arguments.get("page", 1),
            **_dates(arguments),
        }
        if not arguments.keys() & {"start_date", "end_date"}:
            query["start_date"] = f"{await site_time.today(caller.client)} 00:00:00"
        query |= {"search": arguments["query"]} if arguments.get("query") else {}
        ids, total = await api.find(caller.client, query)
        kind = await kind_named(caller.client, TYPE)
        editable = await kind.read_many(ids)
        visible = await api.read(caller.client, [each for each in ids if each not in editable])
        events = [
            _summary(editable[each]) if each in editable else _visible(visible[each])
            for each in ids
            if each in editable or each in visible
        ]
        if await api.has_new_api(caller.client):
            return {"events": events, "total": total}
        gap = "This calendar leaves out events that are hidden from listings. lit-content-search finds them."
        return {"events": events, "total": total, "not_listed": gap}


class CreateEvent(WriteTool):
    name = "lit-events-create"
    title = "Create a draft event"
    description = "Create an event, always as a draft. lit-content-set-status publishes it."
    properties = _TEXTS | _DETAILS | ASKING
    required = ("title", "start_date", "end_date")

    async def run(self, caller: Caller, arguments: Json) -> Json:
        kind = await kind_named(caller.client, TYPE)
        steps = await kind.plan(None, _texts(arguments) | _details(arguments, {}) | _WITH_MAP)
        outcome = await self.changes.make(self.ask(caller, arguments), Plan(steps))
        reply, event = await self.reply(outcome), written_item(outcome)
        return _summary(event) | reply if event else reply


class UpdateEvent(WriteTool):
    name = "lit-events-update"
    title = "Edit an event"
    description = "Change an event. What is left out stays as it is, and the status never changes."
    properties = (
        {"id": integer(""), "rev": REV, "replace": REPLACE, "clear": _CLEAR} | _TEXTS | _DETAILS | ASKING
    )
    required = ("id", "rev")
    destructive = True

    async def run(self, caller: Caller, arguments: Json) -> Json:
        clear, offered = arguments.get("clear", []), _TEXTS | _DETAILS
        given = with_cleared(
            {key: arguments[key] for key in offered if key in arguments},
            clear,
            {name: offered[name] for name in _CLEARABLE},
        )
        meant = [*clear, *(["content"] if "description" in clear or "replace" in arguments else [])]
        if len(given.get("start_date", "")) > len("2027-03-22"):  # A time of day says that it is not all day.
            meant.append("all_day")

        async def plan(kind: Kind, current: Item) -> list[Step]:
            values = _texts(given) | await replaced(current, arguments | given, "description")
            steps = await kind.plan(current, values | _details(given, current.group(EVENT)))
            check_emptied(current, steps[-1].values, meant, len(given) + ("replace" in arguments) == 1)
            return steps

        address = (TYPE, arguments["id"], arguments["rev"])
        return await self.reply(await self.changes.edit(self.ask(caller, arguments), *address, plan))


def _visible(event: Json) -> Json:
    """The summary of an event that this account can see, but not edit."""
    shown = {
        "title": html.unescape(as_text(event.get("title"))),
        "status": event.get("status"),
        "link": event.get("url"),
    }
    return {"id": event["id"], **shown, **api.details_of(event), "rev": None}


def _summary(event: Item) -> Json:
    shown = {"title": event.state.get("title"), "status": event.state["status"], "link": event.link}
    return {"id": event.id, **shown, **fields.summary(event), "rev": event.rev}


def _texts(arguments: Json) -> Json:
    return {
        key: arguments[name]
        for name, key in (("title", "title"), ("description", "content"))
        if name in arguments
    }


def _dates(arguments: Json) -> Json:
    dates = {}
    for key in arguments.keys() & {"start_date", "end_date"}:
        given = arguments[key] + (" 23:59:59" if key == "end_date" and len(arguments[key]) == 10 else "")
        try:
            moment = datetime.fromisoformat(given)
        except ValueError:
            moment = None
        if moment is None or moment.tzinfo:
            raise invalid(key, f"must be {_WHEN}")
        dates[key] = moment.isoformat(" ", "seconds")
    return dates


def _details(arguments: Json, current: Json) -> Json:
    dates = _dates(arguments)
    details = {key: arguments[key] for key in _DETAILS if key in arguments} | dates
    details |= cost.symbol_in(details.get("cost", ""))
    if details.keys() & {"start_date", "end_date", "all_day"}:
        merged = current | details
        start, end = as_text(merged.get("start_date")), as_text(merged.get("end_date"))
        if merged.get("all_day"):
            timed = [key for key in sorted(dates) if not dates[key].endswith(("00:00:00", "23:59:59"))]
            if timed and "all_day" not in details:
                hint = 'Give only the day, or add clear: ["all_day"].'
                raise invalid(timed[0], "has a time of day, which an all-day event would not keep", hint)
            start, end = f"{start[:10]} 00:00:00", f"{end[:10]} 23:59:59"
        if end < start:
            raise invalid("end_date", f"is before the start, {start}")
        details |= {"start_date": start, "end_date": end}
    return details
