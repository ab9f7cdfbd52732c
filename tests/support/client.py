"""An OAuth and MCP client that talks to a gateway over real HTTP."""

import base64
import hashlib
import json
import secrets
from dataclasses import dataclass

from yarl import URL

REDIRECT = "http://127.0.0.1:7777/callback"
MODERN = "2026-07-28"
IO = "io.modelcontextprotocol/"
DISCOVER, INFO, EXECUTE = (
    f"mcp-adapter-{n}" for n in ("discover-abilities", "get-ability-info", "execute-ability")
)


@dataclass
class Reply:
    status: int
    headers: object
    text: str

    @property
    def json(self):
        return json.loads(self.text)


async def fetch(http, method, url, **options):
    async with http.request(method, url, allow_redirects=False, **options) as response:
        return Reply(response.status, response.headers, await response.text())


class Flow:
    """One sign-in. Each step can be taken alone, or run through with `finish`."""

    def __init__(self, http, browser, issuer, resource, client_id, redirect_uri=REDIRECT):
        self.http, self.browser, self.issuer, self.resource = http, browser, issuer, resource
        self.client_id, self.redirect_uri = client_id, redirect_uri
        self.verifier, self.state = secrets.token_urlsafe(40), secrets.token_urlsafe(8)

    def url(self, **changes):
        challenge = (
            base64.urlsafe_b64encode(hashlib.sha256(self.verifier.encode()).digest()).decode().rstrip("=")
        )
        query = {
            "response_type": "code",
            "client_id": self.client_id,
            "redirect_uri": self.redirect_uri,
            "state": self.state,
            "code_challenge": challenge,
            "code_challenge_method": "S256",
            "resource": self.resource,
        }
        return URL(f"{self.issuer}/authorize").with_query(
            {k: v for k, v in (query | changes).items() if v is not None}
        )

    async def consent_page(self, **changes):
        return await self.browser.open(self.url(**changes))

    async def decide(self, **fields):
        return await self.browser.submit(await self.consent_page(), **({"decision": "approve"} | fields))

    async def callback_url(self, user="admin", **fields):
        to_wordpress = await self.decide(**fields)
        assert to_wordpress.status == 303, to_wordpress.text
        return await self.browser.approve_in_wordpress(to_wordpress.location, user)

    async def code(self, user="admin", **fields):
        back = await self.browser.open(await self.callback_url(user, **fields))
        assert back.status == 303, back.text
        return back.location.query["code"]

    async def post(self, endpoint, headers=None, **fields):
        data = {
            key: value for key, value in ({"client_id": self.client_id} | fields).items() if value is not None
        }
        return await fetch(self.http, "POST", f"{self.issuer}/{endpoint}", data=data, headers=headers)

    async def exchange(self, code, **changes):
        fields = {"code": code, "redirect_uri": self.redirect_uri, "code_verifier": self.verifier}
        return await self.post("token", **({"grant_type": "authorization_code"} | fields | changes))

    async def refresh(self, token, **changes):
        return await self.post("token", grant_type="refresh_token", refresh_token=token, **changes)

    async def redeem(self, code):
        tokens = await self.exchange(code)
        assert tokens.status == 200, tokens.text
        return Client(
            self.http, self.resource, tokens.json["access_token"], self, tokens.json["refresh_token"]
        )

    async def finish(self, user="admin", **fields):
        return await self.redeem(await self.code(user, **fields))


@dataclass
class Client:
    http: object
    url: str
    token: str
    flow: Flow = None
    refresh_token: str = None
    revision: str = "2025-11-25"

    async def post(self, body, headers=None):
        sent = {"Authorization": f"Bearer {self.token}", "MCP-Protocol-Version": self.revision} | (
            headers or {}
        )
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        sent = {name: value for name, value in sent.items() if value is not None}
        return await fetch(
            self.http, "POST", self.url, data=data, headers=sent | {"Content-Type": "application/json"}
        )

    async def send(self, method, params=None, headers=None):
        params, routing = dict(params or {}), {}
        if self.revision == MODERN:
            params["_meta"] = {IO + "protocolVersion": MODERN, IO + "clientCapabilities": {}}
            routing = {"Mcp-Method": method, "Mcp-Name": params.get("name") or params.get("uri")}
        return await self.post(
            {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}, routing | (headers or {})
        )

    async def result(self, method, **params):
        reply = await self.send(method, params)
        assert reply.status == 200 and "result" in reply.json, reply.text
        return reply.json["result"]

    async def status(self):
        return (await self.send("tools/call", {"name": "lit-guide"})).status

    async def tools(self):
        return {tool["name"]: tool for tool in (await self.result("tools/list"))["tools"]}

    async def call(self, name, /, **arguments):
        return await self.result("tools/call", name=name, arguments=arguments)

    async def data(self, name, /, **arguments):
        result = await self.call(name, **arguments)
        assert result["isError"] is False, result
        return result["structuredContent"]

    async def error(self, name, /, **arguments):
        """The gateway's error object, whether it comes as a result or as a protocol error."""
        reply = (await self.send("tools/call", {"name": name, "arguments": arguments})).json
        if "error" in reply:
            return reply["error"]["data"]
        assert reply["result"]["isError"] is True, reply
        return json.loads(reply["result"]["content"][0]["text"])

    async def code(self, name, /, **arguments):
        return (await self.error(name, **arguments))["code"]
