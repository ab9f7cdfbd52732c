"""Whether a member still has access, as the config and the store tell it. No site or provider is asked here."""

from sqlalchemy import Connection

from gateway.access.roles import is_allowed
from gateway.access.staff import identity, membership
from gateway.common import clock
from gateway.config.models import Config
from gateway.store import grants, members
from gateway.store.grants import StoredGrant
from gateway.store.members import Member


def working_connections(connection: Connection, config: Config, member: Member) -> list[StoredGrant]:
    """Newest first. Without one, nobody can be asked whether this person still belongs to the agency."""

    def works(grant: StoredGrant) -> bool:
        site = config.sites.get(grant.site_id)
        return (
            clock.now() < grant.expires_at
            and not grant.suspended
            and bool(membership.rules_for(config, member, grant))
            and (site is None or is_allowed(member.groups, site.allowed_roles))
        )

    return list(filter(works, reversed(grants.of_kind(connection, grants.STAFF, member.id))))


def withdrawn_grants(connection: Connection, config: Config) -> list[str]:
    """The ids of the grants that the config or a removal no longer covers."""
    held = grants.of_kind(connection, grants.STAFF) + grants.of_kind(connection, grants.ACCOUNT)
    everyone = {member.id: member for member in members.every(connection)}  # Afterwards, to miss no new one.
    found = [each for each in held if not _is_covered(config, everyone[each.member], each)]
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
