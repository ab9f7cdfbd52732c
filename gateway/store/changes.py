"""The state of a post before each write, for undo."""

from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import Connection, delete, insert, select, update

from gateway.store.tables import changes


@dataclass(frozen=True)
class Change:
    id: str
    site_id: str
    site_url: str
    login: str
    post_type: str
    post_id: int
    previous: dict[str, Any]
    created_at: float
    rev_after: str | None = None  # None until the write has been read back.


def add(connection: Connection, change: Change) -> None:
    connection.execute(insert(changes).values(asdict(change)))


def confirm(connection: Connection, change_id: str, rev_after: str) -> None:
    connection.execute(update(changes).where(changes.c.id == change_id).values(rev_after=rev_after))


def get(connection: Connection, site_id: str, site_url: str, change_id: str) -> Change | None:
    query = select(changes).where(changes.c.id == change_id, changes.c.site_id == site_id)
    row = connection.execute(query.where(changes.c.site_url == site_url)).mappings().first()
    return Change(**row) if row else None


def forget(connection: Connection, before: float) -> None:
    connection.execute(delete(changes).where(changes.c.created_at < before))
