"""From a tool's arguments to an item's values, and telling a value that is meant to be emptied from filler."""

import copy
from collections.abc import Collection, Iterator
from typing import Any

from gateway.common import integrations
from gateway.common.errors import GatewayError, invalid
from gateway.common.jsonio import Json, dicts_in, dig
from gateway.content.fields import Field, Fields
from gateway.content.item import Item
from gateway.content.value_types import Given, identical

_NUMBERS = ("parent", "featured_media", "menu_order")


async def values_of(arguments: Json, fields: Fields, given: Given, item_type: str) -> Json:
    """The values by their fields' keys. A key may stand in place of its argument, as after an edit of the item's text."""
    holders = {".".join(map(str, field.in_tools[:2])) for field in fields.values() if len(field.in_tools) > 2}
    known = {
        alias: each for each in fields.values() for alias in (each.key, *each.aliases) if alias not in holders
    }
    known |= {field.argument_name: field for field in fields.values()}
    named, values = list(_by_name(arguments, known)), {}
    has_any_value = any(not _is_blank(value) for _, value in named)
    for name, value in named:
        field = known.get(name)
        if field is None or field.refusal:
            # A tool lists these arguments for every type, so a model may fill in one that this item lacks.
            if (
                has_any_value
                and not name.startswith(("fields.", "terms."))
                and (_is_blank(value) or not value)
            ):
                continue
            raise field.refusal if field and field.refusal else _unknown(name, fields, item_type)
        held = given.item.value(field.key) if given.item else None
        if given.item and identical(value, held):
            values[field.key] = value
        elif field.is_read_only:
            raise invalid(name[:80], "can be read here, but not changed", "It has to be changed in wp-admin.")
        elif field.none is not None and _is_blank(value):
            values[field.key] = field.none
        else:
            values[field.key] = await field.type.parse(value, given._replace(argument=name, held=held))
    return values


def with_cleared(values: Json, clear: Collection[str], offered: Json) -> Json:
    """The arguments, with an empty value for each name in `clear` that they leave out. `offered` has their schemas."""
    values = copy.deepcopy(values)
    for name in clear:
        *path, last = name.split(".")
        if name.partition(".")[0] not in offered:
            raise invalid("clear", f"{name[:60]} is none of: {', '.join(offered)}")
        holder = values
        for key in path:
            holder = holder.setdefault(key, {}) if isinstance(holder, dict) else holder
        if isinstance(holder, dict):
            empty = _empty_of(dig(offered, path[0], "additionalProperties") if path else offered[name])
            value = holder.setdefault(last, empty)
            if value and not _is_blank(value):
                raise invalid("clear", f"names {name[:60]}, which also has a new value")
    return values


def without_blanks(arguments: Json) -> Json:
    """For a copy, whose values must not be erased by filler."""
    kept = {key: without_blanks(each) if isinstance(each, dict) else each for key, each in arguments.items()}
    return {
        key: each for key, each in kept.items() if not _is_blank(each) and (each != 0 or key not in _NUMBERS)
    }


def check_cleared(current: Item, planned: Json, clear: Collection[str]) -> None:
    """Refuses a name in `clear` that was left out as filler, since this item has no such value."""
    names = [f"{name}." for key in planned for name in _names_of(current.fields[key])]
    for name in clear:
        if not f"{name}.".startswith(tuple(names)):
            raise invalid("clear", f"{current.label} has no {name[:60]} that this account can empty")


def check_emptied(current: Item, planned: Json, clear: Collection[str], is_alone: bool) -> None:
    """Refuses to empty a filled value beside others, unless `clear` names it."""
    emptied = [
        (current.fields[key], inner)
        for key, value in planned.items()
        for inner in _emptied(current.fields[key].none, current.value(key), value)
    ]
    unnamed = [
        field.argument_name + inner
        for field, inner in emptied
        if not any(name + inner in clear for name in _names_of(field))
    ]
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


def _by_name(arguments: Json, known: dict[str, Field], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value under its whole name. Objects, and lists of objects with ids, are entered until a field is met."""
    for key, value in arguments.items():
        name = prefix + key
        if name in known:
            yield name, value
        elif not (inside := next((each for each in known.values() if _is_below(each, name)), None)):
            yield from (
                _by_name(value, known, f"{name}.")
                if isinstance(value, dict) and not prefix
                else [(name, value)]
            )
        elif not isinstance(inside.in_tools[name.count(".") + 1], int):
            if not isinstance(value, dict):
                raise invalid(name[:80], "must be an object")
            yield from _by_name(value, known, f"{name}.")
        elif not isinstance(value, list) or len(dicts_in(value)) < len(value):
            raise invalid(
                name[:80], "must be a list of objects that each have an id, as lit-content-get shows it"
            )
        else:
            for entry in value:
                own = {key: each for key, each in entry.items() if key not in ("id", "name")}
                yield from _by_name(own, known, f"{name}.{entry.get('id')}.")


def _names_of(field: Field) -> tuple[str, ...]:
    return (field.argument_name, field.key, *field.aliases)


def _is_below(field: Field, name: str) -> bool:
    return field.argument_name.startswith(f"{name}.") and len(field.in_tools) > name.count(".") + 1


def _unknown(name: str, fields: Fields, item_type: str) -> GatewayError:
    group, _, _rest = name.partition(".")
    having = [
        each.title
        for each in integrations.every()
        if any(field.argument_name == name for part in each.post_fields for field in part.fields)
    ]
    if having and group != "fields":
        return invalid(name, f"needs {' or '.join(having)}, and a type that it covers")
    writable = (each for each in fields.values() if not each.refusal and not each.is_read_only)
    names = [each.argument_name for each in writable if each.key != "status"]
    offered = ", ".join([each for each in names if each.startswith(f"{group}.")] or names)[:1000] or "none"
    problem = (
        "is not open to REST" if group == "fields" else f"a {item_type} has no {name.rpartition('.')[2][:60]}"
    )
    return invalid(name[:80], f"{problem}; it has: {offered}", "lit-content-get shows what it has.")


def _emptied(none: Any, old: Any, new: Any) -> Iterator[str]:
    """For each emptied value, its path inside the field."""
    if isinstance(old, dict) and isinstance(new, dict) and new:
        for name in new:
            yield from (f".{name}{inner}" for inner in _emptied(None, old.get(name), new[name]))
        return
    was_empty, is_empty = (_is_blank(each) or identical(each, none) for each in (old, new))
    if is_empty and not was_empty:
        yield ""


def _is_blank(value: Any) -> bool:
    return not value.strip() if isinstance(value, str) else value is None or value in ([], {})


def _empty_of(schema: Any) -> Any:
    if dig(schema, "type") == "integer" and (dig(schema, "minimum") or 0) <= 0:
        return 0
    return {"boolean": False, "array": []}.get(str(dig(schema, "type")), "")
