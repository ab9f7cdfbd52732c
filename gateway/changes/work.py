"""One stretch of work on a change, under its lease. It ends when the change does, or has to pause."""

import asyncio
import contextlib
import random
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from gateway.changes import applier, checking, judging, settling
from gateway.changes.applier import Applier, Outcome, Stopping
from gateway.changes.change import Actor, Askers, Change, Edit
from gateway.changes.checking import Checked
from gateway.changes.reading_ahead import ReadingAhead
from gateway.changes.records import Records, cancelled
from gateway.changes.settling import Settler
from gateway.changes.waiting import Waiting
from gateway.common import clock, progress
from gateway.common.errors import Forbidden, GatewayError
from gateway.common.messages import Message
from gateway.content import faults
from gateway.content.item import Item
from gateway.store import endings
from gateway.store.database import StoreUnavailable
from gateway.store.leases import LeaseLost
from gateway.store.states import UNFINISHED, WRITTEN, ItemState, State
from gateway.wordpress.client import SiteClient
from gateway.wordpress.failures import LoginRefused

GIVE_UP_SECONDS = 3600  # Without getting any further.
_LONGEST_PAUSE = 120


@dataclass(frozen=True)
class Services:
    records: Records
    applier: Applier
    settler: Settler
    waiting: Waiting
    askers: Askers
    stopping: asyncio.Event


