"""An edit on its item as that is now. It conflicts only where what it touches has changed. Nothing here does I/O."""

import contextlib
from typing import Any

from gateway.changes.change import Edit, Values
from gateway.changes.diff import Difference
from gateway.changes.patches import Overlap, Patch, hash_of
from gateway.common.errors import Conflict
from gateway.common.jsonio import Json
from gateway.common.messages import Message, first_of, joined
from gateway.content import names
from gateway.content.item import EXISTS, Item, hashes_of
from gateway.content.kind import Kind, Step
from gateway.content.value_types import identical
from gateway.store.states import ItemState

_LONG_TEXT = 8_000
_MOST_NAMED = 20


class Moved(Exception):
    """The item has changed where the edit touches it."""

    def __init__(self, place: str) -> None:
        self.place = place


def step_for(edit: Edit, kind: Kind, now: Item | None, is_asker: bool = True) -> Step:
    """Raises Moved. Another role than the asker's may read more fields, which then do not count as new."""
    values = edit.values
    step = Step(kind, now, dict(values.after), edit.data, edit.undoes, frozenset(values.derived))
    step.tools, step.follows, step.placeholder = values.tools, values.follows, edit.placeholder
    if edit.id is None:
        return step
    if now is None:
        raise Moved(edit.out_of_reach)
    step.values, places = {}, []
    for key in values.rest if edit.state is ItemState.PARTIAL else values.touched:
        try:
            step.values[key] = _merged(edit, key, kind, now)
        except Moved as moved:
            # A field that only follows from others stays as someone has made it.
            places += [] if key in values.derived else [moved.place]
    step.values = step.changed_values()
    if values.hashes and now.rev != values.rev:
        places = places or _moved_beside(values, step, now, is_asker)
    if places or not step.values:
        raise moved_in(edit, places or list(map(values.named, values.touched)))
    return step


def moved_in(edit: Edit, places: list[str]) -> Moved:
    return Moved(Message("{item} ({fields})", item=edit.label, fields=joined(places[:10], ", ")))


def conflict(places: list[str], of: int) -> Conflict:
    others = "name the others in `items`, or " if of > len(places) else ""
    return Conflict(
        Message("Edited since: {places}.", places=first_of(places, _MOST_NAMED, "; ")),
        f"Nothing was written to these. Tell the user, and {others}read them and make the edit anew.",
    )


def holds_edit(values: Values, key: str, now: Item, is_exact: bool = False) -> bool | None:
    """Whether the site has this field's edit, whatever was done elsewhere in it. None if that cannot be told."""
    held = now.value(key)
    if key in values.after:
        if identical(values.before.get(key), held):
            return False
        if now.same(key, values.after[key], held):
            return True
    if is_exact or (patch := _patch_of(values, key, now)) is None:
        return None
    if hash_of(held) in (patch.before, patch.after):
        return hash_of(held) == patch.after
    can_be_made, can_be_taken_back = (_fits(each, held) for each in (patch, patch.reversed()))
    return None if can_be_made == can_be_taken_back else can_be_taken_back


def as_patches(values: Values) -> set[str]:
    """Gives each long text with a small edit its patch, and returns the keys that have one."""
    for key, after in values.after.items():
        before, known = values.before.get(key), values.patches.pop(key, None)
        difference = values.differences.pop(key, None)
        if not isinstance(before, str) or not isinstance(after, str) or len(before) < _LONG_TEXT:
            continue
        if key in (*values.shown_after, *values.derived, *values.wanted) or before == after:
            continue
        if values.declared.get(key, {}).get("type") == "menu":  # People are shown all of a menu.
            continue
        if known and difference and (known.before, known.after) == (hash_of(before), hash_of(after)):
            values.patches[key], values.differences[key] = known, difference
            continue
        form = values.form_of(key)
        if (patch := Patch.between(before, after, form)).size < len(before) / 2:
            values.patches[key], values.differences[key] = patch, Difference.between(before, after, form)
    return set(values.patches)


def inverse(values: Values) -> Values:
    """What takes a written edit back."""

    def stored(held: Json) -> Json:
        return {key: held[key] for key in values.stored if key in held}

    return Values(
        stored(values.after),
        stored(values.before),
        {key: patch.reversed() for key, patch in stored(values.patches).items()},
        declared=values.declared,
        derived=values.derived,
        follows=values.follows,
    )


def before_edit(values: Values, now: Item) -> Json | None:
    """The earlier values of an edit whose outcome is unknown. None if a long text cannot be brought back."""
    earlier = {key: value for key, value in values.before.items() if key in now.state}
    for key in values.patches.keys() - earlier.keys():
        if (is_held := holds_edit(values, key, now)) is None:
            return None
        earlier |= {key: values.patches[key].reversed().applied_to(now.value(key))} if is_held else {}
    return earlier


def _merged(edit: Edit, key: str, kind: Kind, now: Item) -> Any:
    values, held = edit.values, now.value(key)
    # A field that the item has lost has no declaration, and so nothing says where it goes or which rule it needs.
    if key not in now.state and key != EXISTS and (edit.undoes is not None or key in values.hashes):
        raise Moved(values.named(key))
    if key in values.wanted:
        rest = kind.remainder(now, key, values.before[key], values.wanted[key], values.stages)
        if rest is None or not identical(held, values.after[key]):
            raise Moved(values.named(key))
        return rest
    if key in values.after and identical(held, values.before.get(key)):
        return values.after[key]
    if (patch := _patch_of(values, key, now)) is None:
        raise Moved(values.named(key))
    try:
        return patch.applied_to(held)
    except Overlap as overlap:
        at = Message("{field}, at “{words}”", field=values.named(key), words=overlap.place)
        raise Moved(
            at if overlap.place and overlap.place != values.before.get(key) else values.named(key)
        ) from None


def _moved_beside(values: Values, step: Step, now: Item, is_asker: bool) -> list[str]:
    """The fields that the edit does not touch, and that still make it another edit than the one that was shown."""
    hashes = hashes_of(now.state)
    changed = {key for key in hashes.keys() & values.hashes.keys() if hashes[key] != values.hashes[key]}
    if values.published or step.kind.published(step):
        counted = changed | (hashes.keys() - values.hashes.keys() if is_asker else set())
    else:
        following = {each for key in step.values for each in now.fields[key].changes_too}
        counted = changed & (following - set(values.derived) | step.kind.exposing(now, values.hashes))
    return [names.of_field(now.fields[key]) for key in sorted(counted)]


def _patch_of(values: Values, key: str, now: Item) -> Patch | None:
    held = now.value(key)
    if not isinstance(held, str):
        return None
    if key not in values.after:
        return values.patches[key]
    before, after, form = values.before.get(key), values.after[key], now.fields[key].type.searched_as(held)
    is_text = form and before != after and isinstance(before, str) and isinstance(after, str)
    return Patch.between(str(before), str(after), form) if form and is_text else None


def _fits(patch: Patch, text: str) -> bool:
    with contextlib.suppress(Overlap):
        patch.applied_to(text, is_strict=True)
        return True
    return False
