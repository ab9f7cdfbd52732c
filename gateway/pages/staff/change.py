"""One change or a report, seen through the member's own account on its site."""

from collections.abc import Awaitable, Callable

from aiohttp import web

from gateway.access.grants import Unauthorized
from gateway.access.roles import RoleGate
from gateway.access.staff.site_grants import NeedsAccount, SiteGrants
from gateway.changes.history import History
from gateway.changes.records import NONE
from gateway.common.errors import Forbidden, GatewayError, NotFound
from gateway.gate.gate import Gate
from gateway.oauth.problems import Problem
from gateway.pages.area import Visit
from gateway.pages.changes import ChangePages, is_rejection
from gateway.pages.context import SitePageContext
from gateway.pages.report import ReportPage
from gateway.pages.staff.context import StaffPageContext
from gateway.pages.staff.sign_in import HOME
from gateway.web.responses import see_other
from gateway.wordpress.failures import LoginRefused
from gateway.wordpress.site import Site

Show = Callable[[SitePageContext], Awaitable[web.Response]]


class StaffChange:
    def __init__(
        self,
        site_grants: SiteGrants,
        roles: RoleGate,
        gate: Gate,
        history: History,
        pages: ChangePages,
        report: ReportPage,
    ) -> None:
        self._site_grants = site_grants
        self._roles = roles
        self._gate = gate
        self._history = history
        self._pages = pages
        self._report = report

    async def handle(self, staff_context: StaffPageContext, visit: Visit) -> web.Response:
        change_id = visit.path["change"]
        try:
            site = staff_context.site((await self._history.load_for(None, change_id, NONE)).site_id)
        except NotFound:
            raise Problem("staff_not_found", 404) from None
        return await self._as_member(
            staff_context, site, lambda context: self._pages.handle(context, visit), is_rejection(visit)
        )

    async def report(self, staff_context: StaffPageContext, visit: Visit) -> web.Response:
        site, query = staff_context.site(visit.path["site"]), visit.query
        return await self._as_member(staff_context, site, lambda context: self._report.show(context, query))

    async def _as_member(
        self, staff_context: StaffPageContext, site: Site, show: Show, works_offline: bool = False
    ) -> web.Response:
        try:
            return await self._on_site(staff_context, site, show, works_offline)
        except NeedsAccount as error:
            return see_other(error.connect_url)
        except Forbidden as error:
            raise Problem("not_allowed", 403, error.message) from None
        except GatewayError as error:
            raise Problem.of(error, site) from None

    async def _on_site(
        self, staff_context: StaffPageContext, site: Site, show: Show, works_offline: bool
    ) -> web.Response:
        grant = await self._site_grants.grant(staff_context.connection, site)
        try:
            outage = await (self._roles.admit_offline if works_offline else self._roles.admit)(grant, site)
            context = SitePageContext(
                self._gate.caller(grant, site, ""),
                staff_context.frame,
                HOME,
                site_answers=outage is None,
                own_language=staff_context.language,
            )
            return await show(context)
        except (Unauthorized, LoginRefused):
            raise await self._site_grants.explain_refusal(staff_context.connection, site, grant) from None
