"""Whether a page, at its plain address, shows what is expected of it."""

import asyncio
import contextlib
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from yarl import URL

from gateway.common import clock
from gateway.common.errors import GatewayError
from gateway.common.messages import Message, from_stored, joined
from gateway.common.text import printable
from gateway.content import public_page
from gateway.content.public_page import Page
from gateway.content.visitors import elsewhere, problems
from gateway.content.visitors.expected import Expected
from gateway.markup import marks
from gateway.markup.passages import Evidence, Observation
from gateway.markup.web_page import WebPage
from gateway.markup.wording import Wording
from gateway.wordpress.site import Site

_GONE = (404, 410)
_MOST_STYLE_SHEETS = 4


class State(StrEnum):
    SEEN = "seen"
    NOT_SEEN = "not_seen"
    UNCHECKED = "unchecked"


class Sight(NamedTuple):
    url: str
    state: State
    detail: str = ""
    is_cached: bool = False  # The site has something newer than the plain address gives.
    is_silent: bool = False  # The page was read, and shows neither the old nor the new.
    is_failure: bool = False  # The page could not be had.
    is_old: bool = False  # The page has the old value in its place.


class _Copy(NamedTuple):
    page: Page
    parsed: WebPage


class Look:
    """It asks for each page once."""

    def __init__(self, site: Site, written_at: float, seconds: float) -> None:
        self._site = site
        self._written_at = written_at
        self._seconds = seconds
        self._copies: dict[tuple[str, bool], asyncio.Task[_Copy | None]] = {}

    def __enter__(self) -> "Look":
        return self

    def __exit__(self, *_: object) -> None:
        for task in self._copies.values():
            task.cancel()

    async def at_own_page(self, expected: Expected) -> Sight:
        url = expected.url
        if not (expected.is_new or expected.is_gone or any(each.passage.removed for each in expected.parts)):
            self._copy(url, True)  # What is only added needs both copies anyway.
        if (plain := await self._copy(url, False)) is None:
            return _unread(url)
        if fault := _fault(expected, url, plain):
            return await self._unless_cached(expected, url, fault)
        observations = await self._observations(expected, plain, True)
        evidence = _counted(expected, observations)
        if min(evidence, default=Evidence.NONE) >= Evidence.NONE and Evidence.NEW in evidence:
            return _conclusion(expected, url, plain, evidence)
        if await self._is_newer_past_caches(expected, url, observations, True):
            return Sight(url, State.NOT_SEEN, is_cached=True)
        return await self._unless_doubtful(expected, _conclusion(expected, url, plain, evidence))

    async def at_other_page(self, expected: Expected, url: str) -> Sight:
        """At a page that may or may not show the item."""
        self._copy(url, True)
        if (plain := await self._copy(url, False)) is None:
            return _unread(url)
        if (fault := _fault(Expected(), url, plain)) and plain.page.reply.status not in _GONE:
            return fault
        observations = await self._observations(expected, plain, False)
        if await self._is_newer_past_caches(expected, url, observations, False):
            return Sight(url, State.NOT_SEEN, is_cached=True)
        evidence: list[Evidence] = [
            Evidence.NONE if each is Evidence.MISSING else each for each, _ in observations
        ]
        sight = _conclusion(expected, url, plain, evidence)
        old = (part for part, each in zip(expected.parts, evidence, strict=True) if each is Evidence.OLD)
        is_unrelated = await asyncio.to_thread(
            all, (each.passage.lacks_neighbours_on(plain.parsed) for each in old)
        )
        sight = sight._replace(is_old=not is_unrelated and Evidence.NEW not in evidence)
        return sight if Evidence.NEW in evidence else await self._unless_doubtful(expected, sight)

    async def for_old_wording(self, pairs: Sequence[Sequence[str]], url: str) -> Sight:
        """After a replace that was meant for the whole site."""
        wordings = [Wording(*pair) for pair in pairs]
        if (plain := await self._copy(url, False)) is None:
            return _unread(url)
        if (fault := _fault(Expected(), url, plain)) and plain.page.reply.status not in _GONE:
            return fault
        if not (left := await asyncio.to_thread(elsewhere.occurrences, plain.parsed, wordings)):
            return Sight(url, State.SEEN, Message("The old text is gone from it."))
        fresh = await self._copy(url, True)
        if fresh and len(await asyncio.to_thread(elsewhere.occurrences, fresh.parsed, wordings)) < len(left):
            return Sight(url, State.NOT_SEEN, is_cached=True)
        excerpts = list(dict.fromkeys(printable(each.excerpt, 140) for each in left))[:4]
        detail = Message(
            "The old text still stands here, where this change does not reach, as in the theme's or a plugin's "
            "settings: {excerpts}",
            excerpts=joined((Message("“{text}”", text=each) for each in excerpts), ", "),
        )
        return Sight(url, State.NOT_SEEN, detail)

    async def _unless_cached(self, expected: Expected, url: str, fault: Sight) -> Sight:
        """Caches keep a 404, a redirect and an error too."""
        fresh = await self._copy(url, True) if fault.state is State.NOT_SEEN else None
        return (
            Sight(url, State.NOT_SEEN, is_cached=True)
            if fresh and not _fault(expected, url, fresh)
            else fault
        )

    async def _unless_doubtful(self, expected: Expected, sight: Sight) -> Sight:
        """Where the page does not prove it, an old copy must not pass for the site's answer."""
        if expected.held_by:
            state = State.UNCHECKED if sight.state is State.SEEN else State.NOT_SEEN
            return Sight(sight.url, state, from_stored(expected.held_by))
        if (fresh := await self._copy(sight.url, True)) is None:
            return _unread(sight.url) if sight.state is State.SEEN else sight
        age = fresh.page.reply.headers.get("Age", "")
        # The age counts whole seconds, so the copy may be a second older.
        if age.isdecimal() and int(age[:9]) + 1 > clock.now() - self._written_at:
            if sight.state is State.NOT_SEEN:
                return Sight(sight.url, State.NOT_SEEN, is_cached=True)
            return Sight(
                sight.url, State.UNCHECKED, Message("A cache gives only a copy from before the change.")
            )
        return sight

    async def _is_newer_past_caches(
        self, expected: Expected, url: str, observations: list[Observation], is_own: bool
    ) -> bool:
        fresh = await self._copy(url, True)
        if fresh is None or (fresh.page.reply.status not in (200, *_GONE) and fresh.page.leads_to is None):
            return False
        pairs = zip(await self._observations(expected, fresh, is_own), observations, strict=True)
        return any(now.evidence > was.evidence or now.lead > was.lead for now, was in pairs)

    async def _observations(self, expected: Expected, copy: _Copy, is_own: bool) -> list[Observation]:
        """One for each part. Of an item's own page, its address counts first."""

        def on(parsed: WebPage) -> list[Observation]:
            return [each.passage.on(parsed) for each in expected.parts]

        observations = await asyncio.to_thread(on, copy.parsed)
        is_open = {each.evidence for each in observations} == {Evidence.NONE} and not expected.is_new
        if is_open and (styles := await self._styles(copy)):
            observations = await asyncio.to_thread(on, await copy.page.parsed(styles))
        if not is_own:
            return observations
        answer = _answer(expected, copy.page, observations)
        is_all = expected.is_gone or expected.leads_to or not copy.page.is_web_page
        return [
            Observation(answer, 0),
            *([Observation(Evidence.NONE, 0)] * len(observations) if is_all else observations),
        ]

    async def _styles(self, copy: _Copy) -> str:
        """A builder writes colours and backgrounds to files among the uploads."""
        sheets = [
            each.url for each in copy.parsed.addresses if "stylesheet" in each.rel and "/uploads/" in each.url
        ]
        read = await asyncio.gather(*(self._copy(each, False) for each in sheets[-_MOST_STYLE_SHEETS:]))
        return "\n".join(each.page.markup() for each in read if each and each.page.reply.status == 200)

    def _copy(self, url: str, is_uncached: bool) -> "asyncio.Task[_Copy | None]":
        if (url, is_uncached) not in self._copies:
            self._copies[url, is_uncached] = asyncio.create_task(self._read(url, is_uncached))
        return self._copies[url, is_uncached]

    async def _read(self, url: str, is_uncached: bool) -> _Copy | None:
        with contextlib.suppress(GatewayError, TimeoutError):
            async with asyncio.timeout(self._seconds):
                page = await public_page.read(self._site, url, is_uncached=is_uncached)
            return _Copy(page, await page.parsed())
        return None


