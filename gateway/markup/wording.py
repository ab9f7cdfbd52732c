"""Finds a wording in plain text, however it was typed or escaped."""

import re
import unicodedata
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from gateway.markup import urls
from gateway.markup.escapes import Escaping, Offsets

_ALIKE = {
    **dict.fromkeys("\u2018\u2019\u201a\u201b\u2032\u02bc\u2039\u203a", "'"),
    **dict.fromkeys("\u201c\u201d\u201e\u201f\u2033\u00ab\u00bb", '"'),
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"),
    **dict.fromkeys("\u00ad\u200b\u200e\u200f\u2060\ufeff", ""),
    "...": "\u2026",
    "--": "-",
    "---": "-",
}
_CHARACTERS = [chr(code) for code in range(0x80, 0x10000)]
# The digits of other scripts, and the full-width and half-width forms of East Asian keyboards.
_USUAL_FORMS = {ord(each): str(int(each)) for each in _CHARACTERS if each.isdecimal()} | {
    code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFF01, 0xFFA0)
}
_SINGLE = "".join(
    each
    for each in _CHARACTERS
    if each in _ALIKE or ord(each) in _USUAL_FORMS or not unicodedata.is_normalized("NFC", each)
)
# What can join the character before it: accents, vowel signs, Hangul's vowels and finals, and kana's voicing.
_JOINING = "\u1161-\u1175\u11a8-\u11c2\uff9e\uff9f" + "".join(
    {*filter(unicodedata.combining, _CHARACTERS)}
    | {part for each in _CHARACTERS if each < "\u2000" for part in unicodedata.normalize("NFD", each)[1:]}
)
_VARIANT = re.compile(rf"\s\s++|[^\S ]|\S[{_JOINING}]{{1,30}}+|[{_SINGLE}]|\.\.\.|---?")
_PHONE_NUMBER = re.compile(r"[+(]{0,2}\d(?:[ ()/.-]{0,3}\d){6,17}")
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?([./-]) ?\d\d?\1 ?\d{4}|\d{4} ?[-/] ?\d{4}")
_ADDRESS = re.compile(r"(?:https?(?:://|%3A)|mailto:|tel:|sms:|/)\S+|[^\s@]+@[^\s@.]+\.[^\s@]+", re.I)
_BETWEEN_DIGITS = "[ ()/.-]{0,3}"
# What stays the same when a number is written with or without its country's and area's codes.
_LOCAL_DIGITS = 7
# No regular expression runs over more than this at once, so that other threads get their turn.
_WINDOW, _OVERLAP = 100_000, 20_000


def _usual(variant: str) -> str:
    if variant.isspace():
        return " "
    return _ALIKE.get(variant, unicodedata.normalize("NFC", variant.translate(_USUAL_FORMS)))


_FOLDING = Escaping(_VARIANT, _usual, str)


class Likeness(Enum):
    SAME = auto()
    ALREADY_NEW = auto()  # As "Rye" is in "Rye Cafe", when it is to be replaced by that.
    OTHER_CASE = auto()
    IN_A_NUMBER = auto()  # As "5 €" is in "15 €".
    SAME_DIGITS = auto()  # Perhaps the same phone number.
    OTHER_SPELLING = auto()  # Escaped in another way, or perhaps the same address.


class Span(NamedTuple):
    start: int
    end: int
    likeness: Likeness
    wording: "Wording"


