"""A site's limit on requests at a time."""

import asyncio
import random

import pytest

from gateway.config.models import SiteConfig
from gateway.wordpress.site import Site
from gateway.wordpress.transport import HttpTransport, Reply


@pytest.mark.parametrize("seed", range(5))
async def test_no_slot_is_lost_or_doubled_however_callers_give_up(seed, monkeypatch):
    chance, holding, served, at_once = random.Random(seed), set(), [], []
    site = Site("bakery", SiteConfig(url="https://bakery.example", max_concurrency=3), http=None)

    async def exchange(_transport, _method, target, *_):
        holding.add(number := int(target[1:]))
        served.append(number)
        at_once.append(len(holding))
        try:
            for _ in range(1 + chance.randrange(4)):
                await asyncio.sleep(0)
        finally:
            holding.remove(number)
        return Reply(200, {}, b"")

    def start(numbers):
        return [asyncio.create_task(site.send("GET", f"/{number}", {}, b"")) for number in numbers]

    monkeypatch.setattr(HttpTransport, "exchange", exchange)
    tasks = start(range(200))
    async with asyncio.timeout(20):
        while running := [task for task in tasks if not task.done()]:
            await asyncio.sleep(0)
            chance.choice(running[:6]).cancel()
    assert {task.result().status for task in tasks if not task.cancelled()} == {200}
    assert served == sorted(served) and max(at_once) == 3 and not site.waiting
    at_once.clear()
    await asyncio.gather(*start(range(4)))
    assert at_once[:3] == [1, 2, 3] and max(at_once) == 3
