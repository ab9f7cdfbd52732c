"""The sidecar in front of real WordPress."""

import os
from dataclasses import replace

import aiohttp
import pytest
from yarl import URL

from tests.support import gigabyte
from tests.support.chromium import log_in
from tests.support.client import fetch
from tests.support.net import free_port, raw_request

ME, ADAPTER, OTHER_PLUGIN = "wp/v2/users/me", "mcp/some-server", "jwt-auth/v1/whoami"
SPELLINGS = {
    "pretty": lambda route: f"/wp-json/{route}",
    "final slash": lambda route: f"/wp-json/{route}/",
    "query": lambda route: f"/?rest_route=/{route}",
    "index.php query": lambda route: f"/index.php?rest_route=/{route}",
    "path info": lambda route: f"/index.php/wp-json/{route}",
    "unescaped dot": lambda route: f"/indexXphp/wp-json/{route}",
    "capitals": lambda route: f"/wp-json/{route.upper()}",
    "doubled slashes": lambda route: f"//wp-json/{route}",
    "encoded prefix": lambda route: f"/wp-%6Ason/{route}",
    "encoded route": lambda route: "/?rest_route=" + "".join(f"%{byte:02x}" for byte in f"/{route}".encode()),
    "encoded key": lambda route: f"/?%72est_route=/{route}",
    "dot for underscore": lambda route: f"/?rest.route=/{route}",
    "space for underscore": lambda route: f"/?+rest+route=/{route}",
    "bracket for underscore": lambda route: f"/?rest[route=/{route}",
    "NUL in key": lambda route: f"/?rest_route%00x=/{route}",
    "final newline": lambda route: f"/?rest_route=/{route}%0a",
    "last value wins": lambda route: f"/?rest_route=/{OTHER_PLUGIN}&rest_route=/{route}",
    "query over path": lambda route: f"/wp-json/{OTHER_PLUGIN}?rest_route=/{route}",
    "on any page": lambda route: f"/some/page/?rest_route=/{route}",
}


@pytest.fixture
async def hub(new_hub, wp):
    port = free_port()
    sidecar = {"upstream": wp.url, "allow_bearer": ["jwt-auth/v1"]}
    site = {"url": f"http://localhost:{port}", "sidecar": sidecar, "role_ttl": 0}
    hub = await new_hub({"bakery": site}, port=port).start()
    hub.origin = site["url"]
    hub.own_connector = f"{hub.origin}/wp-json/mcp/mcp-oauth-server"
    return hub


def own_flow(hub, **options):
    return hub.flow(issuer=f"{hub.origin}/oauth", resource=hub.own_connector, **options)


def head(hub, target, *headers, method="GET"):
    return "\r\n".join([f"{method} {target} HTTP/1.1", f"Host: localhost:{hub.port}", *headers])


async def test_wp_admin_a_50_mb_upload_and_a_sign_in_all_pass_through(hub, wp, page, client_home, tmp_path):
    (file := tmp_path / "large.txt").write_bytes(os.urandom(25 * 2**20).hex().encode())
    await page.goto(f"{hub.origin}/wp-admin/media-new.php?browser-uploader")
    await log_in(page, "admin")
    await page.set_input_files("#async-upload", file)
    await page.click("#html-upload")
    await page.wait_for_url("**/upload.php*")
    (stored,) = (wp.root / "wp-content" / "uploads").rglob("large.txt")
    assert stored.read_bytes() == file.read_bytes()

    flow = await own_flow(hub, redirect_uri=client_home)
    await page.goto(str(flow.url()))
    await page.click("text=Continue to WordPress")
    await page.click("#approve")
    await page.wait_for_url(f"{client_home}?*")
    assert URL(page.url).query["iss"] == hub.origin
    assert (await (await flow.redeem(URL(page.url).query["code"])).data("lit-site-status"))["site"][
        "url"
    ] == hub.origin


