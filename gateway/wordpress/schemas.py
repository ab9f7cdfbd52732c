"""From PHP's and WordPress's dialect of JSON Schema to valid 2020-12. Schemas are never evaluated here.

What cannot be said in 2020-12 is left out. That only widens a schema, and the site validates against its own.
"""

import contextlib
import math
import re
import warnings
from typing import Any

from gateway.common.jsonio import Json, as_dict, as_list, dicts_in, dig, texts_in

SCHEMA_MAPS = frozenset({"properties", "patternProperties", "$defs", "definitions", "dependentSchemas"})
COMBINATORS = ("oneOf", "anyOf", "allOf")
_SINGLE_SCHEMAS = frozenset(
    {"items", "additionalProperties", "not", "if", "then", "else", "contains"}
    | {"propertyNames", "unevaluatedItems", "unevaluatedProperties"}
)
_TYPES = frozenset({"object", "array", "string", "number", "integer", "boolean", "null"})
_TEXTS = frozenset({"title", "description", "format", "contentEncoding", "contentMediaType"})
_FLAGS = frozenset({"uniqueItems", "deprecated", "readOnly", "writeOnly"})
_BOUNDS = {"minimum": "exclusiveMinimum", "maximum": "exclusiveMaximum"}
_COUNTS = frozenset(end + what for end in ("min", "max") for what in ("Length", "Items", "Properties"))
_NOT_AT_ROOT = (*COMBINATORS, "enum", "const", "not", "items")
# Inline flags, named groups, anchors and possessive quantifiers that JavaScript's regular expressions lack.
_PCRE_ONLY = re.compile(r"\(\?[^:=!<]|\\[AZ]|[*+?}]\+|\[\[:")


def takes_object(schema: Any) -> bool:
    kind = schema.get("type", "object") if isinstance(schema, dict) else "object"
    return kind == "object" or "object" in as_list(kind)


def tool_input(schema: Any) -> Json:
    """An object schema with `properties` and no combinator at its root, which is what every client accepts."""
    repaired = repair(as_dict(schema))
    flat = {key: value for key, value in repaired.items() if key not in _NOT_AT_ROOT}
    flat |= {"type": "object", "properties": _properties(repaired)}
    # It is repaired again, because a reference may have pointed into what is gone.
    return _repair(flat, flat)


def repair(schema: Any) -> Json:
    """Touches schema positions only: a `[]` under `default` or `const` may well mean a list."""
    return _repair(schema, schema)


def _properties(schema: Json) -> Json:
    """Its own and those of its branches. Where branches differ on a field, any of their readings will do."""
    readings: dict[str, list[Json]] = {}
    for branch in (branch for key in COMBINATORS for branch in dicts_in(schema.get(key))):
        for name, inner in _properties(branch).items():
            readings.setdefault(name, []).append(inner)
    merged = {
        name: each[0] if each.count(each[0]) == len(each) else {"anyOf": each}
        for name, each in readings.items()
    }
    return merged | as_dict(schema.get("properties"))


def _repair(schema: Any, root: Any) -> Json:
    if not isinstance(schema, dict):
        return {"not": {}} if schema is False else {}
    repaired: Json = {}
    for key, value in schema.items():
        if (value := _repair_keyword(key, value, root)) is not None or key in ("default", "const"):
            repaired[key] = value
    for bound, exclusive in _BOUNDS.items():
        # Beside its bound, WordPress reads this as a flag, as draft 4 does.
        if bound in repaired and exclusive in schema:
            repaired.pop(exclusive, None)
            if schema[exclusive] and schema[exclusive] != "0":
                repaired[exclusive] = repaired.pop(bound)
    # WordPress also accepts the old `required: true` on a property.
    marked = [
        name for name, inner in as_dict(schema.get("properties")).items() if dig(inner, "required") is True
    ]
    if marked:
        repaired["required"] = list(dict.fromkeys([*repaired.get("required", []), *marked]))
    if len(repaired.get("patternProperties", ())) < len(as_dict(schema.get("patternProperties"))):
        repaired.pop("additionalProperties", None)  # It would bar what the dropped pattern admits.
    kind = repaired.get("type")
    if kind == "object" and repaired.get("default") == []:
        repaired["default"] = {}
    if kind == "array" or "array" in as_list(kind):
        repaired.setdefault("items", {})  # Gemini and OpenAI refuse an array without it.
    return repaired


def _repair_keyword(key: str, value: Any, root: Any) -> Any:
    if key in SCHEMA_MAPS:
        named = as_dict(value).items()
        return {
            name: _repair(inner, root)
            for name, inner in named
            if key != "patternProperties" or _pattern(name)
        }
    if key in COMBINATORS or key == "prefixItems":
        return [_repair(inner, root) for inner in _values(value)] or None
    if key in _SINGLE_SCHEMAS:
        return value if isinstance(value, bool) and key != "items" else _repair(value, root)
    if key == "required":
        return list(dict.fromkeys(texts_in(value))) or None
    if key in ("enum", "examples"):
        return _values(value) or None
    if key == "type":
        stated = dict.fromkeys(texts_in([value] if isinstance(value, str) else value))
        kinds = [kind for kind in stated if kind in _TYPES]
        return (kinds[0] if len(kinds) == 1 else kinds) or None
    if key == "$ref":
        is_local = isinstance(value, str) and value.startswith(
            ("#/$defs/", "#/definitions/", "#/properties/")
        )
        return (
            value
            if value == "#" or (is_local and isinstance(dig(root, *value.split("/")[1:]), dict))
            else None
        )
    return _plain_keyword(key, value)


def _plain_keyword(key: str, value: Any) -> Any:
    if key in ("default", "const"):
        return value
    if key in _TEXTS:
        return value if isinstance(value, str) else None
    if key in _FLAGS:
        return bool(value)
    if key == "pattern":
        return _pattern(value)
    if (number := _number(value)) is None:
        return None
    if key in _COUNTS:
        return int(number) if 0 <= number < 2**63 else None
    return number if key in (*_BOUNDS, *_BOUNDS.values()) or (key == "multipleOf" and number > 0) else None


def _number(value: Any) -> float | None:
    """PHP compares a numeric string as a number."""
    if type(value) in (int, float, str):
        with contextlib.suppress(ValueError):
            number: float = float(value) if isinstance(value, str) else value
            return number if math.isfinite(number) else None
    return None


def _pattern(value: Any) -> str | None:
    if not isinstance(value, str) or len(value) > 500 or _PCRE_ONLY.search(value):
        return None
    try:
        with warnings.catch_warnings(action="error"):
            re.compile(value)
    except (re.error, Warning, OverflowError, RecursionError):
        return None
    return value


def _values(value: Any) -> list[Any]:
    return list(value.values()) if isinstance(value, dict) else as_list(value)
