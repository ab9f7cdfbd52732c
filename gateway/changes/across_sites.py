"""A member's changes on all their sites, and those that they may decide. No site is asked."""

from dataclasses import replace

from gateway.access.staff import membership
from gateway.access.staff.connections import Connection
from gateway.access.staff.site_grants import MemberAccounts
from gateway.changes.history import History
from gateway.changes.seen import Seen, SeenEdit, without_free_text
from gateway.common.levels import Level
from gateway.store.changes import Filter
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
    history: History, connection: Connection, held: MemberAccounts, wanted: Filter, limit: int, page: int
) -> tuple[list[Seen], int]:
    """Others' texts are shown and searched only where the member's account is an administrator, who reads all."""
    prefix = membership.grant_prefix(connection.member.id)
    sites = {site_id for _, site_ids in wanted.askers for site_id in site_ids}
    open_sites = {site_id for site_id in sites if _is_administrator(held, site_id)}
    wanted = replace(wanted, readable=[(prefix, sites), ("", open_sites)])
    found, total = await history.list(None, wanted, limit, page)
    return [
        seen
        if seen.change.grant_id.startswith(prefix) or seen.change.site_id in open_sites
        else Seen(without_free_text(seen.change), [SeenEdit.hidden(item.edit) for item in seen.items])
        for seen in found
    ], total


def _is_administrator(held: MemberAccounts, site_id: str) -> bool:
    account, made = held.grants.get(site_id), held.made.get(site_id)
    if account and made and account.user_id == made.user_id and made.role != "administrator":
        return False
    return account is not None and "administrator" in account.roles
