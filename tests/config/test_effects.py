"""Keys that other tests leave at their defaults: another value has its effect."""

import asyncio

from tests.support.agency import NO_PROVIDER, enrol, token_client
from tests.support.hub import STAFF
from tests.support.provider import KIM, connect, provider  # noqa: F401


def at_provider(new_hub, site, mock, member, **settings):
    sign_in = {"issuer": mock.url, "client_id": "gateway", "client_secret": "s", **settings}
    staff = {"sign_in": sign_in, "members": [member | {"sites": ["*"]}]}
    return new_hub({"bakery": {"url": site.url}}, staff=staff).start()


async def test_scopes_and_groups_claim(new_hub, site, provider):  # noqa: F811
    settings = {"scopes": ["email", "teams"], "groups_claim": "teams"}
    hub = await at_provider(new_hub, site, provider, {"group": "web"}, **settings)
    assert (await (await hub.flow(STAFF)).decide()).location.query["scope"] == "openid email teams"
    provider.claims = {"teams": ["web"], "groups": ["other"]}
    await connect(hub, provider)
    assert [row["groups"] for row in await hub.gateway.staff.roster.rows()] == [["web"]]


async def test_recheck(new_hub, site, provider, travel):  # noqa: F811
    hub = await at_provider(new_hub, site, provider, {"user": KIM}, recheck="20m")
    kim = await connect(hub, provider)
    provider.refusals = {"/token": (400, "invalid_grant")}
    for status in (200, 401):
        travel(11 * 60)
        assert await kim.status() == status


async def test_review_ttl(hub_for, site, travel):
    client = await (await hub_for(site, access="review", review_ttl="20m")).connect()
    change = (await client.error("lab-write", title="x"))["change"]
    for state in ("waiting", "expired"):
        travel(11 * 60)
        assert (await client.data("lit-changes-get", change=change))["state"] == state


async def test_tool_timeout_bounds_the_inventory(new_hub, site):
    staff = {"sign_in": NO_PROVIDER, "members": [{"user": KIM, "sites": ["*"]}]}
    hub = await new_hub({"bakery": {"url": site.url, "tool_timeout": 0.2}}, staff=staff).start()
    await enrol(hub, "bakery", site)
    kim, release = await token_client(hub, KIM), asyncio.Event()

    async def hold(request, php):
        await release.wait()
        return await php()

    site.intercept = hold
    try:
        assert "still being taken" in str(await kim.data("lit-fleet-inventory"))
    finally:
        release.set()
