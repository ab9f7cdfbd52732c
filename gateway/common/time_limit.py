"""The time limit that the running work is under. `wordpress.timeouts.within` sets one and enforces it."""

import contextvars
import time

# Inner work ends this much sooner, so that it can name the cause, or answer with what it has.
MARGIN = 0.2


class Limit:
    """Inside its `with` block, each request to a site ends in time. It interrupts nothing else."""

    __slots__ = ("_token", "ends_at", "has_written", "outer", "was_heard")

    def __init__(self, seconds: float) -> None:
        self.ends_at = time.monotonic() + seconds_left(seconds)
        self.outer = current.get()
        self.has_written = False
        self.was_heard = False  # Whether the site has answered a write with more than "not now".

    def __enter__(self) -> "Limit":
        self._token = current.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        current.reset(self._token)


current: contextvars.ContextVar[Limit | None] = contextvars.ContextVar("time_limit", default=None)


def seconds_left(at_most: float) -> float:
    """What a part of the running work may take."""
    limit = current.get()
    return min(at_most, limit.ends_at - MARGIN - time.monotonic()) if limit else at_most


def note_write(was_heard: bool = False) -> None:
    """From now on, work that runs out of time cannot say that nothing happened."""
    limit = current.get()
    while limit:
        limit.has_written, limit.was_heard, limit = True, limit.was_heard or was_heard, limit.outer


def lifted() -> contextvars.Context:
    """A context without the time limit, for a task that other callers wait for too."""
    context = contextvars.copy_context()
    context.run(current.set, None)
    return context
