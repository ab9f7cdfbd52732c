"""Finds out whether visitors get a change: when it has been written, and less and less often for a day."""

import asyncio
import contextlib
import contextvars
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from gateway.access.fleet import Fleet
from gateway.changes import merging
from gateway.changes.change import Askers, Change, Edit
from gateway.changes.records import NONE, Records
from gateway.common import clock, time_limit
from gateway.common.errors import Busy, GatewayError
from gateway.common.messages import Message, as_stored
from gateway.content import caches, faults
from gateway.content.item import EXISTS, Item
from gateway.content.kind import Kind
from gateway.content.visitors import expected, outcome
from gateway.content.visitors.expected import Expected
from gateway.content.visitors.looking import Sight, State
from gateway.content.visitors.outcome import Visitors
from gateway.store import looks, queues, tables
from gateway.store.database import StoreUnavailable
from gateway.store.states import IN_FORCE, WRITTEN
from gateway.wordpress.client import SiteClient
from gateway.wordpress.failures import LoginRefused
from gateway.wordpress.timeouts import within

WATCH_SECONDS = 86400
MOST_EXPECTED = 10
_FIRST_PAUSE = 60
_LEAST_PAUSE = 2  # Between two looks that a caller brings about.
_LOOK_SECONDS = 25  # For all of one look, with the caches that it clears.
_MOST_AT_ONCE = 10
_COULD_NOT_LOOK = Message("The gateway could not look at the website. It tries again.")


async def note(change: Change, edit: Edit, kind: Kind, before: Item | None, now: Item) -> None:
    """Keeps in the change's job what has to be cleared and looked for. `before` is the item as it was read."""
    if edit.state not in WRITTEN:
        return
    job, values = change.job, edit.values
    stale = caches.stale(now, values.stored)
    job.stale_caches = sorted({*job.stale_caches, *stale})
    if change.is_prerequisite(edit):
        return
    if before is None and edit.action != "create":
        before = replace(now, state=now.state | (merging.before_edit(values, now) or {}))
    if not any(kind.shown(each) for each in (before, now) if each and each.value(EXISTS)):
        return
    if len(job.expected) >= MOST_EXPECTED or not kind.client.site.config.check_public_page:
        job.has_unwatched = True
        return
    # Whatever somebody else has written meanwhile is not what visitors should get of this change.
    written = replace(
        now, state=now.state | {key: values.after[key] for key in values.stored if key in values.after}
    )
    try:
        with faults.contained():
            found = await expected.of_edit(kind, before, written, [*{*values.stored} - {*values.derived}])
    except GatewayError:
        found = [Expected(edit.type, now.id, as_stored(edit.label))]
    job.expected += (replace(each, caches=stale).as_stored() for each in found)


