"""A person's own connections to a site, and ending them."""

from aiohttp import web
from multidict import MultiDict

from gateway.access.grants import Grants
from gateway.access.levels import level_of
from gateway.access.revocation import Revocation
from gateway.common.levels import Level
from gateway.oauth.problems import Problem
from gateway.pages.viewer import Viewer
from gateway.store.grants import PORTAL, SITE, StoredGrant
from gateway.web.responses import see_other


class ConnectionsPage:
    def __init__(self, revocation: Revocation, live: Grants) -> None:
        self._live = live
        self._revocation = revocation

    async def show(self, viewer: Viewer, problem: Problem | None = None) -> web.Response:
        caller = viewer.caller
        widest = level_of(caller.site.config, caller.grant.roles) or Level.READ
        listed = [
            (grant, "" if grant.kind == PORTAL else str(min(grant.level, widest)))
            for grant in await self._others(viewer)
        ]
        return await viewer.page("portal/connections.html", connections=listed, problem=problem)

    async def end(self, viewer: Viewer, form: MultiDict[str]) -> web.Response:
        problem = await end_chosen(self._revocation, await self._others(viewer), form)
        await self._live.sync()
        return await self.show(viewer, problem) if problem else see_other(f"{viewer.base}/portal/connections")

    async def _others(self, viewer: Viewer) -> list[StoredGrant]:
        """The person's clients, and their other browsers."""
        own = viewer.caller.grant.record
        found = await self._revocation.of_same_user(own, (SITE, PORTAL))
        return [grant for grant in found if grant.redeemed and grant.id != own.id]


async def end_chosen(revocation: Revocation, own: list[StoredGrant], form: MultiDict[str]) -> Problem | None:
    """Acts on a form of templates/portal/connections.html. It ends none but the person's `own`."""
    chosen = [grant for grant in own if grant.id == form.get("grant")]
    if left := await revocation.end(chosen, "revoked_by_user"):
        return Problem("password_stays", 200, left[0].problem, {"name": left[0].password})
    return None
