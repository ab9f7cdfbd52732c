"""A site's portal: its pages, and who may have them."""

from aiohttp import web

from gateway.access.fleet import Fleet
from gateway.access.grants import Grant, Grants, Unauthorized
from gateway.access.levels import is_reviewer, level_of
from gateway.access.revocation import Revocation
from gateway.access.roles import RoleGate
from gateway.common.errors import GatewayError
from gateway.common.translation import _
from gateway.gate.gate import Gate
from gateway.oauth.problems import Problem
from gateway.pages.area import SITE, Area, Visit, get_and_post
from gateway.pages.changes import ChangePages, is_rejection
from gateway.pages.connections import ConnectionsPage
from gateway.pages.context import SitePageContext
from gateway.pages.portal_sign_in import PortalSignIn
from gateway.pages.report import ReportPage
from gateway.pages.sessions import Session
from gateway.store.grants import PORTAL
from gateway.wordpress.site import Site


class Portal(Area[Grant, SitePageContext]):
    tabs = {
        "waiting": (_("Waiting"), ""),
        "history": (_("History"), "/history"),
        "report": (_("Report"), "/report"),
        "connections": (_("My connections"), "/connections"),
    }

    def __init__(
        self,
        sign_in: PortalSignIn,
        revocation: Revocation,
        fleet: Fleet,
        active_grants: Grants,
        roles: RoleGate,
        gate: Gate,
        changes: ChangePages,
        report: ReportPage,
    ) -> None:
        super().__init__(sign_in, revocation)
        self._site = sign_in.site
        self._fleet = fleet
        self._active_grants = active_grants
        self._roles = roles
        self._gate = gate
        self._connections = ConnectionsPage(revocation, active_grants)
        self._changes = changes
        self._report = report

    def routes(self) -> list[web.RouteDef]:
        home = f"/sites/{SITE}/portal"
        return [
            web.get(home, self._page(self._list, "waiting")),
            web.get(f"{home}/history", self._page(self._list, "history")),
            web.get(f"{home}/report", self._page(self._show_report, "report")),
            *get_and_post(f"{home}/connections", self._page(self._own_connections, "connections")),
            *self._change_routes(f"/sites/{SITE}", self._change),
            *self._session_routes(home),
        ]

    async def _list(self, context: SitePageContext, visit: Visit) -> web.Response:
        return await self._changes.list(context, visit.query, waiting=visit.tab == "waiting")

    async def _change(self, context: SitePageContext, visit: Visit) -> web.Response:
        return await self._changes.handle(context, visit)

    async def _show_report(self, context: SitePageContext, visit: Visit) -> web.Response:
        return await self._report.show(context, visit.query)

    async def _own_connections(self, context: SitePageContext, visit: Visit) -> web.Response:
        if visit.form is None:
            return await self._connections.show(context)
        return await self._connections.end(context, visit.form)

    def _language(self, request: web.BaseRequest) -> str:
        return self._site(request).config.language

    def _names(self, request: web.BaseRequest, person: Grant) -> tuple[str, str]:
        return self._site(request).name, person.record.login

    async def _person(self, request: web.BaseRequest, session: Session) -> Grant:
        await self._active_grants.sync()
        site, grant = self._site(request), await self._active_grants.load(session.grant_id)
        if grant is None or self._fleet.is_blocked(grant.record.login, grant.email):
            raise Unauthorized
        record = grant.record
        holds = (record.kind, record.site_id, record.site_url) == (PORTAL, site.id, site.url)
        if not holds or await self._active_grants.has_lapsed(record.id):
            raise Unauthorized
        return grant

    async def _context(self, visit: Visit, person: Grant) -> SitePageContext:
        site = self._site(visit.request)
        if wait := person.window.hit(site.config.rate_limit):
            raise Problem("rate_limited", 429, retry_after=wait)
        # Ending one's own connections must work without a role, and while the site is down.
        needs_role = visit.tab != "connections"
        problem = await self._check_role(person, site, now=needs_role and visit.form is not None)
        if problem and needs_role and not (is_rejection(visit) and problem.key != "role_lost"):
            raise problem
        caller = self._gate.caller(person, site, "")
        frame = self._frame(visit, person, 0 if problem else await self._changes.count_waiting(caller))
        return SitePageContext(caller, frame, f"/sites/{site.id}", site_answers=problem is None)

    async def _check_role(self, grant: Grant, site: Site, now: bool) -> Problem | None:
        try:
            if now or not grant.has_fresh_roles(site):
                await self._roles.refresh(grant, site)
        except GatewayError as error:
            return Problem.of(error, site)
        if level_of(site.config, grant.roles) is None and not is_reviewer(site.config, grant.roles):
            allowed = dict.fromkeys((*site.config.allowed_roles, *site.config.reviewers))
            return Problem.of_role("role_lost", site, grant.roles, allowed)
        return None
