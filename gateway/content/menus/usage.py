"""Which menus visitors see."""

import asyncio
import contextlib
from collections.abc import Iterator, Sequence

from gateway.common import integrations
from gateway.common.errors import Forbidden, GatewayError, ValidationFailed
from gateway.common.jsonio import as_text, dicts_in, dig
from gateway.common.messages import Message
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


async def in_use(client: SiteClient, menus: Sequence[Item]) -> set[Address]:
    """WordPress's own route for this creates a menu if there is none, so it is not asked."""
    theme = next(iter(dicts_in(await client.rest.get("wp/v2/themes", {"status": "active"}))), {})
    used: set[Address] = {(CLASSIC_MENU, each) for each in await _classic(client, menus, theme)}
    published = [each for each in menus if each.type == NAVIGATION and each.state["status"] == "publish"]
    newest = max(published, key=lambda each: (as_text(each.state.get("date")), each.id), default=None)
    for block in await _navigation_blocks(client):
        if (ref := tree.attributes(block).get("ref")) in [each.id for each in published]:
            used.add((NAVIGATION, ref))
        elif newest and not block.children:
            used.add((NAVIGATION, newest.id))
    return used


async def unseen(kind: Kind, menu: Item) -> list[str]:
    """A warning, if nothing is known to show the menu."""
    with contextlib.suppress(GatewayError):
        rivals = (await kind.scan()).items if menu.type == NAVIGATION else []
        if (menu.type, menu.id) not in await in_use(kind.client, [menu, *rivals]):
            return [
                Message(
                    "No location, widget or template shows {item}, so visitors do not see it unless a page or "
                    "plugin does.",
                    item=menu.label,
                )
            ]
    return []


async def _classic(client: SiteClient, menus: Sequence[Item], theme: object) -> set[int | str]:
    placed = {each.id for each in menus if each.facts.get("locations")}
    for integration in integrations.named(await client.components()):
        ask = integration.menus_in_use
        if ask and (assigned := await ask(client, as_text(dig(theme, "stylesheet")))) is not None:
            placed = {*assigned}
    with contextlib.suppress(Forbidden):
        widgets, _ = await Widgets(client).scan()
        placed |= {
            menu for each in widgets if each.link and type(menu := each.state.get("field.nav_menu")) is int
        }
    return placed


async def _navigation_blocks(client: SiteClient) -> list[Block]:
    """Those of the templates, and of the parts that these take in."""
    templates, parts = [(await kind(client).scan()).items for kind in (Templates, TemplateParts)]
    return await asyncio.to_thread(_shown_by, templates, parts)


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
