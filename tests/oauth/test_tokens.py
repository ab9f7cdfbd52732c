"""Codes, refresh, revocation and suspension."""

import asyncio
import base64
import json
from dataclasses import replace

import jwt
import pytest
from aiohttp import web

from gateway.store import passwords
from tests.support.client import fetch
from tests.support.net import until


@pytest.mark.parametrize(
    ("changes", "error"),
    [
        ({"code_verifier": "x" * 43}, "invalid_grant"),
        ({"code_verifier": None}, "invalid_request"),
        ({"redirect_uri": "http://127.0.0.1:7778/callback"}, "invalid_grant"),
        ({"client_id": "cli"}, "invalid_grant"),
        ({"client_id": "nobody"}, "invalid_client"),
        ({"resource": "https://elsewhere.example/mcp"}, "invalid_target"),
        ({"grant_type": "password"}, "unsupported_grant_type"),
        ({"client_assertion": "a.b.c"}, "invalid_client"),
    ],
)
async def test_a_code_needs_everything_it_was_bound_to(hub, changes, error):
    flow = await hub.flow()
    code = await flow.code()
    refused = await flow.exchange(code, **changes)
    assert (refused.status, refused.json["error"]) == (400, error)
    granted = await flow.exchange(code)
    assert (granted.status, granted.headers["Cache-Control"]) == (200, "no-store")


async def test_a_replayed_code_ends_the_grant_but_only_with_its_verifier(hub, site):
    flow = await hub.flow()
    client = await flow.redeem(code := await flow.code())
    await flow.exchange(code, code_verifier="x" * 43)
    assert await client.status() == 200
    assert (await flow.exchange(code)).status == 400
    assert await client.status() == 401
    assert site.passwords == []


async def test_a_used_refresh_token_repeats_its_successor_and_later_ends_the_grant(client, site, travel):
    flow = client.flow
    first = (await flow.refresh(client.refresh_token, scope="something else")).json
    assert first["refresh_token"] != client.refresh_token and first["scope"] == "mcp"
    travel(590)
    assert (await flow.refresh(client.refresh_token)).json["refresh_token"] == first["refresh_token"]
    travel(20)
    assert (await flow.refresh(client.refresh_token)).json["error"] == "invalid_grant"
    assert (await flow.refresh(first["refresh_token"])).json["error"] == "invalid_grant"
    assert await replace(client, token=first["access_token"]).status() == 401
    assert site.passwords == []


async def test_refreshing_keeps_a_grant_alive_and_idling_ends_it(client, site, travel):
    token = client.refresh_token
    for _ in range(2):
        travel(20 * 86400)
        token = (await client.flow.refresh(token)).json["refresh_token"]
    assert await client.status() == 401
    travel(31 * 86400)
    assert (await client.flow.refresh(token)).json["error"] == "invalid_grant"
    await until(lambda: not site.passwords)


async def test_configured_lifetimes_hold(new_hub, site, travel):
    lifetimes = {"access_ttl": "2m", "refresh_grace": "1m", "refresh_ttl": "1h"}
    hub = await new_hub({"bakery": {"url": site.url}}, oauth=lifetimes).start()
    idle, replayed = await hub.connect(), await hub.connect()
    assert (await replayed.flow.refresh(replayed.refresh_token)).json["expires_in"] == 120
    travel(70)
    assert (await replayed.flow.refresh(replayed.refresh_token)).json["error"] == "invalid_grant"
    assert await idle.status() == 200
    travel(70)
    assert await idle.status() == 401
    travel(3600)
    assert (await idle.flow.refresh(idle.refresh_token)).json["error"] == "invalid_grant"


async def test_another_client_can_neither_refresh_nor_revoke(hub, client):
    other = await hub.flow()
    assert (await other.refresh(client.refresh_token)).json["error"] == "invalid_grant"
    await other.post("revoke", token=client.refresh_token)
    assert await client.status() == 200


@pytest.mark.parametrize("which", ["token", "refresh_token"])
async def test_revoking_stops_the_grant_at_once_and_deletes_the_password(client, site, which):
    assert await client.status() == 200
    assert (await client.flow.post("revoke", token=getattr(client, which))).status == 200
    assert await client.status() == 401
    assert site.passwords == []
    assert (await client.flow.post("revoke", token="unknown")).status == 200


async def test_deletion_is_retried_until_the_site_is_back(client, site):
    site.fault = "maintenance"
    await client.flow.post("revoke", token=client.token)
    assert len(site.passwords) == 1
    site.fault = None
    await until(lambda: not site.passwords)


async def test_a_deletion_that_the_site_only_claims_is_noticed(hub, client, site):
    async def pretend(request, php):
        return web.json_response({"deleted": True}) if request.method == "DELETE" else await php()

    site.intercept = pretend
    await client.flow.post("revoke", token=client.token)
    (queued,) = await hub.gateway.store.read(passwords.queued)
    assert "still works" in queued.problem


