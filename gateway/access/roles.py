"""Admits a call only while the site says that its user has an allowed role."""

import asyncio
import contextlib
from collections.abc import Sequence

import structlog

from gateway.access.fleet import Fleet
from gateway.access.grants import Grant, Unauthorized
from gateway.access.levels import is_allowed
from gateway.common import clock
from gateway.common.errors import Forbidden, GatewayError
from gateway.common.messages import Message
from gateway.common.rates import Rate
from gateway.common.tasks import SingleFlight
from gateway.store import grants
from gateway.store.store import Store
from gateway.telemetry.audit import AuditTrail
from gateway.wordpress import users
from gateway.wordpress.failures import LoginRefused, SiteError
from gateway.wordpress.rest import RestClient
from gateway.wordpress.site import Site
from gateway.wordpress.timeouts import within

PATIENCE = 5.0  # How long an answer that needs no site waits for one.
# Refusals are limited because each is a failed login on the site, which could get the gateway banned there.
_REFUSALS = Rate(5, 60, "5/minute")
log = structlog.get_logger()


class RoleRefused(Forbidden):
    def __init__(self, roles: Sequence[str], allowed: Sequence[str]) -> None:
        super().__init__(
            Message(
                "This account's role ({roles}) may not use this connector. Allowed: {allowed}.",
                roles=", ".join(roles) or Message("none"),
                allowed=", ".join(allowed),
            ),
            "Ask the site's administrator for one of these roles. Do not retry.",
        )


class RoleGate:
    def __init__(self, store: Store, fleet: Fleet, audit: AuditTrail) -> None:
        self._store = store
        self._fleet = fleet
        self._audit = audit
        self._single_flight = SingleFlight()

    async def admit(self, grant: Grant, site: Site) -> None:
        """Passes only with an allowed role that is no older than `role_ttl`."""
        if not grant.has_fresh_roles(site):
            async with within(site.config.timeout):
                await self.refresh(grant, site)
        _judge(grant, site)

    async def admit_offline(self, grant: Grant, site: Site) -> GatewayError | None:
        """Admits a request that needs no site.

        If the site cannot be asked, the last known role counts and the error is returned.
        """
        try:
            async with within(PATIENCE):
                await self.admit(grant, site)
        except SiteError as error:
            if grant.suspended:
                raise Unauthorized from None
            _judge(grant, site)
            return error
        return None

    async def refresh(self, grant: Grant, site: Site) -> None:
        if grant.refusals.is_used_up(_REFUSALS):
            raise Unauthorized
        await self._single_flight.join(grant.record.id, lambda: self._ask_site(grant, site))

    async def explain_refusal(self, grant: Grant, site: Site) -> GatewayError:
        """After a 401 from some route: raises Unauthorized if the password itself is refused."""
        await self.refresh(grant, site)
        return Forbidden(
            Message("The site refused this request for this account."), "Tell the user; do not retry."
        )

    async def still_refuses(self, grant: Grant, site: Site) -> bool:
        grant.suspended = True  # Another replica may be the one that noticed.
        try:
            with contextlib.suppress(SiteError, TimeoutError):  # A site that is down signs nobody out.
                await asyncio.wait_for(self.refresh(grant, site), PATIENCE)
        except Unauthorized:
            return True
        return False

    async def close(self) -> None:
        await self._single_flight.stop()

    async def _ask_site(self, grant: Grant, site: Site) -> None:
        asked_at = clock.now()
        try:
            user = await users.whoami(RestClient(site, grant.login))
        except LoginRefused:
            await self._suspend(grant)
            raise Unauthorized from None
        if user.id != grant.record.user_id:
            raise SiteError("cached_identity", detail="it named another user")
        changed = grant.suspended or (user.roles, user.email) != (grant.roles, grant.email)
        grant.roles, grant.email, grant.suspended, grant.checked_at = user.roles, user.email, False, asked_at
        if changed:
            await self._store.write(
                grants.change, grant.record.id, roles=user.roles, email=user.email, suspended=False
            )
        if self._fleet.is_blocked(user.login, user.email):
            raise Unauthorized

    async def _suspend(self, grant: Grant) -> None:
        if not grant.suspended:
            log.warning("grant_suspended", site=grant.record.site_id, user=grant.record.login)
            self._audit.record(grant.record.audit_entry("suspension", "site_refused_password"))
        grant.suspended, grant.checked_at = True, 0.0
        grant.refusals.hit(_REFUSALS)
        await self._store.write(grants.change, grant.record.id, suspended=True)


def _judge(grant: Grant, site: Site) -> None:
    if grant.member:
        if not grant.roles:
            raise RoleRefused(grant.roles, [grant.member.rules.role])
    elif not is_allowed(grant.roles, site.config.allowed_roles):
        raise RoleRefused(grant.roles, site.config.allowed_roles)
