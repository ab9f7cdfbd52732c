"""The item kinds besides posts, judged by the public page and the stored values."""

import base64
import re

import pytest

from tests.real.conftest import ROLES
from tests.real.helpers import address, page, refused_update, set_status, undo, update, visit
from tests.support.lab import PIXEL

PNG = base64.b64encode(PIXEL).decode()


@pytest.fixture(scope="module")
def blocks_wp(new_wp):
    return new_wp()


@pytest.fixture(scope="module")
def classic_wp(new_wp):
    return new_wp(theme="classic")


@pytest.fixture
async def blocks(hub_for, blocks_wp):
    hub = await hub_for(blocks_wp, allowed_roles=ROLES)
    return hub, blocks_wp, await hub.connect()


@pytest.fixture
async def classic(hub_for, classic_wp):
    hub = await hub_for(classic_wp, allowed_roles=ROLES)
    return hub, classic_wp, await hub.connect()


async def menu(client, menu_id):
    return next(each for each in (await client.data("lit-menus-list"))["menus"] if each["id"] == menu_id)


async def send(client, read, items, tool="data"):
    where = {key: read[key] for key in ("type", "id", "rev")}
    return await getattr(client, tool)("lit-menus-update", **where, items=items)


def labels(entries):
    return [
        (each["label"], labels(each["children"])) if each["children"] else each["label"] for each in entries
    ]


def links_in_nav(text):
    nav = re.search(r"<nav.*</nav>", text.partition("</header>")[0], re.S)[0]
    return [re.sub(r"<.*?>", "", label).strip() for label in re.findall(r"<a [^>]*>(.*?)</a>", nav, re.S)]


async def test_an_edited_footer_is_seen_and_undo_returns_it_to_the_themes_file(blocks):
    hub, wp, admin = blocks
    found = await admin.data("lit-content-search", type="wp_template_part", query="footer")
    footer = next(each["id"] for each in found["items"] if each["id"].endswith("//footer"))
    read = await admin.data("lit-content-get", type="wp_template_part", id=footer)
    added = read["content"] + "<!-- wp:paragraph --><p>Rye & \\ wheat</p><!-- /wp:paragraph -->"
    edit = await update(admin, "wp_template_part", footer, content=added)
    assert (edit["state"], len(edit["warnings"])) == ("applied", 1), edit
    assert "Rye & \\ wheat" in await visit(hub, wp.url)
    second = await update(admin, "wp_template_part", footer, replace=[{"old": "Rye", "new": "Spelt"}])
    assert await admin.code("lit-content-undo", change=edit["change"]) == "lit_conflict"
    await undo(admin, second)
    undone = await undo(admin, edit)
    assert (undone["rev"], undone["warnings"]) == (read["rev"], [])
    assert wp.php("return get_posts(['post_type' => 'wp_template_part']);") == []
    assert "Rye" not in await visit(hub, wp.url)
    await undo(admin, undone)
    assert "Rye" in await visit(hub, wp.url)
    assert (await admin.data("lit-changes-get", change=edit["change"]))["state"] == "applied"
    for wrong in ("../settings", "a//b/../../users", "x//y?z"):
        assert await admin.code("lit-content-get", type="wp_template", id=wrong) == "lit_validation_failed"


