"""Prometheus metrics. Labels come from the config and fixed lists, never from a request."""

import bisect
import collections
import itertools
from collections.abc import Iterable, Iterator

from prometheus_client import CollectorRegistry, Counter, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

_BUCKETS = (0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 60.0)


class Metrics(Collector):
    def __init__(self) -> None:
        registry = self._registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.sign_ins = Counter("lit_sign_ins", "Sign-ins", ["site", "outcome"], registry=registry)
        self.blocked = Counter(
            "lit_sidecar_blocked", "Requests the guard stopped", ["site", "reason"], registry=registry
        )
        self.audit_dropped = Counter(
            "lit_audit_dropped", "Audit entries of reads that were lost", registry=registry
        )
        # These are plain numbers, because the library's counters each take a lock and every call would pay
        # for that.
        self._calls: collections.Counter[tuple[str, str]] = collections.Counter()
        self._durations = [0] * (len(_BUCKETS) + 1)
        self._seconds = 0.0
        registry.register(self)

    def count_call(self, site: str, outcome: str, seconds: float) -> None:
        self._calls[site, outcome] += 1
        self._durations[bisect.bisect_left(_BUCKETS, seconds)] += 1
        self._seconds += seconds

    def collect(self) -> Iterator[Metric]:
        calls = CounterMetricFamily("lit_calls", "Calls through the gate", labels=["site", "outcome"])
        for labels, count in self._calls.items():
            calls.add_metric(labels, count)
        yield calls
        buckets = list(zip([*map(str, _BUCKETS), "+Inf"], itertools.accumulate(self._durations), strict=True))
        yield HistogramMetricFamily("lit_call_seconds", "Duration of calls", buckets, self._seconds)

    def render(self, further: Iterable[Metric] = ()) -> bytes:
        return generate_latest(self._registry) + generate_latest(_Given(further))


class _Given(Collector):
    def __init__(self, metrics: Iterable[Metric]) -> None:
        self._metrics = metrics

    def collect(self) -> Iterable[Metric]:
        return self._metrics
