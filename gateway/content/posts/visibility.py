"""Whether visitors could see an edit to a post. In doubt they can."""

import asyncio
from typing import Any

import orjson

from gateway.common.jsonio import Json, dicts_in
from gateway.content.kind import Step
from gateway.content.posts.dates import UNPUBLISHED
from gateway.content.rest_kind import PAGE, RestKind
from gateway.content.text.active import adds_active_markup
from gateway.wordpress.rest import RestRefused

_MOST_MENU_PAGES = 20


async def is_public(kind: RestKind, step: Step) -> bool:
    # Whoever may create a draft may take that back.
    hidden = {*UNPUBLISHED} if step.undoes is None else {*UNPUBLISHED, "trash"}
    if not {step.before.get("status", "draft"), step.result["status"]} <= hidden:
        return True
    # Whoever previews the draft runs its script, often as an administrator.
    for key, value in step.values.items():
        if await asyncio.to_thread(adds_active_markup, _as_text(step.before.get(key)), _as_text(value)):
            return True
    try:
        if "slug" in step.values and kind.name == "page" and await _hides_a_post(kind, step.values["slug"]):
            return True
        if step.current is None:
            return False
        if "parent" in step.before and step.values.keys() & {"slug", "parent", "title", "status"}:
            # Its slug is part of their addresses, and its title of their breadcrumbs.
            children = {"parent": step.current.id, "per_page": 1, "_fields": "id"}
            # A draft at the address of a published page can make that address a 404.
            twins = {"parent": step.result["parent"], "slug": step.result.get("slug"), "_fields": "id"}
            for query in (children, twins) if twins["slug"] else (children,):
                if await kind.client.rest.get(kind.route, query):
                    return True
        return await _is_in_a_menu(kind, step.current.id)
    except RestRefused:
        return True


async def _hides_a_post(kind: RestKind, slug: str) -> bool:
    """WordPress looks for a page at an address first."""
    return bool(slug and await kind.client.rest.get("wp/v2/posts", {"slug": slug, "_fields": "id"}))


async def _is_in_a_menu(kind: RestKind, post_id: int | str) -> bool:
    """A classic menu shows the title and address of a draft."""
    for page in range(_MOST_MENU_PAGES):
        query: Json = {"per_page": PAGE, "offset": page * PAGE, "orderby": "id", "_fields": "type,object_id"}
        entries = dicts_in(await kind.client.rest.get("wp/v2/menu-items", query))
        if any((each.get("type"), each.get("object_id")) == ("post_type", post_id) for each in entries):
            return True
        if len(entries) < PAGE:
            return False
    return True


def _as_text(value: Any) -> str:
    if isinstance(value, dict | list):
        return "\n".join(map(_as_text, value.values() if isinstance(value, dict) else value))
    return value if isinstance(value, str) else orjson.dumps(value).decode()
