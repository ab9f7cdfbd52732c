"""A few public pages that stand for a site, or that are likely to show one thing."""

import contextlib
import re
from functools import partial

from gateway.common.errors import GatewayError
from gateway.common.jsonio import Json, as_text, dicts_in
from gateway.common.tasks import gather_limited
from gateway.content import post_types
from gateway.wordpress.client import SiteClient
from gateway.wordpress.failures import LoginRefused

_MOST_TYPES = 6
_MOST_PAGES = 3
_FOR_CONTACT = re.compile(r"[ck]onta[ck]t|imprint|impressum|legal|about|ueber|uber")
# The addresses at which WordPress uses a template that no single item has.
_OF_TEMPLATES = {
    "404": "/no-page-has-this-address/",
    "search": "/?s=a",
    "archive": "/?cat=1",
    "category": "/?cat=1",
}


def home(client: SiteClient) -> str:
    return f"{client.site.url}/"


async def of_site(client: SiteClient) -> list[str]:
    """Without the home page: some pages, and the newest item of each other type."""
    pages, others = await gather_limited(
        2, [partial(published, client, "wp/v2/pages"), partial(_newest, client)]
    )
    pages.sort(
        key=lambda each: (not _FOR_CONTACT.search(as_text(each.get("slug"))), bool(each.get("parent")))
    )
    links = _links(client, pages)[:_MOST_PAGES]
    # A page and a post come first, since a theme frames them differently.
    return list(dict.fromkeys([*links[:1], *_links(client, others[:1]), *links[1:], *_links(client, others)]))


async def naming(client: SiteClient, words: str) -> list[str]:
    """Pages whose stored text has these words, as one that takes in a pattern or a form does."""
    return _links(client, await _of_each_type(client, {"search": words, "per_page": 2}))[:_MOST_PAGES]


async def using(client: SiteClient, template: str) -> list[str]:
    """The likeliest first, by WordPress's template hierarchy."""
    if template in _OF_TEMPLATES:
        return [client.site.url + _OF_TEMPLATES[template]]

    def rank(post: Json) -> int:
        base = "page" if post.get("type") == "page" else f"single-{post.get('type')}"
        hierarchy = [post.get("template"), f"{base}-{post.get('slug')}", f"{base}-{post.get('id')}"]
        hierarchy += [] if post.get("template") else [base, base.partition("-")[0], "singular"]
        return hierarchy.index(template) + 1 if template in hierarchy else 0

    return _links(client, sorted(filter(rank, await _of_each_type(client, {})), key=rank))[:_MOST_PAGES]


async def published(client: SiteClient, route: str, query: Json | None = None) -> list[Json]:
    """The newest. A list that cannot be had only makes the sample smaller."""
    with contextlib.suppress(GatewayError, LoginRefused):
        asked: Json = {"per_page": 100, "_fields": "id,type,link,slug,parent,template"} | (query or {})
        return dicts_in(await client.rest.get(route, asked))
    return []


async def _newest(client: SiteClient) -> list[Json]:
    async def load(fresh: SiteClient) -> list[Json]:
        return await _of_each_type(fresh, {"per_page": 1}, but="page")

    with contextlib.suppress(GatewayError, LoginRefused):
        return await client.cached("newest public items", load)
    return []


async def _of_each_type(client: SiteClient, query: Json, but: str = "") -> list[Json]:
    types = (await post_types.registry(client)).types.values()
    routes = [each.route for each in types if each.is_viewable and each.slug not in ("attachment", but)]
    found = await gather_limited(
        _MOST_TYPES, [partial(published, client, each, query) for each in routes[:_MOST_TYPES]]
    )
    return [post for some in found for post in some]


def _links(client: SiteClient, posts: list[Json]) -> list[str]:
    return [link for each in posts if (link := as_text(each.get("link"))) and link != home(client)]
