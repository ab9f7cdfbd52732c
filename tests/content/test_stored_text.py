"""Edits of text that WordPress stores in another form than it is asked for, judged on the real site."""

import base64
from urllib.parse import quote

from tests.content.test_public_pages import PIXEL
from tests.real.helpers import page, undo, update, visit

# What the block editor is given, and what visitors are.
READINGS = """wp_set_current_user(1); $request = new WP_REST_Request('GET', "/wp/v2/pages/$args[0]");
    $request['context'] = 'edit'; return rest_do_request($request)->get_data()['content'];"""


async def test_an_empty_object_in_a_block_means_the_same_after_an_edit_and_its_undo(hub, wp):
    """WordPress makes `[]` of it in every REST read and write, and before it renders the page."""
    admin = await hub.connect()
    group = '<!-- wp:group {"layout":{},"style":{"spacing":{}}} --><div class="wp-block-group">'
    item = page(wp, content=f"{group}<p>Open</p></div><!-- /wp:group -->")
    before = wp.php(READINGS, item)
    assert '"layout":{}' in wp.post(item)["post_content"] and '"layout":[]' in before["raw"]

    edit = await update(admin, "page", item, replace=[{"old": "Open", "new": "Shut"}])
    edited = {key: before[key].replace("Open", "Shut") for key in ("raw", "rendered")}
    assert edit["warnings"] == [] and wp.php(READINGS, item) == before | edited
    assert (await undo(admin, edit))["warnings"] == [] and wp.php(READINGS, item) == before


async def test_a_link_is_replaced_in_each_spelling_and_a_line_break_matches_crlf(hub, wp):
    admin = await hub.connect()
    links = [f'<a href="{each}">Bread</a>' for each in ("/хлеб/", quote("/хлеб/"), quote("/хлеб/").lower())]
    item = page(wp, content="Open\r\ndaily\r\n" + "".join(links))
    proposed = await admin.data(
        "lit-content-replace",
        replace=[{"old": "/хлеб/", "new": "/bread/"}],
        items=[{"type": "page", "id": item}],
    )
    await admin.data("lit-changes-apply", change=proposed["change"])
    await update(admin, "page", item, replace=[{"old": "Open\ndaily", "new": "Shut\ntoday"}])
    assert wp.post(item)["post_content"] == "Shut\r\ntoday\r\n" + '<a href="/bread/">Bread</a>' * 3


async def test_a_covers_background_is_swapped_by_image_and_not_by_its_address(hub, wp):
    admin, data = await hub.connect(), base64.b64encode(PIXEL).decode()
    old, new = [
        await admin.data("lit-media-upload", filename=f"{name}.png", alt="", data=data)
        for name in ("oat", "spelt")
    ]
    cover = (
        '<!-- wp:cover {{"url":"{url}","id":{id},"hasParallax":true}} --><div class="wp-block-cover">'
        '<div class="wp-image-{id}" style="background-image:url({url})"></div></div><!-- /wp:cover -->'
    )
    item = page(wp, content=cover.format(**old))
    proposed = await admin.data(
        "lit-content-replace",
        replace=[{"old": old["url"], "new": new["url"]}],
        items=[{"type": "page", "id": item}],
    )
    assert proposed["change"] is None and "`image`" in proposed["warnings"][0]
    await update(admin, "page", item, image={"old": old["url"], "new": new["id"]})
    assert wp.post(item)["post_content"] == cover.format(**new)
    assert f"url({new['url']})" in await visit(hub, f"{wp.url}/?page_id={item}")
