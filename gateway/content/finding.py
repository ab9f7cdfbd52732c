"""Reads a whole site in bulk, and matches its text here. WordPress's own search misses too much."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from gateway.common import jsonio
from gateway.common.errors import GatewayError, invalid
from gateway.common.jsonio import Json, as_dict
from gateway.common.tasks import gather_limited
from gateway.common.text import printable
from gateway.content import post_types, rights, site_kinds
from gateway.content.item import Item
from gateway.content.kind import UNSEARCHED, Kind
from gateway.content.kinds.posts import Posts
from gateway.content.rest_kind import PAGE, RestKind
from gateway.content.site_kinds import Address
from gateway.content.text import matching
from gateway.content.text.forms import Form
from gateway.content.text.matching import Match
from gateway.content.text.wording import Wording
from gateway.wordpress.client import SiteClient
from gateway.wordpress.failures import SiteError

# A menu's entries are searched as part of the menu.
_NO_TEXT = {"nav_menu_item", "wp_global_styles", "wp_font_family", "wp_font_face"}
_AT_ONCE = 4
_SHARE_OF_TIME = 0.6  # The rest is for the pages under way, and for what the caller does with the result.


class FieldMatches(NamedTuple):
    key: str
    matches: list[Match]
    replaced: Any  # The field's value with every match changed that can be.


class Found(NamedTuple):
    kind: Kind
    item: Item
    fields: list[FieldMatches]


class Search:
    """Keeps no item, so its memory does not grow with the site. `resume` says where a later call goes on."""

    def __init__(self, client: SiteClient, wordings: list[Wording]) -> None:
        self.not_searched: list[Json] = []
        self.resume: str | None = None
        self.wordings = wordings
        self._client = client
        self._kinds: list[Kind] = []
        self._at_once = min(_AT_ONCE, client.site.config.max_concurrency)
        # Threads share one interpreter, so more would be no faster, and each would delay the event loop.
        self._one_thread = asyncio.Lock()
        now = time.monotonic()
        self._until = now + (client.rest.deadline - now) * _SHARE_OF_TIME

    async def everywhere(self, types: Sequence[str] | None, resume: str | None) -> AsyncIterator[Found]:
        await self._choose(types)
        first, page = self._start(resume)
        has_read = False
        for index, kind in enumerate(self._kinds[first:], first):
            pages = page
            while page <= pages:
                if has_read and time.monotonic() > self._until:
                    self._stop(index, page)
                    return
                numbers = range(page, min(page + self._at_once, pages + 1))
                try:
                    read = await gather_limited(
                        self._at_once, [partial(self._page, kind, each) for each in numbers]
                    )
                except SiteError as error:
                    if error.cause != "timeout" or not has_read:
                        raise
                    self._stop(index, page)
                    return
                has_read, page, pages = True, numbers.stop, max(pages, *(count for _, count in read))
                for found in (each for some, _ in read for each in some):
                    yield found
            page = 1

    async def among(self, addresses: list[Address], types: Sequence[str] | None) -> AsyncIterator[Found]:
        for name in dict.fromkeys(name for name, _ in addresses if name in (types or [name])):
            kind = await site_kinds.kind_named(self._client.renewed(), name)
            ids = list(dict.fromkeys(each for of_type, each in addresses if of_type == name))
            for some in (ids[start : start + PAGE] for start in range(0, len(ids), PAGE)):
                kind = await site_kinds.kind_named(self._client.renewed(), name)
                items = await kind.read_many(some)
                if missing := ", ".join(str(each) for each in some if each not in items):
                    self._leave_out(kind, f"Gone, or closed to this account: {printable(missing, 300)}.")
                for found in await self._matching(kind, list(items.values())):
                    yield found

    async def _choose(self, types: Sequence[str] | None) -> None:
        if types:
            self._kinds = [await site_kinds.kind_named(self._client, name) for name in dict.fromkeys(types)]
        else:
            post_types.forget(self._client)  # A type that is new on the site must not be missed.
            self._kinds = list((await site_kinds.all_kinds(self._client)).values())
            offered = {kind.post_type.slug if isinstance(kind, Posts) else kind.name for kind in self._kinds}
            for name in as_dict(await self._client.rest.get("wp/v2/types")).keys() - offered - _NO_TEXT:
                self.not_searched.append(
                    {"type": printable(name, 80), "reason": "This account may not edit it."}
                )
        for kind in self._kinds:
            if isinstance(kind, RestKind) and "author" in await kind.scope():
                self._leave_out(kind, "This account may read only its own.")

    async def _matching(self, kind: Kind, items: list[Item]) -> list[Found]:
        if closed := [item for item in items if UNSEARCHED in item.facts]:
            names = printable(", ".join(str(item.id) for item in closed), 300)
            self._leave_out(kind, f"{names}: {closed[0].facts[UNSEARCHED]}.")

        def match() -> list[Found]:
            found = (Found(kind, item, list(_in_item(kind, item, self.wordings))) for item in items)
            return [each for each in found if each.fields]

        async with self._one_thread:
            return await asyncio.to_thread(match)

    async def _page(self, kind: Kind, page: int) -> tuple[list[Found], int]:
        try:
            items, pages = await kind.scan(page)
        except GatewayError as error:
            if rights.is_out_of_reach(error):
                self._leave_out(kind, error.message)
            elif isinstance(error, SiteError) and error.cause in ("too_large", "php_error", "bad_reply"):
                self._leave_out(
                    kind, f"Page {page} of its list{' and all after it' * (page == 1)}: {error.message}"
                )
            else:
                raise
            return [], 0
        return await self._matching(kind, items), pages

    def _start(self, resume: str | None) -> tuple[int, int]:
        if resume is None:
            return 0, 1
        name, _, page = resume.rpartition("@")
        names = [kind.name for kind in self._kinds]
        if name not in names or not page.isdecimal() or not 0 < len(page.lstrip("0")) < 7:
            raise invalid("resume", "is not from an earlier result of the same call")
        return names.index(name), int(page)

    def _stop(self, index: int, page: int) -> None:
        self.resume = f"{self._kinds[index].name}@{page}"
        for kind in self._kinds[index:]:
            self._leave_out(kind, f'Time ran out. Call again with resume: "{self.resume}" for the rest.')

    def _leave_out(self, kind: Kind, reason: str) -> None:
        self.not_searched.append({"type": kind.name, "reason": reason})


def _in_item(kind: Kind, item: Item, wordings: list[Wording]) -> Iterator[FieldMatches]:
    texts = kind.texts(item)
    for key, value in item.state.items():
        is_setting = key not in texts and "." in key and "._" not in key and isinstance(value, str)
        if is_setting and (found := matching.find_in_setting(value, wordings)):
            yield FieldMatches(key, found, value)
    for key, form in texts.items():
        matches: list[Match] = []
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
    """A custom field does not say what it holds. WordPress's own footnotes are JSON."""
    if declared is not Form.JSON and value.startswith(("{", "[")):
        with contextlib.suppress(ValueError):
            jsonio.loads(value)
            return Form.JSON
    return Form.HTML if declared is Form.PLAIN and "</" in value else declared