async def test_a_refused_password_stays_queued_unless_a_sibling_proves_it_gone(hub, client, site):
    sibling = await hub.connect()
    site.passwords.clear()
    await sibling.flow.post("revoke", token=sibling.token)
    assert len(await hub.gateway.store.read(passwords.queued)) == 1
    await hub.connect()
    await client.flow.post("revoke", token=client.token)
    assert len(await hub.gateway.store.read(passwords.queued)) == 1


async def test_a_sites_401_suspends_the_grant_and_destroys_nothing(client, site):
    await client.data("lab-read")
    kept, site.passwords = site.passwords, []
    refused = await client.send("tools/call", {"name": "lab-read"})
    assert refused.status == 401 and 'error="invalid_token"' in refused.headers["WWW-Authenticate"]
    assert await client.status() == 401
    assert (await client.flow.refresh(client.refresh_token)).json["error"] == "invalid_grant"
    site.passwords = kept
    assert (await client.flow.refresh(client.refresh_token)).status == 200
    assert await client.status() == 200


async def test_one_revoked_password_does_not_sign_out_the_users_other_client(hub, client, site):
    other = await hub.connect()
    await client.data("lab-read")
    del site.passwords[0]
    assert (await client.send("tools/call", {"name": "lab-read"})).status == 401
    assert await other.data("lab-scalar")


async def test_a_site_that_is_down_signs_nobody_out(client, site):
    await site.server.close()
    assert (await client.flow.refresh(client.refresh_token)).status == 200
    assert await client.code("lab-read") == "lit_site_unavailable"


async def test_forged_tokens_are_refused(client):
    header, payload, signature = client.token.split(".")
    claims = jwt.decode(client.token, options={"verify_signature": False})
    longer = base64.urlsafe_b64encode(json.dumps(claims | {"exp": 2**40}).encode()).decode().rstrip("=")
    forged = [
        f"{header}.{longer}.{signature}",
        f"{header}.{payload}.",
        jwt.encode(claims, None, "none"),
        jwt.encode(claims, "x" * 32, "HS256", jwt.get_unverified_header(client.token)),
        client.refresh_token,
    ]
    assert await asyncio.gather(*(replace(client, token=token).status() for token in forged)) == [401] * 5
    assert (await fetch(client.http, "POST", f"{client.url}?access_token={client.token}")).status == 401


@pytest.mark.parametrize(
    "path", ["/sites/bakery/wp-json/wp/v2/users/me", "/wp-json/wp/v2/users/me", "/sites/bakery/mcp/x", "/"]
)
async def test_a_token_reaches_no_other_route(hub, client, site, path):
    site.seen.clear()
    assert (await hub.get(path, headers={"Authorization": f"Bearer {client.token}"})).status == 401
    assert (await hub.get(path)).status == 404
    assert site.seen == []


async def test_grants_survive_kill_and_no_secret_is_logged_or_stored(new_hub, site, tmp_path):
    hub = await new_hub({"bakery": {"url": site.url}}).spawn()
    flow = await hub.flow()
    callback = await flow.callback_url()
    code = (await flow.browser.open(callback)).location.query["code"]
    client = await flow.redeem(code)
    await flow.browser.open(callback.update_query(padding="x" * 9000))  # Too long for the HTTP parser.
    doomed = await hub.connect()
    site.fault = "maintenance"
    await doomed.flow.post("revoke", token=doomed.token)
    await hub.kill()
    site.fault = None
    await hub.spawn()
    assert await client.data("lab-scalar")
    successor = (await flow.refresh(client.refresh_token)).json["refresh_token"]
    await until(lambda: len(site.passwords) == 1)
    files = [hub.log, *(tmp_path / "data").iterdir()]
    written = b"".join(path.read_bytes() for path in files)
    for secret in (
        callback.query["password"],
        site.passwords[0].secret,
        code,
        client.token,
        client.refresh_token,
        successor,
    ):
        assert secret.encode() not in written
    assert b'"request_id"' in hub.log.read_bytes()
    assert {path.stat().st_mode & 0o777 for path in files[1:]} == {0o600}


async def test_a_looping_client_causes_few_failed_logins(client, site, travel):
    await client.data("lab-read")
    kept, site.passwords = site.passwords, []
    site.seen.clear()
    for _ in range(15):
        assert (await client.send("tools/call", {"name": "lab-read"})).status == 401
        assert (await client.flow.refresh(client.refresh_token)).status == 400
    assert sum("Authorization" in seen.headers for seen in site.seen) <= 7
    site.passwords = kept
    travel(60)
    assert await client.status() == 200


async def test_a_load_that_fails_on_one_grants_password_is_retried_with_the_next(hub, client, site):
    other = await hub.connect()
    await asyncio.gather(client.status(), other.status())
    del site.passwords[0]
    joined = asyncio.Event()

    async def hold(request, php):
        await joined.wait()
        return await php()

    site.intercept = hold
    site.seen.clear()
    doomed = asyncio.create_task(client.send("tools/call", {"name": "lab-scalar"}))
    await until(lambda: site.seen)
    asyncio.get_running_loop().call_later(0.2, joined.set)
    assert await other.data("lab-scalar")
    assert (await doomed).status == 401
