"""A post's terms in one taxonomy: stored as ids, and given and shown by name."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from gateway.common.jsonio import Json, as_list
from gateway.common.translation import _
from gateway.content.fields import Field
from gateway.content.item import Item
from gateway.content.kinds.terms import TERMS, Terms
from gateway.content.value_types import Given, Type
from gateway.markup import marks
from gateway.markup.marks import Mark
from gateway.wordpress.client import SiteClient

Scope = Callable[[Given], Awaitable[Json]]
_LABELS = {"category": _("Categories"), "post_tag": _("Tags")}


@dataclass(frozen=True)
class TermList(Type):
    terms: Terms
    scope: Scope
    creates_items = True

    def read(self, stored: Any) -> list[int]:
        return sorted(each for each in as_list(stored) if type(each) is int)

    async def parse(self, value: Any, given: Given) -> list[Any]:
        terms = self.terms.within(await self.scope(given))
        return await terms.resolve(value, given.held or (), given.earlier)

    def same(self, sent: Any, stored: Any) -> bool:
        return sorted(as_list(sent), key=str) == sorted(as_list(stored), key=str)

    def for_pages(self) -> Json:
        return {"type": "terms"}

    async def shown(self, client: SiteClient, value: Any) -> str:
        paths = await self.terms.paths(self.read(value))
        new = [f"{each['name']} (new)" for each in as_list(value) if isinstance(each, dict)]
        return ", ".join([*(" › ".join(path) for path in paths.values()), *new])

    async def marks(self, client: SiteClient, value: Any) -> list[Mark]:
        paths = await self.terms.paths(self.read(value))
        return [mark for path in paths.values() for mark in marks.of_text(path[-1])]


def field_of(terms: Terms, scope: Scope) -> Field:
    taxonomy = terms.taxonomy
    label = _LABELS.get(taxonomy.slug, taxonomy.label)
    return Field(
        TERMS + taxonomy.key,
        TermList(terms, scope),
        label,
        place=taxonomy.key,
        aliases=[TERMS + taxonomy.slug],
    )


async def described(item: Item) -> Json:
    found: Json = {"terms": {}}
    for key, field in item.fields.items():
        if isinstance(field.type, TermList):
            name, paths = key.removeprefix(TERMS), (await field.type.terms.paths(item.state[key])).values()
            found["terms"][name] = [path[-1] for path in paths]
            if any(len(path) > 1 for path in paths):
                found.setdefault("term_paths", {})[name] = [" › ".join(path) for path in paths]
    return found
