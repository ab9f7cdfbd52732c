"""A site's portal: which page a request asks for, and whether this person may have it."""

import re

from aiohttp import web
from multidict import MultiDict

from gateway.access.grants import Grant, Unauthorized
from gateway.access.levels import is_reviewer, level_of
from gateway.access.roles import RoleGate
from gateway.common.errors import GatewayError
from gateway.common.translation import _, translated
from gateway.gate.gate import Gate
from gateway.oauth.problems import Problem
from gateway.pages.changes import TYPED_FIELDS, ChangePages
from gateway.pages.connections import ConnectionsPage
from gateway.pages.context import SitePageContext
from gateway.pages.portal_sign_in import PortalSignIn
from gateway.pages.report import ReportPage
from gateway.pages.sessions import Session
from gateway.web.frame import Frame, Tab
from gateway.web.requests import BadRequest, parse_parameters, read_form
from gateway.web.responses import see_other
from gateway.wordpress.failures import LoginRefused
from gateway.wordpress.site import Site

PATH = re.compile(
    r"/sites/(?P<site>[a-z0-9-]+)/(?:portal(?:/(?P<page>history|report|connections|sign-in|sign-out))?"
    r"|changes/(?P<change>[A-Za-z0-9]{1,64})(?:/(?P<part>undo|files/[0-9]{1,5}))?)"
)
_TABS = {
    "waiting": (_("Waiting"), ""),
    "history": (_("History"), "/history"),
    "report": (_("Report"), "/report"),
    "connections": (_("My connections"), "/connections"),
}


class Portal:
    def __init__(
        self,
        sign_in: PortalSignIn,
        roles: RoleGate,
        gate: Gate,
        connections: ConnectionsPage,
        changes: ChangePages,
        report: ReportPage,
    ) -> None:
        self._sign_in = sign_in
        self._roles = roles
        self._gate = gate
        self._connections = connections
        self._changes = changes
        self._report = report

    async def handle(self, request: web.BaseRequest, site: Site, route: re.Match[str]) -> web.Response:
        if request.method not in ("GET", "POST"):
            return web.Response(status=405, headers={"Allow": "GET, POST"})
        try:
            return await self._answer(request, site, route)
        except BadRequest as error:
            return Problem("bad_form", error.status, error.message).response(site.config.language)
        except Problem as problem:
            return problem.response(site.config.language)

    async def _answer(self, request: web.BaseRequest, site: Site, route: re.Match[str]) -> web.Response:
        is_post, home = request.method == "POST", f"/sites/{site.id}/portal"
        if route["page"] in ("sign-in", "sign-out") and not is_post:
            return see_other(home)
        if route["page"] == "sign-in":
            return await self._sign_in.submit(request, site)
        try:
            if (signed_in := await self._sign_in.signed_in(request, site)) is None:
                raise Unauthorized
            return await self._for_person(request, site, route, *signed_in)
        except (Unauthorized, LoginRefused):
            target = home if route["page"] == "sign-out" else route[0].removesuffix(f"/{route['part']}")
            return await self._sign_in.ask(
                request, site, target, Problem("signed_out", 403) if is_post else None
            )

    async def _for_person(
        self, request: web.BaseRequest, site: Site, route: re.Match[str], session: Session, grant: Grant
    ) -> web.Response:
        name = route["page"] or ("" if route["change"] else "waiting")
        caller = self._gate.caller(grant, site, "")
        context = SitePageContext(caller, _frame(site, grant, session, name), f"/sites/{site.id}")
        form = await read_form(request, TYPED_FIELDS) if request.method == "POST" else None
        if form is not None and not session.sent(request, form):
            return context.refusal(Problem("foreign_form", 403))
        if name == "sign-out":
            return await self._sign_in.sign_out(grant, site)
        if wait := grant.window.hit(site.config.rate_limit):
            return context.refusal(Problem("rate_limited", 429, retry_after=wait))
        query = parse_parameters(request.rel_url.raw_query_string, TYPED_FIELDS)
        # Ending one's own connections must work without a role, and while the site is down.
        if problem := await self._check_role(grant, site, now=form is not None and name != "connections"):
            if name != "connections":
                return context.refusal(problem)
            context.site_answers = False
        else:
            context.frame = _frame(site, grant, session, name, await self._changes.count_waiting(caller))
        return await self._page(context, name, route, query, form)

    async def _page(
        self,
        context: SitePageContext,
        name: str,
        route: re.Match[str],
        query: MultiDict[str],
        form: MultiDict[str] | None,
    ) -> web.Response:
        if route["change"]:
            return await self._changes.handle(context, route["change"], route["part"], form)
        if name == "connections":
            return await (
                self._connections.show(context) if form is None else self._connections.end(context, form)
            )
        if name == "report":
            return await self._report.show(context, query)
        return await self._changes.list(context, query, waiting=name == "waiting")

    async def _check_role(self, grant: Grant, site: Site, now: bool) -> Problem | None:
        try:
            if now or not grant.has_fresh_roles(site):
                await self._roles.refresh(grant, site)
        except GatewayError as error:
            return Problem.of(error, site)
        if level_of(site.config, grant.roles) is None and not is_reviewer(site.config, grant.roles):
            return Problem("role_lost", 403)
        return None


def _frame(site: Site, grant: Grant, session: Session, current: str, waiting: int = 0) -> Frame:
    home = f"/sites/{site.id}/portal"
    tabs = [
        Tab(
            translated(label, site.config.language),
            home + path,
            name == current,
            waiting if name == "waiting" else 0,
        )
        for name, (label, path) in _TABS.items()
    ]
    return Frame(site.name, tabs, grant.record.login, f"{home}/sign-out", session.form_token)
