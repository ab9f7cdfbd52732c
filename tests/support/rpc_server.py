"""MCP endpoints that are not the adapter, placed on a stand-in site."""

import asyncio
import json

from aiohttp import web

ROUTE = "mcp/v1/server"


class Failure(Exception):
    pass


def install(site, methods, *, sse=False, capabilities=("tools",)):
    """As tutorials write them: revision 2025-03-26, no session, 204 for notifications, errors with HTTP 200."""

    async def endpoint(request, php):
        if request.query.get("rest_route") != f"/{ROUTE}":
            return await php()
        message = await request.json()
        if "id" not in message:
            return web.Response(status=204)
        reply = {"jsonrpc": "2.0", "id": message["id"]}
        try:
            if message["method"] == "initialize":
                reply["result"] = {
                    "protocolVersion": "2025-03-26",
                    "capabilities": dict.fromkeys(capabilities, ()),
                }
            elif message["method"] not in methods:
                raise Failure(-32601, "Method not found")
            else:
                reply["result"] = methods[message["method"]](message["params"])
        except Failure as failure:
            reply["error"] = dict(zip(("code", "message"), failure.args, strict=True))
        if not sse:
            return web.json_response(reply)
        stream = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await stream.prepare(request)
        progress = {"jsonrpc": "2.0", "method": "notifications/progress", "params": {}}
        lines = json.dumps(reply, indent=1).replace("\n", "\r\ndata: ")
        events = f": hello\r\n\r\ndata: {json.dumps(progress)}\r\n\r\nevent: message\r\ndata: {lines}\r\n\r\n".encode()
        for start in range(0, len(events), 37):
            await stream.write(events[start : start + 37])
        await asyncio.sleep(3600)  # It may keep the stream open.
        return stream

    site.intercept = endpoint
