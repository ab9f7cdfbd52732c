"""Whether visitors could see an edit to a post. In doubt they can."""

import asyncio
from typing import Any

from gateway.common import jsonio
from gateway.common.jsonio import scalars
from gateway.content.kind import Step
from gateway.content.menus import classic_entries
from gateway.content.posts import tree
from gateway.content.posts.dates import UNPUBLISHED
from gateway.content.resource import Resource
from gateway.markup.active import adds_active_markup
from gateway.wordpress.rest import RestRefused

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
        # A classic menu shows the title and address of a draft.
        return await classic_entries.may_lead_to(kind.client, "post_type", step.current.id)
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


def _as_text(value: Any) -> str:
    return "\n".join(each if isinstance(each, str) else jsonio.dumps(each) for each in scalars(value))
