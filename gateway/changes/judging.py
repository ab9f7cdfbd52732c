"""What became of an edit, judged by what the site holds afterwards. Nothing here does I/O."""

from collections.abc import Collection

from gateway.changes import diff, merging
from gateway.changes.change import Edit
from gateway.common.jsonio import Json
from gateway.common.messages import Message, first_of, joined, marked, reworded
from gateway.common.text import printable
from gateway.content import names
from gateway.content.item import Item, hashes_of
from gateway.content.value_types import Choice, identical
from gateway.store.states import ItemState

_MOST_PASSAGES = 3


def judge_answered(
    edit: Edit, keys: Collection[str], earlier: Json, answered: Item | None, now: Item
) -> list[str]:
    """The site has said that it saved these fields. Updates the edit, and returns warnings.

    `answered`, the item in that reply, holds our write alone. What has happened since is somebody
    else's, and undo must not take it.
    """
    values, saved = edit.values, answered or now
    wanted, warnings = {key: values.after[key] for key in values.after if key in (*keys, *values.derived)}, []
    for key, sent in wanted.items():
        stored, named = saved.value(key), {"field": names.of_field(now.fields[key]), "item": edit.label}
        if key in values.derived:
            values.after[key] = stored
            if _is_untouched(edit, key, stored):
                values.forget(key)
            continue
        is_as_before = _is_untouched(edit, key, stored) or _is_untouched(edit, key, now.value(key))
        if is_as_before and not now.same(key, sent, now.value(key)):
            values.forget(key)
            warnings.append(
                Message(
                    "The site did not store the {field} of {item}: it answered OK, but kept what it had.",
                    **named,
                )
            )
            continue
        values.after[key] = stored if key in saved.state else sent
        if not now.same(key, sent, stored):
            named["difference"] = _difference(now, key, sent, stored)
            warnings.append(
                Message("The site stored the {field} of {item} differently: {difference}", **named)
            )
        elif not identical(stored, now.value(key)):
            named["difference"] = _difference(now, key, stored, now.value(key))
            warnings.append(
                Message(
                    "The {field} of {item} was saved, and has been changed again since: {difference}", **named
                )
            )
    is_complete = (wanted.keys() - values.derived) <= values.after.keys()
    has_effect = bool(set(values.touched) - set(values.derived)) or edit.action == "create"
    edit.move(ItemState.APPLIED if is_complete else ItemState.PARTIAL if has_effect else ItemState.FAILED)
    values.unstored, values.wanted = [], {}
    if edit.state is ItemState.FAILED:
        values.before, values.after = {key: earlier.get(key) for key in wanted}, wanted
    else:
        values.rev, values.hashes = saved.rev, hashes_of(saved.state)
    return warnings + _judge_untouched(edit, earlier, wanted, saved, now)


def judge_unanswered(
    edit: Edit, now: Item, is_sure: bool, was_just_refused: bool, is_ours: bool | None
) -> None:
    """No reply came, or an error that may follow part of the write. Updates the edit.

    With `is_sure`, no more of it will arrive. For a write in parts, `is_ours` says whether a third value
    is one of its stages. Such a stage may look like the edit, or like somebody else's.
    """
    values = edit.values
    unchanged = {key for key, value in values.after.items() if identical(values.before.get(key), value)}
    asked = [key for key in values.touched if key not in (*values.derived, *unchanged)]
    holds = {key: merging.holds_edit(values, key, now, is_ours is not None) for key in asked}
    taken = [key for key in asked if holds[key]]
    # Once some of the write is known to have run, a third value is its doing too, if no time has passed.
    is_ours = is_ours or (was_just_refused and bool(taken))
    altered = [key for key in asked if is_ours and holds[key] is None and key in values.after]
    if len(taken) < len(asked) and not (is_sure and (taken or altered or None not in holds.values())):
        edit.move(ItemState.UNKNOWN)
        return
    if not taken and not altered:
        edit.move(ItemState.FAILED)
        return
    values.unstored = [key for key in asked if key not in taken + altered]
    values.wanted = {key: values.after[key] for key in altered}
    for key, sent in list(values.after.items()):
        if key in values.derived and _is_untouched(edit, key, now.value(key)):
            values.forget(key)
        elif key in (*altered, *values.derived) or (key in taken and now.same(key, sent, now.value(key))):
            values.after[key] = now.value(key)
    values.rev, values.hashes = now.rev, hashes_of(now.state)
    edit.move(ItemState.PARTIAL if values.rest else ItemState.APPLIED)


def left_unwritten(edit: Edit) -> list[str]:
    """The warning for an edit that stays as it was cut off."""
    if edit.state is not ItemState.PARTIAL or not (missing := list(map(edit.values.named, edit.values.rest))):
        return []
    named = {"item": edit.label, "fields": joined(missing, ", ")}
    return [Message("Only part of the edit to {item} was stored. Not stored as asked: {fields}.", **named)]


def _judge_untouched(edit: Edit, earlier: Json, wanted: Json, saved: Item, now: Item) -> list[str]:
    warnings: list[str] = []
    for key in sorted((earlier.keys() & now.state.keys()) - wanted.keys()):
        was, is_now = earlier[key], now.state[key]
        if now.fields[key].is_computed or now.same(key, was, is_now) or now.same(key, is_now, was):
            continue
        named = {
            "field": names.of_field(now.fields[key]),
            "item": edit.label,
            "difference": _difference(now, key, was, is_now),
        }
        warnings.append(
            Message(
                "Someone else has changed the {field} of {item}, which undo leaves alone: {difference}",
                **named,
            )
            if now.same(key, was, saved.value(key))
            else Message(
                "This save also changed the {field} of {item}, which undo leaves alone: {difference}", **named
            )
        )
    return warnings


def _is_untouched(edit: Edit, key: str, value: object) -> bool:
    return value is None if edit.action == "create" else identical(edit.values.before.get(key), value)


def _difference(item: Item, key: str, one: object, other: object) -> str:
    value_type = item.fields[key].type
    found = diff.passages(one, other, value_type.form)
    if isinstance(value_type, Choice):
        labels = {str(value): label for value, label in value_type.labels.items()}
        old, new = (marked(labels.get(str(each), str(each))) for each in (one, other))
        for_people = _replaced(old, new)
    elif not all(isinstance(each, str) for each in (one, other)):  # Such as ids, which tell a person nothing.
        for_people = Message("its value is another")
    elif found.words:
        for_people = first_of([_in_words(each) for each in found.words], _MOST_PASSAGES, "; ")
    else:
        for_people = Message("the words are the same, but not the formatting")
    return reworded(diff.summary_of(found, 300), for_people)


def _in_words(passage: diff.Passage) -> Message:
    old, new = (
        printable(" … ".join(text.strip() for kind, text in passage if kind == side), 100)
        for side in ("removed", "added")
    )
    return _replaced(old, new)


def _replaced(old: str, new: str) -> Message:
    if not old:
        return Message("“{new}” was added", new=new)
    if not new:
        return Message("“{old}” is gone", old=old)
    return Message("“{new}” in place of “{old}”", old=old, new=new)
