"""Running abilities as mcp-adapter does, through its three meta-tools or as direct tools."""

import base64
from typing import Any

from gateway.common.jsonio import Json, as_dict
from gateway.demo.http import Halt, encode
from gateway.demo.site import Ability, AbilityError, StandIn, User

DISCOVER, INFO, EXECUTE = (
    f"mcp-adapter-{name}" for name in ("discover-abilities", "get-ability-info", "execute-ability")
)
_TEXT: Json = {"type": "string"}
_META_INPUTS: dict[str, Json] = {
    DISCOVER: {},
    INFO: {"ability_name": _TEXT},
    EXECUTE: {"ability_name": _TEXT, "parameters": {"type": "object"}},
}
_PHP_TYPES: dict[str, Any] = {"object": dict | list, "array": list, "string": str, "integer": int}


class Runner:
    def __init__(self, site: StandIn, user: User) -> None:
        self._site = site
        self._user = user
        self._old = (site.adapter or "") < "0.5"

    def tools(self, direct: list[Ability] | None) -> list[Json]:
        if direct is not None:
            return [
                self._tool(each.name.replace("/", "-"), each.input_schema, bool(each.readonly))
                for each in direct
            ]
        return [
            self._tool(
                name,
                {"type": "object", "properties": inputs, "required": list(inputs)} if inputs else None,
                name != EXECUTE,
            )
            for name, inputs in _META_INPUTS.items()
        ]

    def call(self, name: str, arguments: Any, direct: list[Ability] | None) -> Json | None:
        """None for an unknown tool."""
        try:
            if direct is not None:
                ability = next((each for each in direct if each.name.replace("/", "-") == name), None)
                return self._direct(self.run(ability, arguments or [], name)) if ability else None
            return self._success(self._meta(name, arguments)) if name in _META_INPUTS else None
        except AbilityError as error:
            return {"content": [{"type": "text", "text": str(error)}], "isError": True}

    def run(self, ability: Ability, value: Any, tool: str) -> Any:
        if not self._user.is_at_least(ability.role):
            raise (
                self._denied(f"Access denied for tool: {tool}")
                if self._old
                else AbilityError("Permission denied")
            )
        if schema := ability.input_schema:
            if not isinstance(value, _PHP_TYPES[schema["type"]]):
                raise _invalid(ability.name, f"input is not of type {schema['type']}.")
            if missing := [key for key in schema.get("required", []) if key not in value]:
                raise _invalid(ability.name, f"{missing[0]} is a required property of input.")
        elif value:
            raise _takes_no_input(ability.name)
        try:
            return ability.run(value)
        except (AbilityError, Halt):
            raise
        except Exception as error:
            raise AbilityError(
                error if self._old else f'Ability "{ability.name}" callback threw an exception: {error}'
            ) from None

    def _meta(self, name: str, arguments: Any) -> Json:
        if name == DISCOVER:
            if arguments:
                raise _takes_no_input("mcp-adapter/discover-abilities")
            return {"abilities": [_summary(each) for each in self._site.abilities if each.exposed]}
        ability = self._find(as_dict(arguments).get("ability_name"))
        if name == INFO:
            hints = {"readonly": ability.readonly, "destructive": False, "idempotent": ability.readonly}
            output = {"output_schema": ability.output_schema} if ability.output_schema else {}
            meta = {"annotations": hints, "show_in_rest": True, "mcp": {"public": True}}
            return _summary(ability) | {"input_schema": ability.input_schema or [], **output, "meta": meta}
        if "parameters" not in arguments:
            raise _invalid("mcp-adapter/execute-ability", "parameters is a required property of input.")
        if not isinstance(parameters := arguments["parameters"], dict | list):
            raise _invalid("mcp-adapter/execute-ability", "input[parameters] is not of type object.")
        data = self.run(ability, (parameters or None) if self._old else parameters, EXECUTE)
        if isinstance(as_dict(data).get("results"), bytes):
            # The real adapter mangles an image on this route too.
            data = data | {"results": data["results"].decode(errors="replace")}
        return {"success": True, "data": data}

    def _find(self, name: Any) -> Ability:
        if not name:
            raise self._denied("Ability name is required")
        ability = next((each for each in self._site.abilities if each.name == name), None)
        if ability is None:
            raise self._denied(f"Ability '{name}' not found")
        if not ability.exposed:
            raise self._denied(f'Ability "{name}" is not exposed via MCP (mcp.public!=true)')
        return ability

    def _denied(self, text: str) -> AbilityError:
        return AbilityError(f"Permission denied: {text}" if self._old else text)

    def _direct(self, data: Any) -> Json:
        if isinstance(image := as_dict(data).get("results"), bytes):
            block = {"type": "image", "data": base64.b64encode(image).decode(), "mimeType": data["mimeType"]}
            return {"content": [block]} | ({} if self._old else {"isError": False})
        return self._success(data if isinstance(data, dict | list) else {"result": data})

    def _success(self, data: Any) -> Json:
        result = {"content": [{"type": "text", "text": encode(data)}], "structuredContent": data}
        return result | ({} if self._old else {"isError": False})

    def _tool(self, name: str, schema: Json | None, readonly: bool) -> Json:
        empty: Json = {"additionalProperties": False} if self._old else {"properties": {}}
        hints = {"readOnlyHint": readonly, "destructiveHint": name == EXECUTE, "idempotentHint": readonly}
        tool = {
            "name": name,
            "description": name,
            "inputSchema": schema or {"type": "object", **empty},
            "annotations": hints,
        }
        return tool | ({"type": "action"} if self._old else {})


def _summary(ability: Ability) -> Json:
    return {"name": ability.name, "label": ability.label, "description": ability.description}


def _invalid(name: str, reason: str) -> AbilityError:
    return AbilityError(f'Ability "{name}" has invalid input. Reason: {reason}')


def _takes_no_input(name: str) -> AbilityError:
    return AbilityError(
        f'Ability "{name}" does not define an input schema required to validate the provided input.'
    )
