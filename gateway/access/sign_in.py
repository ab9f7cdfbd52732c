"""From a password that a person has approved or pasted to a grant with a password of its own."""

import contextlib
import secrets
from dataclasses import dataclass
from typing import Any

import structlog

from gateway.access.fleet import Fleet
from gateway.access.levels import is_allowed, is_reviewer, level_of
from gateway.access.password_deleter import PasswordDeleter
from gateway.access.staff import identity
from gateway.access.stored_passwords import new_record
from gateway.common import clock
from gateway.common.errors import GatewayError
from gateway.common.levels import Level
from gateway.common.text import printable
from gateway.store import audit, grants, members, passwords
from gateway.store.grants import StoredGrant
from gateway.store.passwords import StoredPassword
from gateway.store.store import Store
from gateway.telemetry import logs
from gateway.telemetry.metrics import Metrics
from gateway.wordpress import users
from gateway.wordpress.failures import LoginRefused, SiteError
from gateway.wordpress.rest import Login, RestClient, RestRefused
from gateway.wordpress.site import Site
from gateway.wordpress.timeouts import within
from gateway.wordpress.users import User

_LEVEL_NAMES = {
    Level.READ: "read only",
    Level.DRAFTS: "drafts only",
    Level.REVIEW: "changes need review",
    Level.FULL: "full access",
}
log = structlog.get_logger()


@dataclass(frozen=True)
class GrantRequest:
    """What a sign-in is for."""

    issuer: str
    resource: str
    client_id: str
    client_name: str
    level: Level
    admits_reviewers: bool = False  # A reviewer may then sign in even if their role may not connect a client.
    kind: str = grants.SITE

    def grant(self, grant_id: str, user: User, site: Site | None) -> StoredGrant:
        """A grant that is not stored yet and has already expired.

        The caller stores it with its code or its lifetime.
        """
        now = clock.now()
        return StoredGrant(
            id=grant_id,
            issuer=self.issuer,
            resource=self.resource,
            site_id=site.id if site else "",
            site_url=site.url if site else "",
            user_id=user.id,
            login=user.login,
            email=user.email,
            roles=user.roles,
            client_id=self.client_id,
            client_name=self.client_name,
            access=str(self.level),
            created_at=now,
            expires_at=now,
            redeemed=False,
            kind=self.kind,
        )


