"""Finds out, by reading the site, what became of a write whose reply was lost."""

import asyncio
import contextlib

from gateway.changes import judging, updating, watching
from gateway.changes.change import Askers, Change, Edit
from gateway.changes.records import NONE, Records
from gateway.common import clock
from gateway.common.errors import Busy, GatewayError, NotFound
from gateway.common.messages import Message
from gateway.content import faults
from gateway.content.item import EXISTS, Item, ItemId
from gateway.content.kind import REMARKS, Kind
from gateway.content.site_kinds import kind_named
from gateway.store import changes
from gateway.store.states import WRITTEN, ItemState, State
from gateway.wordpress.client import SiteClient
from gateway.wordpress.failures import LoginRefused

CHECK_SECONDS = 3
_LATE_WRITE_SECONDS = 600  # A write that was given up for failed is looked for this long.
_LONGEST_DOUBT = 24 * 3600  # While the site cannot be read.


class Settler:
    """For changes that have ended. One that is still being applied settles its own writes."""

    def __init__(self, records: Records, askers: Askers, watcher: watching.Watcher) -> None:
        self._watcher = watcher
        self._records = records
        self._store = records.store
        self._askers = askers

    async def settle_if_free(self, change_id: str, client: SiteClient | None = None) -> None:
        with contextlib.suppress(Busy):
            async with self._store.leases.hold(lease_of(change_id), 0.5):
                change = await self._records.load(change_id, NONE)
                if change and change.state is not State.APPLYING:
                    await self.settle(change, client)

    async def clear_the_way(
        self, client: SiteClient, item_type: str, item_id: ItemId | None, login: str
    ) -> None:
        """Settles earlier writes to an item, because after the next one its values cannot tell what they did."""
        address = (item_type, None if item_id is None else str(item_id))
        for change_id, state in await self._store.read(changes.in_doubt, client.site.url, *address, login):
            if state == State.APPLYING:
                raise _still_saving(change_id)
            async with self._store.leases.hold(lease_of(change_id), client.site.config.timeout / 2):
                change = await self._records.load_on(client.site, change_id, NONE)
                if change.state is State.APPLYING:
                    raise _still_saving(change_id)
                await self.settle(change, client)
                for edit in (each for each in change.edits if each.in_doubt):
                    if edit.values.sure_at > clock.now():
                        raise _still_saving(change_id)
                    edit.in_doubt = False
                    await self._records.conclude(change, [edit])

    async def settle(self, change: Change, client: SiteClient | None = None) -> None:
        """For the holder of its lease."""
        doubtful = [edit for edit in change.edits if edit.in_doubt]
        await self._records.load_values(change, doubtful)
        reader = client or await self._askers.client_of(change) if doubtful else None
        for edit in doubtful:
            with contextlib.suppress(GatewayError, LoginRefused):
                if reader:
                    await look(change, edit, reader)
                    change.warn(*judging.left_unwritten(edit))
            edit.in_doubt = edit.in_doubt and clock.now() < edit.values.sent_at + _LONGEST_DOUBT
        await self.conclude(change, doubtful, reader)

    async def conclude(
        self, change: Change, edits: list[Edit], client: SiteClient | None, is_unattended: bool = False
    ) -> None:
        await self._watcher.after_writes(change, client)
        looks = [next_look(edit) for edit in change.edits if edit.in_doubt]
        change.check_at = min(looks, default=None)
        await self._records.conclude(change, edits, is_unattended)


def lease_of(change_id: str) -> str:
    return f"change {change_id}"


def next_look(edit: Edit) -> float:
    """Looks come less and less often, but one comes as soon as the write can no longer arrive."""
    now, values = clock.now(), edit.values
    later = now + max(CHECK_SECONDS, (now - values.sent_at) / 4)
    return min(later, values.sure_at) if values.sure_at > now else later


async def look(change: Change, edit: Edit, client: SiteClient, was_just_refused: bool = False) -> Item | None:
    """Updates the edit, and returns its item if there is one. Raises if the site cannot be read."""
    values, now, held = edit.values, clock.now(), None
    with faults.contained():
        if edit.position in change.trials:
            await updating.settle(change, edit, client)
            return None
        kind = await kind_named(client, edit.type)
        if edit.id is not None:
            held = await read_back(kind, edit, edit.id)
            is_ours = (
                await _is_under_way(edit, kind, held) or was_just_refused
                if kind.is_written_in_parts
                else None
            )
            await asyncio.to_thread(
                judging.judge_unanswered, edit, held, now >= values.sure_at, was_just_refused, is_ours
            )
        elif values.newest_id is None:
            edit.in_doubt = now < values.sure_at
        elif len(found := await kind.created_since(values.newest_id, values.after)) == 1:
            change.warn(*await asyncio.to_thread(take_created, edit, held := found[0]))
        else:
            edit.move(ItemState.FAILED if now >= values.sure_at and not found else ItemState.UNKNOWN)
    if edit.state in WRITTEN or now > values.sent_at + _LATE_WRITE_SECONDS:
        edit.in_doubt = False
    if held:
        await watching.note(change, edit, kind, None, held)
    return held


async def read_back(kind: Kind, edit: Edit, item_id: ItemId) -> Item:
    try:
        return await kind.read(item_id)
    except GatewayError as error:
        if error.code == NotFound.code and edit.values.after.get(EXISTS) is False:
            return Item(edit.type, item_id, edit.title, "", {EXISTS: False})
        raise


def take_created(edit: Edit, created: Item) -> list[str]:
    edit.id, edit.title, edit.link = created.id, created.title, created.link
    return judging.judge_answered(edit, list(edit.values.after), {}, None, created) + list(
        created.facts.get(REMARKS, ())
    )


async def _is_under_way(edit: Edit, kind: Kind, held: Item) -> bool:
    """Whether the item is as the parts that were sent have left it. Then it also shows if the last has arrived."""
    values = edit.values
    rest = {
        key: kind.remainder(held, key, values.before[key], after, values.stages)
        for key, after in values.after.items()
    }
    if None in rest.values() or (left := len(await kind.parts(held, rest))) > values.parts_left:
        return False
    if left < values.parts_left:
        values.sure_at, values.may_repeat = 0.0, True
    return True


def _still_saving(change_id: str) -> Busy:
    return Busy(
        Message("The site may still be saving an earlier change to the same item. Nothing was written."),
        f"Ask lit-changes-get, with `wait`, what became of change {change_id}.",
    )
