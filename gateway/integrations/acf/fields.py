"""Advanced Custom Fields, key by key. ACF reads empty values in forms that it refuses to take back."""

import re
from collections.abc import Iterator
from typing import Any

from gateway.common.errors import invalid
from gateway.common.jsonio import Json, as_dict, as_list, as_text, dicts_in, dig
from gateway.content import paging, post_types, safe_markup
from gateway.content.item import Item, within
from gateway.content.kind import Step
from gateway.content.posts.post_fields import FieldGroup, Post, strings_in, text_form
from gateway.markup.forms import Form

ACF = "acf."
# Some sites format values by default, and a formatted one would be stored with its shortcodes expanded.
AS_STORED = {"acf_format": "light"}
_MOST_CHOICES = 50
_MOST_RELATED = 2000
_DATE = re.compile(r"([0-9]{4})-?([0-9]{2})-?([0-9]{2})")


class Acf(FieldGroup):
    prefixes = (ACF,)
    _of_type: Json = {}  # The schema of each field that the whole post type has, once it is loaded.

    async def read(self, posts: list[Post]) -> None:
        by_names: dict[tuple[str, ...], Json] = {}
        for reply, state, known in posts:
            values = as_dict(reply.get("acf"))
            names = tuple(name for name, value in values.items() if not _is_formatted_copy(name, value))
            if names and names not in by_names:
                by_names[names] = await self._schemas(reply["id"], names)
            fields = known["acf"] = by_names.get(names, {})
            state |= {ACF + name: _as_held(values[name], fields[name]) for name in names}

    async def describe(self, item: Item, described: Json) -> None:
        if values := item.group(ACF):
            described["fields"]["acf"] = values
            types = {ACF + name: _type_of(field) for name, field in item.facts["acf"].items()}
            described.setdefault("field_types", {}).update(types)

    def texts(self, item: Item) -> dict[str, Form]:
        return {
            ACF + name: text_form(item.state[ACF + name])
            for name, field in item.facts["acf"].items()
            if any(strings_in(item.state[ACF + name])) and not (_choices(field) or _is_date(field))
        }

    async def plan(self, current: Item | None, arguments: Json) -> Json:
        given = arguments["fields"]
        if not given:
            return {}
        fields = current.facts["acf"] if current else await self._load()
        held, taken = (current.group(ACF), current.group("meta.", "field.")) if current else ({}, {})
        if not isinstance(wanted := given.pop("acf", {}), dict):
            raise invalid("fields.acf", "must be an object")
        wanted = wanted | {
            name.removeprefix(ACF): given.pop(name)
            for name in list(given)
            if name.removeprefix(ACF) in fields and name not in taken
        }
        if unknown := wanted.keys() - fields.keys():
            offered = ", ".join(fields)[:1000] or "none"
            raise invalid("fields.acf", f"{min(unknown)[:60]} is not open to REST; these are: {offered}")
        return {
            ACF + name: _planned(name, value, held.get(name), fields[name]) for name, value in wanted.items()
        }

    async def check(self, step: Step) -> list[str]:
        if values := within(step.values, ACF):
            await safe_markup.check_fields_survive(step, list(strings_in(values)))
        return []

    async def reaches_visitors(self, step: Step) -> bool:
        """REST does not tell which relationships are two-way, so each counts as such."""
        changed = within(step.values, ACF)
        fields = step.current.facts["acf"] if step.current else await self._load() if changed else {}
        for name, field in fields.items():
            held = step.before.get(ACF + name)
            # A required field is sent along with any other.
            if name in changed or (changed and field.get("required") is True):
                sent = changed.get(name, held)
                if set(_ids_in(sent, field, is_list=True)) != set(_ids_in(held, field, is_list=True)):
                    return True
                if await self._has_unattached_file([*_ids_in(sent, field, is_list=False)]):
                    return True
        return step.current is not None and await self._is_related_to(step.current)

    async def prepare(self, values: Json) -> None:
        if within(values, ACF):
            await self._load()

    def add_to_body(self, current: Item | None, values: Json, body: Json) -> None:
        if not (changed := within(values, ACF)):
            return
        fields, held = (current.facts["acf"], current.group(ACF)) if current else (self._of_type, {})
        # ACF refuses a write that leaves out a required field.
        required = {name: held.get(name) for name, field in fields.items() if field.get("required") is True}
        sent = body["acf"] = {}
        for name, value in (required | changed).items():
            field = fields.get(name, {})
            if value is None and "enum" in field and name not in required:
                # A radio button's schema has no empty value. Under another name ACF takes it.
                sent.setdefault("_acf_field_key_map", {})[f"_{name}"] = name
                name = f"_{name}"
            sent[name] = _as_sent(value, field)

    async def _has_unattached_file(self, ids: list[int]) -> bool:
        """ACF attaches such a file to the draft, which closes its page and its record to visitors."""
        media = paging.Collection(self.client.rest, "wp/v2/media", {"_fields": "id,post"})
        return any(not file.get("post") for file in await media.these(ids))

    async def _is_related_to(self, draft: Item) -> bool:
        """A theme shows the items of a published post's relationship whatever their status."""
        if "acf" not in draft.facts["reply"]:
            return False
        for post_type in (await post_types.registry(self.client)).types.values():
            fields = _fields_in(await post_types.schema(self.client, post_type))
            if not any(map(_holds_relationship, fields.values())):
                continue
            query = AS_STORED | {"_fields": "id,acf"}
            published = await paging.Collection(self.client.rest, post_type.route, query).all(_MOST_RELATED)
            whole = {"properties": fields}
            related = {each for post in published.replies for each in _ids_in(post.get("acf"), whole, True)}
            if published.gap or draft.id in related:
                return True
        return False

    async def _load(self) -> Json:
        self._of_type = _fields_in(await post_types.schema(self.client, self.post_type))
        return self._of_type

    async def _schemas(self, post_id: int, names: tuple[str, ...]) -> Json:
        """A group for one page or one template is only in the schema of such an item."""
        fields = await self._load()
        if set(names) - fields.keys():
            fields = _fields_in(await post_types.schema_at(self.client, f"{self.post_type.route}/{post_id}"))
        return {name: fields.get(name, {}) for name in names}


def _fields_in(schema: Json) -> Json:
    return {name: as_dict(field) for name, field in as_dict(dig(schema, "acf", "properties")).items()}


def _is_formatted_copy(name: str, value: Any) -> bool:
    """Secure Custom Fields adds one beside each field."""
    return name.endswith("_source") and isinstance(value, dict) and "formatted_value" in value


def _ids_in(value: Any, field: Json, is_list: bool) -> Iterator[int]:
    """The ids in its relationships and galleries, or else in its single pictures and files."""
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _ids_in(each, _part(field, key), is_list)
    elif "integer" in _types(as_dict(field.get("items")) or field):
        ids = value if isinstance(value, list) else [value]
        if ("array" in _types(field)) == is_list:
            yield from (int(each) for each in ids if str(each).isdecimal())
    elif isinstance(value, list):
        for each in value:
            yield from _ids_in(each, as_dict(field.get("items")), is_list)


def _holds_relationship(field: Json) -> bool:
    rows = as_dict(field.get("items"))
    inner = [
        *as_dict(field.get("properties")).values(),
        *dicts_in(field.get("oneOf")),
        *([rows] if rows else []),
    ]
    return "integer" in _types(rows) or any(_holds_relationship(as_dict(each)) for each in inner)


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
        for key, each in value.items():
            if each in (None, "") and held.get(key) and "enum" in _part(field, key):
                raise invalid(f"fields.acf.{name}.{key}", "can be emptied only in wp-admin")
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
