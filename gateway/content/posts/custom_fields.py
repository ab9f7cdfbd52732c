"""Custom fields that a site opens to REST: registered meta, and top-level keys."""

from gateway.common.errors import invalid
from gateway.common.jsonio import Json, as_dict, dig
from gateway.content import post_types
from gateway.content.item import Item, within
from gateway.content.posts.post_fields import FieldGroup, Post, text_form
from gateway.markup.forms import Form

META, FIELD = "meta.", "field."
_BOOKKEEPING = ("_acf_changed",)


class CustomFields(FieldGroup):
    prefixes = (META, FIELD)

    async def read(self, posts: list[Post]) -> None:
        writable = await self._writable({key for post in posts for key in post.reply})
        for reply, state, _ in posts:
            state |= {
                META + key: value
                for key, value in as_dict(reply.get("meta")).items()
                if key not in _BOOKKEEPING
            }
            state |= {FIELD + key: value for key, value in reply.items() if key in writable}

    async def describe(self, item: Item, described: Json) -> None:
        described["fields"] |= item.group(META, FIELD)

    def texts(self, item: Item) -> dict[str, Form]:
        return {
            key: text_form(value)
            for key, value in item.state.items()
            if key.startswith(self.prefixes) and value and isinstance(value, str | list | dict)
        }

    async def plan(self, current: Item | None, arguments: Json) -> Json:
        fields = arguments.pop("fields", {})
        if current is None:
            registered = as_dict(
                dig(await post_types.schema(self.client, self.post_type), "meta", "properties")
            )
            writable = await self._writable(fields.keys() - registered.keys())
            return {(FIELD if name in writable else META) + name: value for name, value in fields.items()}
        keys = {key.partition(".")[2]: key for key in current.state if key.startswith(self.prefixes)}
        if unknown := fields.keys() - keys.keys():
            offered = ", ".join(keys)[:1000] or "none"
            raise invalid("fields", f"{min(unknown)[:60]} is not open to REST; these are: {offered}")
        return {keys[name]: value for name, value in fields.items()}

    def add_to_body(self, current: Item | None, values: Json, body: Json) -> None:
        body |= within(values, FIELD)
        if meta := within(values, META):
            body.setdefault("meta", {}).update(meta)

    async def _writable(self, keys: set[str]) -> set[str]:
        """Of these top-level keys. One without a schema is computed, unless another group knows better."""
        if not (keys := post_types.added_keys(self.post_type, keys) - {"acf"}):
            return keys
        schema = await post_types.schema(self.client, self.post_type)
        return {key for key in keys if key in schema and not schema[key].get("readonly")}
