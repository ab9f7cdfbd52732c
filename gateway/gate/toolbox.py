"""Which tools a caller sees, and what a name resolves to. Lists and calls ask the same policy."""

import contextlib
import time
from collections.abc import Awaitable, Sequence
from typing import Any, NamedTuple

from gateway.common.errors import GatewayError, NotFound, invalid
from gateway.common.jsonio import Json, as_text
from gateway.common.text import printable
from gateway.gate import abilities, catalog, meta
from gateway.gate.abilities import AbilityCall
from gateway.gate.call import Call
from gateway.gate.caller import Caller
from gateway.gate.catalog import DISCOVER, EXECUTE, INFO, META_TOOLS, Ability, Catalog, Details
from gateway.gate.claims import Claims
from gateway.gate.site_tools import SiteToolCall
from gateway.gate.tool import OwnCall, Tool, ToolGroup
from gateway.policy.decision import decide, is_offered
from gateway.wordpress.timeouts import within

LIST_PATIENCE = 20.0


class UnknownTool(NotFound):
    """A protocol error rather than a tool's result."""

    def __init__(self, name: str) -> None:
        super().__init__(f"Unknown tool: {printable(name)}", "List the tools again.")


class Target(NamedTuple):
    """What a tool call is aimed at: the named tool, or the ability behind execute-ability."""

    name: str
    arguments: Any
    is_ability: bool

    @classmethod
    def of(cls, name: str, arguments: Json) -> "Target":
        if name != EXECUTE:
            return cls(name, arguments, False)
        parameters = arguments.get("parameters")
        return cls(as_text(arguments.get("ability_name")), {} if parameters is None else parameters, True)


class Toolbox:
    def __init__(self, groups: Sequence[ToolGroup], claims: Claims) -> None:
        self._claims = claims
        # No integration can take the place of a tool that the gateway has without it.
        taken = {tool.name for group in groups if not group.component for tool in group.tools}
        self._own = {
            tool.name: (tool, group)
            for group in groups
            for tool in group.tools
            if not group.component or tool.name not in taken
        }
        self._own_abilities = {tool.ability: (tool, group) for tool, group in self._own.values()}

    def every(self) -> list[tuple[Tool, ToolGroup]]:
        return list(self._own.values())

    def own_tool(self, target: Target) -> Tool | None:
        own = (self._own_abilities if target.is_ability else self._own).get(target.name)
        return own[0] if own else None

    async def own_tools(self, caller: Caller) -> list[Tool]:
        _, components = await caller.client.site_facts()
        return [
            tool
            for tool, group in self._own.values()
            if group.enabled(caller.site.config)
            and (group.component is None or group.component in components)
            and (tool.operation is None or is_offered(caller.policy, tool.operation))
        ]

    async def definitions(self, caller: Caller) -> list[Json]:
        listed = [tool.definition for tool in await self.own_tools(caller)]
        try:
            offered = await self._catalog(caller, LIST_PATIENCE)
        except GatewayError:
            return listed  # lit-site-status says what is wrong.
        policy = caller.policy
        listed += await self._promoted(caller, offered)
        listed += [
            meta.definition(name, policy.read_only) for name in META_TOOLS if name in offered.meta_tools
        ]
        return listed + [
            tool.definition for tool in offered.tools.values() if is_offered(policy, tool.operation)
        ]

    async def resolve(self, caller: Caller, target: Target) -> Call:
        name, arguments, is_ability = target
        own = (self._own_abilities if is_ability else self._own).get(name)
        if own and await own[1].is_available(caller):
            mine = own[0]
            return OwnCall(mine.ability, mine.title, arguments, mine.operation, mine, is_ability)
        if is_ability:
            offered = await self._catalog(caller)
            ability = _ability(offered, name)
        elif name == INFO:
            return await self._describe(caller, as_text(arguments.get("ability_name")))
        elif name == DISCOVER:
            offered = await self._catalog(caller)
            return meta.DiscoverCall(name, name, {}, None, await self.own_tools(caller), offered)
        else:
            offered = await self._catalog(caller)
            if tool := offered.tools.get(name):
                label = tool.definition.get("title") or tool.site_name
                return SiteToolCall(
                    tool.site_name,
                    label,
                    arguments,
                    offered.believed(caller, tool.operation),
                    tool.schema,
                )
            ability = _promoted_ability(caller, offered, name)
        details = offered.details.get(ability.name) or await _details(caller, offered, ability)
        operation = offered.believed(caller, ability.operation(details.is_read))
        label = ability.label or ability.name
        return AbilityCall(
            ability.site_name, label, arguments, operation, offered, ability, details, not is_ability
        )

    async def _describe(self, caller: Caller, name: str) -> Call:
        if (own := self._own_abilities.get(name)) and await own[1].is_available(caller):
            return meta.InfoCall(INFO, INFO, {}, None, own[0].info(), own[0].operation)
        offered = await self._catalog(caller)
        ability = _ability(offered, name)
        details = offered.details.get(ability.name) or await _details(caller, offered, ability)
        info: Json = {"input_schema": {}} | details.info | ability.summary()
        return meta.InfoCall(INFO, INFO, {}, None, info, ability.operation(details.is_read))

    async def _promoted(self, caller: Caller, offered: Catalog) -> list[Json]:
        policy = caller.policy
        ranked = [
            (policy.direct_rank(each.site_name), each.site_name, each) for each in offered.allowed(caller)
        ]
        waiting = [each for _, _, each in sorted(entry for entry in ranked if entry[0] is not None)]
        promoted: list[Json] = []
        may_load = not caller.client.offline
        deadline = time.monotonic() + min(caller.site.config.timeout, LIST_PATIENCE)
        while waiting and (room := policy.max_direct - len(promoted)) > 0:
            batch, waiting = waiting[:room], waiting[room:]
            if may_load:
                may_load = False
                # After a failure, the tools that have loaded so far are listed.
                with contextlib.suppress(GatewayError):
                    async with within(deadline - time.monotonic()):
                        await offered.load_details(caller, batch)
                    may_load = True
            for ability in batch:
                details = offered.details.get(ability.name)
                if details and details.info and is_offered(policy, ability.operation(details.is_read)):
                    promoted.append(abilities.definition(ability, details))
        return promoted

    def _catalog(self, caller: Caller, at_most: float | None = None) -> Awaitable[Catalog]:
        return caller.client.cached(
            "catalog", lambda _: catalog.load(caller, self._own.keys(), self._claims), at_most
        )


def _ability(offered: Catalog, name: str) -> Ability:
    if ability := offered.abilities.get(name):
        return ability
    if not name:
        raise invalid("ability_name", "is required")
    problem = None if offered.abilities else offered.problem
    hint = problem.message if problem else f"{DISCOVER} lists the exact names."
    raise NotFound(f"This site has no ability {printable(name)}.", hint)


def _promoted_ability(caller: Caller, offered: Catalog, name: str) -> Ability:
    ability, policy = offered.by_tool_name.get(name), caller.policy
    # A barred one is refused as barred, whether or not it would be promoted.
    if ability is None or (
        policy.allows(ability.site_name, name) and policy.direct_rank(ability.site_name) is None
    ):
        raise UnknownTool(name)
    return ability


async def _details(caller: Caller, offered: Catalog, ability: Ability) -> Details:
    # Policy is asked first, so that a barred name costs no request.
    decide(caller.policy, ability.operation(is_read=True))
    async with within(caller.site.config.timeout):
        return await offered.details_of(caller, ability)
