"""The yardstick: aiohttp's low-level server on uvloop, forwarding bytes and checking nothing."""

import sys

import aiohttp
import uvloop
from aiohttp import web

from benchmarks.upstream import serve_forever


async def main(port: int, upstream: str) -> None:
    async with aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar()) as http:

        async def forward(request: web.BaseRequest) -> web.Response:
            body = await request.read() or None
            headers = {"Content-Type": "application/json"} if body else None
            async with http.request(
                request.method, upstream + request.path, data=body, headers=headers
            ) as reply:
                kind = {"Content-Type": reply.headers["Content-Type"]}
                return web.Response(body=await reply.read(), status=reply.status, headers=kind)

        await serve_forever(forward, port)


if __name__ == "__main__":
    uvloop.run(main(int(sys.argv[1]), sys.argv[2]))
