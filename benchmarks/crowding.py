"""What one site's users can cost another's."""

import json
import statistics
import subprocess
import threading
import time
import urllib.error
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from benchmarks.rig import Request, Rig, Server, execute
from benchmarks.upstream import MARKER
from gateway.mcp.connector import MAX_REQUEST

PARALLEL, ROUNDS = 20, 3
_ROOM = MAX_REQUEST - 1000
SHAPES = {
    "one string": lambda: "x" * _ROOM,
    "many rows": lambda: [{"id": 1, "note": "x" * (_ROOM // 30_000 - 30)}] * 30_000,
    "`[{},{},…]`": lambda: [{}] * (_ROOM // 4),
}


class Bystander:
    """Another site's caller, who sends one small call after another for as long as the `with` block lasts."""

    def __init__(self, gateway: Server, grant: Request) -> None:
        self._gateway, self._request = gateway, replace(grant, body=execute("shop/read"))
        self._stop, self._thread = threading.Event(), ThreadPoolExecutor(1)
        self._request.send(gateway)
        self.pause = 0.005
        self.milliseconds: list[float] = []

    def __enter__(self) -> "Bystander":
        self._calling = self._thread.submit(self._call)
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._calling.result()
        self._thread.shutdown()

    def _call(self) -> None:
        while not self._stop.wait(self.pause):
            started = time.perf_counter()
            assert MARKER.encode() in self._request.send(self._gateway)
            self.milliseconds.append((time.perf_counter() - started) * 1000)


def large_requests(rig: Rig, _):
    for shape, value in SHAPES.items():
        gateway, (grant, other) = rig.gateway(
            {"a": {"url": f"{rig.site.url}/a"}, "b": {"url": rig.upstream().url}}
        )
        subprocess.run(["prlimit", f"--pid={gateway.pid}", f"--as={2 * 10**9}"], check=True)
        request = replace(grant, body=execute("shop/write", value=value()).encode())
        assert 0.95 * MAX_REQUEST < len(request.body) <= MAX_REQUEST
        outcomes = []
        with Bystander(gateway, other) as bystander, ThreadPoolExecutor(PARALLEL) as clients:
            for _ in range(ROUNDS):
                outcomes += clients.map(_timed, [request] * PARALLEL, [gateway] * PARALLEL)
        statuses, peak = Counter(status for status, _ in outcomes), gateway.megabytes("VmHWM")
        refusal = max((seconds for status, seconds in outcomes if status != 200), default=0)
        waits = bystander.milliseconds
        result = (
            f"{peak:.0f} MB at its peak; {', '.join(f'{n} × {status}' for status, n in sorted(statuses.items()))}; "
            f"refused within {refusal:.2f} s; another site waits {statistics.median(waits):.0f} ms, at most {max(waits):.0f}"
        )
        met = peak < 500 and statuses.keys() <= {200, 413, 429} and refusal < 2 and max(waits) < 1000
        yield f"{PARALLEL} requests of 16 MiB at once, {shape}", result, "500 MB; 2 s; 1 s", met


def _timed(request: Request, gateway: Server) -> tuple[int, float]:
    started, status = time.perf_counter(), 200
    try:
        assert MARKER in json.dumps(json.loads(request.send(gateway))["result"]["structuredContent"])
    except urllib.error.HTTPError as refusal:
        status = refusal.code
    return status, time.perf_counter() - started
