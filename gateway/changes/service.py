"""Making, applying, undoing and cancelling changes: plan, check, then keep it for later or start its job."""

import asyncio
import contextlib
import math
import time
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from gateway.access.fleet import Fleet
from gateway.changes import checking, history, planning, undo
from gateway.changes.applier import Outcome, Unchanged
from gateway.changes.change import Actor, Askers, Change, Edit, Job
from gateway.changes.checking import Checked
from gateway.changes.history import History
from gateway.changes.jobs import Jobs
from gateway.changes.planning import MOST_ITEMS, Plan
from gateway.changes.records import NONE, Records, already_decided
from gateway.changes.timing import AT_ONCE, Times
from gateway.common import clock, time_limit
from gateway.common.errors import Busy, Conflict, Forbidden, invalid
from gateway.common.messages import Message
from gateway.content import names, planned
from gateway.content.item import Item, ItemId
from gateway.content.kind import Kind, Step
from gateway.content.site_kinds import Address, kind_named
from gateway.policy.decision import Effect, Operation, Verdict, decide
from gateway.store import changes, endings
from gateway.store.database import StoreUnavailable
from gateway.store.states import OPEN, Ending, ItemState, State
from gateway.store.store import Store
from gateway.wordpress.failures import SiteError
from gateway.wordpress.timeouts import within

Result = Outcome | Unchanged
Planner = Callable[[Kind, Item], Awaitable[list[Step]]]
# Of a call's time. The rest is for storing the change, and for the reply.
_SHARE_FOR_PLANNING, SHARE_FOR_WAITING = 0.85, 0.92
_SHARE_FOR_CHECKING = 0.7  # Of the time that is left for a proposal.
_NOTHING = Message("Nothing changed: the site already has these values.")
_DROPPING_UNTIL = Operation(("lit-changes-cancel",), Effect.PUBLIC)


class Ask(NamedTuple):
    actor: Actor
    tool: str
    reason: str = ""
    propose: bool = False
    is_approved: bool = False  # A reviewer asks for it on a page, which no model can.


class DropNeedsApproval(Exception):
    """The change's `until` can be dropped only if a person agrees."""

    def __init__(self, guards: list[str]) -> None:
        self.guards = guards


class _Call:
    """The time that a caller has, and the change as soon as it has begun."""

    def __init__(self, actor: Actor) -> None:
        started, seconds = time.monotonic(), time_limit.seconds_left(actor.client.site.config.write_seconds)
        self._plan_by = started + seconds * _SHARE_FOR_PLANNING
        self._answer_by = started + seconds * SHARE_FOR_WAITING
        self.begun: asyncio.Future[Change] = asyncio.get_running_loop().create_future()
        self.until_begun = contextlib.AsyncExitStack()

    @property
    def seconds_left(self) -> float:
        return max(self._answer_by - time.monotonic(), 0)

    @property
    def is_late(self) -> bool:
        return time.monotonic() > self._plan_by - 2 * time_limit.MARGIN

    def planning(self) -> contextlib.AbstractAsyncContextManager[None]:
        return within(self._plan_by - time.monotonic())

    async def begin(self, change: Change) -> None:
        self.begun.set_result(change)
        await self.until_begun.aclose()


