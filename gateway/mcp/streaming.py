"""A call's progress notifications. Its reply becomes an event stream with the first of them."""

import asyncio
import contextlib
from collections.abc import Awaitable

import orjson
from aiohttp import web

from gateway.access.grants import Unauthorized
from gateway.common import progress, requestid
from gateway.common.jsonio import Json, dig
from gateway.mcp.envelope import REFUSED, ProtocolError, RpcMessage
from gateway.web import cors
from gateway.web.responses import json_response

_BETWEEN_SECONDS = 0.1


def wants_progress(request: web.BaseRequest, message: RpcMessage) -> bool:
    if "_meta" not in message.params or message.method != "tools/call" or message.id is None:
        return False
    return type(_token_of(message)) in (str, int) and "text/event-stream" in request.headers.get("Accept", "")


class ProgressStream:
    def __init__(self, request: web.BaseRequest, message: RpcMessage) -> None:
        self._request = request
        self._message = message
        self._response = web.StreamResponse(headers=_headers_for(request))
        self._highest = -1
        self._unsent: Json | None = None
        self._sender: asyncio.Task[None] | None = None
        self._ended = asyncio.Event()

    async def around(self, answer: Awaitable[Json | None]) -> web.StreamResponse:
        try:
            with progress.told_to(self._note):
                reply = await answer
        except (ProtocolError, Unauthorized) as error:
            if self._sender is None:
                raise
            # The status has been sent, so the client learns of a lost sign-in only with its next request.
            known = error if isinstance(error, ProtocolError) else ProtocolError(REFUSED, "Sign in again.")
            reply = known.reply(self._message.id)
        finally:
            self._ended.set()
        if self._sender is None:
            return json_response(reply)
        await self._sender
        await self._send(reply)
        return self._response

    def _note(self, done: int, total: int | None) -> None:
        """MCP demands that progress rises, and stops at the result. A change may go on long after that."""
        if done <= self._highest or self._ended.is_set():
            return
        self._highest = done
        self._unsent = {"progressToken": _token_of(self._message), "progress": done} | (
            {"total": total} if total else {}
        )
        if self._sender is None or self._sender.done():
            self._sender = asyncio.create_task(self._send_newest())

    async def _send_newest(self) -> None:
        while params := self._unsent:
            self._unsent = None
            await self._send({"jsonrpc": "2.0", "method": "notifications/progress", "params": params})
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._ended.wait(), _BETWEEN_SECONDS)

    async def _send(self, message: Json | None) -> None:
        with contextlib.suppress(ConnectionError):  # The work does not depend on the client's staying.
            await self._response.prepare(self._request)
            await self._response.write(b"event: message\ndata: %s\n\n" % orjson.dumps(message))


def _token_of(message: RpcMessage) -> object:
    return dig(message.params, "_meta", "progressToken")


def _headers_for(request: web.BaseRequest) -> dict[str, str]:
    """The router and the connector add headers to a finished reply. A stream needs them from the start."""
    origin = request.headers.get("Origin")
    return {
        "Content-Type": "text/event-stream",
        "Cache-Control": "no-store",
        "X-Accel-Buffering": "no",  # Without this, nginx would hold the events back.
        "X-Request-Id": requestid.current.get(),
        "Server": "lit-gateway",
        **(cors.allow(origin) if origin else {}),
    }
