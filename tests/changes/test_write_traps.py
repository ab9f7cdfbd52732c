"""Writes where WordPress does more, or less, than it is asked to."""

import os

import pytest
from aiohttp import web

from tests.real.helpers import address, page, refused_update, set_status, undo, update, visit


@pytest.fixture(scope="module")
def wp(new_wp):
    return new_wp()


def word():
    return os.urandom(4).hex()


def classic_menu(wp, *labels):
    code = """$menu = wp_create_nav_menu(uniqid());
        foreach ($args as $label) wp_update_nav_menu_item($menu, 0,
            ['menu-item-title' => $label, 'menu-item-url' => '/', 'menu-item-status' => 'publish']);
        return $menu;"""
    return wp.php(code, *labels)


def labels_of(wp, menu):
    return wp.php("return array_column(wp_get_nav_menu_items($args[0]), 'title');", menu)


async def approve(hub, wp, waiting, user="admin"):
    browser = await hub.portal(wp, user)
    await browser.submit(await browser.open(waiting["review_url"]), containing="approve", decision="approve")


async def test_moderating_a_comment_keeps_its_writers_address_and_browser(hub, wp):
    client = await hub.connect()
    values = {"comment_author_IP": "203.0.113.9", "comment_agent": "Firefox", "comment_content": "Nice"}
    comment = wp.php(
        "return wp_insert_comment($args[0]);",
        values | {"comment_post_ID": page(wp, kind="post"), "comment_approved": 0},
    )
    await set_status(client, "wp_comment", comment, "approved")
    await undo(client, await update(client, "wp_comment", comment, content="Very nice"))
    await set_status(client, "wp_comment", comment, "spam")
    assert wp.php("return get_comment($args[0]);", comment).items() >= values.items()
    assert "203.0.113.9" not in str(await client.data("lit-content-get", type="wp_comment", id=comment))


async def test_a_classic_menu_that_is_refused_midway_is_partial_and_can_be_undone(hub_for, relay, wp):
    client, menu = await (await hub_for(relay)).connect(), classic_menu(wp, "One", "Two")

    async def refuse_second(request, forward):
        if request.method == "POST" and relay.writes:
            body = {"code": "refused", "message": "No.", "data": {"status": 400}}
            return web.json_response(body, status=400)
        return await forward()

    where = await address(client, "nav_menu", menu)
    relay.requests.clear()
    relay.intercept = refuse_second
    items = [{"key": "1", "label": "Eins"}, {"key": "2", "label": "Zwei"}]
    error = await client.error("lit-menus-update", **where, items=items)
    relay.intercept = None
    assert labels_of(wp, menu) == ["Eins", "Two"]
    (change,) = (await client.data("lit-changes-list", type="nav_menu", id=menu))["changes"]
    assert change["state"] == "partial" and change["change"] in error["hint"]
    assert "Zwei" not in (await client.data("lit-changes-get", change=change["change"]))["items"][0]["diff"]
    await undo(client, change)
    assert labels_of(wp, menu) == ["One", "Two"]


async def test_a_classic_menu_that_is_stored_differently_says_so(hub, wp):
    client = await hub.connect()
    where = await address(client, "nav_menu", classic_menu(wp, "One"))
    edit = await client.data("lit-menus-update", **where, items=[{"key": "1", "url": "/a{b}"}])
    assert edit["state"] == "applied" and any("differently" in each for each in edit["warnings"])


async def test_warnings_about_items_that_a_viewer_cannot_read_are_not_shown_with_the_others(hub, wp):
    admin, login, text = await hub.connect(), wp.add_user("author"), word()
    own = page(wp, content=f"<p>{text}</p>", kind="post", author=login)
    page(wp, "Secret plan", f"<p>{text}</p>", "private")
    plan = await admin.data("lit-content-replace", replace=[{"old": text, "new": "new"}])
    wp.php(
        """file_put_contents(WPMU_PLUGIN_DIR . '/sign.php', '<?php add_filter("content_save_pre", fn ($t) => "$t signed");');"""
    )
    applied = await admin.data("lit-changes-apply", change=plan["change"])
    wp.php("unlink(WPMU_PLUGIN_DIR . '/sign.php');")
    assert "Secret plan" in str(applied["warnings"])
    author = await hub.connect(user=login)
    seen = [await author.data("lit-changes-get", change=plan["change"], page=n) for n in (1, 2)]
    listed = await author.data("lit-changes-list", type="post", id=own)
    assert listed["total"] == 1 and "Secret" not in str([seen, listed])


