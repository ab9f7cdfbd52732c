"""The monthly report and the console's history, from changes on real WordPress."""

import csv
import io
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from gateway.common import clock
from gateway.store import changes
from tests.support.chromium import screenshot
from tests.support.lab import PIXEL
from tests.support.net import free_port

SCRIPT, FORMULA = "<script>alert(1)</script>\x1b[31m", "=SUM(A1)"
BERLIN = ZoneInfo("Europe/Berlin")


@pytest.fixture(scope="module")
def wp(new_wp):
    site = new_wp()
    site.php("update_option('timezone_string', 'Europe/Berlin');")
    return site


@pytest.fixture
async def hub(new_hub, wp):
    site = {"url": wp.url, "name": "Bäckerei", "language": "de", "allowed_roles": ["administrator", "editor"]}
    hub = new_hub({"bakery": site}, admin_listen=f"127.0.0.1:{free_port()}")
    hub.console = f"http://{hub.settings['admin_listen']}"
    return await hub.start()


async def edit(client, wp, title, **options):
    texts = ("Willkommen", "Geöffnet bis 18:00 Uhr.", "Dazwischen", '<a href="/alt">Anfahrt</a>', "Bis bald")
    content = "\n\n".join(f"<!-- wp:paragraph --><p>{text}</p><!-- /wp:paragraph -->" for text in texts)
    page_id = wp.save_post(post_type="page", post_title=title, post_content=content, post_status="publish")
    rev = (await client.data("lit-content-get", type="page", id=page_id))["rev"]
    replace = [{"old": "18:00", "new": "19:00"}, {"old": "/alt", "new": "/neu"}]
    edited = await client.data(
        "lit-content-update", type="page", id=page_id, rev=rev, replace=replace, **options
    )
    return edited["change"]


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


async def test_the_report_is_one_file_in_the_sites_language_and_titles_stay_text(hub, wp, page, tmp_path):
    client = await hub.connect()
    await edit(client, wp, "Öffnungszeiten", reason="Sommerzeiten, Ticket 412")
    await edit(client, wp, FORMULA, reason="@cmd;=1+1")
    await client.data("lit-content-undo", change=await edit(client, wp, "Versehen"))
    await edit(client, wp, "Nur vorgeschlagen", propose=True)
    await client.data("lit-content-create", type="post", title="Neue Brote", content="<p>Dinkel</p>")
    for title in (SCRIPT, "Filiale Nord", "Filiale Süd"):
        await edit(client, wp, title, reason="Alle Filialen")
    (logo := tmp_path / "logo.png").write_bytes(PIXEL)
    await hub.reconfigure(agency={"name": "Studio Nord", "logo": str(logo)})

    ran = await hub.cli("report", "bakery")
    assert (ran.status, ran.err) == (0, "") and "\x1b" not in ran.out
    (file := tmp_path / "report.html").write_text(ran.out)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    await page.goto(file.as_uri())
    await screenshot(page, "report")
    text = await page.inner_text("main")
    for expected in (
        "6 Änderungen wurden ausgeführt. 1 wieder zurückgenommene Änderung ist nicht aufgeführt.",
        "Seite\n5 bearbeitet",
        "19:00 an 3 Stellen",
        "Ticket 412",
        "<script>alert(1)",
        "/neu",
        "Berlin",
    ):
        assert expected in text
    assert not any(each in text for each in ("Nur vorgeschlagen", "lit-", "Willkommen", "Versehen"))
    assert await page.inner_text("header") == "Studio Nord"
    assert await page.locator("header img").evaluate("logo => logo.naturalWidth") == 1
    assert "19:00" in await page.locator("ins").first.inner_text()
    assert await page.locator("script").count() == 0 and requests == [file.as_uri()]

    table = (await hub.cli("report", "bakery", "--csv")).out
    rows = rows_of(table)
    assert (len(rows), rows[1]["Titel"], rows[1]["Grund"]) == (8, f"'{FORMULA}", "'@cmd;'=1+1")
    assert "Text: Geöffnet bis 18:00 Uhr. → Geöffnet bis 19:00 Uhr." in rows[0]["Was sich geändert hat"]
    listed = (await hub.cli("changes", "list")).out
    assert FORMULA in listed and "<script>" in listed and "\x1b" not in listed + table
    for wrong in (("bakery", "--month", "2026-13"), ("nowhere",)):
        assert (await hub.cli("report", *wrong)).status == 2


