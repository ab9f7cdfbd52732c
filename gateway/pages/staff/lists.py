"""A member's sites, changes and connections."""

from dataclasses import replace
from functools import partial

from aiohttp import web

from gateway.access.fleet import Fleet
from gateway.access.revocation import Revocation
from gateway.access.staff.services import Staff
from gateway.changes import across_sites
from gateway.changes.history import History
from gateway.changes.rollouts import Rollouts
from gateway.common.levels import Level
from gateway.oauth.problems import explained
from gateway.ops.health import Health
from gateway.pages import change_list
from gateway.pages.area import Visit
from gateway.pages.change_list import ChangeQuery, search_in
from gateway.pages.connections import end_chosen, rows_of
from gateway.pages.staff.context import StaffPageContext
from gateway.pages.staff.sign_in import HOME, PAGES_CLIENT
from gateway.tools.staff.fleet import matches
from gateway.web.paging import Page
from gateway.web.responses import see_other


class StaffLists:
    def __init__(
        self,
        fleet: Fleet,
        staff: Staff,
        history: History,
        health: Health,
        revocation: Revocation,
        rollouts: Rollouts,
    ) -> None:
        self._fleet = fleet
        self._staff = staff
        self._history = history
        self._health = health
        self._revocation = revocation
        self._rollouts = rollouts

    async def sites(self, context: StaffPageContext, visit: Visit) -> web.Response:
        search = search_in(visit.query)
        found = Page.of([site for site in context.sites if matches(site, search)], visit.query)
        shown = list(found.rows)
        await self._health.refresh(shown, 1)
        accounts = await self._staff.site_grants.accounts_of(context.connection)
        enrolled = await self._staff.enrolments.by_site()
        lapsed = (await self._staff.troubles.find()).unenrolled
        inventories = await self._staff.inventories.stored(shown)
        staff = self._fleet.config.staff
        rows = [
            {
                "site": site,
                "role": member.rules.role,
                "level": str(min(member.level, Level.READ if site.config.read_only else site.config.access)),
                "account": (account := accounts.grants.get(site.id)),
                "is_made": account
                and site.id in accounts.made
                and accounts.made[site.id].user_id == account.user_id,
                "is_enrolled": site.id in enrolled and site.id not in lapsed,
                "has_lapsed": site.id in lapsed,
                "is_sign_in": staff and staff.sign_in.site == site.id,
                "inventory": inventories.get(site.id),
                "health": self._health.of(site),
            }
            for site in shown
            if (member := context.connection.on(site))
        ]
        connector = self._fleet.hub.staff_connector
        return context.page(
            "staff/sites.html",
            rows=rows,
            found=found,
            query={"q": search},
            connector=connector,
            explained=explained,
        )

    async def changes(self, context: StaffPageContext, visit: Visit) -> web.Response:
        query, waiting = visit.query, visit.tab == "waiting"
        connection, asked, site_id = context.connection, ChangeQuery.of(query, waiting), query.get("site", "")
        sites = [context.site(site_id)] if site_id else context.sites
        wanted = replace(
            across_sites.scope(connection, sites, waiting), states=asked.states, query=asked.search
        )
        accounts = await self._staff.site_grants.accounts_of(connection)
        found, total = await across_sites.listed(
            self._history, connection, accounts, wanted, change_list.SIZE, asked.number
        )
        names = {site.id: site.config.name or site.id for site in sites}
        rollouts = await self._rollouts.open_for(connection) if waiting else []
        return context.page(
            "portal/list.html",
            base=HOME,
            site_names=names,
            rollouts=rollouts,
            **asked.values(found, total, site_id),
        )

    async def connections(self, context: StaffPageContext, visit: Visit) -> web.Response:
        form = visit.form
        beside, problem = partial(self._staff.connections.beside, context.connection), None
        if form is not None and not (problem := await end_chosen(self._revocation, await beside(), form)):
            return see_other(f"{HOME}/connections")
        widest = max(rules.access for rules in context.connection.rules)
        listed = await rows_of(self._revocation, await beside(), widest, PAGES_CLIENT)
        return context.page("portal/connections.html", problem, base=HOME, connections=listed)
