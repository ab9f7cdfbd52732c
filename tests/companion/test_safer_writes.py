"""Ordinary posts with the companion: exact bytes, the editor's lock, the trash, and losing the plugin midway."""

import pytest

from tests.companion import stored
from tests.integrations.test_elementor import built
from tests.real.helpers import apply, approved, read_change

# Core's route respells each of these when it reads or writes the post.
ODD_BLOCKS = '<!-- wp:core/x {"a":{}, "b":"A & B\\/\\u00e9","c":1.0} /-->\r\n<!-- wp:paragraph -->\n<p>Open  until 18:00</p>\n<!-- /wp:paragraph -->'
LATER = [{"old": "18:00", "new": "19:00"}]


async def test_an_edit_changes_only_its_bytes_and_undo_restores_them(wp, editor):
    page, before = stored.post(wp, kind="page", content=ODD_BLOCKS), stored.everything(wp)
    assert (await editor.get("page", page))["content"] == ODD_BLOCKS
    edit = await editor.update("page", page, replace=LATER, menu_order=3)
    assert edit["warnings"] == [] and wp.post(page)["post_content"] == ODD_BLOCKS.replace("18:00", "19:00")
    assert wp.php("return count(wp_get_post_revisions($args[0]));", page) == 1
    await editor.undo(edit)
    assert not stored.drift(wp, before)


async def test_an_author_gets_the_filters_spelling_and_loses_nothing(wp, desk_of):
    author = await desk_of("author")
    post = author.new("post", content="<p>Fish</p>")
    edit = await author.update("post", post, content="<p>Fish & chips<br/></p>")
    assert edit["warnings"] == [] and wp.post(post)["post_content"] == "<p>Fish &amp; chips<br /></p>"
    await author.undo(edit)
    assert wp.post(post)["post_content"] == "<p>Fish</p>"


async def test_an_item_that_is_open_in_an_editor_is_a_conflict(wp, editor):
    first, second = (stored.post(wp, kind="page", content="<p>Tarts until 18:00</p>") for _ in range(2))
    replacing = {"replace": [{"old": "Tarts until", "new": "Pies until"}], "types": ["page"]}
    both = await editor.client.data("lit-content-replace", **replacing)
    stored.open_in_editor(wp, first)
    before, where = stored.everything(wp), await editor.address("page", first)
    errors = [
        await editor.client.error("lit-content-update", **where, replace=LATER),
        await editor.client.error("lit-content-set-status", **where, status="trash"),
        await editor.client.error("lit-changes-apply", change=both["change"]),
    ]
    assert all(each["code"] == "lit_conflict" and "editor of admin" in each["message"] for each in errors), (
        errors
    )
    rest = await editor.client.data("lit-content-replace", **replacing)
    assert [each["id"] for each in rest["items"]] == [second] and "editor of admin" in str(rest["warnings"])
    assert not stored.drift(wp, before)
    stored.open_in_editor(wp, first, seconds_ago=151)
    assert (await apply(editor.client, both))["state"] == "applied"


async def test_the_lock_holds_at_the_write_and_for_the_callers_own_editor(wp, routes_of):
    page, editor = stored.post(wp, kind="page"), routes_of("editor")
    stored.open_in_editor(wp, page, editor.login)
    assert (await editor.post(f"posts/{page}", core={"title": "New"})).json["code"] == "lit_locked"


async def test_the_trash_gives_back_comments_address_and_status(wp, editor):
    post = stored.post(wp, title="With comments")
    for is_approved in (1, 0):
        wp.php("wp_insert_comment($args[0]);", {"comment_post_ID": post, "comment_approved": is_approved})
    before = stored.everything(wp)
    edit = await editor.set_status("post", post, "trash")
    assert (await editor.undo(edit))["warnings"] == [] and not stored.drift(wp, before)
    await editor.set_status("post", post, "trash")
    await editor.set_status("post", post, "draft")
    assert wp.post(post)["post_status"] == "draft"


