"""The agency's OpenID provider: the code flow with PKCE and a nonce, and asking again later."""

import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import aiohttp
import orjson
import structlog
from authlib.oauth2.auth import ClientAuth
from authlib.oauth2.rfc6749.parameters import prepare_grant_uri, prepare_token_request
from authlib.oauth2.rfc7636 import create_s256_code_challenge
from authlib.oidc.core import CodeIDToken, IDToken, RefreshIDToken
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet
from joserfc.jws import JWSRegistry

from gateway.access.staff.identity import GOOGLE, Identity, NotAdmitted, identity_of
from gateway.common import clock, jsonio
from gateway.common.errors import GatewayError
from gateway.common.jsonio import Json, as_dict, as_text, texts_in
from gateway.common.messages import Message
from gateway.common.network import MIB, TooLarge, is_loopback, parse_url, read_limited, tls_context
from gateway.common.text import printable
from gateway.config.models import StaffSignIn
from gateway.store.keyring import Keyring

_SECONDS = 10
_CACHE_SECONDS = 3600  # The provider's documents expire, so that a key that it has withdrawn stops counting.
_LEEWAY = 120
# `none` is left out, and so is HMAC, for which the provider's public key could pass as the secret.
_ALGORITHMS = [family + bits for family in ("RS", "PS", "ES") for bits in ("256", "384", "512")] + ["Ed25519"]
log = structlog.get_logger()


class ProviderUnavailable(GatewayError):
    code = "lit_site_unavailable"

    def __init__(self, detail: str) -> None:
        super().__init__(
            Message("The sign-in provider cannot confirm who you are: {detail}.", detail=printable(detail)),
            "The call did not run. Try again later, or tell the gateway's operator.",
        )


class NoOfflineAccess(NotAdmitted):
    """The provider does not give this person or client the scope `offline_access`."""


@dataclass(frozen=True)
class Session:
    """What it takes to ask about the same person again."""

    claims: Json  # Of the newest ID token.
    access_token: str
    refresh_token: str

    def seal(self, keyring: Keyring, place: str) -> str:
        return keyring.seal(orjson.dumps(asdict(self)).decode(), place)

    @classmethod
    def unseal(cls, sealed: str, keyring: Keyring, place: str) -> "Session":
        return cls(**orjson.loads(keyring.unseal(sealed, place)))


