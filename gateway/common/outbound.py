"""Fetching URLs that strangers choose: public addresses only, and content only over https."""

import contextlib
import socket
import ssl
from collections.abc import AsyncIterator, Callable, Mapping
from dataclasses import dataclass

import aiohttp
from yarl import URL

from gateway.common.network import USER_AGENT, TooLarge, is_public, parse_url, read_limited, tls_context

REDIRECTS = (301, 302, 303, 307, 308)


class FetchFailed(Exception):
    """The message completes the sentence "The URL could not be fetched: …"."""


class _NotPublic(OSError):
    pass


@dataclass(frozen=True)
class Fetched:
    headers: Mapping[str, str]
    body: bytes


class PublicFetcher:
    def __init__(self, permits: Callable[[str], bool] = is_public, tls: ssl.SSLContext | None = None) -> None:
        self._permits = permits
        self._tls = tls

    async def get(self, url: str, *, limit: int, seconds: float, redirects: int = 0) -> Fetched:
        async with self._session(seconds / (redirects + 1)) as http:
            return await _follow(http, parse_url(url), limit, redirects)

    async def status(self, url: str, *, seconds: float) -> int:
        """Of a link, which may be plain http, since nothing is sent and nothing read. It follows no redirect."""
        async with (
            self._session(seconds) as http,
            http.get(parse_url(url).with_user(None), allow_redirects=False) as reply,
        ):
            return reply.status

    @contextlib.asynccontextmanager
    async def _session(self, seconds: float) -> AsyncIterator[aiohttp.ClientSession]:
        connector = aiohttp.TCPConnector(socket_factory=self._socket, ssl=self._tls or tls_context(None))
        try:
            async with aiohttp.ClientSession(
                connector=connector,
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(total=seconds),
                headers={"User-Agent": USER_AGENT},
            ) as http:
                yield http
        except TooLarge as error:
            raise FetchFailed(f"it is {error}") from None
        except TimeoutError:
            raise FetchFailed("its server did not answer in time") from None
        except aiohttp.ClientSSLError:
            raise FetchFailed("its TLS certificate is not trusted") from None
        except ValueError:
            raise FetchFailed("it is not a valid URL") from None
        except (aiohttp.ClientError, OSError):
            # All these failures get one message, so that a stranger cannot learn which internal names exist.
            raise FetchFailed("its host is not a reachable public address") from None

    def _socket(self, info: aiohttp.AddrInfoType) -> socket.socket:
        # The address is checked at the socket, because a check in the resolver misses IP literals and loses
        # to DNS rebinding.
        family, kind, protocol, _, address = info
        if not self._permits(address[0]):
            raise _NotPublic
        return socket.socket(family, kind, protocol)


async def _follow(http: aiohttp.ClientSession, url: URL, limit: int, redirects: int) -> Fetched:
    if url.scheme != "https" or not url.host or url.user or url.password:
        raise FetchFailed("only https URLs without credentials are allowed")
    async with http.get(url, allow_redirects=False) as response:
        if response.status == 200:
            if (response.content_length or 0) > limit:
                raise TooLarge(limit)
            return Fetched(response.headers, await read_limited(response.content, limit))
        location = response.headers.get("Location")
        if response.status not in REDIRECTS or not location or not redirects:
            raise FetchFailed(f"its server answered HTTP {response.status}")
    return await _follow(http, url.join(parse_url(location)), limit, redirects - 1)
