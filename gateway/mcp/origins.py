"""The Origin and Host checks that MCP asks for, against DNS rebinding."""

from aiohttp import web
from yarl import URL

from gateway.access.issuers import Issuer
from gateway.common.network import is_loopback, parse_address, parse_url
from gateway.config.models import Config
from gateway.web.requests import host_name, is_trusted

_HOSTED_CLIENTS = frozenset(
    {
        "https://claude.ai",
        "https://claude.com",
        "https://chatgpt.com",
        "https://vscode.dev",
        "https://www.cursor.com",
    }
)


def origin_is_allowed(origin: str, issuer: Issuer, config: Config) -> bool:
    if origin == issuer.url or origin in _HOSTED_CLIENTS or origin in config.oauth.allowed_origins:
        return True
    try:
        url = parse_url(origin)
        return url.scheme in ("http", "https") and is_loopback(url.host) and origin == str(url.origin())
    except ValueError:
        return False


def host_is_allowed(request: web.BaseRequest, issuer: Issuer, config: Config) -> bool:
    if request.headers.get("Host") == issuer.url.partition("://")[2]:
        return True
    name = host_name(request)
    # Nobody can rebind an address, or a name without a dot such as a container's.
    if name == URL(issuer.url).raw_host or "." not in name or parse_address(name):
        return True
    return is_trusted(request.remote, config.trusted_proxies)
