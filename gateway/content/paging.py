"""Reads a whole REST collection however the site pages it, and counts what was read against the site's total.

A theme may force a page size or an order, WordPress drops closed items after it has cut a page, one item
may break the reply for all, and items come and go between two requests.
"""

import re
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from gateway.common.errors import GatewayError
from gateway.common.jsonio import Json, as_dict, dicts_in, dig
from gateway.common.messages import Message, reworded
from gateway.common.tasks import gather_limited
from gateway.common.text import printable
from gateway.content import rights
from gateway.wordpress.failures import SiteError
from gateway.wordpress.rest import RestClient, RestRefused

PAGE = 100
# One item can bring these about, by its size or by code that runs for it.
ITEM_FAULTS = (
    *("too_large", "php_error", "aborted", "redirect", "empty_reply"),
    *("bad_reply", "not_wordpress", "server_error", "reset", "malformed"),
)
_MOST_FAILED = 20
_MOST_EXCLUDED = 500  # More ids than these make an address that web servers refuse.
_MOST_STEPS_BACK = 20
_AT_ONCE = 4


class Incomplete(GatewayError):
    code = "lit_site_unavailable"


class Page(NamedTuple):
    replies: list[Json]
    total: int | None  # None where the site does not count.
    pages: int = 0


@dataclass
class Listing:
    replies: list[Json]
    gap: str | None = None  # What was not read, as a sentence.

    @property
    def newest_first(self) -> list[Json]:
        return sorted(self.replies, key=lambda reply: reply["id"], reverse=True)

    def required(self, what: str) -> list[Json]:
        """For a caller that must not go on with a part. `what` is such as "the entries of menu 7"."""
        if self.gap:
            raise Incomplete(
                reworded(
                    f"Not all of {what} could be read. {self.gap}",
                    Message("The site did not give all of a list that this needs."),
                ),
                "Tell the user. A theme or plugin may change the site's lists, or the role may be too narrow.",
            )
        return self.replies


@dataclass
class Collection:
    """A route with its filters. A value of None in `query` keeps that parameter from being sent."""

    rest: RestClient
    route: str
    query: Json
    within: str | None = None  # The key of the list, where the reply is an object with that and `total`.
    size: int = PAGE
    failed: dict[int, SiteError] = field(default_factory=dict)  # Items that the site cannot give.

    async def all(self, most: int | None = None) -> Listing:
        """By rising id. It stops once it has more than `most`."""
        walk, replies = Walk(self), list[Json]()
        async for some in walk.batches():
            replies += some
            if most is not None and len(replies) > most:
                return Listing(replies, f"There are more than {most:,}.")
        return Listing(sorted(replies, key=lambda reply: reply["id"]), walk.gap)

    async def these(self, ids: Sequence[int]) -> list[Json]:
        """Leaves out what is gone or closed, and what it notes in `failed`. The trash is read too."""
        found: list[Json] = []
        for start in range(0, len(ids), PAGE):
            found += await self._included(ids[start : start + PAGE])
        return found

    async def window(self, offset: int, limit: int) -> Page:
        """`limit` items from `offset` on, in as many requests as the site's page size takes."""
        found: dict[int, Json] = {}
        total = None
        while len(found) < limit and (total is None or offset + len(found) < total):
            page = await self.page({"offset": offset + len(found), "per_page": min(limit - len(found), PAGE)})
            if not _ids(page) - found.keys():
                break
            found |= {reply["id"]: reply for reply in page.replies}
            total = page.total
        if not found:  # Past the end, WordPress does not count.
            total = (await self.page({"per_page": 1, "_fields": "id"})).total if offset else page.total
        return Page(list(found.values())[:limit], total)

    async def page(self, asked: Json) -> Page:
        """One request. The site decides how many items it gives, and which."""
        try:
            value, headers = await self.rest.read(self.route, self._sent(asked))
        except RestRefused as refusal:
            if refusal.wp_code.endswith("invalid_page_number") and asked.get("page", 1) == 1:
                # WordPress answers so to every list when a theme sets posts_per_page to -1.
                raise SiteError("bad_reply", detail="it refuses the first page of a list") from None
            raise
        listed = dig(value, self.within) if self.within else value
        if listed and not isinstance(listed, list):
            raise SiteError("bad_reply", detail="not a list")
        replies = [reply for reply in dicts_in(listed) if type(reply.get("id")) is int]
        total = _number(dig(value, "total") if self.within else headers.get("X-WP-Total"))
        if total is not None and total < len(replies):  # With no_found_rows, every total is 0.
            total = None
        return Page(replies, total, _number(headers.get("X-WP-TotalPages")) or 0)

    async def page_in_parts(self, asked: Json) -> Page:
        """If the page fails, its items are read in ever smaller parts. A failed one is there as its bare id."""
        try:
            return await self.page(asked)
        except SiteError as error:
            if error.cause not in ITEM_FAULTS:
                raise
        bare = await self.page(asked | {"_fields": "id"})
        ids = [reply["id"] for reply in bare.replies]
        read = {reply["id"]: reply for reply in await self._in_halves(ids)}
        read |= {each: {"id": each} for each in ids if each in self.failed and each not in read}
        return bare._replace(replies=[read[each] for each in ids if each in read])

    async def _included(self, ids: Sequence[int]) -> list[Json]:
        found: list[Json] = []
        while len(ids) > 1:
            try:
                page = await self.page({"include": ",".join(map(str, ids)), "per_page": len(ids)})
            except SiteError as error:
                if error.cause not in ITEM_FAULTS:
                    raise
                return found + await self._in_halves(ids)
            given = {reply["id"]: reply for reply in page.replies if reply["id"] in ids}
            found += given.values()
            ids = [each for each in ids if each not in given]
            if not given or page.total == len(given):
                break
        alone = await gather_limited(_AT_ONCE, [partial(self._one, each) for each in ids])
        return found + [reply for reply in alone if reply]

    async def _in_halves(self, ids: Sequence[int]) -> list[Json]:
        middle = len(ids) // 2
        return await self._included(ids[:middle]) + await self._included(ids[middle:])

    async def _one(self, item_id: int) -> Json | None:
        try:
            reply = as_dict(await self.rest.get(f"{self.route}/{item_id}", self._sent({})))
            if reply.get("id") != item_id:
                raise SiteError("bad_reply", detail="not the item that was asked for")
        except SiteError as error:
            if error.cause not in ITEM_FAULTS or len(self.failed) >= _MOST_FAILED:
                raise
            self.failed[item_id] = error
            return None
        except GatewayError as error:
            if not rights.is_out_of_reach(error):
                raise
            return None
        self.failed.pop(item_id, None)
        return reply

    def _sent(self, asked: Json) -> Json:
        # New items then come before all that is still to be read, so they can never push one out of sight.
        merged = {"orderby": "id", "order": "desc"} | self.query | asked
        return {key: value for key, value in merged.items() if value is not None}


