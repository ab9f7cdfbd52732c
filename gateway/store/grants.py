"""Grants with their authorization code, and refresh tokens."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Executable, delete, func, insert, select, update

from gateway.common import clock
from gateway.common.levels import Level
from gateway.config.models import CLI_CLIENT
from gateway.store import audit, endings, passwords
from gateway.store.tables import grants, refresh_tokens, revocations

_CHUNK = 500
# Kinds of grant. Tokens are issued for the first two only.
SITE = "site"  # A client's connection to one site.
STAFF = "staff"  # A member's connection to all their sites.
PORTAL = "portal"  # A browser that is signed in to a site's portal.
ACCOUNT = "account"  # The password of a member's personal account on one site.
ENROLMENT = "enrolment"  # The administrator's password that keeps those accounts.


@dataclass(frozen=True, slots=True)
class StoredGrant:
    id: str
    issuer: str
    resource: str
    site_id: str
    site_url: str
    user_id: int
    login: str
    email: str
    roles: list[str]
    client_id: str
    client_name: str
    access: str  # The level chosen at consent. The site and the role can only narrow it.
    created_at: float
    expires_at: float
    redeemed: bool
    suspended: bool = False
    code_hash: str | None = None
    code_challenge: str | None = None
    redirect_uri: str | None = None
    kind: str = SITE
    member: str = ""

    @property
    def level(self) -> Level:
        return Level[self.access.upper()]

    @property
    def read_only(self) -> bool:
        return self.level is Level.READ

    @property
    def scope(self) -> str:
        return "mcp:read" if self.read_only else "mcp"

    def audit_entry(self, event: str, outcome: str) -> audit.Entry:
        entry = audit.Entry.new(event, self.site_id, self.login, self.client_name, self.id, outcome)
        if event in ("sign_in", "revocation"):
            entry.email = self.email
        return entry


@dataclass(frozen=True)
class StoredRefreshToken:
    hash: str
    grant_id: str
    used_at: float | None
    successor_key: str | None


def add(connection: Connection, grant: StoredGrant) -> None:
    """Stores the grant, and takes the password of the same id out of the deletion queue."""
    connection.execute(insert(grants).values(asdict(grant)))
    passwords.change(connection, grant.id, delete_at=None, stray_name=None)
    audit.save(connection, [grant.audit_entry("sign_in", "ok")])


def change(connection: Connection, grant_id: str, /, **values: Any) -> None:
    connection.execute(update(grants).where(grants.c.id == grant_id).values(values))


def announce(connection: Connection) -> None:
    """Makes every process check what it remembers."""
    connection.execute(update(revocations).values(serial=revocations.c.serial + 1))


def end(connection: Connection, grant: StoredGrant, reason: str) -> None:
    """The one way a grant ends, so that its password is always queued for deletion and its open changes end too."""
    announce(connection)
    if connection.execute(delete(grants).where(grants.c.id == grant.id)).rowcount:
        connection.execute(delete(refresh_tokens).where(refresh_tokens.c.grant_id == grant.id))
        passwords.change(connection, grant.id, delete_at=clock.now(), member=grant.member)
        endings.end_with_grant(connection, grant.id)
        audit.save(connection, [grant.audit_entry("revocation", reason)])


def end_by_id(connection: Connection, grant_id: str, reason: str) -> None:
    if grant := lock(connection, grant_id):
        end(connection, grant, reason)


def end_if_expired(connection: Connection, grant_id: str) -> None:
    grant = lock(connection, grant_id)
    if grant and grant.expires_at <= clock.now() and not is_kept(connection, grant):
        end(connection, grant, "expired" if grant.redeemed else "code_not_redeemed")


def sign_out(connection: Connection, grant_id: str) -> None:
    """A change that was asked for on a page outlives the sign-out, and its grant then serves nothing else."""
    if (grant := lock(connection, grant_id)) and is_kept(connection, grant):
        change(connection, grant_id, expires_at=grant.created_at)
        announce(connection)
        audit.save(connection, [grant.audit_entry("revocation", "signed_out_but_kept_for_a_change")])
    elif grant:
        end(connection, grant, "signed_out")


def is_kept(connection: Connection, grant: StoredGrant) -> bool:
    """Whether an open change keeps it past its expiry. A script's token is never kept: the operator set its end."""
    return grant.client_id != CLI_CLIENT and bool(endings.count_open(connection, [grant.id]))


