"""The four revisions that share one URL, and what differs between them."""

import base64
from collections.abc import Mapping

from gateway.common.jsonio import Json, as_dict
from gateway.common.text import printable
from gateway.mcp.envelope import (
    HEADER_MISMATCH,
    INVALID_PARAMS,
    UNSUPPORTED_VERSION,
    ProtocolError,
    RpcMessage,
)

MODERN = "2026-07-28"
OLDEST = "2025-03-26"
LEGACY = ("2025-11-25", "2025-06-18", OLDEST)
SUPPORTED = [MODERN, *LEGACY]
IO = "io.modelcontextprotocol/"
_NAMED_BY = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}
_CACHE_MS = {
    "server/discover": 60_000,
    "tools/list": 60_000,
    "prompts/list": 60_000,
    "resources/list": 60_000,
    "resources/templates/list": 60_000,
    "resources/read": 0,
}


def revision_of(headers: Mapping[str, str], message: RpcMessage) -> str:
    """Each request chooses its own revision. A modern request is checked in full here."""
    stated = headers.get("MCP-Protocol-Version", OLDEST)
    meta = as_dict(message.params.get("_meta"))
    if stated in LEGACY and IO + "protocolVersion" not in meta:
        return stated
    if message.id is None and stated == MODERN:
        return MODERN  # A notification carries no _meta.
    version = meta.get(IO + "protocolVersion")
    if version is None:
        require_supported(stated)
    if not isinstance(version, str) or not isinstance(meta.get(IO + "clientCapabilities"), dict):
        problem = f"Unless the version is one of {', '.join(LEGACY)}, _meta needs {IO}protocolVersion"
        problem += f" and {IO}clientCapabilities."
        raise ProtocolError(INVALID_PARAMS, problem, 400)
    _require(headers.get("MCP-Protocol-Version"), version, "MCP-Protocol-Version")
    _require(headers.get("Mcp-Method"), message.method, "Mcp-Method")
    if key := _NAMED_BY.get(message.method):
        _require(_decoded(headers.get("Mcp-Name")), message.params.get(key), "Mcp-Name")
    require_supported(version)
    return version


def require_supported(version: str) -> None:
    if version not in SUPPORTED:
        data = {"supported": SUPPORTED, "requested": printable(version)}
        raise ProtocolError(UNSUPPORTED_VERSION, "Unsupported protocol version.", 400, data)


def negotiate(proposed: object) -> str:
    return proposed if isinstance(proposed, str) and proposed in LEGACY else LEGACY[0]


def adapt(revision: str, method: str, result: Json, server_info: Json) -> Json:
    if revision == MODERN:
        hints = {"ttlMs": _CACHE_MS[method], "cacheScope": "private"} if method in _CACHE_MS else {}
        return {**result, "resultType": "complete", **hints, "_meta": {IO + "serverInfo": server_info}}
    if revision == OLDEST and method == "tools/call":
        return result | {"content": [_without_link(block) for block in result["content"]]}
    if revision == OLDEST and method == "prompts/get":
        return result | {
            "messages": [m | {"content": _without_link(m["content"])} for m in result["messages"]]
        }
    return result


def _require(header: str | None, expected: object, name: str) -> None:
    if header is None or header.strip(" \t") != expected:
        raise ProtocolError(HEADER_MISMATCH, f"The {name} header is missing or differs from the body.", 400)


def _decoded(header: str | None) -> str | None:
    if header and header.startswith("=?base64?") and header.endswith("?="):
        try:
            return base64.b64decode(header[9:-2], validate=True).decode()
        except ValueError:
            return None
    return header


def _without_link(block: Json) -> Json:
    if block["type"] != "resource_link":
        return block
    return {"type": "text", "text": f"{block['name']}: {block['uri']}"}
