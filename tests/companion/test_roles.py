"""The companion's routes give no role more than wp-admin does."""

import pytest

from tests.companion import stored
from tests.companion.routes import Routes, edit, sha

ROLES = ["visitor", "subscriber", "contributor", "author", "editor", "administrator"]
KEY = "sk_live_4eC39HqLyjWDarjtT1zdp7dc"
SCRIPT = "<script>alert(1)</script>"


def allowed(least):
    return ROLES[ROLES.index(least) :]


async def test_each_route_is_open_to_the_roles_that_have_its_screen(wp, routes_of):
    page, private = stored.post(wp, kind="page"), stored.post(wp, status="private", **stored.acf(hotline="1"))
    trashed = stored.post(wp, status="trash")
    (table, _), form = stored.table(wp, [["Rye"]]), stored.form(wp)
    built = stored.beaver_page(wp, "<p>Hello</p>")
    css = (await routes_of("administrator").get("css")).json
    same_css = {"theme": css["theme"], "css": css["css"], "if": sha(css["css"])}
    heading = edit("meta/_fl_builder_data/b2/settings/heading", "Welcome", "Welcome")
    calls = [
        ("contributor", "GET", "status", {}),
        ("contributor", "GET", "posts", {"types": "post"}),
        ("administrator", "GET", "options", {}),
        ("administrator", "GET", "css", {}),
        ("administrator", "POST", "css", same_css),
        ("administrator", "POST", "options", {"name": "astra-settings", "edits": []}),
        ("editor", "POST", "caches", {}),
        ("editor", "POST", "caches", {"urls": [f"{wp.url}/?page_id={page}"]}),
        ("editor", "POST", f"posts/{page}", {"core": {"title": "Hours"}}),
        ("editor", "POST", f"posts/{private}", {"edits": [edit("meta/hotline", "1", "1")]}),
        ("editor", "POST", f"posts/{built}", {"edits": [heading]}),
        ("author", "POST", f"posts/{table}", {"edits": [edit("content/0/0", "Rye", "Rye")]}),
        (
            "administrator",
            "POST",
            f"posts/{form}",
            {"edits": [edit("content/settings/submit_text", "Send", "Send")]},
        ),
    ]
    listed = (await routes_of("visitor").get("")).json["routes"]
    offered = {(method, route) for route, each in listed.items() for method in each["methods"]}
    called = {
        (m, "/lit/v1/" + ("posts/(?P<id>[0-9]+)" if "/" in route else route)) for _, m, route, _ in calls
    }
    # Those for updates are in tests/updates.
    assert {each for each in offered if "/updates" not in each[1]} == called | {("GET", "/lit/v1")}
    before = stored.everything(wp)
    for role in ROLES[:-2]:
        assert (await routes_of(role).post(f"posts/{trashed}", restore=True)).status in (401, 403)
        for least, method, route, given in calls:
            if role not in allowed(least):
                reply = await getattr(routes_of(role), method.lower())(route, **given)
                assert reply.status == (401 if role == "visitor" else 403), (role, route)
    assert not stored.drift(wp, before)
    for least, method, route, given in calls:
        for role in ROLES[2:]:
            reply = await getattr(routes_of(role), method.lower())(route, **given)
            assert reply.status == (200 if role in allowed(least) else 403), (role, route, reply.text)


@pytest.mark.parametrize("view", ["edit", "search"])
async def test_a_role_reads_only_the_posts_that_it_may_edit(wp, routes_of, view):
    contributor, author = routes_of("contributor").login, routes_of("author").login
    least_role = {
        stored.post(wp, contributor, status="draft"): ["contributor", *allowed("editor")],
        stored.post(wp, contributor): allowed("editor"),
        stored.post(wp, author): allowed("author"),
        stored.post(wp, status="private"): allowed("editor"),
        stored.post(wp, kind="page", status="draft"): allowed("editor"),
        stored.table(wp, [["Rye"]])[0]: allowed("author"),
        stored.form(wp): ["administrator"],
        **{
            stored.post(wp, kind=kind, status="draft"): []
            for kind in ("custom_css", "customize_changeset", "user_request")
        },
    }
    types = ",".join(wp.php("return array_keys(get_post_types());"))
    for role in ROLES[2:]:
        rows = (await routes_of(role).get("posts", types=types, view=view)).json["posts"]
        expected = {each for each, roles in least_role.items() if role in roles}
        assert {row["id"] for row in rows} & least_role.keys() == expected, role