class SignInRefused(Exception):
    """`reason` names a text in oauth/problem_texts.py."""

    def __init__(self, reason: str, user: User | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.user = user


def password_name(
    site: Site, request: GrantRequest, typed: str = "", user: User | None = None, tag: str = ""
) -> str:
    """The entry in WordPress. Its tag makes it unique, as older WordPress refuses two of the same name."""
    plain = "".join(char for char in request.client_name[:40] if char.isalnum() or char in " .-")
    allowed = level_of(site.config, user.roles if user else site.config.allowed_roles) or Level.READ
    level = (
        ""
        if request.admits_reviewers or request.kind != grants.SITE
        else f", {_LEVEL_NAMES[min(request.level, allowed)]}"
    )
    own = f"lit-gateway for {plain}{level} {tag or _new_tag()}"
    return " ".join((f"{typed} – {own}" if typed else own).split())


def _new_tag() -> str:
    return f"({secrets.token_hex(4)})"


class SignIn:
    def __init__(self, store: Store, fleet: Fleet, deleter: PasswordDeleter, metrics: Metrics) -> None:
        self._store = store
        self._fleet = fleet
        self._deleter = deleter
        self._metrics = metrics

    def from_url(self, site: Site, login: Login, name: str) -> StoredPassword:
        """The record of an approved password. The caller stores it, and discards it unless a grant keeps it."""
        return self._record(site, login, name, stray_name=_new_tag())

    async def with_approved(
        self, site: Site, login: Login, first: StoredPassword, request: GrantRequest
    ) -> StoredGrant:
        """The password has been in a URL, and so in the browser's history. It is replaced at once."""
        user = await self._identify(site, login)
        await self._store.write(passwords.change, first.id, user_id=user.id)
        await self._admit(site, user, request)
        typed = await _typed_name(RestClient(site, login), first.name)
        name = password_name(site, request, typed, user, first.stray_name or "")
        try:
            own = await self._create_own(site, login, user, name)
        except SignInRefused:
            log.warning("password_swap_refused", site=site.id, user=user.login)
            if not site.config.keep_url_password:
                raise
            return request.grant(first.id, user, site)
        await self._store.write(passwords.change, first.id, stray_name=None)
        return request.grant(own.id, user, site)

    async def with_pasted(self, site: Site, login: Login, request: GrantRequest) -> StoredGrant:
        """The pasted password stays the person's: it is neither stored nor deleted."""
        user = await self._identify(site, login)
        await self._admit(site, user, request)
        name = password_name(site, request, user=user)
        try:
            return request.grant((await self._create_own(site, login, user, name)).id, user, site)
        except GatewayError:
            with contextlib.suppress(GatewayError, LoginRefused):
                async with within(5):
                    await users.delete_passwords_named(RestClient(site, login), name)
            raise

    async def _identify(self, site: Site, login: Login) -> User:
        try:
            async with self._deleter.user_lock(site, login.name):
                return await users.whoami(RestClient(site, login))
        except LoginRefused:
            # This is not audited, because anyone could fill the trail, and a password that was typed as the
            # login would be in it.
            self._count(site, "credentials")
            raise SignInRefused("credentials") from None

    async def _admit(self, site: Site, user: User, request: GrantRequest) -> None:
        logs.bind(user=user.login)
        blocked = self._fleet.is_blocked(user.login, user.email)
        if request.kind != grants.STAFF:  # The staff's own sign-in tells a removed member so.
            blocked = blocked or any(
                identity.owns(self._fleet.config, member, site.id, user.login, user.email)
                for member in await self._store.read(members.removed)
            )
        allowed = is_allowed(user.roles, site.config.allowed_roles) or (
            request.admits_reviewers and is_reviewer(site.config, user.roles)
        )
        # `allowed_roles` is for a site's own users. It binds neither its enrolment nor members' accounts.
        allowed = allowed or request.kind in (grants.ACCOUNT, grants.ENROLMENT)
        outcome = "blocked" if blocked else "ok" if allowed else "role"
        maker = await self._store.read(members.maker_of, site.url, user.id)
        if maker and request.kind != grants.ACCOUNT:
            # Outside the staff connector, a member's account would escape the member's own level.
            outcome = "staff_account"
        self._count(site, outcome, user.login)
        if outcome != "ok":
            entry = audit.Entry.new("refusal", site.id, user.login, request.client_name, "", outcome)
            await self._store.write(audit.save, [entry])
            raise SignInRefused(outcome, user)

    def _count(self, site: Site, outcome: str, login: str | None = None) -> None:
        self._metrics.sign_ins.labels(site.id, outcome).inc()
        log.info("sign_in", site=site.id, user=login, outcome=outcome)

    async def _create_own(self, site: Site, login: Login, user: User, name: str) -> StoredPassword:
        async with self._deleter.user_lock(site, user.login):
            for _ in range(2):  # A change made in WordPress itself at the same moment can still undo ours.
                own, uuid = await _create_password(RestClient(site, login), user, name)
                record = self._record(site, own, name, user_id=user.id, uuid=uuid)
                await self._store.write(passwords.add, record)
                with contextlib.suppress(LoginRefused):
                    if (await users.whoami(RestClient(site, own))).id != user.id:
                        raise SiteError("cached_identity")
                    return record
        raise SiteError("bad_reply", detail="it lost the password it had just made")

    def _record(self, site: Site, login: Login, name: str, **known: Any) -> StoredPassword:
        delete_after = 12 * site.config.timeout + 60  # Even the slowest sign-in has ended by then.
        return new_record(self._store.keyring, site, login, name, delete_after, **known)


async def _typed_name(rest: RestClient, proposed: str) -> str:
    """What the person made of the name on WordPress's approval screen."""
    try:
        return printable((await users.own_name(rest)).replace(proposed, ""), 80).strip()
    except (GatewayError, LoginRefused):
        return ""


async def _create_password(rest: RestClient, user: User, name: str) -> tuple[Login, str]:
    try:
        return await users.create_password(rest, user.login, name)
    except (RestRefused, LoginRefused):
        raise SignInRefused("cannot_create", user) from None
    except SiteError as error:
        if error.cause == "firewall" and not error.may_have_run:
            raise SignInRefused("cannot_create", user) from None
        raise
