"""The one source of wall-clock time, so that tests can move it."""

import time
from datetime import UTC, datetime

now = time.time


def iso(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
