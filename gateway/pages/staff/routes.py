"""The pages under /staff, and who may have them."""

from aiohttp import web

from gateway.access.fleet import Fleet
from gateway.access.grants import Unauthorized
from gateway.access.revocation import Revocation
from gateway.access.staff.connections import Connection
from gateway.access.staff.services import Staff
from gateway.changes import across_sites
from gateway.changes.history import History
from gateway.changes.rollouts import Rollouts
from gateway.common.errors import Forbidden, GatewayError
from gateway.common.rates import Windows
from gateway.common.translation import _, translated
from gateway.oauth.problems import Problem
from gateway.pages.area import SITE, Area, Visit, get_and_post
from gateway.pages.sessions import Session
from gateway.pages.staff.change import StaffChange
from gateway.pages.staff.context import StaffPageContext
from gateway.pages.staff.credentials import SiteCredentials
from gateway.pages.staff.lists import StaffLists
from gateway.pages.staff.rollout import RolloutPage
from gateway.pages.staff.sign_in import HOME, PAGES_CLIENT, StaffSignIn
from gateway.store.rollouts import RolloutState
from gateway.web.requests import language_of


class StaffPages(Area[Connection, StaffPageContext]):
    tabs = {
        "sites": (_("My sites"), ""),
        "waiting": (_("Waiting"), "/waiting"),
        "history": (_("History"), "/history"),
        "connections": (_("My connections"), "/connections"),
    }

    def __init__(
        self,
        fleet: Fleet,
        staff: Staff,
        history: History,
        revocation: Revocation,
        sign_in: StaffSignIn,
        rollouts: Rollouts,
        lists: StaffLists,
        change: StaffChange,
        rollout: RolloutPage,
        credentials: SiteCredentials,
    ) -> None:
        super().__init__(sign_in, revocation)
        self._fleet = fleet
        self._connections = staff.connections
        self._history = history
        self._back_from_provider = sign_in.back_from_provider
        self._lists = lists
        self._change = change
        self._rollouts = rollouts
        self._rollout = rollout
        self._credentials = credentials
        self._requests = Windows()

    def routes(self) -> list[web.RouteDef]:
        site = f"{HOME}/sites/{SITE}"
        return [
            web.get(HOME, self._page(self._lists.sites, "sites")),
            web.get(f"{HOME}/waiting", self._page(self._lists.changes, "waiting")),
            web.get(f"{HOME}/history", self._page(self._lists.changes, "history")),
            *get_and_post(f"{HOME}/connections", self._page(self._lists.connections, "connections")),
            *get_and_post(site + "/{step:connect|enrol}", self._page(self._credentials.handle)),
            web.get(f"{site}/report", self._page(self._change.report)),
            *self._change_routes(HOME, self._change.handle),
            *get_and_post(HOME + "/rollouts/{rollout:[a-z0-9]{1,64}}", self._page(self._rollout.handle)),
            *self._session_routes(HOME),
            # A HEAD would use up the sign-in.
            web.get(f"{HOME}/callback", self._public(self._back_from_provider), allow_head=False),
        ]

    def _language(self, request: web.BaseRequest) -> str:
        if self._fleet.config.staff is None:
            raise web.HTTPNotFound
        return language_of(request, self._fleet.usual_language)

    def _names(self, request: web.BaseRequest, person: Connection) -> tuple[str, str]:
        return translated(_("Staff"), self._language(request)), person.member.display_name

    async def _person(self, request: web.BaseRequest, session: Session) -> Connection:
        connection = await self._connections.load(session.grant_id)
        if connection.record.client_id != PAGES_CLIENT:
            raise Unauthorized
        return connection

    async def _context(self, visit: Visit, person: Connection) -> StaffPageContext:
        if wait := self._requests.hit(person.record.id, self._fleet.config.defaults.rate_limit):
            raise Problem("rate_limited", 429, retry_after=wait)
        try:
            connection = await self._connections.confirmed(person)
        except Forbidden:  # The sign-in site's role gate.
            site = self._fleet.serving(person.record.site_id, person.record.site_url)
            if site is None or person.sign_in is None:
                raise Unauthorized from None
            raise Problem.of_role(
                "role_lost", site, person.sign_in.roles, site.config.allowed_roles
            ) from None
        except GatewayError as error:
            raise Problem("staff_provider_failed", 502, error.message) from None
        sites = self._connections.sites_of(connection)
        waiting = await self._history.count_by_site(across_sites.scope(connection, sites, to_decide=True))
        states = [each.state for each in await self._rollouts.open_for(connection)]
        halted = states.count(RolloutState.WAITING) + states.count(RolloutState.STOPPED)
        frame = self._frame(visit, connection, sum(waiting.values()) + halted)
        return StaffPageContext(connection, sites, frame, visit.language)
