"""Which requests must not reach WordPress. Plain functions of the request line and headers."""

import posixpath
import re
from collections.abc import Iterable
from urllib.parse import unquote, unquote_plus

from gateway.access.tokens import holds_our_token

Headers = Iterable[tuple[str, str]]

# No honest request can be read in more ways than this, and each way costs time.
_MAX_ROUTES, _MAX_ROUTE_TEXT = 8, 4000
_BEARER = re.compile(r"(^|[\s,\"'])bearer", re.IGNORECASE)
_PLAIN_ROUTE = re.compile(r"(/[A-Za-z0-9_~@-][A-Za-z0-9_.~@-]*)+/?")
_PLAIN_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+(; ?charset=[\w-]+)?", re.ASCII)


def bearer_credentials(headers: Headers) -> list[str]:
    """The bearer tokens in any header that PHP or a plugin might read as Authorization, such as X-Authorization."""
    return [
        value
        for name, value in headers
        if name[-13:].lower() == "authorization" and (_BEARER.search(value) or holds_our_token(value))
    ]


def may_pass_with_bearer(target: str, headers: Headers, base: str, namespaces: Iterable[str]) -> bool:
    """Only another plugin's token may pass, and only where nothing in the request could select another route."""
    pairs = [(name.lower().replace("_", "-"), value) for name, value in headers]
    credentials = [value for name, value in pairs if name.endswith("authorization")]
    if len(credentials) != 1 or holds_our_token(unquote(credentials[0])):
        return False
    # PHP reads a form body, and a rest_route in it overrides the path.
    types = [value for name, value in pairs if name == "content-type"]
    if len(types) > 1 or any(
        not _PLAIN_TYPE.fullmatch(t) or re.search(r"(?i)form|multipart", t) for t in types
    ):
        return False
    # IIS-style rewrite headers replace the path on some hosts.
    if any(name in ("x-original-url", "x-rewrite-url") for name, _ in pairs):
        return False
    route = _only_route(target, base)
    return route is not None and any(f"{route}/".startswith(f"/{namespace}/") for namespace in namespaces)


def reaches_adapter(target: str, endpoint: str) -> bool:
    """Every reading of the request counts, so this also refuses some that WordPress would not route."""
    lowered, endpoint = target.lower(), endpoint.lower()
    if not any(sign in lowered for sign in ("%", "\\", "rest", "wp-json", endpoint.rpartition("/")[2])):
        return False
    path, _, query = target.partition("?")
    closed = ("/mcp/", f"/{endpoint}/")
    routes = {value for key, value in _fields(query) if _is_rest_route(key)}
    for reading in _readings(path):
        if reading.endswith(closed[1]) and "/" in endpoint:  # The REST prefix can be renamed.
            return True
        routes.update(reading.split("/wp-json")[1:])
    if len(routes) > _MAX_ROUTES or sum(map(len, routes)) > _MAX_ROUTE_TEXT:
        return True
    return any(reading.startswith(closed) for route in routes for reading in _readings(route))


def _only_route(target: str, base: str) -> str | None:
    path, _, query = target.partition("?")
    overrides = [(key, value) for key, value in _fields(query) if _is_rest_route(key)]
    route = None
    if path.startswith(f"{base}/wp-json/") and not overrides:
        route = path.removeprefix(f"{base}/wp-json")
    elif path in (f"{base}/", f"{base}/index.php") and len(overrides) == 1 and ";" not in query:
        route = unquote_plus(overrides[0][1]) if overrides[0][0] == "rest_route" else None
    return route if route and _PLAIN_ROUTE.fullmatch(route) and ".php" not in route.lower() else None


def _fields(query: str) -> list[tuple[str, str]]:
    return [(key, value) for key, _, value in (field.partition("=") for field in re.split("[&;]", query))]


def _is_rest_route(key: str) -> bool:
    # PHP drops leading spaces, stops at a NUL, and turns ".", " " and "[" into "_".
    return bool(re.match(r"\s*rest[_. \[]route(\[|\x00|$)", unquote_plus(key)))


def _readings(raw: str) -> set[str]:
    decodings = [raw]
    for _ in range(3):  # The web server, PHP and WordPress's rewriting each decode once.
        decodings.append(unquote_plus(decodings[-1]))
    readings = set()
    for text in {decoded.lower().replace("\\", slash) for decoded in decodings for slash in ("", "/")}:
        slashed = "/" + re.sub(r"[/\s\x00]+", "/", text).strip("/")
        readings |= {f"{slashed}/", f"{posixpath.normpath(slashed)}/"}
    return readings
