"""The menu tools."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from gateway.common.errors import Forbidden
from gateway.common.jsonio import Json
from gateway.common.tasks import gather_limited
from gateway.content.item import Item
from gateway.content.kind import EDIT_THEME, Kind, Scanned, Step
from gateway.content.kinds.classic_menus import CLASSIC_MENU
from gateway.content.kinds.navigation import NAVIGATION
from gateway.content.menus import editing, listing, usage
from gateway.content.site_kinds import kind_named
from gateway.gate.caller import Caller
from gateway.gate.tool import Tool, integer
from gateway.tools import sizes
from gateway.tools.content.replies import WriteTool
from gateway.tools.content.schemas import ASKING, REV

_TYPES = [CLASSIC_MENU, NAVIGATION]
_TEXT = {"type": ["string", "null"], "maxLength": 2000}
_ENTRY = {
    "type": "object",
    "properties": {
        **dict.fromkeys(("key", "label", "url", "block"), _TEXT),
        "target": {
            "type": ["object", "null"],
            "properties": {"type": {"type": "string"}, "id": {"type": "integer"}},
            "required": ["type", "id"],
            "additionalProperties": False,
        },
        "children": {
            "type": ["array", "null"],
            "items": {"type": "object"},
            "description": "Entries like this",
        },
    },
    "additionalProperties": False,
}


class ListMenus(Tool):
    name = "lit-menus-list"
    title = "List menus"
    description = "The site's menus as trees, each with its `rev`. Visitors see those that are `in_use`."
    properties = {"page": integer("")}
    is_read = True
    needs = ("lit/content-get",)

    async def run(self, caller: Caller, arguments: Json) -> Json:
        async def scan(name: str) -> Scanned:
            try:
                return await (await kind_named(caller.client, name)).scan()
            except Forbidden as refusal:
                return Scanned([], refusal.message)

        jobs: list[Callable[[], Awaitable[Any]]] = [partial(scan, name) for name in _TYPES]
        jobs.append(partial(usage.Placed.read, caller.client))
        *scanned, placed = await gather_limited(3, jobs)
        menus = [menu for each in scanned for menu in each.items]
        closed = [
            {"type": name, "reason": each.gap} for name, each in zip(_TYPES, scanned, strict=True) if each.gap
        ]
        used = placed.in_use(menus)
        parts = await asyncio.to_thread(listing.pages, menus, used, sizes.ROOM - sizes.size(closed))
        number = arguments.get("page", 1)
        reply = {"menus": parts[number - 1] if number <= len(parts) else [], "pages": len(parts)}
        return reply | ({"not_listed": closed} if closed else {})


class UpdateMenu(WriteTool):
    name = "lit-menus-update"
    title = "Edit a menu"
    description = (
        "Send a menu's `items` as read, then edited, reordered or nested. An entry that is left out "
        "is removed. One without `key` is new, and needs a `target`, such as a page, or a `url` and `label`."
    )
    properties = {"type": {"type": "string", "enum": _TYPES}, "id": integer(""), "rev": REV}
    properties |= {"items": {"type": "array", "items": _ENTRY}} | ASKING
    required = ("type", "id", "rev", "items")
    destructive = True
    needs = (EDIT_THEME, "lit/content-update")

    async def run(self, caller: Caller, arguments: Json) -> Json:
        self._check_children(arguments, arguments["items"])

        async def plan(kind: Kind, current: Item) -> list[Step]:
            step = await editing.plan(kind, current, arguments["items"])
            step.warnings += await usage.unseen(kind, current)
            return [step]

        address = (arguments["type"], arguments["id"], arguments["rev"])
        return await self.reply(await self.changes.edit(self.ask(caller, arguments), *address, plan))

    def _check_children(self, arguments: Json, entries: list[Json]) -> None:
        """The schema has no reference to itself, which some clients refuse."""
        for entry in entries:
            if children := entry.get("children"):
                self.checked(arguments | {"items": children})
                self._check_children(arguments, children)
