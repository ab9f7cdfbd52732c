"""The metrics, with those that are read when they are scraped. A scrape contacts no site."""

import asyncio
from collections.abc import Iterator

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from gateway.access.fleet import Fleet
from gateway.changes.history import History
from gateway.store.changes import Filter
from gateway.store.database import StoreUnavailable
from gateway.telemetry.metrics import Metrics
from gateway.wordpress.site import ANSWERED

_PATIENCE = 2


class SiteMetrics:
    def __init__(self, metrics: Metrics, fleet: Fleet, history: History) -> None:
        self._metrics = metrics
        self._fleet = fleet
        self._history = history

    async def render(self) -> bytes:
        return self._metrics.render([await self._waiting(), *self._health()])

    async def _waiting(self) -> Metric:
        waiting = GaugeMetricFamily("lit_changes_waiting", "Changes that wait for approval", labels=["site"])
        try:
            async with asyncio.timeout(_PATIENCE):
                counts = await self._history.count_by_site(Filter(states=["waiting"]))
        except (StoreUnavailable, TimeoutError):
            return waiting  # The other metrics matter most while the store is away.
        for site_id in self._fleet.enabled:
            waiting.add_metric([site_id], counts.get(site_id, 0))
        return waiting

    def _health(self) -> Iterator[Metric]:
        up = GaugeMetricFamily("lit_site_up", "Whether the site answered its latest request", labels=["site"])
        requests = CounterMetricFamily(
            "lit_site_requests", "Requests sent to sites", labels=["site", "outcome"]
        )
        for site in self._fleet.enabled.values():
            if site.last_outcome:
                up.add_metric([site.id], site.last_outcome == ANSWERED)
            for outcome, count in site.outcomes.items():
                requests.add_metric([site.id, outcome], count)
        yield from (up, requests)
