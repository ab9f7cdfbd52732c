"""Keeps changes that are proposed, or that wait for a person."""

import asyncio
from collections.abc import Callable

from sqlalchemy import RowMapping

from gateway.access.fleet import Fleet
from gateway.changes import planning
from gateway.changes.change import Actor, Change, NeedsApproval
from gateway.changes.records import Records
from gateway.common import clock
from gateway.common.errors import RateLimited
from gateway.common.network import MIB
from gateway.store import changes

MOST_PER_USER = 20  # Of each of the two states, on one site.
MOST_BYTES_PER_USER = 100 * MIB


class Waiting:
    def __init__(self, records: Records, fleet: Fleet) -> None:
        self._records = records
        self._store = records.store
        self._fleet = fleet
        self.on_waiting: list[Callable[[Change], None]] = []  # Each is told once, and must not block.

    def review_url(self, change: Change) -> str:
        site = self._fleet.configured.get(change.site_id)
        return self._fleet.review_url(site, change.id, change.grant_id) if site else ""

    async def ask(self, actor: Actor, change: Change) -> NeedsApproval:
        change = await self.keep(actor, change, "waiting")
        return NeedsApproval(change.id, self.review_url(change))

    async def keep(self, actor: Actor, change: Change, state: str) -> Change:
        """Returns the earlier change if this person has asked for the same before."""
        site, is_stored = actor.client.site, change.state == "proposed"
        change.state, change.expires_at = state, clock.now() + site.config.review_ttl
        change.fingerprint = await asyncio.to_thread(planning.fingerprint_of, change)
        rows = await self._records.pack(change)
        async with self._store.leases.hold(
            f"open changes {site.url} {change.login}", site.config.timeout / 2
        ):
            found = await self._store.read(changes.open_of, site.id, change.login, clock.now())
            others = [each for each in found if each["state"] == state and each["site_url"] == site.url]
            if same := next((each for each in others if each["fingerprint"] == change.fingerprint), None):
                # The connection that asked first may be gone by the time of the approval.
                await self._store.write(
                    changes.save, same["id"], {"grant_id": actor.grant.record.id}, (), [state]
                )
                async with actor.noting_change(same["id"]):
                    return await self._records.load_on(site, same["id"])
            await self._make_room(change, others)
            change.grant_id = actor.grant.record.id
            async with actor.noting_change(change.id):
                if not is_stored:
                    await self._records.add(change, rows)
                elif not await self._records.save(change, only_if=["proposed"]):
                    return change
        for tell in self.on_waiting if state == "waiting" else ():
            tell(change)
        return change

    async def _make_room(self, change: Change, others: list[RowMapping]) -> None:
        """The oldest proposals expire. What waits for a person is never pushed out."""

        def is_full() -> bool:
            size = change.size + sum(each["size"] for each in others)
            return len(others) >= MOST_PER_USER or size > MOST_BYTES_PER_USER

        while others and change.state == "proposed" and is_full():
            await self._store.write(changes.close, others.pop(0)["id"], "expired")
        if is_full():
            raise RateLimited(
                f"At most {MOST_PER_USER} changes of one person, of {MOST_BYTES_PER_USER // MIB} MiB "
                f"in all, can be {change.state} on a site.",
                "Ask a reviewer to decide on those that wait, or make a smaller change.",
            )
