"""The sign-in cookies. One names the browser; the other remembers what was chosen and connected in it."""

import re
import secrets
from typing import Any, cast

from aiohttp import web
from aiohttp_session import Session
from aiohttp_session.cookie_storage import EncryptedCookieStorage

from gateway.access.issuers import COOKIE, Issuer
from gateway.common.text import digest
from gateway.store.keyring import Keyring

_BROWSER_LIFETIME = 2 * 3600
_MEMORY_LIFETIME = 180 * 86400
_MAX_COOKIES = 20
_SUFFIX = re.compile(r"(_[0-9a-f]{8})?")


class Cookies:
    def __init__(self, request: web.BaseRequest, keyring: Keyring, issuer: Issuer) -> None:
        self._request = request
        self._keyring = keyring
        self._issuer = issuer
        self._name = issuer.cookie_name(COOKIE)

    async def browsers(self) -> list[str]:
        """Tabs that load together each get a name, in a cookie of its own, so that none replaces another's."""
        suffixes = [
            name.removeprefix(self._name)
            for name in self._request.cookies
            if name.startswith(self._name) and _SUFFIX.fullmatch(name, len(self._name))
        ]
        sessions = [await self._load(suffix, _BROWSER_LIFETIME) for suffix in suffixes[:_MAX_COOKIES]]
        return [str(session["browser"]) for session in sessions if "browser" in session]

    async def browser(self) -> str:
        """One of this browser's names, or a new one."""
        return next(iter(await self.browsers()), None) or secrets.token_hex(20)

    async def name_browser(self, response: web.Response, browser: str) -> None:
        await self._save(response, f"_{digest(browser)[:8]}", _BROWSER_LIFETIME, {"browser": browser})

    async def memory(self) -> dict[str, Any]:
        return await self._load("", _MEMORY_LIFETIME)

    async def remember(self, response: web.Response, **values: Any) -> None:
        await self._save(response, "", _MEMORY_LIFETIME, await self.memory() | values)

    def is_remembering(self, response: web.Response) -> bool:
        return self._name in response.cookies

    async def _load(self, suffix: str, lifetime: int) -> dict[str, Any]:
        if not self._request.cookies.get(self._name + suffix, "").isascii():
            return {}
        for key_id in reversed(self._keyring.ids):
            storage = self._storage(key_id, suffix, lifetime)
            if values := dict(await storage.load_session(cast(web.Request, self._request))):
                return values
        return {}

    async def _save(self, response: web.Response, suffix: str, lifetime: int, values: dict[str, Any]) -> None:
        session = Session(None, data=None, new=True, max_age=lifetime)
        session.update(values)
        storage = self._storage(self._keyring.newest, suffix, lifetime)
        await storage.save_session(cast(web.Request, self._request), response, session)

    def _storage(self, key_id: str, suffix: str, lifetime: int) -> EncryptedCookieStorage:
        return EncryptedCookieStorage(
            self._keyring.subkey(key_id, f"cookie {self._issuer.url}") or b"",
            cookie_name=self._name + suffix,
            max_age=lifetime,
            secure=self._issuer.is_secure or None,
            httponly=True,
            samesite="Lax",
        )
