"""The names of the items in a relationship. Posts, terms and users share their numbers, and their schema too."""

import contextlib
from typing import Any

from gateway.sdk import (
    AnyOf,
    Collection,
    GatewayError,
    Json,
    ListOf,
    Reference,
    SiteClient,
    as_dict,
    as_list,
    as_text,
    dicts_in,
    dig,
)

_BY_RELATION = {
    "acf:post": AnyOf("post"),
    "acf:term": AnyOf("term"),
    "acf:user": Reference("wp/v2/users"),
    "acf:attachment": Reference("wp/v2/media"),
}
_QUERY = {"status": "any", "acf_format": "light", "_fields": "id,acf"}


async def named(client: SiteClient, route: str, name: str, value: Any) -> Any:
    """The value of the field `name` of the posts under `route`. A number is better than a wrong name."""
    with contextlib.suppress(GatewayError):
        if value and (entry := await _entry_type(client, route, name)):
            return await (ListOf(entry) if isinstance(value, list) else entry).shown(client, value)
    return value


async def _entry_type(client: SiteClient, route: str, name: str) -> Reference | None:
    """ACF links a post to all that its fields hold, so a post that has this field filled tells what it is for."""
    latest = await Collection(client.rest, route, _QUERY).page({"orderby": "modified", "per_page": 100})
    filled = [post["id"] for post in latest.replies if _only_in(post, name)][:3]
    linked = await Collection(client.rest, route, _QUERY | {"_fields": "id,acf,_links"}).these(filled)
    found = {
        relation
        for post in linked
        for relation in _BY_RELATION
        for link in dicts_in(dig(post, "_links", relation))
        if as_text(link.get("href")).rpartition("/")[2] in _only_in(post, name)
    }
    return _BY_RELATION[found.pop()] if len(found) == 1 else None


def _only_in(post: Json, name: str) -> set[str]:
    """A link does not name its field, so an id that another field holds too proves nothing."""
    held = {
        key: {str(each) for each in as_list(value) or [value] if str(each).isdecimal()}
        for key, value in as_dict(post.get("acf")).items()
    }
    return held.pop(name, set()).difference(*held.values())
