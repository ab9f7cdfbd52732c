"""One site with the companion, whose plugin and theme are at version 1.0 when a test begins."""

import pytest

from tests.support import releases as made
from tests.support.wordpress import HERE

UNATTENDED = {"unattended": ["lit/update-software"], "timeout": 120, "tool_timeout": 125}


@pytest.fixture(scope="package")
def wp(wp_host):
    with wp_host.site(plugins=[made.SOURCES, HERE / "plugins" / "page-cache.php"], companion=True) as site:
        yield made.furnish(site)


@pytest.fixture
async def releases(wp, serve):
    releases = made.Releases(wp)
    releases.url = await serve(releases.handle)
    releases.reset()
    return releases


@pytest.fixture
def must_use(wp):
    """Runs PHP code on the site until the test ends."""
    file = wp.root / "wp-content" / "mu-plugins" / "of-the-test.php"
    yield lambda code: file.write_text(f"<?php {code}")
    file.unlink(missing_ok=True)


@pytest.fixture
async def hub(hub_for, wp):
    return await hub_for(wp, allowed_roles=["administrator", "editor"], **UNATTENDED)


@pytest.fixture
async def client(hub, wp):
    return await connect(hub, wp)


async def connect(hub, wp, login="admin"):
    """Not through wp-admin, which would ask for updates by itself."""
    flow = await hub.flow()
    landed = (await flow.decide(login=login, password=wp.add_password(login))).location
    return await flow.redeem(landed.query["code"])
