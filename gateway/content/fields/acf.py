"""Advanced Custom Fields, key by key. ACF reads empty values in forms that it refuses to take back."""

import re
from typing import Any

from gateway.common.errors import invalid
from gateway.common.jsonio import Json, as_dict, as_list, as_text, dicts_in, dig
from gateway.content import post_types, safe_markup
from gateway.content.fields.group import FieldGroup, Post, strings_in, text_form
from gateway.content.item import Item, within
from gateway.content.kind import Step
from gateway.content.text.forms import Form

ACF = "acf."
_MOST_CHOICES = 50
_DATE = re.compile(r"([0-9]{4})-?([0-9]{2})-?([0-9]{2})")


class Acf(FieldGroup):
    prefixes = (ACF,)
    _fields: Json = {}  # Each one's JSON schema, once anything has been read or planned.

    async def read(self, posts: list[Post]) -> None:
        if any(as_dict(post.reply.get("acf")) for post in posts):
            await self._load()
        for reply, state, _ in posts:
            for name, value in as_dict(reply.get("acf")).items():
                if not name.endswith("_source") or name in self._fields:  # Else it is a formatted copy.
                    state[ACF + name] = _as_held(value, as_dict(self._fields.get(name)))

    async def describe(self, item: Item, described: Json) -> None:
        if values := item.group(ACF):
            await self._load()
            described["fields"]["acf"] = values
            described.setdefault("field_types", {}).update(
                {ACF + name: _type_of(self._fields[name]) for name in values if name in self._fields}
            )

    def texts(self, item: Item) -> dict[str, Form]:
        return {
            ACF + name: text_form(value)
            for name, value in item.group(ACF).items()
            if any(strings_in(value))
            and not (_choices(field := as_dict(self._fields.get(name))) or _is_date(field))
        }

    async def plan(self, current: Item | None, arguments: Json) -> Json:
        fields = arguments["fields"]
        if not fields or (current and not current.group(ACF) and "acf" not in fields):
            return {}
        await self._load()
        held = current.group(ACF) if current else dict.fromkeys(self._fields)
        if not isinstance(wanted := fields.pop("acf", {}), dict):
            raise invalid("fields.acf", "must be an object")
        taken = current.group("meta.", "field.") if current else {}
        wanted = wanted | {
            name.removeprefix(ACF): fields.pop(name)
            for name in list(fields)
            if name.removeprefix(ACF) in held and name not in taken
        }
        if unknown := wanted.keys() - held.keys():
            offered = ", ".join(held)[:1000] or "none"
            raise invalid("fields.acf", f"{min(unknown)[:60]} is not open to REST; these are: {offered}")
        return {
            ACF + name: _planned(name, value, held[name], as_dict(self._fields.get(name)))
            for name, value in wanted.items()
        }

    async def check(self, step: Step) -> list[str]:
        if values := within(step.values, ACF):
            await safe_markup.check_fields_survive(step, list(strings_in(values)))
        return []

    async def prepare(self, values: Json) -> None:
        if within(values, ACF):
            await self._load()

    def add_to_body(self, current: Item | None, values: Json, body: Json) -> None:
        if not (changed := within(values, ACF)):
            return
        held = current.group(ACF) if current else dict.fromkeys(self._fields)
        # ACF refuses a write that leaves out a required field.
        required = {name: held[name] for name in held if dig(self._fields, name, "required") is True}
        sent = body["acf"] = {}
        for name, value in (required | changed).items():
            field = as_dict(self._fields.get(name))
            if value is None and "enum" in field and name not in required:
                # A radio button's schema has no empty value. Under another name ACF takes it.
                sent.setdefault("_acf_field_key_map", {})[f"_{name}"] = name
                name = f"_{name}"
            sent[name] = _as_sent(value, field)

    async def _load(self) -> None:
        self._fields = as_dict(dig(await post_types.schema(self.client, self.post_type), "acf", "properties"))


def _as_held(value: Any, field: Json) -> Any:
    """One spelling of empty for each type, whether the field was never filled or has been emptied."""
    if isinstance(value, dict) and value:
        return {key: _as_held(each, _part(field, key)) for key, each in value.items()}
    if isinstance(value, list) and value:
        return [_as_held(each, as_dict(field.get("items"))) for each in value]
    if value or type(value) in (int, float):
        return value
    types = _types(field)
    if types == ["boolean"] or (not field and value is False):
        return False
    return "" if types == ["string"] and not (_choices(field) or _is_date(field)) else None


def _as_sent(value: Any, field: Json) -> Any:
    if isinstance(value, dict):
        return {
            key: _as_sent(each, _part(field, key))
            for key, each in value.items()
            if each is not None or "enum" not in _part(field, key)
        }
    if isinstance(value, list):
        return [_as_sent(each, as_dict(field.get("items"))) for each in value]
    if value == "" and "format" in field:
        return None
    # ACF strips one level of backslashes.
    return value.replace("\\", "\\\\") if isinstance(value, str) else value


def _planned(name: str, value: Any, held: Any, field: Json) -> Any:
    if isinstance(value, dict) and isinstance(held, dict):
        if unknown := value.keys() - held.keys() - as_dict(field.get("properties")).keys():
            raise invalid(
                f"fields.acf.{name}", f"has no {min(unknown)[:60]}; it has: {', '.join(held)[:1000]}"
            )
        return held | {
            key: _planned(f"{name}.{key}", each, held.get(key), _part(field, key))
            for key, each in value.items()
        }
    value = _as_held(value, field)
    if value in (None, "") and field.get("required") is True:
        raise invalid(f"fields.acf.{name}", "is required, and cannot be emptied")
    if value and _is_date(field):  # ACF stores any text, and then sorts and filters wrongly.
        if not (day := _DATE.fullmatch(str(value))):
            raise invalid(f"fields.acf.{name}", "must be a day, such as 2027-03-22")
        return "".join(day.groups())
    return value


def _type_of(field: Json) -> Json:
    choices = _choices(field)
    is_list = field.get("maxItems") != 1 and "array" in _types(field)
    kind = "date" if _is_date(field) else field.get("format") or "".join(_types(field)[:1])
    described = {
        "type": "array" if is_list else kind,
        "choices": choices[:_MOST_CHOICES],
        "more_choices": len(choices[_MOST_CHOICES:]),
        "required": field.get("required") is True,
    }
    return {key: value for key, value in described.items() if value}


def _part(field: Json, key: str) -> Json:
    """Of a group or a repeater's row, or of any layout of flexible content."""
    found = (dig(each, "properties", key) for each in [field, *dicts_in(field.get("oneOf"))])
    return as_dict(next(filter(None, found), None))


def _types(field: Json) -> list[str]:
    return [as_text(each) for each in as_list(field.get("type")) or [field.get("type")] if each != "null"]


def _choices(field: Json) -> list[Any]:
    return as_list(field.get("enum") or dig(field, "items", "enum"))


def _is_date(field: Json) -> bool:
    return "`Ymd`" in as_text(field.get("description"))
