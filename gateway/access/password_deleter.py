"""Deletes passwords from their sites once no grant owns them, and retries until they are gone."""

import asyncio
import contextlib
from contextlib import AbstractAsyncContextManager
from enum import StrEnum
from functools import partial

import structlog

from gateway.access.fleet import Fleet
from gateway.access.stored_passwords import login_in
from gateway.common import clock
from gateway.common.errors import GatewayError
from gateway.common.tasks import SingleFlight, gather_limited
from gateway.store import passwords
from gateway.store.database import StoreUnavailable
from gateway.store.keyring import Unsealable
from gateway.store.passwords import StoredPassword
from gateway.store.store import Store
from gateway.wordpress import users
from gateway.wordpress.failures import LoginRefused, SiteError
from gateway.wordpress.rest import RestClient, RestRefused
from gateway.wordpress.site import Site
from gateway.wordpress.timeouts import within

GIVE_UP_AFTER = 30 * 86400
_SECONDS_PER_PASSWORD = 20
_REFUSED = (
    "The site refuses it: either it is already deleted there, or the host drops the Authorization header."
)
_NO_MEMBER = (
    "The user is no member of this site, so WordPress will not delete it here, yet it works across the "
    "network. Revoke it under Network Admin → Users, or make the user a member again."
)
log = structlog.get_logger()


class DeletionOutcome(StrEnum):
    DELETED = "deleted"
    QUEUED = "queued"
    LEFT = "left"  # Only the person can delete it.


