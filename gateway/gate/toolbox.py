"""Which tools a caller sees, and what a name resolves to. Lists and calls ask the same policy."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Sequence
from typing import Any

from gateway.common.errors import GatewayError, NotFound, invalid
from gateway.common.jsonio import Json, as_text
from gateway.common.text import printable
from gateway.gate import abilities, catalog, meta, results
from gateway.gate.action import Action
from gateway.gate.caller import Caller
from gateway.gate.catalog import DISCOVER, EXECUTE, INFO, META_TOOLS, Ability, Catalog
from gateway.gate.tool import Integration, Tool
from gateway.wordpress.adapter import RpcError

LIST_PATIENCE = 20.0


class UnknownTool(NotFound):
    """A protocol error rather than a tool's result."""

    def __init__(self, name: str) -> None:
        super().__init__(f"Unknown tool: {printable(name)}", "List the tools again.")


class Toolbox:
    def __init__(self, integrations: Sequence[Integration]) -> None:
        self._own = {tool.name: (tool, group) for group in integrations for tool in group.tools}
        self._own_abilities = {tool.ability: (tool, group) for tool, group in self._own.values()}

    def is_essential(self, name: str, arguments: Json) -> bool:
        own = (
            self._own_abilities.get(as_text(arguments.get("ability_name")))
            if name == EXECUTE
            else self._own.get(name)
        )
        return own is not None and own[0].essential

    async def own_tools(self, caller: Caller) -> list[Tool]:
        _, components = await caller.client.site_facts()
        return [
            tool
            for tool, group in self._own.values()
            if group.enabled(caller.site.config)
            and (group.component is None or group.component in components)
            and (tool.essential or caller.policy.permits(tool.is_read, tool.name))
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
            tool.definition
            for name, tool in offered.tools.items()
            if policy.permits(tool.is_read, tool.site_name, name)
        ]

    async def resolve(self, caller: Caller, name: str, arguments: Json) -> Action:
        if name == EXECUTE:
            return await self._execute(caller, _ability_name(arguments), arguments.get("parameters"))
        if name == INFO:
            return await self._describe(caller, _ability_name(arguments))
        if name == DISCOVER:
            return Action(name, False, lambda: self._discover(caller))
        if own := await self._own_tool(caller, self._own.get(name)):
            return Action(own.ability, not own.is_read, lambda: _run_own(own, caller, arguments, wrap=False))
        offered = await self._catalog(caller)
        if tool := offered.tools.get(name):
            caller.require(tool.is_read, tool.site_name, name)
            return Action(
                tool.site_name, not tool.is_read, lambda: _forward(caller, tool.site_name, arguments)
            )
        if (ability := offered.by_tool_name.get(name)) is None:
            raise UnknownTool(name)
        details = await _admit(caller, offered, ability)
        if caller.policy.direct_rank(ability.site_name) is None:
            raise UnknownTool(name)
        return Action(
            ability.site_name,
            not details.is_read,
            lambda: abilities.run_direct(caller, offered, ability, details, arguments),
        )

    async def _execute(self, caller: Caller, name: str, parameters: Any) -> Action:
        parameters = {} if parameters is None else parameters
        if name in self._own_abilities and (own := await self._own_tool(caller, self._own_abilities[name])):
            if not isinstance(parameters, dict):
                raise invalid("parameters", "must be an object")
            return Action(name, not own.is_read, lambda: _run_own(own, caller, parameters, wrap=True))
        offered = await self._catalog(caller)
        ability = _ability(offered, name)
        details = await _admit(caller, offered, ability)
        if not details.takes_object and isinstance(parameters, dict):
            parameters = parameters.get(abilities.WRAPPER, parameters)
        return Action(
            ability.site_name,
            not details.is_read,
            lambda: abilities.execute(caller, offered, ability, details, parameters),
        )

    async def _describe(self, caller: Caller, name: str) -> Action:
        if own := await self._own_tool(caller, self._own_abilities.get(name)):
            info = own.info()
        else:
            offered = await self._catalog(caller)
            ability = _ability(offered, name)
            details = await _admit(caller, offered, ability)
            info = {"input_schema": {}} | details.info | _summary(ability)

        async def run() -> Json:
            return results.structured(info)

        return Action(INFO, False, run)

    async def _discover(self, caller: Caller) -> Json:
        offered = await self._catalog(caller)
        found = _allowed(caller, offered)
        if caller.policy.read_only:
            await offered.load_details(caller, found)
            found = [ability for ability in found if offered.details[ability.name].is_read]
        ours = [
            {"name": tool.ability, "label": tool.title, "description": tool.description}
            for tool in await self.own_tools(caller)
        ]
        return results.structured({"abilities": ours + [_summary(ability) for ability in found]})

    async def _promoted(self, caller: Caller, offered: Catalog) -> list[Json]:
        policy = caller.policy
        ranked = [
            (policy.direct_rank(each.site_name), each.site_name, each) for each in _allowed(caller, offered)
        ]
        waiting = [each for _, _, each in sorted(entry for entry in ranked if entry[0] is not None)]
        promoted: list[Json] = []
        may_load = not caller.client.offline
        deadline = caller.site.deadline(LIST_PATIENCE)
        while waiting and (room := policy.max_direct - len(promoted)) > 0:
            batch, waiting = waiting[:room], waiting[room:]
            if may_load:
                may_load = False
                with contextlib.suppress(GatewayError, TimeoutError):  # Then what is loaded is listed.
                    async with asyncio.timeout(deadline - time.monotonic()):
                        await offered.load_details(caller, batch)
                    may_load = True
            for ability in batch:
                details = offered.details.get(ability.name)
                if details and details.info and (details.is_read or not policy.read_only):
                    promoted.append(abilities.definition(ability, details))
        return promoted

    async def _own_tool(self, caller: Caller, entry: tuple[Tool, Integration] | None) -> Tool | None:
        if entry is None:
            return None
        tool, group = entry
        if not group.enabled(caller.site.config):
            return None
        if group.component and group.component not in await caller.client.components():
            return None
        if not tool.essential:
            caller.require(tool.is_read, tool.name)
        return tool

    def _catalog(self, caller: Caller, at_most: float | None = None) -> Awaitable[Catalog]:
        return caller.client.cached("catalog", lambda _: catalog.load(caller, self._own.keys()), at_most)


