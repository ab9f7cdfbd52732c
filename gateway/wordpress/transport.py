"""HTTP to one origin, on aiohttp's connection pool and parser.

ClientSession is left out: it takes a quarter of a call's CPU time, for cookies, redirects and proxies that are not wanted.
"""

import asyncio
import functools
import math
import re
import ssl
import time
from collections.abc import Awaitable, Callable, Mapping
from http import HTTPStatus
from typing import NamedTuple, cast

import aiohttp
from aiohttp.client_proto import ResponseHandler
from aiohttp.connector import Connection
from aiohttp.http import HttpProcessingError
from multidict import MultiMapping
from yarl import URL

from gateway import __version__
from gateway.common.deadlines import Deadlines, Until
from gateway.common.network import MAX_HEADER_BYTES, MAX_HEADERS, require_private

_HEADERS = {"User-Agent": f"lit-gateway/{__version__}", "Accept": "*/*", "Accept-Encoding": "gzip, deflate"}
_DROPPED = (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError, ConnectionResetError)
_SURELY_READ = 64 * 1024  # After a longer request, part of it may still be in the connection.
_IDLE_SECONDS = 4
_KEEP_ALIVE = re.compile(r"\btimeout=([0-9]{1,6})", re.IGNORECASE)

Reader = Callable[[MultiMapping[str], aiohttp.StreamReader], Awaitable[bytes]]


class Reply(NamedTuple):
    status: int
    headers: MultiMapping[str]
    body: bytes


class _IdleParser:
    """Makes aiohttp close a pooled connection that speaks. It would queue that as the next call's reply."""

    def feed_data(self, _: bytes) -> None:
        raise aiohttp.ClientPayloadError("a reply without a request")

    def feed_eof(self) -> None:
        pass


def _lines(headers: Mapping[str, str]) -> dict[str, str]:
    """RFC 9110, 5.1: names are case-insensitive, so a header replaces an earlier one however it is spelled."""
    return {name.lower(): f"{name}: {value}" for name, value in headers.items()}


def _release(connection: Connection, protocol: ResponseHandler, keep_alive: str) -> None:
    idle: object = _IdleParser()
    protocol._parser = idle  # type: ignore[assignment]
    connection.release()  # Closes it if the reply was not read to its end.

    if keep_alive and (hint := _KEEP_ALIVE.search(keep_alive)) and int(hint[1]) <= _IDLE_SECONDS:
        asyncio.get_running_loop().call_later(int(hint[1]) / 2, _close_if_unused, protocol, idle)


def _abort(connection: Connection) -> None:
    if connection.transport:  # Closing would wait for a site that has stopped reading.
        connection.transport.abort()
    connection.close()


def _close_if_unused(protocol: ResponseHandler, idle: object) -> None:
    if protocol._parser is idle:
        protocol.close()


def new_pool() -> aiohttp.TCPConnector:
    require_private(ResponseHandler(asyncio.get_running_loop()), "_parser")
    # No shared connection limit: each site has its own, so none can starve another.
    # Idle connections close before Apache's 5 s do, as a write lost to that race could not be repeated.
    return aiohttp.TCPConnector(limit=0, keepalive_timeout=_IDLE_SECONDS, ttl_dns_cache=60)


class HttpTransport:
    def __init__(
        self,
        pool: aiohttp.BaseConnector,
        base: URL,
        tls: ssl.SSLContext | bool,
        headers: Mapping[str, str],
        connect_seconds: float,
    ) -> None:
        self._pool = pool
        self._base = base
        self._tls = tls
        self._connect_seconds = connect_seconds
        self._connect_timeout = aiohttp.ClientTimeout(connect=connect_seconds, ceil_threshold=math.inf)
        self._lines = _lines({"Host": base.host_port_subcomponent or "", **_HEADERS}) | _lines(headers)
        self._deadlines = Deadlines()

    async def exchange(
        self,
        method: str,
        target: str,
        headers: Mapping[str, str],
        body: bytes,
        read: Reader,
        deadline: float,
        may_repeat: bool = False,
    ) -> Reply:
        """`target` is an encoded path and query. Whatever it says, the request goes to this origin."""
        request = self._head(method, target, headers, len(body)) + body
        # The site may just have closed an idle connection. Only a read is safe to send again.
        may_repeat = may_repeat or method == "GET"
        while True:
            try:
                connection = await self._pool.connect(self._destination, [], self._timeout_until(deadline))
            except TimeoutError:
                raise aiohttp.ConnectionTimeoutError from None
            protocol = cast("ResponseHandler", connection.protocol)
            try:
                with Until(self._deadlines, deadline):
                    protocol.set_response_params(
                        read_until_eof=True, max_field_size=MAX_HEADER_BYTES, max_headers=MAX_HEADERS
                    )
                    if (transport := connection.transport) is None or transport.is_closing():
                        raise ConnectionResetError
                    transport.write(request)  # Not drained: a site may refuse an upload without reading it.
                    head, content = await protocol.read()
                    while head.code < 200:
                        if head.code == HTTPStatus.SWITCHING_PROTOCOLS:
                            raise HttpProcessingError
                        head, content = await protocol.read()
                    reply = Reply(head.code, head.headers, await read(head.headers, content))
                if len(body) <= _SURELY_READ:
                    _release(connection, protocol, head.headers.get("Keep-Alive", ""))
                else:
                    _abort(connection)
                return reply
            except BaseException as error:
                _abort(connection)
                if not may_repeat or not isinstance(error, _DROPPED):
                    raise
                may_repeat = False

    def _head(self, method: str, target: str, headers: Mapping[str, str], length: int) -> bytes:
        lines = [f"{method} {target} HTTP/1.1", *(self._lines | _lines(headers)).values()]
        if not "".join(lines).isprintable():  # RFC 9112, 11.1: a line break would start another message.
            raise ValueError("A request's line or header holds a control character.")
        lines.append("\r\n" if method == "GET" else f"Content-Length: {length}\r\n\r\n")
        return "\r\n".join(lines).encode()

    def _timeout_until(self, deadline: float) -> aiohttp.ClientTimeout:
        seconds = deadline - time.monotonic()
        if seconds >= self._connect_seconds:
            return self._connect_timeout
        return aiohttp.ClientTimeout(connect=max(seconds, 0.001), ceil_threshold=math.inf)

    @functools.cached_property
    def _destination(self) -> aiohttp.ClientRequest:
        return aiohttp.ClientRequest("GET", self._base, ssl=self._tls, loop=asyncio.get_running_loop())
