"""The doctor's findings for the console. Sites are asked only while someone is looking."""

import asyncio
from functools import partial

from gateway.access.fleet import Fleet
from gateway.common import clock
from gateway.common.tasks import SingleFlight, gather_limited
from gateway.ops import doctor
from gateway.wordpress.site import Site

MAX_AGE = 120
_PATIENCE = 2


class Health:
    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._checked: dict[Site, tuple[float, list[doctor.Finding]]] = {}
        self._single_flight = SingleFlight()

    async def refresh(self, sites: list[Site], key: str) -> None:
        """Waits briefly. What takes longer shows on the next view."""
        self._checked = {
            site: seen for site, seen in self._checked.items() if self._fleet.enabled.get(site.id) is site
        }
        stale = [
            site
            for site in sites
            if site.config.enabled and clock.now() - self._checked.get(site, (0,))[0] > MAX_AGE
        ]
        checks = partial(gather_limited, 50, [partial(self._check, site) for site in stale])
        await asyncio.wait([self._single_flight.start(key, checks)], timeout=_PATIENCE)

    def findings(self, site: Site) -> list[doctor.Finding] | None:
        return self._checked[site][1] if site in self._checked else None

    async def close(self) -> None:
        await self._single_flight.stop()

    async def _check(self, site: Site) -> None:
        findings = (await doctor.examine(self._fleet, site)).findings
        self._checked[site] = (clock.now(), findings)
