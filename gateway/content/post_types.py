"""A site's post types and taxonomies: where they live in REST and what they can hold."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import partial

from gateway.common import integrations
from gateway.common.jsonio import Json, as_dict, as_text, dig, texts_in
from gateway.common.tasks import gather_limited
from gateway.common.text import printable
from gateway.wordpress.client import SiteClient
from gateway.wordpress.rest import RestRefused, decode

_CACHE = "post types"
_MOST_TYPES = 300
_ROUTE = re.compile(r"[\w-][\w.-]*(/[\w-][\w.-]*)+")
_CORE_KEYS = re.compile(
    r"id|date(_gmt)?|modified(_gmt)?|guid|password|slug|status|type|link|title|content|excerpt|author|parent"
    r"|featured_media|(comment|ping)_status|sticky|template|format|meta|menu_order|permalink_template"
    r"|generated_slug|class_list|_links|_embedded"
)


@dataclass(frozen=True)
class Taxonomy:
    slug: str
    key: str  # Its name in a post's JSON.
    route: str
    is_hierarchical: bool
    types: tuple[str, ...]
    label: str


@dataclass(frozen=True)
class PostType:
    slug: str
    route: str
    taxonomies: tuple[Taxonomy, ...]
    edit_others: str  # The capability.
    lists_by_author: bool = True  # Without support for authors, WordPress ignores that filter.
    edit_published: str = ""  # The capability.
    label: str = ""
    is_viewable: bool = True  # Whether its items have pages of their own.


@dataclass(frozen=True)
class KnownPostType:
    """What an integration says of a post type of its plugin."""

    slug: str
    label: str
    # Where the general tools would make such an item wrongly: the tools that create and edit it in their place.
    # It is then left out of searches without a `type`, and other tools need the rule of the last one.
    tools: Sequence[str] = ()


@dataclass(frozen=True)
class Registry:
    types: dict[str, PostType]  # Those that the account can edit.
    taxonomies: dict[str, Taxonomy]
    unsupported: dict[str, str]  # Why the gateway leaves out a type that the site offers this account.


def known(slug: str) -> KnownPostType | None:
    return next((each for one in integrations.every() for each in one.post_types if each.slug == slug), None)


async def registry(client: SiteClient) -> Registry:
    return await client.cached(_CACHE, _load)


def forget(client: SiteClient) -> None:
    client.session.caches[_CACHE].expire()


async def schema(client: SiteClient, post_type: PostType) -> Json:
    """The JSON schema of `meta` and of each key that a plugin adds. Core's other keys are there, but empty."""
    return await schema_of(client, post_type.route)


async def schema_of(client: SiteClient, route: str) -> Json:
    return await client.cached(f"schema {route}", lambda fresh: schema_at(fresh, route))


async def public_statuses(client: SiteClient) -> list[str]:
    """Those beside `publish` under which visitors see a post."""
    return await client.cached("public statuses", _load_statuses)


def added_keys(post_type: PostType, keys: set[str]) -> set[str]:
    """Those of a post's top-level keys that come from plugins."""
    taxonomies = {taxonomy.key for taxonomy in post_type.taxonomies}
    return {key for key in keys - taxonomies if not _CORE_KEYS.fullmatch(key)}


async def _load(client: SiteClient) -> Registry:
    asked = [
        partial(client.rest.get, "wp/v2/types", {"context": "edit"}),
        partial(client.rest.get, "wp/v2/taxonomies"),
    ]
    listed, all_taxonomies = map(as_dict, await gather_limited(2, list(asked)))
    taxonomies = {
        slug: Taxonomy(
            slug,
            entry["rest_base"],
            route,
            entry.get("hierarchical") is True,
            tuple(texts_in(entry.get("types"))),
            printable(as_text(entry.get("name")), 80),
        )
        for slug, entry in list(all_taxonomies.items())[:_MOST_TYPES]
        if (route := _route(entry)) and slug.isprintable()
    }
    types = {
        slug: PostType(
            slug,
            route,
            tuple(taxonomies[each] for each in texts_in(entry.get("taxonomies")) if each in taxonomies),
            as_text(dig(entry, "capabilities", "edit_others_posts")),
            "supports" not in entry or bool(dig(entry, "supports", "author")),
            as_text(dig(entry, "capabilities", "edit_published_posts")),
            printable(as_text(dig(entry, "labels", "singular_name")), 80),
            entry.get("viewable") is not False,
        )
        for slug, entry in list(listed.items())[:_MOST_TYPES]
        if (route := _route(entry)) and slug.isprintable()
    }
    unsupported = _left_out(listed, types, "") | _left_out(all_taxonomies, taxonomies, "term:")
    return Registry(types, taxonomies, unsupported)


def _left_out(listed: Json, taken: Container[str], prefix: str) -> dict[str, str]:
    return {
        prefix + printable(slug, 80): "The gateway does not support it: "
        + (
            f"it takes a site's first {_MOST_TYPES} types."
            if at >= _MOST_TYPES
            else "its REST route is unusual."
        )
        for at, slug in enumerate(listed)
        if slug not in taken
    }


async def _load_statuses(client: SiteClient) -> list[str]:
    try:
        listed = as_dict(await client.rest.get("wp/v2/statuses", {"context": "edit"}))
    except RestRefused:
        return []
    return [name for name, each in listed.items() if dig(each, "public") is True and name != "publish"][:50]


async def schema_at(client: SiteClient, route: str) -> Json:
    # As an override, since firewalls and CORS rules often answer a real OPTIONS themselves.
    reply = await client.rest.send("GET", route, {"_method": "OPTIONS"})
    try:
        properties = as_dict(dig(decode(reply, effect=False).value, "schema", "properties"))
    except RestRefused:
        return {}
    return {
        key: {} if key != "meta" and _CORE_KEYS.fullmatch(key) else as_dict(value)
        for key, value in properties.items()
    }


def _route(entry: object) -> str | None:
    route = f"{as_text(dig(entry, 'rest_namespace')) or 'wp/v2'}/{as_text(dig(entry, 'rest_base'))}"
    return route if _ROUTE.fullmatch(route) else None
