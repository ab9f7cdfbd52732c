"""Notices about changes, kept until every channel has them."""

from enum import StrEnum

from sqlalchemy import Connection, RowMapping, delete, insert, select, update

from gateway.common import clock, requestid
from gateway.store.tables import changes, notices


class Notice(StrEnum):
    WAITING = "waiting"
    FAILED = "failed"  # It could not run, or stopped, with nobody there.
    DUE = "due"  # It has to be taken back by hand.
    ROLLOUT_WAITING = "rollout_waiting"
    ROLLOUT_STOPPED = "rollout_stopped"


def add(connection: Connection, change_id: str, kind: Notice, rollout: str | None = None) -> None:
    now = clock.now()
    row = {"id": requestid.unique(), "change_id": change_id, "kind": kind, "delivered": []}
    connection.execute(insert(notices).values(**row, rollout=rollout, created_at=now, check_at=now))
    if kind is Notice.FAILED:
        connection.execute(update(changes).where(changes.c.id == change_id).values(alerted_at=now))


def with_changes(connection: Connection, ids: list[str]) -> list[RowMapping]:
    """Oldest first. The columns of a change that is no longer kept are None."""
    of_change = (changes.c.site_id, changes.c.site_url, changes.c.grant_id, changes.c.state)
    query = select(notices, *of_change).outerjoin(changes, changes.c.id == notices.c.change_id)
    return list(
        connection.execute(query.where(notices.c.id.in_(ids)).order_by(notices.c.created_at)).mappings()
    )


def postpone(connection: Connection, notice_id: str, delivered: list[str], until: float) -> None:
    connection.execute(
        update(notices).where(notices.c.id == notice_id).values(delivered=delivered, check_at=until)
    )


def remove(connection: Connection, notice_id: str) -> None:
    connection.execute(delete(notices).where(notices.c.id == notice_id))
