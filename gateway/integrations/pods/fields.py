"""Pods fields: top-level keys without a schema, which read differently from how they are written."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from gateway.integrations.pods import numbers
from gateway.sdk import (
    FIELD,
    MOST_CHOICES,
    Data,
    Field,
    Given,
    Item,
    Json,
    ListOf,
    Picture,
    Post,
    PostFields,
    Reference,
    SiteClient,
    SiteError,
    Step,
    amounts,
    as_dict,
    as_text,
    dicts_in,
    dig,
    get_if_allowed,
    invalid,
    post_types,
    printable,
    within,
)

# Only administrators may read which keys are Pods'. For the others, these are known not to be.
_COMPUTED = re.compile(
    r"(acf$|yoast_head|jetpack|uagb_|rttpg_|aioseo_|spectra_|featured_image_|author_info).*"
)
_NUMBER = re.compile(r"-?[0-9]{1,30}(\.[0-9]{1,30})?")
_SHOWN_AS = {
    "boolean": "boolean",
    "date": "date",
    "datetime": "date-time",
    "currency": "money",
    "file": "picture",
    "pick": "id",
}
_NO_POD = b"rest-object-not-found"
_NO_DATE = ("0000-00-00", "0000-00-00 00:00:00")


@dataclass(frozen=True)
class _Value(Data):
    """The value of a field with this definition. That is empty for a role that may not read it."""

    definition: Json

    def read(self, stored: Any) -> Any:
        return _as_held(stored)

    async def parse(self, value: Any, given: Given) -> Any:
        return _parsed(given.argument, value, given.held, self.definition)

    def same(self, sent: Any, stored: Any) -> bool:
        if super().same(sent, stored):
            return True
        if sent in ("", False) and stored == "0":  # A yes/no field stores its no as 0.
            return True
        # A choice or a relationship reads as a list.
        if isinstance(stored, list) and not isinstance(sent, list):
            return [str(each) for each in stored] == [str(sent)]
        number = _number(str(sent))
        return number is not None and bool(_NUMBER.fullmatch(str(stored))) and number == Decimal(str(stored))

    async def shown(self, client: SiteClient, value: Any) -> Any:
        route = await self._related_route(client)
        if not route and self.definition.get("type") != "file":
            return value
        entry = Reference(route) if route else Picture()
        return await (ListOf(entry) if isinstance(value, list) else entry).shown(client, value)

    def for_pages(self) -> Json:
        if choices := _choices(self.definition):
            return {"choices": choices}
        return {"type": _SHOWN_AS.get(as_text(self.definition.get("type")), "")}

    async def _related_route(self, client: SiteClient) -> str:
        if self.definition.get("type") != "pick":
            return ""
        registry, name = await post_types.registry(client), as_text(self.definition.get("pick_val"))
        match self.definition.get("pick_object"):
            case "user":
                return "wp/v2/users"
            case "post_type" if name in registry.types:
                return registry.types[name].route
            case "taxonomy" if name in registry.taxonomies:
                return registry.taxonomies[name].route
        return ""

    def described(self) -> Json:
        return _type_of(self.definition) if self.definition else {}


class PodFields(PostFields):
    async def read(self, posts: list[Post]) -> None:
        defined = await self._definitions_of({key for post in posts for key in post.reply})
        for post in posts:
            for name in (name for name in post.reply if name in defined):
                post.take(_field(name, defined[name], _as_held(post.reply[name])))

    async def fields_of_new(self, names: Sequence[str]) -> list[Field]:
        return [_field(name, each, None) for name, each in (await self._definitions_of(set(names))).items()]

    async def check(self, step: Step) -> list[str]:
        for name, field in (await self._definitions_of(set(within(step.values, FIELD)))).items():
            value = step.values[FIELD + name]
            if field.get("type") in numbers.TYPES:
                numbers.check_fits(name, value, field)
            elif not field and step.undoes is None and numbers.has_separator(value):
                raise numbers.unknown_format(name)
            # The present value counts too, because undo has to write it again.
            if not field and any(map(numbers.decimals_of, (value, step.before.get(FIELD + name)))):
                raise numbers.unknown_format(name)
        await self.complete({}, step.current, step.values)  # It refuses a number that it cannot spell.
        return []

    async def complete(self, body: Json, current: Item | None, values: Json) -> None:
        for name, field in (await self._definitions_of(set(within(values, FIELD)))).items():
            if not field or field.get("type") in numbers.TYPES:
                needs_one = field and numbers.decimals_of(values[FIELD + name])
                separator = await numbers.separator_of(self.client, name, field) if needs_one else "."
                body[name] = numbers.spelled(values[FIELD + name], separator)

    async def _definitions_of(self, keys: set[str]) -> dict[str, Json]:
        """The definitions of those of a post's top-level keys that are Pods' fields."""
        keys = {key for key in post_types.added_keys(self.post_type, keys) if not _COMPUTED.fullmatch(key)}
        if not keys:
            return {}
        schema = await post_types.schema(self.client, self.post_type)
        keys -= {*schema, *as_dict(dig(schema, "meta", "properties"))}
        if not keys:
            return {}
        is_pod, defined = await self.client.cached(f"pods {self.post_type.slug}", self._load)
        return {
            key: defined.get(key, {}) for key in sorted(keys) if key in defined or (is_pod and not defined)
        }

    async def _load(self, client: SiteClient) -> tuple[bool, dict[str, Json]]:
        """Whether the type may be a pod, and its fields. A role that may not read them gets none."""
        route, query = f"pods/v1/pods/{self.post_type.slug}", {"include_fields": "1"}
        try:
            pod = await get_if_allowed(client.rest, route, query)
        except SiteError as error:  # Pods answers with 500 for a type that is no pod.
            if (
                error.cause == "server_error"
                and _NO_POD in (await client.rest.send("GET", route, query)).body
            ):
                return False, {}
            raise
        return True, {as_text(each.get("name")): each for each in dicts_in(dig(pod, "pod", "fields"))}


def _field(name: str, definition: Json, held: Any) -> Field:
    """A relationship reaches other items, as it may be two-way. So does a file, which Pods attaches."""
    if definition:
        is_related = definition.get("type") in ("pick", "file") and not _choices(definition)
    else:  # Pods takes a related item's slug too, so only a text that is there already is known for one.
        is_related = not (isinstance(held, str) and held) or held.isdecimal()
    label = printable(as_text(definition.get("label")), 80)
    return Field(FIELD + name, _Value(definition), label, reaches_others=is_related)


def _as_held(value: Any) -> Any:
    """A related item or file comes whole, and changes whenever that item does. It is written as its id."""
    if isinstance(value, list):
        return [_as_held(each) for each in value] or ""
    if isinstance(value, dict):
        if value.keys() == {"value", "rendered"}:
            return _as_held(value["value"])
        found = str(next((value[key] for key in ("id", "ID", "term_id") if key in value), ""))
        return int(found) if found.isdecimal() else value
    return "" if value is None or value is False or value in _NO_DATE else value


def _parsed(name: str, value: Any, held: Any, field: Json) -> Any:
    if value is None or value in ("", []):
        return ""  # Pods ignores null.
    is_decimal = "." in str(held) and _NUMBER.fullmatch(str(held)) and "," in str(value)
    if isinstance(value, str) and (field["type"] in numbers.TYPES if "type" in field else is_decimal):
        if (amount := amounts.read(value.removeprefix("-"))) is None:
            raise invalid(name, "is not clearly one number", "Write it as 1234.50.")
        return "-" * value.startswith("-") + amount
    choices = _choices(field)
    chosen = {str(each) for each in (value if isinstance(value, list) else [value])}
    if choices and not chosen <= choices.keys():
        raise invalid(name, f"must be among: {', '.join(choices)[:1000]}")
    return value


def _number(typed: str) -> Decimal | None:
    amount = typed if _NUMBER.fullmatch(typed) else amounts.read(typed)
    return Decimal(amount) if amount else None


def _type_of(field: Json) -> Json:
    choices = list(_choices(field))[:MOST_CHOICES]
    return {"type": as_text(field.get("type"))} | ({"choices": choices} if choices else {})


def _choices(field: Json) -> dict[str, str]:
    """The label of each value."""
    lines = (
        as_text(field.get("pick_custom")).splitlines() if field.get("pick_object") == "custom-simple" else []
    )
    pairs = ([part.strip() for part in line.partition("|")] for line in lines)
    return {value: label or value for value, _bar, label in pairs if value}
