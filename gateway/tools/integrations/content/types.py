"""A site's post types: where they live in REST and what they can hold."""

import re
from dataclasses import dataclass

from gateway.common.errors import NotFound
from gateway.common.jsonio import Json, as_dict, as_text, dig, texts_in
from gateway.common.text import printable
from gateway.tools.caller import Caller
from gateway.wordpress.facts import PODS
from gateway.wordpress.rest import RestRefused, decode

EVENT = "tribe_events"
_NOT_CONTENT = re.compile(r"attachment|nav_menu_item|wp_(?!block$).*")
_ROUTE = re.compile(r"[\w-]+(/[\w-]+)+", re.ASCII)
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


@dataclass(frozen=True)
class PostType:
    slug: str
    route: str
    taxonomies: tuple[Taxonomy, ...]


@dataclass(frozen=True)
class FieldRules:
    schema: Json
    has_pods: bool

    def is_writable(self, key: str) -> bool:
        """For top-level keys. Pods registers its fields without a schema."""
        if _CORE_KEYS.fullmatch(key):
            return False
        return not dig(self.schema, key, "readonly") if key in self.schema else self.has_pods


async def editable(caller: Caller) -> dict[str, PostType]:
    return await caller.client.cached("post types", lambda _: _load_types(caller))


async def named(caller: Caller, slug: str) -> PostType:
    types = await editable(caller)
    if slug not in types:  # It may have been created a moment ago.
        caller.client.session.caches["post types"].expire()
        types = await editable(caller)
    if slug not in types:
        raise NotFound(f"This account can edit no type {printable(slug, 60)}.", f"Types: {', '.join(types)}.")
    return types[slug]


async def field_rules(caller: Caller, kind: PostType) -> FieldRules:
    schema = await caller.client.cached(f"schema {kind.slug}", lambda _: _load_schema(kind, caller))
    return FieldRules(schema, PODS in await caller.client.components())


async def _load_types(caller: Caller) -> dict[str, PostType]:
    visit = caller.client.renewed().rest
    listed = as_dict(await visit.get("wp/v2/types", {"context": "edit"}))
    taxonomies = {
        slug: Taxonomy(slug, entry["rest_base"], route)
        for slug, entry in as_dict(await visit.get("wp/v2/taxonomies")).items()
        if (route := _route(entry))
    }
    return {
        slug: PostType(
            slug, route, tuple(taxonomies[t] for t in texts_in(entry.get("taxonomies")) if t in taxonomies)
        )
        for slug, entry in list(listed.items())[:100]
        if (route := _route(entry)) and slug.isprintable() and not _NOT_CONTENT.fullmatch(slug)
    }


async def _load_schema(kind: PostType, caller: Caller) -> Json:
    # As an override, since firewalls and CORS rules often answer a real OPTIONS themselves.
    reply = await caller.client.renewed().rest.send("GET", kind.route, {"_method": "OPTIONS"})
    try:
        properties = as_dict(dig(decode(reply, effect=False).value, "schema", "properties"))
    except RestRefused:
        return {}
    return {key: {"readonly": dig(value, "readonly")} for key, value in properties.items()}


def _route(entry: object) -> str | None:
    route = f"{as_text(dig(entry, 'rest_namespace')) or 'wp/v2'}/{as_text(dig(entry, 'rest_base'))}"
    return route if _ROUTE.fullmatch(route) else None
