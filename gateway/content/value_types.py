"""The types of a field's value: how each is read, typed, checked, compared, searched and shown."""

import asyncio
import contextlib
import html
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from gateway.common.errors import GatewayError, ValidationFailed, invalid
from gateway.common.jsonio import Json, as_list, as_text, dicts_in, dig, strings
from gateway.common.messages import Message, reworded
from gateway.content import amounts, planned, site_time
from gateway.markup import builder_data, marks, web_page
from gateway.markup.forms import Form
from gateway.markup.marks import Mark, Sort
from gateway.markup.meaning import same_markup
from gateway.wordpress.client import SiteClient
from gateway.wordpress.failures import LoginRefused
from gateway.wordpress.rest import RestRefused

if TYPE_CHECKING:
    from gateway.content.item import Item
    from gateway.content.kind import Step

MOST_CHOICES = 50
_EMPTY: tuple[Any, ...] = (None, "", [], {}, False)
_WITH_CURRENCY = re.compile(r"\s*([^\d\s.,+-]{0,5})\s*(.*?)\s*([^\d\s.,–-]{0,5})\s*", re.DOTALL)
_LONGEST_AMOUNT = 50
_MOST_MARKED = 20  # Of a list, where each entry may cost a request.


class Given(NamedTuple):
    """The circumstances in which a tool gives a value."""

    client: SiteClient
    argument: str
    held: Any
    item: "Item | None"  # None while it is created.
    earlier: "list[Step]"  # A type adds a step here for each item that its value needs first.
    arguments: Json = {}  # All of the call's values, as they were given.

    def invalid(self, problem: str, hint: str = "Correct the input and call again.") -> ValidationFailed:
        return invalid(self.argument[:80], problem, hint)


class Type:
    """Any value, as the site gives it. Find reports a match in it, and replace leaves it."""

    name = ""  # For `field_types`.
    form = Form.PLAIN
    creates_items = False  # Whether a value can name an item that an earlier step of its change creates.

    def read(self, stored: Any) -> Any:
        """From the site's reply. Written back, the result has to read the same again."""
        return stored

    def sent(self, value: Any) -> Any:
        """For the site's request."""
        return value

    async def parse(self, value: Any, given: Given) -> Any:
        """From a tool's argument. It raises on a value that the field cannot take."""
        return value

    async def check(self, client: SiteClient, argument: str, value: Any) -> None:
        """For what depends on the site. It runs again when a change is applied or undone."""

    def same(self, sent: Any, stored: Any) -> bool:
        """Whether the site stored what was sent, but for what it normalizes."""
        return _same(sent, stored)

    def searched_as(self, value: Any) -> Form | None:
        """None unless visitors read it as text, which replace may change."""
        return None

    async def shown(self, client: SiteClient, value: Any) -> Any:
        """For people, where only the site can tell what the value means, as of an id."""
        return value

    async def marks(self, client: SiteClient, value: Any) -> list[Mark]:
        """By what a public page can be told to show the value."""
        form = self.searched_as(value)
        return await asyncio.to_thread(_marks_in, value, form) if form else marks.of_setting(value)

    def for_pages(self) -> Json:
        """How pages word a value: by the `type` that it is shown as, or by the labels of its `choices`."""
        return {"type": self.name}

    def described(self) -> Json:
        """Its entry in `field_types`."""
        return {"type": self.name} if self.name else {}


@dataclass(frozen=True)
class Text(Type):
    """Stored as it reads. With `is_escaped`, the site gives it with HTML entities and takes it without."""

    is_escaped: bool = False

    def read(self, stored: Any) -> str:
        text = as_text(dig(stored, "raw") if isinstance(stored, dict) else stored)
        return html.unescape(text) if self.is_escaped else text

    async def parse(self, value: Any, given: Given) -> str:
        if not isinstance(value, str):
            raise given.invalid("must be text")
        return value

    def searched_as(self, value: Any) -> Form | None:
        return self.form


class Markup(Text):
    """HTML, with blocks and shortcodes."""

    form = Form.HTML


class Data(Type):
    """A value that does not say what it holds. Every string in it counts as text."""

    async def parse(self, value: Any, given: Given) -> Any:
        """WordPress stores an object whole, so the keys that a caller leaves out are sent again."""
        return _merged(given.held, value) if given.argument.startswith("fields.") else value

    def searched_as(self, value: Any) -> Form | None:
        if not value or not isinstance(value, str | list | dict):
            return None
        return Form.PLAIN.likely_for(as_text(value))


@dataclass(frozen=True)
class Layout(Type):
    """A page builder's JSON. While it `is_shown`, visitors get it, and `content` is only a copy of its text."""

    builder: str
    is_shown: bool
    form = Form.JSON

    def same(self, sent: Any, stored: Any) -> bool:
        """A builder may encode it anew."""
        meant = builder_data.parsed(as_text(sent))
        return super().same(sent, stored) or (
            meant is not None and meant == builder_data.parsed(as_text(stored))
        )

    def searched_as(self, value: Any) -> Form | None:
        return self.form if self.is_shown else None


