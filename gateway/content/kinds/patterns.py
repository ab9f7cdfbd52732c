"""The patterns that the theme, plugins and the site's own editors offer for new content. They are only read here."""

from gateway.common.errors import GatewayError, NotFound, invalid
from gateway.common.jsonio import Json, as_text, dicts_in, texts_in
from gateway.common.text import printable
from gateway.common.translation import _
from gateway.content.item import Item, ItemId
from gateway.content.kind import Kind, Query, Scanned, Step, Written
from gateway.content.paging import Collection
from gateway.content.resource import raw
from gateway.content.standard_fields import CONTENT

PATTERN = "wp_pattern"
_REGISTERED, _OWN = "wp/v2/block-patterns/patterns", "wp/v2/blocks"
_ABOUT = "name,title,description,categories,keywords,inserter,block_types,source"
_MOST_OWN = 500


class Patterns(Kind):
    """A pattern of the site's own has the id of its wp_block. Any other has a name."""

    name = PATTERN
    label = _("Pattern")
    fields = (CONTENT,)

    async def read(self, item_id: ItemId) -> Item:
        found = await self._own(item_id) if isinstance(item_id, int) else await self._registered(item_id)
        if found is None:
            raise NotFound(
                f"This site has no pattern {printable(str(item_id), 100)}.",
                f"lit-content-search with type {PATTERN} lists them.",
            )
        return Item(self.name, item_id, found[0], "", {"content": found[1]}, fields=self.declared)

    async def scan(self) -> Scanned:
        """Visitors get none of these until a page has it."""
        return Scanned([])

    async def search(self, query: Query, offset: int, limit: int) -> tuple[list[Json], int]:
        own = await Collection(self.client.rest, _OWN, {"_fields": "id,title.raw"}).all(_MOST_OWN)
        listed = [each | {"title": raw(each, "title")} for each in own.newest_first]
        listed += sorted(
            filter(_is_for_content, await self._listed(_ABOUT)),
            key=lambda each: each.get("source") != "theme",
        )
        words = query.words.casefold().split()
        rows = [self._row(each) for each in listed if all(word in _about(each) for word in words)]
        self.unlisted = own.gap
        return rows[offset : offset + limit], len(rows)

    async def plan(self, current: Item | None, given: Json) -> list[Step]:
        raise _only_read()

    async def write(self, current: Item, values: Json) -> Written:
        raise _only_read()

    async def _own(self, block_id: int) -> tuple[str, str] | None:
        # WordPress gives the sync status only along with `meta`.
        query: Json = {"include": block_id, "_fields": "title.raw,content.raw,meta,wp_pattern_sync_status"}
        for reply in dicts_in(await self.client.rest.get(_OWN, query)):
            # As in the editor, a synced pattern is only named, so that it stays the same everywhere.
            is_synced = reply.get("wp_pattern_sync_status") != "unsynced"
            reference = f'<!-- wp:block {{"ref":{block_id}}} /-->'
            return raw(reply, "title"), reference if is_synced else raw(reply, "content")
        return None

    async def _registered(self, name: str) -> tuple[str, str] | None:
        named = (each for each in await self._listed("name,title,content") if each.get("name") == name)
        return next(
            ((as_text(each.get("title")), as_text(each.get("content")).strip()) for each in named), None
        )

    async def _listed(self, keys: str) -> list[Json]:
        return dicts_in(await self.client.rest.get(_REGISTERED, {"_fields": keys}))

    def _row(self, pattern: Json) -> Json:
        return {
            "id": pattern.get("id") or as_text(pattern.get("name"))[:200],
            "type": self.name,
            "title": as_text(pattern.get("title"))[:300],
            "excerpt": as_text(pattern.get("description"))[:300],
            "categories": [each[:60] for each in texts_in(pattern.get("categories"))[:5]],
        }


def _is_for_content(pattern: Json) -> bool:
    """Others are headers and footers, or parts that only the theme itself uses."""
    is_part = any(each.startswith("core/template-part/") for each in texts_in(pattern.get("block_types")))
    return pattern.get("inserter") is not False and not is_part


def _about(pattern: Json) -> str:
    texts = [as_text(pattern.get(key)) for key in ("name", "title", "description")]
    return " ".join(
        [*texts, *texts_in(pattern.get("categories")), *texts_in(pattern.get("keywords"))]
    ).casefold()


def _only_read() -> GatewayError:
    hint = "Put it into a page with `pattern` in `blocks`, and edit it there. The site's own are edited as wp_block."
    return invalid("type", f"a {PATTERN} can only be read", hint)
