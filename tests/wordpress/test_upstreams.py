"""Every kind of MCP server that a site may run."""

import asyncio
import json

import pytest
from aiohttp import web

from tests.support import rpc_server
from tests.support.client import DISCOVER, EXECUTE, INFO
from tests.support.lab import READ, calls
from tests.support.rpc_server import ROUTE, Failure

ADAPTERS = ["0.3.0", "0.4.1", "0.5.0", "0.6.0", "0.7.1"]


@pytest.mark.parametrize("adapter", ADAPTERS)
async def test_abilities_run_and_a_lost_session_is_reopened_unnoticed(hub_for, stand_in, adapter):
    site = await stand_in(adapter=adapter)
    client = await (await hub_for(site)).connect()
    assert await client.data(EXECUTE, ability_name="lab/read", parameters={}) == {
        "success": True,
        "data": READ,
    }
    assert "got" in await client.data("lab-echo")
    site.sessions.clear()
    assert await client.data("lab-write", title="once") == {"id": 6}
    assert site.written == ["once"]
    assert (await client.result("resources/list"))["resources"][0]["uri"] == "lab://notes"


async def test_twenty_parallel_first_calls_open_one_session(hub, site):
    clients = [await hub.connect(), await hub.connect()]

    async def slowly(request, php):
        await asyncio.sleep(0.02)
        return await php()

    site.intercept = slowly
    for expected in (1, 2):
        await asyncio.gather(*(clients[n % 2].data("lab-write", title=str(n)) for n in range(20)))
        assert len(calls(site, '"initialize"')) == expected
        site.sessions.clear()
    assert len(site.written) == 40 and len(calls(site, DISCOVER)) == 1


async def test_even_a_fresh_session_may_be_dead_but_retries_are_bounded(client, site):
    losses = 1

    async def lose_sessions(request, php):
        nonlocal losses
        response = await php()
        if "Mcp-Session-Id" in response.headers and losses:
            losses -= 1
            site.sessions.clear()
        return response

    site.intercept = lose_sessions
    assert await client.data("lab-scalar")
    losses = 100
    site.sessions.clear()
    assert await client.code("lab-scalar") == "lit_site_unavailable"
    assert losses > 95


async def test_users_share_neither_session_nor_catalog_and_idle_sessions_are_closed(hub, client, site):
    editor = await hub.connect(user="editor")
    assert await client.data("lab-admin-only")
    assert (await editor.call("lab-admin-only"))["content"][0]["text"] == "Permission denied"
    assert len(site.sessions) == 2 and len(calls(site, DISCOVER)) == 2
    await hub.stack.aclose()
    assert site.sessions == {}


async def test_a_custom_adapter_server_lists_its_own_tools(hub_for, site):
    client = await (await hub_for(site, endpoint="/wp-json/lab/mcp/")).connect()
    tools = await client.tools()
    assert "lab-image" in tools and EXECUTE not in tools
    assert (await client.call("lab-image"))["content"][0]["type"] == "image"
    assert await client.data("lab-list") == {"result": [1, 2, 3]}


@pytest.mark.parametrize("sse", [False, True])
async def test_a_hand_written_endpoint_with_paged_lists(hub_for, site, sse):
    notes = []
    pages = {
        None: {"tools": [{"name": "create_note", "inputSchema": {"type": "object"}}], "nextCursor": "2"},
        "2": {"tools": [{"name": "list_notes"}, {"name": "get_note"}], "nextCursor": ""},
    }

    def call(params):
        if params["name"] == "get_note":
            raise Failure(-32005, "No such note in this session, in /var/www/notes.php:12")
        notes.append(params["arguments"])
        return (
            {"content": [{"type": "text", "text": "Saved"}]} if params["name"] == "create_note" else notes[:1]
        )

    rpc_server.install(
        site, {"tools/list": lambda params: pages[params.get("cursor")], "tools/call": call}, sse=sse
    )
    client = await (await hub_for(site, endpoint=ROUTE)).connect()
    assert list(await client.tools())[-3:] == ["create_note", "list_notes", "get_note"]
    assert (await client.call("create_note", title="a"))["content"] == [{"type": "text", "text": "Saved"}]
    assert await client.data("list_notes") == {"items": [{"title": "a"}]}
    failed = await client.call("get_note")
    assert failed["isError"] and failed["content"][0]["text"] == "No such note in this session, in [path]"
    assert len(calls(site, '"get_note"')) == 1
    assert (await client.result("prompts/list"))["prompts"] == []
    assert (await client.data("lit-site-status"))["adapter"]["available"] is True


