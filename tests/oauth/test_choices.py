"""What a person has chosen at consent stays chosen, at a site's connector and at the staff's."""

import html
import re

import pytest
from yarl import URL

from gateway.store import grants
from tests.support.hub import STAFF

pytestmark = pytest.mark.parametrize("connector", ["bakery", STAFF])
NARROW = {"access": "read", "end_earlier": "1"}


@pytest.fixture
async def hub(new_hub, site):
    sites = {"bakery": {"url": site.url, "allowed_roles": ["administrator", "editor"]}}
    members = [{"user": user, "sites": ["*"]} for user in ("admin", "editor")]
    return await new_hub(sites, staff={"sign_in": {"site": "bakery"}, "members": members}).start()


def chosen(page):
    return dict(re.findall(r'name="(access|end_earlier)" value="(\w+)" checked', page.text))


async def start_again(hub, page):
    """In a browser without cookies, since the link alone has to carry the choice."""
    link = html.unescape(re.search(r'href="([^"]+)">Start again', page.text)[1])
    return await hub.browser().open(URL(hub.url + link, encoded=True))


async def test_each_tab_keeps_its_own_choice(hub, connector):
    first = await hub.flow(connector)
    second, third = [await hub.flow(connector, browser=first.browser) for _ in range(2)]
    await first.decide(**NARROW)
    await second.decide(access="drafts")
    assert [chosen(await each.consent_page()) for each in (first, second, third)] == [
        NARROW,
        {"access": "drafts"},
        {"access": "full"},
    ]


@pytest.mark.parametrize("dead_end", ["refused sign-in", "old form", "lost cookie"])
async def test_starting_again_keeps_the_choice(hub, connector, travel, dead_end):
    flow = await hub.flow(connector)
    if dead_end == "refused sign-in":
        page = await flow.browser.open(await flow.callback_url("subscriber", **NARROW))
    else:
        form = await flow.consent_page()
        travel(1801 if dead_end == "old form" else 0)
        page = await (flow.browser if dead_end == "old form" else hub.browser()).submit(form, **NARROW)
    assert chosen(await start_again(hub, page)) == NARROW


async def test_connecting_again_narrower_names_the_wide_connection_and_can_end_it(hub, site, connector):
    flow = await hub.flow(connector)
    wide = await flow.finish()
    colleague = await (await hub.flow(connector, flow.client_id)).finish("editor")
    other_app = await hub.connect(connector)
    other = STAFF if connector == "bakery" else "bakery"
    elsewhere = await hub.flow(other, flow.client_id, flow.browser)
    assert "already connected" not in (await elsewhere.consent_page()).text
    at_other_connector = await elsewhere.finish()
    assert (await flow.consent_page()).text.count("already connected as admin (Read and change)") == 1
    await flow.finish(access="drafts")
    assert await wide.status() == 200
    narrow = await flow.finish(**NARROW)
    clients = (wide, narrow, colleague, other_app, at_other_connector)
    assert [await each.status() for each in clients] == [401, 200, 200, 200, 200]
    assert len(site.passwords) == 4


async def test_the_choice_stays_in_a_real_browser(hub, site, page, connector):
    context = await page.context.browser.new_context()
    first, second = await context.new_page(), await context.new_page()
    client_id = (await hub.register(redirect_uris=[f"{site.url}/home"])).json["client_id"]
    flow = await hub.flow(connector, client_id, redirect_uri=f"{site.url}/home")

    async def is_narrow():
        return await first.is_checked("[value=read]") and await first.is_checked("[name=end_earlier]")

    async def approve_as(login):
        await first.click("text=Continue to WordPress")
        await first.fill("[name=log]", login)
        await first.fill("[name=pwd]", "demo")
        await first.click("#wp-submit")

    await first.goto(str(flow.url()))
    await first.check("[value=read]")
    await first.check("[name=end_earlier]")
    await first.reload()
    assert await is_narrow()

    await first.click("summary")
    await first.click("button[value=paste]")
    await first.wait_for_selector("text=Enter both")
    await first.check("[value=drafts]")
    await first.check("[value=read]")
    await first.reload()
    assert await is_narrow()

    await approve_as("subscriber")
    await second.goto(str((await hub.flow(connector)).url()))
    await second.click("text=Continue to WordPress")
    await second.wait_for_selector("#approve")
    await first.click("#approve")
    await first.click("text=Start again")
    assert await is_narrow()

    site.logins.clear()
    await approve_as("admin")
    await first.click("#approve")
    await first.wait_for_url(f"{site.url}/home?*")
    assert [grant.access for grant in await hub.gateway.store.read(grants.find)] == ["read"]