def _unread(url: str) -> Sight:
    return Sight(url, State.UNCHECKED, Message("The page could not be read."), is_failure=True)


def _fault(expected: Expected, url: str, copy: _Copy) -> Sight | None:
    """What keeps the page from telling anything."""
    status = copy.page.reply.status
    if expected.leads_to or (expected.is_gone and (status in _GONE or copy.page.leads_to is not None)):
        return None
    if error := problems.fatal_error(copy.page, copy.parsed):
        return Sight(
            url, State.NOT_SEEN, Message("Visitors get an error: {error}", error=error), is_failure=True
        )
    if status == 200:
        return None
    if status in _GONE or copy.page.leads_to is not None:
        if not expected.is_certain:
            return Sight(url, State.UNCHECKED, Message("Visitors get no page here."), is_silent=True)
        if copy.page.leads_to is not None:
            return Sight(
                url,
                State.NOT_SEEN,
                Message("It leads to {address}.", address=printable(copy.page.leads_to, 200)),
            )
        return Sight(
            url,
            State.NOT_SEEN,
            Message(
                "Visitors get a 404. A parent that has no address yet, or another item with the same address, "
                "may be why."
            ),
        )
    detail = Message("The site answered with status {status}.", status=status)
    return Sight(url, State.UNCHECKED, detail, is_failure=True)