class Wording:
    """What to look for, and perhaps what to put there."""

    def __init__(self, old: str, new: str | None = None) -> None:
        self.is_address = bool(_ADDRESS.fullmatch(old))
        # An address that was copied from markup would otherwise be escaped twice.
        self.old, self.new = old, urls.with_plain_ampersands(new) if new and self.is_address else new
        self._folded = _FOLDING.decode(old)
        self._folded_new = _FOLDING.decode(self.new or "")
        is_longer = len(self._folded_new) > len(self._folded) > 0
        inside = re.finditer(f"(?={re.escape(self._folded)})", self._folded_new) if is_longer else ()
        self._starts_in_new = [each.start() for each in inside]
        # In capitals, ß is SS.
        self._lower = dict.fromkeys((_lower(self._folded), _lower(self._folded.upper())))
        self._resembling = None
        if self.is_address:
            unescaped = _lower(_FOLDING.decode(urls.ANY_ESCAPE.decode(old)))
            self._lower[unescaped] = None
            self._resembling = urls.resembling(unescaped)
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

    @property
    def is_phone_number(self) -> bool:
        return self._phone is not None

    def spans(self, folded: str, lower: str) -> Iterator[Span]:
        if self._phone:
            spaced, similar = self._phone
            yield from (self._span(folded, *each.span(), Likeness.SAME) for each in spaced.finditer(folded))
            yield from (Span(*each.span(), Likeness.SAME_DIGITS, self) for each in similar.finditer(folded))
            return
        for wanted in filter(None, self._lower):
            end = 0
            while (start := lower.find(wanted, end)) >= 0:
                end = start + len(wanted)
                same = folded.startswith(self._folded, start)
                yield self._span(folded, start, end, Likeness.SAME if same else Likeness.OTHER_CASE)
        for each in self._resembling.finditer(lower) if self._resembling else ():
            yield Span(*each.span(), Likeness.OTHER_SPELLING, self)

    def _span(self, folded: str, start: int, end: int, likeness: Likeness) -> Span:
        cuts = any(0 < at < len(folded) and folded[at - 1 : at + 1].isdigit() for at in (start, end))
        if likeness is Likeness.SAME and any(
            self._is_new_at(folded, start - each) for each in self._starts_in_new
        ):
            return Span(start, end, Likeness.ALREADY_NEW, self)
        return Span(start, end, Likeness.IN_A_NUMBER if cuts else likeness, self)

    def _is_new_at(self, folded: str, start: int) -> bool:
        """As whole words: "Rye Cafeteria" is no "Rye Cafe". Scripts without spaces have no such edges."""
        edges = (folded[max(at - 1, 0) : at + 1] for at in (start, start + len(self._folded_new)))
        is_cut = any(len(each) == 2 and each.isalnum() and max(each) < "\u0900" for each in edges)
        return start >= 0 and folded.startswith(self._folded_new, start) and not is_cut


def spans(text: str, wordings: list[Wording]) -> list[Span]:
    """In order and without overlap. The closer likeness wins, then the longer wording."""
    found: list[Span] = []
    for at in range(0, 0 if text.isspace() else len(text), _WINDOW):
        done = max(at, found[-1].end if found else 0)
        start = max(done - 1, 0)  # One more character shows whether a number goes on.
        for span in _in_window(text[start : at + _WINDOW + _OVERLAP], wordings):
            if done <= start + span.start < at + _WINDOW:
                found.append(span._replace(start=start + span.start, end=start + span.end))
    return found


def _in_window(text: str, wordings: list[Wording]) -> list[Span]:
    found = _in_folded(text, wordings)
    if (unescaped := urls.ANY_ESCAPE.decode(text)) != text:
        found += [
            span._replace(likeness=Likeness.OTHER_SPELLING) if span.likeness is Likeness.SAME else span
            for span in _as_stored(_in_folded(unescaped, wordings), urls.ANY_ESCAPE, text)
        ]
    if not found:
        return []
    taken = bytearray(len(text))
    chosen = []
    judged = (_as_address(text, span) if span.wording.is_address else span for span in found)
    for span in sorted(judged, key=lambda span: _rank(text, span)):
        if span.start < span.end <= len(text) and taken.find(1, span.start, span.end) < 0:
            taken[span.start : span.end] = b"\1" * (span.end - span.start)
            chosen.append(span)
    return sorted((span for span in chosen if not _is_new(text, span)), key=lambda span: span.start)


def _in_folded(text: str, wordings: list[Wording]) -> list[Span]:
    folded = _FOLDING.decode(text)
    lower = _lower(folded)
    found = [span for wording in wordings for span in wording.spans(folded, lower)]
    return _as_stored(found, _FOLDING, text)


def _as_stored(found: list[Span], escaping: Escaping, text: str) -> list[Span]:
    if not found:
        return []
    offsets = Offsets(escaping, text)
    return [span._replace(start=offsets.stored(span.start), end=offsets.stored(span.end)) for span in found]


def _as_address(text: str, span: Span) -> Span:
    """Addresses have their own rules: `%7E` is `~`, but `--` is not `-`."""
    if span.likeness in (Likeness.IN_A_NUMBER, Likeness.ALREADY_NEW):
        return span
    stored, wanted = urls.normal(text[span.start : span.end]), urls.normal(span.wording.old)
    if stored == wanted:
        return span._replace(likeness=Likeness.SAME)
    in_case_only = stored.lower() == wanted.lower()
    return span._replace(likeness=Likeness.OTHER_CASE if in_case_only else Likeness.OTHER_SPELLING)


def _rank(text: str, span: Span) -> tuple[int, int, bool]:
    return span.likeness.value, span.start - span.end, text[span.start : span.end] != span.wording.old


def _is_new(text: str, span: Span) -> bool:
    """When http is replaced by https, the links that have it already need no word."""
    new = (span.wording.new or "").rstrip("/")
    return span.likeness is Likeness.OTHER_SPELLING and text[span.start : span.end].rstrip("/") == new != ""


def _lower(text: str) -> str:
    """Of the same length, and the same wherever in a word a letter stands."""
    return text.replace("\u0130", "i").lower().replace("\u03c2", "\u03c3")
