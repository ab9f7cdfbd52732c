"""Grants in use. They are remembered, so that a warm call waits for no database."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Any

import structlog
from cachetools import FIFOCache, TTLCache
from sqlalchemy import Connection

from gateway.access.fleet import Fleet
from gateway.access.staff.membership import Membership, parse_grant_id
from gateway.access.stored_passwords import login_in
from gateway.access.tokens import TokenClaims, Tokens
from gateway.common import clock
from gateway.common.rates import Window
from gateway.common.tasks import SingleFlight
from gateway.config.models import SiteConfig
from gateway.store import grants, passwords
from gateway.store.database import StoreUnavailable
from gateway.store.grants import StoredGrant
from gateway.store.keyring import Unsealable
from gateway.store.store import Store
from gateway.wordpress.rest import Login
from gateway.wordpress.site import Site

SYNC_SECONDS = 1
MAX_UNSYNCED_SECONDS = 4
log = structlog.get_logger()


class Unauthorized(Exception):
    """Becomes HTTP 401, the only answer that makes a client sign in again."""


class Grant:
    __slots__ = (
        "checked_at",
        "email",
        "login",
        "member",
        "policy",
        "record",
        "refusals",
        "roles",
        "suspended",
        "window",
    )

    def __init__(self, record: StoredGrant, login: Login, member: Membership | None = None) -> None:
        self.record = record
        self.member = member
        self.login = login
        self.email = record.email
        self.roles = record.roles
        self.suspended = record.suspended
        self.checked_at = 0.0
        # The gate caches its policy here, beside the config and the roles that it was made from.
        self.policy: tuple[SiteConfig, list[str], Any] | None = None
        self.refusals = Window()
        self.window = Window()

    def has_fresh_roles(self, site: Site) -> bool:
        return 0 <= clock.now() - self.checked_at < site.config.role_ttl


class Grants:
    def __init__(self, store: Store, fleet: Fleet, tokens: Tokens) -> None:
        self._store = store
        self._fleet = fleet
        self._tokens = tokens
        self._remembered: FIFOCache[str, Grant] = FIFOCache(20_000)
        # Ended grants are remembered too, because their tokens stay valid until they expire.
        self._ended: FIFOCache[str, bool] = FIFOCache(20_000)
        self._misdirected: TTLCache[tuple[str, str], bool] = TTLCache(1000, 60)
        self.resolve_members: Callable[[str], Awaitable[Grant | None]] | None = None
        self._serial = -1
        self._synced_at = -float("inf")
        self._single_flight = SingleFlight()
        # Loading and syncing take turns, so that a grant read just before its end is not remembered after it.
        self._turn = asyncio.Lock()

    async def authenticate(self, token: str, connector: str, site: Site) -> Grant:
        claims = self._tokens.verify(token)
        if claims is None:
            raise Unauthorized
        if connector not in claims.audience:
            await self._log_misdirected(claims, site)
            raise Unauthorized
        if time.monotonic() - self._synced_at > MAX_UNSYNCED_SECONDS:
            await self._catch_up()
        try:
            grant: Grant | None = self._remembered[claims.grant_id]
        except KeyError:
            grant = None
        if grant is None or grant.record.site_url != site.url:
            grant = await self.load(claims.grant_id)
        if grant is None or grant.record.site_id != site.id or grant.record.site_url != site.url:
            raise Unauthorized
        if grant.record.kind != grants.SITE or self._fleet.is_blocked(grant.record.login, grant.email):
            raise Unauthorized
        return grant

    async def serial(self) -> int:
        """A number that grows whenever a grant ends. It may be about a second out of date.

        Raises StoreUnavailable if this process cannot hear of revocations.
        """
        if time.monotonic() - self._synced_at > MAX_UNSYNCED_SECONDS:
            await self._catch_up()
        return self._serial

    async def load(self, grant_id: str) -> Grant | None:
        if self.resolve_members and parse_grant_id(grant_id):
            return await self.resolve_members(grant_id)
        if grant_id in self._ended:
            return None
        async with self._turn:
            if grant_id in self._ended:
                return None
            known = self._remembered.get(grant_id)
            # `sites move` may have carried a grant to its site's new address.
            if known is None or not self._fleet.serving(known.record.site_id, known.record.site_url):
                record, password = await self._store.read(_with_password, grant_id)
                if record is None or password is None:
                    self._ended[grant_id] = True
                    return None
                try:
                    login = login_in(self._store.keyring, password)
                except Unsealable:
                    log.error("password_unsealable", site=record.site_id, user=record.login)
                    return None
                if (password.site_id, password.site_url) != (record.site_id, record.site_url):
                    return None
                self._remembered[grant_id] = Grant(record, login)
            return self._remembered[grant_id]

    async def has_lapsed(self, grant_id: str) -> bool:
        """It asks the store, because a remembered grant keeps the expiry that it had before a sign-out."""
        record = await self._store.read(grants.get, grant_id)
        return record is None or record.expires_at <= clock.now()

    async def sync(self) -> None:
        """Forgets the grants that have ended, in this process or any other."""
        async with self._turn:
            started = time.monotonic()
            serial = await self._store.read(grants.revocation_serial)
            if serial != self._serial:
                remembered = list(self._remembered)
                for grant_id in set(remembered) - await self._store.read(grants.still_alive, remembered):
                    del self._remembered[grant_id]
                    self._ended[grant_id] = True
            self._serial, self._synced_at = serial, started
        self._tokens.forget_retired_keys()

    async def _log_misdirected(self, claims: TokenClaims, site: Site) -> None:
        """Some clients reuse one connector's token for another. Once a minute is enough to tell."""
        if (claims.grant_id, site.id) in self._misdirected:
            return
        self._misdirected[claims.grant_id, site.id] = True
        if grant := self._remembered.get(claims.grant_id) or await self.load(claims.grant_id):
            record = grant.record
            who = {"user": record.login, "client": record.client_name}
            log.warning("token_for_another_connector", site=site.id, token_site=record.site_id, **who)

    async def _catch_up(self) -> None:
        # A process that cannot hear of revocations must not serve.
        try:
            async with asyncio.timeout(MAX_UNSYNCED_SECONDS):
                await self._single_flight.join("sync", self.sync)
        except TimeoutError:
            raise StoreUnavailable("it does not answer") from None


def _with_password(
    connection: Connection, grant_id: str
) -> tuple[StoredGrant | None, passwords.StoredPassword | None]:
    return grants.get(connection, grant_id), passwords.get(connection, grant_id)
