"""The texts in a page builder's JSON, and edits to them."""

import re
from collections import Counter
from collections.abc import Sequence

from gateway.common.errors import GatewayError, invalid
from gateway.markup import builder_data, copies, escapes, exact_edits, matching, reading
from gateway.markup.forms import Form
from gateway.markup.matching import Splice, edited
from gateway.markup.tokens import TokenType, scan
from gateway.markup.values import Role, Value, builder_strings
from gateway.markup.wording import Wording

_PIECE = re.compile(r"[^\n]+|\n")
_EMPTY = re.compile(r"<(a|p|h[1-6]|li|ul|ol|b|i|em|strong)(?:\s[^<>]*+)?>\s*+</\1>")


def replaced(before: str, copy: str, pairs: Sequence[tuple[str, str]]) -> tuple[str, str]:
    """The JSON, and the copy of its text that the post's content holds."""
    data = before
    for index, (old, new) in enumerate(pairs):
        value, text = _replace_once(data, old, new, f"replace.{index}.old")
        data = edited(data, [Splice(value.start, value.end, builder_data.as_php_writes(text)[1:-1])])
        copy = _in_copy(copy, (old, new), value.text, text)
    if data != before:
        copies.check_references(builder_data.pictures(before), builder_data.references(data))
    return builder_data.with_copies_updated(before, data), copy


def copy_following(copy: str, before: str, after: str) -> str:
    """The copy of its text after the JSON was rearranged. Search needs its words, and not their order."""
    old, new = (Counter(reading.lines(each, Form.JSON)) for each in (before, after))
    gone, edits = old - new, list[Splice]()
    for pieces in _lines(copy):
        if gone[words := escapes.TEXT.decode("".join(each[0] for each in pieces)).strip()]:
            gone[words] -= 1
            edits += (Splice(*each.span(), "") for each in pieces)
    added = "".join(f"\n<p>{escapes.TEXT.encode(each)}</p>" for each in (new - old).elements())
    copy, is_changed = edited(copy, edits), bool(edits)
    while is_changed:  # A link that has lost its words would still be found.
        copy, count = _EMPTY.subn("", copy)
        is_changed = bool(count)
    return copy + added


def _lines(content: str) -> list[list[re.Match[str]]]:
    """Each as the pieces of text between its inline tags."""
    lines: list[list[re.Match[str]]] = [[]]
    for token in scan(content):
        if token.kind is not TokenType.TEXT:
            lines += [] if reading.is_inline(token) else [[]]
            continue
        for piece in _PIECE.finditer(content, token.start, token.end):
            if piece[0] == "\n":
                lines.append([])
            else:
                lines[-1].append(piece)
    return lines


def texts_of(data: str) -> list[Value]:
    return [each for each in builder_strings(data) if each.role not in (Role.OTHER, Role.COPY) and each.text]


def _replace_once(data: str, old: str, new: str, argument: str) -> tuple[Value, str]:
    """The one value that has `old`, and its new text."""
    texts = texts_of(data)
    by_spelling = (
        [(each, span) for each in texts for span in exact_edits.spans(each.text, spelling)]
        for spelling in exact_edits.spellings(old)
    )
    found = next(filter(None, by_spelling), [])
    if len(found) != 1:
        hint = "Add the text around it" if found else "Copy it from lit-content-get"
        raise invalid(
            argument,
            f"matches {len(found)} times in the page builder's texts, but must match exactly once",
            f"{hint}, within one text. lit-content-replace changes every match.",
        )
    value, (start, end) = found[0]
    return value, edited(
        value.text, [Splice(start, end, exact_edits.with_line_breaks_of(value.text[start:end], new))]
    )


def _in_copy(copy: str, pair: tuple[str, str], before: str, after: str) -> str:
    """The copy has only some of the texts, and has them without spans and classes."""
    try:
        changed = exact_edits.replace_each(copy, [pair])
        exact_edits.check_edit(copy, changed)
    except GatewayError:
        old, new = (reading.lines(each, Form.HTML) for each in (before, after))
        lines = [Wording(*each) for each in zip(old, new, strict=False) if each[0] != each[1]]
        changed, matches = matching.replace(copy, Form.HTML, lines)
        return changed if len(old) == len(new) and len(matches) == len(lines) else copy
    return changed
