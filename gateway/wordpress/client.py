"""A site as one user has it: requests, and what is cached for that user."""

import contextlib
import math
from collections.abc import Awaitable, Callable
from typing import TypeVar

from gateway.common.errors import GatewayError
from gateway.common.jsonio import Json
from gateway.wordpress import facts
from gateway.wordpress.cache import PATIENCE, RefreshingCache
from gateway.wordpress.rest import Login, RestClient
from gateway.wordpress.sessions import UserSession
from gateway.wordpress.site import Site

T = TypeVar("T")


class SiteClient:
    """It needs no live request, so that an approved change can run later."""

    __slots__ = ("login", "offline", "rest", "session", "site", "user_id")

    def __init__(self, site: Site, login: Login, user_id: int, session: UserSession) -> None:
        self.site = site
        self.login = login
        self.user_id = user_id
        self.session = session
        self.rest = RestClient(site, login)
        self.offline: GatewayError | None = None  # Why the site cannot be asked now.

    def rpc(self, method: str, params: Json, effect: bool = False) -> Awaitable[Json]:
        """A request to the site's MCP server."""
        return self.session.adapter.request(self.rest, method, params, effect)

    async def cached(
        self, name: str, load: Callable[["SiteClient"], Awaitable[T]], at_most: float | None = None
    ) -> T:
        cache: RefreshingCache[T] = self.session.caches[name]
        if cache.value is not None and cache.is_fresh:
            return cache.value
        if self.offline:
            if cache.value is None:
                raise self.offline
            return cache.value
        return await cache.get(lambda: load(self), min(self.site.config.timeout, at_most or math.inf))

    async def site_facts(self) -> tuple[str, frozenset[str]]:
        """The site's name and active components, as far as they can be had quickly."""
        name, components = "", frozenset[str]()
        with contextlib.suppress(GatewayError):
            name, components, _ = await self.cached("components", _detect, PATIENCE)
        return self.site.config.name or name or self.site.name, components

    async def components(self) -> frozenset[str]:
        """The names of the integrations that are active on the site."""
        return (await self.cached("components", _detect)).components

    async def namespaces(self) -> frozenset[str]:
        return (await self.cached("components", _detect)).namespaces


async def _detect(client: SiteClient) -> facts.Detected:
    return await facts.detect(client.rest)
