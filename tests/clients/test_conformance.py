"""The official conformance suite. Exactly the listed checks may fail."""

import asyncio
import json
import re
from collections import Counter
from pathlib import Path

import pytest
import yaml
from aiohttp import web

from tests.clients import fixture_server
from tests.support import rpc_server
from tests.support.commands import run
from tests.support.net import free_port
from tests.support.sdk import walk_through

EXPECTED = yaml.safe_load(Path(__file__).with_name("expected_failures.yaml").read_text())


def checks_in(folder):
    """By scenario."""
    return {
        re.sub(r"^(authorization-)?server-(?=\D)|-\d{4}-\d\d-\d\dT.*", "", path.parent.name): json.loads(
            path.read_text()
        )
        for path in folder.rglob("checks.json")
    }


@pytest.mark.parametrize("revision", EXPECTED)
async def test_server(hub_for, site, serve, http, npm_command, tmp_path, revision):
    rpc_server.install(site, fixture_server.METHODS, capabilities=["tools", "resources", "prompts"])
    client = await (await hub_for(site, endpoint=rpc_server.ROUTE)).connect()

    async def relay(request):
        """The suite cannot send a token. All else passes as it is, Host and Origin included."""
        headers = [*request.headers.items(), ("Authorization", f"Bearer {client.token}")]
        async with http.request(
            request.method, client.url, headers=headers, data=await request.read()
        ) as reply:
            return web.Response(status=reply.status, headers=reply.headers, body=await reply.read())

    options = [
        "--url",
        f"{await serve(relay)}/mcp",
        "--requirements",
        revision,
        "--output-dir",
        tmp_path / "out",
    ]
    await run(*npm_command("conformance"), "server", *options, cwd=tmp_path, seconds=500)
    requirements = Path(__file__).with_name("node_modules") / "@modelcontextprotocol/conformance/requirements"
    required = yaml.safe_load((requirements / f"{revision}.yaml").read_text())["server"]
    results = {scenario: checks_in(tmp_path / "out")[scenario] for scenario in required}
    failed = {}
    for scenario, checks in results.items():
        bad = {check["id"]: check.get("errorMessage") for check in checks if check["status"] == "FAILURE"}
        partly_expected = any(
            name.startswith(f"{scenario}:") for names in EXPECTED[revision].values() for name in names
        )
        failed |= (
            {f"{scenario}:{name}": why for name, why in bad.items()}
            if partly_expected
            else {scenario: bad}
            if bad
            else {}
        )
    print(
        revision,
        len(results),
        "scenarios,",
        len(failed),
        "failing;",
        Counter(c["status"] for cs in results.values() for c in cs),
    )
    assert failed.keys() == {name for names in EXPECTED[revision].values() for name in names}, json.dumps(
        failed, indent=1
    )


async def test_authorization_server(hub, npm_command, tmp_path):
    client_id = (await hub.register()).json["client_id"]
    options = [
        "--url",
        hub.url,
        "--client-id",
        client_id,
        "--resource",
        hub.connector(),
        "--port",
        str(free_port()),
    ]
    process = await asyncio.create_subprocess_exec(
        *npm_command("conformance"),
        "authorization",
        *options,
        "--output-dir",
        tmp_path / "out",
        stdout=asyncio.subprocess.PIPE,
    )
    try:
        async with asyncio.timeout(90):
            async for line in process.stdout:
                if found := re.search(rf"{hub.url}/authorize\?\S+", line.decode()):
                    browser = hub.browser()
                    await browser.open(await walk_through(browser, found[0], "admin"))
    finally:
        if not process.stdout.at_eof():
            process.kill()
    statuses = Counter(check["status"] for checks in checks_in(tmp_path / "out").values() for check in checks)
    print(statuses)
    assert await process.wait() == 0 and set(statuses) == {"SUCCESS"}, checks_in(tmp_path / "out")
    assert len(checks_in(tmp_path / "out")) == 2
