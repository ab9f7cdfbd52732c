"""A relay that holds each request to a site for 300 ms, and counts how many follow one another."""

import asyncio
import contextlib
import threading
from collections.abc import Iterator

import aiohttp
from aiohttp import web
from yarl import URL

from tests.support.net import free_port

DELAY = 0.3


class SlowHost:
    def __init__(self, site_url: str) -> None:
        self._site_url = site_url
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.round_trips = (
            0  # The longest chain of requests of which each began after the one before had ended.
        )

    @contextlib.contextmanager
    def serving(self) -> Iterator["SlowHost"]:
        is_ready, is_over = threading.Event(), threading.Event()
        thread = threading.Thread(target=asyncio.run, args=[self._serve(is_ready, is_over)])
        thread.start()
        is_ready.wait()
        try:
            yield self
        finally:
            is_over.set()
            thread.join()

    async def _serve(self, is_ready: threading.Event, is_over: threading.Event) -> None:
        async with aiohttp.ClientSession(auto_decompress=False) as self._http:
            runner = web.ServerRunner(web.Server(self._relay))
            await runner.setup()
            await web.TCPSite(runner, "127.0.0.1", self.port).start()
            is_ready.set()
            await asyncio.to_thread(is_over.wait)
            await runner.cleanup()

    async def _relay(self, request: web.BaseRequest) -> web.Response:
        """The site works during the delay, so that its own pace does not spread the requests of one round."""
        chain, delay = self.round_trips + 1, asyncio.create_task(asyncio.sleep(DELAY))
        target, body = URL(self._site_url + request.raw_path, encoded=True), await request.read()
        async with self._http.request(
            request.method, target, headers=request.headers, data=body, allow_redirects=False
        ) as reply:
            content = await reply.read()
        await delay
        self.round_trips = max(self.round_trips, chain)
        headers = [pair for pair in reply.headers.items() if pair[0] not in ("Connection", "Content-Length")]
        return web.Response(status=reply.status, headers=headers, body=content)