async def test_a_block_menu_is_edited_as_a_tree_and_keeps_what_is_not_understood(blocks):
    hub, wp, admin = blocks
    home = '<!-- wp:navigation-link {"label":"\\u003cem\\u003eHome\\u003c/em\\u003e","url":"/","className":"x"} /-->'
    content = (
        home
        + '\n<!-- wp:search {"label":"Find"} /-->\n<!-- wp:navigation-link {"label":"Old","url":"/old"} /-->'
    )
    older = page(wp, "Older", home, kind="wp_navigation", post_date="2020-01-01 00:00:00")
    menu_id, shop, draft = (
        page(wp, "Main", content, kind="wp_navigation"),
        page(wp, "Shop"),
        page(wp, "Soon", status="draft"),
    )
    read = await menu(admin, menu_id)
    assert (read["in_use"], (await menu(admin, older))["in_use"]) == (True, False)
    first, search, _ = read["items"]
    new = {"target": {"type": "page", "id": shop}, "children": [{"label": "B & <B>", "url": "tel:123"}]}
    edit = await send(admin, read, [new, first, search, {"target": {"type": "page", "id": draft}}])
    assert (edit["state"], len(edit["warnings"])) == ("applied", 1) and "not shown" in edit["warnings"][0]
    assert links_in_nav((await visit(hub, wp.url)).replace("<B>", "[B]")) == ["Shop", "B & [B]", "Home"]
    assert home in wp.post(menu_id)["post_content"] and "wp:search" in wp.post(menu_id)["post_content"]
    await undo(admin, edit)
    assert wp.post(menu_id)["post_content"] == content
    read = await menu(admin, menu_id)
    assert (await send(admin, read, read["items"]))["change"] is None
    for items in (
        [{"label": "x", "url": "javascript:alert(1)"}],
        [first, first],
        [search | {"children": [first]}],
        [first | {"children": [{"label": 5}]}],
        [{"target": {"type": "page", "id": 99999}}],
    ):
        assert (await send(admin, read, items, "error"))["code"] == "lit_validation_failed"


async def test_a_classic_menu_is_edited_as_a_tree_and_undone(classic):
    hub, wp, admin = classic
    about, shop = page(wp, "Kim's & Co"), page(wp, "Shop")
    menu_id = wp.php(
        """$menu = wp_create_nav_menu('Main'); set_theme_mod('nav_menu_locations', ['primary' => $menu]);
        $add = fn ($values) => wp_update_nav_menu_item($menu, 0, $values + ['menu-item-status' => 'publish']);
        $add(['menu-item-title' => 'Home', 'menu-item-url' => '/', 'menu-item-classes' => 'a b', 'menu-item-target' => '_blank']);
        $add(['menu-item-type' => 'post_type', 'menu-item-object' => 'page', 'menu-item-object-id' => $args[0]]);
        $add(['menu-item-type' => 'taxonomy', 'menu-item-object' => 'category', 'menu-item-object-id' => 1, 'menu-item-title' => 'News']);
        return $menu;""",
        about,
    )
    unused = wp.php("return wp_create_nav_menu('Spare');")
    read, seen = await menu(admin, menu_id), links_in_nav(await visit(hub, wp.url))
    assert (read["in_use"], (await menu(admin, unused))["in_use"]) == (True, False)
    assert labels(read["items"]) == seen == ["Home", "Kim’s & Co", "News"]
    _, company, news = read["items"]
    wanted = [news | {"label": "Blog", "children": [{"target": {"type": "page", "id": shop}}]}, company]
    edit = await send(admin, read, [*wanted, {"label": "Call", "url": "tel:030"}])
    assert (edit["state"], len(edit["warnings"])) == ("applied", 1), edit
    assert "Blog" in edit["items"][0]["diff"]
    assert links_in_nav(await visit(hub, wp.url)) == ["Blog", "Shop", "Kim’s & Co", "Call"]
    assert labels((await menu(admin, menu_id))["items"]) == [("Blog", ["Shop"]), "Kim’s & Co", "Call"]
    wp.save_post(ID=about, post_title="About")  # The entry still follows its page, and the menu is the same.
    undone = await undo(admin, edit)
    assert (undone["state"], undone["warnings"]) == ("applied", [])
    text = await visit(hub, wp.url)
    assert (
        links_in_nav(text) == ["Home", "About", "News"]
        and 'target="_blank"' in text
        and "a b menu-item" in text
    )
    assert len(wp.php("return get_posts(['post_type' => 'nav_menu_item', 'numberposts' => -1]);")) == 3


