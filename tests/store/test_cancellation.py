"""A shutdown, a deadline and a client that leaves can each cancel work in the middle of a transaction."""

import asyncio

import pytest
from sqlalchemy import func, insert, select

from gateway.app import Gateway
from gateway.config import loading
from gateway.store import passwords
from gateway.store.database import StoreUnavailable
from gateway.store.store import Store
from gateway.store.tables import leases
from tests.support.net import until


@pytest.fixture
async def store(new_hub):
    store = Store(loading.load(new_hub({}).path))
    await store.open()
    yield store
    await store.close()


def count_leases(connection):
    return connection.scalar(select(func.count()).select_from(leases))


async def begun(store, name, on_end=lambda name: None):
    """A write of two rows, caught in its middle."""
    midway = asyncio.Event()

    def write(connection):
        connection.execute(insert(leases).values(name=f"{name} a", holder="", expires_at=0))
        midway.set()
        connection.execute(insert(leases).values(name=f"{name} b", holder="", expires_at=0))
        on_end(name)

    task = asyncio.create_task(store.write(write))
    await midway.wait()
    return task


async def test_cancelling_again_and_again_strands_no_task_and_splits_no_transaction(store):
    before = asyncio.all_tasks()
    for pause in range(30):
        task = await begun(store, pause)
        while task.cancel():
            for _ in range(pause + 1):
                await asyncio.sleep(0)
        assert await store.read(count_leases) % 2 == 0
    await until(lambda: asyncio.all_tasks() <= before)


async def test_closing_waits_for_a_running_transaction_and_refuses_later_ones(store):
    finished = []
    task = await begun(store, "last", finished.append)
    await store.close()
    assert finished == ["last"]
    await task
    with pytest.raises(StoreUnavailable):
        await store.read(count_leases)


async def test_a_shutdown_during_a_deletion_frees_the_lock_and_keeps_the_password_due(new_hub, site, stack):
    asked, never = asyncio.Event(), asyncio.Event()
    stack.callback(never.set)

    async def hangs(request, php):
        asked.set()
        await never.wait()
        return await php()

    hub = await new_hub({"bakery": {"url": site.url}}).spawn()
    await hub.connect()
    await hub.kill()
    config = loading.load(hub.path)
    site.intercept = hangs
    async with Gateway(config) as gateway:
        await gateway.store.open()
        (password,) = await gateway.store.read(passwords.every)
        await gateway.store.write(passwords.change, password.id, delete_at=1)
        await gateway.deleter.start_due()
        await asked.wait()
        assert await gateway.store.read(count_leases) == 1
    async with Gateway(config) as gateway:
        assert await gateway.store.read(count_leases) == 0
        assert [each.delete_at for each in await gateway.store.read(passwords.every)] == [1]
