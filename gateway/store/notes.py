"""Notes. Every query is bound to a site's id and URL."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, RowMapping, delete, func, select, update

from gateway.common import clock
from gateway.store.database import upsert
from gateway.store.tables import notes

SiteKey = tuple[str, str]
MAX_PER_SITE = 500
_EXISTS = notes.c.title != ""


@dataclass(frozen=True)
class Note:
    id: int
    title: str
    content: str
    tags: list[str]
    author: str
    created_at: float


def add(
    connection: Connection, site: SiteKey, title: str, content: str, tags: list[str], author: str
) -> int | None:
    """None if the site has its most. Ids count per site, so they say nothing about other sites."""
    # Case is folded here, because SQLite ignores it for ASCII only.
    values = {"title": title, "content": content, "folded": f"{title}\n{content}".casefold(), "tags": tags}
    while True:
        note_id: int = (connection.scalar(select(func.max(notes.c.id)).where(_of(site))) or 0) + 1
        if (connection.scalar(select(func.count()).where(_of(site), _EXISTS)) or 0) >= MAX_PER_SITE:
            return None
        statement = upsert(connection, notes).values(
            site_id=site[0], site_url=site[1], id=note_id, author=author, created_at=clock.now(), **values
        )
        if connection.scalar(statement.on_conflict_do_nothing().returning(notes.c.id)):
            return note_id


def get(connection: Connection, site: SiteKey, note_id: int) -> Note | None:
    row = (
        connection.execute(select(notes).where(_of(site), _EXISTS, notes.c.id == note_id)).mappings().first()
    )
    return _note(row) if row else None


def remove(connection: Connection, site: SiteKey, note_id: int) -> None:
    """The highest id stays as an empty row, so that no id comes to mean another note."""
    emptied = {"title": "", "content": "", "folded": "", "tags": [], "author": ""}
    connection.execute(update(notes).where(_of(site), notes.c.id == note_id).values(emptied))
    highest = connection.scalar(select(func.max(notes.c.id)).where(_of(site))) or 0
    connection.execute(delete(notes).where(_of(site), ~_EXISTS, notes.c.id < highest))


def search(connection: Connection, site: SiteKey, text: str, limit: int) -> list[Note]:
    words = [notes.c.folded.contains(word, autoescape=True) for word in text.casefold().split()]
    query = select(notes).where(_of(site), _EXISTS, *words).order_by(notes.c.id.desc()).limit(limit)
    return [_note(row) for row in connection.execute(query).mappings()]


def _of(site: SiteKey) -> ColumnElement[bool]:
    return (notes.c.site_id == site[0]) & (notes.c.site_url == site[1])


def _note(row: RowMapping) -> Note:
    return Note(row["id"], row["title"], row["content"], row["tags"], row["author"], row["created_at"])
