"""Whether visitors could see an edit to a post. In doubt they can."""

import asyncio
from typing import Any

import orjson

from gateway.common.jsonio import Json
from gateway.content import paging
from gateway.content.kind import Step
from gateway.content.posts import tree
from gateway.content.posts.dates import UNPUBLISHED
from gateway.content.resource import Resource
from gateway.markup.active import adds_active_markup
from gateway.wordpress.rest import RestRefused

_MOST_MENU_ENTRIES = 2000
_SHOWN_BELOW = {"slug", "parent", "title", "status"}


async def is_public(kind: Resource, step: Step) -> bool:
    # Whoever may create a draft may take that back.
    hidden = {*UNPUBLISHED} if step.undoes is None else {*UNPUBLISHED, "trash"}
    if not {step.before.get("status", "draft"), step.result["status"]} <= hidden:
        return True
    # Whoever previews the draft runs its script, often as an administrator.
    for key, value in step.values.items():
        if await asyncio.to_thread(adds_active_markup, _as_text(step.before.get(key)), _as_text(value)):
            return True
    try:
        if await _takes_an_address(kind, step):
            return True
        if step.current is None:
            return False
        is_shown_below = "parent" in step.before and step.values.keys() & _SHOWN_BELOW
        if is_shown_below and await tree.has_public_below(kind, step.current):
            return True
        return await _is_in_a_menu(kind, step.current.id)
    except RestRefused:
        return True


async def _takes_an_address(kind: Resource, step: Step) -> bool:
    """A draft at the address of a published item can make that address a 404."""
    if not (slug := step.result.get("slug")) or not step.values.keys() & {"slug", "parent", "status"}:
        return False
    rest, same = kind.client.rest, {"slug": slug, "_fields": "id"}
    is_page = kind.name == "page"
    if is_page and await rest.get("wp/v2/posts", same):  # WordPress looks for a page at an address first.
        return True
    in_tree = is_page or "parent" in step.result
    return bool(
        await rest.get(kind.route, same | ({"parent": step.result.get("parent", 0)} if in_tree else {}))
    )


async def _is_in_a_menu(kind: Resource, post_id: int | str) -> bool:
    """A classic menu shows the title and address of a draft."""
    query: Json = {"_fields": "id,type,object_id"}
    entries = await paging.Collection(kind.client.rest, "wp/v2/menu-items", query).all(_MOST_MENU_ENTRIES)
    targets = [(each.get("type"), each.get("object_id")) for each in entries.replies]
    return bool(entries.gap) or ("post_type", post_id) in targets


def _as_text(value: Any) -> str:
    if isinstance(value, dict | list):
        return "\n".join(map(_as_text, value.values() if isinstance(value, dict) else value))
    return value if isinstance(value, str) else orjson.dumps(value).decode()
