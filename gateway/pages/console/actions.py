"""What an operator can do from the console. None of it acts in a user's name."""

from dataclasses import dataclass

from aiohttp import web

from gateway.access.fleet import Fleet
from gateway.access.people import People
from gateway.access.revocation import Revocation
from gateway.gate.claims import Claims
from gateway.ops.health import Health
from gateway.pages.console.context import ConsolePageContext
from gateway.pages.console.pages import site_named
from gateway.store.grants import StoredGrant
from gateway.web.requests import BadRequest
from gateway.web.responses import see_other

_PATIENCE = 3


@dataclass
class Actions:
    fleet: Fleet
    health: Health
    directory: People
    revocation: Revocation
    claims: Claims

    async def check(self, context: ConsolePageContext) -> web.Response:
        site_id = context.text("site")
        sites = [site_named(self.fleet, site_id)] if site_id else self.fleet.enabled.values()
        await self.health.refresh(sites, _PATIENCE, max_age=0)
        return see_other(f"/sites/{site_id}" if site_id else "/")

    async def confirm_revocation(self, context: ConsolePageContext) -> web.Response:
        chosen = await self._chosen(context)
        return context.page(
            "revoke.html", grants=chosen, open_changes=await self.revocation.open_changes(chosen)
        )

    async def revoke(self, context: ConsolePageContext) -> web.Response:
        ended = await self._chosen(context)
        undeleted = await self.revocation.end(ended, "revoked_by_operator")
        return context.page("revoked.html", ended=len(ended), undeleted=undeleted)

    async def confirm_ability(self, context: ConsolePageContext) -> web.Response:
        site_id, name, rev = (context.query.get(key, "") for key in ("site", "ability", "rev"))
        if not await self.claims.confirm(site_id, name, rev):
            raise BadRequest("Nothing was confirmed, as the ability has changed again. Reload its page.", 409)
        return see_other("/abilities")

    async def retry_passwords(self, _: ConsolePageContext) -> web.Response:
        await self.revocation.retry_soon(_PATIENCE)
        return see_other("/passwords")

    async def _chosen(self, context: ConsolePageContext) -> list[StoredGrant]:
        if person := context.text("person"):
            return await self.directory.of_person(person)
        return await self.directory.by_id(context.text("grant") or "")
