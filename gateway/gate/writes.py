"""The one place through which a write runs that does not plan changes itself.

Those are a site's abilities, tools and prompts, the notes, and the plain tools of integrations.
"""

import asyncio
import contextvars
from collections.abc import Awaitable, Callable

from gateway.changes import runs
from gateway.changes.runs import Runs
from gateway.changes.service import Changes
from gateway.common.jsonio import Json
from gateway.gate.call import Call, Request
from gateway.gate.caller import Caller
from gateway.policy.decision import Effect, Verdict, attended
from gateway.store.audit import Entry
from gateway.telemetry.audit import AuditTrail


class Writes:
    def __init__(self, changes: Changes, audit: AuditTrail) -> None:
        self._changes = changes
        self._audit = audit
        self._runs = Runs(audit)

    async def run(
        self,
        caller: Caller,
        entry: Entry,
        request: Request,
        call: Call,
        verdict: Verdict,
        run: Callable[[], Awaitable[Json]],
    ) -> Json:
        """The call has passed policy. Nothing happens before its audit entry is stored."""
        if verdict is Verdict.RUN and call.operation and call.operation.effect is Effect.PUBLIC:
            recorded = self._runs.run_at_once(caller, entry, call.label, run)
            return await asyncio.shield(self._changes.jobs.detach(recorded, contextvars.copy_context()))
        await self._audit.record_now(entry)
        if verdict is Verdict.RUN:
            return await run()
        change = runs.for_review(caller, call.name, call.label, request._asdict(), call.arguments)
        change.job.guards = attended(caller.policy, call.operation) if call.operation else []
        raise await self._changes.waiting.ask(caller, change)
