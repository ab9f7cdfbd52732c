"""Makes members' WordPress accounts, keeps their role and address as they should be, and shuts them."""

import asyncio
import contextlib
import re
import secrets
from collections.abc import AsyncIterator, Collection
from dataclasses import replace
from functools import partial

import structlog
from sqlalchemy import Connection

from gateway.access.fleet import Fleet
from gateway.access.password_deleter import PasswordDeleter
from gateway.access.sign_in import GrantRequest
from gateway.access.staff import enrolment, identity, membership
from gateway.access.staff.connections import Connections, working_connections
from gateway.access.staff.enrolment import Enrolments
from gateway.access.stored_passwords import new_record
from gateway.common import clock
from gateway.common.errors import Forbidden, GatewayError
from gateway.common.levels import Level
from gateway.common.messages import Message
from gateway.common.tasks import SingleFlight, gather_limited
from gateway.config.models import Config
from gateway.store import audit, grants, members, passwords
from gateway.store.grants import StoredGrant
from gateway.store.members import MadeAccount, Member
from gateway.store.store import Store
from gateway.wordpress import accounts, users
from gateway.wordpress.accounts import Account
from gateway.wordpress.failures import LoginRefused, SiteError
from gateway.wordpress.rest import RestClient, RestRefused
from gateway.wordpress.site import Site
from gateway.wordpress.timeouts import within

CLIENT_NAME = "staff account"
CHECK_SECONDS = 30
RETRY_SECONDS = 300
RECHECK_SECONDS = 86400
# No mail reaches this domain (RFC 6761, 6.4), so "Lost password" cannot open wp-admin to a member.
NO_MAIL = "@staff.invalid"
# Each account takes several transactions. Hundreds at once would all finish late, and outlast their leases.
_AT_ONCE = 32
_SECONDS_PER_ACCOUNT = 25
log = structlog.get_logger()


class CannotMake(Forbidden):
    """The person has to connect an account themselves."""

    def __init__(self, message: str) -> None:
        super().__init__(message, "")


