"""Cross-origin access for clients that run in a browser. Cookies are never allowed with it."""

import re

from aiohttp import web

_TOKEN_LIST = re.compile(r"[A-Za-z0-9_, -]{1,2000}")


def allow(origin: str) -> dict[str, str]:
    return {
        "Access-Control-Allow-Origin": origin,
        "Access-Control-Expose-Headers": "WWW-Authenticate, Mcp-Session-Id, Retry-After, X-Request-Id",
        "Vary": "Origin",
    }


def preflight(request: web.BaseRequest) -> web.Response:
    headers = {"Access-Control-Allow-Methods": "GET, POST, DELETE", "Access-Control-Max-Age": "3600"}
    if _TOKEN_LIST.fullmatch(asked := request.headers.get("Access-Control-Request-Headers", "")):
        headers["Access-Control-Allow-Headers"] = asked
    return web.Response(status=204, headers=headers)
