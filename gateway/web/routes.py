"""Pages on aiohttp's router.

The router is used without a `web.Application`, so that connectors and sidecars never pass through it.
"""

from collections.abc import Iterable, Mapping
from typing import cast

from aiohttp import web

# The variable parts of a page's path, by name.
PATH = web.RequestKey[Mapping[str, str]]("path")


class Routes:
    def __init__(self, *tables: Iterable[web.RouteDef]) -> None:
        self._router = web.UrlDispatcher()
        for route in (route for table in tables for route in table):
            for path in {route.path, route.path.removesuffix("/") + "/"}:  # People type both.
                web.route(route.method, path, route.handler, **route.kwargs).register(self._router)

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse | None:
        """None if no page is there. A handler says so with `web.HTTPNotFound`."""
        routed = cast("web.Request", request)  # The router reads only the method and the path.
        match = request[PATH] = await self._router.resolve(routed)
        if isinstance(refusal := match.http_exception, web.HTTPMethodNotAllowed):
            return web.Response(status=405, headers={"Allow": ", ".join(sorted(refusal.allowed_methods))})
        try:
            return None if refusal is not None else await match.handler(routed)
        except web.HTTPNotFound:
            return None
