"""What crosses the proxy, seen from both sides."""

import asyncio
import gzip

import aiohttp
import pytest
from aiohttp import web

from gateway.sidecar import guard
from tests.support import gigabyte
from tests.support.client import fetch
from tests.support.front import front
from tests.support.net import certificate, free_port, raw_request


@pytest.fixture
def sidecar(new_hub):
    def configure(upstream, url=None, **settings):
        port = free_port()
        site = {"url": url or f"http://localhost:{port}", "sidecar": {"upstream": upstream}}
        hub = new_hub({"bakery": site}, port=port, **settings)
        hub.origin = site["url"]
        return hub

    return configure


@pytest.fixture
async def wire():
    """An upstream that keeps the bytes it gets and answers with the bytes it is given."""

    async def wire(reader, writer):
        wire.got = await reader.readuntil(b"\r\n\r\n")
        writer.write(wire.answer)
        writer.close()

    wire.answer = b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
    async with await asyncio.start_server(wire, "127.0.0.1", 0) as server:
        wire.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        yield wire


def ask(hub, target="/", *headers, method="GET", body=b""):
    return raw_request(
        hub.port, "\r\n".join([f"{method} {target} HTTP/1.1", f"Host: localhost:{hub.port}", *headers]), body
    )


@pytest.mark.parametrize(
    "target",
    [
        "/a%2fb/../c//d%zz?x=%41+b&x&y[]=|",
        "/?",
        "//twice",
        "/.well-known/acme-challenge/t",
        "/oauth/other",
        "/healthz",
        "/sites/bakery/mcp",
        "/about-mcp/",
        "/caf%C3%A9",
    ],
)
async def test_path_and_query_bytes_are_untouched(sidecar, wire, target):
    assert (await ask(await sidecar(wire.url).start(), target))[0] == 200
    assert wire.got.startswith(f"GET {target} HTTP/1.1\r\n".encode("latin-1"))


async def test_bytes_that_are_not_utf_8_do_not_break_a_page(sidecar, wire):
    wire.answer = b'HTTP/1.1 200 OK\r\nContent-Disposition: attachment; filename="Br\xf6t.pdf"\r\nContent-Length: 2\r\n\r\nok'
    status, reply = await ask(await sidecar(wire.url).start(), "/", "Cookie: name=J\xf6rg")
    assert status == 200 and b'filename="Br%F6t.pdf"' in reply
    assert b"name=J%F6rg" in wire.got


async def test_request_headers(sidecar, wire):
    hub = await sidecar(wire.url).start()
    sent = [
        "Connection: X-Hop",
        "X-Hop: 1",
        "TE: trailers",
        "Cookie: a=1; lit_gateway_consent=x; b=2",
        "Range: bytes=0-1",
    ]
    sent += [
        "X-Forwarded-For: 192.0.2.1",
        "X-Forwarded-Proto: https",
        "X_Forwarded_For: 192.0.2.2",
        "Forwarded: for=x",
    ]

    async def received():
        await ask(hub, "/", *sent)
        return set(wire.got.decode().strip().split("\r\n")[1:])

    host = f"localhost:{hub.port}"
    always = {f"Host: {host}", f"X-Forwarded-Host: {host}", "Cookie: a=1; b=2", "Range: bytes=0-1"}
    assert await received() == always | {"X-Forwarded-For: 127.0.0.1", "X-Forwarded-Proto: http"}
    await hub.reconfigure(trusted_proxies=["127.0.0.1"])
    assert await received() == always | {
        "X-Forwarded-For: 192.0.2.1, 127.0.0.1",
        "X-Forwarded-Proto: https",
        "Forwarded: for=x",
    }


@pytest.mark.parametrize("status", [b"200 OK", b"206 Partial Content", b"302 Found"])
async def test_response_headers_and_compressed_bytes(sidecar, wire, status):
    body = gzip.compress(b"page")
    kept = [
        b"Set-Cookie: a=1",
        b"Set-Cookie: b=2; HttpOnly",
        b"Content-Encoding: gzip",
        b"Location: /x",
        b"Content-Length: %d" % len(body),
    ]
    dropped = [b"Keep-Alive: timeout=5", b"Set-Cookie: lit_gateway_consent=planted"]
    wire.answer = b"\r\n".join([b"HTTP/1.1 " + status, b"Connection: close", *kept, *dropped, b"", body])
    hub = await sidecar(wire.url).start()
    for method, expected in (("GET", body), ("HEAD", b"")):
        if method == "HEAD":
            wire.answer = wire.answer.removesuffix(body)
        head, _, received = (await ask(hub, method=method))[1].partition(b"\r\n\r\n")
        lines = head.split(b"\r\n")
        assert (lines[0], received) == (b"HTTP/1.1 " + status, expected)
        assert set(kept) <= set(lines) and not set(dropped) & set(lines)


async def test_a_compressed_upload_stays_compressed(sidecar, http):
    body = gzip.compress(b"upload")

    async def echo(request):
        return web.Response(text=(await request.read()).hex())

    runner = web.ServerRunner(web.Server(echo, auto_decompress=False))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    hub = await sidecar(f"127.0.0.1:{runner.addresses[0][1]}").start()
    reply = await fetch(
        http, "POST", hub.origin, data=body, headers={"Content-Encoding": "gzip"}, expect100=True
    )
    await runner.cleanup()
    assert reply.text == body.hex()


async def test_a_cut_off_body_is_not_passed_as_whole(sidecar, wire, http):
    wire.answer = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n"
    hub = await sidecar(wire.url).start()
    with pytest.raises(aiohttp.ClientPayloadError):
        await fetch(http, "GET", hub.origin)


