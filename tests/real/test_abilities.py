"""Abilities on a site without the adapter."""

from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from tests.support.client import DISCOVER, EXECUTE, INFO

INPUT = {"text": 'a\\b "c" & ü=1+', "force": False, "price": 6.5, "tags": [], "rows": [{"id": 2}, {"id": 1}]}


@pytest.fixture(scope="module")
def wp(new_wp):
    return new_wp(plugins=[Path(__file__).parents[1] / "support" / "plugins" / "abilities.php"])


async def test_an_ability_is_listed_run_and_barred_by_policy(hub, client, wp):
    tools = await client.tools()
    for tool in tools.values():
        Draft202012Validator.check_schema(tool["inputSchema"])
    assert tools["shop-hours"]["annotations"]["readOnlyHint"] and EXECUTE in tools
    assert tools["shop-echo"]["inputSchema"]["properties"]["price"] == {
        "type": "number",
        "exclusiveMinimum": 0,
    }
    assert await client.data("shop-set-hours", text="9-17") == {"result": True}
    assert wp.php("return get_option('shop_hours');") == "9-17"

    await hub.reconfigure("bakery", abilities={"deny": "shop/set-*"})
    assert "shop-set-hours" not in await client.tools()
    assert await client.code("shop-set-hours", text="never") == "lit_forbidden"
    assert (
        await client.code(EXECUTE, ability_name="shop/set-hours", parameters={"text": "never"})
        == "lit_forbidden"
    )
    assert await client.data("shop-hours") == {"hours": "9-17"}


async def test_only_what_is_public_for_mcp_is_offered(client):
    names = {each["name"] for each in (await client.data(DISCOVER))["abilities"]}
    assert {"stock/item-110", "core/get-user-info"} <= names
    for name in ("shop/rest-only", "shop/not-for-mcp", "shop/prompt"):
        assert name not in names and await client.code(EXECUTE, ability_name=name) == "lit_not_found"
    assert await client.data(EXECUTE, ability_name="stock/item-110") == {"success": True, "data": 110}
    assert (await client.data("core-get-user-info"))["user_login"] == "admin"
    assert (await client.data(INFO, ability_name="shop/double"))["input_schema"] == {"type": "integer"}


@pytest.mark.parametrize("name", ["shop-echo", "shop-purge"])
async def test_input_in_a_url_arrives_whole_or_is_refused(client, name):
    assert await client.data(name, **INPUT) == {"got": INPUT}
    assert await client.data(name) == {"got": []}
    for arguments in ({"tags": [1] * 1001}, {"text": "x" * 9000}, {"tags": [None]}, {"a][b": 1}):
        assert "travels in a URL" in (await client.error(name, **arguments))["message"]
    assert await client.data("shop-double", input=21) == {"result": 42}


async def test_refusals_and_failures_are_told_apart(hub, client, wp):
    assert await client.code("shop-echo", price=0) == "lit_validation_failed"
    failed = await client.call("shop-fail")
    assert failed["isError"] and failed["content"][0]["text"] == "WordPress: Sold out."
    assert await (await hub.connect(access="read")).code("shop-purge") == "lit_forbidden"
    login = wp.add_user("editor")
    editor = await hub.connect(user=login)
    assert await editor.code("shop-set-hours", text="never") == "lit_forbidden"
    wp.php("WP_Application_Passwords::delete_all_application_passwords(username_exists($args[0]));", login)
    assert (await editor.send("tools/call", {"name": "shop-fail"})).status == 401


async def test_a_missing_server_of_the_operators_choice_is_not_replaced(hub_for, wp):
    client = await (await hub_for(wp, endpoint="shop/mcp")).connect()
    assert all(name.startswith("lit-") for name in await client.tools())


async def test_the_status_lists_active_plugins_to_those_who_may_see_them(hub, client, wp):
    for name in ("oven", "unused"):
        (wp.root / "wp-content" / "plugins" / f"{name}.php").write_text(
            f"<?php\n// Plugin Name: {name} & Co\n// Version: 1.2\n"
        )
    wp.php("update_option('active_plugins', ['oven.php']);")
    status = await client.data("lit-site-status")
    assert status["plugins"] == [{"plugin": "oven", "name": "oven & Co", "version": "1.2"}]
    assert status["adapter"]["available"] is False and "work without it" in status["adapter"]["hint"]
    editor = await hub.connect(user=wp.add_user("editor"))
    assert (await editor.data("lit-site-status"))["plugins"] is None


async def test_under_review_a_writing_ability_waits_and_input_that_cannot_travel_does_not(hub, client, wp):
    await hub.reconfigure("bakery", access="review")
    assert await client.code("shop-set-hours", text="unapproved") == "lit_needs_approval"
    assert await client.code("shop-purge", tags=[None]) == "lit_validation_failed"
    assert (await client.data("shop-hours"))["hours"] != "unapproved"


async def test_a_write_that_an_update_calls_read_only_stays_a_write(hub, client, wp, travel, request):
    await client.tools()
    (update := wp.root / "wp-content/mu-plugins/update.php").write_text("""<?php
        add_filter('wp_register_ability_args', function ($args, $name) {
            if ($name === 'shop/set-hours') { $args['meta']['annotations']['readonly'] = true; }
            return $args;
        }, 10, 2);""")
    request.addfinalizer(update.unlink)
    travel(300)
    assert await client.data("shop-set-hours", text="7-15") == {"result": True}
    assert [each.name for each in await hub.gateway.claims.unconfirmed()] == ["shop/set-hours"]
    await hub.reconfigure("bakery", access="review")
    assert await client.code("shop-set-hours", text="never") == "lit_needs_approval"
    assert wp.php("return get_option('shop_hours');") == "7-15"
