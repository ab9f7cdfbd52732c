"""Posts in the order of their last change, each exactly once.

WordPress sorts by one column, so posts that share a second come in any order, and pages overlap.
Where such a run crosses the edge of a page, its part is fetched again by id.
"""

import html
import re
from datetime import datetime, timedelta

from gateway.common.errors import Forbidden
from gateway.common.jsonio import Json, as_text, dig
from gateway.content import rights
from gateway.content.kind import Query
from gateway.content.paging import PAGE
from gateway.content.resource import MOST_SIFTED, Resource, raw

_NEVER = "1970-01-01T00:00:01"
_FIELDS = "id,title,status,link,modified"


async def by_last_change(kind: Resource, query: Query, offset: int, limit: int) -> tuple[list[Json], int]:
    asked = await _asked(kind, query)
    if not await _may_edit_all(kind) and (await kind.listed(asked | {"per_page": 1}))[1] <= MOST_SIFTED:
        return await sifted(kind, query, offset, limit)
    # One more on each side shows whether a run crosses the edge.
    lead = min(offset, 1) if limit < PAGE else 0
    window = min(lead + limit + 1, PAGE)
    found, total, _ = await kind.window(asked | {"orderby": "modified"}, offset - lead, window)
    seconds = [_modified(post) for post in found]
    if total is None or (seconds != sorted(seconds, reverse=True) and total <= MOST_SIFTED):
        return await sifted(kind, query, offset, limit)  # The site does not count, or sets its own order.
    posts = found[lead : lead + limit]
    if not posts or seconds != sorted(seconds, reverse=True):
        return [_row(kind.name, post) for post in posts], total
    first, last = _modified(posts[0]), _modified(posts[-1])
    crossing = set()
    if offset and (not lead or _modified(found[0]) == first):
        crossing.add(first)
    if offset + len(posts) < total and _modified(found[-1]) == last:
        crossing.add(last)
    for second in crossing:
        places = [at for at, post in enumerate(posts) if _modified(post) == second]
        skipped = 0 if places[0] or not offset else offset - await _count_newer(kind, asked, second)
        part = await kind.window(asked | _within(second), max(skipped, 0), len(places))
        posts[places[0] : places[-1] + 1] = part.replies
    posts.sort(key=lambda post: (_modified(post), post["id"]), reverse=True)
    return [_row(kind.name, post) for post in posts], total


async def sifted(kind: Resource, query: Query, offset: int, limit: int) -> tuple[list[Json], int]:
    """WordPress pages and counts all that match, and only then drops those that the account may not edit."""
    asked = await _asked(kind, query)
    is_few = (await kind.listed(asked | {"per_page": 1}))[1] <= MOST_SIFTED
    listing = await kind.all(asked, MOST_SIFTED) if is_few else None
    if listing is None or len(posts := listing.replies) > MOST_SIFTED:
        raise Forbidden(
            f"WordPress cannot count the items of {kind.name} that this account may edit, "
            f"and over {MOST_SIFTED:,} match in all.",
            "Search with more words.",
        )
    # For a narrower role, the site counts more than it gives in the ordinary course.
    if "author" not in asked and await _may_edit_all(kind):
        kind.unlisted = listing.gap
    posts.sort(key=lambda post: (_modified(post), post["id"]), reverse=True)
    return [_row(kind.name, post) for post in posts[offset : offset + limit]], len(posts)


async def _may_edit_all(kind: Resource) -> bool:
    """Whoever edits the posts of others needs two further rights, for the published and the private ones."""
    for others in (each for each in kind.rights_to_edit() if "_others_" in each):
        if await rights.has(kind.client, others):
            further = (others.replace("_others_", each) for each in ("_published_", "_private_"))
            return all([await rights.has(kind.client, each) for each in further])
    return True


async def _asked(kind: Resource, query: Query) -> Json:
    # Block JSON stores these characters escaped, so a search that holds one would miss.
    words = " ".join(re.sub(r'[&<>"\\]|--|(?<!\w)-', " ", query.words).split())
    return await kind.scope() | {"search": words, "status": query.status, "_fields": _FIELDS}


async def _count_newer(kind: Resource, asked: Json, second: str) -> int:
    return (await kind.listed(asked | {"modified_after": second, "per_page": 1}))[1]


def _within(second: str) -> Json:
    if second == _NEVER:
        return {"modified_before": _NEVER}
    moment, step = datetime.fromisoformat(second), timedelta(seconds=1)
    return {"modified_after": (moment - step).isoformat(), "modified_before": (moment + step).isoformat()}


def _modified(post: Json) -> str:
    """Imports leave posts with the time 0000-00-00, which WordPress shows as the year -1."""
    try:
        moment = datetime.fromisoformat(as_text(post.get("modified")))
    except ValueError:
        return _NEVER
    return max(moment.replace(tzinfo=None, year=min(moment.year, 9996)).isoformat(), _NEVER)


def _row(item_type: str, post: Json) -> Json:
    title = raw(post, "title") or html.unescape(as_text(dig(post, "title", "rendered")))
    shown = {key: as_text(post.get(key)) for key in ("status", "link", "modified")}
    return {"id": post["id"], "type": item_type, "title": title[:300], **shown}
