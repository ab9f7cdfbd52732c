"""Locks that hold across processes and replicas, and that a killed holder loses."""

import asyncio
import contextlib
import weakref
from collections.abc import AsyncIterator, Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection, delete, update

from gateway.common import clock, requestid
from gateway.common.errors import Busy
from gateway.common.messages import Message
from gateway.common.text import digest
from gateway.store.database import Database, StoreUnavailable, upsert
from gateway.store.tables import leases

LEASE_SECONDS = 12
P = ParamSpec("P")
T = TypeVar("T")


class LeaseLost(Busy):
    def __init__(self) -> None:
        super().__init__(
            Message("The gateway was held up for so long that another process took this change over."),
            "lit-changes-list tells what became of it.",
        )


@dataclass
class _Lease:
    name: str
    holder: str = field(default_factory=requestid.unique)
    released: asyncio.Event = field(default_factory=asyncio.Event)


_held: ContextVar[tuple[_Lease, ...]] = ContextVar("held leases", default=())


class Leases:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._local: weakref.WeakValueDictionary[str, asyncio.Lock] = weakref.WeakValueDictionary()

    @contextlib.asynccontextmanager
    async def hold(self, subject: str, patience: float) -> AsyncIterator[None]:
        lease = _Lease(digest(subject))
        async with contextlib.AsyncExitStack() as stack:
            try:
                async with asyncio.timeout(patience):
                    await stack.enter_async_context(self._local.setdefault(lease.name, asyncio.Lock()))
                    stack.push_async_callback(self._release, lease)
                    while not await self._database.write(_claim, lease.name, lease.holder):
                        await asyncio.sleep(0.1)
            except TimeoutError:
                raise Busy(
                    Message("Another change to the same thing is still running."), "Try again."
                ) from None
            stack.push_async_callback(asyncio.wait, [asyncio.create_task(self._renew(lease))])
            stack.callback(lease.released.set)
            _held.set((*_still_held(), lease))
            yield

    async def write_as_holder(
        self, query: Callable[Concatenate[Connection, P], T], *args: P.args, **kw: P.kwargs
    ) -> T:
        """One transaction, which raises LeaseLost if any lease that the caller holds has gone to another."""
        held = _still_held()

        def as_holder(connection: Connection) -> T:
            for lease in held:
                if not _extend(connection, lease) and not lease.released.is_set():
                    raise LeaseLost
            return query(connection, *args, **kw)

        return await self._database.write(as_holder)

    async def take_turn(self, subject: str, seconds: float) -> bool:
        """True at most once in that time, whichever process asks."""
        return await self._database.write(_claim, digest(subject), requestid.unique(), seconds)

    async def _renew(self, lease: _Lease) -> None:
        while not lease.released.is_set():
            try:
                await asyncio.wait_for(lease.released.wait(), LEASE_SECONDS / 3)
            except TimeoutError:
                with contextlib.suppress(StoreUnavailable):
                    await self._database.write(_extend, lease)

    async def _release(self, lease: _Lease) -> None:
        with contextlib.suppress(StoreUnavailable):  # A lease that cannot be released runs out by itself.
            await self._database.write(_drop, lease.name, lease.holder)


def _still_held() -> tuple[_Lease, ...]:
    return tuple(lease for lease in _held.get() if not lease.released.is_set())


def _extend(connection: Connection, lease: _Lease) -> bool:
    """It never claims the lease anew, because another holder may have come and gone meanwhile."""
    own = update(leases).where(leases.c.name == lease.name, leases.c.holder == lease.holder)
    return bool(connection.execute(own.values(expires_at=clock.now() + LEASE_SECONDS)).rowcount)


def _claim(connection: Connection, name: str, holder: str, seconds: float | None = None) -> bool:
    now = clock.now()
    values = {"name": name, "holder": holder, "expires_at": now + (seconds or LEASE_SECONDS)}
    statement = upsert(connection, leases).values(values)
    claim = statement.on_conflict_do_update(
        index_elements=["name"], set_=values, where=leases.c.expires_at < now
    )
    return connection.scalar(claim.returning(leases.c.holder)) is not None


def _drop(connection: Connection, name: str, holder: str) -> None:
    connection.execute(delete(leases).where(leases.c.name == name, leases.c.holder == holder))