async def test_smoke(hub, wp):
    for suffix in ("", "/", "/wp-json/mcp/mcp-oauth-server"):
        resource = (
            await fetch(hub.http, "GET", f"{hub.origin}/.well-known/oauth-protected-resource{suffix}")
        ).json
        assert (resource["resource"], resource["authorization_servers"]) == (hub.own_connector, [hub.origin])
        server = (
            await fetch(hub.http, "GET", f"{hub.origin}/.well-known/oauth-authorization-server{suffix}")
        ).json
        assert (server["token_endpoint"], server["client_id_metadata_document_supported"]) == (
            f"{hub.origin}/oauth/token",
            True,
        )
    challenge = await fetch(hub.http, "POST", hub.own_connector)
    assert challenge.status == 401 and challenge.headers["WWW-Authenticate"].startswith(
        "Bearer resource_metadata="
    )

    client = await (await own_flow(hub)).finish(admin := wp.add_user("administrator"))
    assert "lit-guide" in (await client.result("initialize"))["instructions"]
    assert {"lit-guide", "lit-site-status"} <= (await client.tools()).keys()
    assert (await client.call("lit-site-status"))["isError"] is False
    for route in (ME, OTHER_PLUGIN):
        refused = await fetch(
            hub.http,
            "GET",
            f"{hub.origin}/wp-json/{route}",
            headers={"Authorization": f"Bearer {client.token}"},
        )
        assert (refused.status, refused.json["data"]) == (401, {"status": 401})
    assert await replace(client, url=hub.connector()).status() == 401
    wp.set_role(admin, "subscriber")
    assert await client.code("lit-site-status") == "lit_forbidden"


@pytest.mark.parametrize("spelling", SPELLINGS)
async def test_a_spelling_that_reaches_rest_directly_is_blocked(hub, wp, spelling):
    for route, header, proof, status in [
        (ME, ["Authorization: Bearer foreign"], b"rest_not_logged_in", 401),
        (ADAPTER, [], b'"reached":"mcp"', 403),
    ]:
        request = head(hub, SPELLINGS[spelling](route), *header)
        assert proof in (await raw_request(wp.port, request))[1]
        seen = wp.requests_seen()
        assert (await raw_request(hub.port, request))[0] == status
        assert wp.requests_seen() == seen


@pytest.mark.parametrize(
    "headers",
    [
        ["authorization: bEaReR x"],
        ["Authorization: Bearer\tx"],
        ["Authorization: Basic eDp5", "Authorization: Bearer x"],
        ["Authorization: Basic eDp5, Bearer x"],
        ["X-Authorization: Bearer x"],
        ["Redirect_Http_Authorization: Bearer x"],
    ],
)
async def test_every_spelling_of_the_header_is_blocked(hub, wp, headers):
    seen = wp.requests_seen()
    assert (await raw_request(hub.port, head(hub, f"/wp-json/{ME}", *headers)))[0] in (400, 401)
    assert wp.requests_seen() == seen


@pytest.mark.parametrize(
    "kind", ["application/x-www-form-urlencoded", "application/x-www-form-urlencoded,application/json"]
)
async def test_a_form_body_cannot_redirect_an_allowed_route(hub, wp, kind):
    body = f"rest_route=/{ME}".encode()
    headers = ("Authorization: Bearer x", f"Content-Type: {kind}", f"Content-Length: {len(body)}")
    request = head(hub, f"/wp-json/{OTHER_PLUGIN}", *headers, method="POST")
    assert b'"reached"' not in (await raw_request(wp.port, request, body))[1]
    assert b"not accepted on this route" in (await raw_request(hub.port, request, body))[1]


async def test_other_plugins_tokens_and_basic_authentication_pass(hub, wp):
    for path in (f"/wp-json/{OTHER_PLUGIN}", f"/?rest_route=/{OTHER_PLUGIN}"):
        reply = await fetch(
            hub.http, "POST", hub.origin + path, headers={"Authorization": "Bearer theirs"}, json={}
        )
        assert reply.json == {"reached": "jwt-auth/v1", "header": "Bearer theirs"}
    for path in (
        "/wp-json/jwt-auth/v1/../../wp/v2/users/me",
        "/wp-json/jwt-auth/v10/x",
        "/wp-json/jwt-auth/v1/%2e%2e/x",
    ):
        assert (await raw_request(hub.port, head(hub, path, "Authorization: Bearer theirs")))[0] == 401
    basic = {"Authorization": aiohttp.encode_basic_auth("admin", wp.add_password("admin"))}
    assert (await fetch(hub.http, "GET", f"{hub.origin}/wp-json/{ME}", headers=basic)).json["id"] == 1


async def test_a_gigabyte_passes_to_and_from_wordpress(new_hub, wp, http):
    port = free_port()
    origin = f"http://localhost:{port}"
    hub = await new_hub({"bakery": {"url": origin, "sidecar": {"upstream": wp.url}}}, port=port).spawn()
    # PUT, since PHP holds a POST to post_max_size.
    await gigabyte.assert_passes_each_way(hub, http, f"{origin}/?gigabyte", "PUT")
