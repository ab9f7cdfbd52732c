"""One site's connection: its queue, deadline, breaker and size limit."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import NamedTuple
from urllib.parse import quote, urlencode

import aiohttp
from multidict import MultiMapping
from yarl import URL

from gateway import __version__
from gateway.common.network import MIB, TooLarge, read_limited, tls_context
from gateway.config.models import SiteConfig
from gateway.wordpress.breaker import Breaker
from gateway.wordpress.failures import SiteError, connection_failure

MAX_REPLY = 32 * MIB
MAX_WAITING = 256
# The first works with plain and pretty permalinks alike; some hosts let only one of the others through.
REST_STYLES = ("/?rest_route=/", "/wp-json/", "/index.php?rest_route=/")

Query = Mapping[str, str | int]
Reader = Callable[[aiohttp.ClientResponse], Awaitable[bytes]]


class Reply(NamedTuple):
    status: int
    headers: MultiMapping[str]
    body: bytes


def new_http_session() -> aiohttp.ClientSession:
    # No shared connection limit: each site has its own, so none can starve another.
    # Idle connections close before Apache's 5 s do, as a write lost to that race could not be repeated.
    connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=4, ttl_dns_cache=60)
    return aiohttp.ClientSession(
        connector=connector,
        cookie_jar=aiohttp.DummyCookieJar(),
        headers={"User-Agent": f"lit-gateway/{__version__}"},
    )


def read_whole(response: aiohttp.ClientResponse) -> Awaitable[bytes]:
    return read_limited(response.content, MAX_REPLY)


class Site:
    def __init__(self, site_id: str, config: SiteConfig, http: aiohttp.ClientSession) -> None:
        self.id = site_id
        self.url = config.url
        self.rest_style = REST_STYLES[0]
        self.rest_style_proven = False
        self.retired = False
        self._http = http
        self._slots = asyncio.Semaphore(config.max_concurrency)
        self._waiting = 0
        self._breaker = Breaker()
        self.configure(config)

    def configure(self, config: SiteConfig) -> None:
        public = URL(config.url)
        self.config = config
        self.name = config.name or public.host or self.id
        self.headers = {name: value.get_secret_value() for name, value in config.headers.items()}
        self._base = config.url
        if config.sidecar:
            self._base = config.sidecar.upstream + public.raw_path.rstrip("/")
            self.headers |= {"Host": public.host_port_subcomponent or "", "X-Forwarded-Proto": public.scheme}
        self._connect_seconds = min(10, config.timeout / 2)
        self.tls = tls_context(config.ca_bundle) if config.ca_bundle else True
        self._endpoint_urls: dict[str, URL] = {}

    def page_url(self, path: str) -> URL:
        return URL(self._base + path, encoded=True)

    def rest_url(self, route: str, query: Query | None = None, style: str | None = None) -> URL:
        style = style or self.rest_style
        tail = ("&" if "?" in style else "?") + urlencode(query) if query else ""
        return self.page_url(style + quote(route) + tail)

    @property
    def endpoint_url(self) -> URL:
        if self.rest_style not in self._endpoint_urls:
            self._endpoint_urls[self.rest_style] = self.rest_url(self.config.endpoint)
        return self._endpoint_urls[self.rest_style]

    def deadline(self, at_most: float | None = None) -> float:
        return time.monotonic() + min(self.config.timeout, at_most or self.config.timeout)

    async def send(
        self,
        method: str,
        url: URL,
        headers: Mapping[str, str],
        body: bytes | None,
        deadline: float,
        effect: bool = False,
        read: Reader = read_whole,
    ) -> Reply:
        """Sends once. With `effect`, a failure says whether the site may have acted on the request."""
        self._breaker.admit()
        await (self._wait_for_slot(deadline) if self._slots.locked() else self._slots.acquire())
        try:
            if self.retired:
                raise SiteError("retired")
            # With no time left to hear the answer, sending would only make the outcome unknown.
            if (remaining := deadline - time.monotonic()) < 0.02:
                raise SiteError("timeout", detail="the call was still queued")
            timeout = aiohttp.ClientTimeout(remaining, self._connect_seconds, ceil_threshold=math.inf)
            data = None if body is None else aiohttp.BytesPayload(body)
            async with self._http.request(
                method, url, headers=headers, data=data, allow_redirects=False, timeout=timeout, ssl=self.tls
            ) as response:
                reply = Reply(response.status, response.headers, await read(response))
        except TooLarge:
            raise SiteError("too_large", effect) from None
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError) as error:
            failure = connection_failure(error, effect)
            self._breaker.failed(failure)
            raise failure from None
        finally:
            self._slots.release()
        self._breaker.succeeded()
        return reply

    async def _wait_for_slot(self, deadline: float) -> None:
        if self._waiting >= MAX_WAITING:
            raise SiteError("busy", detail=f"the limit is {MAX_WAITING}")
        self._waiting += 1
        try:
            async with asyncio.timeout(deadline - time.monotonic()):
                await self._slots.acquire()
        except TimeoutError:
            raise SiteError("timeout", detail="the call was still queued") from None
        finally:
            self._waiting -= 1
