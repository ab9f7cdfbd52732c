"""The front half of the code flow: checking the request, and answering it with a code or an error."""

from dataclasses import replace
from typing import Any

from aiohttp import web
from authlib.oauth2 import OAuth2Error
from authlib.oauth2.rfc6749 import AuthorizationCodeGrant, OAuth2Request
from multidict import MultiDict
from sqlalchemy import Connection

from gateway.access.issuers import Issuer
from gateway.common import clock
from gateway.common.text import digest
from gateway.oauth.attempt import Attempt
from gateway.oauth.clients import Client
from gateway.oauth.protocol import Pkce, Request, Server
from gateway.store import anonymous, grants
from gateway.store.grants import StoredGrant

CODE_SECONDS = 120  # RFC 6749, 4.1.2 recommends ten minutes at most.


class _CodeGrant(AuthorizationCodeGrant[Client, StoredGrant, Any]):
    connection: Connection

    def save_authorization_code(self, code: str, request: OAuth2Request[Client, StoredGrant]) -> None:
        grant = replace(
            request.user,
            code_hash=digest(code),
            code_challenge=request.payload.data["code_challenge"],
            redirect_uri=request.payload.redirect_uri,
            expires_at=clock.now() + CODE_SECONDS,
        )
        grants.add(self.connection, grant)
        anonymous.mark_client_used(self.connection, grant.client_id)


def _server(issuer: Issuer, client: Client) -> Server:
    server = Server(issuer, lambda _: client)
    server.register_grant(_CodeGrant, [Pkce()])
    return server


def validate(issuer: Issuer, client: Client, parameters: MultiDict[str]) -> tuple[str, str | None]:
    """Returns the redirect URI and the scope, or raises OAuth2Error."""
    grant = _server(issuer, client).get_consent_grant(Request(issuer, parameters))
    return str(grant.redirect_uri), grant.request.scope


def issue(connection: Connection, issuer: Issuer, attempt: Attempt, grant: StoredGrant) -> web.Response:
    server = _server(
        issuer, Client(attempt.client_id, attempt.client_name, (attempt.redirect_uri,), attempt.verified)
    )
    request = Request(issuer, MultiDict(attempt.parameters))
    code_grant: Any = server.get_consent_grant(request, grant)
    code_grant.connection = connection
    return server.create_authorization_response(request, grant, code_grant)


def error_redirect(issuer: Issuer, error: OAuth2Error) -> web.Response:
    return Server(issuer, lambda _: None).handle_error_response(None, error)
