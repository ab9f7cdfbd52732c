"""What a provider on loopback says, and whom that lets in."""

import pytest
from joserfc.jwk import OctKey

from gateway.access.staff.identity import identity_of
from gateway.config.models import StaffSignIn
from gateway.store import grants
from tests.support.hub import STAFF
from tests.support.provider import KIM, callback_url, come_back, connect, new_key


@pytest.fixture
async def hub(new_hub, provider, site):
    sign_in = {
        "issuer": provider.url,
        "client_id": "gateway",
        "client_secret": "s",
        "require": {"hd": "agency.example"},
    }
    members = [{"user": KIM, "sites": ["*"]}, {"user": "00aa-oid", "sites": ["*"]}]
    return await new_hub(
        {"bakery": {"url": site.url}}, staff={"sign_in": sign_in, "members": members}
    ).start()


async def assert_refused(hub, provider, words):
    before = await hub.gateway.store.read(grants.find)
    _, back = await come_back(hub, provider)
    assert back.status == 403 and words in back.text, back.text
    assert await hub.gateway.store.read(grants.find) == before


@pytest.mark.parametrize(
    ("claims", "userinfo", "words"),
    [
        ({"iss": "https://other.example"}, {}, "not valid"),
        ({"aud": "another-app"}, {}, "not valid"),
        ({"aud": ["gateway", "another-app"], "azp": "another-app"}, {}, "not valid"),
        ({"nonce": "another"}, {}, "not valid"),
        ({"nonce": None}, {}, "not valid"),
        ({"exp": 1}, {}, "not valid"),
        ({}, {"sub": "1002"}, "not valid"),
        ({"hd": "other.example"}, {}, "required claim"),
        ({"hd": None}, {}, "required claim"),
        ({"email_verified": False}, {}, "has to be verified"),
        ({"email_verified": "false"}, {}, "has to be verified"),
        ({"email_verified": None}, {}, "has to be verified"),
        ({"email": "lee@agency.example"}, {"email": KIM}, "not among"),
        ({"email": "\u212aim@agency.example"}, {}, "not among"),
        ({"_claim_names": {"groups": "src1"}}, {}, "too many groups"),
    ],
)
async def test_a_wrong_id_token_gets_nobody_in(hub, provider, claims, userinfo, words):
    provider.claims, provider.userinfo = claims, userinfo
    await assert_refused(hub, provider, words)


async def test_an_address_stays_bound_to_its_first_subject(hub, provider):
    await connect(hub, provider)
    provider.claims = {"sub": "1002"}
    await assert_refused(hub, provider, "another account")
    await hub.gateway.staff.roster.remove(KIM)
    await assert_refused(hub, provider, "have been removed")
    await hub.gateway.staff.roster.restore(KIM)
    await connect(hub, provider)


async def test_without_a_verified_address_the_object_id_names_a_member(hub, provider):
    provider.claims = {"email_verified": None, "oid": "00aa-oid"}
    await connect(hub, provider)
    assert [row["user"] for row in await hub.gateway.staff.roster.rows() if row["connections"]] == [
        "00aa-oid"
    ]


async def test_only_the_providers_current_keys_count(hub, provider):
    await connect(hub, provider)
    old = provider.signs
    for provider.signs in (
        ("ES256", new_key("first")),
        ("HS256", OctKey.generate_key(256, {"kid": "first"})),
    ):
        await assert_refused(hub, provider, "not valid")
    provider.published = new_key("second")
    provider.signs = "ES256", provider.published
    await connect(hub, provider)
    provider.signs = old
    await assert_refused(hub, provider, "not valid")


async def test_a_return_counts_once_and_in_its_own_browser(hub, provider):
    flow = await hub.flow(STAFF)
    url = await callback_url(hub, provider, flow)
    assert [(await browser.open(url)).status for browser in (hub.browser(), flow.browser, flow.browser)] == [
        400,
        303,
        400,
    ]
    mixed_up = (await callback_url(hub, provider, flow)).update_query(iss="https://other.example")
    assert (await flow.browser.open(mixed_up)).status == 403


async def test_a_provider_that_names_another_issuer_is_not_used(hub, provider):
    provider.metadata = {"issuer": "https://login.example/{tenantid}/v2.0"}
    page = await (await hub.flow(STAFF)).decide()
    assert page.status == 502 and "it calls itself" in page.text


async def test_an_outage_of_the_provider_stops_calls_but_signs_nobody_out(hub, provider, travel):
    kim = await connect(hub, provider)
    provider.down = True
    assert (await kim.data("lit-fleet-sites"))["total"] == 1
    travel(301)
    assert "cannot confirm" in (await kim.error("lit-fleet-sites"))["message"]
    provider.down = False
    assert (await kim.data("lit-fleet-sites"))["total"] == 1
    provider.claims = {"hd": "other.example"}
    travel(301)
    assert await kim.status() == 401


async def sites_of(client):
    return (await client.data("lit-fleet-sites"))["total"]


async def with_groups(hub):
    members = [{"group": "admins", "sites": ["*"]}, {"group": "support", "sites": ["none"]}]
    await hub.reconfigure(staff=hub.settings["staff"] | {"members": members})


