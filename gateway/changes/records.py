"""Changes to and from the store."""

import asyncio
import zlib
from collections.abc import AsyncIterator, Sequence
from dataclasses import asdict, fields, replace
from typing import Any

import orjson
from sqlalchemy import Connection, RowMapping

from gateway.changes import merging
from gateway.changes.change import Change, Edit, Job, Values
from gateway.changes.diff import Difference
from gateway.changes.patches import Patch
from gateway.changes.wording import wording_of
from gateway.common import clock, messages
from gateway.common.errors import Conflict, NotFound
from gateway.common.jsonio import Json
from gateway.common.messages import Message
from gateway.common.text import printable
from gateway.content.item import fingerprint
from gateway.store import changes, endings, notices
from gateway.store.changes import Filter, StoredChange
from gateway.store.notices import Notice
from gateway.store.states import Ending, ItemState, State
from gateway.store.store import Store
from gateway.wordpress.site import Site

ALL = range(2**31 - 1)
NONE = range(0)
BATCH = 100  # So many items' values are in memory at a time.
_OF_THE_WORK = ("check_at", "job", "warnings", "applied_at")
_OF_A_NEW_STATE = (
    *("state", "grant_id", "expires_at", "decided_by", "comment"),
    *("at", "until", "ending", "cancelled_by", "size"),
)
_OF_AN_EDIT = ("position", "action", "type", "undoes", "in_doubt", "placeholder", "type_label")


