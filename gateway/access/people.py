"""Who is connected where, and whether each grant still works."""

from dataclasses import dataclass
from itertools import groupby

from gateway.access.fleet import Fleet
from gateway.access.roles import is_allowed
from gateway.common import clock
from gateway.store import grants, people
from gateway.store.grants import StoredGrant
from gateway.store.store import Store

ACTIVE = "active"


@dataclass(frozen=True)
class Person:
    key: str
    total: int
    grants: list[tuple[StoredGrant, str]]  # Those on this page, each with its state.


def state_of(fleet: Fleet, grant: StoredGrant) -> str:
    site = fleet.serving(grant.site_id, grant.site_url)
    is_own = grant.kind == grants.SITE
    states = {
        "expired": grant.expires_at <= clock.now(),
        "blocked": grant.kind != grants.ENROLMENT and fleet.is_blocked(grant.login, grant.email),
        "site not served": site is None and grant.kind != grants.STAFF,
        "suspended": grant.suspended,
        "role not allowed": is_own and site and not is_allowed(grant.roles, site.config.allowed_roles),
        "signing in": not grant.redeemed,
    }
    return next((state for state, applies in states.items() if applies), ACTIVE)


class People:
    def __init__(self, store: Store, fleet: Fleet) -> None:
        self._store = store
        self._fleet = fleet

    async def page(self, text: str, site: str | None, offset: int, limit: int) -> tuple[list[Person], int]:
        """Pages by grant, and so also gives the number of grants that match."""
        rows, totals, total = await self._store.read(people.page, text, site, offset, limit)
        return [
            Person(key, totals[key], [(grant, state_of(self._fleet, grant)) for _, grant in group])
            for key, group in groupby(rows, key=lambda row: row[0])
        ], total

    async def of_person(self, key: str) -> list[StoredGrant]:
        return await self._store.read(people.grants_of, key)

    async def by_id(self, grant_id: str) -> list[StoredGrant]:
        grant = await self._store.read(grants.get, grant_id)
        return [grant] if grant else []

    async def active_by_site(self, site_ids: list[str]) -> dict[str, int]:
        counts = dict.fromkeys(site_ids, 0)
        for grant in await self._store.read(people.on_sites, site_ids):
            counts[grant.site_id] += grant.kind == grants.SITE and state_of(self._fleet, grant) == ACTIVE
        return counts