def _ability_name(arguments: Json) -> str:
    if name := as_text(arguments.get("ability_name")):
        return name
    raise invalid("ability_name", "is required")


def _ability(offered: Catalog, name: str) -> Ability:
    if ability := offered.abilities.get(name):
        return ability
    hint = offered.problem.message if offered.problem else f"{DISCOVER} lists the exact names."
    raise NotFound(f"This site has no ability {printable(name)}.", hint)


def _allowed(caller: Caller, offered: Catalog) -> list[Ability]:
    return [
        each for each in offered.abilities.values() if caller.policy.allows(each.site_name, each.tool_name)
    ]


async def _admit(caller: Caller, offered: Catalog, ability: Ability) -> catalog.Details:
    caller.require(
        True, ability.site_name, ability.tool_name
    )  # First, so that a barred name costs no request.
    details = offered.details.get(ability.name) or await offered.details_of(caller, ability)
    if caller.policy.read_only:
        caller.require(details.is_read, ability.site_name, ability.tool_name)
    return details


def _summary(ability: Ability) -> Json:
    return {"name": ability.name, "label": ability.label, "description": ability.description}


async def _run_own(tool: Tool, caller: Caller, arguments: Json, wrap: bool) -> Json:
    data = await tool.call(caller, arguments)
    return results.structured({"success": True, "data": data} if wrap else data)


async def _forward(caller: Caller, name: str, arguments: Json) -> Json:
    params = {"name": name, "arguments": arguments}
    try:
        return results.from_site(
            await caller.client.session.adapter.request(caller.visit, "tools/call", params, effect=True)
        )
    except RpcError as error:
        return results.site_failure(error.message)  # Hand-written servers report a tool's failure this way.
