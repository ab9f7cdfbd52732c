import contextlib
import os
import time
from pathlib import Path

import aiohttp
import pytest
from aiohttp import web
from hypothesis import settings
from playwright.async_api import async_playwright

from gateway.common import clock
from gateway.demo.server import application
from gateway.telemetry import logs
from tests.support import chromium, services, untranslated, wordpress
from tests.support.hub import Hub
from tests.support.lab import lab_site

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# No install can provide these, so this is the one skip that CI allows.
NO_RECORDINGS = (
    "needs recorded exchanges, which are not in the repository; set LIT_RECORDINGS to their folder"
)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI") and not report.longrepr[2].endswith(NO_RECORDINGS):
        report.outcome, report.longrepr = "failed", f"Nothing may be skipped in CI: {report.longrepr[2]}"
    return report


@pytest.fixture(autouse=True)
def _json_logs():
    logs.configure()


@pytest.fixture(autouse=True)
def _translatable_warnings(monkeypatch):
    """Asserted afterwards, since the gateway would contain an error that is raised while it works."""
    found = untranslated.watch(monkeypatch)
    yield
    assert not found, "A change stores these, so each has to be a Message."


@pytest.fixture
async def stack():
    async with contextlib.AsyncExitStack() as stack:
        yield stack


@pytest.fixture
async def http():
    connector = aiohttp.TCPConnector(limit=0)
    async with aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar()) as session:
        yield session


@pytest.fixture
def serve(aiohttp_server):
    """Puts a handler on loopback and returns its URL."""

    async def start(handler, **options):
        app = handler if isinstance(handler, web.Application) else web.Application(client_max_size=2**31)
        if app is not handler:
            app.router.add_route("*", "/{path:.*}", handler)
        server = await aiohttp_server(app, shutdown_timeout=0.05, **options)
        start.latest = server
        return str(server.make_url("")).rstrip("/")

    return start


@pytest.fixture
def stand_in(serve):
    async def start(site=None, ssl=None, **settings):
        site = site or lab_site(**settings)
        site.url = await serve(application(site), ssl=ssl) + site.subdirectory
        site.server = serve.latest
        return site

    return start


@pytest.fixture
async def site(stand_in):
    return await stand_in()


@pytest.fixture
def new_hub(aiohttp_server, http, stack, tmp_path):
    """Depends on aiohttp_server so that gateways stop before their sites do."""
    return lambda sites, **settings: Hub(stack, http, tmp_path, sites, **settings)


@pytest.fixture
def hub_for(new_hub):
    """A running gateway with this one site as `bakery`."""
    return lambda site, **options: new_hub({"bakery": {"url": site.url, **options}}).start()


@pytest.fixture
async def hub(hub_for, site):
    return await hub_for(site, allowed_roles=["administrator", "editor"])


@pytest.fixture
async def client(hub):
    return await hub.connect()


@pytest.fixture
def travel(monkeypatch):
    """Moves the in-process gateway's clock forward."""
    offset = 0

    def forward(seconds):
        nonlocal offset
        offset += seconds

    monkeypatch.setattr(clock, "now", lambda: time.time() + offset)
    return forward


@pytest.fixture(scope="session")
def wp_host(tmp_path_factory):
    with wordpress.host(tmp_path_factory.mktemp("wp")) as host:
        yield host


@pytest.fixture(scope="session")
def wp(wp_host):
    """The site that all tests share. Leave its settings as they are."""
    with wp_host.site(plugins=[wordpress.DISTINCT_SLUGS]) as site:
        yield site


@pytest.fixture(scope="module")
def new_wp(wp_host):
    """Makes further sites, which last until the module ends. Takes the arguments of `Host.site`."""
    with contextlib.ExitStack() as sites:
        yield lambda **options: sites.enter_context(wp_host.site(**options))


@pytest.fixture(scope="session")
def new_postgresql_database():
    with services.postgresql() as create:
        yield create


@pytest.fixture
async def page():
    executable = services.program("chromium", "chromium")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=executable, args=chromium.FLAGS)
        yield await browser.new_page(viewport={"width": 1100, "height": 800})
        await browser.close()


@pytest.fixture
def recordings():
    if named := os.environ.get("LIT_RECORDINGS"):
        return Path(named)
    beside = Path(__file__).parents[2] / "shared" / "recordings"
    return beside if beside.is_dir() else pytest.skip(NO_RECORDINGS)
