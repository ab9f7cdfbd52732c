"""Changes and their items. The values of an item are one opaque blob here."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, fields
from itertools import starmap
from operator import attrgetter
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    Double,
    RowMapping,
    Select,
    bindparam,
    delete,
    func,
    insert,
    literal,
    or_,
    select,
    update,
)

from gateway.store.bulk import BulkUpsert
from gateway.store.states import IN_FORCE, Ending, ItemState, State
from gateway.store.tables import HAS_UNTIL, changes
from gateway.store.tables import change_items as items

ABILITY = "ability"  # The `type` of an item that is the run of a site's ability, or of an integration.
_BATCH = 500
MOST_COUNTED = 1000
DONE = (ItemState.APPLIED, ItemState.UNDONE)
IS_NEEDLESS = (
    (items.c.state == ItemState.SKIPPED) & (items.c.action == "create") & items.c.item_id.is_not(None)
)
# This query is built once, because it runs every second.
_OVERDUE = select(changes.c.id).where(changes.c.expires_at <= bindparam("now", type_=Double)).limit(_BATCH)
_HEAD = [column for column in items.c if column.name not in ("packed", "data")]


@dataclass
class StoredChange:
    id: str
    site_id: str
    site_url: str
    state: State
    tool: str
    login: str
    client: str
    grant_id: str
    created_at: float
    reason: str = ""
    expires_at: float | None = None  # Only a proposed or waiting change expires.
    applied_at: float | None = None
    undoes: str | None = None
    fingerprint: str = ""
    warnings: list[str] = field(default_factory=list)
    decided_by: str = ""
    comment: str = ""
    check_at: float | None = None  # When some process should take it up.
    size: int = 0
    at: float | None = None
    until: float | None = None
    ending: Ending = Ending.NONE
    cancelled_by: str = ""
    alerted_at: float | None = None  # When it failed with nobody there.
    visitors: dict[str, Any] | None = None  # What they get of it, if it is of something public.
    unseen_at: float | None = None  # When they were last found not to get it.


@dataclass(frozen=True)
class Filter:
    sites: Collection[str] | None = None
    site_url: str | None = None
    login: str | None = None
    type: str | None = None
    item_id: str | None = None
    states: Collection[str] = ()
    since: float | None = None
    until: float | None = None
    query: str = ""  # In a title, the changed words, the reason or the login.
    # Alternatives: how the asking grant's id starts, and on which sites.
    askers: Sequence[tuple[str, Collection[str]]] = ()
    by_effect: bool = False  # `since` and `until` mean when it was applied, not when it was asked for.
    # Like `askers`. If given, `query` is looked for in the texts of these changes only.
    readable: Sequence[tuple[str, Collection[str]]] = ()
    ending: Ending | None = None
    alerted_since: float | None = None
    undoes: str | None = None
    unseen_since: float | None = None

    @property
    def words(self) -> list[str]:
        return self.query.split()[:10]


class Run(NamedTuple):
    """A change whose one item is an ability, and has no values."""

    change: StoredChange
    title: str
    state: ItemState


_FIELDS = [each.name for each in fields(StoredChange)]
_OF_A_RUN = _FIELDS[: _FIELDS.index("at")]
_AS_RUN_ROW = attrgetter(*_OF_A_RUN)
_PUT_RUNS = BulkUpsert(changes, _OF_A_RUN, ("state", "check_at"))
_PUT_RUN_ITEMS = BulkUpsert(
    items,
    ("change_id", "position", "action", "type", "item_id", "title", "folded", "link", "state", "in_doubt"),
    ("state", "in_doubt"),
)


def add(connection: Connection, head: dict[str, Any], rows: Sequence[dict[str, Any]]) -> None:
    connection.execute(insert(changes), head)
    # Between two batches the event loop gets its turn.
    for start in range(0, len(rows), _BATCH):
        connection.execute(
            insert(items), [row | {"change_id": head["id"]} for row in rows[start : start + _BATCH]]
        )


def put_runs(connection: Connection, runs: Sequence[Run]) -> None:
    """Adds those that start, and completes those that have ended."""
    _PUT_RUNS.run(connection, [_AS_RUN_ROW(run.change) for run in runs])
    _PUT_RUN_ITEMS.run(connection, starmap(_run_item, runs))


def _run_item(change: StoredChange, title: str, state: ItemState) -> tuple[Any, ...]:
    is_running = state is ItemState.SENDING
    return change.id, 0, "run", ABILITY, change.tool, title, title.casefold(), "", state, is_running


def save(
    connection: Connection,
    change_id: str,
    values: dict[str, Any],
    rows: Sequence[dict[str, Any]] = (),
    only_if: Collection[State] = (),
) -> bool:
    """With `only_if`, nothing is written unless the change is in one of these states."""
    statement = update(changes).where(changes.c.id == change_id).values(values)
    if not connection.execute(
        statement.where(changes.c.state.in_(only_if)) if only_if else statement
    ).rowcount:
        return False
    save_items(connection, change_id, rows)
    return True


def save_items(connection: Connection, change_id: str, rows: Sequence[dict[str, Any]]) -> None:
    for row in rows:
        where = (items.c.change_id == change_id, items.c.position == row["position"])
        connection.execute(update(items).where(*where).values(row))


def get(connection: Connection, change_id: str) -> RowMapping | None:
    return connection.execute(select(changes).where(changes.c.id == change_id)).mappings().first()


def heads(connection: Connection, change_ids: Sequence[str]) -> list[RowMapping]:
    query = select(*_HEAD).where(items.c.change_id.in_(change_ids)).order_by(items.c.position)
    return list(connection.execute(query).mappings())


def blobs(
    connection: Connection, change_id: str, positions: Collection[int], with_data: bool
) -> Sequence[RowMapping]:
    query = select(items.c.position, items.c.packed, *([items.c.data] if with_data else []))
    where = (items.c.change_id == change_id, items.c.position.in_(positions))
    return connection.execute(query.where(*where)).mappings().all()


def positions_with_data(connection: Connection, change_id: str) -> set[int]:
    """The positions of the items whose file is kept."""
    query = select(items.c.position).where(items.c.change_id == change_id, func.length(items.c.data) > 0)
    return set(connection.scalars(query))


def progress(connection: Connection, change_id: str) -> tuple[State, int, int]:
    """Its state, and how many of how many items are done."""
    state = connection.execute(select(changes.c.state).where(changes.c.id == change_id)).scalar_one()
    is_done = items.c.state.in_(DONE) | IS_NEEDLESS
    counted = select(func.count().filter(is_done), func.count()).where(items.c.change_id == change_id)
    done, total = connection.execute(counted).one()
    return State(state), done, total


def find(connection: Connection, wanted: Filter, offset: int, limit: int) -> tuple[Sequence[RowMapping], int]:
    """Newest first, and the total. A search for words counts only MOST_COUNTED beyond the page."""
    where = _conditions(wanted)
    query = select(changes).where(*where).order_by(changes.c.created_at.desc(), changes.c.id)
    found = connection.execute(query.offset(offset).limit(limit)).mappings().all()
    # The last page tells the total, and saves a second scan.
    if len(found) < limit and (found or not offset):
        return found, offset + len(found)
    counted = select(literal(1)).select_from(changes).where(*where)
    if wanted.query:
        counted = counted.limit(offset + limit + MOST_COUNTED)
    return found, connection.scalar(select(func.count()).select_from(counted.subquery())) or 0


def count_by_site(connection: Connection, wanted: Filter) -> dict[str, int]:
    query = select(changes.c.site_id, func.count()).where(*_conditions(wanted)).group_by(changes.c.site_id)
    return dict(connection.execute(query).all())


def open_of(connection: Connection, change: StoredChange, state: State, now: float) -> Sequence[RowMapping]:
    """The same person's other changes on that site that are open in this state, oldest first."""
    query = select(changes.c.id, changes.c.fingerprint, changes.c.size, changes.c.at, changes.c.until)
    query = query.where(changes.c.site_id == change.site_id, changes.c.site_url == change.site_url)
    query = query.where(changes.c.login == change.login, changes.c.state == state, changes.c.id != change.id)
    query = query.where(changes.c.expires_at.is_(None) | (changes.c.expires_at > now))
    return connection.execute(query.order_by(changes.c.created_at)).mappings().all()


