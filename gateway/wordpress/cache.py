"""A value from a site: loaded once however many ask, refreshed in the background, kept through outages."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

from gateway.common import clock, time_limit
from gateway.common.tasks import SingleFlight
from gateway.wordpress.failures import LoginRefused
from gateway.wordpress.timeouts import within

T = TypeVar("T")

REFRESH_AFTER = 240
MAX_AGE = 300
RETRY_AFTER = 10
PATIENCE = 5.0


class RefreshingCache(Generic[T]):
    __slots__ = ("_expiries", "_loaded_at", "_retry_at", "_single_flight", "value")

    def __init__(self) -> None:
        self.value: T | None = None
        self._loaded_at = self._retry_at = 0.0
        self._expiries = 0
        self._single_flight = SingleFlight()

    @property
    def is_fresh(self) -> bool:
        return clock.now() - self._loaded_at < REFRESH_AFTER

    async def get(self, load: Callable[[], Awaitable[T]], seconds: float) -> T:
        """Waits only so long for a first value. The load goes on afterwards."""
        if self.value is None:
            async with within(seconds):
                return await self._single_flight.join(None, lambda: self._refresh(load), LoginRefused)
        now = clock.now()
        age = now - self._loaded_at
        if not self.is_fresh and now >= self._retry_at:
            refresh = self._single_flight.start(None, lambda: self._refresh(load))
            if age >= MAX_AGE:
                await asyncio.wait([refresh], timeout=time_limit.seconds_left(PATIENCE))
        return self.value

    def put(self, value: T) -> None:
        """For a value that was just read on other business. A load that began earlier does not replace it."""
        self._expiries += 1
        self.value, self._loaded_at = value, clock.now()

    def expire(self) -> None:
        self._expiries += 1
        self._loaded_at = self._retry_at = 0.0

    def cancel(self) -> None:
        self._single_flight.cancel()

    async def _refresh(self, load: Callable[[], Awaitable[T]]) -> T:
        started, expiries = clock.now(), self._expiries
        try:
            value = await load()
        except Exception:
            self._retry_at = clock.now() + RETRY_AFTER
            raise
        if expiries == self._expiries:
            self.value, self._loaded_at = value, started
        elif not self.is_fresh:
            # The cache was expired during the load, so this value may be out of date and counts as old.
            self.value = value
        return value
