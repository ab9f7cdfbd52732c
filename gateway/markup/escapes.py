"""The ways in which text is escaped where it is stored."""

import html
import json
import re
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass

_ENTITY = r"&(?:#[0-9]{1,32};?|#[xX][0-9a-fA-F]{1,32};?|[a-zA-Z][a-zA-Z0-9]{1,31};?)"
_JSON_ESCAPE = r'\\(?:u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|["\\/bfnrt])'
_UNSAFE_IN_COMMENT = re.compile(r'\\\\|\\"|[<>&]|(?<=-)-|-(?=-)|^-|-$')
_UNSAFE_IN_JSON = re.compile(r'\\\\|\\"|[<>&]|--')
_BRACKETS = {"[": "&#91;", "]": "&#93;"}


@dataclass(frozen=True)
class Escaping:
    sequence: re.Pattern[str]
    meaning: Callable[[str], str]
    encode: Callable[[str], str]
    is_repeatable: bool = False  # Whether escaping a text twice gives the same as escaping it once.

    def decode(self, stored: str) -> str:
        return self.sequence.sub(lambda match: self.meaning(match[0]), stored)


class Offsets:
    """Maps a position in decoded text back to the stored text."""

    def __init__(self, escaping: Escaping, stored: str) -> None:
        self._ends, self._stored_starts, self._stored_ends = [0], [0], [0]
        for match in escaping.sequence.finditer(stored):
            sequence, meant = match[0], escaping.meaning(match[0])
            # In `&copy2024`, only the start is an escape.
            while meant and sequence[-1] == meant[-1] and len(meant) > 1:
                sequence, meant = sequence[:-1], meant[:-1]
            if meant != sequence:
                self._ends.append(self._ends[-1] + match.start() - self._stored_ends[-1] + len(meant))
                self._stored_starts.append(match.start())
                self._stored_ends.append(match.start() + len(sequence))

    def stored(self, position: int) -> int:
        index = bisect_right(self._ends, position) - 1
        return self._stored_ends[index] + position - self._ends[index]

    def splits_an_escape(self, stored_position: int) -> bool:
        index = bisect_right(self._stored_starts, stored_position) - 1
        return self._stored_starts[index] < stored_position < self._stored_ends[index]


def _table(replacements: dict[str, str]) -> Callable[[str], str]:
    table = str.maketrans(replacements)
    return lambda text: text.translate(table)


def _attribute_entity(sequence: str) -> str:
    """In an attribute, `?a=1&copy=2` holds no copyright sign (HTML standard, 13.2.5.73)."""
    return html.unescape(sequence) if sequence[1] == "#" or sequence[-1] == ";" else sequence


def _for_block_comment(text: str) -> str:
    """As WordPress writes it, so that nothing in it can end the comment or count as a tag."""
    return _UNSAFE_IN_COMMENT.sub(_escaped, json.dumps(text, ensure_ascii=False)[1:-1])


def _escaped(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0][-1]):04x}"


_MARKUP = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
_QUOTES = {'"': "&quot;", "'": "&#039;"}

NONE = Escaping(re.compile(r"\A(?!)"), str, str)
TEXT = Escaping(re.compile(_ENTITY), html.unescape, _table(_MARKUP | _BRACKETS))
TEXT_IN_SHORTCODE = Escaping(TEXT.sequence, html.unescape, _table(_MARKUP))
ATTRIBUTE = Escaping(re.compile(_ENTITY), _attribute_entity, _table(_MARKUP | _QUOTES | _BRACKETS))
BLOCK_JSON = Escaping(re.compile(_JSON_ESCAPE), lambda each: json.loads(f'"{each}"'), _for_block_comment)
SHORTCODE = Escaping(NONE.sequence, str, _table(_QUOTES | _BRACKETS | {"\\": "&#92;"}))


def block_json(attributes: object) -> str:
    """As serialize_block_attributes() writes them."""
    compact = json.dumps(attributes, ensure_ascii=False, separators=(",", ":"))
    return _UNSAFE_IN_JSON.sub(lambda match: "\\u002d" * 2 if match[0] == "--" else _escaped(match), compact)
