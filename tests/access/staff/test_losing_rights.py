"""What a member loses on a site, they lose on the gateway."""

import asyncio

from gateway.access.staff import connections
from gateway.changes import records
from tests.real.helpers import page
from tests.support.hub import STAFF
from tests.support.net import until


async def test_a_role_counts_as_lost_although_the_call_that_asked_gave_up(new_hub, site, travel, monkeypatch):
    members = [{"group": "administrator", "sites": ["*"]}, {"group": "editor", "sites": ["none"]}]
    sites = {"agency": {"url": site.url, "allowed_roles": ["administrator", "editor"]}}
    hub = await new_hub(sites, staff={"sign_in": {"site": "agency"}, "members": members}).start()
    kim = await hub.connect(STAFF, "admin")
    assert (await kim.data("lit-fleet-sites"))["total"] == 1
    answer = asyncio.Event()

    async def slow(request, php):
        await answer.wait()
        return await php()

    site.users["admin"].roles, site.intercept = ["editor"], slow
    travel(61)
    with monkeypatch.context() as patch:
        patch.setattr(connections, "_PATIENCE", 0.05)
        assert await kim.code("lit-fleet-sites") == "lit_site_unavailable"
    answer.set()
    (record,) = await hub.gateway.revocation.find(user="admin")
    grant = await hub.gateway.grants.load(record.id)
    await until(lambda: grant.roles == ["editor"])
    assert (await kim.data("lit-fleet-sites"))["total"] == 0


async def test_a_member_whose_account_has_just_lost_its_role_decides_nothing(new_hub, site):
    members = [{"user": "admin", "sites": ["*"], "approves": "all"}, {"user": "editor", "sites": ["*"]}]
    sites = {"agency": {"url": site.url, "allowed_roles": ["administrator", "editor"]}}
    hub = await new_hub(sites, staff={"sign_in": {"site": "agency"}, "members": members}).start()
    waiting = await (await hub.connect(STAFF, "editor")).error(
        "mcp-adapter-execute-ability", site="agency", ability_name="lab/write", parameters={"title": "New"}
    )
    browser = hub.browser()
    form = await browser.open(waiting["review_url"])
    await browser.submit(form, login="admin", password=site.add_password("admin").secret)
    form = await browser.open(waiting["review_url"])
    site.users["admin"].roles = []
    answer = await browser.submit(form, containing='name="decision"', decision="reject")
    change = await hub.gateway.changes.records.load(waiting["change"])
    assert (answer.status, change.state) == (403, "waiting")


async def test_drafts_that_wait_do_not_carry_a_public_item_past_the_level(new_hub, wp, monkeypatch):
    monkeypatch.setattr(records, "BATCH", 1)
    staff = {
        "sign_in": {"site": "agency"},
        "members": [{"group": "administrator", "sites": ["*"], "access": "review"}],
    }
    hub = await new_hub({"agency": {"url": wp.url}}, staff=staff).start()
    kim = await hub.connect(STAFF, "admin", access="drafts")
    ids = [page(wp, status=status) for status in ("draft", "publish")]
    steps = [
        {"tool": "lit-content-update", "arguments": {"type": "page", "id": each, "title": "New"}}
        for each in ids
    ]
    codes = []
    for some in (steps[:1], steps):
        proposal = await kim.data("lit-changes-propose", site="agency", steps=some)
        codes.append(await kim.code("lit-changes-apply", site="agency", change=proposal["change"]))
    assert codes == ["lit_needs_approval", "lit_forbidden"]
