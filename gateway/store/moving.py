"""Carries what is stored for a site to its new address. A table takes part by having both key columns."""

from dataclasses import replace

from sqlalchemy import ColumnElement, Connection, Table, func, literal, select, union, update

from gateway.store import audit, passwords, tables
from gateway.store.keyring import Keyring, Unsealable

_TABLES = [each for each in tables.metadata.tables.values() if {"site_id", "site_url"} <= set(each.c.keys())]


def addresses(connection: Connection, site_id: str) -> set[str]:
    """Every address under which something is stored for this id."""
    queries = [select(each.c.site_url).where(each.c.site_id == site_id) for each in _TABLES]
    return set(connection.scalars(union(*queries)))


def move(connection: Connection, keyring: Keyring, site_id: str, old: str, new: str) -> None:
    for record in passwords.of_site(connection, site_id, old):
        try:
            secret = keyring.unseal(record.sealed, record.place)
        except Unsealable:
            continue  # A password that cannot be unsealed is as useless at the new address.
        passwords.change(
            connection, record.id, sealed=keyring.seal(secret, replace(record, site_url=new).place)
        )
    _make_room_for_notes(connection, site_id, old, new)
    _move_links(connection, site_id, old, new)
    for table in _TABLES:
        connection.execute(update(table).where(_at(table, site_id, old)).values(site_url=new))
    entry = audit.Entry.new("site_moved", site_id, "", "", "", "ok")
    entry.arguments = f"{old},{new}"
    audit.save(connection, [entry])


def _move_links(connection: Connection, site_id: str, old: str, new: str) -> None:
    """Whoever holds the old address next must not get the visitors of the history and the reports."""
    items = tables.change_items
    of_site = items.c.change_id.in_(select(tables.changes.c.id).where(_at(tables.changes, site_id, old)))
    moved = literal(new).concat(func.substr(items.c.link, len(old) + 1))
    at_old = items.c.link.startswith(f"{old}/", autoescape=True)
    connection.execute(update(items).where(of_site, at_old).values(link=moved))


def _make_room_for_notes(connection: Connection, site_id: str, old: str, new: str) -> None:
    """Ids count per address. The older notes keep theirs."""
    notes = tables.notes
    highest = connection.scalar(select(func.max(notes.c.id)).where(_at(notes, site_id, old)))
    there = select(notes.c.id).where(_at(notes, site_id, new)).order_by(notes.c.id.desc())
    for note_id in connection.scalars(there).all() if highest else []:
        connection.execute(
            update(notes).where(_at(notes, site_id, new), notes.c.id == note_id).values(id=note_id + highest)
        )


def _at(table: Table, site_id: str, url: str) -> ColumnElement[bool]:
    return (table.c.site_id == site_id) & (table.c.site_url == url)
