"""Matches a site's stored texts, so that find has to read only the posts that may match through core's routes."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from gateway.common.errors import GatewayError
from gateway.common.jsonio import Json
from gateway.common.tasks import gather_limited
from gateway.content import paging
from gateway.content.companion import paths, rows
from gateway.content.kind import Kind
from gateway.content.kinds.posts import Posts
from gateway.content.paging import PAGE, Place, Walk
from gateway.content.resource import TEXTS
from gateway.markup import matching
from gateway.markup.forms import Form
from gateway.markup.wording import Wording
from gateway.wordpress import companion
from gateway.wordpress.client import SiteClient

_AT_ONCE = 4


class _Sifted(NamedTuple):
    ids: dict[str, list[int]]  # Of the posts that may match, falling, by each type that was covered.
    next: int | None  # Where it goes on, if time ran out.
    closed: Counter[str]


class Sieve:
    """One pass covers all post types, and keeps only ids."""

    def __init__(self, client: SiteClient, wordings: list[Wording], until: float) -> None:
        self._client = client
        self._wordings = wordings
        self._until = until  # By the monotonic clock. No further page is asked for then.
        self._shared: asyncio.Task[_Sifted] | None = None

    async def walk(self, kind: Kind, place: Place | None, others: Sequence[Kind]) -> Walk | None:
        """None where the kind has to be read whole. `others` are all the kinds that have yet to be read."""
        if not isinstance(kind, Posts) or not await companion.is_active(self._client):
            return None
        if not await kind.is_all_stored():
            return None
        slug = kind.post_type.slug
        try:
            if place:
                sifted = await self.sift([slug], place.lowest)
            else:
                self._shared = self._shared or asyncio.create_task(self._sift_all([kind, *others]))
                sifted = await asyncio.shield(self._shared)
        except GatewayError as error:
            # The plain walk can tell which item is at fault.
            if isinstance(error, companion.Missing) or paging.is_item_fault(error):
                return None
            raise
        return _SiftedWalk(self, kind, sifted) if slug in sifted.ids else None

    async def close(self) -> None:
        if self._shared:
            self._shared.cancel()
            await asyncio.gather(self._shared, return_exceptions=True)

    async def sift(self, types: Sequence[str], before: int | None) -> _Sifted:
        page = await rows.page(self._client, types, before, view="search")
        found: dict[str, list[int]] = {each: [] for each in page.types}
        closed = Counter[str]()
        while True:
            closed += page.closed
            # The site makes the next page while this one is matched.
            work: list[Callable[[], Awaitable[Any]]] = [partial(asyncio.to_thread, self._matching, page.rows)]
            if page.next and time.monotonic() < self._until:
                work.append(partial(rows.page, self._client, page.types, page.next, view="search"))
            matched, *following = await gather_limited(2, work)
            for post_type, post_id in matched:
                found.setdefault(post_type, []).append(post_id)
            if not following:
                return _Sifted(found, page.next, closed)
            page = following[0]

    async def _sift_all(self, kinds: Sequence[Kind]) -> _Sifted:
        posts = {each.post_type.slug: each for each in kinds if isinstance(each, Posts)}
        # A fault of another kind is told when its turn comes.
        stored = await asyncio.gather(
            *(each.is_all_stored() for each in posts.values()), return_exceptions=True
        )
        return await self.sift([slug for slug, each in zip(posts, stored, strict=True) if each is True], None)

    def _matching(self, page: list[Json]) -> list[tuple[str, int]]:
        return [(row["type"], row["id"]) for row in page if self._may_match(row)]

    def _may_match(self, row: Json) -> bool:
        """The form of a field's text is not known here, so each that it may have is tried."""
        if rows.gaps(row):
            return True
        for key in TEXTS:
            if (text := row.get(key)) and matching.find(text, Form.HTML, self._wordings):
                return True
        for _, text in paths.leaves({"closed": row["meta"], "open": row.get("open_meta")}):
            if text and isinstance(text, str):
                forms = [
                    Form.PLAIN,
                    *[Form.JSON] * text.startswith(("{", "[")),
                    *[Form.HTML] * _has_markup(text),
                ]
                if any(matching.find(text, form, self._wordings) for form in forms):
                    return True
        return False


class _SiftedWalk(Walk):
    def __init__(self, sieve: Sieve, kind: Posts, sifted: _Sifted) -> None:
        super().__init__(kind.collection({}))
        self._sieve = sieve
        self._kind = kind
        self._sifted = sifted
        self._before: int | None = None  # All posts from this id up have been given.
        self._closed = sifted.closed[kind.post_type.slug]

    @property
    def place(self) -> Place:
        return Place(size=PAGE, lowest=self._before or 0)

    @property
    def can_pause(self) -> bool:
        return bool(self._before)

    @property
    def is_at_its_end(self) -> bool:
        return not self._before

    @property
    def failures(self) -> list[str]:
        return [*super().failures, *filter(None, [rows.closed_gap(self._closed)])]

    @property
    def gap(self) -> str | None:
        return " ".join(self.failures) or None

    async def batches(self) -> AsyncIterator[list[Json]]:
        slug, size = self._kind.post_type.slug, _AT_ONCE * PAGE
        while True:
            ids = self._sifted.ids.get(slug, [])
            for start in range(0, len(ids) or 1, size):
                replies = await self._these(some) if (some := ids[start : start + size]) else []
                self._before = some[-1] if ids[start + size :] else self._sifted.next
                yield replies
            if not self._sifted.next:
                return
            self._sifted = await self._sieve.sift([slug], self._sifted.next)
            self._closed += self._sifted.closed[slug]

    async def _these(self, ids: list[int]) -> list[Json]:
        kind, collection = self._kind, self._collection
        collection.query = kind.reading | await kind.status_query() | await kind.reply_query()
        parts = [partial(collection.these, ids[at : at + PAGE]) for at in range(0, len(ids), PAGE)]
        return [reply for some in await gather_limited(_AT_ONCE, list(parts)) for reply in some]


def _has_markup(text: str) -> bool:
    return any(each in text for each in "<&[")