class AccountManager:
    def __init__(
        self,
        store: Store,
        fleet: Fleet,
        connections: Connections,
        enrolments: Enrolments,
        deleter: PasswordDeleter,
    ) -> None:
        self._store = store
        self._fleet = fleet
        self._connections = connections
        self._enrolments = enrolments
        self._deleter = deleter
        self._single_flight = SingleFlight()
        self._providing, self._reconciling = asyncio.Semaphore(_AT_ONCE), asyncio.Semaphore(_AT_ONCE)
        # Routine checks have their own limit, so that they never delay the shutting of an account.
        self._rechecking = asyncio.Semaphore(8)
        # By member and site: the accounts that were used in this round, and in the one before.
        self._used: set[tuple[str, str]] = set()
        self._used_before: set[tuple[str, str]] = set()

    async def provide(self, member_id: str, site: Site) -> None:
        """Afterwards the member has an account with the configured role, and a password for it."""
        job = partial(self._provide, member_id, site)
        await self._single_flight.join((member_id, site.id), job)  # Finishes even if the client goes away.

    def note_use(self, member_id: str, site_id: str) -> None:
        """Has the account checked again soon, because a site's ability can change the address of the account
        that calls it.
        """
        self._used.add((member_id, site_id))

    async def start_due(self) -> None:
        """Follows the config and the way of signing in, and goes on with what a site's outage has held up."""
        used, self._used_before, self._used = self._used_before, self._used, set()
        await self._end_withdrawn_grants()
        for member in await self._store.read(members.every):
            if await self._start_reconciling(member.id, used):
                self._single_flight.start(("ask", member.id), partial(self._ask_about, member))

    async def reconcile_all(self, member: Member) -> list[tuple[MadeAccount, str]]:
        """Shuts a removed member's accounts.

        Returns those that are not yet as they should be, each with the reason.
        """
        due = [
            each
            for each in await self._store.read(members.accounts, member.id)
            if not _is_reconciled(each, "")
        ]
        problems = await asyncio.gather(*map(self.reconcile, due))
        left = {
            (each.site_id, each.site_url): each
            for each in await self._store.read(members.accounts, member.id)
        }
        return [
            (left.get((each.site_id, each.site_url), each), problem)
            for each, problem in zip(due, problems, strict=True)
            if problem
        ]

    async def shut_all(self, site_id: str) -> list[tuple[MadeAccount, str]]:
        """Shuts the accounts on a site that leaves.

        Returns those that still have their role, each with the reason.
        """
        due = [each for each in await self._store.read(members.accounts, None, site_id) if each.role]
        problems = await gather_limited(4, [partial(self.reconcile, each, shut=True) for each in due])
        return [(each, problem) for each, problem in zip(due, problems, strict=True) if problem]

    async def reconcile(self, made: MadeAccount, shut: bool = False) -> str | None:
        try:
            async with self._reconciling:
                await self._bring_in_line(made, shut)
        except GatewayError as error:
            log.warning("account_not_settled", site=made.site_id, user=made.login, problem=error.message)
            await self._store.write(members.postpone, made, error.message, clock.now() + RETRY_SECONDS)
            return error.message
        return None

    async def close(self) -> None:
        await self._single_flight.stop()

    async def _end_withdrawn_grants(self) -> None:
        """Withdrawn grants are ended for good, so that their tokens do not work again if the config names the
        person again.
        """
        for grant_id in await self._store.read(_withdrawn_grants, self._fleet.config):
            await self._store.write(grants.end_by_id, grant_id, "access_withdrawn")

    async def _ask_about(self, member: Member) -> None:
        await self._connections.ask_about(member)
        await self._start_reconciling(member.id)

    async def _start_reconciling(self, member_id: str, used: Collection[tuple[str, str]] = ()) -> bool:
        """Returns whether any of the member's accounts is open."""
        found = await self._store.read(members.accounts, member_id)
        member = await self._store.read(members.get, member_id) if found else None
        if member is None:
            return False
        is_connected = await self._is_connected(member)
        for made in found:
            key, is_time = (made.member, made.site_id), made.retry_at <= clock.now()
            if not _is_reconciled(made, self._configured_role(member, made.site_id) if is_connected else ""):
                if is_time or not made.problem:
                    self._single_flight.start(("reconcile", *key), partial(self.reconcile, made))
            elif made.role and (is_time or key in used) and self._fleet.serving(made.site_id, made.site_url):
                self._single_flight.start(("recheck", *key), partial(self._recheck, made))
        return any(made.role for made in found)

    async def _recheck(self, made: MadeAccount) -> None:
        try:
            async with self._rechecking:
                # Each try with a refused credential would count as a failed login on the site.
                enrolled = (await self._enrolments.by_site(made.site_id)).get(made.site_id)
                if enrolled is None or enrolled.suspended:
                    raise GatewayError("The site has no working enrolment.", "")
                await self._bring_in_line(made)
        except GatewayError as error:
            log.warning("account_not_checked", site=made.site_id, user=made.login, problem=error.message)
            await self._store.write(members.postpone, made, None, clock.now() + 3600)

    async def _bring_in_line(self, made: MadeAccount, shut: bool = False) -> None:
        site = self._fleet.require_configured(made.site_id, made.site_url)
        async with self._account_lock(made.member, site) as (member, current):
            if current is None or (not current.role and _is_reconciled(current, "")):
                return
            # An account that is shut stays so here. Only the member's next call gives it a role again.
            stays_open = current.role and not shut and await self._is_connected(member)
            role = self._configured_role(member, site.id) if stays_open else ""
            rest = await self._enrolments.client(site)
            async with within(_SECONDS_PER_ACCOUNT):
                await self._update_account(rest, member, current, role)

    async def _is_connected(self, member: Member) -> bool:
        return bool(await self._store.read(working_connections, self._fleet.config, member))

    def _configured_role(self, member: Member, site_id: str) -> str:
        config = self._fleet.config
        site = config.sites.get(site_id)
        rules = site and membership.rules_on(membership.rules_of(config, member), site_id, site)
        return rules.role if rules else ""

    def _address_of(self, member: Member) -> str:
        return membership.address_of(membership.rules_of(self._fleet.config, member), member)

    @contextlib.asynccontextmanager
    async def _account_lock(
        self, member_id: str, site: Site
    ) -> AsyncIterator[tuple[Member, MadeAccount | None]]:
        """The lock makes a removal wait for an account that is being made, so that the removal finds it."""
        async with self._store.leases.hold(f"account {member_id} {site.id}", site.config.timeout):
            member = await self._store.read(members.get, member_id)
            if member is None:
                raise Forbidden(Message("There is no such member."), "")
            try:
                yield member, await self._store.read(members.account, member_id, site.id, site.url)
            except LoginRefused:
                raise enrolment.refused(site) from None

    async def _provide(self, member_id: str, site: Site) -> None:
        async with self._providing, self._account_lock(member_id, site) as (member, made):
            if not (role := self._configured_role(member, site.id)):
                raise Forbidden(Message("This site is no longer one of this member's."), "Do not retry.")
            rest = await self._enrolments.client(site)
            async with within(_SECONDS_PER_ACCOUNT):
                account = await self._update_account(rest, member, made, role) if made else None
                account = account or await self._make(rest, member, role)
                stored = await self._store.read(grants.of_kind, grants.ACCOUNT, member.id, site.id)
                if not any((each.site_url, each.user_id) == (site.url, account.id) for each in stored):
                    await self._add_password(rest, member, account)

    async def _update_account(
        self, rest: RestClient, member: Member, made: MadeAccount, role: str
    ) -> Account | None:
        """Gives the account the role, or without one shuts it. None if the site no longer has it."""
        account = await _find(rest, made)
        if account is None:
            await self._store.write(_forget_account, made)
            return None
        made = replace(made, user_id=account.id, login=account.login)
        # The old role goes before the address is replaced, and a new one comes after. So a site that refuses
        # the address keeps no account open and gets none opened.
        if made.role and role != made.role:
            made = await self._change_role(rest, member, made, account, role)
        if not (made.email.endswith(NO_MAIL) and account.email.endswith(NO_MAIL)):
            made = await self._replace_address(rest, member, made)
        if role != made.role:
            made = await self._change_role(rest, member, made, account, role)
        await self._store.write(
            members.save_account, replace(made, problem=None, retry_at=clock.now() + RECHECK_SECONDS)
        )
        return account

    async def _change_role(
        self, rest: RestClient, member: Member, made: MadeAccount, account: Account, role: str
    ) -> MadeAccount:
        if account.roles != [made.role] and made.role == self._configured_role(member, made.site_id):
            # The config has not changed, so signing in again must not overrule the site's owner.
            made = replace(made, owners_roles={made.role: account.roles})
        # The role is first recorded as "?", which no role is named. Calls then wait for the outcome, and a
        # lost reply leaves the account due.
        await self._store.write(members.save_account, replace(made, role="?"))
        if role:
            await accounts.set_roles(rest, account.id, made.owners_roles.get(role, [role]))
            made = replace(made, owners_roles={})
        else:
            async with self._deleter.user_lock(rest.site, account.login):
                await accounts.shut(rest, account.id)
                await self._store.write(_forget_passwords, made)
        return await self._record(member, replace(made, role=role), role or "shut")

    async def _replace_address(self, rest: RestClient, member: Member, made: MadeAccount) -> MadeAccount:
        # The account is first recorded without an address, so that a failure or a lost reply leaves it due.
        await self._store.write(members.save_account, replace(made, email=""))
        site, address = rest.site, _new_address(member)
        async with self._deleter.user_lock(site, made.login):
            stored = await self._store.read(passwords.of_site, site.id, site.url)
            await accounts.replace_address(rest, made.user_id or 0, address, {each.uuid for each in stored})
        return await self._record(member, replace(made, email=address), "address_replaced")

    async def _make(self, rest: RestClient, member: Member, role: str) -> Account:
        site, plain, email = rest.site, _plain_login(member), _new_address(member)
        if (own := self._address_of(member)) and await accounts.with_address(rest, own):
            raise CannotMake(Message("{person} already has an account on this site.", person=own))
        made = MadeAccount(member.id, site.id, site.url, email, secrets.token_hex(8), role=role)
        await self._store.write(members.save_account, made)
        # A removal that began before this record existed has not seen it.
        if (await self._store.read(members.get, member.id)) != member:
            await self._store.write(members.forget_account, made)
            raise Forbidden(Message("This member was changed or removed just now."), "Call again.")
        create = partial(accounts.create, rest, email=email, role=role, name=member.display_name)
        nickname = f"{member.display_name[:40]} (lit-gateway {made.marker})"
        try:
            try:
                account = await create(plain, nickname=nickname)
            except RestRefused as refusal:  # The login is taken, or is too short for a network.
                if refusal.status == 403 or refusal.wp_code == "rest_user_invalid_role":
                    raise
                account = await create(plain + secrets.token_hex(2), nickname=nickname)
        except RestRefused as refusal:
            await self._store.write(members.forget_account, made)
            raise CannotMake(
                Message("The site did not make an account. {cause}", cause=refusal.message)
            ) from None
        made = replace(made, user_id=account.id, login=account.login, retry_at=clock.now() + RECHECK_SECONDS)
        await self._record(member, made, role)
        return account

    async def _add_password(self, rest: RestClient, member: Member, account: Account) -> None:
        site, name = rest.site, f"lit-gateway staff connector ({secrets.token_hex(4)})"
        async with self._deleter.user_lock(site, account.login):
            try:
                login, uuid = await accounts.create_password(rest, account, name)
            except RestRefused as refusal:
                message = Message(
                    "The site made the account {login}, but no password for it. {cause}",
                    login=account.login,
                    cause=refusal.message,
                )
                raise CannotMake(message) from None
            keyring, delete_after = self._store.keyring, 2 * site.config.timeout + 60
            stored = new_record(keyring, site, login, name, delete_after, user_id=account.id, uuid=uuid)
            await self._store.write(passwords.add, stored)
            try:
                user = await users.whoami(RestClient(site, login))
            except LoginRefused:
                raise CannotMake(
                    Message("The site refuses the password that it made for {login}.", login=account.login)
                ) from None
        if user.id != account.id:
            raise SiteError("cached_identity")
        request = GrantRequest(self._fleet.hub.url, "", "", CLIENT_NAME, Level.FULL, kind=grants.ACCOUNT)
        # The grant carries the member's own address, by which the audit trail, the commands and the console
        # find it.
        grant = replace(
            request.grant(stored.id, user, site), member=member.id, email=self._address_of(member)
        )
        await self._store.write(enrolment.replace_earlier, grant)

    async def _record(self, member: Member, made: MadeAccount, outcome: str) -> MadeAccount:
        await self._store.write(_save_audited, made, self._address_of(member), outcome)
        log.info("account_kept", site=made.site_id, user=made.login, member=member.name, role=made.role)
        return made


