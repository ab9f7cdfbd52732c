"""A member's changes on all their sites, and those that they may decide. No site is asked."""

from dataclasses import replace

from gateway.access.staff import membership
from gateway.access.staff.acting import Held
from gateway.access.staff.connections import Connection
from gateway.changes.history import Filter, History, Seen, SeenEdit
from gateway.common.levels import Level
from gateway.wordpress.site import Site


def scope(connection: Connection, sites: list[Site], to_decide: bool = False) -> Filter:
    """Their own, and where they approve `all`: everybody's, or with `to_decide` the members' that are theirs to decide."""
    wide = [site for site in sites if (member := connection.on(site)) and member.approves == "all"]
    own = membership.grant_prefix(connection.member.id), [site.id for site in sites]
    if not to_decide:
        return Filter(askers=[own, ("", [site.id for site in wide])])
    decided = [site.id for site in wide if site.config.access is not Level.REVIEW]
    return Filter(askers=[own, (membership.GRANT_PREFIX, decided)], states=["waiting"])


async def listed(
    history: History, connection: Connection, held: Held, wanted: Filter, limit: int, page: int
) -> tuple[list[Seen], int]:
    """Others' titles are shown only where the member's account is an administrator, who can read them all."""
    found, total = await history.list(None, wanted, limit, page)
    prefix = membership.grant_prefix(connection.member.id)
    for seen in found:
        if not seen.change.grant_id.startswith(prefix) and not _is_administrator(held, seen.change.site_id):
            seen.items = [
                SeenEdit(replace(item.edit, title="", link=""), [], [], True) for item in seen.items
            ]
    return found, total


def _is_administrator(held: Held, site_id: str) -> bool:
    account, made = held.grants.get(site_id), held.made.get(site_id)
    if account and made and account.user_id == made.user_id and made.role != "administrator":
        return False
    return account is not None and "administrator" in account.roles