def items_to_come(connection: Connection, site_url: str) -> dict[tuple[str, str], str]:
    """Each item that a running change has yet to write, with that change."""
    query = select(items.c.type, items.c.item_id, changes.c.id).join(items, items.c.change_id == changes.c.id)
    where = (
        changes.c.state == State.APPLYING,
        changes.c.site_url == site_url,
        items.c.state == ItemState.PENDING,
    )
    return {(row.type, row.item_id): row.id for row in connection.execute(query.where(*where))}


def in_doubt(
    connection: Connection, site_url: str, item_type: str, item_id: str | None, login: str
) -> list[tuple[str, str]]:
    """With their states: the changes whose write to this item, or creation of one, may still be running."""
    which = [items.c.item_id == item_id] if item_id else [items.c.item_id.is_(None), changes.c.login == login]
    query = select(changes.c.id, changes.c.state).join(items, items.c.change_id == changes.c.id)
    where = (changes.c.check_at.is_not(None), changes.c.site_url == site_url, items.c.in_doubt)
    return [
        (row.id, row.state)
        for row in connection.execute(query.where(*where, items.c.type == item_type, *which))
    ]


def overdue(connection: Connection, now: float) -> list[str]:
    """The open changes that have expired."""
    return list(connection.scalars(_OVERDUE, {"now": now}))


