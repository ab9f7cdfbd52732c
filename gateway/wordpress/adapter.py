"""The site's MCP server, over one session per site and user."""

import contextlib
import itertools
import re
from typing import NamedTuple

import orjson

from gateway import __version__
from gateway.common.errors import Forbidden, GatewayError
from gateway.common.jsonio import Json, as_dict, as_text, dicts_in, dig
from gateway.common.messages import Message
from gateway.common.tasks import SingleFlight
from gateway.wordpress import php
from gateway.wordpress.failures import LoginRefused, SiteError, reply_failure
from gateway.wordpress.rest import RestClient, find_json
from gateway.wordpress.sse import read_rpc_reply
from gateway.wordpress.timeouts import within
from gateway.wordpress.transport import Reply

PROPOSED_REVISION = "2025-11-25"
MAX_PAGES = 100
MAX_ITEMS = 5000
METHOD_NOT_FOUND = -32601
PERMISSION_DENIED = -32008
_ATTEMPTS = 3  # Another client of this user can overwrite even a fresh session.
_HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
_HEADER_VALUE = re.compile(r"[!-~]{1,500}")
_INITIALIZE = {
    "protocolVersion": PROPOSED_REVISION,
    "capabilities": {},
    "clientInfo": {"name": "lit-gateway", "version": __version__},
}
_request_ids = itertools.count(1)


class RpcError(GatewayError):
    """The site's MCP server answered with a JSON-RPC error."""

    def __init__(self, rpc_code: object, text: str) -> None:
        super().__init__(
            php.scrub(text) or Message("The site reported an error."), "The site sent this message."
        )
        self.rpc_code = rpc_code
        if rpc_code in (METHOD_NOT_FOUND, -32002, -32003, -32004):
            self.code = "lit_not_found"
        elif rpc_code == PERMISSION_DENIED:
            self.code = "lit_forbidden"
        elif rpc_code == -32602:
            self.code = "lit_validation_failed"
        else:
            self.code = "lit_outcome_unknown"


class _SessionLost(Exception):
    """The site checks the session before it dispatches, so the request did not run."""


class _Session(NamedTuple):
    headers: dict[str, str]
    capabilities: Json


class Adapter:
    __slots__ = ("_session", "_single_flight")

    def __init__(self) -> None:
        self._session: _Session | None = None
        self._single_flight = SingleFlight()

    @property
    def is_before_0_5(self) -> bool:
        return bool(self._session and self._session.headers["MCP-Protocol-Version"] == "2025-06-18")

    async def request(self, rest: RestClient, method: str, params: Json, effect: bool = False) -> Json:
        for _ in range(_ATTEMPTS):
            session = self._session or await self._open(rest)
            try:
                return (await _exchange(rest, session.headers, method, params, effect))[0]
            except _SessionLost:
                if self._session is session:
                    self._session = None
        raise SiteError("session_lost")

    async def list_all(self, rest: RestClient, method: str, key: str) -> list[Json]:
        """Every page of a list; empty if the site does not offer it."""
        capabilities = (self._session or await self._open(rest)).capabilities
        if not method.startswith("tools/") and method.partition("/")[0] not in capabilities:
            return []
        items: list[Json] = []
        params: Json = {}
        for _ in range(MAX_PAGES):
            try:
                page = await self.request(rest, method, params)
            except RpcError as error:
                if error.rpc_code == METHOD_NOT_FOUND:
                    break
                raise SiteError("bad_reply", detail=f"{method}: {error.message}") from None
            listed = page.get(key)
            items += dicts_in(list(listed.values()) if isinstance(listed, dict) else listed)
            cursor = as_text(page.get("nextCursor"))
            if not cursor or cursor == params.get("cursor") or len(items) >= MAX_ITEMS:
                break
            params = {"cursor": cursor}
        return items[:MAX_ITEMS]

    async def close(self, rest: RestClient) -> None:
        """Frees one of the 32 sessions that the adapter allows a user."""
        self._single_flight.cancel()
        session, self._session = self._session, None
        if session and "Mcp-Session-Id" in session.headers:
            with contextlib.suppress(SiteError):
                site = rest.site
                await site.send("DELETE", site.endpoint_path, rest.headers(session.headers), b"")

    async def _open(self, rest: RestClient) -> _Session:
        # Sessions open one at a time, because WordPress keeps a user's sessions in one value and parallel
        # writes lose some.
        async with within(rest.site.config.timeout):
            return await self._single_flight.join("initialize", lambda: self._initialize(rest), LoginRefused)

    async def _initialize(self, rest: RestClient) -> _Session:
        try:
            result, reply = await _exchange(rest, _HEADERS, "initialize", _INITIALIZE, effect=False)
        except (RpcError, _SessionLost):
            raise SiteError("bad_reply", detail="it refused to initialize") from None
        offered = {
            "MCP-Protocol-Version": as_text(result.get("protocolVersion")),
            "Mcp-Session-Id": reply.headers.get("Mcp-Session-Id", ""),
        }
        headers = _HEADERS | {"MCP-Protocol-Version": PROPOSED_REVISION}
        headers |= {name: value for name, value in offered.items() if _HEADER_VALUE.fullmatch(value)}
        body = b'{"jsonrpc":"2.0","method":"notifications/initialized"}'
        await rest.site.send("POST", rest.site.endpoint_path, rest.headers(headers), body)
        self._session = _Session(headers, dict.fromkeys(as_dict(result.get("capabilities"))))
        return self._session


async def _exchange(
    rest: RestClient, headers: dict[str, str], method: str, params: Json, effect: bool
) -> tuple[Json, Reply]:
    site = rest.site
    request_id = next(_request_ids)
    body = orjson.dumps({"jsonrpc": "2.0", "id": request_id, "method": method, "params": params})
    reply = await site.send("POST", site.endpoint_path, rest.headers(headers), body, effect, read_rpc_reply)
    if reply.status == 401:
        raise LoginRefused
    message = as_dict(find_json(reply, effect, rpc=True))
    has_session = "Mcp-Session-Id" in headers
    if isinstance(error := message.get("error"), dict):
        code, text = error.get("code"), as_text(error.get("message"))
        if _says_session_is_lost(reply.status, code, text, has_session):
            raise _SessionLost
        raise RpcError(code, text)
    result = message.get("result")
    if isinstance(result, (dict, list)) and message.get("id") in (request_id, str(request_id)):
        return (result if isinstance(result, dict) else {"items": result}), reply
    raise _not_rpc(reply, effect, has_session)


def _says_session_is_lost(status: int, code: object, text: str, has_session: bool) -> bool:
    # Only complete messages match, so that a tool's own error that mentions a session does not get it run twice.
    detail = text.partition(": ")[2]
    if code == -32600:
        return detail == "Missing Mcp-Session-Id header"
    if code == -32005 and status == 404:
        return has_session
    return has_session and code in (-32005, -32602) and detail == "Invalid or expired session"


def _not_rpc(reply: Reply, effect: bool, has_session: bool) -> Exception:
    value = find_json(reply, effect)
    code, status = dig(value, "code"), dig(value, "data", "status")
    if code == "rest_no_route":
        return SiteError("adapter_missing")
    if status == 401:
        return LoginRefused()
    if status == 403 and code == "rest_forbidden":
        return Forbidden(
            Message("The site does not let this account use its MCP server."), "Ask the site's administrator."
        )
    if reply.status == 404 and has_session and not effect:
        return _SessionLost()
    return reply_failure(reply.status, reply.headers, reply.body, value, effect)
