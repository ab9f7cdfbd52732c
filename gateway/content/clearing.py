"""Tells a value that is meant to be emptied from one that a model filled in and meant to leave out."""

import copy
from collections.abc import Collection, Iterator
from typing import Any

from gateway.common.errors import invalid
from gateway.common.jsonio import Json, dig
from gateway.content.item import Item

# These arguments say "none" without an empty text. Elsewhere 0 and false are values like any other.
_NONE: Json = {"parent": 0, "featured_media": 0, "menu_order": 0, "featured": False, "all_day": False}


def with_cleared(values: Json, clear: Collection[str], offered: Collection[str]) -> Json:
    """The arguments, with an empty value for each name in `clear` that they leave out."""
    values = copy.deepcopy(values)
    for name in clear:
        *path, last = name.split(".")
        if [*path, last][0] not in offered:
            raise invalid("clear", f"{name[:60]} is none of: {', '.join(offered)}")
        holder = values
        for key in path:
            holder = holder.setdefault(key, {}) if isinstance(holder, dict) else holder
        if isinstance(holder, dict):
            holder.setdefault(last, [] if path == ["terms"] else _NONE.get(name, ""))
            if not _is_empty(name, dig(values, *path, last)):
                raise invalid("clear", f"names {name[:60]}, which also has a new value")
    return values


def check(current: Item, planned: Json, clear: Collection[str], is_alone: bool) -> None:
    """Refuses to empty a filled value beside others, unless `clear` names it."""
    emptied = [name for key, value in planned.items() for name in _emptied(key, current.value(key), value)]
    unnamed = [name for name in map(_as_argument, emptied) if not {name, _without_acf(name)} & set(clear)]
    if unnamed and not (is_alone and len(emptied) == 1):
        names = ", ".join(f'"{name}"' for name in unnamed)[:500]
        hint = f"Leave out what should stay. To empty it, add clear: [{names}]."
        raise invalid(unnamed[0][:80], "is empty beside other values, and would erase what is there", hint)


def count(value: Any) -> int:
    """How many values the arguments give. An `id` only says where one belongs."""
    if isinstance(value, dict):
        return sum(count(each) for key, each in value.items() if key != "id")
    if isinstance(value, list) and value and all(isinstance(each, dict) for each in value):
        return sum(map(count, value))
    return 1


def _emptied(key: str, old: Any, new: Any) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict) and new:
        for name in new:
            yield from _emptied(f"{key}.{name}", old.get(name), new[name])
    elif _is_empty(_as_argument(key), new) and not _is_empty(_as_argument(key), old):
        yield key


def _is_empty(name: str, value: Any) -> bool:
    if isinstance(value, str):
        return not value.strip()
    return value is None or value in ([], {}) or (name in _NONE and not value)


def _as_argument(key: str) -> str:
    group, _, name = key.partition(".")
    if not name or group in ("terms", "seo"):
        return key
    return name if group == "event" else f"fields.{key if group == 'acf' else name}"


def _without_acf(name: str) -> str:
    return name.replace("fields.acf.", "fields.", 1)
