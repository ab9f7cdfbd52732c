"""The grant with which a member's connection acts on one site: their personal account's, never the enrolment's."""

from dataclasses import replace
from typing import NamedTuple

from cachetools import LRUCache
from sqlalchemy import Connection as Transaction

from gateway.access.fleet import Fleet
from gateway.access.grants import Grant, Grants, Unauthorized
from gateway.access.password_deleter import PasswordDeleter
from gateway.access.sign_in import SignInRefused
from gateway.access.staff import enrolment, membership
from gateway.access.staff.account_manager import AccountManager, CannotMake
from gateway.access.staff.connections import Connection, Connections
from gateway.access.staff.enrolment import Enrolments, NotEnrolled
from gateway.access.staff.membership import Membership
from gateway.common.errors import Forbidden, GatewayError, NotFound
from gateway.common.jsonio import Json
from gateway.common.messages import Message
from gateway.common.text import printable
from gateway.store import grants, members, passwords
from gateway.store.grants import StoredGrant
from gateway.store.members import MadeAccount
from gateway.store.store import Store
from gateway.wordpress.site import Site


class NeedsAccount(GatewayError):
    code = "lit_needs_account"

    def __init__(self, reason: str, connect_url: str) -> None:
        super().__init__(
            reason, f"Ask the user to connect their own account at {connect_url}, then call again."
        )
        self.connect_url = connect_url

    def payload(self) -> Json:
        return super().payload() | {"connect_url": self.connect_url}


class MemberAccounts(NamedTuple):
    """A member's accounts, by site."""

    grants: dict[str, StoredGrant]
    made: dict[str, MadeAccount]


def no_such_site(site_id: str) -> NotFound:
    return NotFound(
        Message("There is no site {site}.", site=printable(site_id, 80)), "lit-fleet-sites lists the ids."
    )


def _blocked() -> Forbidden:
    return Forbidden(
        Message("This site's account is blocked on the gateway."), "Tell the user; do not retry."
    )


