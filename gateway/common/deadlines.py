"""Many time limits on one timer. `asyncio.timeout` starts a timer each, for a twentieth of a call's CPU time."""

import asyncio
import math
import time
from types import TracebackType
from typing import Any, cast

_SHORTEST_WAIT = 0.001  # uvloop rounds a shorter one down to none.


class Deadlines:
    def __init__(self) -> None:
        self.loop = asyncio.get_running_loop()
        self.pending: dict[asyncio.Task[Any], float] = {}
        self.wakes_at = math.inf
        self._timer: asyncio.TimerHandle | None = None

    def wake_at(self, moment: float) -> None:
        if self._timer:
            self._timer.cancel()
        self.wakes_at = moment
        self._timer = self.loop.call_later(max(moment - time.monotonic(), _SHORTEST_WAIT), self._cancel_due)

    def _cancel_due(self) -> None:
        now = time.monotonic()
        for task in [task for task, deadline in self.pending.items() if deadline <= now]:
            del self.pending[task]
            task.cancel()
        self.wakes_at = math.inf
        if self.pending:
            self.wake_at(min(self.pending.values()))


class Until:
    """Raises TimeoutError from its `with` block at a moment of `time.monotonic`. Such blocks do not nest."""

    __slots__ = ("_cancelling", "_deadline", "_deadlines", "_task")

    def __init__(self, deadlines: Deadlines, deadline: float) -> None:
        self._deadlines = deadlines
        self._deadline = deadline

    def __enter__(self) -> None:
        deadlines = self._deadlines
        task = self._task = cast("asyncio.Task[Any]", asyncio.current_task(deadlines.loop))
        self._cancelling = task.cancelling()
        deadlines.pending[task] = self._deadline
        if self._deadline < deadlines.wakes_at:
            deadlines.wake_at(self._deadline)

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        is_due = self._deadlines.pending.pop(self._task, None) is None
        # A cancellation from elsewhere that comes at the same moment stays one.
        if is_due and self._task.uncancel() <= self._cancelling and kind is asyncio.CancelledError:
            raise TimeoutError from error
