"""Who makes a call, and with what."""

import contextlib
from collections.abc import Awaitable, Callable
from typing import TypeVar

from gateway.access.grants import Grant
from gateway.common.errors import Forbidden, GatewayError
from gateway.policy.rules import policy_for
from gateway.wordpress import facts
from gateway.wordpress.cache import PATIENCE, RefreshingCache
from gateway.wordpress.rest import RestClient
from gateway.wordpress.sessions import UserSession
from gateway.wordpress.site import Site

T = TypeVar("T")


class Caller:
    __slots__ = ("grant", "offline", "policy", "session", "site", "visit", "workspace")

    def __init__(self, grant: Grant, site: Site, workspace: UserSession, session: str) -> None:
        self.grant = grant
        self.site = site
        self.workspace = workspace
        self.session = session
        self.visit = RestClient(site, grant.login)
        self.policy = policy_for(site.config.abilities, site.config.read_only or grant.record.read_only)
        self.offline: GatewayError | None = None  # Why the role could not be refreshed.

    def own_visit(self, at_most: float | None = None) -> RestClient:
        """For work that others wait for too, and that so outlives this call's deadline."""
        return RestClient(self.site, self.grant.login, at_most)

    async def cached(
        self, name: str, load: Callable[["Caller"], Awaitable[T]], at_most: float | None = None
    ) -> T:
        cell: RefreshingCache[T] = self.workspace.caches[name]
        if cell.value is not None and cell.is_fresh:
            return cell.value
        if self.offline:
            if cell.value is None:
                raise self.offline
            return cell.value
        deadline = min(self.visit.deadline, self.site.deadline(at_most)) if at_most else self.visit.deadline
        return await cell.get(lambda: load(self), deadline)

    async def site_facts(self) -> tuple[str, frozenset[str]]:
        """The site's name and active components, as far as they can be had quickly."""
        name, components = "", frozenset[str]()
        with contextlib.suppress(GatewayError):
            name, components = await self.cached("components", _load_components, PATIENCE)
        return self.site.config.name or name or self.site.name, components

    async def components(self) -> frozenset[str]:
        return (await self.cached("components", _load_components))[1]

    def require(self, is_read: bool, *names: str) -> None:
        if not self.policy.allows(*names):
            raise Forbidden(
                f"The gateway's policy for this site bars {names[0]}.", "Tell the user; do not retry."
            )
        if self.policy.read_only and not is_read:
            remedy = (
                "The gateway's operator decides that."
                if self.site.config.read_only
                else "The user can reconnect with full access."
            )
            raise Forbidden(f"This connection is read-only, and {names[0]} may change the site.", remedy)


async def _load_components(caller: Caller) -> tuple[str, frozenset[str]]:
    return await facts.active_components(caller.own_visit())
