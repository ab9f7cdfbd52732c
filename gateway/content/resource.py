"""The part that kinds with an ordinary REST collection share."""

import contextlib
import re
from abc import abstractmethod
from collections.abc import AsyncIterator, Sequence
from typing import Any

from gateway.common.errors import Forbidden, GatewayError, invalid
from gateway.common.jsonio import Json, as_dict, as_text, dicts_in, dig
from gateway.content import paging, post_types, rights
from gateway.content.item import Item, ItemId
from gateway.content.kind import Kind, Query, Scanned, Written
from gateway.content.paging import ITEM_FAULTS, Collection, Incomplete, Listing, Page, Place, Walk
from gateway.wordpress.client import SiteClient
from gateway.wordpress.failures import SiteError
from gateway.wordpress.rest import RestRefused

PAGE = paging.PAGE
MOST_SIFTED = 2000  # A search reads at most so many where the site cannot page for it.
_RENDERED = ("title", "content", "excerpt")
_COMPUTED = ("_links", "class_list", "generated_slug", "permalink_template", "yoast_head", "yoast_head_json")
_FOR_EDITING = "_links,permalink_template"
_SAMPLE = 5
_NEWEST = 20
EDIT: Json = {"context": "edit"}
# As a POST, because a client may send a DELETE twice and many hosts block it.
DELETE: Json = {"_method": "DELETE"}


