"""A text as the units that are edited one at a time: blocks, paragraphs, lines or a builder's elements."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from gateway.markup import builder_data, structure
from gateway.markup.forms import Form

_LINE_END = re.compile(r"\n")
_PARAGRAPH_END = re.compile(r"\n[ \t\r]*\n|</(?:p|h[1-6]|li|[uod]l|dd|div|tr|table|blockquote|figure)>", re.I)
_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[\[\]{}]')
_SPACE = " \t\r\n"


class Units(NamedTuple):
    """Each unit stands between two gaps, which hold only space and JSON's commas."""

    units: list[str]
    gaps: list[str]

    def text(self, start: int, stop: int) -> str:
        """Of these units, with the gaps between them."""
        return "".join(self.gaps[at] * (at > start) + self.units[at] for at in range(start, stop))

    def whole(self) -> str:
        return "".join(gap + unit for gap, unit in zip(self.gaps, [*self.units, ""], strict=True))


def split(text: str, form: Form) -> Units:
    """A block that holds others gives a unit for its start, those of its blocks, and one for its end."""
    found = Units([], [""])
    between = _SPACE + "," * (form is Form.JSON)
    for start, end in pairwise([0, *sorted(_cuts(text, form)), len(text)]):
        piece = text[start:end]
        rest = piece.lstrip(between)
        found.gaps[-1] += piece[: len(piece) - len(rest)]
        if unit := rest.rstrip(between):
            found.units.append(unit)
            found.gaps.append(rest[len(unit) :])
    return found


def is_whole(text: str, form: Form) -> bool:
    """Whether all that it opens is closed."""
    if form is Form.JSON:
        return builder_data.parsed(text) is not None
    return form is Form.PLAIN or next(structure.faults(text), None) is None


def _cuts(text: str, form: Form) -> Iterator[int]:
    if form is Form.JSON:
        return _around_elements(text)
    return _around_blocks(text) if form is Form.HTML else (each.end() for each in _LINE_END.finditer(text))


def _around_blocks(text: str) -> Iterator[int]:
    blocks = list(structure.block_delimiters(text))
    depth = position = 0
    for each in blocks or structure.module_delimiters(text):
        if not depth or not blocks:  # A builder's text module holds paragraphs too.
            yield from (found.end() for found in _PARAGRAPH_END.finditer(text, position, each.start))
        if not each.closes:
            yield each.start
        if each.closes or each.stands_alone:
            yield each.end
        depth, position = max(depth + (-1 if each.closes else not each.stands_alone), 0), each.end
    yield from (found.end() for found in _PARAGRAPH_END.finditer(text, position))


def _around_elements(text: str) -> Iterator[int]:
    """An element is an object in a list."""
    opened = [""]
    for token in _JSON_TOKEN.finditer(text):
        if token[0] in ("[", "{"):
            if (opened[-1], token[0]) == ("[", "{"):
                yield token.start()
            opened.append(token[0])
        elif token[0] in ("]", "}") and len(opened) > 1 and (opened.pop(), opened[-1]) == ("{", "["):
            yield token.end()
