"""Writes the audit trail in groups, as a commit costs as much as a hundred rows."""

import asyncio

from gateway.store import audit
from gateway.store.audit import Entry
from gateway.store.database import Database
from gateway.telemetry.metrics import Metrics

MAX_BUFFERED = 50_000
FLUSH_SECONDS = 0.5


class AuditTrail:
    def __init__(self, database: Database, metrics: Metrics) -> None:
        self._database = database
        self._metrics = metrics
        self._buffer: dict[str, Entry] = {}
        self._waiters: list[asyncio.Future[None]] = []
        self._writer: asyncio.Task[None] | None = None

    def record(self, entry: Entry) -> None:
        """Stored with the next group."""
        if len(self._buffer) < MAX_BUFFERED:
            self._buffer[entry.id] = entry
        else:
            self._metrics.audit_dropped.inc()

    async def record_now(self, entry: Entry) -> None:
        """Returns once the entry is durable, and raises if it cannot be."""
        self._buffer[entry.id] = entry
        await self.flush()

    async def flush(self) -> None:
        if not self._buffer and not self._writer:
            return
        waiter = asyncio.get_running_loop().create_future()
        self._waiters.append(waiter)
        self._writer = self._writer or asyncio.create_task(self._write_groups())
        await waiter

    async def _write_groups(self) -> None:
        while self._waiters:
            group, self._buffer = self._buffer, {}
            waiters, self._waiters = self._waiters, []
            failure = None
            try:
                if group:
                    await self._database.write(audit.save, list(group.values()))
            except Exception as error:
                failure = error
                for entry in group.values():
                    self.record(entry)
            for waiter in waiters:
                if waiter.done():
                    continue
                if failure:
                    waiter.set_exception(failure)
                else:
                    waiter.set_result(None)
        self._writer = None
