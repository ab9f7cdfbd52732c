"""Menus in pages of a bounded size. Nothing here does I/O.

A tree is never cut: sent back in part, it would lose the rest. One that is too large comes on several pages,
each with all its keys, and with the values of some entries. An update keeps the values that it is not sent.
"""

from collections.abc import Collection, Iterator, Sequence

from gateway.common import jsonio
from gateway.common.errors import ValidationFailed
from gateway.common.jsonio import Json
from gateway.content.item import Item
from gateway.content.menus.editing import entries_of
from gateway.content.site_kinds import Address

_LEAST_ROOM = 10_000  # For values, beside the keys.
_IN_PARTS = "Entries with only a `key` are described on another page. Send them back as they are."
_TOO_LARGE = "It has too many entries to list. lit-content-get reads it as markup."


def pages(menus: Sequence[Item], in_use: Collection[Address], size: int) -> list[list[Json]]:
    """Those in use come first."""
    described = [_described(menu) | {"in_use": (menu.type, menu.id) in in_use} for menu in menus]
    described.sort(key=lambda menu: not menu["in_use"])
    return _grouped([part for menu in described for part in _parts(menu, size)], size)


def _described(menu: Item) -> Json:
    head = {"type": menu.type, "id": menu.id, "title": menu.title[:300], "rev": menu.rev}
    try:
        return head | {"items": entries_of(menu)}
    except ValidationFailed as damage:
        return head | {"items": [], "problem": damage.message}


def _parts(menu: Json, size: int) -> Iterator[Json]:
    if _size(menu) <= size:
        yield menu
        return
    room = size - _size(menu | {"items": _with_values(menu["items"], ()), "note": _IN_PARTS})
    if room < _LEAST_ROOM:
        yield menu | {"items": [], "problem": _TOO_LARGE}
        return
    entries: list[Json] = [entry | {"children": []} for entry in _flat(menu["items"])]
    for some in _grouped([entry for entry in entries if _size(entry) <= room], room):
        keys = {entry["key"] for entry in some}
        yield menu | {"items": _with_values(menu["items"], keys), "note": _IN_PARTS}


def _flat(entries: list[Json]) -> Iterator[Json]:
    """At any depth: a menu that is nested too deeply to edit can still be read."""
    for entry in entries:
        yield entry
        yield from _flat(entry["children"])


def _with_values(entries: list[Json], keys: Collection[str]) -> list[Json]:
    return [
        (entry if entry["key"] in keys else {"key": entry["key"]})
        | ({"children": _with_values(entry["children"], keys)} if entry["children"] else {})
        for entry in entries
    ]


def _grouped(values: list[Json], limit: int) -> list[list[Json]]:
    groups: list[list[Json]] = [[]]
    room = limit
    for value in values:
        size = _size(value)
        if groups[-1] and size > room:
            groups.append([])
            room = limit
        groups[-1].append(value)
        room -= size
    return groups


def _size(value: Json) -> int:
    return len(jsonio.dumps(value)) + 1  # With its comma.
