"""The main job against any real site with the adapter. It writes nothing but its own application password.

LIT_LIVE_URL, LIT_LIVE_USER and LIT_LIVE_PASSWORD (an application password) name the site and the user.
LIT_LIVE_ABILITY names a read-only ability that needs no input.
"""

import os

import pytest

from tests.support.client import DISCOVER, EXECUTE, INFO, MODERN
from tests.support.sdk import data, sdk_client

pytestmark = pytest.mark.live


@pytest.fixture
def live():
    names = [f"LIT_LIVE_{name}" for name in ("URL", "USER", "PASSWORD", "ABILITY")]
    return [os.environ.get(name) or pytest.skip(f"{name} is not set") for name in names]


@pytest.fixture
async def hub(new_hub, live):
    rules = {"direct": [live[3], "*"]}
    hub = await new_hub(
        {"bakery": {"url": live[0], "allowed_roles": ["administrator", "editor"], "abilities": rules}}
    ).start()
    yield hub
    assert (await hub.cli("grants", "revoke", "--site", "bakery", "--json")).json["undeleted"] == []


@pytest.mark.parametrize("mode", ["legacy", MODERN])
async def test_the_main_job(hub, live, mode):
    _, user, password, ability = live
    async with sdk_client(hub, user=user, password=password, mode=mode) as client:
        status = await data(client, "lit-site-status")
        print(status)
        assert status["adapter"]["available"] and (await data(client, "lit-guide"))["content"]
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert {"lit/guide", ability} <= {
            each["name"] for each in (await data(client, DISCOVER))["abilities"]
        }
        assert (await data(client, INFO, ability_name=ability))["name"] == ability
        assert (await data(client, EXECUTE, ability_name=ability, parameters={}))["success"] is True
        promoted = ability.replace("/", "-")
        assert tools[promoted].annotations.read_only_hint is True
        assert "success" not in await data(client, promoted)


async def test_policy_and_read_only_access(hub, live):
    _, user, password, ability = live
    flow, promoted = await hub.flow(), ability.replace("/", "-")
    client = await flow.redeem(
        (await flow.decide(login=user, password=password, access="read")).location.query["code"]
    )
    assert all(tool["annotations"]["readOnlyHint"] for tool in (await client.tools()).values())
    assert (await client.call(promoted))["isError"] is False
    await hub.reconfigure("bakery", abilities={"deny": ability})
    assert promoted not in await client.tools()
    assert ability not in [each["name"] for each in (await client.data(DISCOVER))["abilities"]]
    assert await client.code(promoted) == await client.code(EXECUTE, ability_name=ability) == "lit_forbidden"
    assert await client.code(EXECUTE, ability_name=f" {ability}") == "lit_not_found"
