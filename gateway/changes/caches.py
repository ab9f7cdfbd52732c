"""Clears what a site has cached of a change's items: once, after its last write."""

import asyncio
from collections.abc import Callable, Coroutine, Mapping, Sequence
from typing import Any

from gateway.changes.change import WRITTEN, Edit, addresses_of
from gateway.common.errors import GatewayError
from gateway.content.item import Item
from gateway.content.site_kinds import read_all
from gateway.integrations.elementor import cache as elementor_cache
from gateway.wordpress.client import SiteClient
from gateway.wordpress.failures import LoginRefused

Detach = Callable[[Coroutine[Any, Any, None]], asyncio.Task[None]]
_WAIT_SECONDS = 15


async def clear(
    client: SiteClient, edits: Sequence[Edit], known: Mapping[int, Item], detach: Detach
) -> list[str]:
    """Returns warnings. `known` has items as they were last read, by position."""
    edits = [
        each for each in edits if each.state in WRITTEN and elementor_cache.may_be_stale(each.kept.after)
    ]
    try:
        read = await read_all(client, addresses_of(each for each in edits if each.position not in known))
        items = ((known.get(each.position) or read.get((each.type, each.id or "")), each) for each in edits)
        is_stale = any(item and elementor_cache.is_stale(item, each.kept.after) for item, each in items)
        if not is_stale or not await elementor_cache.clear(client):
            return []
    except (GatewayError, LoginRefused) as error:
        is_known = any(elementor_cache.edits_layout(each.kept.after) for each in edits)
        cause = getattr(error, "message", "The site refused this account's password.")
        return [elementor_cache.STALE.format(f"Clearing it failed: {cause}")] if is_known else []
    rebuilding = detach(elementor_cache.rebuild_styles(client))
    await asyncio.wait([rebuilding], timeout=_WAIT_SECONDS)
    if not rebuilding.done():
        return ["The gateway is still rebuilding the style sheets of Elementor's pages."]
    if rebuilding.exception():
        return ["Elementor's style sheets could not be rebuilt. If the site has a page cache, clear it."]
    return []
