"""A member's sites, changes and connections."""

import re
from collections.abc import Callable
from dataclasses import replace
from urllib.parse import urlencode

from aiohttp import web
from multidict import MultiDict

from gateway.access.fleet import Fleet
from gateway.access.revocation import Revocation
from gateway.access.staff.services import Staff
from gateway.changes import across_sites
from gateway.changes.change import STATES
from gateway.changes.history import History
from gateway.common.levels import Level
from gateway.common.text import visible
from gateway.oauth.problems import Problem
from gateway.ops.health import Health
from gateway.pages.staff.sign_in import HOME, PAGES_CLIENT
from gateway.pages.staff.visitor import Visitor
from gateway.tools.staff.fleet import matches
from gateway.web.responses import see_other

_SITES_PER_PAGE, _CHANGES_PER_PAGE = 50, 25


class StaffLists:
    def __init__(
        self, fleet: Fleet, staff: Staff, history: History, health: Health, revocation: Revocation
    ) -> None:
        self._fleet = fleet
        self._staff = staff
        self._history = history
        self._health = health
        self._revocation = revocation

    async def sites(self, visitor: Visitor, query: MultiDict[str]) -> web.Response:
        search, number = visible(query.get("q", ""))[:200], _page_number(query)
        found = [site for site in visitor.sites if matches(site, search)]
        shown = found[(number - 1) * _SITES_PER_PAGE : number * _SITES_PER_PAGE]
        await self._health.refresh(shown, 1)
        held = await self._staff.acting.held(visitor.connection)
        enrolled, inventories = (
            await self._staff.enrolments.by_site(),
            await self._staff.inventories.stored(shown),
        )
        staff = self._fleet.config.staff
        rows = [
            {
                "site": site,
                "role": member.rules.role,
                "level": str(min(member.level, Level.READ if site.config.read_only else site.config.access)),
                "account": (account := held.grants.get(site.id)),
                "is_made": account and site.id in held.made and held.made[site.id].user_id == account.user_id,
                "is_enrolled": site.id in enrolled,
                "is_sign_in": staff and staff.sign_in.site == site.id,
                "inventory": inventories.get(site.id),
                "health": self._health.of(site),
            }
            for site in shown
            if (member := visitor.connection.on(site))
        ]
        link = _links(len(found), _SITES_PER_PAGE, q=search)
        return visitor.page(
            "staff/sites.html",
            rows=rows,
            search=search,
            connector=self._fleet.hub.staff_connector,
            before=link(number - 1),
            after=link(number + 1),
        )

    async def changes(self, visitor: Visitor, query: MultiDict[str], waiting: bool) -> web.Response:
        connection, number = visitor.connection, _page_number(query)
        search, state = visible(query.get("q", ""))[:200], query.get("state", "")
        state, site_id = state if state in STATES else "", query.get("site", "")
        sites = [visitor.site(site_id)] if site_id else visitor.sites
        wanted = across_sites.scope(connection, sites, waiting)
        if not waiting:
            wanted = replace(wanted, states=[state] if state else (), query=search)
        held = await self._staff.acting.held(connection)
        found, total = await across_sites.listed(
            self._history, connection, held, wanted, _CHANGES_PER_PAGE, number
        )
        link = _links(total, _CHANGES_PER_PAGE, q=search, state=state, site=site_id)
        return visitor.page(
            "portal/list.html",
            base=HOME,
            site_names={site.id: site.config.name or site.id for site in sites},
            only_site=site_id,
            waiting=waiting,
            found=found,
            search=search,
            state=state,
            states=STATES,
            newer=link(number - 1),
            older=link(number + 1),
        )

    async def connections(self, visitor: Visitor, form: MultiDict[str] | None) -> web.Response:
        others = await self._staff.connections.beside(visitor.connection)
        problem = None
        if form is not None:
            chosen = [grant for grant in others if grant.id == form.get("grant")]
            undeleted = await self._revocation.end(chosen, "revoked_by_user")
            if not undeleted:
                return see_other(f"{HOME}/connections")
            problem = Problem("password_stays", 200, undeleted[0].problem, {"name": undeleted[0].password})
            others = [grant for grant in others if grant not in chosen]
        return visitor.page("staff/connections.html", problem, connections=others, pages_client=PAGES_CLIENT)


def _page_number(query: MultiDict[str]) -> int:
    return int(query["page"]) if re.fullmatch(r"[1-9][0-9]{0,5}", query.get("page", "")) else 1


def _links(total: int, size: int, **kept: str) -> Callable[[int], str]:
    return lambda to: "?" + urlencode(kept | {"page": str(to)}) if to >= 1 and (to - 1) * size < total else ""
