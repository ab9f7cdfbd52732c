"""Bearer tokens that the operator issues for scripts, which cannot sign in through a browser."""

from dataclasses import dataclass, replace

from gateway.access.fleet import Fleet
from gateway.access.sign_in import GrantRequest, SignIn
from gateway.access.tokens import Tokens
from gateway.common import clock
from gateway.common.levels import Level
from gateway.config.models import CLI_CLIENT
from gateway.store import grants
from gateway.store.store import Store
from gateway.wordpress.rest import Login
from gateway.wordpress.site import Site


@dataclass
class ScriptTokens:
    store: Store
    fleet: Fleet
    sign_in: SignIn
    tokens: Tokens

    async def issue(self, site: Site, login: Login, lifetime: float, level: Level = Level.FULL) -> str:
        """There is no refresh token, so the grant and its password end with this token."""
        hub = self.fleet.hub
        request = GrantRequest(hub.url, hub.connector(site), CLI_CLIENT, CLI_CLIENT, level)
        grant = await self.sign_in.with_pasted(site, login, request)
        await self.store.write(grants.add, replace(grant, redeemed=True, expires_at=clock.now() + lifetime))
        return self.tokens.issue(grant, lifetime, self.fleet.connectors(site))
