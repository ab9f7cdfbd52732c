"""Whether a page is worse after an update than it was before. Nothing here does I/O."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from gateway.common.messages import Message
from gateway.common.text import printable

_OWNER = re.compile(r"/(?:plugins|themes)/[^/]+/")
_LEAST_LOSS = 20  # Letters.


@dataclass
class View:
    """What one request for a page gave."""

    status: int = 0
    failure: str | None = None  # Why no reply came.
    fatal: str | None = None
    notice: str | None = None  # A warning that PHP has printed.
    url: str = ""  # Where it ended, or leads to.
    forms: int = 0
    lines: Sequence[str] = ()
    sheets: Collection[str] = ()  # The addresses of its style sheets, without their queries.
    missing: Collection[str] = ()  # The style sheets and scripts that the site does not have.


@dataclass
class Usual:
    """What all views of a page had before the update. What changes from view to view is no part of it."""

    views: Sequence[View]
    frame: Collection[str] = field(default_factory=set)  # The lines that most of the site's pages have.

    @property
    def lines(self) -> set[str]:
        return _steady(self.views)

    def damage_in(self, views: Sequence[View], counts_losses: bool = True) -> str | None:
        """In the last of the views since. An older version lacks what the newer added, so an undo has no losses."""
        return self._error_in(views[-1]) or (self._loss_in(views) if counts_losses else None)

    def _error_in(self, now: View) -> str | None:
        if now.fatal or now.failure:
            return now.fatal or now.failure
        if all(now.status != each.status for each in self.views):
            return Message("The site answered with status {status}.", status=now.status)
        if {each.url for each in self.views} == {self.views[0].url} != {now.url}:
            return Message("It now leads to {url}.", url=printable(now.url, 200))
        if now.notice and not any(each.notice for each in self.views):
            return now.notice
        if missing := set(now.missing).difference(*(each.missing for each in self.views)):
            return Message("It needs a file that is missing: {url}", url=printable(min(missing), 200))
        return None

    def _loss_in(self, views: Sequence[View]) -> str | None:
        now = views[-1]
        if now.forms < min(each.forms for each in self.views):
            return Message("A form is gone.")
        # Updates often rename or merge style sheets, so it counts when a plugin or theme has none left.
        owners = set.intersection(*({_owner(sheet) for sheet in each.sheets} for each in self.views))
        lost = owners - {_owner(sheet) for sheet in now.sheets}
        if sheets := [each for each in self.views[0].sheets if _owner(each) in lost]:
            return Message("A style sheet is gone: {url}", url=printable(min(sheets), 200))
        return Message("Much of its text is gone.") if self._has_lost_text(_steady(views[-2:])) else None

    def _has_lost_text(self, lines: set[str]) -> bool:
        """Half of the page's own words or of its frame's, and not because they were put differently."""
        usual = self.lines
        shrunk_by = _letters(usual).total() - _letters(lines).total()
        own, frame = usual.difference(self.frame), usual.intersection(self.frame)
        for part, rest in ((own, frame), (frame, own)):
            words = _letters(part)
            lost = (words - _letters(lines - rest)).total()
            if lost >= max(_LEAST_LOSS, words.total() / 2) and shrunk_by >= lost / 3:
                return True
        return False


def frame_of(pages: Sequence[Usual]) -> set[str]:
    """A long header and footer would otherwise hide that a short page has lost all of its own text."""
    counts = Counter(line for each in pages for line in each.lines)
    return {line for line, count in counts.items() if count > max(len(pages) / 2, 1)}


def _steady(views: Sequence[View]) -> set[str]:
    return set(views[0].lines).intersection(*(each.lines for each in views))


def _letters(lines: Iterable[str]) -> Counter[str]:
    """Each word weighs its length, since some languages have no spaces."""
    weights = Counter[str]()
    for word in (word for line in lines for word in line.split()):
        weights[word] += len(word)
    return weights


def _owner(sheet: str) -> str:
    return found[0] if (found := _OWNER.search(sheet)) else ""
