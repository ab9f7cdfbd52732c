import os

import pytest

from tests.real.conftest import client_home  # noqa: F401
from tests.staff.agency import NO_PROVIDER, enrol, token_client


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
