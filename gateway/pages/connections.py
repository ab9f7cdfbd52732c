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


class Connections:
    def __init__(self, revocation: Revocation, live: Grants) -> None:
        self._live = live
        self._revocation = revocation

    async def show(self, viewer: Viewer, problem: Problem | None = None) -> web.Response:
        caller = viewer.caller
        widest = level_of(caller.site.config, caller.grant.roles) or Level.READ
        listed = [(grant, str(min(grant.level, widest))) for grant in await self._others(viewer)]
        return await viewer.page("portal/connections.html", connections=listed, problem=problem)

    async def end(self, viewer: Viewer, form: MultiDict[str]) -> web.Response:
        chosen = [grant for grant in await self._others(viewer) if grant.id == form.get("grant")]
        undeleted = await self._revocation.end(chosen, "revoked_by_user")
        await self._live.sync()
        for left in undeleted:
            return await self.show(
                viewer, Problem("password_stays", 200, left.problem, {"name": left.password})
            )
        return see_other(f"{viewer.base}/portal/connections")

    async def _others(self, viewer: Viewer) -> list[StoredGrant]:
        """The person's clients, and their other browsers."""
        own = viewer.caller.grant.record
        found = await self._revocation.of_same_user(own, (SITE, PORTAL))
        return [grant for grant in found if grant.redeemed and grant.id != own.id]
