"""What history tells a person whose WordPress role cannot read all of a change, on real WordPress."""

from tests.real.helpers import page, update

ROLES = ["administrator", "editor", "author"]
ADMINS_META = """<?php register_post_meta('page', 'wage', ['show_in_rest' => true, 'single' => true]);
add_filter('rest_prepare_page', function ($reply) {
    if (!current_user_can('manage_options')) { unset($reply->data['meta']['wage']); }
    return $reply; });"""


async def test_search_matches_only_what_the_reviewer_is_shown(hub_for, wp):
    hub = await hub_for(wp, allowed_roles=ROLES, reviewers=["administrator", "author"])
    admin, login = await hub.connect(), wp.add_user("author")
    closed = await update(admin, "page", page(wp, "Wages", status="private"), excerpt="x", reason="Layoffs")
    post = page(wp, "Wages of sin", kind="post", author=login)
    shown = await update(admin, "post", post, excerpt="x", reason="Typo")

    async def found(browser, words):
        text = (await browser.open(f"{hub.url}/sites/bakery/portal/history?q={words}")).text
        return [each for each in (closed, shown) if each["change"] in text]

    author, owner = await hub.portal(wp, login), await hub.portal(wp)
    assert (await found(owner, "wages"), await found(owner, "layoffs")) == ([closed, shown], [closed])
    assert await found(author, "layoffs") == await found(author, "admin+layoffs") == []
    assert await found(author, "wages") == await found(author, "typo+sin") == [shown]
    assert await found(author, "admin") == [closed, shown]


async def test_the_reason_goes_with_a_hidden_item(hub, wp):
    editor, login = await hub.connect(user=wp.add_user("editor")), wp.add_user("author")
    own, other = (page(wp, "Rota", "Mondays", "draft", "post", author=each) for each in (login, "admin"))
    items = [{"type": "post", "id": each} for each in (own, other)]
    both = await editor.data(
        "lit-content-replace", replace=[{"old": "Mondays", "new": "x"}], items=items, reason="Layoffs"
    )
    await update(editor, "post", own, excerpt="x", reason="Typo")
    author = await hub.connect(user=login)
    listed = (await author.data("lit-changes-list", type="post", id=own))["changes"]
    assert [each["reason"] for each in listed] == ["Typo", ""]
    assert (await author.data("lit-changes-get", change=both["change"]))["reason"] == ""
    assert (await editor.data("lit-changes-get", change=both["change"]))["reason"] == "Layoffs"


async def test_the_reason_goes_with_a_hidden_field(hub_for, new_wp, tmp_path):
    (plugin := tmp_path / "wage.php").write_text(ADMINS_META)
    wp = new_wp(plugins=[plugin])
    hub, page_id = await hub_for(wp, allowed_roles=ROLES), page(wp)
    edit = await update(await hub.connect(), "page", page_id, fields={"wage": "19"}, reason="Raise to 19")
    editor = await hub.connect(user=wp.add_user("editor"))
    (listed,) = (await editor.data("lit-changes-list", type="page", id=page_id))["changes"]
    read = await editor.data("lit-changes-get", change=edit["change"])
    assert (listed["reason"], read["reason"], read["items"][0]["diff"]) == ("", "", "")