async def test_an_editors_change_to_an_elementor_page_is_seen_and_other_pages_keep_their_styles(wp, editor):
    page, other = built(editor), built(editor)
    for each in (page, other):
        assert "until 18:00" in await editor.seen(each)
    sheets = set(wp.root.glob("wp-content/uploads/elementor/css/*"))
    edit = await editor.update("page", page, replace=[{"old": "until 18:00", "new": "until 19:00"}])
    assert edit["warnings"] == [] and sheets <= set(wp.root.glob("wp-content/uploads/elementor/css/*"))
    assert "until 19:00" in await editor.seen(page)
    await editor.undo(edit)
    assert "until 18:00" in await editor.seen(page)


@pytest.fixture
def switch(imitations):
    yield imitations.switch_companion
    imitations.switch_companion(True)


@pytest.mark.parametrize("wp", ["imitations"], indirect=True)
@pytest.mark.parametrize("closed", ["setting", "field"])
async def test_without_the_plugin_a_change_that_needs_it_writes_nothing_and_says_why(
    hub, wp, admin, switch, option, closed
):
    old = f"Ring the {closed}"
    option("shop_details", {"phone": old if closed == "setting" else ""})
    stored.post(wp, **stored.acf(hotline=old if closed == "field" else ""))
    stored.post(wp, kind="page", content=old)
    replacing = {"replace": [{"old": old, "new": "Write to us"}], "types": ["page", "post", "wp_option"]}
    first = await admin.client.data("lit-content-replace", **replacing)
    assert len(first["items"]) == 2
    await hub.reconfigure("bakery", access="review")
    waiting = await admin.client.error("lit-changes-apply", change=first["change"])
    reviewer = await hub.portal(wp)
    form = await reviewer.open(waiting["review_url"])
    switch(False)
    before = stored.everything(wp)
    await reviewer.submit(form, containing='name="decision"', decision="approve")
    failed = await read_change(admin.client, waiting, wait=40)
    assert failed["state"] == "failed" and "companion plugin" in str(failed["warnings"]), failed
    assert "companion plugin" in (await reviewer.open(waiting["review_url"])).text
    assert not stored.drift(wp, before)

    switch(True)
    second = await admin.client.data("lit-content-replace", **replacing)
    waiting = await admin.client.error("lit-changes-apply", change=second["change"])
    assert (await approved(hub, wp, admin.client, waiting))["state"] == "applied"
    await hub.reconfigure("bakery", access="full")
    switch(False)
    applied = stored.everything(wp)
    assert (
        "companion plugin"
        in (await admin.client.error("lit-content-undo", change=second["change"]))["message"]
    )
    assert not stored.drift(wp, applied)
    switch(True)
    await admin.undo(second)
    assert not stored.drift(wp, before)


@pytest.mark.parametrize("wp", ["imitations"], indirect=True)
async def test_without_the_plugin_the_tools_go_on_and_the_trash_keeps_what_it_has(wp, admin, switch):
    page, post = stored.post(wp, kind="page", content="<p>Until 18:00</p>"), stored.post(wp)
    wp.php("wp_insert_comment(['comment_post_ID' => $args[0]]);", post)
    edit, trashing = (
        await admin.update("page", page, replace=LATER),
        await admin.set_status("post", post, "trash"),
    )
    assert (await admin.client.data("lit-site-status"))["companion"] == {"version": "1.0.0"}
    switch(False)
    await admin.undo(edit)
    assert wp.post(page)["post_content"] == "<p>Until 18:00</p>"
    errors = [
        await admin.client.error("lit-content-undo", change=trashing["change"]),
        await admin.client.error("lit-content-get", type="wp_option", id="astra-settings"),
        await admin.client.error("lit-content-search", type="tablepress_table"),
    ]
    assert (
        all("companion plugin" in each["message"] for each in errors)
        and wp.post(post)["post_status"] == "trash"
    )
    assert (await admin.client.data("lit-site-status"))["companion"] is None
