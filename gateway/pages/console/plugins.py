"""Which plugins the enrolled sites run."""

import asyncio
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from aiohttp import web

from gateway.access.fleet import Fleet
from gateway.access.staff.inventory import Inventories
from gateway.common.jsonio import Json
from gateway.common.tasks import SingleFlight
from gateway.pages.console.context import ConsolePageContext
from gateway.store.inventories import Inventory
from gateway.web.paging import Page
from gateway.web.responses import see_other
from gateway.wordpress import versions
from gateway.wordpress.site import Site

_PATIENCE = 3


@dataclass
class Plugin:
    folder: str
    name: str
    sites_by_version: Counter[str] = field(default_factory=Counter)
    offered_since: list[str] = field(default_factory=list)  # For each site that has an update for it.

    @property
    def versions(self) -> list[tuple[str, int]]:
        """Oldest first."""
        return sorted(self.sites_by_version.items(), key=lambda each: versions.key(each[0]))


class Installation(NamedTuple):
    site: str
    plugin: Json
    taken_at: float
    knows_updates: bool


class PluginPages:
    def __init__(self, fleet: Fleet, inventories: Inventories) -> None:
        self._fleet = fleet
        self._inventories = inventories
        self._taking = SingleFlight()

    async def of(self, site: Site) -> Inventory | None:
        return (await self._inventories.stored([site])).get(site.id)

    async def show(self, context: ConsolePageContext) -> web.Response:
        sites = list(self._fleet.enabled.values())
        stored = await self._inventories.stored(sites)
        shared = {
            "unknown": sorted(site.id for site in sites if site.id not in stored),
            "oldest": min((each.taken_at for each in stored.values()), default=None),
        }
        if folder := context.text("plugin"):
            found = _installations(stored.values(), folder)
            return context.page("plugin.html", 200, found=Page.of(found, context.query), **shared)
        plugins = await asyncio.to_thread(_plugins, stored.values(), (context.text("q") or "").casefold())
        return context.page("plugins.html", 200, plugins=Page.of(plugins, context.query), **shared)

    async def take(self, _: ConsolePageContext) -> web.Response:
        sites = list(self._fleet.enabled.values())
        task = self._taking.start("all", lambda: self._inventories.of(sites, refresh=True))
        await asyncio.wait([task], timeout=_PATIENCE)
        return see_other("/plugins")

    async def close(self) -> None:
        await self._taking.stop()


def _plugins(inventories: Iterable[Inventory], search: str) -> list[Plugin]:
    found: dict[str, Plugin] = {}
    for inventory in inventories:
        for each in inventory.facts["plugins"]:
            if (folder := _folder(each)) not in found:
                found[folder] = Plugin(folder, each["name"] or folder)
            found[folder].sites_by_version[each["version"] or ""] += 1
            found[folder].offered_since += [each["since"] or ""] if each.get("available") else []
    matching = [each for each in found.values() if search in f"{each.folder} {each.name}".casefold()]
    return sorted(
        matching, key=lambda each: (not each.offered_since, -each.sites_by_version.total(), each.folder)
    )


def _installations(inventories: Iterable[Inventory], folder: str) -> list[Installation]:
    found = [
        Installation(
            inventory.site_id, each, inventory.taken_at, bool(inventory.facts.get("updates_checked"))
        )
        for inventory in inventories
        for each in inventory.facts["plugins"]
        if _folder(each) == folder
    ]
    return sorted(found, key=lambda each: (versions.key(each.plugin["version"] or ""), each.site))


def _folder(plugin: Json) -> str:
    return str(plugin["plugin"] or "").partition("/")[0]
