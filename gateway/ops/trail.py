"""Reading the audit trail, however long it is."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass

from cachetools import TTLCache

from gateway.common import clock
from gateway.common.tasks import SingleFlight
from gateway.store import audit
from gateway.store.store import Store

PAGE = 5000
_CHART_PATIENCE = 0.1

Hours = list[tuple[int, int]]


@dataclass(frozen=True)
class Filter:
    site: str | None = None
    user: str | None = None
    since: float = 0
    until: float | None = None
    writes: bool = False


async def pages(store: Store, wanted: Filter, newest: int | None) -> AsyncIterator[list[audit.Entry]]:
    """Oldest first. Each page is a transaction of its own, so a slow reader holds nothing up."""
    conditions = await _conditions(store, wanted)
    after = await store.read(audit.position_before_newest, conditions, newest) if newest else None
    while page := await store.read(audit.page, conditions, after, PAGE):
        yield page
        after = page[-1].at, page[-1].id


async def _conditions(store: Store, wanted: Filter) -> audit.Conditions:
    return await store.read(
        audit.matching, wanted.site, wanted.user, wanted.since, wanted.until, wanted.writes
    )


class Activity:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._counting = SingleFlight()
        self._slow_counts: TTLCache[str | None, Hours] = TTLCache(100, 60)

    async def newest(self, wanted: Filter, before: audit.Position | None, size: int) -> list[audit.Entry]:
        return await self._store.read(audit.newest, await _conditions(self._store, wanted), before, size)

    async def last_day(self, site: str | None) -> Hours | None:
        """Calls and errors per hour. After a very busy day it is None at first, and then kept for a minute."""
        if site in self._slow_counts:
            return self._slow_counts[site]
        task = self._counting.start(site, lambda: self._count(site))
        await asyncio.wait([task], timeout=_CHART_PATIENCE)
        return task.result() if task.done() else None

    async def close(self) -> None:
        await self._counting.stop()

    async def _count(self, site: str | None) -> Hours:
        started = clock.now()
        counted = await self._store.read(audit.calls_per_hour, started - 86400, site)
        hours = [counted.get(hour, (0, 0)) for hour in range(24)]
        if clock.now() - started > _CHART_PATIENCE:
            self._slow_counts[site] = hours
        return hours
