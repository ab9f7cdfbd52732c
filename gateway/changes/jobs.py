"""Starts changes, and takes up those that are due. The store is the queue, so any process can go on with any."""

import asyncio
import contextlib
import contextvars
import time
from collections.abc import Callable, Collection, Coroutine, Sequence
from typing import Any, TypeVar

import structlog

from gateway.access.fleet import Fleet
from gateway.changes import settling, undo, work
from gateway.changes.applier import Applier, Outcome
from gateway.changes.change import Actor, Askers, Change, Edit, Job
from gateway.changes.checking import Checked
from gateway.changes.records import NONE, Records
from gateway.changes.settling import CHECK_SECONDS, Settler
from gateway.changes.waiting import Waiting
from gateway.changes.watching import Watcher
from gateway.changes.work import Services, Work
from gateway.common import clock, progress, requestid, time_limit
from gateway.common.errors import Busy, GatewayError
from gateway.content import faults
from gateway.content.item import Item
from gateway.content.site_kinds import all_kinds
from gateway.store import changes, endings, queues, tables
from gateway.store.database import StoreUnavailable
from gateway.store.leases import LeaseLost
from gateway.store.states import IN_FORCE, UNFINISHED, Ending, State
from gateway.wordpress.failures import LoginRefused
from gateway.wordpress.timeouts import within

T = TypeVar("T")
POLL_SECONDS = 0.4
_MOST_AT_ONCE = 200
_UNTIL_AGAIN_SECONDS = 10
log = structlog.get_logger()


