"""Categories, tags and other terms: as items, and by name on a post. WordPress itself takes ids only."""

import html
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from gateway.common.errors import Conflict, Forbidden, GatewayError, invalid
from gateway.common.jsonio import Json, as_text
from gateway.common.messages import Message, reworded
from gateway.common.translation import _
from gateway.content import planned, post_types, rights, safe_markup
from gateway.content.fields import Field
from gateway.content.item import EXISTS, Item, ItemId
from gateway.content.kind import Step, Written
from gateway.content.menus import classic_entries
from gateway.content.paging import Collection, Page, Walk
from gateway.content.planned import NEW
from gateway.content.post_types import Taxonomy
from gateway.content.resource import EDIT, MOST_SIFTED, Resource
from gateway.content.standard_fields import SLUG
from gateway.content.value_types import Markup, Reference, Text
from gateway.markup import usually_kept
from gateway.wordpress.client import SiteClient

TERMS = "terms."
_NOT_CONTENT = ("nav_menu",)
_SEPARATOR = re.compile(r"\s+[›>]\s+")
_DEEPEST = 20
_BRIEFLY: Json = {"_fields": "id,name,parent"}
_NAME = Field("title", Text(is_escaped=True), _("Name"), place="name")
_DESCRIPTION = Field("content", Markup(), _("Description"), place="description")


class Term(NamedTuple):
    id: int
    name: str
    parent: int


