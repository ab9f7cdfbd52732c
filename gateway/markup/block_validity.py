"""Refuses hand-written blocks that the editor would call invalid. What is in doubt passes."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from gateway.common.errors import invalid
from gateway.common.messages import Message
from gateway.common.text import printable
from gateway.markup import copies, core_blocks, structure
from gateway.markup.core_blocks import BLOCKS, Core, Shape, TagStyling
from gateway.markup.tokens import VOID_TAGS, Token, TokenType, scan
from gateway.markup.values import attributes_of

_HINT = "Make its settings and its HTML agree. `markdown`, and `set` in `blocks`, write both."
_OF_PICTURES = ("src", "alt", "class", "style", "title", "role", "data-id", "data-link", "data-full-url")
_OF_BUTTONS = ("href", "class", "style", "title", "target", "rel")
_ZERO = re.compile(r"(?<![\w.#-])0+(?:\.0+)?[a-z%]*(?![\w.])")


def check(before: str, after: str, argument: str) -> None:
    """A fault that the content had before stops no edit, not even one of the same block."""
    if "wp:" not in after or before == after:
        return
    old, new = (Counter(_blocks(each)) for each in (before, after))
    known = Counter(fault for block in (old - new).elements() for fault in _faults_of(*block))
    for block in (new - old).elements():
        for fault in _faults_of(*block):
            known[fault] -= 1
            if known[fault] < 0:
                problem = Message(
                    "the block editor would reject the block wp:{block}: {cause}",
                    block=fault[0],
                    cause=fault[1],
                )
                raise invalid(argument, problem, _HINT)


def _blocks(content: str) -> Iterator[tuple[str, str, str]]:
    for block in dict.fromkeys(block for _, block in copies.pieces(content)):
        if block.name in BLOCKS:
            yield block.name, block.opening, "".join(block.html)


def _faults_of(name: str, opening: str, html: str) -> Iterator[tuple[str, str]]:
    settings = structure.block_attributes(opening)
    if settings is None or not html.strip():
        return
    core, shape = BLOCKS[name], core_blocks.shape_of(name, settings | {"className": None})
    tokens = [each for each in scan(html, shortcodes=False) if html[each.start : each.end].strip()]
    for cause in _in_structure(name, core, shape, html, tokens) or _in_tags(name, core, shape, html, tokens):
        yield name, cause


def _in_structure(name: str, core: Core, shape: Shape, html: str, tokens: list[Token]) -> list[str]:
    first, last = tokens[0], tokens[-1]
    if first.kind is not TokenType.TAG or first.closes:
        return [Message("its HTML must begin with <{tag}>", tag=shape.tag[:20])]
    # Earlier versions wrapped an aligned picture in a div, and had no figure around a table.
    is_old = (name, first.name) in (("image", "div"), ("table", "table"))
    if first.name != shape.tag and not is_old:
        return [
            Message(
                "its settings ask for <{wanted}>, but its HTML has <{tag}>",
                wanted=shape.tag[:20],
                tag=first.name[:20],
            )
        ]
    if _end_of(first, tokens) is not last:
        return [Message("its HTML must be one <{tag}> that is closed, with nothing after it", tag=first.name)]
    if is_old or (name == "group" and "wp-block-group__inner-container" in html):
        return []
    tags = [each.name for each in tokens[1:-1] if each.kind is TokenType.TAG and not each.closes]
    if core.inner and core.inner not in tags and "button" not in tags:
        return [Message("its HTML lacks <{tag}>", tag=core.inner)]
    if name == "table" and _has_loose_row(tokens):
        return [Message("its HTML lacks <{tag}>", tag="tbody")]
    is_stray = core.children is not None and any(
        each.name not in core.children for each in _outermost(tokens[1:-1])
    )
    if is_stray or (name == "paragraph" and "p" in tags):
        return [Message("it holds HTML that belongs in a block of its own")]
    return []


def _end_of(first: Token, tokens: list[Token]) -> Token | None:
    if first.name in VOID_TAGS:
        return first
    depth = 0
    for token in (each for each in tokens if each.kind is TokenType.TAG and each.name == first.name):
        if not (depth := depth + (-1 if token.closes else 1)):
            return token
    return None


def _outermost(tokens: list[Token]) -> Iterator[Token]:
    inside, depth = "", 0
    for token in tokens:
        if not depth:
            yield token
            inside = token.name
        if token.kind is TokenType.TAG and token.name == inside and inside not in VOID_TAGS:
            depth = max(depth + (-1 if token.closes else 1), 0)


def _has_loose_row(tokens: list[Token]) -> bool:
    return any(
        row.name == "tr"
        and not row.closes
        and (before.name, before.closes) in (("table", False), ("thead", True))
        for before, row in pairwise(tokens)
    )


def _in_tags(name: str, core: Core, shape: Shape, html: str, tokens: list[Token]) -> Iterator[str]:
    """The editor takes any attributes of a paragraph for part of its text."""
    root = tokens[0]
    if root.name != shape.tag or name == "paragraph":
        return
    held = attributes_of(html, root)
    yield from _in_attributes(root, held, ("class", "style", "id", *core.attributes))
    is_known = not shape.unknown and not (
        name in ("quote", "button") and "align" in "".join(shape.root.classes)
    )
    yield from _in_styling(root, held, TagStyling(core.own_class.split()), False)
    yield from _in_styling(root, held, shape.root, True) if is_known else ()
    inner = next((each for each in tokens if each.kind is TokenType.TAG and each.name == core.inner), None)
    if inner is None or name not in ("image", "button"):
        return
    outer, held = held.get("class", "").split(), attributes_of(html, inner)
    sizes = tuple(key for key, *_ in shape.unknown if key in ("width", "height"))
    yield from _in_attributes(inner, held, (*_OF_PICTURES, *sizes) if name == "image" else _OF_BUTTONS)
    if not is_known:
        return
    given = [*shape.inner.classes, *(["wp-block-button__link"] if name == "button" else [])]
    # Earlier versions had a button's font size on its outer tag.
    yield from _in_styling(
        inner,
        held,
        TagStyling([each for each in given if each not in outer], shape.inner.styles),
        "has-custom-font-size" not in outer,
    )
    # Only on a block's outer tag does the editor take a further class for a custom one.
    for each in sorted({*held.get("class", "").split()} - {*given, "wp-element-button"}):
        yield _unexplained(inner, f'class="{each}"')


def _in_attributes(tag: Token, held: dict[str, str], allowed: tuple[str, ...]) -> Iterator[str]:
    for name in (name for name, text in held.items() if text and name not in allowed):
        yield _unexplained(tag, name)


def _in_styling(tag: Token, held: dict[str, str], styling: TagStyling, with_styles: bool) -> Iterator[str]:
    styles = core_blocks.declarations(held.get("style", "")) if with_styles else styling.styles
    lacking = [f'class="{each}"' for each in styling.classes if each not in held.get("class", "").split()]
    lacking += [
        f'style="{key}:{value}"' for key, value in styling.styles.items() if not _same(styles.get(key), value)
    ]
    for what in lacking:
        yield Message("<{tag}> lacks {what}", tag=tag.name, what=printable(what, 100))
    for key in sorted(styles.keys() - styling.styles.keys()):
        yield _unexplained(tag, f'style="{key}:…"')


def _unexplained(tag: Token, what: str) -> Message:
    return Message("<{tag}> has {what}, which no setting gives it", tag=tag.name, what=printable(what, 100))


def _same(held: str | None, wanted: str) -> bool:
    """The editor allows for spacing, quotes, the unit of a zero and a zero before the point."""
    first, second = (
        re.sub(r"""[\s"']|(?<![0-9])0(?=\.)""", "", _ZERO.sub("0", each)) for each in (held or "", wanted)
    )
    return first == second
