"""Routes every public request: first by Host, then by path."""

import re
from collections.abc import Awaitable

import structlog
from aiohttp import web

from gateway.access.fleet import Fleet
from gateway.access.issuers import RESOURCE_METADATA, SERVER_METADATA, STAFF_ROUTE, Issuer
from gateway.common import requestid
from gateway.common.jsonio import Json
from gateway.mcp.connector import Connector
from gateway.oauth import discovery
from gateway.oauth.endpoints import METHODS, OAuthEndpoints
from gateway.sidecar.guard import bearer_credentials
from gateway.sidecar.proxy import Proxy
from gateway.store.database import StoreUnavailable
from gateway.store.store import Store
from gateway.tools.staff.connector import StaffConnector
from gateway.web import cors
from gateway.web.requests import language_of, wants_page
from gateway.web.responses import json_response, page, see_other
from gateway.web.routes import Routes
from gateway.wordpress.site import Site

_CONNECTOR_PATH = re.compile(r"/sites/([a-z0-9-]+)/mcp")
_SITE_PATH = re.compile(rf"({re.escape(RESOURCE_METADATA)})?/sites/([a-z0-9-]+)(/mcp)?")
_PORT = re.compile(r"\.?(?::(?:80|443)?)?$|\.(?=:\d+$)")
log = structlog.get_logger()


