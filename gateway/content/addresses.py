"""Which item a URL shows."""

import re
from pathlib import PurePosixPath
from urllib.parse import unquote

from yarl import URL

from gateway.common.errors import NotFound
from gateway.common.jsonio import Json, as_text
from gateway.content import public_page, site_kinds
from gateway.content.item import ItemId
from gateway.content.kind import Kind
from gateway.content.kinds.attachments import Attachments
from gateway.content.kinds.posts import Posts
from gateway.content.paging import Walk
from gateway.content.resource import Resource
from gateway.markup import urls
from gateway.wordpress.client import SiteClient

_ID_PARAMETERS = ("p", "page_id", "attachment_id", "post")
_REST_LINK = re.compile(r"""<([^<>]{1,2000})/([0-9]{1,17})>;[^<]{0,200}application/json""")


async def item_at(client: SiteClient, url: str) -> tuple[Kind, ItemId]:
    target = public_page.on_site(client.site, url)
    kinds = [kind for kind in (await site_kinds.all_kinds(client)).values() if isinstance(kind, Resource)]
    posts = [kind for kind in kinds if isinstance(kind, Posts | Attachments)]
    named = next((each for key in _ID_PARAMETERS if (each := target.query.get(key, "")).isdecimal()), None)
    if named:  # A draft has no other address.
        found = await _first(posts, {"include": named[:17]}, None)
    elif urls.is_file_name(target.name) and (file := await file_at(client, url)):
        found = Attachments(client), file
    else:
        found = await _announced(client, kinds, url) or await _by_slug(posts, target)
    if found is None:
        raise NotFound(
            "That address shows no single item that this account can edit.",
            "If it is a list, such as the blog's home, find its text with lit-content-find.",
        )
    return found


async def file_at(client: SiteClient, url: str) -> int | None:
    """The library's id for a file, in any of its sizes."""
    stem = urls.stem(url)
    kind = Attachments(client)
    walk = Walk(kind.collection({"search": PurePosixPath(stem).stem, "_fields": "id,source_url"}))
    async with kind.explaining():
        async for some in walk.batches():
            for each in some:
                if urls.stem(as_text(each.get("source_url"))) == stem:
                    return int(each["id"])
    return None


async def _announced(client: SiteClient, kinds: list[Resource], url: str) -> tuple[Kind, ItemId] | None:
    """WordPress names a page's REST route in a header, and in the page for caches that drop headers."""
    page = await public_page.fetch(client, url)
    reply, head = page.reply, page.markup(200_000)
    in_head = re.findall(r"""type="application/json" href="([^"<>]{1,2000})/([0-9]{1,17})\"""", head)
    for route, item_id in (*_REST_LINK.findall(", ".join(reply.headers.getall("Link", []))), *in_head):
        for kind in kinds:
            if unquote(route).endswith(f"/{kind.route}"):
                return kind, int(item_id)
    return None


async def _by_slug(kinds: list[Posts | Attachments], target: URL) -> tuple[Kind, ItemId] | None:
    slug = target.path.rstrip("/").rpartition("/")[2]
    return await _first(kinds, {"slug": slug}, target.path) if slug else None


async def _first(
    kinds: list[Posts | Attachments], query: Json, path: str | None
) -> tuple[Kind, ItemId] | None:
    for kind in kinds:
        for reply in (await kind.all(kind.everything | query | {"_fields": "id,link"})).newest_first:
            if path is None or unquote(as_text(reply.get("link"))).rstrip("/").endswith(path.rstrip("/")):
                return kind, reply["id"]
    return None
