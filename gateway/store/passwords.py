"""Sealed application passwords. One with `delete_at` has no grant and waits to be deleted from its site."""

from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from gateway.store.tables import passwords

# While a site is down, anyone can hand in a password that cannot be checked yet.
MAX_UNCHECKED_PER_SITE = 100


@dataclass(frozen=True)
class StoredPassword:
    id: str  # The id of the grant that owns it, or will.
    site_id: str
    site_url: str
    login: str
    sealed: str
    name: str
    user_id: int | None = None
    uuid: str | None = None
    # How the name of a successor ends that the site may have made without our learning its secret.
    stray_name: str | None = None
    delete_at: float | None = None
    attempts: int = 0
    refused_since: float | None = None
    problem: str | None = None
    member: str = ""  # The member whose removal waits for this password's deletion.

    @property
    def place(self) -> str:
        return f"password {self.id} {self.site_id} {self.site_url} {self.login}"


def add(connection: Connection, record: StoredPassword) -> None:
    connection.execute(insert(passwords).values(asdict(record)))
    unchecked = select(passwords.c.id).where(
        passwords.c.user_id.is_(None), passwords.c.site_id == record.site_id
    )
    surplus = unchecked.order_by(passwords.c.delete_at.desc()).offset(MAX_UNCHECKED_PER_SITE)
    connection.execute(delete(passwords).where(passwords.c.id.in_(surplus)))


def change(connection: Connection, password_id: str, /, **values: Any) -> None:
    connection.execute(update(passwords).where(passwords.c.id == password_id).values(values))


def remove(connection: Connection, password_id: str) -> None:
    connection.execute(delete(passwords).where(passwords.c.id == password_id))


def get(connection: Connection, password_id: str) -> StoredPassword | None:
    return next(iter(_where(connection, passwords.c.id == password_id)), None)


def every(connection: Connection) -> list[StoredPassword]:
    return _where(connection)


def of_site(connection: Connection, site_id: str, site_url: str) -> list[StoredPassword]:
    return _where(connection, passwords.c.site_id == site_id, passwords.c.site_url == site_url)


def queued(connection: Connection) -> list[StoredPassword]:
    return _where(connection, passwords.c.delete_at.is_not(None))


def due(connection: Connection, now: float, failed_too: bool) -> list[StoredPassword]:
    is_due = passwords.c.delete_at <= now
    return _where(connection, is_due | (passwords.c.attempts > 0) if failed_too else is_due)


def in_use_by_same_user(connection: Connection, record: StoredPassword) -> list[StoredPassword]:
    return _where(
        connection,
        passwords.c.delete_at.is_(None),
        passwords.c.site_url == record.site_url,
        passwords.c.user_id == record.user_id,
    )


def _where(connection: Connection, *conditions: ColumnElement[bool]) -> list[StoredPassword]:
    return [
        StoredPassword(**row) for row in connection.execute(select(passwords).where(*conditions)).mappings()
    ]
