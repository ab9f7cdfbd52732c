"""Where visitors get a text that no stored item explains, as from a theme's or a plugin's settings."""

import asyncio
import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from gateway.common.errors import GatewayError
from gateway.common.jsonio import Json
from gateway.content import public_page
from gateway.content.text_search import Found
from gateway.content.visitors import sample
from gateway.markup import marks
from gateway.markup.web_page import WebPage
from gateway.markup.wording import Likeness, Wording, spans
from gateway.wordpress.client import SiteClient

_MOST_PAGES = 6  # Beside the home page.
_MOST_LISTED = 20
_MOST_MATCHES = 5000
_MOST_ON_A_PAGE = 200
_CONTEXT = 40
_COMPARED = 16  # Characters on each side.
_UNMISTAKABLE = 24
_SAME = (Likeness.SAME, Likeness.SAME_DIGITS)
# A theme may print these any number of times.
_REPEATED = ("wp_settings", "wp_option", "nav_menu", "wp_navigation")


class Occurrence(NamedTuple):
    excerpt: str
    before: str
    after: str
    is_address: bool

    def agreement(self, other: "Occurrence") -> int:
        """-1 if the words beside the two contradict each other. A list shortens a text, and a theme adds to it."""
        score = 0
        for one, two in ((self.before[::-1], other.before[::-1]), (self.after, other.after)):
            if not (one.startswith(two) or two.startswith(one)):
                return -1
            score += min(len(one), len(two)) + (one == two)
        return score if self.is_address == other.is_address else -1


class _Match(NamedTuple):
    place: Occurrence
    page: str  # The mark of its item's own page. Empty if any page may show it.
    is_listed: bool  # Whether a page that links to its item may show it too.
    is_repeated: bool


class Elsewhere:
    """It reads the pages while the search runs."""

    def __init__(self, client: SiteClient, wordings: list[Wording]) -> None:
        self.is_unread = False
        self._client = client
        self._wordings = wordings
        self._matches: list[_Match] = []
        self._pages: dict[str, WebPage] = {}
        self._reading = asyncio.gather(self._read(sample.home(client)), self._read_sample())

    def __enter__(self) -> "Elsewhere":
        return self

    def __exit__(self, *_: object) -> None:
        self._reading.cancel()
        self._reading.add_done_callback(lambda done: done.cancelled() or done.exception())

    def note(self, found: Found) -> None:
        item, shown = found.item, found.kind.shown(found.item)
        if shown is None or (len(self._matches) > _MOST_MATCHES and shown.pages):
            return
        own = _mark_of(shown.pages[0]) if shown.pages and shown.is_certain else ""
        for field in (each for each in found.fields if each.key != "content" or not item.fields.layout):
            is_title = field.key == "title"
            for match in field.matches[:_MOST_ON_A_PAGE]:
                text = match.excerpt.strip("…")
                places = list(
                    _in_text(text, [match.wording], " " not in text and any(c in text for c in ":/"))
                )
                self._matches += (
                    _Match(
                        place,
                        "" if is_title else own,
                        item.type != "page",
                        is_title or item.type in _REPEATED,
                    )
                    for place in places[len(places) // 2 :][:1]
                )

    async def unexplained(self, seconds: float) -> list[Json]:
        """Each wording once, at the first page that has it. The home page comes first."""
        await asyncio.wait([self._reading], timeout=max(seconds, 0))
        home, pages = sample.home(self._client), dict(self._pages)
        self.is_unread = home not in pages
        found: list[Json] = []
        for url in sorted(pages, key=lambda each: each != home):
            known = {each["excerpt"] for each in found}
            left = await asyncio.to_thread(self._left_on, url, pages[url])
            found += ({"url": url, "excerpt": each.excerpt} for each in left if each.excerpt not in known)
        return found[:_MOST_LISTED]

    def _left_on(self, url: str, page: WebPage) -> list[Occurrence]:
        """A match explains one occurrence, since the same few words may also stand in the header."""
        if not (places := occurrences(page, self._wordings)):
            return []
        own, linked = _mark_of(url), {_mark_of(each.url) for each in page.addresses if each.is_link}
        matches = [
            each
            for each in self._matches
            if each.page in ("", own) or (each.is_listed and each.page in linked)
        ]
        pairs = [
            (score, at, number)
            for at, place in enumerate(places)
            for number, match in enumerate(matches)
            if (score := place.agreement(match.place)) >= 0
        ]
        explained: set[int] = set()
        used: set[int] = set()
        for score, at, number in sorted(pairs, reverse=True):
            if at not in explained and (
                number not in used or matches[number].is_repeated or score >= _UNMISTAKABLE
            ):
                explained.add(at)
                used.add(number)
        return [each for at, each in enumerate(places) if at not in explained]

    async def _read_sample(self) -> None:
        await asyncio.gather(*map(self._read, (await sample.of_site(self._client))[:_MOST_PAGES]))

    async def _read(self, url: str) -> None:
        with contextlib.suppress(GatewayError):
            page = await public_page.fetch(self._client, url)
            if page.reply.status == 200 and (url == sample.home(self._client) or not page.redirects):
                self._pages[url] = await page.parsed()


def occurrences(page: WebPage, wordings: list[Wording]) -> list[Occurrence]:
    """In the page's words, and for a number or an address in its links too."""
    found = list(_in_text("\n\0\n".join(page.lines), wordings, False))
    if addresses := [each for each in wordings if each.is_address or each.is_phone_number]:
        links = (each.url for each in page.addresses if each.is_link)
        found += _in_text("\n\0\n".join(links), addresses, True)
    return found[:_MOST_ON_A_PAGE]


def outlasting(wordings: list[Wording]) -> list[list[str]]:
    """The pairs whose old text a page could only have if it was not replaced there."""
    new_texts = "\n\0\n".join(each.new or "" for each in wordings)
    return [[each.old, each.new or ""] for each in wordings if not any(_in_text(new_texts, [each], False))]


def _in_text(text: str, wordings: list[Wording], is_address: bool) -> Iterator[Occurrence]:
    """A NUL divides the lines, so that nothing matches across two."""
    for start, end, likeness, wording in spans(text, wordings):
        before = text[max(start - _CONTEXT, 0) : start].rpartition("\0\n")[2]
        after = text[end : end + _CONTEXT].partition("\n\0")[0]
        goes_on = wording.is_address and (after[:1].isalnum() or after[:1] in ("-", "_"))
        if likeness in _SAME and not goes_on:
            sides = ["".join(filter(str.isalnum, each)) for each in (before, after)]
            excerpt = " ".join(f"{before}{text[start:end][:200]}{after}".split())
            yield Occurrence(excerpt, sides[0][-_COMPARED:], sides[1][:_COMPARED], is_address)


def _mark_of(url: str) -> str:
    return next((each.value for each in marks.of_address(url.partition("#")[0])), "")
