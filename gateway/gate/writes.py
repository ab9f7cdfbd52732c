"""The one place through which a write runs that does not plan changes itself.

Those are a site's abilities, tools and prompts, the notes, and an operator's integrations.
"""

import asyncio

from gateway.changes import runs
from gateway.changes.runs import Runs
from gateway.changes.service import Changes
from gateway.common.jsonio import Json
from gateway.gate.call import Call, Request
from gateway.gate.caller import Caller
from gateway.policy.decision import Effect, Verdict


class Writes:
    def __init__(self, changes: Changes) -> None:
        self._changes = changes
        self.runs = Runs(changes.records)

    async def run(self, caller: Caller, request: Request, call: Call, verdict: Verdict) -> Json:
        """The call has passed policy, and its audit entry is stored."""
        if verdict is Verdict.WAIT:
            change = runs.planned(caller, call.name, call.label, request._asdict(), call.arguments)
            raise await self._changes.waiting.ask(caller, change)
        if call.operation and call.operation.effect is Effect.HIDDEN:
            return await call.run(caller)
        change = runs.planned(caller, call.name, call.label)
        if caller.entry:
            caller.entry.change = change.id
        return await asyncio.shield(
            self._changes.detach(self.runs.run(caller, change, lambda: call.run(caller)))
        )
