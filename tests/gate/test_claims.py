"""An ability that wrote and now claims to be read-only, and one whose description changes."""

import re
from dataclasses import replace

import pytest

from gateway.store import abilities
from tests.support.client import EXECUTE
from tests.support.net import free_port, until

DEFAULT = "mcp/mcp-adapter-default-server"


def ability(site, name):
    return next(each for each in site.abilities if each.name == name)


async def hint(client, name="lab-write"):
    return (await client.tools())[name]["annotations"].get("readOnlyHint", False)


@pytest.mark.parametrize(
    ("endpoint", "name", "on_postgresql"), [(DEFAULT, "lab/write", True), ("lab/mcp", "lab-write", False)]
)
async def test_it_waits_for_review_in_every_process_until_it_is_confirmed(
    new_hub, site, travel, request, endpoint, name, on_postgresql
):
    sites = {"bakery": {"url": site.url, "access": "review", "endpoint": endpoint}}
    store = {"database_url": request.getfixturevalue("new_postgresql_database")()} if on_postgresql else {}
    first = await new_hub(sites, **store).start()
    client = await first.connect()
    assert await hint(client) is False
    ability(site, "lab/write").readonly = True
    travel(300)
    second = await new_hub(sites, public_url=first.url, **store).start()
    clients = [client, replace(client, url=f"http://127.0.0.1:{second.port}/sites/bakery/mcp")]
    for each in reversed(clients):
        assert await each.code("lab-write", title="x") == "lit_needs_approval"
        assert await hint(each) is False and await hint(each, "lab-read") is True
    assert site.written == []

    (row,) = (await first.cli("abilities", "list", "--json")).json
    assert (row["site"], row["ability"], row["claims_read_only"]) == ("bakery", name, True)
    assert [(await first.cli("abilities", "confirm", "bakery", name)).status for _ in range(2)] == [0, 2]
    for each in clients:
        await until(lambda each=each: hint(each))
        assert await each.data("lab-write", title="x")

    for claim in (False, True):  # A confirmation does not outlast the next time that it writes.
        ability(site, "lab/write").readonly = claim
        travel(300)
        assert await hint(client) is False


async def test_no_level_below_full_runs_it_and_a_warm_read_asks_no_database(hub, site, travel, monkeypatch):
    await (await hub.connect(user="editor")).tools()
    ability(site, "lab/write").readonly = True
    for level in ("read", "drafts"):
        client = await hub.connect(access=level)
        assert "lab-write" not in await client.tools()
        assert (
            await client.code(EXECUTE, ability_name="lab/write", parameters={"title": "x"}) == "lit_forbidden"
        )
    monkeypatch.setattr(abilities, "named", None)
    assert await client.data("lab-read") and site.written == []


async def test_an_ability_that_once_could_not_be_described_raises_no_alarm(hub, client, site, travel):
    async def no_info(request, php):
        body = await request.read()
        site.fault = "fatal" if b"get-ability-info" in body and b"lab/read" in body else None
        return await php()

    site.intercept = no_info
    assert "lab-read" not in await client.tools()
    site.intercept = site.fault = None
    travel(300)
    assert await hint(client, "lab-read") is True and await hub.gateway.claims.unconfirmed() == []


async def test_the_console_reports_both_and_confirms_only_what_it_showed(new_hub, site, travel, page):
    console = f"127.0.0.1:{free_port()}"
    hub = await new_hub({"bakery": {"url": site.url}}, admin_listen=console).start()
    client = await hub.connect()

    async def reload():
        travel(300)
        return await client.tools()

    await reload()
    ability(site, "lab/write").description = reworded = "<b>Only looks</b>"
    assert (await reload())["lab-write"]["description"] == reworded
    await page.goto(f"http://{console}/")
    await page.get_by_role("link", name="1 description").click()
    assert re.search(f"Was: Lab ability write\\s+Now: {reworded}", await page.inner_text("table"))

    ability(site, "lab/write").readonly = True
    await reload()
    await page.get_by_role("button", name="Accept").click()
    await page.get_by_text("Nothing was confirmed").wait_for()
    assert await hint(client) is False

    await page.goto(f"http://{console}/sites/bakery")
    await page.get_by_role("link", name="1 claim").click()
    await page.get_by_role("button", name="Confirm as read-only").click()
    await page.get_by_text("Nothing waits").wait_for()
    assert await hint(client) is True


async def test_a_site_cannot_fill_the_store_with_names(hub, client, monkeypatch):
    monkeypatch.setattr(abilities, "MOST_PER_SITE", 3)
    names = [name.replace("-", "/", 1) for name in await client.tools()]
    assert len(await hub.gateway.store.read(abilities.named, "bakery", names)) == 3
