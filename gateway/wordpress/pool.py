"""Which connections to sites may be used again.

aiohttp keeps whatever arrives on an idle connection, and would give it to the next request as its reply.
That request may be another user's, so this pool reuses only connections that have stayed silent.
"""

import asyncio
import re
import time
from typing import Any

import aiohttp
from aiohttp.connector import Connection

# Idle connections close before Apache's 5 s do, as a write lost to that race could not be repeated.
_IDLE_SECONDS = 4
_KEEP_ALIVE = re.compile(r"\btimeout=([0-9]{1,6})", re.IGNORECASE)
# A site may answer without reading a longer body, and would take the rest of it for the next request.
_SURELY_READ = 64 * 1024


class _Idle(asyncio.Protocol):
    """Listens in aiohttp's place between two requests, and ends the connection if the site sends anything."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self.replaced = transport.get_protocol()
        self.since = time.monotonic()

    def data_received(self, data: bytes) -> None:
        self._transport.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        self.replaced.connection_lost(exc)


class Pool(aiohttp.TCPConnector):
    def __init__(self) -> None:
        # There is no shared limit on connections: each site has its own, so that none can starve another.
        super().__init__(limit=0, keepalive_timeout=_IDLE_SECONDS, ttl_dns_cache=60)
        self._shorter_idle_seconds: dict[str, float] = {}

    async def connect(self, req: aiohttp.ClientRequest, *args: Any, **kwargs: Any) -> Connection:
        connection = await super().connect(req, *args, **kwargs)
        while not self._take_into_use(connection, req.url.raw_authority):
            connection.close()
            connection = await super().connect(req, *args, **kwargs)
        body_size = int(req.headers.get("Content-Length", 0))
        connection.add_callback(lambda: _after_request(connection.transport, body_size))
        return connection

    async def note_keep_alive(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        """A middleware that learns which servers close idle connections sooner than this pool does."""
        response = await send(request)
        hint = _KEEP_ALIVE.search(response.headers.get("Keep-Alive", ""))
        if hint and int(hint[1]) <= _IDLE_SECONDS:
            self._shorter_idle_seconds[request.url.raw_authority] = int(hint[1]) / 2
        return response

    def _take_into_use(self, connection: Connection, server: str) -> bool:
        transport, protocol = connection.transport, connection.protocol
        if transport is None or protocol is None or not isinstance(idle := transport.get_protocol(), _Idle):
            return True  # The connection is new.
        transport.set_protocol(idle.replaced)
        is_recent = time.monotonic() - idle.since < self._shorter_idle_seconds.get(server, _IDLE_SECONDS)
        # A stray reply that came in one packet with the end of the last one has gone past `_Idle`.
        return is_recent and not protocol.should_close


def _after_request(transport: asyncio.Transport | None, body_size: int) -> None:
    if transport is None or transport.is_closing():
        return
    if body_size > _SURELY_READ:
        transport.abort()  # Closing would wait for a site that has stopped reading.
    else:
        transport.set_protocol(_Idle(transport))
