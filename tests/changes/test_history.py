"""Who may see which change, and which parts of it, on real WordPress."""

from gateway.common import clock
from gateway.store import changes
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
    # Once the values are gone, nothing tells any more which fields the reason speaks of.
    await hub.gateway.store.write(changes.forget, clock.now() + 1, 0)
    assert (await editor.data("lit-changes-get", change=edit["change"]))["reason"] == ""


async def test_people_see_their_own_changes_and_no_values_that_their_role_cannot_read(hub, wp):
    login = wp.add_user("editor")
    editor, admin = await hub.connect(user=login), await hub.connect()
    author = await hub.connect(user=(name := wp.add_user("author")))
    secret = await update(editor, "page", page(wp, status="private"), title="Wages")
    on_theirs = await update(editor, "post", theirs := page(wp, kind="post", author=name), title="Shared")
    assert (await admin.data("lit-changes-list"))["total"] == 2
    assert (await author.data("lit-changes-list"))["total"] == 0
    assert (await author.data("lit-changes-list", type="post", id=theirs))["total"] == 1
    assert "Shared" in (await author.data("lit-changes-get", change=on_theirs["change"]))["items"][0]["diff"]
    for tool in ("lit-changes-get", "lit-content-undo"):
        assert await author.code(tool, change=secret["change"]) == "lit_not_found"
    assert await author.code("lit-changes-list", type="page", id=secret["id"]) in (
        "lit_not_found",
        "lit_forbidden",
    )
    wp.set_role(login, "author")
    demoted = await hub.connect(user=login)
    seen = [
        await demoted.data("lit-changes-get", change=secret["change"]),
        await demoted.data("lit-changes-list"),
    ]
    assert seen[1]["total"] == 2 and "Wages" not in str(seen) and "Hours" not in str(seen)


async def test_another_sites_change_is_neither_shown_nor_undone(new_hub, wp):
    hub = await new_hub(
        {"bakery": {"url": wp.url}, "choir": {"url": wp.url.replace("127.0.0.1", "localhost")}}
    ).start()
    edit = await update(await hub.connect(), "page", page_id := page(wp), title="New")
    other = await hub.connect("choir")
    for tool in ("lit-content-undo", "lit-changes-get", "lit-changes-apply"):
        assert await other.code(tool, change=edit["change"]) == "lit_not_found"
    assert (await other.data("lit-changes-list"))["total"] == 0 and wp.post(page_id)["post_title"] == "New"


async def test_anothers_proposed_post_is_hidden_from_a_reviewer_who_reads_only_their_own(hub_for, wp):
    hub = await hub_for(wp, allowed_roles=ROLES, reviewers=ROLES)
    proposal = await (await hub.connect()).data(
        "lit-content-create",
        type="post",
        title="Layoffs",
        content="<p>Who</p>",
        reason="Secret",
        propose=True,
    )
    for role, is_shown in (("author", False), ("editor", True)):
        reviewer = await hub.connect(user=wp.add_user(role))
        read = await reviewer.data("lit-changes-get", change=proposal["change"])
        seen = str([read, await reviewer.data("lit-changes-list")])
        assert [word in seen for word in ("Layoffs", "Who", "Secret")] == [is_shown] * 3
