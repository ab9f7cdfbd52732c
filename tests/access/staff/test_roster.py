"""Whom `staff remove` and `staff token` take for a member."""

import pytest

from gateway.common.errors import SetupError
from gateway.common.levels import Level
from gateway.store import members
from tests.support.agency import connect_account, reconcile_accounts, staff_pages
from tests.support.hub import STAFF
from tests.support.net import until


@pytest.fixture
async def hub(new_hub, stand_in):
    """The member `editor` has the address that the login `editor` has on the bakery's site."""
    sites = {name: await stand_in() for name in ("agency", "bakery")}
    entries = {name: {"url": site.url, "allowed_roles": ["editor"]} for name, site in sites.items()}
    members = [{"user": "editor", "sites": ["*"]}]
    hub = await new_hub(entries, staff={"sign_in": {"site": "agency"}, "members": members}).start()
    hub.agency, hub.bakery = sites.values()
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


async def test_a_removed_member_cannot_come_back_through_the_sign_in_sites_own_doors(hub):
    await hub.gateway.staff.roster.remove("editor")
    before = list(hub.agency.passwords)
    flow, browser = await hub.flow("agency"), hub.browser()
    approved = await flow.browser.open(await flow.callback_url("editor"))
    assert hub.agency.passwords == before
    pasted = {"login": "editor", "password": hub.agency.add_password("editor").secret}
    portal = await browser.submit(await browser.open(f"{hub.url}/sites/agency/portal"), **pasted)
    for page in (approved, await flow.decide(**pasted), portal):
        assert page.status == 403 and "has been blocked" in page.text
    ran = await hub.cli("token", "agency", "--user", "editor", stdin=pasted["password"])
    assert (ran.status, ran.out) == (1, "")
    assert (
        await (await hub.connect("bakery", "editor")).status() == 200
    )  # The same login, but not known as theirs.
    await hub.gateway.staff.roster.restore("editor")
    assert await (await hub.connect("agency", "editor")).status() == 200


async def test_a_removed_member_stays_out_of_other_sites_under_their_verified_address(hub):
    hub.settings["staff"]["members"][0]["email"] = "editor@site.example"
    await hub.reconfigure()
    await hub.gateway.staff.roster.remove("editor")
    flow = await hub.flow("bakery")
    assert (await flow.browser.open(await flow.callback_url("editor"))).status == 403


async def test_a_grant_that_the_removal_did_not_see_ends_too(hub):
    store = hub.gateway.store
    await store.write(members.change, (await store.read(members.named, "editor")).id, removed_at=1.0)
    await reconcile_accounts(hub)
    assert await statuses(hub) == [401, 401, 200]


async def test_a_password_that_is_already_gone_does_not_fail_the_removal(hub):
    hub.agency.passwords.clear()
    for _ in range(2):
        ran = await hub.cli("staff", "remove", "editor", "--json")
        assert (ran.status, ran.json["pending"]) == (0, [])
        assert sum("already deleted" in line for line in ran.json["by_hand"]) == 2


async def test_a_member_who_is_put_back_into_the_config_starts_anew(hub):
    await connect_account(hub, await staff_pages(hub, hub.agency, "editor"), "bakery", hub.bakery, "author")
    entry = hub.settings["staff"]["members"][0]

    async def for_one_round(**changed):
        for members_now in ([entry | changed], [entry]):
            await hub.reconfigure(staff=hub.settings["staff"] | {"members": members_now})
            await reconcile_accounts(hub)

    def held(site):
        return sum("lit-gateway" in each.name for each in site.passwords)

    await for_one_round()
    assert not (await hub.member.call("lit-guide", site="bakery"))["isError"]
    await for_one_round(sites=["agency"])
    assert await hub.member.code("lit-guide", site="bakery") == "lit_needs_account"
    await for_one_round(user="author")
    assert await statuses(hub) == [401, 200, 200]
    assert (await hub.member.flow.refresh(hub.member.refresh_token)).json["error"] == "invalid_grant"
    await until(lambda: [held(hub.agency), held(hub.bakery)] == [1, 1])  # Those of the sites' own connectors.
