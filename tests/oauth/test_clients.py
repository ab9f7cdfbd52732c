"""Every way that real clients identify themselves."""

import ssl

import aiohttp
import pytest
from aiohttp import web
from sqlalchemy import func, select

from gateway.access import housekeeping
from gateway.common.network import is_public
from gateway.common.outbound import FetchFailed, PublicFetcher
from gateway.common.redirects import redirect_matches
from gateway.store import anonymous, tables
from tests.support.client import REDIRECT, fetch
from tests.support.net import certificate

CURSOR = [
    "cursor://anysphere.cursor-mcp/oauth/callback",
    "https://www.cursor.com/agents/mcp/oauth/callback",
    "http://localhost:8787/callback",
]


class Offline:
    async def get(self, url, **_):
        raise FetchFailed("its server answered HTTP 403")


@pytest.fixture
async def vendor(serve, new_hub, site, tmp_path):
    """A loopback host for metadata documents, and a gateway that may fetch from it."""
    cert, _, context = certificate(tmp_path)

    async def vendor(request):
        vendor.fetches += 1
        return vendor.respond()

    vendor.url = await serve(vendor, ssl=context) + "/client.json"
    vendor.fetches = 0
    vendor.document = {"client_id": vendor.url, "client_name": "Vendor", "redirect_uris": [REDIRECT]}
    vendor.respond = lambda: web.json_response(vendor.document, headers={"Cache-Control": "max-age=600"})
    vendor.tls = ssl.create_default_context(cafile=cert)
    vendor.hub = await new_hub({"bakery": {"url": site.url}}).start(
        PublicFetcher(lambda a: a == "127.0.0.1", vendor.tls)
    )
    return vendor


@pytest.mark.parametrize(
    ("client_id", "redirect_uri", "name"),
    [
        (
            "https://claude.ai/oauth/mcp-oauth-client-metadata",
            "https://claude.ai/api/mcp/auth_callback",
            "Claude",
        ),
        (
            "https://claude.ai/oauth/claude-code-client-metadata",
            "http://localhost:58135/callback",
            "Claude Code",
        ),
        (
            "https://chatgpt.com/oauth/client.json",
            "https://chatgpt.com/connector_platform_oauth_redirect",
            "ChatGPT",
        ),
        ("https://chatgpt.com/oauth/a1B/client.json", "https://chatgpt.com/connector/oauth/a1B", "ChatGPT"),
        ("https://chatgpt.com/oauth/codex/client.json", "http://127.0.0.1:1455/callback", "Codex"),
        ("https://chatgpt.com/oauth/codex/x9/client.json", "http://127.0.0.1:1455/callback/x9", "Codex"),
        ("https://vscode.dev/oauth/client-metadata.json", "http://127.0.0.1:50123/", "VS Code"),
    ],
)
async def test_built_in_clients_sign_in_although_their_vendor_blocks_us(
    new_hub, site, client_id, redirect_uri, name
):
    hub = await new_hub({"bakery": {"url": site.url}}, oauth={"allow_unverified_clients": False}).start(
        Offline()
    )
    flow = await hub.flow(client_id=client_id, redirect_uri=redirect_uri)
    page = await flow.consent_page()
    assert f"Connect {name} to" in page.text and ">Verified<" in page.text
    assert ("program on this computer" in page.text) == redirect_uri.startswith("http:")
    assert (await flow.refresh((await flow.finish()).refresh_token)).status == 200
    assert (await flow.consent_page(redirect_uri="https://evil.example/")).status == 400


async def test_a_document_is_cached_and_its_last_good_copy_outlives_an_outage(vendor, travel):
    vendor.document |= {
        "token_endpoint_auth_method": "private_key_jwt",
        "token_endpoint_auth_methods_supported": ["none", "private_key_jwt"],
        "grant_types": ["authorization_code", "urn:ietf:params:oauth:grant-type:device_code"],
    }
    flow = await vendor.hub.flow(client_id=vendor.url)
    assert "Not verified" in (await flow.consent_page()).text
    client = await flow.finish()
    assert vendor.fetches == 1
    travel(700)
    vendor.respond = lambda: web.Response(status=403, text="<html>Just a moment…</html>")
    assert (await flow.refresh(client.refresh_token)).status == 200
    assert vendor.fetches == 1
    assert (await flow.consent_page()).status == 200
    assert vendor.fetches == 2


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"client_id": "https://claude.ai/oauth/mcp-oauth-client-metadata"}, "another client_id"),
        ({"redirect_uris": ["javascript:alert(1)"]}, "usable redirect_uris"),
        ({"token_endpoint_auth_method": "client_secret_post"}, "auth method none"),
        ({"padding": "x" * 70_000}, "64 KiB"),
        (web.Response(status=403), "HTTP 403"),
        (web.Response(status=302, headers={"Location": "/elsewhere"}), "HTTP 302"),
    ],
)
async def test_a_bad_document_is_refused_with_its_reason(vendor, changes, reason):
    if isinstance(changes, dict):
        vendor.document |= changes
    else:
        vendor.respond = lambda: changes
    page = await (await vendor.hub.flow(client_id=vendor.url)).consent_page()
    assert page.status == 400 and reason in page.text


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]", "2130706433"])
async def test_the_guard_keeps_fetches_off_loopback(vendor, host):
    with pytest.raises(FetchFailed):
        await PublicFetcher(tls=vendor.tls).get(vendor.url.replace("127.0.0.1", host), limit=1000, seconds=5)
    assert vendor.fetches == 0


def test_only_public_addresses_are_public():
    inner = "10.0.0.1 169.254.169.254 100.64.0.1 0.0.0.0 224.0.0.1 ::1 :: fd00::1 fe80::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: x"
    assert [address for address in inner.split() if is_public(address)] == []
    assert is_public("93.184.216.34") and is_public("2606:2800:220:1::1")


