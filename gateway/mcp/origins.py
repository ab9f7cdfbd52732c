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


def problem_with(request: web.BaseRequest, issuer: Issuer, config: Config) -> str | None:
    headers = request.headers
    if "Origin" in headers and not _origin_is_allowed(headers["Origin"], issuer, config):
        return "This Origin is not allowed. The operator can add it to oauth.allowed_origins."
    if headers.get("Host") != issuer.url.partition("://")[2] and not _host_is_allowed(
        request, issuer, config
    ):
        return "This Host is not the gateway's. A proxy has to pass the original Host on."
    return None


def _origin_is_allowed(origin: str, issuer: Issuer, config: Config) -> bool:
    if origin == issuer.url or origin in _HOSTED_CLIENTS or origin in config.oauth.allowed_origins:
        return True
    try:
        url = parse_url(origin)
        return url.scheme in ("http", "https") and is_loopback(url.host) and origin == str(url.origin())
    except ValueError:
        return False


def _host_is_allowed(request: web.BaseRequest, issuer: Issuer, config: Config) -> bool:
    name = host_name(request)
    # Nobody can rebind an address, or a name without a dot such as a container's.
    if name == URL(issuer.url).raw_host or "." not in name or parse_address(name):
        return True
    return is_trusted(request.remote, config.trusted_proxies)
