"""A site's limit on requests at a time."""

import asyncio
import random
import time

import pytest

from gateway.wordpress.failures import SiteError
from gateway.wordpress.slots import Slots


@pytest.mark.parametrize("seed", range(5))
async def test_no_slot_is_lost_or_doubled_however_callers_give_up(seed):
    chance, slots, holding, served = random.Random(seed), Slots(3), set(), []

    async def request(number):
        if not slots.take_if_free():
            await slots.wait(time.monotonic() + chance.choice([-1, 60, 60, 60]))
        holding.add(number)
        served.append(number)
        try:
            assert len(holding) <= 3
            for _ in range(chance.randrange(4)):
                await asyncio.sleep(0)
        finally:
            holding.remove(number)
            slots.give_back()

    tasks = [asyncio.create_task(request(number)) for number in range(200)]
    async with asyncio.timeout(20):
        while running := [task for task in tasks if not task.done()]:
            await asyncio.sleep(0)
            chance.choice(running[:6]).cancel()
    errors = {type(task.exception()) for task in tasks if not task.cancelled()}
    assert errors == {SiteError, type(None)} and served == sorted(served)
    assert not slots.waiting and [slots.take_if_free() for _ in range(4)] == [True, True, True, False]
