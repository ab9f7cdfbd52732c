"""Categories, tags and other terms: as items, and by name on a post. WordPress itself takes ids only."""

import html
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from gateway.common.errors import Conflict, Forbidden, GatewayError, invalid
from gateway.common.jsonio import Json, as_text, dicts_in
from gateway.content import post_types, rights, safe_markup
from gateway.content.item import EXISTS, Item
from gateway.content.kind import NEW, Step, Written
from gateway.content.post_types import Taxonomy
from gateway.content.rest_kind import DELETE, PAGE, RestKind
from gateway.content.text import usually_kept
from gateway.content.text.forms import Form
from gateway.wordpress.client import SiteClient

TERMS = "terms."
_NOT_CONTENT = ("nav_menu",)
_SEPARATOR = re.compile(r"\s+[›>]\s+")
_DEEPEST = 20
_MOST_PAGES = 20
_IN_REST = {"title": "name", "content": "description"}


class Term(NamedTuple):
    id: int
    name: str
    parent: int


class Terms(RestKind):
    capability = "manage_categories"
    text_fields = {"title": Form.PLAIN, "content": Form.HTML}

    def __init__(self, client: SiteClient, taxonomy: Taxonomy, scope: Json | None = None) -> None:
        super().__init__(client)
        self._scope = scope or {}
        self.taxonomy = taxonomy
        self.name = f"term:{taxonomy.slug}"
        self.route = taxonomy.route
        if taxonomy.slug not in ("category", "post_tag"):
            self.capability = ""  # Its name is not in what every role can read. WordPress refuses in time.

    @classmethod
    async def offered(cls, client: SiteClient) -> "list[Terms]":
        taxonomies = (await post_types.registry(client)).taxonomies
        return [cls(client, each) for slug, each in taxonomies.items() if slug not in _NOT_CONTENT]

    async def parse(self, replies: list[Json]) -> list[Item]:
        return [self._item(reply) for reply in replies]

    async def listed(self, query: Json) -> tuple[list[Json], int]:
        # Terms are public, and their edit context adds nothing but the demand for a right.
        return await super().listed(query | {"context": "view"})

    async def read(self, item_id: int | str) -> Item:
        return await self.parse_one(await self.client.rest.get(self.route_of(item_id)))

    async def may_edit(self) -> bool:
        try:
            await super().listed({"per_page": 1, "_fields": "id"})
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

    async def plan(self, current: Item | None, arguments: Json) -> list[Step]:
        blank = self._item({"id": 0, **({"parent": 0} if self.taxonomy.is_hierarchical else {})})
        (step,) = await super().plan(current or blank, arguments)
        return [Step(self, current, step.values)]

    async def check(self, step: Step) -> list[str]:
        if not step.result["title"].strip():
            raise invalid("title", "a term needs a name")
        if step.current or self.taxonomy.is_hierarchical:  # Whoever may assign tags may make them too.
            await super().check(step)
        if step.current and step.values.get(EXISTS) is False:
            return [f"{step.current.label} is deleted. Terms have no trash, so that cannot be undone."]
        warnings = await safe_markup.check_short_text(step, usually_kept.beyond_basic_tags)
        if step.current and step.values.keys() & {"slug", "parent"} and step.undoes is None:
            warnings.append(
                f"The address of {step.current.label} changes. {step.current.link} will not redirect."
            )
        return warnings

    async def removal(self, item: Item, along_with: Sequence[Item]) -> Json | str:
        if not await rights.has(self.client, "manage_categories"):
            return "deleting it takes the right manage_categories"
        return "it is in use" if await self._is_used(item, along_with) else {EXISTS: False}

    def body(self, current: Item | None, values: Json) -> Json:
        return {_IN_REST.get(key, key): value for key, value in values.items()}

    async def write(self, current: Item, values: Json) -> Written:
        if values.get(EXISTS) is not False:
            return await super().write(current, values)
        if await self._is_used(current, []):
            raise Conflict(f"{current.label} is in use now, so it was not deleted.", "Tell the user.")
        await self.client.rest.write("POST", self.route_of(current.id), None, DELETE | {"force": "true"})
        return Written()

    async def paths(self, ids: Sequence[int]) -> dict[int, list[str]]:
        """Each term's name, after those of its ancestors."""
        known: dict[int, Term] = {}
        missing = list(ids)
        for _ in range(_DEEPEST):
            for start in range(0, len(missing), PAGE):
                found = await self._find(include=",".join(map(str, missing[start : start + PAGE])))
                known |= {term.id: term for term in found}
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
                steps.append(Step(self, None, values | scope, optional=frozenset(scope)))
        return [*sorted(ids), *new.values()]

    async def _ids_of(self, name: str | int, held: Sequence[int]) -> list[int]:
        if isinstance(name, int):
            if not await self._find(include=str(name)):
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
        ids: list[int] = []
        for page in range(1, _MOST_PAGES + 1):  # The search also finds every name that contains this one.
            found = await self._find(
                search=html.escape(name, quote=False), page=str(page), orderby="id", **self._scope
            )
            ids += [term.id for term in found if term.name.casefold() == name.casefold()]
            if len(found) < PAGE:
                return ids
        raise invalid("terms", f"too many terms contain {name}", "Give its id as a number.")

    async def _find(self, **query: str) -> list[Term]:
        found = await self.client.rest.get(
            self.route, {"per_page": PAGE, "_fields": "id,name,parent", **query}
        )
        return [
            Term(each["id"], html.unescape(as_text(each.get("name"))), _whole(each.get("parent")))
            for each in dicts_in(found)
            if type(each.get("id")) is int
        ]

    async def _is_used(self, term: Item, except_by: Sequence[Item]) -> bool:
        """The term's own count leaves out drafts, and is all there is for types that REST does not show."""
        if self.taxonomy.is_hierarchical and await self._find(parent=str(term.id)):
            return True
        leaving = {item.id for item in except_by if term.id in item.state.get(TERMS + self.taxonomy.key, ())}
        if term.facts["count"] > len(leaving):
            return True
        query: Json = {self.taxonomy.key: term.id, "status": "any", "_fields": "id", "per_page": PAGE}
        types = (await post_types.registry(self.client)).types
        for slug in types.keys() & set(self.taxonomy.types):
            posts = dicts_in(await self.client.rest.get(types[slug].route, query))
            if any(post.get("id") not in leaving for post in posts):
                return True
        return False

    def _item(self, reply: Json) -> Item:
        name = html.unescape(as_text(reply.get("name")))
        state = {
            "title": name,
            "content": as_text(reply.get("description")),
            "slug": as_text(reply.get("slug")),
        }
        parent = {"parent": reply["parent"]} if "parent" in reply else {}
        facts = {"count": _whole(reply.get("count"))}
        return Item(self.name, reply["id"], name, as_text(reply.get("link")), state | parent, facts)


def _whole(value: object) -> int:
    return value if type(value) is int else 0
