"""Signing in with the agency's own WordPress, and the pages under /staff. All on real WordPress."""

import json

import pytest
from yarl import URL

from gateway.common import clock
from tests.support import chromium
from tests.support.agency import account, enrol, retitle, token_client
from tests.support.hub import STAFF


@pytest.fixture
async def hub(new_hub, wp, choir):
    """`wp` signs people in. `hub.kim` and `hub.lee` are the members' entries."""
    kim, lee = ({"user": wp.add_user("editor"), "sites": ["*"]} for _ in range(2))
    sites = {
        "agency": {"url": wp.url, "name": "The Agency", "allowed_roles": ["editor"]},
        "choir": {"url": choir.url, "name": "St Anne's Choir", "tags": ["charity"]},
    }
    hub = await new_hub(sites, staff={"sign_in": {"site": "agency"}, "members": [kim, lee]}).start()
    hub.kim, hub.lee = kim, lee
    return hub


async def signed_in(hub, wp, member):
    browser = hub.browser()
    form = await browser.open(f"{hub.url}/staff")
    back = await browser.submit(form, login=member["user"], password=wp.add_password(member["user"]))
    assert back.status == 303, back.text
    return browser


async def ask_to_retitle(client, choir, title="Rehearsals"):
    post = choir.save_post(post_title=title, post_status="publish")
    waiting = json.loads(
        (await retitle(client, "choir", post, "New", reason="Ticket 12"))["content"][0]["text"]
    )
    assert waiting["code"] == "lit_needs_approval", waiting
    return post, waiting["review_url"]


async def approve(browser, hub, url):
    """Posts the decision whether or not the page offers it."""
    token = (
        (await browser.open(f"{hub.url}/staff/connections"))
        .text.split('name="token" value="')[1]
        .split('"')[0]
    )
    return await browser.open(url, "POST", data={"token": token, "decision": "approve"})


async def test_the_agencys_wordpress_signs_members_in(hub, wp, choir, travel):
    login = hub.kim["user"]
    wp.php("wp_update_user(['ID' => username_exists($args[0]), 'display_name' => 'Kim & Co']);", login)
    await enrol(hub, "choir", choir)
    kim = await hub.connect(STAFF, login)
    on_agency = await kim.data("lit-site-status", site="agency")
    assert on_agency["user"]["id"] == account(wp, f"{login}@site.example")["id"]
    await kim.data("lit-site-status", site="choir")
    assert account(choir, f"{login}@site.example")["name"] == "Kim &amp; Co"
    assert (await kim.flow.refresh(kim.refresh_token)).status == 200

    wp.set_role(login, "subscriber")
    travel(61)
    assert await kim.code("lit-guide", site="choir") == "lit_forbidden"
    ran = await hub.cli("staff", "remove", login)
    assert ran.status == 0 and f"agency: the gateway did not make the account {login}" in ran.out
    assert wp.password_names(login) == []


@pytest.mark.parametrize(("role", "words"), [("editor", "not among"), ("author", "Only these roles")])
async def test_others_at_the_sign_in_site_stay_out(hub, wp, role, words):
    login, flow = wp.add_user(role), await hub.flow(STAFF)
    page = await flow.browser.open(await flow.callback_url(login))
    assert page.status == 403 and words in page.text
    assert wp.password_names(login) == []


async def test_a_member_enrols_a_site_and_approves_their_change_in_a_browser(hub, choir, page):
    await page.goto(f"{hub.url}/staff")
    await chromium.screenshot(page, "staff-sign-in")
    await page.click("button.primary")
    await chromium.log_in(page, hub.kim["user"])
    await page.click("#approve")
    await page.click("li:has-text('choir') a:text('Enrol')")
    await chromium.screenshot(page, "staff-enrol")
    await page.click("button.primary")
    await chromium.log_in(page, "admin")
    await page.click("#approve")
    assert await page.inner_text("[role=status]") == "The website is enrolled."

    kim = await token_client(hub, hub.kim["user"])
    post, _ = await ask_to_retitle(kim, choir)
    await kim.data("lit-fleet-inventory")
    await page.click("nav >> text=My sites")
    await chromium.screenshot(page, "staff-sites")
    await page.click("nav >> text=Waiting 1")
    await chromium.screenshot(page, "staff-waiting")
    await page.click("main a:has-text('Rehearsals')")
    await chromium.screenshot(page, "staff-change")
    assert choir.post(post)["post_title"] == "Rehearsals"
    await page.click("button[value=approve]")
    await page.click("nav >> text=History")
    assert choir.post(post)["post_title"] == "New"
    assert "St Anne's Choir" in await page.inner_text(".rows")

    await page.set_viewport_size({"width": 360, "height": 700})
    await page.click("nav >> text=My sites")
    await chromium.screenshot(page, "staff-sites-phone")
    await page.click("nav >> text=My connections")
    await page.click("text=Disconnect")
    await page.click("text=Sign out")
    await page.wait_for_selector("text=Staff sign-in")
    await hub.gateway.grants.sync()
    assert await kim.status() == 401


