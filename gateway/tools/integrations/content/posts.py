"""Reading and writing one post through core REST."""

from dataclasses import dataclass
from typing import Any

import orjson

from gateway.common.jsonio import Json, as_dict, as_list, as_text, dicts_in, dig
from gateway.common.text import digest
from gateway.tools.caller import Caller
from gateway.tools.integrations.content import types
from gateway.tools.integrations.content.types import PostType
from gateway.wordpress.failures import SiteError

TERMS, META, FIELD = "terms.", "meta.", "field."
_UNFILTERED = "wp:action-unfiltered-html"


@dataclass(frozen=True)
class Post:
    id: int
    link: str
    modified: str
    state: Json  # Flat: title, content, status, …, terms.tags, meta.x, field.y
    keeps_markup: bool

    @property
    def rev(self) -> str:
        # Of the values themselves: WordPress has no ETag, and several saves can share one second.
        return digest(orjson.dumps(self.state, option=orjson.OPT_SORT_KEYS).decode())[:16]

    def changes_for(self, wanted: Json) -> Json:
        return {key: value for key, value in wanted.items() if self.state.get(key) != value}

    def group(self, *prefixes: str) -> Json:
        return {
            key.removeprefix(p): value
            for p in prefixes
            for key, value in self.state.items()
            if key.startswith(p)
        }


class PostEditor:
    def __init__(self, caller: Caller, kind: PostType) -> None:
        self.caller = caller
        self.kind = kind

    async def read(self, post_id: int) -> Post:
        return await self.parse(
            await self.caller.visit.get(f"{self.kind.route}/{post_id}", {"context": "edit"})
        )

    async def write(self, current: Post, changes: Json) -> None:
        visit, route = self.caller.visit, f"{self.kind.route}/{current.id}"
        trash = changes.get("status") == "trash"
        if values := {
            key: value for key, value in changes.items() if not (trash and key in ("status", "slug"))
        }:
            await visit.write("POST", route, request_body(values), {"_fields": "id"})
        if trash:
            # Never with force. As a POST, because a client may send a DELETE twice and many hosts block it.
            await visit.write("POST", route, None, {"_method": "DELETE", "_fields": "id"})

    async def create(self, values: Json) -> Post:
        body = request_body(values) | {"status": "draft"}
        return await self.parse(
            await self.caller.visit.write("POST", self.kind.route, body), may_have_run=True
        )

    async def keeps_markup(self) -> bool:
        """Only a post's links tell: `capabilities` claims it even under DISALLOW_UNFILTERED_HTML."""
        visit = self.caller.visit
        own = {"author": self.caller.grant.record.user_id}
        for query in (own, {}):
            listed = await visit.get(
                self.kind.route, {"context": "edit", "status": "any", "per_page": 1, **query}
            )
            if posts := dicts_in(listed):
                return _UNFILTERED in as_dict(posts[0].get("_links"))
        account = await visit.get("wp/v2/users/me", {"context": "edit", "_fields": "capabilities"})
        return dig(account, "capabilities", "unfiltered_html") is True

    async def parse(self, reply: Any, may_have_run: bool = False) -> Post:
        post = as_dict(reply)
        if type(post.get("id")) is not int or not as_text(post.get("status")):
            raise SiteError("bad_reply", may_have_run, "not a post")
        rules = await types.field_rules(self.caller, self.kind)
        term_keys = {taxonomy.key for taxonomy in self.kind.taxonomies}
        state: Json = {
            key: post[key] for key in ("slug", "status", "parent", "featured_media") if key in post
        }
        state |= {
            key: as_text(dig(post, key, "raw")) for key in ("title", "content", "excerpt") if key in post
        }
        state |= {
            TERMS + key: sorted(n for n in as_list(post.get(key)) if type(n) is int) for key in term_keys
        }
        state |= {META + key: value for key, value in as_dict(post.get("meta")).items()}
        state |= {
            FIELD + key: value
            for key, value in post.items()
            if key not in term_keys and rules.is_writable(key)
        }
        keeps_markup = _UNFILTERED in as_dict(post.get("_links"))
        return Post(post["id"], as_text(post.get("link")), as_text(post.get("modified")), state, keeps_markup)


def request_body(values: Json) -> Json:
    body: Json = {}
    for key, value in values.items():
        if key.startswith(META):
            body.setdefault("meta", {})[key.removeprefix(META)] = value
        elif not key.startswith((TERMS, FIELD)):
            body[key] = value
        else:
            body[key.partition(".")[2]] = value
    return body
