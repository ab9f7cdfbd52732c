"""From a wanted tree of entries to the step that makes a menu so."""

import asyncio

from gateway.common.errors import invalid
from gateway.common.jsonio import Json
from gateway.common.messages import Message
from gateway.content.item import Item
from gateway.content.kind import Kind, Step
from gateway.content.kinds.classic_menus import CLASSIC_MENU
from gateway.content.menus import tree
from gateway.content.menus.tree import Target
from gateway.content.site_kinds import read_all

_MOST_ENTRIES = 500


def entries_of(menu: Item) -> list[Json]:
    return tree.entries(menu.state["content"], menu.facts.get("targets", {}))


async def plan(kind: Kind, menu: Item, wanted: list[Json]) -> Step:
    entries = list(tree.walk(wanted))
    if len(entries) > _MOST_ENTRIES:
        raise invalid("items", f"a menu takes at most {_MOST_ENTRIES} entries")
    old = {entry["key"]: entry for entry in tree.walk(await asyncio.to_thread(entries_of, menu))}
    new_targets = [
        (target["type"], target["id"])
        for entry in entries
        if (target := entry.get("target")) and target != old.get(entry.get("key"), {}).get("target")
    ]
    found, known = await read_all(kind.client, new_targets), dict(menu.facts.get("targets", {}))
    warnings: list[str] = []
    for address in new_targets:
        item = found.get(address)
        if item is None or "slug" not in item.state or item.state.get("status") == "trash":
            raise invalid(
                "items", f"{address[0][:60]} {address[1]} is no page, post or term that this account can read"
            )
        known[address] = Target(item.title, item.link)
        if item.state.get("status", "publish") != "publish":
            effect = (
                Message("its entry leads to a 404")
                if menu.type == CLASSIC_MENU
                else Message("its entry is not shown")
            )
            warnings.append(
                Message("{item} is not published. Until it is, {effect}.", item=item.label, effect=effect)
            )
    content = await asyncio.to_thread(tree.rebuilt, menu.state["content"], wanted, known)
    result = list(tree.walk(await asyncio.to_thread(tree.entries, content, known)))
    left = set(map(_name, result))
    if len(result) < len(old) and (gone := [name for name in map(_name, old.values()) if name not in left]):
        warnings.append(Message("Removed from the menu: {entries}.", entries=", ".join(gone)))
    if new_targets and any(each.get("block") == "page-list" for each in result):
        warnings.append(
            Message(
                "This menu lists all published pages by itself, so a page that is added stands in it twice."
            )
        )
    return Step(kind, menu, {"content": content}, warnings=warnings)


def _name(entry: Json) -> str:
    return str(entry["label"] or entry.get("block", ""))
