"""The back half of the flow, inside one transaction: redeeming a code, refreshing, revoking."""

from dataclasses import dataclass
from typing import Any

from authlib.oauth2 import OAuth2Error
from authlib.oauth2.rfc6749 import (
    AuthorizationCodeGrant,
    InvalidGrantError,
    OAuth2Request,
    RefreshTokenGrant,
    TokenMixin,
)
from authlib.oauth2.rfc7009 import RevocationEndpoint
from sqlalchemy import Connection

from gateway.access.fleet import Fleet
from gateway.access.issuers import Issuer
from gateway.access.staff import membership
from gateway.access.tokens import Tokens, new_refresh_token
from gateway.common import clock
from gateway.common.text import digest
from gateway.oauth import clients
from gateway.oauth.clients import AUTH_METHODS, Client
from gateway.oauth.protocol import InvalidTarget, Pkce, Server
from gateway.store import anonymous, grants, members
from gateway.store.grants import StoredGrant


class _Unavailable(OAuth2Error):
    error = "temporarily_unavailable"
    status_code = 503


@dataclass
class _Credential(TokenMixin):
    """A code or a token, as Authlib wants to see it."""

    grant: StoredGrant
    refresh_token: str = ""  # The one to hand out.

    @property
    def code_challenge(self) -> str | None:
        return self.grant.code_challenge

    def get_redirect_uri(self) -> str | None:
        return self.grant.redirect_uri

    def get_scope(self) -> str:
        return self.grant.scope

    def check_client(self, client: Client) -> bool:
        return client.id == self.grant.client_id


class Exchange(Server):
    def __init__(
        self, connection: Connection, issuer: Issuer, fleet: Fleet, tokens: Tokens, key_id: str
    ) -> None:
        super().__init__(
            issuer, lambda client_id: clients.find_known(connection, fleet.config.oauth, client_id)
        )
        self.connection = connection
        self.fleet = fleet
        self.tokens = tokens
        self.key_id = key_id
        self.site_refuses = False
        self.ended: str | None = None
        self.register_grant(_CodeGrant, [Pkce()])
        self.register_grant(_RefreshGrant)
        self.register_endpoint(_Revocation(self))  # type: ignore[arg-type]

    def end(self, grant: StoredGrant, reason: str) -> None:
        grants.end(self.connection, grant, reason)
        self.ended = grant.id

    def require_servable(self, grant: StoredGrant, request: OAuth2Request[Client, StoredGrant]) -> None:
        """None of these refusals uses anything up, so a slip in the config can be undone."""
        if grant.expires_at <= clock.now() or self.fleet.is_blocked(grant.login, grant.email):
            raise InvalidGrantError("The grant has expired or was withdrawn.")
        resource = request.payload.data.get("resource")
        if resource and self.issuer.canonical(resource) != grant.resource:
            raise InvalidTarget("resource differs from the one that was authorized.")
        if grant.kind == grants.STAFF:
            member = members.get(self.connection, grant.member)
            if member is None or not membership.rules_for(self.fleet.config, member, grant):
                raise InvalidGrantError("This person is no longer a member.")
            if not grant.site_id:
                return
        site = self.fleet.enabled.get(grant.site_id)
        if site is None:
            # The answer is not invalid_grant, because that would make clients forget the grant.
            raise _Unavailable("The site is not served at present.")
        if site.url != grant.site_url or self.site_refuses:
            raise InvalidGrantError("The site has moved, or it refuses this connection.")

    def generate_token(self, *_: Any, request: Any = None, **__: Any) -> dict[str, Any]:
        credential: _Credential = request.authorization_code or request.refresh_token
        lifetime = self.fleet.config.oauth.access_ttl
        return {
            "access_token": self.tokens.issue(credential.grant, lifetime),
            "token_type": "Bearer",
            "expires_in": int(lifetime),
            "refresh_token": credential.refresh_token,
            "scope": credential.grant.scope,
        }

    def save_token(self, token: dict[str, Any], request: OAuth2Request[Client, StoredGrant]) -> None:
        grant, config = request.user, self.fleet.config.oauth
        if grants.get_refresh_token(self.connection, digest(token["refresh_token"])) is None:
            grants.add_refresh_token(self.connection, digest(token["refresh_token"]), grant.id)
        grants.change(self.connection, grant.id, redeemed=True, expires_at=clock.now() + config.refresh_ttl)
        anonymous.mark_client_used(self.connection, grant.client_id)


