"""The transactions in which a change stops, ends or is taken back. Each locks the change's row first."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, RowMapping, or_, select, update

from gateway.common import clock
from gateway.common.messages import Message, as_stored
from gateway.store import changes as stored
from gateway.store import notices
from gateway.store.notices import Notice
from gateway.store.states import IN_FORCE, OPEN, Ending, ItemState, State, Tally, moved, outcome
from gateway.store.tables import HAS_UNTIL, changes
from gateway.store.tables import change_items as items

LEAD_SECONDS = 10  # A change is taken up this long before its `at` or `until`.
CONNECTION_ENDED = Message("The connection that asked for this has ended.")


def lock(connection: Connection, change_id: str) -> RowMapping | None:
    query = select(changes).where(changes.c.id == change_id).with_for_update()
    return connection.execute(query).mappings().first()


def close(connection: Connection, /, change_id: str, state: State, why: str = "", **values: Any) -> bool:
    """Ends a change of which nothing was sent. False if it is no longer open."""
    row = lock(connection, change_id)
    if row is None or row["state"] not in OPEN or (state is State.EXPIRED and row["expires_at"] is None):
        return False
    if state is State.REJECTED and row["state"] != State.WAITING:
        return False
    values |= {"state": moved(State(row["state"]), state), "warnings": _warned(row, why)}
    stored.save(connection, change_id, values | {"expires_at": None, "check_at": None, "ending": Ending.NONE})
    _skip_the_rest(connection, change_id, keeps_data=False)
    return True


def cancel(connection: Connection, change_id: str, login: str) -> bool:
    """A running change stops by itself before its next item. False if it has ended."""
    asked = {"cancelled_by": login, "check_at": clock.now()}
    return close(connection, change_id, State.CANCELLED, cancelled_by=login) or stored.save(
        connection, change_id, asked, only_if=[State.APPLYING]
    )


def conclude(
    connection: Connection,
    change_id: str,
    values: dict[str, Any],
    rows: Sequence[dict[str, Any]],
    is_unattended: bool,
) -> RowMapping | None:
    """The work on a change has ended, but for looking at lost writes at the `check_at` among the values."""
    if (row := lock(connection, change_id)) is None:
        return None
    stored.save_items(connection, change_id, rows)
    state = moved(State(row["state"]), _outcome(connection, row))
    _skip_the_rest(connection, change_id, keeps_data=state in (State.PARTIAL, State.UNKNOWN))
    stored.save(connection, change_id, values | _ended(row, state, values["check_at"]))
    if row["state"] == State.APPLYING:
        original = lock(connection, row["undoes"]) if is_timed_undo(row["id"], row["undoes"]) else None
        if original and original["ending"] == Ending.BEGUN:
            leave_due(connection, original["id"])
        elif is_unattended and state is not State.APPLIED and not row["cancelled_by"]:
            notices.add(connection, change_id, Notice.FAILED)
    return stored.get(connection, change_id)


def mark_undone(
    connection: Connection, undo_id: str, positions: Collection[int], stays: Collection[int]
) -> None:
    """For these items of an undo. Undoing an undo puts the first change in force again, and so on down the chain."""
    later, state = stored.get(connection, undo_id), ItemState.UNDONE
    while later and later["undoes"] and (earlier := lock(connection, later["undoes"])):
        of_later = select(items.c.undoes).where(
            items.c.change_id == later["id"], items.c.position.in_(positions)
        )
        positions = [each for each in connection.scalars(of_later) if each is not None]
        of_earlier = update(items).where(items.c.change_id == earlier["id"])
        connection.execute(
            of_earlier.where(items.c.position.in_(positions)).values(state=state, in_doubt=False)
        )
        connection.execute(of_earlier.where(items.c.position.in_(stays)).values(stays=True))
        if earlier["state"] != State.APPLYING:
            now = moved(State(earlier["state"]), _outcome(connection, earlier))
            stored.save(connection, earlier["id"], _ended(earlier, now, earlier["check_at"] and clock.now()))
        later, stays = earlier, ()
        state = ItemState.APPLIED if state is ItemState.UNDONE else ItemState.UNDONE


def leave_due(connection: Connection, change_id: str, why: str = "") -> None:
    """Its `until` will not be carried out."""
    row = lock(connection, change_id)
    if row and row["ending"] in (Ending.PLANNED, Ending.BEGUN):
        stored.save(connection, change_id, {"ending": Ending.DUE, "warnings": _warned(row, why)})
        notices.add(connection, change_id, Notice.DUE)


def begin_until(connection: Connection, head: dict[str, Any], rows: Sequence[dict[str, Any]]) -> None:
    """Stores the undo that an `until` asks for, unless that time has been dropped meanwhile."""
    row = lock(connection, head["undoes"])
    if row and row["ending"] == Ending.PLANNED:
        stored.save(connection, row["id"], {"ending": Ending.BEGUN})
        stored.add(connection, head, rows)


def drop_until(connection: Connection, change_id: str, why: str) -> bool:
    row = lock(connection, change_id)
    if row is None or row["state"] not in IN_FORCE or row["ending"] not in (Ending.PLANNED, Ending.DUE):
        return False
    values = {"until": None, "ending": Ending.NONE, "warnings": _warned(row, why)}
    return stored.save(connection, change_id, values | {"check_at": clock.now()})


def doubt(connection: Connection, change_id: str, position: int) -> None:
    """For a write that may have reached the site after another process had given it up."""
    if lock(connection, change_id):
        given_up = items.c.state.in_((ItemState.FAILED, ItemState.UNKNOWN))
        late = update(items).where(items.c.change_id == change_id, items.c.position == position, given_up)
        if connection.execute(late.values(in_doubt=True)).rowcount:
            stored.save(connection, change_id, {"check_at": clock.now()})


def count_open(connection: Connection, grant_ids: Collection[str]) -> Counter[str]:
    """By grant. Proposals do not count, since nobody relies on one."""
    query = select(changes.c.grant_id).where(_is_open(), changes.c.state != State.PROPOSED)
    parts = (part for each in connection.scalars(query) for part in each.split("."))
    return Counter(part for part in parts if part in grant_ids)


def end_with_grant(connection: Connection, grant_id: str) -> None:
    # A member's connection has an id at each site, with the stored grant's id between dots.
    asked = (changes.c.grant_id == grant_id) | changes.c.grant_id.contains(f".{grant_id}.", autoescape=True)
    query = select(changes.c.id, changes.c.state).where(_is_open(), asked)
    for change_id, state in connection.execute(
        query.order_by(changes.c.created_at.desc()).with_for_update()
    ).all():
        if state == State.APPLYING:  # Its job finds the grant gone before the next item.
            stored.save(connection, change_id, {"check_at": clock.now()})
        elif state not in OPEN:
            leave_due(connection, change_id, CONNECTION_ENDED)
        else:
            close(
                connection,
                change_id,
                State.CANCELLED if state == State.PROPOSED else State.FAILED,
                CONNECTION_ENDED,
            )
            if state == State.SCHEDULED:
                notices.add(connection, change_id, Notice.FAILED)


def timed_undo_id(change_id: str) -> str:
    """Each `until` is carried out once, by the change with this id."""
    return f"{change_id}u"


def is_timed_undo(change_id: str, undoes: str | None) -> bool:
    return undoes is not None and change_id == timed_undo_id(undoes)


def _is_open() -> ColumnElement[bool]:
    return or_(changes.c.state.in_((*OPEN, State.APPLYING)), HAS_UNTIL & (changes.c.ending == Ending.PLANNED))


def _outcome(connection: Connection, change: RowMapping) -> State:
    query = select(items.c.state, stored.IS_NEEDLESS, items.c.stays).where(items.c.change_id == change["id"])
    found = connection.execute(query.distinct())
    tallies = [Tally(ItemState(state), bool(is_needless), stays) for state, is_needless, stays in found]
    return outcome(tallies, bool(change["cancelled_by"]))


def _ended(change: RowMapping, state: State, check_at: float | None) -> dict[str, Any]:
    """An `until` lapses once nothing of the change is in force, or can still arrive."""
    ending = change["ending"]
    if state is State.UNDONE or (state not in IN_FORCE and check_at is None):
        ending = Ending.NONE
    elif ending == Ending.PLANNED and state in IN_FORCE:
        check_at = min(check_at or math.inf, change["until"] - LEAD_SECONDS)
    return {"state": state, "ending": ending, "check_at": check_at}


def _skip_the_rest(connection: Connection, change_id: str, keeps_data: bool) -> None:
    own = update(items).where(items.c.change_id == change_id)
    connection.execute(own.where(items.c.state == ItemState.PENDING).values(state=ItemState.SKIPPED))
    if not keeps_data:  # A file that has reached the site is kept for its undo.
        never_written = items.c.state.in_((ItemState.SKIPPED, ItemState.FAILED))
        connection.execute(own.where(items.c.data.is_not(None), never_written).values(data=None))


def _warned(change: RowMapping, why: str) -> list[Any]:
    return [*change["warnings"], as_stored(why)] if why else list(change["warnings"])
