"""Stands between the gateway and WordPress, so that a test can act at any request."""

from aiohttp import web
from yarl import URL


class Relay:
    def __init__(self, wp, http):
        self._wp, self._http = wp, http
        self.intercept = None  # async (request, forward) -> response
        self.requests = []  # Those that reached WordPress.

    @property
    def writes(self):
        return [path for method, path in self.requests if method == "POST" and "block-renderer" not in path]

    async def handle(self, request):
        body = await request.read()

        async def forward():
            self.requests.append((request.method, request.query.get("rest_route", request.path)))
            target = URL(self._wp.url + request.raw_path, encoded=True)
            headers = {key: value for key, value in request.headers.items() if key != "Accept-Encoding"}
            async with self._http.request(
                request.method, target, headers=headers, data=body, allow_redirects=False
            ) as reply:
                content = await reply.read()
                kept = [
                    pair for pair in reply.headers.items() if pair[0] not in ("Connection", "Content-Length")
                ]
                return web.Response(status=reply.status, headers=kept, body=content)

        return await (self.intercept(request, forward) if self.intercept else forward())