class Place(NamedTuple):
    """Where a walk stands, so that a later call can go on."""

    page: int = 1
    size: int = 0
    total: int = 0  # The site's latest.
    due: int = 0  # How many are still to come.
    lowest: int = 0  # The lowest id that was read.


class Walk:
    """Gives each item once, and keeps only ids. After the last batch, `gap` says what was not read."""

    def __init__(self, collection: Collection, place: Place | None = None) -> None:
        self._collection = collection
        self._page, self._size, self._total, self._due, self._lowest = place or Place(size=collection.size)
        self._read_before = self._lowest  # An earlier call gave the items from this id up.
        self._seen: set[int] = set()
        self._last = self._page
        self._steps_back = 0
        self._is_counted = self._total > 0
        self.is_by_id = True  # Whether the site has kept the order that was asked for.
        self._is_proven = False
        self._at_once = min(_AT_ONCE, collection.rest.site.config.max_concurrency)

    @property
    def place(self) -> Place:
        return Place(self._page, self._size, self._total, max(self._due, 0), self._lowest)

    @property
    def can_pause(self) -> bool:
        """Whether `place` leads on to more."""
        return self._page <= self._last and self._lowest > 0

    @property
    def is_at_its_end(self) -> bool:
        """Whether it has needed one page only, and found as many as the site counts."""
        return not self._read_before and self._last == 0 and self._due <= 0 and len(self._seen) < self._size

    @property
    def failures(self) -> list[str]:
        by_cause: dict[str, list[str]] = {}
        for item_id, error in sorted(self._collection.failed.items()):
            by_cause.setdefault(error.message, []).append(str(item_id))
        return [f"{printable(', '.join(ids), 300)}: {message}" for message, ids in by_cause.items()]

    @property
    def gap(self) -> str | None:
        gaps = self.failures
        if self._due > 0 and (self.is_by_id or not self._read_before):
            gaps.append(
                f"The site counts {self._total:,} and did not give {self._due:,} of them: they are closed "
                "to this account, or a theme or plugin changes the list."
            )
        elif not self._is_proven:
            gaps.append("The site's list is uncounted, unordered or changing, so some may be missing.")
        return " ".join(gaps) or None

    async def batches(self) -> AsyncIterator[list[Json]]:
        pages = [] if self._read_before else await self._begin()
        if pages:
            yield self._take(pages)
        while self._page <= self._last:
            numbers = range(self._page, min(self._page + self._at_once, self._last + 1))
            previous = pages[-1:]
            pages = await gather_limited(self._at_once, [partial(self._read, each) for each in numbers])
            self._advance(pages, previous)
            if self._page == numbers.stop:  # Otherwise these pages come again, in their turn.
                yield self._take(pages)
        is_steady = self._is_counted and not self._steps_back and not self._read_before
        # Unless the list keeps its order, an item that is read twice or is gone could stand in for another.
        self._is_proven = is_steady or (
            self._is_counted and self.is_by_id and self._steps_back <= _MOST_STEPS_BACK
        )
        if not self._read_before and (self._due or not is_steady or len(self._seen) == self._size):
            async for fresh in self._the_rest():
                yield fresh

    async def _begin(self) -> list[Page]:
        first = await self._read(1)
        pages, given = [first], len(first.replies)
        if 0 < given < self._size and (first.total is None or given < first.total):
            # Either the site caps its pages, or it has left out closed items. Only a cap leaves more to come.
            second = await self._read(2, given)
            if first.total and second.total != first.total and self._steps_back < _MOST_STEPS_BACK:
                self._steps_back += 1
                return await self._begin()
            if _ids(second) - _ids(first):
                self._size = given
                pages.append(second)
        self._is_counted = first.total is not None or not given
        self._total = self._due = first.total or 0
        self._advance(pages, [])
        if len(pages) == 1 and (given == first.total or (first.total is None and given < self._size)):
            self._last = 0
        return pages

    async def _read(self, number: int, size: int | None = None) -> Page:
        # Not by `offset`, which hierarchical taxonomies ignore.
        asked = {"per_page": size or self._size, "page": number}
        try:
            return await self._collection.page_in_parts(asked)
        except RestRefused as refusal:
            if number == 1 or refusal.status not in (400, 404):
                raise
        # It is past the end, perhaps because the list has become shorter.
        return (await self._collection.page(asked | {"page": 1, "_fields": "id"}))._replace(replies=[])

    def _take(self, pages: list[Page]) -> list[Json]:
        fresh = []
        for page in pages:
            ids = [reply["id"] for reply in page.replies]
            self.is_by_id = self.is_by_id and ids == sorted(ids, reverse=True)
            for item_id, reply in zip(ids, page.replies, strict=True):
                may_be_old = 0 < self._read_before <= item_id
                if item_id in self._seen or (may_be_old and self.is_by_id):
                    continue
                self._seen.add(item_id)
                self._due -= not may_be_old
                self._lowest = min(self._lowest or item_id, item_id)
                if item_id not in self._collection.failed:
                    fresh.append(reply)
        return fresh

    def _advance(self, pages: list[Page], previous: list[Page]) -> None:
        start, self._page = self._page, self._page + len(pages)
        self._is_counted = self._is_counted and all(
            each.total is not None or not each.replies for each in pages
        )
        *_, before, last = [Page([], None), *previous, *pages]
        if not self._is_counted:
            self._last = self._page if _ids(last) - _ids(before) else 0
            return
        totals = [self._total, *(page.total or 0 for page in pages)]
        self._total = totals[-1]
        self._last = max(last.pages, -(-self._total // self._size))
        if len(set(totals)) > 1:
            # Each item that has left the list has moved one that was still to come onto an earlier page.
            self._steps_back += 1
            self._due -= totals[0] - min(totals)
            if self._steps_back <= _MOST_STEPS_BACK:
                on_a_page = max(self._total // max(self._last, 1), 1)
                self._page = max(start + (min(totals) - max(totals)) // on_a_page, 1)
        elif last.replies and _ids(last) == _ids(before):  # The site ignores `page`.
            self._last = 0

    async def _the_rest(self) -> AsyncIterator[list[Json]]:
        """Asks for all that was not read, which needs neither an order nor a page number."""
        while 0 < len(self._seen) <= _MOST_EXCLUDED:
            asked = {"exclude": ",".join(map(str, sorted(self._seen))), "per_page": PAGE}
            try:
                page = await self._collection.page_in_parts(asked)
            except SiteError as error:
                if error.cause not in ITEM_FAULTS:
                    raise
                return
            if not _ids(page) - self._seen:
                if not page.replies:
                    self._due, self._is_proven = max(self._due, page.total or 0), True
                return
            self._is_proven = False
            yield self._take([page])


def is_item_fault(error: GatewayError) -> bool:
    return isinstance(error, SiteError) and error.cause in ITEM_FAULTS


def _ids(page: Page) -> set[int]:
    return {reply["id"] for reply in page.replies}


def _number(value: object) -> int | None:
    return int(str(value)) if re.fullmatch(r"[0-9]{1,12}", str(value)) else None
