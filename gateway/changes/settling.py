"""Finds out, by reading the site, what became of a write whose reply was lost."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Mapping
from typing import NamedTuple

import structlog

from gateway.changes import judging, undo
from gateway.changes.change import WRITTEN, Change, Edit, addresses_of
from gateway.changes.records import NONE, Records
from gateway.common import clock
from gateway.common.errors import Busy, GatewayError, NotFound
from gateway.content import caches
from gateway.content.item import EXISTS, Item, ItemId, hashes_of
from gateway.content.kind import Kind
from gateway.content.site_kinds import kind_named, read_all
from gateway.store import changes
from gateway.wordpress.client import SiteClient
from gateway.wordpress.failures import LoginRefused

CHECK_SECONDS = 3
WATCH_SECONDS = 600  # A save that was given up for failed is looked for this long.
_GIVE_UP_SECONDS = 24 * 3600
log = structlog.get_logger()
ClientOf = Callable[[Change], Awaitable[SiteClient | None]]


class Finding(NamedTuple):
    item: Item | None  # None where a creation was not found.
    warnings: list[str]


class Settler:
    def __init__(self, records: Records, client_of: ClientOf, detach: caches.Detach) -> None:
        self.detach = detach
        self._records = records
        self._store = records.store
        self._client_of = client_of

    async def run_due(self) -> None:
        overdue, due = await self._store.read(changes.overdue_and_due, clock.now())
        for change_id in overdue:
            await self._store.write(changes.close, change_id, "expired")
        await asyncio.gather(*map(self.settle_if_free, due))

    async def settle_if_free(self, change_id: str, client: SiteClient | None = None) -> None:
        """Whoever applies a change holds its lease, so getting it means that they have finished or died."""
        with contextlib.suppress(Busy):
            async with self._store.leases.hold(lease_of(change_id), 0.5):
                await self._settle(change_id, client)

    async def clear_the_way(
        self, client: SiteClient, item_type: str, item_id: ItemId | None, login: str
    ) -> None:
        """Before a write to an item. Afterwards its values could no longer tell what an earlier write did."""
        address = (item_type, None if item_id is None else str(item_id))
        for change_id in await self._store.read(changes.in_doubt, client.site.url, *address, login):
            async with self._store.leases.hold(lease_of(change_id), client.site.config.timeout / 2):
                if not (change := await self._settle(change_id, client)):
                    continue
                for edit in (each for each in change.edits if each.in_doubt):
                    if (wait := edit.values.sure_at - clock.now()) > 0:
                        raise Busy(
                            f"The site may still be saving change {change_id} to {edit.label}. Nothing was written.",
                            f"In {wait + 1:.0f} s, ask lit-changes-get what became of it.",
                        )
                    edit.in_doubt = False
                    await self._records.save(change, [edit])

    async def look_again(self, change_id: str, positions: list[int], client: SiteClient) -> Change:
        """For writes that may have reached the site after another process had settled their change."""
        async with self._store.leases.hold(lease_of(change_id), client.site.config.timeout):
            change = await self._records.load_on(client.site, change_id)
            late = [change.edits[at] for at in positions if change.edits[at].state in ("failed", "unknown")]
            for edit in late:
                edit.in_doubt, change.check_at = True, clock.now()
            await self._records.save(change, late)
            await self._settle(change_id, client)
            return await self._records.load_on(client.site, change_id)

    async def _settle(self, change_id: str, client: SiteClient | None) -> Change | None:
        change = await self._records.load(change_id, NONE)
        if change is None or change.check_at is None:
            return change
        if change.is_run and change.check_at > clock.now():
            return change
        change = await self._records.load(change_id) or change
        doubtful = [edit for edit in change.edits if edit.in_doubt]
        skipped = [edit for edit in change.edits if edit.state == "pending"]
        # A change that was cut off has not cleared any cache yet.
        uncleared = change.edits if change.state == "applying" else doubtful
        reader = None if change.is_run else client or await self._client_of(change)
        if change.state == "applying":
            change.warn("The gateway was stopped or held up while it applied this change.")
        for edit in skipped:
            edit.state = "skipped"
        for edit in doubtful:
            edit.state = "unknown" if edit.state == "sending" else edit.state
            if change.is_run:
                edit.in_doubt = False
            elif reader and (found := await look(edit, reader)):
                change.warn(*found.warnings)
            edit.in_doubt = edit.in_doubt and clock.now() < edit.values.sent_at + _GIVE_UP_SECONDS
        if reader:
            change.warn(*await clear_caches(reader, uncleared, {}, self.detach))
        await conclude(self._records, change, [*doubtful, *skipped])
        return change


def lease_of(change_id: str) -> str:
    return f"change {change_id}"


async def conclude(records: Records, change: Change, edits: list[Edit]) -> None:
    change.state = change.outcome()
    ages = [clock.now() - edit.values.sent_at for edit in change.edits if edit.in_doubt]
    change.check_at = clock.now() + max(CHECK_SECONDS, min(ages) / 4) if ages else None
    if change.undoes:  # First, so that a crash in between leaves it to be done again.
        await undo.mark_undone(records, change)
    await records.save(change, edits)


async def clear_caches(
    client: SiteClient, edits: list[Edit], known: Mapping[int, Item], detach: caches.Detach
) -> list[str]:
    """Returns warnings. `known` has items as they were last read, by position."""
    edits, read = [each for each in edits if each.state in WRITTEN], {}
    with contextlib.suppress(GatewayError, LoginRefused):  # Then the written values stand for the item.
        read = await read_all(client, addresses_of(each for each in edits if each.position not in known))
    items = (
        known.get(each.position)
        or read.get((each.type, each.id or ""))
        or Item(each.type, 0, "", "", each.values.after)
        for each in edits
    )
    return await caches.clear(
        client, [(item, each.values.after) for item, each in zip(items, edits, strict=True)], detach
    )


async def look(edit: Edit, client: SiteClient, was_just_refused: bool = False) -> Finding | None:
    """Updates the edit. Returns None if the site could not be read."""
    values, now = edit.values, clock.now()
    is_sure, held = now >= values.sure_at, None
    try:
        kind = await kind_named(client, edit.type)
        if edit.id is not None:
            held = await read_back(kind, edit, edit.id)
            warnings = await asyncio.to_thread(
                judging.judge_unanswered, edit, kind, held, is_sure, was_just_refused
            )
        elif values.newest_id is None:
            edit.in_doubt, warnings = not is_sure, []
        else:
            found = await kind.created_since(values.newest_id, values.after)
            edit.state = "failed" if is_sure and not found else "unknown"
            held = found[0] if len(found) == 1 else None
            warnings = await asyncio.to_thread(take_created, edit, held) if held else []
    except (GatewayError, LoginRefused):
        return None
    except Exception:  # One odd item must not stay locked and hold up the settling of all others.
        log.error("settling_failed", exc_info=True)
        return None
    if edit.state in ("applied", "partial") or now > values.sent_at + WATCH_SECONDS:
        edit.in_doubt = False
    return Finding(held, warnings)


async def read_back(kind: Kind, edit: Edit, item_id: ItemId) -> Item:
    try:
        return await kind.read(item_id)
    except GatewayError as error:
        if error.code == NotFound.code and edit.values.after.get(EXISTS) is False:
            return Item(edit.type, item_id, edit.title, "", {EXISTS: False})
        raise


def take_created(edit: Edit, created: Item) -> list[str]:
    edit.id, edit.title, edit.link = created.id, created.title, created.link
    edit.values.hashes = hashes_of(created.state)
    return judging.judge_answered(edit, {}, None, created)
