"""A reviewer's own tap approves only what the page has shown, on real WordPress."""

import pytest

from gateway.common import clock
from tests.real.helpers import apply, in_state, page, read_change, set_status, update


@pytest.mark.parametrize("unseen", [None, "text", "script"])
async def test_an_undo_that_would_publish_something_unseen_waits_on_its_own_page(hub_for, wp, unseen):
    hub, page_id = await hub_for(wp), page(wp, content="<p>Open</p><script>go()</script>")
    client = await hub.connect()
    if unseen == "script":
        change = await update(client, "page", page_id, content="<p>Open</p>")
    else:
        change = await set_status(client, "page", page_id, "draft")
    if unseen == "text":
        await update(client, "page", page_id, excerpt="Nobody has seen this")
    await hub.reconfigure("bakery", access="review")
    reviewer = await hub.portal(wp)
    await reviewer.submit(await reviewer.open(change["review_url"]), containing="/undo")
    newest = (await client.data("lit-changes-list"))["changes"][0]
    assert (newest["undoes"], newest["state"]) == (change["change"], "waiting" if unseen else "applied")


async def test_a_cancel_that_comes_too_late_does_not_drop_the_end(hub_for, wp, travel):
    hub = await hub_for(wp)
    client, reviewer = await hub.connect(), await hub.portal(wp)
    times = {"at": clock.iso(clock.now() + 600), "until": clock.iso(clock.now() + 1200)}
    change = await apply(client, await update(client, "page", page(wp), title="Sale", propose=True), **times)
    form = await reviewer.open(change["review_url"])
    travel(600)
    await in_state(client, change, "applied")
    await reviewer.submit(form, containing="/cancel")
    assert "until" in await read_change(client, change)
    await reviewer.submit(await reviewer.open(change["review_url"]), containing='name="keep"')
    assert "until" not in await read_change(client, change)
