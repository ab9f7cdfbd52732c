"""Notices, through Apprise to a receiver on loopback."""

import asyncio

from aiohttp import web

from tests.support.client import fetch
from tests.support.net import free_port, until


async def ask(client, title):
    waiting = await client.error("lab-write", title=title)
    assert waiting["code"] == "lit_needs_approval", waiting
    return waiting


async def test_a_waiting_change_is_announced_once_with_its_link_and_no_content(hub_for, site, serve):
    received = []

    async def channel(request):
        received.append(await request.json())
        return web.Response()

    url = (await serve(channel)).replace("http", "json")
    client = await (await hub_for(site, access="review", name="Bakery", notify=url)).connect()
    first, _, second = [await ask(client, title) for title in ("Confidential", "Confidential", "Other")]
    await until(lambda: len(received) == 2)
    assert [each["message"].split()[-1] for each in received] == [first["review_url"], second["review_url"]]
    assert received[0]["title"] == "A change to Bakery waits for approval"
    assert "Confidential" not in str(received)
    assert "admin" not in str(received)  # A chat would take a login such as @everyone for markup.


async def test_a_failing_channel_delays_no_call_shows_in_the_console_and_keeps_its_secret(
    new_hub, site, serve, capsys
):
    answer = asyncio.Event()

    async def channel(request):
        await answer.wait()
        return web.Response(status=500)

    url = (await serve(channel)).replace("http", "json") + "/s3cret"
    address = f"127.0.0.1:{free_port()}"
    sites = {"bakery": {"url": site.url, "access": "review", "notify": [url]}}
    hub = await new_hub(sites, admin_listen=address).start()

    async def console():
        return (await fetch(hub.http, "GET", f"http://{address}/sites/bakery")).text

    await ask(await hub.connect(), "Answered while the channel hangs")
    assert "could not be sent" not in await console()
    answer.set()
    await until(lambda: hub.gateway.fleet.enabled["bakery"].failed_notices)
    assert "could not be sent" in (shown := await console()) and "s3cret" not in shown
    logged = capsys.readouterr().err
    assert "notice_failed" in logged and "s3cret" not in logged


async def test_check_refuses_a_channel_that_apprise_does_not_know(new_hub):
    ran = await new_hub({"bakery": {"url": "https://bakery.example", "notify": ["slak://s3cret"]}}).cli(
        "check"
    )
    assert ran.status and "notify" in ran.err and "s3cret" not in ran.err + ran.out


async def test_a_notice_that_failed_is_sent_again_but_only_to_that_channel(hub_for, site, serve, travel):
    received = []

    async def channel(request):
        received.append(request.path)
        return web.Response(status=500 if received.count("/flaky") == 1 and request.path == "/flaky" else 200)

    url = (await serve(channel)).replace("http", "json")
    hub = await hub_for(site, access="review", notify=[f"{url}/good", f"{url}/flaky"])
    await ask(await hub.connect(), "Rye")
    failed = hub.gateway.fleet.enabled["bakery"].failed_notices
    await until(lambda: failed)
    await until(lambda: travel(1) or not failed)
    assert sorted(received) == ["/flaky", "/flaky", "/good"]
