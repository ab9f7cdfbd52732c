"""A page whose `content` some other builder replaces when it is shown. The rendered copy gives that away."""

import asyncio

from gateway.common.errors import GatewayError
from gateway.common.jsonio import Json, as_text, dig
from gateway.common.messages import Message, with_hint
from gateway.content.item import Item
from gateway.content.resource import EDIT, Resource
from gateway.markup import marks
from gateway.markup.forms import Form
from gateway.markup.web_page import WebPage

_MOST_LINES = 50


async def described(kind: Resource, item: Item) -> Json:
    is_unseen = await _is_unseen(kind, item, item.state.get("content", ""), "")
    return {"builder": "unknown", "warnings": [_warning(item)]} if is_unseen else {}


async def after_write(kind: Resource, current: Item, values: Json) -> list[str]:
    """Some builders keep a true copy of their text in `content`, so only an edit shows them."""
    if kind.client.site.config.check_public_page:  # The look at the public page finds this out.
        return []
    if "content" not in values or (current.state | values)["status"] != "publish":
        return []
    is_unseen = await _is_unseen(kind, current, values["content"], current.state["content"])
    return [_warning(current)] if is_unseen else []


def _warning(item: Item) -> Message:
    message = Message(
        "Visitors do not see the content of {item}: the site shows something else in its place, "
        "probably from a page builder. Its text has to be changed in that builder.",
        item=item.label,
    )
    return with_hint(
        message, "lit-content-view shows the public page. For Beaver Builder, the companion plugin helps."
    )


async def _is_unseen(kind: Resource, item: Item, content: str, earlier: str) -> bool:
    # A known builder's page is not rendered, since for a draft that writes a style sheet to a public folder.
    if not content or item.fields.layout:
        return False
    try:
        reply = await kind.client.rest.get(kind.route_of(item.id), EDIT | {"_fields": "content.rendered"})
    except GatewayError:  # A shortcode may redirect or fail.
        return False
    shown = as_text(dig(reply, "content", "rendered"))
    return bool(shown) and await asyncio.to_thread(_shows_none, shown, content, earlier)


def _shows_none(rendered: str, content: str, earlier: str) -> bool:
    """Of the sentences that `content` has and `earlier` has not."""
    known = set(_sentences(earlier))
    new = [each for each in _sentences(content) if each not in known][:_MOST_LINES]
    return bool(new) and not WebPage(rendered).sequence(marks.Sort.TEXT, new)


def _sentences(content: str) -> list[str]:
    return [
        each.value
        for each in marks.of_stored(content, Form.HTML)
        if each.is_firm and each.sort is marks.Sort.TEXT
    ]
