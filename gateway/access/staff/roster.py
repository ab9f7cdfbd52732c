"""What an operator does with members: list them, give one a token, remove and restore them."""

import shlex
from dataclasses import dataclass, replace
from functools import partial

from sqlalchemy import Connection

from gateway.access.fleet import Fleet
from gateway.access.password_deleter import PasswordDeleter
from gateway.access.sign_in import GrantRequest
from gateway.access.staff import admission, identity, membership
from gateway.access.staff.account_manager import AccountManager
from gateway.access.tokens import Tokens
from gateway.common import clock
from gateway.common.errors import SetupError
from gateway.common.jsonio import Json
from gateway.common.levels import Level
from gateway.common.tasks import gather_limited
from gateway.config.models import CLI_CLIENT
from gateway.store import audit, grants, members, passwords
from gateway.store.grants import StoredGrant
from gateway.store.members import Member
from gateway.store.passwords import StoredPassword
from gateway.store.store import Store


@dataclass(frozen=True)
class Removal:
    user: str
    grants_ended: int
    accounts_shut: int
    pending: list[str]  # What the gateway goes on trying.
    by_hand: list[str]  # What it may not or cannot do.


class Roster:
    def __init__(
        self,
        store: Store,
        fleet: Fleet,
        tokens: Tokens,
        account_manager: AccountManager,
        deleter: PasswordDeleter,
    ) -> None:
        self._store = store
        self._fleet = fleet
        self._tokens = tokens
        self._account_manager = account_manager
        self._deleter = deleter

    async def rows(self) -> list[Json]:
        return await self._store.read(self._rows)

    async def token(self, user: str, lifetime: float, level: Level) -> str:
        member, hub = await self._store.write(self._find, user), self._fleet.hub
        if not membership.rules_of(self._fleet.config, member):
            raise SetupError(f"{member.name} has no access: {_state(member, False)}.")
        request = GrantRequest(hub.url, hub.staff_connector, CLI_CLIENT, CLI_CLIENT, level)
        grant = admission.grant_for(member, request)
        await self._store.write(grants.add, replace(grant, redeemed=True, expires_at=clock.now() + lifetime))
        return self._tokens.issue(grant, lifetime)

    async def remove(self, user: str) -> Removal:
        """Access ends with the first write. Safe to repeat: it then reports what is still left."""
        member = await self._store.write(self._set_removed, user, clock.now())
        open_accounts = [each for each in await self._store.read(members.accounts, member.id) if each.role]
        found = await self._store.read(self._grants_of, member)
        ended = [each for each in found if each.kind != grants.ENROLMENT]
        await self._store.write(_end, member, ended)
        await gather_limited(
            16, [partial(self._deleter.delete, each.id) for each in await self._undeleted(member)]
        )
        unsettled = await self._account_manager.reconcile_all(member)
        pending = [
            f"{each.site_id}: the account {each.login or each.email} still has its "
            f"{'role' if each.role else 'address'}. {problem}"
            for each, problem in unsettled
        ]
        by_hand = await self._store.read(_left_to_the_operator, member, found)
        for each in await self._undeleted(member):
            line = f'{each.site_id}: the password "{each.name}" of {each.login}'
            if each.refused_since:  # Most often it is gone already, and no further try could show that.
                by_hand.append(f"{line} cannot be deleted from here. {each.problem}")
            else:
                pending.append(f"{line} is not deleted. {each.problem or ''}".strip())
        shut = len(open_accounts) - sum(bool(each.role) for each, _ in unsettled)
        return Removal(member.name, len(ended), shut, pending, by_hand)

    async def grants_of(self, user: str) -> list[StoredGrant]:
        """Those that `remove` would end."""
        member = await self._store.write(self._find, user)
        return await self._store.read(self._grants_of, member)

    async def restore(self, user: str) -> Member:
        return await self._store.write(self._set_removed, user, None)

    async def _undeleted(self, member: Member) -> list[StoredPassword]:
        return [each for each in await self._store.read(passwords.queued) if each.member == member.id]

    def _find(self, connection: Connection, user: str) -> Member:
        """It may add the member's record, so it needs a transaction that writes."""
        if member := identity.find(connection, self._fleet.config, user):
            return member
        if other := next((each for each in members.every(connection) if each.email == user.lower()), None):
            raise SetupError(
                f"{other.name} has this address on the sign-in site, where it is not verified. "
                "If you mean them, name them by that login."
            )
        raise SetupError(
            f"There is no member {user}. `lit-gateway staff list` shows them; "
            "someone in a group is known once they have signed in. `blocked_users` bars anybody."
        )

    def _set_removed(self, connection: Connection, user: str, at: float | None) -> Member:
        member = self._find(connection, user)
        if (member.removed_at is None) == (at is None):
            return member
        members.change(connection, member.id, removed_at=at)
        if at is None:  # The next sign-in binds the name anew, and brings current groups.
            members.change(connection, member.id, source="", groups=[])
            for made in members.accounts(connection, member.id):
                members.save_account(connection, replace(made, owners_roles={}))
        entry = audit.Entry.new("member", "", member.name, CLI_CLIENT, "", "removed" if at else "restored")
        entry.email = member.email
        audit.save(connection, [entry])
        return replace(member, removed_at=at)

    def _grants_of(self, connection: Connection, member: Member) -> list[StoredGrant]:
        """The member's grants, with those at single sites' connectors and portals, found by account or
        verified address.
        """
        everything, config = grants.find(connection), self._fleet.config
        accounts = {(each.site_id, each.login.lower()) for each in everything if each.member == member.id}

        def is_theirs(grant: StoredGrant) -> bool:
            if grant.member:
                return grant.member == member.id
            return (grant.site_id, grant.login.lower()) in accounts or identity.owns(
                config, member, grant.site_id, grant.login, grant.email
            )

        return list(filter(is_theirs, everything))

    def _rows(self, connection: Connection) -> list[Json]:
        config, known = self._fleet.config, members.every(connection)
        users = dict.fromkeys(
            each.user for each in (config.staff.members if config.staff else ()) if each.user
        )
        known += [
            identity.expected(config, user)
            for user in users
            if not any(membership.is_named(user, each) for each in known)
        ]
        return [self._row(connection, member) for member in sorted(known, key=lambda each: each.name)]

    def _row(self, connection: Connection, member: Member) -> Json:
        rules = membership.rules_of(self._fleet.config, member)
        made = members.accounts(connection, member.id) if member.id else []
        ours = {(each.site_id, each.user_id) for each in made}
        accounts = [
            {
                "site": each.site_id,
                "login": each.login,
                "role": each.role,
                "made": True,
                "problem": each.problem,
            }
            for each in made
        ] + [
            {
                "site": each.site_id,
                "login": each.login,
                "role": ",".join(each.roles),
                "made": False,
                "problem": None,
            }
            for each in grants.of_kind(connection, grants.ACCOUNT, member.id)
            if (each.site_id, each.user_id) not in ours
        ]
        return {
            "user": member.name,
            "email": membership.address_of(rules, member),
            "state": _state(member, bool(rules)),
            "groups": member.groups,
            "sites": sum(
                bool(membership.rules_on(rules, site.id, site.config))
                for site in self._fleet.enabled.values()
            ),
            "connections": len(grants.of_kind(connection, grants.STAFF, member.id)),
            "accounts": accounts,
        }


