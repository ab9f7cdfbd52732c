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
    seconds = time_limit.seconds_left(seconds)
    limit = time_limit.Limit(time.monotonic() + seconds, time_limit.current.get())
    token = time_limit.current.set(limit)
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError:
        raise SiteError("timeout", limit.has_written) from None
    finally:
        time_limit.current.reset(token)
