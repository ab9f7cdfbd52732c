"""How far the running call has come, for a client that has asked to be told."""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar

Listener = Callable[[int, int | None], None]
_listener: ContextVar[Listener | None] = ContextVar("progress", default=None)


def report(done: int, total: int | None = None) -> None:
    if listener := _listener.get():
        listener(done, total)


@contextlib.contextmanager
def told_to(listener: Listener | None) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
