"""A field's declaration. Reading, writing, validating, finding, comparing and showing a value all follow from it."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import pairwise
from typing import Any

from gateway.common.errors import GatewayError
from gateway.common.jsonio import Json, as_dict, dig
from gateway.content.value_types import Layout, Type
from gateway.markup.forms import Form

META, FIELD = "meta.", "field."
Path = tuple[str | int, ...]  # A number stands for the entry of a list that has this `id`.


@dataclass(frozen=True, eq=False)
class Field:
    """`key` names it in stored changes, so it must never change.

    It is one of the tools' own arguments, such as `title`, or has a prefix. Tools show `field.NAME` and
    `meta.NAME` as `fields.NAME`. In the site's JSON the first is `NAME`, and the second `NAME` inside `meta`.
    """

    key: str
    type: Type
    label: str = ""  # Made from its name if it is left out.
    _: KW_ONLY
    of: str = ""  # The part of the item that it belongs to, such as a variation's name.
    # Where it stands in the site's JSON, if its key does not say so. Empty where its owner has routes for it.
    place: str | tuple[str, ...] | None = None
    # Where it stands in a tool's arguments and replies, if its key does not say so.
    argument: Path | None = None
    aliases: Sequence[str] = ()  # Further arguments that mean it, unless another field has that argument.
    rule: str | None = None  # A policy rule that writing it needs.
    barred_by: str | None = None  # An ability whose denial bars writing it too.
    changes_too: Sequence[str] = ()  # The keys that the site may change by itself when it is written.
    reaches_others: bool = False  # Writing it can show through other items, even on a draft.
    none: Any = None  # A value such as 0 or False that empties it.
    defaults: Sequence[Any] = ()  # Values that nobody has chosen. Replies, pages and copies leave them out.
    is_copied: bool = True  # Whether `copy_of` takes it over.
    # Where the companion has it, if only that reaches it. Empty where its owner writes it there.
    closed: tuple[str, ...] | None = None
    is_read_only: bool = False
    is_write_only: bool = False  # A new item takes it, and the site never gives it back.
    refusal: GatewayError | None = None  # Why this item or account does not have it.
    is_internal: bool = False  # Find leaves it out, and so does lit-content-get while it is empty.
    is_read_exactly: bool = True  # If not, it is written beside other values even when it seems unchanged.
    # The site works it out from others, at a request for each item. So lists leave it out, and so does `rev`.
    is_computed: bool = False

    @functools.cached_property
    def in_rest(self) -> tuple[str, ...]:
        if self.place is not None:
            return (self.place,) if isinstance(self.place, str) else self.place
        return (
            (self.key.removeprefix(FIELD),) if self.key.startswith(FIELD) else tuple(self.key.split(".", 1))
        )

    @functools.cached_property
    def in_tools(self) -> Path:
        return self.argument or tuple(name_of(self.key).split(".", 1))

    @functools.cached_property
    def argument_name(self) -> str:
        return ".".join(map(str, self.in_tools))

    @property
    def is_standard(self) -> bool:
        """Whether it is one of the values that WordPress's items have in common."""
        return "." not in self.key

    def is_in(self, reply: Json) -> bool:
        return bool(self.in_rest) and self.in_rest[-1] in as_dict(dig(reply, *self.in_rest[:-1]))

    def read(self, reply: Json) -> Any:
        return self.type.read(dig(reply, *self.in_rest))

    def for_pages(self) -> Json:
        """What a change stores of it, so that it can be shown without asking the site."""
        label = self.label or as_words(str(self.in_tools[-1]))
        declared: Json = {
            "label": label,
            "of": self.of,
            "form": self.type.form.value,
            "type": "",
            "choices": {},
        }
        return declared | self.type.for_pages() | ({} if self.closed is None else {"is_closed": True})


class Fields(dict[str, Field]):
    """By key. A key that nobody declared, such as one that an item has lost, is a value of no known type."""

    @classmethod
    def of(cls, fields: Iterable[Field]) -> "Fields":
        return cls((field.key, field) for field in fields)

    def __missing__(self, key: str) -> Field:
        return Field(key, Type())

    def read(self, reply: Json) -> Json:
        return {key: field.read(reply) for key, field in self.items() if field.is_in(reply)}

    def body(self, values: Json) -> Json:
        """The request that writes those of the values that have a place."""
        body: Json = {}
        for key, value in values.items():
            if place := self[key].in_rest:
                _holder(body, place)[place[-1]] = self[key].type.sent(value)
        return body

    def texts(self, state: Json) -> dict[str, Form]:
        """The keys that find and replace cover."""
        forms = {key: self[key].type.searched_as(value) for key, value in state.items()}
        return {
            key: form
            for key, form in forms.items()
            if form and not self[key].is_read_only and (form is Form.JSON or not self[key].is_internal)
        }

    @property
    def layout(self) -> Field | None:
        """The builder's data that visitors get in place of the content."""
        return next(
            (each for each in self.values() if isinstance(each.type, Layout) and each.type.is_shown), None
        )

    def without_lone_copy(self, values: Json) -> Json:
        """Of a builder's page, visitors do not get the content, so it changes only along with the layout."""
        is_lone = self.layout is not None and self.layout.key not in values
        return {key: each for key, each in values.items() if key != "content" or not is_lone}

    def described(self, state: Json) -> Json:
        """The values as tools take them, with the `field_types` of those under `fields`."""
        described: Json = {"fields": {}}
        types = {}
        for key, value in state.items():
            field = self[key]
            if field.is_internal and not value:
                continue
            path = field.in_tools
            _holder(described, path, field.of)[str(path[-1])] = value
            if path[0] == "fields" and (entry := field.type.described()):
                is_in_list = any(isinstance(each, int) for each in path)
                types[str(path[-1]) if is_in_list else field.argument_name.removeprefix("fields.")] = entry
            if isinstance(field.type, Layout):
                described.setdefault("on_request", []).append(path[-1])
            if value in field.defaults:
                described.setdefault("unset", []).append(path[-1])
        return described | ({"field_types": types} if types else {})


def name_of(key: str) -> str:
    """As diffs, matches and messages call it."""
    return f"fields.{key.partition('.')[2]}" if key.startswith((META, FIELD)) else key


def as_words(key: str) -> str:
    """For a name that nobody has given a label: `opening_hours` becomes "Opening hours"."""
    words = " ".join(key.replace("_", " ").replace("-", " ").split())
    return words[:1].upper() + words[1:]


def _holder(root: Json, path: Path, name: str = "") -> Json:
    """The object that holds the path's last key. It is made if need be."""
    holder: Any = root
    for step, following in pairwise(path):
        if isinstance(step, str):
            holder = holder.setdefault(step, [] if isinstance(following, int) else {})
            continue
        if not holder or holder[-1]["id"] != step:
            holder.append({"id": step, "name": name})
        holder = holder[-1]
    return as_dict(holder)
