"""The four revisions on one URL."""

import asyncio
import base64
import gzip
import json
from dataclasses import replace

import pytest

from gateway.store import audit
from tests.support.client import IO, MODERN, fetch
from tests.support.lab import calls
from tests.support.net import until

LEGACY = ["2025-03-26", "2025-06-18", "2025-11-25"]
META = {IO + "protocolVersion": MODERN, IO + "clientCapabilities": {}}


def request(method, params=None, request_id=1):
    return {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params or {}}


def write(title, request_id=1):
    return request("tools/call", {"name": "lab-write", "arguments": {"title": title}}, request_id)


async def test_every_revision_has_the_same_tools_resources_and_prompts(client):
    expected = await client.tools()
    for revision in (*LEGACY, MODERN):
        speaker = replace(client, revision=revision)
        assert await speaker.tools() == expected
        assert (await speaker.result("resources/read", uri="lab://notes"))["contents"][0][
            "text"
        ] == "Lab notes"
        prompt = await speaker.result("prompts/get", name="lab-prompt", arguments={"topic": "tea"})
        assert prompt["messages"] == [
            {"role": "user", "content": {"type": "text", "text": "Write about tea"}}
        ]


@pytest.mark.parametrize(
    ("proposed", "agreed"), [*zip(LEGACY, LEGACY, strict=True), ("2024-11-05", LEGACY[2]), ([], LEGACY[2])]
)
async def test_initialize_agrees_on_a_revision(client, proposed, agreed):
    reply = await client.send("initialize", {"protocolVersion": proposed}, {"MCP-Protocol-Version": None})
    assert reply.json["result"]["protocolVersion"] == agreed
    assert reply.headers["Mcp-Session-Id"]


async def test_no_session_id_is_ever_refused(client):
    for session in (None, "from-before-a-restart"):
        assert (await client.send("ping", headers={"Mcp-Session-Id": session})).json["result"] == {}


@pytest.mark.parametrize(
    ("body", "status", "code"),
    [
        (b"{", 400, -32700),
        (b"\xff", 400, -32700),
        (b"[]", 400, -32600),
        ({"id": 1, "method": "ping"}, 400, -32600),
        (request("ping", request_id=None), 400, -32600),
        (request("ping", request_id=True), 400, -32600),
        (request("nope"), 200, -32601),
        (request("tools/call", {"name": "nope"}), 200, -32602),
        (request("tools/call", {"name": "lit-guide", "arguments": "x"}), 200, -32602),
        (request("tools/list", {"cursor": "x"}), 200, -32602),
        (request("resources/read", {"uri": "lab://no"}), 200, -32002),
        (request("prompts/get", {"name": "no"}), 200, -32602),
        (request("prompts/get", {"name": "lab-prompt"}), 200, -32603),
    ],
)
async def test_legacy_errors(client, body, status, code):
    reply = await client.post(body)
    assert (reply.status, reply.json["error"]["code"]) == (status, code)


async def test_notifications_and_responses_get_202_and_get_gets_405(client, site):
    unanswered = {key: value for key, value in write("x").items() if key != "id"}
    for body in (unanswered, {"jsonrpc": "2.0", "id": 1, "result": {}}):
        reply = await client.post(body)
        assert (reply.status, reply.text) == (202, "")
    assert site.written == []
    assert (
        await fetch(client.http, "GET", client.url, headers={"Authorization": f"bearer {client.token}"})
    ).status == 405


async def test_only_the_oldest_revision_has_batches(client, site):
    batch = [
        write("a", "x"),
        {"jsonrpc": "2.0", "method": "notifications/initialized"},
        request("initialize", request_id=2),
    ]
    assert (await client.post(batch)).status == 400
    first, second = (await replace(client, revision=LEGACY[0]).post(batch)).json
    assert (first["id"], first["result"]["isError"], second["error"]["code"]) == ("x", False, -32600)
    assert site.written == ["a"]


async def test_a_batch_that_partly_ran_is_not_answered_with_401(hub_for, site):
    client = replace(await (await hub_for(site, max_concurrency=1)).connect(), revision=LEGACY[0])
    await client.tools()

    async def revoke_after_first_write(request, php):
        if site.written:
            site.passwords.clear()
        return await php()

    site.intercept = revoke_after_first_write
    assert (await client.post([write("a"), write("b", 2)])).status == 200
    assert (await client.post([write("c")])).status == 401


async def test_limits_are_named_when_they_refuse(client):
    oldest = replace(client, revision=LEGACY[0])
    for body, status, limit in [
        (b" " * (16 * 2**20 + 1), 413, "16 MiB"),
        (b"[" * 129 + b"]" * 129, 400, "128"),
        (b"[" * 100_000, 400, "128"),
        ([request("ping")] * 51, 400, "50"),
    ]:
        reply = await oldest.post(body)
        assert reply.status == status and limit in reply.text
    assert len((await oldest.post([request("ping")] * 50)).json) == 50
    assert (await client.post(gzip.compress(b"{}"), {"Content-Encoding": "gzip"})).status == 415


