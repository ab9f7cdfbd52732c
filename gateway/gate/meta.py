"""The adapter's three meta-tools, as the gateway lists them. It answers them itself, to apply policy."""

from dataclasses import dataclass

from gateway.common.jsonio import Json
from gateway.gate import results
from gateway.gate.call import Call
from gateway.gate.caller import Caller
from gateway.gate.catalog import DISCOVER, EXECUTE, INFO, Catalog
from gateway.gate.tool import Tool
from gateway.policy.decision import Operation, decide

_NAME = {"type": "string", "description": "The ability's full name, such as shop/list-orders"}
_PARAMETERS = {"type": "object", "description": "The ability's input", "additionalProperties": True}
_TOOLS: dict[str, tuple[str, str, Json]] = {
    DISCOVER: ("Discover abilities", "List every ability that this connection may use on the site.", {}),
    INFO: (
        "Get ability info",
        "Describe one ability: its input, output and annotations.",
        {"ability_name": _NAME},
    ),
    EXECUTE: (
        "Execute ability",
        "Run an ability by name. Where an ability is listed as a tool of its own, prefer that tool.",
        {"ability_name": _NAME, "parameters": _PARAMETERS},
    ),
}


def definition(name: str, read_only: bool) -> Json:
    title, description, properties = _TOOLS[name]
    is_read = read_only or name != EXECUTE
    required = {"required": list(properties)} if properties else {}
    return {
        "name": name,
        "title": title,
        "description": description,
        "inputSchema": {"type": "object", "properties": properties, **required},
        "annotations": {
            "title": title,
            "readOnlyHint": is_read,
            "destructiveHint": not is_read,
            "idempotentHint": is_read,
        },
    }


@dataclass(slots=True)
class InfoCall(Call):
    info: Json
    described: Operation | None

    async def run(self, caller: Caller) -> Json:
        if self.described:
            decide(caller.policy, self.described)  # What is barred is not described either.
        return results.structured(self.info)


@dataclass(slots=True)
class DiscoverCall(Call):
    own_tools: list[Tool]
    catalog: Catalog

    async def run(self, caller: Caller) -> Json:
        found = self.catalog.allowed(caller)
        if not caller.policy.may_ask_for_any_write:
            await self.catalog.load_details(caller, found)
            found = [ability for ability in found if self.catalog.details[ability.name].is_read]
        ours = [
            {"name": tool.ability, "label": tool.title, "description": tool.description}
            for tool in self.own_tools
        ]
        return results.structured({"abilities": ours + [ability.summary() for ability in found]})
