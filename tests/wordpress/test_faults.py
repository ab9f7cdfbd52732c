"""Broken sites: a usable result, or an error that names the cause. A write runs at most once."""

import asyncio
import gzip
import json

import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st

from gateway.common import clock
from gateway.demo.http import Halt
from gateway.store import passwords
from gateway.wordpress import breaker
from gateway.wordpress import php as php_output
from tests.support.lab import calls
from tests.support.net import certificate, until

UNAVAILABLE, UNKNOWN = "lit_site_unavailable", "lit_outcome_unknown"
PAGE = '<!DOCTYPE html><html><script>var a = {"id": 1};</script></html>'


def answering(status, body="", runs=False, **headers):
    async def fault(request, php):
        if runs:
            await php()
        return web.Response(status=status, body=body() if callable(body) else body, headers=headers)

    return fault


async def reset(request, php):
    await php()
    request.transport.abort()
    return web.Response()


async def hang(request, php):
    await php()
    await asyncio.Event().wait()


async def cut_off(request, php):
    return web.Response(body=(await php()).body[:-2])


async def redirect_from_php(request, php):
    return web.Response(status=302, headers={**(await php()).headers, "Location": "/thanks"})


def failing_after_running(code, message):
    async def fault(request, php):
        error = {"code": code, "message": message}
        return web.json_response(
            {"jsonrpc": "2.0", "id": json.loads((await php()).body)["id"], "error": error}
        )

    return fault


FAULTS = {
    "captcha": (answering(202, PAGE, **{"SG-Captcha": "challenge"}), UNAVAILABLE, "firewall"),
    "firewall": (answering(403, PAGE), UNAVAILABLE, "firewall"),
    "redirect": (
        answering(301, Location="https://www.site.example/?secret"),
        UNAVAILABLE,
        "https://www.site.example/)",
    ),
    "late redirect": (redirect_from_php, UNKNOWN, "redirects"),
    "home page": (answering(200, PAGE), UNKNOWN, "other than WordPress"),
    "502": (answering(502, PAGE, runs=True), UNKNOWN, "502"),
    "503": (answering(503, PAGE, runs=True), UNKNOWN, "503"),
    "Apache's 500": (answering(500, "<h1>Internal Server Error</h1>", runs=True), UNKNOWN, "HTTP 500"),
    "overload": (
        answering(503, "due to maintenance downtime or capacity problems", True, **{"Retry-After": "30"}),
        UNKNOWN,
        "HTTP 503",
    ),
    "404": (answering(404, PAGE), UNAVAILABLE, "404"),
    "reset": (reset, UNKNOWN, "closed the connection"),
    "hang": (hang, UNKNOWN, "in time"),
    "cut off": (cut_off, UNKNOWN, "other than WordPress"),
    "bomb": (
        answering(200, lambda: gzip.compress(b" " * 2**26), True, **{"Content-Encoding": "gzip"}),
        UNKNOWN,
        "32 MiB",
    ),
    "deep": (answering(200, '{"result":' + "[" * 200 + "]" * 200 + "}", runs=True), UNKNOWN, "128"),
    "like a lost session": (
        failing_after_running(-32602, "Shop: Invalid or expired session at the till"),
        "lit_validation_failed",
        "till",
    ),
    "a lost session's code": (
        failing_after_running(-32005, "Saved, but the yoga session is full"),
        UNKNOWN,
        "yoga",
    ),
    "endless events": (
        answering(200, "\n" * 2**22, True, **{"Content-Type": "text/event-stream"}),
        UNKNOWN,
        "other than",
    ),
}


@pytest.fixture
async def warm(hub_for, site):
    client = await (await hub_for(site, timeout=2)).connect()
    await client.tools()
    yield client
    site.intercept = None


@pytest.mark.parametrize("name", FAULTS)
async def test_a_fault_is_named_and_the_write_is_not_repeated(warm, site, name):
    site.intercept, code, cause = FAULTS[name]
    error = await warm.error("lab-write", title="precious")
    assert error["code"] == code and cause in error["message"]
    assert len(calls(site, "precious")) == 1
    assert code != UNAVAILABLE or site.written == []
    site.intercept = None
    assert await warm.data("lab-scalar")


@pytest.mark.parametrize(
    ("how", "cause"), [("fatal", "fatal error"), ("die", "fatal error"), ("exit", "empty reply")]
)
async def test_php_stopping_mid_write_shows_no_trace(warm, site, how, cause):
    def write_then_stop(values):
        site.written.append(values["title"])
        raise Halt(how)

    site.abilities[2].run = write_then_stop
    error = await warm.error("lab-write", title="a")
    assert error["code"] == UNKNOWN and cause in error["message"] and "/var/www" not in str(error)
    assert site.written == ["a"]


