"""The menus of a classic theme.

Such a menu is read as the link blocks that a block theme would have. So one tree, one diff and one
find and replace serve both kinds, and a write turns the difference into requests for single entries.
"""

import asyncio
import html
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from gateway.common.errors import invalid
from gateway.common.jsonio import Json, as_list, as_text, dicts_in, dig, texts_in
from gateway.content.item import Item
from gateway.content.kind import EDIT_THEME, Step, Written
from gateway.content.menus import tree
from gateway.content.menus.tree import ENTRY, Target
from gateway.content.rest_kind import DELETE, EDIT, PAGE, RestKind, raw
from gateway.content.text import block_tree
from gateway.content.text.block_tree import Block
from gateway.content.text.forms import Form
from gateway.wordpress.client import SiteClient
from gateway.wordpress.failures import SiteError

CLASSIC_MENU = "nav_menu"
_ENTRIES = "wp/v2/menu-items"
_OBJECT = "wp:menu-item-object"
_NUMBERS = ("id", "menu_order", "parent", "object_id")
_MOST_ENTRIES = 1000


class ClassicMenus(RestKind):
    name = CLASSIC_MENU
    route = "wp/v2/menus"
    power = EDIT_THEME
    capability = "edit_theme_options"
    text_fields = {"content": Form.HTML}
    is_written_in_parts = True

    def __init__(self, client: SiteClient) -> None:
        super().__init__(client)
        self._targets: dict[tuple[str, int], Target] = {}

    async def parse(self, replies: list[Json]) -> list[Item]:
        return [
            await asyncio.to_thread(self._item, menu, await self._entries_of(menu["id"])) for menu in replies
        ]

    async def plan(self, current: Item | None, arguments: Json) -> list[Step]:
        raise invalid(
            "type", "a classic menu is edited as a tree", "Use lit-menus-list and lit-menus-update."
        )

    async def check(self, step: Step) -> list[str]:
        await super().check(step)
        before, after = await _flat_in_thread(step.before), await _flat_in_thread(step.result)
        if {each[ENTRY] for each in before} - {each.get(ENTRY) for each in after} and step.undoes is None:
            return ["Menu entries have no trash. Undo makes them anew, without settings that a plugin added."]
        return []

    async def shown(self, key: str, value: Any) -> Any:
        """With the labels and addresses that entries take from their targets."""

        def filled(block: Block) -> str:
            values = tree.attributes(block)
            if target := tree.target_of(values):
                label, url = self._targets.get(target, Target(f"({target[0]} {target[1]})", ""))
                values = {"label": html.escape(label, quote=False), "url": url} | values
            values.pop(ENTRY, None)
            return tree.link_markup(values, [filled(child) for child in block.children])

        return await asyncio.to_thread(lambda: "\n\n".join(map(filled, block_tree.parse(value).children)))

    def same(self, key: str, sent: Any, stored: Any) -> bool:
        """New entries get ids, and a label that equals its target's title is not stored."""
        if key != "content":
            return super().same(key, sent, stored)
        wanted, held = list(_flat(sent)), list(_flat(stored))
        return len(wanted) == len(held) and all(
            one["depth"] == other["depth"]
            and self.same(ENTRY, _in_rest(one) | ({} if "label" in other else {"title": ""}), _in_rest(other))
            for one, other in zip(wanted, held, strict=True)
        )

    async def write(self, current: Item, values: Json) -> Written:
        """Removals come last, so that an interruption leaves too much in the menu rather than too little."""
        held = {each[ENTRY]: each for each in await _flat_in_thread(current.state)}
        places: dict[int, tuple[int, int]] = current.facts["places"]
        ancestors, order = [0], 0
        for wanted in await _flat_in_thread(values):
            entry_id, body = wanted.get(ENTRY), _in_rest(wanted)
            was = held.pop(entry_id, None)
            del ancestors[wanted["depth"] + 1 :]
            # WordPress renumbers nothing, and takes equal numbers. Those that still ascend can stay.
            order = max(order + 1, places[was[ENTRY]][1] if was else 0)
            place = {"parent": ancestors[-1], "menu_order": order, "menus": current.id}
            if was is None:
                entry_id = dig(await self._send(_ENTRIES, body | place), "id")
            elif body != _in_rest(was) or places[was[ENTRY]] != (ancestors[-1], order):
                await self._send(f"{_ENTRIES}/{entry_id}", body | place)
            if type(entry_id) is not int:
                raise SiteError("bad_reply", may_have_run=True)
            ancestors.append(entry_id)
        for entry_id in held:
            await self._send(f"{_ENTRIES}/{entry_id}", None, DELETE | {"force": "true"})
        return Written()

    async def _send(self, route: str, body: Json | None, query: Json | None = None) -> Any:
        return await self.client.renewed().rest.write("POST", route, body, query)

    def _item(self, menu: Json, entries: list[Json]) -> Item:
        replies = sorted(entries, key=lambda each: (each["menu_order"], each["id"]))
        ids = {each["id"] for each in replies}
        below, places, targets = defaultdict(list), {}, {}
        for each in replies:
            parent = each["parent"] if each.get("parent") in ids - {each["id"]} else 0
            below[parent].append(each)
            places[each["id"]] = (parent, each["menu_order"])
            if target := tree.target_of(_as_attributes(each)):
                targets[target] = Target(
                    html.unescape(_title_of_target(each) or ""), as_text(each.get("url"))
                )
        self._targets |= targets

        def markup(parent: int) -> list[str]:
            return [tree.link_markup(_as_attributes(each), markup(each["id"])) for each in below[parent]]

        facts = {"places": places, "targets": targets, "locations": texts_in(menu.get("locations"))}
        title, home = html.unescape(as_text(menu.get("name"))), f"{self.client.site.url}/"
        return Item(self.name, menu["id"], title, home, {"content": "\n\n".join(markup(0))}, facts)

    async def _entries_of(self, menu_id: int) -> list[Json]:
        query: Json = EDIT | {"menus": menu_id, "per_page": PAGE, "orderby": "id", "_embed": _OBJECT}
        found: list[Json] = []
        while len(found) < _MOST_ENTRIES:
            page = dicts_in(await self.client.rest.get(_ENTRIES, query | {"offset": len(found)}))
            if any(type(each.get(key)) is not int for each in page for key in _NUMBERS):
                raise SiteError("bad_reply", detail="not a menu entry")
            found += page
            if len(page) < PAGE:
                return found
        raise invalid("id", f"menu {menu_id} has {_MOST_ENTRIES} entries or more", "Edit it in wp-admin.")


