"""Which page under /staff a request asks for, and whether this person may have it."""

import re

from aiohttp import web
from multidict import MultiDict

from gateway.access.fleet import Fleet
from gateway.access.grants import Unauthorized
from gateway.access.revocation import Revocation
from gateway.access.staff.connections import Connection
from gateway.access.staff.services import Staff
from gateway.changes import across_sites
from gateway.changes.history import History
from gateway.common.errors import Forbidden, GatewayError
from gateway.common.rates import Windows
from gateway.common.translation import _, translated
from gateway.oauth.problems import Problem
from gateway.pages.sessions import Session
from gateway.pages.staff.change import StaffChange
from gateway.pages.staff.context import StaffPageContext
from gateway.pages.staff.credentials import SiteCredentials
from gateway.pages.staff.lists import StaffLists
from gateway.pages.staff.sign_in import HOME, PAGES_CLIENT, StaffSignIn
from gateway.web.frame import Frame, Tab
from gateway.web.requests import BadRequest, language_of, parse_parameters, rate_key, read_form
from gateway.web.responses import see_other

_PATH = re.compile(
    r"/staff(?:/(?P<page>waiting|history|connections|sign-in|sign-out|callback)"
    r"|/changes/(?P<change>[A-Za-z0-9]{1,64})(?:/(?P<part>undo|files/[0-9]{1,5}))?"
    r"|/sites/(?P<site>[a-z0-9-]+)/(?P<step>connect|enrol|report))?"
)
_TYPED = ("comment", "q", "login", "password")
_TABS = {
    "sites": (_("My sites"), ""),
    "waiting": (_("Waiting"), "/waiting"),
    "history": (_("History"), "/history"),
    "connections": (_("My connections"), "/connections"),
}


class StaffPages:
    def __init__(
        self,
        fleet: Fleet,
        staff: Staff,
        history: History,
        revocation: Revocation,
        sign_in: StaffSignIn,
        lists: StaffLists,
        change: StaffChange,
        credentials: SiteCredentials,
    ) -> None:
        self._fleet = fleet
        self._connections = staff.connections
        self._history = history
        self._revocation = revocation
        self._sign_in = sign_in
        self._lists = lists
        self._change = change
        self._credentials = credentials
        self._requests = Windows()

    async def handle(self, request: web.BaseRequest, path: str) -> web.Response | None:
        if (route := _PATH.fullmatch(path)) is None:
            return None
        if request.method not in ("GET", "POST"):
            return web.Response(status=405, headers={"Allow": "GET, POST"})
        language = language_of(request, self._fleet.usual_language)
        try:
            return await self._answer(request, route, language)
        except BadRequest as error:
            return Problem("bad_form", error.status, error.message).response(language)
        except Problem as problem:
            return problem.response(language)

    async def _answer(self, request: web.BaseRequest, route: re.Match[str], language: str) -> web.Response:
        config, name, is_post = self._fleet.config, route["page"], request.method == "POST"
        if (name, is_post) == ("sign-in", False) and "client_id" in request.query:  # A reloaded consent page.
            return see_other(f"{self._fleet.hub.path('authorize')}?{request.rel_url.raw_query_string}")
        if (name, is_post) in (("sign-in", False), ("sign-out", False), ("callback", True)):
            return see_other(HOME)
        if name in ("sign-in", "callback"):
            if wait := self._requests.hit(rate_key(request, config.trusted_proxies), config.oauth.rate_limit):
                raise Problem("rate_limited", 429, retry_after=wait)
            return await (self._sign_in.submit if is_post else self._sign_in.back_from_provider)(request)
        try:
            if (session := self._sign_in.cookie.read(request)) is None:
                raise Unauthorized
            connection = await self._connections.load(session.grant_id)
            if connection.record.client_id != PAGES_CLIENT:
                raise Unauthorized
            return await self._for_member(request, route, language, session, connection)
        except Unauthorized:
            target = HOME if name == "sign-out" else route[0].removesuffix(f"/{route['part']}")
            return await self._sign_in.for_pages(
                request, target, Problem("signed_out", 403) if is_post else None
            )

    async def _for_member(
        self,
        request: web.BaseRequest,
        route: re.Match[str],
        language: str,
        session: Session,
        connection: Connection,
    ) -> web.Response:
        form = await read_form(request, _TYPED) if request.method == "POST" else None
        if form is not None and not session.sent(request, form):
            raise Problem("foreign_form", 403)
        if route["page"] == "sign-out":
            await self._revocation.end([connection.record], "signed_out")
            response = see_other(HOME)
            self._sign_in.cookie.clear(response)
            return response
        if wait := self._requests.hit(connection.record.id, self._fleet.config.defaults.rate_limit):
            raise Problem("rate_limited", 429, retry_after=wait)
        try:
            connection = await self._connections.confirmed(connection)
        except Forbidden:  # The sign-in site's role gate.
            raise Unauthorized from None
        except GatewayError as error:
            raise Problem("staff_provider_failed", 502, error.message) from None
        current = route["page"] or ("" if route["change"] or route["site"] else "sites")
        context = await self._visitor(connection, session, language, current)
        try:
            return await self._page(request, context, route, form)
        except Problem as problem:
            return context.refusal(problem)

    async def _page(
        self,
        request: web.BaseRequest,
        context: StaffPageContext,
        route: re.Match[str],
        form: MultiDict[str] | None,
    ) -> web.Response:
        if route["change"]:
            return await self._change.handle(context, route["change"], route["part"], form)
        if route["step"] == "report":
            query = parse_parameters(request.rel_url.raw_query_string)
            return await self._change.report(context, context.site(route["site"]), query)
        if route["site"]:
            return await self._credentials.handle(
                request, context, context.site(route["site"]), route["step"], form
            )
        if route["page"] == "connections":
            return await self._lists.connections(context, form)
        query = parse_parameters(request.rel_url.raw_query_string, _TYPED)
        if route["page"]:
            return await self._lists.changes(context, query, waiting=route["page"] == "waiting")
        return await self._lists.sites(context, query)

    async def _visitor(
        self, connection: Connection, session: Session, language: str, current: str
    ) -> StaffPageContext:
        sites = self._connections.sites_of(connection)
        waiting = await self._history.count_by_site(across_sites.scope(connection, sites, to_decide=True))
        tabs = [
            Tab(
                translated(label, language),
                HOME + path,
                name == current,
                sum(waiting.values()) if name == "waiting" else 0,
            )
            for name, (label, path) in _TABS.items()
        ]
        frame = Frame(
            translated(_("Staff"), language),
            tabs,
            connection.member.display_name,
            f"{HOME}/sign-out",
            session.form_token,
        )
        return StaffPageContext(connection, sites, frame, language)
