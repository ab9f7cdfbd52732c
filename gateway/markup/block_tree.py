"""Content as a tree of blocks, or of a builder's modules, that gives back every byte it was made from."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from gateway.common.errors import invalid
from gateway.common.messages import Message
from gateway.markup import structure

CLASSIC = "classic"
_MAX_DEPTH = 50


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

    @property
    def html(self) -> str:
        """Without the blocks inside it."""
        return "".join(part for part in self.parts if isinstance(part, str))

    def ancestry(self) -> Iterator["Block"]:
        block: Block | None = self
        while block:
            yield block
            block = block.parent


def parse(content: str) -> Block:
    """The root has no name. What stands outside any block is a classic block, as in the editor."""
    if fault := next(structure.faults(content), None):
        raise invalid("content", fault.message, "Repair that with `replace` first.")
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


def _add_text(block: Block, text: str) -> None:
    if block.name or not text.strip():
        block.parts.append(text)
    else:
        block.parts.append(Block(CLASSIC, parts=[text], parent=block))