def _answer(expected: Expected, page: Page, observations: list[Observation]) -> Evidence:
    """What the address itself says."""
    if expected.leads_to:
        first = page.redirects[0] if page.redirects else ""
        leads = bool(first) and _place(expected.url, first) == _place(expected.url, expected.leads_to)
        return Evidence.NEW if leads != expected.is_gone else Evidence.OLD
    is_there = page.reply.status == 200 and not page.redirects
    if expected.is_gone:  # Some sites answer 200 to any address.
        of_text = [each for each, part in zip(observations, expected.parts, strict=True) if part.is_main]
        is_empty = bool(of_text) and all(each.evidence is Evidence.NEW for each in of_text)
        return Evidence.OLD if is_there and not is_empty else Evidence.NEW
    return Evidence.LIKELY if expected.is_new and page.reply.status == 200 else Evidence.NONE


def _counted(expected: Expected, observations: list[Observation]) -> list[Evidence]:
    """A theme need not show an excerpt or a custom field, but a page has to show its text."""
    is_needed = [True, *(each.is_main and expected.is_certain for each in expected.parts)]
    return [
        Evidence.NONE if each is Evidence.MISSING and not needed else each
        for (each, _), needed in zip(observations, is_needed, strict=True)
    ]


def _conclusion(expected: Expected, url: str, copy: _Copy, evidence: list[Evidence]) -> Sight:
    """Where no page cache is in the way. The last of `evidence` belong to the parts."""
    of_parts = list(zip(expected.parts[::-1], evidence[::-1], strict=False))[::-1]

    def fields(*sorts: Evidence) -> Message:
        return joined(
            dict.fromkeys(from_stored(part.field) for part, each in of_parts if each in sorts), ", "
        )

    if Evidence.OLD in evidence[: len(evidence) - len(of_parts)]:
        if expected.leads_to and not expected.is_gone:
            return Sight(
                url, State.NOT_SEEN, Message("It does not lead to {address}.", address=expected.leads_to)
            )
        return Sight(url, State.NOT_SEEN, Message("Visitors still get what this address gave before."))
    if min(evidence, default=Evidence.NONE) < Evidence.NONE:
        if copy.page.redirects and url == expected.url:
            return Sight(
                url, State.NOT_SEEN, Message("It leads to {address}.", address=str(copy.page.url)[:200])
            )
        if Evidence.OLD in evidence:
            detail = Message("The page shows what was there before ({fields}).", fields=fields(Evidence.OLD))
        else:
            detail = Message(
                "The page does not show the new text. A password, a page builder or the template may be why."
            )
        return Sight(url, State.NOT_SEEN, detail)
    if max(evidence, default=Evidence.NONE) > Evidence.NONE:
        return Sight(url, State.SEEN)
    detail = Message(
        "Nothing on the page tells whether visitors get this change of {item}.",
        item=from_stored(expected.label),
    )
    return Sight(url, State.UNCHECKED, detail, is_silent=True)


def _place(base: str, address: str) -> list[marks.Mark]:
    """A redirect may pass on the query that it was asked with."""
    with contextlib.suppress(ValueError):
        address = str(URL(base).join(URL(address)).without_query_params("_lit"))
    return list(marks.of_address(address))
