"""Writes that come together share their statements and their commit, which costs as much as a hundred rows."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from sqlalchemy import Connection

from gateway.store.database import Database

T = TypeVar("T")


class GroupedWrites(Generic[T]):
    def __init__(self, database: Database, query: Callable[[Connection, Sequence[T]], None]) -> None:
        self._database = database
        self._query = query
        self._queue: list[tuple[T, asyncio.Future[None]]] = []
        self._writer: asyncio.Task[None] | None = None

    async def write(self, value: T) -> None:
        """Durable when this returns. It is written even if the caller is cancelled."""
        done = asyncio.get_running_loop().create_future()
        self._queue.append((value, done))
        self._writer = self._writer or asyncio.create_task(self._write_groups())
        await asyncio.shield(done)

    async def _write_groups(self) -> None:
        while self._queue:
            group, self._queue = self._queue, []
            try:
                await self._database.write(self._query, [value for value, _ in group])
            except Exception as error:
                for _, done in group:
                    done.set_exception(error)
            else:
                for _, done in group:
                    done.set_result(None)
        self._writer = None
