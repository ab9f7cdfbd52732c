"""When Python's cycle collector runs."""

import gc

_LARGE_BODY = 64 * 1024
_BYTES_BETWEEN_RUNS = 24 * 1024 * 1024
_bytes_since_run = 0


def run_less_often() -> None:
    """By default the collector rescans every loaded module, and the objects of calls in flight, many times a
    second.
    """
    gc.collect()
    gc.freeze()
    gc.set_threshold(20_000, 10, 10)


def count_body(size: int) -> None:
    """Collects after many large bodies.

    The collector counts objects and not bytes, yet one exception's traceback can hold a body in a cycle.
    """
    global _bytes_since_run
    if size > _LARGE_BODY:
        _bytes_since_run += size
        if _bytes_since_run > _BYTES_BETWEEN_RUNS:
            _bytes_since_run = 0
            gc.collect()
