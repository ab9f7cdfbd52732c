"""Input schemas in the form that every model's API takes. One schema that Gemini rejects fails all of its requests.

It has one `type` per schema, an `enum` only of strings that are not empty, and nothing beside an `anyOf`.
Every value that the original admits is still admitted, since some clients check a call against the list.
"""

import json
from typing import Any

from gateway.common.jsonio import Json
from gateway.wordpress import schemas

_OF_NUMBERS = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
_KEYWORDS = {
    "string": {"minLength", "maxLength", "pattern", "format", "contentEncoding", "contentMediaType"},
    "integer": _OF_NUMBERS,
    "number": _OF_NUMBERS,
    "array": {"items", "prefixItems", "contains", "minItems", "maxItems", "uniqueItems"},
    "object": {"properties", "patternProperties", "additionalProperties", "required"},
}
_NOTES = ("title", "description", "default")


def portable(schema: Json) -> Json:
    """`schema` is valid 2020-12."""
    return schemas.repair(_converted(schema))  # A reference may have pointed into what has moved.


def _converted(schema: Json) -> Json:
    # Widening a branch can make two of them match, which `oneOf` would refuse.
    schema = {"anyOf" if key == "oneOf" else key: _inner(key, value) for key, value in schema.items()}
    values = schema.get("enum", [])
    if not all(isinstance(value, str | None) for value in values):
        named = ", ".join(json.dumps(value, ensure_ascii=False) for value in values)
        description = f"{schema.get('description', '')} One of: {named}.".strip()
        schema, values = _without(schema, "enum") | {"description": description}, []
    if all(values) and not isinstance(schema.get("type"), list):
        return schema
    if "anyOf" in schema:
        return _without(schema, "type", "enum")
    first, *others = _choices(values) if values else [_as_type(schema, kind) for kind in schema["type"]]
    first |= {key: schema[key] for key in _NOTES if key in schema}
    return {"anyOf": [first, *others]} if others else first


def _inner(key: str, value: Any) -> Any:
    if key in schemas.SCHEMA_MAPS:
        return {name: _converted(each) for name, each in value.items()}
    if key in (*schemas.COMBINATORS, "prefixItems"):
        return [_converted(each) for each in value]
    return (
        _converted(value) if key in ("items", "additionalProperties") and isinstance(value, dict) else value
    )


def _choices(values: list[Any]) -> list[Json]:
    words = [value for value in values if value]
    return [
        *([{"type": "string", "enum": words}] if words else []),
        *([{"type": "string", "maxLength": 0}] if "" in values else []),
        *([{"type": "null"}] if None in values else []),
    ]


def _as_type(schema: Json, kind: str) -> Json:
    return {"type": kind} | {key: value for key, value in schema.items() if key in _KEYWORDS.get(kind, ())}


def _without(schema: Json, *keys: str) -> Json:
    return {key: value for key, value in schema.items() if key not in keys}
