"""Fields that are paths into a stored value. The companion gives such a value as nested objects, lists too."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

from gateway.common.jsonio import Json, dig
from gateway.content.fields import FIELD, Field, Fields, as_words
from gateway.content.value_types import Flag, Given, Integer, Markup, Text, Type
from gateway.markup import tree
from gateway.markup.values import Role, usual_role

Path = tuple[str, ...]


class Setting(Text):
    """A text that is not for reading, such as a font's name. Find reports a match in it, and replace leaves it."""

    def same(self, sent: Any, stored: Any) -> bool:
        return bool(sent == stored)

    def searched_as(self, value: Any) -> None:
        return None


class MetaText(Text):
    """None while the post lacks the key, so that undo removes the key again."""

    async def parse(self, value: Any, given: Given) -> Any:
        text = await super().parse(value, given)
        return None if not text and given.item and given.held is None else text


class Scattered(Type, ABC):
    """The type of a closed field whose value stands in several leaves."""

    @abstractmethod
    def edits(self, stored: Json, value: Any) -> list[Json]:
        """Each is an `edit`. `stored` is what the companion gave of the item."""


def edit(path: Path, old: Any, new: Any) -> Json:
    """None stands for a key that is not there."""
    return {"path": list(path), "from": old, "to": new}


def edits_for(fields: Fields, stored: Json, values: Json) -> list[Json]:
    """The edits that write those of the values whose fields are closed."""
    edits = []
    for key, value in values.items():
        field = fields[key]
        if isinstance(field.type, Scattered):
            edits += field.type.edits(stored, value)
        elif field.closed:
            sent = None if value is None else field.type.sent(value)
            edits.append(edit(field.closed, dig(stored, *field.closed), sent))
    return edits


def leaves(node: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Each value with its path. None is left out, since it stands for a key that is not there."""
    return ((inner, value) for inner, value in tree.leaves(node, path).items() if value is not None)


def with_leaf(node: Any, path: Path, value: Any) -> Any:
    return node | {path[0]: with_leaf(node[path[0]], path[1:], value)} if path else value


def field_at(named: Path, path: Path, value_type: Type, label: str = "", **more: Any) -> Field:
    """Tools give it as `named` below `fields`. `path` is where the companion has it."""
    steps = [each.replace("%", "%25").replace(".", "%2E") for each in named]
    label = label or ", ".join(map(as_words, named))
    return Field(
        FIELD + ".".join(steps), value_type, label, place=(), argument=("fields", *steps), closed=path, **more
    )


def likely_type(path: Path, value: Any) -> Type:
    """Nothing declares it, so it is judged by the words in its name and by what it holds."""
    if not isinstance(value, str):
        return Flag() if isinstance(value, bool) else Integer()
    names = [each for each in path if not each.isdecimal()] or [""]
    role = usual_role(names, value, is_typed=" " in value.strip())
    return Markup() if role is Role.HTML else Setting() if role is Role.OTHER else Text()
