"""WordPress lets terms and comments hold fewer tags than posts, and filters them anew on each save."""

import os

import pytest

from tests.real.helpers import address, page, refused_update, set_status, update

RICH = "<h2>Rye</h2> <em>daily</em>"
SIMPLE = '<a href="https://mill.example/" title="Mill">Rye</a> & <strong>spelt</strong>'


def new_term(wp, description):
    """As in wp-admin beside Yoast SEO, which lifts the filter only there."""
    code = """remove_filter('pre_term_description', 'wp_filter_kses');
        return wp_insert_term($args[0], 'category', ['description' => $args[1]])['term_id'];"""
    return wp.php(code, os.urandom(4).hex(), description)


def new_comment(wp, content, user_id=0):
    fields = {"comment_post_ID": page(wp, kind="post"), "comment_content": content, "user_id": user_id}
    return wp.php("return wp_insert_comment($args[0]);", fields | {"comment_author_IP": "127.0.0.1"})


def comment_text(wp, comment):
    return wp.php("return get_comment($args[0])->comment_content;", comment)


async def test_renaming_a_term_does_not_strip_its_description(hub, wp):
    admin, term = await hub.connect(), new_term(wp, RICH)
    assert "<h2>" in (await refused_update(admin, "term:category", term, title="Loaves"))["message"]
    assert wp.php("return get_term($args[0])->description;", term) == RICH
    replaced = await update(admin, "term:category", term, content=SIMPLE)
    assert ["Undo cannot" in each for each in replaced["warnings"]] == [True]
    assert (await update(admin, "term:category", term, title=f"Loaves {term}"))["warnings"] == []


@pytest.mark.parametrize("is_allowed", [False, True])
async def test_new_markup_in_a_term_is_announced_and_stays_where_a_plugin_allows_it(hub, wp, is_allowed):
    admin, term = await hub.connect(), new_term(wp, "Plain")
    proposal = await update(admin, "term:category", term, content=RICH, propose=True)
    assert ["<h2>" in each for each in proposal["warnings"]] == [True]
    plugin = '<?php remove_filter("pre_term_description", "wp_filter_kses");' if is_allowed else ""
    wp.php("file_put_contents(WPMU_PLUGIN_DIR . '/rich.php', $args[0]);", plugin)
    try:
        applied = await admin.data("lit-changes-apply", change=proposal["change"])
    finally:
        wp.php("unlink(WPMU_PLUGIN_DIR . '/rich.php');")
    is_kept = wp.php("return get_term($args[0])->description;", term) == RICH
    assert (is_kept, applied["warnings"] == proposal["warnings"]) == (is_allowed, is_allowed)


async def test_a_visitors_comment_is_filtered_whoever_saves_it(hub, wp):
    admin, comment = await hub.connect(), new_comment(wp, RICH)
    assert "<h2>" in (await refused_update(admin, "wp_comment", comment, content=RICH + "!"))["message"]
    assert comment_text(wp, comment) == RICH
    where = await address(admin, "wp_comment", comment)
    assert "Trash it instead" in (await admin.error("lit-content-set-status", **where, status="spam"))["hint"]
    assert (await set_status(admin, "wp_comment", comment, "trash"))["state"] == "applied"
    assert comment_text(wp, comment) == RICH


async def test_what_a_comment_keeps_is_not_refused(hub, wp):
    admin, own = await hub.connect(), new_comment(wp, RICH, user_id=1)
    linked = new_comment(wp, link := '<a href="https://mill.example/" rel="nofollow ugc">Mill</a>')
    assert (await update(admin, "wp_comment", own, content=RICH + "!"))["warnings"] == []
    assert (await set_status(admin, "wp_comment", linked, "hold"))["warnings"] == []
    reply = await admin.data("lit-content-create", type="wp_comment", parent=own, content=RICH)
    assert [comment_text(wp, each) for each in (own, linked, reply["id"])] == [RICH + "!", link, RICH]


async def test_a_files_caption_is_judged_like_a_posts_excerpt(hub, wp):
    author = await hub.connect(user=(login := wp.add_user("author")))
    caption = 'Our oven <iframe src="https://video.example/"></iframe>'
    file = page(wp, "Oven", "", "inherit", "attachment", author=login, post_excerpt=caption)
    assert "<iframe>" in (await refused_update(author, "attachment", file, title="The oven"))["message"]
    assert wp.post(file)["post_excerpt"] == caption