class Watcher:
    def __init__(
        self, records: Records, fleet: Fleet, askers: Askers, detach: Callable[..., asyncio.Task[Any]]
    ) -> None:
        self._records = records
        self._store = records.store
        self._fleet = fleet
        self._askers = askers
        self._detach = detach
        self._looking: dict[str, asyncio.Task[None]] = {}

    async def after_writes(self, change: Change, client: SiteClient | None) -> None:
        """For the holder of the change's lease, before the change ends."""
        job, now = change.job, clock.now()
        if job.stale_caches or job.expected or job.has_unwatched:
            client = client or await self._askers.client_of(change)
        cleared = await caches.clear(client, job.stale_caches, self._detach) if client else caches.Cleared()
        change.warn(*cleared.warnings)
        job.stale_caches = [] if client else job.stale_caches
        if not job.expected and not job.has_unwatched:
            return
        every = [Expected.from_stored(each) for each in job.expected]
        for each in every:
            each.held_by = as_stored(
                next((cleared.failures[n] for n in each.caches if n in cleared.failures), "")
            )
        is_wide = job.has_unwatched or any(each.is_shared for each in every)
        if every and job.replaced:
            every.append(Expected(replaced=job.replaced, others=job.elsewhere))
        if earlier := await self._store.read(looks.get, change.id):
            known = [Expected.from_stored(each) for each in earlier["expected"]]
            every = [*(each for each in known if not each.replaced), *every][-2 * MOST_EXPECTED :]
        await self._note(change, every, now, await self._look(change, client, every, now, is_wide))
        job.expected, job.has_unwatched = [], False

    async def look_again(self, change: Change) -> None:
        """For a caller who waits to hear that visitors get it, perhaps after clearing a cache by hand."""
        if change.visitors and change.visitors["state"] != State.SEEN and change.state in IN_FORCE:
            await asyncio.wait([self._start(change.id)], timeout=time_limit.seconds_left(outcome.SECONDS) / 2)
            if now := await self._records.load(change.id, NONE):
                change.visitors = now.visitors

    async def run_due(self) -> None:
        if (room := _MOST_AT_ONCE - len(self._looking)) <= 0:
            return
        for change_id in await queues.take_due(self._store, tables.looks, room, _FIRST_PAUSE):
            self._start(change_id)

    def stop(self) -> None:
        for task in self._looking.values():
            task.cancel()

    def _start(self, change_id: str) -> asyncio.Task[None]:
        if change_id not in self._looking:
            task = self._looking[change_id] = self._detach(self._later(change_id), contextvars.Context())
            task.add_done_callback(lambda _: self._looking.pop(change_id))
        return self._looking[change_id]

    async def _later(self, change_id: str) -> None:
        with contextlib.suppress(Busy, StoreUnavailable):
            async with self._store.leases.hold(f"look {change_id}", 0.5):
                change = await self._records.load(change_id, NONE)
                row = await self._store.read(looks.get, change_id)
                if row is None or clock.now() < row["looked_at"] + _LEAST_PAUSE:
                    return
                site = change and self._fleet.serving(change.site_id, change.site_url)
                if (
                    change is None
                    or change.state not in IN_FORCE
                    or not site
                    or not site.config.check_public_page
                ):
                    await self._store.write(looks.save, change_id, {}, None)
                    return
                every = [Expected.from_stored(each) for each in row["expected"]]
                client = None
                with contextlib.suppress(GatewayError, LoginRefused):
                    client = (await self._askers.actor_of(change)).client if change.unseen_at else None
                found = await self._look(change, client, every, row["written_at"], False)
                await self._note(
                    change, every, row["written_at"], await self._as_they_count(change, every, found)
                )

    async def _as_they_count(
        self, change: Change, every: list[Expected], found: list[list[Sight]]
    ) -> list[list[Sight]]:
        """A page counts as it did before if a later change has replaced the text on purpose, or if it is down."""
        ids = [str(each.id) for each in every]
        since = change.applied_at or change.created_at
        later = await self._store.read(looks.written_since, change.id, change.site_url, since, ids)
        earlier = (
            {each.url: each for each in Visitors.from_stored(change.visitors).pages}
            if change.visitors
            else {}
        )
        was_seen = bool(change.visitors) and not change.unseen_at

        def counted(one: Expected, sight: Sight) -> list[Sight]:
            is_superseded = (one.type, str(one.id)) in later or bool(one.replaced and was_seen)
            is_outage = sight.is_failure and sight.url in earlier
            if sight.state is State.SEEN or not (is_superseded or is_outage):
                return [sight]
            return [earlier[sight.url]] if sight.url in earlier else []

        return [
            [each for sight in some for each in counted(one, sight)]
            for one, some in zip(every, found, strict=True)
        ]

    async def _look(
        self,
        change: Change,
        client: SiteClient | None,
        every: list[Expected],
        written_at: float,
        is_wide: bool,
    ) -> list[list[Sight]]:
        site = self._fleet.serving(change.site_id, change.site_url)
        with contextlib.suppress(GatewayError, LoginRefused), faults.contained():
            async with within(_LOOK_SECONDS):
                if client:
                    await outcome.choose_pages(client, every)
                if site:
                    return await outcome.look_and_clear(site, client, every, written_at, is_wide)
        home = f"{change.site_url}/"
        return [
            [Sight(each.url or home, State.UNCHECKED, _COULD_NOT_LOOK, is_failure=True)] for each in every
        ]

    async def _note(
        self, change: Change, every: list[Expected], written_at: float, found: list[list[Sight]]
    ) -> None:
        now, visitors = clock.now(), Visitors.of([each for some in found for each in some])
        earlier = Visitors.from_stored(change.visitors) if change.visitors else None
        if earlier and (earlier.state is State.SEEN or earlier.was_overwritten) and not change.job.expected:
            if visitors.state is State.UNCHECKED:  # Nothing speaks against what was found before.
                visitors = earlier
            is_cached = any(each.is_cached for each in visitors.pages)
            visitors.was_overwritten = visitors.state is State.NOT_SEEN and not is_cached
        change.visitors = visitors.as_stored()
        change.unseen_at = now if visitors.state is State.NOT_SEEN else None
        check_at = min(now + max(_FIRST_PAUSE, 2 * (now - written_at)), written_at + WATCH_SECONDS)
        look = {"written_at": written_at, "looked_at": now, "check_at": check_at}
        look_again = (
            look | {"expected": [each.as_stored() for each in every]} if every and now < check_at else None
        )
        await self._store.write(
            looks.save, change.id, {"visitors": change.visitors, "unseen_at": change.unseen_at}, look_again
        )
