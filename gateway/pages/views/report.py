"""What changed on a site in one month, for its owner."""

import asyncio
import functools
import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, tzinfo
from typing import NamedTuple

from gateway.access.fleet import Fleet
from gateway.changes.change import Actor, Change, Edit
from gateway.changes.history import Filter, History, sees_all
from gateway.changes.trials import Trial
from gateway.common import clock
from gateway.common.errors import GatewayError
from gateway.common.translation import _
from gateway.config.models import Agency
from gateway.content import site_time
from gateway.content.kinds.software import Plugins, Themes
from gateway.pages.views.alike import Grouped, grouped
from gateway.pages.views.briefs import briefs
from gateway.pages.views.items import ItemView
from gateway.store import site_checks
from gateway.store.site_checks import StoredCheck
from gateway.store.states import IN_FORCE, WRITTEN, ItemState, State
from gateway.store.store import Store
from gateway.web import labels
from gateway.wordpress.failures import LoginRefused
from gateway.wordpress.rest import RestClient
from gateway.wordpress.site import Site
from gateway.wordpress.timeouts import within

MOST_DETAILED = 2000  # Items past this number are named without their diffs.
_STATES = (*IN_FORCE, State.UNDONE)
_NOT_MADE = (State.FAILED, State.CANCELLED)
_UNTOUCHED = ("failed", "skipped", "pending")
_BATCH = 200
_PASSAGES = 5
_ZONE_SECONDS = 5
_LONGEST_OFFER = 2 * 365 * 86400
CAVEATS = {
    "running": _("The month is not over yet."),
    "forgotten": _("Records of this month may be older than they are kept for, so changes may be missing."),
    "no_values": _("For some changes the old and new wording is no longer kept."),
    "long": _("As the report is long, the later changes are named without their wording."),
    "own": _("It lists only your own changes."),
}


@dataclass
class Entry:
    change: Change
    at: datetime
    reason: str
    items: list[ItemView]


class Work(NamedTuple):
    """What one person had done on one day for one reason, in however many changes."""

    first: Entry
    items: Grouped


class Update(NamedTuple):
    """One that was installed, whether or not it stayed."""

    change: Change
    at: datetime
    edit: Edit
    trial: Trial


class Tally(NamedTuple):
    label: str
    changed: int
    new: int


@dataclass
class Report:
    site: Site
    agency: Agency
    month: date
    zone: tzinfo
    entries: list[Entry] = field(default_factory=list)  # Oldest first.
    caveats: set[str] = field(default_factory=set)  # Keys of CAVEATS.
    updates: list[Update] = field(default_factory=list)  # Oldest first.
    check: StoredCheck | None = None  # The month's last.

    @functools.cached_property
    def lasting(self) -> list[Entry]:
        """Without what was undone within the month, and without those undos. A change with a planned end counts."""
        known = {entry.change.id for entry in self.entries}
        undone = {(entry.change.undoes, item.edit.undoes) for entry in self.entries for item in entry.items}

        def lasts(change: Change, edit: Edit) -> bool:
            is_as_planned = change.until is not None
            return is_as_planned or edit.state != "undone" or (change.id, edit.position) not in undone

        kept = (
            replace(entry, items=[each for each in entry.items if lasts(entry.change, each.edit)])
            for entry in self.entries
            if entry.change.undoes not in known
        )
        return [entry for entry in kept if entry.items]

    @property
    def failed_updates(self) -> list[Update]:
        return [each for each in self.updates if each.edit.state is ItemState.FAILED]

    def day_of(self, moment: float) -> date:
        return datetime.fromtimestamp(moment, self.zone).date()

    @property
    def taken_back(self) -> int:
        lasting = {entry.change.id for entry in self.lasting}
        return sum(not each.change.undoes and each.change.id not in lasting for each in self.entries)

    @property
    def unseen(self) -> int:
        return sum(bool(each.change.unseen_at and each.change.visitors_get) for each in self.lasting)

    @property
    def work(self) -> list[Work]:
        together: defaultdict[object, list[Entry]] = defaultdict(list)
        for entry in self.lasting:
            change = entry.change
            who = (change.login, change.client, change.decided_by)
            unseen = change.id if change.unseen_at else None
            together[entry.at.date(), who, entry.reason, bool(change.undoes), change.until, unseen].append(
                entry
            )
        return [
            Work(entries[0], grouped([item for entry in entries for item in entry.items]))
            for entries in together.values()
        ]

    @property
    def tallies(self) -> list[Tally]:
        """How many items of each type were changed or made, the most first."""
        is_new: defaultdict[str, dict[object, bool]] = defaultdict(dict)
        for edit in (item.edit for entry in self.lasting for item in entry.items):
            of_type = is_new[labels.of_type(edit.type, self.site.config.language, edit.type_label)]
            of_type.setdefault(edit.id, edit.action == "create")
        found = (
            Tally(label, len(each) - sum(each.values()), sum(each.values())) for label, each in is_new.items()
        )
        return sorted(found, key=lambda each: -each.changed - each.new)