def forget(connection: Connection, values_before: float, rows_before: float) -> bool:
    """Deletes one batch of old records, and returns whether there may be more."""
    at = func.coalesce(changes.c.applied_at, changes.c.created_at)
    ended = (changes.c.expires_at.is_(None), changes.c.check_at.is_(None), changes.c.ending != Ending.DUE)
    query = select(changes.c.id).where(*ended, changes.c.created_at < values_before, at < values_before)
    # A file that an undo has deleted is in the undone change's record.
    query = query.where(changes.c.id.not_in(_undone_uploads(values_before)))
    query = query.where(changes.c.state != State.SCHEDULED)  # One that a rollout holds has no `check_at`.
    stale = list(connection.scalars(query.where(changes.c.size > 0).limit(_BATCH)))
    connection.execute(
        update(items).where(items.c.change_id.in_(stale)).values(packed=None, data=None, wording="")
    )
    # The warnings and the job go too, because they quote values.
    connection.execute(update(changes).where(changes.c.id.in_(stale)).values(size=0, warnings=[], job={}))
    old = list(connection.scalars(query.where(at < rows_before).limit(_BATCH)))
    connection.execute(delete(items).where(items.c.change_id.in_(old)))
    connection.execute(delete(changes).where(changes.c.id.in_(old)))
    return _BATCH in (len(stale), len(old))


def _undone_uploads(since: float) -> Select[Any]:
    undo = changes.alias()
    query = select(undo.c.undoes).join(items, items.c.change_id == undo.c.id)
    at = func.coalesce(undo.c.applied_at, undo.c.created_at)
    return query.where(undo.c.undoes.is_not(None), at >= since, items.c.type == "attachment")


def _conditions(wanted: Filter) -> list[ColumnElement[bool]]:
    where: list[ColumnElement[bool]] = []
    if wanted.sites is not None:
        where.append(changes.c.site_id.in_(wanted.sites))
    if wanted.askers:
        where.append(_asked_by(wanted.askers))
    if wanted.site_url:
        where.append(changes.c.site_url == wanted.site_url)
    if wanted.login is not None:
        where.append(func.lower(changes.c.login) == wanted.login.lower())
    if wanted.type:
        which = [] if wanted.item_id is None else [items.c.item_id == wanted.item_id]
        where.append(changes.c.id.in_(select(items.c.change_id).where(items.c.type == wanted.type, *which)))
    if wanted.states:
        where.append(changes.c.state.in_(wanted.states))
    if wanted.ending:
        where += [HAS_UNTIL, changes.c.ending == wanted.ending]
    if wanted.alerted_since is not None:
        where.append(changes.c.alerted_at >= wanted.alerted_since)
    if wanted.unseen_since is not None:
        where += [changes.c.unseen_at >= wanted.unseen_since, changes.c.state.in_(IN_FORCE)]
    if wanted.undoes:
        where.append(changes.c.undoes == wanted.undoes)
    at = (
        func.coalesce(changes.c.applied_at, changes.c.created_at)
        if wanted.by_effect
        else changes.c.created_at
    )
    if wanted.since is not None:
        where.append(at >= wanted.since)
    if wanted.until is not None:
        where.append(at < wanted.until)
    for word in wanted.words:
        in_item = (
            each.contains(word.casefold(), autoescape=True) for each in (items.c.folded, items.c.wording)
        )
        with_word = select(items.c.change_id).where(items.c.change_id == changes.c.id, or_(*in_item))
        in_text = with_word.exists() | changes.c.reason.icontains(word, autoescape=True)
        if wanted.readable:
            in_text &= _asked_by(wanted.readable)
        where.append(in_text | changes.c.login.icontains(word, autoescape=True))
    return where


def _asked_by(askers: Sequence[tuple[str, Collection[str]]]) -> ColumnElement[bool]:
    return or_(
        *(
            changes.c.grant_id.startswith(start, autoescape=True) & changes.c.site_id.in_(sites)
            for start, sites in askers
        )
    )
