"""Exact edits of one item's stored content. Pure; large content belongs in a thread."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from gateway.common.errors import invalid
from gateway.markup import copies, escapes, structure
from gateway.markup.tokens import Token, TokenType
from gateway.markup.values import Value, escaping_of, values

_MAX_MATCHES = 1000
_CRLF = escapes.Escaping(re.compile("\r\n"), lambda _: "\n", str)

_Decode = Callable[[escapes.Escaping, str], str]


class _Match(NamedTuple):
    start: int
    end: int
    escaping: escapes.Escaping


def check_edit(before: str, after: str) -> None:
    """Refuses only what the edit breaks, so that a page which is broken already can still be changed."""
    if before == after:
        return
    known = Counter((fault.what, fault.problem) for fault in structure.faults(before))
    for fault in structure.faults(after):
        known[fault.what, fault.problem] -= 1
        if known[fault.what, fault.problem] < 0:
            raise invalid("content", fault.message, fault.hint)


def replace_each(content: str, pairs: Iterable[tuple[str, str]]) -> str:
    """In order. Each `old` must match exactly once: as it is stored, or as a block's or module's setting reads."""
    decode, before = cache(escapes.Escaping.decode), content
    for index, (old, new) in enumerate(pairs):
        matches = next(filter(None, (_find(content, each, decode) for each in spellings(old))), [])
        if len(matches) != 1:
            count = len(matches) if len(matches) <= _MAX_MATCHES else f"more than {_MAX_MATCHES}"
            raise invalid(
                f"replace.{index}.old",
                f"matches {count} times, but must match exactly once",
                "Add the text around it until it is unique."
                if matches
                else "Copy the text from lit-content-get.",
            )
        start, end, escaping = matches[0]
        text = with_line_breaks_of(escaping.decode(content[start:end]), new)
        content = content[:start] + escaping.encode(text) + content[end:]
    copies.check_blocks(before, content)
    return content


def spellings(old: str) -> Iterable[str]:
    """As it was typed, then composed and decomposed, since nobody sees that difference."""
    return dict.fromkeys((old, unicodedata.normalize("NFC", old), unicodedata.normalize("NFD", old)))


def spans(text: str, part: str) -> list[tuple[int, int]]:
    """Overlapping ones too, up to one past the limit. LF and CRLF match each other."""
    line_breaks = _CRLF if "\n" in part else escapes.NONE
    plain, part = line_breaks.decode(text), line_breaks.decode(part)
    found: list[int] = []
    while len(found) <= _MAX_MATCHES and (at := plain.find(part, found[-1] + 1 if found else 0)) >= 0:
        found.append(at)
    offsets = escapes.Offsets(line_breaks, text if found else "")
    return [(offsets.stored(at), offsets.stored(at + len(part))) for at in found]


def with_line_breaks_of(matched: str, new: str) -> str:
    return _CRLF.decode(new).replace("\n", "\r\n") if "\r\n" in matched else new


def _find(content: str, old: str, decode: _Decode) -> list[_Match]:
    literal = {start: _Match(start, end, escapes.NONE) for start, end in spans(content, old)}
    meant: dict[int, _Match] = {}
    for value in _settings_with(content, old, decode):
        if max(len(literal), len(meant)) > _MAX_MATCHES:
            break
        stored = content[value.start : value.end]
        offsets = escapes.Offsets(value.escaping, stored)
        for start, end in spans(stored, old):
            if offsets.splits_an_escape(start) or offsets.splits_an_escape(end):
                literal.pop(value.start + start, None)
            elif value.escaping.is_repeatable:
                literal[value.start + start] = _Match(value.start + start, value.start + end, value.escaping)
        for span in spans(value.text, old):
            start, end = (value.start + offsets.stored(each) for each in span)
            meant[start] = _Match(start, end, value.escaping)
    return list((literal | meant).values())


def _settings_with(content: str, old: str, decode: _Decode) -> Iterator[Value]:
    for kind, delimiters in (
        (TokenType.BLOCK, structure.block_delimiters(content)),
        (TokenType.SHORTCODE, structure.module_delimiters(content)),
    ):
        for each in delimiters:
            stored = content[each.start : each.end]
            escaping = escapes.BLOCK_JSON if kind is TokenType.BLOCK else escaping_of(each.name)
            if spans(stored, old) or spans(decode(escaping, stored), old):
                yield from values(content, Token(kind, each.start, each.end, each.name))
