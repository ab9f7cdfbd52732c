"""What an item kind is. It reads, checks and writes one type of item, as one user."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from gateway.common.errors import GatewayError, invalid
from gateway.common.jsonio import Json
from gateway.common.tasks import gather_limited
from gateway.content import rights
from gateway.content.item import Item, ItemId, identical
from gateway.markup import exact_edits
from gateway.markup.forms import Form
from gateway.markup.meaning import same_markup
from gateway.wordpress.client import SiteClient

NEW = "$new"  # In a list of ids, {NEW: n, "name": …} stands for the item that step n of the change creates.
SET_STATUS = "lit/content-set-status"
EDIT_THEME = "lit/edit-theme"
UNSEARCHED = "unsearched"  # In an item's facts: why its texts cannot be read.


@dataclass
class Step:
    """One item's part in a change."""

    kind: "Kind"
    current: Item | None  # None creates the item.
    values: Json
    data: bytes = b""  # An upload's bytes.
    undoes: int | None = None  # The position, in the change that is undone, of the edit that this takes back.
    # Values that follow from others. Failing to store one is no fault.
    optional: frozenset[str] = frozenset()
    warnings: list[str] = field(default_factory=list)  # From its planning.

    @property
    def before(self) -> Json:
        return self.current.state if self.current else {}

    @property
    def result(self) -> Json:
        return self.before | self.values


@dataclass
class Written:
    answered: Item | None = None  # The item as the write's own reply showed it, where that is all of it.
    warnings: list[str] = field(default_factory=list)


class Query(NamedTuple):
    words: str = ""
    status: str = "any"
    without_alt: bool = False


class Scanned(NamedTuple):
    items: list[Item]
    gap: str | None = None  # What the site did not give, as a sentence.


class Rules(NamedTuple):
    needs: tuple[str, ...] = ()
    barred_by: tuple[str, ...] = ()


