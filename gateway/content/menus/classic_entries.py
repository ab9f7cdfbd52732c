"""The entries of all classic menus, which WordPress lists under one route."""

from gateway.content.item import ItemId
from gateway.content.paging import Collection
from gateway.wordpress.client import SiteClient

ENTRIES_ROUTE = "wp/v2/menu-items"
_MOST_ENTRIES = 2000


async def may_lead_to(client: SiteClient, entry_type: str, item_id: ItemId) -> bool:
    """`entry_type` is `post_type` or `taxonomy`. An entry that the site does not give may lead anywhere."""
    entries = Collection(client.rest, ENTRIES_ROUTE, {"_fields": "id,type,object_id"})
    listing = await entries.all(_MOST_ENTRIES)
    targets = [(each.get("type"), each.get("object_id")) for each in listing.replies]
    return bool(listing.gap) or (entry_type, item_id) in targets
