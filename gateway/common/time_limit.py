"""The time limit that the running work is under. `wordpress.timeouts.within` sets one."""

import contextvars
import time
from dataclasses import dataclass

# Inner work ends this much sooner, so that it can name the cause, or answer with what it has.
MARGIN = 0.2


@dataclass(slots=True)
class Limit:
    ends_at: float
    outer: "Limit | None"
    has_written: bool = False


current: contextvars.ContextVar[Limit | None] = contextvars.ContextVar("time_limit", default=None)


def seconds_left(at_most: float) -> float:
    """What a part of the running work may take."""
    limit = current.get()
    return min(at_most, limit.ends_at - MARGIN - time.monotonic()) if limit else at_most


def note_write() -> None:
    """From now on, work that runs out of time cannot say that nothing happened."""
    limit = current.get()
    while limit:
        limit.has_written, limit = True, limit.outer


def lifted() -> contextvars.Context:
    """For a task that others wait for too."""
    context = contextvars.copy_context()
    context.run(current.set, None)
    return context