@pytest.mark.parametrize("junk", ["bom", "notice", "bignotice", "noise"])
async def test_junk_around_the_json_is_survived(warm, site, junk):
    site.fault = junk
    assert await warm.data("lab-write", title="a") == {"id": 6}
    assert site.written == ["a"]
    assert (await warm.data("lit-site-status"))["wordpress"] == "7.1"
    assert await warm.code("lit-content-get", type="page", id=99) == "lit_not_found"


@pytest.mark.parametrize("role_ttl", [60, 0], ids=["in the call", "in shared work"])
async def test_failed_calls_do_not_pile_up_in_memory(new_hub, site, role_ttl):
    large = "x" * 3_000_000

    async def breaks_off(request, php):
        response = web.StreamResponse(headers={"Content-Length": "4000000"})
        await response.prepare(request)
        await response.write(large.encode())
        request.transport.close()
        return response

    hub = await new_hub({"bakery": {"url": site.url, "role_ttl": role_ttl}}).spawn()
    client = await hub.connect()
    await client.tools()
    before = hub.kilobytes("VmRSS")
    for site.intercept in (breaks_off, answering(200, large), answering(500, large)):
        for _ in range(40):
            assert await client.code("lab-write", title="a") == (UNKNOWN if role_ttl else UNAVAILABLE)
            await client.error("lit-content-search")
            await client.data("lit-site-status")
    site.intercept = None
    for _ in range(40):
        assert await client.code("lit-content-get", type=large, id=1) == "lit_validation_failed"
        await client.error("unknown", text=large)
    assert hub.kilobytes("VmHWM") - before < 110_000, "each kind of failure was fed 120 MB or more"


async def test_warnings_that_drop_the_session_header_are_named(client, site):
    site.fault = "bignotice"
    error = await client.error("lab-write", title="a")
    assert (error["code"], site.written) == (UNAVAILABLE, []) and "display_errors" in error["hint"]


async def test_maintenance_and_a_refused_connection_did_not_run(warm, site):
    site.fault = "maintenance"
    assert "maintenance" in (await warm.error("lab-write", title="a"))["message"]
    await site.server.close()
    await asyncio.sleep(0.05)
    error = await warm.error("lab-write", title="a")
    assert (error["code"], site.written) == (UNAVAILABLE, []) and "refuses connections" in error["message"]


async def test_a_private_ca_needs_its_bundle(hub_for, stand_in, tmp_path):
    cert, _, context = certificate(tmp_path)
    site = await stand_in(ssl=context)
    hub = await hub_for(site, ca_bundle=str(cert))
    flow = await hub.flow()
    back = await flow.decide(login="admin", password=site.add_password("admin").secret)
    client = await flow.redeem(back.location.query["code"])
    assert await client.data("lab-scalar")
    await hub.reconfigure("bakery", ca_bundle=None)
    error = await client.error("lab-write", title="a")
    assert error["code"] == UNAVAILABLE and "self-signed" in error["message"] and "ca_bundle" in error["hint"]


async def test_a_hanging_site_with_200_waiting_calls_does_not_affect_another(
    new_hub, site, stand_in, monkeypatch
):
    monkeypatch.setattr("gateway.wordpress.site.MAX_WAITING", 192)
    choir = await stand_in()
    hub = await new_hub({"bakery": {"url": site.url}, "choir": {"url": choir.url}}).start()
    stuck, other = await hub.connect(), await hub.connect("choir")
    await stuck.tools()
    release = asyncio.Event()

    async def wait(request, php):
        await release.wait()
        return await php()

    site.intercept = wait
    site.seen.clear()
    waiting = [asyncio.create_task(stuck.data("lab-scalar")) for _ in range(200)]
    await until(lambda: hub.gateway.fleet.enabled["bakery"].waiting == 192)
    assert await other.data("lab-write", title="served") == {"id": 6}
    assert await (await hub.connect("choir")).status() == 200
    assert "limit is 192" in (await stuck.error("lab-scalar"))["message"]
    assert len(site.seen) == 8 and not any(call.done() for call in waiting)
    release.set()
    assert len(await asyncio.gather(*waiting)) == 200


async def test_a_queued_call_that_times_out_did_not_run(hub_for, site):
    client = await (await hub_for(site, timeout=1, max_concurrency=1)).connect()
    await client.tools()
    site.intercept = hang
    codes = await asyncio.gather(*(client.code("lab-write", title=str(n)) for n in range(3)))
    assert codes.count(UNKNOWN) == len(site.written) >= 1 and set(codes) <= {UNKNOWN, UNAVAILABLE}
    site.intercept = None


