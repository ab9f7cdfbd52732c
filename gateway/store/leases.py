"""Locks that hold across processes and replicas, and that a killed holder loses."""

import asyncio
import contextlib
import weakref
from collections.abc import AsyncIterator

from sqlalchemy import Connection, delete

from gateway.common import clock, requestid
from gateway.common.errors import Busy
from gateway.common.text import digest
from gateway.store.database import Database, StoreUnavailable, upsert
from gateway.store.tables import leases

LEASE_SECONDS = 12


class Leases:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._local: weakref.WeakValueDictionary[str, asyncio.Lock] = weakref.WeakValueDictionary()

    @contextlib.asynccontextmanager
    async def hold(self, subject: str, patience: float) -> AsyncIterator[None]:
        name, holder = digest(subject), requestid.unique()
        async with contextlib.AsyncExitStack() as stack:
            try:
                async with asyncio.timeout(patience):
                    await stack.enter_async_context(self._local.setdefault(name, asyncio.Lock()))
                    stack.push_async_callback(self._release, name, holder)
                    while not await self._database.write(_claim, name, holder):
                        await asyncio.sleep(0.1)
            except TimeoutError:
                raise Busy("Another change to the same thing is still running.", "Try again.") from None
            released = asyncio.Event()
            stack.push_async_callback(
                asyncio.wait, [asyncio.create_task(self._renew(name, holder, released))]
            )
            stack.callback(released.set)
            yield

    async def _renew(self, name: str, holder: str, released: asyncio.Event) -> None:
        while not released.is_set():
            try:
                await asyncio.wait_for(released.wait(), LEASE_SECONDS / 3)
            except TimeoutError:
                with contextlib.suppress(StoreUnavailable):
                    await self._database.write(_claim, name, holder)

    async def _release(self, name: str, holder: str) -> None:
        with contextlib.suppress(StoreUnavailable):  # Then it runs out.
            await self._database.write(_drop, name, holder)


def _claim(connection: Connection, name: str, holder: str) -> bool:
    now = clock.now()
    values = {"name": name, "holder": holder, "expires_at": now + LEASE_SECONDS}
    free = (leases.c.expires_at < now) | (leases.c.holder == holder)
    statement = upsert(connection, leases).values(values)
    claim = statement.on_conflict_do_update(index_elements=["name"], set_=values, where=free)
    return connection.scalar(claim.returning(leases.c.holder)) is not None


def _drop(connection: Connection, name: str, holder: str) -> None:
    connection.execute(delete(leases).where(leases.c.name == name, leases.c.holder == holder))
