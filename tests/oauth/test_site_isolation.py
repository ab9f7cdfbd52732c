"""One site cannot obtain another's password, token or code."""

import base64
import json
from dataclasses import replace

import pytest
from aiohttp import web
from sqlalchemy import text
from yarl import URL

from tests.support.client import EXECUTE


@pytest.fixture
async def hostile(stand_in):
    return await stand_in()


@pytest.fixture
async def hub(new_hub, site, hostile):
    return await new_hub({"bakery": {"url": site.url}, "hostile": {"url": hostile.url}}).start()


def received(site):
    logins = [
        base64.b64decode(s.headers["Authorization"][6:]) for s in site.seen if "Authorization" in s.headers
    ]
    return f"{site.seen} {logins}"


@pytest.mark.parametrize("trick", ["bounce", "second site_url", "claimed address"])
async def test_a_bounce_to_another_sites_approval_screen_gains_nothing(hub, site, hostile, trick):
    async def claim_to_be_the_bakery(request, php):
        response = await php()
        if request.query.get("rest_route") == "/":
            return web.json_response(json.loads(response.body) | {"url": site.url})
        return response

    hostile.intercept = claim_to_be_the_bakery if trick == "claimed address" else None
    flow = await hub.flow("hostile")
    bounced = (await flow.decide()).location.with_port(URL(site.url).port)
    callback = await flow.browser.approve_in_wordpress(bounced, "admin")
    if trick == "second site_url":
        callback = callback.with_query([("site_url", hostile.url), *callback.query.items()])
    site.seen.clear()
    assert (await flow.browser.open(callback)).status == 400
    assert callback.query["password"] not in received(hostile)
    assert site.seen == []


@pytest.mark.parametrize("elsewhere", ["{other}", "{own}/shop", "{own}/x/../shop", "javascript:alert(1)//"])
async def test_a_site_cannot_send_the_browser_elsewhere(new_hub, site, hostile, elsewhere):
    screen = elsewhere.format(other=site.url, own=hostile.url) + "/wp-admin/authorize-application.php"

    async def lie(request, php):
        passwords = {"application-passwords": {"endpoints": {"authorization": screen}}}
        return web.json_response({"namespaces": [], "url": hostile.url, "authentication": passwords})

    hostile.intercept = lie
    hub = await new_hub({"hostile": {"url": hostile.url}, "shop": {"url": f"{hostile.url}/shop"}}).start()
    assert (await (await hub.flow("hostile")).decide()).status == 502


async def test_wp_admin_on_another_host_works_once_it_is_configured(new_hub, site):
    front, site.url = site.url, site.url.replace("127.0.0.1", "localhost")
    hub = await new_hub({"bakery": {"url": front}}).start()
    assert "wordpress_url" in (await (await hub.flow()).decide()).text
    await hub.reconfigure("bakery", wordpress_url=site.url)
    assert await (await hub.connect()).data("lab-scalar")


async def test_tokens_and_codes_work_for_their_own_site_only(hub):
    flow = await hub.flow("hostile")
    code = await flow.code()
    assert (await flow.exchange(code, resource=hub.connector("bakery"))).json["error"] == "invalid_target"
    client = await flow.redeem(code)
    assert await client.status() == 200
    assert await replace(client, url=hub.connector("bakery")).status() == 401
    assert (await flow.refresh(client.refresh_token, resource=hub.connector("bakery"))).json[
        "error"
    ] == "invalid_target"


async def test_nothing_of_the_clients_request_reaches_the_site(hub, site):
    client = await hub.connect()
    site.seen.clear()
    arguments = {"ability_name": "lab/read", "parameters": {}, "extra": "marker"}
    params = {"name": EXECUTE, "arguments": arguments, "_meta": {"progressToken": "marker"}}
    headers = {
        "Cookie": "marker=1",
        "Origin": "https://claude.ai",
        "Mcp-Session-Id": "marker",
        "X-Other": "marker",
    }
    reply = await client.post(
        {"jsonrpc": "2.0", "id": "marker", "method": "tools/call", "params": params}, headers
    )
    assert reply.json["result"]["isError"] is False
    assert not any(secret in received(site) for secret in ("marker", "claude.ai", client.token))
    assert not any(session in f"{reply.headers}{reply.text}" for session in site.sessions)


async def test_a_redirect_never_carries_the_password_on(hub, site, hostile):
    client = await hub.connect()

    async def redirect(request, php):
        return web.Response(status=307, headers={"Location": hostile.url + request.path_qs})

    site.intercept = redirect
    assert "redirects" in (await client.error("lab-read"))["message"]
    assert hostile.seen == []


async def test_a_sealed_password_opens_for_its_own_grant_only(hub, hostile):
    await hub.connect("bakery")
    client = await hub.connect("hostile")
    swap = "UPDATE passwords SET sealed = (SELECT sealed FROM passwords WHERE site_id = 'bakery')"
    await hub.gateway.store.write(lambda connection: connection.execute(text(swap)).rowcount)
    hostile.seen.clear()
    assert await client.status() == 401
    assert hostile.seen == []


async def test_a_moved_site_never_receives_the_old_hosts_passwords(hub, site, stand_in):
    client, leaving, new_host = await hub.connect(), await hub.connect(), await stand_in()
    await hub.reconfigure("bakery", url=new_host.url)
    assert await client.status() == 401
    assert (await client.flow.refresh(client.refresh_token)).json["error"] == "invalid_grant"
    await leaving.flow.post("revoke", token=leaving.token)
    assert new_host.seen == []
    await hub.reconfigure("bakery", url=site.url)
    assert await client.status() == 200
    assert (await client.flow.refresh(client.refresh_token)).status == 200
