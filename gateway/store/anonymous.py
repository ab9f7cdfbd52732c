"""What anyone can make us store: client registrations and sign-ins under way. Both are capped."""

from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import Connection, delete, insert, select, update

from gateway.common import clock
from gateway.store.database import upsert
from gateway.store.tables import clients, grants, sign_ins

MAX_ROWS = 10_000
SIGN_IN_RETENTION = 3600
UNUSED_CLIENT_RETENTION = 86400
IDLE_CLIENT_RETENTION = 365 * 86400


@dataclass(frozen=True)
class StoredClient:
    id: str
    name: str
    redirect_uris: list[str]
    secret_hash: str | None = None
    fresh_until: float | None = None  # Set for the last good copy of a metadata document.


def save_client(connection: Connection, client: StoredClient) -> None:
    values = asdict(client) | {"seen_at": clock.now()}
    statement = upsert(connection, clients).values(values | {"used": False})
    connection.execute(statement.on_conflict_do_update(index_elements=["id"], set_=values))
    surplus = select(clients.c.id).where(~clients.c.used).order_by(clients.c.seen_at.desc()).offset(MAX_ROWS)
    connection.execute(delete(clients).where(clients.c.id.in_(surplus)))


def get_client(connection: Connection, client_id: str) -> StoredClient | None:
    row = connection.execute(select(clients).where(clients.c.id == client_id)).first()
    return (
        StoredClient(row.id, row.name, row.redirect_uris, row.secret_hash, row.fresh_until) if row else None
    )


def mark_client_used(connection: Connection, client_id: str) -> None:
    connection.execute(
        update(clients).where(clients.c.id == client_id).values(used=True, seen_at=clock.now())
    )


def add_sign_in(
    connection: Connection, state_hash: str, browser_hash: str, issuer: str, details: dict[str, Any]
) -> None:
    connection.execute(
        insert(sign_ins).values(
            state_hash=state_hash,
            browser_hash=browser_hash,
            issuer=issuer,
            details=details,
            created_at=clock.now(),
        )
    )
    surplus = select(sign_ins.c.state_hash).order_by(sign_ins.c.created_at.desc()).offset(MAX_ROWS)
    connection.execute(delete(sign_ins).where(sign_ins.c.state_hash.in_(surplus)))


def get_sign_in(
    connection: Connection, state_hash: str, browser_hashes: list[str], issuer: str, lock: bool
) -> dict[str, Any] | None:
    """A sign-in is given only to the browser and the issuer that began it."""
    query = select(sign_ins.c.details).where(
        sign_ins.c.state_hash == state_hash,
        sign_ins.c.browser_hash.in_(browser_hashes),
        sign_ins.c.issuer == issuer,
    )
    details: dict[str, Any] | None = connection.scalar(query.with_for_update() if lock else query)
    return details


def change_sign_in(connection: Connection, state_hash: str, details: dict[str, Any]) -> None:
    connection.execute(update(sign_ins).where(sign_ins.c.state_hash == state_hash).values(details=details))


def sweep(connection: Connection) -> None:
    now = clock.now()
    connection.execute(delete(sign_ins).where(sign_ins.c.created_at < now - SIGN_IN_RETENTION))
    connection.execute(
        delete(clients).where(~clients.c.used, clients.c.seen_at < now - UNUSED_CLIENT_RETENTION)
    )
    idle = clients.c.seen_at < now - IDLE_CLIENT_RETENTION
    connection.execute(delete(clients).where(idle, clients.c.id.not_in(select(grants.c.client_id))))
