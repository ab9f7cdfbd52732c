"""The one way in. After the token and the role, a call is resolved, decided, recorded and run."""

import time
from collections.abc import Awaitable
from functools import partial
from typing import NoReturn

from gateway.access.grants import Grant
from gateway.access.roles import RoleGate, RoleRefused
from gateway.common.errors import Forbidden, RateLimited
from gateway.common.jsonio import Json
from gateway.common.rates import Rate
from gateway.common.text import printable
from gateway.common.time_limit import Limit
from gateway.gate import instructions, level_texts, listings
from gateway.gate.abilities import AbilityCall
from gateway.gate.call import Call, Request, Screen
from gateway.gate.caller import Caller
from gateway.gate.recording import Recording, field_names
from gateway.gate.tool import OwnCall
from gateway.gate.toolbox import Target, Toolbox
from gateway.gate.writes import Writes
from gateway.policy.decision import Effect, Verdict, decide
from gateway.store.audit import Entry
from gateway.telemetry import logs
from gateway.telemetry.audit import AuditTrail
from gateway.telemetry.metrics import Metrics
from gateway.wordpress.client import SiteClient
from gateway.wordpress.failures import LoginRefused
from gateway.wordpress.sessions import UserSessions
from gateway.wordpress.site import Site
from gateway.wordpress.timeouts import within

LISTINGS = {each.method: each for each in (listings.RESOURCES, listings.TEMPLATES, listings.PROMPTS)}


class Gate:
    def __init__(
        self,
        roles: RoleGate,
        toolbox: Toolbox,
        writes: Writes,
        sessions: UserSessions,
        audit: AuditTrail,
        metrics: Metrics,
    ) -> None:
        self._roles = roles
        self._toolbox = toolbox
        self._writes = writes
        self._sessions = sessions
        self._audit = audit
        self._metrics = metrics

    def caller(self, grant: Grant, site: Site, session: str) -> Caller:
        user_id = grant.record.user_id
        client = SiteClient(site, grant.login, user_id, self._sessions.of(site, user_id, grant.login))
        logs.caller.set((site.id, grant.record.login, grant.record.client_name))
        return Caller(grant, client, session, self._audit)

    async def instructions(self, caller: Caller) -> str:
        """A refused user can still connect, and so learns why from the first call."""
        try:
            caller.client.offline = await self._roles.admit_offline(caller.grant, caller.site)
        except RoleRefused as refusal:
            return refusal.message[:1000]
        name, components = await caller.client.site_facts()
        tools = [tool.name for tool in await self._toolbox.own_tools(caller)]
        return instructions.build(caller.site.config, name, components, tools, caller.policy.level)

    async def list(self, caller: Caller, method: str) -> Json:
        try:
            caller.client.offline = await self._roles.admit_offline(caller.grant, caller.site)
            if listing := LISTINGS.get(method):
                return await listing.visible(caller)
            return {"tools": level_texts.noted(caller, await self._toolbox.definitions(caller))}
        except LoginRefused:
            raise await self._roles.explain_refusal(caller.grant, caller.site) from None
        except Forbidden as refusal:
            entry = caller.grant.record.audit_entry("refusal", refusal.code)
            entry.ability, entry.session = method, caller.session
            if not caller.grant.window.hit(caller.site.config.rate_limit):
                self._audit.record(entry)
            raise

    def call(self, caller: Caller, request: Request, screen: Screen | None = None) -> Awaitable[Json]:
        """`screen` may refuse the call once it is known what it is."""
        if wait := caller.grant.window.hit(caller.site.config.rate_limit):
            return self._refuse_past_limit(caller, request, wait)
        return self._run(caller, request, screen)

    async def run_approved(self, grant: Grant, site: Site, request: Request, change: str) -> Json:
        """Runs a request that waited, as the person who asked. Role and policy are checked again."""
        grant.checked_at = 0.0
        caller = self.caller(grant, site, "")
        caller.is_approved = True
        return await self._run(caller, request, approved_change=change)

    async def _refuse_past_limit(self, caller: Caller, request: Request, wait: int) -> NoReturn:
        """Refuses a call past the rate limit. Only the first such call of each window is recorded."""
        rate = caller.site.config.rate_limit
        refusal = rate_limited(rate, wait)
        if caller.grant.window.has_just_refused(rate):
            with Recording(caller, self._audit, self._metrics) as entry:
                _target(request, entry)
                raise refusal
        self._metrics.count_call(caller.site.id, refusal.code, 0)
        raise refusal

    async def _run(
        self, caller: Caller, request: Request, screen: Screen | None = None, approved_change: str = ""
    ) -> Json:
        recording = Recording(caller, self._audit, self._metrics)
        with recording as entry:
            entry.change = approved_change
            try:
                config, started, target = caller.site.config, time.monotonic(), _target(request, entry)
                own = self._toolbox.own_tool(target) if request.method == "tools/call" else None
                with Limit(min(config.timeout, config.own_seconds) if own else config.timeout):
                    call = await self._resolve(caller, request, target, own is not None and own.essential)
                operation = call.operation
                is_write = entry.writes = operation is not None and operation.effect is not Effect.READ
                verdict = decide(caller.policy, operation) if operation else Verdict.RUN
                if entry.ability != call.name:
                    entry.ability = printable(call.name)
                if recording.span:  # Until now the name was only the client's text.
                    recording.span.describe({"lit.ability": entry.ability})
                call.check()
                if screen:
                    screen(call)
                if isinstance(request.arguments.get("parameters"), str):  # Only now are its fields known.
                    entry.arguments = entry.arguments or field_names(call.arguments)
                seconds = call.seconds(config) if isinstance(call, OwnCall) else config.timeout
                run = partial(_run_until, started + seconds, call, caller)
                if is_write and not call.plans_changes and not approved_change:
                    result = await self._writes.run(caller, entry, request, call, verdict, run)
                else:
                    if is_write:
                        await self._audit.record_now(entry)
                    result = await run()
            except LoginRefused:
                raise await self._roles.explain_refusal(caller.grant, caller.site) from None
            entry.outcome = "tool_error" if result.get("isError") else "ok"
            return result

    async def _resolve(self, caller: Caller, request: Request, target: Target, is_essential: bool) -> Call:
        """The role comes first: nothing is looked up on the site for a user who is refused."""
        method, name, arguments = request
        if is_essential:
            caller.client.offline = await self._roles.admit_offline(caller.grant, caller.site)
        else:
            await self._roles.admit(caller.grant, caller.site)
        if method == "tools/call":
            return await self._toolbox.resolve(caller, target)
        if method == "prompts/get":
            return await listings.resolve_prompt(caller, name, arguments)
        return await listings.resolve_resource(caller, name)


def rate_limited(rate: Rate, wait: int) -> RateLimited:
    return RateLimited(f"The limit of {rate.text} calls is used up.", f"Wait {wait} s.")


async def _run_until(deadline: float, call: Call, caller: Caller) -> Json:
    seconds = deadline - time.monotonic()
    if isinstance(call, AbilityCall):
        with Limit(seconds):  # An ability waits only for the site, so it needs no timer of its own.
            return await call.run(caller)
    async with within(seconds):
        return await call.run(caller)


def _target(request: Request, entry: Entry) -> Target:
    """What the request is aimed at. This is also noted in the audit entry."""
    method, name, arguments = request
    target = Target.of(name, arguments) if method == "tools/call" else Target(name, arguments, False)
    entry.ability = method if method == "resources/read" else printable(target.name or name)
    entry.arguments = field_names(target.arguments)
    return target