def _flat(content: str) -> Iterator[Json]:
    for position, block in block_tree.positions(block_tree.parse(content)):
        yield tree.attributes(block) | {"depth": position.count(".")}


async def _flat_in_thread(values: Json) -> list[Json]:
    return await asyncio.to_thread(list, _flat(values["content"]))


def _title_of_target(entry: Json) -> str | None:
    target = next(iter(dicts_in(dig(entry, "_embedded", _OBJECT))), {})
    return as_text(dig(target, "title", "rendered")) or as_text(target.get("name")) or None


def _as_attributes(entry: Json) -> Json:
    """What follows from the target is left out, or editing a page would change the menu's rev."""
    kind, label = as_text(entry.get("type")).replace("_", "-"), raw(entry, "title")
    values: Json = {
        ENTRY: entry["id"],
        "kind": kind,
        "label": "" if label == _title_of_target(entry) else label,
    }
    if kind == "custom":
        values["url"] = as_text(entry.get("url"))
    else:
        values |= {"type": entry.get("object"), "id": entry.get("object_id")}
    values |= {
        "title": entry.get("attr_title"),
        "description": as_text(entry.get("description")).strip(),
        "rel": " ".join(texts_in(as_list(entry.get("xfn")))).strip(),
        "className": " ".join(texts_in(entry.get("classes"))).strip(),
        "opensInNewTab": entry.get("target") == "_blank",
    }
    return {key: value for key, value in values.items() if value}


def _in_rest(values: Json) -> Json:
    body = {
        "type": as_text(values.get("kind")).replace("-", "_"),
        "title": values.get("label", ""),
        "attr_title": values.get("title", ""),
        "description": values.get("description", ""),
        "xfn": values.get("rel", "").split(),
        "classes": values.get("className", "").split(),
        "target": "_blank" if values.get("opensInNewTab") else "",
    }
    if body["type"] == "custom":
        return body | {"object": "custom", "url": values.get("url", "")}
    name = "post_tag" if (body["type"], values.get("type")) == ("taxonomy", "tag") else values.get("type")
    return body | {"object": name, "object_id": max(values.get("id", 0), 0)}