async def _find(rest: RestClient, made: MadeAccount) -> Account | None:
    if made.user_id is None:
        account = await accounts.with_address(rest, made.email)
        return account if account and made.marker in account.nickname else None
    account = await accounts.get(rest, made.user_id)
    # After a restore from a backup, the id may be somebody else's.
    return account if account and (account.login == made.login or made.marker in account.nickname) else None


def _is_reconciled(made: MadeAccount, role: str) -> bool:
    return made.role in ("", role) and made.email.endswith(NO_MAIL)


def _new_address(member: Member) -> str:
    return f"{_plain_login(member)}.{secrets.token_hex(4)}{NO_MAIL}"


def _plain_login(member: Member) -> str:
    """Networks take lower-case letters and digits only."""
    is_readable = member.source == "" or "@" in member.name or identity.is_from_site(member)
    name = member.name if is_readable else member.display_name
    return re.sub(r"[^a-z0-9]", "", name.partition("@")[0].lower())[:40] or "staff"


def _save_audited(connection: Connection, account: MadeAccount, address: str, outcome: str) -> None:
    members.save_account(connection, account)
    entry = audit.Entry.new("account", account.site_id, account.login, CLIENT_NAME, "", outcome)
    entry.email = address
    audit.save(connection, [entry])


def _forget_account(connection: Connection, made: MadeAccount) -> None:
    members.forget_account(connection, made)
    _end_grant(connection, made, "account_deleted")