async def test_a_gigabyte_passes_each_way_in_constant_memory(sidecar, serve, http):
    async def upstream(request):
        if request.method == "POST":
            return web.Response(text=await gigabyte.checksum(request.content))
        response = web.StreamResponse()
        await response.prepare(request)
        async for chunk in gigabyte.chunks():
            await response.write(chunk)
        return response

    hub = await sidecar(await serve(upstream)).spawn()
    await gigabyte.assert_passes_each_way(hub, http, hub.origin, "POST")


async def test_the_site_stays_up_without_the_database_or_when_disabled(sidecar, wire):
    hub = await sidecar(wire.url, database_url=f"postgresql://lit@127.0.0.1:{free_port()}/down").start()
    assert (await ask(hub))[0] == 200
    assert (await ask(hub, "/", "Authorization: Bearer x"))[0] == 401
    assert (await ask(hub, "/oauth/authorize?client_id=x"))[0] == (await hub.get("/readyz")).status == 503
    assert (await hub.get("/healthz")).status == 200
    await hub.reconfigure("bakery", enabled=False)
    assert [(await ask(hub, path))[0] for path in ("/", "/wp-json/mcp/mcp-oauth-server")] == [200, 404]


async def test_a_sidecars_issuer_signs_in_to_its_own_site_only(sidecar, site, stand_in):
    hub = sidecar(site.url)
    hub.settings["sites"]["choir"] = {"url": (await stand_in()).url}
    site.url = hub.origin
    await hub.start()
    issuer, connector = f"{hub.origin}/oauth", f"{hub.origin}/wp-json/mcp/mcp-oauth-server"
    stray = await hub.flow("choir", issuer=issuer)
    assert (await stray.consent_page()).location.query["error"] == "invalid_target"

    flow = await hub.flow(issuer=issuer, resource=connector)
    client = await flow.finish()
    site.seen.clear()
    assert await client.data("lab-scalar")
    assert {(seen.headers["Host"], seen.headers["X-Forwarded-Proto"]) for seen in site.seen} == {
        (f"localhost:{hub.port}", "http")
    }

    callback = await flow.callback_url()
    cookies = "; ".join(f"{cookie.key}={cookie.value}" for cookie in flow.browser.http.cookie_jar)
    assert (
        await hub.get(f"/callback?{callback.raw_query_string}", headers={"Cookie": cookies})
    ).status == 400
    code = (await flow.browser.open(callback)).location.query["code"]
    flow.issuer = hub.url
    assert (
        (await flow.exchange(code)).json["error"]
        == (await flow.refresh(client.refresh_token)).json["error"]
        == "invalid_grant"
    )


def test_a_custom_endpoint_is_closed_and_ordinary_pages_are_not():
    for target in (
        "/wp-json/shop/agent",
        "/blog/wp-json/Shop/Agent/",
        "/api/shop/agent",
        "/x/../wp-json//shop/%2561gent",
        "/wp-json/x/../mcp",
    ):
        assert guard.reaches_adapter(target, "shop/agent"), target
    for target in (
        "/wp-json/shop/agents",
        "/mcp/",
        "/blog/mcp/intro",
        "/?s=/mcp/x",
        "/wp-json/wp/v2/posts?search=mcp",
    ):
        assert not guard.reaches_adapter(target, "shop/agent"), target


@pytest.mark.parametrize("server", ["nginx", "caddy"])
async def test_the_documented_front_proxy_works(sidecar, wire, http, tmp_path, server):
    port, (cert, key, _) = free_port(), certificate(tmp_path)
    hub = await sidecar(wire.url, f"https://localhost:{port}", trusted_proxies=["127.0.0.1"]).start()
    with front(server, tmp_path / "front", port, hub.port, cert, key) as log:
        assert (await fetch(http, "GET", f"{hub.origin}/page", ssl=False)).status == 200
        assert (
            await fetch(http, "GET", f"{hub.origin}/oauth/callback?password=travelled", ssl=False)
        ).status == 400
        assert (
            await fetch(http, "POST", f"{hub.origin}/wp-json/mcp/mcp-oauth-server", ssl=False)
        ).status == 401
    assert b"X-Forwarded-Proto: https" in wire.got and "travelled" not in log.read_text()


async def test_a_delete_whose_answer_is_lost_is_not_sent_again(sidecar, serve, http):
    deletes = []

    async def drop_deletes(request):
        if request.method == "DELETE":
            deletes.append(request.path)
            request.transport.close()
        return web.Response()

    hub = await sidecar(await serve(drop_deletes)).start()
    await fetch(http, "GET", hub.origin)
    assert (await fetch(http, "DELETE", f"{hub.origin}/once")).status == 502
    assert deletes == ["/once"]


def test_a_target_with_absurdly_many_readings_is_refused_unread():
    assert guard.reaches_adapter("".join(f"/wp-json/{number}" for number in range(500)), "mcp/server")


async def test_the_scheme_reaches_the_site_once_however_an_operator_spells_its_header(sidecar, site):
    hub = sidecar(site.url)
    hub.settings["sites"]["bakery"]["headers"] = {"x-forwarded-proto": "http"}
    site.url = hub.origin
    hub.write()
    client = await (await hub.start()).connect()
    schemes = set()

    async def note(request, php):
        schemes.add(tuple(request.headers.getall("X-Forwarded-Proto")))
        return await php()

    site.intercept = note
    assert await client.data("lab-scalar")
    assert schemes == {("http",)}