async def test_meta_is_reached_only_where_a_screen_shows_it(wp, routes_of):
    fields = stored.acf(hotline="1", salary="SECRET", margin="SECRET", door="SECRET", flavour="rye")
    others = {
        "_other_plugin": "SECRET",
        "plain": "SECRET",
        "_EventCost": "SECRET",
        "_fl_builder_data": "SECRET",
    }
    post, ledger = stored.post(wp, **fields, **others), stored.post(wp, kind="ledger", content="SECRET")
    editor, before = routes_of("editor"), stored.everything(wp)
    for view in ("edit", "search"):
        reply = await editor.get("posts", types="post,ledger", include=f"{post},{ledger}", view=view)
        assert len(reply.json["posts"]) == 2 and "hotline" in reply.text and "SECRET" not in reply.text
    for key in (*others, "salary", "margin", "door", "_hotline", "HOTLINE", "hotline ", "_wp_page_template"):
        replies = [
            await editor.edit(post, edit(f"meta/{key}", old, "x")) for old in ("SECRET", "wrong", None)
        ]
        assert [each.json["code"] for each in replies] == ["lit_forbidden"] * 3, key
    assert (await editor.edit(post, edit("meta/flavour", "rye", "x"))).status == 403
    guesses = [
        await editor.post(f"posts/{ledger}", **{"if": {"content": sha(each)}}) for each in ("SECRET", "no")
    ]
    assert guesses[0].text == guesses[1].text and not stored.drift(wp, before)
    assert {"salary", "margin"} < (await routes_of("administrator").row("post", post))["meta"].keys()


async def test_a_write_takes_the_rights_of_cores_route(wp, routes_of):
    contributor = routes_of("contributor")
    draft, other = stored.post(wp, contributor.login, status="draft"), stored.post(wp)
    trashed = stored.post(wp, contributor.login, status="trash", **stored.acf(hotline="1"))
    before = stored.everything(wp)
    for core in (
        {"status": "publish"},
        {"author": 1},
        {"id": other, "title": "Mine"},
        {"acf": {}},
        {"title": {"raw": SCRIPT}},
    ):
        assert (await contributor.post(f"posts/{draft}", core=core)).status in (400, 403), core
    assert (await contributor.post(f"posts/{other}", id=draft, core={"title": "Mine"})).status == 403
    assert (
        await contributor.post(f"posts/{trashed}", restore=True, core={"status": "publish"})
    ).status == 403
    assert (await contributor.edit(trashed, edit("meta/hotline", "1", "2"))).status == 400
    assert not stored.drift(wp, before)
    late = await contributor.post(f"posts/{trashed}", restore=True, core={"author": 1})
    assert (late.status, late.json["data"]["restored"]) == (403, True)


async def test_the_markup_filter_is_never_bypassed(wp, routes_of):
    author = routes_of("author")
    post = stored.post(wp, author.login, **stored.acf(hotline="1"))
    embedding = stored.post(wp, author.login, content='<iframe src="https://maps.example"></iframe>')
    (table, _), built = (
        stored.table(wp, [["Rye"]]),
        stored.beaver_page(wp, "Hi", author=author.login, kind="post"),
    )
    ledger = stored.post(wp, author.login, kind="ledger", content=SCRIPT)
    before = stored.everything(wp)
    replies = [
        await author.post(f"posts/{ledger}", core={"title": "Its content has no editor"}),
        await author.post(f"posts/{post}", core={"content": SCRIPT}),
        await author.post(f"posts/{embedding}", core={"title": "Only the title"}),
        await author.edit(post, edit("meta/hotline", "1", SCRIPT)),
        await author.edit(table, edit("content/0/0", "Rye", '<img src="x" onerror="alert(1)">')),
        await author.edit(table, edit("title", "Prices", SCRIPT)),
    ]
    assert [each.json["code"] for each in replies] == ["lit_filtered"] * 6 and "alert" not in replies[0].text
    assert (
        await author.edit(built, edit("meta/_fl_builder_data/b2/settings/tag", "h2", "script"))
    ).status == 403
    for whole in (edit("content", "[]", SCRIPT), edit("content/0", ["Rye"], [SCRIPT]), edit("", "", "")):
        assert (await author.edit(table, whole)).status in (400, 403, 409)
    assert (await author.post(f"posts/{table}", core={"content": SCRIPT})).status == 403
    assert not stored.drift(wp, before)
    link = '<a href="https://bakery.example/rye">Rye</a>'
    assert (await author.edit(table, edit("content/0/0", "Rye", link))).json["post"]["content"] == {
        "0": {"0": link}
    }


