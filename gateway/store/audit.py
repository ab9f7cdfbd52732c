"""The audit trail's rows."""

from collections.abc import Iterable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from sqlalchemy import ColumnElement, Connection, Integer, case, cast, delete, func, select, tuple_

from gateway.common import clock, requestid
from gateway.store.bulk import BulkUpsert
from gateway.store.tables import AUDITED_ADDRESS, AUDITED_WRITE, audit, grants

Conditions = list[ColumnElement[bool]]
Position = tuple[float, str]

_NO_ERRORS = ("ok", "lit_needs_approval")
_AS_ROW = attrgetter(*audit.columns.keys())
_UPSERT = BulkUpsert(audit, audit.columns.keys(), ("outcome", "duration_ms", "change"))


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
    email: str = ""  # Where a grant begins or ends, so that an address can be looked up after it.
    writes: bool = False  # This is also true of a write that was refused or failed.

    @classmethod
    def new(cls, event: str, site: str, login: str, client: str, grant_id: str, outcome: str) -> "Entry":
        request = requestid.current.get()
        return cls(requestid.unique(), clock.now(), event, site, login, client, grant_id, outcome, request)


def save(connection: Connection, entries: Iterable[Entry]) -> None:
    """Adds entries, or completes those saved before their call was sent."""
    # Rows go in the order of `audit_by_site`, so that each page of that index is read and written once.
    _UPSERT.run(connection, map(_AS_ROW, sorted(entries, key=attrgetter("site"))))


def find(
    connection: Connection,
    limit: int | None,
    site: str | None = None,
    user: str | None = None,
    since: float = 0,
) -> list[Entry]:
    """Newest first."""
    query = select(audit).where(*matching(connection, site, user, since, None))
    rows = connection.execute(query.order_by(audit.c.at.desc()).limit(limit))
    return [Entry(**row) for row in rows.mappings()]


def matching(
    connection: Connection,
    site: str | None,
    user: str | None,
    since: float,
    until: float | None,
    writes: bool = False,
) -> Conditions:
    """`user` is a login or an e-mail address."""
    conditions = [audit.c.at >= since, *([AUDITED_WRITE] if writes else [])]
    if until is not None:
        conditions.append(audit.c.at < until)
    if site is not None:
        conditions.append(audit.c.site == site)
    if user is not None:
        is_user = func.lower(audit.c.login) == func.lower(user)
        if "@" in user:
            past = select(audit.c.site, audit.c.login).where(
                AUDITED_ADDRESS, func.lower(audit.c.email) == func.lower(user)
            )
            now = select(grants.c.site_id, grants.c.login).where(
                func.lower(grants.c.email) == func.lower(user)
            )
            accounts = [tuple(row) for row in connection.execute(past.union(now))]
            if accounts:
                is_user |= tuple_(audit.c.site, audit.c.login).in_(accounts)
                logins = [func.lower(login) for login in {user, *(login for _, login in accounts)}]
                # The condition has this form so that the index applies.
                conditions.append(func.lower(audit.c.login).in_(logins))
        conditions.append(is_user)
    return conditions


def position_before_newest(connection: Connection, conditions: Conditions, count: int) -> Position | None:
    query = select(audit.c.at, audit.c.id).where(*conditions).order_by(audit.c.at.desc(), audit.c.id.desc())
    row = connection.execute(query.offset(count).limit(1)).first()
    return (row.at, row.id) if row else None


def page(connection: Connection, conditions: Conditions, after: Position | None, size: int) -> list[Entry]:
    """Oldest first."""
    query = select(audit).order_by(audit.c.at, audit.c.id).limit(size)
    # This condition comes first, since SQLite starts its scan of the index at the first lower bound that it meets.
    if after:
        query = query.where(audit.c.at >= after[0], (audit.c.at > after[0]) | (audit.c.id > after[1]))
    return [Entry(**row) for row in connection.execute(query.where(*conditions)).mappings()]


def newest(connection: Connection, conditions: Conditions, before: Position | None, size: int) -> list[Entry]:
    query = select(audit).order_by(audit.c.at.desc(), audit.c.id.desc()).limit(size)
    if before:
        query = query.where(audit.c.at <= before[0], (audit.c.at < before[0]) | (audit.c.id < before[1]))
    return [Entry(**row) for row in connection.execute(query.where(*conditions)).mappings()]


def calls_per_hour(connection: Connection, since: float, site: str | None) -> dict[int, tuple[int, int]]:
    """Calls and errors, keyed by whole hours after `since`."""
    hours: Any = (audit.c.at - since) / 3600
    hour = cast(hours if connection.dialect.name == "sqlite" else func.floor(hours), Integer).label("hour")
    errors = func.sum(case((audit.c.outcome.in_(_NO_ERRORS), 0), else_=1))
    query = select(hour, func.count(), errors).where(audit.c.at >= since, audit.c.event == "call")
    if site is not None:
        query = query.where(audit.c.site == site)
    return {row[0]: (row[1], row[2]) for row in connection.execute(query.group_by("hour"))}


def forget(connection: Connection, before: float) -> int:
    """Deletes at most 5,000 rows, so that the write lock is never held for long."""
    old = select(audit.c.id).where(audit.c.at < before).limit(5000)
    return connection.execute(delete(audit).where(audit.c.id.in_(old))).rowcount