class Terms(Resource):
    capability = "manage_categories"
    # Terms are public, and their edit context adds nothing but the demand for a right.
    reading = {"context": "view"}
    facts = ("count",)
    searches_itself = True
    can_create = True

    def __init__(self, client: SiteClient, taxonomy: Taxonomy, scope: Json | None = None) -> None:
        parent = (
            [Field("parent", Reference(taxonomy.route), _("Parent"), none=0)]
            if taxonomy.is_hierarchical
            else []
        )
        self.fields = (_NAME, _DESCRIPTION, SLUG, *parent)
        super().__init__(client)
        self._scope = scope or {}
        self.taxonomy = taxonomy
        self.name = f"term:{taxonomy.slug}"
        self.label = taxonomy.label
        self.route = taxonomy.route
        if taxonomy.slug not in ("category", "post_tag"):
            # Not every role can read which right such a taxonomy needs, so WordPress is left to refuse.
            self.capability = ""

    @classmethod
    async def offered(cls, client: SiteClient) -> "list[Terms]":
        taxonomies = (await post_types.registry(client)).taxonomies
        return [cls(client, each) for slug, each in taxonomies.items() if slug not in _NOT_CONTENT]

    async def window(self, query: Json, offset: int, limit: int) -> Page:
        """Hierarchical taxonomies ignore `offset`."""
        if not self.taxonomy.is_hierarchical:
            return await super().window(query, offset, limit)
        async with self.explaining():
            page = await self.collection(query).page({"page": offset // limit + 1, "per_page": limit})
        is_exact = offset % limit == 0 and len(page.replies) == min(limit, max((page.total or 0) - offset, 0))
        return page if is_exact else Page([], None)

    async def may_edit(self) -> bool:
        try:
            await self.listed(EDIT | {"per_page": 1, "_fields": "id"})
        except GatewayError as error:
            if error.code != Forbidden.code:
                raise
            return False
        return True

    async def made_meanwhile(self, values: Json) -> Item | None:
        if values.keys() - {"title", "parent"}:  # Such as a language, which its namesakes may not share.
            return None
        namesakes = await self.read_many(await self._named(values["title"]))
        place = values.get("parent", 0)
        return next((each for each in namesakes.values() if each.state.get("parent", 0) == place), None)

    async def check(self, step: Step) -> list[str]:
        if not step.result["title"].strip():
            raise invalid("title", Message("a term needs a name"))
        if step.current or self.taxonomy.is_hierarchical:  # Whoever may assign tags may make them too.
            await super().check(step)
        if step.current and step.values.get(EXISTS) is False:
            return [
                Message(
                    "{item} is deleted. Terms have no trash, so that cannot be undone.",
                    item=step.current.label,
                )
            ]
        warnings = await safe_markup.check_short_text(step, usually_kept.beyond_basic_tags)
        is_first_parent = step.values.get("parent") and not step.before.get("parent") and step.undoes is None
        if step.current and is_first_parent and self.taxonomy.slug != "category":
            warnings.append(
                Message(
                    "If the address of {item} has its parent in it, links to it may break.",
                    item=step.current.label,
                )
            )
        return warnings

    async def removal(self, item: Item, along_with: Sequence[Item]) -> Json | str:
        if not await rights.has(self.client, "manage_categories"):
            return reworded(
                "deleting it takes the right manage_categories", Message("this account may not delete it")
            )
        return Message("it is in use") if await self._is_used(item, along_with) else {EXISTS: False}

    async def write(self, current: Item, values: Json) -> Written:
        if values.get(EXISTS) is False and await self._is_used(current, []):
            raise Conflict(
                Message("{item} is in use now, so it was not deleted.", item=current.label), "Tell the user."
            )
        return await super().write(current, values)

    async def paths(self, ids: Sequence[int]) -> dict[int, list[str]]:
        """Each term's name, after those of its ancestors."""
        known: dict[int, Term] = {}
        missing = list(ids)
        for _level in range(_DEEPEST):
            known |= {term.id: term for term in await self._with_ids(missing)}
            missing = sorted({term.parent for term in known.values()} - known.keys() - {0, *missing})
        paths = {}
        for term_id in (each for each in ids if each in known):
            line = [known[term_id]]
            while line[0].parent in known and len(line) < _DEEPEST:
                line.insert(0, known[line[0].parent])
            paths[term_id] = [term.name for term in line]
        return paths

    def within(self, scope: Json) -> "Terms":
        """`scope`, such as a language, narrows the search for a name and goes into each new term."""
        return Terms(self.client, self.taxonomy, scope)

    async def resolve(self, names: Sequence[str | int], held: Sequence[int], steps: list[Step]) -> list[Any]:
        """The ids for a post that now holds `held`. Adds a step for each term that does not exist."""
        ids: set[int] = set()
        new: dict[str, Json] = {}
        for name in names:
            found = await self._ids_of(name, held)
            ids.update(found)
            if not found and isinstance(name, str) and name.strip().casefold() not in new:
                new[name.strip().casefold()] = {NEW: len(steps), "name": name.strip()}
                values = await self._new_term(name.strip())
                scope = await self._scope_of_new(values["title"])
                steps.append(
                    Step(self, None, values | scope, optional=frozenset(scope), placeholder=len(steps))
                )
        return [*sorted(ids), *new.values()]

    async def _ids_of(self, name: str | int, held: Sequence[int]) -> list[int]:
        if isinstance(name, int):
            if not await self._with_ids([name]):
                raise invalid("terms", f"{self.taxonomy.key} has no term with the id {name}")
            return [name]
        if not name.strip():
            raise invalid("terms", "a name is empty")
        found = await self._named(name.strip())
        wanted = [part.casefold() for part in self._split(name)]
        if not found and len(wanted) > 1:
            paths = await self.paths(await self._named(self._split(name)[-1]))
            folded = {each: [part.casefold() for part in path] for each, path in paths.items()}
            found = [each for each, path in folded.items() if path == wanted]
            found = found or [each for each, path in folded.items() if path[-len(wanted) :] == wanted]
        if len(found) < 2:
            return found
        # A name that was read from this post means the term that the post has.
        if own := [each for each in found if each in held]:
            return own
        choices = "; ".join(
            f"{' › '.join(path)} (id {each})" for each, path in (await self.paths(found)).items()
        )
        raise invalid(
            "terms", f"{name} could be: {choices[:1000]}", "Give the whole path, or the id as a number."
        )

    async def _new_term(self, name: str) -> Json:
        *above, last = self._split(name)
        if not above:
            return {"title": name}
        parents = await self._ids_of(" › ".join(above), ())
        if not parents:
            raise invalid("terms", f"{' › '.join(above)} does not exist", "Create it first.")
        return {"title": last, "parent": parents[0]}

    async def _scope_of_new(self, name: str) -> Json:
        """Without a slug of its own, WordPress answers with the term of that name outside the scope."""
        if self._scope and await self.within({})._named(name):
            return self._scope | {"slug": "-".join([name, *self._scope.values()])}
        return self._scope

    def _split(self, name: str) -> list[str]:
        return _SEPARATOR.split(name.strip()) if self.taxonomy.is_hierarchical else [name.strip()]

    async def _named(self, name: str) -> list[int]:
        # The search also finds every name that contains this one.
        query = _BRIEFLY | self._scope | {"search": html.escape(name, quote=False)}
        listing = await self.all(query, MOST_SIFTED)
        if len(listing.replies) > MOST_SIFTED:
            raise invalid("terms", f"too many terms contain {name}", "Give its id as a number.")
        ids = [term.id for term in map(_term, listing.replies) if term.name.casefold() == name.casefold()]
        if not ids:  # If the list is incomplete, going on could make a second term of that name.
            listing.required(f"the terms of {self.taxonomy.key}")
        return ids

    async def _with_ids(self, ids: Sequence[int]) -> list[Term]:
        collection = self.collection(_BRIEFLY)
        found = await collection.these([each for each in ids if not planned.is_placeholder(each)])
        new = filter(None, (planned.item(each, self.name) for each in ids if planned.is_placeholder(each)))
        found += [{"id": each.id, "name": each.title, "parent": each.state.get("parent")} for each in new]
        for error in collection.failed.values():
            raise error
        return list(map(_term, found))

    async def _is_used(self, term: Item, except_by: Sequence[Item]) -> bool:
        """The term's own count leaves out drafts, and is all there is for types that REST does not show."""
        leaving = {item.id for item in except_by if term.id in item.state.get(TERMS + self.taxonomy.key, ())}
        if _number(term.facts["count"]) > len(leaving):
            return True
        if self.taxonomy.is_hierarchical and await self._has_any(self.route, {"parent": term.id}, set()):
            return True
        types = (await post_types.registry(self.client)).types
        for slug in types.keys() & set(self.taxonomy.types):
            query = {self.taxonomy.key: term.id, "status": "inherit" if slug == "attachment" else "any"}
            if await self._has_any(types[slug].route, query, leaving):
                return True
        return await self._is_in_a_menu(term)

    async def _has_any(self, route: str, query: Json, but_for: set[ItemId]) -> bool:
        """What the site counts and does not give may be a use too."""
        walk = Walk(Collection(self.client.rest, route, query | {"_fields": "id"}))
        async for some in walk.batches():
            if any(reply["id"] not in but_for for reply in some):
                return True
        return walk.gap is not None

    async def _is_in_a_menu(self, term: Item) -> bool:
        """WordPress deletes a term's menu entries with it."""
        try:
            return await classic_entries.may_lead_to(self.client, "taxonomy", term.id)
        except GatewayError as error:
            if not rights.is_out_of_reach(error):
                raise
            return False


def _term(reply: Json) -> Term:
    return Term(reply["id"], html.unescape(as_text(reply.get("name"))), _number(reply.get("parent")))


def _number(value: object) -> int:
    return value if type(value) is int else 0
