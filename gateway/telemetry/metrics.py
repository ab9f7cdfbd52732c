"""Prometheus metrics. Labels come from the config and fixed lists, never from a request."""

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector, generate_latest


class Metrics:
    def __init__(self) -> None:
        registry = self._registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._calls = Counter("lit_calls", "Calls through the gate", ["site", "outcome"], registry=registry)
        self._seconds = Histogram(
            "lit_call_seconds",
            "Duration of calls",
            buckets=(0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60),
            registry=registry,
        )
        self.sign_ins = Counter("lit_sign_ins", "Sign-ins", ["site", "outcome"], registry=registry)
        self.blocked = Counter(
            "lit_sidecar_blocked", "Requests the guard stopped", ["site", "reason"], registry=registry
        )
        self.audit_dropped = Counter(
            "lit_audit_dropped", "Audit entries of reads that were lost", registry=registry
        )
        self._call_counters: dict[tuple[str, str], Counter] = {}

    def count_call(self, site: str, outcome: str, seconds: float) -> None:
        counter = self._call_counters.get((site, outcome))
        if counter is None:
            counter = self._call_counters[site, outcome] = self._calls.labels(site, outcome)
        counter.inc()
        self._seconds.observe(seconds)

    def render(self) -> bytes:
        return generate_latest(self._registry)
