"""Reads a whole site in bulk, and matches its text here. WordPress's own search misses too much."""

import asyncio
import contextlib
import re
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from gateway.common import jsonio, progress, time_limit
from gateway.common.errors import GatewayError, invalid
from gateway.common.jsonio import Json
from gateway.common.tasks import gather_limited
from gateway.common.text import printable
from gateway.content import paging, post_types, rights, site_kinds
from gateway.content.companion.sieve import Sieve
from gateway.content.faults import CodeFailed
from gateway.content.item import Item
from gateway.content.kind import UNSEARCHED, Kind, Scanned
from gateway.content.paging import PAGE, Incomplete, Place, Walk
from gateway.content.resource import Resource
from gateway.content.site_kinds import Address
from gateway.markup import matching
from gateway.markup.forms import Form
from gateway.markup.matching import Match
from gateway.markup.wording import Wording
from gateway.wordpress import companion
from gateway.wordpress.client import SiteClient
from gateway.wordpress.failures import LoginRefused, SiteError
from gateway.wordpress.rest import RestRefused
from gateway.wordpress.timeouts import within

_AT_ONCE = 4
_MOST_AHEAD = 16  # So many kinds' first pages are in memory at a time.
# No route of WordPress's own reaches these.
SETTINGS = {
    "theme_settings": "A classic theme's header, footer, Customizer values and files. The companion plugin would help.",
    "plugin_settings": "Plugins' options, their own tables, and fields that are closed to REST.",
}
_BEYOND_THE_COMPANION = {
    "plugin_settings": "Plugins' own options and database tables, and the theme's files."
}
_SHARE_OF_TIME = 0.7  # The rest is for the pages under way, and for what the caller does with the result.
_SHARE_FOR_READING = 0.9  # Then the pages under way are given up.
_PLACE = re.compile(r"[1-9][0-9]{0,6}\.(100|[1-9][0-9]?)\.[0-9]{1,12}\.[0-9]{1,12}\.[1-9][0-9]{0,17}")
_START = "start"
_MOST_GAPS = 40  # Past these, items that fail together are not told apart.


class FieldMatches(NamedTuple):
    key: str
    matches: list[Match]
    replaced: Any  # The field's value with every match changed that can be.


class Found(NamedTuple):
    kind: Kind
    item: Item
    fields: list[FieldMatches]


class _Begun(NamedTuple):
    """A kind's walk with its first replies, or all its items if it has no pages."""

    scanned: Scanned = Scanned([])
    walk: Walk | None = None
    batches: AsyncIterator[list[Json]] | None = None


class _OutOfTime(Exception):
    def __init__(self, place: Place | None) -> None:
        self.place = place


