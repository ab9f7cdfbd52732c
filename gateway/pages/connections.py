"""A person's own connections to a site, and ending them."""

from aiohttp import web
from multidict import MultiDict

from gateway.access.grants import Grants
from gateway.access.levels import level_of
from gateway.access.revocation import Revocation
from gateway.common.levels import Level
from gateway.oauth.problems import Problem
from gateway.pages.context import SitePageContext
from gateway.store.grants import PORTAL, SITE, StoredGrant
from gateway.web.responses import see_other


class ConnectionsPage:
    def __init__(self, revocation: Revocation, active_grants: Grants) -> None:
        self._active_grants = active_grants
        self._revocation = revocation

    async def show(self, context: SitePageContext, problem: Problem | None = None) -> web.Response:
        caller = context.caller
        widest = level_of(caller.site.config, caller.grant.roles) or Level.READ
        listed = [
            (grant, "" if grant.kind == PORTAL else str(min(grant.level, widest)))
            for grant in await self._others(context)
        ]
        return await context.page("portal/connections.html", connections=listed, problem=problem)

    async def end(self, context: SitePageContext, form: MultiDict[str]) -> web.Response:
        problem = await end_chosen(self._revocation, await self._others(context), form)
        await self._active_grants.sync()
        return (
            await self.show(context, problem) if problem else see_other(f"{context.base}/portal/connections")
        )

    async def _others(self, context: SitePageContext) -> list[StoredGrant]:
        """The person's clients, and their other browsers."""
        own = context.caller.grant.record
        found = await self._revocation.of_same_user(own, (SITE, PORTAL))
        return [grant for grant in found if grant.redeemed and grant.id != own.id]


async def end_chosen(revocation: Revocation, own: list[StoredGrant], form: MultiDict[str]) -> Problem | None:
    """Acts on a form of templates/portal/connections.html. It ends none but the person's `own`."""
    chosen = [grant for grant in own if grant.id == form.get("grant")]
    if left := await revocation.end(chosen, "revoked_by_user"):
        return Problem("password_stays", 200, left[0].problem, {"name": left[0].password})
    return None