class Jobs:
    def __init__(self, records: Records, fleet: Fleet, askers: Askers) -> None:
        self._records = records
        self._store = records.store
        self._askers = askers
        self._stopping = asyncio.Event()
        self._stop_by: float | None = None
        self._tasks: set[asyncio.Task[Any]] = set()
        self._taken: set[str] = set()  # The changes that this process is at.
        self.watcher = Watcher(records, fleet, askers, self.detach)
        self.settler = Settler(records, askers, self.watcher)
        self.applier = Applier(records, self.settler, askers, self._stopping)
        self.waiting = Waiting(records, fleet)
        self._services = Services(records, self.applier, self.settler, self.waiting, askers, self._stopping)

    async def start(
        self,
        actor: Actor,
        change: Change,
        checked: Checked | None,
        on_begin: Callable[[Change], Coroutine[Any, Any, None]],
        held: Item | None = None,
        reopened: Sequence[Edit] = (),
    ) -> Outcome:
        """Works until it ends or pauses. Without `checked`, the check comes first. Raises if it does not begin."""
        async with self._store.leases.hold(
            settling.lease_of(change.id), actor.client.site.config.timeout / 2
        ):
            now = change.job.active_at = clock.now()
            change.move(State.APPLYING)
            change.expires_at, change.check_at = None, max(now + CHECK_SECONDS, change.job.retry_at)
            change.applied_at = change.applied_at or (now if checked else None)
            change.ending = Ending.PLANNED if change.until else Ending.NONE
            async with contextlib.nullcontext() if change.is_run else actor.noting_change(change.id):
                await self._records.enter(change, reopened)
            await on_begin(change)
            if change.job.retry_at > now:
                return Outcome(change)
            return await self._work(Work(self._services, change, is_unattended=False), actor, checked, held)

    async def run_due(self) -> None:
        for change_id in await self._store.read(changes.overdue, clock.now()):
            await self._store.write(endings.close, change_id, State.EXPIRED)
        if self._stopping.is_set() or (room := _MOST_AT_ONCE - len(self._taken)) <= 0:
            return
        for change_id in await queues.take_due(self._store, tables.changes, room, CHECK_SECONDS):
            if change_id not in self._taken:
                self._taken.add(change_id)
                self.detach(self._take_up(change_id), contextvars.Context())

    async def wait(self, change_id: str, seconds: float, states: Collection[State]) -> None:
        """While the change is in one of these states, whichever process has it."""
        deadline = time.monotonic() + seconds
        while not self._stopping.is_set():
            with contextlib.suppress(StoreUnavailable):
                state, done, total = await self._store.read(changes.progress, change_id)
                progress.report(done, total)
                if state not in states:
                    return
            if (left := deadline - time.monotonic()) <= 0:
                return
            await asyncio.sleep(min(POLL_SECONDS / 2, left))

    def stop(self, seconds: float) -> float:
        """Each change pauses after its present item, or is cut off after that time. Returns what is left of it."""
        self._stopping.set()
        self._stop_by = self._stop_by or time.monotonic() + seconds
        return self._stop_by - time.monotonic()

    async def close(self) -> None:
        self.watcher.stop()
        while self._tasks:
            left = self._stop_by and max(self._stop_by - time.monotonic(), 0)
            _, running = await asyncio.wait(self._tasks, timeout=left)
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)

    def detach(
        self, work: Coroutine[Any, Any, T], context: contextvars.Context | None = None
    ) -> asyncio.Task[T]:
        """The work goes on if its caller leaves, or runs out of time."""
        task = asyncio.create_task(work, context=time_limit.lifted() if context is None else context)
        self._tasks.add(task)
        task.add_done_callback(self._forget)
        return task

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        error = None if task.cancelled() else task.exception()
        if error and not isinstance(error, GatewayError | LoginRefused):
            log.error("change_failed", exc_info=error)

    async def _take_up(self, change_id: str) -> None:
        """Whoever works on a change holds its lease, so getting it means that they have finished, paused or died."""
        requestid.current.set(requestid.unique())
        try:
            with contextlib.suppress(Busy, StoreUnavailable):
                async with self._store.leases.hold(settling.lease_of(change_id), POLL_SECONDS):
                    change = await self._records.load(change_id, NONE)
                    if change and await self._await_its_time(change):
                        change = await self._records.load(change_id, NONE)
                    if change and change.check_at and not self._stopping.is_set():
                        await self._go_on(change)
        finally:
            self._taken.discard(change_id)

    async def _await_its_time(self, change: Change) -> bool:
        """If that is near. Meanwhile it learns what the site has, which would otherwise make the change late."""
        is_ending = change.state in IN_FORCE and change.ending is Ending.PLANNED
        moment = change.at if change.state is State.SCHEDULED else change.until if is_ending else None
        if moment is None or not 0 < moment - clock.now() <= endings.LEAD_SECONDS:
            return False
        with contextlib.suppress(GatewayError, LoginRefused), faults.contained():
            async with within(moment - clock.now()):
                await all_kinds((await self._askers.actor_of(change)).client)
        while clock.now() < moment and not self._stopping.is_set():
            await asyncio.sleep(0.05)
        return True

    async def _go_on(self, change: Change) -> None:
        now = clock.now()
        if change.state is State.SCHEDULED:
            change.job.active_at = change.job.retry_at = change.at or now
            change.check_at = max(change.job.retry_at - endings.LEAD_SECONDS, now + CHECK_SECONDS)
            if change.job.retry_at <= now:
                change.move(State.APPLYING)
            await self._records.enter(change)
        elif change.state is not State.APPLYING:
            await self._after_its_end(change)
        elif now < change.job.retry_at and not change.cancelled_by:
            change.check_at = change.job.retry_at
            await self._records.save(change)
            return
        if change.state is State.APPLYING:
            await self._work(Work(self._services, change, is_unattended=True))

    async def _work(
        self,
        stretch: Work,
        actor: Actor | None = None,
        checked: Checked | None = None,
        held: Item | None = None,
    ) -> Outcome:
        outcome, change = stretch.outcome, stretch.outcome.change
        try:
            await stretch.run(actor, checked, held)
        except LeaseLost:
            # The record is another process's now, which may have given up a write that still arrived.
            if edit := stretch.last_sent:
                await self._store.write(endings.doubt, change.id, edit.position)
            outcome = Outcome(change)
        except StoreUnavailable as error:
            outcome.error = outcome.error or error
            # The site is written, and whoever takes the change up completes its record.
            if not any(edit.state in UNFINISHED for edit in change.edits):
                change.move(change.outcome())
        return outcome

    async def _after_its_end(self, change: Change) -> None:
        await self.settler.settle(change)
        now = clock.now()
        if change.ending is not Ending.PLANNED or change.state not in IN_FORCE or now < (change.until or now):
            return
        try:
            with faults.contained():
                timed = await self._timed_undo(change)
        except (GatewayError, LoginRefused) as error:
            is_passing = isinstance(error, GatewayError) and error.is_passing
            if is_passing and now < (change.until or now) + work.GIVE_UP_SECONDS:
                change.check_at = now + max(getattr(error, "retry_after", 0) or 0, _UNTIL_AGAIN_SECONDS)
                await self._records.save(change)
            else:
                await self._store.write(endings.leave_due, change.id, getattr(error, "message", ""))
            return
        self._taken.add(timed)
        self.detach(self._take_up(timed), contextvars.Context())

    async def _timed_undo(self, change: Change) -> str:
        """It runs as the change did, and under the same approval."""
        actor = await self._askers.actor_of(change)
        timed = await undo.plan(
            self._records, actor, change, undo.written(change.edits), change.reason, is_timed=True
        )
        timed.id, timed.at = endings.timed_undo_id(change.id), change.until
        timed.decided_by, timed.check_at = change.decided_by, clock.now()
        timed.job = Job(is_approved=bool(change.decided_by), active_at=clock.now(), stays=timed.job.stays)
        timed.job.guards = change.job.guards
        timed.move(State.APPLYING)
        await self._records.begin_until(timed)
        return timed.id
