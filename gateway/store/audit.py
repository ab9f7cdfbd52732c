"""The audit trail's rows."""

from dataclasses import dataclass
from typing import Any

import orjson
from sqlalchemy import Connection, Integer, case, cast, delete, func, select

from gateway.common import clock, requestid
from gateway.store.tables import audit

_COLUMNS = audit.columns.keys()
_ROWS = {
    "sqlite": ", ".join(f"json_extract(value, '$.{name}')" for name in _COLUMNS)
    + " FROM json_each(?) WHERE true",
    "postgresql": ", ".join(_COLUMNS) + " FROM json_populate_recordset(NULL::audit, $1::text::json)",
}
_UPSERT = {
    dialect: f"INSERT INTO audit ({', '.join(_COLUMNS)}) SELECT {rows} "
    "ON CONFLICT (id) DO UPDATE SET outcome = excluded.outcome, duration_ms = excluded.duration_ms, "
    "change = excluded.change"
    for dialect, rows in _ROWS.items()
}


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
    change: str = ""

    @classmethod
    def new(cls, event: str, site: str, login: str, client: str, grant_id: str, outcome: str) -> "Entry":
        request = requestid.current.get()
        return cls(requestid.unique(), clock.now(), event, site, login, client, grant_id, outcome, request)


def save(connection: Connection, entries: list[Entry]) -> None:
    """Adds entries, or completes those saved before their call was sent."""
    # One statement over one JSON array. Row by row, SQLite's thread would fight for the GIL on each.
    connection.exec_driver_sql(_UPSERT[connection.dialect.name], (orjson.dumps(entries).decode(),))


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