async def test_a_widget_keeps_the_settings_that_were_not_sent(classic):
    hub, wp, admin = classic
    instance = {"title": "Hours", "text": "Open at 7", "filter": True, "visual": True}
    wp.php(
        """update_option('widget_text', [2 => $args[0], '_multiwidget' => 1]);
        update_option('sidebars_widgets', ['sidebar-1' => ['text-2'], 'array_version' => 3]);""",
        instance,
    )
    assert "text-2" in [
        each["id"] for each in (await admin.data("lit-content-search", type="wp_widget"))["items"]
    ]
    edit = await update(admin, "wp_widget", "text-2", replace=[{"old": "7", "new": "8"}])
    text = await visit(hub, wp.url)
    assert edit["warnings"] == [] and "Open at 8" in text and ">Hours</h2>" in text
    await undo(admin, edit)
    assert wp.php("return get_option('widget_text')[2];") == instance


async def test_settings_change_and_a_broken_home_page_is_refused(classic):
    hub, wp, admin = classic
    front, draft = page(wp, "Welcome in"), page(wp, status="draft")
    fields = {"title": "Kim's & Co", "description": "Fresh <daily>", "page_on_front": front}
    before = await address(admin, "wp_settings", "site")
    edit = await update(admin, "wp_settings", "site", fields=fields)
    text = await visit(hub, wp.url)
    assert edit["warnings"] == [] and all(
        each in text for each in ("Kim's & Co", "Fresh <daily>", "<h1>Welcome in")
    )
    for status in ("trash", "draft"):
        error = await admin.error(
            "lit-content-set-status", **await address(admin, "page", front), status=status
        )
        assert "front page" in error["message"]
    for wrong in (
        {"page_on_front": draft},
        {"page_on_front": 99999},
        {"page_on_front": 0},
        {"page_for_posts": front},
        {"url": "https://elsewhere.example"},
        {"email": "x@elsewhere.example"},
        {"blog_public": 0},
        {"posts_per_page": 0},
        {"timezone": "Mars/Olympus"},
        {"site_icon": front},
    ):
        assert (await refused_update(admin, "wp_settings", "site", fields=wrong))[
            "code"
        ] == "lit_validation_failed"
    assert (await undo(admin, edit))["rev"] == before["rev"]


async def test_comments_are_moderated_and_answered(classic):
    hub, wp, _ = classic
    editor = await hub.connect(user=wp.add_user("editor"))
    post = page(wp, kind="post")
    values = {
        "comment_post_ID": post,
        "comment_content": "Any rye?",
        "comment_author": "Guest",
        "comment_approved": 0,
    }
    comment, url = wp.php("return wp_insert_comment($args[0]);", values), f"{wp.url}/?p={post}"
    held = await editor.data("lit-content-search", type="wp_comment", status="hold")
    assert [each["id"] for each in held["items"]] == [comment]
    answer = {"type": "wp_comment", "parent": comment, "content": "On Fridays."}
    assert "Approve it first" in (await editor.error("lit-content-create", **answer))["hint"]
    await set_status(editor, "wp_comment", comment, "approved")
    approved = await editor.data("lit-content-search", type="wp_comment", status="approved")
    assert comment in [each["id"] for each in approved["items"]]
    reply = await editor.data("lit-content-create", **answer)
    text = await visit(hub, url)
    assert reply["warnings"] == [] and "Any rye?" in text and "On Fridays." in text
    assert await editor.code("lit-content-create", **answer) == "lit_conflict"
    await undo(editor, reply)
    assert "On Fridays." not in await visit(hub, url)
    for status in ("spam", "trash", "hold"):
        hidden = await set_status(editor, "wp_comment", comment, status)
        assert (hidden["status"], hidden["warnings"]) == (status, []) and "Any rye?" not in await visit(
            hub, url
        )
        await undo(editor, hidden)
        assert "Any rye?" in await visit(hub, url)


