"""Writes the audit trail in groups, as a commit costs as much as a hundred rows."""

import asyncio
from collections.abc import Collection, Sequence

from sqlalchemy import Connection

from gateway.store import audit, changes
from gateway.store.audit import Entry
from gateway.store.changes import Run
from gateway.store.database import Database
from gateway.telemetry.metrics import Metrics

MAX_BUFFERED = 50_000
FLUSH_SECONDS = 1
_GATHER_SECONDS = 0.01  # While writes overlap, waiting for more makes far fewer commits.


class AuditTrail:
    def __init__(self, database: Database, metrics: Metrics) -> None:
        self._database = database
        self._metrics = metrics
        self._buffer: dict[str, Entry] = {}
        self._runs: list[Run] = []
        self._waiters: list[asyncio.Future[None]] = []
        self._writer: asyncio.Task[None] | None = None

    def record(self, entry: Entry) -> None:
        """Queues the entry, to be stored with the next group."""
        if len(self._buffer) < MAX_BUFFERED:
            self._buffer[entry.id] = entry
        else:
            self._metrics.audit_dropped.inc()

    async def record_now(self, entry: Entry) -> None:
        """Returns once the entry is durable, and raises if it cannot be."""
        self._buffer[entry.id] = entry
        await self.flush()

    async def record_run(self, run: Run, entry: Entry | None = None) -> None:
        """Stores the change that stands for an ability's run, in one commit with its entry."""
        self._runs.append(run)
        if entry:
            self._buffer[entry.id] = entry
        await self.flush()

    async def flush(self) -> None:
        if not (self._buffer or self._runs or self._writer):
            return
        waiter = asyncio.get_running_loop().create_future()
        self._waiters.append(waiter)
        self._writer = self._writer or asyncio.create_task(self._write_groups())
        await waiter

    async def _write_groups(self) -> None:
        while self._waiters:
            group, self._buffer = self._buffer, {}
            runs, self._runs = self._runs, []
            waiters, self._waiters = self._waiters, []
            failure = None
            try:
                if group or runs:
                    await self._database.write(_save, group.values(), runs)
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
            if len(waiters) > 1 or self._waiters:
                await asyncio.sleep(_GATHER_SECONDS)
        self._writer = None


def _save(connection: Connection, entries: Collection[Entry], runs: Sequence[Run]) -> None:
    if entries:
        audit.save(connection, entries)
    if runs:
        changes.put_runs(connection, runs)
