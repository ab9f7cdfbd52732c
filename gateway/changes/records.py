"""Changes to and from the store."""

import asyncio
import zlib
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import orjson
from sqlalchemy import Connection, RowMapping

from gateway.changes.change import Change, Edit, Values
from gateway.common import clock
from gateway.common.errors import Conflict, NotFound
from gateway.common.jsonio import Json
from gateway.common.text import printable
from gateway.store import changes
from gateway.store.changes import Filter
from gateway.store.store import Store
from gateway.wordpress.site import Site

ALL = range(2**31 - 1)
NONE = range(0)
_MOST_WARNINGS = 100
_CHANGING = ("state", "grant_id", "expires_at", "applied_at", "decided_by", "comment", "check_at")


class Records:
    def __init__(self, store: Store) -> None:
        self.store = store

    async def add(self, change: Change, rows: list[Json] | None = None) -> None:
        rows = rows or await self.pack(change)
        bounded = replace(change, warnings=_bounded(change.warnings))
        await self.store.leases.write_as_holder(changes.add, bounded, rows)

    async def pack(self, change: Change) -> list[Json]:
        """Also sets the change's size."""
        rows = await asyncio.to_thread(lambda: [row_of(edit) | {"data": edit.data} for edit in change.edits])
        change.size = sum(len(row["packed"]) + len(row["data"]) for row in rows)
        return rows

    async def save(self, change: Change, edits: Sequence[Edit] = (), only_if: Collection[str] = ()) -> bool:
        rows = await asyncio.to_thread(lambda: [row_of(edit) for edit in edits]) if edits else []
        values = changing_values(change)
        return await self.store.leases.write_as_holder(changes.save, change.id, values, rows, only_if)

    async def load(self, change_id: str, values: range = ALL, with_data: bool = False) -> Change | None:
        """With the values of the edits at these positions."""
        if not change_id.isascii() or not change_id.isalnum():
            return None
        head, items, blobs = await self.store.read(_read, change_id, values, with_data)
        if head is None:
            return None
        change = _change(head, items)
        await asyncio.to_thread(_unpack, change, blobs)
        return change

    async def load_on(
        self, site: Site, change_id: str, values: range = ALL, with_data: bool = False
    ) -> Change:
        change = await self.load(change_id, values, with_data)
        if change is None or (change.site_id, change.site_url) != (site.id, site.url):
            raise no_such_change()
        return change

    async def require_open(self, change: Change) -> None:
        """When two apply one change, the slower one must not take the faster one's write for somebody's edit."""
        stored = await self.store.read(changes.get, change.id)
        if stored is None or stored["state"] != change.state:
            raise already_decided(change.id)

    async def find(self, wanted: Filter, offset: int, limit: int) -> tuple[list[Change], int]:
        """Newest first and without values, and their total."""
        found, total = await self.store.read(changes.find, wanted, offset, limit)
        items: dict[str, list[RowMapping]] = {head["id"]: [] for head in found}
        for item in await self.store.read(changes.heads, list(items)):
            items[item["change_id"]].append(item)
        return [_change(head, items[head["id"]]) for head in found], total


def no_such_change() -> NotFound:
    return NotFound("This site has no such change.", "lit-changes-list shows those that you may see.")


def already_decided(change_id: str) -> Conflict:
    return Conflict(f"Change {change_id} is not open any more.", "lit-changes-get tells what became of it.")


def changing_values(change: Change) -> Json:
    return {key: getattr(change, key) for key in _CHANGING} | {"warnings": _bounded(change.warnings)}


def row_of(edit: Edit) -> Json:
    title = printable(edit.title, 200)
    row: dict[str, Any] = {
        key: getattr(edit, key) for key in ("position", "action", "type", "state", "undoes")
    }
    row |= {"item_id": None if edit.id is None else str(edit.id), "title": title, "folded": title.casefold()}
    row |= {"link": printable(edit.link, 2000), "in_doubt": edit.in_doubt}
    if edit.retained:
        row["packed"] = zlib.compress(orjson.dumps(edit.retained), 1)
    return row if edit.state == "pending" else row | {"data": None}


def _bounded(warnings: list[str]) -> list[str]:
    # Later ones tell the outcome, so those in the middle go.
    half, left_out = _MOST_WARNINGS // 2, len(warnings) - _MOST_WARNINGS
    kept = [*warnings[:half], f"… and {left_out} more.", *warnings[-half:]] if left_out > 1 else warnings
    return [printable(each, 2000) for each in kept]


def _read(
    connection: Connection, change_id: str, positions: range, with_data: bool
) -> tuple[RowMapping | None, Sequence[RowMapping], Sequence[RowMapping]]:
    blobs = changes.blobs(connection, change_id, positions, with_data) if positions else []
    return changes.get(connection, change_id), changes.heads(connection, [change_id]), blobs


def _change(head: RowMapping, items: Sequence[RowMapping]) -> Change:
    change = Change(**head)
    for row in items:
        item_id = row["item_id"]
        shown = {key: row[key] for key in ("position", "action", "type", "title", "link", "state", "undoes")}
        is_number = item_id and item_id.isascii() and item_id.isdigit()
        change.edits.append(
            Edit(id=int(item_id) if is_number else item_id, in_doubt=row["in_doubt"], **shown)
        )
    if change.expires_at and change.expires_at <= clock.now():
        change.state = "expired"  # The store follows within seconds.
    return change


def _unpack(change: Change, blobs: Sequence[RowMapping]) -> None:
    for row in blobs:
        edit = change.edits[row["position"]]
        edit.retained = Values(**orjson.loads(zlib.decompress(row["packed"]))) if row["packed"] else None
        edit.data = row.get("data") or b""
