"""Access tokens (signed JWTs) and refresh tokens (opaque)."""

import base64
import hmac
import math
import secrets
from typing import NamedTuple

import jwt
from cachetools import FIFOCache

from gateway.common import clock
from gateway.store.grants import StoredGrant
from gateway.store.keyring import KEY_PREFIX, key_id_of
from gateway.store.store import Store

REFRESH_PREFIX = "litr_"
# Every access token starts like this, so the sidecar knows one without a key or a database.
_ACCESS_PREFIX = base64.b64encode(f'{{"alg":"HS256","kid":"{KEY_PREFIX}'.encode()).decode()[:34]


class TokenClaims(NamedTuple):
    grant_id: str
    audience: tuple[str, ...]
    expires_at: float


def holds_our_token(text: str) -> bool:
    return _ACCESS_PREFIX in text or REFRESH_PREFIX in text


def new_refresh_token() -> str:
    return REFRESH_PREFIX + secrets.token_urlsafe(32)


class Tokens:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._verified: FIFOCache[str, TokenClaims] = FIFOCache(20_000)
        self._key_ids: list[str] = []

    def issue(self, grant: StoredGrant, lifetime: float, audience: list[str] | None = None) -> str:
        key_id, key = self._store.keyring.newest_subkey("access token")
        now = clock.now()
        claims = {
            "iss": grant.issuer,
            "aud": audience if audience and len(audience) > 1 else grant.resource,
            "sub": str(grant.user_id),
            "client_id": grant.client_id,
            "scope": grant.scope,
            "sid": grant.id,
            "jti": secrets.token_urlsafe(8),
            "iat": int(now),
            "exp": math.ceil(now + lifetime),
        }
        return jwt.encode(claims, key, "HS256", {"kid": key_id, "typ": "at+jwt"})

    def verify(self, token: str) -> TokenClaims | None:
        try:
            claims: TokenClaims | None = self._verified[token]
        except KeyError:
            claims = self._decode(token)
        return claims if claims and clock.now() < claims.expires_at else None

    def forget_retired_keys(self) -> None:
        current = self._store.keyring.ids
        if current != self._key_ids:
            self._key_ids = current
            self._verified.clear()

    def successor(self, refresh_token: str, key_id: str) -> str | None:
        """The next refresh token.

        It is derived from this one, so that a repeated refresh gets the same token although none is stored.
        """
        key = self._store.keyring.subkey(key_id, "refresh token")
        return REFRESH_PREFIX + hmac.digest(key, refresh_token.encode(), "sha256").hex() if key else None

    def _decode(self, token: str) -> TokenClaims | None:
        if not token.isascii() or not token.startswith(_ACCESS_PREFIX):
            return None
        key = self._store.keyring.subkey(key_id_of(token), "access token")
        if key is None:
            return None
        try:
            # Audience and expiry are checked on every use, also of a remembered token.
            fields = jwt.decode(
                token,
                key,
                ["HS256"],
                {
                    "verify_aud": False,
                    "verify_exp": False,
                    "verify_iat": False,
                    "require": ["aud", "exp", "sid"],
                },
            )
        except jwt.InvalidTokenError:
            return None
        audience = (fields["aud"],) if isinstance(fields["aud"], str) else tuple(fields["aud"])
        claims = self._verified[token] = TokenClaims(fields["sid"], audience, fields["exp"])
        return claims