async def test_a_site_that_filters_everybody_filters_administrators_here_too(wp, routes_of, option):
    admin, post = routes_of("administrator"), stored.post(wp, **stored.acf(hotline="1"))
    built, (table, _) = stored.beaver_page(wp, "Hi"), stored.table(wp, [["Rye"]])
    of_plugins = [
        (post, edit("meta/hotline", "1", SCRIPT)),
        (built, edit("meta/_fl_builder_data/b2/settings/heading", "Welcome", SCRIPT)),
    ]
    css, before = (await admin.get("css")).json, stored.everything(wp)
    option("filters_everybody", True)
    assert [(await admin.edit(*each)).json["code"] for each in of_plugins] == ["lit_filtered"] * 2
    option("filters_everybody", False)
    config = wp.root / "wp-content" / "mu-plugins" / "disallow.php"
    config.write_text("<?php define('DISALLOW_UNFILTERED_HTML', true);")
    try:
        assert (await admin.get("options")).json["writable"] is False
        replies = [
            *[await admin.edit(*each) for each in (*of_plugins, (table, edit("content/0/0", "Rye", SCRIPT)))],
            await admin.post(f"posts/{post}", core={"content": SCRIPT}),
            await admin.post("options", name="astra-settings", edits=[edit("new", None, "x")]),
            await admin.post("css", theme="astra", css="a{}", **{"if": sha(css["css"])}),
        ]
        assert [each.status for each in replies] == [403] * 6 and not stored.drift(wp, before)
        assert (await admin.edit(post, edit("meta/hotline", "1", "<b>2</b>"))).status == 200
    finally:
        config.unlink()


async def test_no_spelling_reaches_an_option_outside_the_allow_list(wp, routes_of):
    admin, before = routes_of("administrator"), stored.everything(wp)
    listed = (await admin.get("options", name="default_role")).json["options"]
    assert [each["name"] for each in listed] == ["theme_mods_astra", "astra-settings", "shop_details"]
    spellings = [
        "default_role",
        " default_role",
        "DEFAULT_ROLE",
        "défault_role",
        "default_role\0astra-settings",
    ]
    spellings += [
        "ASTRA-SETTINGS",
        "astra-settings ",
        "astra-séttings",
        "astra-%",
        "theme_mods_classic",
        "",
        "0",
    ]
    for name in (*spellings, "astra-settings' OR 1 -- ", ["default_role"], {"0": "default_role"}, 0, True):
        reply = await admin.post("options", name=name, edits=[edit("", "subscriber", "administrator")])
        assert reply.status in (400, 403), name
    assert not stored.drift(wp, before)


async def test_a_secret_is_neither_sent_nor_confirmed(wp, routes_of, option):
    secrets = {
        "mailchimp_api_key": "hunter2",
        "smtp": {"host": "mail.example", "pass": "hunter2"},
        "recaptchaSecret": "hunter2",
        "tokens": ["hunter2"],
        "stripe": KEY,
        "feed": "https://bakery:hunter2@feed.example/",
        "json": '{"client_secret":"hunter2"}',
        "nested": 'a:1:{s:1:"k";s:7:"hunter2";}',
    }
    option("shop_details", secrets | {"phone": "030 1234567"})
    form, admin = stored.form(wp, stripe={"secret_key": "hunter2"}), routes_of("administrator")
    before = stored.everything(wp)
    for reply in (await admin.get("options"), await admin.get("posts", types="wpforms", view="search")):
        assert "030 1234567" in reply.text and "hunter2" not in reply.text and KEY not in reply.text
    guesses = secrets | {
        "smtp/pass": "hunter2",
        "tokens/0": "hunter2",
    }
    for path, right in guesses.items():
        replies = [
            await admin.post("options", name="shop_details", edits=[edit(path, old, "x")])
            for old in (right, "no")
        ]
        assert [each.json["code"] for each in replies] == ["lit_secret"] * 2, path
    replies = [
        await admin.edit(form, edit("content/settings/stripe/secret_key", old, "x"))
        for old in ("hunter2", "no")
    ]
    assert [each.json["code"] for each in replies] == ["lit_secret"] * 2
    whole = await admin.post(f"posts/{form}", **{"if": {"content": sha(wp.post(form)["post_content"])}})
    assert whole.status == 409 and not stored.drift(wp, before)


async def test_the_css_routes_reach_no_other_post(wp, routes_of, option):
    form, admin = stored.form(wp), routes_of("administrator")
    held = wp.php("return get_theme_mod('custom_css_post_id');")
    assert (
        await admin.post("options", name="theme_mods_astra", edits=[edit("custom_css_post_id", held, form)])
    ).status == 403
    option("theme_mods_astra", {"custom_css_post_id": form})
    content = wp.post(form)["post_content"]
    assert (await admin.get("css")).json["css"] is None
    assert (await admin.post("css", theme="astra", css="", **{"if": sha(content)})).status == 422
    assert wp.post(form)["post_content"] == content


async def test_an_editor_who_may_edit_menus_cannot_write_the_themes_settings(wp, http):
    login = wp.add_user("editor")
    wp.php("get_user_by('login', $args[0])->add_cap('edit_theme_options');", login)
    editor = Routes(wp.url, http, login, wp.add_password(login))
    options = (await editor.get("options")).json
    assert not options["writable"] and "shop_details" not in str(options)
    assert (
        await editor.post("options", name="theme_mods_astra", edits=[edit("new", None, "x")])
    ).status == 403