class _CodeGrant(AuthorizationCodeGrant[Client, StoredGrant, Any]):
    TOKEN_ENDPOINT_AUTH_METHODS = AUTH_METHODS
    server: Exchange

    def query_authorization_code(self, code: str, client: Client) -> _Credential | None:
        grant = grants.lock_by_code(self.server.connection, digest(code))
        if grant is None or grant.client_id != client.id or grant.issuer != self.server.issuer.url:
            return None
        return _Credential(grant, new_refresh_token())

    def authenticate_user(self, authorization_code: _Credential) -> StoredGrant:
        # Replay is checked after PKCE, so that someone who has merely seen the code cannot end the grant with it.
        grant = authorization_code.grant
        if grant.redeemed:  # RFC 6749, 4.1.2
            self.server.end(grant, "code_reused")
            raise InvalidGrantError("The code has been used.")
        self.server.require_servable(grant, self.request)
        return grant

    def delete_authorization_code(self, authorization_code: _Credential) -> None:
        """The code's hash stays with the redeemed grant, so that a replay is recognized."""


class _RefreshGrant(RefreshTokenGrant[Client, StoredGrant, Any]):
    TOKEN_ENDPOINT_AUTH_METHODS = AUTH_METHODS
    server: Exchange

    def authenticate_refresh_token(self, refresh_token: str) -> _Credential | None:
        grant = _grant_of_refresh_token(self.server, refresh_token)
        return _Credential(grant) if grant else None

    def authenticate_user(self, refresh_token: _Credential) -> StoredGrant:
        server, grant, presented = self.server, refresh_token.grant, self.request.form["refresh_token"]
        # The token is read again, now under the lock.
        stored = grants.get_refresh_token(server.connection, digest(presented))
        if stored is None:
            raise InvalidGrantError
        # RFC 9700, 4.14: nobody can tell whether the client or a thief holds the successor.
        grace = server.fleet.config.oauth.refresh_grace
        if stored.used_at is not None and clock.now() - stored.used_at >= grace:
            server.end(grant, "refresh_token_reused")
            raise InvalidGrantError("The refresh token has been used.")
        server.require_servable(grant, self.request)
        successor = server.tokens.successor(presented, stored.successor_key or server.key_id)
        if successor is None:
            raise InvalidGrantError("The refresh token has been used.")
        if stored.used_at is None:
            grants.use_refresh_token(server.connection, stored.hash, server.key_id)
        refresh_token.refresh_token = successor
        return grant

    def revoke_old_credential(self, refresh_token: _Credential) -> None:
        """There is nothing to do: the old token was marked as used, and stays good for the grace window."""


class _Revocation(RevocationEndpoint[Client, StoredGrant, Any]):
    server: Exchange

    def query_token(self, token_string: str, token_type_hint: str) -> _Credential | None:
        claims = self.server.tokens.verify(token_string)
        grant = (
            _of_issuer(self.server, claims.grant_id)
            if claims
            else _grant_of_refresh_token(self.server, token_string)
        )
        return _Credential(grant) if grant else None

    def revoke_token(self, token: _Credential, request: OAuth2Request[Client, StoredGrant]) -> None:
        self.server.end(token.grant, "revoked_by_client")


def _grant_of_refresh_token(server: Exchange, token: str) -> StoredGrant | None:
    stored = grants.get_refresh_token(server.connection, digest(token))
    return _of_issuer(server, stored.grant_id) if stored else None


def _of_issuer(server: Exchange, grant_id: str) -> StoredGrant | None:
    grant = grants.lock(server.connection, grant_id)
    return grant if grant and grant.issuer == server.issuer.url else None
