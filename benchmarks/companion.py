"""Find on real WordPress, with the companion and without it."""

import statistics
import time
from pathlib import Path

from benchmarks.jobs import ADD_POSTS, PARAGRAPH, Tools
from benchmarks.rig import Rig
from tests.support import wordpress

NUMBER = "030-555-0110"
_ROUNDS = 3
_LOG = """<?php add_action('shutdown', fn () => str_contains($_GET['rest_route'] ?? '', '/lit/v1/')
    && file_put_contents(WP_CONTENT_DIR . '/companion.log', memory_get_peak_usage(true) . "\\n", FILE_APPEND));"""


def _find(wp, tools: Tools, expected: int) -> tuple[float, int, list[int]]:
    """Its seconds, all its requests, and PHP's peak memory in each of those to the companion."""
    log = wp.root / "wp-content" / "companion.log"
    log.write_text("")
    requests, started, found, resume = wp.requests_seen(), time.perf_counter(), 0, None
    while True:
        reply = tools("lit-content-find", text=NUMBER, resume=resume)
        found += reply["total"]
        if not (resume := reply.get("resume")):
            break
    assert found == expected, found
    return (
        time.perf_counter() - started,
        wp.requests_seen() - requests,
        list(map(int, log.read_text().split())),
    )


def _connected(rig: Rig, wp) -> Tools:
    site = {"url": wp.url, "max_concurrency": 4}
    gateway, (grant,) = rig.gateway({"a": site}, password=wp.add_password("admin"))
    return Tools(gateway, grant)


def companion(rig: Rig, _):
    (logger := Path(rig.folder, "logger.php")).write_text(_LOG)
    with wordpress.host(rig.folder) as host, host.site("classic", [logger]) as wp:
        wp.php(ADD_POSTS, 2000, PARAGRAPH * 20, NUMBER)
        tools, runs = _connected(rig, wp), {True: [], False: []}
        for is_on in [True, False] * (_ROUNDS + 1):  # The first round warms PHP and the gateway's caches.
            wp.switch_companion(is_on)
            tools("lit-site-status")
            runs[is_on].append(_find(wp, tools, 20))
        ours, plain = (statistics.median(each[0] for each in runs[is_on][1:]) for is_on in (True, False))
        _, requests, peaks = runs[True][-1]
        result = f"{len(peaks)} to the companion, {requests} in all; {runs[False][-1][1]} without it"
        yield "Find in 2,000 posts: requests", result, "8 to the companion", len(peaks) <= 8
        yield "The same: time", f"{ours:.2f} s; {plain:.2f} s without it", "half", ours <= plain / 2

        wp.switch_companion(True)
        tools = _connected(rig, wp)
        _find(wp, tools, 20)
        small = tools.gateway.megabytes("VmHWM")
        wp.php(ADD_POSTS, 18_000, PARAGRAPH * 20, NUMBER)
        seconds, _, peaks = _find(wp, tools, 200)
        php, large = max(peaks) / 2**20, tools.gateway.megabytes("VmHWM")
        yield "Find in 20,000 posts", f"{seconds:.1f} s, {len(peaks)} requests to the companion", "none", True
        yield "The same: PHP's peak memory in a request", f"{php:.0f} MB", "64 MB", php < 64
        yield (
            "The same: the gateway's peak memory",
            f"{large:.0f} MB; {small:.0f} MB at 2,000",
            "10% more",
            large <= small * 1.1,
        )
