"""The places in which two values differ, and which of the two a rendered page has."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import groupby
from typing import Any, NamedTuple

from gateway.markup.alignment import differences
from gateway.markup.marks import Mark, Sort
from gateway.markup.web_page import GAP, WebPage

_MOST_MARKS = 4  # On each side of a passage.
_MOST_MOVED = 8
_MOST_OF_A_SORT = 3


class Evidence(IntEnum):
    OLD = 0
    MISSING = 1  # The page lacks what it would have to have, and the old value too.
    NONE = 2  # The page does not tell.
    LIKELY = 3  # It has the new value, but so might a page from before.
    NEW = 4


class Observation(NamedTuple):
    evidence: Evidence
    lead: int  # How much more often the page has the new value than the old one.


class Passage(NamedTuple):
    sort: Sort
    old: list[str]  # With what stands before and after it.
    new: list[str]
    removed: list[str]  # These are nowhere in the new value.
    added: list[str]
    firm: list[str]

    @classmethod
    def from_stored(cls, stored: Sequence[Any]) -> "Passage":
        return cls(Sort(stored[0]), *stored[1:])

    def on(self, page: WebPage) -> Observation:
        sequence = page.sequence(self.sort, {*self.old, *self.new})
        old, new = ([each for each in side if each in sequence] for side in (self.old, self.new))
        if not self.added and not self.removed:
            return _moved(sequence, old, new)
        added, removed = (
            [each for each in side if self._is_on(page, sequence, each)]
            for side in (self.added, self.removed)
        )
        lead = sum(map(sequence.count, self.added)) - sum(map(sequence.count, self.removed))
        return Observation(self._evidence(sequence, old, new, added, removed), lead)

    def lacks_neighbours_on(self, page: WebPage) -> bool:
        """Then the old value on that page comes from something else."""
        neighbours = {*self.old} - {*self.removed}
        return bool(neighbours) and not neighbours & {*page.sequence(self.sort, {*self.old, *self.new})}

    def _evidence(
        self, sequence: list[str], old: list[str], new: list[str], added: list[str], removed: list[str]
    ) -> Evidence:
        is_firm = any(each in self.firm for each in (*self.added, *self.removed))
        has_neighbours = any(each not in self.added for each in new)
        if (self.added and not added) or any(each in self.firm and each not in added for each in self.added):
            if removed or (is_firm and has_neighbours and not self.removed):
                return Evidence.OLD
            return Evidence.MISSING if is_firm else Evidence.NONE
        if self.removed and not removed:
            if self.added or has_neighbours or not self.new:
                return Evidence.NEW
            return Evidence.MISSING if is_firm else Evidence.NONE
        # The same words may stand elsewhere on the page, so it depends on which have the right neighbours.
        is_in_place = is_firm and has_neighbours and not _is_within(old, new) and _runs(sequence, old)
        if is_in_place and (_is_within(new, old) or not _runs(sequence, new)):
            return Evidence.OLD
        return Evidence.LIKELY if not is_firm or _is_in_order(new, sequence) else Evidence.NONE

    def _is_on(self, page: WebPage, sequence: list[str], mark: str) -> bool:
        if mark in sequence or mark in self.firm or self.sort is not Sort.TEXT:
            return mark in sequence
        # As a part of the other value, it would always be found.
        is_part = any(
            mark in each and each != mark and _is_anywhere(page, sequence, each)
            for each in (*self.added, *self.removed)
        )
        return not is_part and page.has_in_settings(mark)


def between(old: Sequence[Mark], new: Sequence[Mark]) -> list[Passage]:
    """The first, a middle and the last one of each sort. Formats count only where nothing else differs."""
    found: list[Passage] = []
    for sort in Sort:
        if sort is not Sort.FORMAT or not found:
            every = list(
                _of_sort(sort, *([each for each in side if each.sort is sort] for side in (old, new)))
            )
            found += every if len(every) <= _MOST_OF_A_SORT else [every[0], every[len(every) // 2], every[-1]]
    return found


def _of_sort(sort: Sort, old_marks: list[Mark], new_marks: list[Mark]) -> Iterator[Passage]:
    old, new = ([each.value for each in side] for side in (old_marks, new_marks))
    if sort in (Sort.PICTURE, Sort.LINK):  # A block names its file in its settings, and again in its markup.
        old, new = ([each for each, _ in groupby(side)] for side in (old, new))
    firm, in_old, in_new = {each.value for each in (*old_marks, *new_marks) if each.is_firm}, {*old}, {*new}
    has_order, has_moved = sort not in (Sort.FORMAT, Sort.AMOUNT), False
    for was, now in differences(old, new):
        removed = [each for each in old[was] if each not in in_new][:_MOST_MARKS]
        added = [each for each in new[now] if each not in in_old][:_MOST_MARKS]
        before = new[max(now.start - 1, 0) : now.start] if has_order else []
        if removed or added:
            is_short = max(len(old[was]), len(new[now])) <= _MOST_MARKS
            after = new[now.stop : now.stop + 1] if has_order and is_short else []
            sides = [
                [*before, *some, *after] for some in ((old[was], new[now]) if is_short else (removed, added))
            ]
        elif has_order and not has_moved:
            has_moved = True
            sides = [before + side[at.start :][:_MOST_MOVED] for side, at in ((old, was), (new, now))]
        else:
            continue
        yield Passage(sort, sides[0], sides[1], removed, added, sorted(firm & {*removed, *added}))


def _moved(sequence: list[str], old: list[str], new: list[str]) -> Observation:
    """A theme may print a menu twice, so that the end of one and the start of the other are in either order."""
    if not _is_within(new, old):  # A repetition that was removed counts only right in its place.
        sequence = [each for each in sequence if each != GAP]
    olds, news = _runs(sequence, old), _runs(sequence, new)
    if old == new:
        return Observation(Evidence.NONE, 0)
    if _is_within(old, new):
        return Observation(Evidence.LIKELY if news else Evidence.NONE, news)
    lead = -olds if _is_within(new, old) else news - olds
    if lead < 0:
        return Observation(Evidence.OLD, lead)
    return Observation(Evidence.LIKELY if lead or _is_within(new, old) else Evidence.NONE, lead)


def _is_anywhere(page: WebPage, sequence: list[str], text: str) -> bool:
    return text in sequence or page.has_in_settings(text)


def _runs(sequence: list[str], run: list[str]) -> int:
    return sum(sequence[at : at + len(run)] == run for at in range(len(sequence))) if run else 0


def _is_in_order(part: list[str], whole: list[str]) -> bool:
    rest = iter(whole)
    return all(each in rest for each in part)


def _is_within(part: list[str], whole: list[str]) -> bool:
    return not part or bool(_runs(whole, part))
