"""The part that kinds with an ordinary REST collection share."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

from gateway.common.errors import Forbidden, GatewayError, invalid
from gateway.common.jsonio import Json, as_dict, as_text, dicts_in, dig
from gateway.content import rights
from gateway.content.item import Item, ItemId
from gateway.content.kind import Kind, Query, Written
from gateway.wordpress.failures import SiteError
from gateway.wordpress.rest import RestRefused

PAGE = 100
_RENDERED = ("content", "excerpt")
_COMPUTED = ("_links", "class_list", "generated_slug", "permalink_template", "yoast_head", "yoast_head_json")
EDIT: Json = {"context": "edit"}
# As a POST, because a client may send a DELETE twice and many hosts block it.
DELETE: Json = {"_method": "DELETE"}


class RestKind(Kind):
    route: str
    id_pattern: re.Pattern[str] | None = None  # Where ids are text. It keeps them from naming another route.
    everything: Json = {}  # The query that lists all items outside the trash.
    _unrendered: Json = {}  # Only a reply shows which keys a site's plugins add, so the first page is whole.

    @abstractmethod
    async def parse(self, replies: list[Json]) -> list[Item]:
        """In the same order."""

    def body(self, current: Item | None, values: Json) -> Json:
        return {key.removeprefix("field."): value for key, value in values.items()}

    def route_of(self, item_id: ItemId) -> str:
        pattern = self.id_pattern or re.compile(r"[1-9][0-9]{0,17}")
        if not pattern.fullmatch(str(item_id)):
            raise invalid("id", f"is not the id of a {self.name}", "Take it from lit-content-search.")
        return f"{self.route}/{item_id}"

    async def read(self, item_id: ItemId) -> Item:
        try:
            return await self.parse_one(await self.client.rest.get(self.route_of(item_id), EDIT))
        except RestRefused as refusal:
            raise await self._explained(refusal) from None

    async def parse_one(self, reply: Any, may_have_run: bool = False) -> Item:
        if not self._is_item(as_dict(reply)):
            raise SiteError("bad_reply", may_have_run, f"not a {self.name}")
        return (await self.parse([reply]))[0]

    async def listed(self, query: Json) -> tuple[list[Json], int]:
        """The replies for one page, and the total."""
        try:
            found, headers = await self.client.rest.read(self.route, EDIT | query)
        except RestRefused as refusal:
            if refusal.wp_code.endswith("invalid_page_number"):
                return [], 0
            raise await self._explained(refusal) from None
        replies = [reply for reply in dicts_in(found) if self._is_item(reply)]
        total = headers.get("X-WP-Total", "")
        return replies, int(total) if re.fullmatch(r"[0-9]{1,12}", total) else len(replies)

    async def scope(self) -> Json:
        """Narrows a list to what this account may edit. WordPress counts and pages before it checks that."""
        return self.everything

    async def scan(self, page: int) -> tuple[list[Item], int]:
        if self.id_pattern:  # These routes neither page nor sort.
            return await self.parse((await self.listed(self.everything))[0]), 1
        order = {"orderby": "id", "order": "asc", "per_page": PAGE, "page": page}
        replies, total = await self.listed(await self.scope() | order | self._unrendered)
        if replies and not self._unrendered:
            self._unrendered = {"_fields": _fields_without_rendering(replies)}
        return await self.parse(replies), -(-total // PAGE)

    async def read_many(self, ids: Sequence[ItemId]) -> dict[ItemId, Item]:
        found: dict[ItemId, Item] = {}
        if not self.id_pattern and len(ids) > 2:
            for start in range(0, len(ids), PAGE):
                some = {"include": ",".join(map(str, ids[start : start + PAGE])), "per_page": PAGE}
                try:
                    replies, _ = await self.listed(self.everything | some)
                except GatewayError as error:
                    if not rights.is_out_of_reach(error):
                        raise
                    break
                found |= {item.id: item for item in await self.parse(replies)}
        return found | await super().read_many([each for each in ids if each not in found])

    async def search(self, query: Query, offset: int, limit: int) -> tuple[list[Json], int]:
        if self.id_pattern:
            return await super().search(query, offset, limit)
        asked = await self.scope() | self.search_query(query) | {"orderby": "id", "order": "desc"}
        replies, total = await self.listed(asked | {"offset": offset, "per_page": limit})
        if offset and not replies:
            _, total = await self.listed(asked | {"per_page": 1})
        return [self.row(item) for item in await self.parse(replies)], total

    def search_query(self, query: Query) -> Json:
        return {"search": query.words} if query.words else {}

    async def write(self, current: Item, values: Json) -> Written:
        reply = await self.client.rest.write("POST", self.route_of(current.id), self.body(current, values))
        return Written(await self.parse_one(reply, may_have_run=True))

    async def create(self, values: Json, data: bytes) -> Item:
        reply = await self.client.rest.write("POST", self.route, self.body(None, values))
        return await self.parse_one(reply, may_have_run=True)

    async def newest_id(self) -> int | None:
        try:
            # WordPress drops what this account may not edit only after it has cut the page.
            replies = await self._newest(1, _fields="id") or await self._newest(PAGE, _fields="id")
            return max((reply["id"] for reply in replies), default=0)
        except (RestRefused, Forbidden):
            return None

    async def created_since(self, newest_id: int, values: Json) -> list[Item]:
        replies = [
            reply
            for reply in await self._newest(20)
            if reply["id"] > newest_id
            and reply.get("author") in (None, self.client.user_id, values.get("author"))
        ]
        key = "title" if "title" in values else "content"
        return [
            item for item in await self.parse(replies) if self.same(key, values.get(key), item.value(key))
        ]

    async def revisions(self, item: Item) -> list[Json]:
        if "version-history" not in item.facts.get("links", ()):
            return []
        query: Json = {"per_page": 20, "_fields": "id,author,date,slug"}
        try:
            found = dicts_in(await self.client.rest.get(f"{self.route_of(item.id)}/revisions", query))
        except GatewayError:
            return []
        return [
            {
                "id": each.get("wp_id", each.get("id")),
                "author": each.get("author"),
                "date": as_text(each.get("date")),
                "autosave": "-autosave-" in as_text(each.get("slug")),
            }
            for each in found
        ]

    async def _newest(self, count: int, **more: str) -> list[Json]:
        order = {"orderby": "id", "order": "desc", "per_page": count}
        return (await self.listed(await self.scope() | order | more))[0]

    def _is_item(self, reply: Json) -> bool:
        return type(reply.get("id")) is (str if self.id_pattern else int)

    def rights_to_edit(self) -> list[str]:
        """Those that WordPress may ask for, depending on the item."""
        return [self.capability] if self.capability else []

    async def _explained(self, refusal: RestRefused) -> GatewayError:
        if refusal.status != 403 and "status" not in as_dict(refusal.data.get("params")):
            return refusal
        lacked = [each for each in self.rights_to_edit() if not await rights.has(self.client, each)]
        return rights.lacking(" and ".join(lacked), f"edit this {self.name}") if lacked else refusal


def _fields_without_rendering(replies: list[Json]) -> str:
    """Rendering a list takes WordPress several times as long as reading it."""
    fields = {
        f"{key}.raw" if key in _RENDERED and "raw" in as_dict(value) else key
        for reply in replies
        for key, value in reply.items()
        if key not in _COMPUTED
    }
    return ",".join(sorted(fields))


def raw(reply: Json, key: str) -> str:
    return as_text(dig(reply, key, "raw"))


def links_of(reply: Json) -> frozenset[str]:
    """WordPress says in an item's links what the account may do with it."""
    return frozenset(as_dict(reply.get("_links")))