async def test_one_bad_tool_never_sinks_the_list(hub_for, site):
    schema = {
        "type": "object",
        "properties": {
            "a": {"type": "object", "properties": [], "default": [], "required": True},
            "b": [],
            "c": {"const": []},
        },
        "required": {},
        "x-mcp-header": "X",
    }
    listed = [
        None,
        {"name": 5},
        {"name": "php", "inputSchema": schema, "annotations": [], "description": False},
    ]
    listed += [{"name": "lit-guide"}, {"name": "x" * 80}, {"name": "with space", "inputSchema": []}]
    rpc_server.install(site, {"tools/list": lambda _: {"tools": listed}, "tools/call": lambda params: params})
    client = await (await hub_for(site, endpoint=ROUTE, content=False)).connect()
    tools = await client.tools()
    assert tools["php"]["inputSchema"] == {
        "type": "object",
        "properties": {"a": {"type": "object", "properties": {}, "default": {}}, "b": {}, "c": {"const": []}},
        "required": ["a"],
    }
    assert (await client.data("lit-guide"))["topic"] == "overview"
    reached = [(await client.data(name))["name"] for name in list(tools)[2:]]
    assert reached == ["php", "lit-guide", "x" * 80, "with space"] and max(map(len, tools)) <= 64


async def test_an_ability_that_crashes_its_own_description_is_only_not_promoted(client, site):
    async def crash(request, php):
        body = await request.read()
        return web.Response(status=500) if INFO.encode() in body and b"lab/echo" in body else await php()

    site.intercept = crash
    tools = await client.tools()
    assert "lab-read" in tools and "lab-echo" not in tools
    assert await client.data(EXECUTE, ability_name="lab/echo", parameters={"text": "a"})


async def test_a_host_that_passes_the_header_on_one_url_style_only(hub, site):
    async def strip_on_query_style(request, php):
        return web.json_response({}, status=401) if "rest_route" in request.query else await php()

    site.intercept = strip_on_query_style
    assert await (await hub.connect()).data("lab-scalar")


async def test_links_become_text_for_the_oldest_revision(hub_for, site):
    link = {"type": "resource_link", "uri": "lab://x", "name": "X"}
    rpc_server.install(
        site,
        {"tools/list": lambda _: {"tools": [{"name": "t"}]}, "tools/call": lambda _: {"content": [link]}},
    )
    client = await (await hub_for(site, endpoint=ROUTE)).connect()
    assert (await client.call("t"))["content"] == [link]
    client.revision = "2025-03-26"
    assert (await client.call("t"))["content"] == [{"type": "text", "text": "X: lab://x"}]


async def test_configured_headers_reach_the_site(hub_for, site):
    client = await (await hub_for(site, headers={"CF-Access-Client-Id": "pass"})).connect()
    site.seen.clear()
    assert json.dumps(await client.data("lit-site-status"))
    assert {seen.headers.get("CF-Access-Client-Id") for seen in site.seen} == {"pass"}


async def test_a_plugin_that_closes_the_themes_route_with_401_breaks_nothing(client, site):
    async def close_themes(request, php):
        return web.Response(status=401) if "themes" in request.query.get("rest_route", "") else await php()

    site.intercept = close_themes
    assert await client.result("initialize") and await client.tools()
    assert (await client.data("lit-site-status"))["components"][0]["active"] is None
