"""What a tool of the gateway's own is."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators

from gateway.common.errors import ValidationFailed, invalid
from gateway.common.jsonio import Json
from gateway.common.text import printable
from gateway.config.models import SiteConfig
from gateway.gate import results
from gateway.gate.arguments import as_meant, is_blank
from gateway.gate.call import Call
from gateway.gate.caller import Caller
from gateway.gate.portable import portable
from gateway.policy.decision import Effect, Operation

NO_NUL = "^[^\\u0000]*$"
LARGEST = 2**31 - 1
_OBVIOUS = [
    ("pattern", NO_NUL),
    ("maximum", LARGEST),
    ("description", ""),
    ("maxItems", 5000),
    ("maxItems", 100),
    ("minimum", 0),
    ("minimum", 1),
    ("minLength", 1),
    ("minItems", 1),
    ("additionalProperties", False),
]
_WORTH_STATING = range(201, 1000)  # Shorter texts are names and ids.

# The standard counts 1.0 as an integer, which would then reach a URL as "1.0".
_Validator = validators.extend(  # type: ignore[no-untyped-call]
    Draft202012Validator,
    type_checker=Draft202012Validator.TYPE_CHECKER.redefine("integer", lambda _, value: type(value) is int),
)


def text(description: str, longest: int = 1000, **more: object) -> Json:
    return {"type": "string", "description": description, "maxLength": longest, "pattern": NO_NUL, **more}


def integer(description: str, least: int = 1, most: int = LARGEST) -> Json:
    return {"type": "integer", "description": description, "minimum": least, "maximum": most}


class Signature:
    """How a tool is listed, and what input it takes."""

    name: str
    title: str
    description: str
    properties: Json = {}
    required: Sequence[str] = ()
    is_read = False
    destructive = False
    meta: Json = {}  # What single clients read in its definition.
    # Lists that confine a write. Left out they mean everything, so an empty one is never taken for filler.
    confining: Sequence[str] = ("items", "types")

    @functools.cached_property
    def ability(self) -> str:
        return self.name.replace("-", "/", 1)

    @functools.cached_property
    def input_schema(self) -> Json:
        required = {"required": list(self.required)} if self.required else {}
        return {"type": "object", "properties": self.properties, **required, "additionalProperties": False}

    @functools.cached_property
    def definition(self) -> Json:
        # MCP's idempotentHint counts only for writes, and is false unless it is given.
        hints = {"readOnlyHint": self.is_read, "destructiveHint": self.destructive}
        return {
            "name": self.name,
            "title": self.title,
            "description": self.description,
            "inputSchema": portable(_for_models(self.input_schema)),
            "annotations": {"title": self.title, **hints},
        } | ({"_meta": self.meta} if self.meta else {})

    def info(self) -> Json:
        """As the adapter describes an ability."""
        hints = {"readonly": self.is_read, "destructive": self.destructive, "idempotent": self.is_read}
        return {
            "name": self.ability,
            "label": self.title,
            "description": self.description,
            "input_schema": self.input_schema,
            "meta": {"annotations": hints, "mcp": {"public": True}},
        }

    def checked(self, arguments: object) -> Json:
        arguments = as_meant(arguments, self.input_schema)
        if not isinstance(arguments, dict):
            raise invalid("parameters", "must be an object")
        given: Json = self._without_filler(arguments, self.input_schema)
        for key in () if self.is_read else self.confining:
            if key not in given and arguments.get(key) is not None:
                raise invalid(key, "names nothing", f"Name at least one, or leave `{key}` out to mean all.")
        fields: dict[str, str] = {}
        for _, error in zip(range(20), _Validator(self.input_schema).iter_errors(given), strict=False):
            fields |= _problems(error)
        if fields:
            summary = "; ".join(f"{field} {problem}" for field, problem in fields.items())
            raise ValidationFailed(
                f"Invalid input: {summary}.", "Correct these fields and call again.", fields
            )
        return given

    def _without_filler(self, value: Any, schema: Json) -> Any:
        """Models fill the optional fields that they mean to leave out with null or an empty value."""
        if isinstance(value, list) and "items" in schema:
            return [self._without_filler(each, schema["items"]) for each in value]
        if not isinstance(value, dict) or "properties" not in schema:
            return value
        fields, required = schema["properties"], schema.get("required", ())
        return {
            key: self._without_filler(inner, fields.get(key, {}))
            for key, inner in value.items()
            if (key in required and inner is not None) or not self._is_filler(inner, fields.get(key))
        }

    def _is_filler(self, value: Any, schema: Json | None) -> bool:
        if schema is None:
            return value is None
        # To a write, an empty value that the field takes says to empty that field.
        return is_blank(value, schema) and (self.is_read or not _Validator(schema).is_valid(value))


class Tool(Signature, ABC):
    essential = False  # Answers while the site is down, and no policy bars it.
    is_public = True  # False for a write that no visitor can ever see.
    # The gate admits such a write at every level above `read`. The tool calls `decide` once it knows what it touches.
    plans_changes = False
    waits = False  # A read that waits for the gateway itself, so that the site's `timeout` does not bound it.
    needs: tuple[str, ...] = ()  # Further rules that must each admit it, also for being listed.
    barred_by: tuple[str, ...] = ()  # Names whose denial bars it too.

    @abstractmethod
    async def run(self, caller: Caller, arguments: Json) -> Json:
        """Gets valid arguments and returns the structured result, or raises a GatewayError."""

    @functools.cached_property
    def operation(self) -> Operation | None:
        """The least that a call does."""
        if self.essential:
            return None
        write = Effect.PUBLIC if self.is_public and not self.plans_changes else Effect.HIDDEN
        return Operation((self.name,), Effect.READ if self.is_read else write, self.needs, self.barred_by)

    async def call(self, caller: Caller, arguments: Json) -> Json:
        return await self.run(caller, self.checked(arguments))


@dataclass(slots=True)
class OwnCall(Call):
    tool: Tool
    as_ability: bool

    @property
    def plans_changes(self) -> bool:
        return self.tool.plans_changes

    def seconds(self, config: SiteConfig) -> float:
        if not self.tool.is_read:
            return config.write_seconds
        return config.own_seconds if self.tool.waits else min(config.own_seconds, config.timeout)

    def check(self) -> None:
        self.arguments = self.tool.checked(self.arguments)

    async def run(self, caller: Caller) -> Json:
        data = await self.tool.run(caller, self.arguments)
        return results.structured({"success": True, "data": data} if self.as_ability else data)


@dataclass(frozen=True)
class ToolGroup:
    tools: Sequence[Tool]
    enabled: Callable[[SiteConfig], bool] = lambda _: True
    component: str | None = None  # Offered only where this is active on the site.
    # Then a site without the component can call its tools too, to be told so. They are not listed there.
    says_what_is_missing: bool = False

    async def is_available(self, caller: Caller) -> bool:
        if not self.enabled(caller.site.config):
            return False
        return (
            not self.component
            or self.says_what_is_missing
            or self.component in await caller.client.components()
        )


def _for_models(schema: Any) -> Any:
    """Without the bounds that only garbage meets. They still hold, but every conversation pays for the list."""
    if not isinstance(schema, dict):
        return schema
    return {
        key: _for_models(value)
        for key, value in schema.items()
        if (key, value) not in _OBVIOUS
        and (key != "maxLength" or value in _WORTH_STATING)
        and (key != "maximum" or not isinstance(value, int) or value < _WORTH_STATING.stop)
    }


def _problems(error: ValidationError) -> dict[str, str]:
    path = [str(part) for part in error.absolute_path]
    if isinstance(error.instance, dict) and isinstance(error.schema, dict):
        if error.validator == "required":
            missing = (key for key in error.schema["required"] if key not in error.instance)
            return {".".join([*path, key]): "is required" for key in missing}
        if error.validator == "additionalProperties":
            unknown = [key for key in error.instance if key not in error.schema["properties"]][:20]
            return {printable(".".join([*path, key]), 60): "is not a field of this tool" for key in unknown}
    return {printable(".".join(path), 60): f"must satisfy {error.validator}: {error.validator_value}"}
