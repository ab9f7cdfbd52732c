"""The origins that sign people in: the hub, and each sidecar's host."""

from dataclasses import dataclass

from gateway.common.network import parse_url
from gateway.wordpress.site import Site

SIDECAR_ROUTE = "/wp-json/mcp/mcp-oauth-server"
STAFF_ROUTE = "/staff/mcp"
RESOURCE_METADATA = "/.well-known/oauth-protected-resource"
SERVER_METADATA = "/.well-known/oauth-authorization-server"
COOKIE = "lit_gateway_consent"


@dataclass(frozen=True, slots=True)
class Issuer:
    url: str
    site_id: str | None = None  # A sidecar's origin runs its site's scripts, so it serves that site only.

    @property
    def is_secure(self) -> bool:
        return self.url.startswith("https://")

    def cookie_name(self, name: str) -> str:
        """No other host, not even a neighbour under the same domain, can set a cookie with this prefix."""
        return f"__Host-{name}" if self.is_secure else name

    def path(self, endpoint: str) -> str:
        return f"/oauth/{endpoint}" if self.site_id else f"/{endpoint}"

    def endpoint(self, name: str) -> str:
        return self.url + self.path(name)

    def connector(self, site: Site) -> str:
        return site.url + SIDECAR_ROUTE if self.site_id else f"{self.url}/sites/{site.id}/mcp"

    def resource_metadata(self, site: Site) -> str:
        return self.url + RESOURCE_METADATA + self.connector(site).removeprefix(self.url)

    @property
    def staff_connector(self) -> str:
        return self.url + STAFF_ROUTE

    @property
    def staff_metadata(self) -> str:
        return self.url + RESOURCE_METADATA + STAFF_ROUTE

    @staticmethod
    def canonical(resource: str) -> str:
        """Clients vary the case of the host, the default port, a final slash and the query."""
        try:
            url = parse_url(resource)
            return str(url.origin()) + url.raw_path.rstrip("/")
        except ValueError:
            return ""
