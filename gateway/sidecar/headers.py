"""The headers that cross the proxy."""

import re

from aiohttp import web
from multidict import CIMultiDict, MultiMapping

from gateway.access.issuers import COOKIE

_HOP_BY_HOP = (
    *("Connection", "Keep-Alive", "Proxy-Authenticate", "Proxy-Authorization", "Proxy-Connection"),
    *("TE", "Trailer", "Transfer-Encoding", "Upgrade"),
)
_RAW_BYTE = re.compile("[\udc80-\udcff]")
# The names are matched with underscores too, because PHP cannot tell the two spellings apart.
_FORWARDING = re.compile(
    r"forwarded|x[-_]forwarded[-_].*|x[-_]real[-_]ip|(true[-_])?client[-_]ip", re.IGNORECASE
)


def for_upstream(request: web.BaseRequest, host: str, from_trusted_proxy: bool) -> CIMultiDict[str]:
    headers = _end_to_end(request.headers)
    headers.popall("Expect", None)
    headers.popall("Proxy", None)  # This header is dropped because CGI would read it as HTTP_PROXY.
    for name in [name for name in headers if _FORWARDING.fullmatch(name)]:
        if not from_trusted_proxy or "_" in name:
            headers.popall(name, None)
    headers["Host"] = host
    headers["X-Forwarded-For"] = ", ".join(
        [*headers.getall("X-Forwarded-For", ()), request.remote or "unknown"]
    )
    headers.setdefault("X-Forwarded-Proto", request.scheme)
    headers.setdefault("X-Forwarded-Host", host)
    cookies = "; ".join(headers.getall("Cookie", ()))
    if COOKIE in cookies:
        del headers["Cookie"]
        if passed_on := [cookie.strip() for cookie in cookies.split(";") if not _is_ours(cookie)]:
            headers["Cookie"] = "; ".join(passed_on)
    return headers


def for_client(upstream: MultiMapping[str]) -> CIMultiDict[str]:
    headers = _end_to_end(upstream)
    headers.extend(
        [("Set-Cookie", cookie) for cookie in headers.popall("Set-Cookie", ()) if not _is_ours(cookie)]
    )
    return headers


def _escape(byte: re.Match[str]) -> str:
    return f"%{ord(byte[0]) - 0xDC00:02X}"


def _is_ours(cookie: str) -> bool:
    return cookie.partition("=")[0].strip().removeprefix("__Host-").startswith(COOKIE)


def _end_to_end(original: MultiMapping[str]) -> CIMultiDict[str]:
    headers = CIMultiDict(original)
    if not "".join(original.values()).isascii():
        # aiohttp would silently drop bytes that are not UTF-8. PHP decodes a cookie's escapes again.
        headers = CIMultiDict((name, _RAW_BYTE.sub(_escape, value)) for name, value in original.items())
    named = [name.strip() for value in original.getall("Connection", ()) for name in value.split(",")]
    for name in (*_HOP_BY_HOP, *named):
        headers.popall(name, None)
    return headers
