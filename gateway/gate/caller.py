"""Who makes a call."""

import contextlib
from collections.abc import AsyncIterator

from gateway.access.grants import Grant
from gateway.common.errors import Forbidden, GatewayError
from gateway.policy.decision import Effect, Operation, Verdict, decide
from gateway.policy.rules import Policy, member_policy, policy_for
from gateway.store.audit import Entry
from gateway.telemetry.audit import AuditTrail
from gateway.wordpress.client import SiteClient


class Caller:
    __slots__ = ("_audit", "client", "entry", "grant", "is_approved", "session", "site")

    def __init__(self, grant: Grant, client: SiteClient, session: str, audit: AuditTrail) -> None:
        self._audit = audit
        self.grant = grant
        self.site = client.site
        self.client = client
        self.session = session
        self.entry: Entry | None = None  # The audit entry of the call that is running.
        self.is_approved = False  # Whether a person has agreed to that call.

    @property
    def policy(self) -> Policy:
        """For the roles as they are now: they may have been read anew since the call began."""
        grant, config = self.grant, self.site.config
        if grant.policy is None or grant.policy[0] is not config or grant.policy[1] is not grant.roles:
            if grant.member:
                found = member_policy(config, grant.roles, grant.member.level, grant.record.level)
            else:
                found = policy_for(config, grant.roles, grant.record.level)
            grant.policy = config, grant.roles, found
        policy: Policy = grant.policy[2]
        return policy

    @contextlib.asynccontextmanager
    async def noting_change(self, change: str) -> AsyncIterator[None]:
        """Names the change in this call's audit entry, which is stored before the block stores the change."""
        try:
            if self.entry:
                self.entry.change = change
                await self._audit.record_now(self.entry)
            yield
        except GatewayError as error:
            if self.entry:  # The entry is stored sooner or later, but the change did not come about.
                self.entry.change, self.entry.outcome = "", error.code
                self._audit.record(self.entry)
            raise

    def require(self, is_read: bool, *names: str) -> None:
        """Raises Forbidden unless that may run at once."""
        operation = Operation(names, Effect.READ if is_read else Effect.PUBLIC)
        if decide(self.policy, operation) is Verdict.WAIT:
            raise Forbidden(f"{names[0]} needs a person's approval.", "Tell the user; do not retry.")
