"""What each enrolled site ran when it was last asked."""

from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import Connection, select

from gateway.store.database import upsert
from gateway.store.tables import inventories


@dataclass(frozen=True, slots=True)
class Inventory:
    site_id: str
    site_url: str
    facts: dict[str, Any]
    taken_at: float


def save(connection: Connection, inventory: Inventory) -> None:
    values = asdict(inventory)
    statement = upsert(connection, inventories).values(values)
    connection.execute(statement.on_conflict_do_update(index_elements=["site_id"], set_=values))


def of_sites(connection: Connection, site_ids: list[str]) -> list[Inventory]:
    query = select(inventories).where(inventories.c.site_id.in_(site_ids))
    return [Inventory(**row) for row in connection.execute(query).mappings()]
