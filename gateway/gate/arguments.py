"""Arguments as models really send them, read as they are meant where the schema leaves one reading."""

from typing import Any

from gateway.common import jsonio
from gateway.common.jsonio import Json, as_dict, as_list, dicts_in, texts_in

_JSON_TYPES = {dict: "object", list: "array", int: "integer", float: "number", bool: "boolean"}


def as_meant(value: Any, schema: Json) -> Any:
    """Converts a value to the type that the schema wants.

    What cannot be converted stays as it is, for validation to refuse.
    """
    if not value or not schema:
        return value
    types = _types(schema)
    if isinstance(value, str) and types and "string" not in types:
        value = _parsed(value, types)
    if isinstance(value, dict) and types - {"null"} == {"array"} and _types(_items(schema)) == {"object"}:
        value = [value]
    if isinstance(value, list) and (items := _items(schema)):
        return [as_meant(item, items) for item in value]
    if isinstance(value, dict) and (properties := as_dict(schema.get("properties"))):
        return {
            key: as_meant(inner, properties[key]) if key in properties else inner
            for key, inner in value.items()
        }
    return value


def without_unset(value: Any, schema: Json) -> Any:
    """Drops unset fields, since models often send null for a field that they mean to leave out."""
    if not isinstance(value, dict) or None not in value.values():
        return value
    properties, required = as_dict(schema.get("properties")), as_list(schema.get("required"))

    def is_unset(key: str) -> bool:
        types = _types(as_dict(properties.get(key)))
        return bool(types) and "null" not in types and key not in required

    return {key: inner for key, inner in value.items() if inner is not None or not is_unset(key)}


def is_blank(value: Any, schema: Json) -> bool:
    """Whether it holds nothing but empty values. Where a text is wanted, 0 is not one: it may mean "0"."""
    if isinstance(value, list):
        return all(is_blank(each, _items(schema)) for each in value)
    if isinstance(value, dict):
        fields = as_dict(schema.get("properties"))
        return all(key in fields and is_blank(each, fields[key]) for key, each in value.items())
    if type(value) is int:
        return value == 0 and not _types(schema).isdisjoint({"integer", "number"})
    return value in (None, "")


def _types(schema: Json) -> set[str]:
    """Empty where any type may do."""
    if stated := schema.get("type"):
        return {stated} if isinstance(stated, str) else set(texts_in(stated))
    branches = [_types(branch) for branch in dicts_in(schema.get("anyOf") or schema.get("oneOf"))]
    return set[str]().union(*branches) if all(branches) else set()


def _items(schema: Json) -> Json:
    return {} if "prefixItems" in schema else as_dict(schema.get("items"))


def _parsed(text: str, types: set[str]) -> Any:
    try:
        jsonio.count_values(raw := text.encode())
        value = jsonio.loads(raw)
    except ValueError:
        return text
    found = _JSON_TYPES.get(type(value))
    fits = (
        found in types
        or (found == "integer" and "number" in types)
        or (found == "object" and "array" in types)
    )
    return value if fits else text
