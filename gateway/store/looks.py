"""What visitors should get of each recent change, and when the gateway looks for it again."""

from typing import Any

from sqlalchemy import Connection, RowMapping, delete, select, update

from gateway.store.database import upsert
from gateway.store.states import ItemState
from gateway.store.tables import change_items as items
from gateway.store.tables import changes, looks


def get(connection: Connection, change_id: str) -> RowMapping | None:
    return connection.execute(select(looks).where(looks.c.id == change_id)).mappings().first()


def save(connection: Connection, change_id: str, found: dict[str, Any], look: dict[str, Any] | None) -> None:
    """`found` is for the change's own row. Without `look`, there is no further one."""
    if found:
        connection.execute(update(changes).where(changes.c.id == change_id).values(found))
    if look is None:
        connection.execute(delete(looks).where(looks.c.id == change_id))
    else:
        statement = upsert(connection, looks).values(look | {"id": change_id})
        connection.execute(statement.on_conflict_do_update(index_elements=["id"], set_=look))


def written_since(
    connection: Connection, change_id: str, site_url: str, since: float, item_ids: list[str]
) -> set[tuple[str, str]]:
    """Those of these items that other changes have written, or begun to write, from then on."""
    query = select(items.c.type, items.c.item_id).join(changes, items.c.change_id == changes.c.id)
    of_others = (changes.c.site_url == site_url, changes.c.applied_at >= since, changes.c.id != change_id)
    untouched = (ItemState.PENDING, ItemState.SKIPPED, ItemState.FAILED)
    found = query.where(*of_others, items.c.item_id.in_(item_ids), items.c.state.not_in(untouched))
    return {(row.type, row.item_id) for row in connection.execute(found)}
