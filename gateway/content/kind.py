"""What an item kind is. It reads, checks and writes one type of item, as one user."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from gateway.common.errors import GatewayError, invalid
from gateway.common.jsonio import Json
from gateway.common.messages import Message
from gateway.common.tasks import gather_limited
from gateway.content import arguments, names, planned, rights
from gateway.content.fields import Field, Fields, name_of
from gateway.content.item import Item, ItemId, hashes_of
from gateway.content.value_types import Choice, Given, Layout, Text
from gateway.markup import builder_edits
from gateway.wordpress.client import SiteClient

SET_STATUS = "lit/content-set-status"
EDIT_THEME = "lit/edit-theme"
_REACH = {"draft": 0, "pending": 0, "hold": 0, "spam": 0, "trash": 0, "private": 1, "future": 2}
_EVERYBODY = 3
UNSEARCHED = "unsearched"  # In an item's facts: a list of the reasons why some of its texts cannot be read.
FILES = "files"  # In an item's facts: the ids of the files that it uses beside those in its values.
REMARKS = "remarks"  # In the facts of an item that was just created: a list of warnings about that.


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
    is_checked: bool = False  # Its kind's check has been run, and its warnings are among these.
    placeholder: int | None = None  # Of a creation: the number by which later steps name the item.
    # In a change of several tools: the rules of those that made it.
    tools: list[Json] = field(default_factory=list)
    follows: bool = False  # Whether it may rely on the steps before it.

    @property
    def before(self) -> Json:
        return self.current.state if self.current else {}

    @property
    def result(self) -> Json:
        return self.before | self.values

    @property
    def title(self) -> str:
        return self.current.title if self.current else self.kind.title_of(self.values)

    async def fields(self) -> Fields:
        return await self.kind.fields_for(self.current, self.values)

    def changed_values(self) -> Json:
        """Without those that the item has already."""
        if self.current is None:
            return self.values
        changed, fields = self.current.differing(self.values), self.current.fields
        return changed and changed | {
            k: value for k, value in self.values.items() if not fields[k].is_read_exactly
        }


@dataclass
class Written:
    answered: Item | None = None  # The item as the write's own reply showed it, where that is all of it.
    warnings: list[str] = field(default_factory=list)


class Part(NamedTuple):
    """One of the requests that a write takes."""

    send: Callable[[], Awaitable[Written]]
    creates: bool = False  # Then it is never sent again after its reply was lost.


class Query(NamedTuple):
    words: str = ""
    status: str = "any"
    without_alt: bool = False


class Scanned(NamedTuple):
    items: list[Item]
    gap: str | None = None  # What the site did not give, as a sentence.


class Shown(NamedTuple):
    """Where visitors get an item."""

    pages: Sequence[str] = ()  # Its own. Without any, a sample of the site's pages is looked at.
    is_certain: bool = False  # Whether those exist for it, so that a 404 or a missing text is a fault.
    named_by: str = ""  # Words that stand in the stored text of a post that takes it in.
    template: str = ""  # The name under which pages use it as their template.
    leads_to: str = ""  # For a redirect, whose own page is the address that it starts at.
    inside: Sequence[str] = ()  # For an item without pages: those of other items, in place of a sample.
    told_by: Sequence[str] = ()  # The keys by which it is seen to come and go, if not by its title and text.


class Kind(ABC):
    name: str
    label = ""
    fields: Sequence[Field] = ()  # Those that every item of the kind can have.
    rule: str | None = None  # The policy rule of its own that any write needs.
    edit_rule = "lit/content-update"  # The policy rule of the tool that edits it.
    own_tools: Sequence[str] = ()  # The tools that create and edit it, if the general ones do not.
    capability: str | None = None  # What WordPress demands for any write.
    can_create = False
    needs_companion = False
    is_searched_by_default = False
    shows_blocks = False  # Whether WordPress renders the blocks in its `content`.
    is_written_in_parts = False  # One value takes several requests, so a failure can leave half of it.

    def __init__(self, client: SiteClient) -> None:
        self.client = client
        self.declared = Fields.of(self.fields)
        self.unlisted: str | None = None  # What `search` could not read, as a sentence.

    @classmethod
    async def offered(cls, client: SiteClient) -> "Sequence[Kind]":
        """One for each type of this kind that the site has."""
        return [cls(client)]

    @classmethod  # noqa: B027
    def check_declaration(cls) -> None:
        """Raises if an integration has declared it wrongly."""

    @property
    def statuses(self) -> list[str]:
        status = self.declared["status"].type
        return list(status.labels) if isinstance(status, Choice) else []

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

    async def is_limited_to_own(self) -> bool:
        """Whether this account may edit only the items that it has made itself."""
        return False

    async def read_many(self, ids: Sequence[ItemId]) -> dict[ItemId, Item]:
        """Leaves out what is gone or closed to this account."""
        found = await gather_limited(8, [partial(self.read_if_open, each) for each in ids])
        return {each: item for each, item in zip(ids, found, strict=True) if item}

    async def search(self, query: Query, offset: int, limit: int) -> tuple[list[Json], int]:
        """Rows and their total. This default suits a kind with few items."""
        items, self.unlisted = await self.scan()
        rows = [self.row(item) for item in items if _matches(item, query)]
        return rows[offset : offset + limit], len(rows)

    def argument_name(self, key: str) -> Message:
        """A declared field, as an error names it."""
        return names.of_argument(self.declared[key])

    def title_of(self, state: Json) -> str:
        """Also of an item that is yet to be created."""
        return str(state.get("title", ""))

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
        described = item.fields.described(item.state)
        if (layout := item.fields.layout) and isinstance(layout.type, Layout):
            texts = await asyncio.to_thread(builder_edits.texts_of, item.state[layout.key])
            described |= {"builder": layout.type.builder, "content": "\n".join(each.text for each in texts)}
        return described

    def shown(self, item: Item) -> Shown | None:
        """None while visitors do not get it."""
        if item.state.get("status", "publish") not in ("publish", "approved"):
            return None
        is_own = item.link and item.link.rstrip("/") != self.client.site.url
        return Shown([item.link.partition("#")[0]] if is_own else [])

    async def notices(self, item: Item) -> list[str]:
        """What anyone who reads or edits the item should know."""
        return []

    async def revisions(self, item: Item) -> list[Json]:
        return []

    async def revision(self, item: Item, revision_id: int) -> Json:
        """The values that one of its `revisions` holds."""
        raise invalid("revision", f"a {self.name} has no revisions")

    # Planning

    async def plan_copy(self, source: Item, given: Json) -> list[Step]:
        """As `plan` for a new item, which has the source's values where `given` has none."""
        raise invalid(
            "copy_of", f"a {self.name} cannot be copied", "Create it with the values that it should have."
        )

    async def fields_of_new(self, names: Sequence[str]) -> Fields:
        """`names` are those that the call gives under `fields`."""
        return self.declared

    async def fields_for(self, current: Item | None, values: Json) -> Fields:
        if current:
            return current.fields
        parts = (name_of(key).partition(".") for key in values)
        return await self.fields_of_new([name for group, _, name in parts if group == "fields"])

    async def plan(self, current: Item | None, given: Json) -> list[Step]:
        """From a tool's arguments, without its address. The item's own step comes last."""
        if current is None and not self.can_create:
            raise invalid("type", f"a {self.name} cannot be created here")
        fields = current.fields if current else await self.fields_of_new(list(given.get("fields", {})))
        earlier: list[Step] = []
        values = await arguments.values_of(
            given, fields, Given(self.client, "", None, current, earlier, given), self.name
        )
        unread = frozenset(key for key in values if fields[key].is_write_only)
        return [*earlier, Step(self, current, values, optional=unread)]

    async def plan_status(self, current: Item, status: str, date: str | None) -> Step:
        if status not in self.statuses:
            raise invalid("status", f"a {self.name} has {', '.join(self.statuses) or 'no status'}")
        if date:
            raise invalid("date", f"a {self.name} cannot be scheduled")
        return Step(self, current, {"status": status})

    async def check(self, step: Step) -> list[str]:
        """Raises if the step would do harm or cannot work. Returns warnings. It runs for an undo too."""
        if self.capability:
            await rights.require(
                self.client,
                self.capability,
                Message("edit items of type {type}", type=names.of_type(self.name)),
            )
        fields = await step.fields()
        for key, value in step.values.items():
            await fields[key].type.check(self.client, names.of_argument(fields[key]), value)
        return []

    async def is_public(self, step: Step) -> bool:
        """Whether a visitor could see its effect."""
        return True

    async def guarded_by(self, step: Step) -> list[str]:
        """The guarded rules that the step needs for its values. Scripts are looked for without being named here."""
        return []

    def published(self, step: Step) -> Json:
        """The values that the step shows to visitors for the first time, though it does not change them."""
        return {}

    def exposing(self, now: Item, hashes: dict[str, str]) -> set[str]:
        """The keys by which the item has become more public since it had these hashes, or has left the site."""
        earlier = (
            each for each in self.statuses if hashes_of({"status": each})["status"] == hashes.get("status")
        )
        was, status = next(earlier, "draft"), now.state.get("status", "")
        return (
            {"status"}
            if status == "trash" or _REACH.get(status, _EVERYBODY) > _REACH.get(was, _EVERYBODY)
            else set()
        )

    async def blank(self, placeholder: int, values: Json) -> Item:
        """An item that is yet to be created, for planning the steps that follow."""
        fields, link = await self.fields_for(None, values), planned.link_of(self.client.site.url, placeholder)
        texts = (
            key
            for key, each in fields.items()
            if key == "slug" or (each.is_standard and isinstance(each.type, Text))
        )
        return Item(self.name, placeholder, "", link, dict.fromkeys(texts, ""), fields=fields)

    async def removal(self, item: Item, along_with: Sequence[Item]) -> Json | str:
        """The values that take a creation back, or why none do. `along_with` is undone in the same change."""
        return {"status": "trash"} if "trash" in self.statuses else Message("it has no trash")

    # Writing

    @abstractmethod
    async def write(self, current: Item, values: Json) -> Written:
        """Sends each request once. The applier reads the site afterwards, and judges by that."""

    async def parts(self, current: Item, values: Json) -> list[Part]:
        """A kind that `is_written_in_parts` gives one for each request, and only those that are still needed."""
        return [Part(partial(self.write, current, values))]

    def stages(self, current: Item, values: Json) -> Json:
        """What `remainder` needs besides the values, to tell the parts of this write from somebody's edit."""
        return {}

    def remainder(self, current: Item, key: str, before: Any, wanted: Any, stages: Json) -> Any:
        """What finishes a write in parts that was cut off. None if the item holds anything but its parts."""
        return None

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

    async def read_if_open(self, item_id: ItemId) -> Item | None:
        try:
            return await self.read(item_id)
        except GatewayError as error:
            if not rights.is_out_of_reach(error):
                raise
            return None


def _matches(item: Item, query: Query) -> bool:
    text = " ".join([item.title, *(str(item.state[key]) for key in item.texts)]).casefold()
    has_words = all(word in text for word in query.words.casefold().split())
    return has_words and query.status in ("any", item.state.get("status"))
