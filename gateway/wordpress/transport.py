"""HTTP to one site. No write is sent twice, and no request is answered with a reply that it did not cause."""

import asyncio
import io
import math
import ssl
import time
from collections.abc import Awaitable, Callable, Mapping
from http import HTTPStatus
from typing import NamedTuple

import aiohttp
from aiohttp.http import HttpProcessingError
from multidict import CIMultiDict, MultiMapping
from yarl import URL

from gateway.common.network import (
    MAX_HEADER_BYTES,
    MAX_HEADERS,
    MIB,
    USER_AGENT,
    Dropped,
    send_once,
    verbatim_url,
)
from gateway.wordpress.pool import Pool

_HEADERS = {"User-Agent": USER_AGENT, "Accept": "*/*", "Accept-Encoding": "gzip, deflate"}
# Connecting gives up before the request does, so that the caller learns that nothing was sent.
_SHARE_FOR_CONNECTING = 0.9

Reader = Callable[[MultiMapping[str], aiohttp.StreamReader], Awaitable[bytes]]


class Reply(NamedTuple):
    status: int
    headers: MultiMapping[str]
    body: bytes


def new_session() -> aiohttp.ClientSession:
    """All sites and users share one, so it must remember no cookie and take no proxy from the environment."""
    pool = Pool()
    return aiohttp.ClientSession(
        connector=pool,
        cookie_jar=aiohttp.DummyCookieJar(),
        trust_env=False,
        middlewares=(send_once, pool.note_keep_alive),
        max_field_size=MAX_HEADER_BYTES,
        max_headers=MAX_HEADERS,
    )


class HttpTransport:
    def __init__(
        self,
        http: aiohttp.ClientSession,
        base: URL,
        tls: ssl.SSLContext | bool,
        headers: Mapping[str, str],
        connect_seconds: float,
    ) -> None:
        self._http = http
        self._origin = str(base.origin())
        self._tls = tls
        self._connect_seconds = connect_seconds
        self._headers = CIMultiDict(_HEADERS)
        self._headers.update(headers)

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
        url, all_headers = verbatim_url(self._origin, target), self._headers.copy()
        all_headers.update(headers)
        try:
            return await self._send(method, url, all_headers, body, read, deadline)
        except Dropped:
            # The site may just have closed an idle connection. Only a read is safe to send again.
            if not may_repeat and method != "GET":
                raise
        return await self._send(method, url, all_headers, body, read, deadline)

    async def _send(
        self, method: str, url: URL, headers: CIMultiDict[str], body: bytes, read: Reader, deadline: float
    ) -> Reply:
        seconds = deadline - time.monotonic()
        connect_seconds = min(self._connect_seconds, seconds * _SHARE_FOR_CONNECTING)
        async with (
            asyncio.timeout(seconds),
            self._http.request(
                method,
                url,
                headers=headers,
                data=io.BytesIO(body) if len(body) > MIB else body or None,  # aiohttp sends a file in pieces.
                skip_auto_headers=None if body else ("Content-Type",),
                allow_redirects=False,  # A redirect could lead the user's password to another host.
                ssl=self._tls,
                timeout=aiohttp.ClientTimeout(connect=connect_seconds, ceil_threshold=math.inf),
            ) as response,
        ):
            if response.status == HTTPStatus.SWITCHING_PROTOCOLS:
                raise HttpProcessingError
            return Reply(response.status, response.headers, await read(response.headers, response.content))
