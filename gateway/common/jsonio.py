"""JSON from strangers: bounded parsing, and access that tolerates any shape."""

from collections.abc import Iterator
from typing import Any

import orjson

MAX_DEPTH = 128
MAX_VALUES = 100_000
_NO_BRACKET = bytes(byte for byte in range(256) if byte not in b"[{")
_NO_SEPARATOR = bytes(byte for byte in range(256) if byte not in b",[{")

Json = dict[str, Any]


class TooDeep(ValueError):
    def __init__(self) -> None:
        super().__init__(f"JSON is nested deeper than the limit of {MAX_DEPTH} levels")


class TooMany(ValueError):
    def __init__(self) -> None:
        super().__init__(f"JSON holds more than the limit of {MAX_VALUES:,} values")


def count_values(raw: bytes) -> int:
    """An upper bound on the number of values.

    It does not parse, since that takes thirty times the size of `[{},{},…]`. Raises TooMany.
    """
    if (count := len(raw.translate(None, _NO_SEPARATOR))) <= MAX_VALUES:
        return count
    # Punctuation inside strings does not count. With the escapes gone, every other piece is a string.
    if b"\\" in raw:
        raw = raw.replace(b"\\\\", b"").replace(b'\\"', b"")
    pieces = raw.translate(None, _NO_SEPARATOR.replace(b'"', b"")).split(b'"', 4 * MAX_VALUES)
    if len(pieces) > 4 * MAX_VALUES or (count := sum(map(len, pieces[::2]))) > MAX_VALUES:
        raise TooMany
    return count


def loads(raw: bytes | bytearray | str) -> Any:
    try:
        value = orjson.loads(raw)
    except orjson.JSONDecodeError as error:
        if "depth" in error.msg or "recursion" in error.msg:
            raise TooDeep from None
        raise
    if len(raw) > 2 * MAX_DEPTH and _brackets(raw) > MAX_DEPTH:
        _check_depth(value)
    return value


def _brackets(raw: bytes | bytearray | str) -> int:
    return raw.count("[") + raw.count("{") if isinstance(raw, str) else len(raw.translate(None, _NO_BRACKET))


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


def scalars(value: Any) -> Iterator[Any]:
    """Each value in it, at any depth, that is neither an object nor a list."""
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from scalars(inner)
    else:
        yield value


def strings(value: Any) -> list[str]:
    return [each for each in scalars(value) if isinstance(each, str)]


def dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = as_dict(value).get(key)
    return value
