"""Finds a wording in plain text, however its spaces, quotes and dashes were typed."""

import re
import unicodedata
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from gateway.content.text.escapes import Escaping, Offsets

_ALIKE = {
    **dict.fromkeys("\u2018\u2019\u201a\u201b\u2032\u02bc\u2039\u203a", "'"),
    **dict.fromkeys("\u201c\u201d\u201e\u201f\u2033\u00ab\u00bb", '"'),
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"),
    **dict.fromkeys("\u00ad\u200b\u200e\u200f\u2060\ufeff", ""),
    "...": "\u2026",
    "--": "-",
    "---": "-",
}
_VARIANT = re.compile(
    rf"\s\s++|[^\S ]|[{''.join(each for each in _ALIKE if len(each) == 1)}]|\.\.\.|---?|[a-zA-Z][\u0300-\u036f]"
)
_PHONE_NUMBER = re.compile(r"[+(]{0,2}\d(?:[ ()/.-]{0,3}\d){6,17}")
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?([./-]) ?\d\d?\1 ?\d{4}|\d{4} ?[-/] ?\d{4}")
_ADDRESS = re.compile(r"(?:https?://|mailto:|tel:|sms:|/)\S+|[^\s@]+@[^\s@.]+\.[^\s@]+", re.I)
_BETWEEN_DIGITS = "[ ()/.-]{0,3}"
# What stays the same when a number is written with or without its country's and area's codes.
_LOCAL_DIGITS = 7
# No regular expression runs over more than this at once, so that other threads get their turn.
_WINDOW, _OVERLAP = 100_000, 20_000


def _usual(variant: str) -> str:
    return " " if variant.isspace() else _ALIKE.get(variant, unicodedata.normalize("NFC", variant))


_FOLDING = Escaping(_VARIANT, _usual, str)


class Likeness(Enum):
    SAME = auto()
    OTHER_CASE = auto()
    IN_A_NUMBER = auto()  # As "5 €" is in "15 €".
    SAME_DIGITS = auto()  # Perhaps the same phone number.


class Span(NamedTuple):
    start: int
    end: int
    likeness: Likeness
    wording: "Wording"


class Wording:
    """What to look for, and perhaps what to put there."""

    def __init__(self, old: str, new: str | None = None) -> None:
        self.old, self.new = old, new
        self.is_address = bool(_ADDRESS.fullmatch(old))
        self._folded = _FOLDING.decode(old)
        self._lower = _lower(self._folded)
        self._phone: tuple[re.Pattern[str], re.Pattern[str]] | None = None
        if _PHONE_NUMBER.fullmatch(self._folded) and not _DATE.fullmatch(self._folded):
            digits = [each for each in self._folded if each.isdigit()][-_LOCAL_DIGITS:]
            self._phone = (
                re.compile(" ?".join(map(re.escape, self._folded.replace(" ", "")))),
                re.compile(_BETWEEN_DIGITS.join(digits) + r"(?!\d)"),
            )

    @property
    def is_blank(self) -> bool:
        return not self._folded.strip()

    def spans(self, folded: str, lower: str) -> Iterator[Span]:
        if self._phone:
            spaced, similar = self._phone
            yield from (self._span(folded, *each.span(), Likeness.SAME) for each in spaced.finditer(folded))
            yield from (Span(*each.span(), Likeness.SAME_DIGITS, self) for each in similar.finditer(folded))
            return
        end = 0
        while self._lower and (start := lower.find(self._lower, end)) >= 0:
            end = start + len(self._lower)
            same = folded.startswith(self._folded, start)
            yield self._span(folded, start, end, Likeness.SAME if same else Likeness.OTHER_CASE)

    def _span(self, folded: str, start: int, end: int, likeness: Likeness) -> Span:
        cuts = any(0 < at < len(folded) and folded[at - 1 : at + 1].isdigit() for at in (start, end))
        return Span(start, end, Likeness.IN_A_NUMBER if cuts else likeness, self)


def spans(text: str, wordings: list[Wording]) -> list[Span]:
    """In order and without overlap. The closer likeness wins, then the longer wording."""
    found: list[Span] = []
    for at in range(0, len(text), _WINDOW):
        done = max(at, found[-1].end if found else 0)
        start = max(done - 1, 0)  # One more character shows whether a number goes on.
        for span in _in_window(text[start : at + _WINDOW + _OVERLAP], wordings):
            if done <= start + span.start < at + _WINDOW:
                found.append(span._replace(start=start + span.start, end=start + span.end))
    return found


def _in_window(text: str, wordings: list[Wording]) -> list[Span]:
    folded = _FOLDING.decode(text)
    lower = _lower(folded)
    found = [span for wording in wordings for span in wording.spans(folded, lower)]
    if not found:
        return []
    taken = bytearray(len(folded))
    offsets = Offsets(_FOLDING, text)
    chosen = []
    for span in sorted(found, key=lambda span: (span.likeness.value, span.start - span.end)):
        if taken.find(1, span.start, span.end) < 0:
            taken[span.start : span.end] = b"\1" * (span.end - span.start)
            chosen.append(span._replace(start=offsets.stored(span.start), end=offsets.stored(span.end)))
    return sorted(chosen, key=lambda span: span.start)


def _lower(text: str) -> str:
    """Of the same length, and the same wherever in a word a letter stands."""
    return text.replace("\u0130", "i").lower().replace("\u03c2", "\u03c3")
