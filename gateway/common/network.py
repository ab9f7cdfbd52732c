"""Addresses, TLS contexts, sending a request once, and bounded reading."""

import asyncio
import functools
import ipaddress
import ssl
from pathlib import Path

import aiohttp
from yarl import URL

from gateway import __version__
from gateway.common import collector, read_budget

MIB = 1024 * 1024
USER_AGENT = f"lit-gateway/{__version__}"
# These limit a site's reply. A security policy or a shop's cookies go well past aiohttp's own limits.
MAX_HEADER_BYTES, MAX_HEADERS = 64 * 1024, 512
_SMALL = 4096  # Bodies up to this size are not counted against the read budget.

# These carry an IPv4 address of the sender's choice, or are site-local, yet Python calls them global.
_DISGUISED = [
    ipaddress.ip_network(net)
    for net in ("64:ff9b::/96", "64:ff9b:1::/48", "2002::/16", "2001::/32", "::/8", "fec0::/10")
]


class TooLarge(Exception):
    def __init__(self, limit: int) -> None:
        size = f"{limit // MIB} MiB" if limit >= MIB else f"{limit // 1024} KiB"
        super().__init__(f"larger than the limit of {size}")


class Dropped(aiohttp.ClientConnectionError):
    """The connection ended before a reply began. The server may have acted on the request."""


async def send_once(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """A client middleware. On the errors that it replaces, aiohttp would repeat a PUT or a DELETE."""
    try:
        return await send(request)
    except aiohttp.ClientConnectorError:
        raise  # Nothing was sent, and aiohttp does not try again.
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError, ConnectionResetError):
        raise Dropped from None


def verbatim_url(origin: str, target: str) -> URL:
    """The whole target goes in as the path, so that it cannot change the host or lose an empty query."""
    scheme, _, authority = origin.partition("://")
    return URL.build(scheme=scheme, authority=authority, path=target, encoded=True)


def parse_address(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        address = ipaddress.ip_address(text.strip().strip("[]"))
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def parse_url(text: str) -> URL:
    """Raises ValueError and nothing else."""
    try:
        url = URL(text)
        _ = url.host, url.port
    except IndexError:  # yarl raises this for an authority such as "[]@".
        raise ValueError("not a valid URL") from None
    return url


def is_loopback(host: str | None) -> bool:
    address = parse_address(host or "")
    return address.is_loopback if address else host == "localhost"


def is_public(text: str) -> bool:
    address = parse_address(text)
    if address is None or not address.is_global or address.is_multicast:
        return False
    return not any(address in network for network in _DISGUISED)


def tls_context(ca_bundle: Path | None) -> ssl.SSLContext:
    """Contexts are shared, since each costs about 30 ms and 650 KB. A bundle replaces the system's authorities."""
    return _tls_context(ca_bundle, ca_bundle.stat().st_mtime_ns if ca_bundle else 0)


@functools.lru_cache(maxsize=256)
def _tls_context(ca_bundle: Path | None, _modified: int) -> ssl.SSLContext:
    return ssl.create_default_context(cafile=ca_bundle)


async def read_limited(stream: aiohttp.StreamReader, limit: int) -> bytes:
    first = stream.read_nowait()
    if len(first) <= _SMALL and len(first) <= limit and stream.at_eof():
        return first
    chunks, size = [first], len(first)
    try:
        read_budget.hold(size)
        while size <= limit and not stream.at_eof():
            chunks.append(await stream.readany())
            size += len(chunks[-1])
            read_budget.hold(len(chunks[-1]))
    finally:
        read_budget.release(size)
        collector.count_body(size)
    if size > limit:
        raise TooLarge(limit)
    return b"".join(chunks)


async def read_start(stream: aiohttp.StreamReader, size: int) -> bytes:
    """All of it, if it is shorter."""
    try:
        return await stream.readexactly(size)
    except asyncio.IncompleteReadError as ended:
        return ended.partial
