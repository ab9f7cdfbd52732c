"""The one place through which a write runs that does not plan changes itself.

Those are a site's abilities, tools and prompts, the notes, and an operator's integrations.
"""

from gateway.common.errors import Forbidden
from gateway.common.jsonio import Json
from gateway.gate.call import Call, Request
from gateway.gate.caller import Caller
from gateway.policy.decision import Verdict


class Writes:
    async def run(self, caller: Caller, request: Request, call: Call, verdict: Verdict) -> Json:
        """The call has passed policy, and its audit entry is stored."""
        if verdict is Verdict.WAIT:
            raise Forbidden(f"{call.name} needs a person's approval.", "Tell the user; do not retry.")
        return await call.run(caller)