async def test_who_may_approve(hub, wp, choir):
    await enrol(hub, "choir", choir)
    kim, lee = await signed_in(hub, wp, hub.kim), await signed_in(hub, wp, hub.lee)
    client = await token_client(hub, hub.kim["user"])
    post, url = await ask_to_retitle(client, choir)
    assert url.startswith(f"{hub.url}/staff/changes/")
    assert URL(url).path not in (await lee.open(f"{hub.url}/staff/history")).text
    assert (await kim.open(url, "POST", data={"decision": "approve"})).status == 403
    assert (
        await hub.browser().open(url, "POST", headers={"Authorization": f"Bearer {client.token}"})
    ).status == 403
    assert (await approve(lee, hub, url)).status == 403
    hub.kim["approves"] = "none"
    hub.lee |= {"approves": "all", "sites": ["agency"]}
    await hub.reconfigure()
    assert [(await approve(each, hub, url)).status for each in (kim, lee)] == [403, 404]
    assert choir.post(post)["post_title"] == "Rehearsals"
    hub.lee["sites"] = ["tag:charity"]
    await hub.reconfigure()
    assert URL(url).path in (await lee.open(f"{hub.url}/staff/waiting")).text
    assert (await approve(lee, hub, url)).status == 303
    assert choir.post(post)["post_title"] == "New"
    last_editor = "return get_userdata(current(wp_get_post_revisions($args[0]))->post_author)->user_email;"
    assert choir.php(last_editor, post) == account(choir, f"{hub.kim['user']}@site.example")["email"]

    post, url = await ask_to_retitle(client, choir)
    await hub.gateway.staff.roster.remove(hub.kim["user"])
    await approve(lee, hub, url)
    assert "has ended" in (await lee.open(url)).text and choir.post(post)["post_title"] == "Rehearsals"


async def test_a_site_that_chose_review_is_approved_by_its_own_reviewers(hub, wp, choir):
    hub.kim |= {"approves": "all", "role": "administrator", "access": "full"}
    await hub.reconfigure("choir", access="review")
    await enrol(hub, "choir", choir)
    post, url = await ask_to_retitle(await token_client(hub, hub.kim["user"]), choir)
    kim = await signed_in(hub, wp, hub.kim)
    assert (await approve(kim, hub, f"{hub.url}/staff/changes/{URL(url).name}")).status == 403
    owner = await hub.portal(choir, site="choir")
    await owner.submit(await owner.open(url), containing="decision", decision="approve")
    assert choir.post(post)["post_title"] == "New"


async def test_a_member_connects_an_account_of_their_own_and_goes_on(hub, wp, choir):
    own = choir.add_user("author")
    hub.kim |= {"email": f"{own}@site.example", "role": "administrator"}
    await hub.reconfigure()
    await enrol(hub, "choir", choir)
    client, browser = await token_client(hub, hub.kim["user"]), await signed_in(hub, wp, hub.kim)
    link = (await client.error("lit-guide", site="choir"))["connect_url"]
    assert "Staff sign-in" in (await hub.browser().open(link)).text
    to_wordpress = await browser.submit(await browser.open(link), containing="decision", decision="wordpress")
    back = await browser.open(await browser.approve_in_wordpress(to_wordpress.location, own))
    assert back.status == 303, back.text
    assert (await client.data("lit-site-status", site="choir"))["user"]["roles"] == ["author"]

    removal = await hub.gateway.staff.roster.remove(hub.kim["user"])
    assert removal.pending == [] and any(own in line for line in removal.by_hand)
    left = account(choir, hub.kim["email"])
    assert (left["roles"], left["passwords"]) == (["author"], 0)


async def test_a_member_gets_the_report_of_their_own_sites_only(hub, wp, choir):
    await enrol(hub, "choir", choir)
    hub.kim["access"], hub.lee["sites"] = "full", ["agency"]
    await hub.reconfigure()
    kim = await token_client(hub, hub.kim["user"])
    await retitle(kim, "choir", choir.save_post(post_title="Old", post_status="publish"), "Carols")
    url = f"{hub.url}/staff/sites/choir/report?month={clock.iso(clock.now())[:7]}"
    assert "Carols" in (await (await signed_in(hub, wp, hub.kim)).open(url)).text
    assert (await (await signed_in(hub, wp, hub.lee)).open(url)).status == 404


async def test_search_across_sites_matches_no_title_that_the_member_is_not_shown(hub, wp, choir):
    hub.lee |= {"approves": "all", "sites": ["*"]}
    await hub.reconfigure()
    await enrol(hub, "choir", choir)
    _, url = await ask_to_retitle(await token_client(hub, hub.kim["user"]), choir)
    kim, lee = await signed_in(hub, wp, hub.kim), await signed_in(hub, wp, hub.lee)

    async def finds(browser, words):
        return URL(url).path in (await browser.open(f"{hub.url}/staff/history?q={words}")).text

    assert await finds(kim, "rehearsals") and await finds(lee, "editor")
    assert not await finds(lee, "rehearsals")


async def test_a_form_that_has_been_open_for_hours_still_connects_an_account(hub, wp, choir):
    browser = await signed_in(hub, wp, hub.kim)
    form = await browser.open(f"{hub.url}/staff/sites/choir/connect")
    browser.http.cookie_jar.clear(lambda cookie: "consent" in cookie.key)  # It ends long before the session.
    to_wordpress = await browser.submit(form, containing="decision", decision="wordpress")
    back = await browser.open(
        await browser.approve_in_wordpress(to_wordpress.location, choir.add_user("author"))
    )
    assert back.status == 303, back.text


async def test_a_member_ends_their_own_connections_and_nobody_elses(hub, wp):
    mine, theirs = [await token_client(hub, each["user"]) for each in (hub.kim, hub.lee)]
    (their_grant,) = await hub.gateway.revocation.find(user=hub.lee["user"])
    browser, _ = [await signed_in(hub, wp, hub.kim) for _ in range(2)]
    page = await browser.open(f"{hub.url}/staff/connections")
    assert page.text.count('name="grant"') == 2 and "These pages, in another browser" in page.text
    for fields in ({"grant": their_grant.id}, {}):
        assert (await browser.submit(page, containing='name="grant"', **fields)).status == 303
    await hub.gateway.grants.sync()
    assert [await mine.status(), await theirs.status()] == [401, 200]
