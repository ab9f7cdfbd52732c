"""Find and replace over a whole site, judged by its public pages."""

import html
import json
import re
import secrets

import pytest

from gateway.content import text_search
from tests.real.helpers import gaps

OLD, NEW = "030 1234567", "040 7654321"
PAIR = [{"old": OLD, "new": NEW}]
IN_BOTH = """
update_option('blogdescription', 'Orders: 030 1234567');
$pattern = wp_insert_post(['post_type' => 'wp_block', 'post_status' => 'publish', 'post_title' => 'Hotline',
    'post_content' => '<!-- wp:paragraph --><p>Hotline 030 123<strong>4567</strong></p><!-- /wp:paragraph -->']);
wp_insert_post(['post_type' => 'page', 'post_status' => 'publish', 'post_name' => 'contact',
    'post_title' => "Dial 030\\u{a0}1234567",
    'post_content' => '<!-- wp:paragraph --><p><a href="tel:+49301234567">030&nbsp;123&nbsp;45&nbsp;67</a></p>'
        . '<!-- /wp:paragraph --><!-- wp:block {"ref":' . $pattern . '} /-->']);
"""
IN_CLASSIC = """
$menu = wp_create_nav_menu('Main');
wp_update_nav_menu_item($menu, 0, ['menu-item-title' => 'Call 030 1234567', 'menu-item-url' => '/contact/',
    'menu-item-status' => 'publish']);
set_theme_mod('nav_menu_locations', ['primary' => $menu]);
update_option('widget_text', [2 => ['title' => 'Shop', 'text' => 'Shop 030 1234567', 'filter' => true,
    'visual' => true], '_multiwidget' => 1]);
update_option('sidebars_widgets', ['sidebar-1' => ['text-2'], 'array_version' => 3]);
"""
IN_BLOCKS = """
wp_insert_post(['post_type' => 'wp_navigation', 'post_status' => 'publish', 'post_title' => 'Main',
    'post_content' => '<!-- wp:navigation-link {"label":"Call 030 1234567","url":"/contact/"} /-->']);
switch_theme('blocks');
"""
BLOCK_THEME = {
    "style.css": "/* Theme Name: Blocks */",
    "templates/index.html": "<!-- wp:site-tagline /--><!-- wp:navigation /--><!-- wp:post-title /-->"
    '<!-- wp:post-content /--><!-- wp:template-part {"slug":"footer"} /-->',
    "parts/footer.html": "<!-- wp:paragraph --><p>Footer 030 1234567</p><!-- /wp:paragraph -->",
}


def site_with_the_number(new_wp, theme):
    site = new_wp(theme="classic")
    if theme == "blocks":
        for name, content in BLOCK_THEME.items():
            path = site.root / "wp-content/themes/blocks" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content)
    site.php(f"kses_remove_filters(); {IN_BOTH} {IN_BLOCKS if theme == 'blocks' else IN_CLASSIC}")
    return site


async def body_of(hub, url):
    async with hub.http.get(url) as response:
        return re.sub(r"(?s)<(script|style)\b.*?</\1>", "", (await response.text()).partition("<body")[2])


def times(number, body):
    return re.sub(r"\s", "", html.unescape(re.sub("<[^>]*>", "", body))).count(number.replace(" ", ""))


@pytest.mark.parametrize(
    ("theme", "own_places"),
    [("classic", {"nav_menu", "wp_widget"}), ("blocks", {"wp_navigation", "wp_template_part"})],
)
async def test_a_number_is_replaced_everywhere_in_one_change_and_one_undo(hub_for, new_wp, theme, own_places):
    site = site_with_the_number(new_wp, theme)
    hub = await hub_for(site)
    admin, url = await hub.connect(), f"{site.url}/contact/"
    before = await body_of(hub, url)
    assert times(OLD, before) == 6

    found = await admin.data("lit-content-find", text=OLD)
    assert {match["type"] for match in found["matches"]} == {"page", "wp_block", "wp_settings", *own_places}
    assert (found["total"], gaps(found), found["elsewhere"]) == (6, [], [])
    assert [match["same_digits"] for match in found["matches"] if "same_digits" in match] == [
        ["tel:+49301234567"]
    ]
    assert "tel:+49301234567" in str((await admin.data("lit-content-replace", replace=PAIR))["warnings"])

    link = {"old": "tel:+49301234567", "new": "tel:+49407654321"}
    proposed = await admin.data("lit-content-replace", replace=[*PAIR, link])
    assert (proposed["state"], await body_of(hub, url)) == ("proposed", before)
    applied = await admin.data("lit-changes-apply", change=proposed["change"])
    after = await body_of(hub, url)
    assert (applied["state"], times(OLD, after), times(NEW, after)) == ("applied", 0, 6)
    assert f'href="{link["new"]}"' in after
    assert not [each for each in applied["warnings"] if "Not " in each]
    assert applied["visitors"]["state"] == "seen"

    await admin.data("lit-content-undo", change=proposed["change"])
    assert await body_of(hub, url) == before
    assert site.php("return get_posts(['post_type' => 'wp_template_part']);") == []


async def test_an_editor_replaces_what_the_role_may_and_learns_of_the_rest(hub_for, new_wp):
    site = site_with_the_number(new_wp, "blocks")
    hub = await hub_for(site, allowed_roles=["editor", "author"])
    editor = await hub.connect(user=site.add_user("editor"))
    proposed = await editor.data("lit-content-replace", replace=PAIR)
    assert {item["type"] for item in proposed["items"]} == {"page", "wp_block"}
    assert {"wp_settings", "wp_navigation"} <= {each["type"] for each in proposed["not_searched"]}
    assert "wp_template_part" in str(proposed["warnings"])
    author = await hub.connect(user=site.add_user("author"))
    found = await author.data("lit-content-find", text=OLD)
    assert {"page", "post"} <= {each["type"] for each in found["not_searched"]}
    assert "page" not in {match["type"] for match in found["matches"]}