class Records:
    def __init__(self, store: Store) -> None:
        self.store = store

    async def enter(self, change: Change, edits: Sequence[Edit] = (), notice: Notice | None = None) -> None:
        """Stores a new change, or one in its new state. Raises if another has moved it meanwhile."""
        is_new = change.stored_as is None
        rows = await (self.pack(change) if is_new else asyncio.to_thread(rows_of, edits))
        rows += [] if is_new else [_whole_row_of(edit) for edit in change.edits if edit.packed]
        head = head_of(change)

        def enter(connection: Connection) -> None:
            if change.stored_as is None:
                changes.add(connection, head, rows)
            else:
                stored = endings.lock(connection, change.id)
                if stored and stored["state"] == State.APPLYING and stored["cancelled_by"]:
                    raise cancelled(stored["cancelled_by"])
                changed = {key: head[key] for key in (*_OF_THE_WORK, *_OF_A_NEW_STATE)}
                if not changes.save(connection, change.id, changed, rows, [change.stored_as]):
                    raise already_decided(change.id)
            if notice:
                notices.add(connection, change.id, notice)

        await self.store.leases.write_as_holder(enter)
        change.stored_as = change.state
        for edit in change.edits:
            edit.packed = b""

    async def refill(self, change: Change, edits: list[Edit]) -> None:
        """Gives a stored change other edits in the same positions. They are stored when it next enters a state."""
        await asyncio.to_thread(_pack, edits)
        change.edits, change.size = edits, sum(len(edit.packed) + len(edit.data) for edit in edits)

    async def begin_until(self, undo: Change) -> None:
        rows = await self.pack(undo)
        await self.store.leases.write_as_holder(endings.begin_until, head_of(undo), rows)

    async def pack(self, change: Change) -> list[Json]:
        """The rows of a change that is not stored yet. It also sets the change's size and fingerprint."""
        await self.keep_values(change, [edit for edit in change.edits if not edit.packed])
        rows = await asyncio.to_thread(lambda: list(map(_whole_row_of, change.edits)))
        change.size = sum(len(row["packed"]) + len(row["data"]) for row in rows)
        origin = change.undoes or change.job.link_hash or None  # No two links are the same request.
        change.fingerprint = fingerprint([origin, *(edit.fingerprint for edit in change.edits)])
        return rows

    async def save(self, change: Change, edits: Sequence[Edit] = (), unless_cancelled: bool = False) -> None:
        """For the holder of the change's lease. What an undo has taken back is marked so in the same transaction."""
        rows, work = await asyncio.to_thread(rows_of, edits) if edits else [], _work_of(change)

        def save(connection: Connection) -> None:
            stored = endings.lock(connection, change.id)
            if unless_cancelled and stored and stored["cancelled_by"]:
                raise cancelled(stored["cancelled_by"])
            if stored and stored["cancelled_by"] and stored["state"] == State.APPLYING:
                work["check_at"] = clock.now()
            changes.save(connection, change.id, work, rows)
            _mark_undone(connection, change, edits)

        await self.store.leases.write_as_holder(save)

    async def conclude(self, change: Change, edits: Sequence[Edit] = (), is_unattended: bool = False) -> None:
        """The store works out its state, since an undo may have taken items back meanwhile."""
        rows, work = await asyncio.to_thread(rows_of, edits) if edits else [], _work_of(change)

        def conclude(connection: Connection) -> RowMapping | None:
            # An undo is always locked before what it undoes, or two transactions could deadlock.
            endings.lock(connection, change.id)
            _mark_undone(connection, change, edits)
            return endings.conclude(connection, change.id, work, rows, is_unattended)

        if head := await self.store.leases.write_as_holder(conclude):
            change.state = change.stored_as = State(head["state"])
            change.ending, change.cancelled_by = Ending(head["ending"]), head["cancelled_by"]

    async def load(self, change_id: str, values: range = ALL, with_data: bool = False) -> Change | None:
        """With the values of the edits at these positions."""
        if not change_id.isascii() or not change_id.isalnum():
            return None
        head, items = await self.store.read(_read, change_id)
        if head is None:
            return None
        change = await asyncio.to_thread(_change, head, items) if len(items) > BATCH else _change(head, items)
        await self.load_values(change, change.edits[values.start : values.stop], with_data)
        return change

    async def load_on(
        self, site: Site, change_id: str, values: range = ALL, with_data: bool = False
    ) -> Change:
        change = await self.load(change_id, values, with_data)
        if change is None or (change.site_id, change.site_url) != (site.id, site.url):
            raise no_such_change()
        return change

    async def load_values(self, change: Change, edits: Sequence[Edit], with_data: bool = False) -> None:
        """Loads the values of those edits that lack them."""
        edits = [edit for edit in edits if edit.retained is None or (with_data and not edit.data)]
        for start in range(0, len(edits), BATCH):
            some = {edit.position: edit for edit in edits[start : start + BATCH]}
            rows: Sequence[Any] = (
                await self.store.read(changes.blobs, change.id, list(some), with_data)
                if change.stored_as
                else [{"position": at, "packed": edit.packed} for at, edit in some.items()]
            )
            await asyncio.to_thread(_unpack, some, rows)

    async def keep_values(self, change: Change, edits: Sequence[Edit]) -> None:
        """Stores or packs values that were changed, so that they can be dropped from memory."""
        if edits:
            await (self.save(change, edits) if change.stored_as else asyncio.to_thread(_pack, edits))

    async def batches(self, change: Change, edits: Sequence[Edit]) -> AsyncIterator[Sequence[Edit]]:
        """Each has its values until the next is asked for."""
        for start in range(0, len(edits), BATCH):
            await self.load_values(change, some := edits[start : start + BATCH])
            yield some
            for edit in some:
                if len(edits) > BATCH and (change.stored_as or edit.packed):
                    edit.retained = None

    async def require_unmoved(self, change: Change) -> None:
        """When two apply one change, the slower one must not take the faster one's write for somebody's edit."""
        stored = await self.store.read(changes.get, change.id) if change.stored_as else None
        if change.stored_as and (stored is None or stored["state"] != change.stored_as):
            raise already_decided(change.id)

    async def find(self, wanted: Filter, offset: int, limit: int) -> tuple[list[Change], int]:
        """Newest first and without values, and their total."""
        found, total = await self.store.read(changes.find, wanted, offset, limit)
        items: dict[str, list[RowMapping]] = {head["id"]: [] for head in found}
        for item in await self.store.read(changes.heads, list(items)):
            items[item["change_id"]].append(item)
        return [_change(head, items[head["id"]]) for head in found], total


