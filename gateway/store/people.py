"""Grants by person."""

from sqlalchemy import ColumnElement, Connection, case, func, or_, select

from gateway.store.grants import StoredGrant, selected
from gateway.store.tables import grants

# The same login on two sites is seldom the same person; the same address is.
_KEY = func.lower(
    case((grants.c.email != "", grants.c.email), else_=grants.c.login + " on " + grants.c.site_id)
)


def page(
    connection: Connection, text: str, site: str | None, offset: int, limit: int
) -> tuple[list[tuple[str, StoredGrant]], dict[str, int], int]:
    """Grants with their person's key, how many each of these people has anywhere, and how many match."""
    searched = (grants.c.login, grants.c.email, grants.c.client_name, grants.c.site_id)
    conditions: list[ColumnElement[bool]] = [
        or_(*(column.icontains(word, autoescape=True) for column in searched)) for word in text.split()[:10]
    ]
    if site is not None:
        conditions.append(grants.c.site_id == site)
    person = _KEY.label("person")
    query = select(person, grants).where(*conditions).order_by(person, grants.c.site_id, grants.c.created_at)
    rows = [
        (row[0], StoredGrant(**dict(zip(grants.c.keys(), row[1:], strict=True))))
        for row in connection.execute(query.offset(offset).limit(limit))
    ]
    counted = select(person, func.count()).where(_KEY.in_({key for key, _ in rows})).group_by("person")
    total = connection.execute(select(func.count()).select_from(grants).where(*conditions)).scalar_one()
    return rows, {row[0]: row[1] for row in connection.execute(counted)}, total


def grants_of(connection: Connection, key: str) -> list[StoredGrant]:
    return _where(connection, _KEY.in_([key]))


def on_sites(connection: Connection, site_ids: list[str]) -> list[StoredGrant]:
    return _where(connection, grants.c.site_id.in_(site_ids))


def _where(connection: Connection, condition: ColumnElement[bool]) -> list[StoredGrant]:
    return selected(connection, select(grants).where(condition).order_by(grants.c.site_id))