@pytest.mark.parametrize("carrier", ["claims", "userinfo"])
async def test_a_group_that_another_sign_in_brought_is_lost_too(hub, provider, travel, carrier):
    await with_groups(hub)
    setattr(provider, carrier, {"groups": ["support"]})
    first, first_nonce = await connect(hub, provider), provider.nonce
    setattr(provider, carrier, {"groups": ["support", "admins"]})
    assert await sites_of(await connect(hub, provider)) == 1
    setattr(provider, carrier, {"groups": ["support"]})
    provider.nonce = first_nonce
    travel(301)
    assert await sites_of(first) == 0


async def test_an_old_id_token_puts_no_group_back(hub, provider, travel):
    await with_groups(hub)
    provider.claims, provider.tokens = {"groups": ["support", "admins"]}, {"refresh_token": ""}
    first = await connect(hub, provider)
    provider.claims = {"groups": ["support"]}
    await connect(hub, provider)
    travel(301)
    assert await sites_of(first) == 0


async def test_a_blocked_member_is_cut_off(hub, provider):
    kim = await connect(hub, provider)
    await hub.reconfigure(blocked_users=[KIM])
    assert await kim.status() == 401


async def test_a_connection_ends_with_the_way_of_signing_in_that_made_it(hub, provider):
    kim = await connect(hub, provider)
    await hub.reconfigure(staff=hub.settings["staff"] | {"sign_in": {"site": "bakery"}})
    assert await kim.status() == 401


async def test_a_providers_endpoint_has_to_be_https(hub, provider):
    provider.metadata = {"authorization_endpoint": "http://login.example/authorize"}
    page = await (await hub.flow(STAFF)).decide()
    assert page.status == 502 and "not an https address" in page.text


@pytest.mark.parametrize(("named", "status"), [("itself", 303), ("https://other.example", 403), (None, 403)])
async def test_a_provider_that_says_it_names_itself_has_to(hub, provider, named, status):
    provider.metadata = {"authorization_response_iss_parameter_supported": True}
    flow = await hub.flow(STAFF)
    url = await callback_url(hub, provider, flow)
    if named:
        url = url.update_query(iss=provider.url if named == "itself" else named)
    assert (await flow.browser.open(url)).status == status


@pytest.mark.parametrize(
    ("claims", "require", "counts"),
    [
        ({"email": KIM}, {}, False),
        ({"email": KIM, "hd": "other.example"}, {}, False),
        ({"email": "kim@notgmail.com"}, {}, False),
        ({"email": KIM, "hd": "agency.example"}, {}, True),
        ({"email": "kim@gmail.com"}, {}, True),
        ({"email": "kim@second.example", "hd": "agency.example"}, {"hd": "agency.example"}, True),
    ],
)
def test_google_vouches_only_for_addresses_that_it_hosts(claims, require, counts):
    config = StaffSignIn(
        issuer="https://accounts.google.com", client_id="a", client_secret="b", require=require
    )
    who = identity_of(config, {"sub": "1001", "email_verified": True} | claims, {})
    assert (who.name, who.email) == ((claims["email"],) * 2 if counts else ("1001", ""))


async def test_a_connection_ends_once_its_address_no_longer_counts(hub, provider, travel):
    kim = await connect(hub, provider)
    provider.claims = {"email_verified": False}
    travel(301)
    assert await kim.status() == 401


@pytest.mark.parametrize("refused_at", ["token", "authorization"])
async def test_a_person_without_offline_access_connects_without_it(hub, provider, travel, refused_at):
    provider.metadata = {"scopes_supported": ["openid", "offline_access"]}
    flow = await hub.flow(STAFF)

    async def answer(to_provider, is_refused):
        asked = to_provider.location.query
        provider.nonce = asked["nonce"]
        provider.refusals = {"/token": (400, "not_allowed")} if is_refused else {}
        reply = {"error": "invalid_scope"} if is_refused and refused_at == "authorization" else {"code": "c"}
        return await flow.browser.open(f"{hub.url}/staff/callback", params={"state": asked["state"]} | reply)

    first = await flow.decide(access="read")
    second = await answer(first, True)
    assert ["offline_access" in each.location.query["scope"] for each in (first, second)] == [True, False]
    kim = await flow.redeem((await answer(second, False)).location.query["code"])
    travel(301)
    assert await sites_of(kim) == 1
    assert [grant.access for grant in await hub.gateway.store.read(grants.find)] == ["read"]

    refused_twice = await answer(await answer(await flow.decide(), True), True)
    assert refused_twice.status == 403 and "did not sign you in" in refused_twice.text


async def test_connecting_again_through_a_provider_can_end_the_earlier_connection(hub, provider):
    flow, back = await come_back(hub, provider)
    wide = await flow.redeem(back.location.query["code"])
    assert f"already connected as {KIM} (Read and change)" in (await flow.consent_page()).text
    back = await flow.browser.open(await callback_url(hub, provider, flow, access="read", end_earlier="1"))
    narrow = await flow.redeem(back.location.query["code"])
    assert [await wide.status(), await narrow.status()] == [401, 200]
