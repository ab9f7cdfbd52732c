"""A load that is still running when the cache learns something newer."""

import asyncio

from gateway.wordpress.cache import RefreshingCache


async def loading_during(interruption):
    cache, begun, release = RefreshingCache(), asyncio.Event(), asyncio.Event()

    async def load():
        begun.set()
        await release.wait()
        return "older"

    waiter = asyncio.create_task(cache.get(load, 60))
    await begun.wait()
    interruption(cache)
    release.set()
    await waiter
    return cache.value, cache.is_fresh


async def test_a_load_does_not_replace_a_value_that_was_put_after_it_began():
    assert await loading_during(lambda cache: cache.put("newer")) == ("newer", True)


async def test_a_load_that_began_before_an_expiry_counts_as_old():
    assert await loading_during(RefreshingCache.expire) == ("older", False)
