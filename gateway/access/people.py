"""Who is connected where, and whether each grant still works."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from sqlalchemy import Connection

from gateway.access.fleet import Fleet
from gateway.access.levels import is_allowed, level_of
from gateway.access.staff import membership
from gateway.common import clock
from gateway.common.levels import Level
from gateway.store import grants, members, people
from gateway.store.grants import StoredGrant
from gateway.store.members import Member
from gateway.store.store import Store

ACTIVE = "active"


class Listed(NamedTuple):
    grant: StoredGrant
    state: str
    level: Level | None  # What the config leaves of the level that was chosen. No client uses an enrolment.


@dataclass(frozen=True)
class Person:
    key: str
    total: int
    grants: list[Listed]  # Those on this page.


def _state_of(fleet: Fleet, grant: StoredGrant, member: Member | None) -> str:
    site = fleet.serving(grant.site_id, grant.site_url)
    is_own = grant.kind == grants.SITE
    states = {
        "expired": grant.expires_at <= clock.now(),
        "blocked": grant.kind != grants.ENROLMENT and fleet.is_blocked(grant.login, grant.email),
        "site not served": site is None and grant.kind != grants.STAFF,
        "not a member": grant.member and not _is_admitted(fleet, grant, member),
        "suspended": grant.suspended,
        "role not allowed": is_own and site and not is_allowed(grant.roles, site.config.allowed_roles),
        "signing in": not grant.redeemed,
    }
    return next((state for state, applies in states.items() if applies), ACTIVE)


def _states_of_kept(connection: Connection, lapsed: Sequence[StoredGrant]) -> dict[str, str]:
    """By id, for the lapsed grants that stay only for an open change.

    Signing out sets a grant's expiry to the time of its creation, which tells it from one that has expired.
    """
    return {
        each.id: f"{'signed out' if each.expires_at == each.created_at else 'expired'}, kept for a change"
        for each in lapsed
        if grants.is_kept(connection, each)
    }


def _is_admitted(fleet: Fleet, grant: StoredGrant, member: Member | None) -> bool:
    if member is None:
        return False
    if grant.kind == grants.STAFF:
        return bool(membership.rules_for(fleet.config, member, grant))
    site = fleet.config.sites.get(grant.site_id)
    return bool(site and membership.rules_on(membership.rules_of(fleet.config, member), grant.site_id, site))


def _level_of(fleet: Fleet, grant: StoredGrant, member: Member | None) -> Level | None:
    if grant.kind == grants.ENROLMENT:
        return None
    site = fleet.config.sites.get(grant.site_id)
    rules = membership.rules_of(fleet.config, member) if member else []
    if grant.kind == grants.STAFF:
        return min(grant.level, max((each.access for each in rules), default=Level.READ))
    if site is None:
        return grant.level
    if grant.kind == grants.ACCOUNT:
        own = membership.rules_on(rules, grant.site_id, site)
        return min(own.access, site.access) if own and not site.read_only else Level.READ
    return min(grant.level, level_of(site, grant.roles) or Level.READ)


class People:
    def __init__(self, store: Store, fleet: Fleet) -> None:
        self._store = store
        self._fleet = fleet

    async def states(self, found: Sequence[StoredGrant]) -> dict[str, str]:
        """By grant id."""
        return {each.grant.id: each.state for each in await self._listed(found)}

    async def page(self, text: str, site: str | None, offset: int, limit: int) -> tuple[list[Person], int]:
        """Pages by grant, and so also gives the number of grants that match."""
        rows, totals, total = await self._store.read(people.page, text, site, offset, limit)
        listed = {each.grant.id: each for each in await self._listed([grant for _, grant in rows])}
        return [
            Person(key, totals[key], [listed[grant.id] for _, grant in group])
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
            counts[grant.site_id] += (
                grant.kind == grants.SITE and _state_of(self._fleet, grant, None) == ACTIVE
            )
        return counts

    async def _listed(self, found: Sequence[StoredGrant]) -> list[Listed]:
        staff = await self._store.read(members.every) if any(each.member for each in found) else []
        by_id, fleet = {member.id: member for member in staff}, self._fleet
        lapsed = [each for each in found if each.expires_at <= clock.now()]
        kept = await self._store.read(_states_of_kept, lapsed) if lapsed else {}
        return [
            Listed(
                grant, kept.get(grant.id) or _state_of(fleet, grant, member), _level_of(fleet, grant, member)
            )
            for grant, member in ((each, by_id.get(each.member)) for each in found)
        ]
