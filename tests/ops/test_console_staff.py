"""What the operator sees of the fleet, on real WordPress."""

import shutil

from tests.support.agency import NO_PROVIDER, down, enrol, staff_pages, token_client
from tests.support.chromium import screenshot
from tests.support.client import fetch
from tests.support.net import free_port, until


async def test_the_console_lists_plugins_and_knows_who_is_no_member(new_hub, wp, choir, page, email):
    for site, version in ((wp, "9.10"), (choir, "9.2")):
        (folder := site.root / "wp-content/plugins/listed").mkdir()
        (folder / "main.php").write_text(f"<?php\n/* Plugin Name: Shop & Co\nVersion: {version}\n*/")
    sites = {"bakery": {"url": wp.url}, "choir": {"url": choir.url}, "new": {"url": f"{wp.url}/new"}}
    staff = {"sign_in": NO_PROVIDER, "members": [{"user": email, "sites": ["*"]}]}
    console = f"127.0.0.1:{free_port()}"
    hub = await new_hub(sites, staff=staff, admin_listen=console).start()
    await enrol(hub, "bakery", wp)
    await enrol(hub, "choir", choir)

    await page.goto(f"http://{console}/plugins")
    assert "Not known for 3 sites" in await page.inner_text("main")
    await page.click("text=Ask the sites again")

    async def is_taken():
        await page.reload()
        return "Not known for 1 site: new" in await page.inner_text("main")

    await until(is_taken)
    assert "9.2 on 1, 9.10 on 1" in await page.inner_text("tr:has-text('Shop & Co')")
    await screenshot(page, "console-plugins")
    await page.click("text=Shop & Co")
    assert await page.locator("td a").all_inner_texts() == ["choir", "bakery"]
    await page.click("td >> text=choir")
    assert "Shop & Co 9.2" in await page.locator("details").text_content()

    await (await token_client(hub, email)).data("lit-site-status", site="choir")
    await page.goto(f"http://{console}/people?q={email}")
    assert await page.locator("td .badge").all_inner_texts() == ["active"] * 2
    await hub.reconfigure(staff=staff | {"members": [{"user": "lee@agency.example", "sites": ["*"]}]})
    await page.goto(f"http://{console}/people?q={email}")
    # The account manager may have ended one of them by now.
    assert set(await page.locator("td .badge").all_inner_texts()) == {"not a member"}
    for site in (wp, choir):
        shutil.rmtree(site.root / "wp-content/plugins/listed")


async def test_a_revoked_enrolment_and_a_leavers_open_account_need_attention(
    new_hub, site, choir, front, email, travel
):
    proxy, console = await front(choir), f"127.0.0.1:{free_port()}"
    members = [{"user": email, "sites": ["*"]}, {"user": "admin", "sites": ["*"]}]
    sites = {"agency": {"url": site.url}, "choir": {"url": proxy.url}}
    staff = {"sign_in": {"site": "agency"}, "members": members}
    hub = await new_hub(sites, staff=staff, admin_listen=console).start()
    owner = choir.add_user("administrator")
    await enrol(hub, "choir", proxy, owner)
    await (await token_client(hub, email)).data("lit-site-status", site="choir")

    async def shown(path="/"):
        return (await fetch(hub.http, "GET", f"http://{console}{path}")).text

    assert 'href="/accounts' not in await shown()
    proxy.trouble = down
    await hub.gateway.staff.roster.remove(email)
    assert ">1 staff account<" in await shown() and "enrolment<" not in await shown()
    assert email.partition("@")[0].replace(".", "") in await shown("/accounts")

    proxy.trouble = None
    choir.php("WP_Application_Passwords::delete_all_application_passwords(username_exists($args[0]));", owner)
    travel(61)
    await hub.gateway.staff.roster.remove(email)
    assert ">1 enrolment<" in await shown() and ">1 enrolment<" in await shown("/sites/choir")
    assert f"{hub.url}/staff/sites/choir/enrol" in await shown("/accounts")
    member = await (await staff_pages(hub, site, "admin")).open(f"{hub.url}/staff?q=choir")
    assert "no longer works" in member.text and "/staff/sites/choir/enrol" in member.text
    assert "Healthy" not in member.text

    await enrol(hub, "choir", proxy, owner)
    await hub.gateway.staff.roster.remove(email)
    assert 'href="/accounts' not in await shown()
