"""Pods fields: top-level keys without a schema, which read differently from how they are written."""

import re
from decimal import Decimal
from typing import Any

from gateway.common.errors import invalid
from gateway.common.jsonio import Json, as_dict, as_text, dicts_in, dig
from gateway.content import amounts, post_types
from gateway.content.item import Item, within
from gateway.content.kind import Step
from gateway.content.posts.custom_fields import FIELD
from gateway.content.posts.post_fields import FieldGroup, Post
from gateway.integrations.pods import numbers as pods_numbers
from gateway.wordpress import facts
from gateway.wordpress.client import SiteClient

# Only administrators may read which keys are Pods'. For the others, these are known not to be.
_COMPUTED = re.compile(r"(yoast_head|jetpack|uagb_|rttpg_|aioseo_|spectra_|featured_image_|author_info).*")
_NUMBER = re.compile(r"-?[0-9]{1,30}(\.[0-9]{1,30})?")
_NO_DATE = ("0000-00-00", "0000-00-00 00:00:00")
_MOST_CHOICES = 50


class Pods(FieldGroup):
    """It adds to the keys of CustomFields, which sends them."""

    prefixes = ()
    _spelled: Json = {}  # The numbers of the write that is being prepared, as their fields take them.

    async def read(self, posts: list[Post]) -> None:
        names = await self._of_pods({key for post in posts for key in post.reply})
        for reply, state, _ in posts:
            state |= {FIELD + name: _as_held(reply[name]) for name in reply if name in names}

    async def describe(self, item: Item, described: Json) -> None:
        if names := await self._of_pods(set(item.group(FIELD))):
            defined = await self._definitions()
            if types := {name: _type_of(defined[name]) for name in defined if name in names}:
                described.setdefault("field_types", {}).update(types)

    def same(self, key: str, sent: Any, stored: Any) -> bool:
        if not key.startswith(FIELD):
            return False
        if sent in ("", False) and stored == "0":  # A yes/no field.
            return True
        if isinstance(stored, list) and not isinstance(sent, list):  # A choice or a relationship.
            return [str(each) for each in stored] == [str(sent)]
        number = _number(str(sent))
        return number is not None and bool(_NUMBER.fullmatch(str(stored))) and number == Decimal(str(stored))

    async def plan(self, current: Item | None, arguments: Json) -> Json:
        fields = arguments["fields"]
        held = current.group(FIELD) if current else {}
        names = await self._of_pods(fields.keys() & held.keys() if current else set(fields))
        defined = await self._definitions() if names else {}
        return {
            FIELD + name: _planned(name, fields.pop(name), held.get(name), as_dict(defined.get(name)))
            for name in sorted(names)
        }

    async def check(self, step: Step) -> list[str]:
        for name in await self._changed_by(step.values):
            field, value = as_dict((await self._definitions()).get(name)), step.values[FIELD + name]
            if field.get("type") in pods_numbers.TYPES:
                pods_numbers.check_fits(name, value, field)
            elif not field and step.undoes is None and pods_numbers.has_separator(value):
                raise pods_numbers.unknown_format(name)
            # Undo has to write the present value again.
            if not field and any(map(pods_numbers.decimals_of, (value, step.before.get(FIELD + name)))):
                raise pods_numbers.unknown_format(name)
        await self.prepare(step.values)
        return []

    async def reaches_visitors(self, step: Step) -> bool:
        """A relationship may be two-way, and a file is attached to the draft, which closes its record."""
        for name in await self._changed_by(step.values):
            if field := as_dict((await self._definitions()).get(name)):
                is_related = field.get("type") in ("pick", "file") and not _choices(field)
            else:  # Pods takes a related item's slug too, so only a text that is there already is known for one.
                held = step.before.get(FIELD + name)
                is_related = not (isinstance(held, str) and held) or held.isdecimal()
            if is_related:
                return True
        return False

    async def prepare(self, values: Json) -> None:
        self._spelled = {}
        for name in await self._changed_by(values):
            field, value = as_dict((await self._definitions()).get(name)), values[FIELD + name]
            if not field or field.get("type") in pods_numbers.TYPES:
                needs_one = field and pods_numbers.decimals_of(value)
                separator = await pods_numbers.separator_of(self.client, name, field) if needs_one else "."
                self._spelled[name] = pods_numbers.spelled(value, separator)

    def add_to_body(self, current: Item | None, values: Json, body: Json) -> None:
        body |= self._spelled

    async def _changed_by(self, values: Json) -> set[str]:
        return await self._of_pods(set(within(values, FIELD)))

    async def _of_pods(self, keys: set[str]) -> set[str]:
        keys = {key for key in post_types.added_keys(self.post_type, keys) if not _COMPUTED.fullmatch(key)}
        if not keys or facts.PODS not in await self.client.components():
            return set()
        schema = await post_types.schema(self.client, self.post_type)
        keys -= {*schema, *as_dict(dig(schema, "meta", "properties"))}
        defined = await self._definitions() if keys else {}
        return keys & defined.keys() if defined else keys

    async def _definitions(self) -> Json:
        """Empty for a role that may not read them."""

        async def load(client: SiteClient) -> Json:
            route = f"pods/v1/pods/{self.post_type.slug}"
            pod = await facts.get_if_allowed(client.rest, route, {"include_fields": "1"})
            return {as_text(each.get("name")): each for each in dicts_in(dig(pod, "pod", "fields"))}

        return await self.client.cached(f"pods {self.post_type.slug}", load)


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


def _planned(name: str, value: Any, held: Any, field: Json) -> Any:
    if value is None or value in ("", []):
        return ""  # Pods ignores null.
    is_decimal = "." in str(held) and _NUMBER.fullmatch(str(held)) and "," in str(value)
    if isinstance(value, str) and (field["type"] in pods_numbers.TYPES if "type" in field else is_decimal):
        if (amount := amounts.read(value.removeprefix("-"))) is None:
            raise invalid(f"fields.{name}", "is not clearly one number", "Write it as 1234.50.")
        return "-" * value.startswith("-") + amount
    choices = _choices(field)
    if choices and not {str(each) for each in (value if isinstance(value, list) else [value])} <= set(
        choices
    ):
        raise invalid(f"fields.{name}", f"must be among: {', '.join(choices)[:1000]}")
    return value


def _number(typed: str) -> Decimal | None:
    amount = typed if _NUMBER.fullmatch(typed) else amounts.read(typed)
    return Decimal(amount) if amount else None


def _type_of(field: Json) -> Json:
    choices = _choices(field)[:_MOST_CHOICES]
    return {"type": as_text(field.get("type"))} | ({"choices": choices} if choices else {})


def _choices(field: Json) -> list[str]:
    lines = (
        as_text(field.get("pick_custom")).splitlines() if field.get("pick_object") == "custom-simple" else []
    )
    return [choice for line in lines if (choice := line.partition("|")[0].strip())]
