"""One page of a long list. See pages/templates/lists.html."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")
SIZE = 50


@dataclass(frozen=True)
class Page(Generic[T]):
    rows: Sequence[T]
    number: int
    total: int
    size: int = SIZE
    is_total_exact: bool = True

    @classmethod
    def of(cls, everything: Sequence[T], query: Mapping[str, str]) -> "Page[T]":
        number = min(number_in(query), max(1, -(-len(everything) // SIZE)))
        return cls(everything[(number - 1) * SIZE : number * SIZE], number, len(everything))

    @property
    def offset(self) -> int:
        return (self.number - 1) * self.size

    @property
    def has_next(self) -> bool:
        return self.number * self.size < self.total


def number_in(query: Mapping[str, str]) -> int:
    typed = query.get("page", "")
    return int(typed) if re.fullmatch(r"[1-9][0-9]{0,5}", typed) else 1
