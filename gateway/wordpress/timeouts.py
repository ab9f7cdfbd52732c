"""A bound on a whole piece of work with a site. Each request has the site's `timeout` without one."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator

from gateway.common import time_limit
from gateway.wordpress.failures import SiteError


@contextlib.asynccontextmanager
async def within(seconds: float) -> AsyncIterator[None]:
    """Raises SiteError("timeout"). A request or a bound inside it ends a moment before it does."""
    with time_limit.Limit(seconds) as limit:
        try:
            async with asyncio.timeout(limit.ends_at - time.monotonic()):
                yield
        except TimeoutError:
            raise SiteError("timeout", limit.has_written) from None
