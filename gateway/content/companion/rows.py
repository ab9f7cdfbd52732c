"""Posts as the companion gives them: their stored texts, and what core's routes leave out."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from gateway.common.jsonio import Json, as_dict, dicts_in, dig, texts_in
from gateway.common.messages import Message
from gateway.common.text import printable
from gateway.content.item import ItemId
from gateway.content.paging import PAGE
from gateway.wordpress import companion
from gateway.wordpress.client import SiteClient
from gateway.wordpress.failures import SiteError

_WITHHELD = "only values that look like a password or a key, which the site does not send"


class Page(NamedTuple):
    rows: list[Json]
    types: list[str]  # Those of the types asked for that the companion serves to this account.
    next: int | None  # The `before` of the following page.
    closed: Counter[str]  # By type: how many posts it has left out, since this account may not edit them.


async def page(client: SiteClient, types: Collection[str], before: int | None, **query: str) -> Page:
    """By falling id."""
    asked: Json = {"types": ",".join(types), **query} | ({"before": before} if before else {})
    reply = await companion.read(client, "posts", asked)
    following = reply.get("next")
    # A cursor that does not fall would never end.
    if "posts" not in reply or (
        following and not (type(following) is int and 0 < following < (before or 2**63))
    ):
        raise SiteError("bad_reply", detail="not a page of posts")
    found = [as_row(each) for each in dicts_in(reply["posts"]) if type(each.get("id")) is int]
    closed = Counter({name: each for name, each in as_dict(reply.get("closed")).items() if type(each) is int})
    return Page(found, texts_in(reply.get("types")), following, closed)


async def every(client: SiteClient, post_type: str, **query: str) -> Page:
    found = await page(client, [post_type], None, **query)
    rows, closed = found.rows, found.closed
    while found.next:
        found = await page(client, [post_type], found.next, **query)
        rows += found.rows
        closed += found.closed
    return found._replace(rows=rows, closed=closed)


async def by_id(client: SiteClient, post_type: str, ids: Sequence[ItemId]) -> dict[ItemId, Json]:
    """It leaves out what is gone or closed to this account."""
    numbers, rows = [each for each in ids if type(each) is int and 0 < each < 2**63], list[Json]()
    for start in range(0, len(numbers), PAGE):
        rows += await _these(client, post_type, numbers[start : start + PAGE])
    return {row["id"]: row for row in rows}


async def _these(client: SiteClient, post_type: str, ids: list[int]) -> list[Json]:
    try:
        return (await every(client, post_type, include=",".join(map(str, ids)))).rows
    except SiteError as error:
        if error.cause != "too_large" or len(ids) == 1:
            raise
    middle = len(ids) // 2
    return await _these(client, post_type, ids[:middle]) + await _these(client, post_type, ids[middle:])


def closed_gap(count: int) -> str | None:
    return f"The site did not give {count:,} of them: they are closed to this account." if count else None


def as_row(reply: Json) -> Json:
    """`meta` has the value of each closed key, or None, and `about` the rest that the companion says of it."""
    about = as_dict(reply.get("meta"))
    return reply | {"meta": {key: dig(each, "value") for key, each in about.items()}, "about": about}


def gaps(row: Json) -> list[str]:
    """Why some of its texts cannot be searched."""
    keys = printable(", ".join(texts_in(row.get("unreadable"))), 200)
    unreadable = [f"only {keys}, which is stored in a form that the companion does not open"] if keys else []
    return unreadable + ([_WITHHELD] if row.get("withheld") else [])


def stale_caches(saved: Json) -> list[str]:
    """A write clears what builders have cached of its post. These are warnings of those that failed."""
    return [
        Message(
            "{cache} may still show the old version, since its cache could not be cleared.",
            cache=printable(name, 60),
        )
        for name in texts_in(dig(saved, "caches", "failed"))
    ]
