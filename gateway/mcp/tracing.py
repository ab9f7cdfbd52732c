"""A request's span, by OpenTelemetry's semantic conventions for MCP."""

import re
from collections.abc import Awaitable, Mapping
from typing import TypeVar

from gateway.common import requestid, spans
from gateway.common.jsonio import Json, as_dict, as_text
from gateway.mcp.envelope import METHOD_NOT_FOUND, ProtocolError, RpcMessage

T = TypeVar("T")
_TARGETS = {"tools/call": "gen_ai.tool.name", "prompts/get": "gen_ai.prompt.name"}
_NAME = re.compile(r"[\w./-]{1,64}", re.ASCII)  # The client writes these, so anything else may be content.


async def continuing(headers: Mapping[str, str], work: Awaitable[T]) -> T:
    with spans.continuing(headers):
        return await work


async def traced(revision: str, message: RpcMessage, answer: Awaitable[Json]) -> Json:
    with spans.continuing(as_dict(message.params.get("_meta"))), spans.start("_OTHER", "server") as span:
        method = message.method
        try:
            reply = await answer
        except ProtocolError as error:
            method = "_OTHER" if error.code == METHOD_NOT_FOUND else method
            span.fail(str(error.code))
            span.describe({"rpc.response.status_code": str(error.code)})
            raise
        finally:
            span.describe(_attributes(revision, method, message), method)
        if method in _TARGETS and _NAME.fullmatch(name := as_text(message.params.get("name"))):
            span.describe({_TARGETS[method]: name}, f"{method} {name}")
        if reply["result"].get("isError"):
            span.fail("tool_error")
        return reply


def _attributes(revision: str, method: str, message: RpcMessage) -> dict[str, str]:
    attributes = {
        "mcp.method.name": method,
        "mcp.protocol.version": revision,
        "network.transport": "tcp",
        "lit.request_id": requestid.current.get(),
    }
    if method == "tools/call":
        attributes["gen_ai.operation.name"] = "execute_tool"
    if _NAME.fullmatch(str(message.id)):
        attributes["jsonrpc.request.id"] = str(message.id)
    return attributes
