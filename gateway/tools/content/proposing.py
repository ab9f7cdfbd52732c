"""Several of the content writes as one change."""

import copy
from collections.abc import Sequence
from typing import cast

from gateway.changes.service import Ask, Changes
from gateway.changes.steps import ANY_REV, MOST_STEPS, Steps
from gateway.common import progress
from gateway.common.errors import GatewayError, invalid
from gateway.common.jsonio import Json
from gateway.content import faults
from gateway.content.site_kinds import read_all
from gateway.gate.caller import Caller
from gateway.gate.tool import ToolGroup, text
from gateway.policy.decision import decide
from gateway.tools.content.replies import WriteTool
from gateway.tools.content.schemas import REASON


class ProposeChange(WriteTool):
    name = "lit-changes-propose"
    title = "Propose steps"
    description = (
        "Plan several content writes as one change for lit-changes-apply, with one approval and one undo. "
        'A step needs no `rev`, and {"$step": 0} is the id of what step 0 creates.'
    )
    properties = {
        "steps": {
            "type": "array",
            "minItems": 1,
            "maxItems": MOST_STEPS,
            "items": {
                "type": "object",
                "properties": {
                    "tool": text("", 100),
                    "arguments": {"type": "object", "additionalProperties": True},
                },
                "required": ["tool", "arguments"],
                "additionalProperties": False,
            },
        }
    } | REASON
    required = ("steps",)
    needs = ("lit/content-get",)  # A step without `rev` shows what its item holds.
    is_step = False

    def __init__(self, changes: Changes) -> None:
        super().__init__(changes)
        self.groups: Sequence[ToolGroup] = ()  # Set once every tool is known.

    async def run(self, caller: Caller, arguments: Json) -> Json:
        asked = arguments["steps"]
        named = [(each["arguments"].get("type"), each["arguments"].get("id")) for each in asked]
        addresses = [(kind, id_) for kind, id_ in named if isinstance(kind, str) and type(id_) is int]
        steps = Steps(asked, await read_all(caller.client, addresses))
        for number, step in enumerate(asked):
            try:
                with faults.contained(), progress.told_to(None):
                    await self._plan(caller, steps, number, step)
            except GatewayError as error:
                error.message = f"Step {number}: {error.message}"
                if number and getattr(error, "cause", "") == "timeout":
                    error.hint = f"Nothing was written. Propose fewer than {number} steps at a time."
                raise
            progress.report(number + 1, len(asked))
        ask = Ask(caller, self.name, arguments.get("reason", ""), propose=True)
        return await self.reply(await self.changes.make(ask, steps.plan()))

    async def _plan(self, caller: Caller, steps: Steps, number: int, step: Json) -> None:
        tool = copy.copy(await self._tool(caller, step["tool"]))
        # `steps` stands in for the changes, so any tool that hands its plan to `edit` or `make` can be a step.
        tool.changes = cast("Changes", steps)
        if tool.operation:
            decide(caller.policy, tool.operation)
        rules = {"name": tool.name, "needs": tool.needs, "barred_by": tool.barred_by}
        given = steps.begin(number, rules, step["arguments"])
        if "rev" in tool.required and not given.get("rev"):
            given["rev"] = ANY_REV
        with steps.assumed():
            reply = await tool.call(caller, given)
        if reply.get("resume"):
            raise invalid(
                "steps",
                "has a replace that needs more time than one call",
                "Narrow it with `types` or `items`.",
            )
        steps.warn(reply.get("warnings", ()))

    async def _tool(self, caller: Caller, name: str) -> WriteTool:
        offered = {
            tool.name: tool
            for group in reversed(self.groups)
            if await group.is_available(caller)
            for tool in group.tools
            if isinstance(tool, WriteTool) and tool.is_step
        }
        if tool := offered.get(name.replace("/", "-", 1)):
            return tool
        raise invalid("tool", f"must be one of: {', '.join(sorted(offered))}")
