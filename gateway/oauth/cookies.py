"""The consent cookie. It names a browser, so that any number of sign-ins can be open in it."""

import secrets
from typing import cast

from aiohttp import web
from aiohttp_session import Session
from aiohttp_session.cookie_storage import EncryptedCookieStorage

from gateway.access.issuers import COOKIE, Issuer
from gateway.store.keyring import Keyring

_LIFETIME = 2 * 3600


def new_browser() -> str:
    return secrets.token_urlsafe(24)


async def browser_of(request: web.BaseRequest, keyring: Keyring, issuer: Issuer) -> str | None:
    for key_id in reversed(keyring.ids):
        storage = _storage(keyring, key_id, issuer)
        if not request.cookies.get(storage.cookie_name, "").isascii():
            return None
        if browser := (await storage.load_session(cast(web.Request, request))).get("browser"):
            return str(browser)
    return None


async def remember(
    request: web.BaseRequest, response: web.Response, keyring: Keyring, issuer: Issuer, browser: str
) -> None:
    session = Session(None, data=None, new=True, max_age=_LIFETIME)
    session["browser"] = browser
    await _storage(keyring, keyring.newest, issuer).save_session(
        cast(web.Request, request), response, session
    )


def _storage(keyring: Keyring, key_id: str, issuer: Issuer) -> EncryptedCookieStorage:
    secure = issuer.url.startswith("https://")
    return EncryptedCookieStorage(
        keyring.subkey(key_id, f"cookie {issuer.url}") or b"",
        cookie_name=f"__Host-{COOKIE}" if secure else COOKIE,
        max_age=_LIFETIME,
        secure=secure or None,
        httponly=True,
        samesite="Lax",
    )
