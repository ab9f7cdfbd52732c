"""The menus of a classic theme.

Such a menu is read as the link blocks that a block theme would have. So one tree, one diff and one
find and replace serve both kinds, and a write turns the difference into requests for single entries.
"""

import asyncio
import html
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from gateway.common.errors import invalid
from gateway.common.jsonio import Json, as_list, as_text, dicts_in, dig, texts_in
from gateway.common.messages import Message
from gateway.common.tasks import gather_limited
from gateway.common.text import printable
from gateway.common.translation import _
from gateway.content import paging
from gateway.content.fields import Field, Fields
from gateway.content.item import Item
from gateway.content.kind import EDIT_THEME, Part, Step, Written
from gateway.content.menus import numbering, tree
from gateway.content.menus.classic_entries import ENTRIES_ROUTE
from gateway.content.menus.tree import ENTRY, Target
from gateway.content.resource import EDIT, Resource, raw
from gateway.content.value_types import Markup, Type
from gateway.markup import block_tree
from gateway.markup.block_tree import Block
from gateway.markup.marks import Mark
from gateway.wordpress.client import SiteClient
from gateway.wordpress.failures import SiteError
from gateway.wordpress.rest import DELETE

CLASSIC_MENU = "nav_menu"
_OBJECT = "wp:menu-item-object"
_NUMBERS = ("id", "menu_order", "parent", "object_id")
_MOST_ENTRIES = 1000
_AT_ONCE = 8


@dataclass(frozen=True)
class _Entries(Markup):
    targets: dict[tuple[str, int], Target] = field(default_factory=dict)

    async def shown(self, client: SiteClient, value: Any) -> Any:
        """With the labels and addresses that entries take from their targets."""

        def filled(block: Block) -> str:
            values = tree.attributes(block)
            if target := tree.target_of(values):
                label, url = self.targets.get(target, Target(f"({target[0]} {target[1]})", ""))
                values = {"label": html.escape(label, quote=False), "url": url} | values
            values.pop(ENTRY, None)
            return tree.link_markup(values, [filled(child) for child in block.children])

        return await asyncio.to_thread(lambda: "\n\n".join(map(filled, block_tree.parse(value).children)))

    async def marks(self, client: SiteClient, value: Any) -> list[Mark]:
        return await asyncio.to_thread(tree.marks_of, value, self.targets)

    def same(self, sent: Any, stored: Any) -> bool:
        """New entries get ids."""
        wanted, held = list(_flat(sent)), list(_flat(stored))
        return len(wanted) == len(held) and all(
            one["depth"] == other["depth"] and _is_saved(one, other)
            for one, other in zip(wanted, held, strict=True)
        )


class ClassicMenus(Resource):
    name = CLASSIC_MENU
    label = _("Menu")
    route = "wp/v2/menus"
    rule = EDIT_THEME
    capability = "edit_theme_options"
    fields = (Field("content", _Entries(), _("Entries"), place=()),)
    facts = ("name", "locations")
    searches_itself = True
    is_written_in_parts = True

    async def parse(self, replies: list[Json]) -> list[Item]:
        entries = await gather_limited(_AT_ONCE, [partial(self._entries_of, menu["id"]) for menu in replies])
        return await asyncio.to_thread(lambda: list(map(self._item, replies, entries)))

    async def plan(self, current: Item | None, given: Json) -> list[Step]:
        raise invalid(
            "type", "a classic menu is edited as a tree", "Use lit-menus-list and lit-menus-update."
        )

    async def check(self, step: Step) -> list[str]:
        await super().check(step)
        if step.current is None:
            return []
        writes, removed = await asyncio.to_thread(_writes, step.current, step.result["content"])
        for entry_id, body in writes:
            if problem := _why_refused(body, entry_id in step.current.facts["broken"]):
                raise invalid(
                    "items",
                    Message(
                        "the entry “{entry}” {problem}, and WordPress does not let such an entry be saved or moved "
                        "down here. Nothing was written",
                        entry=printable(body["title"], 60),
                        problem=problem,
                    ),
                    "Add the new entry below it, or give it a url such as # in the same call.",
                )
        if removed and step.undoes is None:
            return [
                Message(
                    "Menu entries have no trash. Undo makes them anew, without settings that a plugin added."
                )
            ]
        return []

    async def parts(self, current: Item, values: Json) -> list[Part]:
        """Removals come last, so that an interruption leaves too much in the menu rather than too little."""
        writes, removed = await asyncio.to_thread(_writes, current, values["content"])
        created: dict[int, int] = {}

        async def save(entry_id: int, body: Json) -> Written:
            body = body | {"parent": created.get(body["parent"], body["parent"])}
            route = ENTRIES_ROUTE if entry_id < 0 else f"{ENTRIES_ROUTE}/{entry_id}"
            reply = await self.client.rest.write("POST", route, body, {"_fields": "id"})
            if type(stored_id := dig(reply, "id")) is not int:
                raise SiteError("bad_reply", may_have_run=True)
            created[entry_id] = stored_id
            return Written()

        async def remove(entry_id: int) -> Written:
            await self.client.rest.write(
                "POST", f"{ENTRIES_ROUTE}/{entry_id}", None, DELETE | {"force": "true"}
            )
            return Written()

        saves = [Part(partial(save, entry_id, body), creates=entry_id < 0) for entry_id, body in writes]
        return saves + [Part(partial(remove, entry_id)) for entry_id in removed]

    def stages(self, current: Item, values: Json) -> Json:
        """The parents and numbers that each entry which stays can have meanwhile. A new parent is -1."""
        writes, removed = _writes(current, values["content"])
        planned = {entry_id: [max(body["parent"], -1), body["menu_order"]] for entry_id, body in writes}
        return {
            str(entry_id): [list(place), planned.get(entry_id)]
            for entry_id, place in current.facts["places"].items()
            if entry_id not in removed
        }

    def remainder(self, current: Item, key: str, before: Any, wanted: Any, stages: Json) -> Any:
        """The wanted menu, in which the entries that are saved already stand as the site holds them."""
        for entry_id, (parent, number) in current.facts["places"].items():
            allowed = stages.get(str(entry_id))
            if allowed and [parent, number] not in allowed and [-1, number] not in allowed:
                return None
        earlier = {each[ENTRY]: each for each in _flat(before)}
        held = {each[ENTRY]: each for each in _flat(current.state[key])}
        made = [entry for entry_id, entry in held.items() if entry_id not in earlier]
        is_explained = {
            entry_id: entry_id in earlier and _is_saved(earlier[entry_id], held[entry_id])
            for entry_id in held
        }

        def markup(block: Block) -> str:
            values = tree.attributes(block)
            if values.get(ENTRY) not in earlier:
                saved = next(
                    (each for each in made if not is_explained[each[ENTRY]] and _is_saved(values, each)), None
                )
            elif (saved := held.get(values[ENTRY])) is None:
                is_explained[values[ENTRY]] = False
            if saved and _is_saved(values, saved):
                is_explained[saved[ENTRY]] = True
                values = {name: value for name, value in saved.items() if name != "depth"}
            return tree.link_markup(values, [markup(child) for child in block.children])

        rest = "\n\n".join(map(markup, block_tree.parse(wanted).children))
        return rest if all(is_explained.values()) else None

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

        def markup(parent: int) -> list[str]:
            return [tree.link_markup(_as_attributes(each), markup(each["id"])) for each in below[parent]]

        facts = {"places": places, "targets": targets, "locations": texts_in(menu.get("locations"))}
        facts["broken"] = [each["id"] for each in replies if each.get("invalid")]
        fields = Fields.of([replace(self.fields[0], type=_Entries(targets=targets))])
        title, home = html.unescape(as_text(menu.get("name"))), f"{self.client.site.url}/"
        return Item(self.name, menu["id"], title, home, {"content": "\n\n".join(markup(0))}, facts, fields)

    async def _entries_of(self, menu_id: int) -> list[Json]:
        query: Json = EDIT | {"menus": menu_id, "_embed": _OBJECT}
        listing = await paging.Collection(self.client.rest, ENTRIES_ROUTE, query).all(_MOST_ENTRIES)
        entries = listing.required(f"the entries of menu {menu_id}")
        if any(type(each.get(key)) is not int for each in entries for key in _NUMBERS):
            raise SiteError("bad_reply", detail="not a menu entry")
        return entries


