"""Whom `staff remove` and `staff token` take for a member."""

import pytest

from gateway.common.errors import SetupError
from gateway.common.levels import Level
from tests.support.hub import STAFF


@pytest.fixture
async def hub(new_hub, stand_in):
    """The member `editor` has the address that the login `editor` has on the bakery's site."""
    sites = {
        name: {"url": (await stand_in()).url, "allowed_roles": ["editor"]} for name in ("agency", "bakery")
    }
    members = [{"user": "editor", "sites": ["*"]}]
    hub = await new_hub(sites, staff={"sign_in": {"site": "agency"}, "members": members}).start()
    hub.member = await hub.connect(STAFF, "editor")
    hub.on_agency, hub.on_bakery = [await hub.connect(name, "editor") for name in sites]
    return hub


async def statuses(hub):
    await hub.gateway.grants.sync()
    return [await client.status() for client in (hub.member, hub.on_agency, hub.on_bakery)]


async def test_an_address_that_a_member_chose_ends_nobodys_grants(hub):
    removal = await hub.gateway.staff.roster.remove("editor")
    assert await statuses(hub) == [401, 401, 200]
    assert any("grants revoke --site bakery --user editor`" in line for line in removal.by_hand)


async def test_an_address_in_the_config_does(hub):
    hub.settings["staff"]["members"][0]["email"] = "editor@site.example"
    await hub.reconfigure()
    removal = await hub.gateway.staff.roster.remove("editor@site.example")
    assert await statuses(hub) == [401, 401, 401]
    assert not any("grants revoke" in line for line in removal.by_hand)


async def test_an_address_that_a_member_chose_does_not_name_them(hub):
    roster = hub.gateway.staff.roster
    with pytest.raises(SetupError, match=r"editor has this address .* not verified"):
        await roster.remove("editor@site.example")
    with pytest.raises(SetupError, match="not verified"):
        await roster.token("editor@site.example", 60, Level.FULL)
    assert await statuses(hub) == [200, 200, 200]
    await roster.remove("editor")
    await roster.restore("editor")
    with pytest.raises(SetupError, match="not verified"):
        await roster.token("editor@site.example", 60, Level.FULL)
