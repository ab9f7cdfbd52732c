"""Acting as the person who asked for a change, with their grant, role and policy as they are now."""

import contextlib
from collections.abc import AsyncIterator, Callable, Iterator

from gateway.access.fleet import Fleet
from gateway.access.grants import Grant, Grants, Unauthorized
from gateway.access.roles import RoleGate
from gateway.changes.change import Change
from gateway.common import clock
from gateway.common.errors import Forbidden
from gateway.common.jsonio import Json
from gateway.config.models import CLI_CLIENT
from gateway.gate.call import Request
from gateway.gate.caller import Caller
from gateway.gate.gate import Gate
from gateway.store.endings import CONNECTION_ENDED
from gateway.store.states import State
from gateway.telemetry.audit import AuditTrail
from gateway.wordpress.client import SiteClient
from gateway.wordpress.failures import SiteError


class Askers:
    """The gate comes as a function, since it is made later, from tools that need the changes."""

    def __init__(
        self, gate: Callable[[], Gate], grants: Grants, roles: RoleGate, fleet: Fleet, audit: AuditTrail
    ) -> None:
        self._gate = gate
        self._grants = grants
        self._roles = roles
        self._fleet = fleet
        self._audit = audit

    @contextlib.asynccontextmanager
    async def acting(self, change: Change) -> AsyncIterator[Caller]:
        await self._grants.sync()
        asker = await self.actor_of(change, afresh=True)
        entry = asker.entry = asker.grant.record.audit_entry("call", "started")
        entry.ability, entry.writes = change.tool, True
        try:
            yield asker
        finally:
            if entry.change:
                entry.outcome = "ok" if change.state is State.APPLIED else change.state
                self._audit.record(entry)

    async def actor_of(self, change: Change, afresh: bool = False) -> Caller:
        if (site := self._fleet.serving(change.site_id, change.site_url)) is None:
            raise SiteError("retired")
        await self._grants.serial()  # A process that cannot hear of revocations must not write.
        with _as_refusal():
            grant = await self._grant_of(change)
            grant.checked_at = 0.0 if afresh else grant.checked_at
            await self._roles.admit(grant, site)
        return self._gate().caller(grant, site, "")

    async def client_of(self, change: Change) -> SiteClient | None:
        grant, site = (
            await self._grants.load(change.grant_id),
            self._fleet.serving(change.site_id, change.site_url),
        )
        return self._gate().caller(grant, site, "").client if grant and site and not grant.suspended else None

    async def run(self, change: Change) -> Json:
        asker, request = await self.actor_of(change), Request(**change.edits[0].values.before["request"])
        with _as_refusal():
            return await self._gate().run_approved(asker.grant, asker.site, request, change.id)

    async def _grant_of(self, change: Change) -> Grant:
        if (grant := await self._grants.load(change.grant_id)) is None:
            raise Unauthorized
        record = grant.record
        is_same = (record.site_id, record.site_url, record.login) == (
            change.site_id,
            change.site_url,
            change.login,
        )
        has_expired = record.client_id == CLI_CLIENT and record.expires_at <= clock.now()
        if not is_same or has_expired or self._fleet.is_blocked(record.login, grant.email):
            raise Unauthorized
        return grant


@contextlib.contextmanager
def _as_refusal() -> Iterator[None]:
    try:
        yield
    except Unauthorized:
        raise Forbidden(CONNECTION_ENDED, "Ask for it anew.") from None
