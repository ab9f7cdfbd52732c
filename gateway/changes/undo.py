"""Taking a change back: a new change that restores only the fields that were touched."""

from collections.abc import Sequence

from gateway.changes import judging
from gateway.changes.change import WRITTEN, Change, Edit, addresses_of
from gateway.changes.planning import Plan
from gateway.changes.records import NONE, Records
from gateway.common.errors import Conflict, GatewayError, invalid
from gateway.content.fields import name_of
from gateway.content.item import EXISTS, Item, hashes_of
from gateway.content.kind import Kind, Step
from gateway.content.kinds.posts import Posts
from gateway.content.posts import format_1
from gateway.content.site_kinds import Address, kinds_named, read_all
from gateway.content.value_types import identical
from gateway.wordpress.client import SiteClient


async def plan(client: SiteClient, change: Change, edits: list[Edit], rev: str | None) -> Plan:
    items = await read_all(client, addresses_of(edits))
    kinds = await kinds_named(client, (edit.type for edit in edits))
    undo, conflicts = Plan([], undoes=change.id), []
    for edit in reversed(edits):
        kind = kinds[edit.type]
        if edit.id is None or edit.values.after.get(EXISTS) is False:
            undo.warnings.append(
                f"{edit.label} was {'deleted' if edit.id else 'not found'}, which cannot be undone."
            )
        elif (current := items.get((edit.type, edit.id))) is None:
            conflicts.append(edit.out_of_reach)
        elif edit.action == "restore" and isinstance(kind, Posts):
            values = await format_1.restoring(kind, current, edit.values.before, edit.values.rev, rev)
            if values is None:
                conflicts.append(edit.label)
            else:
                undo.steps.append(Step(kind, current, values, undoes=edit.position))
        elif moved := _moved(edit, current, rev):
            conflicts.append(f"{edit.label} ({', '.join(moved)})")
        elif edit.action == "update":
            undo.steps.append(_restoring(kind, edit, current))
        elif isinstance(removal := await kind.removal(current, list(items.values())), str):
            undo.warnings.append(f"{edit.label} stays: {removal}.")
        else:
            undo.steps.append(Step(kind, current, removal, undoes=edit.position))
    if conflicts:
        raise _conflict(conflicts, len(edits))
    if not undo.steps:
        raise invalid("change", f"cannot be undone. {' '.join(undo.warnings[:5])}", "Tell the user.")
    return undo


async def mark_undone(records: Records, undo: Change) -> None:
    """Undoing an undo puts the first change in force again, and so on down the chain."""
    later, is_undone = undo, True
    positions = {edit.undoes for edit in undo.edits if edit.state == "applied"}
    while later.undoes and positions and (earlier := await records.load(later.undoes, NONE)):
        edits = [edit for edit in earlier.edits if edit.position in positions]
        for edit in edits:
            edit.state, edit.in_doubt = "undone" if is_undone else "applied", False
        earlier.state = earlier.outcome()
        # What stays, such as a term that is in use, does not keep the change in force.
        if is_undone and all(edit.action == "create" for edit in earlier.edits if edit.state in WRITTEN):
            earlier.state = "undone"
        await records.save(earlier, edits)
        later, is_undone, positions = earlier, not is_undone, {edit.undoes for edit in edits} - {None}


def undoable(change: Change, only: Sequence[Address] | None, rev: str | None) -> list[Edit]:
    """By the record alone, so that a refusal need not wait for a lock."""
    if change.is_run:
        raise invalid(
            "change", f"{change.tool} was run, and the gateway cannot know what it did", "Tell the user."
        )
    if change.state == "applying":
        raise Conflict("This change is still being applied.", "Wait until lit-changes-get shows its outcome.")
    edits = [edit for edit in change.selected(only) if edit.state in (*WRITTEN, "unknown")]
    if not edits:
        raise Conflict(f"There is nothing to undo: this change is {change.state}.", "Do not retry.")
    if not rev and (unknown := next((edit for edit in edits if edit.state == "unknown" and edit.id), None)):
        raise Conflict(
            "The outcome of this change was never confirmed.",
            f"Read {unknown.type} {unknown.id}, make sure nobody has edited it since, and pass its rev.",
        )
    return edits


def _moved(edit: Edit, current: Item, rev: str | None) -> list[str]:
    # A field that the item has lost has no declaration, and so nothing says where it goes or which rule it needs.
    lost = edit.values.before.keys() - current.state.keys() - set(edit.values.derived) - {EXISTS}
    if lost and edit.action == "update":
        return [name_of(key) for key in sorted(lost)]
    if edit.state == "unknown":
        return [] if current.rev == rev else ["its rev is another"]
    values = edit.values
    touched = (values.after.keys() - values.derived) & (current.state.keys() | values.before.keys())
    moved = {key for key in touched if not identical(current.value(key), values.after[key])}
    if edit.action == "create":  # Removing it would take along what has been written into it since.
        texts = hashes_of(
            {key: current.state[key] for key in current.texts if current.fields[key].is_standard}
        )
        moved |= {key for key, hashed in texts.items() if values.hashes.get(key, hashed) != hashed}
    return [name_of(key) for key in sorted(moved)]


def _restoring(kind: Kind, edit: Edit, current: Item) -> Step:
    """A derived field that someone has changed since stays as it is now."""
    values = edit.values
    theirs = {key for key in values.derived if not identical(current.value(key), values.after.get(key))}
    restored = {
        key: value for key, value in values.before.items() if key in current.state and key not in theirs
    }
    return Step(kind, current, restored, undoes=edit.position, optional=frozenset(values.derived))


def _conflict(conflicts: list[str], of: int) -> GatewayError:
    hint = (
        "Name the others in `items` to undo only those."
        if of > len(conflicts)
        else "Edit it by hand instead."
    )
    return Conflict(f"Edited since: {judging.named(conflicts)}. Nothing was written.", hint)