class Search:
    """Keeps no item, so its memory hardly grows with the site. `resume` says where a later call goes on."""

    def __init__(
        self, client: SiteClient, wordings: list[Wording], is_wanted: Callable[[Item], bool] | None = None
    ) -> None:
        """`is_wanted` finds further items, by more than their texts. Then every item is read."""
        self._is_wanted = is_wanted
        self.not_searched: list[Json] = []
        self.resume: str | None = None
        self.is_resumed = False
        self.has_failed = False  # Whether a fault, and not a lack of rights, kept something from being read.
        self.wordings = wordings
        self._client = client
        self._kinds: list[Kind] = []
        self._has_read = False
        self._begun: dict[str, asyncio.Task[_Begun]] = {}
        self._ahead = min(2 * client.site.config.max_concurrency, _MOST_AHEAD)
        self._count = 0  # Of the items that were read.
        self._at: tuple[int, Place | None] | None = None  # Where those begin that were given out last.
        now, seconds = time.monotonic(), time_limit.seconds_left(client.site.config.timeout)
        self._until, self._deadline = now + seconds * _SHARE_OF_TIME, now + seconds * _SHARE_FOR_READING
        self._sieve = Sieve(client, wordings, self._until)

    async def everywhere(self, types: Sequence[str] | None, resume: str | None) -> AsyncGenerator[Found]:
        try:
            await self._choose(types, resume is None)
            async with contextlib.aclosing(self._through_kinds(*self._start(resume))) as matches:
                async for found in matches:
                    yield found
        finally:
            for task in self._begun.values():
                task.cancel()
            await asyncio.gather(*self._begun.values(), return_exceptions=True)
            await self._sieve.close()

    async def _through_kinds(self, first: int, place: Place | None) -> AsyncGenerator[Found]:
        for index, kind in enumerate(self._kinds[first:], first):
            self._begin(self._kinds[index:], place)
            try:
                self._at = index, place
                self._check_time(place)
                async with contextlib.aclosing(self._items_of(kind, place)) as batches:
                    async for items in batches:
                        for found in await self._matching_for_writes(kind, items):
                            yield found
            except _OutOfTime as stop:
                self._stop(index, stop.place)
                return
            except GatewayError as error:
                if self._is_out_of_time(error):
                    self._stop(*self._at or (index, place))
                    return
                self._leave_out(kind, _reason(error))
                self.has_failed |= not (_has_no_list(error) or rights.is_out_of_reach(error))
            except LoginRefused:
                raise
            except Exception as error:
                self._leave_out(kind, CodeFailed(error).message)
                self.has_failed = True
            self._has_read, place = True, None

    def stop_early(self) -> None:
        """For a caller that has no time left for what it was given last."""
        if self._at:
            self._stop(*self._at)

    async def among(self, addresses: list[Address], types: Sequence[str] | None) -> AsyncGenerator[Found]:
        for name in dict.fromkeys(name for name, _ in addresses if name in (types or [name])):
            kind = await site_kinds.kind_named(self._client, name)
            ids = list(dict.fromkeys(each for of_type, each in addresses if of_type == name))
            for some in (ids[start : start + PAGE] for start in range(0, len(ids), PAGE)):
                items = await kind.read_many(some)
                if missing := ", ".join(str(each) for each in some if each not in items):
                    self._leave_out(kind, f"Gone, or closed to this account: {printable(missing, 300)}.")
                for found in await self._matching(kind, list(items.values())):
                    yield found

    async def _choose(self, types: Sequence[str] | None, is_first: bool) -> None:
        if types:
            self._kinds = [await site_kinds.kind_named(self._client, name) for name in dict.fromkeys(types)]
        else:
            known = list((await site_kinds.all_kinds(self._client)).values())
            post_types.forget(self._client)  # A type that is new on the site must not be missed.
            refreshing = asyncio.ensure_future(site_kinds.left_out(self._client))
            self._begin(known if is_first else [], None)
            left_out = await refreshing
            self._kinds = list((await site_kinds.all_kinds(self._client)).values())
            settings = _BEYOND_THE_COMPANION if await companion.is_active(self._client) else SETTINGS
            self.not_searched += [
                {"type": name, "reason": reason}
                for name, reason in (settings | left_out).items()
                if name not in site_kinds.WITHOUT_TEXT
            ]
        for kind in self._kinds:
            if await kind.is_limited_to_own():
                self._leave_out(kind, "This account may read only its own.")

    async def _matching_for_writes(self, kind: Kind, items: list[Item]) -> list[Found]:
        """A list lacks facts that a write's check needs, so what a replace would change is read again."""
        self._count += len(items)
        progress.report(self._count)
        found = await self._matching(kind, items)
        if not found or all(each.new is None for each in self.wordings):
            return found
        return await self._matching(
            kind, list((await kind.read_many([each.item.id for each in found])).values())
        )

    async def _matching(self, kind: Kind, items: list[Item]) -> list[Found]:
        closed: dict[str, list[str]] = {}
        for item in items:
            for reason in item.facts.get(UNSEARCHED, ()):
                closed.setdefault(reason, []).append(str(item.id))
        for reason, ids in closed.items():
            self._leave_out(
                kind, reason if reason.endswith(".") else f"{printable(', '.join(ids), 300)}: {reason}."
            )

        def match() -> list[Found]:
            found = (Found(kind, item, list(_in_item(item, self.wordings))) for item in items)
            return [each for each in found if each.fields or (self._is_wanted and self._is_wanted(each.item))]

        return await asyncio.to_thread(match)

    def _begin(self, kinds: list[Kind], place: Place | None) -> None:
        """`place` is that in the first of them."""
        # Any of them may be the first to reach the sieve, whose one pass has to cover the others.
        unread = kinds[1:] if place else kinds
        for kind in kinds[: self._ahead]:
            if kind.name not in self._begun:
                self._begun[kind.name] = asyncio.create_task(self._first_of(kind, place, unread))
            place = None

    async def _first_of(self, kind: Kind, place: Place | None, unread: list[Kind]) -> _Begun:
        async with self._in_time():
            if not isinstance(kind, Resource) or not kind.is_paged:
                return _Begun(await kind.scan())
            sifted = None if self._is_wanted else await self._sieve.walk(kind, place, unread)
            if (walk := sifted or await kind.walk(place)) is None:
                return _Begun()
            async with kind.explaining():
                batches = walk.batches()
                first = await anext(batches, None)
                # A list of one page is read to its end, with the requests that its items take.
                if walk.is_at_its_end:
                    rest = [each async for some in batches for each in some]
                    self.has_failed |= bool(walk.failures)
                    return _Begun(Scanned(await self._parsed(kind, [*(first or ()), *rest]), walk.gap))
        return _Begun(walk=walk, batches=_after(first, batches))

    async def _items_of(self, kind: Kind, place: Place | None) -> AsyncGenerator[list[Item]]:
        scanned, walk, batches = await self._begun.pop(kind.name)
        if walk and batches and isinstance(kind, Resource):
            async with (
                kind.explaining(),
                contextlib.aclosing(self._walked(kind, walk, batches, place)) as walked,
            ):
                async for items in walked:
                    yield items
        else:
            self._leave_out(kind, scanned.gap)
            yield scanned.items

    async def _walked(
        self, kind: Resource, walk: Walk, batches: AsyncIterator[list[Json]], place: Place | None
    ) -> AsyncGenerator[list[Item]]:
        async def next_items() -> tuple[list[Item], bool, Place] | None:
            """Nothing is given out until all of it is read, since a resumed call would give it again."""
            async with self._in_time():
                if (replies := await anext(batches, None)) is None:
                    return None
                parts = [replies[start : start + PAGE] for start in range(0, len(replies), PAGE)]
                read = await gather_limited(_AT_ONCE, [partial(self._parsed, kind, each) for each in parts])
            return [item for items in read for item in items], walk.can_pause, walk.place

        can_resume, reading = True, asyncio.create_task(next_items())
        try:
            while batch := await reading:
                reading = asyncio.create_task(next_items())  # The site works while the gateway matches.
                yield batch[0]
                self._has_read, can_resume, place = True, batch[1], batch[2]
                if can_resume:
                    self._at = self._kinds.index(kind), place
                    self._check_time(place)
        except (_OutOfTime, GatewayError) as error:
            if isinstance(error, GatewayError) and not self._is_out_of_time(error):
                raise
            if can_resume:
                self._leave_out(kind, " ".join(walk.failures))
                raise _OutOfTime(place) from None
            self._leave_out(kind, "Time ran out while the list was checked, so some may be missing.")
            self.has_failed = True
        finally:
            reading.cancel()
            await asyncio.gather(reading, return_exceptions=True)
        self._leave_out(kind, walk.gap)
        self.has_failed |= bool(walk.failures)

    async def _parsed(self, kind: Resource, replies: list[Json]) -> list[Item]:
        """A plugin's part of an item comes from its own routes, which can fail too."""
        try:
            return await kind.parse_listed(replies) if replies else []
        except GatewayError as error:
            if not _is_fault(error):
                raise
            reason = error.message
        if len(replies) == 1 or len(self.not_searched) > _MOST_GAPS:
            names = printable(", ".join(str(reply["id"]) for reply in replies), 300)
            self._leave_out(kind, f"{names}: {reason}")
            self.has_failed = True
            return []
        middle = len(replies) // 2
        return await self._parsed(kind, replies[:middle]) + await self._parsed(kind, replies[middle:])

    def _in_time(self) -> contextlib.AbstractAsyncContextManager[None]:
        return within(self._deadline - time.monotonic())

    def _check_time(self, place: Place | None) -> None:
        if self._has_read and time.monotonic() > self._until:
            raise _OutOfTime(place)

    def _is_out_of_time(self, error: GatewayError) -> bool:
        """A call that has read nothing fails, since resuming it would lead no further."""
        return isinstance(error, SiteError) and error.cause == "timeout" and self._has_read

    def _start(self, resume: str | None) -> tuple[int, Place | None]:
        if resume is None:
            return 0, None
        name, _, place = resume.rpartition("@")
        names = [kind.name for kind in self._kinds]
        if name not in names or not (place == _START or _PLACE.fullmatch(place)):
            raise invalid("resume", "is not from an earlier result of the same call")
        self.is_resumed = True
        return names.index(name), None if place == _START else Place(*map(int, place.split(".")))

    def _stop(self, index: int, place: Place | None) -> None:
        self.resume = f"{self._kinds[index].name}@{'.'.join(map(str, place)) if place else _START}"
        for kind in self._kinds[index:]:
            self._leave_out(kind, f'Time ran out. Call again with resume: "{self.resume}" for the rest.')

    def _leave_out(self, kind: Kind, reason: str | None) -> None:
        if reason and (entry := {"type": kind.name, "reason": reason}) not in self.not_searched:
            self.not_searched.append(entry)


