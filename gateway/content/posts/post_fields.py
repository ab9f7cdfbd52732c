"""What a field group is: the part of a post that one plugin keeps, with that plugin's traps."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from gateway.common.jsonio import Json
from gateway.content.item import Item
from gateway.content.kind import Rules, Step
from gateway.content.post_types import PostType
from gateway.markup.forms import Form
from gateway.wordpress.client import SiteClient


class Post(NamedTuple):
    """A post while it is being read."""

    reply: Json  # From core's route.
    state: Json
    facts: Json


class Purpose(NamedTuple):
    """What a page is to the site, such as its front page, and how to choose another."""

    name: str
    hint: str


class FieldGroup:
    """It owns the keys of a post's state that start with one of its prefixes."""

    prefixes: tuple[str, ...]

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
        """Those of its keys that find and replace cover."""
        return {}

    def replaced(self, current: Item, pairs: Sequence[tuple[str, str]]) -> Json | None:
        """The values after exact edits, where the page's text is not in `content`. It runs in a thread."""
        return None

    def form(self, key: str) -> Form:
        return Form.PLAIN

    async def shown(self, key: str, value: Any) -> Any:
        """One of its values for people, where the stored one is an id."""
        return value

    async def term_query(self, current: Item | None) -> Json:
        """What to add when terms are looked up or created for this post."""
        return {}

    def same(self, key: str, sent: Any, stored: Any) -> bool:
        """For what the plugin normalizes beyond what WordPress does. It is asked about any key."""
        return False

    async def plan(self, current: Item | None, arguments: Json) -> Json:
        """Takes what it understands out of `arguments` and `arguments["fields"]`. Later groups are asked first."""
        return {}

    async def check(self, step: Step) -> list[str]:
        return []

    async def purpose_of(self, item: Item) -> Purpose | None:
        """If the plugin relies on this page."""
        return None

    async def reaches_visitors(self, step: Step) -> bool:
        """Whether this edit of a draft could show through another item. In doubt it could."""
        return False

    def rules(self, step: Step) -> Rules:
        return Rules()

    def side_effects(self, values: Json) -> frozenset[str]:
        return frozenset()

    def keeps_unchanged(self, key: str, current: Item) -> bool:
        """Whether a value stays part of a step although the item seems to have it already."""
        return False

    async def create(self, values: Json) -> int | None:
        """The new post's id, where core's route cannot make it. What then differs is written afterwards."""
        return None

    def writes_itself(self, key: str) -> bool:
        """Whether `write` stores this key. After a creation such keys are written in a second step."""
        return False

    async def prepare(self, values: Json) -> None:
        """Loads what `add_to_body` needs. A change may be applied long after it was planned."""

    async def write(self, current: Item, values: Json) -> None:
        """Through the plugin's own routes, before core's. `values` has the other groups' keys too."""

    def add_to_body(self, current: Item | None, values: Json, body: Json) -> None:
        """To the request for core's route, which is left out if the body stays empty."""

    async def after_write(self, current: Item, values: Json) -> list[str]:
        """Returns warnings."""
        return []


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from strings_in(each)


def text_form(value: Any) -> Form:
    """A custom field does not say whether it holds markup."""
    return Form.HTML if isinstance(value, str) and "</" in value else Form.PLAIN
