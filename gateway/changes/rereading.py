"""Reads the items of a change that was planned earlier, and tells what has changed since."""

import asyncio
from collections.abc import Callable

from gateway.changes import judging
from gateway.changes.change import Edit, addresses_of
from gateway.common.errors import Conflict
from gateway.content.item import Item, marks_of
from gateway.content.kind import Kind, Step
from gateway.content.site_kinds import Address, kinds_named, read_all
from gateway.wordpress.client import SiteClient


async def steps_of(client: SiteClient, edits: list[Edit]) -> list[Step]:
    """Raises if any item has changed."""
    items = await read_all(client, addresses_of(edits))
    await asyncio.to_thread(_refuse_moved, edits, items, _has_other_rev)
    kinds = await kinds_named(client, (edit.type for edit in edits))
    return [
        Step(
            kinds[edit.type],
            items.get(_address(edit)),
            edit.kept.after,
            edit.data,
            edit.undoes,
            frozenset(edit.kept.derived),
        )
        for edit in edits
    ]


async def check_unmoved_for_another(client: SiteClient, edits: list[Edit]) -> None:
    """Another role may read more or fewer of an item's fields, so only those that both have read count."""
    items = await read_all(client, addresses_of(edits))
    await asyncio.to_thread(_refuse_moved, edits, items, _has_other_fields)


async def unmoved(kind: Kind, edit: Edit) -> Item | None:
    """One item as it is now, or None for a creation. Raises if it has changed."""
    if edit.id is None:
        return None
    now = await kind.read(edit.id)
    await asyncio.to_thread(_refuse_moved, [edit], {_address(edit): now}, _has_other_rev)
    return now


def _has_other_rev(edit: Edit, now: Item) -> bool:
    """A field that the item has gained since, as by an upgrade, counts only if the edit publishes it."""
    if now.rev == edit.kept.rev:
        return False
    return bool(edit.kept.published) or not marks_of(now.state).items() >= edit.kept.marks.items()


def _has_other_fields(edit: Edit, now: Item) -> bool:
    return any(edit.kept.marks.get(key, mark) != mark for key, mark in marks_of(now.state).items())


def _refuse_moved(
    edits: list[Edit], items: dict[Address, Item], has_moved: Callable[[Edit, Item], bool]
) -> None:
    found = [(edit, items.get(_address(edit))) for edit in edits if edit.id is not None]
    if moved := [_what_moved(edit, now) for edit, now in found if now is None or has_moved(edit, now)]:
        raise Conflict(
            f"Changed since this was planned: {judging.named(moved)}.",
            "Nothing was written to these. Read them and ask anew, or name the others in `items`.",
        )


def _what_moved(edit: Edit, now: Item | None) -> str:
    if now is None:
        return edit.out_of_reach
    marks = marks_of(now.state)
    keys = sorted(
        key for key in marks.keys() | edit.kept.marks.keys() if marks.get(key) != edit.kept.marks.get(key)
    )
    return f"{edit.label} ({', '.join(map(judging.field_name, keys[:10]))})"


def _address(edit: Edit) -> Address:
    return edit.type, edit.id or ""
