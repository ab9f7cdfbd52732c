"""A person's decision on a waiting change. Only pages call this: no tool, token or link leads here."""

import asyncio

from gateway.access.fleet import Fleet
from gateway.access.grants import Grant, Grants, Unauthorized
from gateway.access.roles import RoleGate
from gateway.changes import history, planning
from gateway.changes.change import Change
from gateway.changes.records import NONE, already_decided
from gateway.changes.service import Changes
from gateway.common.errors import Busy, Forbidden, GatewayError
from gateway.common.text import printable
from gateway.gate.call import Request
from gateway.gate.caller import Caller
from gateway.gate.gate import Gate
from gateway.gate.writes import Writes
from gateway.store import changes as stored
from gateway.store.database import StoreUnavailable
from gateway.telemetry.audit import AuditTrail
from gateway.wordpress.failures import LoginRefused

LONGEST_COMMENT = 1000
# After these a change can never be applied. After any other failure it goes on waiting.
_FINAL = ("lit_conflict", "lit_forbidden", "lit_validation_failed", "lit_not_found")


class Review:
    def __init__(
        self,
        changes: Changes,
        writes: Writes,
        gate: Gate,
        grants: Grants,
        roles: RoleGate,
        fleet: Fleet,
        audit: AuditTrail,
    ) -> None:
        self._changes = changes
        self._records = changes.records
        self._writes = writes
        self._gate = gate
        self._grants = grants
        self._roles = roles
        self._fleet = fleet
        self._audit = audit

    def may_decide(self, reviewer: Caller, change: Change) -> bool:
        if member := reviewer.grant.member:
            return bool(reviewer.grant.roles) and member.decides(reviewer.site.config, change.grant_id)
        return history.sees_all(reviewer)

    async def what_moved(self, viewer: Caller, change: Change) -> str | None:
        """Why a waiting change can no longer be applied, if an item has changed. It needs the change's values."""
        if change.state != "waiting" or change.is_run:
            return None
        try:
            await planning.check_unmoved_for_another(viewer.client, change.edits)
        except GatewayError as error:
            return error.message if error.code == "lit_conflict" else None
        return None

    async def decide(self, reviewer: Caller, change_id: str, is_approved: bool, comment: str = "") -> None:
        """Afterwards the change says what came of it. Raises if the reviewer may not, or it is not open."""
        await self._roles.refresh(reviewer.grant, reviewer.site)
        change = await self._changes.history.load_for(reviewer, change_id, NONE)
        if not self.may_decide(reviewer, change):
            raise Forbidden("This account may not decide on this change.", "Ask one of the site's reviewers.")
        await asyncio.shield(self._changes.detach(self._decide(reviewer, change_id, is_approved, comment)))

    async def _decide(self, reviewer: Caller, change_id: str, is_approved: bool, comment: str) -> None:
        site = reviewer.site
        async with self._records.store.leases.hold(f"decision {change_id}", site.config.timeout):
            change = await self._records.load_on(site, change_id, with_data=is_approved)
            if change.state != "waiting":
                raise already_decided(change_id)
            if is_approved and not (await self._changes.history.see(reviewer, change)).is_complete:
                raise Forbidden(
                    "This account cannot read all that the change touches, so it cannot approve it.",
                    "Ask a reviewer with a wider role.",
                )
            change.decided_by, change.comment = (
                reviewer.grant.record.login,
                printable(comment, LONGEST_COMMENT),
            )
            entry = reviewer.grant.record.audit_entry("review", "approved" if is_approved else "rejected")
            entry.change, entry.ability = change.id, change.tool
            await self._audit.record_now(entry)
            if not is_approved:
                return await self._close(change, "rejected")
            try:
                await self._run(change, reviewer)
            except (Unauthorized, LoginRefused):
                await self._close(change, "failed", "The connection that asked for this has ended.")
            except GatewayError as error:
                if error.code in _FINAL and not isinstance(error, Busy):
                    await self._close(change, "failed", error.message)
                elif change.state == "waiting" or isinstance(error, StoreUnavailable):
                    raise

    async def _run(self, change: Change, reviewer: Caller) -> None:
        """Applies the change as the person who asked, with their grant, role and policy as they are now."""
        site = reviewer.site
        await self._grants.sync()
        grant = await self._grants.load(change.grant_id)
        if grant is None or not self._still_holds(grant, change):
            raise Unauthorized
        grant.checked_at = 0.0
        await self._roles.admit(grant, site)
        asker = self._gate.caller(grant, site, "")
        if change.is_run:
            request = Request(**change.edits[0].values.before["request"])
            await self._writes.runs.run_approved(
                asker, change, lambda: self._gate.run_approved(grant, site, request, change.id)
            )
            return
        entry = asker.entry = grant.record.audit_entry("call", "started")
        entry.ability, entry.writes = change.tool, True
        await self._changes.run_planned(asker, change, is_approved=True)
        entry.outcome = "ok" if change.state == "applied" else change.state
        self._audit.record(entry)

    def _still_holds(self, grant: Grant, change: Change) -> bool:
        record = grant.record
        is_same = (record.site_id, record.site_url, record.login) == (
            change.site_id,
            change.site_url,
            change.login,
        )
        return is_same and not self._fleet.is_blocked(record.login, grant.email)

    async def _close(self, change: Change, state: str, *warnings: str) -> None:
        change.warn(*warnings)
        decision = {"decided_by": change.decided_by, "comment": change.comment, "warnings": change.warnings}
        await self._records.store.write(stored.close, change.id, state, **decision)
