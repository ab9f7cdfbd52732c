"""HTTP to one origin, on aiohttp's connection pool, writer and parser.

ClientSession is left out: it takes a quarter of a call's CPU time, for cookies, redirects and proxies that are not wanted.
"""

import asyncio
import functools
import math
import ssl
from collections.abc import Awaitable, Callable, Mapping
from typing import NamedTuple, cast

import aiohttp
from aiohttp.client_proto import ResponseHandler
from aiohttp.connector import Connection
from aiohttp.http import StreamWriter
from multidict import CIMultiDict, MultiMapping
from yarl import URL

from gateway import __version__

_HEADERS = {"User-Agent": f"lit-gateway/{__version__}", "Accept": "*/*", "Accept-Encoding": "gzip, deflate"}
_DROPPED = (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError, ConnectionResetError)

Reader = Callable[[MultiMapping[str], aiohttp.StreamReader], Awaitable[bytes]]


class Reply(NamedTuple):
    status: int
    headers: MultiMapping[str]
    body: bytes


def new_pool() -> aiohttp.TCPConnector:
    # No shared connection limit: each site has its own, so none can starve another.
    # Idle connections close before Apache's 5 s do, as a write lost to that race could not be repeated.
    return aiohttp.TCPConnector(limit=0, keepalive_timeout=4, ttl_dns_cache=60)


class Wire:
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
        self._connect_timeout = aiohttp.ClientTimeout(connect=connect_seconds, ceil_threshold=math.inf)
        self._headers = CIMultiDict(Host=base.host_port_subcomponent or "", **_HEADERS)
        self._headers.update(headers)

    async def exchange(
        self,
        method: str,
        target: str,
        headers: Mapping[str, str],
        body: bytes,
        read: Reader,
        is_repeat: bool = False,
    ) -> Reply:
        """`target` is an encoded path and query. Whatever it says, the request goes to this origin."""
        sent = self._headers.copy()
        sent.update(headers)
        if method != "GET":
            sent["Content-Length"] = str(len(body))
        try:
            connection = await self._pool.connect(self._destination, [], self._connect_timeout)
        except TimeoutError:
            raise aiohttp.ConnectionTimeoutError from None
        protocol = cast("ResponseHandler", connection.protocol)
        try:
            protocol.set_response_params(read_until_eof=True)
            writer = StreamWriter(protocol, asyncio.get_running_loop())
            await writer.write_headers(f"{method} {target} HTTP/1.1", sent)
            await writer.write(body, drain=False)  # A site may refuse an upload without reading it.
            head, content = await protocol.read()
            while head.code < 200:
                head, content = await protocol.read()
            reply = Reply(head.code, head.headers, await read(head.headers, content))
        except BaseException as error:
            _abort(connection)
            if method != "GET" or is_repeat or not isinstance(error, _DROPPED):
                raise
            # The site may just have closed an idle connection. Only a GET is safe to send again.
            return await self.exchange(method, target, headers, body, read, is_repeat=True)
        if connection.transport and connection.transport.get_write_buffer_size():
            _abort(connection)
        connection.release()  # Closes it if the reply was not read to its end.
        return reply

    @functools.cached_property
    def _destination(self) -> aiohttp.ClientRequest:
        return aiohttp.ClientRequest("GET", self._base, ssl=self._tls, loop=asyncio.get_running_loop())


def _abort(connection: Connection) -> None:
    """Closing would wait for a site that does not read to take the rest of the request."""
    if connection.transport:
        connection.transport.abort()
    connection.close()