async def test_files_keep_their_names_and_those_without_alt_text_are_found(classic):
    hub, wp, admin = classic
    files = [
        await admin.data("lit-media-upload", filename=name, alt=alt, data=PNG)
        for name, alt in (("Größe Brot.png", ""), ("Хлеб.png", "Bread"))
    ]
    assert [wp.post(each["id"])["post_title"] for each in files] == ["Größe Brot", "Хлеб"]
    assert re.search(r"/Gro(e?ss|s)e-Brot.png$", files[0]["url"]) and files[1]["url"].endswith("/Хлеб.png")
    missing = await admin.data("lit-content-search", type="attachment", without_alt=True)
    assert [each["id"] for each in missing["items"]] == [files[0]["id"]]
    post = page(wp, kind="post")
    await update(admin, "post", post, featured_media=files[0]["id"])
    edit = await update(admin, "attachment", files[0]["id"], fields={"alt_text": "A loaf", "caption": "Ours"})
    assert 'alt="A loaf"' in await visit(hub, f"{wp.url}/?p={post}")
    await undo(admin, edit)
    assert 'alt="A loaf"' not in await visit(hub, f"{wp.url}/?p={post}")
    for wrong in (post, 99999):
        assert "not a picture" in (await refused_update(admin, "post", post, featured_media=wrong))["message"]


async def test_a_term_is_created_renamed_and_taken_back(classic):
    hub, wp, admin = classic
    term = await admin.data("lit-content-create", type="term:category", title="Cakes & pies", parent=1)
    edit = await update(admin, "term:category", term["id"], title="Tarts", content="Sweet")
    assert (term["warnings"], edit["warnings"]) == ([], [])
    assert "Tarts" in await visit(hub, f"{wp.url}/?cat={term['id']}")
    assert await admin.code("lit-content-undo", change=term["change"]) == "lit_conflict"
    await undo(admin, edit)
    assert (await undo(admin, term))["state"] == "applied"
    assert wp.php("return term_exists($args[0], 'category');", term["id"]) is None


async def test_scheduling_is_in_the_sites_time_and_a_date_never_changes_a_status(blocks):
    hub, wp, admin = blocks
    wp.php("update_option('timezone_string', 'Pacific/Auckland');")
    post, url = page(wp, "Later", status="draft", kind="post"), lambda: f"{wp.url}/?p={post}"
    draft = await address(admin, "post", post)
    for wrong in ({}, {"date": "2020-01-01 10:00"}, {"date": "2099-01-01"}):
        assert (
            await admin.code("lit-content-set-status", **draft, status="future", **wrong)
            == "lit_validation_failed"
        )
    scheduled = await set_status(admin, "post", post, "future", date="2099-01-01 10:00")
    stored = wp.post(post)
    assert (stored["post_status"], stored["post_date_gmt"], scheduled["warnings"]) == (
        "future",
        "2098-12-31 21:00:00",
        [],
    )
    assert (
        "publish it at once"
        in (await refused_update(admin, "post", post, date="2020-01-01 10:00"))["message"]
    )
    now = await set_status(admin, "post", post, "publish")
    assert (now["status"], now["warnings"]) == ("publish", []) and "Later" in await visit(hub, url())
    assert "in the future" in (await refused_update(admin, "post", post, date="2099-01-01 10:00"))["message"]
    await undo(admin, now)
    assert wp.post(post)["post_date_gmt"] == stored["post_date_gmt"] and await visit(hub, url()) == 404
    assert (await undo(admin, scheduled))["rev"] == draft["rev"]
    assert wp.post(post)["post_date_gmt"] == "0000-00-00 00:00:00"


