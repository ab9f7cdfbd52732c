"""Fixed-window rate limits."""

import math
from collections.abc import Hashable
from typing import NamedTuple

from cachetools import LRUCache

from gateway.common import clock


class Rate(NamedTuple):
    amount: int
    seconds: int
    text: str


class Window:
    __slots__ = ("_ends", "_hits")

    def __init__(self) -> None:
        self._ends = 0.0
        self._hits = 0

    def hit(self, rate: Rate) -> int:
        """Counts one event. Returns 0 within the limit, else the seconds to wait."""
        now = clock.now()
        if now >= self._ends:
            self._ends, self._hits = now + rate.seconds, 0
        self._hits += 1
        return 0 if self._hits <= rate.amount else math.ceil(self._ends - now)

    def has_just_refused(self, rate: Rate) -> bool:
        """Whether the last hit was this window's first one past the limit."""
        return self._hits == rate.amount + 1

    def left(self, rate: Rate) -> int:
        return max(rate.amount - self._hits, 0) if clock.now() < self._ends else rate.amount

    def is_used_up(self, rate: Rate) -> bool:
        return not self.left(rate)


class Windows:
    def __init__(self) -> None:
        self._windows: LRUCache[Hashable, Window] = LRUCache(50_000)

    def hit(self, key: Hashable, rate: Rate) -> int:
        window: Window = self._windows.setdefault(key, Window())
        return window.hit(rate)

    def is_used_up(self, key: Hashable, rate: Rate) -> bool:
        return not self.left(key, rate)

    def left(self, key: Hashable, rate: Rate) -> int:
        return self._windows[key].left(rate) if key in self._windows else rate.amount
