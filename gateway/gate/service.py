"""What answers one MCP request, at a site's connector or at the staff's."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Protocol

from gateway.access.grants import Grant, Grants
from gateway.access.issuers import Issuer
from gateway.common.jsonio import Json
from gateway.gate.call import Request
from gateway.gate.gate import Gate
from gateway.wordpress.site import Site


class Service(Protocol):
    grant_id: str
    session: str
    site_id: str  # Empty at the staff's connector.
    title: str

    async def instructions(self) -> str: ...

    async def list(self, method: str) -> Json: ...

    def call(self, request: Request) -> Awaitable[Json]: ...


NewService = Callable[[str], Service]  # From a session id.


class Resource(Protocol):
    """A connector, as OAuth sees it."""

    id: str

    @property
    def metadata_url(self) -> str: ...

    async def authenticate(self, token: str) -> NewService:
        """Raises Unauthorized."""


class SiteService:
    __slots__ = ("_caller", "_gate", "grant_id", "session", "site_id", "title")

    def __init__(self, gate: Gate, grant: Grant, site: Site, session: str) -> None:
        self._gate = gate
        self._caller = gate.caller(grant, site, session)
        self.grant_id = grant.record.id
        self.session = session
        self.site_id = site.id
        self.title = site.name

    async def instructions(self) -> str:
        return await self._gate.instructions(self._caller)

    async def list(self, method: str) -> Json:
        return await self._gate.list(self._caller, method)

    def call(self, request: Request) -> Awaitable[Json]:
        return self._gate.call(self._caller, request)


class SiteResource:
    __slots__ = ("_gate", "_grants", "_url", "id", "issuer", "site")

    def __init__(self, grants: Grants, gate: Gate, issuer: Issuer, site: Site) -> None:
        self._grants = grants
        self._gate = gate
        self._url = issuer.connector(site)
        self.issuer = issuer
        self.site = site
        self.id = site.id

    @property
    def metadata_url(self) -> str:
        return self.issuer.resource_metadata(self.site)

    async def authenticate(self, token: str) -> NewService:
        grant = await self._grants.authenticate(token, self._url, self.site)
        return partial(SiteService, self._gate, grant, self.site)
