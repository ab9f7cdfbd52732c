"""A person's own connections to a site, and ending them."""

from typing import NamedTuple

from aiohttp import web
from multidict import MultiDict

from gateway.access.grants import Grants
from gateway.access.levels import level_of
from gateway.access.revocation import Revocation
from gateway.common import clock
from gateway.common.levels import Level
from gateway.oauth.problems import Problem
from gateway.pages.context import SitePageContext
from gateway.store.grants import PORTAL, SITE, StoredGrant
from gateway.web.responses import see_other


class Row(NamedTuple):
    """For templates/portal/connections.html."""

    grant: StoredGrant
    level: str  # Empty for a browser.
    open_changes: int
    has_lapsed: bool


class ConnectionsPage:
    def __init__(self, revocation: Revocation, active_grants: Grants) -> None:
        self._active_grants = active_grants
        self._revocation = revocation

    async def show(self, context: SitePageContext, problem: Problem | None = None) -> web.Response:
        caller = context.caller
        widest = level_of(caller.site.config, caller.grant.roles) or Level.READ
        listed = await rows_of(self._revocation, await self._others(context), widest, PORTAL)
        status = problem.status if problem else 200
        return await context.page("portal/connections.html", status, connections=listed, problem=problem)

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


async def rows_of(
    revocation: Revocation, own: list[StoredGrant], widest: Level, pages_client: str
) -> list[Row]:
    """`widest` is the level that the config leaves the person. A browser's grant has `pages_client` as its client."""
    counts = await revocation.open_changes(own)
    return [
        Row(
            grant,
            "" if grant.client_id == pages_client else str(min(grant.level, widest)),
            counts[grant.id],
            grant.expires_at <= clock.now(),
        )
        for grant in own
    ]


async def end_chosen(revocation: Revocation, own: list[StoredGrant], form: MultiDict[str]) -> Problem | None:
    """Acts on a form of templates/portal/connections.html. It ends none but the person's `own`."""
    chosen = [grant for grant in own if grant.id == form.get("grant")]
    open_changes = (await revocation.open_changes(chosen)).total()
    if open_changes and form.get("told") != str(open_changes):
        return Problem("changes_opened", 409)
    if left := await revocation.end(chosen, "revoked_by_user"):
        return Problem("password_stays", 200, left[0].problem, {"name": left[0].password})
    return None