class Slug(Type):
    def for_pages(self) -> Json:
        return {"type": "slug"}

    def same(self, sent: Any, stored: Any) -> bool:
        if isinstance(sent, str) and isinstance(stored, str):
            return stored in (sent, re.sub(r"[\s-]+", "-", sent.strip().lower()))
        return super().same(sent, stored)


@dataclass(frozen=True)
class Integer(Type):
    least: int = -(2**31)
    most: int = 2**31 - 1
    may_be_none: bool = False
    name = "integer"

    async def parse(self, value: Any, given: Given) -> int | None:
        if value in (None, "") and self.may_be_none:
            return None
        if not re.fullmatch(r"-?[0-9]{1,18}", str(value)):
            raise given.invalid("needs a value" if value is None else "must be a whole number")
        if not self.least <= int(value) <= self.most:
            raise given.invalid(f"must be from {self.least} to {self.most}")
        return int(value)


class Flag(Type):
    name = "boolean"

    async def parse(self, value: Any, given: Given) -> bool:
        if not isinstance(value, bool):
            raise given.invalid("must be true or false")
        return value


@dataclass(frozen=True)
class Choice(Type):
    labels: Mapping[Any, str]  # By value.
    name = "string"

    async def parse(self, value: Any, given: Given) -> Any:
        for choice in self.labels:
            if str(choice) == str(value):
                return choice
        raise given.invalid(f"must be one of: {', '.join(map(str, self.labels))[:1000]}")

    def for_pages(self) -> Json:
        return {"type": self.name, "choices": {str(value): label for value, label in self.labels.items()}}

    def described(self) -> Json:
        choices = list(self.labels)[:MOST_CHOICES]
        return {
            "type": "integer" if all(type(each) is int for each in choices) else self.name,
            "choices": choices,
        }


class Date(Type):
    """A day and a time in the site's zone. None asks for the present time."""

    name = "date-time"

    async def parse(self, value: Any, given: Given) -> str:
        return await site_time.as_stored(given.client, as_text(value), given.argument)

    def same(self, sent: Any, stored: Any) -> bool:
        return sent is None or super().same(sent, stored)


class Money(Type):
    """An amount as text with a dot, or empty. It can be typed in the ways that people write one."""

    name = "money"

    async def currency(self, client: SiteClient) -> Sequence[str]:
        """Its code, and then any symbols. An amount that is typed with another one is refused."""
        return ()

    async def parse(self, value: Any, given: Given) -> str:
        if value in (None, ""):
            return ""
        if type(value) is float and re.fullmatch(r"[0-9]+\.[0-9]{1,6}", str(value)):
            return str(value)
        parts = _WITH_CURRENCY.fullmatch(str(value)) if len(str(value)) < _LONGEST_AMOUNT else None
        if not parts or (amount := amounts.read(parts[2])) is None:
            raise given.invalid("is not clearly one amount", "Write it as 1234.50, or as a JSON number.")
        if typed := parts[1] + parts[3]:
            if not (names := await self.currency(given.client)):
                raise given.invalid("takes no currency", "Write it as 1234.50.")
            if typed.upper() not in map(str.upper, names):
                raise given.invalid(f"is not in the shop's currency, {names[0][:10]}", "Ask the user.")
        return amount

    def same(self, sent: Any, stored: Any) -> bool:
        amount = self.amount(sent)
        return super().same(sent, stored) or (amount is not None and amount == self.amount(stored))

    async def shown(self, client: SiteClient, value: Any) -> Any:
        """As in `30.5 EUR`."""
        with contextlib.suppress(GatewayError):
            if self.amount(value) is not None and (names := await self.currency(client)):
                return f"{value} {names[0][:10]}"
        return value

    async def marks(self, client: SiteClient, value: Any) -> list[Mark]:
        amount = self.amount(value)
        return [] if amount is None else [Mark(Sort.AMOUNT, web_page.amount(f"{abs(amount):.4f}"))]

    @staticmethod
    def amount(value: Any) -> Decimal | None:
        return Decimal(str(value)) if re.fullmatch(r"-?[0-9]{0,30}\.?[0-9]{1,30}", str(value)) else None


@dataclass(frozen=True)
class Reference(Type):
    """The id of an item under `route`, or 0 for none."""

    route: str
    name = "id"

    async def parse(self, value: Any, given: Given) -> Any:
        return await Integer(0, 2**62).parse(value, given)

    async def shown(self, client: SiteClient, value: Any) -> Any:
        if new := planned.item(value):
            return new.title
        if type(value) is int and value:
            with contextlib.suppress(GatewayError, LoginRefused):  # Many sites close their user routes.
                if name := await self.name_of(client, value):
                    return f"{html.unescape(name)} ({value})"
        return value

    async def name_of(self, client: SiteClient, item_id: int) -> str:
        found = await client.rest.get(f"{self.route}/{item_id}", {"_fields": "name,title,author_name"})
        return as_text(dig(found, "name") or dig(found, "title", "rendered") or dig(found, "author_name"))


