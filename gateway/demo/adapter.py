"""mcp-adapter's HTTP transport and sessions. 0.4 and 0.5 follow recordings; 0.3 and 0.7 their changelogs."""

import uuid
from typing import Any

from aiohttp import web

from gateway.common.jsonio import Json, as_dict
from gateway.demo.abilities import Runner
from gateway.demo.http import Call, json_reply
from gateway.demo.site import DEFAULT_SERVER, AbilityError

MAX_SESSIONS = 32
_REVISIONS = ("2025-11-25", "2025-06-18", "2024-11-05")
_STATUSES = {-32700: 400, -32600: 400, -32602: 200, -32603: 500}


class _Failure(Exception):
    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.error = {"code": code, "message": message}
        self.status = _STATUSES.get(code, 404)


def handle(call: Call) -> web.Response | None:
    is_server = call.route == DEFAULT_SERVER or call.route in call.site.custom_servers
    if not call.site.adapter or not is_server or call.method not in ("GET", "POST", "DELETE"):
        return None
    return _Server(call, call.site.adapter).respond()


class _Server:
    def __init__(self, call: Call, version: str) -> None:
        self.call = call
        self.site = call.site
        self.user = call.user("subscriber")
        self.old = version < "0.5"
        self.strict = version >= "0.7"
        self.runner = Runner(call.site, self.user)
        self.session = call.headers.get("Mcp-Session-Id")
        self.headers: dict[str, str] = {}
        names = call.site.custom_servers.get(call.route)
        self.direct = None if names is None else [each for each in call.site.abilities if each.name in names]

    def respond(self) -> web.Response:
        body = self.call.body
        if self.call.method == "GET":
            return json_reply(None, 405)
        if self.call.method == "DELETE" and self.session:
            self.site.sessions.pop(self.session, None)
            return json_reply(None)
        if isinstance(body, list) and body:
            return json_reply([reply for reply, _ in map(self._answer, body) if reply])
        reply, status = self._answer(body)
        return json_reply(reply, status, self.headers)

    def _answer(self, raw: Any) -> tuple[Json | None, int]:
        message = as_dict(raw)
        envelope: Json = {"jsonrpc": "2.0"} | ({"id": 0} if self.old else {})
        try:
            if self.call.method == "DELETE":
                raise _Failure(-32600, "Invalid Request: Missing Mcp-Session-Id header")
            if raw is None:
                raise _Failure(-32700, "Parse error: Invalid JSON in request body")
            if message.get("jsonrpc") != "2.0":
                raise _Failure(-32600, 'Invalid Request: jsonrpc version must be "2.0"')
            if message.get("id") is None:
                return None, 200 if self.old else 202
            if self.old and isinstance(message["id"], str):
                raise _Failure(-32603, "Internal error: Handler error occurred")
            envelope["id"] = message["id"]
            return envelope | {"result": self._run(message["method"], as_dict(message.get("params")))}, 200
        except _Failure as failure:
            return envelope | {"error": failure.error}, failure.status

    def _run(self, method: str, params: Json) -> Json:
        if method == "initialize":
            return self._initialize(params)
        self._check_session()
        if method == "ping" or (self.old and method in ("logging/setLevel", "completion/complete")):
            return {}
        if method == "tools/list":
            return {"tools": self.runner.tools(self.direct)}
        if method == "tools/call":
            return self._call_tool(as_dict(params.get("params")) or params)  # A nested `params` wins.
        if method == "resources/list":
            listed = [
                {"uri": uri, "name": each.label if self.old else each.name, "mimeType": "text/plain"}
                for uri, each in self.site.resources.items()
            ]
            return {"resources": listed} | ({"nextCursor": ""} if self.old else {})
        if method == "resources/read":
            if (uri := params["uri"].strip()) not in self.site.resources:
                raise _Failure(-32002, f"Resource not found: {uri}")
            return {
                "contents": [
                    {"uri": uri, "mimeType": "text/plain", "text": self.site.resources[uri].run(None)}
                ]
            }
        if method in ("prompts/list", "prompts/get"):
            return self._prompts(
                params.get("name") if method == "prompts/get" else None, params.get("arguments") or []
            )
        raise _Failure(-32601, f"Method not found: {method}")

    def _initialize(self, params: Json) -> Json:
        proposed = params.get("protocolVersion")
        revision = "2025-06-18" if self.old else proposed if proposed in _REVISIONS else _REVISIONS[0]
        if self.session is None:
            own = [session for session, (user_id, _) in self.site.sessions.items() if user_id == self.user.id]
            if len(own) >= MAX_SESSIONS:
                del self.site.sessions[own[0]]
            self.headers["Mcp-Session-Id"] = session = str(uuid.uuid4())
            self.site.sessions[session] = (self.user.id, str(revision))
        capabilities: Json = {"tools": {}, "resources": {}, "prompts": {}}
        return {"protocolVersion": revision, "capabilities": capabilities, "serverInfo": {}}

    def _check_session(self) -> None:
        if self.session is None:
            raise _Failure(-32600, "Invalid Request: Missing Mcp-Session-Id header")
        user_id, agreed = self.site.sessions.get(self.session, (None, None))
        if user_id != self.user.id:
            code, kind = (-32602, "Invalid params") if self.old else (-32005, "Session not found")
            raise _Failure(code, f"{kind}: Invalid or expired session")
        stated = self.call.headers.get("MCP-Protocol-Version")
        if stated != agreed if self.strict else not self.old and stated not in (None, *_REVISIONS):
            supported = ", ".join(_REVISIONS)
            raise _Failure(
                -32600,
                f"Bad Request: Unsupported protocol version: {stated} (supported versions: {supported})",
            )

    def _call_tool(self, params: Json) -> Json:
        if not params.get("name"):
            raise _Failure(-32602, "Missing required parameter: tool name")
        if not self.old and not isinstance(params.get("arguments"), dict | list | None):
            raise _Failure(-32602, "Invalid params: arguments must be an object")
        result = self.runner.call(params["name"].strip(), params.get("arguments"), self.direct)
        if result is None:
            raise _Failure(-32602 if self.strict else -32003, f"Tool not found: {params['name']}")
        return result

    def _prompts(self, name: str | None, arguments: Any) -> Json:
        prompts = {each.name.replace("/", "-"): each for each in self.site.prompts}
        if name is None:
            listed = [
                {
                    "name": key,
                    "arguments": [
                        {"name": n, "required": True} for n in as_dict(each.input_schema).get("required", [])
                    ],
                }
                for key, each in prompts.items()
            ]
            return {"prompts": listed}
        if name not in prompts:
            raise _Failure(-32602 if self.strict else -32004, f"Prompt not found: {name}")
        try:
            text = self.runner.run(prompts[name], arguments, name)
        except AbilityError as error:
            raise _Failure(-32603, f"Internal error: {error}") from None
        return {"messages": [{"role": "user", "content": {"type": "text", "text": text}}]}
