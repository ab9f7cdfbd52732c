"""The types of item that one user has on one site."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from gateway.common.errors import NotFound
from gateway.common.text import printable
from gateway.content import post_types
from gateway.content.item import Item, ItemId
from gateway.content.kind import Kind
from gateway.content.kinds.attachments import Attachments
from gateway.content.kinds.classic_menus import ClassicMenus
from gateway.content.kinds.comments import Comments
from gateway.content.kinds.navigation import Navigation
from gateway.content.kinds.posts import Posts
from gateway.content.kinds.settings import Settings
from gateway.content.kinds.templates import Templates
from gateway.content.kinds.terms import Terms
from gateway.content.kinds.widgets import Widgets
from gateway.content.rest_kind import PAGE
from gateway.wordpress.client import SiteClient

# A new kind is a file in kinds/ and a line here.
KINDS: list[type[Kind]] = [
    Posts,
    Templates,
    Navigation,
    ClassicMenus,
    Widgets,
    Settings,
    Attachments,
    Comments,
    Terms,
]
Address = tuple[str, ItemId]


async def all_kinds(client: SiteClient) -> dict[str, Kind]:
    return {kind.name: kind for each in KINDS for kind in await each.offered(client)}


async def kind_named(client: SiteClient, name: str) -> Kind:
    kinds = await all_kinds(client)
    if name not in kinds:  # It may have been registered a moment ago.
        post_types.forget(client)
        kinds = await all_kinds(client)
    if name not in kinds:
        raise NotFound(
            f"This account can edit no type {printable(name, 60)}: the site has none, or the role lacks the right.",
            f"Types: {', '.join(kinds)}.",
        )
    return kinds[name]


async def kinds_named(client: SiteClient, names: Iterable[str]) -> dict[str, Kind]:
    """For the items of one change, which are many but of few types."""
    return {name: await kind_named(client, name) for name in dict.fromkeys(names)}


async def may_edit_any(client: SiteClient, addresses: Collection[Address]) -> bool:
    kinds = await all_kinds(client)
    types = {name for name in {name for name, _ in addresses} & kinds.keys() if await kinds[name].may_edit()}
    return bool(await read_all(client, [each for each in addresses if each[0] in types]))


async def read_all(client: SiteClient, addresses: Iterable[Address]) -> dict[Address, Item]:
    """In bulk. It leaves out what is gone or closed to this account."""
    by_type = defaultdict(list)
    for item_type, item_id in dict.fromkeys(addresses):
        by_type[item_type].append(item_id)
    found: dict[Address, Item] = {}
    for item_type, ids in by_type.items():
        for start in range(0, len(ids), PAGE):  # Each part has the time of one call.
            if kind := (await all_kinds(client.renewed())).get(item_type):
                some = await kind.read_many(ids[start : start + PAGE])
                found |= {(item_type, each): item for each, item in some.items()}
    return found