def _end_grant(connection: Connection, made: MadeAccount, reason: str) -> None:
    for grant in grants.of_kind(connection, grants.ACCOUNT, made.member, made.site_id):
        if grant.user_id == made.user_id:
            grants.end(connection, grant, reason)


def _forget_passwords(connection: Connection, made: MadeAccount) -> None:
    """Drops the account's stored passwords, since the site has just shown that it has none."""
    _end_grant(connection, made, "account_shut")
    for stored in passwords.queued(connection):
        if (stored.site_url, stored.user_id) == (made.site_url, made.user_id):
            passwords.remove(connection, stored.id)


def _withdrawn_grants(connection: Connection, config: Config) -> list[str]:
    """The ids of the grants that the config or a removal no longer covers."""
    staff_grants = grants.of_kind(connection, grants.STAFF) + grants.of_kind(connection, grants.ACCOUNT)
    # Members are read after the grants, so that no new member is missed.
    everyone = {member.id: member for member in members.every(connection)}
    found = [each for each in staff_grants if not _is_covered(config, everyone[each.member], each)]
    # A sign-in that was under way during the removal stores its grant afterwards.
    removed = [member for member in everyone.values() if member.removed_at is not None]
    names = {name for each in removed for name in (each.name, *identity.verified_addresses(config, each))}
    found += [
        grant
        for grant in (grants.with_names(connection, names) if names else [])
        if grant.kind in (grants.SITE, grants.PORTAL)
        and any(identity.owns(config, each, grant.site_id, grant.login, grant.email) for each in removed)
    ]
    return [each.id for each in found]


def _is_covered(config: Config, member: Member, grant: StoredGrant) -> bool:
    if grant.kind == grants.STAFF:
        return bool(membership.rules_for(config, member, grant))
    rules, site = membership.rules_of(config, member), config.sites.get(grant.site_id)
    # A site that is missing from the config keeps its grants until `sites remove`, as it does for anybody.
    return bool(membership.rules_on(rules, grant.site_id, site) if site else rules)