@dataclass(frozen=True)
class AnyOf(Reference):
    """The id of a published `post` or of a `term`, of any type. Only WordPress's search covers them all."""

    route: str = field(default="wp/v2/search", init=False)
    sort: Literal["post", "term"]

    async def name_of(self, client: SiteClient, item_id: int) -> str:
        found = await client.rest.get(self.route, {"type": self.sort, "include": item_id, "_fields": "title"})
        return "".join(as_text(each.get("title")) for each in dicts_in(found))


class Picture(Type):
    """The id of a picture in the media library, or 0 for none. People are shown `{"image": URL}`."""

    name = "picture"

    async def parse(self, value: Any, given: Given) -> int | None:
        return await Integer(0, 2**62, may_be_none=True).parse(value, given)

    async def check(self, client: SiteClient, argument: str, value: Any) -> None:
        """WordPress answers 200 to a wrong id, and may drop the present picture."""
        if not value or planned.item(value, "attachment"):
            return
        try:
            file = await client.rest.get(f"wp/v2/media/{value}", {"_fields": "id,mime_type"})
        except RestRefused as refusal:
            if refusal.status != 404:  # It belongs to a draft that this account cannot read.
                return
            file = None
        if not as_text(dig(file, "mime_type")).startswith("image/"):
            problem = Message("is not a picture in the media library")
            raise invalid(argument, reworded(f"{value} {problem}", problem))

    async def shown(self, client: SiteClient, value: Any) -> Any:
        if new := planned.item(value):
            return new.title
        if value and not str(value).isdecimal():
            return str(value)  # Or a value of the model's could pass for a picture that the site has named.
        with contextlib.suppress(RestRefused):
            if value:
                file = await client.rest.get(f"wp/v2/media/{value}", {"_fields": "source_url"})
                return {"image": as_text(dig(file, "source_url"))}
        return value

    async def marks(self, client: SiteClient, value: Any) -> list[Mark]:
        return list(marks.of_address(as_text(dig(await self.shown(client, value), "image"))))


@dataclass(frozen=True)
class ListOf(Type):
    entry: Type
    name = "array"

    def read(self, stored: Any) -> list[Any]:
        return [self.entry.read(each) for each in as_list(stored)]

    def sent(self, value: Any) -> list[Any]:
        return [self.entry.sent(each) for each in as_list(value)]

    async def parse(self, value: Any, given: Given) -> list[Any]:
        if value not in (None, "") and not isinstance(value, list):
            raise given.invalid("must be a list")
        return [await self.entry.parse(each, given._replace(held=None)) for each in as_list(value)]

    async def check(self, client: SiteClient, argument: str, value: Any) -> None:
        for each in as_list(value):
            await self.entry.check(client, argument, each)

    def same(self, sent: Any, stored: Any) -> bool:
        sent, stored = as_list(sent), as_list(stored)
        return len(sent) == len(stored) and all(map(self.entry.same, sent, stored))

    def searched_as(self, value: Any) -> Form | None:
        return next(map(self.entry.searched_as, as_list(value)), None)

    async def shown(self, client: SiteClient, value: Any) -> Any:
        shown = [await self.entry.shown(client, each) for each in as_list(value)]
        return value if shown == value else shown

    async def marks(self, client: SiteClient, value: Any) -> list[Mark]:
        return [
            mark for each in as_list(value)[:_MOST_MARKED] for mark in await self.entry.marks(client, each)
        ]

    def for_pages(self) -> Json:
        return self.entry.for_pages()

    def described(self) -> Json:
        return self.entry.described() | {"type": self.name}


def identical(one: Any, other: Any) -> bool:
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)


def _marks_in(value: Any, form: Form) -> list[Mark]:
    return [mark for each in strings(value) for mark in marks.of_stored(each, form.likely_for(each))]


def _merged(held: Any, value: Any) -> Any:
    if not (value and isinstance(value, dict) and isinstance(held, dict)):
        return value
    return held | {key: _merged(held.get(key), each) for key, each in value.items()}


def _same(sent: Any, stored: Any) -> bool:
    is_zero = any(type(value) in (int, float) for value in (sent, stored))
    if identical(sent, stored) or (sent in _EMPTY and stored in _EMPTY and not is_zero):
        return True
    if isinstance(sent, str) and isinstance(stored, str):
        return same_markup(sent, stored)
    if isinstance(sent, dict) and isinstance(stored, dict):
        return all(_same(sent.get(name), stored.get(name)) for name in sent.keys() | stored.keys())
    if isinstance(sent, list) and isinstance(stored, list):
        return len(sent) == len(stored) and all(map(_same, sent, stored))
    return bool(_as_php_text(sent) == _as_php_text(stored))


def _as_php_text(value: Any) -> Any:
    """WordPress keeps most values as text."""
    if isinstance(value, bool | int | float):
        return str(int(value) if value == int(value) else value)
    return value
