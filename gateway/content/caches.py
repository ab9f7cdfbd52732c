"""A site's caches: what a builder keeps of items, which a change clears after its last write, and whole pages."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Coroutine, Sequence
from dataclasses import dataclass, field
from typing import Any

from gateway.common import integrations
from gateway.common.errors import GatewayError
from gateway.common.messages import Message
from gateway.content import faults
from gateway.content.companion import page_caches
from gateway.content.item import Item
from gateway.wordpress.client import SiteClient
from gateway.wordpress.failures import LoginRefused

Detach = Callable[[Coroutine[Any, Any, None]], asyncio.Task[None]]
_WAIT_SECONDS = 15


class Cache(ABC):
    name: str
    advice: str  # For when it cannot be cleared: what visitors get, and who can clear it where.

    @abstractmethod
    def is_stale(self, item: Item, keys: Collection[str]) -> bool:
        """After these keys of the item were written. It is asked on every site."""

    @abstractmethod
    async def clear(self, client: SiteClient) -> bool:
        """False for an account that may not."""

    async def refill(self, client: SiteClient) -> None:  # noqa: B027
        """Has the site make again what visitors cannot do without."""


class PageCache(ABC):
    """It is asked only where its integration is active."""

    name: str
    advice: str  # Who can clear it, and where.

    @abstractmethod
    async def clear(self, client: SiteClient, urls: Sequence[str] | None) -> list[str]:
        """These pages, or with None all. Returns the names of the caches that it cleared: none if the account may not."""


@dataclass
class Cleared:
    names: list[str] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)  # By name: who can clear it.
    warnings: list[str] = field(default_factory=list)


def stale(item: Item, keys: Collection[str]) -> list[str]:
    """The names of the caches that have to be cleared after these keys of the item were written."""
    names = []
    for cache in _every():
        try:
            with faults.contained():
                names += [cache.name] if cache.is_stale(item, keys) else []
        except GatewayError:  # The item is written, and in doubt its cache is stale.
            names.append(cache.name)
    return names


async def clear(client: SiteClient, names: Collection[str], detach: Detach) -> Cleared:
    cleared = Cleared()
    for cache in (each for each in _every() if each.name in names):
        try:
            with faults.contained():
                is_cleared = await cache.clear(client)
        except (GatewayError, LoginRefused) as error:
            cleared.warnings.append(cleared.failures.setdefault(cache.name, _failure(cache.advice, error)))
            continue
        if is_cleared:
            cleared.names.append(cache.name)
            cleared.warnings += await _refill(cache, client, detach)
        else:
            cleared.failures[cache.name] = cache.advice
    return cleared


async def clear_pages(client: SiteClient, urls: Sequence[str] | None = None) -> Cleared:
    cleared = Cleared(*await page_caches.clear(client, urls))
    known = [each for one in integrations.named(await client.components()) for each in one.page_caches]
    for cache in (each for each in known if each.name not in cleared.names):
        try:
            with faults.contained():
                names = await cache.clear(client, urls)
            cleared.names += (each for each in names if each not in cleared.names)
            cleared.failures |= {} if names else {cache.name: cache.advice}
        except (GatewayError, LoginRefused) as error:
            cleared.failures[cache.name] = _failure(cache.advice, error)
    cleared.failures = {name: why for name, why in cleared.failures.items() if name not in cleared.names}
    return cleared


def _every() -> list[Cache]:
    return [cache for integration in integrations.every() for cache in integration.caches]


def _failure(advice: str, error: Exception) -> Message:
    cause = getattr(error, "message", Message("The site refused this account's password."))
    return Message("{advice} Clearing it failed: {cause}", advice=advice, cause=cause)


async def _refill(cache: Cache, client: SiteClient, detach: Detach) -> list[str]:
    refilling = detach(cache.refill(client))
    await asyncio.wait([refilling], timeout=_WAIT_SECONDS)
    if not refilling.done():
        return [Message("The gateway is still rebuilding {cache}.", cache=cache.name)]
    if refilling.exception():
        return [
            Message("{cache} could not be rebuilt. If the site has a page cache, clear it.", cache=cache.name)
        ]
    return []
