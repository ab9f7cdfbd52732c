"""One site's connection: its queue, time-out, breaker and size limit."""

import asyncio
import re
import secrets
import time
from collections.abc import Awaitable, Mapping
from typing import NamedTuple
from urllib.parse import quote, urlencode

import aiohttp
from multidict import MultiMapping
from yarl import URL

from gateway.common import clock, spans, time_limit
from gateway.common.errors import GatewayError
from gateway.common.network import MIB, TooLarge, read_limited, tls_context
from gateway.common.tasks import SingleFlight
from gateway.config.models import SiteConfig
from gateway.wordpress.breaker import Breaker
from gateway.wordpress.failures import NOT_NOW, SiteError, connection_failure, is_basic_challenge
from gateway.wordpress.transport import HttpTransport, Reader, Reply

MAX_REPLY = 32 * MIB
MAX_WAITING = 256
_PROBE_SECONDS = 4
_NO_EVIDENCE = ("paused", "retired", "too_large")  # These say nothing new about the site's health.
_BROKEN = (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError)
# The first works with plain and pretty permalinks alike; some hosts let only one of the others through.
REST_STYLES = ("/?rest_route=/", "/wp-json/", "/index.php?rest_route=/")
_ROUTE_START = re.compile(rf"(?:{'|'.join(map(re.escape, REST_STYLES))})((?:[\w-]+/){{0,2}}[\w-]*)")
ANSWERED = "answered"

Query = Mapping[str, str | int]


class FailedCall(NamedTuple):
    at: float
    cause: str
    message: str
    fix: str


def read_body(_: MultiMapping[str], content: aiohttp.StreamReader) -> Awaitable[bytes]:
    return read_limited(content, MAX_REPLY)


