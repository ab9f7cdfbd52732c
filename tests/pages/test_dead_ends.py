"""Where a sign-in cannot go on, the page says why and leads on."""

import html
import re

import pytest

from tests.support.agency import staff_pages
from tests.support.hub import STAFF
from tests.support.provider import KIM, callback_url, provider  # noqa: F401

HOMES = ["/sites/bakery/portal", "/staff"]


@pytest.fixture
async def hub(new_hub, site):
    staff = {"sign_in": {"site": "bakery"}, "members": [{"user": "admin", "sites": ["*"]}]}
    return await new_hub({"bakery": {"url": site.url, "role_ttl": 0}}, staff=staff).start()


def links(page):
    return [html.unescape(each) for each in re.findall(r'<a class="button" href="(.*?)"', page.text)]


async def leave_wordpress(hub, browser, path, button="approve"):
    """The address to which WordPress sends the browser back."""
    screen = await browser.submit(await browser.open(hub.url + path), decision="wordpress")
    return await browser.approve_in_wordpress(screen.location, "admin", button)


@pytest.mark.parametrize("home", HOMES)
async def test_a_link_keeps_its_query_even_if_the_form_has_expired(hub, site, home):
    browser, link = hub.browser(), f"{home}/history?q=14%3A00+%C3%A4&state=waiting"
    form = await browser.open(hub.url + link)
    browser.http.cookie_jar.clear()
    again = await browser.submit(form, decision="wordpress")
    assert "This form has expired" in again.text
    back = await browser.submit(again, login="admin", password=site.add_password("admin").secret)
    assert (back.location.path, dict(back.location.query)) == (
        f"{home}/history",
        {"q": "14:00 ä", "state": "waiting"},
    )
    for foreign in ("//other.example", "https://other.example/staff", "/sites/bakery2", f"{home}/\nX: y"):
        led = await browser.open(f"{hub.url}{home}/sign-in", params={"next": foreign})
        assert led.headers["Location"] == home


@pytest.mark.parametrize("home", HOMES)
async def test_declining_in_wordpress_and_returning_too_late(hub, home):
    browser = hub.browser()
    declined = await browser.open(await leave_wordpress(hub, browser, f"{home}/history", "reject"))
    assert "was declined" in declined.text and links(declined) == [f"{home}/history"]
    back = await leave_wordpress(hub, browser, home)
    browser.http.cookie_jar.clear()
    expired = await browser.open(back)
    assert "has expired" in expired.text and links(expired) == [home]


async def test_a_lost_role_and_an_ended_session_are_named(hub, site):
    browsers = dict(zip(HOMES, [await hub.portal(site), await staff_pages(hub, site, "admin")], strict=True))
    site.users["admin"].roles = ["subscriber"]
    for home, browser in browsers.items():
        page = await browser.open(hub.url + home)
        assert (
            page.status == 403
            and "is now subscriber, and these pages are only for: administrator" in page.text
        )
        assert f'action="{home}/sign-out"' in page.text
    await hub.gateway.revocation.end(await hub.gateway.revocation.find(), "revoked_by_operator")
    for home, browser in browsers.items():
        page = await browser.open(hub.url + home)
        assert "Your session has ended" in page.text and "Continue to WordPress" in page.text


async def test_a_return_from_the_provider_gets_true_answers(hub, provider):  # noqa: F811
    sign_in = {"issuer": provider.url, "client_id": "gateway", "client_secret": "secret"}
    await hub.reconfigure(staff={"sign_in": sign_in, "members": [{"user": KIM, "sites": ["*"]}]})
    flow = await hub.flow(STAFF)
    url = await callback_url(hub, provider, flow, access="read")
    code = (await flow.browser.open(url)).location.query["code"]
    unfinished = await flow.browser.open(url)
    assert "no connection has come of it" in unfinished.text and "access=read" in links(unfinished)[1]
    await flow.redeem(code)
    assert "already succeeded" in (await flow.browser.open(url)).text
    assert len(await hub.gateway.revocation.find()) == 1

    browser = hub.browser()
    state = (await browser.submit(await browser.open(f"{hub.url}/staff/waiting"))).location.query["state"]
    back = url.with_query(state=state, error="access_denied")
    declined, elsewhere = await browser.open(back), await hub.browser().open(back)
    assert "was declined" in declined.text and links(declined) == ["/staff/waiting"]
    assert "has expired" in elsewhere.text and links(elsewhere) == ["/staff"]
