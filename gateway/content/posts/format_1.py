"""Undo records of store format 1. They hold a post's whole state, and undo only if nothing of it has changed."""

import copy

import orjson

from gateway.common.jsonio import Json, as_dict, as_list, as_text, dig
from gateway.common.text import digest
from gateway.content.item import Item, within
from gateway.content.resource import Resource
from gateway.store.migrations import format_1_events

_TEXTS = ("title", "content", "excerpt")


async def restoring(
    kind: Resource, current: Item, previous: Json, rev_then: str, given_rev: str | None
) -> Json | None:
    """The values that bring the previous state back, or None if the post has changed since."""
    reply = current.facts["reply"]
    state = {key: _value(reply, key) for key in previous if not key.startswith("event.")}
    if len(state) < len(previous):
        event = as_dict(await kind.client.rest.get(f"{format_1_events.ROUTE}/{current.id}"))
        state |= {f"event.{key}": value for key, value in format_1_events.state_of(event).items()}
    rev = digest(orjson.dumps(state, option=orjson.OPT_SORT_KEYS).decode())[:16]
    if not (rev == rev_then if rev_then else given_rev in (rev, current.rev)):
        return None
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
        days = format_1_events.whole_days(within(previous, "event."))
        events |= {f"event.{key}": value for key, value in days.items()}
    values = {key: value for key, value in current.differing(earlier.state).items() if key != "date"}
    return values | events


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
