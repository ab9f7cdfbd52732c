"""Reading a JSON-RPC reply that comes as an event stream."""

import re
from collections.abc import Awaitable
from itertools import islice

import aiohttp
from multidict import MultiMapping

from gateway.common import collector, jsonio, read_budget
from gateway.common.network import TooLarge, read_limited
from gateway.wordpress.site import MAX_REPLY

# Events and lines are limited because each costs time in Python, during which no other site is served.
MAX_EVENTS, MAX_LINES = 5000, 200_000
_EVENT_END = re.compile(rb"\r\n\r\n|\n\n|\r\r")


def read_rpc_reply(headers: MultiMapping[str], content: aiohttp.StreamReader) -> Awaitable[bytes]:
    is_stream = headers.get("Content-Type", "").startswith("text/event-stream")
    return _read_events(content) if is_stream else read_limited(content, MAX_REPLY)


async def _read_events(content: aiohttp.StreamReader) -> bytes:
    """Stops at the first response, as a server may leave the stream open after it."""
    pending = bytearray()
    size = lines = events = 0
    try:
        async for chunk in content.iter_any():
            size += len(chunk)
            read_budget.hold(len(chunk))
            lines += chunk.count(b"\n") + chunk.count(b"\r")
            if size > MAX_REPLY:
                raise TooLarge(MAX_REPLY)
            if lines > MAX_LINES or events > MAX_EVENTS:
                return b"too many events"  # Not JSON, so it is reported as such.
            searched, start = max(len(pending) - 3, 0), 0
            pending += chunk
            for end in [
                match.end() for match in islice(_EVENT_END.finditer(pending, searched), MAX_EVENTS + 1)
            ]:
                if data := _response_in(bytes(pending[start:end])):
                    return data
                start, events = end, events + 1
            del pending[:start]
    finally:
        read_budget.release(size)
        collector.count_body(size)
    return _response_in(bytes(pending)) or bytes(pending)


def _response_in(event: bytes) -> bytes | None:
    lines = event.removeprefix(b"\xef\xbb\xbf").splitlines()
    data = b"\n".join(line[5:] for line in lines if line.startswith(b"data:"))
    try:
        message = jsonio.as_dict(jsonio.loads(data))
    except ValueError:
        return None
    return data if "result" in message or "error" in message else None
