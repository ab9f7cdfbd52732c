"""Yoast's title and description. Posts have them as meta; other types only in Yoast's bulk editor."""

from gateway.common.errors import Forbidden, invalid
from gateway.common.jsonio import Json, as_dict, as_text, dicts_in, dig
from gateway.common.text import printable
from gateway.content import post_types, rights
from gateway.content.item import Item, within
from gateway.content.kind import UNSEARCHED
from gateway.content.posts.post_fields import FieldGroup, Post
from gateway.content.resource import EDIT, PAGE, raw
from gateway.markup.forms import Form
from gateway.wordpress import facts

SEO = "seo."
_META = {"title": "_yoast_wpseo_title", "description": "_yoast_wpseo_metadesc"}
_IN_EDITOR = {"title": "seo_title", "description": "meta_description"}
_EDITOR = "yoast/v1/bulk_editor"
_MAY_USE_EDITOR = "wpseo_manage_options"


class Yoast(FieldGroup):
    prefixes = (SEO,)
    _is_meta = False  # Yoast opens its meta to REST for posts, and a site may do so for other types.

    async def applies(self) -> bool:
        self._is_meta = self.post_type.slug == "post"
        if not self._is_meta and facts.YOAST in await self.client.components():
            schema = await post_types.schema(self.client, self.post_type)
            self._is_meta = _META["title"] in as_dict(dig(schema, "meta", "properties"))
        return True

    async def read(self, posts: list[Post]) -> None:
        others = []
        for post in posts:
            if self._is_meta and f"meta.{_META['title']}" in post.state:
                held = {name: key for name, key in _META.items() if f"meta.{key}" in post.state}
                post.state.update({SEO + name: post.state.pop(f"meta.{key}") for name, key in held.items()})
            else:
                others.append(post)
        if not others or facts.YOAST not in await self.client.components():
            return
        rows = await self._rows(others) if await rights.has(self.client, _MAY_USE_EDITOR) else {}
        for reply, state, known in others:
            if dig(row := rows.get(reply["id"]), "editable"):
                state |= {SEO + name: as_text(dig(row, key)) for name, key in _IN_EDITOR.items()}
            elif "permalink_template" in await post_types.schema(self.client, self.post_type):
                # Yoast covers the types that have public pages, and only those have this key.
                known[UNSEARCHED] = (
                    "only the SEO title and description, which Yoast does not give this account"
                )

    async def describe(self, item: Item, described: Json) -> None:
        if seo := item.group(SEO):
            described["seo"] = seo
        if facts.YOAST not in await self.client.components():
            return
        query = EDIT | {"_fields": "id,yoast_head_json"}
        reply = await facts.get_if_allowed(self.client.rest, f"{self.post_type.route}/{item.id}", query)
        if head := as_dict(dig(reply, "yoast_head_json")):
            described["seo_shown"] = {name: as_text(head.get(name))[:500] for name in _META}

    def texts(self, item: Item) -> dict[str, Form]:
        return {SEO + name: Form.PLAIN for name in item.group(SEO)}

    async def plan(self, current: Item | None, arguments: Json) -> Json:
        fields = arguments["fields"]
        seo = {name: fields.pop(key) for name, key in _META.items() if key in fields} | arguments.pop(
            "seo", {}
        )
        if not (current and current.group(SEO)):
            seo = {name: value for name, value in seo.items() if value}  # An empty one is filler here.
        if seo and not (current and current.group(SEO)):
            if facts.YOAST not in await self.client.components():
                raise invalid("seo", "needs Yoast SEO, which this site does not have")
            if not self._is_meta:
                await rights.require(self.client, _MAY_USE_EDITOR, "set Yoast's fields except on posts")
            if current:
                raise invalid(
                    "seo",
                    f"Yoast does not offer it for {current.label}",
                    "It leaves out private and password-protected items, and older versions offer none. "
                    "It can be set in wp-admin.",
                )
        return {SEO + name: value for name, value in seo.items()}

    def writes_itself(self, key: str) -> bool:
        return key.startswith(SEO) and not self._is_meta

    def add_to_body(self, current: Item | None, values: Json, body: Json) -> None:
        if (seo := within(values, SEO)) and not self.writes_itself(SEO):
            body.setdefault("meta", {}).update({_META[name]: value for name, value in seo.items()})

    async def write(self, current: Item, values: Json) -> None:
        if not (seo := within(values, SEO)) or not self.writes_itself(SEO):
            return
        item = {"id": current.id} | {_IN_EDITOR[name]: value for name, value in seo.items()}
        reply = await self.client.rest.write("POST", f"{_EDITOR}/update_search", {"items": [item]})
        for result in dicts_in(dig(reply, "results")):
            if not result.get("success"):
                cause = printable(as_text(result.get("error")), 100)
                raise Forbidden(f"Yoast refused to save {current.label}: {cause}", "Tell the user.")

    async def _rows(self, posts: list[Post]) -> dict[int, Json]:
        """The route cannot filter by id. It lists by falling id, so the pages with these ids are found by halving."""
        # Yoast cleans a search of markup and percent escapes, so only a plain title finds itself.
        title = raw(posts[0].reply, "title") if len(posts) == 1 else ""
        search = title if not set(title) & set("<%\\") and title == " ".join(title.split()) else ""
        ids = [post.reply["id"] for post in posts]
        rows: dict[int, Json] = {}

        async def read(page: int) -> tuple[list[int], int]:
            query: Json = {
                "content_type": self.post_type.slug,
                "search": search,
                "per_page": PAGE,
                "page": page,
            }
            listed = await facts.get_if_allowed(self.client.rest, f"{_EDITOR}/posts", query)
            found = {row["id"]: row for row in dicts_in(dig(listed, "posts")) if type(row.get("id")) is int}
            rows.update(found)
            pages = dig(listed, "total_pages")
            return list(found), pages if type(pages) is int else 1

        async def look(first: int, last: int, wanted: list[int]) -> None:
            if wanted and first <= last:
                found, _ = await read(middle := (first + last) // 2)
                newer = [each for each in wanted if each > max(found, default=0)]
                older = [each for each in wanted if each < min(found, default=0)]
                await look(first, middle - 1, newer)
                await look(middle + 1, last, older)

        newest, pages = await read(1)
        await look(2, pages, [each for each in ids if each < min(newest, default=0)])
        return rows
