"""What a plugin has cached of the items that a change wrote. It is cleared once, after the last write."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Coroutine
from typing import Any

from gateway.common import integrations
from gateway.common.errors import GatewayError
from gateway.common.messages import Message
from gateway.content import faults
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


async def clear(client: SiteClient, names: Collection[str], detach: Detach) -> list[str]:
    """Returns warnings."""
    return [
        each for cache in _every() if cache.name in names and (each := await _clear(cache, client, detach))
    ]


def _every() -> list[Cache]:
    return [cache for integration in integrations.every() for cache in integration.caches]


async def _clear(cache: Cache, client: SiteClient, detach: Detach) -> str | None:
    try:
        with faults.contained():
            if not await cache.clear(client):
                return None
    except (GatewayError, LoginRefused) as error:
        cause = getattr(error, "message", Message("The site refused this account's password."))
        return Message("{advice} Clearing it failed: {cause}", advice=cache.advice, cause=cause)
    refilling = detach(cache.refill(client))
    await asyncio.wait([refilling], timeout=_WAIT_SECONDS)
    if not refilling.done():
        return Message("The gateway is still rebuilding {cache}.", cache=cache.name)
    return (
        Message("{cache} could not be rebuilt. If the site has a page cache, clear it.", cache=cache.name)
        if refilling.exception()
        else None
    )
