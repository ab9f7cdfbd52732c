"""A member's call to one of their sites, through that site's gate."""

import contextlib

from gateway.access.grants import Unauthorized
from gateway.access.staff.connections import Connection
from gateway.access.staff.site_grants import MemberAccounts, SiteGrants
from gateway.common.errors import GatewayError
from gateway.common.jsonio import Json
from gateway.common.text import printable
from gateway.common.time_limit import Limit
from gateway.gate.call import Request, Screen
from gateway.gate.catalog import META_TOOLS
from gateway.gate.gate import Gate
from gateway.gate.toolbox import Target, Toolbox
from gateway.telemetry.audit import AuditTrail
from gateway.wordpress.site import Site


class SiteCalls:
    def __init__(self, site_grants: SiteGrants, gate: Gate, toolbox: Toolbox, audit: AuditTrail) -> None:
        self._site_grants = site_grants
        self._gate = gate
        self._audit = audit
        self._toolbox = toolbox
        self.tools = frozenset([*META_TOOLS, *(tool.name for tool, _ in toolbox.every())])

    async def call(
        self,
        connection: Connection,
        session: str,
        site: Site,
        request: Request,
        accounts: MemberAccounts | None = None,
        screen: Screen | None = None,
    ) -> Json:
        # Making the member's account at its first use counts towards the time of an own tool.
        is_own = self._toolbox.own_tool(Target.of(request.name, request.arguments)) is not None
        with Limit(site.config.own_seconds) if is_own else contextlib.nullcontext():
            return await self._call(connection, session, site, request, accounts, screen)

    async def _call(
        self,
        connection: Connection,
        session: str,
        site: Site,
        request: Request,
        accounts: MemberAccounts | None,
        screen: Screen | None,
    ) -> Json:
        try:
            grant = await self._site_grants.grant(connection, site, accounts)
        except GatewayError as error:
            entry = connection.record.audit_entry("call", error.code)
            entry.site, entry.session, entry.ability = site.id, session, printable(request.name)
            self._audit.record(entry)
            raise
        try:
            return await self._gate.call(self._gate.caller(grant, site, session), request, screen)
        except Unauthorized:
            raise await self._site_grants.explain_refusal(connection, site, grant) from None
