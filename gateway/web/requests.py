"""Reading a request within limits."""

import asyncio
import re
from collections.abc import Callable, Container, Sequence
from ipaddress import IPv4Network, IPv6Network, ip_network
from urllib.parse import parse_qsl

from aiohttp import web
from aiohttp.http import HttpProcessingError
from multidict import MultiDict

from gateway.common.network import TooLarge, parse_address, read_limited
from gateway.common.translation import languages

Networks = Sequence[IPv4Network | IPv6Network]
MAX_FORM = 64 * 1024
_BODY_SECONDS = 60


class BadRequest(Exception):
    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.message = message
        self.status = status


async def allow_body(request: web.BaseRequest) -> None:
    if request.headers.get("Expect", "").lower() == "100-continue" and request.version >= (1, 1):
        await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        request.writer.output_size = 0


async def read_body(
    request: web.BaseRequest, limit: int, reserve: Callable[[int], None] = lambda _: None
) -> bytes:
    """`reserve` hears of the size before that much is read, and may refuse it."""
    if request.headers.get("Content-Encoding", "identity") != "identity":
        raise BadRequest("Compressed requests are not accepted.", 415)
    try:
        if request.content.is_eof():  # The usual case needs no timer.
            return await read_limited(request.content, limit)
        if (request.content_length or 0) > limit:
            raise TooLarge(limit)
        reserve(request.content_length or 0)
        await allow_body(request)
        async with asyncio.timeout(_BODY_SECONDS):
            head = b""
            if request.content_length is None:  # Only reading tells a short chunked body from a long one.
                while len(head) <= min(limit, MAX_FORM) and not request.content.at_eof():
                    head += await request.content.readany()
                reserve(len(head) if request.content.at_eof() else limit)
            return head + await read_limited(request.content, limit - len(head))
    except TooLarge:
        raise BadRequest(f"The request is {TooLarge(limit)}.", 413) from None
    except (OSError, HttpProcessingError, web.RequestPayloadError):
        raise BadRequest("The request's body did not arrive whole.") from None


async def read_form(request: web.BaseRequest, typed: Container[str] = ()) -> MultiDict[str]:
    if request.content_type != "application/x-www-form-urlencoded":
        raise BadRequest("The body must be application/x-www-form-urlencoded.")
    return parse_parameters((await read_body(request, MAX_FORM)).decode(errors="replace"), typed)


def parse_parameters(encoded: str, typed: Container[str] = ()) -> MultiDict[str]:
    """Drops empty values, which OAuth treats as absent (RFC 6749, 3.1). The caller cleans `typed` fields."""
    try:
        parameters = MultiDict(parse_qsl(encoded, max_num_fields=50))
    except ValueError:
        raise BadRequest("There are more than 50 parameters.") from None
    checked = (key + value for key, value in parameters.items() if key not in typed)
    if not all("".join(text.split()).isprintable() for text in checked):
        raise BadRequest("A parameter holds a control character.")
    return parameters


def is_cross_site(request: web.BaseRequest) -> bool:
    return request.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none")


def wants_page(request: web.BaseRequest) -> bool:
    return "text/html" in request.headers.get("Accept", "") and "Authorization" not in request.headers


def language_of(request: web.BaseRequest, default: str) -> str:
    """Browsers list their languages in order of preference."""
    entries = request.headers.get("Accept-Language", "").lower().split(",")
    listed = (re.split("[-;]", entry)[0].strip() for entry in entries)
    return next((language for language in listed if language in languages()), default)


def is_trusted(peer: str | None, proxies: Networks) -> bool:
    address = parse_address(peer or "") if proxies else None
    return address is not None and any(address in network for network in proxies)


def client_address(request: web.BaseRequest, proxies: Networks) -> str:
    """The nearest hop that is not our own proxy. Anything further left is the sender's to invent."""
    nearest = request.remote or ""
    forwarded = ",".join(request.headers.getall("X-Forwarded-For", ())).split(",")
    while forwarded and is_trusted(nearest, proxies) and (hop := parse_address(forwarded.pop())):
        nearest = str(hop)
    return nearest


def rate_key(request: web.BaseRequest, proxies: Networks) -> str:
    address = parse_address(client_address(request, proxies).partition("%")[0])
    # One IPv6 customer has a whole /64.
    return str(ip_network((address, 64), strict=False) if address and address.version == 6 else address)


def host_name(request: web.BaseRequest) -> str:
    host = request.headers.get("Host", "").lower()
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0].rstrip(".")
