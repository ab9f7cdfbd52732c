"""Metrics that are read when they are scraped. A scrape contacts no site."""

from collections.abc import Iterable, Iterator

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from gateway.wordpress.site import ANSWERED, Site


def health(sites: Iterable[Site]) -> Iterator[Metric]:
    up = GaugeMetricFamily("lit_site_up", "Whether the site answered its latest request", labels=["site"])
    requests = CounterMetricFamily("lit_site_requests", "Requests sent to sites", labels=["site", "outcome"])
    for site in sites:
        if site.last_outcome:
            up.add_metric([site.id], site.last_outcome == ANSWERED)
        for outcome, count in site.outcomes.items():
            requests.add_metric([site.id, outcome], count)
    yield from (up, requests)
