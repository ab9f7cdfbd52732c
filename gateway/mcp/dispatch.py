"""From a request to its result."""

from collections.abc import Awaitable

from gateway import __version__
from gateway.access.grants import Unauthorized
from gateway.common import spans
from gateway.common.errors import GatewayError
from gateway.common.jsonio import Json
from gateway.common.text import printable
from gateway.content.faults import CodeFailed
from gateway.gate import results
from gateway.gate.call import Request
from gateway.gate.gate import LISTINGS
from gateway.gate.service import Service
from gateway.gate.toolbox import UnknownTool
from gateway.mcp import envelope, revisions, tracing
from gateway.mcp.envelope import ProtocolError, RpcMessage, arguments_of, text_param
from gateway.mcp.revisions import MODERN

_SERVER_INFO = {"name": "lit-gateway", "version": __version__}
_CAPABILITIES: Json = {"tools": {}, "resources": {}, "prompts": {}}
_RPC_CODES = {
    "lit_not_found": envelope.INVALID_PARAMS,
    "lit_validation_failed": envelope.INVALID_PARAMS,
    "lit_forbidden": envelope.REFUSED,
    "lit_rate_limited": envelope.REFUSED,
}


def answer(service: Service, revision: str, message: RpcMessage) -> Awaitable[Json]:
    """Raises ProtocolError or Unauthorized, and nothing else."""
    reply = _answer(service, revision, message)
    return tracing.traced(revision, message, reply) if spans.recorder else reply


async def _answer(service: Service, revision: str, message: RpcMessage) -> Json:
    try:
        request = _request_in(message)
        result = await (service.call(request) if request else _describe(service, revision, message))
    except (ProtocolError, Unauthorized):
        raise
    except Exception as error:
        known = error if isinstance(error, GatewayError) else _internal_error(service, message, error)
        if message.method != "tools/call" or isinstance(known, UnknownTool):
            raise _as_protocol_error(known, revision, message) from None
        result = results.failure(known)
    return {
        "jsonrpc": "2.0",
        "id": message.id,
        "result": revisions.adapt(revision, message.method, result, _SERVER_INFO),
    }


def _request_in(message: RpcMessage) -> Request | None:
    """The gate's request, for the methods that go through the gate."""
    _, method, params = message
    if method == "tools/call":
        return Request("tools/call", text_param(params, "name"), arguments_of(params))
    if method == "resources/read":
        return Request("resources/read", text_param(params, "uri"), {})
    if method == "prompts/get":
        return Request("prompts/get", text_param(params, "name"), arguments_of(params))
    return None


async def _describe(service: Service, revision: str, message: RpcMessage) -> Json:
    _, method, params = message
    modern = revision == MODERN
    if method == "tools/list" or method in LISTINGS:
        if params.get("cursor"):
            raise ProtocolError(envelope.INVALID_PARAMS, "Unknown cursor: every list is one page.")
        return await service.list(method)
    if method == ("server/discover" if modern else "initialize"):
        greeting = {"capabilities": _CAPABILITIES, "instructions": await service.instructions()}
        if modern:
            return {"supportedVersions": revisions.SUPPORTED, **greeting}
        agreed = revisions.negotiate(params.get("protocolVersion"))
        return {
            "protocolVersion": agreed,
            "serverInfo": _SERVER_INFO | {"title": service.title},
            **greeting,
        }
    if method == "ping" and not modern:
        return {}
    # To a legacy client, 404 would mean that its session has ended.
    raise ProtocolError(
        envelope.METHOD_NOT_FOUND, f"Method not found: {printable(method, 60)}", 404 if modern else 200
    )


def subscription_events(request_id: envelope.RequestId) -> list[Json]:
    """No change notifications are advertised, so a subscription honours none and ends."""
    meta = {revisions.IO + "subscriptionId": request_id}
    acknowledged = {"notifications": {}, "_meta": meta}
    closed = {"resultType": "complete", "_meta": meta | {revisions.IO + "serverInfo": _SERVER_INFO}}
    return [
        {"jsonrpc": "2.0", "method": "notifications/subscriptions/acknowledged", "params": acknowledged},
        {"jsonrpc": "2.0", "id": request_id, "result": closed},
    ]


def _internal_error(service: Service, message: RpcMessage, error: Exception) -> GatewayError:
    failure = CodeFailed(error, site=service.site_id, method=printable(message.method, 60))
    failure.hint = f"The call may have run. {failure.hint}"
    return failure


def _as_protocol_error(error: GatewayError, revision: str, message: RpcMessage) -> ProtocolError:
    code, data = _RPC_CODES.get(error.code, envelope.INTERNAL_ERROR), error.payload()
    if message.method == "resources/read" and error.code == "lit_not_found":
        code = code if revision == MODERN else envelope.RESOURCE_NOT_FOUND
        data["uri"] = printable(message.params["uri"], 2000)
    return ProtocolError(code, error.message, data=data)
