"""A sign-in that has gone to WordPress. It is kept after its return, so that Back and reload get true answers."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection

from gateway.oauth.attempt import Attempt
from gateway.store import anonymous, grants, passwords
from gateway.store.passwords import StoredPassword

MAX_RETURNS = 10


class TripKey(NamedTuple):
    state_hash: str
    browser_hashes: list[str]
    issuer: str


@dataclass
class Trip:
    attempt: Attempt
    state: Literal["open", "taken", "declined"] = "open"
    grant_id: str = ""
    # By the hash of each password that came back: the problem that it met, if any.
    returns: dict[str, dict[str, Any]] = field(default_factory=dict)


def get(connection: Connection, key: TripKey, lock: bool = False) -> Trip | None:
    details = anonymous.get_sign_in(connection, *key, lock=lock)
    if details is None:
        return None
    progress = details.pop("progress", {})
    return Trip(Attempt.from_stored(details), **progress)


def take(connection: Connection, key: TripKey, mark: str, password: StoredPassword) -> bool | None:
    """Stores the password in the same transaction, so that no crash comes between the two.

    True if it may finish the sign-in, False if it is only to be deleted, and None if it was not stored.
    """
    trip = get(connection, key, lock=True)
    if trip is None or mark in trip.returns or len(trip.returns) >= MAX_RETURNS:
        return None
    passwords.add(connection, password)
    trip.returns[mark] = {}
    was_open = trip.state == "open"
    if was_open:
        trip.state = "taken"
    _save(connection, key, trip)
    return was_open


def decline(connection: Connection, key: TripKey) -> None:
    if (trip := get(connection, key, lock=True)) and trip.state == "open":
        trip.state = "declined"
        _save(connection, key, trip)


def note_grant(connection: Connection, key: TripKey, grant_id: str) -> None:
    if trip := get(connection, key, lock=True):
        trip.grant_id = grant_id
        _save(connection, key, trip)


def note_problem(
    connection: Connection, key: TripKey, mark: str, problem: dict[str, Any], reopen: bool
) -> None:
    if trip := get(connection, key, lock=True):
        trip.returns[mark] = problem
        if reopen:
            trip.state = "open"
        _save(connection, key, trip)


def outcome(connection: Connection, key: TripKey) -> Literal["connected", "declined", "unfinished"]:
    trip = get(connection, key)
    if trip and trip.state == "declined":
        return "declined"
    grant = grants.get(connection, trip.grant_id) if trip else None
    return "connected" if grant and grant.redeemed else "unfinished"


def _save(connection: Connection, key: TripKey, trip: Trip) -> None:
    progress = asdict(trip)
    anonymous.change_sign_in(connection, key.state_hash, progress.pop("attempt") | {"progress": progress})
