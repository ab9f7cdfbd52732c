"""Coordination between tasks."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Hashable
from functools import partial
from typing import Any, TypeVar

import structlog

from gateway.common import time_limit
from gateway.common.errors import GatewayError

T = TypeVar("T")
_SLOW_SECONDS = 0.25
log = structlog.get_logger()


class SingleFlight:
    """Runs a job once however many ask for it. A waiter that gives up does not stop it."""

    __slots__ = ("_running",)

    def __init__(self) -> None:
        self._running: dict[Hashable, asyncio.Task[Any]] = {}

    def start(self, key: Hashable, job: Callable[[], Coroutine[Any, Any, T]]) -> asyncio.Task[T]:
        task = self._running.get(key)
        if task is None or task.done():
            task = self._running[key] = asyncio.create_task(job(), context=time_limit.lifted())
            task.add_done_callback(lambda done: self._forget(key, done))
        return task

    async def join(
        self,
        key: Hashable,
        job: Callable[[], Coroutine[Any, Any, T]],
        personal: type[Exception] | tuple[()] = (),
    ) -> T:
        """A `personal` failure is its starter's alone, so whoever only joined tries again."""
        is_joining = key in self._running
        try:
            return await asyncio.shield(self.start(key, job))
        except personal:
            if not is_joining:
                raise
        return await asyncio.shield(self.start(key, job))

    def cancel(self) -> None:
        for task in self._running.values():
            task.cancel()

    async def stop(self) -> None:
        """Cancels the jobs and lets them clean up."""
        self.cancel()
        await asyncio.gather(*self._running.values(), return_exceptions=True)

    def _forget(self, key: Hashable, task: asyncio.Task[Any]) -> None:
        if self._running.get(key) is task:
            del self._running[key]
        if not task.cancelled():
            task.exception()  # Waiters get it; without any, asyncio would log it as lost.


async def see_through(task: asyncio.Task[T]) -> T:
    """A cancellation of the caller takes effect only when the task has ended."""
    cancellation = None
    while not task.done():
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError as error:
            cancellation = error
    try:
        return task.result()
    finally:
        if cancellation:
            raise cancellation


async def gather_limited(limit: int, jobs: list[Callable[[], Awaitable[T]]]) -> list[T]:
    """Results in order. After a failure no further job starts, and the first failure is raised."""
    results: dict[int, T] = {}
    failures: list[Exception] = []
    pending = iter(enumerate(jobs))

    async def work() -> None:
        for index, job in pending:
            if failures:
                return
            try:
                results[index] = await job()
            except Exception as failure:
                failures.append(failure)

    await asyncio.gather(*(work() for _ in range(min(limit, len(jobs)))))
    if failures:
        raise failures[0]
    return [results[index] for index in range(len(jobs))]


async def gather_past_slow(jobs: list[Callable[[], Awaitable[T]]], working: int, most: int) -> list[T]:
    """Like `gather_limited`, but a job that is slow makes way for the next, up to `most` at once."""
    starting = asyncio.Semaphore(working)

    async def run(job: Callable[[], Awaitable[T]]) -> T:
        async with starting:
            task = asyncio.ensure_future(job())
            try:
                await asyncio.wait([task], timeout=_SLOW_SECONDS)
            except asyncio.CancelledError:
                task.cancel()
                raise
        return await task

    return await gather_limited(most, [partial(run, job) for job in jobs])


async def repeat(name: str, seconds: float, job: Callable[[], Awaitable[object]]) -> None:
    """Runs a job now and then forever. A lasting failure is logged once."""
    failing = False
    while True:
        try:
            await job()
            failing = False
        except Exception as error:
            if not failing:
                log.error("background_job_failed", job=name, exc_info=not isinstance(error, GatewayError))
            failing = True
        await asyncio.sleep(seconds)
