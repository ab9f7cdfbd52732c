"""Undo records of store format 1. They hold a post's whole state, and undo only if nothing of it has changed."""

import copy

import orjson

from gateway.changes.change import Edit
from gateway.common.errors import Conflict
from gateway.common.jsonio import Json, as_dict, as_list, as_text, dig
from gateway.common.text import digest
from gateway.content.fields import calendar
from gateway.content.item import Item
from gateway.content.kind import Step
from gateway.content.kinds.posts import Posts

_TEXTS = ("title", "content", "excerpt")


async def undo_step(kind: Posts, edit: Edit, current: Item, given_rev: str | None) -> Step:
    previous, reply = edit.kept.before, current.facts["reply"]
    state = {key: _value(reply, key) for key in previous if not key.startswith("event.")}
    if len(state) < len(previous):
        event = as_dict(await kind.client.rest.get(f"{calendar.EVENTS}/{current.id}"))
        state |= {f"event.{key}": value for key, value in calendar.details_of(event).items()}
    rev = digest(orjson.dumps(state, option=orjson.OPT_SORT_KEYS).decode())[:16]
    if not (rev == edit.kept.rev if edit.kept.rev else given_rev in (rev, current.rev)):
        raise Conflict(f"{edit.label} has changed since. Nothing was written.", "Edit it by hand instead.")
    changed = {key: value for key, value in previous.items() if state.get(key) != value}
    earlier = await kind.parse_one(_with(reply, changed))
    events = {
        key: value for key, value in changed.items() if key.startswith("event.") and key in current.state
    }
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
