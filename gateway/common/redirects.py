"""Which redirect URIs a client may have, and when one matches."""

import re
from urllib.parse import urlsplit

from gateway.common.network import is_loopback

APP_URIS = frozenset({"cursor://anysphere.cursor-mcp/oauth/callback"})
# No backslash, space or @ trick can make a browser read another host than we do.
_PLAIN_URI = re.compile(r"[a-z][a-z0-9+.-]*://[A-Za-z0-9._:\[\]-]+([/?][\w.~:/?@!$&'()*+,;=%-]*)?", re.ASCII)
_PORT = re.compile(r"^(http://(?:\[[^\]]+\]|[^/:?]+)):\d+")


def redirect_problem(uri: str) -> str | None:
    if len(uri) > 1000 or not _PLAIN_URI.fullmatch(uri):
        return "must be a plain URL of at most 1000 characters, without credentials or fragment"
    try:
        parts = urlsplit(uri)
        _ = parts.port
    except ValueError:
        return "has an invalid host or port"
    if (parts.scheme == "https" and parts.hostname) or uri in APP_URIS or is_loopback_uri(uri):
        return None
    return "must use https, or http on a loopback address"


def is_loopback_uri(uri: str) -> bool:
    return uri.startswith("http://") and is_loopback(urlsplit(uri).hostname)


def redirect_matches(registered: str, requested: str) -> bool:
    """Exact, except that a native app picks its loopback port at run time (RFC 8252, 7.3)."""
    if redirect_problem(requested):
        return False
    if is_loopback_uri(registered):
        return _PORT.sub(r"\1", registered) == _PORT.sub(r"\1", requested)
    return registered == requested