class SiteGrants:
    def __init__(
        self,
        store: Store,
        fleet: Fleet,
        active_grants: Grants,
        connections: Connections,
        enrolments: Enrolments,
        account_manager: AccountManager,
        deleter: PasswordDeleter,
    ) -> None:
        self._store = store
        self._fleet = fleet
        self._active_grants = active_grants
        self._connections = connections
        self._enrolments = enrolments
        self._account_manager = account_manager
        self._deleter = deleter
        # Each grant is cached with the id of the stored grant whose password it uses.
        self._known: LRUCache[str, tuple[str, Grant]] = LRUCache(20_000)

    def site(self, connection: Connection, site_id: str) -> Site:
        site = self._fleet.enabled.get(site_id)
        if site is None or (site not in connection.site_grants and connection.on(site) is None):
            raise no_such_site(site_id)
        return site

    async def accounts_of(self, connection: Connection, site_id: str | None = None) -> MemberAccounts:
        accounts = await self._store.read(self._read_accounts, connection.member.id, site_id)
        if connection.record.site_id:  # On the sign-in site, the sign-in is the account.
            accounts.grants[connection.record.site_id] = connection.record
        return accounts

    async def grant(
        self, connection: Connection, site: Site, accounts: MemberAccounts | None = None
    ) -> Grant:
        """Makes the account at first use. `accounts` saves a query per site."""
        grant = connection.site_grants.get(site)
        if grant is None:
            grant = connection.site_grants[site] = await self._look_up(connection, site, accounts)
        if self._fleet.is_blocked(grant.record.login, grant.email):
            raise _blocked()
        self._account_manager.note_use(connection.member.id, site.id)
        return grant

    async def _look_up(self, connection: Connection, site: Site, accounts: MemberAccounts | None) -> Grant:
        if (member := connection.on(site)) is None:
            raise no_such_site(site.id)
        accounts = accounts or await self.accounts_of(connection, site.id)
        record, made = accounts.grants.get(site.id), accounts.made.get(site.id)
        if record is None or (made and made.user_id == record.user_id and made.role != member.rules.role):
            await self._provide(connection, site)
            record = (await self.accounts_of(connection, site.id)).grants.get(site.id)
        grant = await self._derived(connection, member, record) if record else None
        if grant is None:
            raise self._needs_account(site, Message("The gateway holds no usable password for this site."))
        return grant

    async def resolve(self, grant_id: str) -> Grant | None:
        """The grant for a change that runs later. Everything that a call checks is checked again."""
        _, connection_id, site_id = membership.parse_grant_id(grant_id) or ("", "", "")
        try:
            kept = await self._connections.load_for_change(connection_id)
            connection = await self._connections.confirmed(kept)
            return await self.grant(connection, self.site(connection, site_id))
        except (Unauthorized, NotFound, NeedsAccount):
            return None

    async def explain_refusal(self, connection: Connection, site: Site, grant: Grant) -> GatewayError:
        """Turns a site's 401 into an error of this call, because it must not sign the member out of all other
        sites.
        """
        connection.site_grants.pop(site, None)
        accounts = await self.accounts_of(connection, site.id)
        record, made = accounts.grants.get(site.id), accounts.made.get(site.id)
        if not grant.suspended:
            return _blocked()
        if record is None or (made and made.user_id == record.user_id):
            if record and self._known.get(grant.record.id, ("",))[0] == record.id:
                await self._store.write(grants.end_by_id, record.id, "site_refused_password")
            return Forbidden(
                Message("The site no longer takes this account's password."), "Call again: it gets a new one."
            )
        return self._needs_account(
            site, Message("The site no longer takes the password of the connected account.")
        )

    async def hand_over(self, connection_id: str, grant: StoredGrant) -> None:
        """Stores the password that a member has signed in with at a site, as their account or its enrolment.

        If that is refused, it deletes the password.
        """
        try:
            connection = await self._connections.confirmed(await self._connections.load(connection_id))
            site = self.site(connection, grant.site_id)
            if grant.kind == grants.ENROLMENT:
                await self._enrolments.enrol(site, grant)
                return
            ended = await self._store.write(_connect, replace(grant, member=connection.member.id))
        except (Unauthorized, GatewayError, SignInRefused) as error:
            if password := await self._store.read(passwords.get, grant.id):
                await self._deleter.discard(password)
            if isinstance(error, Unauthorized | NotFound):
                raise SignInRefused("staff_session") from None
            raise
        for each in ended:
            await self._deleter.delete(each)
        await self._active_grants.sync()

    async def _provide(self, connection: Connection, site: Site) -> None:
        staff = self._fleet.config.staff
        if staff and staff.sign_in.site == site.id:
            raise self._needs_account(site, Message("The gateway makes no accounts on the sign-in site."))
        try:
            await self._account_manager.provide(connection.member.id, site)
        except (CannotMake, NotEnrolled) as error:
            raise self._needs_account(site, error.message) from None
        except GatewayError as error:
            # It is the account's making whose outcome is unknown. The call itself was never sent.
            if error.code == "lit_outcome_unknown":
                error.code, error.hint = "lit_site_unavailable", "The call did not run. Try again."
            raise

    async def _derived(self, connection: Connection, member: Membership, record: StoredGrant) -> Grant | None:
        own = connection.record
        grant_id = membership.site_grant_id(member.member, own.id, record.site_id)
        source_id, grant = self._known.get(grant_id, ("", None))
        if grant is None or (source_id, grant.record.site_url, grant.member) != (
            record.id,
            record.site_url,
            member,
        ):
            if (source := await self._active_grants.load(record.id)) is None:
                return None
            derived = replace(
                record,
                id=grant_id,
                resource=own.resource,
                access=own.access,
                client_id=own.client_id,
                client_name=own.client_name,
                expires_at=own.expires_at,
            )
            grant = Grant(derived, source.login, member)
            self._known[grant_id] = record.id, grant
        return grant

    def _needs_account(self, site: Site, reason: str) -> NeedsAccount:
        return NeedsAccount(reason, f"{self._fleet.hub.url}/staff/sites/{site.id}/connect")

    def _read_accounts(self, transaction: Transaction, member_id: str, site_id: str | None) -> MemberAccounts:
        found = grants.of_kind(transaction, grants.ACCOUNT, member_id, site_id)
        made = members.accounts(transaction, member_id, site_id)
        return MemberAccounts(
            {each.site_id: each for each in found if self._fleet.serving(each.site_id, each.site_url)},
            {each.site_id: each for each in made if self._fleet.serving(each.site_id, each.site_url)},
        )


def _connect(transaction: Transaction, grant: StoredGrant) -> list[str]:
    if (member := members.get(transaction, grant.member)) is None or member.removed_at is not None:
        raise SignInRefused("staff_removed")
    if members.maker_of(transaction, grant.site_url, grant.user_id) not in (None, grant.member):
        raise SignInRefused("staff_account")
    return enrolment.replace_earlier(transaction, grant)
