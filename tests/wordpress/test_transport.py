"""HTTP as servers really speak it, byte by byte."""

import asyncio
import contextlib
import gzip
import re

import pytest
import uvloop

from gateway.config.models import SiteConfig
from gateway.wordpress.failures import SiteError
from gateway.wordpress.site import Site
from gateway.wordpress.timeouts import within
from gateway.wordpress.transport import new_session
from tests.support.net import certificate, until

OK = b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nbread"
PACKED = gzip.compress(b"bread")
CLOSE, STALL = b"close", b"stall"


def with_header(line):
    return OK.replace(b"\r\n", b"\r\n" + line + b"\r\n", 1)


class ScriptedServer:
    """Answers each request with the next reply. One that ends in CLOSE closes; in STALL, stops reading."""

    def __init__(self, replies):
        self.replies, self.heads, self.connections = list(replies), [], []
        self.hung_up = False

    async def talk(self, reader, writer):
        self.connections.append(writer)
        with contextlib.suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                self.heads.append(head := (await reader.readuntil(b"\r\n\r\n")).decode())
                reply = self.replies.pop(0)
                if reply.endswith(STALL):
                    writer.write(reply.removesuffix(STALL))
                    return
                await reader.readexactly(int((re.findall(r"Content-Length: (\d+)", head) or [0])[0]))
                writer.write(reply.removesuffix(CLOSE))
                if reply.endswith(CLOSE):
                    writer.close()
                    return
        self.hung_up = True

    async def send(self, method="POST", path="/", headers=(), body=b""):
        return await self.site.send(method, path, dict(headers), body, effect=True)


@pytest.fixture
def scripted(stack):
    async def start(*replies, scheme="http", **settings):
        server = ScriptedServer(replies)
        listener = await asyncio.start_server(server.talk, "127.0.0.1", 0)
        stack.callback(lambda: [each.close() for each in (listener, *server.connections)])
        server.host = f"127.0.0.1:{listener.sockets[0].getsockname()[1]}"
        config = SiteConfig(url=f"{scheme}://{server.host}/blog", **settings)
        server.site = Site("bakery", config, await stack.enter_async_context(new_session()))
        return server

    return start


