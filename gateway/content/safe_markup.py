"""Refuses a write that WordPress would save with damage."""

import asyncio

from gateway.common.errors import Forbidden, invalid
from gateway.common.jsonio import Json
from gateway.content import blocks, markup
from gateway.content.item import Item
from gateway.content.kind import Step

UNFILTERED = "wp:action-unfiltered-html"
_LONG = 2000


async def check_content(step: Step) -> list[str]:
    """Damage that the item already had stops no edit."""
    if "content" not in step.values or step.undoes is not None:
        return []
    before, after = step.before.get("content", ""), step.values["content"]
    await asyncio.to_thread(blocks.check_edit, before, after)
    if len(before) > max(_LONG, 2 * len(after)):
        return ["The content is now less than half as long. If that was not intended, undo this change."]
    return []


def check_not_emptied(current: Item, values: Json) -> None:
    """Models fill in fields that they mean to leave out. Alone, an empty value is meant."""
    for key in ("title", "content"):
        if len(values) > 1 and key in values and not values[key].strip() and current.state.get(key):
            hint = f"Leave {key} out to keep it. To empty it, send it alone."
            raise invalid(key, "is empty beside other values, and would erase what is there", hint)


async def check_survives_filter(step: Step) -> None:
    """For an account without unfiltered HTML. WordPress filters all texts on any save, changed or not."""
    texts = {key: step.result[key] for key in ("title", "content", "excerpt") if step.result.get(key)}
    if lost := await markup.would_lose(step.kind.client, texts):
        raise Forbidden(
            f"WordPress would strip markup when this account saves: {', '.join(lost)}. Nothing was written.",
            "Someone with the right unfiltered_html, usually an editor, has to make this change.",
        )