class Kind(ABC):
    name: str
    edit_rule = "lit/content-update"
    rule: str | None = None  # The policy rule of its own that any write needs.
    capability: str | None = None  # What WordPress demands for any write.
    text_fields: dict[str, Form] = {"title": Form.HTML, "content": Form.HTML}  # What visitors read.
    statuses: Sequence[str] = ()
    is_searched_by_default = False
    is_written_in_parts = False  # One value takes several requests, so a failure can leave half of it.

    def __init__(self, client: SiteClient) -> None:
        self.client = client
        self.unlisted: str | None = None  # What `search` could not read, as a sentence.

    @classmethod
    async def offered(cls, client: SiteClient) -> "Sequence[Kind]":
        """One for each type of this kind that the site has."""
        return [cls(client)]

    # Reading

    @abstractmethod
    async def read(self, item_id: ItemId) -> Item:
        """Only for an account that may edit the item, or at least see its raw values."""

    @abstractmethod
    async def scan(self) -> Scanned:
        """All items outside the trash, in a stable order.

        Each has its whole state, but may lack facts. Read it again before planning a write.
        """

    async def may_edit(self) -> bool:
        """Where WordPress lets more accounts read an item than edit it."""
        return await rights.has(self.client, self.capability)

    async def read_many(self, ids: Sequence[ItemId]) -> dict[ItemId, Item]:
        """Leaves out what is gone or closed to this account."""
        found = await gather_limited(4, [partial(self.read_if_open, each) for each in ids])
        return {each: item for each, item in zip(ids, found, strict=True) if item}

    async def read_if_open(self, item_id: ItemId) -> Item | None:
        try:
            return await self.read(item_id)
        except GatewayError as error:
            if not rights.is_out_of_reach(error):
                raise
            return None

    async def search(self, query: Query, offset: int, limit: int) -> tuple[list[Json], int]:
        """Rows and their total. This default suits a kind with few items."""
        items, self.unlisted = await self.scan()
        rows = [self.row(item) for item in items if self._has_words(item, query.words)]
        return rows[offset : offset + limit], len(rows)

    def row(self, item: Item) -> Json:
        return {
            "id": item.id,
            "type": item.type,
            "title": item.title[:300],
            "status": item.state.get("status", ""),
            "link": item.link,
            "modified": item.facts.get("modified", ""),
        }

    async def describe(self, item: Item) -> Json:
        """The item for lit-content-get, which cuts `content` and `fields` to size."""
        return {key: value for key, value in item.state.items() if "." not in key} | {
            "fields": item.group("field.")
        }

    async def notices(self, item: Item) -> list[str]:
        """What anyone who reads or edits the item should know."""
        return []

    async def revisions(self, item: Item) -> list[Json]:
        return []

    def texts(self, item: Item) -> dict[str, Form]:
        """The keys of the state that find and replace cover."""
        return {key: form for key, form in self.text_fields.items() if key in item.state}

    def form(self, key: str) -> Form:
        return self.text_fields.get(key, Form.PLAIN)

    async def shown(self, key: str, value: Any) -> Any:
        """A value for people, where the stored one is an id. A picture is {"image": URL}."""
        return value

    def same(self, key: str, sent: Any, stored: Any) -> bool:
        """Whether the site stored what was sent, but for what it normalizes."""
        if identical(sent, stored) or (sent in _EMPTY and stored in _EMPTY and _is_not_zero(sent, stored)):
            return True
        if isinstance(sent, str) and isinstance(stored, str):
            if key == "slug":
                return re.sub(r"[\s-]+", "-", sent.strip().lower()) == stored
            return same_markup(sent, stored)
        if isinstance(sent, dict) and isinstance(stored, dict):
            return all(
                self.same(key, sent.get(name), stored.get(name)) for name in sent.keys() | stored.keys()
            )
        if isinstance(sent, list) and isinstance(stored, list):
            return len(sent) == len(stored) and all(map(partial(self.same, key), sent, stored))
        return bool(_as_php_text(sent) == _as_php_text(stored))

    # Planning

    async def plan(self, current: Item | None, arguments: Json) -> list[Step]:
        """From a tool's arguments, without its address. The item's own step comes last."""
        if current is None:
            raise invalid("type", f"a {self.name} cannot be created here")
        values = {key: value for key, value in arguments.items() if key != "fields"}
        values |= {f"field.{key}": value for key, value in arguments.get("fields", {}).items()}
        for key in values.keys() - current.state.keys():
            known = ", ".join(each.replace("field.", "fields.") for each in current.state)
            raise invalid(
                key.replace("field.", "fields.")[:60], f"a {self.name} has no such field; it has: {known}"
            )
        return [Step(self, current, values)]

    def replaced(self, current: Item, pairs: Sequence[tuple[str, str]]) -> Json:
        """The values after exact edits of the item's text. It runs in a thread."""
        return {"content": exact_edits.replace_each(current.state.get("content", ""), pairs)}

    async def plan_status(self, current: Item, status: str, date: str | None) -> Step:
        if status not in self.statuses:
            raise invalid("status", f"a {self.name} has {', '.join(self.statuses) or 'no status'}")
        if date:
            raise invalid("date", f"a {self.name} cannot be scheduled")
        return Step(self, current, {"status": status})

    def changed_by(self, step: Step) -> Json:
        """Its values without those that the item has already."""
        return step.current.differing(step.values) if step.current else step.values

    async def check(self, step: Step) -> list[str]:
        """Raises if the step would do harm or cannot work. Returns warnings. It runs for an undo too."""
        if self.capability:
            await rights.require(self.client, self.capability, f"edit items of type {self.name}")
        return []

    async def is_public(self, step: Step) -> bool:
        """Whether a visitor could see its effect."""
        return True

    def published(self, step: Step) -> Json:
        """The values that the step shows to visitors for the first time, though it does not change them."""
        return {}

    def rules(self, step: Step) -> Rules:
        needs = [self.rule] if self.rule else []
        # Or undo and apply would be ways to publish.
        return Rules((*needs, SET_STATUS) if step.current and "status" in step.values else tuple(needs))

    def side_effects(self, values: Json) -> frozenset[str]:
        """The keys that the site changes by itself when these values are written."""
        return frozenset()

    async def removal(self, item: Item, along_with: Sequence[Item]) -> Json | str:
        """The values that take a creation back, or why none do. `along_with` is undone in the same change."""
        return {"status": "trash"}

    # Writing

    @abstractmethod
    async def write(self, current: Item, values: Json) -> Written:
        """Sends each request once. The applier reads the site afterwards, and judges by that."""

    async def create(self, values: Json, data: bytes) -> Item:
        raise invalid("type", f"a {self.name} cannot be created here")

    async def made_meanwhile(self, values: Json) -> Item | None:
        """An item that serves in place of one that a change only creates because another step needs it."""
        return None

    async def newest_id(self) -> int | None:
        """Noted before a creation, so that `created_since` can find it if the reply is lost."""
        return None

    async def created_since(self, newest_id: int, values: Json) -> list[Item]:
        return []

    def _has_words(self, item: Item, words: str) -> bool:
        text = " ".join([item.title, *(str(item.state[key]) for key in self.texts(item))]).casefold()
        return all(word in text for word in words.casefold().split())


_EMPTY: tuple[Any, ...] = (None, "", [], {}, False)


def _is_not_zero(*values: Any) -> bool:
    return not any(type(value) in (int, float) for value in values)


def _as_php_text(value: Any) -> Any:
    """WordPress keeps most values as text."""
    if isinstance(value, bool | int | float):
        return str(int(value) if value == int(value) else value)
    return value
