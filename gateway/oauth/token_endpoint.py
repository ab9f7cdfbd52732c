"""/token and /revoke: what happens before and after Authlib's transaction."""

from aiohttp import web
from multidict import MultiDict
from sqlalchemy import Connection

from gateway.access.fleet import Fleet
from gateway.access.grants import Grants
from gateway.access.issuers import Issuer
from gateway.access.password_deleter import PasswordDeleter
from gateway.access.roles import RoleGate
from gateway.access.tokens import Tokens
from gateway.common.text import digest
from gateway.oauth.exchange import Exchange
from gateway.oauth.protocol import Request, oauth_error
from gateway.store import grants
from gateway.store.grants import StoredGrant
from gateway.store.store import Store
from gateway.telemetry import logs
from gateway.web.requests import BadRequest, read_form

_DELETION_PATIENCE = 3


class TokenEndpoint:
    def __init__(
        self,
        store: Store,
        fleet: Fleet,
        tokens: Tokens,
        active_grants: Grants,
        roles: RoleGate,
        deleter: PasswordDeleter,
    ) -> None:
        self._store = store
        self._fleet = fleet
        self._tokens = tokens
        self._active_grants = active_grants
        self._roles = roles
        self._deleter = deleter

    async def handle(self, request: web.BaseRequest, issuer: Issuer, revoke: bool) -> web.Response:
        try:
            form = await read_form(request)
        except BadRequest as error:
            return oauth_error("invalid_request", error.message, error.status)
        if len(set(form)) < len(form):  # RFC 6749, 3.2
            return oauth_error("invalid_request", "A parameter is repeated.")
        if "client_assertion" in form:
            return oauth_error("invalid_client", "Client assertions are not supported.")
        if not revoke and form.get("grant_type") not in ("authorization_code", "refresh_token"):
            code = "unsupported_grant_type" if "grant_type" in form else "invalid_request"
            return oauth_error(code, "grant_type must be authorization_code or refresh_token.")
        form.pop("scope", None)  # Access was settled at consent, and RFC 6749, 3.3 lets us ignore it.
        authorization = request.headers.get("Authorization", "")
        oauth_request = Request(issuer, form, authorization if authorization.isascii() else None)
        named = await self._store.read(self._named_grant, form, revoke)
        if named:
            logs.bind(named.site_id, named.login, named.client_name)
        site_refuses = not revoke and await self._site_refuses(named)
        key_id = self._store.keyring.newest

        def run(connection: Connection) -> tuple[web.Response, str | None]:
            server = Exchange(connection, issuer, self._fleet, self._tokens, key_id)
            server.site_refuses = site_refuses
            if revoke:
                return server.create_endpoint_response("revocation", oauth_request), server.ended
            return server.create_token_response(oauth_request), server.ended

        # Without a grant nothing can change, and strangers must not hold up those who write.
        response, ended = await (self._store.write if named else self._store.read)(run)
        if ended:
            await self._active_grants.sync()
            await self._deleter.delete_soon(ended, _DELETION_PATIENCE)
        if response.status == 401 and not authorization:  # RFC 6749, 5.2
            response.set_status(400)
            response.headers.pop("WWW-Authenticate", None)
        return response

    def _named_grant(self, connection: Connection, form: MultiDict[str], revoke: bool) -> StoredGrant | None:
        if not revoke and form["grant_type"] == "authorization_code":
            return grants.get_by_code(connection, digest(form.get("code", "")))
        token = form.get("token" if revoke else "refresh_token", "")
        found = (revoke and self._tokens.verify(token)) or grants.get_refresh_token(connection, digest(token))
        return grants.get(connection, found.grant_id) if found else None

    async def _site_refuses(self, record: StoredGrant | None) -> bool:
        """A suspended grant is put to the site again, outside the transaction."""
        if record is None or not record.suspended:
            return False
        site = self._fleet.serving(record.site_id, record.site_url)
        grant = await self._active_grants.load(record.id)
        return site is not None and grant is not None and await self._roles.still_refuses(grant, site)
