"""A member's connections. They are remembered until the config changes or any grant ends."""

import asyncio
from dataclasses import dataclass, field
from functools import partial

import structlog
from cachetools import LRUCache
from sqlalchemy import Connection as Transaction

from gateway.access.fleet import Fleet
from gateway.access.grants import Grant, Grants, Unauthorized
from gateway.access.levels import is_allowed
from gateway.access.roles import RoleGate, RoleRefused
from gateway.access.staff import identity, membership
from gateway.access.staff.identity import Identity, NotAdmitted
from gateway.access.staff.membership import Membership
from gateway.access.staff.provider import Provider, ProviderUnavailable, Session
from gateway.access.tokens import Tokens
from gateway.common import clock
from gateway.common.errors import GatewayError
from gateway.common.tasks import SingleFlight
from gateway.config.models import Config, MemberRules
from gateway.store import grants, members, passwords
from gateway.store.grants import StoredGrant
from gateway.store.keyring import Unsealable
from gateway.store.members import Member
from gateway.store.store import Store
from gateway.telemetry import logs
from gateway.wordpress.site import Site

_PATIENCE = 15
log = structlog.get_logger()


@dataclass(slots=True)
class Connection:
    record: StoredGrant
    member: Member
    rules: list[MemberRules]
    config: Config  # The connection is loaded again when this config or `serial` is out of date.
    serial: int
    sign_in: Grant | None = None  # Its grant on the sign-in site.
    site_grants: dict[Site, Grant] = field(default_factory=dict)

    def on(self, site: Site) -> Membership | None:
        rules = membership.rules_on(self.rules, site.id, site.config)
        return Membership(self.member.id, rules) if rules else None