def no_such_change() -> NotFound:
    return NotFound(
        Message("This site has no such change."), "lit-changes-list shows those that you may see."
    )


def already_decided(change_id: str) -> Conflict:
    return Conflict(
        Message("This change is not open any more."), f"lit-changes-get tells what became of {change_id}."
    )


def cancelled(login: str) -> Conflict:
    return Conflict(
        Message("{login} has cancelled it.", login=login), "Do not ask for it again unless told to."
    )


def head_of(change: Change) -> Json:
    return {each.name: getattr(change, each.name) for each in fields(StoredChange)} | _work_of(change)


def rows_of(edits: Sequence[Edit]) -> list[Json]:
    """Slow for long texts, so run it in a thread."""
    return [_row_of(edit) | ({"packed": _packed(edit.retained)} if edit.retained else {}) for edit in edits]


def _work_of(change: Change) -> Json:
    warnings = list(map(messages.as_stored, change.warnings))
    times = {"check_at": change.check_at, "applied_at": change.applied_at}
    return times | {"job": asdict(change.job), "warnings": warnings}


def _mark_undone(connection: Connection, change: Change, edits: Sequence[Edit]) -> None:
    if change.undoes and (done := [edit.position for edit in edits if edit.state is ItemState.APPLIED]):
        endings.mark_undone(connection, change.id, done, change.job.stays)


def _row_of(edit: Edit) -> Json:
    title = printable(edit.title, 200)
    row: Json = {key: getattr(edit, key) for key in (*_OF_AN_EDIT, "state")}
    row |= {"item_id": None if edit.id is None else str(edit.id), "title": title, "folded": title.casefold()}
    return row | {"link": printable(edit.link, 2000)}


def _whole_row_of(edit: Edit) -> Json:
    return _row_of(edit) | {"packed": edit.packed, "data": edit.data, "wording": edit.wording}


def _packed(values: Values) -> bytes:
    long = merging.as_patches(values)
    before, after = (
        {k: v for k, v in each.items() if k not in long} for each in (values.before, values.after)
    )
    return zlib.compress(orjson.dumps(replace(values, before=before, after=after), default=list), 1)


def _pack(edits: Sequence[Edit]) -> None:
    for edit in edits:
        values = edit.values
        edit.packed = _packed(values)
        edit.wording = wording_of(values)
        results = values.after | {key: patch.after for key, patch in values.patches.items()}
        edit.fingerprint = fingerprint((edit.type, edit.id, values.rev, results))


def _unpack(edits: dict[int, Edit], rows: Sequence[Any]) -> None:
    for row in rows:
        edit = edits[row["position"]]
        edit.data = edit.data or row.get("data") or b""
        if edit.retained is None and row["packed"]:
            values = edit.retained = Values(**(stored := orjson.loads(zlib.decompress(row["packed"]))))
            values.patches = {key: Patch.from_stored(stored["patches"][key]) for key in values.patches}
            values.differences = {
                k: Difference.from_stored(stored["differences"][k]) for k in values.differences
            }


def _read(connection: Connection, change_id: str) -> tuple[RowMapping | None, Sequence[RowMapping]]:
    return changes.get(connection, change_id), changes.heads(connection, [change_id])


def _change(head: RowMapping, items: Sequence[RowMapping]) -> Change:
    state, warnings = State(head["state"]), list(map(messages.from_stored, head["warnings"]))
    read = {"state": state, "ending": Ending(head["ending"]), "job": Job(**head["job"]), "warnings": warnings}
    change = Change(**{**head, **read}, stored_as=state)
    for row in items:
        item_id = row["item_id"]
        plain = {key: row[key] for key in (*_OF_AN_EDIT, "title", "link", "stays", "wording")}
        is_number = item_id and item_id.isascii() and item_id.isdigit()
        change.edits.append(
            Edit(id=int(item_id) if is_number else item_id, state=ItemState(row["state"]), **plain)
        )
    if change.expires_at and change.expires_at <= clock.now():
        change.move(State.EXPIRED)  # The store follows within seconds.
    return change
