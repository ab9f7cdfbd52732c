"""Advanced Custom Fields, key by key. ACF reads empty values in forms that it refuses to take back."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from gateway.integrations.acf import related
from gateway.sdk import (
    MOST_CHOICES,
    Collection,
    Data,
    Field,
    Form,
    Given,
    Item,
    Json,
    ListOf,
    Picture,
    Post,
    PostFields,
    SiteClient,
    Step,
    as_dict,
    as_list,
    as_text,
    dicts_in,
    dig,
    invalid,
    post_types,
    safe_markup,
    strings,
    within,
)

ACF = "acf."
_MOST_RELATED = 2000
_DATE = re.compile(r"([0-9]{4})-?([0-9]{2})-?([0-9]{2})")


@dataclass(frozen=True)
class _Value(Data):
    """Of a field with this JSON schema, which the posts under `route` have."""

    schema: Json
    route: str
    field_name: str

    def read(self, stored: Any) -> Any:
        return _as_held(stored, self.schema)

    def sent(self, value: Any) -> Any:
        return _as_sent(value, self.schema)

    async def parse(self, value: Any, given: Given) -> Any:
        return _planned(given.argument, value, given.held, self.schema)

    def searched_as(self, value: Any) -> Form | None:
        is_text = any(strings(value)) and not (_choices(self.schema) or _is_date(self.schema))
        return super().searched_as(value) if is_text else None

    async def shown(self, client: SiteClient, value: Any) -> Any:
        if _is_relationship(self.schema):
            return await related.named(client, self.route, self.field_name, value)
        if not _holds_files(self.schema):
            return value
        return await (ListOf(Picture()) if isinstance(value, list) else Picture()).shown(client, value)

    def for_pages(self) -> Json:
        if _is_relationship(self.schema):
            return {"type": "id"}
        return {"type": "picture" if _holds_files(self.schema) else "date" if _is_date(self.schema) else ""}

    def described(self) -> Json:
        return _type_of(self.schema)


class Groups(PostFields):
    is_in_meta = True
    # Some sites format values by default, and a formatted one would be stored with its shortcodes expanded.
    query = {"acf_format": "light"}
    ignored = ("field.acf", "meta._acf_changed")

    async def read(self, posts: list[Post]) -> None:
        by_names: dict[tuple[str, ...], tuple[Json, list[Field]]] = {}
        for post in posts:
            values = as_dict(post.reply.get("acf"))
            names = tuple(name for name, value in values.items() if not _is_formatted_copy(name, value))
            if names not in by_names:
                schemas = await self._schemas(post.id, names) if names else {}
                by_names[names] = schemas, _declared(schemas, self.post_type.route)
            post.facts["acf"], fields = by_names[names]
            for field in fields:
                post.take(field)

    async def fields_of_new(self, names: Sequence[str]) -> list[Field]:
        return _declared(await self._load(), self.post_type.route)

    async def check(self, step: Step) -> list[str]:
        if values := within(step.values, ACF):
            await safe_markup.check_fields_survive(step, strings(values))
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

    async def complete(self, body: Json, current: Item | None, values: Json) -> None:
        if "acf" not in body:
            return
        schemas, held = (current.facts["acf"], current.group(ACF)) if current else (await self._load(), {})
        sent = body["acf"]
        for name, schema in schemas.items():
            if schema.get("required") is True:  # ACF refuses a write that leaves one out.
                sent.setdefault(name, _as_sent(held.get(name), schema))
            elif "enum" in schema and sent.get(name, "") is None:
                # A radio button's schema has no empty value. Under another name ACF takes it.
                sent.setdefault("_acf_field_key_map", {})[f"_{name}"] = name
                sent[f"_{name}"] = sent.pop(name)

    async def _has_unattached_file(self, ids: list[int]) -> bool:
        """ACF attaches such a file to the draft, which closes its page and its record to visitors."""
        media = Collection(self.client.rest, "wp/v2/media", {"_fields": "id,post"})
        return any(not file.get("post") for file in await media.these(ids))

    async def _is_related_to(self, draft: Item) -> bool:
        """A theme shows the items of a published post's relationship whatever their status."""
        if "acf" not in draft.facts["reply"]:
            return False
        for post_type in (await post_types.registry(self.client)).types.values():
            fields = _fields_in(await post_types.schema(self.client, post_type))
            if not any(map(_holds_relationship, fields.values())):
                continue
            query = self.query | {"_fields": "id,acf"}
            published = await Collection(self.client.rest, post_type.route, query).all(_MOST_RELATED)
            whole = {"properties": fields}
            ids = {each for post in published.replies for each in _ids_in(post.get("acf"), whole, True)}
            if published.gap or draft.id in ids:
                return True
        return False

    async def _load(self) -> Json:
        """The schema of each field that the whole post type has."""
        return _fields_in(await post_types.schema(self.client, self.post_type))

    async def _schemas(self, post_id: int, names: tuple[str, ...]) -> Json:
        """A group for one page or one template is only in the schema of such an item."""
        fields = await self._load()
        if set(names) - fields.keys():
            fields = _fields_in(await post_types.schema_at(self.client, f"{self.post_type.route}/{post_id}"))
        return {name: fields.get(name, {}) for name in names}


def _declared(schemas: Json, route: str) -> list[Field]:
    return [
        Field(
            ACF + name,
            _Value(schema, route, name),
            argument=("fields", "acf", name),
            aliases=[f"fields.{name}"],
        )
        for name, schema in schemas.items()
    ]


def _fields_in(schema: Json) -> Json:
    return {name: as_dict(field) for name, field in as_dict(dig(schema, "acf", "properties")).items()}


def _is_formatted_copy(name: str, value: Any) -> bool:
    """Secure Custom Fields adds one beside each field."""
    return name.endswith("_source") and isinstance(value, dict) and "formatted_value" in value


def _ids_in(value: Any, field: Json, is_list: bool) -> Iterator[int]:
    """The ids in its relationships, or else in its single pictures and files."""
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
    return _is_relationship(field) or any(_holds_relationship(as_dict(each)) for each in inner)


def _is_relationship(field: Json) -> bool:
    return "integer" in _types(as_dict(field.get("items")))


def _holds_files(field: Json) -> bool:
    """Only a picture and a file are one id and never a list, and only a gallery is a list of numbers."""
    return _types(field) == ["integer"] or _types(as_dict(field.get("items"))) == ["number"]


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
            raise invalid(name, f"has no {min(unknown)[:60]}; it has: {', '.join(held)[:1000]}")
        for key, each in value.items():
            if each in (None, "") and held.get(key) and "enum" in _part(field, key):
                raise invalid(f"{name}.{key}", "can be emptied only in wp-admin")
        return held | {
            key: _planned(f"{name}.{key}", each, held.get(key), _part(field, key))
            for key, each in value.items()
        }
    value = _as_held(value, field)
    if value in (None, "") and field.get("required") is True:
        raise invalid(name, "is required, and cannot be emptied")
    if value and _is_date(field):  # ACF stores any text, and then sorts and filters wrongly.
        if not (day := _DATE.fullmatch(str(value))):
            raise invalid(name, "must be a day, such as 2027-03-22")
        return "".join(day.groups())
    return value


def _type_of(field: Json) -> Json:
    choices = _choices(field)
    is_list = field.get("maxItems") != 1 and "array" in _types(field)
    kind = "date" if _is_date(field) else field.get("format") or "".join(_types(field)[:1])
    described = {
        "type": "array" if is_list else kind,
        "choices": choices[:MOST_CHOICES],
        "more_choices": len(choices[MOST_CHOICES:]),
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