async def test_a_refusal_after_which_the_site_cannot_be_read_is_looked_into_later(hub_for, relay, wp):
    client, item = await (await hub_for(relay)).connect(), page(wp)

    async def save_refuse_and_go_down(request, forward):
        if relay.writes:
            return web.Response(status=503)
        reply = await forward()
        body = {"code": "rest_invalid_type", "message": "No.", "data": {"status": 400}}
        return web.json_response(body, status=400) if relay.writes else reply

    where = await address(client, "page", item)
    relay.requests.clear()
    relay.intercept = save_refuse_and_go_down
    assert await client.code("lit-content-update", **where, title="Saved") == "lit_validation_failed"
    relay.intercept = None
    await update(client, "page", item, menu_order=3)
    changes = (await client.data("lit-changes-list", type="page", id=item))["changes"]
    assert [each["state"] for each in changes] == ["applied", "applied"]


async def test_a_refused_edit_is_an_error_though_its_new_tag_was_made(hub, wp):
    client, post, tag = await hub.connect(), page(wp, kind="post"), word()
    values = {"terms": {"tags": [tag]}, "template": "no-such-template"}
    for error in (
        await refused_update(client, "post", post, **values),
        await client.error(
            "lit-content-create", type="post", title="New", **values | {"terms": {"tags": [word()]}}
        ),
    ):
        assert error["code"] == "lit_validation_failed" and "template" in error["message"]
        assert "lit-content-undo" in error["hint"]


async def test_two_waiting_posts_with_the_same_new_tag_are_both_made(hub, wp):
    client, tag = await hub.connect(access="review"), word()
    asked = [
        await client.error("lit-content-create", type="post", title=title, terms={"tags": [tag]})
        for title in ("One", "Two")
    ]
    for waiting in asked:
        await approve(hub, wp, waiting)
    first, second = [await client.data("lit-changes-get", change=each["change"]) for each in asked]
    assert (first["state"], second["state"]) == ("applied", "applied")
    code = "return wp_get_post_tags($args[0], ['fields' => 'names']);"
    assert wp.php(code, second["items"][-1]["id"]) == [tag]
    full = await hub.connect()
    await undo(full, second)
    assert (await full.data("lit-changes-get", change=second["change"]))["state"] == "undone"
    assert wp.php(code, first["items"][-1]["id"]) == [tag]


async def test_a_parent_that_would_make_a_page_unreachable_is_refused(hub, wp):
    client, live = await hub.connect(), page(wp, word())
    draft = page(wp, word(), status="draft")
    for parent in (page(wp, word(), kind="post"), draft, live):
        assert "parent" in (await refused_update(client, "page", live, parent=parent))["message"]
    child = await client.data("lit-content-create", type="page", title=word(), parent=draft)
    assert "no address yet" in await refused_status(client, "page", child["id"], "publish")


async def refused_status(client, item_type, item_id, status):
    where = await address(client, item_type, item_id)
    error = await client.error("lit-content-set-status", **where, status=status)
    assert await address(client, item_type, item_id) == where
    return f"{error['message']} {error['hint']}"


async def test_a_page_is_not_trashed_while_that_would_move_one_below_it(hub, wp):
    client, top = await hub.connect(), page(wp, word())
    middle = page(wp, word(), status="draft", post_name=word(), post_parent=top)
    link = (await client.data("lit-content-get", type="page", id=page(wp, word(), post_parent=middle)))[
        "link"
    ]
    assert "below it" in await refused_status(client, "page", top, "trash")
    await set_status(client, "page", top, "draft")
    assert "Open" in await visit(hub, link)


@pytest.mark.parametrize("approved", [0, 1])
async def test_a_post_with_comments_neither_enters_nor_leaves_the_trash(hub, wp, approved):
    login = wp.add_user("author")
    client, post = await hub.connect(user=login), page(wp, word(), kind="post", author=login)
    wp.php("wp_insert_comment($args[0]);", {"comment_post_ID": post, "comment_approved": approved})
    assert "Unpublish it instead" in await refused_status(client, "post", post, "trash")
    wp.php("wp_trash_post($args[0]);", post)
    assert "restore it in wp-admin" in await refused_status(client, "post", post, "publish")


async def test_filler_empties_nothing_unless_clear_names_it(hub, wp):
    client, parent = await hub.connect(), page(wp, word())
    picture = wp.php("return wp_insert_attachment(['post_mime_type' => 'image/png'], 'a.png');")
    filled = {"post_excerpt": "Short", "post_name": word(), "post_parent": parent, "menu_order": 3}
    page_id = page(wp, **filled, meta_input={"_thumbnail_id": picture, "footnotes": "[{}]"})
    before = await address(client, "page", page_id)
    filler = {"excerpt": "", "slug": "", "parent": 0, "featured_media": 0, "menu_order": 0}
    for some in [filler, *({key: value} for key, value in filler.items()), {"fields": {"footnotes": ""}}]:
        error = await refused_update(client, "page", page_id, title="New", **some)
        assert all(key in error["hint"] for key in some) and "clear" in error["hint"]
    assert (
        "also has a new value"
        in (await refused_update(client, "page", page_id, slug="a", clear=["slug"]))["message"]
    )
    assert await address(client, "page", page_id) == before
    await update(client, "page", page_id, title="New", excerpt="", clear=["excerpt", "parent"])
    await update(client, "page", page_id, menu_order=0)
    await update(client, "page", page_id, title="Newer", excerpt="", parent=0)  # They are empty already.
    emptied = {"post_excerpt": "", "post_parent": 0, "menu_order": 0, "post_title": "Newer"}
    assert wp.post(page_id).items() >= (filled | emptied).items()


