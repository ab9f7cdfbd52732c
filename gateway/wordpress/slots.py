"""How many requests one site gets at a time, and the bounded queue of those that wait."""

import asyncio
import time
from collections import deque

from gateway.wordpress.failures import SiteError

MAX_WAITING = 256


class Slots:
    """Unlike `asyncio.Semaphore`, it gives a free slot without a coroutine, and tells how many wait."""

    __slots__ = ("_free", "waiting")

    def __init__(self, count: int) -> None:
        self._free = count  # 0 while anyone waits, as a slot that comes back goes straight to the next.
        self.waiting: deque[asyncio.Future[None]] = deque()

    def take_if_free(self) -> bool:
        if not self._free:
            return False
        self._free -= 1
        return True

    async def wait(self, deadline: float) -> None:
        """For when none is free. Afterwards the caller has one."""
        if len(self.waiting) >= MAX_WAITING:
            raise SiteError("busy", detail=f"the limit is {MAX_WAITING}")
        turn = asyncio.get_running_loop().create_future()
        self.waiting.append(turn)
        try:
            async with asyncio.timeout(deadline - time.monotonic()):
                await turn
        except BaseException as error:
            if turn in self.waiting:
                self.waiting.remove(turn)
            elif not turn.cancelled():  # Its turn came at the same moment.
                self.give_back()
            if isinstance(error, TimeoutError):
                raise SiteError("timeout", detail="the call was still queued") from None
            raise

    def give_back(self) -> None:
        while self.waiting:
            if not (turn := self.waiting.popleft()).cancelled():
                turn.set_result(None)
                return
        self._free += 1
