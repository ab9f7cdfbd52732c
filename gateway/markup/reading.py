"""What a reader gets from stored content: its lines of words, and apart from them its markup."""

from collections.abc import Iterable, Iterator

from gateway.markup import escapes
from gateway.markup.forms import Form
from gateway.markup.tokens import Token, TokenType, scan
from gateway.markup.values import Role, Value, builder_strings, values

_INLINE_TAGS = frozenset(
    "a abbr acronym b bdi bdo big cite code data del dfn em font i ins kbd mark q s samp small span "
    "strike strong sub sup time tt u var wbr".split()
)
# Values hold markup, whose values hold markup in turn. Real content stops at two levels.
MAX_DEPTH = 3


def is_inline(token: Token) -> bool:
    """Whether the words on its two sides read as one."""
    return token.kind is TokenType.COMMENT or (token.kind is TokenType.TAG and token.name in _INLINE_TAGS)


def lines(content: str, form: Form) -> list[str]:
    found: Iterable[str] = [content]
    if form is Form.HTML:
        found = _paragraphs(content, 0)
    elif form is Form.JSON:
        found = _in_values(builder_strings(content), 0)
    return [line for each in found for part in each.split("\n") if (line := part.strip())]


def _paragraphs(content: str, depth: int) -> Iterator[str]:
    words: list[str] = []
    for token in scan(content):
        if token.kind is TokenType.TEXT:
            words.append(escapes.TEXT.decode(content[token.start : token.end]))
        elif not is_inline(token):
            yield "".join(words)
            words.clear()
            yield from _in_values(values(content, token), depth)
    yield "".join(words)


def _in_values(found: Iterable[Value], depth: int) -> Iterator[str]:
    for value in found:
        if value.role is Role.HTML and depth < MAX_DEPTH:
            yield from _paragraphs(value.text, depth + 1)
        elif value.role is Role.TEXT:
            yield value.text


def json_markup(content: str) -> Iterator[str]:
    """Everything that `lines` leaves out of a builder's JSON."""
    position = 0
    for value in builder_strings(content):
        is_read = value.role in (Role.TEXT, Role.HTML, Role.COPY) and value.text
        yield content[position : value.start] + "…" if is_read else content[position : value.end]
        yield from markup(value.text, 1) if value.role is Role.HTML else ()
        position = value.end
    yield content[position:]


def markup(content: str, depth: int = 0) -> Iterator[str]:
    """Everything that `lines` leaves out. An ellipsis stands for a value that `lines` has."""
    for token in scan(content):
        if token.kind is TokenType.TEXT:
            continue
        parts: list[str] = []
        inner: list[str] = []
        position = token.start
        for value in () if is_inline(token) or depth >= MAX_DEPTH else values(content, token):
            if value.role in (Role.TEXT, Role.HTML) and value.text:
                parts += [content[position : value.start], "…"]
                position = value.end
                inner += markup(value.text, depth + 1) if value.role is Role.HTML else []
        yield "".join(parts) + content[position : token.end]
        yield from inner
