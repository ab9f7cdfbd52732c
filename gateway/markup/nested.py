"""What a nested value holds."""

from collections.abc import Iterator
from typing import Any


def scalars(value: Any) -> Iterator[Any]:
    """Each value in it that is neither an object nor a list, in order."""
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from scalars(inner)
    else:
        yield value
