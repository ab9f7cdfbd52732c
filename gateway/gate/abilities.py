"""A site's ability as a tool of its own, and how it is run."""

from collections.abc import Awaitable
from dataclasses import dataclass
from typing import Any

from gateway.common.errors import invalid
from gateway.common.jsonio import Json, as_dict, dig
from gateway.gate import results
from gateway.gate.arguments import as_meant, without_unset
from gateway.gate.call import Call
from gateway.gate.caller import Caller
from gateway.gate.catalog import EXECUTE, Ability, Catalog, Details
from gateway.gate.portable import portable
from gateway.wordpress import abilities, schemas
from gateway.wordpress.rest import RestRefused

WRAPPER = "input"
_NOT_STARTED = ("ability_invalid_input", "ability_missing_input_schema", "rest_ability_not_found")
_IMAGE_LOST = (
    "The ability ran, but the site damages a picture on this route, so it is left out. "
    "The site's developer can offer the ability as a tool of a custom adapter server."
)
_HINTS = {"destructive": "destructiveHint", "idempotent": "idempotentHint"}


def definition(ability: Ability, details: Details) -> Json:
    stated = as_dict(dig(details.info, "meta", "annotations"))
    hints = {hint: stated[key] for key, hint in _HINTS.items() if isinstance(stated.get(key), bool)}
    schema = details.info["input_schema"]
    if not details.takes_object:
        schema = {"properties": {WRAPPER: schema}, "required": [WRAPPER]}
    title = ability.label or ability.name
    return {
        "name": ability.tool_name,
        "title": title,
        "description": ability.advised or title,
        "inputSchema": portable(schemas.tool_input(schema)),
        "annotations": {"title": title, "readOnlyHint": details.is_read, **hints},
    }


@dataclass(slots=True)
class AbilityCall(Call):
    catalog: Catalog
    ability: Ability
    details: Details
    is_direct: bool

    def check(self) -> None:
        schema = self.details.info.get("input_schema", {})
        if not self.details.takes_object and isinstance(self.arguments, dict):
            if self.is_direct and WRAPPER not in self.arguments:
                raise invalid(WRAPPER, "is required")
            self.arguments = self.arguments.get(WRAPPER, self.arguments)
        schema = schema if "type" in schema else {"type": "object"} | schema
        self.arguments = without_unset(as_meant(self.arguments, schema), schema)
        if self.catalog.over_rest:
            abilities.input_query(self.details.info, self.arguments)

    def run(self, caller: Caller) -> Awaitable[Json]:
        execution = _execute(caller, self.catalog, self.ability, self.details, self.arguments)
        return _unwrapped(execution, self.details) if self.is_direct else execution


async def _unwrapped(execution: Awaitable[Json], details: Details) -> Json:
    result = await execution
    reply = results.data_of(result)
    if result.get("isError") or reply.get("success") is not True:
        return result
    data = reply.get("data")
    if data == [] and dig(details.info, "output_schema", "type") == "object":
        data = {}
    return results.structured(data if isinstance(data, dict) else {"result": data})


async def _execute(
    caller: Caller, catalog: Catalog, ability: Ability, details: Details, parameters: Any
) -> Json:
    """The result in the shape of execute-ability."""
    if catalog.over_rest:
        return await _run_over_rest(caller, ability, details, parameters)
    schema = details.info.get("input_schema", {})
    if (
        parameters == {}
        and schema.get("type") == "object"
        and caller.client.session.adapter.is_before_0_5
        and "default" not in schema
    ):
        # These adapters turn {} into null, which fails the ability's own schema.
        if schema.get("additionalProperties") is False:
            return await _run_over_rest(caller, ability, details, {})
        parameters = {"_": None}
    arguments = {"ability_name": ability.site_name, "parameters": parameters}
    params = {"name": catalog.meta_tools[EXECUTE], "arguments": arguments}
    result = results.from_site(await caller.client.rpc("tools/call", params, effect=not details.is_read))
    if result["isError"] and not isinstance(parameters, dict | list) and not details.takes_object:
        # execute-ability rejects a bare string or number before it looks at the ability.
        refusal = results.text_of(result)
        if "mcp-adapter/execute-ability" in refusal and "input[parameters]" in refusal:
            return await _run_over_rest(caller, ability, details, parameters)
    if result.get("structuredContent", {}).get("success") is False:
        return results.site_failure(str(dig(result, "structuredContent", "error") or ""))
    data = dig(result, "structuredContent", "data")
    return _success(data) if _is_image(data) else result


def _is_image(data: Any) -> bool:
    """The adapter's convention for a picture, whose `results` are raw bytes."""
    return dig(data, "type") == "image" and isinstance(dig(data, "results"), str)


def _success(data: Any) -> Json:
    if _is_image(data):  # PHP has replaced the bytes that are not UTF-8, to fit them into JSON.
        data = data | {"results": None, "problem": _IMAGE_LOST}
    return results.structured({"success": True, "data": data})


async def _run_over_rest(caller: Caller, ability: Ability, details: Details, value: Any) -> Json:
    if not dig(details.info, "meta", "show_in_rest"):
        raise invalid(
            WRAPPER,
            "the site's adapter cannot carry this input, and the ability is not offered over REST",
            "Give at least one field, or ask the ability's author to set show_in_rest.",
        )
    try:
        data = await abilities.run(
            caller.client.rest, ability.site_name, details.info, value, details.is_read
        )
    except RestRefused as refusal:
        if refusal.status == 403 or refusal.wp_code in _NOT_STARTED:
            raise
        # The error is the ability's own, and may have come after half its work.
        return results.site_failure(refusal.message)
    return _success(data)