class Site:
    def __init__(self, site_id: str, config: SiteConfig, http: aiohttp.ClientSession) -> None:
        self.id = site_id
        self.url = config.url
        self.rest_style = REST_STYLES[0]
        self.rest_style_proven = False
        self.retired = False
        self.outcomes: dict[str, int] = {}  # Of the requests sent: ANSWERED or a failure's cause.
        self.last_outcome = ""
        self.failed_call: FailedCall | None = None
        self.failed_notices: dict[str, float] = {}  # When, by each channel whose last notice failed.
        self.waiting = 0  # How many requests wait for a slot.
        self._http = http
        self._slots = asyncio.Semaphore(config.max_concurrency)
        self._breaker = Breaker()
        self._probe = SingleFlight()
        self.configure(config)

    def configure(self, config: SiteConfig) -> None:
        public = URL(config.url)
        self.config = config
        self.name = config.name or public.host or self.id
        self.tls = tls_context(config.ca_bundle) if config.ca_bundle else True
        self._folder = public.raw_path.rstrip("/")
        base, headers = public, {name: value.get_secret_value() for name, value in config.headers.items()}
        if config.sidecar:
            base = URL(config.sidecar.upstream)
            headers |= {"Host": public.host_port_subcomponent or "", "X-Forwarded-Proto": public.scheme}
        self._transport = HttpTransport(self._http, base, self.tls, headers, min(10, config.timeout / 2))
        self._endpoint_paths = {style: self.rest_path(config.endpoint, style=style) for style in REST_STYLES}

    def rest_path(self, route: str, query: Query | None = None, style: str | None = None) -> str:
        style = style or self.rest_style
        tail = ("&" if "?" in style else "?") + urlencode(query) if query else ""
        return style + quote(route) + tail

    @property
    def endpoint_path(self) -> str:
        return self._endpoint_paths[self.rest_style]

    def failing_channels(self) -> dict[str, float]:
        """When each channel's last notice failed, by its scheme: the rest of its URL is a secret."""
        channels = [each.get_secret_value() for each in self.config.notify]
        return {
            each.partition("://")[0]: self.failed_notices[each]
            for each in channels
            if each in self.failed_notices
        }

    def note_failed_call(self, error: GatewayError) -> None:
        if isinstance(error, SiteError) and error.cause not in _NO_EVIDENCE:
            self.failed_call = FailedCall(clock.now(), error.cause, error.message, error.fix)

    def end_pause(self) -> None:
        self._breaker.end_pause()

    async def send(
        self,
        method: str,
        path: str,
        headers: Mapping[str, str],
        body: bytes,
        effect: bool = False,
        read: Reader = read_body,
    ) -> Reply:
        """With `effect`, the request is never repeated, and a failure says whether the site may have acted."""
        self._breaker.admit()
        deadline = time.monotonic() + time_limit.seconds_left(self.config.timeout)
        await self._take_slot(deadline)
        try:
            if self.retired:
                raise SiteError("retired")
            # With no time left to hear the answer, sending would only make the outcome unknown.
            if deadline - time.monotonic() < 0.02:
                raise SiteError("timeout", detail="the call was still queued")
            if effect:
                time_limit.note_write()
            exchange = self._transport.exchange(
                method, self._folder + path, headers, body, read, deadline, not effect
            )
            reply = await (self._traced(method, path, exchange) if spans.recorder else exchange)
        except TooLarge:
            self._count(ANSWERED)
            raise SiteError("too_large", effect) from None
        except _BROKEN as error:
            failure = connection_failure(error, effect)
            self._count(failure.cause)
            if failure.cause == "timeout" and self._breaker.is_about_to_pause:
                self._probe.start(None, lambda: self._pause_unless_it_answers(failure))
            else:
                self._breaker.failed(failure)
            raise failure from None
        finally:
            self._slots.release()
        if effect and reply.status not in NOT_NOW:
            time_limit.note_write(was_heard=True)
        self._count(ANSWERED if reply.status < 500 else "server_error")
        if (
            reply.status == 401
            and "Authorization" in headers
            and is_basic_challenge(reply.headers, reply.body)
        ):
            self._breaker.failed(failure := SiteError("http_authentication"))
            raise failure
        self._breaker.succeeded()
        return reply

    async def _take_slot(self, deadline: float) -> None:
        if not self._slots.locked():
            await self._slots.acquire()
            return
        if self.waiting >= MAX_WAITING:
            raise SiteError("busy", detail=f"the limit is {MAX_WAITING}")
        self.waiting += 1
        try:
            async with asyncio.timeout(deadline - time.monotonic()):
                await self._slots.acquire()
        except TimeoutError:
            raise SiteError("timeout", detail="the call was still queued") from None
        finally:
            self.waiting -= 1

    def _count(self, outcome: str) -> None:
        self.last_outcome = outcome
        self.outcomes[outcome] = self.outcomes.get(outcome, 0) + 1

    async def _traced(self, method: str, path: str, exchange: Awaitable[Reply]) -> Reply:
        with spans.start(method, "client") as span:
            span.describe(self._span_attributes(method, path))
            reply = await exchange
            span.describe({"http.response.status_code": reply.status})
            if reply.status >= 400:
                span.fail(str(reply.status))
        return reply

    def _span_attributes(self, method: str, path: str) -> dict[str, str]:
        """Of the URL, only a REST route's start is recorded, because the rest may hold search words or a
        page's name.
        """
        attributes = {
            "http.request.method": method,
            "server.address": URL(self.url).host or "",
            "lit.site": self.id,
        }
        if route := _ROUTE_START.match(path):
            attributes["lit.route"] = route[1]
        return attributes

    async def _pause_unless_it_answers(self, failure: SiteError) -> None:
        """Tells a site that hangs from calls that are slow, which any one user can make."""
        path = self._folder + self.rest_path("", {"_fields": "name", "_lit": secrets.token_hex(8)})
        deadline = time.monotonic() + min(self.config.timeout, _PROBE_SECONDS)
        try:
            await self._transport.exchange("GET", path, {}, b"", read_body, deadline)
        except (*_BROKEN, TooLarge):
            self._breaker.failed(failure)
        else:
            self._breaker.succeeded()
