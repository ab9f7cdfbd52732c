import pytest
from aiohttp import web

from tests.real.conftest import hub, relay  # noqa: F401


@pytest.fixture
async def channel(serve):
    """A receiver of notices, with its `url` for `notify` and the `titles` that it got."""

    async def receive(request):
        receive.titles.append((await request.json())["title"])
        return web.Response()

    receive.titles, receive.url = [], (await serve(receive)).replace("http", "json")
    return receive
