"""Which menus visitors see."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from gateway.common import integrations
from gateway.common.errors import Forbidden, GatewayError, ValidationFailed
from gateway.common.jsonio import as_text, dicts_in, dig
from gateway.common.messages import Message
from gateway.common.tasks import gather_limited
from gateway.content.item import Item
from gateway.content.kind import Kind
from gateway.content.kinds.classic_menus import CLASSIC_MENU
from gateway.content.kinds.navigation import NAVIGATION
from gateway.content.kinds.templates import TemplateParts, Templates
from gateway.content.kinds.widgets import Widgets
from gateway.content.menus import tree
from gateway.content.site_kinds import Address
from gateway.markup import block_tree
from gateway.markup.block_tree import Block
from gateway.wordpress.client import SiteClient


class Placed(NamedTuple):
    """Where the theme has menus. WordPress's own route for this creates a menu if there is none."""

    assigned: Collection[int] | None  # The classic ones, where a plugin gives them their locations.
    in_widgets: set[int]
    blocks: list[Block]  # The navigation blocks of the templates, and of the parts that these take in.

    @classmethod
    async def read(cls, client: SiteClient) -> "Placed":
        jobs: list[Callable[[], Awaitable[Any]]] = [Templates(client).scan, TemplateParts(client).scan]
        jobs += [partial(_assigned, client), partial(_in_widgets, client)]
        templates, parts, assigned, in_widgets = await gather_limited(4, jobs)
        return cls(assigned, in_widgets, await asyncio.to_thread(_shown_by, templates.items, parts.items))

    def in_use(self, menus: Sequence[Item]) -> set[Address]:
        located = [each.id for each in menus if each.facts.get("locations")]
        classic = (*(located if self.assigned is None else self.assigned), *self.in_widgets)
        used: set[Address] = {(CLASSIC_MENU, each) for each in classic}
        published = [each for each in menus if each.type == NAVIGATION and each.state["status"] == "publish"]
        newest = max(published, key=lambda each: (as_text(each.state.get("date")), each.id), default=None)
        for block in self.blocks:
            if (ref := tree.attributes(block).get("ref")) in [each.id for each in published]:
                used.add((NAVIGATION, ref))
            elif newest and not block.children:
                used.add((NAVIGATION, newest.id))
        return used


async def unseen(kind: Kind, menu: Item) -> list[str]:
    """A warning, if nothing is known to show the menu."""
    with contextlib.suppress(GatewayError):
        rivals = (await kind.scan()).items if menu.type == NAVIGATION else []
        if (menu.type, menu.id) not in (await Placed.read(kind.client)).in_use([menu, *rivals]):
            return [
                Message(
                    "No location, widget or template shows {item}, so visitors do not see it unless a page or "
                    "plugin does.",
                    item=menu.label,
                )
            ]
    return []


async def _assigned(client: SiteClient) -> Collection[int] | None:
    for integration in integrations.named(await client.components()):
        if ask := integration.menus_in_use:
            themes = await client.rest.get("wp/v2/themes", {"status": "active", "_fields": "stylesheet"})
            theme = as_text(dig(next(iter(dicts_in(themes)), {}), "stylesheet"))
            if (assigned := await ask(client, theme)) is not None:
                return assigned
    return None


async def _in_widgets(client: SiteClient) -> set[int]:
    with contextlib.suppress(Forbidden):
        widgets, _ = await Widgets(client).scan()
        return {
            menu for each in widgets if each.link and type(menu := each.state.get("field.nav_menu")) is int
        }
    return set()


def _shown_by(templates: list[Item], parts: list[Item]) -> list[Block]:
    unused = {part.facts["slug"]: part for part in parts}
    found = []
    while templates:
        for block in _blocks(templates.pop()):
            if block.name == "navigation":
                found.append(block)
            elif block.name == "template-part":
                part = unused.pop(as_text(tree.attributes(block).get("slug")), None)
                templates += [part] if part else []
    return found


def _blocks(template: Item) -> Iterator[Block]:
    with contextlib.suppress(ValidationFailed):
        yield from (block for _, block in block_tree.positions(block_tree.parse(template.state["content"])))