class Connections:
    def __init__(
        self, store: Store, fleet: Fleet, tokens: Tokens, active_grants: Grants, roles: RoleGate
    ) -> None:
        self._store = store
        self._fleet = fleet
        self._tokens = tokens
        self._active_grants = active_grants
        self._roles = roles
        self._provider: Provider | None = None
        self._remembered: LRUCache[str, Connection] = LRUCache(2000)
        self._confirmed_at: LRUCache[str, float] = LRUCache(20_000)
        self._single_flight = SingleFlight()

    @property
    def provider(self) -> Provider | None:
        staff = self._fleet.config.staff
        if staff is None or staff.sign_in.issuer is None:
            return None
        if self._provider is None or self._provider.config != staff.sign_in:
            self._provider = Provider(staff.sign_in)
        return self._provider

    def sites_of(self, connection: Connection) -> list[Site]:
        return [site for site in self._fleet.enabled.values() if connection.on(site)]

    async def authenticate(self, token: str) -> Connection:
        claims = self._tokens.verify(token)
        if claims is None or claims.audience != (self._fleet.hub.staff_connector,):
            raise Unauthorized
        serial = await self._active_grants.serial()
        try:
            known: Connection = self._remembered[claims.grant_id]
        except KeyError:
            return await self.load(claims.grant_id)
        if (
            known.serial >= serial
            and known.config is self._fleet.config
            and clock.now() < known.record.expires_at
        ):
            return known
        return await self.load(claims.grant_id)

    async def load(self, grant_id: str) -> Connection:
        """Raises Unauthorized. `confirmed` has to follow before anything is done in the member's name."""
        connection = await self.load_for_change(grant_id)
        if connection.record.expires_at <= clock.now():
            raise Unauthorized
        return connection

    async def load_for_change(self, grant_id: str) -> Connection:
        """Also one that has expired or signed out, and is kept for an open change."""
        self._remembered.pop(grant_id, None)
        connection = self._remembered[grant_id] = await self._store.read(self._read, grant_id)
        return connection

    async def beside(self, connection: Connection) -> list[StoredGrant]:
        """The same member's other connections."""
        found = await self._store.read(grants.of_kind, grants.STAFF, connection.member.id)
        return [each for each in found if each.redeemed and each.id != connection.record.id]

    async def confirmed(self, connection: Connection) -> Connection:
        """Asks the sign-in site or provider about the member, if its last answer is too old.

        While it cannot be asked, no call passes.
        """
        record = connection.record
        logs.bind("", connection.member.name, record.client_name)
        if record.site_id:
            changed = await self._confirm_on_site(connection)
        elif record.site_url and (provider := self.provider):
            age = clock.now() - self._confirmed_at.get(record.id, record.created_at)
            changed = not 0 <= age < provider.config.recheck
            if changed:
                await self._single_flight.join(
                    record.id, partial(self._confirm_at_provider, provider, record)
                )
        else:
            changed = False  # A token from the operator.
        return await self.load_for_change(record.id) if changed else connection

    async def ask_about(self, member: Member) -> None:
        """Does what a call would, for a member who may never call again. An outage changes nothing."""
        for record in await self._store.read(working_connections, self._fleet.config, member):
            if not record.site_url:  # A token from the operator.
                continue
            try:
                await self.confirmed(await self._store.read(self._read, record.id))
            except (Unauthorized, RoleRefused):
                continue
            except GatewayError as error:
                log.warning("member_not_confirmed", member=member.name, problem=error.message)
            return

    async def close(self) -> None:
        await self._single_flight.stop()

    def _read(self, transaction: Transaction, grant_id: str) -> Connection:
        config, serial = self._fleet.config, grants.revocation_serial(transaction)
        record = grants.get(transaction, grant_id)
        if record is None or record.kind != grants.STAFF or not _lasts(transaction, record):
            raise Unauthorized
        member = members.get(transaction, record.member)
        if member is None or not (rules := membership.rules_for(config, member, record)):
            raise Unauthorized
        return Connection(record, member, rules, config, serial)

    async def _confirm_on_site(self, connection: Connection) -> bool:
        record = connection.record
        site = self._fleet.serving(record.site_id, record.site_url)
        if (
            site
            and connection.sign_in
            and connection.sign_in.checked_at == self._confirmed_at.get(record.id)
            and connection.sign_in.has_fresh_roles(site)
        ):
            await self._roles.admit(connection.sign_in, site)
            return False
        grant = connection.sign_in = await self._active_grants.load(record.id)
        if site is None or grant is None:
            self._remembered.pop(record.id, None)
            raise Unauthorized
        try:
            async with asyncio.timeout(_PATIENCE):
                await self._roles.admit(grant, site)
        except TimeoutError:
            raise ProviderUnavailable(f"{site.name} did not answer in time") from None
        except GatewayError as error:
            if error.code == "lit_site_unavailable":
                raise ProviderUnavailable(f"{site.name}: {error.message.rstrip('.')}") from None
            raise
        finally:
            # The site's answer may have come after the call that asked for it gave up.
            checked_at = grant.checked_at
            is_news = checked_at not in (0, self._confirmed_at.get(record.id))
            changed = is_news and grant.roles != connection.member.groups
            if changed:
                await self._store.write(members.change, record.member, groups=grant.roles)
            self._confirmed_at[record.id] = checked_at
        if record.suspended:  # Another replica may have marked it, and then its accounts would stay shut.
            await self._store.write(grants.change, record.id, suspended=False)
        return changed or record.suspended

    async def _confirm_at_provider(self, provider: Provider, record: StoredGrant) -> None:
        asked_at = clock.now()
        # Many providers take a second use of a refresh token for theft, so replicas take turns.
        async with self._store.leases.hold(f"provider session {record.id}", _PATIENCE):
            try:
                who, is_current = await self._ask(provider, record)
                await self._store.write(_store_groups, record, who, is_current)
            except (NotAdmitted, Unsealable):
                await self._store.write(grants.end_by_id, record.id, "refused_by_provider")
                self._remembered.pop(record.id, None)
                raise Unauthorized from None
        self._confirmed_at[record.id] = asked_at

    async def _ask(self, provider: Provider, record: StoredGrant) -> tuple[Identity, bool]:
        """Returns who the provider says this is, and whether the groups are today's and not those of an old
        ID token.
        """
        password, keyring = await self._store.read(passwords.get, record.id), self._store.keyring
        if password is None:
            raise Unauthorized
        session = earlier = Session.unseal(password.sealed, keyring, password.place)
        if session.refresh_token:
            session = await provider.refreshed(session)
            await self._store.write(
                passwords.change, password.id, sealed=session.seal(keyring, password.place)
            )
        userinfo = await provider.userinfo(session, is_fresh=bool(session.refresh_token))
        claim = provider.config.groups_claim
        is_current = session.claims is not earlier.claims or claim in userinfo or claim not in session.claims
        who = identity.identity_of(provider.config, session.claims, userinfo)
        # The config may name them by their address. A new sign-in shows who they are without it.
        if (
            record.email not in ("", who.email)
            and {"email", "email_verified"} <= (session.claims | userinfo).keys()
        ):
            raise NotAdmitted("claim", "email")
        return who, is_current


def _lasts(transaction: Transaction, grant: StoredGrant) -> bool:
    return clock.now() < grant.expires_at or grants.is_kept(transaction, grant)


def _store_groups(transaction: Transaction, record: StoredGrant, who: Identity, is_current: bool) -> None:
    """Stores the groups that the provider has named.

    An old ID token would put back groups that a newer one has dropped. So groups that are not current reach
    the member only if they have changed for this connection.
    """
    if who.groups != record.roles:
        grants.change(transaction, record.id, roles=who.groups)
    member = members.get(transaction, record.member)
    if member and member.groups != who.groups and (is_current or who.groups != record.roles):
        members.change(transaction, record.member, groups=who.groups)


def working_connections(transaction: Transaction, config: Config, member: Member) -> list[StoredGrant]:
    """The member's usable connections, newest first.

    Without one, nobody can be asked whether this person still belongs to the agency.
    """

    def works(grant: StoredGrant) -> bool:
        site = config.sites.get(grant.site_id)
        return (
            _lasts(transaction, grant)
            and not grant.suspended
            and bool(membership.rules_for(config, member, grant))
            and (site is None or is_allowed(member.groups, site.allowed_roles))
        )

    return list(filter(works, reversed(grants.of_kind(transaction, grants.STAFF, member.id))))