async def test_the_breaker_pauses_a_failing_site_and_lets_it_back(hub_for, site, travel, monkeypatch):
    client = await (await hub_for(site, timeout=1)).connect()
    await client.tools()
    site.intercept = hang
    failures, count = [], breaker.Breaker.failed
    monkeypatch.setattr(breaker.Breaker, "failed", lambda *given: failures.append(count(*given)))
    await asyncio.gather(*(client.error("lab-read") for _ in range(5)))
    await until(lambda: len(failures) == 5)  # The last counts once the site has left a probe unanswered too.
    site.intercept = None
    travel(-5)  # Holds the pause open, however slow this machine is.
    site.seen.clear()
    assert "paused" in (await client.error("lab-read"))["message"] and site.seen == []
    travel(10)
    assert await client.data("lab-scalar")


async def test_one_users_slow_calls_do_not_pause_the_site(hub_for, site, travel):
    hub = await hub_for(site, timeout=2, allowed_roles=["administrator", "editor"])
    slow, other = await hub.connect(), await hub.connect(user="editor")
    await slow.tools()

    async def hang_if_slow(request, php):
        return await (hang(request, php) if b'"slow"' in await request.read() else php())

    site.intercept = hang_if_slow
    assert await asyncio.gather(*(slow.code("lab-write", title="slow") for _ in range(6))) == [UNKNOWN] * 6
    travel(-5)  # Would hold a pause open.
    assert await other.data("lit-content-search")


@pytest.mark.parametrize("kind", ["by URL", "says so", "other user"])
async def test_a_page_cache_never_answers_for_who_a_user_is(hub, client, site, travel, kind):
    stored = {}

    async def cache(request, php):
        if "users/me" not in request.query.get("rest_route", ""):
            return await php()
        if kind == "by URL":
            return web.Response(body=stored.setdefault(request.path_qs, (await php()).body))
        identity = {"id": 1 if kind == "says so" else 9, "roles": ["administrator"]}
        return web.json_response(identity, headers={"CF-Cache-Status": "HIT"} if kind == "says so" else {})

    site.intercept = cache
    await client.call("lab-read")
    site.users["admin"].roles = ["subscriber"]
    travel(61)
    assert await client.code("lab-read") == ("lit_forbidden" if kind == "by URL" else UNAVAILABLE)


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        ("Failed in /var/www/html/wp-content/plugins/a/b.php:12", "Failed in [path]"),
        ("Failed in C:\\sites\\a\\b.php on line 3", "Failed in [path] on line 3"),
        ("open(/home/site/.env): denied\nStack trace:\n#0 /x.php(1)", "open([path]): denied"),
        (
            "See https://site.example/wp-admin/edit.php and /contact/",
            "See https://site.example/wp-admin/edit.php and /contact/",
        ),
    ],
)
def test_paths_and_traces_are_removed_from_error_text(text, clean):
    assert php_output.scrub(text) == clean


@given(st.text(alphabet='{}[]"\\:,a1 \n<>'), st.sampled_from(["", "\n", "<!-- cached {at} noon -->"]))
def test_the_reply_is_found_behind_any_junk(before, after):
    reply = {"jsonrpc": "2.0", "id": 7, "result": {"id": 1, "text": '{"jsonrpc":'}}
    assert php_output.find_json(f"{before}\n{json.dumps(reply)}{after}".encode(), rpc=True) == reply


async def test_a_read_only_ability_is_sent_again_after_a_dropped_connection(warm, site):
    async def drop_once(request, php):
        site.intercept = None
        return await reset(request, php)

    site.intercept = drop_once
    assert await warm.data("lab-read")


async def test_basic_authentication_gets_few_failed_logins_and_keeps_a_revoked_password_queued(
    hub, client, site, monkeypatch
):
    async def challenge(*_):
        return web.Response(status=401, headers={"WWW-Authenticate": 'Basic realm="Preview"'})

    await client.data("lab-read")
    now, site.intercept = clock.now(), challenge
    monkeypatch.setattr(clock, "now", lambda: now)
    site.seen.clear()
    for _ in range(15):
        assert "Basic authentication" in (await client.error("lab-read"))["message"]
    assert len(site.seen) == breaker.THRESHOLD
    await client.flow.post("revoke", token=client.token)
    assert [each.refused_since for each in await hub.gateway.store.read(passwords.queued)] == [None]
