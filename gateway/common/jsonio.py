"""JSON from strangers: bounded parsing, and access that tolerates any shape."""

from typing import Any

import orjson

MAX_DEPTH = 128

Json = dict[str, Any]


class TooDeep(ValueError):
    def __init__(self) -> None:
        super().__init__(f"JSON is nested deeper than the limit of {MAX_DEPTH} levels")


def loads(raw: bytes | bytearray | str) -> Any:
    try:
        value = orjson.loads(raw)
    except orjson.JSONDecodeError as error:
        if "depth" in error.msg or "recursion" in error.msg:
            raise TooDeep from None
        raise
    brackets = raw.count("[") + raw.count("{") if isinstance(raw, str) else raw.count(b"[") + raw.count(b"{")
    if brackets > MAX_DEPTH:
        _check_depth(value)
    return value


def _check_depth(value: Any) -> None:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return
    raise TooDeep


def dumps(value: Any) -> str:
    return orjson.dumps(value).decode()


def as_dict(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def dicts_in(value: Any) -> list[Json]:
    return [item for item in as_list(value) if isinstance(item, dict)]


def texts_in(value: Any) -> list[str]:
    # PHP encodes a list with gaps in its keys as an object.
    items = value.values() if isinstance(value, dict) else as_list(value)
    return [item for item in items if isinstance(item, str)]


def dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = as_dict(value).get(key)
    return value
