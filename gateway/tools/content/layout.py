"""The arguments that list a page's blocks, rearrange them, write them from Markdown and swap a picture."""

import asyncio
from functools import partial

from gateway.changes.checking import READING
from gateway.common.errors import NotFound, invalid
from gateway.common.jsonio import Json
from gateway.common.tasks import gather_limited
from gateway.content import image_swap
from gateway.content.item import Item, ItemId
from gateway.content.kind import Kind
from gateway.content.kinds.patterns import PATTERN
from gateway.content.site_kinds import kind_named, read_all
from gateway.gate.caller import Caller
from gateway.gate.tool import integer, text
from gateway.markup import builder_data, builder_edits, markdown, tree
from gateway.markup.content_tree import ContentTree, tree_of
from gateway.markup.markdown import Markdown
from gateway.policy.decision import decide
from gateway.tools.content import schemas
from gateway.tools.content.schemas import ID, LONGEST_CONTENT
from gateway.wordpress.client import SiteClient

POSITION = {"type": "string", "minLength": 1, "maxLength": 200}
MARKDOWN = text("In place of content", markdown.LONGEST, minLength=1)
_STEP = {
    "add": text("Block markup", LONGEST_CONTENT, minLength=1),
    "markdown": MARKDOWN | {"description": ""},
    "pattern": {"description": f"A {PATTERN}'s id"} | ID | {"type": ["string", "integer"]},
    **dict.fromkeys(("copy", "move", "remove", "set", *tree.PLACES), POSITION),
    "from": {
        "type": "object",
        "description": "For copy: another item",
        "properties": {"type": text("", 80, minLength=1), "id": ID},
        "required": ["type", "id"],
        "additionalProperties": False,
    },
    "settings": {"type": "object", "description": "For set", "additionalProperties": True},
}
PROPERTIES: Json = {
    "blocks": {
        "type": "array",
        "description": 'By positions from `outline`: [{"move": "3", "before": "1.2"}]. See the guide layout.',
        "minItems": 1,
        "maxItems": 50,
        "items": {"type": "object", "properties": _STEP, "additionalProperties": False},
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
_MOST_LOOKED_UP = 50


async def described(item: Item, position: str | None) -> tuple[str, str]:
    """A name for the reply, and the outline or the one block at that position."""
    page = await _tree_of(item, "block" if position else "outline")
    if position:
        return "block", await asyncio.to_thread(lambda: page.text_of(page.at(position, "block")))
    return "outline", "\n".join(await asyncio.to_thread(page.outline))


async def with_markdown(kind: Kind, arguments: Json) -> Json:
    """The `content` that `markdown` stands for."""
    if "markdown" not in arguments:
        return {}
    if not kind.shows_blocks:
        raise invalid("markdown", f"becomes blocks, which a {kind.name} does not show", "Use `content`.")
    parsed = await _parsed(kind.client, arguments["markdown"], "markdown")
    return {"content": await asyncio.to_thread(parsed.as_blocks)}


async def applied(caller: Caller, current: Item, arguments: Json, values: Json) -> tuple[Json, list[str]]:
    """`values` with the effect of `blocks` and `image`, and warnings."""
    if "blocks" in arguments:
        values = values | await _rearranged(caller, current, arguments["blocks"])
    if "image" not in arguments:
        return values, []
    swapped, warnings = await image_swap.plan(caller.client, current, values, **arguments["image"])
    return values | swapped, warnings


async def source(caller: Caller, item_type: str, item_id: ItemId) -> Item:
    """What is copied from, as the earlier steps of the same change leave it."""
    decide(caller.policy, READING)  # The change's diff shows what was copied.
    kind = await kind_named(caller.client, item_type)
    if (item := (await read_all(caller.client, [(kind.name, item_id)])).get((kind.name, item_id))) is None:
        raise NotFound(
            f"There is no {kind.name} {str(item_id)[:100]} that this account may copy from.",
            f"lit-content-search with type {kind.name} lists them.",
        )
    return item


async def _tree_of(item: Item, argument: str) -> tree.Tree:
    if (layout := item.fields.layout) is None:
        return await asyncio.to_thread(ContentTree, item.state.get("content", ""))
    if found := await asyncio.to_thread(tree_of, item.state[layout.key], layout.type.form):
        return found
    raise invalid(argument, f"does not work with the page builder's data of {item.label}", "Use `replace`.")


async def _rearranged(caller: Caller, current: Item, steps: list[Json]) -> Json:
    layout = current.fields.layout
    if not layout and "content" not in current.state:
        raise invalid("blocks", "needs an item with content")
    page, sources = await _tree_of(current, "blocks"), dict[tuple[str, ItemId], tree.Tree]()
    resolved = []
    for index, given in enumerate(steps):
        name = f"blocks.{index}"
        step = {key: value for key, value in given.items() if value}
        tree.check_step(step, name)
        if "markdown" in step:
            step["markdown"] = await _parsed(caller.client, step["markdown"], f"{name}.markdown")
        for key in step.keys() & {"from", "pattern"}:
            where = {"type": PATTERN, "id": step[key]} if key == "pattern" else step[key]
            if (address := (where["type"], schemas.id_of(where["id"]))) not in sources:
                sources[address] = await _tree_of(await source(caller, *address), f"{name}.{key}")
            step[key] = sources[address]
        if "settings" in step and layout:
            step["settings"] = await image_swap.with_whole_pictures(
                caller.client, step["settings"], f"{name}.settings"
            )
        if layout and (elements := builder_data.parsed(step.get("add", ""))):
            tree.check_depth(elements, f"{name}.add")
            whole = await image_swap.with_whole_pictures(caller.client, elements, f"{name}.add")
            step["add"] = builder_data.as_php_writes(whole)
        resolved.append(step)
    stored = await asyncio.to_thread(page.rearranged, resolved)
    if not layout:
        return {"content": stored}
    if "content" not in current.state:
        return {layout.key: stored}
    copy = await asyncio.to_thread(
        builder_edits.copy_following, current.state["content"], page.stored, stored
    )
    return {layout.key: stored, "content": copy}


async def _parsed(client: SiteClient, given: str, argument: str) -> Markdown:
    parsed = await asyncio.to_thread(Markdown, given, argument)
    addresses = parsed.pictures[:_MOST_LOOKED_UP]
    ids = await gather_limited(4, [partial(image_swap.id_at, client, each) for each in addresses])
    parsed.ids = {address: found for address, found in zip(addresses, ids, strict=True) if found}
    return parsed
