"""Dynamic client registration (RFC 7591)."""

import secrets

from aiohttp import web

from gateway.common import clock, jsonio
from gateway.common.jsonio import as_text, texts_in
from gateway.common.redirects import redirect_problem
from gateway.common.text import digest, printable
from gateway.config.models import OAuthConfig
from gateway.oauth.clients import AUTH_METHODS
from gateway.oauth.documents import MAX_METADATA, MAX_REDIRECT_URIS
from gateway.oauth.protocol import oauth_error
from gateway.store import anonymous
from gateway.store.anonymous import StoredClient
from gateway.store.store import Store
from gateway.web.requests import BadRequest, read_body
from gateway.web.responses import json_response

_INVALID = "invalid_client_metadata"


async def register(request: web.BaseRequest, config: OAuthConfig, store: Store) -> web.Response:
    if not config.allow_unverified_clients:
        return oauth_error("access_denied", "This gateway accepts verified clients only.", 403)
    try:
        metadata = jsonio.loads(await read_body(request, MAX_METADATA))
    except BadRequest as error:
        return oauth_error(_INVALID, error.message, error.status)
    except ValueError:
        metadata = None
    if not isinstance(metadata, dict):
        return oauth_error(_INVALID, "The body must be a JSON object.")
    uris = texts_in(metadata.get("redirect_uris"))
    if uris != metadata.get("redirect_uris") or not 0 < len(uris) <= MAX_REDIRECT_URIS:
        return oauth_error("invalid_redirect_uri", f"redirect_uris must list 1 to {MAX_REDIRECT_URIS} URIs.")
    if problem := next(filter(None, map(redirect_problem, uris)), None):
        return oauth_error("invalid_redirect_uri", f"A redirect URI {problem}.")
    method = metadata.get("token_endpoint_auth_method") or "none"
    if method not in AUTH_METHODS:
        return oauth_error(_INVALID, f"token_endpoint_auth_method must be one of {', '.join(AUTH_METHODS)}.")

    secret = None if method == "none" else secrets.token_urlsafe(32)
    name = printable(as_text(metadata.get("client_name")), 80).strip() or "Unnamed app"
    client = StoredClient(secrets.token_hex(16), name, uris, secret and digest(secret))
    await store.write(anonymous.save_client, client)
    registered = {
        "client_id": client.id,
        "client_id_issued_at": int(clock.now()),
        "client_name": name,
        "redirect_uris": uris,
        "token_endpoint_auth_method": method,
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
    }
    return json_response(
        registered | ({"client_secret": secret, "client_secret_expires_at": 0} if secret else {}), 201
    )