async def _after(first: list[Json] | None, rest: AsyncIterator[list[Json]]) -> AsyncIterator[list[Json]]:
    if first is not None:
        yield first
    async for each in rest:
        yield each


def _is_fault(error: GatewayError) -> bool:
    """Whether the site failed to give some items, and may well give others."""
    return paging.is_item_fault(error) or isinstance(error, Incomplete)


def _has_no_list(error: GatewayError) -> bool:
    return isinstance(error, RestRefused) and error.wp_code == "rest_no_route"


def _reason(error: GatewayError) -> str:
    """Why one type or item cannot be read. A fault of the whole site is raised."""
    if _has_no_list(error):
        return "The gateway does not support it: it has no list in REST."
    if rights.is_out_of_reach(error) or _is_fault(error) or isinstance(error, RestRefused):
        return error.message
    raise error


def _in_item(item: Item, wordings: list[Wording]) -> Iterator[FieldMatches]:
    texts, layout = item.texts, item.fields.layout
    for key, value in item.state.items():
        field = item.fields[key]
        is_setting = isinstance(value, str) and not (
            key in texts or (field.is_standard and key != "content") or field.is_internal
        )
        if is_setting and not field.is_computed and (found := matching.find_in_setting(value, wordings)):
            yield FieldMatches(key, found, value)
    for key, form in texts.items():
        matches: list[Match] = []
        if layout and key == "content":
            replaced, matches = matching.replace_in_copy(item.state[key], wordings, item.state[layout.key])
        else:
            replaced = _in_value(item.state.get(key), form, wordings, matches)
        if matches:
            yield FieldMatches(key, matches, replaced)


def _in_value(value: Any, form: Form, wordings: list[Wording], matches: list[Match]) -> Any:
    if isinstance(value, list):
        return [_in_value(each, form, wordings, matches) for each in value]
    if isinstance(value, dict):
        return {key: _in_value(each, form, wordings, matches) for key, each in value.items()}
    if not isinstance(value, str) or not value:
        return value
    replaced, found = matching.replace(value, _likely_form(value, form), wordings)
    matches += found
    return replaced


def _likely_form(value: str, declared: Form) -> Form:
    """A custom field may hold JSON too, as WordPress's own footnotes do."""
    if declared is not Form.JSON and value.startswith(("{", "[")):
        with contextlib.suppress(ValueError):
            jsonio.loads(value)
            return Form.JSON
    return declared.likely_for(value)
