"""The page on which a member approves a rollout, and later follows, continues or cancels it."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Collection
from functools import partial

from aiohttp import web
from multidict import MultiDict

from gateway.access.grants import Unauthorized
from gateway.access.roles import RoleGate
from gateway.access.staff.site_grants import SiteGrants
from gateway.changes import history, rollout_order
from gateway.changes.history import History, Seen
from gateway.changes.records import BATCH
from gateway.changes.rollouts import Rollouts
from gateway.common.errors import Conflict, GatewayError, NotFound
from gateway.common.tasks import gather_limited
from gateway.common.time_limit import Limit
from gateway.gate.caller import Caller
from gateway.gate.gate import Gate
from gateway.oauth.problems import Problem
from gateway.pages.area import Visit
from gateway.pages.staff.context import StaffPageContext
from gateway.pages.staff.sign_in import HOME
from gateway.pages.views.items import picture_sources
from gateway.pages.views.versions import Version, summed_up, version_of
from gateway.store.database import StoreUnavailable
from gateway.store.rollouts import Rollout, RolloutState
from gateway.store.states import State
from gateway.telemetry.audit import AuditTrail
from gateway.web.responses import see_other
from gateway.wordpress.failures import LoginRefused

_AT_ONCE = 64
_SECONDS_PER_SITE = 15
_REFRESH_SECONDS = 3


class RolloutPage:
    def __init__(
        self,
        rollouts: Rollouts,
        site_grants: SiteGrants,
        roles: RoleGate,
        gate: Gate,
        changes: History,
        audit: AuditTrail,
    ) -> None:
        self._rollouts = rollouts
        self._site_grants = site_grants
        self._roles = roles
        self._gate = gate
        self._history = changes
        self._audit = audit

    async def handle(self, context: StaffPageContext, visit: Visit) -> web.Response:
        try:
            rollout = await self._rollouts.load_for(context.connection, visit.path["rollout"])
            if visit.form is None:
                return await self._show(context, rollout)
            with contextlib.suppress(Conflict):  # A second tap. The page says what became of the first.
                await self._act(context, rollout, visit.form)
        except NotFound:
            raise Problem("staff_not_found", 404) from None
        except StoreUnavailable:
            raise Problem("store_failed", 503, retry_after=5) from None
        return see_other(f"{HOME}/rollouts/{rollout.id}")

    async def _act(self, context: StaffPageContext, rollout: Rollout, form: MultiDict[str]) -> None:
        decision, name = form.get("decision", ""), context.connection.member.display_name
        if decision not in ("approve", "reject", "continue", "cancel"):
            raise Problem("bad_form")
        if decision in ("approve", "reject") and not self._rollouts.may_decide(context.connection, rollout):
            raise Problem("not_allowed", 403)
        entry = context.connection.record.audit_entry("rollout", decision)
        entry.site, entry.ability, entry.arguments = "", "lit/fleet-apply", rollout.id
        await self._audit.record_now(entry)
        if decision == "approve":
            await self._approve(context, rollout, form.get("shown", "").split(","))
        elif decision == "reject":
            await self._rollouts.reject(rollout.id, name)
        elif decision == "cancel":
            await self._rollouts.cancel(rollout.id, name)
        else:
            await self._rollouts.go_on(rollout.id, form.get("shown", "").split(","))

    async def _approve(self, context: StaffPageContext, rollout: Rollout, shown: Collection[str]) -> None:
        """It covers what the page has shown in full, and what this member may still decide on."""
        approvers: dict[str, str] = {}

        async def cover(position: int, caller: Caller, seen: Seen) -> None:
            if str(position) in shown and history.may_decide(caller, seen.change):
                entry = caller.grant.record.audit_entry("review", "approved")
                entry.change, entry.ability = seen.change.id, seen.change.tool
                self._audit.record(entry)
                approvers[seen.change.id] = caller.grant.record.login

        if rollout.state is RolloutState.WAITING:
            await self._each_readable(context, rollout, cover, afresh=True)
            await self._audit.flush()
            await self._rollouts.approve(rollout.id, context.connection.member.display_name, approvers)

    async def _show(self, context: StaffPageContext, rollout: Rollout) -> web.Response:
        versions: dict[str, Version] = {}
        covered: set[int] = set()

        async def add(position: int, caller: Caller, seen: Seen) -> None:
            version = await asyncio.to_thread(version_of, seen, context.language)
            versions.setdefault(version.key, version).positions.append(position)
            covered.update([position] if history.may_decide(caller, seen.change) else [])

        if rollout.state is RolloutState.WAITING:
            await self._each_readable(context, rollout, add)
        for version in versions.values():
            version.positions.sort()
        ordered = sorted(versions.values(), key=lambda each: (-len(each.positions), each.positions[0]))
        standings = await self._rollouts.standings(rollout)
        turn = rollout_order.next_turn(rollout.parts, standings, rollout.first)
        response = await asyncio.to_thread(
            context.page,
            "staff/rollout.html",
            images=picture_sources([item for each in ordered for item in each.items]),
            rollout=rollout,
            standings=standings,
            turn=turn,
            is_unwell=rollout_order.is_unwell,
            sites={site.id: site for site in context.sites},
            versions=ordered,
            summary=summed_up(ordered),
            guards=sorted({rule for each in ordered for rule in each.change.job.guards}),
            covered=sorted(covered),
            may_decide=self._rollouts.may_decide(context.connection, rollout),
        )
        if rollout.state is RolloutState.RUNNING and (turn.is_busy or turn.is_over or turn.unwell):
            response.headers["Refresh"] = str(_REFRESH_SECONDS)
        return response

    async def _each_readable(
        self,
        context: StaffPageContext,
        rollout: Rollout,
        take: Callable[[int, Caller, Seen], Awaitable[None]],
        afresh: bool = False,
    ) -> None:
        """For each proposal that fits a page, and that the member's own account on its site can read in full."""
        connection = context.connection
        accounts = await self._site_grants.accounts_of(connection)

        async def read(position: int) -> None:
            part = rollout.parts[position]
            with contextlib.suppress(GatewayError, Unauthorized, LoginRefused), Limit(_SECONDS_PER_SITE):
                site = self._site_grants.site(connection, part.site)
                grant = await self._site_grants.grant(connection, site, accounts)
                grant.checked_at = 0.0 if afresh else grant.checked_at
                await self._roles.admit(grant, site)
                caller = self._gate.caller(grant, site, "")
                seen = await self._history.get(caller, part.change, range(BATCH))
                if seen.is_complete and len(seen.change.edits) <= BATCH:
                    await take(position, caller, seen)

        standings = await self._rollouts.standings(rollout)
        proposed = [at for at, each in enumerate(standings) if each.state is State.PROPOSED]
        await gather_limited(_AT_ONCE, [partial(read, each) for each in proposed])
