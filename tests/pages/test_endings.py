"""Whoever ends a grant is told first of its open changes, and the operator of those that were lost."""

import re

import pytest

from gateway.common import clock
from gateway.demo import posts
from tests.support.agency import staff_pages
from tests.support.client import fetch
from tests.support.hub import STAFF
from tests.support.net import free_port

DAY = 86400


@pytest.fixture
async def hub(new_hub, site):
    staff = {"sign_in": {"site": "bakery"}, "members": [{"user": "admin", "sites": ["*"], "access": "full"}]}
    return await new_hub(
        {"bakery": {"url": site.url}}, staff=staff, admin_listen=f"127.0.0.1:{free_port()}"
    ).start()


async def timed(client, stand_in, title, when, **more):
    """A new title, with `at` or `until` in 100 days."""
    item = {"type": "page", "id": posts.add(stand_in, "page", title=title, status="publish")["id"]} | more
    rev = (await client.data("lit-content-get", **item))["rev"]
    change = await client.data("lit-content-update", **item, rev=rev, title=f"{title}!", propose=True)
    await client.data(
        "lit-changes-apply", change=change["change"], **{when: clock.iso(clock.now() + 100 * DAY)}, **more
    )
    return change["change"]


async def console(hub, path):
    return (await fetch(hub.http, "GET", f"http://{hub.settings['admin_listen']}{path}")).text


@pytest.mark.parametrize("connector", ["bakery", STAFF])
async def test_consent_and_connections_count_the_open_changes(hub, site, connector):
    flow = await hub.flow(connector)
    client = await flow.finish()
    if connector == STAFF:
        browser, url, more = (
            await staff_pages(hub, site, "admin"),
            f"{hub.url}/staff/connections",
            {"site": "bakery"},
        )
    else:
        browser, url, more = await hub.portal(site), f"{hub.url}/sites/bakery/portal/connections", {}
    stale = await browser.open(url)
    assert "open change" not in stale.text
    await timed(client, site, "Banner", "at", **more)
    assert "also ends 1 open change." in (await flow.consent_page()).text
    told = await browser.submit(stale, containing="Disconnect")
    assert told.status == 409 and "also ends 1 open change." in told.text and await client.status() == 200
    await browser.submit(told, containing="Disconnect")
    await hub.gateway.grants.sync()
    assert await client.status() == 401


async def test_a_kept_grant_is_revoked_in_the_console_and_its_changes_then_need_attention(hub, site, travel):
    client = await hub.connect()
    scheduled, ending = await timed(client, site, "Banner", "at"), await timed(client, site, "Sale", "until")
    travel(40 * DAY)
    people = await console(hub, "/people")
    assert "expired, kept for a change" in people
    assert (
        "kept only for its open changes"
        in (await (await hub.portal(site)).open(f"{hub.url}/sites/bakery/portal/connections")).text
    )
    browser, address = hub.browser(), f"http://{hub.settings['admin_listen']}"
    confirmation = await browser.open(address + re.search(r'href="(/revoke\?grant=\w+)"', people)[1])
    assert "This also ends 2 open changes." in confirmation.text
    await browser.submit(confirmation)

    async def listed():
        links = re.findall(r'href="(/changes\?only=\w+)"', await console(hub, "/"))
        return [set(re.findall(r'href="/changes/(\w+)', await console(hub, link))) for link in links]

    assert await listed() == [{ending}, {scheduled}]
    travel(8 * DAY)
    assert await listed() == [{ending}]
