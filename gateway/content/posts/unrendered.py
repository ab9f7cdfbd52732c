"""Reads and writes posts without having WordPress render them.

Rendering runs shortcodes that may redirect or fail, and has a builder write files that anyone can fetch.
"""

import contextlib

from gateway.common import integrations
from gateway.common.jsonio import Json, as_dict
from gateway.content import post_types
from gateway.content.item import Item, ItemId
from gateway.content.kind import Kind
from gateway.content.paging import ITEM_FAULTS, Collection, Page, Place, Walk
from gateway.content.resource import TEXTS, Resource
from gateway.wordpress.client import SiteClient
from gateway.wordpress.failures import SiteError
from gateway.wordpress.rest import RestRefused

_COMPUTED = ("_links", "class_list", "generated_slug", "permalink_template")
_FOR_EDITING = "_links,permalink_template"
_SAMPLE = 5


class Unrendered(Resource):
    """Plugins add keys to posts, so the site is asked which there are."""

    async def read(self, item_id: ItemId) -> Item:
        async with self.explaining():
            route = self.route_of(item_id)
            reply = await self.client.rest.get(route, self.reading | await self.reply_query())
            if await self.lacks_texts([as_dict(reply)]):
                reply = await self.client.rest.get(route, self.reading)
        return await self.parse_one(reply)

    async def walk(self, place: Place | None = None) -> Walk | None:
        query = await self.scope() | await self.status_query()
        async with self.explaining():
            sample = await self._sample(self.client, query)
        keys = await self._unrendered(sample)
        self.client.session.caches[self._keys_cache].put(keys)  # A rev from here must hold for the next read.
        return None if sample.total == 0 else Walk(self.collection(query | keys), place)

    async def status_query(self) -> Json:
        """The status `any` leaves out each status that the site keeps out of searches, so those are named too."""
        return {"status": ",".join(["any", *await post_types.public_statuses(self.client)])}

    async def parse_listed(self, replies: list[Json]) -> list[Item]:
        if await self.lacks_texts(replies):
            return list((await Kind.read_many(self, [reply["id"] for reply in replies])).values())
        return await self.parse(replies)

    async def lacks_texts(self, replies: list[Json]) -> bool:
        """A plugin's own controller may know no `content.raw`, and then leaves out the whole key."""
        lacking = {key for key in TEXTS if any(key not in reply for reply in replies)}
        return bool(lacking and lacking & (await self._schema()).keys())

    async def reply_query(self) -> Json:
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
        computed = {
            key for each in integrations.every() for part in each.post_fields for key in part.computed
        }
        wanted = (shown | schema.keys()) - {*_COMPUTED, *computed}
        keys = {f"{key}.raw" if key in TEXTS else key for key in wanted}
        return {"_fields": ",".join(sorted(keys))}