async def test_a_menu_entry_without_a_link_stops_an_edit_before_its_first_write(hub, wp):
    client, menu = await hub.connect(), classic_menu(wp, "One", "Heading")
    wp.php("update_post_meta(wp_get_nav_menu_items($args[0])[1]->ID, '_menu_item_url', '');", menu)
    where, new = await address(client, "nav_menu", menu), {"label": "New", "url": "/new"}
    error = await client.error("lit-menus-update", **where, items=[new, {"key": "1"}, {"key": "2"}])
    assert "“Heading” has no link" in error["message"] and labels_of(wp, menu) == ["One", "Heading"]
    await undo(
        client, await client.data("lit-menus-update", **where, items=[{"key": "1"}, {"key": "2"}, new])
    )
    await client.data("lit-menus-update", **where, items=[new, {"key": "1"}, {"key": "2", "url": "#"}])
    assert labels_of(wp, menu) == ["New", "One", "Heading"]


async def test_an_edit_to_a_part_or_menu_that_no_page_shows_says_so(hub, wp):
    client = await hub.connect()
    theme = wp.php("return get_stylesheet();")
    code = """$id = wp_insert_post(['post_type' => 'wp_template_part', 'post_name' => 'spare', 'post_title' => 'Spare',
        'post_status' => 'publish']); wp_set_object_terms($id, get_stylesheet(), 'wp_theme');"""
    wp.php(code)
    added = "<!-- wp:paragraph --><p>Rye bread</p><!-- /wp:paragraph -->"
    edit = await update(client, "wp_template_part", f"{theme}//spare", content=added)
    assert "Rye bread" not in await visit(hub, wp.url)
    assert "visitors do not see" in " ".join(edit["warnings"])
    assert "warnings" not in await client.data(
        "lit-content-get", type="wp_template_part", id=f"{theme}//footer"
    )
    where = await address(client, "nav_menu", classic_menu(wp, "One"))
    edit = await client.data("lit-menus-update", **where, items=[{"key": "1", "label": "Eins"}])
    assert "visitors do not see" in " ".join(edit["warnings"])


async def test_only_those_who_may_edit_an_item_see_its_history(hub, wp):
    admin, author = await hub.connect(), await hub.connect(user=wp.add_user("author"))
    editor = await hub.connect(user=wp.add_user("editor"))
    footer = wp.php("return get_stylesheet();") + "//footer"
    for item_type, item_id, outsider in (("term:category", 1, author), ("wp_template_part", footer, editor)):
        plan = await update(admin, item_type, item_id, content="We close in May", propose=True)
        assert await outsider.code("lit-changes-get", change=plan["change"]) == "lit_not_found"
        assert (await outsider.data("lit-changes-list", type=item_type, id=item_id))["total"] == 0
    assert (await editor.data("lit-changes-list", type="term:category", id=1))["total"] == 1


async def test_undoing_a_creation_does_not_take_what_someone_has_added(hub, wp):
    client = await hub.connect()
    post = await client.data("lit-content-create", type="post", title="Empty")
    wp.save_post(ID=post["id"], post_content="An afternoon's work")
    term = await client.data("lit-content-create", type="term:category", title=word())
    wp.php("wp_update_term($args[0], 'category', ['description' => 'Written by hand']);", term["id"])
    for created in (post, term):
        error = await client.error("lit-content-undo", change=created["change"])
        assert error["code"] == "lit_conflict" and "(content)" in error["message"]


async def test_undo_restores_a_static_home_page_setting_that_named_no_page(hub, wp):
    client = await hub.connect()
    wp.php("update_option('show_on_front', 'page');")
    before = await address(client, "wp_settings", "site")
    edit = await update(client, "wp_settings", "site", fields={"page_on_front": page(wp, word())})
    assert (await undo(client, edit))["rev"] == before["rev"]
    wp.php("update_option('show_on_front', 'posts');")
    edit = await update(client, "wp_settings", "site", fields={"page_for_posts": page(wp, word())})
    assert "no effect" in edit["warnings"][0]
    await undo(client, edit)


