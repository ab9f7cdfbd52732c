"""WordPress's REST API, as one user."""

import base64
import html
import re
import secrets
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, NamedTuple, TypeVar

import orjson
from multidict import MultiMapping

from gateway.common.errors import GatewayError
from gateway.common.jsonio import Json, TooDeep, as_dict, as_text, dig
from gateway.common.messages import Message
from gateway.common.text import printable
from gateway.wordpress import php
from gateway.wordpress.failures import (
    LoginRefused,
    SiteError,
    is_basic_challenge,
    is_from_rest,
    reply_failure,
    with_wait,
)
from gateway.wordpress.site import REST_STYLES, Query, Site
from gateway.wordpress.timeouts import within
from gateway.wordpress.transport import Reply

# It is sent as a POST, because a client may send a DELETE twice and many hosts block it.
DELETE: Json = {"_method": "DELETE"}
T = TypeVar("T")
_STYLE_FAULTS = ("redirect", "not_wordpress", "firewall", "empty_reply", "bad_reply", "http_authentication")
_CODES = {403: "lit_forbidden", 404: "lit_not_found", 409: "lit_conflict", 410: "lit_not_found"}
_HINTS = {
    403: "This WordPress account may not do that. Tell the user; do not retry.",
    404: "Check the id, for example with a search.",
}
_DATABASE_HINT = (
    "The site's database refused the write. A value may be too long, or hold a character, such as an emoji, "
    "that its tables cannot store."
)
_MAX_REASONS = 10
_INDEX_SECONDS = 3
# WordPress reports these with status 500, although it has refused in an orderly way.
_REFUSALS = (
    "db_insert_error",
    "db_update_error",
    "rest_upload",
    "rest_trash",
    "application_passwords",
    "existing_user",
)


class Login:
    __slots__ = ("authorization", "name", "password")

    def __init__(self, name: str, password: str) -> None:
        self.name = name
        self.password = password
        self.authorization = "Basic " + base64.b64encode(f"{name}:{password}".encode()).decode()


class RestRefused(GatewayError):
    """WordPress itself answered with an error object."""

    def __init__(self, status: int, wp_code: str, message: str, data: Any = None) -> None:
        self.data = as_dict(data)
        # For a bad parameter the message only names it. A missing one is in a list, and has no reason.
        params = list(as_dict(self.data.get("params")).items())[:_MAX_REASONS]
        reasons = {printable(name, 80): _plain(as_text(reason)[:500]) for name, reason in params}
        text = " ".join([_plain(message[:2000]), *(f"({reason})" for reason in reasons.values() if reason)])
        hint = _HINTS.get(status, "Correct the input and call again.")
        super().__init__(
            Message("WordPress: {text}", text=text),
            _DATABASE_HINT if wp_code.startswith("db_") else hint,
            reasons,
        )
        self.code = _CODES.get(status, "lit_validation_failed")
        self.status = status
        self.wp_code = wp_code


def _plain(markup: str) -> str:
    return php.scrub(html.unescape(re.sub(r"<[^<>]{0,200}>", "", markup)))


class RestReply(NamedTuple):
    value: Any
    headers: MultiMapping[str]


