"""The id that ties a reply, its log lines and its audit entry together."""

import itertools
import secrets
from contextvars import ContextVar

current: ContextVar[str] = ContextVar("request_id", default="")
_PROCESS = secrets.token_hex(6)
_serial = itertools.count(1)


def unique() -> str:
    """Unique across replicas, and ascending within one, which keeps index writes cheap."""
    return f"{_PROCESS}-{next(_serial):08x}"
