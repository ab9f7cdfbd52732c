"""Reading the audit trail, however long it is."""

from collections.abc import AsyncIterator

from gateway.store import audit
from gateway.store.store import Store

PAGE = 5000


async def pages(
    store: Store, site: str | None, user: str | None, since: float, until: float | None, newest: int | None
) -> AsyncIterator[list[audit.Entry]]:
    """Oldest first. Each page is a transaction of its own, so a slow reader holds nothing up."""
    conditions = await store.read(audit.matching, site, user, since, until)
    after = await store.read(audit.position_before_newest, conditions, newest) if newest else None
    while page := await store.read(audit.page, conditions, after, PAGE):
        yield page
        after = page[-1].at, page[-1].id