def get(connection: Connection, grant_id: str) -> StoredGrant | None:
    return _one(connection, grants.c.id == grant_id, for_update=False)


def lock(connection: Connection, grant_id: str) -> StoredGrant | None:
    return _one(connection, grants.c.id == grant_id, for_update=True)


def get_by_code(connection: Connection, code_hash: str) -> StoredGrant | None:
    return _one(connection, grants.c.code_hash == code_hash, for_update=False)


def lock_by_code(connection: Connection, code_hash: str) -> StoredGrant | None:
    return _one(connection, grants.c.code_hash == code_hash, for_update=True)


def find(
    connection: Connection, site: str | None = None, user: str | None = None, client: str | None = None
) -> list[StoredGrant]:
    query = select(grants).order_by(grants.c.site_id, grants.c.login, grants.c.created_at)
    if site is not None:
        query = query.where(grants.c.site_id == site)
    found = selected(connection, query)
    return [
        grant
        for grant in found
        if (user is None or user.lower() in (grant.login.lower(), grant.email.lower()))
        and (client is None or client.lower() in (grant.client_id.lower(), grant.client_name.lower()))
    ]


def with_ids(connection: Connection, grant_ids: Collection[str]) -> list[StoredGrant]:
    query = select(grants).where(grants.c.id.in_(grant_ids)).order_by(grants.c.created_at)
    return selected(connection, query)


def with_names(connection: Connection, names: Collection[str]) -> list[StoredGrant]:
    """`names` are logins and addresses in lower case."""
    is_named = func.lower(grants.c.login).in_(names) | func.lower(grants.c.email).in_(names)
    return selected(connection, select(grants).where(is_named))


def of_kind(
    connection: Connection, kind: str, member: str | None = None, site_id: str | None = None
) -> list[StoredGrant]:
    query = select(grants).where(grants.c.kind == kind).order_by(grants.c.created_at)
    if member is not None:
        query = query.where(grants.c.member == member)
    if site_id is not None:
        query = query.where(grants.c.site_id == site_id)
    return selected(connection, query)


def expired(connection: Connection) -> list[str]:
    query = select(grants.c.id, grants.c.client_id).where(grants.c.expires_at <= clock.now())
    found = dict(connection.execute(query).all())
    kept = endings.count_open(connection, found) if found else ()
    return [each for each, client_id in found.items() if each not in kept or client_id == CLI_CLIENT]


def revocation_serial(connection: Connection) -> int:
    return int(connection.execute(select(revocations.c.serial)).scalar_one())


def still_alive(connection: Connection, grant_ids: list[str]) -> set[str]:
    chunks = (grant_ids[start : start + _CHUNK] for start in range(0, len(grant_ids), _CHUNK))
    return {
        found
        for chunk in chunks
        for found in connection.scalars(select(grants.c.id).where(grants.c.id.in_(chunk)))
    }


def add_refresh_token(connection: Connection, token_hash: str, grant_id: str) -> None:
    connection.execute(insert(refresh_tokens).values(hash=token_hash, grant_id=grant_id))


def get_refresh_token(connection: Connection, token_hash: str) -> StoredRefreshToken | None:
    row = (
        connection.execute(select(refresh_tokens).where(refresh_tokens.c.hash == token_hash))
        .mappings()
        .first()
    )
    return StoredRefreshToken(**row) if row else None


def use_refresh_token(connection: Connection, token_hash: str, successor_key: str) -> None:
    used = {"used_at": clock.now(), "successor_key": successor_key}
    connection.execute(update(refresh_tokens).where(refresh_tokens.c.hash == token_hash).values(used))


def forget_refresh_tokens(connection: Connection, used_before: float) -> None:
    connection.execute(delete(refresh_tokens).where(refresh_tokens.c.used_at < used_before))


def selected(connection: Connection, query: Executable) -> list[StoredGrant]:
    return [StoredGrant(**row) for row in connection.execute(query).mappings()]


def _one(connection: Connection, condition: ColumnElement[bool], for_update: bool) -> StoredGrant | None:
    query = select(grants).where(condition)
    return next(iter(selected(connection, query.with_for_update() if for_update else query)), None)