async def test_a_change_belongs_to_the_month_of_its_effect_in_the_sites_time(hub, wp):
    change = await edit(await hub.connect(), wp, "Mitternacht")
    first = datetime.fromtimestamp(clock.now(), BERLIN).replace(day=1, hour=0, minute=30)
    times = {"created_at": first.timestamp() - 86400, "applied_at": first.timestamp()}
    await hub.gateway.store.write(changes.save, change, times)
    (row,) = rows_of((await hub.cli("report", "bakery", "--csv", "--month", f"{first:%Y-%m}")).out)
    assert row["Zeit"].startswith(f"{first:%Y-%m}-01 00:30 CE")
    before = datetime.fromtimestamp(times["created_at"], BERLIN)
    assert "wurde nichts geändert" in (await hub.cli("report", "bakery", "--month", f"{before:%Y-%m}")).out
    assert "may be missing" in (await hub.cli("report", "bakery", "--month", "2020-01")).err


async def test_the_portals_report_holds_only_what_the_person_may_see(hub, wp):
    editor = wp.add_user("editor")
    await edit(await hub.connect(), wp, "Vom Chef")
    await edit(await hub.connect(user=editor), wp, "Von mir")
    url, month = (
        f"{hub.url}/sites/bakery/portal/report",
        f"{datetime.fromtimestamp(clock.now(), BERLIN):%Y-%m}",
    )
    for user, titles in (("admin", ["Vom Chef", "Von mir"]), (editor, ["Von mir"])):
        browser = await hub.portal(wp, user)
        assert 'name="month"' in (await browser.open(url)).text
        assert [
            row["Titel"] for row in rows_of((await browser.open(f"{url}?month={month}&format=csv")).text)
        ] == titles
        assert ("nur Ihre eigenen" in (await browser.open(f"{url}?month={month}")).text) == (user == editor)
    assert "Von mir" not in (await hub.browser().open(f"{url}?month={month}")).text


async def test_the_console_finds_a_change_by_site_item_or_person(hub, wp, page):
    editor = wp.add_user("editor")
    await edit(await hub.connect(), wp, "Öffnungszeiten", reason="Ticket 412")
    client = await hub.connect(user=editor)
    await edit(client, wp, SCRIPT)
    await hub.reconfigure("bakery", access="review")
    page_id = wp.save_post(post_type="page", post_title="Wartet", post_status="publish")
    rev = (await client.data("lit-content-get", type="page", id=page_id))["rev"]
    assert (
        await client.code("lit-content-update", type="page", id=page_id, rev=rev, content="x")
        == "lit_needs_approval"
    )
    titles = page.locator("article strong")

    await page.goto(f"{hub.console}/sites/bakery")
    assert await titles.count() == 3 and "19:00" in await page.locator("article").last.inner_text()
    await screenshot(page, "console-site-changes")
    async with page.expect_download() as saved:
        await page.click("text=CSV")
    assert len(rows_of((await (await saved.value).path()).read_text())) == 2
    for query, count in (("q=öffnungs", 1), (f"user={editor}", 2), ("site=bakery", 3), ("site=other", 0)):
        await page.goto(f"{hub.console}/changes?{query}")
        assert await titles.count() == count
    await page.goto(hub.console)
    await page.click("text=1 change")
    await page.click("text=Wartet")
    assert "cannot decide" in await page.inner_text("main") and await page.locator("main form").count() == 0
    await screenshot(page, "console-change")
    await page.goto(f"{hub.console}/activity?writes=on&user=admin")
    await page.click("text=See the change")
    assert "Ticket 412" in await page.inner_text("main")
