"""Approve, Reject, Undo and Cancel. A second tap finds the first one's work, and starts none of its own."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

from gateway.changes import undo
from gateway.changes.change import Change, NeedsApproval
from gateway.changes.history import Filter
from gateway.changes.records import NONE
from gateway.changes.service import Changes
from gateway.common import clock
from gateway.common.errors import Conflict
from gateway.common.jsonio import Json
from gateway.gate.call import Request
from gateway.gate.caller import Caller
from gateway.gate.gate import Gate
from gateway.gate.review import Review
from gateway.store.states import OPEN, Ending, State

_FEW_ITEMS = 10  # Of a change that is soon done, the next page shows the result and not its progress.
_PATIENCE = 2


class ChangeActions:
    def __init__(self, changes: Changes, review: Review, gate: Gate) -> None:
        self._changes = changes
        self._review = review
        self._gate = gate

    async def decide(self, caller: Caller, change: Change, is_approved: bool, comment: str) -> None:
        async def is_decided() -> bool:
            return (await self._reloaded(caller, change)).state is not State.WAITING

        try:
            await self._until_begun(
                change, self._review.decide(caller, change.id, is_approved, comment), is_decided
            )
        except Conflict:
            if not await is_decided():
                raise

    async def undo(self, caller: Caller, change: Change, only_possible: bool) -> str:
        """The change to show next. With `only_possible`, it leaves out the items that were edited since."""
        tapped, records = clock.now(), self._changes.records

        async def has_begun() -> bool:
            last = await self.last_undo(change)
            return last is not None and (
                last.state in (State.WAITING, State.APPLYING) or last.created_at >= tapped
            )

        async def work() -> None:
            async with records.store.leases.hold(f"undo {change.id}", caller.site.config.write_seconds):
                now = await self._reloaded(caller, change)
                if now.state is State.UNDONE or await has_begun():
                    return
                arguments: Json = {"change": change.id}
                if only_possible:
                    if not (possible := (await undo.outlook(records, caller, now, now.edits)).possible):
                        return
                    arguments["items"] = [{"type": edit.type, "id": edit.id} for edit in possible]
                await self._call(caller, change, undo.TOOL, arguments)

        await self._until_begun(change, work(), has_begun)
        last = await self.last_undo(change)
        return last.id if last and last.state is State.WAITING else change.id

    async def cancel(self, caller: Caller, change: Change, is_to_stay: bool) -> str:
        """The change to show next, which is another one if this has to wait for approval.

        One tool does both, and a Cancel that comes after the change has run must not drop its end.
        """
        has_end = change.state not in (*OPEN, State.APPLYING) and change.ending in (
            Ending.PLANNED,
            Ending.DUE,
        )
        if has_end if is_to_stay else may_be_cancelled(change):
            with contextlib.suppress(Conflict):  # It has ended meanwhile, as its page will say.
                return await self._call(caller, change, "lit-changes-cancel", {"change": change.id})
        return change.id

    async def last_undo(self, change: Change) -> Change | None:
        wanted = Filter(undoes=change.id, states=[each for each in State if each is not State.PROPOSED])
        return next(iter((await self._changes.records.find(wanted, 0, 1))[0]), None)

    async def _call(self, caller: Caller, change: Change, tool: str, arguments: Json) -> str:
        caller.is_approved = await self._review.approves_own(caller, change, tool)
        try:
            await self._gate.call(caller, Request("tools/call", tool, arguments))
        except NeedsApproval as waiting:
            return waiting.change
        return change.id

    async def _reloaded(self, caller: Caller, change: Change) -> Change:
        return await self._changes.records.load_on(caller.site, change.id, NONE)

    async def _until_begun(
        self, change: Change, work: Coroutine[Any, Any, None], has_begun: Callable[[], Awaitable[bool]]
    ) -> None:
        """The work goes on when the browser drops its request, as it does on a second tap."""
        task = self._changes.jobs.detach(work)
        while not (await asyncio.wait([task], timeout=_PATIENCE))[0]:
            if len(change.edits) > _FEW_ITEMS and await has_begun():
                return
        task.result()


def may_be_cancelled(change: Change) -> bool:
    return change.state in (*OPEN, State.APPLYING) and not change.cancelled_by