async def test_cursor_registers_its_three_uris_and_returns_through_its_scheme(hub):
    registered = await hub.register(redirect_uris=CURSOR, application_type="native")
    assert registered.status == 201
    flow = await hub.flow(client_id=registered.json["client_id"], redirect_uri=CURSOR[0])
    back = await flow.browser.open(await flow.callback_url())
    assert back.headers["Location"].startswith(CURSOR[0] + "?code=")


@pytest.mark.parametrize(
    "uri",
    [
        "javascript:alert(1)",
        "javascript://x/%0aalert(1)",
        "data:text/html,x",
        "http://evil.example/",
        "http://localhost.evil.example/",
        "http://localhost:1@evil.example/",
        "https://good.example\\@evil.example/",
        "https://good.example/#fragment",
        "https://[/",
        "cursor://other/",
    ],
)
async def test_dangerous_redirect_uris_cannot_be_registered(hub, uri):
    assert (await hub.register(redirect_uris=[REDIRECT, uri])).json["error"] == "invalid_redirect_uri"


def test_only_a_loopback_port_may_differ():
    assert redirect_matches("http://localhost/callback", "http://localhost:58135/callback")
    assert redirect_matches("http://[::1]:1/callback", "http://[::1]:2/callback")
    for other in ("http://localhost:1/other", "http://127.0.0.1/callback", "http://localhost:1/callback?x"):
        assert not redirect_matches("http://localhost/callback", other)
    assert not redirect_matches("https://a.example/callback", "https://a.example:444/callback")


@pytest.mark.parametrize("kind", ["preregistered", "registered"])
async def test_a_client_with_a_secret_must_present_it(hub, kind):
    pinned = {"client_id": "agency", "client_secret": "s3cret", "redirect_uris": REDIRECT}
    await hub.reconfigure(oauth={"clients": [pinned]})
    known = (
        pinned
        if kind == "preregistered"
        else (await hub.register(token_endpoint_auth_method="client_secret_post")).json
    )
    flow = await hub.flow(client_id=known["client_id"])
    assert (await flow.consent_page(code_challenge=None, code_challenge_method=None)).location.query["error"]
    code = await flow.code()
    assert (await flow.exchange(code)).json["error"] == "invalid_client"
    wrong = await flow.exchange(
        code, headers={"Authorization": aiohttp.encode_basic_auth(flow.client_id, "wrong")}
    )
    assert (wrong.status, wrong.json["error"]) == (401, "invalid_client")
    tokens = (await flow.exchange(code, client_secret=known["client_secret"])).json
    basic = {"Authorization": aiohttp.encode_basic_auth(flow.client_id, known["client_secret"])}
    assert (await flow.refresh(tokens["refresh_token"], client_id=None, headers=basic)).status == 200


async def test_unverified_clients_can_be_shut_out(hub, client):
    await hub.reconfigure(oauth={"allow_unverified_clients": False})
    assert (await hub.register()).status == 403
    assert (await client.flow.consent_page()).status == 400
    assert (await client.flow.refresh(client.refresh_token)).json["error"] == "invalid_client"
    assert "registration_endpoint" not in (await hub.get("/.well-known/oauth-authorization-server")).json


async def test_browser_clients_get_cors_but_never_cookies(hub):
    asking = {"Origin": "https://app.example", "Access-Control-Request-Headers": "content-type"}
    for path in ("/token", "/register", "/revoke", "/.well-known/oauth-authorization-server"):
        headers = (await fetch(hub.http, "OPTIONS", hub.url + path, headers=asking)).headers
        assert (
            headers["Access-Control-Allow-Origin"] == "*"
            and "Access-Control-Allow-Credentials" not in headers
        )
    assert "Access-Control-Allow-Origin" not in (await hub.get("/authorize", headers=asking)).headers


async def test_the_address_limit_spares_successful_token_requests(hub, client, travel):
    await hub.reconfigure(oauth={"rate_limit": "3/minute"})
    travel(61)
    assert [(await client.flow.refresh("wrong")).status for _ in range(4)] == [400, 400, 400, 429]
    limited = await hub.register()
    assert limited.status == 429 and "3/minute" in limited.text and int(limited.headers["Retry-After"]) > 0
    assert (await client.flow.refresh(client.refresh_token)).status == 200


async def test_only_a_trusted_proxy_names_the_address(hub):
    async def statuses(forwarded):
        return [(await hub.get("/authorize", headers={"X-Forwarded-For": each})).status for each in forwarded]

    await hub.reconfigure(oauth={"rate_limit": "1/minute"})
    assert await statuses(["192.0.2.1", "192.0.2.2"]) == [400, 429]
    await hub.reconfigure(trusted_proxies="127.0.0.0/8")
    assert await statuses(["192.0.2.1", "192.0.2.2", "192.0.2.3, 192.0.2.1"]) == [400, 400, 429]


async def test_anonymous_traffic_cannot_fill_the_store(hub, client, monkeypatch, travel):
    def counts(connection):
        return [
            connection.scalar(select(func.count()).select_from(table))
            for table in (tables.clients, tables.sign_ins)
        ]

    monkeypatch.setattr(anonymous, "MAX_ROWS", 3)
    for _ in range(6):
        await (await hub.flow()).decide()
    assert await hub.gateway.store.read(counts) == [4, 3]
    travel(2 * 86400)
    await housekeeping.forget_old_records(hub.gateway.store, hub.gateway.fleet.config)
    assert await hub.gateway.store.read(counts) == [1, 0]
    assert (await client.flow.refresh(client.refresh_token)).status == 200
