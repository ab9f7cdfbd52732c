"""Where a file of the media library is used, by its address or by its id."""

import contextlib
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any

from gateway.common.jsonio import scalars
from gateway.common.messages import Message
from gateway.content import public_page
from gateway.content.item import Item, ItemId
from gateway.content.kind import FILES
from gateway.content.kinds.attachments import Attachments
from gateway.content.site_kinds import Address
from gateway.content.text_search import Search
from gateway.content.value_types import Integer, ListOf, Money, Reference
from gateway.markup import urls
from gateway.wordpress.client import SiteClient

# How blocks, shortcodes and builders name a file, as in `"mediaId":7`, `ids="3,7"` or `wp-image-7`.
_BEFORE_AN_ID = (
    r"(?:wp-image-|(?:ids?|im(?:a?ge?)s?|include|file|logo|photo|picture)\W{0,2}[=:]\W{0,3}(?:\d+\W{1,4})*)"
)
_ONLY_OWN = Message("this account sees only its own items, and others may use it")
_UNREAD = Message("the site failed to give some of its items, which may use it")
_TOO_SLOW = Message("there was no time to search the whole site for a use of it")


class _Traces:
    """What stands in a value that uses the file. In doubt a value does."""

    def __init__(self, file: Item) -> None:
        self.file = file
        path = PurePosixPath(urls.stem(file.link))
        start = "/".join([*path.parts[-3:-1], path.stem])  # A CDN may put other folders before these.
        self._address = re.compile(
            rf"{re.escape(start)}(?:-scaled|-rotated|-\d+x\d+)*{re.escape(path.suffix)}"
        )
        self._id = re.compile(rf"{_BEFORE_AN_ID}{file.id}(?!\d)", re.I)

    def has_address(self, text: str) -> bool:
        return bool(self._address.search(text) or self._address.search(urls.ANY_ESCAPE.decode(text)))

    def is_in(self, item: Item) -> bool:
        if (item.type, item.id) == (self.file.type, self.file.id):
            return False
        if self.file.id in item.facts.get(FILES, ()):
            return True
        number = str(self.file.id)
        for value, may_be_id in _values(item):
            if may_be_id and number in map(str.strip, str(value).split(",")):
                return True
            if isinstance(value, str) and (
                self.has_address(value) or (number in value and self._id.search(value))
            ):
                return True
        return False


async def obstacles(
    client: SiteClient, files: Sequence[Item], apart_from: Collection[Address] = ()
) -> dict[ItemId, str]:
    """By id, why each file that may be in use has to stay. It looks where find does, and at the home page."""
    if await Attachments(client).is_limited_to_own():
        return {each.id: _ONLY_OWN for each in files}
    traces, found, used = list(map(_Traces, files)), dict[ItemId, str](), set[ItemId]()
    search = Search(client, [], lambda item: any(each.is_in(item) for each in traces))
    async with contextlib.aclosing(search.everywhere(None, None)) as users:
        async for _kind, item, _fields in users:
            for each in (each for each in traces if each.is_in(item)):
                used.add(each.file.id)
                if (item.type, item.id) not in apart_from:
                    found.setdefault(each.file.id, Message("{item} uses it", item=item.label))
            if len(found) == len(traces):
                return found
    if search.resume or search.has_failed:
        return {each.id: found.get(each.id, _TOO_SLOW if search.resume else _UNREAD) for each in files}
    home = await _home_page(client)
    shown = (each.file.id for each in traces if each.file.id not in used and each.has_address(home))
    return found | dict.fromkeys(shown, Message("the home page shows it"))


async def _home_page(client: SiteClient) -> str:
    """A theme keeps its logo and backgrounds where REST does not reach."""
    return (await public_page.read(client.site, f"{client.site.url}/", is_uncached=True)).markup()


def _values(item: Item) -> Iterator[tuple[Any, bool]]:
    """Each scalar of the item's state, and whether it could be a file's id."""
    for key, value in item.state.items():
        field = item.fields[key]
        entry = field.type.entry if isinstance(field.type, ListOf) else field.type
        is_other = isinstance(entry, Integer | Money | Reference) or key.startswith("terms.")
        may_be_id = key == "featured_media" or not (field.is_standard or is_other)
        yield from ((each, may_be_id) for each in scalars(value))
