"""Elementor's cache. REST can only clear all of it, which also deletes the style sheets of every page."""

import contextlib
from collections import abc
from functools import partial

from gateway.sdk import (
    DELETE,
    EDIT,
    UNPUBLISHED,
    Cache,
    Collection,
    GatewayError,
    Item,
    Json,
    Message,
    PostType,
    SiteClient,
    as_dict,
    as_text,
    closed,
    dig,
    gather_limited,
    post_types,
    public_page,
    rights,
)

MAY_CLEAR = "manage_options"
PREFIX = "meta._elementor_"
_MODE_IN_META = "_elementor_edit_mode"
_TEMPLATES = "elementor_library"


def edits_layout(keys: abc.Collection[str]) -> bool:
    return any(key.startswith(PREFIX) for key in keys)


def is_live(state: Json) -> bool:
    return state.get("status") not in (*UNPUBLISHED, "trash")


class ElementCache(Cache):
    name = Message("Elementor's style sheets")
    advice = Message(
        "Visitors may see the old page for up to a day, until Elementor's cache is cleared. An "
        "administrator can do it under Elementor > Tools, with Clear Files & Data."
    )

    def is_stale(self, item: Item, keys: abc.Collection[str]) -> bool:
        """Publishing counts too, since a preview fills a draft's cache and REST does not empty it."""
        if closed.row_of(item):  # The companion has cleared this page's own cache with the write.
            return False
        is_built = item.state.get(f"meta.{_MODE_IN_META}") == "builder"
        return is_live(item.state) and (edits_layout(keys) or (is_built and "status" in keys))

    async def clear(self, client: SiteClient) -> bool:
        if not await rights.has(client, MAY_CLEAR):
            return False
        status = (await client.rest.send("POST", "elementor/v1/cache", DELETE)).status
        if status not in (200, 204):
            raise GatewayError(
                Message("The site answered with status {status}.", status=status), "Tell the user."
            )
        return True

    async def refill(self, client: SiteClient) -> None:
        """Renders each page, since only that makes Elementor write its style sheet again.

        Visitors would not cause it, because a page cache answers them in WordPress's place.
        """
        await _visit(client, f"{client.site.url}/")
        for post_type in (await post_types.registry(client)).types.values():
            schema = await post_types.schema(client, post_type)
            if _MODE_IN_META not in as_dict(dig(schema, "meta", "properties")):
                continue
            query = EDIT | {"_fields": f"id,link,meta.{_MODE_IN_META}"}
            published = await Collection(client.rest, post_type.route, query).all()
            built = [each for each in published.replies if dig(each, "meta", _MODE_IN_META) == "builder"]
            renders = [partial(_render, client, post_type, each) for each in built]
            await gather_limited(max(client.site.config.max_concurrency // 2, 1), list(renders))


async def _visit(client: SiteClient, url: str) -> None:
    with contextlib.suppress(GatewayError):
        await public_page.read(client.site, url, is_uncached=True)


async def _render(client: SiteClient, post_type: PostType, post: Json) -> None:
    if post_type.slug != _TEMPLATES:
        await _visit(client, as_text(post.get("link")))
        return
    query = EDIT | {"_fields": "content.rendered"}
    with contextlib.suppress(GatewayError):  # A template has no public page, so REST renders it.
        await client.rest.get(f"{post_type.route}/{post['id']}", query)
