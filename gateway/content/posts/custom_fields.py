"""Custom fields that a site opens to REST and that no integration owns: registered meta, and top-level keys."""

import functools
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from gateway.common.errors import GatewayError
from gateway.common.jsonio import as_dict, dig
from gateway.content import post_types
from gateway.content.fields import FIELD, META, Field
from gateway.content.post_types import PostType
from gateway.content.posts.post_fields import Post
from gateway.content.value_types import Data
from gateway.wordpress.client import SiteClient

_FEW = 8  # So few keys are not worth a request.


async def read(client: SiteClient, post_type: PostType, posts: list[Post], ignored: Collection[str]) -> None:
    writable = await _writable(client, post_type, {key for post in posts for key in post.reply}, ignored)
    site_wide = await _site_wide(client, posts)
    for post in posts:
        meta = (META + name for name in as_dict(post.reply.get("meta")))
        named = {field.in_tools[:2] for field in post.fields.values()}
        for field in _fields([*(FIELD + name for name in post.reply if name in writable), *meta], ignored):
            if field.in_rest not in post.places and field.key not in post.fields:
                field = site_wide.get(field.key, field)
                # Where another field has its name in tools, it goes by its whole key.
                post.take(
                    replace(field, argument=("fields", field.key)) if field.in_tools in named else field
                )
                named.add(field.in_tools)


async def of_new(
    client: SiteClient, post_type: PostType, names: Sequence[str], ignored: Collection[str]
) -> list[Field]:
    if not names:
        return []
    schema = await post_types.schema(client, post_type)
    # Without a schema, the reply to the creation shows whether the site took them.
    meta = as_dict(dig(schema, "meta", "properties")) if schema else names
    writable = await _writable(client, post_type, set(schema), ignored)
    return _fields([*(FIELD + name for name in writable), *(META + name for name in meta)], ignored)


async def _site_wide(client: SiteClient, posts: list[Post]) -> dict[str, Field]:
    """A theme registers its settings for every type, so even files have them."""
    if all(len(as_dict(post.reply.get("meta"))) <= _FEW for post in posts):
        return {}
    try:
        meta = as_dict(dig(await post_types.schema_of(client, "wp/v2/media"), "meta", "properties"))
    except GatewayError:  # They are then shown like any others.
        return {}
    return {
        META + name: Field(META + name, Data(), defaults=(dig(schema, "default"), "", None, [], {}))
        for name, schema in meta.items()
    }


async def has_top_level(client: SiteClient, post_type: PostType, ignored: Collection[str]) -> bool:
    """Whether a plugin has added a key of its own, whose value may come from anywhere."""
    return bool(await _writable(client, post_type, set(await post_types.schema(client, post_type)), ignored))


def _fields(keys: Iterable[str], ignored: Collection[str]) -> list[Field]:
    patterns = tuple(ignored)
    return [field for key in keys if (field := _field(key, patterns))]


@functools.lru_cache(2000)
def _field(key: str, ignored: tuple[str, ...]) -> Field | None:
    return None if any(fnmatchcase(key, pattern) for pattern in ignored) else Field(key, Data())


async def _writable(
    client: SiteClient, post_type: PostType, keys: set[str], ignored: Collection[str]
) -> set[str]:
    """Of these top-level keys. One without a schema is computed, unless an integration knows better."""
    keys = {key for key in post_types.added_keys(post_type, keys) if _field(FIELD + key, tuple(ignored))}
    schema = await post_types.schema(client, post_type) if keys else {}
    return {key for key in keys if key in schema and not schema[key].get("readonly")}