@pytest.fixture
def word(wp):
    return f"rye{secrets.token_hex(4)}x"


@pytest.mark.parametrize(
    ("denied", "barred"),
    [("lit/content-get", {"find", "replace", "view"}), ("lit/content-update", {"replace"})],
)
async def test_an_old_deny_rule_bars_the_new_tools(hub_for, wp, word, denied, barred):
    wp.save_post(post_title=word)
    admin = await (await hub_for(wp, abilities={"deny": [denied]})).connect()
    calls = {
        "find": {"text": word},
        "replace": {"replace": [{"old": word, "new": "a"}]},
        "view": {"url": "/"},
    }
    results = {name: await admin.call(f"lit-content-{name}", **given) for name, given in calls.items()}
    assert {name for name, result in results.items() if result["isError"]} == barred
    assert all("lit_forbidden" in str(results[name]) for name in barred)


async def test_items_narrow_a_replace_and_a_miss_is_said(hub, wp, word):
    admin = await hub.connect()
    chosen, _ = (wp.save_post(post_title="Bread", post_content=f"<p>{word}</p>") for _ in range(2))
    pairs = [{"old": word, "new": "wheat"}, {"old": f"no {word}", "new": "a"}]
    proposed = await admin.data("lit-content-replace", replace=pairs, items=[{"type": "post", "id": chosen}])
    assert [(item["id"], item["diff"].count("{+wheat+}")) for item in proposed["items"]] == [(chosen, 1)]
    assert proposed["warnings"] == [f"“no {word}” was not found."]
    assert (await admin.data("lit-content-replace", replace=pairs[1:]))["change"] is None
    assert await admin.code("lit-content-find", text="\u00a0") == "lit_validation_failed"


async def test_footnotes_stay_json(hub, wp, word):
    notes = json.dumps([{"id": "a", "content": f"See <b>{word}</b>"}])
    post_id = wp.save_post(post_title="Bread", meta_input={"footnotes": notes})
    admin = await hub.connect()
    proposed = await admin.data(
        "lit-content-replace", replace=[{"old": word, "new": 'a "b"'}], types=["post"]
    )
    await admin.data("lit-changes-apply", change=proposed["change"])
    stored = wp.php("return get_post_meta($args[0], 'footnotes', true);", post_id)
    assert json.loads(stored) == [{"id": "a", "content": 'See <b>a "b"</b>'}]


async def test_a_plugins_widget_is_never_passed_over_in_silence(hub_for, new_wp, tmp_path):
    plugin = tmp_path / "widgets.php"
    plugin.write_text("""<?php
        class Phone extends WP_Widget { function widget($args, $instance) { echo $instance['phone']; } }
        add_action('widgets_init', function () {
            register_widget(new Phone('open', 'Open', ['show_instance_in_rest' => true]));
            register_widget(new Phone('closed', 'Closed'));
        });""")
    site = new_wp(theme="classic", plugins=[plugin])
    site.php("""update_option('sidebars_widgets', ['sidebar-1' => ['open-2', 'closed-2'], 'array_version' => 3]);
        foreach (['open', 'closed'] as $name) {
            update_option("widget_$name", [2 => ['phone' => '030 1234567'], '_multiwidget' => 1]);
        }""")
    result = await (await (await hub_for(site)).connect()).data("lit-content-replace", replace=PAIR)
    assert "closed-2" in str(result["not_searched"])
    assert "Not replaced in the fields.phone of wp_widget open-2" in str(result["warnings"])


async def test_a_large_site_takes_few_requests_and_can_be_searched_in_parts(hub_for, new_wp, monkeypatch):
    site = new_wp(theme="classic")
    site.php("""$GLOBALS['wpdb']->query("INSERT INTO wp_posts (post_author, post_title, post_name, post_content,
        post_excerpt, to_ping, pinged, post_content_filtered, post_date, post_date_gmt)
        SELECT 1, seq, CONCAT('p', seq), IF(seq % 40, 'Bread', '030 1234567'), '', '', '', '', NOW(), NOW()
        FROM seq_1_to_2000");""")
    admin = await (await hub_for(site, timeout="5m")).connect()
    seen = site.requests_seen()
    first = await admin.data("lit-content-find", text=OLD)
    assert (first["total"], gaps(first)) == (50, []) and site.requests_seen() - seen <= 60
    second = await admin.data("lit-content-find", text=OLD, page=first["next_page"], types=["post"])
    everything = [match["id"] for match in first["matches"] + second["matches"]]
    assert len(set(everything)) == 50
    last = second["matches"][-1]
    assert last["rev"] == (await admin.data("lit-content-get", type="post", id=last["id"]))["rev"]
    proposed = await admin.data("lit-content-replace", replace=PAIR, types=["post"])
    assert (proposed["item_count"], proposed["warnings"]) == (50, [])

    monkeypatch.setattr(text_search, "_SHARE_OF_TIME", 0)
    in_parts, more = [], {}
    while True:
        part = await admin.data("lit-content-find", text=OLD, types=["post"], **more)
        in_parts += [match["id"] for match in part["matches"]]
        if "resume" not in part:
            break
        assert part["not_searched"][0]["type"] == "post"
        more = {"resume": part["resume"]}
    assert more and in_parts == everything
