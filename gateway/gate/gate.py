"""The one way in. After the token, every call passes role, policy, rate limit and audit, in that order."""

import asyncio
import time
from collections.abc import Awaitable, Callable

import structlog

from gateway.access.grants import Grant, Unauthorized
from gateway.access.roles import RoleGate, RoleRefused
from gateway.common.errors import Forbidden, GatewayError, RateLimited
from gateway.common.jsonio import Json, as_dict, as_text
from gateway.common.text import printable
from gateway.gate import instructions, offers
from gateway.gate.action import Action
from gateway.gate.caller import Caller
from gateway.gate.catalog import EXECUTE
from gateway.gate.toolbox import Toolbox
from gateway.policy.rules import policy_for
from gateway.telemetry.audit import AuditTrail
from gateway.telemetry.metrics import Metrics
from gateway.wordpress.client import SiteClient
from gateway.wordpress.failures import LoginRefused
from gateway.wordpress.sessions import UserSessions
from gateway.wordpress.site import Site

log = structlog.get_logger()


class Gate:
    def __init__(
        self, roles: RoleGate, toolbox: Toolbox, sessions: UserSessions, audit: AuditTrail, metrics: Metrics
    ) -> None:
        self._roles = roles
        self._toolbox = toolbox
        self._sessions = sessions
        self._audit = audit
        self._metrics = metrics

    def caller(self, grant: Grant, site: Site, session: str) -> Caller:
        user_id = grant.record.user_id
        client = SiteClient(site, grant.login, user_id, self._sessions.of(site, user_id, grant.login))
        policy = policy_for(site.config.abilities, site.config.read_only, grant.record.read_only)
        return Caller(grant, client, policy, session)

    async def instructions(self, caller: Caller) -> str:
        """A refused user can still connect, and so learns why from the first call."""
        try:
            caller.client.offline = await self._roles.admit_offline(caller.grant, caller.site)
        except RoleRefused as refusal:
            return refusal.message[:1000]
        name, components = await caller.client.site_facts()
        tools = [tool.name for tool in await self._toolbox.own_tools(caller)]
        return instructions.build(caller.site.config, name, components, tools, caller.policy.read_only)

    async def list(self, caller: Caller, method: str) -> Json:
        try:
            caller.client.offline = await self._roles.admit_offline(caller.grant, caller.site)
            if kind := offers.KINDS.get(method):
                return await kind.visible(caller)
            return {"tools": await self._toolbox.definitions(caller)}
        except LoginRefused:
            raise await self._roles.explain_refusal(caller.grant, caller.site) from None
        except Forbidden as refusal:
            entry = caller.grant.record.audit_entry("refusal", refusal.code)
            entry.ability, entry.session = method, caller.session
            self._audit.record(entry)
            raise

    def call_tool(self, caller: Caller, name: str, arguments: Json) -> Awaitable[Json]:
        asked, given = name, arguments
        if name == EXECUTE:
            asked, given = (
                as_text(arguments.get("ability_name")) or name,
                as_dict(arguments.get("parameters")),
            )
        essential = self._toolbox.is_essential(name, arguments)
        return self._pass(
            caller, asked, given, lambda: self._toolbox.resolve(caller, name, arguments), essential
        )

    def read_resource(self, caller: Caller, uri: str) -> Awaitable[Json]:
        return self._pass(caller, "resources/read", {}, lambda: offers.read_resource(caller, uri))

    def get_prompt(self, caller: Caller, name: str, arguments: Json) -> Awaitable[Json]:
        return self._pass(caller, name, arguments, lambda: offers.get_prompt(caller, name, arguments))

    async def _pass(
        self,
        caller: Caller,
        asked: str,
        arguments: Json,
        resolve: Callable[[], Awaitable[Action]],
        essential: bool = False,
    ) -> Json:
        grant, site = caller.grant, caller.site
        started = time.perf_counter()
        entry = grant.record.audit_entry("call", "started")
        entry.ability, entry.session = printable(asked), caller.session
        entry.arguments = printable(",".join(arguments), 500)
        outcome = GatewayError.code
        try:
            try:
                if essential:
                    caller.client.offline = await self._roles.admit_offline(grant, site)
                else:
                    await self._roles.admit(grant, site)
                action = await resolve()
                entry.ability = printable(action.name)
                if wait := grant.window.hit(site.config.rate_limit):
                    limit = site.config.rate_limit.text
                    raise RateLimited(f"The limit of {limit} calls is used up.", f"Wait {wait} s.")
                if action.may_write:
                    await self._audit.record_now(entry)
                result = await action.run()
            except LoginRefused:
                raise await self._roles.explain_refusal(grant, site) from None
            outcome = "tool_error" if result.get("isError") else "ok"
            return result
        except GatewayError as error:
            outcome = error.code
            cause = getattr(error, "cause", None)
            log.info(
                "call_failed",
                site=site.id,
                user=entry.login,
                ability=entry.ability,
                outcome=outcome,
                cause=cause,
            )
            raise
        except Unauthorized:
            outcome = "unauthorized"
            raise
        except asyncio.CancelledError:
            outcome = "lit_outcome_unknown"  # PHP may well finish.
            raise
        finally:
            seconds = time.perf_counter() - started
            entry.outcome, entry.duration_ms = outcome, seconds * 1000
            self._audit.record(entry)
            self._metrics.count_call(site.id, outcome, seconds)