async def test_modern_results_carry_type_server_and_cache_hints(client):
    modern = replace(client, revision=MODERN)
    discovered = await modern.result("server/discover")
    assert MODERN in discovered["supportedVersions"] and "lit-guide" in discovered["instructions"]
    for method in (
        "server/discover",
        "tools/list",
        "prompts/list",
        "resources/list",
        "resources/templates/list",
    ):
        result = await modern.result(method)
        assert (result["resultType"], result["cacheScope"]) == ("complete", "private") and result[
            "ttlMs"
        ] >= 0
        assert result["_meta"][IO + "serverInfo"]["name"] == "lit-gateway"
    encoded = f"=?base64?{base64.b64encode(b'lit-guide').decode()}?="
    assert (await modern.send("tools/call", {"name": "lit-guide"}, {"Mcp-Name": encoded})).status == 200


@pytest.mark.parametrize(
    ("method", "params", "headers", "status", "code"),
    [
        ("tools/list", {"_meta": {}}, {}, 400, -32602),
        ("tools/list", {}, {"Mcp-Method": None}, 400, -32020),
        ("tools/list", {}, {"MCP-Protocol-Version": "2025-11-25"}, 400, -32020),
        ("tools/call", {"name": "lab-write"}, {"Mcp-Name": "lab-read"}, 400, -32020),
        (
            "tools/list",
            {"_meta": META | {IO + "protocolVersion": "2099"}},
            {"MCP-Protocol-Version": "2099"},
            400,
            -32022,
        ),
        ("initialize", {}, {}, 404, -32601),
        ("ping", {}, {}, 404, -32601),
        ("resources/read", {"uri": "lab://no"}, {"Mcp-Name": "lab://no"}, 200, -32602),
    ],
)
async def test_modern_errors(client, method, params, headers, status, code):
    sent = {"MCP-Protocol-Version": MODERN, "Mcp-Method": method} | headers
    reply = await client.post(request(method, {"_meta": META} | params), sent)
    assert (reply.status, reply.json["error"]["code"], reply.json["id"]) == (status, code, 1)


@pytest.mark.parametrize("body", [request("tools/list"), request("initialize"), [request("ping")]])
async def test_an_unsupported_version_without_meta_is_told_the_supported_ones(client, body):
    reply = await client.post(body, {"MCP-Protocol-Version": "2024-11-05"})
    error = reply.json["error"]
    assert (reply.status, error["code"], error["data"]["requested"]) == (400, -32022, "2024-11-05")
    assert set(error["data"]["supported"]) == {MODERN, *LEGACY}


async def test_a_subscription_honours_nothing_and_closes(client):
    reply = await replace(client, revision=MODERN).send(
        "subscriptions/listen", {"notifications": {"toolsListChanged": True}}
    )
    acknowledged, closed = (json.loads(event[6:]) for event in reply.text.split("\n\n")[:2])
    assert acknowledged["params"] == {"notifications": {}, "_meta": {IO + "subscriptionId": 1}}
    assert closed["result"]["resultType"] == "complete"


@pytest.mark.parametrize("how", ["notification", "modern disconnect"])
async def test_a_cancelled_call_is_audited_as_unknown(hub, client, site, how):
    await client.tools()
    may_finish = asyncio.Event()

    async def slow(request, php):
        await may_finish.wait()
        return await php()

    site.intercept = slow
    speaker, session = (
        replace(client, revision=MODERN if how != "notification" else LEGACY[2]),
        {"Mcp-Session-Id": "s"},
    )
    call = asyncio.create_task(speaker.send("tools/call", write("slow")["params"], session))
    await until(lambda: calls(site, '"slow"'))
    if how == "notification":
        await client.post(
            {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}, session
        )
        assert "Cancelled" in (await call).text
    else:
        call.cancel()

    async def is_unknown():
        return (await hub.gateway.store.read(audit.find, 1))[0].outcome == "lit_outcome_unknown"

    await until(is_unknown)
    may_finish.set()

    async def is_in_the_history():
        return (await client.data("lit-changes-list", state="applied"))["total"] == 1

    await until(is_in_the_history)


async def test_origin_and_host_are_checked(hub, client):
    for origin in ("https://evil.example", "null", "http://[]@", "http://localhost.evil.example"):
        assert (await client.send("ping", headers={"Origin": origin})).status == 403
    assert (await client.send("ping", headers={"Host": "evil.example"})).status == 403
    await hub.reconfigure(oauth={"allowed_origins": "app.example"})
    for origin in ("https://claude.ai", "http://localhost:6274", "https://app.example"):
        challenge = await replace(client, token="").send("ping", headers={"Origin": origin})
        assert (challenge.status, challenge.headers["Access-Control-Allow-Origin"]) == (401, origin)
        assert "WWW-Authenticate" in challenge.headers["Access-Control-Expose-Headers"]
