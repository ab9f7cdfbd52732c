"""lit-fleet-inventory"""

import difflib
from datetime import UTC, datetime

from gateway.access.staff.inventory import Inventories
from gateway.common.errors import invalid
from gateway.common.jsonio import Json, dig
from gateway.common.levels import Level
from gateway.gate.tool import text
from gateway.policy.rules import member_policy
from gateway.tools import sizes
from gateway.tools.staff.fleet import CHARS, PAGE, FleetCaller, FleetTool, page_of
from gateway.wordpress import versions
from gateway.wordpress.site import Site

_LONGEST_ROW = 40_000
_UPDATES = "Updates are known only on sites with `updates_checked`. Must-use plugins are not listed."
_NO_UPDATES = (
    "Its updates are not known: it lacks the companion plugin, or WordPress got no answer about them."
)


class FleetInventory(FleetTool):
    name = "lit-fleet-inventory"
    title = "Versions across my sites"
    description = (
        "WordPress, PHP, theme and plugin versions of your enrolled sites and the `available` updates, as of `taken`. "
        "With `plugin` and `below`: the sites that have it below that version. Always tell the user of `unknown`."
    )
    properties = {
        "plugin": text("A plugin's folder or its whole name", 200, minLength=1),
        "below": text("A version, such as 9.4.2", 100, pattern="^[0-9]"),
        "outdated": {"type": "boolean", "description": "Only what has an update"},
        "refresh": {"type": "boolean", "description": "Ask the sites now. Otherwise it is up to a day old."},
        "page": PAGE,
        "max_chars": CHARS,
    }

    def __init__(self, inventories: Inventories) -> None:
        self._inventories = inventories

    async def run(self, caller: FleetCaller, arguments: Json) -> Json:
        plugin, below = arguments.get("plugin", "").strip().casefold(), arguments.get("below")
        if below and not plugin:
            raise invalid("below", "needs plugin")
        allowed = [site for site in caller.sites if not self._is_barred(caller, site)]
        taken = await self._inventories.of(allowed, arguments.get("refresh", False))
        unknown = [
            {"site": site.id, "reason": "The gateway's policy for this site bars lit/fleet-inventory."}
            for site in caller.sites
            if site.id not in taken
        ]
        sites: list[Json] = []
        for site_id, (inventory, problem) in taken.items():
            at = (
                datetime.fromtimestamp(inventory.taken_at, UTC).isoformat("T", "seconds")
                if inventory
                else None
            )
            if problem:
                unknown.append(
                    {"site": site_id, "reason": problem + (f" The one from {at} was used." if at else "")}
                )
            if inventory:
                sites.append({"site": site_id, **inventory.facts, "taken": at})
        note = _UPDATES
        if plugin:
            everything = [each for site in sites for each in site["plugins"]]
            sites = [
                site | {"plugins": found}
                for site in sites
                if (found := _matching(site["plugins"], plugin, below))
            ]
            if not sites and not _matching(everything, plugin, None):
                note = f"No site has a plugin of exactly that folder or name.{_suggestion(everything, plugin)} {note}"
        if arguments.get("outdated"):
            unknown += (
                {"site": each["site"], "reason": _NO_UPDATES}
                for each in sites
                if not each.get("updates_checked")
            )
            sites = [
                each
                for each in map(_with_outdated_plugins, sites)
                if each["plugins"] or (not plugin and _has_other_update(each))
            ]
        rows, more = page_of(unknown + [part for site in sites for part in _in_parts(site)], arguments)
        return {
            "sites": [row for row in rows if "reason" not in row],
            "unknown": [row for row in rows if "reason" in row],
            "total": len(sites),
            **more,
            "note": note,
        }

    def _is_barred(self, caller: FleetCaller, site: Site) -> bool:
        member = caller.connection.on(site)
        return not member or member_policy(site.config, [member.rules.role], Level.READ, Level.READ).denies(
            self.name
        )


def _with_outdated_plugins(site: Json) -> Json:
    return site | {"plugins": [each for each in site["plugins"] if each.get("available")]}


def _has_other_update(site: Json) -> bool:
    return any(dig(site, *path, "available") for path in (["core"], ["theme"], ["theme", "parent"]))


def _in_parts(site: Json) -> list[Json]:
    """A site whose plugins do not fit into one reply has several rows."""
    plugins = site["plugins"]
    if sizes.size(site) <= _LONGEST_ROW or len(plugins) < 2:
        return [site]
    halves = plugins[: len(plugins) // 2], plugins[len(plugins) // 2 :]
    return [part for half in halves for part in _in_parts(site | {"plugins": half})]


def _names(plugin: Json) -> tuple[str, ...]:
    file = (plugin["plugin"] or "").casefold()
    return file.partition("/")[0], (plugin["name"] or "").casefold(), file, f"{file}.php"


def _matching(plugins: list[Json], wanted: str, below: str | None) -> list[Json]:
    return [
        each
        for each in plugins
        if wanted in _names(each) and (not below or versions.key(each["version"] or "") < versions.key(below))
    ]


def _suggestion(plugins: list[Json], wanted: str) -> str:
    names = sorted({name for each in plugins for name in _names(each)[:2]})
    near = [name for name in names if wanted in name][:5] or difflib.get_close_matches(wanted, names[:5000])
    return f" Similar: {', '.join(near)}." if near else ""