class Resource(Kind):
    route: str
    id_pattern: re.Pattern[str] | None = None  # Where ids are text. It keeps them from naming another route.
    everything: Json = {}  # The query that lists all items outside the trash.
    reading: Json = EDIT  # The query of every read.
    keys: str | None = None  # All that `parse` needs of a reply. None asks the site, as plugins may add some.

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
        async with self.explaining():
            route = self.route_of(item_id)
            reply = await self.client.rest.get(route, self.reading | await self.reply_query())
            if await self.lacks_texts([as_dict(reply)]):
                reply = await self.client.rest.get(route, self.reading)
        return await self.parse_one(reply)

    async def parse_one(self, reply: Any, may_have_run: bool = False) -> Item:
        if not self._is_item(as_dict(reply)):
            raise SiteError("bad_reply", may_have_run, f"not a {self.name}")
        return (await self.parse([reply]))[0]

    def collection(self, query: Json) -> Collection:
        return Collection(self.client.rest, self.route, self.reading | query)

    async def listed(self, query: Json) -> tuple[list[Json], int]:
        """One request's replies, and the total. The site decides how many it gives."""
        async with self.explaining():
            page = await self.collection({"orderby": None, "order": None}).page(query)
        return page.replies, page.total or len(page.replies)

    async def all(self, query: Json, most: int | None = None) -> Listing:
        async with self.explaining():
            return await self.collection(query).all(most)

    async def window(self, query: Json, offset: int, limit: int) -> Page:
        async with self.explaining():
            return await self.collection(query).window(offset, limit)

    async def scope(self) -> Json:
        """Narrows a list to what this account may edit. WordPress counts and pages before it checks that."""
        return self.everything

    async def scan(self) -> Scanned:
        if self.id_pattern:  # These routes neither page nor sort.
            async with self.explaining():
                found = await self.client.rest.get(self.route, self.reading | self._only_keys())
            return Scanned(await self.parse([reply for reply in dicts_in(found) if self._is_item(reply)]))
        if (walk := await self.walk()) is None:
            return Scanned([])
        async with self.explaining():
            items = [item async for some in walk.batches() for item in await self.parse_listed(some)]
        return Scanned(items[::-1], walk.gap)

    async def walk(self, place: Place | None = None) -> Walk | None:
        """Through all items outside the trash, for `parse_listed`. None if there are none."""
        query = await self.scope()
        if query.get("status") == "any":  # That leaves out each status that the site keeps out of searches.
            query = query | {"status": ",".join(["any", *await post_types.public_statuses(self.client)])}
        if self.keys:
            return Walk(self.collection(query | self._only_keys()), place)
        async with self.explaining():
            sample = await self._sample(self.client, query)
        self.client.session.caches[self._keys_cache].expire()  # A rev from here must hold for the next read.
        if sample.total == 0:
            return None
        return Walk(self.collection(query | await self._unrendered(sample)), place)

    async def parse_listed(self, replies: list[Json]) -> list[Item]:
        if await self.lacks_texts(replies):
            return list((await super().read_many([reply["id"] for reply in replies])).values())
        return await self.parse(replies)

    async def lacks_texts(self, replies: list[Json]) -> bool:
        """A plugin's own controller may know no `content.raw`, and then leaves out the whole key."""
        lacking = {key for key in _RENDERED if not self.keys and any(key not in reply for reply in replies)}
        return bool(lacking and lacking & (await self._schema()).keys())

    async def read_many(self, ids: Sequence[ItemId]) -> dict[ItemId, Item]:
        numbers = [each for each in ids if isinstance(each, int)]
        found: dict[ItemId, Item] = {}
        asked: set[ItemId] = set()
        if not self.id_pattern and len(numbers) > 2:
            collection = self.collection(self.everything | await self.reply_query())
            try:
                replies = await collection.these(numbers)
                asked = {each for each in numbers if each not in collection.failed}
            except GatewayError as error:
                if not rights.is_out_of_reach(error) and not paging.is_item_fault(error):
                    raise
                replies = []
            found = {item.id: item for item in await self.parse_listed(replies)}
        return found | await super().read_many([each for each in ids if each not in asked])

    async def search(self, query: Query, offset: int, limit: int) -> tuple[list[Json], int]:
        if self.id_pattern:
            return await super().search(query, offset, limit)
        asked = await self.scope() | self.search_query(query) | self._only_keys()
        replies, total, _ = await self.window(asked, offset, limit)
        if total is None:
            listing = await self.all(asked, MOST_SIFTED)
            replies, total = listing.newest_first[offset : offset + limit], len(listing.replies)
            self.unlisted = listing.gap
        return [self.row(item) for item in await self.parse(replies)], total

    def search_query(self, query: Query) -> Json:
        return {"search": query.words} if query.words else {}

    async def reply_query(self) -> Json:
        """Keeps WordPress from rendering an item that is read or written.

        Rendering runs shortcodes that may redirect or fail, and has a builder write files that anyone can fetch.
        """
        if self.keys or self.id_pattern:
            return self._only_keys()

        async def load(client: SiteClient) -> Json:
            try:
                return await self._unrendered(await self._sample(client, self.everything))
            except SiteError as error:
                if error.cause not in ITEM_FAULTS:
                    raise
                return {}

        with contextlib.suppress(RestRefused):
            if query := await self.client.cached(self._keys_cache, load):
                return {"_fields": f"{query['_fields']},{_FOR_EDITING}"}
        self.client.session.caches.pop(self._keys_cache, None)  # It may have an item to go by next time.
        return {}

    async def write(self, current: Item, values: Json) -> Written:
        route, body = self.route_of(current.id), self.body(current, values)
        reply = await self.client.rest.write("POST", route, body, await self.reply_query())
        return Written(await self.parse_one(reply, may_have_run=True))

    async def create(self, values: Json, data: bytes) -> Item:
        reply = await self.client.rest.write("POST", self.route, self.body(None, values), self._only_keys())
        return await self.parse_one(reply, may_have_run=True)

    async def newest_id(self) -> int | None:
        try:
            return max((reply["id"] for reply in await self._newest(None)), default=0)
        except (RestRefused, Forbidden, Incomplete):
            return None

    async def created_since(self, newest_id: int, values: Json) -> list[Item]:
        ids = [
            reply["id"]
            for reply in await self._newest(newest_id)
            if reply["id"] > newest_id
            and reply.get("author") in (None, self.client.user_id, values.get("author"))
        ]
        key = "title" if "title" in values else "content"
        items = (await self.read_many(ids)).values()
        return [item for item in items if self.same(key, values.get(key), item.value(key))]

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

    async def _newest(self, above: int | None) -> list[Json]:
        """At least all above that id, or the one with the highest. Where the site sets the order, that takes all."""
        collection = self.collection(await self.scope() | {"_fields": "id,author"})
        collection.size = _NEWEST
        walk, found, rounds = Walk(collection), list[Json](), 0
        async with self.explaining():
            async for some in walk.batches():
                found, rounds = found + some, rounds + 1
                is_past = len(found) > 1 and (above is None or found[-1]["id"] <= above)
                # WordPress drops what this account may not edit after it has cut a page, so many may be empty.
                if (walk.is_by_id and (is_past or rounds > 2)) or len(found) > MOST_SIFTED:
                    break
        return Listing(found, None if walk.is_by_id else walk.gap).required(f"the items of {self.name}")

    def _only_keys(self) -> Json:
        return {"_fields": self.keys} if self.keys else {}

    @property
    def _keys_cache(self) -> str:
        return f"keys {self.route}"

    async def _sample(self, client: SiteClient, query: Json) -> Page:
        """Only a reply shows the keys that plugins add without a schema. This context renders no content."""
        sample = Collection(client.rest, self.route, self.reading | query | {"context": "embed"})
        return await sample.page_in_parts({"per_page": _SAMPLE})

    async def _schema(self) -> Json:
        try:
            return await post_types.schema_of(self.client, self.route)
        except SiteError as error:
            if error.cause not in (*ITEM_FAULTS, "firewall"):
                raise
            return {}

    async def _unrendered(self, sample: Page) -> Json:
        shown = {key for reply in sample.replies for key in reply}
        if shown <= {"id"} or not (schema := await self._schema()):
            return {}
        keys = {f"{key}.raw" if key in _RENDERED else key for key in (shown | schema.keys()) - {*_COMPUTED}}
        return {"_fields": ",".join(sorted(keys))}

    def _is_item(self, reply: Json) -> bool:
        return type(reply.get("id")) is (str if self.id_pattern else int)

    def rights_to_edit(self) -> list[str]:
        """Those that WordPress may ask for, depending on the item."""
        return [self.capability] if self.capability else []

    @contextlib.asynccontextmanager
    async def explaining(self) -> AsyncIterator[None]:
        """Names the right that the account lacks, in place of WordPress's refusal."""
        try:
            yield
        except RestRefused as refusal:
            if refusal.status != 403 and "status" not in as_dict(refusal.data.get("params")):
                raise
            if lacked := [each for each in self.rights_to_edit() if not await rights.has(self.client, each)]:
                raise rights.lacking(" and ".join(lacked), f"edit this {self.name}") from None
            raise


def raw(reply: Json, key: str) -> str:
    return as_text(dig(reply, key, "raw"))


def links_of(reply: Json) -> frozenset[str]:
    """WordPress says in an item's links what the account may do with it."""
    return frozenset(as_dict(reply.get("_links")))
