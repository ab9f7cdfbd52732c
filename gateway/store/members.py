"""Staff members, and the WordPress accounts that the gateway has made for them."""

from dataclasses import asdict, dataclass, field
from typing import Any

import orjson
from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from gateway.store import grants
from gateway.store.tables import inventories, made_accounts, members


@dataclass(frozen=True, slots=True)
class Member:
    id: str
    name: str  # A login, a verified address, or a subject.
    source: str  # The provider's issuer, or the sign-in site's id. Empty until the first sign-in.
    subject: str
    email: str
    display_name: str
    groups: list[str]
    removed_at: float | None = None


@dataclass(frozen=True, slots=True)
class MadeAccount:
    member: str
    site_id: str
    site_url: str
    email: str  # The account's address in WordPress, which is not the member's.
    # The marker is stored before the account is made and is written into it, so that a lost reply cannot
    # orphan the account.
    marker: str
    user_id: int | None = None
    login: str = ""
    role: str = ""  # The last one given. Empty once it is taken off.
    problem: str | None = None  # Why the account is not yet as the config wants it.
    retry_at: float = 0.0  # When it is tried again or, without a problem, looked at again.
    # While the account is shut: by the role that it was given, what the site's owner had made of that.
    owners_roles: dict[str, list[str]] = field(default_factory=dict)


def add(connection: Connection, member: Member) -> None:
    connection.execute(insert(members).values(asdict(member)))


def change(connection: Connection, member_id: str, /, **values: Any) -> None:
    grants.announce(connection)
    connection.execute(update(members).where(members.c.id == member_id).values(values))


def get(connection: Connection, member_id: str) -> Member | None:
    return next(iter(_members(connection, members.c.id == member_id)), None)


def named(connection: Connection, name: str) -> Member | None:
    return next(iter(_members(connection, members.c.name == name)), None)


def with_subject(connection: Connection, source: str, subject: str) -> Member | None:
    return next(iter(_members(connection, members.c.source == source, members.c.subject == subject)), None)


def every(connection: Connection) -> list[Member]:
    return _members(connection)


def removed(connection: Connection) -> list[Member]:
    return _members(connection, members.c.removed_at.is_not(None))


def save_account(connection: Connection, account: MadeAccount) -> None:
    forget_account(connection, account)
    row = asdict(account)
    if owners_roles := row.pop("owners_roles"):  # Few accounts have any, and they share the marker's column.
        row["marker"] += " " + orjson.dumps(owners_roles).decode()
    connection.execute(insert(made_accounts).values(row))


def postpone(connection: Connection, account: MadeAccount, problem: str | None, retry_at: float) -> None:
    key = _key(account.member, account.site_id, account.site_url)
    connection.execute(update(made_accounts).where(*key).values(problem=problem, retry_at=retry_at))


def forget_site(connection: Connection, site_id: str) -> None:
    for table in (made_accounts, inventories):
        connection.execute(delete(table).where(table.c.site_id == site_id))


def forget_account(connection: Connection, account: MadeAccount) -> None:
    connection.execute(delete(made_accounts).where(*_key(account.member, account.site_id, account.site_url)))


def account(connection: Connection, member_id: str, site_id: str, site_url: str) -> MadeAccount | None:
    return next(iter(_accounts(connection, *_key(member_id, site_id, site_url))), None)


def accounts(
    connection: Connection, member: str | None = None, site_id: str | None = None
) -> list[MadeAccount]:
    wanted = ((made_accounts.c.member, member), (made_accounts.c.site_id, site_id))
    return _accounts(connection, *(column == value for column, value in wanted if value is not None))


def unsettled_accounts(connection: Connection, site_id: str | None) -> list[MadeAccount]:
    return _accounts(connection, made_accounts.c.problem.is_not(None), *_open_on(site_id))


def sites_with_open_accounts(connection: Connection, site_id: str | None) -> set[str]:
    return set(connection.scalars(select(made_accounts.c.site_id).where(*_open_on(site_id)).distinct()))


def maker_of(connection: Connection, site_url: str, user_id: int) -> str | None:
    """The member for whom this WordPress account was made."""
    found = _accounts(connection, made_accounts.c.site_url == site_url, made_accounts.c.user_id == user_id)
    return found[0].member if found else None


def _open_on(site_id: str | None) -> list[ColumnElement[bool]]:
    return [made_accounts.c.role != "", *([made_accounts.c.site_id == site_id] if site_id else [])]


def _key(member_id: str, site_id: str, site_url: str) -> list[ColumnElement[bool]]:
    columns = made_accounts.c
    return [columns.member == member_id, columns.site_id == site_id, columns.site_url == site_url]


def _members(connection: Connection, *conditions: ColumnElement[bool]) -> list[Member]:
    rows = connection.execute(select(members).where(*conditions).order_by(members.c.name))
    return [Member(**row) for row in rows.mappings()]


def _accounts(connection: Connection, *conditions: ColumnElement[bool]) -> list[MadeAccount]:
    rows = connection.execute(select(made_accounts).where(*conditions).order_by(made_accounts.c.site_id))
    return [_account(**row) for row in rows.mappings()]


def _account(marker: str, **row: Any) -> MadeAccount:
    marker, _, owners_roles = marker.partition(" ")
    return MadeAccount(**row, marker=marker, owners_roles=orjson.loads(owners_roles or "{}"))
