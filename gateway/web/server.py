"""A listener on aiohttp's low-level server: no router, no access log, and a drain that lets calls finish."""

import asyncio
import socket
import ssl
import time
from collections.abc import Awaitable, Callable
from typing import cast

from aiohttp import web
from aiohttp.http_exceptions import HttpProcessingError, LineTooLong

from gateway.common.errors import SetupError
from gateway.config.values import Address

Handler = Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]
# The proxy in front must close first, so that no request meets a closing connection. Caddy's default is 120 s.
KEEP_ALIVE_SECONDS = 135
_MAX_LINE = 8190
_VISITORS_SECONDS = 3


class _Connection(web.RequestHandler):
    cancelled_on_disconnect: asyncio.Task[object] | None = None
    serves_visitor = False

    def handle_error(
        self,
        request: web.BaseRequest,
        status: int = 500,
        exc: BaseException | None = None,
        message: str | None = None,
    ) -> web.StreamResponse:
        if status != 400 or not isinstance(exc, HttpProcessingError):
            return super().handle_error(request, status, exc, message)
        # aiohttp would quote the request in its answer and its log, and a callback's holds a password.
        text = "The request is not valid HTTP."
        if isinstance(exc, LineTooLong):
            is_address = str(_MAX_LINE) in map(str, exc.args)
            status, text = (414, "The address is too long.") if is_address else (431, "A header is too long.")
        response = web.Response(status=status, text=text, headers={"Server": "lit-gateway"})
        response.force_close()
        return response

    def connection_lost(self, exc: BaseException | None) -> None:
        super().connection_lost(exc)
        if self.cancelled_on_disconnect:
            self.cancelled_on_disconnect.cancel()


class _Server(web.Server):
    def __call__(self) -> web.RequestHandler:
        # There is no access log, because the query of /callback holds a password. Bodies stay as sent, for
        # the sidecar.
        return _Connection(
            self,
            loop=asyncio.get_running_loop(),
            access_log=None,  # type: ignore[arg-type]
            auto_decompress=False,
            keepalive_timeout=KEEP_ALIVE_SECONDS,
            max_line_size=_MAX_LINE,
            max_field_size=16384,
        )


def cancel_on_disconnect(request: web.BaseRequest) -> None:
    """Cancels this request if its client leaves.

    That is not the default, since a sign-in must run to its end even when the browser has gone.
    """
    if isinstance(request.protocol, _Connection):
        request.protocol.cancelled_on_disconnect = asyncio.current_task()


def cut_short_on_stop(request: web.BaseRequest) -> None:
    """Every sidecar's site is closed during a stop, so one visitor's request must not draw it out."""
    if isinstance(request.protocol, _Connection):
        request.protocol.serves_visitor = True


class Listener:
    def __init__(self, handler: Handler) -> None:
        self._handler = handler
        self._running: set[_Connection] = set()
        self._runner = web.ServerRunner(_Server(self._handle), shutdown_timeout=1)
        self._site: web.BaseSite | None = None
        self.draining = False

    async def start(self, address: Address, tls: ssl.SSLContext | None = None) -> None:
        await self._runner.setup()
        self._site = web.TCPSite(
            self._runner, address.host, address.port, ssl_context=tls, backlog=socket.SOMAXCONN
        )
        try:
            await self._site.start()
        except OSError as error:
            raise SetupError(f"Cannot listen on {address}: {error.strerror}") from None

    async def stop(self, patience: float) -> None:
        self.draining = True
        if self._site:
            await self._site.stop()
        started = time.monotonic()
        while any(
            time.monotonic() - started < (_VISITORS_SECONDS if each.serves_visitor else patience)
            for each in self._running
        ):
            await asyncio.sleep(0.05)
        await self._runner.cleanup()

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        connection = cast("_Connection", request.protocol)
        connection.serves_visitor = False
        self._running.add(connection)
        try:
            response = await self._handler(request)
        finally:
            self._running.discard(connection)
        if self.draining:
            response.force_close()
        return response
