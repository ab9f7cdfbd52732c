"""Finds and replaces text as a reader sees it, and keeps every other byte."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from enum import StrEnum
from itertools import accumulate
from typing import NamedTuple

from gateway.content.text import escapes, structure
from gateway.content.text.escapes import Escaping, Offsets
from gateway.content.text.forms import Form
from gateway.content.text.reading import MAX_DEPTH, is_inline
from gateway.content.text.tokens import Kind, Token, scan
from gateway.content.text.values import Role, Value, builder_strings, is_url, values
from gateway.content.text.wording import Likeness, Span, Wording, spans

_CONTEXT = 40
_NEVER_TEXT = frozenset(
    "class className id style rel target type role sizes width height loading decoding lang dir".split()
)
_SHORTCODE_NAME = re.compile(r"\[/?[a-z][a-z0-9]*+\]")


class Obstacle(StrEnum):
    """Why a match is left as it is."""

    OTHER_CASE = "it differs in upper and lower case; add that spelling to `replace`"
    IN_A_NUMBER = "it is part of a longer number"
    SAME_DIGITS = "it may be the same phone number, written differently; add that spelling to `replace`"
    IN_ADDRESS = (
        "it is part of a link's or a file's address; to change that, add the whole address to `replace`"
    )
    IN_SETTING = "it stands in a setting that may not be text"
    IN_CODE = "it stands in a script, a style sheet or broken markup"
    IN_SHORTCODE = "it may be a shortcode's name"
    ACROSS = "it runs across a line break or the edge of a link"
    MAKES_MARKUP = "the new text would join what stands beside it into markup"


_UNLIKE = {
    Likeness.OTHER_CASE: Obstacle.OTHER_CASE,
    Likeness.IN_A_NUMBER: Obstacle.IN_A_NUMBER,
    Likeness.SAME_DIGITS: Obstacle.SAME_DIGITS,
}


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class Match(NamedTuple):
    wording: Wording
    excerpt: str
    obstacle: Obstacle | None
    edits: tuple[Edit, ...] = ()


def find(content: str, form: Form, wordings: list[Wording]) -> list[Match]:
    """A wording with a `new` text gives each match its edits, or an obstacle."""
    if form is Form.PLAIN:
        return list(_in_plain(content, wordings, Role.URL if is_url(content) else Role.TEXT))
    if form is Form.JSON:
        return list(_in_values(content, builder_strings(content), wordings, 0))
    return list(_in_markup(content, wordings, escapes.TEXT, 0))


def find_in_setting(value: str, wordings: list[Wording]) -> list[Match]:
    return list(_in_plain(value, wordings, Role.OTHER))


def replace(content: str, form: Form, wordings: list[Wording]) -> tuple[str, list[Match]]:
    """All wordings at once, so that none is applied to the result of another."""
    matches = find(content, form, wordings)
    return edited(content, (edit for match in matches for edit in match.edits)), matches


def edited(content: str, edits: Iterable[Edit]) -> str:
    parts, position = [], 0
    for start, end, text in sorted(edits):
        parts += [content[position:start], text]
        position = end
    return "".join(parts) + content[position:]


def _in_markup(content: str, wordings: list[Wording], escaping: Escaping, depth: int) -> Iterator[Match]:
    line: list[Token] = []
    for token in scan(content):
        if token.kind is Kind.TEXT or is_inline(token) or _is_tag(token, "br"):
            line.append(token)
        elif line:
            yield from _in_line(content, line, wordings, escaping)
            line = []
        if token.kind in (Kind.CODE, Kind.BROKEN):
            yield from _blocked(_in_plain(content[token.start : token.end], wordings), Obstacle.IN_CODE)
        elif token.kind is not Kind.TEXT and not token.closes:
            matches = list(_in_values(content, values(content, token), wordings, depth))
            stored = content[token.start : token.end]
            broken = matches and token.kind is Kind.BLOCK and structure.block_attributes(stored) is None
            yield from _blocked(matches, Obstacle.IN_CODE) if broken else matches
    yield from _in_line(content, line, wordings, escaping)


def _in_values(content: str, found: Iterable[Value], wordings: list[Wording], depth: int) -> Iterator[Match]:
    for value in found:
        if value.name in _NEVER_TEXT and value.role is Role.OTHER:
            continue
        if value.role is Role.HTML and depth < MAX_DEPTH:
            # A shortcode's own escaping takes care of brackets.
            escaping = escapes.TEXT if value.escaping is escapes.BLOCK_JSON else escapes.TEXT_IN_SHORTCODE
            matches = list(_in_markup(value.text, wordings, escaping, depth + 1))
        else:
            matches = list(_in_plain(value.text, wordings, value.role))
        if not value.quoted:
            yield from _blocked(matches, Obstacle.IN_SETTING)
        elif matches:
            stored = content[value.start : value.end]
            placed = _encoded(stored, value.escaping, [edit for match in matches for edit in match.edits])
            if placed is None:
                yield from _blocked(matches, Obstacle.MAKES_MARKUP)
                continue
            for match in matches:
                yield match._replace(edits=tuple(_moved(placed[edit], value.start) for edit in match.edits))


def _in_plain(text: str, wordings: list[Wording], role: Role = Role.TEXT) -> Iterator[Match]:
    for span in spans(text, wordings):
        obstacle = _UNLIKE.get(span.likeness)
        new = span.wording.new
        if role is Role.URL and not (span.wording.is_address and (new is None or new.split() == [new])):
            obstacle = Obstacle.SAME_DIGITS if text.startswith(("tel:", "sms:")) else Obstacle.IN_ADDRESS
        elif role is Role.URL and _continues(text, span):
            obstacle = Obstacle.IN_ADDRESS
        elif role not in (Role.TEXT, Role.URL):
            obstacle = Obstacle.IN_SETTING
        edits = () if obstacle or new is None else (Edit(span.start, span.end, new),)
        yield Match(span.wording, _excerpt(text, span), obstacle, edits)


def _continues(address: str, span: Span) -> bool:
    """As /shop does in /shopping, and info@a.example in no-info@a.example."""
    after = address[span.end : span.end + 1]
    before = address[span.start - 1 : span.start]
    return (address[span.end - 1].isalnum() and (after.isalnum() or after in ("-", "_"))) or (
        address[span.start].isalnum() and (before.isalnum() or before in ("-", "_", "."))
    )


def _in_line(content: str, line: list[Token], wordings: list[Wording], escaping: Escaping) -> list[Match]:
    """A line is words with the inline tags between them."""
    pieces = [
        escaping.decode(content[token.start : token.end])
        if token.kind is Kind.TEXT
        else " " * _is_tag(token, "br")
        for token in line
    ]
    text = "".join(pieces)
    found = [] if text.isspace() else spans(text, wordings)
    if not found:
        return []
    starts = [0, *accumulate(map(len, pieces))]
    names = {at for each in _SHORTCODE_NAME.finditer(text) for at in range(each.start() + 1, each.end() - 1)}
    planned: list[tuple[Span, Obstacle | None, dict[int, Edit]]] = []
    for span in found:
        obstacle = Obstacle.IN_SHORTCODE if span.start in names else _UNLIKE.get(span.likeness)
        edits = {} if obstacle else _spread(text, span, line, starts)
        planned.append((span, Obstacle.ACROSS if edits is None else obstacle, edits or {}))
    placed = _placed(content, line, escaping, [each for _, _, edits in planned for each in edits.items()])
    return [
        Match(span.wording, _excerpt(text, span), obstacle or Obstacle.MAKES_MARKUP)
        if placed is None
        else Match(
            span.wording, _excerpt(text, span), obstacle, tuple(placed[each] for each in edits.items())
        )
        for span, obstacle, edits in planned
    ]


def _spread(text: str, span: Span, line: list[Token], starts: list[int]) -> dict[int, Edit] | None:
    """The edit of each piece of the line. Words that stay keep their formatting; new ones take the first piece's."""
    old, new = text[span.start : span.end], span.wording.new
    if new is None or new == old:
        return {}
    start, end = span.start, span.end
    if bisect_right(starts, start) != bisect_left(starts, end):
        same = _common_start(old[:-1], new)
        same_end = _common_start(old[same + 1 :][::-1], new[same:][::-1])
        start, end, new = start + same, end - same_end, new[same : len(new) - same_end]
    first, last = bisect_right(starts, start) - 1, bisect_left(starts, end) - 1
    if any(_is_tag(token, "a") or _is_tag(token, "br") for token in line[first : last + 1]):
        return None
    return {
        index: Edit(
            max(start, starts[index]) - starts[index],
            min(end, starts[index + 1]) - starts[index],
            new if index == first else "",
        )
        for index in range(first, last + 1)
        if line[index].kind is Kind.TEXT
    }


