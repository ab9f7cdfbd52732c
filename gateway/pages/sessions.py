"""A browser's session: a signed cookie that names a grant, and the token that its forms carry."""

import hmac
from typing import NamedTuple

from aiohttp import web

from gateway.access.issuers import Issuer
from gateway.store.keyring import Keyring

LIFETIME = 12 * 3600


class Session(NamedTuple):
    grant_id: str
    form_token: str


class SessionCookie:
    """The cookie is short, because one browser may hold one for each of many sites."""

    def __init__(self, keyring: Keyring, issuer: Issuer, scope: str) -> None:
        self._keyring = keyring
        self._name = issuer.cookie_name(f"lit_gateway_{scope}")
        self._secure = issuer.is_secure

    def read(self, request: web.BaseRequest) -> Session | None:
        parts = request.cookies.get(self._name, "").split(".")
        if len(parts) != 3 or not "".join(parts).isascii():
            return None
        key_id, grant_id, signature = parts
        key = self._keyring.subkey(key_id, f"session {self._name}")
        if key is None or not _equal(signature, _sign(key, f"cookie {grant_id}")):
            return None
        return Session(grant_id, _sign(key, f"form {grant_id}"))

    def set(self, response: web.Response, grant_id: str) -> None:
        key_id, key = self._keyring.newest_subkey(f"session {self._name}")
        self._write(response, f"{key_id}.{grant_id}.{_sign(key, f'cookie {grant_id}')}", LIFETIME)

    def clear(self, response: web.Response) -> None:
        self._write(response, "", 0)

    def _write(self, response: web.Response, value: str, lifetime: int) -> None:
        # SameSite is Lax, so that a link in a mail or a chat opens signed in.
        response.set_cookie(
            self._name, value, max_age=lifetime, secure=self._secure, httponly=True, samesite="Lax"
        )


def _sign(key: bytes, text: str) -> str:
    return hmac.digest(key, text.encode(), "sha256")[:16].hex()


def _equal(given: str, expected: str) -> bool:
    return given.isascii() and hmac.compare_digest(given, expected)
