"""Making, applying and undoing changes: plan, decide, then keep it for later or hand it to the applier."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

import structlog

from gateway.access.fleet import Fleet
from gateway.changes import planning, undo
from gateway.changes.applier import Applier, Outcome, Started, Unchanged
from gateway.changes.change import Actor, Change
from gateway.changes.history import History
from gateway.changes.planning import Plan
from gateway.changes.records import Records, already_decided
from gateway.changes.settling import ClientOf, Settler
from gateway.changes.waiting import Waiting
from gateway.common.errors import Conflict, Forbidden, GatewayError, invalid
from gateway.content.item import Item, ItemId
from gateway.content.kind import Kind, Step
from gateway.content.site_kinds import Address, kind_named
from gateway.policy.decision import Effect, Operation, Verdict, decide
from gateway.store.store import Store
from gateway.wordpress.failures import LoginRefused

T = TypeVar("T")
Result = Outcome | Unchanged
MOST_ITEMS = 5000
_NOTHING = "Nothing changed: the site already has these values."
log = structlog.get_logger()


class Ask(NamedTuple):
    actor: Actor
    tool: str
    reason: str = ""
    propose: bool = False


class Changes:
    def __init__(self, store: Store, fleet: Fleet, client_of: ClientOf) -> None:
        self.records = Records(store)
        self.settler = Settler(self.records, client_of, self.detach)
        self.applier = Applier(self.records, self.settler)
        self.waiting = Waiting(self.records, fleet)
        self.history = History(self.records, self.settler)
        self._running: set[asyncio.Task[Any]] = set()

    async def edit(
        self,
        ask: Ask,
        item_type: str,
        item_id: ItemId,
        rev: str,
        plan: Callable[[Kind, Item], Awaitable[list[Step]]],
    ) -> Result:
        """Changes one item, which stays locked from its reading to its reading back."""

        async def work(started: Started) -> Result:
            client = ask.actor.client
            kind = await kind_named(client, item_type)
            async with self.applier.locked(client, item_type, item_id, ask.actor.grant.record.login):
                current = await kind.read(item_id)
                if await asyncio.to_thread(getattr, current, "rev") != rev:
                    raise Conflict(
                        f"{item_type} {item_id} has changed since it was read. Nothing was written.",
                        "Read it again, and make the change on what it holds now.",
                    )
                return await self._submit(ask, Plan(await plan(kind, current)), started, current)

        return await self._detached(ask.actor, work)

    async def make(self, ask: Ask, plan: Plan) -> Result:
        """For creations and proposals."""
        return await self._detached(ask.actor, lambda started: self._submit(ask, plan, started))

    async def undo(
        self, ask: Ask, change_id: str, rev: str | None = None, only: Sequence[Address] | None = None
    ) -> Result:
        change = await self.history.load_for(ask.actor, change_id)
        edits = undo.undoable(change, only, rev)
        planner = partial(undo.plan, ask.actor.client, change, edits, rev)
        return await self._plan_and_make(ask, len(edits), planner)

    async def apply(self, actor: Actor, change_id: str, only: Sequence[Address] | None = None) -> Result:
        """Applies a proposal, at its proposer's present level."""
        change = await self.history.load_for(actor, change_id, with_data=True)
        if change.state == "waiting":
            raise Forbidden("Only a person can approve a waiting change, in the browser.", "Tell the user.")
        if change.login != actor.grant.record.login:
            raise Forbidden("Only the person who proposed a change can apply it.", "Propose it anew.")
        if change.state != "proposed":
            raise already_decided(change.id)
        edits = change.selected(only)
        if len(edits) < len(change.edits):  # A part of it is a change of its own.

            async def part() -> Plan:
                return Plan(await planning.steps_of(actor.client, edits), undoes=change.undoes)

            return await self._plan_and_make(Ask(actor, change.tool, change.reason), len(edits), part)
        change.grant_id = actor.grant.record.id
        return await self.run_planned(actor, change, is_approved=False)

    async def run_planned(self, actor: Actor, change: Change, is_approved: bool) -> Result:
        """Checks every rev, policy and each kind's conditions again, as things are now."""

        async def work(started: Started) -> Result:
            async with self._in_turn(actor, len(change.edits)):
                await self.records.require_open(change)
                steps = await planning.steps_of(actor.client, change.edits)
                verdict = decide(actor.policy, await planning.operation_of(actor, change.tool, steps))
                change.warn(*await planning.warnings_of(steps))
                if verdict is Verdict.WAIT and not is_approved:
                    raise await self.waiting.ask(actor, change)
                return await self.applier.apply(actor, change, started)

        return await self._detached(actor, work)

    async def close(self) -> None:
        """Lets what has started finish."""
        await asyncio.gather(*self._running, return_exceptions=True)

    async def _plan_and_make(self, ask: Ask, items: int, planner: Callable[[], Awaitable[Plan]]) -> Result:
        """Planning reads and checks every item, so no other large change may come between it and the writes."""

        async def work(started: Started) -> Result:
            async with self._in_turn(ask.actor, items):
                return await self._submit(ask, await planner(), started)

        return await self._detached(ask.actor, work)

    async def _submit(self, ask: Ask, plan: Plan, started: Started, held: Item | None = None) -> Result:
        actor, plan = ask.actor, plan.without_no_ops()
        if not plan.steps:
            return Unchanged(held, [*plan.warnings, _NOTHING])
        if len(plan.steps) > MOST_ITEMS:
            raise invalid(
                "items", f"one change takes at most {MOST_ITEMS}", "Narrow it with `types` or `items`."
            )
        operation = await planning.operation_of(actor, ask.tool, plan.steps)
        warnings = _proposal_warnings(actor, operation) if ask.propose else []
        verdict = Verdict.WAIT if ask.propose else decide(actor.policy, operation)
        warnings += plan.warnings + await planning.warnings_of(plan.steps)
        change = planning.new_change(actor, ask.tool, ask.reason, await planning.edits_of(plan.steps))
        change.undoes = plan.undoes
        change.warn(*warnings)
        if ask.propose:
            return Outcome(await self.waiting.keep(actor, change, "proposed"))
        if verdict is Verdict.WAIT:
            raise await self.waiting.ask(actor, change)
        return await self.applier.apply(actor, change, started, held)

    def _in_turn(self, actor: Actor, items: int) -> contextlib.AbstractAsyncContextManager[None]:
        return self.applier.one_large_change(actor.client) if items > 1 else contextlib.nullcontext()

    async def _detached(self, actor: Actor, work: Callable[[Started], Coroutine[Any, Any, Result]]) -> Result:
        """The work goes on if the client leaves. One that outlasts the call is reported as still applying."""
        started: Started = asyncio.get_running_loop().create_future()
        task = self.detach(work(started))
        await asyncio.wait([task], timeout=actor.client.site.config.timeout + 5)
        if not task.done():  # One that has not begun may still be refused.
            either: list[asyncio.Future[Any]] = [task, started]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if not task.done() and len(started.result().edits) > 1:
            return Outcome(started.result())
        return await asyncio.shield(task)

    def detach(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._forget)
        return task

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        error = None if task.cancelled() else task.exception()
        if error and not isinstance(error, GatewayError | LoginRefused):
            log.error("change_failed", exc_info=error)


def _proposal_warnings(actor: Actor, operation: Operation) -> list[str]:
    """A proposal writes nothing, so the level does not stop it. The rules do."""
    decide(actor.policy, Operation(operation.names, Effect.HIDDEN, operation.needs, operation.barred_by))
    try:
        decide(actor.policy, operation)
    except Forbidden as refusal:
        return [f"This connection cannot apply it. {refusal.message}"]
    return []
