"""Categories, tags and other terms by name. WordPress itself takes ids only."""

import html

from gateway.common.errors import invalid
from gateway.common.jsonio import Json, as_text, dicts_in, dig
from gateway.tools.caller import Caller
from gateway.tools.integrations.content.posts import TERMS, Post
from gateway.tools.integrations.content.types import PostType, Taxonomy
from gateway.wordpress.rest import RestRefused


async def names_of(caller: Caller, kind: PostType, post: Post) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for taxonomy in kind.taxonomies:
        ids = post.state[TERMS + taxonomy.key]
        names[taxonomy.key] = []
        for start in range(0, len(ids), 100):
            found = await _find(caller, taxonomy, include=",".join(map(str, ids[start : start + 100])))
            names[taxonomy.key] += found.values()
    return names


def check_taxonomies(kind: PostType, wanted: dict[str, list[str]]) -> dict[Taxonomy, list[str]]:
    known = {name: taxonomy for taxonomy in kind.taxonomies for name in (taxonomy.slug, taxonomy.key)}
    if unknown := wanted.keys() - known.keys():
        offered = ", ".join(taxonomy.key for taxonomy in kind.taxonomies) or "none"
        raise invalid("terms", f"{kind.slug} has no {min(unknown)[:60]}; it has: {offered}")
    return {known[name]: names for name, names in wanted.items()}


async def ids_for(caller: Caller, wanted: dict[Taxonomy, list[str]]) -> Json:
    """Creates the terms that do not exist yet."""
    return {
        TERMS + taxonomy.key: sorted({await _id_for(caller, taxonomy, name.strip()) for name in names})
        for taxonomy, names in wanted.items()
    }


async def _id_for(caller: Caller, taxonomy: Taxonomy, name: str) -> int:
    for term_id, found in (await _find(caller, taxonomy, search=html.escape(name, quote=False))).items():
        if found.casefold() == name.casefold():
            return term_id
    try:
        created = dig(await caller.visit.write("POST", taxonomy.route, {"name": name}), "id")
    except RestRefused as refusal:
        raise invalid("terms", f"{name} does not exist and could not be created. {refusal.message}") from None
    if type(created) is not int:
        raise invalid("terms", f"the site did not create {name}")
    return created


async def _find(caller: Caller, taxonomy: Taxonomy, **query: str) -> dict[int, str]:
    found = await caller.visit.get(taxonomy.route, {"per_page": 100, "_fields": "id,name", **query})
    return {
        t["id"]: html.unescape(as_text(t.get("name"))) for t in dicts_in(found) if type(t.get("id")) is int
    }
