"""Yoast's title and description. Posts have them as meta; other types only in Yoast's bulk editor."""

from collections.abc import Sequence
from dataclasses import replace

from gateway.sdk import (
    EDIT,
    PAGE,
    Field,
    Forbidden,
    GatewayError,
    Item,
    Json,
    Message,
    Post,
    PostFields,
    Text,
    _,
    as_dict,
    as_text,
    closed,
    companion,
    dicts_in,
    dig,
    get_if_allowed,
    invalid,
    paths,
    post_types,
    printable,
    raw,
    rights,
    within,
)

NAMESPACE = "yoast/v1"
SEO = "seo."
_META = {"title": "_yoast_wpseo_title", "description": "_yoast_wpseo_metadesc"}
_LABELS = {"title": _("Title in search engines"), "description": _("Description in search engines")}
_IN_EDITOR = {"title": "seo_title", "description": "meta_description"}
_EDITOR = f"{NAMESPACE}/bulk_editor"
_MAY_USE_EDITOR = "wpseo_manage_options"
_STORED = [
    Field(
        SEO + name, paths.MetaText(), _LABELS[name], place=(), closed=("meta", key), aliases=[f"fields.{key}"]
    )
    for name, key in _META.items()
]


class Seo(PostFields):
    fields = tuple(
        Field(SEO + name, Text(), _LABELS[name], place=("meta", key), aliases=[f"fields.{key}"])
        for name, key in _META.items()
    )
    computed = ("yoast_head", "yoast_head_json")
    needs_detection = False
    is_in_meta = True

    async def read(self, posts: list[Post]) -> None:
        is_meta = await self._is_meta()
        await super().read([post for post in posts if is_meta and self.fields[0].is_in(post.reply)])
        others = [post for post in posts if self.fields[0].key not in post.state]
        others = [post for post in others if not closed.take(post, *_STORED)]
        if not others or not await self._is_detected():
            return
        refusal = await self._refusal()
        rows = {} if refusal else await self._rows(others)
        for post in others:
            if dig(row := rows.get(post.id), "editable"):
                for field, key in zip(self._in_editor(), _IN_EDITOR.values(), strict=True):
                    post.add(field, as_text(dig(row, key)))
                continue
            for field in self._in_editor(refusal or _not_offered()):
                post.declare(field)
            # Yoast covers the types that have public pages, and only those have this key.
            if "permalink_template" in await post_types.schema(self.client, self.post_type):
                post.note_unsearched(
                    "only the SEO title and description, which Yoast does not give this account"
                )

    async def fields_of_new(self, names: Sequence[str]) -> Sequence[Field]:
        if not await self._is_detected():
            return ()
        if await self._is_meta():
            return self.fields
        return self._in_editor(None if await companion.is_active(self.client) else await self._refusal())

    async def describe(self, item: Item) -> Json:
        if not await self._is_detected():
            return {}
        query = EDIT | {"_fields": "id,yoast_head_json"}
        reply = await get_if_allowed(self.client.rest, f"{self.post_type.route}/{item.id}", query)
        head = as_dict(dig(reply, "yoast_head_json"))
        return {"seo_shown": {name: as_text(head.get(name))[:500] for name in _META}} if head else {}

    async def write(self, current: Item, values: Json) -> None:
        seo = within({key: each for key, each in values.items() if not current.fields[key].closed}, SEO)
        if not seo or await self._is_meta() or not await self._is_detected():
            return
        item = {"id": current.id} | {_IN_EDITOR[name]: value for name, value in seo.items()}
        reply = await self.client.rest.write("POST", f"{_EDITOR}/update_search", {"items": [item]})
        for result in dicts_in(dig(reply, "results")):
            if not result.get("success"):
                cause = printable(as_text(result.get("error")), 100)
                raise Forbidden(
                    Message("Yoast refused to save {item}: {text}", item=current.label, text=cause),
                    "Tell the user.",
                )

    async def _is_detected(self) -> bool:
        return NAMESPACE in await self.client.namespaces()

    async def _is_meta(self) -> bool:
        """Yoast opens its meta to REST for posts, and a site may do so for other types."""
        if self.post_type.slug == "post":
            return True
        if not await self._is_detected():
            return False
        schema = await post_types.schema(self.client, self.post_type)
        return _META["title"] in as_dict(dig(schema, "meta", "properties"))

    async def _refusal(self) -> GatewayError | None:
        if await rights.has(self.client, _MAY_USE_EDITOR):
            return None
        return rights.lacking(_MAY_USE_EDITOR, Message("set Yoast's fields except on posts"))

    def _in_editor(self, refusal: GatewayError | None = None) -> list[Field]:
        return [replace(field, place=(), refusal=refusal) for field in self.fields]

    async def _rows(self, posts: list[Post]) -> dict[int, Json]:
        """The route cannot filter by id. It lists by falling id, so the pages with these ids are found by halving."""
        # Yoast cleans a search of markup and percent escapes, so only a plain title finds itself.
        title = raw(posts[0].reply, "title") if len(posts) == 1 else ""
        search = title if not set(title) & set("<%\\") and title == " ".join(title.split()) else ""
        ids = [post.id for post in posts]
        rows: dict[int, Json] = {}

        async def read(page: int) -> tuple[list[int], int]:
            query: Json = {
                "content_type": self.post_type.slug,
                "search": search,
                "per_page": PAGE,
                "page": page,
            }
            listed = await get_if_allowed(self.client.rest, f"{_EDITOR}/posts", query)
            found = {row["id"]: row for row in dicts_in(dig(listed, "posts")) if type(row.get("id")) is int}
            rows.update(found)
            pages = dig(listed, "total_pages")
            return list(found), pages if type(pages) is int else 1

        async def look(first: int, last: int, wanted: list[int]) -> None:
            if wanted and first <= last:
                middle = (first + last) // 2
                found, _pages = await read(middle)
                newer = [each for each in wanted if each > max(found, default=0)]
                older = [each for each in wanted if each < min(found, default=0)]
                await look(first, middle - 1, newer)
                await look(middle + 1, last, older)

        newest, pages = await read(1)
        await look(2, pages, [each for each in ids if each < min(newest, default=0)])
        return rows


def _not_offered() -> GatewayError:
    hint = "It leaves out private and password-protected items, and older versions offer none. It can be set in wp-admin."
    return invalid("seo", Message("Yoast does not offer it for this item"), hint)
