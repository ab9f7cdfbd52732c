"""Tables that serve as queues. A row is due at its `check_at`."""

from sqlalchemy import Connection, Table, select, update

from gateway.common import clock
from gateway.store.database import Database


async def take_due(database: Database, table: Table, most: int, seconds: float) -> list[str]:
    """The ids of due rows. Each is due again after `seconds`, so that none is lost with the process that took it."""
    # Reading first spares an idle gateway every write.
    return await database.write(_take, table, most, seconds) if await database.read(_any, table) else []


def _any(connection: Connection, table: Table) -> bool:
    return connection.scalar(select(table.c.id).where(table.c.check_at <= clock.now()).limit(1)) is not None


def _take(connection: Connection, table: Table, most: int, seconds: float) -> list[str]:
    due = select(table.c.id).where(table.c.check_at <= clock.now()).order_by(table.c.check_at).limit(most)
    # On PostgreSQL each replica passes over the rows that another is taking. SQLite has one writer anyway.
    ids = list(connection.scalars(due.with_for_update(skip_locked=True)))
    connection.execute(update(table).where(table.c.id.in_(ids)).values(check_at=clock.now() + seconds))
    return ids
