"""What visitors get when WordPress is down, the gateway stops, or their request is unusual."""

import asyncio

import pytest
from aiohttp import web

from tests.support.client import fetch
from tests.support.net import free_port, raw_request

HOST = {"Host": "bakery.example"}


@pytest.fixture
def sidecar(new_hub):
    return lambda **options: new_hub(
        {"bakery": {"url": "bakery.example", "language": "de", "sidecar": options}}
    )


@pytest.fixture
async def frozen(serve):
    async def hang(_):
        hang.reached.set()
        await asyncio.Event().wait()

    hang.reached, hang.url = asyncio.Event(), await serve(hang)
    return hang


@pytest.mark.parametrize("status", [502, 504])
async def test_an_outage_is_a_page_in_the_sites_language_or_a_rest_error(sidecar, frozen, status):
    upstream = frozen.url if status == 504 else f"127.0.0.1:{free_port()}"
    hub = await sidecar(upstream=upstream, timeout=1 if status == 504 else 60).start()
    page = await hub.get("/shop/", headers=HOST)
    assert (page.status, page.headers["Retry-After"]) == (status, "30")
    assert '<html lang="de">' in page.text and "nicht erreichbar" in page.text
    checkout = await fetch(hub.http, "POST", f"{hub.url}/wp-json/wc/store/v1/checkout", headers=HOST)
    assert checkout.json["data"] == {"status": status} and "nicht erreichbar" in checkout.json["message"]


async def test_a_hung_visitor_does_not_draw_out_a_stop(sidecar, frozen):
    hub = await sidecar(upstream=frozen.url).spawn()
    visitor = asyncio.create_task(hub.get("/", headers=HOST))
    await frozen.reached.wait()
    hub.process.terminate()
    assert await asyncio.wait_for(hub.process.wait(), 40) == 0, "calls are given 55 s"
    await asyncio.gather(visitor, return_exceptions=True)


async def test_the_www_name_reaches_wordpress_through_the_guard(sidecar, serve):
    async def echo(request):
        return web.Response(text=request.host)

    hub, www = await sidecar(upstream=await serve(echo)).start(), {"Host": "www.bakery.example"}
    assert (await hub.get("/healthz", headers=www)).text == "www.bakery.example"
    assert (await hub.get("/", headers=www | {"Authorization": "Bearer x"})).status == 401


async def test_an_overlong_request_gets_a_plain_answer(sidecar, frozen):
    hub = await sidecar(upstream=frozen.url).start()
    for head, expected in (
        (f"GET /{'a' * 9000} HTTP/1.1", 414),
        (f"GET / HTTP/1.1\r\nX: {'a' * 17000}", 431),
    ):
        status, reply = await raw_request(hub.port, head)
        assert status == expected and reply.endswith(b"is too long.") and b"Python" not in reply