class Provider:
    def __init__(self, config: StaffSignIn) -> None:
        self.config = config
        self._documents: dict[str, tuple[float, Json]] = {}

    async def authorization_url(
        self, redirect_uri: str, state: str, nonce: str, verifier: str, offline: bool, offline_scope: bool
    ) -> str:
        metadata, scopes = await self._metadata(), ["openid", *self.config.scopes]
        more: dict[str, Any] = {"nonce": nonce, "code_challenge_method": "S256"}
        more["code_challenge"] = create_s256_code_challenge(verifier)
        if offline:
            more.update(self.config.offline_parameters.items())
            if offline_scope and "offline_access" in texts_in(metadata.get("scopes_supported")):
                scopes.append("offline_access")
        endpoint, scope = _endpoint(metadata, "authorization_endpoint"), " ".join(dict.fromkeys(scopes))
        return prepare_grant_uri(
            endpoint, self.config.client_id or "", "code", redirect_uri, scope, state, **more
        )

    async def redeem(
        self, query: Mapping[str, str], redirect_uri: str, nonce: str, verifier: str
    ) -> tuple[Identity, Session]:
        """`query` is what the provider sent the browser back with. Raises NotAdmitted."""
        # RFC 9207, 2.4: the parameter may be missing only where the provider does not announce it.
        is_announced = (await self._metadata()).get("authorization_response_iss_parameter_supported") is True
        if query.get("iss", None if is_announced else self.config.issuer) != self.config.issuer:
            raise NotAdmitted("token", "iss")
        if query.get("error") == "invalid_scope":
            raise NoOfflineAccess("provider", "invalid_scope")
        if not query.get("code"):
            raise NotAdmitted("provider", query.get("error", "no code"))
        tokens = await self._tokens(
            prepare_token_request(
                "authorization_code", redirect_uri=redirect_uri, code=query["code"], code_verifier=verifier
            )
        )
        claims = await self._verified(tokens, CodeIDToken, {"nonce": nonce})
        session = Session(claims, tokens["access_token"], as_text(tokens.get("refresh_token")))
        return identity_of(self.config, claims, await self.userinfo(session, is_fresh=True)), session

    async def refreshed(self, session: Session) -> Session:
        """The old refresh token may be used up afterwards, so the result has to be stored at once."""
        tokens = await self._tokens(
            prepare_token_request("refresh_token", refresh_token=session.refresh_token)
        )
        refresh_token = as_text(tokens.get("refresh_token")) or session.refresh_token
        session = replace(session, access_token=tokens["access_token"], refresh_token=refresh_token)
        if "id_token" not in tokens:  # OpenID Connect Core, 12.2
            return session
        claims = await self._verified(tokens, RefreshIDToken, {"original": session.claims})
        # A later token may repeat the first one's nonce although this one has left it out.
        first = {name: session.claims[name] for name in ("nonce",) if name in session.claims}
        return replace(session, claims=first | claims)

    async def userinfo(self, session: Session, is_fresh: bool) -> Json:
        """Unless the provider has just issued the session's tokens, its userinfo has to vouch for them."""
        metadata = await self._metadata()
        userinfo: Json = {}
        if "userinfo_endpoint" in metadata:
            bearer = {"Authorization": f"Bearer {session.access_token}"}
            status, userinfo = await _request("GET", _endpoint(metadata, "userinfo_endpoint"), bearer)
            # A firewall before the provider answers 400 or 403 too, but names no OAuth error.
            if status == 401 or (status in (400, 403) and "error" in userinfo):
                raise NotAdmitted("provider", f"userinfo answered HTTP {status}")
            if status != 200 or not userinfo:
                raise ProviderUnavailable(f"its userinfo gave no claims (HTTP {status})")
            if userinfo.get("sub") != session.claims["sub"]:  # OpenID Connect Core, 5.3.2
                raise NotAdmitted("token", "sub")
        elif not is_fresh:
            raise NotAdmitted("provider", "it offers neither a refresh token nor userinfo")
        return userinfo

    async def _tokens(self, body: str) -> Json:
        metadata, config = await self._metadata(), self.config
        methods = texts_in(metadata.get("token_endpoint_auth_methods_supported"))
        method = (
            "client_secret_post"
            if "client_secret_post" in methods and "client_secret_basic" not in methods
            else None
        )
        secret = config.client_secret.get_secret_value() if config.client_secret else ""
        url, headers, data = ClientAuth(config.client_id or "", secret, method).prepare(
            "POST",
            _endpoint(metadata, "token_endpoint"),
            {"Content-Type": "application/x-www-form-urlencoded"},
            body,
        )
        status, tokens = await _request("POST", url, headers, data)
        error = as_text(tokens.get("error"))
        if error == "not_allowed":  # Keycloak's answer for a person without the role of that name.
            raise NoOfflineAccess("provider", "not_allowed: the account may lack the role offline_access")
        # Any other error is the client's or the provider's, and must not sign everybody out.
        if error in ("invalid_grant", "interaction_required", "access_denied"):
            raise NotAdmitted("provider", error)
        access_token = as_text(tokens.get("access_token"))
        # The token must be printable because it goes into a header.
        if status != 200 or not access_token or not access_token.isprintable():
            raise ProviderUnavailable(f"its token endpoint answered HTTP {status} {error}".strip())
        return tokens

    async def _verified(self, tokens: Json, kind: type[IDToken], expected: Json) -> Json:
        id_token, keys_url = as_text(tokens.get("id_token")), _endpoint(await self._metadata(), "jwks_uri")
        try:
            try:
                token = _decode(id_token, await self._document(keys_url))
            except JoseError:  # The provider may have new keys. Only the provider can make us ask.
                self._documents.pop(keys_url, None)
                token = _decode(id_token, await self._document(keys_url))
            issuer = self.config.issuer or ""
            # Google spells its issuer in two ways.
            issuers = [issuer, "accounts.google.com"] if issuer == GOOGLE else [issuer]
            options: Any = {"iss": {"essential": True, "values": issuers}, "sub": {"essential": True}}
            parameters = expected | {
                "client_id": self.config.client_id,
                "access_token": tokens["access_token"],
            }
            kind(token.claims, token.header, options, parameters).validate(int(clock.now()), _LEEWAY)
        except (JoseError, ValueError, TypeError, KeyError) as error:
            log.warning("id_token_refused", reason=printable(str(error)))
            raise NotAdmitted("token", str(error)) from None
        return dict(token.claims)

    async def _metadata(self) -> Json:
        issuer = self.config.issuer or ""
        metadata = await self._document(issuer.rstrip("/") + "/.well-known/openid-configuration")
        if metadata.get("issuer") != issuer:  # OpenID Connect Discovery, 4.3
            raise ProviderUnavailable(f"it calls itself {as_text(metadata.get('issuer'))}, not {issuer}")
        return metadata

    async def _document(self, url: str) -> Json:
        until, document = self._documents.get(url, (0, {}))
        if time.monotonic() >= until:
            status, document = await _request("GET", url, {})
            if status != 200 or not document:
                raise ProviderUnavailable(f"{url} gave no JSON (HTTP {status})")
            self._documents[url] = time.monotonic() + _CACHE_SECONDS, document
        return document


def _decode(id_token: str, keys: Any) -> jwt.Token:
    registry = JWSRegistry(algorithms=_ALGORITHMS, strict_check_header=False)
    return jwt.decode(id_token, KeySet.import_key_set(keys), registry=registry)


def _endpoint(metadata: Json, name: str) -> str:
    address = as_text(metadata.get(name))
    try:
        url = parse_url(address)
    except ValueError:
        raise ProviderUnavailable(f"its {name} is not a URL") from None
    is_local = is_loopback(url.host) and metadata["issuer"].startswith("http://")
    if url.scheme != "https" and not (url.scheme == "http" and is_local):
        raise ProviderUnavailable(f"its {name} is not an https address")
    return address


async def _request(method: str, url: str, headers: Mapping[str, str], body: Any = None) -> tuple[int, Json]:
    try:
        async with (
            aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=_SECONDS)) as http,
            http.request(
                method, url, headers=headers, data=body, allow_redirects=False, ssl=tls_context(None)
            ) as response,
        ):
            raw = await read_limited(response.content, MIB)
    except (aiohttp.ClientError, OSError, TooLarge) as error:
        raise ProviderUnavailable(f"{parse_url(url).host} gave no answer ({type(error).__name__})") from None
    try:
        return response.status, as_dict(jsonio.loads(raw))
    except ValueError:
        return response.status, {}