def parse_month(text: str | None) -> date | None:
    """Raises ValueError."""
    if text is None:
        return None
    if not re.fullmatch(r"2[0-9]{3}-(0[1-9]|1[0-2])", text):
        raise ValueError("expected a month such as 2026-03")
    return date.fromisoformat(f"{text}-01")


class Reports:
    def __init__(self, store: Store, history: History, fleet: Fleet) -> None:
        self._store = store
        self._history = history
        self._fleet = fleet
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def months(self) -> list[date]:
        """The months that can still have records, newest first."""
        now, retention = clock.now(), min(self._fleet.config.audit_retention, _LONGEST_OFFER)
        days = (
            datetime.fromtimestamp(now - back, UTC).date()
            for back in (*range(0, int(retention), 86400), retention)
        )
        return sorted({day.replace(day=1) for day in days}, reverse=True)

    async def make(self, site: Site, month: date | None, viewer: Actor | None = None) -> Report:
        """Without a month, the running one. A viewer gets what the history would show them."""
        zone = await _zone_of(viewer.client.rest if viewer else RestClient(site, None))
        month = month or datetime.fromtimestamp(clock.now(), zone).date().replace(day=1)
        report = Report(site, self._fleet.config.agency, month, zone)
        year, number = report.month.year, report.month.month
        since = datetime(year, number, 1, tzinfo=zone).timestamp()
        until = datetime(year + number // 12, number % 12 + 1, 1, tzinfo=zone).timestamp()
        caveats = {
            "running": until > clock.now(),
            "forgotten": since < clock.now() - self._fleet.config.audit_retention,
            "own": viewer and not sees_all(viewer),
        }
        report.caveats = {name for name, applies in caveats.items() if applies}
        # The query is bound to the site's address, because its id may once have been another client's.
        wanted = Filter([site.id], site.url, states=_STATES, since=since, until=until, by_effect=True)
        report.check = await self._store.read(site_checks.latest, site.id, site.url, since, until)
        detailed = 0
        async with self._turns[site.id]:
            for change in await self._every(viewer, wanted):
                detailed += len(change.edits)
                if entry := await self._entry(report, viewer, change, detailed <= MOST_DETAILED):
                    report.entries.append(entry)
                report.updates += await self._updates_in(report, viewer, change)
            for kind in (Plugins, Themes):
                for change in await self._every(viewer, replace(wanted, states=_NOT_MADE, type=kind.name)):
                    found = await self._updates_in(report, viewer, change)
                    report.updates += (each for each in found if each.edit.type == kind.name)
        report.updates.sort(key=lambda each: each.at)
        return report

    async def _updates_in(self, report: Report, viewer: Actor | None, change: Change) -> list[Update]:
        if not (trials := change.trials):
            return []
        at = datetime.fromtimestamp(_took_effect(change), report.zone)
        seen = (each.edit for each in (await self._history.see(viewer, change)).items if not each.is_hidden)
        ended = (each for each in seen if each.state in (*WRITTEN, ItemState.UNDONE, ItemState.FAILED))
        return [Update(change, at, each, trials[each.position]) for each in ended if each.position in trials]

    async def _every(self, viewer: Actor | None, wanted: Filter) -> list[Change]:
        found: dict[str, Change] = {}
        number = 1
        while batch := (await self._history.list(viewer, wanted, _BATCH, number))[0]:
            found |= {seen.change.id: seen.change for seen in batch}
            number += 1
        return sorted(found.values(), key=_took_effect)

    async def _entry(
        self, report: Report, viewer: Actor | None, change: Change, detailed: bool
    ) -> Entry | None:
        if not detailed:
            report.caveats.add("long")
        elif not change.size:
            report.caveats.add("no_values")
        else:
            change = await self._history.load_for(viewer, change.id)
        seen = await self._history.see(viewer, change)
        items = await asyncio.to_thread(briefs, seen, _PASSAGES, report.site.config.language)
        for edit in change.edits:
            # The values are dropped, because a month of complete pages would fill the memory.
            edit.retained = None
        items = [each for each in items if each.edit.state not in _UNTOUCHED]
        at = datetime.fromtimestamp(_took_effect(change), report.zone)
        return Entry(change, at, change.reason if seen.is_complete else "", items) if items else None


def _took_effect(change: Change) -> float:
    return change.applied_at or change.created_at


async def _zone_of(rest: RestClient) -> tzinfo:
    try:
        async with within(_ZONE_SECONDS):
            return await site_time.ask(rest)
    except (GatewayError, LoginRefused):
        return UTC  # The report names its zone.
