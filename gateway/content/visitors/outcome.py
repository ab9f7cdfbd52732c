"""What visitors get of one change: it looks, clears the caches that are in the way, and looks again."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field

from gateway.common.jsonio import Json
from gateway.common.messages import Message, as_stored, from_stored, joined
from gateway.content import caches
from gateway.content.visitors import sample
from gateway.content.visitors.expected import Expected
from gateway.content.visitors.looking import Look, Sight, State
from gateway.wordpress.client import SiteClient
from gateway.wordpress.site import Site

SECONDS = 10  # For one page.
_MOST_OTHERS = 3  # Pages for one item, beside the home page.
_MOST_CLEARED_SINGLY = 5
_WORST_FIRST = (State.NOT_SEEN, State.UNCHECKED, State.SEEN)
_CACHED = Message("A page cache still serves the old page.")
_UNKNOWN_CACHE = Message("The gateway cannot clear it. The site's administrator or its host can.")


@dataclass
class Visitors:
    state: State
    pages: list[Sight] = field(default_factory=list)
    was_overwritten: bool = False  # Visitors got it at first, and no longer do.

    @classmethod
    def of(cls, sights: Sequence[Sight]) -> "Visitors":
        by_page: dict[str, Sight] = {}
        for each in sorted(sights, key=lambda each: _WORST_FIRST.index(each.state)):
            by_page.setdefault(each.url, each)
        pages = list(by_page.values())
        return cls(pages[0].state if pages else State.UNCHECKED, pages)

    @classmethod
    def from_stored(cls, stored: Json) -> "Visitors":
        pages = [Sight(url, State(state), from_stored(detail)) for url, state, detail in stored["pages"]]
        return cls(State(stored["state"]), pages, stored["was_overwritten"])

    @property
    def unseen(self) -> list[Sight]:
        return [each for each in self.pages if each.state is State.NOT_SEEN]

    def as_stored(self) -> Json:
        pages = [[each.url, each.state, as_stored(each.detail)] for each in self.pages]
        flags = {
            "was_overwritten": self.was_overwritten,
            "is_failing": any(each.is_failure for each in self.pages),
        }
        return {"state": self.state, "pages": pages} | flags


async def choose_pages(client: SiteClient, every: Sequence[Expected]) -> None:
    """For what may stand on pages other than its own. Later looks need no account for them."""
    open_ones = [each for each in every if each.others is None and (each.is_shared or each.is_listed)]
    usual = await sample.of_site(client) if open_ones else []

    async def choose(expected: Expected) -> None:
        likely = await sample.naming(client, expected.named_by) if expected.named_by else []
        likely += await sample.using(client, expected.template) if expected.template else []
        others = [each for each in dict.fromkeys([*likely, *usual]) if each != expected.url]
        expected.using = likely
        most = _MOST_OTHERS if expected.is_shared or likely else 1
        expected.others = [each for each in (sample.home(client), *others[:most]) if each != expected.url]

    await asyncio.gather(*map(choose, open_ones))


async def look_and_clear(
    site: Site, client: SiteClient | None, every: Sequence[Expected], written_at: float, clears_first: bool
) -> list[list[Sight]]:
    """For each expectation. Without a client nothing is cleared."""
    cleared = await caches.clear_pages(client) if client and clears_first else None
    found = await _look(site, every, written_at)
    is_all_cleared = cleared is not None
    for is_last in (False, True):
        own = {each.url for each in every}
        stale = {each.url for some in found for each in some if each.is_cached}
        # A page that does not tell may be an old copy too.
        silent = set() if is_last else {each.url for some in found for each in some if each.is_silent} & own
        if not client or is_all_cleared or not stale | silent:
            break
        is_all_cleared = is_last or not stale <= own or len(stale | silent) > _MOST_CLEARED_SINGLY
        cleared = await caches.clear_pages(client, None if is_all_cleared else sorted(stale | silent))
        if not cleared.names or not stale:
            break
        found = await _look(site, every, written_at)
    advice = joined(
        [_CACHED, *(cleared.failures.values() if cleared and cleared.failures else [_UNKNOWN_CACHE])]
    )
    return [[each._replace(detail=advice) if each.is_cached else each for each in some] for some in found]


async def _look(site: Site, every: Sequence[Expected], written_at: float) -> list[list[Sight]]:
    with Look(site, written_at, min(SECONDS, site.config.timeout)) as look:
        own_pages = [each.url for each in every if each.url and not each.is_gone and not each.leads_to]
        found = await asyncio.gather(*(_sights(look, each, own_pages) for each in every))
    if any(each.replaced for each in every):  # That the old text is gone is then all that counts of the rest.
        return [[each for each in some if not each.is_silent] for some in found]
    return list(found)


async def _sights(look: Look, expected: Expected, own_pages: list[str]) -> list[Sight]:
    if expected.replaced:
        urls = dict.fromkeys([*(expected.others or ()), *own_pages])
        return list(await asyncio.gather(*(look.for_old_wording(expected.replaced, url) for url in urls)))
    if expected.is_gone and not expected.leads_to and expected.url in own_pages:
        return []  # Another item has taken its address.
    own = [look.at_own_page(expected)] if expected.url else []
    found = await asyncio.gather(*own, *(look.at_other_page(expected, url) for url in expected.others or ()))
    first, others = list(found[: len(own)]), found[len(own) :]
    stale = [each for each in others if each.is_cached]
    if first and not (first[0].is_silent and not expected.is_certain):
        return first + stale
    # A cache that ignores queries and tells no age may hold one page and not another.
    if showing := [each for each in others if each.state is State.SEEN]:
        # A page that does not take the item in may have a copy of it, as forms and patterns often are.
        is_anywhere = not expected.named_by and not expected.template
        old = [each for each in others if each.is_old and (is_anywhere or each.url in expected.using)]
        return showing + stale + old + [each for each in others[:1] if each.is_failure]
    return [each for each in others if not each.is_silent] or first or list(others[:1])
