"""The official SDKs and the Inspector."""

import asyncio
import json
from pathlib import Path

import pytest

from gateway.demo.site import Ability
from tests.support.client import EXECUTE, MODERN, REDIRECT
from tests.support.commands import run
from tests.support.sdk import data, sdk_client, walk_through

MODES = {"legacy": "2025-11-25", MODERN: MODERN}


@pytest.fixture
async def big_site(site):
    """300 abilities, most with the empty `properties` that PHP turns into a list."""
    schema = {"type": "object", "properties": []}
    more = range(300 - sum(ability.exposed for ability in site.abilities))
    site.abilities += [
        Ability(f"many/thing-{n}", "One of many", lambda _, n=n: {"n": n}, input_schema=schema) for n in more
    ]
    return site


@pytest.mark.parametrize("mode", [*MODES, "auto"])
async def test_the_python_sdk_signs_in_to_two_sites_and_works_on_both(new_hub, site, stand_in, mode):
    sites = {"bakery": site, "choir": await stand_in(adapter="0.4.1")}
    hub = await new_hub({name: {"url": each.url} for name, each in sites.items()}).start()
    for name, each in sites.items():
        async with sdk_client(hub, name, mode=mode) as client:
            assert client.protocol_version == MODES.get(mode, MODERN)
            assert {"lit-guide", "lit-site-status", EXECUTE} <= {
                tool.name for tool in (await client.list_tools()).tools
            }
            assert (await data(client, "lit-guide"))["topic"] == "overview"
            assert (await data(client, "lit-site-status"))["site"]["url"] == each.url
            assert (await data(client, EXECUTE, ability_name="lab/write", parameters={"title": name}))[
                "success"
            ]
            assert (await client.read_resource("lab://notes")).contents[0].text == "Lab notes"
            assert (await client.get_prompt("lab-prompt", {"topic": "tea"})).messages[
                0
            ].content.text == "Write about tea"
        assert each.written == [name]


@pytest.mark.parametrize("mode", MODES)
async def test_with_300_abilities_40_are_promoted_and_all_can_be_run(hub, big_site, mode):
    for number, ability in enumerate(big_site.abilities):
        ability.run, ability.input_schema = (
            (lambda _, number=number: number),
            {"type": "object", "properties": []},
        )
    async with sdk_client(hub, mode=mode) as client:
        assert (
            sum(tool.name.startswith(("lab-", "many-")) for tool in (await client.list_tools()).tools) == 40
        )
        exposed = {number: each for number, each in enumerate(big_site.abilities) if each.exposed}
        assert len(exposed) == 300
        for number, ability in exposed.items():
            assert (await data(client, EXECUTE, ability_name=ability.name, parameters={}))["data"] == number


@pytest.mark.parametrize("mode", MODES)
async def test_the_typescript_sdk_signs_in_lists_and_calls(hub, big_site, node, mode):
    script, pipe = Path(__file__).with_name("typescript_client.js"), asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        node, script, hub.connector(), mode, REDIRECT, stdin=pipe, stdout=pipe
    )
    async with asyncio.timeout(60):
        returned = await walk_through(
            hub.browser(), (await process.stdout.readline()).decode().strip(), "admin"
        )
        report = json.loads((await process.communicate(f"{returned}\n".encode()))[0])
    assert report["version"] == MODES[mode]
    assert sum(name.startswith(("lab-", "many-")) for name in report["tools"]) == 40
    assert report["results"]["lit-site-status"]["site"]["url"] == big_site.url
    assert report["results"]["lab-list"] == {"result": [1, 2, 3]}


async def test_the_inspector_lists_every_tool_with_strict(hub, client, site, npm_command, tmp_path):
    site.plugins["the-events-calendar/the-events-calendar"] = "6.17.2"
    await hub.reconfigure("bakery", notes=True)
    options = ["--method", "tools/list", "--strict", "--header", f"Authorization: Bearer {client.token}"]
    ran = await run(
        *npm_command("mcp-inspector"), "--cli", hub.connector(), *options, env={"HOME": str(tmp_path)}
    )
    assert ran.status == 0, ran.err
    print(ran.err)
    assert [tool["name"] for tool in ran.json["tools"]] == list(await client.tools())
