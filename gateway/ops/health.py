"""What is known of each site's health, and how old that is. Sites are asked only while someone is looking."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from weakref import WeakKeyDictionary

import structlog

from gateway.access.fleet import Fleet
from gateway.common import clock
from gateway.common.tasks import SingleFlight, gather_past_slow
from gateway.ops import doctor
from gateway.ops.doctor import Finding
from gateway.wordpress.site import Site

MAX_AGE = 120
CURRENT_FOR = 300
SLOW_AFTER = 5
_WORKING = 16
_SLOW = Finding("slow", "The site has not answered the check yet.", "Check the site's load.")
log = structlog.get_logger()


@dataclass(frozen=True, slots=True)
class Status:
    """`state` is failing, limited, unchecked, healthy or disabled. An old good result counts as unchecked."""

    state: str
    findings: tuple[Finding, ...] = ()
    at: float | None = None
    from_call: bool = False
    is_checking: bool = False
    note: str = ""
    companion: str | None = None  # Its version.


class Health:
    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._checked: WeakKeyDictionary[Site, tuple[float, tuple[Finding, ...]]] = WeakKeyDictionary()
        self._companions: WeakKeyDictionary[Site, str | None] = WeakKeyDictionary()
        self._queued: set[Site] = set()
        self._running_since: dict[Site, float] = {}
        # Sweeps can overlap, so they share this limit.
        self._sockets = asyncio.Semaphore(doctor.MOST_AT_ONCE)
        self._checks, self._sweeps = SingleFlight(), SingleFlight()

    def of(self, site: Site) -> Status:
        return replace(self._status(site), companion=self._companions.get(site))

    def _status(self, site: Site) -> Status:
        if not site.config.enabled:
            return Status("disabled")
        now, started = clock.now(), self._running_since.get(site)
        is_checking = started is not None or site in self._queued
        at, findings = self._checked.get(site, (None, ()))
        if (call := site.failed_call) and call.at >= (at or 0):
            at, findings = call.at, (Finding(call.cause, call.message, call.fix),)
        if any(finding.bars_sign_in for finding in findings):
            return Status("failing", findings, at, bool(call and call.at == at), is_checking)
        if started and now - started > SLOW_AFTER:
            return Status("failing", (_SLOW,), now, is_checking=True)
        if at is None or now - at > CURRENT_FOR:
            return Status("unchecked", (), at, is_checking=is_checking)
        if findings and not any(finding.needs_fix for finding in findings):
            return Status("healthy", (), at, is_checking=is_checking, note=findings[0].cause)
        return Status("limited" if findings else "healthy", findings, at, is_checking=is_checking)

    async def refresh(self, sites: Iterable[Site], patience: float, max_age: float = MAX_AGE) -> None:
        """Checks the sites whose result is older. What takes longer than `patience` goes on in the background."""
        oldest = clock.now() - max_age
        due = [site for site in sites if site.config.enabled and self._checked.get(site, (0,))[0] <= oldest]
        if len(due) == 1:  # Whoever asks for one site does not queue behind the fleet.
            task = self._checks.start(due[0], partial(self._check, due[0]))
        elif due := [site for site in due if site not in self._queued]:
            due.sort(key=lambda site: self.of(site).state == "failing")
            self._queued.update(due)
            task = self._sweeps.start(object(), partial(self._sweep, due))
        else:
            return
        if patience:
            await asyncio.wait([task], timeout=patience)

    async def close(self) -> None:
        await self._sweeps.stop()
        await self._checks.stop()

    async def _sweep(self, sites: list[Site]) -> None:
        async def check(site: Site) -> None:
            try:
                async with self._sockets:
                    await self._checks.join(site, partial(self._check, site))
            finally:
                self._queued.discard(site)

        await gather_past_slow([partial(check, site) for site in sites], _WORKING, doctor.MOST_AT_ONCE)

    async def _check(self, site: Site) -> None:
        # A check is dated by its start, so that it does not outweigh a call that failed meanwhile.
        started = self._running_since[site] = clock.now()
        try:
            report = await doctor.examine(self._fleet, site)
            findings = tuple(report.findings)
            if "name" in report.facts:  # A site that is down keeps its last version.
                self._companions[site] = report.facts.get("companion")
        except Exception:
            log.exception("check_failed", site=site.id)
            findings = (Finding("check_failed", "The check itself failed.", "Look in the gateway's log."),)
        finally:
            del self._running_since[site]
        self._checked[site] = (started, findings)
