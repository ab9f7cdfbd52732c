"""A call that has been resolved and has passed policy, but has not run."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from gateway.common.jsonio import Json


class Action(NamedTuple):
    name: str
    may_write: bool
    run: Callable[[], Awaitable[Json]]
