"""The part of a post that one plugin keeps."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from gateway.common.jsonio import Json
from gateway.content.fields import Field, Fields
from gateway.content.item import Item
from gateway.content.kind import FILES, UNSEARCHED, Step
from gateway.content.post_types import PostType
from gateway.wordpress.client import SiteClient


@dataclass
class Post:
    """A post while it is being read."""

    reply: Json  # From core's route.
    facts: Json
    state: Json = field(default_factory=dict)
    fields: Fields = field(default_factory=Fields)
    places: set[tuple[str, ...]] = field(default_factory=set)

    @property
    def id(self) -> int:
        return int(self.reply["id"])

    def add(self, own: Field, value: Any) -> None:
        self.declare(own)
        self.state[own.key] = value

    def take(self, own: Field) -> None:
        """With the value at its place in the reply, if there is one."""
        if own.is_in(self.reply):
            self.add(own, own.read(self.reply))

    def note_unsearched(self, reason: str) -> None:
        """For texts that it has and that cannot be read, so that find names them. A whole sentence holds for its type."""
        self.facts.setdefault(UNSEARCHED, []).append(reason)

    def note_files(self, ids: Iterable[Any]) -> None:
        """For those that it uses and that no field holds, so that no undo deletes them."""
        self.facts.setdefault(FILES, []).extend(ids)

    def declare(self, own: Field) -> None:
        """Without a value, for a field whose `refusal` says why this post does not have it."""
        if own.key in self.fields or own.in_rest in self.places:
            raise ValueError(f"The field {own.key} has two owners.")
        self.fields[own.key] = own
        if own.in_rest:
            self.places.add(own.in_rest)


class Purpose(NamedTuple):
    """What a page is to the site, such as its front page, and how to choose another."""

    name: str
    hint: str


class PostFields:
    """One is made for each post type and call. None sees another's fields, so their order does not matter."""

    post_types: Collection[str] = ()  # Empty for all.
    fields: Sequence[Field] = ()
    # False where the plugin shows in a post's own reply. It then also works on a site that hides its REST index.
    needs_detection = True
    # True if all its texts stand in meta that is open to REST or that the companion gives. Find is then quicker.
    is_in_meta = False
    query: Json = {}  # For every read and write through core's route.
    computed: Collection[str] = ()  # Top-level keys that are slow to make, and are never asked for.
    # Patterns, such as `meta._cache_*`, of keys that must not become custom fields.
    ignored: Collection[str] = ()

    def __init__(self, client: SiteClient, post_type: PostType) -> None:
        self.client = client
        self.post_type = post_type

    async def read(self, posts: list[Post]) -> None:
        for post in posts:
            for own in self.fields:
                post.take(own)

    async def fields_of_new(self, names: Sequence[str]) -> Sequence[Field]:
        """`names` are those that the call gives under `fields`, and that no integration has so far."""
        return self.fields

    async def describe(self, item: Item) -> Json:
        """What lit-content-get should say beside the values."""
        return {}

    async def check(self, step: Step) -> list[str]:
        """For any write to such a post. It raises to refuse it, and returns warnings."""
        return []

    async def reaches_visitors(self, step: Step) -> bool:
        """Whether this edit of a draft could show through another item. In doubt it could."""
        return False

    async def purpose_of(self, page: Item) -> Purpose | None:
        """If the plugin relies on this page, which then has to stay published."""
        return None

    async def term_query(self, current: Item | None) -> Json:
        """What to add when terms are looked up or created for this post."""
        return {}

    async def term_query_of_new(self, given: Json) -> Json:
        """The same for a post that is created with these arguments."""
        return await self.term_query(None)

    async def copied(self, source: Item, values: Json, given: Json) -> Json:
        """The values for a copy of that post, from those that it would get. `given` are the call's arguments."""
        return values

    async def create(self, values: Json) -> int | None:
        """The new post's id, where core's route cannot make it. What then differs is written afterwards."""
        return None

    async def write(self, current: Item, values: Json) -> None:
        """Those of its fields that have no place, through the plugin's own routes. `values` has all of the write."""

    async def complete(self, body: Json, current: Item | None, values: Json) -> None:
        """Changes its own part of the request to core's route, which is left out if it stays empty."""
