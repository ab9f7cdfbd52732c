"""A person's decision on a waiting change. Only pages call this: no tool, token or link leads here."""

import asyncio
from dataclasses import replace

from gateway.access.roles import RoleGate
from gateway.changes import checking, history, merging
from gateway.changes.applier import REFUSED_PASSWORD
from gateway.changes.change import Change
from gateway.changes.records import BATCH, NONE, already_decided
from gateway.changes.service import Changes
from gateway.common.errors import Conflict, Forbidden, GatewayError, NotFound, ValidationFailed
from gateway.common.levels import Level
from gateway.common.messages import Message
from gateway.common.text import printable
from gateway.gate.askers import Askers
from gateway.gate.caller import Caller
from gateway.store import endings
from gateway.store.states import State
from gateway.telemetry.audit import AuditTrail
from gateway.wordpress.failures import LoginRefused, SiteError

LONGEST_COMMENT = 1000
# After these a change can never be applied. After any other failure it goes on waiting.
_FINAL = (Conflict.code, Forbidden.code, ValidationFailed.code, NotFound.code)


class Review:
    def __init__(self, changes: Changes, askers: Askers, roles: RoleGate, audit: AuditTrail) -> None:
        self._changes = changes
        self._records = changes.records
        self._askers = askers
        self._roles = roles
        self._audit = audit

    def may_decide(self, reviewer: Caller, change: Change) -> bool:
        return history.may_decide(reviewer, change)

    async def approves_own(self, reviewer: Caller, change: Change, tool: str) -> bool:
        """Whether they could approve what they ask for on this change's page, which makes asking the approval."""
        await self._roles.refresh(reviewer.grant, reviewer.site)
        if not self.may_decide(reviewer, replace(change, grant_id=reviewer.grant.record.id)):
            return False
        if reviewer.policy.level is not Level.FULL:
            await self._record(reviewer, change, tool, "approved")
        return True

    async def close_if_stale(self, change: Change) -> bool:
        """Closes a waiting change that an approval would find in conflict, or without its asker."""
        if change.state is not State.WAITING or len(change.edits) > BATCH:
            return False
        # In a task of its own, so that the logs of the viewer's request do not take the asker's name.
        why = await asyncio.create_task(self._obstacle(change))
        return bool(why) and await self._records.store.write(endings.close, change.id, State.FAILED, why)

    async def _obstacle(self, change: Change) -> str:
        try:
            asker = await self._askers.actor_of(change)
            places = [] if change.is_run else await checking.conflicts_of(self._records, asker.client, change)
        except LoginRefused:
            return ""
        except GatewayError as error:
            return error.message if error.code == Forbidden.code and not error.is_passing else ""
        return merging.conflict(places, len(change.edits)).message if places else ""

    async def decide(self, reviewer: Caller, change_id: str, is_approved: bool, comment: str = "") -> None:
        """Afterwards the change says what came of it. Raises if the reviewer may not, or it is not open."""
        try:
            await self._roles.refresh(reviewer.grant, reviewer.site)
        except SiteError:
            if is_approved:  # A rejection writes nothing, so the last known role is enough for it.
                raise
        change = await self._changes.history.load_for(reviewer, change_id, NONE)
        if not self.may_decide(reviewer, change):
            raise Forbidden(
                Message("This account may not decide on this change."), "Ask one of the site's reviewers."
            )
        await asyncio.shield(
            self._changes.jobs.detach(self._decide(reviewer, change_id, is_approved, comment))
        )

    async def _decide(self, reviewer: Caller, change_id: str, is_approved: bool, comment: str) -> None:
        site = reviewer.site
        async with self._records.store.leases.hold(f"decision {change_id}", site.config.timeout):
            change = await self._records.load_on(site, change_id, NONE)
            if change.state is not State.WAITING:
                raise already_decided(change_id)
            if is_approved:
                await self._require_all_seen(reviewer, change)
            change.decided_by = reviewer.grant.record.login
            change.comment = printable(comment, LONGEST_COMMENT)
            await self._record(reviewer, change, change.tool, "approved" if is_approved else "rejected")
            if not is_approved:
                return await self._close(change, State.REJECTED)
            try:
                async with self._askers.acting(change) as asker:
                    await self._changes.approve(asker, change)
            except LoginRefused:
                await self._close(change, State.FAILED, REFUSED_PASSWORD)
            except GatewayError as error:
                if error.code not in _FINAL or error.is_passing:
                    raise
                await self._close(change, State.FAILED, error.message)

    async def _record(self, reviewer: Caller, change: Change, tool: str, outcome: str) -> None:
        entry = reviewer.grant.record.audit_entry("review", outcome)
        entry.change, entry.ability = change.id, tool
        await self._audit.record_now(entry)

    async def _require_all_seen(self, reviewer: Caller, change: Change) -> None:
        async for batch in self._records.batches(change, change.edits):
            positions = range(batch[0].position, batch[0].position + BATCH)
            if not (await self._changes.history.see(reviewer, change, positions)).is_complete:
                raise Forbidden(
                    Message("This account cannot read all that the change touches, so it cannot approve it."),
                    "Ask a reviewer with a wider role.",
                )

    async def _close(self, change: Change, state: State, why: str = "") -> None:
        decision = {"decided_by": change.decided_by, "comment": change.comment}
        if not await self._records.store.write(endings.close, change.id, state, why, **decision):
            raise already_decided(change.id)
