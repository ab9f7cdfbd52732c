"""A member never acts through an account that is in `blocked_users`. These need no service."""

import pytest

from gateway.changes.history import Filter
from gateway.common.errors import Forbidden
from gateway.demo.site import User
from tests.support.agency import connect_account, staff_pages
from tests.support.client import EXECUTE
from tests.support.hub import STAFF

WRITE = {"ability_name": "lab/write", "parameters": {"title": "New"}}


@pytest.fixture
async def hub(new_hub, stand_in, site):
    """The member `admin` works on `site` as `author`. Only that account is ever blocked, and not the member."""
    agency = await stand_in()
    sites = {"agency": {"url": agency.url}, "bakery": {"url": site.url}}
    members = [{"user": "admin", "sites": ["*"], "access": "full"}]
    hub = await new_hub(sites, staff={"sign_in": {"site": "agency"}, "members": members}).start()
    hub.pages = await staff_pages(hub, agency, "admin")
    await connect_account(hub, hub.pages, "bakery", site, "author")
    hub.member = await hub.connect(STAFF, "admin")
    await hub.member.data(EXECUTE, site="bakery", **WRITE)
    site.written.clear()
    return hub


async def assert_blocked(hub, site):
    site.seen.clear()
    for _ in range(2):  # The second call finds the account among those remembered.
        assert "is blocked" in (await hub.member.error(EXECUTE, site="bakery", **WRITE))["message"]
    fleet = await hub.member.data("lit-fleet-call", sites=["*"], tool="lit-site-status")
    assert [each["site"] for each in fleet["results"] if "error" in each] == ["bakery"]
    assert site.seen == []


@pytest.mark.parametrize("name", ["Author", "author@site.example"])
async def test_a_blocked_account_does_not_act_for_a_member(hub, site, name):
    (change,), _ = await hub.gateway.changes.history.list(None, Filter(), 10)
    await hub.reconfigure(blocked_users=[name])
    await assert_blocked(hub, site)
    assert (await hub.pages.open(f"{hub.url}/staff/changes/{change.change.id}")).status == 403
    with pytest.raises(Forbidden, match="is blocked"):  # How a change that runs later finds its account.
        await hub.gateway.grants.load(change.change.grant_id)
    assert site.written == []
    await hub.reconfigure(blocked_users=[])
    await hub.member.data(EXECUTE, site="bakery", **WRITE)
    assert site.written == ["New"]


async def test_an_account_that_takes_a_blocked_address_stops_acting(hub, site, travel, monkeypatch):
    await hub.reconfigure(blocked_users=["new-author@site.example"])
    monkeypatch.setattr(User, "email", property(lambda user: f"new-{user.login}@site.example"))
    travel(61)
    assert "is blocked" in (await hub.member.error(EXECUTE, site="bakery", **WRITE))["message"]
    await assert_blocked(hub, site)
    assert site.written == []
