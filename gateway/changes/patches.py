"""The edit to a text, apart from the text. It can be made in a text that others have edited elsewhere.

A patch finds its places by hashes, so it is about as large as the edit. Nothing here does I/O.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from gateway.common.text import digest, printable
from gateway.markup import reading, units
from gateway.markup.alignment import differences
from gateway.markup.forms import Form

_WORD = re.compile(r"\w{1,200}\s?|.\s?", re.DOTALL)
_FARTHEST = 50  # A unit that is farther than this from one that stands only once has no certain place.
_START, _END = "start", "end"
_EXCERPT = 60

Run = tuple[str, int, str]  # Some units in a row: the hash of one, their number, and the hash of all.


class Overlap(Exception):
    """The text has changed where the patch belongs, or it is not certain where that is."""

    def __init__(self, place: str) -> None:
        self.place = place  # Some of its words.


@dataclass(frozen=True)
class Place:
    """Where a hunk stands, in the text before or after the edit."""

    index: int
    run: Run  # It has no units where the other side has only added some.
    copies: int
    # The units up to the nearest one on each side that stands only once. They tell copies and gaps apart.
    left: Run | None
    right: Run | None
    gaps: tuple[str, str]
    excerpt: str


@dataclass(frozen=True)
class Hunk:
    old: Place
    new: Place
    edits: list[tuple[int, str, str]]  # How many characters stay, and then what goes and what comes.


@dataclass(frozen=True)
class Patch:
    form: Form
    before: str  # The hashes of the two whole texts.
    after: str
    hunks: list[Hunk]

    @classmethod
    def between(cls, before: str, after: str, form: Form) -> "Patch":
        old, new = _Text(before, form), _Text(after, form)
        hunks = [
            Hunk(old.place_of(ours), new.place_of(theirs), _edits(old.text_of(ours), new.text_of(theirs)))
            for ours, theirs in _changed(old, new)
        ]
        return cls(form, hash_of(before), hash_of(after), hunks)

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> "Patch":
        hunks = [Hunk(Place(**each["old"]), Place(**each["new"]), each["edits"]) for each in stored["hunks"]]
        return cls(Form(stored["form"]), stored["before"], stored["after"], hunks)

    def reversed(self) -> "Patch":
        hunks = [
            Hunk(each.new, each.old, [(kept, new, old) for kept, old, new in each.edits])
            for each in self.hunks
        ]
        return Patch(self.form, self.after, self.before, hunks)

    def applied_to(self, text: str, is_strict: bool = False) -> str:
        """Raises Overlap. With `is_strict`, a gap or a copy is found only between both of its neighbours."""
        target, is_unchanged = _Text(text, self.form), hash_of(text) == self.before
        starts = [each.old.index if is_unchanged else target.find(each, is_strict) for each in self.hunks]
        for (start, hunk), (following, _) in pairwise(zip(starts, self.hunks, strict=True)):
            if following < start + hunk.old.run[1]:
                raise _overlap(hunk)
        result = units.Units(list(target.split.units), list(target.split.gaps))
        for start, hunk in reversed(list(zip(starts, self.hunks, strict=True))):
            _put(result, start, hunk)
        merged = result.whole()
        if not is_unchanged and not units.is_whole(merged, self.form):
            raise _overlap(self.hunks[0])
        return merged

    @property
    def size(self) -> int:
        """About how many characters it takes in the store."""
        return sum(500 + sum(len(old) + len(new) + 20 for _, old, new in each.edits) for each in self.hunks)


def hash_of(text: str) -> str:
    return digest(text)[:16]


class _Text:
    def __init__(self, text: str, form: Form) -> None:
        self.form = form
        self.split = units.split(text, form)
        self.hashes = list(map(hash_of, self.split.units))
        self._indexes: defaultdict[str, list[int]] = defaultdict(
            list, {_START: [-1], _END: [len(self.hashes)]}
        )
        for index, hashed in enumerate(self.hashes):
            self._indexes[hashed].append(index)
        self._copies: dict[Run, list[int]] = {}

    def text_of(self, part: slice) -> str:
        return self.split.text(part.start, part.stop)

    def place_of(self, part: slice) -> Place:
        text, gaps = self.text_of(part), self.split.gaps
        run = (self.hashes[part.start] if text else "", part.stop - part.start, hash_of(text))
        copies = len(self._copies_of(run))
        left, right = (
            (None, None) if copies == 1 else (self._beside(part.start - 1, -1), self._beside(part.stop, 1))
        )
        words = " ".join(reading.lines(text[:2000], Form.HTML if self.form is Form.HTML else Form.PLAIN))
        excerpt = printable(words if self.form is not Form.JSON else _longest_string(text), _EXCERPT)
        return Place(part.start, run, copies, left, right, (gaps[part.start], gaps[part.stop]), excerpt)

    def find(self, hunk: Hunk, is_strict: bool) -> int:
        place, length = hunk.old, hunk.old.run[1]
        copies = self._copies_of(place.run)
        if place.copies == 1 == len(copies):
            return copies[0]
        left, right = self._edge(place.left, 1), self._edge(place.right, -1)
        sides = [None if left is None else left + 1, None if right is None else right - length + 1]
        # One side is enough unless a copy has come or gone, which might have been this one.
        found = set(sides) - ({None} if len(copies) == place.copies and not is_strict else set())
        if len(found) != 1 or (start := found.pop()) is None or (length and start not in copies):
            raise _overlap(hunk)
        return start

    def _copies_of(self, run: Run) -> list[int]:
        first, length, hashed = run
        if (first, length, hashed) not in self._copies:
            self._copies[first, length, hashed] = [
                at
                for at in self._indexes[first]
                if at + length <= len(self.hashes) and hash_of(self.split.text(at, at + length)) == hashed
            ]
        return self._copies[first, length, hashed]

    def _beside(self, nearest: int, step: int) -> Run | None:
        for length in range(1, _FARTHEST):
            at = nearest + step * (length - 1)
            if len(self._indexes[self._hash_at(at)]) == 1:
                return self._hash_at(at), length, self._hash_from(at, length, -step)
        return None

    def _edge(self, run: Run | None, step: int) -> int | None:
        """Going from the run's single unit towards the hunk: the index of the last unit before the hunk's gap."""
        if run is None or len(found := self._indexes[run[0]]) != 1:
            return None
        if self._hash_from(found[0], run[1], step) != run[2]:
            return None
        return found[0] + step * (run[1] - 1) - (step < 0)

    def _hash_from(self, start: int, length: int, step: int) -> str:
        return hash_of("".join(self._hash_at(start + step * each) for each in range(length)))

    def _hash_at(self, index: int) -> str:
        return _START if index < 0 else _END if index >= len(self.hashes) else self.hashes[index]


def _changed(old: _Text, new: _Text) -> Iterator[tuple[slice, slice]]:
    """Units that were only edited come one by one, so that others can add something between them."""
    ours = theirs = 0
    ends = slice(len(old.hashes), None), slice(len(new.hashes), None)
    is_covered = False  # Whether the gap that comes next belongs to the hunk before it.
    for removed, added in [*_paired(old, new), ends]:
        for offset in range(is_covered, removed.start - ours + (removed.stop is None)):
            if old.split.gaps[ours + offset] != new.split.gaps[theirs + offset]:
                yield slice(ours + offset, ours + offset), slice(theirs + offset, theirs + offset)
        if removed.stop is not None:
            yield removed, added
        ours, theirs, is_covered = removed.stop, added.stop, True


def _paired(old: _Text, new: _Text) -> Iterator[tuple[slice, slice]]:
    for removed, added in differences(old.hashes, new.hashes):
        if removed.stop - removed.start != added.stop - added.start:
            yield removed, added
            continue
        for ours, theirs in enumerate(range(added.start, added.stop), removed.start):
            if old.hashes[ours] != new.hashes[theirs]:
                yield slice(ours, ours + 1), slice(theirs, theirs + 1)


def _edits(before: str, after: str) -> list[tuple[int, str, str]]:
    if not before or not after:
        return [(0, before, after)]
    old, new = ([word[0] for word in _WORD.finditer(text)] for text in (before, after))
    edits, position = [], 0
    for removed, added in differences(old, new):
        kept = sum(map(len, old[position : removed.start]))
        edits.append((kept, "".join(old[removed]), "".join(new[added])))
        position = removed.stop
    return edits


def _put(text: units.Units, start: int, hunk: Hunk) -> None:
    stop = start + hunk.old.run[1]
    old, parts, position = text.text(start, stop), [], 0
    for kept, removed, added in hunk.edits:
        parts += [old[position : position + kept], added]
        position += kept + len(removed)
    new = "".join(parts) + old[position:]
    # A gap that the edit leaves alone stays as others have made it.
    held = text.gaps[start], text.gaps[stop]
    lead, trail = (
        now if old and was == wanted else wanted
        for now, was, wanted in zip(held, hunk.old.gaps, hunk.new.gaps, strict=True)
    )
    only_gap = trail if hunk.old.gaps[1] == hunk.new.gaps[1] else lead
    text.units[start:stop] = [new] if new else []
    text.gaps[start : stop + 1] = [lead, trail] if new else [only_gap]


def _longest_string(data: str) -> str:
    """The longest text in a builder's element is most likely one that people know it by."""
    return max(re.findall(r'":\s*"((?:[^"\\]|\\.){0,200})', data[:5000]), key=len, default="")


def _overlap(hunk: Hunk) -> Overlap:
    return Overlap(hunk.old.excerpt or hunk.new.excerpt)