def _end(connection: Connection, member: Member, ended: list[StoredGrant]) -> None:
    for grant in ended:
        grants.end(connection, replace(grant, member=member.id), "member_removed")


def _left_to_the_operator(connection: Connection, member: Member, found: list[StoredGrant]) -> list[str]:
    """`found` are the member's grants, of which only enrolments have not ended."""
    made = {(each.site_id, each.user_id) for each in members.accounts(connection, member.id)}
    lines = [
        f"{each.site_id}: it is enrolled with their account {each.login}. Enrol it with another."
        if each.kind == grants.ENROLMENT
        else f"{each.site_id}: the gateway did not make the account {each.login}, so it keeps its role."
        for each in found
        if each.kind == grants.ENROLMENT or (each.site_id and (each.site_id, each.user_id) not in made)
    ]
    ids = {each.id for each in found}
    lines += [
        f"{each.site_id}: {each.login} is still connected, and has their unverified address {member.email}. "
        f"If that is them, run `lit-gateway grants revoke --site {each.site_id} --user {shlex.quote(each.login)}`."
        for each in (grants.find(connection, user=member.email) if member.email else [])
        if not each.member and each.id not in ids
    ]
    if "://" in member.source:
        lines.append(f"Their account at {member.source} is untouched.")
    return list(dict.fromkeys(lines))


def _state(member: Member, has_rules: bool) -> str:
    if member.removed_at is not None:
        return "removed"
    return (
        "blocked or not in the config" if not has_rules else "active" if member.source else "never signed in"
    )
