"""What a change's page and the lists say in each state, on real WordPress."""

import pytest

from gateway.pages import changes
from gateway.store import endings
from tests.changes.test_steps import FIRST, propose, step
from tests.changes.test_timing import DAY, ahead
from tests.changes.three_pages import ThreePages
from tests.pages.test_review import ask, decide
from tests.real.helpers import page, update


@pytest.fixture
async def hub(hub_for, wp):
    return await hub_for(wp, allowed_roles=["administrator", "editor"])


async def test_a_scheduled_change_gives_its_times_and_can_be_cancelled(hub, wp):
    client, owner = await hub.connect(), await hub.portal(wp)
    change = await update(client, "page", page(wp), title="Sale", propose=True)
    await client.data("lit-changes-apply", change=change["change"], at=ahead(DAY), until=ahead(2 * DAY))
    assert "Scheduled and running" in (await owner.open(f"{hub.url}/sites/bakery/portal")).text
    form = await owner.open(change["review_url"])
    assert "It will be made on" in form.text and "It will be undone on" in form.text
    for _tap in range(2):
        assert (await owner.submit(form, containing="/cancel")).status == 303
    shown = (await owner.open(form.url)).text
    assert "admin has cancelled it." in shown and "/cancel" not in shown


async def test_a_change_that_is_due_stands_out_until_a_reviewer_keeps_it(hub, wp):
    client, owner = await hub.connect(), await hub.portal(wp)
    change = await update(client, "page", page(wp), title="Sale", propose=True)
    await client.data("lit-changes-apply", change=change["change"], until=ahead(DAY))
    await hub.gateway.store.write(endings.leave_due, change["change"])
    await hub.reconfigure("bakery", access="review")
    portal = f"{hub.url}/sites/bakery/portal"
    assert "To be undone" in (await owner.open(portal)).text
    form = await owner.open(change["review_url"])
    assert "Somebody has to undo it" in form.text and "/undo" in form.text
    await owner.submit(form, containing='name="keep"')
    assert change["change"] not in (await owner.open(portal)).text


async def test_a_running_change_shows_its_progress_and_reloads_itself(hub, wp):
    client, owner = await hub.connect(), await hub.portal(wp)
    change = await ThreePages(wp).propose(client)
    await hub.gateway.store.write(
        endings.stored.save, change["change"], {"state": "applying", "expires_at": None}
    )
    shown = await owner.open(change["review_url"])
    assert "0 of 3 done" in shown.text and "/cancel" in shown.text and "Refresh" in shown.headers


async def test_steps_read_as_one_story_without_the_ids_that_stand_in_for_new_items(hub, wp):
    client, owner = await hub.connect(), await hub.portal(wp)
    change = await propose(
        client,
        step("content-create", type="page", title="Catering", slug="catering"),
        step("content-update", type="page", id=page(wp, "Prices", status="draft"), parent=FIRST),
    )
    shown = (await owner.open(change["review_url"])).text
    assert "2 steps, in this order" in shown and "2. <bdi>Prices" in shown and "1500000" not in shown
    assert "Added: </span>Catering</ins>" in shown.partition("Parent:")[2]


async def test_a_search_leads_to_the_item_that_matched_on_its_page(hub, wp, monkeypatch):
    monkeypatch.setattr(changes, "ITEMS_PER_PAGE", 2)
    client, owner, pages = await hub.connect(), await hub.portal(wp), ThreePages(wp)
    change, history = await pages.propose(client), f"{hub.url}/sites/bakery/portal/history"
    assert change["change"] in (await owner.open(f"{history}?q={pages.word}-new")).text
    last = change["items"][2]["title"]
    found = (await owner.open(f"{history}?q={last}")).text
    assert (
        f'{change["change"]}?item=2#item-2"><bdi>{last} and 2 more' in found
        and "not those made directly" in found
    )
    shown = (await owner.open(f"{change['review_url']}?item=2")).text
    assert "This page shows 3 to 3" in shown and last in shown and change["items"][0]["title"] not in shown


async def test_a_search_finds_no_changed_word_that_the_viewer_may_not_read(hub, wp):
    await hub.reconfigure("bakery", reviewers=["editor"], access="review")
    client, editor = await hub.connect(), await hub.portal(wp, wp.add_user("editor"))
    _, readable, _ = await ask(client, wp)
    settings = await update(
        client, "wp_settings", "site", fields={"description": "Until 19:00"}, propose=True
    )
    found = (await editor.open(f"{hub.url}/sites/bakery/portal/history?q=19:00")).text
    assert readable in found and settings["change"] not in found


async def test_the_list_closes_what_can_no_longer_run(hub, wp):
    await hub.reconfigure("bakery", access="review")
    page_id, change, url = await ask(await hub.connect(), wp)
    wp.save_post(ID=page_id, post_content="<p>Closed</p>")
    owner, portal = await hub.portal(wp), f"{hub.url}/sites/bakery/portal"
    await owner.open(portal)
    assert "Edited since" in (await owner.open(url)).text and change not in (await owner.open(portal)).text


async def test_a_rejection_needs_no_site(hub_for, site):
    hub = await hub_for(site, access="review")
    client, owner = await hub.connect(), await hub.portal(site)
    waiting = await client.error("lab-write", title="Later")
    form = await owner.open(waiting["review_url"])
    site.fault = "maintenance"
    assert "This change was rejected" in (await decide(owner, form, "reject", comment="Not today")).text
    site.fault = None
    assert (await client.data("lit-changes-get", change=waiting["change"]))["comment"] == "Not today"