@pytest.mark.parametrize(
    ("reply", "connections"),
    [
        (OK, 1),
        (b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n" + OK, 1),
        (b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nbr\r\n3\r\nead\r\n0\r\n\r\n", 1),
        (
            b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: %d\r\n\r\n%s"
            % (len(PACKED), PACKED),
            1,
        ),
        (b"HTTP/1.0 200 OK\r\n\r\nbread" + CLOSE, 2),
        (OK.replace(b"\r\n", b"\r\nConnection: close\r\n", 1), 2),
        (OK + OK.replace(b"bread", b"stray"), 2),
        (with_header(b"Content-Security-Policy: " + b"x" * 12_000), 1),
        (with_header(b"\r\n".join(b"Set-Cookie: c%d=1" % n for n in range(130))), 1),
    ],
    ids=[
        "length",
        "interim",
        "chunked",
        "gzip",
        "until closed",
        "asks to close",
        "one reply too many",
        "long header",
        "many headers",
    ],
)
async def test_a_reply_is_read_and_only_a_clean_connection_is_used_again(scripted, reply, connections):
    server = await scripted(reply, OK)
    assert [(await server.send()).body for _ in range(2)] == [b"bread", b"bread"]
    assert len(server.connections) == connections


async def test_the_request_as_sent(scripted):
    server = await scripted(
        OK.replace(b"\r\n", b"\r\nSet-Cookie: a=1\r\n", 1), OK, headers={"user-agent": "pass"}
    )
    await server.send(headers={"Authorization": "Basic first"}, body="é".encode())
    await server.send("GET", "/?a=%2F")
    assert "Content-Length: 2\r\n" in server.heads[0]
    assert server.heads[1].lower().split("\r\n") == [
        "get /blog/?a=%2f http/1.1",
        f"host: {server.host}",
        "user-agent: pass",
        "accept: */*",
        "accept-encoding: gzip, deflate",
        "",
        "",
    ]


@pytest.mark.parametrize("name", ["Cache-Control", "X-TEC-EEA", "X-Any-Other"])
async def test_a_header_that_the_operator_also_sets_is_sent_once(scripted, name):
    server = await scripted(OK, headers={name.lower(): "the operator's"})
    await server.send(headers={name: "ours"})
    assert re.findall(rf"(?i)\n{name}: (.*)\r", server.heads[0]) == ["ours"]


@pytest.mark.parametrize("request_", [{"path": "/\r\nX: 1"}, {"headers": {"A": "1\r\nX: 1"}}])
async def test_a_line_break_is_never_sent(scripted, request_):
    server = await scripted(OK)
    with pytest.raises(ValueError, match="control character"):
        await server.send(**request_)
    assert server.heads == []


@pytest.mark.parametrize(("method", "times"), [("GET", 2), ("POST", 1), ("PUT", 1), ("DELETE", 1)])
async def test_after_a_dropped_connection_only_a_get_is_sent_again_and_only_once(scripted, method, times):
    server = await scripted(CLOSE, CLOSE, OK)
    with pytest.raises(SiteError, match="closed the connection"):
        await server.send(method)
    assert len(server.heads) == times


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (b"Fatal error\r\n\r\n", "malformed"),
        (OK[:-2] + CLOSE, "reset"),
        (b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nbr\r\n" + CLOSE, "reset"),
        (with_header(b"Content-Encoding: gzip"), "malformed"),
        (with_header(b"X: " + b"x" * 100_000), "malformed"),
        (
            b"HTTP/1.1 101 Switching Protocols\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n",
            "malformed",
        ),
    ],
    ids=["not HTTP", "short", "unfinished chunks", "not gzip", "endless header", "upgrade"],
)
async def test_a_broken_reply_leaves_the_outcome_unknown_and_the_next_call_whole(scripted, reply, cause):
    server = await scripted(reply, OK)
    with pytest.raises(SiteError) as failure:
        await server.send()
    assert (failure.value.cause, failure.value.code) == (cause, "lit_outcome_unknown")
    assert (await server.send()).body == b"bread"


@pytest.mark.parametrize("size", [200_000, 30_000_000])
async def test_an_upload_that_is_refused_unread_gives_the_refusal(scripted, size):
    server = await scripted(b"HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n" + STALL, OK)
    assert (await server.send(body=bytes(size))).status == 413
    assert (await server.send()).body == b"bread"
    assert len(server.connections) == 2


@pytest.mark.parametrize("sent_so_far", [b"", OK[:-2]])
async def test_a_late_reply_never_answers_the_next_call(scripted, sent_so_far):
    server = await scripted(sent_so_far + STALL, OK.replace(b"bread", b"fresh"))
    call = asyncio.create_task(server.send())
    await until(lambda: server.heads)
    call.cancel()
    await asyncio.wait([call])
    server.connections[0].write(OK.removeprefix(sent_so_far))
    assert (await server.send()).body == b"fresh"


async def test_an_idle_connection_that_speaks_is_closed(scripted):
    server = await scripted(OK, OK)
    await server.send()
    server.connections[0].write(OK.replace(b"bread", b"stray"))
    await until(lambda: server.hung_up)
    assert (await server.send()).body == b"bread"


@pytest.mark.parametrize("run", [asyncio.run, uvloop.run], ids=["asyncio", "uvloop"])
def test_a_tls_connection_is_reused_until_it_speaks_while_idle(run, tmp_path):
    """The pool swaps a connection's protocol, and each event loop has its own code for that under TLS."""
    cert, _, tls = certificate(tmp_path)
    server = ScriptedServer([OK] * 3)

    async def three_calls():
        async with (
            await asyncio.start_server(server.talk, "127.0.0.1", 0, ssl=tls) as listener,
            new_session() as http,
        ):
            url = f"https://127.0.0.1:{listener.sockets[0].getsockname()[1]}"
            server.site = Site("bakery", SiteConfig(url=url, ca_bundle=str(cert)), http)
            replies = [await server.send(), await server.send()]
            server.connections[0].write(OK.replace(b"bread", b"stray"))
            await until(lambda: server.hung_up)
            replies.append(await server.send())
            for each in server.connections:
                each.close()
        return [reply.body for reply in replies]

    assert run(three_calls()) == [b"bread"] * 3
    assert len(server.connections) == 2


async def test_a_stray_reply_that_comes_with_the_end_of_a_body_never_answers_the_next_call(scripted):
    server = await scripted(OK[:-2], OK.replace(b"bread", b"fresh"))
    call = asyncio.create_task(server.send())
    await until(lambda: server.heads)
    await asyncio.sleep(0.05)  # The call has the head by then, and waits for the rest of the body.
    server.connections[0].write(OK[-2:] + OK.replace(b"bread", b"stray"))
    assert (await call).body == b"bread"
    assert (await server.send()).body == b"fresh"


async def test_a_write_is_not_sent_again_when_a_reused_connection_drops(scripted):
    server = await scripted(OK, CLOSE, OK)
    await server.send("GET")
    with pytest.raises(SiteError) as failure:
        await server.send("DELETE")
    assert (failure.value.code, len(server.heads), len(server.connections)) == ("lit_outcome_unknown", 2, 1)


async def test_a_redirect_is_not_followed(scripted):
    server = await scripted(b"HTTP/1.1 307 Moved\r\nLocation: /elsewhere\r\nContent-Length: 0\r\n\r\n", OK)
    assert (await server.send(headers={"Authorization": "Basic secret"})).status == 307
    assert len(server.heads) == 1


async def test_a_proxy_in_the_environment_is_not_used(scripted, monkeypatch):
    proxy = await scripted(OK)
    monkeypatch.setenv("http_proxy", f"http://{proxy.host}")
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    server = await scripted(OK)
    await server.send()
    assert (len(server.heads), proxy.heads) == (1, [])


async def test_a_deadline_that_ends_while_connecting_means_that_the_call_did_not_run(scripted):
    server = await scripted(scheme="https")  # It never answers the handshake.
    with pytest.raises(SiteError, match="while connecting") as failure:
        async with within(0.7):
            await server.send()
    assert failure.value.code == "lit_site_unavailable"


async def test_a_connection_is_given_up_before_the_time_that_the_site_names(scripted):
    server = await scripted(with_header(b"Keep-Alive: timeout=1, max=100"), OK)
    await server.send()
    await asyncio.sleep(0.9)
    await server.send()
    assert len(server.connections) == 2


async def test_that_time_does_not_cut_off_a_connection_which_is_in_use_again(scripted):
    server = await scripted(with_header(b"Keep-Alive: timeout=1"), STALL)
    await server.send()
    call = asyncio.create_task(server.send())
    await until(lambda: len(server.heads) == 2)
    await asyncio.sleep(0.6)
    server.connections[-1].write(OK)
    assert (await call).body == b"bread"
