"""Undoing an upload, on real WordPress."""

import base64
import secrets

import pytest

from gateway.access import housekeeping
from gateway.store import changes, tables
from tests.real.helpers import apply, approved, page, undo, update
from tests.support.lab import PIXEL

DAY = 86400


@pytest.fixture(scope="module")
def wp(new_wp):
    return new_wp(theme="classic")


@pytest.fixture
async def hub(hub_for, wp):
    return await hub_for(wp)


def picture():
    return {
        "filename": f"Brötchen ж{secrets.token_hex(3)}.png",
        "alt": "Roll",
        "data": base64.b64encode(PIXEL).decode(),
    }


async def served(hub, url):
    async with hub.http.get(url) as response:
        return await response.read() if response.content_type == "image/png" else None


async def test_an_unused_upload_is_deleted_and_its_file_kept(hub, client, wp, travel):
    file = await client.data("lit-media-upload", **picture())
    page(wp, content=f"<p>Room {file['id']}</p><a href='{file['url'].replace('.png', '-1.png')}'>Another</a>")
    travel(62 * DAY)
    client = await hub.connect()
    deletion = await undo(client, file)
    assert (deletion["state"], deletion["visitors"]["state"], deletion["warnings"]) == ("applied", "seen", [])
    assert wp.post(file["id"]) is None and await served(hub, file["url"]) is None

    travel(62 * DAY)
    await housekeeping.forget_old_records(hub.gateway.store, hub.gateway.fleet.config)
    client, reviewer = await hub.connect(), await hub.portal(wp)
    assert f'{file["change"]}/files/0"' in (await reviewer.open(file["review_url"])).text
    async with reviewer.http.get(f"{file['review_url']}/files/0") as response:
        assert await response.read() == PIXEL
    again = await undo(client, deletion)
    assert await served(hub, again["items"][0]["link"]) == PIXEL and "another id" in again["warnings"][0]
    assert (await client.data("lit-content-get", type="attachment", id=again["id"]))["fields"][
        "alt_text"
    ] == "Roll"

    travel(64 * DAY)
    await housekeeping.forget_old_records(hub.gateway.store, hub.gateway.fleet.config)
    for each in (file, again):
        assert not await hub.gateway.store.read(changes.positions_with_data, each["change"])


async def test_an_upload_stays_while_anything_uses_it(hub, client, wp):
    file = await client.data("lit-media-upload", **picture())
    number, encoded = file["id"], file["url"].replace("ж", "%D0%B6").replace(".png", "-150x150.png")
    for values in (
        {"content": f'<img src="{encoded}">'},
        {"content": f'[gallery ids="1, {number},900"]', "status": "draft"},
        {"meta_input": {"_thumbnail_id": number}},
    ):
        user = page(wp, "Team", **values)
        refusal = await client.error("lit-content-undo", change=file["change"])
        assert f"page {user} “Team” uses it" in refusal["message"]
        wp.php("wp_delete_post($args[0], true);", user)
    style = f"body {{ background: url({file['url']}) }}"
    wp.php("wp_update_custom_css_post($args[0]);", style)
    assert (
        "the home page shows it" in (await client.error("lit-content-undo", change=file["change"]))["message"]
    )
    wp.php("wp_update_custom_css_post('');")

    await hub.reconfigure("bakery", access="review")
    waiting = await client.error("lit-content-undo", change=file["change"])
    page(wp, "Since", meta_input={"_thumbnail_id": number})
    late = await approved(hub, wp, client, waiting)
    assert late["state"] == "failed" and "“Since” uses it" in late["warnings"][-1]
    assert await served(hub, file["url"]) == PIXEL


async def test_an_upload_goes_with_the_use_that_its_change_made(hub, client, wp):
    post = page(wp)
    steps = [
        {"tool": "lit-media-upload", "arguments": picture()},
        {
            "tool": "lit-content-update",
            "arguments": {"type": "page", "id": post, "featured_media": {"$step": 0}},
        },
    ]
    made = await apply(client, await client.data("lit-changes-propose", steps=steps))
    assert (await undo(client, made))["state"] == "applied"
    assert wp.post(made["items"][0]["id"]) is None and not wp.php(
        "return get_post_thumbnail_id($args[0]);", post
    )


async def test_a_file_stays_while_the_site_fails_to_give_an_item_that_may_use_it(client, wp):
    file = await client.data("lit-media-upload", **picture())
    user = page(wp, "Team", meta_input={"_thumbnail_id": file["id"]})
    plugin = wp.root / "wp-content" / "mu-plugins" / "fatal-page.php"
    plugin.write_text(
        f"<?php add_filter('rest_prepare_page', fn ($reply, $page) => $page->ID === {user} ? no_such() : $reply, 10, 2);"
    )
    try:
        refusal = await client.error("lit-content-undo", change=file["change"])
    finally:
        plugin.unlink()
    assert "failed to give" in refusal["message"] and wp.post(file["id"])


async def test_a_file_stays_while_the_site_refuses_the_list_of_a_type(client, wp):
    file = await client.data("lit-media-upload", **picture())
    page(wp, "Team", meta_input={"_thumbnail_id": file["id"]})
    plugin = wp.root / "wp-content" / "mu-plugins" / "no-pages.php"
    plugin.write_text(
        "<?php add_filter('rest_pre_dispatch', fn ($reply, $server, $request) =>"
        " $request->get_route() === '/wp/v2/pages' ? new WP_Error('no', 'No.', ['status' => 400]) : $reply, 10, 3);"
    )
    try:
        refusal = await client.error("lit-content-undo", change=file["change"])
    finally:
        plugin.unlink()
    assert "failed to give" in refusal["message"] and wp.post(file["id"])


async def test_an_upload_of_which_the_store_has_no_copy_stays(hub, client, wp):
    file = await client.data("lit-media-upload", **picture())
    as_in_format_2 = tables.change_items.update().values(data=b"")
    await hub.gateway.store.write(lambda connection: connection.execute(as_in_format_2).rowcount)
    refusal = await client.error("lit-content-undo", change=file["change"])
    assert "no copy of it" in refusal["message"] and await served(hub, file["url"]) == PIXEL


async def test_an_authors_file_stays_since_items_that_they_cannot_read_may_use_it(hub, wp):
    await hub.reconfigure("bakery", allowed_roles=["author"])
    author = await hub.connect(user=wp.add_user("author"))
    file = await author.data("lit-media-upload", **picture())
    refusal = await author.error("lit-content-undo", change=file["change"])
    assert "only its own items" in refusal["message"] and wp.post(file["id"])


async def test_an_upload_that_was_described_since_is_a_conflict(client):
    file = await client.data("lit-media-upload", **picture())
    await update(client, "attachment", file["id"], fields={"alt_text": "A rye roll"})
    assert await client.code("lit-content-undo", change=file["change"]) == "lit_conflict"
