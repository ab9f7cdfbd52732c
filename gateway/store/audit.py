"""The audit trail's rows."""

import functools
import operator
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Integer, case, cast, delete, func, select

from gateway.common import clock, requestid
from gateway.store.tables import audit

_COLUMNS = audit.columns.keys()
_as_row = operator.attrgetter(*_COLUMNS)


@dataclass(slots=True)
class Entry:
    id: str
    at: float
    event: str
    site: str
    login: str
    client: str
    grant_id: str
    outcome: str
    request_id: str
    session: str = ""
    ability: str = ""
    arguments: str = ""
    duration_ms: float = 0.0

    @classmethod
    def new(cls, event: str, site: str, login: str, client: str, grant_id: str, outcome: str) -> "Entry":
        request = requestid.current.get()
        return cls(requestid.unique(), clock.now(), event, site, login, client, grant_id, outcome, request)


def save(connection: Connection, entries: list[Entry]) -> None:
    """Adds entries, or completes those saved before their call was sent."""
    connection.exec_driver_sql(_upsert_sql(connection.dialect.name), [_as_row(entry) for entry in entries])


@functools.cache
def _upsert_sql(dialect: str) -> str:
    # Every call pays for this statement, and SQLAlchemy's per-row work would triple its cost.
    marks = ", ".join("?" if dialect == "sqlite" else f"${number + 1}" for number in range(len(_COLUMNS)))
    return (
        f"INSERT INTO audit ({', '.join(_COLUMNS)}) VALUES ({marks}) "  # noqa: S608 - built from constants
        "ON CONFLICT (id) DO UPDATE SET outcome = excluded.outcome, duration_ms = excluded.duration_ms"
    )


def find(
    connection: Connection,
    limit: int | None,
    site: str | None = None,
    user: str | None = None,
    since: float = 0,
) -> list[Entry]:
    """Newest first."""
    query = select(audit).where(audit.c.at >= since).order_by(audit.c.at.desc()).limit(limit)
    if site is not None:
        query = query.where(audit.c.site == site)
    if user is not None:
        query = query.where(func.lower(audit.c.login) == func.lower(user))
    return [Entry(**row) for row in connection.execute(query).mappings()]


def calls_per_hour(connection: Connection, since: float, site: str | None) -> dict[int, tuple[int, int]]:
    """Calls and errors, keyed by whole hours after `since`."""
    hours: Any = (audit.c.at - since) / 3600
    hour = cast(hours if connection.dialect.name == "sqlite" else func.floor(hours), Integer).label("hour")
    errors = func.sum(case((audit.c.outcome == "ok", 0), else_=1))
    query = select(hour, func.count(), errors).where(audit.c.at >= since, audit.c.event == "call")
    if site is not None:
        query = query.where(audit.c.site == site)
    return {row[0]: (row[1], row[2]) for row in connection.execute(query.group_by("hour"))}


def forget(connection: Connection, before: float) -> int:
    """At most 5,000 rows, so that the write lock is never held for long."""
    old = select(audit.c.id).where(audit.c.at < before).limit(5000)
    return connection.execute(delete(audit).where(audit.c.id.in_(old))).rowcount
