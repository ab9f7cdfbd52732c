"""Repairs what PHP and WordPress's dialect do to JSON Schemas. Schemas are never evaluated here."""

from typing import Any

from gateway.common.jsonio import Json, as_list, texts_in

_SCHEMA_MAPS = frozenset({"properties", "patternProperties", "$defs", "definitions", "dependentSchemas"})
_SCHEMA_LISTS = frozenset({"allOf", "anyOf", "oneOf", "prefixItems"})
_SINGLE_SCHEMAS = frozenset(
    {"items", "additionalProperties", "additionalItems", "not", "if", "then", "else", "contains"}
    | {"propertyNames", "unevaluatedItems", "unevaluatedProperties"}
)
_TYPES = frozenset({"object", "array", "string", "number", "integer", "boolean", "null"})
_DROPPED = frozenset({"x-mcp-header", "arg_options", "sanitize_callback", "validate_callback"})


def takes_object(schema: Any) -> bool:
    kind = schema.get("type", "object") if isinstance(schema, dict) else "object"
    return kind == "object" or "object" in as_list(kind)


def tool_input(schema: Any) -> Json:
    """An object schema with `properties`, which is what every client accepts."""
    repaired = repair(schema) if isinstance(schema, dict) else {}
    return {**repaired, "type": "object", "properties": repaired.get("properties", {})}


def repair(schema: Any) -> Json:
    """Touches schema positions only: a `[]` under `default` or `const` may well mean a list."""
    if not isinstance(schema, dict):
        return {"not": {}} if schema is False else {}
    repaired: Json = {}
    for key, value in schema.items():
        if (value := _repair_keyword(key, value)) is not None or key in ("default", "const"):
            repaired[key] = value
    if isinstance(properties := schema.get("properties"), dict):
        # WordPress also accepts the old `required: true` on a property.
        marked = [
            name
            for name, inner in properties.items()
            if isinstance(inner, dict) and inner.get("required") is True
        ]
        if marked:
            repaired["required"] = list(dict.fromkeys([*repaired.get("required", []), *marked]))
    if repaired.get("type") == "object" and repaired.get("default") == []:
        repaired["default"] = {}
    return repaired


def _repair_keyword(key: str, value: Any) -> Any:
    if key in _SCHEMA_MAPS:
        return {name: repair(inner) for name, inner in value.items()} if isinstance(value, dict) else {}
    if key in _SCHEMA_LISTS:
        return [repair(inner) for inner in _values(value)] or None
    if key in _SINGLE_SCHEMAS:
        return value if isinstance(value, bool) else repair(value)
    if key == "required":
        return list(dict.fromkeys(texts_in(value))) or None
    if key == "enum":
        return _values(value) or None
    if key == "type":
        kinds = [kind for kind in texts_in([value] if isinstance(value, str) else value) if kind in _TYPES]
        return (kinds[0] if len(kinds) == 1 else kinds) or None
    if key in ("title", "description", "$schema"):
        return value if isinstance(value, str) else None
    return None if key in _DROPPED else value


def _values(value: Any) -> list[Any]:
    return list(value.values()) if isinstance(value, dict) else as_list(value)