class PasswordDeleter:
    def __init__(self, store: Store, fleet: Fleet) -> None:
        self._store = store
        self._fleet = fleet
        self._single_flight = SingleFlight()

    def user_lock(self, site: Site, login: str) -> AbstractAsyncContextManager[None]:
        # WordPress keeps a user's passwords in one value, so parallel changes undo each other.
        # A password's first use counts as a change, since it is recorded in that value.
        return self._store.leases.hold(f"passwords {site.url} {login.lower()}", site.config.timeout)

    async def start_due(self, failed_too: bool = False) -> list[asyncio.Task[list[str | None]]]:
        """Each site works through its own queue, so one that hangs delays no other."""
        by_site: dict[str, list[str]] = {}
        for record in await self._store.read(passwords.due, clock.now(), failed_too):
            by_site.setdefault(record.site_id, []).append(record.id)
        return [
            self._single_flight.start(
                site_id, partial(gather_limited, 1, [partial(self.delete, each) for each in ids])
            )
            for site_id, ids in by_site.items()
        ]

    async def delete(self, password_id: str) -> str | None:
        """Returns why the password is still there, or None once it is gone."""
        return (await self._try_deleting(password_id))[1]

    async def discard(self, record: StoredPassword) -> DeletionOutcome:
        """Deletes a stored password that came in a URL and that no grant will own."""
        try:
            await self._store.write(passwords.change, record.id, delete_at=clock.now())
            return (await self._try_deleting(record.id))[0]
        except StoreUnavailable:
            is_gone = await self.delete_unstored(record) is DeletionOutcome.DELETED
            return DeletionOutcome.DELETED if is_gone else DeletionOutcome.QUEUED

    async def delete_unstored(self, record: StoredPassword) -> DeletionOutcome:
        """Deletes a password while the store is failing, and therefore without the user's lock."""
        try:
            site = self._fleet.require_configured(record.site_id, record.site_url)
            async with within(_SECONDS_PER_PASSWORD):
                await _delete_itself(RestClient(site, login_in(self._store.keyring, record)), record)
        except (GatewayError, LoginRefused):
            return DeletionOutcome.LEFT
        return DeletionOutcome.DELETED

    async def delete_soon(self, password_id: str, patience: float) -> None:
        await asyncio.wait(
            [self._single_flight.start(password_id, lambda: self.delete(password_id))], timeout=patience
        )

    async def close(self) -> None:
        await self._single_flight.stop()

    async def _try_deleting(self, password_id: str) -> tuple[DeletionOutcome, str | None]:
        record = await self._store.read(passwords.get, password_id)
        if record is None or record.delete_at is None:
            return DeletionOutcome.DELETED, None
        if not record.site_id:  # A session at the staff's provider. Dropping our copy is all there is to do.
            await self._store.write(passwords.remove, record.id)
            return DeletionOutcome.DELETED, None
        try:
            await self._delete_from_site(record)
        except LoginRefused:
            # The password never worked. Anyone can send us such a one, so it gets no further try.
            if record.user_id is None:
                await self._store.write(passwords.remove, record.id)
                return DeletionOutcome.LEFT, None
            return DeletionOutcome.QUEUED, await self._postpone(
                record, _REFUSED, record.refused_since or clock.now()
            )
        except GatewayError as error:
            if isinstance(error, RestRefused) and error.wp_code == users.NO_MEMBER:
                return DeletionOutcome.LEFT, await self._postpone(
                    record, _NO_MEMBER, record.refused_since or clock.now()
                )
            return DeletionOutcome.QUEUED, await self._postpone(record, error.message, refused_since=None)
        except Unsealable:
            problem = "Its stored copy is damaged."
            return DeletionOutcome.LEFT, await self._postpone(
                record, problem, record.refused_since or clock.now()
            )
        return DeletionOutcome.DELETED, None

    async def _delete_from_site(self, record: StoredPassword) -> None:
        site = self._fleet.require_configured(record.site_id, record.site_url)
        login = login_in(self._store.keyring, record)
        async with self.user_lock(site, record.login):
            current = await self._store.read(passwords.get, record.id)
            if current is None or current.delete_at is None:
                return
            try:
                async with within(_SECONDS_PER_PASSWORD):
                    await _delete_itself(RestClient(site, login), current)
            except LoginRefused:
                if not await self._delete_through_sibling(site, current):
                    raise
            await self._store.write(passwords.remove, record.id)
        log.info("password_deleted", site=site.id, user=record.login)

    async def _delete_through_sibling(self, site: Site, record: StoredPassword) -> bool:
        """Another password of the same user can tell whether a refused one is really gone."""
        if not (uuid := record.uuid):
            return False
        for sibling in (await self._store.read(passwords.in_use_by_same_user, record))[:2]:
            with contextlib.suppress(LoginRefused, Unsealable):
                rest = RestClient(site, login_in(self._store.keyring, sibling))
                async with within(_SECONDS_PER_PASSWORD):
                    if uuid in await users.password_names(rest):
                        await users.delete_password(rest, uuid)
                return True
        return False

    async def _postpone(self, record: StoredPassword, problem: str, refused_since: float | None) -> str:
        now = clock.now()
        if refused_since and now - refused_since > GIVE_UP_AFTER:
            log.warning("password_forgotten", site=record.site_id, user=record.login, name=record.name)
            await self._store.write(passwords.remove, record.id)
            return problem
        # Each refusal counts as a failed login on the site, so tries after a refusal are spaced further apart.
        first, longest = (60, 86400) if refused_since else (2, 3600)
        delete_at = now + min(first * 2 ** min(record.attempts, 20), longest)
        values = {"delete_at": delete_at, "attempts": record.attempts + 1, "refused_since": refused_since}
        await self._store.write(passwords.change, record.id, problem=problem, **values)
        log.warning("password_not_deleted", site=record.site_id, user=record.login, problem=problem)
        return problem


async def _delete_itself(rest: RestClient, record: StoredPassword) -> None:
    """It uses only the password routes, so that it also works on a site that has closed users/me."""
    uuid = await users.own_uuid(rest)
    if record.stray_name:
        await users.delete_passwords_named(rest, record.stray_name)
    await users.delete_password(rest, uuid)
    try:
        await users.own_uuid(rest)
    except LoginRefused:
        return
    raise SiteError("bad_reply", detail="the password still works after its deletion")
