"""What visitors should get after an edit. It is stored, so that any process can look for it later."""

import asyncio
import contextlib
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Any, NamedTuple

from gateway.common.errors import GatewayError
from gateway.common.jsonio import Json
from gateway.common.messages import as_stored
from gateway.content import names
from gateway.content.item import EXISTS, Item, ItemId
from gateway.content.kind import Kind, Shown
from gateway.markup import marks, passages
from gateway.markup.marks import NEXT_PAGE, Mark, Sort
from gateway.markup.passages import Passage
from gateway.wordpress.failures import LoginRefused

_IN_LISTS = {"title", "excerpt", "featured_media"}
_MOST_FIELDS = 6
_MOST_PAGES = 3  # Of one long post.


class FieldPassage(NamedTuple):
    field: Any  # Its name, as a stored message.
    is_main: bool  # Whether it is the text for which its page exists.
    passage: Passage


@dataclass
class Expected:
    """Of one address, or of whichever pages show the item."""

    type: str = ""
    id: ItemId = ""
    label: Any = ""  # A stored message.
    url: str = ""  # Empty for an item without a page of its own.
    parts: list[FieldPassage] = field(default_factory=list)
    is_new: bool = False  # Whether visitors got nothing, or something else, at `url` before.
    is_gone: bool = False
    is_certain: bool = False
    leads_to: str = ""
    is_listed: bool = False  # Whether other pages may show it too.
    named_by: str = ""
    template: str = ""
    others: list[str] | None = None  # The other pages, once they are chosen.
    using: list[str] = field(default_factory=list)  # Those that take it in by its name, or as their template.
    caches: list[str] = field(default_factory=list)  # A builder's, which the edit has made stale.
    held_by: Any = ""  # The stored advice on one of them that was not cleared.
    replaced: list[list[str]] = field(default_factory=list)  # Pairs whose old text should stand nowhere.

    @classmethod
    def from_stored(cls, stored: Json) -> "Expected":
        parts = [
            FieldPassage(name, is_main, Passage.from_stored(each)) for name, is_main, each in stored["parts"]
        ]
        return replace(cls(**stored), parts=parts)

    def as_stored(self) -> Json:
        return vars(self) | {"parts": [[*part[:2], list(part.passage)] for part in self.parts]}

    @property
    def is_shared(self) -> bool:
        """Whether any page of the site may show it."""
        return not self.url and not self.replaced


async def of_edit(kind: Kind, before: Item | None, after: Item, keys: Collection[str]) -> list[Expected]:
    """Nothing where visitors get the item neither before nor afterwards."""
    was, now = (kind.shown(each) if each and each.value(EXISTS) else None for each in (before, after))
    item, shown = after if now or not before else before, now or was
    if shown is None:
        return []
    common = Expected(item.type, item.id, as_stored(item.label), is_certain=shown.is_certain)
    common.named_by, common.template = shown.named_by, shown.template
    common.others = list(shown.inside) or None
    main = layout.key if (layout := item.fields.layout) else "content"
    whole = list(shown.told_by) or ["title", main]
    keys = [key for key in keys if key != "content" or key == main] if was and now else whole
    old, new = before if was else None, after if now else None
    if not shown.pages:
        return [replace(common, parts=await _parts(kind, old, new, keys, main))]
    found = await _of_own_pages(kind, common, old, new, keys, main)
    has_moved = not was or not now or was.pages[:1] != now.pages[:1]
    found[0].is_new, found[0].is_gone, found[0].leads_to = has_moved and bool(now), not now, shown.leads_to
    # Menus and lists show its title and its address, and an item of a plugin's may stand inside other pages.
    found[0].is_listed = not shown.leads_to and bool(
        was and now and (not shown.is_certain or set(keys) & _IN_LISTS)
    )
    if has_moved and "slug" in item.state:
        links = (list(marks.of_address(each.pages[0])) if each and each.pages else [] for each in (was, now))
        name = as_stored(names.of_field(item.fields["slug"]))
        found[0].parts += (FieldPassage(name, False, each) for each in passages.between(*links))
        found[0].is_listed = True
    if has_moved and was and now and was.pages:
        found.append(replace(common, url=was.pages[0], is_gone=True, leads_to=was.leads_to))
    return found


async def _of_own_pages(
    kind: Kind, common: Expected, old: Item | None, new: Item | None, keys: list[str], main: str
) -> list[Expected]:
    """A long post has a page for each of its parts."""
    item = new or old
    assert item  # noqa: S101
    pages = (kind.shown(item) or Shown()).pages
    if len(pages) == 1 or "content" not in keys or not new:
        return [replace(common, url=pages[0], parts=await _parts(kind, old, new, keys, main))]
    found: list[Expected] = []
    texts = (str(each.value("content")).split(NEXT_PAGE) if each else [] for each in (old, new))
    for number, (url, was, now) in enumerate(zip_longest(pages, *texts, fillvalue="")):
        touched = keys if not number else ["content"]
        if url and len(found) < _MOST_PAGES and (was != now or touched != ["content"]):
            one, other = (
                each and replace(each, state=each.state | {"content": text})
                for each, text in ((old, was), (new, now))
            )
            found.append(replace(common, url=url, parts=await _parts(kind, one, other, touched, main)))
    return found or [replace(common, url=pages[0])]


async def _parts(
    kind: Kind, old: Item | None, new: Item | None, keys: list[str], main: str
) -> list[FieldPassage]:
    parts: list[FieldPassage] = []
    staying: list[Mark] | None = None
    telling = 0  # A field such as a date has no marks, and must not take the place of one that has.
    for key in sorted(keys, key=lambda key: key != main):
        if telling == _MOST_FIELDS:
            break
        found = await asyncio.to_thread(
            passages.between, await _marks(kind, old, key), await _marks(kind, new, key)
        )
        telling += bool(found)
        if found and key != main and new:
            staying = staying or await _marks(kind, new, main)
            found = [each for each in (_without(one, staying) for one in found) if each]
        if item := new or old:
            parts += (
                FieldPassage(as_stored(names.of_field(item.fields[key])), key == main, each) for each in found
            )
    return parts


async def _marks(kind: Kind, item: Item | None, key: str) -> list[Mark]:
    if item and key in item.state:
        with contextlib.suppress(GatewayError, LoginRefused):
            return await item.fields[key].type.marks(kind.client, item.state[key])
    return []


def _without(passage: Passage, staying: list[Mark]) -> Passage | None:
    """An old excerpt often stands in the text too, where it proves nothing."""
    texts = "\n".join(each.value for each in staying if each.sort is passage.sort)
    removed = [each for each in passage.removed if each not in texts]
    if removed == passage.removed or passage.sort is Sort.AMOUNT:
        return passage
    return passage._replace(removed=removed) if removed or passage.added else None
