"""What a field group is: the part of a post that one plugin keeps, with that plugin's traps."""

from typing import Any, NamedTuple

from gateway.common.jsonio import Json
from gateway.content.item import Item
from gateway.content.kind import Rules, Step
from gateway.content.post_types import PostType
from gateway.content.text.forms import Form
from gateway.wordpress.client import SiteClient


class Post(NamedTuple):
    """A post while it is being read."""

    reply: Json  # From core's route.
    state: Json
    facts: Json


class FieldGroup:
    """It owns the keys of a post's state that start with one of its prefixes."""

    prefixes: tuple[str, ...]
    has_own_route = False  # Whether `read` asks the site.

    def __init__(self, client: SiteClient, post_type: PostType) -> None:
        self.client = client
        self.post_type = post_type

    async def applies(self) -> bool:
        """Asked for every call, so it may only use what is cached."""
        return True

    async def read(self, posts: list[Post]) -> None:
        """Adds its keys to each state, and removes those of earlier groups that are the same values again."""

    async def describe(self, item: Item, described: Json) -> None:
        """Adds to the reply of lit-content-get."""

    def texts(self, item: Item) -> dict[str, Form]:
        return {}

    def form(self, key: str) -> Form:
        return Form.PLAIN

    def same(self, key: str, sent: Any, stored: Any) -> bool:
        """For what the plugin normalizes beyond what WordPress does."""
        return False

    async def plan(self, current: Item | None, arguments: Json) -> Json:
        """Takes what it understands out of `arguments` and `arguments["fields"]`. Later groups are asked first."""
        return {}

    async def check(self, step: Step) -> list[str]:
        return []

    def rules(self, step: Step) -> Rules:
        return Rules()

    def side_effects(self, values: Json) -> frozenset[str]:
        return frozenset()

    async def create(self, values: Json) -> int | None:
        """The new post's id, where core's route cannot make it. What then differs is written afterwards."""
        return None

    async def write(self, current: Item, values: Json) -> None:
        """Through the plugin's own routes, before core's. `values` has the other groups' keys too."""

    def add_to_body(self, current: Item | None, values: Json, body: Json) -> None:
        """To the request for core's route, which is left out if the body stays empty."""

    async def after_write(self, current: Item, values: Json) -> list[str]:
        """Such as clearing a cache. Returns warnings."""
        return []
