"""Undo records of store format 1. They hold a post's whole state, and undo only if nothing of it has changed."""

import copy
import html

import orjson

from gateway.changes.change import Edit
from gateway.common.errors import Conflict
from gateway.common.jsonio import Json, as_dict, as_list, as_text, dig, texts_in
from gateway.common.text import digest
from gateway.content.item import Item, within
from gateway.content.kind import Step
from gateway.content.kinds.posts import Posts
from gateway.integrations.events_calendar import api as calendar_api

_TEXTS = ("title", "content", "excerpt")


async def undo_step(kind: Posts, edit: Edit, current: Item, given_rev: str | None) -> Step:
    previous, reply = edit.kept.before, current.facts["reply"]
    state = {key: _value(reply, key) for key in previous if not key.startswith("event.")}
    if len(state) < len(previous):
        event = as_dict(await kind.client.rest.get(f"{calendar_api.EVENTS}/{current.id}"))
        state |= {f"event.{key}": value for key, value in _event(event).items()}
    rev = digest(orjson.dumps(state, option=orjson.OPT_SORT_KEYS).decode())[:16]
    if not (rev == edit.kept.rev if edit.kept.rev else given_rev in (rev, current.rev)):
        raise Conflict(f"{edit.label} has changed since. Nothing was written.", "Edit it by hand instead.")
    changed = {key: value for key, value in previous.items() if state.get(key) != value}
    earlier = await kind.parse_one(_with(reply, changed))
    events = {
        key: value for key, value in changed.items() if key.startswith("event.") and key in current.state
    }
    if previous.get("event.all_day") and events.keys() & {
        "event.start_date",
        "event.end_date",
        "event.all_day",
    }:
        days = calendar_api.whole_days(within(previous, "event."))
        events |= {f"event.{key}": value for key, value in days.items()}
    values = {key: value for key, value in current.differing(earlier.state).items() if key != "date"}
    return Step(kind, current, values | events, undoes=edit.position)


def _value(reply: Json, key: str) -> object:
    group, _, name = key.partition(".")
    if group == "terms":
        return sorted(each for each in as_list(reply.get(name)) if type(each) is int)
    if group == "meta":
        return dig(reply, "meta", name)
    return as_text(dig(reply, key, "raw")) if key in _TEXTS else reply.get(name or key)


def _with(reply: Json, values: Json) -> Json:
    """The reply that the site would give if it held these values."""
    reply = copy.deepcopy(reply)
    for key, value in values.items():
        group, _, name = key.partition(".")
        if group == "meta":
            reply["meta"] = as_dict(reply.get("meta")) | {name: value}
        elif group != "event":
            reply[name or key] = {"raw": value} if key in _TEXTS else value
    return reply


def _event(event: Json) -> Json:
    """As that format has it."""
    details = calendar_api.details_of(event)
    kept = {key: details[key] for key in ("website", "venue", "organizer")}
    return {key: event.get(key) for key in calendar_api.COPIED} | kept | {"cost": _cost(event)}


def _cost(event: Json) -> str:
    details = as_dict(event.get("cost_details"))
    values = texts_in(details.get("values"))
    if len(values) != 1 or not values[0][:1].isdigit():  # `values` has words in lower case.
        return html.unescape(as_text(event.get("cost")))
    symbol = html.unescape(as_text(details.get("currency_symbol")))
    if symbol in values[0]:
        return values[0]
    return (
        values[0] + symbol
        if details.get("currency_position") in ("suffix", "postfix")
        else symbol + values[0]
    )
