"""The administrator's credential of each enrolled site. Only accounts and the inventory are kept with it."""

from dataclasses import replace

from sqlalchemy import Connection

from gateway.access.fleet import Fleet
from gateway.access.grants import Grants, Unauthorized
from gateway.access.password_deleter import PasswordDeleter
from gateway.access.roles import RoleGate
from gateway.access.sign_in import GrantRequest, SignInRefused
from gateway.access.stored_passwords import login_in
from gateway.common.errors import Forbidden
from gateway.common.levels import Level
from gateway.common.messages import Message
from gateway.store import grants, passwords
from gateway.store.grants import StoredGrant
from gateway.store.store import Store
from gateway.wordpress import accounts
from gateway.wordpress.failures import LoginRefused
from gateway.wordpress.rest import RestClient
from gateway.wordpress.site import Site

CLIENT_NAME = "staff enrolment"
NO_END = 32_503_680_000.0  # The year 3000.
_NOT_ENROLLED = Message("The site is not enrolled.")


class NotEnrolled(Forbidden):
    def __init__(self, site: Site, message: str = _NOT_ENROLLED) -> None:
        super().__init__(message, f"The operator runs `lit-gateway sites enrol {site.id}`. Do not retry.")


def refused(site: Site) -> NotEnrolled:
    return NotEnrolled(
        site, Message("The site refuses the credential that it was enrolled with, or its user is blocked.")
    )


class Enrolments:
    def __init__(
        self, store: Store, fleet: Fleet, active_grants: Grants, roles: RoleGate, deleter: PasswordDeleter
    ) -> None:
        self._store = store
        self._fleet = fleet
        self._active_grants = active_grants
        self._roles = roles
        self._deleter = deleter

    def request(self) -> GrantRequest:
        return GrantRequest(self._fleet.hub.url, "", "", CLIENT_NAME, Level.FULL, kind=grants.ENROLMENT)

    async def enrol(self, site: Site, grant: StoredGrant) -> None:
        """Takes a sign-in's grant in place of the earlier one, or deletes its password and raises."""
        password = await self._store.read(passwords.get, grant.id)
        try:
            login = login_in(self._store.keyring, password) if password else None
            if not await accounts.is_administrator(RestClient(site, login)):
                raise LoginRefused
        except Exception as error:
            if password:
                await self._deleter.discard(password)
            if isinstance(error, LoginRefused):
                raise SignInRefused("staff_not_administrator") from None
            raise
        for ended in await self._store.write(replace_earlier, grant):
            await self._deleter.delete(ended)

    async def by_site(self, site_id: str | None = None) -> dict[str, StoredGrant]:
        found = await self._store.read(grants.of_kind, grants.ENROLMENT, None, site_id)
        return {
            each.site_id: each for each in found if self._fleet.configured_at(each.site_id, each.site_url)
        }

    def works(self, enrolment: StoredGrant) -> bool:
        """As far as is known. A password that was revoked in WordPress shows at its next use."""
        return not enrolment.suspended and not self._fleet.is_blocked(enrolment.login, enrolment.email)

    async def client(self, site: Site) -> RestClient:
        record = (await self.by_site(site.id)).get(site.id)
        grant = await self._active_grants.load(record.id) if record and record.site_url == site.url else None
        if grant is None:
            raise NotEnrolled(site)
        try:
            if not grant.has_fresh_roles(site):
                # The role gate limits the failed logins if the password was deleted.
                await self._roles.refresh(grant, site)
        except Unauthorized:
            raise refused(site) from None
        if self._fleet.is_blocked(grant.record.login, grant.email):
            raise refused(site)
        return RestClient(site, grant.login)


def replace_earlier(connection: Connection, grant: StoredGrant) -> list[str]:
    """Stores an enrolment or an account, of which a site has one per member. Returns the ids that ended."""
    earlier = grants.of_kind(connection, grant.kind, grant.member, grant.site_id)
    for each in earlier:
        grants.end(connection, each, "replaced")
    grants.add(connection, replace(grant, redeemed=True, expires_at=NO_END))
    return [each.id for each in earlier]
