"""The values that a new post takes over from another."""

from gateway.common.jsonio import Json
from gateway.common.messages import Message, first_of
from gateway.content import names
from gateway.content.fields import Field, Fields
from gateway.content.item import Item

_OF_THE_ORIGINAL = ("status", "slug", "date", "author", "sticky")
_MOST_NAMED = 10


def field_names(source: Item) -> list[str]:
    """As a call would give them under `fields`."""
    paths = (source.fields[key].in_tools for key in source.chosen)
    return list(dict.fromkeys(str(path[1]) for path in paths if path[0] == "fields"))


def values_of(source: Item, offered: Fields) -> tuple[Json, list[str]]:
    """The values, and warnings. `offered` are the fields of a new post."""
    wanted = {key: value for key, value in source.chosen.items() if _is_copied(source.fields[key])}
    values = {key: value for key, value in wanted.items() if key in offered and not offered[key].refusal}
    warnings: list[str] = []
    if left := [names.of_argument(source.fields[key]) for key in wanted if key not in values]:
        fields = first_of(list(left), _MOST_NAMED, ", ")
        warnings.append(Message("Not copied, since a new item does not take it: {fields}.", fields=fields))
    if source.facts.get("reply", {}).get("password"):
        warnings.append(Message("The original is protected by a password, and the copy is not."))
    return values, warnings


def _is_copied(field: Field) -> bool:
    """Search engines should not get two pages under one title and description."""
    is_its_own = field.key in _OF_THE_ORIGINAL or field.in_tools[0] == "seo"
    return field.is_copied and not is_its_own and not field.is_read_only
