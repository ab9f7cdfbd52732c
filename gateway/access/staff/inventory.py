"""What the enrolled sites run. It is stored, and taken again on request or when it is a day old."""

import asyncio
import contextlib
from functools import partial
from typing import NamedTuple

from cachetools import LRUCache

from gateway.access.staff import enrolment
from gateway.access.staff.enrolment import Enrolments, NotEnrolled
from gateway.common import clock, time_limit
from gateway.common.errors import GatewayError
from gateway.common.jsonio import Json, dicts_in, dig
from gateway.common.tasks import SingleFlight, gather_limited
from gateway.store import inventories
from gateway.store.inventories import Inventory
from gateway.store.store import Store
from gateway.wordpress import facts, updates
from gateway.wordpress.failures import LoginRefused, SiteError
from gateway.wordpress.rest import RestClient
from gateway.wordpress.site import Site
from gateway.wordpress.timeouts import within

MAX_AGE = 86400
MAX_PLUGINS = 300
_SECONDS_PER_SITE = 20
_SHARE_FOR_UPDATES = 0.75
_PATIENCE = 40  # Clients give up after a minute, so the answer has to come sooner.
# A site that failed is left alone for this long, so that one that hangs does not slow every question.
_PAUSE_AFTER_FAILURE = 300
_AT_ONCE = 100
_READ_AT_ONCE = 100  # Inventories are read in batches, so that calls get their turn in between.


class InventoryResult(NamedTuple):
    inventory: Inventory | None
    problem: str | None  # Why it is missing, or older than was asked for.


class Inventories:
    def __init__(self, store: Store, enrolments: Enrolments) -> None:
        self._store = store
        self._enrolments = enrolments
        self._failures: LRUCache[tuple[Site, str], tuple[float, str]] = LRUCache(20_000)
        self._slots = asyncio.Semaphore(_AT_ONCE)
        self._single_flight = SingleFlight()

    async def of(self, sites: list[Site], refresh: bool = False) -> dict[str, InventoryResult]:
        enrolled, stored = await self._enrolments.by_site(), await self.stored(sites)
        problems: dict[str, str | None] = {}
        running: dict[str, asyncio.Task[str | None]] = {}
        for site in sites:
            if site.id not in enrolled:
                problems[site.id] = NotEnrolled(site).message
            elif refresh or site.id not in stored or clock.now() - stored[site.id].taken_at >= MAX_AGE:
                key = site, enrolled[site.id].id
                failed_at, problems[site.id] = self._failures.get(key, (0, None))
                if refresh or clock.now() - failed_at >= _PAUSE_AFTER_FAILURE:
                    running[site.id] = self._single_flight.start(key, partial(self._take, *key, refresh))
        if running:
            tool_seconds = max(site.config.own_seconds for site in sites if site.id in running)
            await asyncio.wait(running.values(), timeout=min(_PATIENCE, tool_seconds))
            for site_id, task in running.items():
                problems[site_id] = task.result() if task.done() else "It is still being taken. Ask again."
            stored = await self.stored(sites)
        return {site.id: InventoryResult(stored.get(site.id), problems.get(site.id)) for site in sites}

    async def stored(self, sites: list[Site]) -> dict[str, Inventory]:
        wanted = {(site.id, site.url) for site in sites}
        ids, found = [site.id for site in sites], []
        for start in range(0, len(ids), _READ_AT_ONCE):
            found += await self._store.read(inventories.of_sites, ids[start : start + _READ_AT_ONCE])
        return {each.site_id: each for each in found if (each.site_id, each.site_url) in wanted}

    async def close(self) -> None:
        await self._single_flight.stop()

    async def _take(self, site: Site, enrolment_id: str, refresh: bool) -> str | None:
        try:
            async with self._slots, within(min(site.config.timeout, _SECONDS_PER_SITE)):
                found = await _ask(await self._enrolments.client(site), refresh)
            await self._store.write(inventories.save, Inventory(site.id, site.url, found, clock.now()))
        except GatewayError as error:
            problem = error.message
        except LoginRefused:
            problem = enrolment.refused(site).message
        else:
            self._failures.pop((site, enrolment_id), None)
            return None
        self._failures[site, enrolment_id] = clock.now(), problem
        return problem


async def _ask(rest: RestClient, refresh: bool) -> Json:
    plugins, themes, environment, listing = await gather_limited(
        4,
        [
            lambda: rest.get("wp/v2/plugins", facts.PLUGIN_QUERY),
            lambda: facts.get_if_allowed(
                rest, "wp/v2/themes", {"_fields": "stylesheet,template,version,status"}
            ),
            lambda: facts.get_if_allowed(rest, "wp-abilities/v1/abilities/core/get-environment-info/run", {}),
            lambda: _updates(rest, refresh),
        ],
    )
    if not isinstance(plugins, list) or len(plugins) > MAX_PLUGINS:
        raise SiteError("bad_reply", detail=f"no list of up to {MAX_PLUGINS} plugins")
    found = {
        "wordpress": _text(environment, "wp_version") or await facts.wordpress_version(rest),
        "php": _text(environment, "php_version"),
        "theme": _theme(dicts_in(themes)),
        "plugins": [
            {key: _text(plugin, key) for key in ("plugin", "name", "version")}
            | {"active": facts.is_active(plugin)}
            for plugin in dicts_in(plugins)
        ],
    }
    if listing:
        _add_updates(found, listing)
    return found


async def _updates(rest: RestClient, refresh: bool) -> updates.Listing | None:
    """None without the companion. WordPress may wait for its sources, which must not cost the rest."""
    with contextlib.suppress(GatewayError, LoginRefused):
        async with within(time_limit.seconds_left(_SECONDS_PER_SITE) * _SHARE_FOR_UPDATES):
            return await updates.listing(rest, refresh)
    return None


def _add_updates(found: Json, listing: updates.Listing) -> None:
    offers = {
        (each.type, each.key.removesuffix(".php")): {
            "available": each.available,
            "since": each.since and clock.iso(each.since),
        }
        for each in listing.items
        if each.available
    }
    for plugin in found["plugins"]:
        plugin |= offers.get(("plugin", plugin["plugin"]), {})
    for theme in filter(None, (found["theme"], dig(found, "theme", "parent"))):
        theme |= offers.get(("theme", theme["name"]), {})
    found["core"] = offers.get(("core", ""))
    found["updates_checked"] = listing.checked_at and clock.iso(listing.checked_at)


def _theme(themes: list[Json]) -> Json | None:
    active = next((theme for theme in themes if theme.get("status") == "active"), None)
    if active is None:
        return None
    found: Json = {"name": _text(active, "stylesheet"), "version": _text(active, "version")}
    if active.get("template") != active.get("stylesheet"):
        parent = next((theme for theme in themes if theme.get("stylesheet") == active.get("template")), None)
        found["parent"] = {"name": _text(active, "template"), "version": _text(parent, "version")}
    return found


def _text(value: object, key: str) -> str | None:
    return facts.plain_name(dig(value, key), 100) or None
