"""One change or a report, seen through the member's own account on its site."""

from collections.abc import Awaitable, Callable

from aiohttp import web
from multidict import MultiDict

from gateway.access.grants import Unauthorized
from gateway.access.roles import RoleGate
from gateway.access.staff.acting import Acting, NeedsAccount
from gateway.changes.history import History
from gateway.changes.records import NONE
from gateway.common.errors import Forbidden, GatewayError, NotFound
from gateway.gate.gate import Gate
from gateway.oauth.problems import Problem
from gateway.pages.changes import ChangePages
from gateway.pages.report import ReportPage
from gateway.pages.staff.sign_in import HOME
from gateway.pages.staff.visitor import Visitor
from gateway.pages.viewer import Viewer
from gateway.web.responses import see_other
from gateway.wordpress.failures import LoginRefused
from gateway.wordpress.site import Site

Show = Callable[[Viewer], Awaitable[web.Response]]


class StaffChange:
    def __init__(
        self,
        acting: Acting,
        roles: RoleGate,
        gate: Gate,
        history: History,
        pages: ChangePages,
        report: ReportPage,
    ) -> None:
        self._acting = acting
        self._roles = roles
        self._gate = gate
        self._history = history
        self._pages = pages
        self._report = report

    async def handle(
        self, visitor: Visitor, change_id: str, part: str | None, form: MultiDict[str] | None
    ) -> web.Response:
        try:
            site = visitor.site((await self._history.load_for(None, change_id, NONE)).site_id)
        except NotFound:
            raise Problem("staff_not_found", 404) from None
        return await self._as_member(
            visitor, site, lambda viewer: self._pages.handle(viewer, change_id, part, form)
        )

    async def report(self, visitor: Visitor, site: Site, query: MultiDict[str]) -> web.Response:
        return await self._as_member(visitor, site, lambda viewer: self._report.show(viewer, query))

    async def _as_member(self, visitor: Visitor, site: Site, show: Show) -> web.Response:
        try:
            return await self._on_site(visitor, site, show)
        except NeedsAccount as error:
            return see_other(error.connect_url)
        except Forbidden as error:
            raise Problem("not_allowed", 403, error.message) from None
        except GatewayError as error:
            raise Problem.of(error, site) from None

    async def _on_site(self, visitor: Visitor, site: Site, show: Show) -> web.Response:
        grant = await self._acting.grant(visitor.connection, site)
        try:
            await self._roles.admit(grant, site)
            viewer = Viewer(
                self._gate.caller(grant, site, ""), visitor.frame, HOME, own_language=visitor.language
            )
            return await show(viewer)
        except (Unauthorized, LoginRefused):
            raise await self._acting.explain_refusal(visitor.connection, site, grant) from None
