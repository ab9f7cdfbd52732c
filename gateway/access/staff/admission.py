"""From a sign-in to the grant of a member's connection, which the caller stores."""

import secrets
from dataclasses import replace

from sqlalchemy import Connection

from gateway.access.fleet import Fleet
from gateway.access.password_deleter import PasswordDeleter
from gateway.access.sign_in import GrantRequest
from gateway.access.staff import identity
from gateway.access.staff.identity import Identity, NotAdmitted
from gateway.access.staff.provider import Session
from gateway.access.stored_passwords import login_in
from gateway.common import clock
from gateway.common.errors import GatewayError
from gateway.common.jsonio import dig
from gateway.store import grants, passwords
from gateway.store.grants import StoredGrant
from gateway.store.members import Member
from gateway.store.passwords import StoredPassword
from gateway.store.store import Store
from gateway.wordpress import facts
from gateway.wordpress.rest import RestClient
from gateway.wordpress.site import Site
from gateway.wordpress.users import User


class Admission:
    def __init__(self, store: Store, fleet: Fleet, deleter: PasswordDeleter) -> None:
        self._store = store
        self._fleet = fleet
        self._deleter = deleter

    async def from_site(self, grant: StoredGrant) -> StoredGrant:
        """Raises NotAdmitted, having deleted the grant's password."""
        password, staff = await self._store.read(passwords.get, grant.id), self._fleet.config.staff
        site = self._fleet.serving(grant.site_id, grant.site_url)
        try:
            if password is None or site is None or staff is None or staff.sign_in.site != site.id:
                raise NotAdmitted("off")
            who = Identity.on_site(grant, await self._display_name(site, password))
            member = await self._store.write(identity.admit, self._fleet.config, who)
        except (NotAdmitted, GatewayError):
            if password:
                await self._deleter.discard(password)
            raise
        return replace(grant, kind=grants.STAFF, member=member.id)

    def from_provider(
        self, connection: Connection, who: Identity, session: Session, request: GrantRequest
    ) -> StoredGrant:
        member = identity.admit(connection, self._fleet.config, who)
        grant = replace(grant_for(member, request), site_url=who.source, roles=who.groups)
        # The session is stored as a password, so that it is resealed and dropped like one.
        password = StoredPassword(grant.id, "", who.source, member.id, "", "", 0, delete_at=clock.now() + 600)
        passwords.add(connection, replace(password, sealed=session.seal(self._store.keyring, password.place)))
        return grant

    async def _display_name(self, site: Site, password: StoredPassword) -> str:
        rest = RestClient(site, login_in(self._store.keyring, password))
        account = await facts.get_if_allowed(rest, "wp/v2/users/me", {"_fields": "name"})
        return facts.plain_name(dig(account, "name"))


def grant_for(member: Member, request: GrantRequest) -> StoredGrant:
    """A member's grant that no site vouches for."""
    grant = request.grant(secrets.token_hex(16), User(0, member.name, member.email, []), None)
    return replace(grant, kind=grants.STAFF, member=member.id)
