"""Which page or action a request is for."""

import re
from collections.abc import Awaitable, Callable

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST

from gateway.ops.site_metrics import SiteMetrics
from gateway.pages.console.actions import Actions
from gateway.pages.console.context import ConsolePageContext
from gateway.pages.console.guard import Guard
from gateway.pages.console.pages import Pages
from gateway.store.database import StoreUnavailable
from gateway.web.requests import BadRequest, parse_parameters

Handler = Callable[..., Awaitable[web.Response]]


class Console:
    def __init__(self, guard: Guard, pages: Pages, actions: Actions, metrics: SiteMetrics) -> None:
        self._guard = guard
        self._routes: list[tuple[str, str, Handler]] = [
            ("GET", "/", pages.overview),
            ("GET", "/sites/([^/]+)", pages.site),
            ("GET", "/sites/([^/]+)/report", pages.report),
            ("GET", "/changes", pages.changes.search),
            ("GET", "/changes/([^/]+)", pages.changes.change),
            ("GET", "/activity", pages.activity),
            ("GET", "/people", pages.people),
            ("GET", "/plugins", pages.plugins.show),
            ("POST", "/plugins", pages.plugins.take),
            ("GET", "/passwords", pages.passwords),
            ("GET", "/abilities", pages.abilities),
            ("POST", "/abilities", actions.confirm_ability),
            ("GET", "/revoke", actions.confirm_revocation),
            ("GET", "/metrics", self._render_metrics),
            ("POST", "/revoke", actions.revoke),
            ("POST", "/check", actions.check),
            ("POST", "/passwords", actions.retry_passwords),
        ]
        self._metrics = metrics

    async def handle(self, request: web.BaseRequest) -> web.Response:
        if (refusal := self._guard.refusal(request)) is not None:
            return refusal
        context = ConsolePageContext(request.path, {}, self._guard.form_token)
        found = {
            method: (handler, match.groups())
            for method, pattern, handler in self._routes
            if (match := re.fullmatch(pattern, request.path))
        }
        method = "GET" if request.method == "HEAD" else request.method
        if found and method not in found:
            return web.Response(status=405, headers={"Allow": ", ".join(found).replace("GET", "GET, HEAD")})
        try:
            if not found:
                raise BadRequest("There is no such page.", 404)
            if method == "POST":
                context.query = dict(await self._guard.form(request))
            else:
                context.query = dict(parse_parameters(request.rel_url.raw_query_string))
            handler, arguments = found[method]
            return await handler(context, *arguments)
        except BadRequest as error:
            return context.notice(error.message, error.status)
        except StoreUnavailable as error:
            return context.notice(error.message, 503)

    async def _render_metrics(self, _: ConsolePageContext) -> web.Response:
        return web.Response(body=await self._metrics.render(), headers={"Content-Type": CONTENT_TYPE_LATEST})
