"""Limits come before the work."""

import asyncio
import json

import pytest

from gateway.common import jsonio
from gateway.common.network import MIB
from gateway.store import audit, grants, notes
from tests.support.client import MODERN
from tests.support.net import until


def echo(**arguments):
    params = {"name": "lab-echo", "arguments": arguments}
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).encode()


async def test_calls_past_the_rate_limit_leave_one_audit_entry(hub, client):
    await hub.reconfigure("bakery", rate_limit="2/hour")
    for _ in range(100):
        await client.call("lit-guide")
    await hub.gateway.audit.flush()
    entries = await hub.gateway.store.read(audit.find, None)
    assert sorted(e.outcome for e in entries if e.event == "call") == ["lit_rate_limited", "ok", "ok"]


async def test_a_revoked_token_costs_no_query(hub, client, monkeypatch):
    await client.flow.post("revoke", token=client.token)
    assert await client.status() == 401
    monkeypatch.setattr(grants, "get", lambda *_: pytest.fail("The store was asked."))
    assert [await client.status() for _ in range(5)] == [401] * 5


async def test_values_are_counted_before_they_are_parsed_and_text_is_not(client):
    reply = await client.post(echo(extra={"rows": [{}] * jsonio.MAX_VALUES}))
    assert reply.status == 413 and "100,000 values" in reply.text
    text = '{"a": [1, "\\\\"]},' * jsonio.MAX_VALUES
    assert (await client.post(echo(text=text))).json["result"]["structuredContent"]["got"]["text"] == text


async def test_large_requests_in_flight_leave_room_for_small_ones_and_other_sites(new_hub, site, stand_in):
    release, held = asyncio.Event(), []

    async def hold(request, php):
        if len(await request.read()) > MIB:
            held.append(request)
            await release.wait()
        return await php()

    hub = await new_hub({"bakery": {"url": site.url}, "choir": {"url": (await stand_in()).url}}).start()
    client, other = await hub.connect(), await hub.connect("choir")
    site.intercept, large = hold, echo(text="x" * 11 * MIB)
    running = [asyncio.create_task(client.post(large)) for _ in range(2)]
    await until(lambda: len(held) == 2)
    refused = await client.post(large)
    assert (refused.status, refused.headers["Retry-After"]) == (429, "1") and "32 MiB" in refused.text
    assert await client.data("lab-read")
    assert (await other.post(large)).status == 200
    release.set()
    assert [reply.status for reply in await asyncio.gather(*running)] == [200, 200]
    assert (await client.post(large)).status == 200


async def test_notes_are_capped_and_deleted_by_their_author_or_a_reviewer(hub, client, monkeypatch):
    monkeypatch.setattr(notes, "MAX_PER_SITE", 2)
    await hub.reconfigure("bakery", notes=True)
    editor, note = await hub.connect(user="editor"), {"title": "Hours", "content": "Closed on Mondays"}
    first, second = [(await each.data("lit-notes-create", **note))["id"] for each in (client, editor)]
    assert "limit of 2 notes" in (await editor.error("lit-notes-create", **note))["message"]
    assert await editor.code("lit-notes-delete", id=first) == "lit_forbidden"
    assert await client.data("lit-notes-delete", id=second)
    third = (await editor.data("lit-notes-create", **note))["id"]
    assert await editor.data("lit-notes-delete", id=third)
    assert [each["id"] for each in (await client.data("lit-notes-list"))["notes"]] == [first]


@pytest.mark.parametrize(("revision", "expected"), [(MODERN, {}), ("2025-11-25", {"id": None})])
async def test_an_error_without_a_request_id_follows_the_revision(client, revision, expected):
    client.revision = revision
    reply = (await client.post(b"{")).json
    assert reply.pop("error")["code"] == -32700 and reply == {"jsonrpc": "2.0", **expected}
