"""What is kept per site and user. Nothing in it is shared between users."""

import asyncio
import contextlib
from collections import defaultdict
from typing import Any

from cachetools import LRUCache

from gateway.common import clock
from gateway.wordpress.adapter import Adapter
from gateway.wordpress.cache import RefreshingCache
from gateway.wordpress.failures import SiteError
from gateway.wordpress.rest import Login, RestClient
from gateway.wordpress.site import Site
from gateway.wordpress.timeouts import within

IDLE_SECONDS = 3600
_CLOSE_SECONDS = 2


class UserSession:
    __slots__ = ("adapter", "caches", "login", "used_at")

    def __init__(self, login: Login) -> None:
        self.adapter = Adapter()
        self.caches: defaultdict[str, RefreshingCache[Any]] = defaultdict(RefreshingCache)
        self.login = login
        self.used_at = 0.0


class UserSessions:
    def __init__(self) -> None:
        self._open: LRUCache[tuple[Site, int], UserSession] = LRUCache(5000)

    def of(self, site: Site, user_id: int, login: Login) -> UserSession:
        try:
            session = self._open[site, user_id]
        except KeyError:
            session = self._open[site, user_id] = UserSession(login)
        session.login, session.used_at = login, clock.now()
        return session

    def expire(self, site_id: str, cache: str) -> None:
        for (site, _), session in list(self._open.items()):
            if site.id == site_id:
                session.caches[cache].expire()

    async def close_idle(self, idle_seconds: float = IDLE_SECONDS) -> None:
        closing = []
        for (site, user_id), session in sorted(self._open.items(), key=lambda item: item[1].used_at):
            if clock.now() - session.used_at >= idle_seconds:
                del self._open[site, user_id]
                for cache in session.caches.values():
                    cache.cancel()
                closing.append(session.adapter.close(RestClient(site, session.login)))
        with contextlib.suppress(SiteError):
            async with within(_CLOSE_SECONDS):
                await asyncio.gather(*closing)
