"""Finding posts across types."""

import html
import re
from functools import partial

from gateway.common.errors import invalid
from gateway.common.jsonio import Json, as_text, dicts_in, dig
from gateway.common.tasks import gather_limited
from gateway.tools.base import Tool, text, whole
from gateway.tools.caller import Caller
from gateway.tools.integrations.content import types
from gateway.tools.integrations.content.types import PostType
from gateway.wordpress.rest import RestRefused

STATUSES = ["draft", "pending", "publish", "private", "trash"]
_MERGE_LIMIT = 100


class Search(Tool):
    name = "lit-content-search"
    title = "Search content"
    description = (
        "Find pages, posts and other content that this account can edit, most recently changed first."
    )
    properties = {
        "query": text("Words in the title or content", 200),
        "type": text("One of the answer's `types`; all but events if left out", 60),
        "status": {
            "type": "string",
            "enum": ["any", "future", *STATUSES],
            "description": "any leaves out the trash",
        },
        "limit": whole("Items per page; 20 if left out", most=100),
        "page": whole("From 1"),
    }
    is_read = True

    async def run(self, caller: Caller, arguments: Json) -> Json:
        limit, page = arguments.get("limit", 20), arguments.get("page", 1)
        # Block JSON stores these characters escaped, so a search that holds one would miss.
        words = re.sub(r'[&<>"\\]|--|(?<!\w)-', " ", arguments.get("query", ""))
        query = {"search": " ".join(words.split()), "status": arguments.get("status", "any")}
        if arguments.get("type"):
            kind = await types.named(caller, arguments["type"])
            items, total = await _search(caller, kind, query | {"per_page": limit, "page": page})
        elif limit * page > _MERGE_LIMIT:
            raise invalid("page", f"across types the limit is the first {_MERGE_LIMIT} items", "Give a type.")
        else:
            kinds = [kind for kind in (await types.editable(caller)).values() if kind.slug != types.EVENT]
            query |= {"per_page": limit * page}
            found = await gather_limited(4, [partial(_search, caller, kind, query) for kind in kinds])
            items = sorted(
                (item for some, _ in found for item in some), key=lambda item: item["modified"], reverse=True
            )
            items, total = items[limit * (page - 1) : limit * page], sum(count for _, count in found)
        return {"items": items, "total": total, "types": list(await types.editable(caller))}


async def _search(caller: Caller, kind: PostType, query: Json) -> tuple[list[Json], int]:
    fixed = {"context": "edit", "orderby": "modified", "_fields": "id,title,status,link,modified"}
    try:
        found, headers = await caller.visit.read(kind.route, fixed | query)
    except RestRefused as refusal:
        if refusal.wp_code == "rest_post_invalid_page_number":
            return [], (await _search(caller, kind, query | {"page": 1, "per_page": 1}))[1]
        if refusal.status in (403, 404) and "page" not in query:
            return [], 0  # One closed type must not sink a search of all.
        raise
    items = [
        {
            "id": post.get("id"),
            "type": kind.slug,
            "title": as_text(dig(post, "title", "raw"))
            or html.unescape(as_text(dig(post, "title", "rendered"))),
            **{key: as_text(post.get(key)) for key in ("status", "link", "modified")},
        }
        for post in dicts_in(found)
    ]
    return items, _total(headers.get("X-WP-Total", ""), len(items))


def _total(header: str, otherwise: int) -> int:
    return int(header) if re.fullmatch(r"[0-9]{1,12}", header) else otherwise
