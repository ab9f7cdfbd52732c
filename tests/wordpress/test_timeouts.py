"""A bound on a whole piece of work."""

import asyncio

import pytest

from gateway.common.time_limit import Limit
from gateway.wordpress.cache import RefreshingCache
from gateway.wordpress.failures import SiteError
from gateway.wordpress.timeouts import within
from tests.support.net import until
from tests.wordpress.test_transport import OK, STALL, scripted  # noqa: F401


@pytest.mark.parametrize(("effect", "code"), [(True, "lit_outcome_unknown"), (False, "lit_site_unavailable")])
async def test_work_that_runs_out_of_time_says_whether_it_has_written(scripted, effect, code):  # noqa: F811
    server = await scripted(OK)
    with pytest.raises(SiteError, match="in time") as failure:
        async with within(1):
            async with within(60):
                await server.site.send("POST", "/", {}, b"", effect)
            await asyncio.Event().wait()
    assert failure.value.code == code


async def test_a_request_that_the_bound_cuts_short_counts_against_the_site(scripted):  # noqa: F811
    server = await scripted(STALL)
    with pytest.raises(SiteError) as failure:
        async with within(1):
            await server.send()
    assert failure.value.code == "lit_outcome_unknown" and server.site.outcomes == {"timeout": 1}


async def test_a_limit_without_a_timer_still_ends_a_request_and_a_wait_for_shared_work(scripted):  # noqa: F811
    server, cache = await scripted(STALL, STALL), RefreshingCache()
    for work in (server.send, lambda: cache.get(lambda: server.send("GET"), 60)):
        with pytest.raises(SiteError, match="in time"), Limit(0.6):
            await asyncio.wait_for(work(), 10)
    cache.cancel()


async def test_a_request_with_no_time_left_is_not_sent(scripted):  # noqa: F811
    server = await scripted(OK)
    with pytest.raises(SiteError, match="still queued") as failure:
        async with within(0.01):
            await server.send()
    assert failure.value.code == "lit_site_unavailable" and not server.connections


async def test_a_shared_load_outlasts_the_time_of_whoever_started_it(scripted):  # noqa: F811
    server, cache = await scripted(STALL), RefreshingCache()
    with pytest.raises(SiteError, match="in time"):
        async with within(0.3):
            await cache.get(lambda: server.send("GET"), 60)
    await until(lambda: server.heads)
    server.connections[0].write(OK)
    await until(lambda: cache.value)
    assert cache.value.body == b"bread"