class Router:
    def __init__(
        self,
        store: Store,
        fleet: Fleet,
        connector: Connector,
        oauth: OAuthEndpoints,
        proxy: Proxy,
        staff_connector: StaffConnector,
        pages: Routes,
    ) -> None:
        self._store = store
        self._fleet = fleet
        self._connector = connector
        self._oauth = oauth
        self._proxy = proxy
        self._staff_connector = staff_connector
        self._pages = pages

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        path = request.rel_url.raw_path.removesuffix("/")
        issuer, site = self._fleet.hub, None
        if sidecars := self._fleet.sidecars:
            host = request.headers.get("Host", "")
            host = host if host in sidecars else _PORT.sub("", host.lower())
            issuer, site = sidecars.get(host, (issuer, None))
            if site and site.config.sidecar and not _is_ours(path, issuer, site):
                return await self._proxy.handle(request, site, site.config.sidecar, host)
            if not site and (other := self._fleet.www_aliases.get(host)) and other.config.sidecar:
                return await self._proxy.handle(request, other, other.config.sidecar, host)
        requestid.current.set(request_id := requestid.unique())
        try:
            response = await (
                self._sidecar(request, path, issuer, site) if site else self._hub(request, path)
            )
        except StoreUnavailable as error:
            response = json_response(
                {"error": "temporarily_unavailable", **error.payload()}, 503, {"Retry-After": "5"}
            )
            if wants_page(request):
                response = self._message(request, "unavailable", 503)
        except Exception:
            log.error("internal_error", exc_info=True)
            response = json_response(
                {"error": "server_error", "code": "lit_internal_error", "request_id": request_id}, 500
            )
            if wants_page(request):
                response = self._message(request, "failed", 500)
        if not response.prepared:  # A stream of events has sent its headers.
            response.headers["X-Request-Id"] = request_id
            response.headers["Server"] = "lit-gateway"
        return response

    def _hub(self, request: web.BaseRequest, path: str) -> Awaitable[web.StreamResponse]:
        if (match := _CONNECTOR_PATH.fullmatch(path)) and (site := self._fleet.enabled.get(match[1])):
            return self._connect(request, self._fleet.hub, site)
        if path == STAFF_ROUTE and self._fleet.config.staff:
            return self._connector.serve(request, self._fleet.hub, self._staff_connector)
        return self._hub_page(request, path)

    async def _hub_page(self, request: web.BaseRequest, path: str) -> web.StreamResponse:
        issuer = self._fleet.hub
        if (match := _SITE_PATH.fullmatch(path)) and (site := self._fleet.enabled.get(match[2])):
            if match[3]:
                return _document(request, discovery.resource_metadata(issuer, site))
            if not match[1] and request.method in ("GET", "HEAD"):
                return self._connect_page(site)
        if path == RESOURCE_METADATA + STAFF_ROUTE and self._fleet.config.staff:
            return _document(request, discovery.staff_metadata(issuer))
        if (response := await self._pages.handle(request)) is not None:
            return response
        if request.method == "GET" and wants_page(request):
            if not path:
                return self._message(request, "home", 200)
            if (match := _SITE_PATH.match(path.lower())) and not path.startswith(match[0]):
                return see_other(match[0] + path[match.end() :])
        if path == "/healthz":
            return json_response({"status": "ok"})
        if path == "/readyz":
            await self._store.check_ready()
            return (
                json_response({"status": "ok"})
                if self._store.is_open
                else json_response({"status": "starting"}, 503)
            )
        return await self._issuer_route(request, path, issuer)

    async def _sidecar(
        self, request: web.BaseRequest, path: str, issuer: Issuer, site: Site
    ) -> web.StreamResponse:
        if not site.config.enabled:
            return _not_found(request)
        if issuer.url + path == issuer.connector(site):
            return await self._connect(request, issuer, site)
        if path == RESOURCE_METADATA or issuer.url + path == issuer.resource_metadata(site):
            return _document(request, discovery.resource_metadata(issuer, site))
        return await self._issuer_route(
            request, SERVER_METADATA if path.startswith(SERVER_METADATA) else path, issuer
        )

    def _connect(self, request: web.BaseRequest, issuer: Issuer, site: Site) -> Awaitable[web.StreamResponse]:
        answer = self._connector.handle(request, issuer, site)
        return self._for_browser(answer, site) if request.method == "GET" and wants_page(request) else answer

    async def _for_browser(self, answer: Awaitable[web.StreamResponse], site: Site) -> web.StreamResponse:
        response = await answer
        if response.status == 401:
            # The page keeps the status and the challenge, because some MCP clients accept HTML too.
            challenge, response = response.headers, self._connect_page(site, 401)
            response.headers.extend(
                [(name, value) for name, value in challenge.items() if name not in response.headers]
            )
        return response

    def _connect_page(self, site: Site, status: int = 200) -> web.Response:
        connector, portal = self._fleet.connectors(site)[0], self._fleet.portal(site)
        return page(
            "connect.html", site.config.language, status, site=site, connector=connector, portal=portal
        )

    def _message(self, request: web.BaseRequest, key: str, status: int) -> web.Response:
        return page("message.html", language_of(request, self._fleet.usual_language), status, key=key)

    async def _issuer_route(self, request: web.BaseRequest, path: str, issuer: Issuer) -> web.Response:
        if path == SERVER_METADATA:
            return _document(request, discovery.server_metadata(issuer, self._fleet.config.oauth))
        name = path.rpartition("/")[2]
        if name not in METHODS or path != issuer.path(name):
            return self._message(request, "not_found", 404) if wants_page(request) else _not_found(request)
        response = await self._oauth.handle(request, issuer, name)
        log.info("oauth_request", endpoint=name, method=request.method, status=response.status)
        return response


def _is_ours(path: str, issuer: Issuer, site: Site) -> bool:
    if path.startswith("/oauth/"):
        return path.removeprefix("/oauth/") in METHODS
    for prefix in (RESOURCE_METADATA, SERVER_METADATA):
        if path.startswith(prefix):
            return path == prefix or issuer.url + path.removeprefix(prefix) == issuer.connector(site)
    return issuer.url + path == issuer.connector(site)


def _document(request: web.BaseRequest, document: Json) -> web.Response:
    if request.method not in ("GET", "HEAD", "OPTIONS"):
        return web.Response(status=405, headers={"Allow": "GET, HEAD, OPTIONS"})
    response = cors.preflight(request) if request.method == "OPTIONS" else json_response(document)
    response.headers.update(cors.allow("*"))
    return response


def _not_found(request: web.BaseRequest) -> web.Response:
    if bearer_credentials(request.headers.items()):
        body = {"error": "invalid_token", "error_description": "A token works at its own connector only."}
        return json_response(body, 401, {"WWW-Authenticate": 'Bearer error="invalid_token"'})
    return json_response({"error": "not_found"}, 404)
