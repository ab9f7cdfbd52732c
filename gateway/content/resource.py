"""A kind whose items are a collection in REST. A plain one is only declared, and an odd one overrides a method."""

import contextlib
import re
from collections.abc import AsyncIterator, Sequence
from typing import Any

from gateway.common.errors import Forbidden, GatewayError, NotFound, invalid
from gateway.common.jsonio import Json, as_dict, as_text, dicts_in, dig
from gateway.common.messages import Message
from gateway.content import names, paging, rights
from gateway.content.fields import Field, Fields
from gateway.content.item import EXISTS, Item, ItemId
from gateway.content.kind import Kind, Query, Scanned, Written
from gateway.content.paging import Collection, Incomplete, Listing, Page, Place, Walk
from gateway.wordpress.failures import SiteError
from gateway.wordpress.rest import DELETE, RestRefused

MOST_SIFTED = 2000  # A search reads at most so many where the site cannot page for it.
_NEWEST = 20
TEXTS = ("title", "content", "excerpt")  # WordPress gives each both `raw` and `rendered`.
EDIT: Json = {"context": "edit"}


class Resource(Kind):
    """`route` lists the items, and `route/ID` reads one and takes a POST of some of its fields."""

    route: str
    # Where ids are text. It keeps them from naming another route.
    id_pattern: re.Pattern[str] | None = None
    is_paged = True  # False where the list gives all items at once. With ids that are text, it has to.
    everything: Json = {}  # The query that lists all items outside the trash.
    reading: Json = EDIT  # The query of every read.
    facts: Sequence[str] = ()  # The keys of a reply that are no field, and go into the item's facts.
    searches_itself = False  # Whether the list takes `search`, `include` and `offset`, as WordPress's own do.

    @classmethod
    def check_declaration(cls) -> None:
        if not re.fullmatch(r"[\w:-]{1,80}", cls.name) or not re.fullmatch(r"[\w.-]+(/[\w.-]+)+", cls.route):
            raise ValueError(f"{cls.__name__} needs a plain name, and a route such as shop/v1/branches")
        if cls.id_pattern and cls.is_paged:
            raise ValueError(f"{cls.__name__} has ids that are text, and so needs is_paged = False")
        keys = [field.key for field in cls.fields if isinstance(field, Field)]
        if not keys or len(set(keys)) < len(cls.fields):
            raise ValueError(f"{cls.__name__} needs fields, each with a key of its own")

    def item_of(self, reply: Json) -> Item:
        state = self.declared.read(reply)
        facts = {key: reply.get(key) for key in self.facts if key != "_links"}
        facts |= {"modified": as_text(reply.get("modified"))}
        facts |= {"links": links_of(reply)} if "_links" in self.facts else {}
        title, link = self.title_of(state), as_text(reply.get("link"))
        # A value that the site did not give cannot be written, since undo could not bring it back.
        fields = Fields.of(each for each in self.fields if each.key in state or not each.in_rest)
        return Item(self.name, reply["id"], title, link, state, facts, fields)

    async def parse(self, replies: list[Json]) -> list[Item]:
        """In the same order. For a kind whose items take further requests."""
        return [self.item_of(reply) for reply in replies]

    def body(self, current: Item | None, values: Json) -> Json:
        return self.declared.body(values)

    def route_of(self, item_id: ItemId) -> str:
        pattern = self.id_pattern or re.compile(r"[1-9][0-9]{0,17}")
        if not pattern.fullmatch(str(item_id)):
            raise invalid("id", f"is not the id of a {self.name}", "Take it from lit-content-search.")
        return f"{self.route}/{item_id}"

    async def read(self, item_id: ItemId) -> Item:
        async with self.explaining():
            reply = await self.client.rest.get(
                self.route_of(item_id), self.reading | await self.reply_query()
            )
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

    async def is_limited_to_own(self) -> bool:
        return "author" in await self.scope()

    async def scan(self) -> Scanned:
        if not self.is_paged:
            async with self.explaining():
                found = await self.client.rest.get(
                    self.route, self.reading | self.everything | await self.reply_query()
                )
            if found and not isinstance(found, list):
                raise SiteError("bad_reply", detail="not a list")
            return Scanned(await self.parse([reply for reply in dicts_in(found) if self._is_item(reply)]))
        if (walk := await self.walk()) is None:
            return Scanned([])
        async with self.explaining():
            items = [item async for some in walk.batches() for item in await self.parse_listed(some)]
        return Scanned(items[::-1], walk.gap)

    async def walk(self, place: Place | None = None) -> Walk | None:
        """Through all items outside the trash, for `parse_listed`. None if there are none."""
        return Walk(self.collection(await self.scope() | await self.reply_query()), place)

    async def parse_listed(self, replies: list[Json]) -> list[Item]:
        return await self.parse(replies)

    async def read_many(self, ids: Sequence[ItemId]) -> dict[ItemId, Item]:
        numbers = [each for each in ids if isinstance(each, int)]
        found: dict[ItemId, Item] = {}
        asked: set[ItemId] = set()
        if self.searches_itself and len(numbers) > 2:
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
        if not self.searches_itself:
            return await super().search(query, offset, limit)
        asked = await self.scope() | self.search_query(query) | await self.reply_query()
        replies, total, _ = await self.window(asked, offset, limit)
        if total is None:
            listing = await self.all(asked, MOST_SIFTED)
            replies, total = listing.newest_first[offset : offset + limit], len(listing.replies)
            self.unlisted = listing.gap
        return [self.row(item) for item in await self.parse(replies)], total

    def search_query(self, query: Query) -> Json:
        return {"search": query.words} if query.words else {}

    async def reply_query(self) -> Json:
        """Asks only for what is used, since the rest may be slow to make or run other people's code."""
        places = [field.in_rest[0] for field in self.fields if field.in_rest]
        return {"_fields": ",".join(dict.fromkeys(["id", "link", "modified", *places, *self.facts]))}

    async def removal(self, item: Item, along_with: Sequence[Item]) -> Json | str:
        return await super().removal(item, along_with) if "trash" in self.statuses else {EXISTS: False}

    async def write(self, current: Item, values: Json) -> Written:
        rest, route, query = self.client.rest, self.route_of(current.id), await self.reply_query()
        if values.get(EXISTS) is False:
            await rest.write("POST", route, None, DELETE | {"force": "true"})
            return Written()
        is_trashed = values.get("status") == "trash"
        others = {key: value for key, value in values.items() if key != "status" or not is_trashed}
        reply = await rest.write("POST", route, self.body(current, others), query) if others else None
        if is_trashed:
            # Where the trash is off, WordPress refuses this, while writing the status could delete the item.
            reply = await rest.write("POST", route, None, query | DELETE)
        answered = await self.parse_one(reply, may_have_run=True) if self._is_item(as_dict(reply)) else None
        return Written(answered if answered and answered.state.keys() >= current.state.keys() else None)

    async def create(self, values: Json, data: bytes) -> Item:
        reply = await self.client.rest.write(
            "POST", self.route, self.body(None, values), await self.reply_query()
        )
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
        return [item for item in items if item.same(key, values.get(key), item.value(key))]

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

    async def revision(self, item: Item, revision_id: int) -> Json:
        return texts_in_revision(item, await self.revision_reply(item, revision_id))

    async def revision_reply(self, item: Item, revision_id: int) -> Json:
        query = EDIT | {"_fields": ",".join(["parent,meta", *(f"{key}.raw" for key in TEXTS)])}
        try:
            reply = as_dict(
                await self.client.rest.get(f"{self.route_of(item.id)}/revisions/{revision_id}", query)
            )
        except RestRefused as refusal:
            if refusal.status != 404:
                raise
            reply = {}
        # Before 6.4, WordPress gives any post's revision under any other post's route.
        if not reply or (isinstance(item.id, int) and reply.get("parent") != item.id):
            raise NotFound(
                f"{item.label} has no revision {revision_id}.",
                "lit-changes-list with `type` and `id` lists them.",
            )
        return reply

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
                raise rights.lacking(
                    " and ".join(lacked), Message("edit this {type}", type=names.of_type(self.name))
                ) from None
            raise


def raw(reply: Json, key: str) -> str:
    return as_text(dig(reply, key, "raw"))


def texts_in_revision(item: Item, reply: Json) -> Json:
    return {key: raw(reply, key) for key in TEXTS if key in reply and key in item.state}


def links_of(reply: Json) -> frozenset[str]:
    """WordPress says in an item's links what the account may do with it."""
    return frozenset(as_dict(reply.get("_links")))
