"""A site that costs as little as possible, or 40 ms a request under /slow. Any first path segment is a site."""

import asyncio
import functools
import sys

import orjson
import uvloop
from aiohttp import web

MARKER = "fresh-bread"
PAGE = f"<html>{MARKER}</html>".encode().ljust(50_000)
META_TOOLS = [f"mcp-adapter-{name}" for name in ("discover-abilities", "get-ability-info", "execute-ability")]
REST = {
    "/": {"name": "Bench", "namespaces": ["wp/v2", "mcp"]},
    "/wp/v2/users/me": {"id": 1, "username": "admin", "roles": ["administrator"]},
    "/wp/v2/themes": [{"stylesheet": "plain", "template": "plain"}],
}


def tool_result(data: object) -> bytes:
    text = {"type": "text", "text": orjson.dumps(data).decode()}
    return orjson.dumps({"content": [text], "structuredContent": data, "isError": False})


@functools.cache
def orders(size: int) -> bytes:
    """A result of about `size` bytes, made of small objects as real lists are."""
    order = {"id": 1001, "item": MARKER, "note": "Sliced, and ready at the counter by seven.", "paid": True}
    return tool_result({"success": True, "data": {"orders": [order] * (size // 195)}})


def result_for(method: str, params: dict) -> bytes:
    if method == "tools/call":
        arguments = params["arguments"]
        if params["name"] == META_TOOLS[2]:
            return orders(arguments["parameters"].get("size", 1000))
        if params["name"] == META_TOOLS[0]:
            return tool_result({"abilities": [{"name": f"shop/{name}"} for name in ("read", "write")]})
        readonly = arguments["ability_name"] == "shop/read"
        return tool_result(
            {"input_schema": {"type": "object"}, "meta": {"annotations": {"readonly": readonly}}}
        )
    if method == "initialize":
        info = {"name": "bench", "version": "1"}
        return orjson.dumps(
            {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": info}
        )
    return orjson.dumps({"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in META_TOOLS]})


class Site:
    def __init__(self) -> None:
        self.requests = 0

    async def handle(self, request: web.BaseRequest) -> web.Response:
        if request.path == "/requests":
            return web.Response(text=str(self.requests))
        self.requests += 1
        if request.path == "/page":
            return web.Response(body=PAGE, content_type="text/html")
        if request.path.startswith("/hang"):
            await asyncio.sleep(3600)
        if request.path.startswith("/slow"):
            await asyncio.sleep(0.04)
        if request.method != "POST":
            known = REST.get(request.query.get("rest_route", ""))
            if "authentication" in request.query.get("_fields", ""):
                approval = {"endpoints": {"authorization": f"{request.url.with_query(None)}wp-admin/"}}
                known = known | {"authentication": {"application-passwords": approval}}
            return web.json_response(known, status=200 if known else 405)
        message = orjson.loads(await request.content.read())
        if "id" not in message:
            return web.Response(status=202)
        result = result_for(message["method"], message.get("params", {}))
        body = b'{"jsonrpc":"2.0","id":%s,"result":%s}' % (orjson.dumps(message["id"]), result)
        return web.Response(body=body, content_type="application/json")


async def serve_forever(handler, port: int) -> None:
    runner = web.ServerRunner(web.Server(handler, access_log=None))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", port).start()
    await asyncio.Event().wait()


if __name__ == "__main__":
    uvloop.run(serve_forever(Site().handle, int(sys.argv[1])))
