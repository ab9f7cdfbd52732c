"""A listener on aiohttp's low-level server: no router, no access log, and a drain that lets calls finish."""

import asyncio
import socket
import ssl
from collections.abc import Awaitable, Callable

from aiohttp import web

from gateway.common.errors import SetupError
from gateway.config.values import Address

Handler = Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]


class _Connection(web.RequestHandler):
    abandonable: asyncio.Task[object] | None = None

    def connection_lost(self, exc: BaseException | None) -> None:
        super().connection_lost(exc)
        if self.abandonable:
            self.abandonable.cancel()


class _Server(web.Server):
    def __call__(self) -> web.RequestHandler:
        # No access log: the query of /callback holds a password. Bodies stay as sent, for the sidecar.
        return _Connection(
            self,
            loop=self._loop,
            access_log=None,  # type: ignore[arg-type]
            auto_decompress=False,
            keepalive_timeout=75,
            max_field_size=16384,
        )


def cancel_on_disconnect(request: web.BaseRequest) -> None:
    """Opt-in, since a sign-in must run to its end even when the browser has gone."""
    if isinstance(request.protocol, _Connection):
        request.protocol.abandonable = asyncio.current_task()


class Listener:
    def __init__(self, handler: Handler) -> None:
        self._handler = handler
        self._running = 0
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
        deadline = asyncio.get_running_loop().time() + patience
        while self._running and asyncio.get_running_loop().time() < deadline:
            await asyncio.sleep(0.05)
        await self._runner.cleanup()

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        self._running += 1
        try:
            response = await self._handler(request)
        finally:
            self._running -= 1
        if self.draining:
            response.force_close()
        return response