async def _jobs(hub, wp, admin):
    """One write for each new power, with the right that WordPress asks for."""
    post = page(wp, kind="post")
    comment = wp.php(
        "return wp_insert_comment(['comment_post_ID' => $args[0], 'comment_content' => 'Hi']);", post
    )
    navigation = page(wp, "Spare", "", status="draft", kind="wp_navigation")
    template = (await admin.data("lit-content-search", type="wp_template"))["items"][0]["id"]
    file = await admin.data("lit-media-upload", filename="a.png", alt="", data=PNG)
    return [
        ("wp_template", template, "content", "edit_theme_options", "lit/edit-theme"),
        ("wp_navigation", navigation, "title", "edit_theme_options", "lit/edit-theme"),
        ("wp_settings", "site", "title", "manage_options", "lit/edit-settings"),
        ("wp_comment", comment, "content", "moderate_comments", "lit/edit-comments"),
        ("term:category", 1, "content", "manage_categories", None),
        ("attachment", file["id"], "title", "edit_others_posts", None),
        ("post", post, "title", "edit_others_posts", None),
    ]


@pytest.mark.parametrize("role", ROLES)
async def test_each_role_succeeds_or_is_told_which_right_it_lacks(blocks, role):
    hub, wp, admin = blocks
    client = await hub.connect(user=wp.add_user(role))
    rights = wp.php("return get_role($args[0])->capabilities;", role)
    for item_type, item_id, key, right, _ in await _jobs(hub, wp, admin):
        arguments = await address(admin, item_type, item_id) | {key: f"By the {role}"}
        if right in rights:
            assert (await undo(client, await client.data("lit-content-update", **arguments)))[
                "state"
            ] == "applied"
        else:
            error = await client.error("lit-content-update", **arguments)
            assert error["code"] == "lit_forbidden" and re.search(
                f"{right}|upload_files", error["message"]
            ), error


async def test_old_rules_bar_the_new_tools_and_an_old_allow_list_gains_no_power(blocks):
    hub, wp, admin = blocks
    jobs = [(await address(admin, *job[:2]) | {job[2]: "New"}, job[4]) for job in await _jobs(hub, wp, admin)]
    proposal = await admin.data("lit-content-update", **jobs[-1][0], propose=True)
    await hub.reconfigure("bakery", abilities={"allow": ["lit/content-*", "lit/media-*"]})
    for arguments, power in jobs[:4]:
        assert power in (await admin.error("lit-content-update", **arguments))["message"]
    await hub.reconfigure("bakery", abilities={"deny": ["lit/content-update"]})
    assert await admin.code("lit-changes-apply", change=proposal["change"]) == "lit_forbidden"
    assert "lit-menus-update" not in await admin.tools()
    await hub.reconfigure("bakery", abilities={"deny": ["lit/content-get"]})
    assert not {"lit-menus-list", "lit-changes-get", "lit-changes-list"} & set(await admin.tools())
    await hub.reconfigure("bakery", abilities={}, content=False)
    assert not [name for name in await admin.tools() if re.match("lit-(content|changes|menus|media)", name)]


async def test_keys_that_an_edit_leaves_out_of_a_custom_fields_object_stay(hub_for, new_wp, tmp_path):
    (plugin := tmp_path / "kit.php").write_text(
        """<?php register_post_meta('page', 'kit', ['single' => true, 'type' => 'object',
            'show_in_rest' => ['schema' => ['type' => 'object', 'additionalProperties' => true]]]);"""
    )
    wp, kit = new_wp(plugins=[plugin]), {"name": "Bakery", "fonts": {"body": "Serif", "title": "Sans"}}
    client, item = await (await hub_for(wp)).connect(), page(wp, meta_input={"kit": kit})
    await update(client, "page", item, fields={"kit": {"fonts": {"body": "Mono"}, "colours": ["red"]}})
    stored = wp.php("return get_post_meta($args[0], 'kit', true);", item)
    assert stored == {"name": "Bakery", "fonts": {"body": "Mono", "title": "Sans"}, "colours": ["red"]}
