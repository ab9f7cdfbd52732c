"""The console's pages and actions."""

from collections.abc import Awaitable, Callable

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST

from gateway.ops.site_metrics import SiteMetrics
from gateway.pages.area import Handler
from gateway.pages.console.actions import Actions
from gateway.pages.console.context import ConsolePageContext
from gateway.pages.console.guard import Guard
from gateway.pages.console.pages import Pages
from gateway.pages.forms import read_own_form
from gateway.store.database import StoreUnavailable
from gateway.web.requests import BadRequest, parse_parameters
from gateway.web.routes import PATH, Routes


class Console:
    def __init__(self, guard: Guard, pages: Pages, actions: Actions, metrics: SiteMetrics) -> None:
        self._guard = guard
        self._metrics = metrics
        page = self._page
        self._routes = Routes(
            [
                web.get("/", page(pages.overview)),
                web.post("/check", page(actions.check)),
                web.get("/sites/{site_id}", page(pages.site)),
                web.get("/sites/{site_id}/report", page(pages.report)),
                web.get("/changes", page(pages.changes.search)),
                web.get("/changes/{change_id}", page(pages.changes.change)),
                web.get("/activity", page(pages.activity)),
                web.get("/people", page(pages.people)),
                web.get("/accounts", page(pages.accounts)),
                web.get("/plugins", page(pages.plugins.show)),
                web.post("/plugins", page(pages.plugins.take)),
                web.get("/passwords", page(pages.passwords)),
                web.post("/passwords", page(actions.retry_passwords)),
                web.get("/abilities", page(pages.abilities)),
                web.post("/abilities", page(actions.confirm_ability)),
                web.get("/revoke", page(actions.confirm_revocation)),
                web.post("/revoke", page(actions.revoke)),
                web.get("/lit-companion.zip", page(pages.companion)),
                web.get("/metrics", page(self._render_metrics)),
            ]
        )

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        if (refusal := self._guard.refusal(request)) is not None:
            return refusal
        if (response := await self._routes.handle(request)) is not None:
            return response
        return self._context(request).notice("There is no such page.", 404)

    def _page(self, show: Callable[..., Awaitable[web.Response]]) -> Handler:
        """`show` gets the context, and the variable parts of the path by name."""

        async def answer(request: web.BaseRequest) -> web.Response:
            context = self._context(request)
            try:
                if request.method == "POST":
                    context.query = dict(await read_own_form(request, context.form_token))
                else:
                    context.query = dict(parse_parameters(request.rel_url.raw_query_string))
                return await show(context, **request[PATH])
            except BadRequest as error:
                return context.notice(error.message, error.status)
            except StoreUnavailable as error:
                return context.notice(error.message, 503)

        return answer

    def _context(self, request: web.BaseRequest) -> ConsolePageContext:
        return ConsolePageContext(request.path, {}, self._guard.form_token)

    async def _render_metrics(self, _: ConsolePageContext) -> web.Response:
        return web.Response(body=await self._metrics.render(), headers={"Content-Type": CONTENT_TYPE_LATEST})