def _common_start(first: str, second: str) -> int:
    shorter = min(len(first), len(second))
    return next((at for at in range(shorter) if first[at] != second[at]), shorter)


def _placed(
    content: str, line: list[Token], escaping: Escaping, edits: list[tuple[int, Edit]]
) -> dict[tuple[int, Edit], Edit] | None:
    """The edits of a line's pieces as edits of the content. None if they would change its markup."""
    by_piece: dict[int, list[Edit]] = {}
    for index, edit in edits:
        by_piece.setdefault(index, []).append(edit)
    placed: dict[tuple[int, Edit], Edit] = {}
    for index, own in by_piece.items():
        token = line[index]
        encoded = _encoded(content[token.start : token.end], escaping, own)
        if encoded is None:
            return None
        placed |= {(index, edit): _moved(stored, token.start) for edit, stored in encoded.items()}
    before = content[line[0].start : line[-1].end]
    after = edited(before, (_moved(edit, -line[0].start) for edit in placed.values()))
    return placed if not placed or _markup_of(before) == _markup_of(after) else None


def _encoded(stored: str, escaping: Escaping, edits: list[Edit]) -> dict[Edit, Edit] | None:
    """Edits of decoded text as edits of the stored text. None if that would then read differently."""
    offsets = Offsets(escaping, stored)
    encoded = {
        edit: Edit(offsets.stored(edit.start), offsets.stored(edit.end), escaping.encode(edit.text))
        for edit in edits
    }
    meant = (edit._replace(text=escaping.decode(encoded[edit].text)) for edit in edits)
    reads_right = escaping.decode(edited(stored, encoded.values())) == edited(escaping.decode(stored), meant)
    return encoded if reads_right else None


def _markup_of(content: str) -> list[str]:
    return [content[token.start : token.end] for token in scan(content) if token.kind is not Kind.TEXT]


def _blocked(matches: Iterable[Match], obstacle: Obstacle) -> Iterator[Match]:
    return (match._replace(obstacle=obstacle, edits=()) for match in matches)


def _moved(edit: Edit, by: int) -> Edit:
    return Edit(edit.start + by, edit.end + by, edit.text)


def _is_tag(token: Token, name: str) -> bool:
    return token.kind is Kind.TAG and token.name == name


def _excerpt(text: str, span: Span) -> str:
    start, end = max(span.start - _CONTEXT, 0), min(span.end, span.start + 200) + _CONTEXT
    return "…" * (start > 0) + " ".join(text[start:end].split()) + "…" * (end < len(text))
