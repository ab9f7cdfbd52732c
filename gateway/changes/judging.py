"""What became of an edit, judged by what the site holds afterwards. Nothing here does I/O."""

from gateway.changes import diff
from gateway.changes.change import Edit
from gateway.common.jsonio import Json
from gateway.content.item import Item, identical
from gateway.content.kind import Kind

_MOST_NAMED = 20


def judge_answered(edit: Edit, kind: Kind, earlier: Json, answered: Item | None, now: Item) -> list[str]:
    """The site has said that it saved. Updates the edit, and returns warnings.

    The answered holds our write alone. What has happened since is somebody else's, and undo must not take it.
    """
    values, saved = edit.kept, answered or now
    wanted, warnings = dict(values.after), []
    for key, sent in wanted.items():
        stored, name = saved.value(key), f"{field_name(key)} of {edit.label}"
        if key in values.derived:
            values.after[key] = stored
            if _is_untouched(edit, key, stored):
                _disown(edit, key)
            continue
        is_kept = _is_untouched(edit, key, stored) or _is_untouched(edit, key, now.value(key))
        if is_kept and not kind.same(key, sent, now.value(key)):
            _disown(edit, key)
            warnings.append(f"The site did not store the {name}: it answered OK, but kept what it had.")
            continue
        values.after[key] = stored if key in saved.state else sent
        if not kind.same(key, sent, stored):
            warnings.append(f"The site stored the {name} differently: {_difference(kind, key, sent, stored)}")
        elif not identical(stored, now.value(key)):
            later = _difference(kind, key, stored, now.value(key))
            warnings.append(f"The {name} was saved, and has been changed again since: {later}")
    is_complete = (wanted.keys() - values.derived) <= values.after.keys()
    has_effect = bool(values.after.keys() - values.derived) or edit.action == "create"
    edit.state = "applied" if is_complete else "partial" if has_effect else "failed"
    if edit.state == "failed":
        values.before, values.after = {key: earlier.get(key) for key in wanted}, wanted
    return warnings + _judge_untouched(edit, kind, earlier, wanted, saved, now)


def judge_unanswered(edit: Edit, kind: Kind, now: Item, is_sure: bool, was_just_refused: bool) -> list[str]:
    """No reply came, or an error that may follow part of the write. `is_sure`: no more of it will arrive."""
    values = edit.kept
    asked = [key for key in values.after if key not in values.derived]
    untouched = [key for key in asked if _is_untouched(edit, key, now.value(key))]
    taken = [
        key for key in asked if key not in untouched and kind.same(key, values.after[key], now.value(key))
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
    missing = ", ".join(field_name(key) for key in asked if key not in taken)
    return (
        [f"Only part of the edit to {edit.label} was stored. Not stored as asked: {missing}."]
        if missing
        else []
    )


def named(items: list[str]) -> str:
    """For an error's message."""
    more = f", and {len(items) - _MOST_NAMED} more" if len(items) > _MOST_NAMED else ""
    return "; ".join(items[:_MOST_NAMED]) + more


def field_name(key: str) -> str:
    """As the tools call it."""
    group, _, name = key.partition(".")
    return f"fields.{name}" if group in ("meta", "field") else key


def _judge_untouched(
    edit: Edit, kind: Kind, earlier: Json, wanted: Json, saved: Item, now: Item
) -> list[str]:
    warnings = []
    for key in sorted((earlier.keys() & now.state.keys()) - wanted.keys()):
        was, is_now = earlier[key], now.state[key]
        # A draft's date comes and goes with the time of its last save.
        if kind.same(key, was, is_now) or (key == "date" and None in (was, is_now)):
            continue
        who = (
            "Someone else has changed" if kind.same(key, was, saved.value(key)) else "This save also changed"
        )
        difference = _difference(kind, key, was, is_now)
        warnings.append(f"{who} the {field_name(key)} of {edit.label}, which undo leaves alone: {difference}")
    return warnings


def _is_untouched(edit: Edit, key: str, value: object) -> bool:
    return value is None if edit.action == "create" else identical(edit.kept.before.get(key), value)


def _disown(edit: Edit, key: str) -> None:
    edit.kept.before.pop(key, None)
    edit.kept.after.pop(key)


def _difference(kind: Kind, key: str, one: object, other: object) -> str:
    return diff.summary(one, other, kind.form(key), 300)