async def test_who_may_not_publish_cannot_move_a_scheduled_post(hub_for, wp):
    client = await (await hub_for(wp, abilities={"deny": ["lit/content-set-status"]})).connect()
    post = page(wp, status="future", kind="post", post_date="2099-01-01 00:00:00")
    assert (await refused_update(client, "post", post, date="2098-01-01 00:00"))["code"] == "lit_forbidden"


async def test_a_creation_for_another_author_is_found_after_its_reply_was_lost(hub_for, relay, wp):
    client = await (await hub_for(relay)).connect()
    author = wp.php("return username_exists($args[0]);", wp.add_user("author"))

    async def lose_the_reply(request, forward):
        reply = await forward()
        return web.Response(status=502) if request.method == "POST" else reply

    relay.intercept = lose_the_reply
    assert (await client.data("lit-content-create", type="post", title=word(), author=author))["id"]


async def test_an_older_item_is_not_taken_for_a_creation_that_was_lost(hub_for, relay, wp):
    """WordPress cannot list recipes by author, and drops other people's only after it has cut the page."""
    login, title = wp.add_user("author"), word()
    author = await (await hub_for(relay, allowed_roles=["author"])).connect(user=login)
    page(wp, kind="recipe", author=login, title=title)
    page(wp, kind="recipe")

    async def lose_the_request(request, forward):
        return web.Response(status=502) if request.method == "POST" else await forward()

    relay.intercept = lose_the_request
    assert await author.code("lit-content-create", type="recipe", title=title) == "lit_outcome_unknown"


async def test_a_firewall_before_the_routes_that_only_give_notices_stops_nothing(hub_for, relay, wp):
    client, item = await (await hub_for(relay)).connect(), page(wp, word())

    async def firewall(request, forward):
        if any(each in request.path_qs for each in ("autosaves", "comments", "revisions")):
            return web.Response(status=403, text="<html>Blocked</html>", content_type="text/html")
        return await forward()

    relay.intercept = firewall
    assert (await update(client, "page", item, title="New"))["state"] == "applied"
    assert "does not tell whether it has comments" in await refused_status(client, "page", item, "trash")
    assert (await set_status(client, "page", item, "draft"))["state"] == "applied"
    assert (await client.data("lit-changes-list", type="page", id=item))["total"] == 2


async def test_a_given_length_is_kept_and_the_default_leaves_room_for_the_rest(hub, wp):
    client, content = await hub.connect(), '"\n' * 40_000
    item = page(wp, content=content, post_excerpt="x" * 35_000)
    assert (await client.data("lit-content-get", type="page", id=item, length=30_000))[
        "next_offset"
    ] == 30_000
    result = await client.call("lit-content-get", type="page", id=item)
    assert len(result["content"][0]["text"]) <= 60_000


async def test_posts_without_a_time_of_change_are_listed(hub, wp):
    client, title = await hub.connect(), word()
    ids = [page(wp, title, status="draft") for _ in range(3)]
    code = """global $wpdb; $never = '0000-00-00 00:00:00';
        $wpdb->update($wpdb->posts, ['post_modified' => $never, 'post_modified_gmt' => $never], ['post_title' => $args[0]]);"""
    wp.php(code, title)
    pages = [
        await client.data("lit-content-search", type="page", query=title, limit=2, page=n) for n in (1, 2)
    ]
    assert sorted(item["id"] for each in pages for item in each["items"]) == ids


async def test_a_date_at_the_end_of_the_calendar_is_refused(hub, wp):
    error = await refused_update(await hub.connect(), "page", page(wp), date="0001-01-01T00:00+14:00")
    assert error["code"] == "lit_validation_failed"


async def test_a_waiting_change_is_not_applied_once_content_is_turned_off(hub, wp):
    client, item = await hub.connect(access="review"), page(wp)
    waiting = await refused_update(client, "page", item, title="New")
    await hub.reconfigure("bakery", content=False)
    await approve(hub, wp, waiting)
    assert wp.post(item)["post_title"] == "Hours"
    assert "turned off" in (await (await hub.portal(wp)).open(waiting["review_url"])).text


async def test_undoing_an_edit_leaves_the_places_and_labels_of_other_menu_entries(hub, wp):
    client, menu = await hub.connect(), classic_menu(wp, "R&D \\ Co", "<b>Two</b>", "Three")
    before = labels_of(wp, menu)
    where = await address(client, "nav_menu", menu)
    edit = await client.data("lit-menus-update", **where, items=[{"key": key} for key in "312"])
    assert labels_of(wp, menu) == [before[2], *before[:2]]
    assert (await undo(client, edit))["rev"] == where["rev"] and labels_of(wp, menu) == before
