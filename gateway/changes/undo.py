"""Taking a change back: a new change that reverses only what was touched."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from gateway.changes import checking, diff, files, merging, planning
from gateway.changes.change import Actor, Change, Edit, addresses_of
from gateway.changes.records import BATCH, Records
from gateway.common.errors import Conflict, invalid
from gateway.common.messages import Message, joined, marked, reworded
from gateway.content import names
from gateway.content.item import EXISTS, Item, hashes_of
from gateway.content.kind import Kind, Step
from gateway.content.kinds.posts import Posts
from gateway.content.posts import format_1
from gateway.content.site_kinds import Address, kind_named, read_all
from gateway.content.value_types import identical
from gateway.store.states import WRITTEN, ItemState, State

TOOL = "lit-content-undo"
_RISKY = ("script", "embed", "form", "hidden")
_MOST_JUDGED = 5  # Each can cost requests.


async def plan(
    records: Records,
    actor: Actor,
    change: Change,
    edits: list[Edit],
    reason: str,
    rev: str | None = None,
    is_timed: bool = False,
) -> Change:
    """An ordinary edit is reversed from its record, and meets the site when the undo is checked."""
    undo, conflicts = planning.new_change(actor, TOOL, reason, []), []
    undo.undoes = change.id
    needs_site = any(edit.action != "update" or edit.state is ItemState.UNKNOWN for edit in edits)
    items = await read_all(actor.client, addresses_of(edits) if needs_site else [])
    staying = await files.staying(records, actor.client, change, edits, items)
    async for batch in records.batches(change, edits[::-1]):
        first = len(undo.edits)
        for edit in batch:
            try:
                reverse = (
                    staying.get(edit.position)
                    or await files.uploading_again(records, actor.client, change, edit, with_data=True)
                    or await _reverse(actor, edit, items, rev, is_timed)
                )
            except merging.Moved as moved:
                conflicts.append(moved.place)
                continue
            if isinstance(reverse, str):
                undo.warn(reverse)
                undo.job.stays.append(edit.position)
            elif reverse:
                reverse.position, reverse.undoes = len(undo.edits), edit.position
                undo.edits.append(reverse)
        await records.keep_values(undo, undo.edits[first:])
        for edit in undo.edits[first:] if len(edits) > BATCH else ():
            edit.retained = None
    if conflicts:
        conflict = merging.conflict(conflicts, len(edits))
        # A timed undo goes on with its other items, because nobody is there to leave these out.
        if not (is_timed and undo.edits):
            raise conflict
        undo.warn(conflict.message)
    if not undo.edits:
        raise invalid(
            "change", Message("cannot be undone. {why}", why=joined(undo.warnings[:5])), "Tell the user."
        )
    return undo


@dataclass
class Outlook:
    """What an undo would meet on the site now."""

    possible: list[Edit] = field(default_factory=list)
    edited: list[Edit] = field(default_factory=list)  # Edited since, where the change touched them.
    staying: list[str] = field(default_factory=list)  # Why each of the others cannot be taken back.


async def outlook(records: Records, actor: Actor, change: Change, edits: Sequence[Edit]) -> Outlook:
    """It stores and writes nothing. Raises if policy would refuse the actor an undo of the first items."""
    found, first_steps = Outlook(), list[Step]()
    async for batch in records.batches(change, [replace(edit) for edit in written(edits)]):
        items = await checking.items_of(actor.client, batch)
        for edit in batch:
            try:
                again = await files.uploading_again(records, actor.client, change, edit, with_data=False)
                reverse = again or await _reverse(actor, edit, items, None, False)
                if isinstance(reverse, Edit):
                    kind = await kind_named(actor.client, edit.type)
                    now = items.get((edit.type, edit.id or ""))
                    step = await asyncio.to_thread(merging.step_for, reverse, kind, now)
                    if len(first_steps) < _MOST_JUDGED:
                        first_steps.append(replace(step, undoes=edit.position))
                    found.possible.append(edit)
                elif reverse:
                    found.staying.append(reverse)
            except merging.Moved:
                found.edited.append(edit)
    if first_steps:
        await checking.require_allowed(actor, TOOL, first_steps)
    return found


async def is_only_as_shown(records: Records, change: Change, undo: Change) -> bool:
    """Whether the change's own page has told a reviewer all that its checked undo would do.

    That page does not show what was written into an item since, and does not warn of a script that it removed.
    """
    async for batch in records.batches(undo, undo.edits):
        publishing = {each.undoes: each.values.rev for each in batch if each.values.published}
        await records.load_values(change, originals := [change.edits[at or 0] for at in publishing])
        if any(each.values.rev != publishing[each.position] for each in originals):
            return False
        if await asyncio.to_thread(any, map(_adds_a_risk, batch)):
            return False
    return True


def _adds_a_risk(edit: Edit) -> bool:
    values = edit.values
    things = [thing for each in values.differences.values() for thing in each.unseen]
    for key in values.after.keys() - values.differences.keys():
        things += diff.unseen(values.before.get(key), values.after[key], values.form_of(key))
    return any(each.change == "added" and each.sort in _RISKY for each in things)


def written(edits: Sequence[Edit]) -> list[Edit]:
    return [edit for edit in edits if edit.state in WRITTEN]


def undoable(change: Change, only: Sequence[Address] | None, rev: str | None) -> list[Edit]:
    """The edits to take back. Only the record is asked, so that a refusal need not wait for a lock."""
    if change.is_run:
        problem = Message(
            "{tool} was run, and the gateway cannot know what it did",
            tool=reworded(change.tool, marked(change.edits[0].title or change.tool)),
        )
        raise invalid("change", problem, "Tell the user.")
    if change.state is State.APPLYING:
        raise Conflict(
            Message("This change is still being applied."),
            "Wait for it with lit-changes-get, or stop it with lit-changes-cancel.",
        )
    edits = [edit for edit in change.selected(only) if edit.state in (*WRITTEN, ItemState.UNKNOWN)]
    if not edits:
        raise Conflict(Message("There is nothing to undo."), f"This change is {change.state}. Do not retry.")
    if not rev and (unknown := next((each for each in edits if each.state not in WRITTEN and each.id), None)):
        raise Conflict(
            Message("The outcome of this change was never confirmed."),
            f"Read {unknown.type} {unknown.id}, make sure nobody has edited it since, and pass its rev.",
        )
    return edits


async def _reverse(
    actor: Actor, edit: Edit, items: dict[Address, Item], rev: str | None, is_timed: bool
) -> Edit | str | None:
    """The edit that takes it back, why none does, or None if there is nothing to take back. Raises Moved."""
    values = edit.values
    if edit.id is None:
        return Message("{item} was not found, which cannot be undone.", item=edit.label)
    if values.after.get(EXISTS) is False:
        return Message("{item} was deleted, which cannot be undone.", item=edit.label)
    if edit.action == "update" and edit.state in WRITTEN:
        inverse = merging.inverse(values)
        # An approval of `until` covers the item as the change left it, so a timed undo keeps its hashes.
        inverse.hashes = values.hashes if is_timed else {}
        return Edit(
            0,
            "update",
            edit.type,
            edit.id,
            edit.title,
            edit.link,
            type_label=edit.type_label,
            retained=inverse,
        )
    kind = await kind_named(actor.client, edit.type)
    if (current := items.get((edit.type, edit.id))) is None:
        raise merging.Moved(edit.out_of_reach)
    if edit.action == "create":
        _require_unedited(edit, current)
        restored = await kind.removal(current, list(items.values()))
        if isinstance(restored, str):
            return Message("{item} stays: {why}.", item=edit.label, why=restored)
    else:
        restored = await _earlier_values(kind, edit, current, rev)
    step = Step(
        kind,
        current,
        restored,
        undoes=edit.position,
        optional=frozenset(values.derived),
        follows=values.follows,
    )
    return next(iter(await planning.edits_of(planning.Plan([step]).without_no_ops().steps)), None)


async def _earlier_values(kind: Kind, edit: Edit, current: Item, rev: str | None) -> dict[str, object]:
    """Where the record does not say what the site held afterwards."""
    values = edit.values
    if edit.action == "restore" and isinstance(kind, Posts):
        restored = await format_1.restoring(kind, current, values.before, values.rev, rev)
    elif current.rev == rev and current.state.keys() >= set(values.touched) - set(values.derived):
        restored = merging.before_edit(values, current)
    else:
        restored = None
    if restored is None:
        raise merging.Moved(edit.label)
    return restored


def _require_unedited(edit: Edit, current: Item) -> None:
    """Removing an item would take along what has been written into it since."""
    values = edit.values
    touched = (values.after.keys() - values.derived) & current.state.keys()
    moved = {key for key in touched if not identical(current.value(key), values.after[key])}
    texts = hashes_of({key: current.state[key] for key in current.texts if current.fields[key].is_standard})
    moved |= {key for key, hashed in texts.items() if values.hashes.get(key, hashed) != hashed}
    if moved:
        raise merging.moved_in(edit, [names.of_field(current.fields[key]) for key in sorted(moved)])
