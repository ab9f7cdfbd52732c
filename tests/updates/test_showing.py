"""Updates in lists, on the change page, in the report and in the console."""

import json
import re
from datetime import UTC, datetime

from tests.support.agency import NO_PROVIDER, enrol, token_client
from tests.support.chromium import screenshot
from tests.support.client import fetch
from tests.support.net import free_port
from tests.support.releases import FATAL, PLUGIN, THEME, plugin, theme
from tests.updates.conftest import UNATTENDED, connect

_AGE = "set_site_transient('lit_companion_offered_since', ['plugin/oven' => ['1.0', 1700000000]]);"


def words(page):
    return " ".join(re.sub(r"<[^<>]*>", " ", page.text).split())


async def test_the_list_has_each_update_with_its_age_and_says_when_it_is_in_doubt(client, releases, wp):
    releases.offer(PLUGIN, "2.0", plugin("2.0"))
    releases.announce(core="99.1")
    wp.php(_AGE)
    listed = await client.data("lit-updates-list")
    oven, core = listed["updates"]
    assert oven.pop("since").startswith("2023-11-14") and listed["checked"] and "warnings" not in listed
    assert oven == {
        "type": "plugin",
        "id": PLUGIN,
        "name": "Oven",
        "version": "1.0",
        "available": "2.0",
        "active": True,
    }
    assert (core["type"], core["available"]) == ("core", "99.1") and "cannot be taken back" in core[
        "cannot_apply"
    ]

    offers = releases.content / "offers.json"
    offers.write_text(offers.read_text().replace('"2.0"', '"2.1"'))
    assert (await client.data("lit-updates-list"))["updates"][0]["available"] == "2.0"
    newer = (await client.data("lit-updates-list", refresh=True))["updates"][0]
    assert newer["available"] == "2.1" and newer["since"].startswith("2023-11-14")
    offers.unlink()
    stale = await client.data("lit-updates-list", refresh=True)
    assert stale["checked"] is None and "no answer" in stale["warnings"][0] and len(stale["updates"]) == 2

    assert "updates" in (await client.data("lit-guide"))["topics"]
    own = [tool for name, tool in (await client.tools()).items() if name.startswith("lit-")]
    assert len(json.dumps(own, ensure_ascii=False)) < 24_000


async def test_which_sites_need_an_update_is_one_call_and_the_console_shows_it(
    new_hub, releases, wp, site, http
):
    releases.offer(PLUGIN, "2.0", plugin("2.0"))
    item = releases.offer(THEME, "1.1", theme("1.1"))
    wp.php(_AGE)
    site.plugins["oven/oven"] = "1.0"
    staff = {
        "sign_in": NO_PROVIDER,
        "members": [{"user": "kim@agency.example", "sites": ["*"], "role": "administrator"}],
    }
    sites, console = {"bakery": {"url": wp.url}, "choir": {"url": site.url}}, f"127.0.0.1:{free_port()}"
    hub = await new_hub(sites, staff=staff, admin_listen=console).start()
    await enrol(hub, "bakery", wp)
    await enrol(hub, "choir", site)
    kim = await token_client(hub, "kim@agency.example")

    found = await kim.data("lit-fleet-inventory", plugin=PLUGIN, outdated=True)
    (bakery,) = found["sites"]
    assert [(each["available"], each["since"][:10]) for each in bakery["plugins"]] == [("2.0", "2023-11-14")]
    assert bakery["theme"]["available"] == "1.1" and [each["site"] for each in found["unknown"]] == ["choir"]
    assert not (await kim.data("lit-fleet-inventory", plugin="lit-companion", outdated=True))["sites"]
    for path, shown in {
        "plugins": ["on 1 site since 2023-11-14"],
        f"plugins?plugin={PLUGIN}": ["2.0 available since 2023-11-14", "not known"],
        "sites/bakery": ["crust 1.1 available", "Oven 1.0 2.0 available since 2023-11-14"],
    }.items():
        page = words(await fetch(http, "GET", f"http://{console}/{path}"))
        assert all(each in page for each in shown), page

    arguments = {"items": [item], "propose": True}
    called = await kim.data("lit-fleet-call", sites=["bakery"], tool="lit-updates-apply", arguments=arguments)
    assert '"proposed"' in json.dumps(called) and not releases.downloads, called


async def test_the_page_and_the_report_say_what_was_updated_checked_and_taken_back(
    hub_for, releases, wp, page
):
    hub = await hub_for(wp, language="de", allowed_roles=["administrator", "editor"], **UNATTENDED)
    client, owner = await connect(hub, wp), await hub.portal(wp)
    good = await client.data("lit-updates-apply", items=[releases.offer(THEME, "1.1", theme("1.1"))])
    fatal = f"add_action('wp', function () {{ if (is_page('order')) {{ throw new Error('<script>'); {FATAL} }} }});"
    item = releases.offer(PLUGIN, "2.0", plugin("2.0", fatal))
    bad = await client.data("lit-updates-apply", items=[item], propose=True)
    assert "in der Datenbank ändert, bleibt" in words(await owner.open(bad["review_url"]))
    assert await client.code("lit-changes-apply", change=bad["change"]) == "lit_update_failed"

    shown = words(await owner.open(good["review_url"]))
    assert "vorher und nachher geprüft" in shown and "Die Anmeldeseite" in shown and "/order/" in shown
    failed = await owner.open(bad["review_url"])
    assert "Dieses Update wurde zurückgenommen" in words(failed) and "Error: &lt;script&gt;" in failed.text
    await page.set_content(failed.text)
    await screenshot(page, "update-taken-back")

    address = f"{hub.url}/sites/bakery/portal/report?month={datetime.now(UTC):%Y-%m}"
    report = await owner.open(address)
    for each in (
        "1 Update wurde zurückgenommen",
        "Crust 1.0 → 1.1",
        "Oven 1.0 → 2.0",
        "/order/",
        "nachher geprüft",
    ):
        assert each in words(report), words(report)
    await page.set_content(report.text)
    await screenshot(page, "report-with-updates")
    rows = (await owner.open(f"{address}&format=csv")).text.splitlines()
    assert len(rows) == 3 and "Crust" in rows[1] and "zurückgenommen" in rows[2] and "/order/" in rows[2]
    editor = await hub.portal(wp, wp.add_user("editor"))
    assert "Oven" not in (await editor.open(address)).text


async def test_without_the_companion_the_tools_are_not_listed_and_say_why(hub_for, site):
    client = await (await hub_for(site)).connect()
    assert "lit-updates-list" not in await client.tools()
    item = {"type": "plugin", "id": PLUGIN, "version": "2.0"}
    for error in (
        await client.error("lit-updates-list"),
        await client.error("lit-updates-apply", items=[item]),
    ):
        assert "companion plugin" in error["message"]
