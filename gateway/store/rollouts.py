"""Rollouts, and the transactions that steer their changes. Each locks the rollout's row before theirs."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import Connection, RowMapping, delete, func, insert, select, update

from gateway.common import clock
from gateway.store import changes as stored
from gateway.store import endings, notices
from gateway.store.notices import Notice
from gateway.store.states import OPEN, State, moved
from gateway.store.tables import change_items, changes, rollouts


class RolloutState(StrEnum):
    WAITING = "waiting"
    SCHEDULED = "scheduled"
    RUNNING = "running"
    STOPPED = "stopped"
    DONE = "done"
    REJECTED = "rejected"
    EXPIRED = "expired"
    CANCELLED = "cancelled"


UNDER_WAY = (RolloutState.SCHEDULED, RolloutState.RUNNING, RolloutState.STOPPED)
NOT_ENDED = (RolloutState.WAITING, *UNDER_WAY)


@dataclass
class Part:
    """One site's change."""

    site: str
    change: str
    is_approved: bool = False  # By the rollout's approval, and not on a page of its own.
    is_passed_over: bool = False  # It was no proposal any more, or the rollout was continued past it.


@dataclass
class Rollout:
    id: str
    member: str
    asked_by: str
    client: str
    parts: list[Part]
    first: int
    at: float | None
    created_at: float
    state: RolloutState
    state_at: float  # When it came into that state, or last looked at its changes while running.
    check_at: float | None
    decided_by: str = ""
    cancelled_by: str = ""


class Standing(NamedTuple):
    """What a rollout needs to know of one of its changes."""

    state: State
    is_held: bool = False
    visitors: str = ""  # Empty where nothing public has been written.
    is_failing: bool = False  # A page that should show it could not be had.
    grant_id: str = ""


GONE = Standing(State.EXPIRED)


def add(connection: Connection, rollout: Rollout, grant_ids: Mapping[str, str]) -> None:
    """Its changes will run through these grants, and end with them."""
    connection.execute(insert(rollouts), asdict(rollout))
    for change_id in lock_changes(connection, grant_ids):
        stored.save(connection, change_id, {"grant_id": grant_ids[change_id]}, only_if=[State.PROPOSED])


def get(connection: Connection, rollout_id: str, for_update: bool = False) -> Rollout | None:
    query = select(rollouts).where(rollouts.c.id == rollout_id)
    row = connection.execute(query.with_for_update() if for_update else query).mappings().first()
    return _rollout(row) if row else None


def in_states(connection: Connection, states: Collection[RolloutState]) -> list[Rollout]:
    """Newest first."""
    query = select(rollouts).where(rollouts.c.state.in_(states)).order_by(rollouts.c.created_at.desc())
    return list(map(_rollout, connection.execute(query).mappings()))


def save(connection: Connection, rollout: Rollout) -> None:
    connection.execute(update(rollouts).where(rollouts.c.id == rollout.id).values(asdict(rollout)))


def proposals(connection: Connection, change_ids: Collection[str]) -> dict[str, RowMapping]:
    """Those that are still proposed, each with its number of `items`."""
    items = select(func.count()).where(change_items.c.change_id == changes.c.id).scalar_subquery()
    wanted = changes.c["id", "site_id", "site_url", "login", "grant_id", "size", "expires_at", "job"]
    query = select(*wanted, items.label("items")).where(
        changes.c.id.in_(change_ids), changes.c.state == State.PROPOSED, changes.c.expires_at > clock.now()
    )
    return {row["id"]: row for row in connection.execute(query).mappings()}


def standings(connection: Connection, rollout: Rollout) -> list[Standing]:
    """In the order of its parts."""
    query = select(*changes.c["id", "state", "check_at", "visitors", "grant_id"])
    found = {
        row.id: Standing(
            State(row.state),
            row.state == State.SCHEDULED and row.check_at is None,
            row.visitors["state"] if row.visitors else "",
            bool(row.visitors and row.visitors.get("is_failing")),
            row.grant_id,
        )
        for row in connection.execute(query.where(changes.c.id.in_(each.change for each in rollout.parts)))
    }
    return [found.get(each.change, GONE) for each in rollout.parts]


def lock_changes(connection: Connection, change_ids: Iterable[str]) -> dict[str, RowMapping]:
    """In the order in which a grant that ends locks them, or the two could deadlock."""
    query = select(changes).where(changes.c.id.in_(list(change_ids))).order_by(changes.c.created_at.desc())
    return {row["id"]: row for row in connection.execute(query.with_for_update()).mappings()}


def hold(connection: Connection, change: RowMapping, rollout: Rollout, approver: str) -> None:
    """An approved change is scheduled without being due. It neither expires nor lets its grant lapse."""
    values = {"state": moved(State(change["state"]), State.SCHEDULED), "expires_at": None, "check_at": None}
    job = change["job"] | {"rollout": rollout.id, "is_held": True, "is_approved": True}
    stored.save(connection, change["id"], values | {"job": job, "at": rollout.at, "decided_by": approver})


def ask_apart(connection: Connection, change: RowMapping, rollout: Rollout, seconds: float) -> None:
    """It waits on a page of its own. Once approved there, it is held like the others."""
    job = change["job"] | {"rollout": rollout.id, "is_held": True, "is_approved": False}
    values: dict[str, Any] = {"state": moved(State(change["state"]), State.WAITING), "job": job}
    values |= {"expires_at": clock.now() + seconds, "at": rollout.at, "decided_by": ""}
    stored.save(connection, change["id"], values)
    notices.add(connection, change["id"], Notice.WAITING)


def release(connection: Connection, change: RowMapping) -> None:
    """Makes a held change due, so that any process takes it up."""
    values = {"job": change["job"] | {"is_held": False}, "at": None, "check_at": clock.now()}
    stored.save(connection, change["id"], values)


def withdraw(connection: Connection, parts: Sequence[Part], why: str) -> None:
    """A change that is being written is left to finish, since half of one is worse."""
    for change in lock_changes(connection, (each.change for each in parts)).values():
        if change["state"] in OPEN:
            endings.close(connection, change["id"], State.CANCELLED, why)
        elif change["state"] == State.APPLYING and change["job"].get("is_held"):  # It is only being checked.
            endings.cancel(connection, change["id"], change["login"])


def forget(connection: Connection, before: float) -> None:
    connection.execute(delete(rollouts).where(rollouts.c.check_at.is_(None), rollouts.c.state_at < before))


def _rollout(row: RowMapping) -> Rollout:
    read = {"state": RolloutState(row["state"]), "parts": [Part(**each) for each in row["parts"]]}
    return Rollout(**{**row, **read})
