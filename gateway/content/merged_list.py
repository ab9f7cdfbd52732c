"""One list over several types: the newest items of all first, then the rest type by type."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from gateway.common.errors import GatewayError
from gateway.common.jsonio import Json
from gateway.common.tasks import gather_limited
from gateway.content import rights
from gateway.content.kind import Kind, Query

# Merging further would read every earlier page of every type again for each page.
_MERGED = 100


async def across(
    kinds: Sequence[Kind], query: Query, offset: int, limit: int
) -> tuple[list[Json], int, Json]:
    """The rows, their total, and the reason for each type that could not be searched whole."""
    closed: Json = {}

    async def newest(kind: Kind) -> tuple[list[Json], int]:
        try:
            found = await kind.search(query, 0, min(offset + limit, _MERGED))
        except GatewayError as error:
            if not rights.is_out_of_reach(error):
                raise
            closed[kind.name] = error.message
            return [], 0
        if kind.unlisted:
            closed[kind.name] = kind.unlisted
        return found

    found = await gather_limited(4, [partial(newest, kind) for kind in kinds])
    merged = [row for some, _ in found for row in some]
    merged = sorted(merged, key=lambda row: (row["modified"], row["id"]), reverse=True)[:_MERGED]
    rows, taken = merged[offset : offset + limit], Counter(row["type"] for row in merged)
    skip = max(offset - len(merged), 0)
    for kind, (_, total) in zip(kinds, found, strict=True):
        left = total - taken[kind.name]
        if len(rows) < limit and skip < left:
            rows += (await kind.search(query, taken[kind.name] + skip, limit - len(rows)))[0]
        skip = max(skip - left, 0)
    return rows, sum(total for _, total in found), closed
