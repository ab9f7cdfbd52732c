"""What a revision holds of a post. Its reply has all of the type's meta, with a default for what was never kept."""

from gateway.common.jsonio import Json, as_dict, dig
from gateway.content import post_types
from gateway.content.item import Item
from gateway.content.post_types import PostType
from gateway.content.resource import texts_in_revision
from gateway.wordpress.client import SiteClient

_ALWAYS_KEPT = ("footnotes",)


async def values_in(client: SiteClient, post_type: PostType, item: Item, reply: Json) -> Json:
    values = texts_in_revision(item, reply)
    schemas = as_dict(dig(await post_types.schema(client, post_type), "meta", "properties"))
    kept = {
        name: value
        for name, value in as_dict(reply.get("meta")).items()
        if name in _ALWAYS_KEPT or (value and name in schemas and value != dig(schemas, name, "default"))
    }
    meta = item.fields.read({"meta": kept})
    return values | {key: each for key, each in meta.items() if not item.fields[key].is_read_only}
