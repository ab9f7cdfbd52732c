"""Many time limits on one timer."""

import asyncio
import time

import pytest

from gateway.common.deadlines import Deadlines, Until


async def wait_within(deadlines, seconds, needs=60):
    try:
        with Until(deadlines, time.monotonic() + seconds):
            await asyncio.sleep(needs)
    except TimeoutError:
        assert not asyncio.current_task().cancelling()
        return "timeout"
    await asyncio.sleep(0.1)  # Past its deadline, which must not reach it here.
    return "done"


async def test_each_block_has_its_own_deadline_in_whatever_order_they_come():
    deadlines = Deadlines()
    waits = [(50, 0.2), (0.1, 60), (0.02, 60), (0.05, 0), (-1, 60)]
    async with asyncio.timeout(20):
        outcomes = await asyncio.gather(*(wait_within(deadlines, *each) for each in waits))
        assert outcomes == ["done", "timeout", "timeout", "done", "timeout"]
        assert await wait_within(deadlines, 0.01) == "timeout"
    assert not deadlines.pending


@pytest.mark.parametrize("is_due", [False, True])
async def test_a_cancellation_stays_one_also_at_the_moment_of_the_deadline(is_due):
    deadlines = Deadlines()

    async def wait():
        with Until(deadlines, time.monotonic() + (0 if is_due else 60)):
            try:
                await asyncio.sleep(60)
            finally:
                if is_due:
                    task.cancel()

    task = asyncio.create_task(wait())
    await asyncio.sleep(0)
    if not is_due:
        task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert not deadlines.pending
