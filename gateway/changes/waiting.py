"""Keeps changes that are proposed, or that wait for a person or for their time."""

import math
from collections.abc import Sequence

from sqlalchemy import RowMapping

from gateway.access.fleet import Fleet
from gateway.changes.change import Actor, Change, NeedsApproval
from gateway.changes.records import NONE, Records
from gateway.common import clock
from gateway.common.errors import RateLimited
from gateway.common.messages import Message
from gateway.common.network import MIB
from gateway.store import changes, endings
from gateway.store.notices import Notice
from gateway.store.states import Ending, State

# For each of the three states, on one site.
MOST_PER_USER = 20
MOST_SCHEDULED_PER_USER = 200
MOST_BYTES_PER_USER = 100 * MIB
LINK_SECONDS = 15 * 60


class Waiting:
    def __init__(self, records: Records, fleet: Fleet) -> None:
        self._records = records
        self._store = records.store
        self._fleet = fleet

    def review_url(self, change: Change) -> str:
        site = self._fleet.configured.get(change.site_id)
        return self._fleet.review_url(site, change.id, change.grant_id) if site else ""

    async def ask(self, actor: Actor, change: Change) -> NeedsApproval:
        return self.approval_of(await self.keep(actor, change, State.WAITING))

    def approval_of(self, change: Change) -> NeedsApproval:
        return NeedsApproval(change.id, self.review_url(change), change.job.guards)

    async def keep(self, actor: Actor, change: Change, state: State) -> Change:
        """Returns the earlier change if this person has asked for the same before."""
        site, grant_id, now = actor.client.site, actor.grant.record.id, clock.now()
        if change.stored_as is None:
            await self._records.pack(change)
        async with self._store.leases.hold(
            f"open changes {site.url} {change.login}", site.config.timeout / 2
        ):
            others = await self._store.read(changes.open_of, change, state, now)
            if change.state is State.PROPOSED and (same := _same_as(change, others)):
                # It passes to this connection, since the one that asked first may be gone by the approval.
                await self._store.write(changes.save, same, {"grant_id": grant_id}, (), [state])
                async with actor.noting_change(same):
                    return await self._records.load_on(site, same, NONE)
            await self._make_room(change, state, list(others))
            change.move(state)
            change.grant_id, change.ending = grant_id, Ending.PLANNED if change.until else Ending.NONE
            if state is State.SCHEDULED:
                due_at = (change.at or now) - endings.LEAD_SECONDS
                change.expires_at, change.check_at = None, None if change.job.is_held else due_at
            else:
                lifetime = LINK_SECONDS if change.awaits_file else site.config.review_ttl
                change.expires_at, change.check_at = min(now + lifetime, change.until or math.inf), None
            async with actor.noting_change(change.id):
                is_told = state is State.WAITING and site.config.notify
                await self._records.enter(change, notice=Notice.WAITING if is_told else None)
        return change

    async def _make_room(self, change: Change, state: State, others: list[RowMapping]) -> None:
        """The oldest proposals expire, if that helps. What waits for a person or a time is never pushed out."""
        most = MOST_SCHEDULED_PER_USER if state is State.SCHEDULED else MOST_PER_USER

        def is_full() -> bool:
            return (
                len(others) >= most
                or change.size + sum(each["size"] for each in others) > MOST_BYTES_PER_USER
            )

        can_fit = change.size <= MOST_BYTES_PER_USER
        while can_fit and others and state is State.PROPOSED and is_full():
            await self._store.write(endings.close, others.pop(0)["id"], State.EXPIRED)
        if is_full():
            limits = {"count": most, "size": MOST_BYTES_PER_USER // MIB}
            raise RateLimited(
                Message(
                    "At most {count} such changes of one person, of {size} MiB in all, can be open on a site.",
                    **limits,
                ),
                "Ask a reviewer to decide on those that wait, cancel some, or make a smaller change.",
            )


def _same_as(change: Change, others: Sequence[RowMapping]) -> str | None:
    asked = (change.fingerprint, change.at, change.until)
    return next(
        (each["id"] for each in others if (each["fingerprint"], each["at"], each["until"]) == asked), None
    )