def _writes(menu: Item, content: str) -> tuple[list[tuple[int, Json]], list[int]]:
    """The entries to save, in order, and the ids to remove. An entry that is new has a negative id."""
    held = {each[ENTRY]: each for each in _flat(menu.state["content"])}
    places: dict[int, tuple[int, int]] = menu.facts["places"]
    entries: list[tuple[int, Json]] = []
    may_stay: list[int | None] = []  # The number of each entry that needs no write but for its order.
    ancestors = [0]
    for wanted in _flat(content):
        was, body = held.pop(wanted.get(ENTRY), None), _in_rest(wanted)
        entry_id = was[ENTRY] if was else -1 - len(entries)
        del ancestors[wanted["depth"] + 1 :]
        is_same = was and body == _in_rest(was) and places[entry_id][0] == ancestors[-1]
        may_stay.append(places[entry_id][1] if is_same else None)
        entries.append((entry_id, body | {"parent": ancestors[-1], "menus": menu.id}))
        ancestors.append(entry_id)
    writes = [
        (entry_id, body | {"menu_order": number})
        for (entry_id, body), was, number in zip(
            entries, may_stay, numbering.renumbered(may_stay), strict=True
        )
        if was != number
    ]
    # Entries that make room go from the last to the first, so that visitors never get them out of order.
    downwards = [
        each
        for each in writes
        if each[0] > 0 and each[1]["parent"] >= 0 and each[1]["menu_order"] > places[each[0]][1]
    ]
    return [*reversed(downwards), *(each for each in writes if each not in downwards)], list(held)


def _is_saved(sent: Json, stored: Json) -> bool:
    """A label that equals its target's title is not stored."""
    return Type().same(_in_rest(sent) | ({} if "label" in stored else {"title": ""}), _in_rest(stored))


def _why_refused(body: Json, is_broken: bool) -> str | None:
    """wp-admin stores these entries, and the REST API refuses them."""
    if body["type"] != "custom":
        return (
            Message("leads to an archive that is gone")
            if is_broken and body["type"] == "post_type_archive"
            else None
        )
    return (
        Message("has no link") if not body["url"] else Message("has no label") if not body["title"] else None
    )


def _flat(content: str) -> Iterator[Json]:
    for position, block in block_tree.positions(block_tree.parse(content)):
        yield tree.attributes(block) | {"depth": position.count(".")}


def _title_of_target(entry: Json) -> str | None:
    target = next(iter(dicts_in(dig(entry, "_embedded", _OBJECT))), {})
    return as_text(dig(target, "title", "rendered")) or as_text(target.get("name")) or None


def _as_attributes(entry: Json) -> Json:
    """What follows from the target is left out, so that editing a page does not change the menu's rev."""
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
