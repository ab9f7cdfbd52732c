"""Who has signed in, and which member that is."""

import secrets
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from gateway.access.staff import membership
from gateway.common.jsonio import Json, as_text, texts_in
from gateway.common.text import printable
from gateway.config.models import Config, StaffSignIn
from gateway.store import members
from gateway.store.grants import StoredGrant
from gateway.store.members import Member

_ON_SITE = "WordPress user "  # Begins the subject of an account of the sign-in site.
GOOGLE = "https://accounts.google.com"


class NotAdmitted(Exception):
    """`reason` is one of: off, token, provider, claim, groups, not_member, removed, other_person."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason)
        self.reason = reason
        self.detail = printable(detail)


@dataclass(frozen=True)
class Identity:
    source: str
    subject: str
    name: str
    email: str
    display_name: str
    groups: list[str]

    @classmethod
    def on_site(cls, grant: StoredGrant, display_name: str) -> "Identity":
        """An account of the sign-in site. Its roles are its groups."""
        name, subject = grant.login.lower(), f"{_ON_SITE}{grant.user_id} {grant.login}"
        return cls(grant.site_id, subject, name, grant.email.lower(), display_name or name, grant.roles)


def identity_of(config: StaffSignIn, id_token: Json, userinfo: Json) -> Identity:
    claims = id_token | userinfo  # Userinfo is never the older of the two.
    for name, wanted in config.require.items():
        if not {each.lower() for each in wanted} & {each.lower() for each in _values(claims.get(name))}:
            raise NotAdmitted("claim", name)
    overflowed = config.groups_claim in (claims.get("_claim_names") or ()) or claims.get("hasgroups")
    if overflowed and config.groups_claim not in claims:
        raise NotAdmitted("groups")
    subject = id_token["sub"]
    if not isinstance(subject, str) or not 0 < len(subject) <= 255 or not subject.isprintable():
        raise NotAdmitted("token", "sub")
    # The flag vouches only for the address that stands beside it.
    pair = userinfo if "email_verified" in userinfo else id_token
    email = as_text(pair.get("email")) if _values(pair.get("email_verified")) == ["true"] else ""
    # Lowering can turn another letter, such as the Kelvin sign, into an ASCII one.
    email = printable(email).lower() if email.isascii() and "@" in email else ""
    if config.issuer == GOOGLE and not _google_hosts(config, email, claims):
        email = ""
    name = email or printable(as_text(id_token.get("oid"))) or subject
    groups = [printable(group) for group in _values(claims.get(config.groups_claim))[:1000]]
    display_name = printable(as_text(claims.get("name")), 80) or name
    return Identity(config.issuer or "", subject, name, email, display_name, groups)


def _google_hosts(config: StaffSignIn, email: str, claims: Json) -> bool:
    """A private account keeps `email_verified` for any address at which it could once receive mail."""
    domains = ("gmail.com", "googlemail.com", as_text(claims.get("hd")).lower())
    # A required `hd` has been checked, and that organization may have further domains.
    return "hd" in config.require or email.rpartition("@")[2] in domains


def admit(connection: Connection, config: Config, identity: Identity) -> Member:
    """Binds the name to the subject at first sign-in, and keeps the rest current. Raises NotAdmitted."""
    known = members.with_subject(connection, identity.source, identity.subject)
    holder = members.named(connection, identity.name)
    if any(each and each.removed_at is not None for each in (known, holder)):
        raise NotAdmitted("removed", identity.name)
    if holder and holder != known and (known or holder.source == identity.source):
        raise NotAdmitted("other_person", identity.name)
    stored = known or holder
    member = Member(stored.id if stored else secrets.token_hex(8), **vars(identity))
    if not membership.rules_of(config, member):
        raise NotAdmitted("not_member", identity.name)
    if stored is None:
        members.add(connection, member)
    elif member != stored:
        members.change(connection, member.id, **vars(identity))
    return member


def find(connection: Connection, config: Config, user: str) -> Member | None:
    """Finds a member by what an operator types.

    Someone whom the config names gets a record before their first sign-in.
    """
    everyone = members.every(connection)
    if found := next((each for each in everyone if membership.is_named(user, each)), None):
        return found
    for rules in config.staff.members if config.staff else ():
        if rules.user and user.lower() in (rules.user.lower(), rules.email):
            if found := next((each for each in everyone if membership.is_named(rules.user, each)), None):
                return found
            member = replace(expected(config, rules.user), id=secrets.token_hex(8))
            members.add(connection, member)
            return member
    return next((each for each in everyone if user.lower() in verified_addresses(config, each)), None)


def is_from_site(member: Member) -> bool:
    return member.subject.startswith(_ON_SITE)


def verified_addresses(config: Config, member: Member) -> set[str]:
    """The addresses that the config or the provider gives.

    WordPress's do not count, since anyone can take any free address there.
    """
    entries = config.staff.members if config.staff else ()
    named = {each.email for each in entries if each.user and membership.is_named(each.user, member)}
    return {each for each in (*named, "" if is_from_site(member) else member.email) if each}


def owns(config: Config, member: Member, site_id: str, login: str, email: str) -> bool:
    """Whether a WordPress account is theirs, by its login on the sign-in site or by a verified address."""
    is_sign_in_site = site_id in (member.source, config.staff and config.staff.sign_in.site)
    is_their_login = is_sign_in_site and login.lower() == member.name
    return is_their_login or email.lower() in verified_addresses(config, member)


def expected(config: Config, user: str) -> Member:
    """A member as the config names them, before they have signed in."""
    if config.staff and config.staff.sign_in.site:
        return Member("", user.lower(), "", "", "", user, [])
    if "@" in user:
        return Member("", user.lower(), "", "", user.lower(), user, [])
    return Member("", user, "", user, "", user, [])


def _values(claim: object) -> list[str]:
    if isinstance(claim, bool):
        return [str(claim).lower()]
    return [str(claim)] if isinstance(claim, str | int) else texts_in(claim)
