"""The console's pages of changes, and a site's report."""

import asyncio
from dataclasses import dataclass, replace

from aiohttp import web

from gateway.changes.history import Filter, Seen
from gateway.changes.records import NONE
from gateway.changes.service import Changes
from gateway.common import clock, wording
from gateway.common.errors import NotFound
from gateway.pages.changes import page_of
from gateway.pages.console.context import ConsolePageContext
from gateway.pages.views import report_files
from gateway.pages.views.alike import grouped
from gateway.pages.views.briefs import briefs
from gateway.pages.views.items import ItemView, items_of, picture_sources
from gateway.pages.views.notes import notes_of
from gateway.pages.views.report import Reports, parse_month
from gateway.store.changes import MOST_COUNTED
from gateway.store.states import Ending, State
from gateway.web import paging
from gateway.web.paging import Page
from gateway.web.requests import BadRequest
from gateway.wordpress.site import Site

_PAGE_SIZE = 10
_PASSAGES = 3
_DIFF_SECONDS = 2
_ALERT_SECONDS = 7 * 86400

Listed = Page[tuple[Seen, list[ItemView] | None]]


def _narrowed(wanted: Filter, only: str | None) -> Filter:
    if only == "alerted":
        return replace(wanted, alerted_since=clock.now() - _ALERT_SECONDS)
    if only == "unseen":
        return replace(wanted, unseen_since=clock.now() - _ALERT_SECONDS)
    return replace(wanted, ending=Ending.DUE) if only == "due" else wanted


@dataclass
class ChangePages:
    changes: Changes
    reports: Reports

    async def listed(self, wanted: Filter, size: int, number: int = 1) -> Listed:
        """Each change with the diff of its first or matching item, unless very large pages have used up the time."""
        history = self.changes.history
        found, total = await history.list(None, wanted, size, number)
        rows: list[tuple[Seen, list[ItemView] | None]] = []
        deadline = clock.now() + _DIFF_SECONDS
        for seen in found:
            if clock.now() > deadline:
                rows.append((seen, None))
                continue
            first = seen.items[0].edit.position
            loaded = await history.get(None, seen.change.id, range(first, first + 1))
            rows.append((seen, await asyncio.to_thread(briefs, loaded, _PASSAGES, "en")))
        return Page(rows, number, total, size, not wanted.query or total < number * size + MOST_COUNTED)

    async def needing_attention(self, site_id: str | None = None) -> dict[str, int]:
        on_site, history = Filter([site_id] if site_id else None), self.changes.history
        wanted = {state: replace(on_site, states=[state]) for state in ("waiting", "unknown")}
        wanted |= {only: _narrowed(on_site, only) for only in ("due", "alerted", "unseen")}
        return {name: sum((await history.count_by_site(each)).values()) for name, each in wanted.items()}

    async def search(self, context: ConsolePageContext) -> web.Response:
        site, state, (since, until) = context.text("site"), context.text("state"), context.period()
        wanted = Filter(
            [site] if site else None,
            login=context.text("user"),
            states=[state] if state else (),
            since=since or None,
            until=until,
            query=context.text("q") or "",
        )
        listed = await self.listed(
            _narrowed(wanted, context.text("only")), _PAGE_SIZE, paging.number_in(context.query)
        )
        return context.page("changes.html", changes=listed, states=list(State))

    async def change(self, context: ConsolePageContext, change_id: str) -> web.Response:
        history = self.changes.history
        try:
            change = await history.load_for(None, change_id, NONE)
        except NotFound:
            raise BadRequest("There is no such change, or it is no longer kept.", 404) from None
        number, positions = page_of(change, context.query, paging.SIZE)
        await self.changes.records.load_values(change, change.edits[positions.start : positions.stop])
        seen = await history.see(None, change, positions)
        items = await asyncio.to_thread(items_of, seen, seen.change.site_url, "en")
        return context.page(
            "change.html",
            images=picture_sources(items),
            seen=seen,
            group=grouped(items),
            sought=context.text("item"),
            notes=notes_of(seen.warnings, "en"),
            items=Page(items, number, len(seen.change.edits)),
            review_url=self.changes.waiting.review_url(seen.change),
            when=lambda moment: f"{wording.day_and_time(moment)} UTC",
        )

    async def report(self, context: ConsolePageContext, site: Site) -> web.Response:
        try:
            month = parse_month(context.text("month"))
        except ValueError as error:
            raise BadRequest(f"`month`: {error}.") from None
        report = await self.reports.make(site, month)
        return await asyncio.to_thread(report_files.as_response, report, context.text("format"))
