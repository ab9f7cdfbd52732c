"""Reads a change's next item while the present one is read back, which saves a round trip for each."""

import asyncio
import contextlib
import time
from typing import NamedTuple

from gateway.changes.applier import Applier
from gateway.changes.change import Actor, Edit
from gateway.common.errors import GatewayError
from gateway.content import faults
from gateway.content.item import Item
from gateway.content.site_kinds import kind_named
from gateway.store.states import ItemState
from gateway.wordpress.failures import LoginRefused

_FRESH_SECONDS = 0.5  # An older reading is dropped, because somebody else may have saved the item since.
_PATIENCE = 0.2  # This is short, or two changes could each hold the item that the other waits for.


class _Begun(NamedTuple):
    lock: contextlib.AsyncExitStack
    reading: asyncio.Task[tuple[Item, float] | None]


class ReadingAhead:
    """Whatever goes wrong here only leaves the item to be read in its turn."""

    def __init__(self, applier: Applier) -> None:
        self._applier = applier
        self._begun: dict[int, _Begun] = {}

    async def begin(self, actor: Actor, login: str, edit: Edit | None) -> None:
        if edit is None or edit.id is None or edit.action != "update" or edit.state is not ItemState.PENDING:
            return
        lock = contextlib.AsyncExitStack()
        with contextlib.suppress(GatewayError, LoginRefused):
            await lock.enter_async_context(
                self._applier.locked(actor.client, edit.type, edit.id, login, _PATIENCE)
            )
            self._begun[edit.position] = _Begun(lock, asyncio.create_task(_read(actor, edit)))

    async def item_of(self, edit: Edit) -> Item | None:
        """It stays locked until `release`."""
        read = await self._begun[edit.position].reading if edit.position in self._begun else None
        if read and time.monotonic() - read[1] < _FRESH_SECONDS:
            return read[0]
        await self.release(edit.position)
        return None

    async def release(self, position: int) -> None:
        if begun := self._begun.pop(position, None):
            begun.reading.cancel()
            await begun.lock.aclose()

    async def aclose(self) -> None:
        for position in list(self._begun):
            await self.release(position)


async def _read(actor: Actor, edit: Edit) -> tuple[Item, float] | None:
    with contextlib.suppress(GatewayError, LoginRefused), faults.contained():
        return await (await kind_named(actor.client, edit.type)).read(edit.id or 0), time.monotonic()
    return None
