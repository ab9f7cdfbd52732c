"""Content as a tree of blocks, or of a builder's modules, that gives back every byte it was made from."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from gateway.common.errors import invalid
from gateway.common.messages import Message
from gateway.markup import dialects, reading, structure
from gateway.markup.forms import Form

CLASSIC = "classic"
_MAX_DEPTH = 50
_PLACES = ("before", "after", "into")
# Blocks that hold one kind of block, which can stand nowhere else.
_ONLY_CHILD = {"columns": "column", "buttons": "button", "list": "list-item", "social-links": "social-link"}
_ONLY_PARENT = {child: parent for parent, child in _ONLY_CHILD.items()}
_CONTAINERS = frozenset({"group", "column", *_ONLY_CHILD})


@dataclass(eq=False)
class Block:
    name: str
    opening: str = ""
    parts: list["str | Block"] = field(default_factory=list)
    closing: str = ""
    parent: "Block | None" = None

    @property
    def children(self) -> list["Block"]:
        return [part for part in self.parts if isinstance(part, Block)]

    @property
    def markup(self) -> str:
        inside = (part if isinstance(part, str) else part.markup for part in self.parts)
        return self.opening + "".join(inside) + self.closing

    def ancestry(self) -> Iterator["Block"]:
        block: Block | None = self
        while block:
            yield block
            block = block.parent


def parse(content: str) -> Block:
    """The root has no name. What stands outside any block is a classic block, as in the editor."""
    if fault := next(structure.faults(content), None):
        raise invalid(
            "content",
            Message(
                "{what} at character {position} {problem}",
                what=fault.what,
                position=fault.position,
                problem=fault.problem,
            ),
            "Repair that with `replace` first.",
        )
    root = current = Block("")
    position = depth = 0
    for each in list(structure.block_delimiters(content)) or structure.module_delimiters(content):
        _add_text(current, content[position : each.start])
        stored, position = content[each.start : each.end], each.end
        if each.closes:
            current.closing, current, depth = stored, current.parent or root, depth - 1
            continue
        block = Block(each.name, stored, parent=current)
        current.parts.append(block)
        if not each.stands_alone:
            current, depth = block, depth + 1
        if depth > _MAX_DEPTH:
            raise invalid("content", Message("has blocks nested more than {depth} deep", depth=_MAX_DEPTH))
    _add_text(root, content[position:])
    return root


def positions(block: Block, prefix: str = "") -> Iterator[tuple[str, Block]]:
    """As in `2.1`, the first block inside the second."""
    for number, child in enumerate(block.children, 1):
        yield f"{prefix}{number}", child
        yield from positions(child, f"{prefix}{number}.")


def outline(content: str) -> list[str]:
    """A line for each block: its position, its name and its first words."""
    lines = []
    for position, block in positions(parse(content)):
        own = block.opening + "".join(part for part in block.parts if isinstance(part, str))
        words = " ".join(" ".join(reading.lines(own, Form.HTML))[:200].split())
        lines.append(f"{position} {block.name[:60]}" + (f": {words[:60]}" if words else ""))
    return lines


def rearranged(content: str, steps: Sequence[Mapping[str, str]]) -> str:
    """Each step has `add`, `move` or `remove`. Every position means the content as it was before the first."""
    root = parse(content)
    known = dict(positions(root))
    last_after: dict[Block, Block] = {}
    for index, step in enumerate(steps):
        name = f"blocks.{index}"
        actions, places = (
            [key for key in keys if key in step] for keys in (("add", "move", "remove"), _PLACES)
        )
        if len(actions) != 1 or len(places) > (actions != ["remove"]):
            raise invalid(
                name, "needs one of add, move and remove; add and move may have one of before, after and into"
            )
        if "add" in step:
            blocks = _new_blocks(step["add"], root, f"{name}.add")
        else:
            blocks = [_at(root, known, step[actions[0]], f"{name}.{actions[0]}")]
            _take_out(blocks[0])
        if "remove" in step:
            continue
        place = places[0] if places else "into"
        anchor = _at(root, known, step[place], f"{name}.{place}") if places else root
        if _builder_of(blocks[0]):
            place, anchor = _inside_page_block(root, place, anchor)
        for block in blocks:
            # Several blocks after the same one keep the order in which they were given.
            earlier = last_after.get(anchor) if place == "after" else None
            _put(block, place, earlier if earlier and earlier.parent is anchor.parent else anchor, name)
            if place == "after":
                last_after[anchor] = block
    return root.markup


def _add_text(block: Block, text: str) -> None:
    if block.name or not text.strip():
        block.parts.append(text)
    else:
        block.parts.append(Block(CLASSIC, parts=[text], parent=block))


def _new_blocks(markup: str, root: Block, name: str) -> list[Block]:
    blocks = parse(markup).children
    if page := _page_block(root):  # An export brings its own wrapper, and a page has only one.
        blocks = [
            each for block in blocks for each in (block.children if block.name == page.name else [block])
        ]
    if not blocks or any(block.name == CLASSIC for block in blocks):
        raise invalid(
            name, "must be whole blocks", "Write <!-- wp:paragraph --><p>Text</p><!-- /wp:paragraph -->."
        )
    if len({_is_module(each) for each in (*blocks, *root.children) if each.name != CLASSIC}) > 1:
        raise invalid(
            name, "would mix blocks with a builder's shortcodes", "Write it as the page is written."
        )
    return blocks


def _at(root: Block, known: dict[str, Block], position: str, name: str) -> Block:
    block = known.get(position)
    if block is None:
        raise invalid(name, "is no block's position", "lit-content-get with `outline` lists them.")
    if root not in block.ancestry():
        raise invalid(name, "is a block that is being moved or removed, or lies inside one")
    return block


def _take_out(block: Block) -> None:
    assert block.parent  # noqa: S101
    parts = block.parent.parts
    index = parts.index(block)
    parts[index] = ""
    # One of the blank lines around it goes with it.
    for beside in (index + 1, index - 1):
        if 0 <= beside < len(parts) and parts[beside] == "\n\n":
            parts[beside] = ""
            break
    block.parent = None


def _put(block: Block, place: str, anchor: Block, name: str) -> None:
    parent = anchor if place == "into" else anchor.parent
    assert parent  # noqa: S101
    if problem := _misfit(block, parent):
        raise invalid(
            name, problem, "Choose another place. lit-content-get with `outline` shows the nesting."
        )
    gap = "" if _is_module(block) else "\n\n"
    if place == "into" and not parent.children:
        _put_into_empty(block, parent, name)
    elif place == "before":
        index = parent.parts.index(anchor)
        parent.parts[index:index] = [block, gap]
    else:
        index = parent.parts.index(parent.children[-1] if place == "into" else anchor) + 1
        parent.parts[index:index] = [gap, block]
    block.parent = parent


def _put_into_empty(block: Block, parent: Block, name: str) -> None:
    wrapper = "".join(part for part in parent.parts if isinstance(part, str))
    dialect = dialects.of_block(parent.name)
    is_builders = dialect is not None and dialect.holds_blocks(parent)
    if is_builders and not parent.closing and not _is_module(parent):
        # WordPress writes a block without content as one comment.
        parent.opening = parent.opening.removesuffix("/-->") + "-->"
        parent.closing = f"<!-- /wp:{parent.name} -->"
    if parent.name and not ((is_builders or parent.name in _CONTAINERS) and parent.closing):
        raise invalid(
            name, f"cannot go into {parent.name[:60]}, which holds no blocks", "Use `before` or `after`."
        )
    at = wrapper.rfind("</") if "</" in wrapper else len(wrapper)
    parent.parts = [wrapper[:at], block, wrapper[at:]]


def _misfit(block: Block, parent: Block) -> str | None:
    where = parent.name[:60] or "the page itself"
    fits = _ONLY_CHILD.get(parent.name, block.name) == block.name
    fits &= _ONLY_PARENT.get(block.name, parent.name) == parent.name
    fits &= block.name != CLASSIC or not parent.name
    if builder := _builder_of(block):
        fits &= builder.fits(block, parent)
    return None if fits else f"{block.name[:60]} cannot stand directly in {where}"


def _inside_page_block(root: Block, place: str, anchor: Block) -> tuple[str, Block]:
    """The page's start and end are those of its wrapper."""
    page = _page_block(root)
    if page is None or anchor not in (root, page):
        return place, anchor
    return ("before", page.children[0]) if place == "before" and page.children else ("into", page)


def _page_block(root: Block) -> Block | None:
    names = {each.page_block for each in dialects.every()}
    return next((each for each in root.children if each.name in names), None)


def _builder_of(block: Block) -> dialects.Dialect | None:
    """None also for the block that holds a builder's whole page, which stands where any other block can."""
    dialect = dialects.of_block(block.name)
    return dialect if dialect and block.name != dialect.page_block else None


def _is_module(block: Block) -> bool:
    return block.opening.startswith("[")
