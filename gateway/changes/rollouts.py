"""Many sites' proposals under one approval. A rollout writes to no site: it only decides when each change is due.

Every step is one transaction, so any process can take the next, and a crash loses nothing.
"""

import secrets
from collections.abc import Callable, Collection, Mapping, Sequence

from sqlalchemy import Connection as Transaction

from gateway.access.fleet import Fleet
from gateway.access.staff.connections import Connection
from gateway.changes import rollout_order
from gateway.changes.work import GIVE_UP_SECONDS
from gateway.common import clock
from gateway.common.errors import Conflict, NotFound, RateLimited
from gateway.common.levels import Level
from gateway.common.messages import Message
from gateway.store import notices, queues, rollouts, tables
from gateway.store.notices import Notice
from gateway.store.rollouts import NOT_ENDED, UNDER_WAY, Part, Rollout, RolloutState, Standing
from gateway.store.states import State
from gateway.store.store import Store

POLL_SECONDS = 0.25
MOST_WAITING = 20  # Of one member.
_IDLE_SECONDS = 2  # Between two looks while it waits for a site's reviewers.
_TAKEN_SECONDS = 5
_MOST_AT_ONCE = 50


class Rollouts:
    def __init__(self, store: Store, fleet: Fleet) -> None:
        self.store = store
        self._fleet = fleet

    def url(self, rollout: Rollout) -> str:
        return self._fleet.rollout_url(rollout.id)

    def may_decide(self, connection: Connection, rollout: Rollout) -> bool:
        is_own = rollout.member == connection.member.id
        sites = filter(None, (self._fleet.enabled.get(each.site) for each in rollout.parts))
        rights = {member.approves if (member := connection.on(site)) else "none" for site in sites}
        return bool(rights) and rights <= ({"all", "own"} if is_own else {"all"})

    def may_know(self, connection: Connection, rollout: Rollout) -> bool:
        return rollout.member == connection.member.id or self.may_decide(connection, rollout)

    async def load_for(self, connection: Connection, rollout_id: str) -> Rollout:
        rollout = await self.store.read(rollouts.get, rollout_id)
        if rollout is None or not self.may_know(connection, rollout):
            raise NotFound(Message("There is no such rollout."), "Use the id that lit-fleet-apply gave.")
        return rollout

    async def open_for(self, connection: Connection) -> list[Rollout]:
        found = await self.store.read(rollouts.in_states, NOT_ENDED)
        return [each for each in found if self.may_know(connection, each)]

    async def standings(self, rollout: Rollout) -> list[Standing]:
        return await self.store.read(rollouts.standings, rollout)

    async def ask(
        self,
        connection: Connection,
        parts: list[Part],
        grant_ids: Mapping[str, str],
        first: int,
        at: float | None,
        expires_at: float,
    ) -> Rollout:
        """Returns the earlier one if this member has asked for the same before."""
        member, now, state = connection.member, clock.now(), RolloutState.WAITING
        check_at = min(expires_at, at + GIVE_UP_SECONDS) if at else expires_at
        asker = (member.id, member.display_name, connection.record.client_name)
        new = Rollout(secrets.token_hex(8), *asker, parts, first, at, now, state, now, check_at)

        def add(transaction: Transaction) -> Rollout:
            others = [each for each in rollouts.in_states(transaction, [state]) if each.member == member.id]
            for other in others:
                if (other.parts, other.first, other.at) == (parts, first, at):
                    return other
            if len(others) >= MOST_WAITING:
                raise RateLimited(
                    f"At most {MOST_WAITING} rollouts of one member can wait.", "Cancel some of them first."
                )
            rollouts.add(transaction, new, grant_ids)
            self._tell(transaction, new, Notice.ROLLOUT_WAITING)
            return new

        async with self.store.leases.hold(f"rollouts of {member.id}", _TAKEN_SECONDS):
            return await self.store.write(add)

    async def approve(self, rollout_id: str, name: str, approvers: Mapping[str, str]) -> None:
        """`approvers` has the approver's login for each change that this covers. The others wait on their own."""

        def approve(transaction: Transaction, rollout: Rollout) -> None:
            changes = rollouts.lock_changes(transaction, (each.change for each in rollout.parts))
            for part in rollout.parts:
                change, now = changes.get(part.change), clock.now()
                if change is None or change["state"] != State.PROPOSED or change["expires_at"] <= now:
                    part.is_passed_over = True
                elif part.change in approvers:
                    part.is_approved = True
                    rollouts.hold(transaction, change, rollout, approvers[part.change])
                else:
                    rollouts.ask_apart(transaction, change, rollout, self._seconds_to_decide(part))
            rollout.decided_by = name
            _move(rollout, RolloutState.SCHEDULED, rollout.at or clock.now())
            self._look(transaction, rollout)

        await self._steer(rollout_id, [RolloutState.WAITING], approve)

    async def reject(self, rollout_id: str, name: str) -> None:
        def reject(transaction: Transaction, rollout: Rollout) -> None:
            proposed = rollouts.proposals(transaction, [each.change for each in rollout.parts])
            parts = [each for each in rollout.parts if each.change in proposed]
            rollouts.withdraw(transaction, parts, Message("Its rollout was rejected."))
            rollout.decided_by = name
            _move(rollout, RolloutState.REJECTED, None)

        await self._steer(rollout_id, [RolloutState.WAITING], reject)

    async def cancel(self, rollout_id: str, name: str) -> None:
        """Before the approval, its changes stay the proposals that they were."""

        def cancel(transaction: Transaction, rollout: Rollout) -> None:
            rollout.cancelled_by = name
            _end(transaction, rollout, RolloutState.CANCELLED, Message("Its rollout was cancelled."))

        await self._steer(rollout_id, NOT_ENDED, cancel)

    async def go_on(self, rollout_id: str, shown: Collection[str] | None = None) -> None:
        """Past the sites that are not well. A page names the changes that it has `shown` as such."""

        def go_on(transaction: Transaction, rollout: Rollout) -> None:
            for part in _turn(transaction, rollout).unwell:
                part.is_passed_over = shown is None or part.change in shown
            _move(rollout, RolloutState.RUNNING, clock.now())
            self._look(transaction, rollout)

        await self._steer(rollout_id, [RolloutState.STOPPED], go_on)

    async def run_due(self) -> None:
        for rollout_id in await queues.take_due(self.store, tables.rollouts, _MOST_AT_ONCE, _TAKEN_SECONDS):
            await self.store.write(self._take_up, rollout_id, clock.now())

    async def _steer(
        self, rollout_id: str, states: Sequence[RolloutState], step: Callable[[Transaction, Rollout], None]
    ) -> None:
        def steer(transaction: Transaction) -> None:
            rollout = rollouts.get(transaction, rollout_id, for_update=True)
            if rollout is None or rollout.state not in states:
                raise Conflict(
                    Message("The rollout is no longer in a state that allows this."),
                    f"It has to be {' or '.join(states)}. `action: get` tells its state.",
                )
            step(transaction, rollout)
            rollouts.save(transaction, rollout)

        await self.store.write(steer)

    def _take_up(self, transaction: Transaction, rollout_id: str, taken_at: float) -> None:
        rollout = rollouts.get(transaction, rollout_id, for_update=True)
        # Somebody may have steered it since it was taken from the queue.
        if rollout is None or rollout.check_at is None or rollout.check_at > taken_at + _TAKEN_SECONDS:
            return
        if rollout.state in (RolloutState.WAITING, RolloutState.STOPPED):
            _end(transaction, rollout, RolloutState.EXPIRED, Message("Nobody continued its rollout in time."))
        else:
            self._look(transaction, rollout)
        rollouts.save(transaction, rollout)

    def _look(self, transaction: Transaction, rollout: Rollout) -> None:
        now, turn = clock.now(), _turn(transaction, rollout)
        if rollout.state is RolloutState.SCHEDULED and rollout.at and now < rollout.at:
            rollout.check_at = rollout.at
            return
        # What was meant for the night must not run by day because the gateway was down, or a reviewer asleep.
        is_late = now > max(rollout.state_at, rollout.at or 0) + GIVE_UP_SECONDS
        if turn.is_over:
            _move(rollout, RolloutState.DONE, None)
        elif turn.unwell or is_late:
            _move(rollout, RolloutState.STOPPED, now + self._fleet.config.defaults.review_ttl)
            self._tell(transaction, rollout, Notice.ROLLOUT_STOPPED, turn.unwell)
        else:
            self._begin(transaction, rollout, turn.to_begin)
            is_held_up = rollout.at and rollout.state is RolloutState.RUNNING and not turn.is_busy
            since = rollout.state_at if is_held_up else now
            _move(rollout, RolloutState.RUNNING, now + (0 if turn.is_busy else _IDLE_SECONDS))
            rollout.state_at = since

    def _begin(self, transaction: Transaction, rollout: Rollout, parts: Sequence[Part]) -> None:
        changes = rollouts.lock_changes(transaction, (each.change for each in parts))
        for part in (each for each in parts if changes[each.change]["state"] == State.SCHEDULED):
            site = self._fleet.configured.get(part.site)
            # The rollout's approval no longer covers a site that has chosen `review` since.
            if part.is_approved and site and site.config.access is Level.REVIEW:
                part.is_approved = False
                rollouts.ask_apart(transaction, changes[part.change], rollout, self._seconds_to_decide(part))
            else:
                rollouts.release(transaction, changes[part.change])

    def _tell(
        self, transaction: Transaction, rollout: Rollout, kind: Notice, about: Sequence[Part] = ()
    ) -> None:
        """One site's channels are told, so that a hundred sites do not make a hundred notices."""
        for part in (*about, *rollout.parts):
            if (site := self._fleet.configured.get(part.site)) and site.config.notify:
                notices.add(transaction, part.change, kind, rollout.id)
                break

    def _seconds_to_decide(self, part: Part) -> float:
        site = self._fleet.configured.get(part.site)
        return (site.config if site else self._fleet.config.defaults).review_ttl


def _turn(transaction: Transaction, rollout: Rollout) -> rollout_order.Turn:
    return rollout_order.next_turn(rollout.parts, rollouts.standings(transaction, rollout), rollout.first)


def _move(rollout: Rollout, state: RolloutState, check_at: float | None) -> None:
    rollout.state, rollout.state_at, rollout.check_at = state, clock.now(), check_at


def _end(transaction: Transaction, rollout: Rollout, state: RolloutState, why: str) -> None:
    if rollout.state in UNDER_WAY:
        rollouts.withdraw(transaction, [each for each in rollout.parts if not each.is_passed_over], why)
    _move(rollout, state, None)
