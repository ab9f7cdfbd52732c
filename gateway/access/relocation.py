"""A site's credentials when it moves to another address, or leaves the gateway."""

from sqlalchemy import Connection

from gateway.access.issuers import SIDECAR_ROUTE
from gateway.access.revocation import Revocation, Undeleted
from gateway.access.staff.account_manager import AccountManager
from gateway.common.errors import SetupError
from gateway.store import grants, members, moving, passwords
from gateway.store.passwords import StoredPassword
from gateway.store.store import Store


class Relocation:
    def __init__(self, store: Store, revocation: Revocation, account_manager: AccountManager) -> None:
        self._account_manager = account_manager
        self._store = store
        self._revocation = revocation

    async def former_address(self, site_id: str, current: str) -> str | None:
        """The address under which a site's records are stored, after its `url` was edited by hand."""
        former = await self._store.read(moving.addresses, site_id) - {current}
        if len(former) > 1:
            raise SetupError(
                f"{site_id} has records at several earlier addresses: {', '.join(sorted(former))}. "
                "Say which to carry over with --old-url."
            )
        return next(iter(former), None)

    async def passwords(self, site_id: str, url: str) -> list[StoredPassword]:
        return await self._store.read(passwords.of_site, site_id, url)

    async def move(self, site_id: str, old: str, new: str) -> None:
        await self._store.write(moving.move, self._store.keyring, site_id, old, new)

    async def end_unreachable(self, site_id: str, connectors: list[str]) -> tuple[int, list[Undeleted]]:
        """Ends the grants for a sidecar's former connector, since no client will bring their tokens to the
        new one.
        """
        found = await self._revocation.find(site_id)
        ended = [
            each
            for each in found
            if each.resource.endswith(SIDECAR_ROUTE) and each.resource not in connectors
        ]
        return len(ended), await self._revocation.end(ended, "site_moved")

    async def end_all(self, site_id: str, force: bool = False) -> tuple[int, list[Undeleted]]:
        """Unless forced, the enrolment stays for as long as a member's account has yet to be shut with it."""
        unshut = [
            Undeleted(site_id, each.login or each.email, "(and the account's role)", problem)
            for each, problem in await self._account_manager.shut_all(site_id)
        ]
        found = await self._store.read(grants.find, site_id)
        ended = [each for each in found if force or not unshut or each.kind != grants.ENROLMENT]
        return len(ended), unshut + await self._revocation.end(
            ended, "site_removed", retry=True, site=site_id
        )

    async def forget_undeleted(self, site_id: str) -> None:
        """Drops the site's queued passwords.

        Without its entry they can never be deleted, so a stored copy is only a risk.
        """
        await self._store.write(_forget_queued, site_id)
        await self._store.write(members.forget_site, site_id)


def _forget_queued(connection: Connection, site_id: str) -> None:
    for record in passwords.queued(connection):
        if record.site_id == site_id:
            passwords.remove(connection, record.id)
