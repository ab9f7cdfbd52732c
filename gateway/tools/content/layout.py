"""The arguments of lit-content-update that rearrange blocks and swap an image."""

import asyncio

from gateway.common.errors import invalid
from gateway.common.jsonio import Json
from gateway.content import image_swap
from gateway.content.item import Item
from gateway.gate.tool import integer, text
from gateway.markup import block_tree
from gateway.tools.content.schemas import LONGEST_CONTENT
from gateway.wordpress.client import SiteClient

_POSITION = {"type": "string", "minLength": 1, "maxLength": 200}
PROPERTIES: Json = {
    "blocks": {
        "type": "array",
        "description": 'By positions from `outline`: [{"move": "3", "before": "1.2"}]',
        "minItems": 1,
        "maxItems": 50,
        "items": {
            "type": "object",
            "properties": {"add": text("Block markup", LONGEST_CONTENT, minLength=1)}
            | dict.fromkeys(("move", "remove", "before", "after", "into"), _POSITION),
            "additionalProperties": False,
        },
    },
    "image": {
        "type": "object",
        "description": "Swaps a picture",
        "properties": {
            "old": {
                "type": ["integer", "string"],
                "description": "Its id or URL",
                "minimum": 1,
                "minLength": 1,
                "maxLength": 2000,
            },
            "new": integer("An attachment's id"),
            "alt": text(""),
        },
        "required": ["old", "new"],
        "additionalProperties": False,
    },
}


async def applied(client: SiteClient, current: Item, arguments: Json, values: Json) -> tuple[Json, list[str]]:
    """`values` with these arguments' effect, and warnings."""
    if "blocks" in arguments:
        if "content" in values or "content" not in current.state:
            raise invalid(
                "blocks", "needs an item with content, and cannot be combined with content or replace"
            )
        content = await asyncio.to_thread(
            block_tree.rearranged, current.state["content"], arguments["blocks"]
        )
        values = values | {"content": content}
    if "image" not in arguments:
        return values, []
    swapped, warnings = await image_swap.plan(client, current, values, **arguments["image"])
    return values | swapped, warnings
