"""The addresses that change when a post or a term gets another slug or parent."""

import re
import unicodedata
from urllib.parse import quote, unquote, urlsplit

from gateway.common.errors import invalid
from gateway.common.jsonio import Json, as_text
from gateway.common.messages import Message
from gateway.content import paging, planned
from gateway.content.item import Item, ItemId
from gateway.content.kind import Step
from gateway.content.resource import Resource

_MOST_BELOW = 500
_DEEPEST = 50
_LONGEST_SLUG = 200
_FEEDS = ("feed", "rdf", "rss", "rss2", "atom", "embed")
_KEYS = {"_fields": "id,slug,parent,link,status"}


def is_moved(step: Step) -> bool:
    has_slug = step.current is not None and "slug" in step.before
    return has_slug and any(step.result.get(key) != step.before.get(key) for key in ("slug", "parent"))


def is_remembered(step: Step) -> bool:
    """WordPress itself redirects from the earlier slugs of a post that can have no parent."""
    return "status" in step.before and "parent" not in step.before


async def addresses(kind: Resource, step: Step, item: Item) -> dict[str, str]:
    """The new address by the old one, for all that visitors can reach. Makes the step's slug the one that is stored."""
    if planned.is_placeholder(item.id):
        return {}
    below = await _below(kind, item) if "parent" in item.state else []
    own = {"id": item.id, "link": item.link, "status": item.state.get("status")}
    public = [each for each in (own, *below) if each.get("status") in ("publish", None) and _has_path(each)]
    if not public:
        return {}
    if "slug" in step.values:
        step.values["slug"] = _as_stored(step.values["slug"], item)
    stored = await _reply(kind, item.id)
    old = await _slugs(kind, stored, is_planned=False)
    if old != await _slugs(kind, item.state, is_planned=True) or any(
        _is_moved_before(kind, each) for each in below
    ):
        problem = "is part of an address that an earlier step changes too"
        raise invalid(
            "slug", problem, "Give slug and parent in one step, and move each page in a change of its own."
        )
    new = await _slugs(kind, step.result, is_planned=True)
    # A top-level term's address does not tell whether its taxonomy puts parents into addresses.
    if not kind.statuses and len(old) == 1 < len(new) and kind.name != "term:category":
        new = new[-1:]
    moves = {each["link"]: _moved(as_text(each["link"]), old, new) for each in public}
    return {before: after for before, after in moves.items() if after != before}


async def check_free(kind: Resource, step: Step) -> None:
    """WordPress would add a number to a slug that is taken, and links to the new address would lead elsewhere."""
    slug, is_in_tree = step.result["slug"], "parent" in step.result
    same: Json = _KEYS | {"slug": slug} | ({"parent": step.result["parent"]} if is_in_tree else {})
    taken = await paging.Collection(kind.client.rest, kind.route, same | await kind.scope()).all(_DEEPEST)
    others = [
        each
        for each in taken.replies
        if step.current and each["id"] != step.current.id and not _is_moved_before(kind, each)
    ]
    if is_in_tree:
        others += (await paging.Collection(kind.client.rest, "wp/v2/media", same).all(_DEEPEST)).replies
    if others or slug in _FEEDS or (is_in_tree and re.fullmatch(r"(page)?[0-9]+", slug)):
        raise invalid(
            "slug",
            Message("“{slug}” is taken, so WordPress would store another", slug=unquote(slug)[:100]),
            "Choose another slug.",
        )


def _has_path(reply: Json) -> bool:
    return not urlsplit(as_text(reply.get("link"))).query


def _as_stored(slug: str, item: Item) -> str:
    """WordPress respells accents by the site's language, and makes an empty slug from the title."""
    if slug == item.state["slug"]:
        return slug
    plain = re.sub(r"[\s.-]+", "-", unicodedata.normalize("NFC", unquote(slug)).strip().lower()).strip("-")
    stored = quote(plain).lower()
    has_accent = any(
        "LATIN" in unicodedata.name(each, "") or each in "ªº" for each in plain if not each.isascii()
    )
    if has_accent or not re.fullmatch(r"[\w-]+", plain) or len(stored) > _LONGEST_SLUG:
        problem = "would be respelled by WordPress, so the links to it could not be mended"
        raise invalid("slug", problem, "Write it with letters without accents, digits and hyphens.")
    return stored


def _moved(link: str, old: list[str], new: list[str]) -> str:
    """Where the address does not have the parents, it has only the slug."""
    start = len(link) - len(urlsplit(link).path)
    for before, after in ((old, new), (old[-1:], new[-1:])):
        pattern = re.compile(re.escape("/" + "/".join(before)) + r"(?![\w%-])", re.I)
        if found := list(pattern.finditer(link, start)):
            return f"{link[: found[-1].start()]}/{'/'.join(after)}{link[found[-1].end() :]}"
    return link


async def _slugs(kind: Resource, values: Json, is_planned: bool) -> list[str]:
    """Those of its parents, and then its own."""
    slugs = [as_text(values.get("slug"))]
    while (parent := values.get("parent")) and len(slugs) < _DEEPEST:
        assumed = planned.item(parent, kind.name) if is_planned else None
        values = assumed.state if assumed else await _reply(kind, parent)
        if not values.get("slug") and is_planned:
            raise invalid("parent", "has no address yet", "First publish that, or give it a slug.")
        slugs.insert(0, as_text(values.get("slug")))
    return slugs


def _is_moved_before(kind: Resource, stored: Json) -> bool:
    assumed = planned.item(stored["id"], kind.name)
    return bool(assumed and any(assumed.state.get(key) != stored.get(key) for key in ("slug", "parent")))


async def _reply(kind: Resource, item_id: ItemId) -> Json:
    found = await paging.Collection(kind.client.rest, kind.route, _KEYS).these([int(item_id)])
    if not found:
        raise invalid("parent", f"{item_id} is no {kind.name}")
    return found[0]


async def _below(kind: Resource, item: Item) -> list[Json]:
    """At any depth, and through drafts."""
    found: dict[ItemId, Json] = {}
    level = [item.id]
    while level:
        query = _KEYS | kind.everything | {"parent": level.pop()}
        listing = await paging.Collection(kind.client.rest, kind.route, query).all(_MOST_BELOW)
        # An item that is missed here would move without its links being mended.
        below = listing.required(f"the items below {item.label}")
        new = {each["id"]: each for each in below if each["id"] not in (*found, item.id)}
        found, level = found | new, [*level, *new]
    return list(found.values())
