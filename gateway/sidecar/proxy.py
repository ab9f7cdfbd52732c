"""Everything on a sidecar's host that is not ours. It needs neither the database nor the keys."""

import aiohttp
import structlog
from aiohttp import web
from yarl import URL

from gateway.access.fleet import Fleet
from gateway.common.network import MAX_HEADER_BYTES, MAX_HEADERS, send_once, verbatim_url
from gateway.common.translation import _, translated
from gateway.config.models import Sidecar
from gateway.sidecar import guard, headers
from gateway.telemetry.metrics import Metrics
from gateway.web.requests import allow_body, is_trusted
from gateway.web.responses import json_response, page
from gateway.web.server import cancel_on_disconnect, cut_short_on_stop
from gateway.wordpress.site import Site

_REFUSALS = {
    "bearer": (401, "rest_forbidden", "Bearer tokens are not accepted on this route."),
    "adapter": (403, "rest_forbidden", "This route is closed. Use the site's connector URL."),
}
_OUTAGE = _("This website cannot be reached at the moment. Please try again in a minute.")
log = structlog.get_logger()


class Proxy:
    def __init__(self, fleet: Fleet, metrics: Metrics) -> None:
        self._fleet = fleet
        self._metrics = metrics
        self._http = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=4),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            skip_auto_headers=("Accept", "Accept-Encoding", "User-Agent", "Content-Type"),
            max_field_size=MAX_HEADER_BYTES,
            max_headers=MAX_HEADERS,
        )

    async def handle(
        self, request: web.BaseRequest, site: Site, sidecar: Sidecar, host: str
    ) -> web.StreamResponse:
        target, sent = request.raw_path, request.headers.items()
        if not target.startswith("/") or "#" in target:
            return web.Response(status=400, text="The request target must be a path.")
        if guard.bearer_credentials(sent):
            base = URL(site.url).raw_path.rstrip("/")
            if not guard.may_pass_with_bearer(target, sent, base, sidecar.allow_bearer):
                return self._refuse(site, "bearer")
        if guard.reaches_adapter(target, site.config.endpoint):
            return self._refuse(site, "adapter")
        cancel_on_disconnect(request)
        cut_short_on_stop(request)
        if request.body_exists:
            await allow_body(request)
        try:
            upstream = await self._http.request(
                request.method,
                verbatim_url(sidecar.upstream, target),
                headers=headers.for_upstream(
                    request, host, is_trusted(request.remote, self._fleet.config.trusted_proxies)
                ),
                data=request.content if request.body_exists else None,
                allow_redirects=False,
                ssl=site.tls,
                timeout=aiohttp.ClientTimeout(connect=min(10, sidecar.timeout), sock_read=sidecar.timeout),
                middlewares=() if request.method in ("GET", "HEAD") else (send_once,),
            )
        except (aiohttp.ClientError, OSError) as error:
            log.warning("sidecar_upstream_failed", site=site.id, error=type(error).__name__)
            return _outage_page(request, site, 504 if isinstance(error, TimeoutError) else 502)
        async with upstream:
            return await _relay(request, upstream)

    async def close(self) -> None:
        await self._http.close()

    def _refuse(self, site: Site, reason: str) -> web.Response:
        self._metrics.blocked.labels(site.id, reason).inc()
        status, code, message = _REFUSALS[reason]
        challenge = {"WWW-Authenticate": 'Bearer error="invalid_token"'} if status == 401 else None
        return json_response(
            {"code": code, "message": message, "data": {"status": status}}, status, challenge
        )


async def _relay(request: web.BaseRequest, upstream: aiohttp.ClientResponse) -> web.StreamResponse:
    passed = headers.for_client(upstream.headers)
    # The body has already arrived, so it goes out in one write.
    if upstream.content.is_eof() and request.method != "HEAD":
        return web.Response(
            status=upstream.status,
            reason=upstream.reason,
            headers=passed,
            body=upstream.content.read_nowait(),
        )
    response = web.StreamResponse(status=upstream.status, reason=upstream.reason, headers=passed)
    try:
        await response.prepare(request)
        async for chunk in upstream.content.iter_any():
            await response.write(chunk)
    except (aiohttp.ClientError, OSError):
        if request.transport:
            # The connection is aborted, because a clean end would pass a cut-off body for a complete one.
            request.transport.abort()
    return response


def _outage_page(request: web.BaseRequest, site: Site, status: int) -> web.Response:
    language = site.config.language
    if _wants_json(request):
        reply = json_response(
            {
                "code": "site_unavailable",
                "message": translated(_OUTAGE, language),
                "data": {"status": status},
            },
            status,
        )
    else:
        reply = page("outage.html", language, status, name=site.name)
    reply.headers["Retry-After"] = "30"
    return reply


def _wants_json(request: web.BaseRequest) -> bool:
    is_api = "/wp-json/" in f"{request.path}/" or "rest_route" in request.query or "wc-ajax" in request.query
    return is_api or request.headers.get("Accept", "").startswith("application/json")
