"""What became of an edit, judged by what the site holds afterwards. Nothing here does I/O."""

from gateway.changes import diff
from gateway.changes.change import Edit
from gateway.common.jsonio import Json
from gateway.content.fields import name_of
from gateway.content.item import Item
from gateway.content.kind import Kind
from gateway.content.value_types import identical

_MOST_NAMED = 20


def judge_answered(edit: Edit, earlier: Json, answered: Item | None, now: Item) -> list[str]:
    """The site has said that it saved. Updates the edit, and returns warnings.

    `answered`, the item in that reply, holds our write alone. What has happened since is somebody
    else's, and undo must not take it.
    """
    values, saved = edit.values, answered or now
    wanted, warnings = dict(values.after), []
    for key, sent in wanted.items():
        stored, name = saved.value(key), f"{name_of(key)} of {edit.label}"
        if key in values.derived:
            values.after[key] = stored
            if _is_untouched(edit, key, stored):
                _disown(edit, key)
            continue
        is_as_before = _is_untouched(edit, key, stored) or _is_untouched(edit, key, now.value(key))
        if is_as_before and not now.same(key, sent, now.value(key)):
            _disown(edit, key)
            warnings.append(f"The site did not store the {name}: it answered OK, but kept what it had.")
            continue
        values.after[key] = stored if key in saved.state else sent
        if not now.same(key, sent, stored):
            warnings.append(f"The site stored the {name} differently: {_difference(now, key, sent, stored)}")
        elif not identical(stored, now.value(key)):
            later = _difference(now, key, stored, now.value(key))
            warnings.append(f"The {name} was saved, and has been changed again since: {later}")
    is_complete = (wanted.keys() - values.derived) <= values.after.keys()
    has_effect = bool(values.after.keys() - values.derived) or edit.action == "create"
    edit.state = "applied" if is_complete else "partial" if has_effect else "failed"
    if edit.state == "failed":
        values.before, values.after = {key: earlier.get(key) for key in wanted}, wanted
    return warnings + _judge_untouched(edit, earlier, wanted, saved, now)


def judge_unanswered(edit: Edit, kind: Kind, now: Item, is_sure: bool, was_just_refused: bool) -> list[str]:
    """No reply came, or an error that may follow part of the write. `is_sure`: no more of it will arrive."""
    values = edit.values
    asked = [key for key in values.after if key not in values.derived]
    untouched = [key for key in asked if _is_untouched(edit, key, now.value(key))]
    taken = [
        key for key in asked if key not in untouched and now.same(key, values.after[key], now.value(key))
    ]
    # Once some of the write is known to have run, a third value is its doing too, if no time has passed.
    is_ours = was_just_refused and (taken or kind.is_written_in_parts)
    altered = [key for key in asked if is_ours and key not in untouched + taken]
    if len(taken) < len(asked) and not (is_sure and (taken or altered or untouched == asked)):
        edit.state = "unknown"
        return []
    if not taken and not altered:
        edit.state = "failed"
        return []
    for key in list(values.after):
        if key in altered:  # What was prepared for people shows a value that the site never held.
            values.shown_before.pop(key, None)
            values.shown_after.pop(key, None)
        if key in taken + altered or (key in values.derived and not _is_untouched(edit, key, now.value(key))):
            values.after[key] = now.value(key)
        else:
            _disown(edit, key)
    edit.state = "applied" if len(taken) == len(asked) else "partial"
    missing = ", ".join(name_of(key) for key in asked if key not in taken)
    return (
        [f"Only part of the edit to {edit.label} was stored. Not stored as asked: {missing}."]
        if missing
        else []
    )


def named(items: list[str]) -> str:
    """For an error's message."""
    more = f", and {len(items) - _MOST_NAMED} more" if len(items) > _MOST_NAMED else ""
    return "; ".join(items[:_MOST_NAMED]) + more


def _judge_untouched(edit: Edit, earlier: Json, wanted: Json, saved: Item, now: Item) -> list[str]:
    warnings = []
    for key in sorted((earlier.keys() & now.state.keys()) - wanted.keys()):
        was, is_now = earlier[key], now.state[key]
        if now.same(key, was, is_now) or now.same(key, is_now, was):
            continue
        who = "Someone else has changed" if now.same(key, was, saved.value(key)) else "This save also changed"
        difference = _difference(now, key, was, is_now)
        warnings.append(f"{who} the {name_of(key)} of {edit.label}, which undo leaves alone: {difference}")
    return warnings


def _is_untouched(edit: Edit, key: str, value: object) -> bool:
    return value is None if edit.action == "create" else identical(edit.values.before.get(key), value)


def _disown(edit: Edit, key: str) -> None:
    edit.values.before.pop(key, None)
    edit.values.after.pop(key)


def _difference(item: Item, key: str, one: object, other: object) -> str:
    return diff.summary(one, other, item.fields[key].type.form, 300)
