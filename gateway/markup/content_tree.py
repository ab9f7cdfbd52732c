"""The tree of an item's own content: blocks, or a builder's shortcodes. What is not touched keeps its bytes."""

import contextlib

from gateway.common.errors import ValidationFailed, invalid
from gateway.common.jsonio import Json
from gateway.markup import block_settings, block_validity, copies, dialects, reading, structure, urls
from gateway.markup.block_tree import CLASSIC, Block, parse, positions
from gateway.markup.forms import Form
from gateway.markup.markdown import Markdown
from gateway.markup.tokens import scan
from gateway.markup.tree import Place, Tree
from gateway.markup.values import attributes_of
from gateway.markup.web_page import WebPage

# Blocks that hold one kind of block, which can stand nowhere else.
_ONLY_CHILD = {"columns": "column", "buttons": "button", "list": "list-item", "social-links": "social-link"}
_ONLY_PARENT = {child: parent for parent, child in _ONLY_CHILD.items()}
_CONTAINERS = frozenset({"group", "column", *_ONLY_CHILD})


def tree_of(stored: str, form: Form) -> Tree | None:
    """None for a builder's data that no dialect can rearrange."""
    if form is not Form.JSON:
        return ContentTree(stored)
    return next(filter(None, (each.tree_of(stored) for each in dialects.every())), None)


class ContentTree(Tree):
    def __init__(self, stored: str) -> None:
        super().__init__(stored)
        self.root = parse(stored)

    def text_of(self, block: Block) -> str:
        return block.markup

    def words_of(self, block: Block) -> list[str]:
        return reading.lines(block.opening + block.html, Form.HTML)

    def pictures_of(self, block: Block) -> list[str]:
        found = copies.references(copies.OwnMarkup(block.name, 0, block.opening, [block.html]))
        pictures = (each for each in found if copies.is_id(each.id) and urls.is_picture(each.address))
        return list({each.id: f"{each.id} {each.address}" for each in pictures}.values())

    def settings_of(self, block: Block) -> Json:
        if _is_module(block):
            return attributes_of(block.opening, next(scan(block.opening)))
        return structure.block_attributes(block.opening) or {}

    def identity_of(self, block: Block) -> str:
        inside = [block, *(each for _, each in positions(block))]
        return "\n".join([block.name, *(line for each in inside for line in _plain_words(each))])

    def written(self, text: str, argument: str) -> list[Block]:
        blocks = parse(text).children
        if not blocks or any(block.name == CLASSIC for block in blocks):
            raise invalid(
                argument,
                "must be whole blocks",
                "Use `markdown`, or write <!-- wp:paragraph --><p>Text</p><!-- /wp:paragraph -->.",
            )
        block_validity.check("", text, argument)
        return blocks

    def from_markdown(self, markdown: Markdown, argument: str) -> list[Block]:
        return parse(markdown.as_blocks()).children

    def copied(self, block: Block, is_own: bool) -> Block:
        """Links lead to the first block with an anchor, so a copy on the same page gets none."""
        copy = Block(block.name, block.opening, closing=block.closing)
        copy.parts = [part if isinstance(part, str) else self.copied(part, is_own) for part in block.parts]
        for child in copy.children:
            child.parent = copy
        if is_own and block_settings.has_anchor(copy):
            with contextlib.suppress(ValidationFailed):  # A plugin's block may need its id.
                block_settings.change(copy, {"anchor": None}, "")
        return copy

    def set(self, block: Block, settings: Json, argument: str) -> None:
        if block.name == CLASSIC:
            raise invalid(argument, "cannot be given for text outside any block", "Use `replace`.")
        change = block_settings.change_module if _is_module(block) else block_settings.change
        change(block, settings, argument)

    def take_out(self, block: Block, argument: str) -> None:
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

    def fitted(self, blocks: list[Block], place: Place, argument: str) -> tuple[list[Block], Place]:
        if page := _page_block(self.root):  # An export brings its own wrapper, and a page has only one.
            blocks = [
                each for block in blocks for each in (block.children if block.name == page.name else [block])
            ]
        if len({_is_module(each) for each in (*blocks, *self.root.children) if each.name != CLASSIC}) > 1:
            raise invalid(
                argument, "would mix blocks with a builder's shortcodes", "Write it as the page is written."
            )
        if not (page and blocks and _builder_of(blocks[0]) and place.anchor in (self.root, page)):
            return blocks, place
        # The page's start and end are those of its wrapper.
        is_start = place.side == "before" and page.children
        return blocks, Place("before", page.children[0]) if is_start else Place("into", page)

    def put(self, block: Block, place: Place, argument: str) -> None:
        side, anchor, parent = *place, place.parent
        if problem := _misfit(block, parent):
            raise invalid(
                argument, problem, "Choose another place. lit-content-get with `outline` shows the nesting."
            )
        gap = "" if _is_module(block) else "\n\n"
        if side == "into" and not parent.children:
            _put_into_empty(block, parent, argument)
        elif side == "before":
            index = parent.parts.index(anchor)
            parent.parts[index:index] = [block, gap]
        else:
            index = parent.parts.index(parent.children[-1] if side == "into" else anchor) + 1
            parent.parts[index:index] = [gap, block]
        block.parent = parent


def _plain_words(block: Block) -> list[str]:
    """Only those of its HTML, which are quick to get."""
    return " ".join(WebPage(block.html).lines).split()


def _put_into_empty(block: Block, parent: Block, name: str) -> None:
    wrapper = parent.html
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


def _page_block(root: Block) -> Block | None:
    names = {each.page_block for each in dialects.every()}
    return next((each for each in root.children if each.name in names), None)


def _builder_of(block: Block) -> dialects.Dialect | None:
    """None also for the block that holds a builder's whole page, which stands where any other block can."""
    dialect = dialects.of_block(block.name)
    return dialect if dialect and block.name != dialect.page_block else None


def _is_module(block: Block) -> bool:
    return block.opening.startswith("[")
