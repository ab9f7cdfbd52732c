"""The checks of a site's public pages: what each found, and where an unfinished one goes on."""

from dataclasses import asdict, dataclass, field
from typing import Any

from sqlalchemy import Connection, delete, func, select

from gateway.store.database import upsert
from gateway.store.tables import site_checks as checks

_DAY = 86400
_KEPT_OF_A_DAY = 5


@dataclass
class StoredCheck:
    id: str
    site_id: str
    site_url: str
    checked_at: float
    pages: int = 0
    problem_count: int = 0
    problems: list[dict[str, str]] = field(default_factory=list)
    rest: dict[str, Any] | None = None  # None once it is finished.


def save(connection: Connection, check: StoredCheck) -> None:
    """Whoever may read can ask for checks, so only the last few of a day are kept."""
    values = asdict(check)
    connection.execute(
        upsert(connection, checks).values(values).on_conflict_do_update(index_elements=["id"], set_=values)
    )
    of_today = select(checks.c.id).where(
        checks.c.site_id == check.site_id, checks.c.checked_at > check.checked_at - _DAY
    )
    older = connection.scalars(of_today.order_by(checks.c.checked_at.desc()).offset(_KEPT_OF_A_DAY)).all()
    connection.execute(delete(checks).where(checks.c.id.in_(older)))


def get(connection: Connection, site_id: str, site_url: str, check_id: str) -> StoredCheck | None:
    query = select(checks).where(
        checks.c.id == check_id, checks.c.site_id == site_id, checks.c.site_url == site_url
    )
    return next((StoredCheck(**row) for row in connection.execute(query).mappings()), None)


def latest(
    connection: Connection, site_id: str, site_url: str, since: float = 0, until: float | None = None
) -> StoredCheck | None:
    query = select(checks).where(
        checks.c.site_id == site_id, checks.c.site_url == site_url, checks.c.checked_at >= since
    )
    query = query.where(checks.c.checked_at < until) if until else query
    rows = connection.execute(query.order_by(checks.c.checked_at.desc()).limit(1)).mappings()
    return next((StoredCheck(**row) for row in rows), None)


def with_problems(connection: Connection) -> list[tuple[str, str]]:
    """The id and the address of each site whose last check found any."""
    last = (
        select(checks.c.site_id, func.max(checks.c.checked_at).label("at"))
        .group_by(checks.c.site_id)
        .subquery()
    )
    is_last = (checks.c.site_id == last.c.site_id) & (checks.c.checked_at == last.c.at)
    query = select(checks.c.site_id, checks.c.site_url).join(last, is_last).where(checks.c.problem_count > 0)
    return [(row.site_id, row.site_url) for row in connection.execute(query.order_by(checks.c.site_id))]


def forget(connection: Connection, before: float) -> None:
    connection.execute(delete(checks).where(checks.c.checked_at < before))
