"""Promotion, and what the cache saves."""

import asyncio

from hypothesis import given
from hypothesis import strategies as st

from gateway.demo.site import Ability
from gateway.gate import names
from tests.support.client import DISCOVER, EXECUTE, INFO
from tests.support.lab import READ, calls
from tests.support.net import until


async def test_a_promoted_ability_has_its_own_schema_and_annotations(client):
    tools = await client.tools()
    assert tools["lab-write"]["inputSchema"] == {
        "type": "object",
        "properties": {"title": {"type": "string"}},
        "required": ["title"],
    }
    assert tools["lab-read"]["inputSchema"] == {"type": "object", "properties": {}}
    assert [tools[name]["annotations"]["readOnlyHint"] for name in ("lab-read", "lab-write")] == [True, False]
    assert await client.data("lab-read") == READ
    assert (await client.data(INFO, ability_name="lab/read"))["input_schema"] == {}


async def test_inputs_and_outputs_that_are_not_objects(client, site):
    site.abilities.append(
        Ability("lab/sum", "", sum, input_schema={"type": "array", "items": {"type": "integer"}})
    )
    assert (await client.tools())["lab-sum"]["inputSchema"]["required"] == ["input"]
    assert await client.data("lab-sum", input=[1, 2]) == {"result": 3}
    assert (await client.data(EXECUTE, ability_name="lab/sum", parameters=[1, 2]))["data"] == 3
    assert await client.data("lab-list") == {"result": [1, 2, 3]}
    assert await client.code("lab-sum") == "lit_validation_failed"


async def test_a_picture_that_the_adapter_has_damaged_is_not_passed_on(client):
    for data in (
        await client.data("lab-image"),
        (await client.data(EXECUTE, ability_name="lab/image"))["data"],
    ):
        assert data["results"] is None and "custom adapter server" in data["problem"]


async def test_a_root_combinator_is_flattened(client, site):
    either = {
        "type": "object",
        "oneOf": [{"properties": {"id": {"type": "integer"}}}, {"properties": {"slug": {"type": "string"}}}],
    }
    site.abilities = [Ability("lab/find", "", dict, input_schema=either)]
    schema = (await client.tools())["lab-find"]["inputSchema"]
    assert schema == {"type": "object", "properties": {"id": {"type": "integer"}, "slug": {"type": "string"}}}


async def test_direct_sets_the_order_and_max_direct_the_number(hub, client):
    await hub.reconfigure("bakery", abilities={"direct": ["lab/write", "lab/e*"], "max_direct": 2})
    assert [name for name in await client.tools() if name.startswith("lab-")] == ["lab-write", "lab-echo"]
    assert await client.code("lab-read") == "lit_not_found"
    assert await client.data(EXECUTE, ability_name="lab/read")


async def test_a_warm_list_makes_no_request_and_a_warm_call_exactly_one(hub, client, site, monkeypatch):
    await asyncio.gather(*(client.tools() for _ in range(10)))
    assert len(calls(site, DISCOVER)) == 1 and len(calls(site, INFO)) == 14
    site.seen.clear()
    monkeypatch.setattr(hub.gateway.grants, "load", None)  # A warm read asks no database either.
    await client.result("initialize")
    await client.tools()
    await client.data("lit-guide")
    assert site.seen == []
    await client.data("lab-read")
    assert len(site.seen) == 1


async def test_a_new_plugin_shows_up_within_five_minutes(client, site, travel):
    await client.tools()
    site.abilities.append(Ability("new/one", "", lambda _: {}))
    travel(300)
    assert "new-one" in await client.tools()


async def test_a_catalog_in_use_is_refreshed_in_the_background(client, site, travel):
    await client.tools()
    site.abilities[0].readonly = False
    travel(250)
    assert (await client.tools())["lab-read"]["annotations"]["readOnlyHint"] is True

    async def is_refreshed():
        return (await client.tools())["lab-read"]["annotations"]["readOnlyHint"] is False

    await until(is_refreshed)


async def test_a_failed_discovery_does_not_empty_the_catalog(client, site, travel):
    listed = await client.tools()

    async def fail_discovery(request, php):
        response = await php()
        if DISCOVER.encode() in await request.read():
            response.body = response.body.replace(b'"isError":false', b'"isError":true')
        return response

    site.intercept = fail_discovery
    travel(300)
    assert await client.tools() == listed


@given(
    st.lists(
        st.text("ab/-_ é", min_size=1, max_size=4) | st.text("ab", min_size=63, max_size=66), unique=True
    )
)
def test_names_are_unique_short_and_independent_of_order(wanted):
    assigned = names.assign(wanted, {"a-b"})
    assert assigned == names.assign(wanted[::-1], {"a-b"}) and assigned.keys() == set(wanted)
    assert len({*assigned.values(), "a-b"}) == len(wanted) + 1
    assert all(len(name) <= 64 and name.isascii() and " " not in name for name in assigned.values())
