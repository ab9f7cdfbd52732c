"""What each site's abilities have said of themselves, and what of that the operator has yet to confirm."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from sqlalchemy import Connection, func, select

from gateway.common.text import digest
from gateway.store import audit
from gateway.store.database import upsert
from gateway.store.tables import abilities

MOST_PER_SITE = 10_000  # A site chooses the names, and must not be able to fill the disk with them.


@dataclass(frozen=True, slots=True)
class Claim:
    """What a site says of one ability or tool now."""

    name: str
    description: str
    is_read: bool | None  # None where the site was not asked, or would not say.


@dataclass(frozen=True, slots=True)
class KnownAbility:
    site_id: str
    name: str
    wrote: bool = False
    claims_read: bool = False
    description: str | None = None
    accepted_description: str | None = None

    @property
    def is_doubted(self) -> bool:
        return self.wrote and self.claims_read

    @property
    def is_reworded(self) -> bool:
        return self.description != self.accepted_description

    @property
    def rev(self) -> str:
        return digest(f"{self.is_doubted} {self.description}")

    def after(self, claim: Claim) -> "KnownAbility":
        """What is known after this claim. The first claim that is heard of an ability is believed."""
        is_new = self.accepted_description is None
        return replace(
            self,
            wrote=self.wrote or claim.is_read is False,
            claims_read=self.claims_read if claim.is_read is None else claim.is_read,
            description=claim.description,
            accepted_description=claim.description if is_new else self.accepted_description,
        )


_KNOWN = select(*(column for column in abilities.c if column.name != "unconfirmed"))


def named(
    connection: Connection, site_id: str, names: Sequence[str], lock: bool = False
) -> dict[str, KnownAbility]:
    query = _KNOWN.where(abilities.c.site_id == site_id, abilities.c.name.in_(names))
    rows = connection.execute(query.order_by(abilities.c.name).with_for_update() if lock else query)
    return {row.name: KnownAbility(*row) for row in rows}


def note(connection: Connection, site_id: str, claims: Sequence[Claim]) -> None:
    """No name may come twice."""
    known = named(connection, site_id, [claim.name for claim in claims], lock=True)
    count = connection.execute(select(func.count()).where(abilities.c.site_id == site_id)).scalar_one()
    old = [known[each.name].after(each) for each in claims if each.name in known]
    new = [KnownAbility(site_id, each.name).after(each) for each in claims if each.name not in known]
    _save(connection, old + new[: max(0, MOST_PER_SITE - count)], forgives=False)


def unconfirmed(connection: Connection, site_id: str | None = None) -> list[KnownAbility]:
    query = _KNOWN.where(abilities.c.unconfirmed).order_by(abilities.c.site_id, abilities.c.name)
    rows = connection.execute(query.where(abilities.c.site_id == site_id) if site_id else query)
    return [KnownAbility(*row) for row in rows]


def doubted(connection: Connection) -> set[tuple[str, str]]:
    """The sites' ids with the abilities' names."""
    query = select(abilities.c.site_id, abilities.c.name)
    rows = connection.execute(
        query.where(abilities.c.unconfirmed, abilities.c.wrote, abilities.c.claims_read)
    )
    return {(site_id, name) for site_id, name in rows}


def confirm(connection: Connection, site_id: str, name: str, rev: str | None = None) -> KnownAbility | None:
    """Returns what was confirmed. With `rev`, that is nothing if the site has said something else since."""
    known = named(connection, site_id, [name], lock=True).get(name)
    if known is None or not (known.is_doubted or known.is_reworded) or rev not in (None, known.rev):
        return None
    accepted = replace(
        known, wrote=known.wrote and not known.claims_read, accepted_description=known.description
    )
    _save(connection, [accepted], forgives=True)
    entry = audit.Entry.new(
        "ability_confirmed", site_id, "", "", "", "read_only" if known.is_doubted else "ok"
    )
    entry.ability = name
    audit.save(connection, [entry])
    return known


def _save(connection: Connection, records: list[KnownAbility], forgives: bool) -> None:
    if not records:
        return
    statement = upsert(connection, abilities)
    values: dict[str, Any] = dict(statement.excluded.items())
    if not forgives:  # A row that another replica has just added could not be locked.
        values["wrote"] = abilities.c.wrote | statement.excluded.wrote
        values["unconfirmed"] = statement.excluded.unconfirmed | (values["wrote"] & values["claims_read"])
    connection.execute(
        statement.on_conflict_do_update(index_elements=["site_id", "name"], set_=values),
        [
            asdict(each) | {"unconfirmed": each.is_doubted or each.is_reworded}
            for each in sorted(records, key=lambda each: each.name)
        ],
    )
