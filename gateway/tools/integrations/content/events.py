"""The events tools."""

import html
from datetime import datetime
from functools import partial

from gateway.common.errors import invalid
from gateway.common.jsonio import Json, as_text, dicts_in, dig
from gateway.common.tasks import gather_limited
from gateway.store.store import Store
from gateway.tools.base import Integration, StoreTool, Tool, text, whole
from gateway.tools.caller import Caller
from gateway.tools.integrations.content import calendar, types, writing
from gateway.tools.integrations.content.calendar import EVENT, EVENTS, EventEditor
from gateway.tools.integrations.content.posts import Post
from gateway.tools.integrations.content.tools import LONGEST_CONTENT, REPLACE, REV, replaced
from gateway.wordpress.facts import CALENDAR
from gateway.wordpress.failures import SiteError
from gateway.wordpress.rest import RestRefused

_WHEN = "in the event's local time: 2027-03-22 19:00, or 2027-03-22"
_DETAILS = {
    "start_date": text(f"The start, {_WHEN}", 19),
    "end_date": text(f"The end, {_WHEN}", 19),
    "all_day": {"type": "boolean"},
    "timezone": text("Such as Europe/Berlin; the site's if left out", 60),
    "cost": text("Such as 5 or 5€; empty for none", 100),
    "website": text("The event's own web address; empty for none"),
    "venue": whole("The id of a tribe_venue, from lit-content-search"),
    "featured": {"type": "boolean"},
}
_TEXTS = {"title": text("The title"), "description": text("The whole description", LONGEST_CONTENT)}


class ListEvents(Tool):
    name = "lit-events-list"
    title = "List events"
    description = (
        "Events by start date, drafts included, each with its `rev`. Without dates, the upcoming ones. "
        "lit-content-get with type tribe_events reads a description."
    )
    properties = {
        "query": text("Words in the title or description", 200),
        "start_date": text("From this day", 19),
        "end_date": text("Up to this day", 19),
        "limit": whole("Events per page; 10 if left out", most=50),
        "page": whole("From 1"),
    }
    is_read = True

    async def run(self, caller: Caller, arguments: Json) -> Json:
        query = {
            "per_page": arguments.get("limit", 10),
            "page": arguments.get("page", 1),
            **_dates(arguments),
        }
        found = await caller.visit.get(
            EVENTS, query | ({"search": arguments["query"]} if arguments.get("query") else {})
        )
        editor = await _editor(caller)
        listed = [event for event in dicts_in(dig(found, "events")) if type(event.get("id")) is int]
        events = await gather_limited(4, [partial(_listed, editor, event) for event in listed])
        return {"events": events, "total": dig(found, "total")}


class CreateEvent(Tool):
    name = "lit-events-create"
    title = "Create a draft event"
    description = (
        "Create an event in the calendar. It is always a draft; lit-content-set-status publishes it."
    )
    properties = _TEXTS | _DETAILS
    required = ("title", "start_date", "end_date")

    async def run(self, caller: Caller, arguments: Json) -> Json:
        editor = await _editor(caller)
        texts, details = _texts(arguments), _details(arguments, {})
        await writing.check_safe_to_create(editor, texts)
        body = calendar.request_body(details | {"title": texts["title"], "status": "draft"})
        event_id = dig(await caller.visit.write("POST", EVENTS, body), "id")
        if type(event_id) is not int:
            raise SiteError("bad_reply", may_have_run=True)
        expected = texts | {EVENT + key: value for key, value in details.items()} | {"status": "draft"}
        with calendar.half_done(event_id):
            # The calendar's create strips backslashes and drops a cost of 0, so what differs is written again.
            created = await editor.read(event_id)
            await editor.write(created, created.changes_for(expected))
            event = await editor.read(event_id)
        return _summary(event) | {"warnings": writing.differences(expected, event.state)}


class UpdateEvent(StoreTool):
    name = "lit-events-update"
    title = "Edit an event"
    description = "Change an event. What is left out stays as it is, and the status never changes."
    properties = {"id": whole("The event's id"), "rev": REV, "replace": REPLACE} | _TEXTS | _DETAILS
    required = ("id", "rev")
    destructive = True

    async def run(self, caller: Caller, arguments: Json) -> Json:
        async def plan(current: Post) -> Json:
            details = _details(arguments, current.group(EVENT))
            values = _texts(arguments) | replaced(current, arguments, "description")
            return values | {EVENT + key: value for key, value in details.items()}

        return await writing.change(
            self.store, await _editor(caller), arguments["id"], arguments["rev"], plan
        )


async def _editor(caller: Caller) -> EventEditor:
    return EventEditor(caller, await types.named(caller, types.EVENT))


async def _listed(editor: EventEditor, event: Json) -> Json:
    try:
        return _summary(await editor.with_details(event["id"], event))
    except RestRefused:  # Visible to this account, but not editable.
        shown = {
            "title": html.unescape(as_text(event.get("title"))),
            "status": event.get("status"),
            "link": event.get("url"),
        }
        return {"id": event["id"], **shown, **calendar.details_of(event), "rev": None}


def _summary(event: Post) -> Json:
    shown = {"title": event.state.get("title"), "status": event.state["status"], "link": event.link}
    return {"id": event.id, **shown, **event.group(EVENT), "rev": event.rev}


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
    details = {key: arguments[key] for key in _DETAILS if key in arguments} | _dates(arguments)
    if details.keys() & {"start_date", "end_date", "all_day"}:
        merged = current | details
        start, end = as_text(merged.get("start_date")), as_text(merged.get("end_date"))
        if merged.get("all_day"):
            start, end = f"{start[:10]} 00:00:00", f"{end[:10]} 23:59:59"
        if end < start:
            raise invalid("end_date", f"is before the start, {start}")
        details |= {"start_date": start, "end_date": end}
    return details


def integration(store: Store) -> Integration:
    return Integration([ListEvents(), CreateEvent(), UpdateEvent(store)], lambda site: site.content, CALENDAR)