async def test_a_type_that_a_plugin_closes_at_its_route_stays_closed(wp, routes_of):
    template, editor = stored.post(wp, kind="elementor_library", status="trash"), routes_of("editor")
    assert await editor.row("elementor_library", template, view="search") is None
    assert (await editor.post(f"posts/{template}", restore=True)).status == 403
    assert await routes_of("administrator").row("elementor_library", template)


async def test_an_author_who_may_edit_a_template_clears_no_other_pages_cache(imitations, http):
    wp, login = imitations, imitations.add_user("author")
    wp.php("get_user_by('login', $args[0])->add_cap('manage_options');", login)
    template = stored.post(wp, login, "elementor_library", _elementor_edit_mode="builder")
    page, author = (
        stored.post(wp, _elementor_element_cache="x"),
        Routes(wp.url, http, login, wp.add_password(login)),
    )
    for routes, kept in ((author, "x"), (Routes.of(wp, http, "administrator"), "")):
        assert (await routes.post(f"posts/{template}", core={"title": "Footer"})).status == 200
        assert wp.php("return get_post_meta($args[0], '_elementor_element_cache', true);", page) == kept


async def test_where_a_page_ends_says_nothing_of_others_posts(imitations, http):
    contributor = Routes.of(imitations, http, "contributor")
    own = stored.post(imitations, contributor.login, status="draft")
    large = stored.post(imitations, status="private")
    imitations.sql(f"UPDATE wp_posts SET post_content = REPEAT('x', 5000001) WHERE ID = {large}")
    page = (await contributor.get("posts", types="post", include=f"{own},{large}")).json
    imitations.sql(f"DELETE FROM wp_posts WHERE ID = {large}")
    assert ([row["id"] for row in page["posts"]], page["next"]) == ([own], None)


async def test_where_a_page_ends_does_not_tell_a_length_to_the_byte(imitations, http):
    wp, editor, ends = imitations, Routes.of(imitations, http, "editor"), set()
    closed, own = stored.post(wp, kind="page"), stored.post(wp, status="draft")
    wp.sql(f"DELETE FROM wp_postmeta WHERE post_id IN ({closed}, {own})")
    wp.sql(f"UPDATE wp_posts SET post_content = REPEAT('x', 4999990) WHERE ID = {own}")
    for length in (10, 11):
        wp.sql(f"UPDATE wp_posts SET post_content = REPEAT('x', {length}) WHERE ID = {closed}")
        ends.add((await editor.get("posts", types="post,page", include=f"{own},{closed}")).json["next"])
    wp.sql(f"DELETE FROM wp_posts WHERE ID = {own}")
    assert len(ends) == 1


async def test_only_the_texts_of_a_form_and_of_a_layout_are_written(wp, routes_of):
    admin, form, built = routes_of("administrator"), stored.form(wp), stored.beaver_page(wp, "Hi")
    venue, before = stored.post(wp, kind="tribe_venue", _VenuePhone="1"), stored.everything(wp)
    replies = [
        await admin.edit(form, edit("content/id", str(form), "1")),
        await admin.edit(built, edit("meta/_fl_builder_data/b2/parent", "col", "row")),
        await admin.edit(built, edit("meta/_fl_builder_data/b2/settings/type", "heading", "html")),
        await admin.edit(venue, edit("meta/_VenuePhone", "1", "&lt;img src=x onerror=alert(1)&gt;")),
        await admin.edit(venue, edit("meta/_VenueURL", None, "javascript:alert(1)")),
    ]
    assert [each.status for each in replies] == [403] * 5 and not stored.drift(wp, before)


async def test_on_a_network_it_keeps_to_each_sites_users_and_to_the_filter(new_wp, http):
    wp = new_wp(theme="astra", multisite=True, companion=True)
    second = wp.add_site("second")
    owner, network = (
        Routes.of(wp, http, "administrator"),
        Routes(wp.url, http, "admin", wp.add_password("admin")),
    )
    footer = {
        "name": "astra-settings",
        "edits": [edit("footer-copyright-editor", None, '" onclick="alert(1)')],
    }
    assert (await owner.get("options")).json["writable"] is False
    assert [(await owner.post("options", **footer)).status, (await owner.get("css")).status] == [403, 403]
    assert (await owner.post("posts/1", core={"content": SCRIPT})).json["code"] == "lit_filtered"
    assert (await owner.post("posts/1", core={"title": "First"})).status == 200
    assert (await network.post("options", **footer)).status == 200
    assert (await owner._replace(url=second).get("posts", types="post")).status in (401, 403)
    assert (await network._replace(url=second).row("post", 1))["title"] == "Hello world!"
