"""Who a client is: preregistered, built in, described by a metadata document, or self-registered."""

import hmac
import re
from dataclasses import dataclass

from authlib.oauth2.rfc6749 import ClientMixin
from sqlalchemy import Connection

from gateway.common.redirects import redirect_matches
from gateway.common.text import digest
from gateway.config.models import CLI_CLIENT, OAuthConfig
from gateway.store import anonymous
from gateway.store.anonymous import StoredClient

AUTH_METHODS = ["none", "client_secret_basic", "client_secret_post"]
_LOOPBACK = ("http://localhost/callback", "http://127.0.0.1/callback")
# Vendors' documents often cannot be fetched from a data centre, so what they say is pinned here.
_BUILT_IN: list[tuple[str, str, tuple[str, ...]]] = [
    (r"claude\.ai/oauth/mcp-oauth-client-metadata", "Claude", ("https://claude.ai/api/mcp/auth_callback",)),
    (r"claude\.ai/oauth/claude-code-client-metadata", "Claude Code", _LOOPBACK),
    (
        r"chatgpt\.com/oauth/client\.json",
        "ChatGPT",
        ("https://chatgpt.com/connector_platform_oauth_redirect",),
    ),
    (r"chatgpt\.com/oauth/codex/client\.json", "Codex", _LOOPBACK),
    (r"chatgpt\.com/oauth/codex/([\w-]+)/client\.json", "Codex", tuple(uri + r"/\1" for uri in _LOOPBACK)),
    (r"chatgpt\.com/oauth/([\w-]+)/client\.json", "ChatGPT", (r"https://chatgpt.com/connector/oauth/\1",)),
    (
        r"vscode\.dev/oauth/client-metadata\.json",
        "VS Code",
        ("http://127.0.0.1:33418/", "https://vscode.dev/redirect"),
    ),
]


@dataclass(frozen=True)
class Client(ClientMixin):
    id: str
    name: str
    redirect_uris: tuple[str, ...]
    verified: bool
    secret_hash: str | None = None

    @classmethod
    def from_stored(cls, stored: StoredClient) -> "Client":
        known = built_in(stored.id)
        name = known.name if known else stored.name
        return cls(stored.id, name, tuple(stored.redirect_uris), known is not None, stored.secret_hash)

    def get_client_id(self) -> str:
        return self.id

    def get_default_redirect_uri(self) -> str | None:
        return self.redirect_uris[0] if len(self.redirect_uris) == 1 else None

    def get_allowed_scope(self, scope: str | None) -> str:
        """Unknown scopes, such as offline_access, are ignored. The person has the last word at consent."""
        asked = (scope or "").split()
        return "mcp:read" if "mcp:read" in asked and "mcp" not in asked else "mcp"

    def check_redirect_uri(self, redirect_uri: str) -> bool:
        return any(redirect_matches(registered, redirect_uri) for registered in self.redirect_uris)

    def check_client_secret(self, client_secret: str) -> bool:
        return self.secret_hash is not None and hmac.compare_digest(self.secret_hash, digest(client_secret))

    def check_endpoint_auth_method(self, method: str, endpoint: str) -> bool:
        return (method == "none") == (self.secret_hash is None)

    def check_response_type(self, response_type: str) -> bool:
        return response_type == "code"

    def check_grant_type(self, grant_type: str) -> bool:
        return grant_type in ("authorization_code", "refresh_token")


def preregistered(config: OAuthConfig, client_id: str) -> Client | None:
    if client_id == CLI_CLIENT:
        return Client(CLI_CLIENT, CLI_CLIENT, (), verified=True)
    for pinned in config.clients:
        if pinned.client_id == client_id:
            secret_hash = digest(pinned.client_secret.get_secret_value()) if pinned.client_secret else None
            return Client(
                client_id, pinned.client_name or client_id[:80], pinned.redirect_uris, True, secret_hash
            )
    return None


def built_in(client_id: str) -> Client | None:
    for pattern, name, redirect_uris in _BUILT_IN:
        if match := re.fullmatch("https://" + pattern, client_id, re.ASCII):
            return Client(client_id, name, tuple(map(match.expand, redirect_uris)), verified=True)
    return None


def find_known(connection: Connection, config: OAuthConfig, client_id: str) -> Client | None:
    """Never fetches, so that a vendor's outage cannot fail a refresh."""
    if client := preregistered(config, client_id) or built_in(client_id):
        return client
    if not config.allow_unverified_clients or not client_id.isprintable():
        return None
    stored = anonymous.get_client(connection, client_id)
    return Client.from_stored(stored) if stored else None
