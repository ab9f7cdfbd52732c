"""A page whose `content` some other builder replaces when it is shown. The rendered copy gives that away."""

import asyncio

from gateway.common.errors import GatewayError
from gateway.common.jsonio import Json, as_text, dig
from gateway.content.item import Item
from gateway.content.posts.post_fields import FieldGroup
from gateway.content.resource import EDIT
from gateway.integrations.elementor import fields as elementor
from gateway.markup import reading
from gateway.markup.rendered import comparable, comparable_lines

_MOST_LINES = 50
_WARNING = (
    "Visitors do not see the content of {}: the site shows something else in its place, probably from a page "
    "builder. Its text has to be changed in that builder. lit-content-view shows the public page."
)


class UnknownBuilder(FieldGroup):
    prefixes = ()

    async def describe(self, item: Item, described: Json) -> None:
        if await self._is_unseen(item, item.state.get("content", ""), ""):
            described |= {"builder": "unknown", "warnings": [_WARNING.format(item.label)]}

    async def after_write(self, current: Item, values: Json) -> list[str]:
        """Some builders keep a true copy of their text in `content`, so only an edit shows them."""
        if "content" not in values or (current.state | values)["status"] != "publish":
            return []
        is_unseen = await self._is_unseen(current, values["content"], current.state["content"])
        return [_WARNING.format(current.label)] if is_unseen else []

    async def _is_unseen(self, item: Item, content: str, earlier: str) -> bool:
        # Rendering a draft of Elementor's would write its style sheet to a public folder.
        if not content or elementor.is_built(item.state):
            return False
        try:
            query = EDIT | {"_fields": "content.rendered"}
            reply = await self.client.rest.get(f"{self.post_type.route}/{item.id}", query)
        except GatewayError:  # A shortcode may redirect or fail.
            return False
        shown = as_text(dig(reply, "content", "rendered"))
        return bool(shown) and await asyncio.to_thread(_shows_none, shown, content, earlier)


def _shows_none(rendered: str, content: str, earlier: str) -> bool:
    """Of the lines that `content` has and `earlier` has not."""
    known = set(_lines(earlier))
    lines = [line for line in _lines(content) if line not in known][:_MOST_LINES]
    shown = "".join(map(comparable, reading.of_page(rendered).split("\n")))
    return bool(lines) and not any(line in shown for line in lines)


def _lines(content: str) -> list[str]:
    return comparable_lines(reading.of_page(content).split("\n"))
