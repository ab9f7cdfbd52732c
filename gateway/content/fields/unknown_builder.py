"""A page whose `content` some other builder replaces when it is shown. The rendered copy gives that away."""

import asyncio

from gateway.common.jsonio import Json, as_text, dig
from gateway.content.fields import elementor
from gateway.content.fields.group import FieldGroup, Post
from gateway.content.item import Item
from gateway.content.kind import Step
from gateway.content.text import reading
from gateway.content.text.rendered import comparable, comparable_lines

_MOST_LINES = 50
_WARNING = (
    "Visitors do not see the content of {}: the site shows something else in its place, probably from a page "
    "builder. Its text has to be changed in that builder. lit-content-view shows the public page."
)


class UnknownBuilder(FieldGroup):
    prefixes = ()

    async def read(self, posts: list[Post]) -> None:
        for post in posts:
            post.facts["rendered"] = _rendered(post.reply)

    async def describe(self, item: Item, described: Json) -> None:
        if await _is_replaced(item):
            described |= {"builder": "unknown", "warnings": [_WARNING.format(item.label)]}

    async def check(self, step: Step) -> list[str]:
        if step.current and "content" in step.values and await _is_replaced(step.current):
            return [_WARNING.format(step.current.label)]
        return []

    async def after_write(self, current: Item, values: Json, reply: Json) -> list[str]:
        """Some builders keep a true copy of their text in `content`, so only an edit shows them."""
        if "content" not in values or elementor.is_built(current.state | values):
            return []
        shown = _rendered(reply)
        # Another rendering means that the edit had an effect.
        if not shown or shown != current.facts["rendered"] or await _is_replaced(current):
            return []
        is_unseen = await asyncio.to_thread(_shows_none, shown, values["content"], current.state["content"])
        return [_WARNING.format(current.label)] if is_unseen else []


def _rendered(reply: Json) -> str:
    return as_text(dig(reply, "content", "rendered"))


async def _is_replaced(item: Item) -> bool:
    shown, content = item.facts["rendered"], item.state.get("content", "")
    if not shown or elementor.is_built(item.state):
        return False
    return await asyncio.to_thread(_shows_none, shown, content, "")


def _shows_none(rendered: str, content: str, earlier: str) -> bool:
    """Of the lines that `content` has and `earlier` has not."""
    known = set(_lines(earlier))
    lines = [line for line in _lines(content) if line not in known][:_MOST_LINES]
    shown = "".join(map(comparable, reading.of_page(rendered).split("\n")))
    return bool(lines) and not any(line in shown for line in lines)


def _lines(content: str) -> list[str]:
    return comparable_lines(reading.of_page(content).split("\n"))
