"""What stands below a page. Its slug is part of all their addresses, and its title of their breadcrumbs."""

from gateway.common.jsonio import Json
from gateway.content import paging
from gateway.content.item import Item
from gateway.content.posts.dates import UNPUBLISHED
from gateway.content.resource import Resource

_MOST_BELOW = 500


async def has_public_below(kind: Resource, item: Item) -> bool:
    """At any depth, and through drafts and the trash. In doubt it has."""
    level, seen = {item.id}, {item.id}
    while level:
        below: list[Json] = []
        for status in ("any", "trash"):
            query = {"parent": ",".join(map(str, level)), "status": status, "_fields": "id,status"}
            listing = await paging.Collection(kind.client.rest, kind.route, query).all(_MOST_BELOW)
            below += listing.replies
            if listing.gap or any(each.get("status") not in (*UNPUBLISHED, "trash") for each in below):
                return True
        level = {each["id"] for each in below} - seen
        seen |= level
    return False
