"""JSON-RPC messages, and the errors of the protocol itself."""

from types import NoneType
from typing import Any, NamedTuple

from gateway.common.jsonio import Json

PARSE_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND, INVALID_PARAMS, INTERNAL_ERROR = (
    -32700,
    -32600,
    -32601,
    -32602,
    -32603,
)
RESOURCE_NOT_FOUND = -32002
HEADER_MISMATCH, UNSUPPORTED_VERSION = -32020, -32022
REFUSED = -31000  # This code is our own, outside the range that JSON-RPC and MCP reserve.

RequestId = str | int | None
_OBJECT_OR_ABSENT = (dict, NoneType)


class ProtocolError(Exception):
    def __init__(self, code: int, message: str, status: int = 200, data: Json | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.status = status
        self._error: Json = {"code": code, "message": message} | ({"data": data} if data else {})

    def reply(self, request_id: RequestId) -> Json:
        return {"jsonrpc": "2.0", "id": request_id, "error": self._error}


class RpcMessage(NamedTuple):
    id: RequestId  # None for a notification or a response, neither of which is answered.
    method: str
    params: Json


def readable_id(raw: Any) -> RequestId:
    request_id = raw.get("id") if isinstance(raw, dict) else None
    return request_id if type(request_id) in (str, int) else None


def parse(raw: Any) -> RpcMessage:
    if not isinstance(raw, dict) or raw.get("jsonrpc") != "2.0":
        raise ProtocolError(INVALID_REQUEST, "Not a JSON-RPC 2.0 message.", 400)
    method, params, request_id = raw.get("method"), raw.get("params"), raw.get("id")
    if method is None and ("result" in raw or "error" in raw):
        return RpcMessage(None, "", {})
    if type(request_id) not in (str, int) and "id" in raw:
        raise ProtocolError(INVALID_REQUEST, "id must be a string or an integer.", 400)
    if not isinstance(method, str) or not method or not isinstance(params, _OBJECT_OR_ABSENT):
        raise ProtocolError(INVALID_REQUEST, "method must be a string, and params an object.", 400)
    return RpcMessage(request_id, method, params or {})


def text_param(params: Json, name: str) -> str:
    if not isinstance(value := params.get(name), str):
        raise ProtocolError(INVALID_PARAMS, f"{name} must be a string.")
    return value


def arguments_of(params: Json) -> Json:
    if not isinstance(arguments := params.get("arguments"), _OBJECT_OR_ABSENT):
        raise ProtocolError(INVALID_PARAMS, "arguments must be an object.")
    return arguments or {}
