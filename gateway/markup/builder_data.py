"""A page builder's JSON as a whole, and the values in it that follow from others."""

import json
from typing import Any

from gateway.common import jsonio
from gateway.markup import copies, dialects
from gateway.markup.copies import Reference, Target


def parsed(data: str) -> Any:
    """None if it is broken."""
    try:
        return jsonio.loads(data)
    except ValueError:
        return None


def as_php_writes(value: Any) -> str:
    return json.dumps(value, separators=(",", ":")).replace("/", "\\/")


def references(data: str) -> list[Reference]:
    return list(copies.references_in_json(parsed(data)))


def pictures(data: str) -> list[Reference]:
    return [each for each in references(data) if each.target is Target.PICTURE]


def with_copies_updated(before: str, after: str) -> str:
    for dialect in dialects.every() if before != after else ():
        after = dialect.with_copies_updated(before, after)
    return after
