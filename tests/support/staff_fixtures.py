"""Fixtures for a gateway with staff. The folders of its tests import them."""

import base64
import os
from types import SimpleNamespace

import pytest
from aiohttp import web

from tests.support.agency import NO_PROVIDER, enrol, token_client
from tests.support.client import fetch


@pytest.fixture(scope="module")
def choir(new_wp):
    return new_wp()


@pytest.fixture
def email():
    """A new address each time, since the sites outlast a test."""
    return f"kim.{os.urandom(3).hex()}@agency.example"


@pytest.fixture
def staff_hub(new_hub, email):
    """A running gateway with one member. The sites are enrolled, and `hub.rules` is the member's entry."""

    async def start(sites, options=None, sign_in=NO_PROVIDER, enrolled=True, **rules):
        rules = {"user": email, "sites": ["*"], "access": "full"} | rules
        entries = {name: {"url": site.url} | (options or {}).get(name, {}) for name, site in sites.items()}
        hub = await new_hub(entries, staff={"sign_in": sign_in, "members": [rules]}).start()
        hub.rules = rules
        for name, site in sites.items() if enrolled else ():
            await enrol(hub, name, site)
        return hub

    return start


@pytest.fixture
async def hub(staff_hub, wp):
    return await staff_hub({"bakery": wp})


@pytest.fixture
async def kim(hub, email):
    return await token_client(hub, email)


@pytest.fixture
def front(serve, http):
    """A proxy before a real site. It records logins, and `trouble` may answer in the site's place."""

    async def start(wordpress):
        site = SimpleNamespace(seen=[], trouble=None, add_password=wordpress.add_password)

        async def forward(request):
            basic = request.headers.get("Authorization", "").removeprefix("Basic ")
            route = request.query.get("rest_route", request.path)
            site.seen.append((request.method, route, *base64.b64decode(basic).decode().partition(":")[::2]))
            body = await request.read()

            async def php():
                url = wordpress.url + request.raw_path
                reply = await fetch(http, request.method, url, data=body, headers=request.headers)
                kept = {
                    name: value
                    for name, value in reply.headers.items()
                    if name.startswith(("X-WP", "Content-Type"))
                }
                return web.Response(status=reply.status, text=reply.text, headers=kept)

            return await (site.trouble(request.method, route, php) if site.trouble else php())

        site.url = await serve(forward)
        return site

    return start