class RestClient:
    __slots__ = ("login", "site")

    def __init__(self, site: Site, login: Login | None) -> None:
        self.site = site
        self.login = login

    def headers(self, extra: Mapping[str, str]) -> dict[str, str]:
        # The headers are built from nothing, so that no header of the client's can reach a site.
        return {**extra, "Authorization": self.login.authorization} if self.login else {**extra}

    async def get(self, route: str, query: Query | None = None) -> Any:
        return (await self.read(route, query)).value

    async def read(
        self,
        route: str,
        query: Query | None = None,
        style: str | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> RestReply:
        # No page cache has seen this URL, so none can answer with old or another user's data.
        fresh = {**(query or {}), "_lit": secrets.token_hex(8)}
        return decode(await self.send("GET", route, fresh, headers=headers, style=style), effect=False)

    async def write(self, method: str, route: str, body: Any = None, query: Query | None = None) -> Any:
        headers = {} if body is None else {"Content-Type": "application/json"}
        data = b"" if body is None else orjson.dumps(body)
        return decode(await self.send(method, route, query, data, headers), effect=True).value

    async def ask(self, route: str, body: Any, query: Query | None = None) -> Any:
        """A POST that changes nothing, for input that is too long for a URL."""
        headers = self.headers({"Accept": "application/json", "Content-Type": "application/json"})
        path = self.site.rest_path(route, query, None)
        reply = await self.site.send("POST", path, headers, orjson.dumps(body), effect=False)
        return decode(reply, effect=False).value

    async def send(
        self,
        method: str,
        route: str,
        query: Query | None = None,
        body: bytes = b"",
        headers: Mapping[str, str] | None = None,
        style: str | None = None,
    ) -> Reply:
        sent = self.headers({"Accept": "application/json", "Cache-Control": "no-cache", **(headers or {})})
        path = self.site.rest_path(route, query, style)
        return await self.site.send(method, path, sent, body, effect=method != "GET")

    async def page(self, path: str) -> Reply:
        """A public page, fetched without the user's credentials."""
        return await self.site.send("GET", path, {}, b"")

    async def in_any_style(self, attempt: Callable[[str], Awaitable[T]], proves: bool) -> T:
        """Finds the spelling of REST URLs that this host serves, and remembers it."""
        site = self.site
        failures: list[Exception] = []
        for style in sorted(REST_STYLES, key=lambda style: style != site.rest_style):
            try:
                result = await attempt(style)
            except LoginRefused as refusal:
                if site.rest_style_proven and style == site.rest_style:
                    failures = [refusal]
                    break  # Each further try would count as a failed login.
                failures.insert(0, refusal)
            except SiteError as error:
                if error.cause not in _STYLE_FAULTS:
                    raise
                failures.append(error)
            else:
                if proves or not site.rest_style_proven:
                    site.rest_style, site.rest_style_proven = style, proves
                return result
        if self.login and isinstance(failures[0], LoginRefused) and await self._has_passwords_off():
            raise SiteError("application_passwords_off")
        raise failures[0]

    async def _has_passwords_off(self) -> bool:
        """With application passwords off, WordPress answers as it does to a wrong one, and only its public
        index tells.
        """
        visitor = RestClient(self.site, None)
        try:
            async with within(_INDEX_SECONDS):
                ways = dig(await visitor.get("", {"_fields": "authentication"}), "authentication")
        except (GatewayError, LoginRefused):
            return False
        return ways is not None and "application-passwords" not in as_dict(ways)


def find_json(reply: Reply, effect: bool, rpc: bool = False) -> Any:
    try:
        return php.find_json(reply.body, rpc=rpc)
    except TooDeep as error:
        raise SiteError("bad_reply", effect, str(error)) from None


def decode(reply: Reply, effect: bool) -> RestReply:
    if reply.status == 401 and is_basic_challenge(reply.headers, reply.body):
        raise SiteError("http_authentication")
    value = find_json(reply, effect) if reply.status != 401 else None
    status = reply.status
    code = as_text(dig(value, "code"))
    stated = dig(value, "data", "status")
    if status == 200 and code and isinstance(stated, int):
        status = stated  # Long PHP warnings flush the headers, and with them the real status is lost.
    # WordPress checks parameters first, and reports one that needs a login as merely invalid.
    if status == 401 or any(
        dig(d, "data", "status") == 401 for d in as_dict(dig(value, "data", "details")).values()
    ):
        raise LoginRefused
    if status in (200, 201) and isinstance(value, dict | list):
        return RestReply(value, reply.headers)
    refused = 400 <= status < 500 or code.startswith(_REFUSALS)
    is_wordpress = isinstance(stated, int) or is_from_rest(reply.headers)
    # Callers take a refused read to mean that something is closed to the account, which a 429 does not say.
    if code and refused and is_wordpress and code != "wp_die" and (effect or status != 429):
        refusal = RestRefused(status, code, as_text(dig(value, "message")), dig(value, "data"))
        raise with_wait(refusal, status, reply.headers)
    raise reply_failure(status, reply.headers, reply.body, value, effect)
