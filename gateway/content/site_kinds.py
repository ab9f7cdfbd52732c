"""The types of item that one user has on one site."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import partial

from gateway.common import integrations
from gateway.common.errors import NotFound
from gateway.common.jsonio import as_dict
from gateway.common.messages import Message, reworded
from gateway.common.tasks import gather_limited
from gateway.common.text import printable
from gateway.common.translation import _
from gateway.content import planned, post_types
from gateway.content.item import Item, ItemId
from gateway.content.kind import Kind
from gateway.content.kinds.attachments import Attachments
from gateway.content.kinds.classic_menus import ClassicMenus
from gateway.content.kinds.comments import Comments
from gateway.content.kinds.custom_css import CustomCss
from gateway.content.kinds.global_styles import GlobalStyles
from gateway.content.kinds.navigation import Navigation
from gateway.content.kinds.options import Options
from gateway.content.kinds.patterns import Patterns
from gateway.content.kinds.posts import Posts
from gateway.content.kinds.settings import Settings
from gateway.content.kinds.software import Plugins, Themes
from gateway.content.kinds.templates import TemplateParts, Templates
from gateway.content.kinds.terms import Terms
from gateway.content.kinds.users import Users
from gateway.content.kinds.widgets import Widgets
from gateway.content.paging import PAGE
from gateway.wordpress import companion
from gateway.wordpress.client import SiteClient

CORE: list[type[Kind]] = [
    Posts,
    Templates,
    TemplateParts,
    Navigation,
    ClassicMenus,
    Widgets,
    Settings,
    Attachments,
    Comments,
    Terms,
    GlobalStyles,
    Users,
    Patterns,
    Options,
    CustomCss,
    Plugins,
    Themes,
]
_AT_ONCE = 4
Address = tuple[str, ItemId]
# WordPress's own types that no search needs to name.
WITHOUT_TEXT = {
    "nav_menu_item": "A menu's entries are edited with their menu. Use lit-menus-list.",
    **dict.fromkeys(
        ("wp_font_family", "wp_font_face"),
        "The gateway does not support the files of fonts. They have to be edited in wp-admin.",
    ),
}
_LABELS = {
    "post": _("Post"),
    "page": _("Page"),
    "wp_block": _("Pattern"),
    "term:category": _("Category"),
    "term:post_tag": _("Tag"),
}
_NOT_REACHED = (
    "The gateway does not support this type. Of a plugin's or theme's items it reaches only post types and "
    "taxonomies that are open to REST."
)


async def all_kinds(client: SiteClient) -> dict[str, Kind]:
    added = [each for one in integrations.named(await client.components()) for each in one.resources]
    kinds = [kind for each in (*CORE, *added) for kind in await each.offered(client)]
    taken = {kind.name for kind in kinds if type(kind) is not Posts} - {"post", "page"}
    for kind in kinds:
        if type(kind) is Posts and kind.name in taken:
            kind.name = f"post:{kind.name}"
    # WordPress's own types come first, so that no integration can take the place of one.
    found: dict[str, Kind] = {}
    for kind in kinds:
        found.setdefault(kind.name, kind)
    return found


def label_of(name: str) -> str | None:
    """Of a type, without asking a site."""
    labels = _LABELS | {each.name: each.label for each in _declared() if each.label}
    return known.label if (known := post_types.known(name)) else labels.get(name)


async def kind_named(client: SiteClient, name: str) -> Kind:
    kinds = await all_kinds(client)
    if name not in kinds:  # It may have been registered a moment ago.
        post_types.forget(client)
        if any(each.needs_companion and each.name == name for each in _declared()):
            await companion.require(client)
        kinds = await all_kinds(client)
    if name not in kinds:
        reason = (await left_out(client)).get(name, _NOT_REACHED)
        raise NotFound(
            reworded(
                f"{printable(name, 60)}: {reason}",
                Message("The site no longer offers this account that kind of item."),
            ),
            f"Types: {printable(', '.join(kinds), 8000)}.",
        )
    return kinds[name]


async def left_out(client: SiteClient) -> dict[str, str]:
    """Each type that the site has in REST and that is no kind here, with the reason."""
    every, by_name = await gather_limited(
        2, [lambda: client.rest.get("wp/v2/types"), lambda: all_kinds(client)]
    )
    kinds = by_name.values()
    offered = {kind.post_type.slug if isinstance(kind, Posts) else kind.name for kind in kinds}
    closed = sorted(as_dict(every).keys() - offered)
    reasons = {printable(name, 80): "This account may not edit it." for name in closed}
    return reasons | (await post_types.registry(client)).unsupported | WITHOUT_TEXT


async def kinds_named(client: SiteClient, names: Iterable[str]) -> dict[str, Kind]:
    """For the items of one change, which are many but of few types."""
    return {name: await kind_named(client, name) for name in dict.fromkeys(names)}


async def may_edit_any(client: SiteClient, addresses: Collection[Address]) -> bool:
    kinds = await all_kinds(client)
    types = {
        name for name in {name for name, _id in addresses} & kinds.keys() if await kinds[name].may_edit()
    }
    return bool(await read_all(client, [each for each in addresses if each[0] in types]))


async def read_all(client: SiteClient, addresses: Iterable[Address]) -> dict[Address, Item]:
    """In bulk. It leaves out what is gone or closed to this account."""
    by_type = defaultdict(list)
    found: dict[Address, Item] = {}
    for item_type, item_id in dict.fromkeys(addresses):
        if assumed := planned.item(item_id, item_type):
            found[item_type, item_id] = assumed
        else:
            by_type[item_type].append(item_id)
    kinds = await all_kinds(client) if by_type else {}

    async def read(item_type: str) -> None:
        for start in range(0, len(ids := by_type[item_type]), PAGE):
            some = await kinds[item_type].read_many(ids[start : start + PAGE])
            found.update({(item_type, each): item for each, item in some.items()})

    await gather_limited(_AT_ONCE, [partial(read, each) for each in by_type if each in kinds])
    return found


def _declared() -> list[type[Kind]]:
    return [*CORE, *(each for one in integrations.every() for each in one.resources)]
