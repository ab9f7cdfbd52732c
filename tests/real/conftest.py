import pytest
from aiohttp import web

from tests.real.relay import Relay

ROLES = ["administrator", "editor", "author", "contributor"]


@pytest.fixture
async def hub(hub_for, wp):
    return await hub_for(wp, allowed_roles=ROLES)


@pytest.fixture
async def client_home(serve):
    """A client's redirect URI that a real browser can land on."""

    async def landed(_):
        return web.Response(text="Back in the app")

    return await serve(landed) + "/callback"


@pytest.fixture
async def relay(wp, http, serve):
    relay = Relay(wp, http)
    relay.url = await serve(relay.handle)
    return relay