class Changes:
    def __init__(self, store: Store, fleet: Fleet, askers: Askers) -> None:
        self.records = Records(store)
        self.jobs = Jobs(self.records, fleet, askers)
        self.waiting = self.jobs.waiting
        self.history = History(self.records, self.jobs.settler)

    async def edit(self, ask: Ask, item_type: str, item_id: ItemId, rev: str, plan: Planner) -> Result:
        """Changes one item, which stays locked from its reading to its reading back."""

        async def work(call: _Call) -> Result:
            client, login = ask.actor.client, ask.actor.grant.record.login
            async with contextlib.AsyncExitStack() as lock:
                async with call.planning():
                    kind = await kind_named(client, item_type)
                    await lock.enter_async_context(
                        self.jobs.applier.locked(client, item_type, item_id, login)
                    )
                    current = await kind.read(item_id)
                    await require_rev(current, rev)
                    steps = await plan(kind, current)
                return await self._submit(call, ask, Plan(steps), current)

        return await self._detached(ask.actor, work)

    async def make(self, ask: Ask, plan: Plan) -> Result:
        """For creations and proposals."""
        return await self._detached(ask.actor, lambda call: self._submit(call, ask, plan))

    async def undo(
        self, ask: Ask, change_id: str, rev: str | None = None, only: Sequence[Address] | None = None
    ) -> Result:
        change = await self.history.load_for(ask.actor, change_id, NONE)
        edits = undo.undoable(change, only, rev)

        async def work(call: _Call) -> Result:
            async with call.planning():
                reverse = await undo.plan(self.records, ask.actor, change, edits, ask.reason, rev)
            checked = await self._check_in_time(call, ask.actor, reverse, reverse.edits, ask.propose)
            if ask.is_approved and checked and await undo.is_only_as_shown(self.records, change, reverse):
                reverse.job.is_approved, reverse.decided_by = True, reverse.login
            return await self._go(call, ask.actor, reverse, checked, ask.propose)

        return await self._detached(ask.actor, work)

    async def apply(
        self, actor: Actor, change_id: str, only: Sequence[Address] | None = None, times: Times = AT_ONCE
    ) -> Result:
        """Applies a proposal, or the rest of a partial change, at its asker's present level."""
        change = await self.history.load_for(actor, change_id, NONE)
        if change.state is State.WAITING:
            raise Forbidden(
                Message("Only a person can approve a waiting change, in the browser."), "Tell the user."
            )
        if change.login != actor.grant.record.login:
            raise Forbidden(
                Message("Only the person who asked for a change can apply it."), "Propose it anew."
            )
        if change.state not in (State.PROPOSED, State.PARTIAL):
            raise already_decided(change.id)
        if change.awaits_file:
            raise Conflict(
                Message("Its file has not arrived yet."),
                "Give the user the upload_url, and call lit-changes-get with `wait`.",
            )
        edits = change.selected(only)
        if change.state is State.PARTIAL:
            if times != AT_ONCE:
                raise invalid("at" if times.at else "until", "cannot be given for the rest of a change")
            return await self._detached(actor, lambda call: self._write_rest(call, actor, change, edits))
        if len(edits) < len(change.edits):
            if any(planned.is_placeholder(edit.placeholder) for edit in change.edits):
                raise invalid(
                    "items", "cannot divide steps that create something", "Propose the wanted steps anew."
                )
            change = await self._part_of(actor, change, edits)
        change.grant_id, (change.at, change.until) = actor.grant.record.id, times
        return await self._detached(actor, lambda call: self._check_and_go(call, actor, change))

    async def approve(self, asker: Actor, change: Change) -> Result:
        change.job.is_approved = True
        return await self._detached(asker, lambda call: self._check_and_go(call, asker, change))

    async def complete(self, asker: Actor, change: Change) -> Outcome:
        """For an upload whose file has just arrived. It is judged only now."""
        if change.job.stays_proposed:
            return Outcome(await self.waiting.keep(asker, change, State.PROPOSED))
        result = await self._detached(asker, lambda call: self._check_and_go(call, asker, change))
        assert isinstance(result, Outcome)  # noqa: S101
        return result

    async def cancel(self, actor: Actor, change_id: str, is_approved: bool = False) -> None:
        """Withdraws an open change, stops a running one, or drops the `until` of an applied one."""
        store, login = self.records.store, actor.grant.record.login
        change = await self.history.load_for(actor, change_id, NONE)
        if change.login != login and not history.may_decide(actor, change):
            raise Forbidden(Message("Only its asker or a reviewer can cancel a change."), "Tell the user.")
        has_until = change.state not in (*OPEN, State.APPLYING) and change.ending in (
            Ending.PLANNED,
            Ending.DUE,
        )
        # Dropping an `until`, or stopping its undo, leaves something public that was meant to go.
        is_public = has_until or change.is_timed_undo
        # The guarded rules count again, because they were approved only up to the `until`.
        dropping = replace(_DROPPING_UNTIL, needs=tuple(change.job.guards))
        if is_public and decide(actor.policy, dropping) is Verdict.WAIT and not is_approved:
            raise DropNeedsApproval(change.job.guards)
        async with actor.noting_change(change.id):
            if has_until:
                why = Message("{login} has decided that it stays.", login=login)
                is_done = await store.write(endings.drop_until, change.id, why)
            else:
                is_done = await store.write(endings.cancel, change.id, login)
            if not is_done:
                raise already_decided(change.id)
        await self.jobs.wait(change.id, _Call(actor).seconds_left, [State.APPLYING])

    async def _submit(self, call: _Call, ask: Ask, plan: Plan, held: Item | None = None) -> Result:
        actor = ask.actor
        plan = await asyncio.to_thread(plan.without_no_ops) if plan.steps[1:] else plan.without_no_ops()
        if not plan.steps:
            return Unchanged(held, [*plan.warnings, _NOTHING])
        if len(plan.steps) > MOST_ITEMS:
            raise invalid(
                "items", f"one change takes at most {MOST_ITEMS}", "Narrow it with `types` or `items`."
            )
        checked = Checked(actor.policy, len(plan.steps))
        async with call.planning():
            checking_all = checked.add(actor, ask.tool, plan.steps, range(len(plan.steps)), ask.propose)
            if ask.propose and plan.steps[1:]:
                checked.warnings += await _unless_too_slow(checking_all)
            else:
                await checking_all
            change = planning.new_change(actor, ask.tool, ask.reason, await planning.edits_of(plan.steps))
        change.warn(*plan.warnings)
        change.job.replaced, change.job.elsewhere = plan.replaced, plan.elsewhere
        checked.note_in(change)
        return await self._go(call, actor, change, checked, ask.propose, held)

    async def _check_and_go(self, call: _Call, actor: Actor, change: Change) -> Result:
        checked = await self._check_in_time(call, actor, change, change.edits)
        return await self._go(call, actor, change, checked, is_proposal=False)

    async def _check_in_time(
        self, call: _Call, actor: Actor, change: Change, edits: Sequence[Edit], is_proposal: bool = False
    ) -> Checked | None:
        """None if the site is too slow or asks for a pause. Then the change's job does the check."""
        if len(edits) > 1 and not is_proposal:
            await self._take_turn(call, actor, change, edits)
        await self.records.require_unmoved(change)
        try:
            async with call.planning():
                return await checking.check(self.records, actor, change, edits, is_proposal)
        except SiteError as error:
            if is_proposal or (error.retry_after is None and not (error.cause == "timeout" and call.is_late)):
                raise
            change.job.retry_at = clock.now() + error.retry_after if error.retry_after else 0.0
            return None

    async def _take_turn(self, call: _Call, actor: Actor, change: Change, edits: Sequence[Edit]) -> None:
        """Changes of many items begin one at a time, because two that overlap would each get only half way."""
        site, store = actor.client.site, self.records.store
        patience = min(site.config.timeout, call.seconds_left) / 2
        await call.until_begun.enter_async_context(store.leases.hold(f"many items {site.url}", patience))
        taken = await store.read(changes.items_to_come, site.url)
        others = {taken.get((edit.type, str(edit.id))) for edit in edits} - {None, change.id}
        if others and not change.at:
            raise Busy(
                Message("Another change to the same items is still running."),
                f"Wait for change {others.pop()} with lit-changes-get, then try again.",
            )

    async def _go(
        self,
        call: _Call,
        actor: Actor,
        change: Change,
        checked: Checked | None,
        is_proposal: bool,
        held: Item | None = None,
    ) -> Result:
        if is_proposal:
            return Outcome(await self.waiting.keep(actor, change, State.PROPOSED))
        if checked and checked.must_wait(change):
            raise await self.waiting.ask(actor, change)
        if checked and change.is_for_later:
            return Outcome(await self.waiting.keep(actor, change, State.SCHEDULED))
        return await self.jobs.start(actor, change, checked, call.begin, held)

    async def _write_rest(self, call: _Call, actor: Actor, change: Change, edits: Sequence[Edit]) -> Result:
        """An earlier approval does not cover it, since somebody may have stopped the change on purpose."""
        unwritten = (ItemState.SKIPPED, ItemState.FAILED)
        await self.records.load_values(change, [edit for edit in edits if edit.state is ItemState.PARTIAL])
        unfinished = [edit for edit in edits if edit.state is ItemState.PARTIAL and edit.values.rest]
        reopened = [edit for edit in edits if edit.state in unwritten and not edit.was_needless]
        if not (rest := sorted([*unfinished, *reopened], key=lambda edit: edit.position)) or (
            change.until and change.ending is not Ending.PLANNED
        ):
            raise Conflict(Message("Nothing is left of this change to write."), "lit-changes-get shows it.")
        await self.records.load_values(change, creations := [edit for edit in rest if edit.id is None])
        if lost := next((edit for edit in creations if edit.values.is_lost), None):
            raise Conflict(
                Message(
                    "The site never confirmed whether it created {item}, so that is not sent again.",
                    item=lost.label,
                ),
                "Look for it on the site. Then propose what is still missing.",
            )
        change.job = Job(
            unfinished=[edit.position for edit in unfinished],
            stays=change.job.stays,
            guards=change.job.guards,
            replaced=change.job.replaced,
            elsewhere=change.job.elsewhere,
            trials=change.job.trials,
        )
        checked = await self._check_in_time(call, actor, change, rest)
        if checked and checked.verdict is Verdict.WAIT:
            if unfinished or any(edit.id is None or edit.placeholder is not None for edit in change.edits):
                raise Forbidden(Message("The rest of this change needs a new approval."), "Propose it anew.")
            part = await self._part_of(actor, change, rest)
            part.until, part.job.guards = change.until, sorted(checked.guards)
            raise await self.waiting.ask(actor, part)
        for edit in reopened:
            edit.move(ItemState.PENDING)
            edit.in_doubt = False
        change.grant_id, change.cancelled_by = actor.grant.record.id, ""
        return await self.jobs.start(actor, change, checked, call.begin, reopened=reopened)

    async def _part_of(self, actor: Actor, change: Change, edits: Sequence[Edit]) -> Change:
        """A part of a change is a change of its own."""
        part = planning.new_change(actor, change.tool, change.reason, [])
        part.undoes = change.undoes
        async for batch in self.records.batches(change, edits):
            await self.records.load_values(
                change, [edit for edit in batch if edit.id is None], with_data=True
            )
            first = len(part.edits)
            part.edits += (
                replace(edit, position=at, state=ItemState.PENDING, in_doubt=False)
                for at, edit in enumerate(batch, first)
            )
        return part

    async def _detached(self, actor: Actor, work: Callable[[_Call], Coroutine[Any, Any, Result]]) -> Result:
        """The work goes on if the client leaves. A change that outlasts the call is reported as still applying."""
        call = _Call(actor)

        async def with_locks() -> Result:
            async with call.until_begun:
                return await work(call)

        task = self.jobs.detach(with_locks())
        time_limit.note_write()
        await asyncio.wait([task], timeout=call.seconds_left)
        if not task.done():  # One that has not begun may still be refused.
            either: list[asyncio.Future[Any]] = [task, call.begun]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        result = task.result() if task.done() else Outcome(call.begun.result())
        if (
            isinstance(result, Unchanged)
            or result.change.state is not State.APPLYING
            or result.is_one_lost_write
        ):
            return result
        change = result.change
        if change.job.retry_at < clock.now() + call.seconds_left:
            await self.jobs.wait(change.id, call.seconds_left, [State.APPLYING])
        with contextlib.suppress(StoreUnavailable):
            change = await self.records.load_on(actor.client.site, change.id, NONE)
        if change.state is State.WAITING:
            raise self.waiting.approval_of(change)
        return Outcome(change, error=change.job.error)


async def _unless_too_slow(checking_all: Awaitable[None]) -> list[str]:
    """A proposal is worth keeping unchecked, since applying it checks it anyway. Returns a warning then."""
    try:
        async with within(_SHARE_FOR_CHECKING * time_limit.seconds_left(math.inf)):
            await checking_all
    except SiteError as error:
        if error.cause != "timeout":
            raise
        return [Message("There was no time to check all of it. That is done when it is applied.")]
    return []


async def require_rev(current: Item, rev: str) -> None:
    if await asyncio.to_thread(lambda: current.rev) != rev:  # Hashing a long text would hold up other calls.
        raise Conflict(
            Message(
                "{item} has changed since it was read. Nothing was written.",
                item=names.of_item(current.type, current.id, ""),
            ),
            "Read it again, and make the change on what it holds now.",
        )
