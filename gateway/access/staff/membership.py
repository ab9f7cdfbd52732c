"""What the config gives a member on a site. Nothing here does I/O."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from gateway.common.levels import Level
from gateway.config.models import Config, MemberRules, SiteConfig
from gateway.store.grants import StoredGrant
from gateway.store.members import Member

GRANT_PREFIX = "staff."


@dataclass(frozen=True, slots=True)
class Membership:
    member: str  # The member's id.
    rules: MemberRules

    @property
    def level(self) -> Level:
        return self.rules.access

    @property
    def approves(self) -> str:
        return self.rules.approves

    def decides(self, site: SiteConfig, grant_id: str) -> bool:
        """Whether this member may decide on a change.

        That holds for members' changes only, and not where the site has chosen `review` for itself.
        """
        asker = parse_grant_id(grant_id)
        if asker is None or site.access is Level.REVIEW:
            return False
        return self.approves == "all" or (self.approves == "own" and asker[0] == self.member)


def rules_of(config: Config, member: Member) -> list[MemberRules]:
    """The entries that apply, in the order in which they count. None apply to someone removed or blocked."""
    if config.staff is None or member.removed_at is not None:
        return []
    named = [each for each in config.staff.members if each.user and is_named(each.user, member)]
    groups = {group.lower() for group in member.groups}
    rules = named + [each for each in config.staff.members if each.group in groups]
    names = {member.name.lower(), member.email.lower(), *(each.email for each in named)}
    return rules if names.isdisjoint(config.blocked_users) else []


def rules_for(config: Config, member: Member, connection: StoredGrant) -> list[MemberRules]:
    """The member's entries.

    None apply to a connection that was made through another way of signing in than today's.
    """
    if config.staff is None:
        return []
    way = config.staff.sign_in
    source = connection.site_id or connection.site_url  # Empty for a token from the operator.
    return rules_of(config, member) if source in ("", way.site or way.issuer) else []


def rules_on(rules: Sequence[MemberRules], site_id: str, site: SiteConfig) -> MemberRules | None:
    return next((each for each in rules if selects(each.sites, site_id, site)), None)


def selects(patterns: Iterable[str], site_id: str, site: SiteConfig) -> bool:
    return any(
        pattern[4:] in site.tags if pattern.startswith("tag:") else fnmatchcase(site_id, pattern)
        for pattern in patterns
    )


def address_of(rules: Sequence[MemberRules], member: Member) -> str:
    return next((each.email for each in rules if each.email), member.email)


def site_grant_id(member_id: str, connection_id: str, site_id: str) -> str:
    """Names a member's connection at one site. No row has this id: it is resolved anew at each use."""
    return f"{grant_prefix(member_id)}{connection_id}.{site_id}"


def grant_prefix(member_id: str) -> str:
    return f"{GRANT_PREFIX}{member_id}."


def parse_grant_id(grant_id: str) -> tuple[str, str, str] | None:
    """The member, the connection and the site. None for any other grant."""
    if not grant_id.startswith(GRANT_PREFIX):
        return None
    member_id, connection_id, site_id = grant_id.removeprefix(GRANT_PREFIX).split(".")
    return member_id, connection_id, site_id


def is_named(user: str, member: Member) -> bool:
    """Logins and addresses ignore case. Subjects do not (OpenID Connect Core, 2)."""
    return user in (member.subject, member.name) or (
        member.name != member.subject and user.lower() == member.name
    )
