"""A plugin's post type that is closed to REST, and whose content is JSON."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace

from gateway.common.errors import Forbidden, NotFound
from gateway.common.jsonio import Json, as_dict, as_text, dig
from gateway.common.messages import Message
from gateway.content import names
from gateway.content.companion import paths, rows
from gateway.content.fields import Field, Fields
from gateway.content.item import Item, ItemId
from gateway.content.kind import UNSEARCHED, Kind, Scanned, Shown, Step, Written
from gateway.content.standard_fields import TITLE
from gateway.wordpress import companion
from gateway.wordpress.client import SiteClient


class JsonPosts(Kind):
    """`name` is the post type, which the companion has to know. Only texts that an item has can be edited."""

    fields: Sequence[Field] = (replace(TITLE, place=(), closed=("title",)),)
    needs_companion = True
    # In both, {} stands for the id that its plugin gives an item.
    shortcode: str
    named_by: str  # Words that a page with its shortcode or its block has.

    @classmethod
    async def offered(cls, client: SiteClient) -> "Sequence[Kind]":
        return [cls(client)] if cls.name in as_dict((await companion.status(client)).get("types")) else []

    @abstractmethod
    def fields_in(self, content: Json) -> Iterable[Field]:
        """Their `closed` paths begin with `content`."""

    async def may_edit(self) -> bool:
        return bool(dig(await companion.status(self.client), "types", self.name))

    async def read(self, item_id: ItemId) -> Item:
        await self._require_right()
        if item_id not in (found := await rows.by_id(self.client, self.name, [item_id])):
            raise NotFound(
                Message("It does not exist, or this account may not edit it."),
                f"lit-content-search with type {self.name} lists them.",
            )
        return self._item(found[item_id])

    async def scan(self) -> Scanned:
        await self._require_right()
        found = await rows.every(self.client, self.name)
        return Scanned(list(map(self._item, reversed(found.rows))), rows.closed_gap(found.closed[self.name]))

    async def describe(self, item: Item) -> Json:
        return await super().describe(item) | {"shortcode": self.shortcode.format(item.facts["row"]["name"])}

    def shown(self, item: Item) -> Shown:
        return Shown(named_by=self.named_by.format(item.facts["row"]["name"]))

    async def notices(self, item: Item) -> list[str]:
        return [companion.unreadable(item.label).message] if item.facts["row"].get("unreadable") else []

    async def check(self, step: Step) -> list[str]:
        if step.current and not step.follows:
            await companion.rehearse(self.client, *self._request(step.current, step.values))
        return await super().check(step)

    async def write(self, current: Item, values: Json) -> Written:
        saved = await companion.write(self.client, *self._request(current, values))
        answered = self._item(rows.as_row(saved["post"])) if isinstance(saved.get("post"), dict) else None
        return Written(answered, rows.stale_caches(saved))

    def _request(self, current: Item, values: Json) -> tuple[str, Json, str]:
        edits = paths.edits_for(current.fields, current.facts["row"], values)
        return f"posts/{current.id}", {"edits": edits}, current.label

    async def _require_right(self) -> None:
        if not await self.may_edit() and await companion.is_active(self.client):
            action = Message("edit items of type {type}", type=names.of_type(self.name))
            refusal = Message("This WordPress account may not {action}.", action=action)
            raise Forbidden(refusal, "Tell the user; do not retry.")

    def _item(self, row: Json) -> Item:
        declared = (*self.fields, *self.fields_in(as_dict(row.get("content"))))
        fields = Fields.of(each for each in declared if isinstance(dig(row, *each.closed or ()), str))
        state = {key: field.type.read(dig(row, *field.closed or ())) for key, field in fields.items()}
        facts = {"row": row, "modified": as_text(row.get("modified")), UNSEARCHED: rows.gaps(row)}
        return Item(self.name, row["id"], as_text(row.get("title")), "", state, facts, fields)
