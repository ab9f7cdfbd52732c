"""The console's pages."""

from dataclasses import dataclass

from aiohttp import web

from gateway.access.fleet import Fleet
from gateway.access.people import People
from gateway.access.revocation import Revocation
from gateway.access.staff.trouble import Troubles
from gateway.changes import history
from gateway.config.watching import ConfigWatcher
from gateway.gate.claims import Claims
from gateway.ops import companion_zip
from gateway.ops.health import Health
from gateway.ops.overview import overview
from gateway.ops.trail import Activity, Filter
from gateway.pages.console.changes import ChangePages
from gateway.pages.console.context import ConsolePageContext
from gateway.pages.console.plugins import PluginPages
from gateway.store import site_checks
from gateway.store.abilities import KnownAbility
from gateway.store.audit import Position
from gateway.store.store import Store
from gateway.web import paging
from gateway.web.paging import Page
from gateway.web.requests import BadRequest
from gateway.wordpress.site import Site

_PATIENCE = 0.15
FIRST_TEMPLATES = (
    "base.html",
    "frame.html",
    "lists.html",
    *(f"console/{each}.html" for each in ("base", "parts", "overview")),
)
_ON_SITE_PAGE = 10


@dataclass
class Pages:
    fleet: Fleet
    health: Health
    trail: Activity
    directory: People
    revocation: Revocation
    changes: ChangePages
    plugins: PluginPages
    claims: Claims
    troubles: Troubles
    store: Store
    watcher: ConfigWatcher | None = None

    async def overview(self, context: ConsolePageContext) -> web.Response:
        sites = list(self.fleet.configured.values())
        hours = await self.trail.last_day(None)
        undeleted = await self.revocation.undeleted()
        trouble = await self.troubles.find()
        open_changes = await self.changes.needing_attention()
        faulty = [self.fleet.serving(*each) for each in await self.store.read(site_checks.with_problems)]
        await self.health.refresh(sites, _PATIENCE if len(sites) <= paging.SIZE else 0)
        shown = overview(sites, self.health, context.query)
        return context.page(
            "overview.html",
            script="follow-checks.js",
            trouble=trouble,
            overview=shown,
            connected=await self.directory.active_by_site([row.site.id for row in shown.page.rows]),
            connectors=self.fleet.connectors,
            hours=hours,
            undeleted=len(undeleted),
            open_changes=open_changes,
            changed_abilities=await self._changed_abilities(None),
            unnotified=[site for site in sites if site.failing_channels()],
            faulty=list(filter(None, faulty)),
            watcher=self.watcher,
        )

    async def site(self, context: ConsolePageContext, site_id: str) -> web.Response:
        site = site_named(self.fleet, site_id)
        await self.health.refresh([site], 0 if self.health.of(site).is_checking else _PATIENCE)
        people, total = await self.directory.page("", site.id, 0, _ON_SITE_PAGE)
        return context.page(
            "site.html",
            site=site,
            health=self.health.of(site),
            connectors=self.fleet.connectors(site),
            changes=await self.changes.listed(history.Filter([site.id]), _ON_SITE_PAGE),
            open_changes=await self.changes.needing_attention(site.id),
            changed_abilities=await self._changed_abilities(site.id),
            trouble=await self.troubles.find(site.id),
            check=await self.store.read(site_checks.latest, site.id, site.url),
            newest_companion=companion_zip.version(),
            inventory=await self.plugins.of(site),
            months=self.changes.reports.months(),
            people=Page(people, 1, total, _ON_SITE_PAGE),
            entries=await self.trail.newest(Filter(site.id), None, _ON_SITE_PAGE),
            hours=await self.trail.last_day(site.id),
            undeleted=len(await self.revocation.undeleted(site.id)),
        )

    async def companion(self, _: ConsolePageContext) -> web.Response:
        saved_as = f'attachment; filename="{companion_zip.FOLDER}.zip"'
        headers = {"Content-Type": "application/zip", "Content-Disposition": saved_as}
        return web.Response(body=companion_zip.build(), headers=headers)

    async def report(self, context: ConsolePageContext, site_id: str) -> web.Response:
        return await self.changes.report(context, site_named(self.fleet, site_id))

    async def activity(self, context: ConsolePageContext) -> web.Response:
        wanted = Filter(
            context.text("site"), context.text("user"), *context.period(), writes="writes" in context.query
        )
        entries = await self.trail.newest(wanted, _position(context.text("before")), paging.SIZE + 1)
        last = entries[paging.SIZE - 1] if len(entries) > paging.SIZE else None
        older = f"{last.at!r} {last.id}" if last else None
        return context.page("activity.html", entries=entries[: paging.SIZE], older=older)

    async def people(self, context: ConsolePageContext) -> web.Response:
        number = paging.number_in(context.query)
        people, total = await self.directory.page(
            context.text("q") or "", context.text("site"), (number - 1) * paging.SIZE, paging.SIZE
        )
        return context.page("people.html", people=Page(people, number, total))

    async def passwords(self, context: ConsolePageContext) -> web.Response:
        undeleted = await self.revocation.undeleted(context.text("site"))
        return context.page("passwords.html", undeleted=Page.of(undeleted, context.query))

    async def accounts(self, context: ConsolePageContext) -> web.Response:
        trouble = await self.troubles.find(context.text("site"))
        return context.page(
            "accounts.html",
            unenrolled=trouble.unenrolled,
            unsettled=Page.of(trouble.unsettled, context.query),
            public_url=self.fleet.hub.url,
        )

    async def abilities(self, context: ConsolePageContext) -> web.Response:
        changed = await self._changed_abilities(context.text("site"))
        return context.page("abilities.html", changed=Page.of(changed, context.query))

    async def _changed_abilities(self, site_id: str | None) -> list[KnownAbility]:
        changed = [
            each for each in await self.claims.unconfirmed(site_id) if each.site_id in self.fleet.configured
        ]
        return sorted(changed, key=lambda each: not each.is_doubted)


def site_named(fleet: Fleet, site_id: str) -> Site:
    if site_id not in fleet.configured:
        raise BadRequest("There is no such site.", 404)
    return fleet.configured[site_id]


def _position(typed: str | None) -> Position | None:
    if typed is None:
        return None
    at, _, entry_id = typed.partition(" ")
    try:
        return float(at), entry_id
    except ValueError:
        raise BadRequest("`before` is not a position in the trail.") from None