class Work:
    """For a change that is stored as applying. Its `applied_at` says that it has passed its check."""

    def __init__(self, services: Services, change: Change, is_unattended: bool) -> None:
        self.outcome = Outcome(change)
        self._services = services
        self._records = services.records
        self._change = change
        self._is_unattended = is_unattended
        self._actor: Actor | None = None
        self._edit: Edit | None = None  # Whose turn it is.
        self._turn_began_at = 0.0
        self._checked: Checked | None = None

    async def run(
        self, actor: Actor | None = None, checked: Checked | None = None, held: Item | None = None
    ) -> None:
        """`actor` has just been admitted. Raises StoreUnavailable and LeaseLost, after which others go on."""
        self._checked = checked
        try:
            with faults.contained():
                await self._settle_update()
                self._require_time()
                async with (
                    contextlib.nullcontext(actor)
                    if actor
                    else self._services.askers.acting(self._change) as it
                ):
                    self._actor = it
                    if self._change.applied_at or await self._check(it):
                        await self._take_all(it, held)
                        await self._end()
        except (StoreUnavailable, LeaseLost):
            raise
        except (GatewayError, LoginRefused) as error:
            await self._after(error)

    @property
    def last_sent(self) -> Edit | None:
        return self._edit if self._edit and self._edit.retained and self._edit.retained.sent_at else None

    async def _settle_update(self) -> None:
        """One that was cut off may have broken the site, which then cannot even tell the asker's role."""
        change = self._change
        for edit in (change.edits[position] for position in change.trials):
            if edit.in_doubt and (client := await self._services.askers.client_of(change)):
                await self._records.load_values(change, [edit])
                self._edit = edit
                await self._look(client, edit)
                self._edit = None

    def _require_time(self) -> None:
        change, now = self._change, clock.now()
        if change.cancelled_by:
            raise cancelled(change.cancelled_by)
        if change.until and now >= change.until:
            raise Forbidden(
                Message("The time until which it was meant to hold has passed."), "Tell the user."
            )
        if now > (change.job.active_at or change.applied_at or now) + GIVE_UP_SECONDS:
            raise Forbidden(
                Message("The gateway was stopped or held up for more than an hour."), "Tell the user."
            )

    async def _check(self, actor: Actor) -> bool:
        """Whether it may be written now."""
        change, waiting = self._change, self._services.waiting
        pending = [edit for edit in change.edits if edit.state is ItemState.PENDING]
        checked = self._checked = await checking.check(self._records, actor, change, pending)
        if checked.must_wait(change):
            if change.at and change.at <= clock.now():
                raise checking.needs_approval_now()
            await waiting.keep(actor, change, State.WAITING)
        elif change.is_for_later:
            await waiting.keep(actor, change, State.SCHEDULED)
        else:
            async with contextlib.nullcontext() if change.is_run else actor.noting_change(change.id):
                change.applied_at = change.job.active_at = clock.now()
                await self._records.save(change)
        return change.state is State.APPLYING

    async def _take_all(self, actor: Actor, held: Item | None) -> None:
        change, job = self._change, self._change.job
        edits = [edit for edit in change.edits if edit.state in UNFINISHED or edit.position in job.unfinished]
        done, total = change.progress
        progress.report(done, total)
        following = dict(zip((edit.position for edit in edits), edits[1:], strict=False))
        async with contextlib.aclosing(ReadingAhead(self._services.applier)) as ahead:
            async for batch in self._records.batches(change, edits):
                for edit in batch:
                    self._edit = edit
                    if edit is not edits[0]:
                        self._require_time()
                        if self._services.stopping.is_set():
                            raise Stopping
                        actor = self._actor = await self._services.askers.actor_of(change)
                    read_next = partial(ahead.begin, actor, change.login, following.get(edit.position))
                    await self._take(actor, edit, await ahead.item_of(edit) or held, read_next)
                    await ahead.release(edit.position)
                    job.unfinished = [each for each in job.unfinished if each != edit.position]
                    job.active_at, job.failures, job.problem = clock.now(), 0, None
                    progress.report(done := done + 1, total)
        self._edit = None

    async def _take(
        self, actor: Actor, edit: Edit, held: Item | None, on_written: Callable[[], Awaitable[None]]
    ) -> None:
        """Raises unless the work can go on to the next edit."""
        self._turn_began_at = clock.now()
        if edit.state in (ItemState.SENDING, ItemState.UNKNOWN):
            await self._look(actor.client, edit)
        if edit.state is ItemState.PENDING or edit.position in self._change.job.unfinished:
            try:
                await self._services.applier.take(actor, self.outcome, edit, self._checked, held, on_written)
            except (StoreUnavailable, LeaseLost):
                raise
            except (GatewayError, LoginRefused) as error:
                if edit.state is not ItemState.APPLIED or getattr(error, "retry_after", None) is not None:
                    self._prepare_repeat(edit)
                    raise

    async def _look(self, client: SiteClient, edit: Edit) -> None:
        """At a write that was lost in an earlier stretch."""
        change = self._change
        edit.move(ItemState.UNKNOWN)
        cause = change.job.error or GatewayError(
            Message("The gateway was stopped while it sent this."), "Tell the user."
        )
        if edit.action == "run":
            edit.in_doubt = False
            raise cause
        self.outcome.note(edit, await settling.look(change, edit, client))
        change.job.unfinished = [each for each in change.job.unfinished if each != edit.position]
        goes_on = self._prepare_repeat(edit) or edit.state is ItemState.APPLIED
        await self._records.save(change, [edit])
        if not goes_on:
            raise cause

    def _prepare_repeat(self, edit: Edit) -> bool:
        """The only way to a second send: it is sure what the site has not stored, and that creates nothing."""
        job, values = self._change.job, edit.values
        if edit.state is ItemState.FAILED and values.may_repeat:
            edit.move(ItemState.PENDING)
            edit.in_doubt = False
            return True
        if edit.state is ItemState.PARTIAL and values.may_repeat and values.rest:
            job.unfinished = sorted({*job.unfinished, edit.position})
            return True
        return False

    async def _after(self, error: Exception) -> None:
        change, edit, now = self._change, self._edit, clock.now()
        self.outcome.error = error
        cause = (
            error
            if isinstance(error, GatewayError)
            else Forbidden(applier.REFUSED_PASSWORD, "Sign in again.")
        )
        change.job.note(cause)
        retry_at = self._retry_at(cause)
        if retry_at is None or retry_at > change.job.active_at + GIVE_UP_SECONDS:
            await self._end(cause)
            return
        change.job.failures += not isinstance(cause, Stopping)
        change.job.retry_at = change.check_at = max(min(retry_at, change.until or retry_at), now)
        await self._records.save(
            change, [edit] if edit and edit.state is not ItemState.SENDING and edit.values.may_repeat else []
        )

    def _retry_at(self, error: GatewayError) -> float | None:
        edit, now = self._edit, clock.now()
        if isinstance(error, Stopping):
            return now
        asked = now + (error.retry_after or 0)
        # A look that began before it was sure has proved nothing, however late it ended.
        is_unsure = edit and edit.in_doubt and self._turn_began_at < edit.values.sure_at
        if edit and edit.state is ItemState.UNKNOWN and is_unsure:
            has_more = edit.values.may_repeat or edit is not self._change.edits[-1]
            return max(settling.next_look(edit), asked) if has_more and self._actor else None
        is_open = (
            edit is None
            or edit.state is ItemState.PENDING
            or edit.in_doubt
            or edit.position in self._change.job.unfinished
        )
        if not error.is_passing or not is_open or (edit and edit.state is ItemState.FAILED):
            return None
        # Replicas and changes that failed together should not come back together.
        pause = min(2**self._change.job.failures, _LONGEST_PAUSE) * random.uniform(1, 1.25)  # noqa: S311
        return max(now + pause, asked)

    async def _end(self, error: GatewayError | None = None) -> None:
        change, client = self._change, self._actor.client if self._actor else None
        lost = [edit for edit in change.edits if edit.in_doubt or edit.state is ItemState.UNKNOWN]
        await self._records.load_values(change, lost)
        for edit in lost:
            edit.move(ItemState.UNKNOWN if edit.state is ItemState.SENDING else edit.state)
            edit.in_doubt &= edit.action != "run"
        left = [edit for edit in change.edits if edit.state is ItemState.PENDING]
        for edit in left:
            edit.move(ItemState.SKIPPED)
        if self._edit and self._edit.retained:
            change.warn(*judging.left_unwritten(self._edit))
        if error:
            change.warn(_stopped(change, self._edit, error))
        change.job.unfinished = []
        await self._services.settler.conclude(change, lost, client, self._is_unattended)
        if error and error.message == endings.CONNECTION_ENDED:
            await self._records.store.write(endings.leave_due, change.id)


def _stopped(change: Change, edit: Edit | None, error: GatewayError) -> str:
    written = sum(each.state in WRITTEN for each in change.edits)
    if edit is None or change.is_run:
        return error.message
    numbers = {"written": written, "total": len(change.edits)}
    return Message(
        "{written} of {total} items were written. It stopped at {item}: {cause}",
        **numbers,
        item=edit.label,
        cause=error.message,
    )
