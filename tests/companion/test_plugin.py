"""The plugin by itself: exact and conditional writes, and what it does to a site."""

import asyncio
import random
import zipfile

import pytest

from tests.companion import stored
from tests.companion.routes import Routes, edit, sha
from tests.support.client import fetch
from tests.support.commands import lit_gateway
from tests.support.net import until

PIECES = [
    '"',
    "'",
    "\\",
    "\\\\",
    '\\"',
    "\\u00e9",
    "\\n",
    "\n",
    "/",
    "🥖",
    "𝔅",
    "é",
    "<b>",
    "&amp;",
    "%s",
    "$1",
    ";}",
    " ",
    "0",
]
NAMES = ["a", "Ä b", "0", "7", "07", 'q"', "b\\", "🥖", "x.y"]
# Serializes JSON. An object that has the key "object" becomes one, and any other an array.
_AS_PHP = """$made = function ($node) use (&$made) {
        return is_array($node) ? (isset($node['object']) ? (object) array_map($made, $node) : array_map($made, $node)) : $node;
    };
    return array_map(fn ($tree) => [serialize($made($tree)), json_encode($made($tree), JSON_UNESCAPED_SLASHES)], $args);"""


def _text(dice):
    return "".join(dice.choices(PIECES, k=dice.randrange(6)))


def _tree(dice, depth=0):
    if depth > 2 or (depth and dice.random() < 0.4):
        return dice.choice([_text(dice)] * 4 + [dice.randrange(-9, 9), True, None, 1.5, [], {"object": 1}])
    if depth and dice.random() < 0.3:
        return [_tree(dice, depth + 1) for _ in range(3)]
    children = {name: _tree(dice, depth + 1) for name in dice.sample(NAMES, 3)} | {"text": _text(dice)}
    return children | ({"object": 1} if dice.random() < 0.5 else {})


def _texts(node, path=()):
    if isinstance(node, str):
        yield path, node
    elif isinstance(node, dict | list):
        for name, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from _texts(child, (*path, name))


def _with(node, path, text):
    if not path:
        return text
    copy = node.copy()
    copy[path[0]] = _with(node[path[0]], path[1:], text)
    return copy


async def test_an_edit_changes_only_its_leaf_and_its_reverse_restores_the_bytes(imitations, http):
    wp, dice, cases = imitations, random.Random(28), []
    for _ in range(25):
        tree = _tree(dice)
        path, old = dice.choice(list(_texts(tree)))
        cases.append((tree, [str(each) for each in path], old, new := _text(dice), _with(tree, path, new)))
    spelled = wp.php(_AS_PHP, *(tree for case in cases for tree in (case[0], case[4])))
    admin, post, table = (
        Routes.of(wp, http, "administrator"),
        stored.post(wp, _shop_details=""),
        stored.table(wp, [["Rye"]])[0],
    )
    places = [
        ("options", "option_value", "option_name = 'shop_details'"),
        ("postmeta", "meta_value", f"post_id = {post} AND meta_key = '_shop_details'"),
        ("posts", "post_content", f"ID = {table}"),
    ]
    stored.set_option_bytes(wp, "shop_details", "")

    async def write(path, old, new):
        replies = [
            await admin.post("options", name="shop_details", edits=[{"path": path, "from": old, "to": new}]),
            await admin.edit(post, {"path": ["meta", "_shop_details", *path], "from": old, "to": new}),
            await admin.edit(table, {"path": ["content", *path], "from": old, "to": new}),
        ]
        assert [each.status for each in replies] == [200] * 3, (
            path,
            old,
            new,
            [each.text for each in replies],
        )
        held = wp.sql(
            ";".join(f"SELECT HEX({column}) FROM wp_{name} WHERE {row}" for name, column, row in places)
        )
        return [bytes.fromhex(each).decode() for each in held]

    for (_, path, old, new, _), before, after in zip(cases, spelled[::2], spelled[1::2], strict=True):
        updates = zip(places, (before[0], *before), strict=True)
        wp.sql(
            ";".join(
                f"UPDATE wp_{t} SET {c} = X'{text.encode().hex()}' WHERE {row}"
                for (t, c, row), text in updates
            )
        )
        assert await write(path, old, new) == [after[0], *after]
        assert await write(path, new, old) == [before[0], *before]
    wp.php(
        "delete_option('shop_details'); wp_delete_post($args[0], true); wp_delete_post($args[1], true);",
        post,
        table,
    )


@pytest.mark.parametrize(
    "odd",
    [
        'O:7:"Sleeper":0:{}',
        'O:+7:"Sleeper":0:{}',
        'C:11:"ArrayObject":21:{x:i:0;a:0:{};m:a:0:{}}',
        "R:2;",
        "d:0.1000000000000000055511151231257827;",
        's:9:"cut";',
    ],
)
async def test_a_value_that_would_not_come_back_is_refused_and_nothing_is_woken(imitations, http, odd):
    wp, admin = imitations, Routes.of(imitations, http, "administrator")
    value, post = f'a:2:{{s:5:"phone";s:1:"1";s:3:"odd";{odd}}}', stored.post(wp, _shop_details="")
    stored.set_option_bytes(wp, "shop_details", value)
    wp.sql(
        f"UPDATE wp_postmeta SET meta_value = '{value}' WHERE post_id = {post} AND meta_key = '_shop_details'"
    )
    assert (await admin.get("options")).json["options"][-1] == {"name": "shop_details", "unreadable": True}
    assert (await admin.row("post", post, view="search"))["unreadable"] == ["_shop_details"]
    replies = [
        await admin.post("options", name="shop_details", edits=[edit("phone", "1", "2")]),
        await admin.edit(post, edit("meta/_shop_details/phone", "1", "2")),
    ]
    assert [each.json["code"] for each in replies] == ["lit_unreadable"] * 2
    assert wp.sql("SELECT option_value FROM wp_options WHERE option_name = 'shop_details'") == [value]
    assert not (wp.root / "wp-content" / "woken").exists()
    wp.sql(
        f"DELETE FROM wp_options WHERE option_name = 'shop_details'; DELETE FROM wp_postmeta WHERE post_id = {post}"
    )


async def test_json_in_another_spelling_and_a_serialized_text_are_refused(wp, routes_of):
    admin, (table, _), post = (
        routes_of("administrator"),
        stored.table(wp, [["Rye"]]),
        stored.post(wp, **stored.acf(hotline="1")),
    )
    stored.set_content(wp, table, '[ ["Rye"] ]')
    assert (await admin.edit(table, edit("content/0/0", "Rye", "Spelt"))).json["code"] == "lit_unreadable"
    assert (await admin.edit(post, edit("meta/hotline", "1", 'O:7:"Sleeper":0:{}'))).status == 403
    wp.php("wp_delete_post($args[0], true);", table)


async def test_a_text_that_would_close_its_value_to_undo_is_refused(wp, routes_of):
    admin, built, before = routes_of("administrator"), stored.beaver_page(wp, "Hi"), stored.everything(wp)
    replies = [
        await admin.edit(
            built, edit("meta/_fl_builder_data/b2/settings/heading", "Welcome", "Rooms A:1;C:2")
        ),
        await admin.post("options", name="astra-settings", edits=[edit("new", None, "Rooms A:1;C:2")]),
    ]
    assert [each.json["code"] for each in replies] == ["lit_unreadable"] * 2 and not stored.drift(wp, before)


async def test_an_edit_of_meta_counts_as_a_save_and_one_that_fails_is_an_error(imitations, http):
    wp, editor = imitations, Routes.of(imitations, http, "editor")
    post = stored.post(wp, **stored.acf(hotline="1"))
    wp.sql(f"UPDATE wp_posts SET post_modified = '2020-01-01' WHERE ID = {post}")
    assert (await editor.edit(post, edit("meta/hotline", "1", "2"))).json["post"]["modified"] > "2021"
    wp.sql("ALTER TABLE wp_postmeta ADD CONSTRAINT no_three CHECK (meta_value <> 'three')")
    reply = await editor.edit(post, edit("meta/hotline", "2", "three"))
    wp.sql("ALTER TABLE wp_postmeta DROP CONSTRAINT no_three")
    assert reply.json["code"] == "db_update_error"


async def test_a_write_that_a_plugin_drops_is_an_error_and_no_option_is_made(wp, routes_of, option):
    admin, post = routes_of("administrator"), stored.post(wp, **stored.acf(hotline="1"))
    wp.php("delete_option('shop_details');")
    reply = await admin.post("options", name="shop_details", edits=[edit("phone", None, "1")])
    assert reply.json["code"] == "lit_invalid" and wp.php("return get_option('shop_details');") is False
    option("shop_details", "1")
    replies = [
        await admin.edit(post, edit("meta/hotline", "1", "vetoed")),
        await admin.post("options", name="shop_details", edits=[edit("", "1", "vetoed")]),
    ]
    assert [each.json["code"] for each in replies] == ["db_update_error"] * 2


async def test_an_edit_keeps_what_another_writer_stores_in_the_same_value_meanwhile(imitations, http):
    wp, editor = imitations, Routes.of(imitations, http, "editor")
    post = stored.post(wp, _shop_details={"phone": "1", "fax": "1"})
    row = f"post_id = {post} AND meta_key = '_shop_details'"
    slow = f"""BEGIN; UPDATE wp_postmeta SET meta_value = REPLACE(meta_value, '"fax";s:1:"1"', '"fax";s:1:"2"')
        WHERE {row}; DO SLEEP(2); COMMIT"""
    other = asyncio.create_task(asyncio.to_thread(wp.sql, slow))
    await until(lambda: other.done() or "DO SLEEP(2)" in "".join(wp.sql("SHOW PROCESSLIST")))
    assert (await editor.edit(post, edit("meta/_shop_details/phone", "1", "2"))).status == 200
    await other
    held = wp.php("return get_post_meta($args[0], '_shop_details', true);", post)
    assert held == {"phone": "2", "fax": "2"}


async def test_a_condition_is_exact_and_all_are_checked_before_the_first_write(wp, routes_of):
    post, editor = stored.post(wp, content="Old", **stored.acf(hotline="Rye", inbox="")), routes_of("editor")
    before, good = stored.everything(wp), edit("meta/inbox", "", "a@bakery.example")
    for old in ("rye", "Rye ", "", None):
        reply = await editor.post(
            f"posts/{post}", core={"title": "New"}, edits=[good, edit("meta/hotline", old, "x")]
        )
        assert reply.json["code"] == "lit_changed"
    assert (await editor.post(f"posts/{post}", edits=[good], **{"if": {"content": sha("old")}})).status == 409
    assert (await editor.post(f"posts/{post}", edits=[good], core={"status": "nonsense"})).status == 400
    assert (await editor.edit(post, edit("meta/inbox", "", "no address"))).status == 400
    assert not stored.drift(wp, before)


async def test_of_three_simultaneous_writers_one_wins(wp, routes_of):
    post, editor = stored.post(wp, content="Old", slow=1), routes_of("editor")
    writes = (
        editor.post(f"posts/{post}", core={"content": each}, **{"if": {"content": sha("Old")}})
        for each in "abc"
    )
    replies = await asyncio.gather(*writes)
    assert sorted(each.status for each in replies) == [200, 409, 409]
    assert [each.json["post"]["content"] for each in replies if each.status == 200] == [
        wp.post(post)["post_content"]
    ]


async def test_pages_are_bounded_by_their_bytes_and_give_each_post_once(imitations, http):
    code = "return array_map(fn () => wp_insert_post(['post_type' => 'wp_block', 'post_content' => str_repeat('Rye ', 500000)]), range(1, 5));"
    made, editor, pages, cursor = imitations.php(code), Routes.of(imitations, http, "editor"), [], {}
    while cursor is not None:
        page = (await editor.get("posts", types="wp_block", **cursor)).json
        pages.append([row["id"] for row in page["posts"]])
        cursor = page["next"] and {"before": page["next"]}
    imitations.sql("DELETE FROM wp_posts WHERE post_type = 'wp_block'")
    assert pages == [made[4:2:-1], made[2:0:-1], made[:1]]


async def test_the_zip_works_as_an_ordinary_and_a_must_use_plugin_and_leaves_nothing(new_wp, http, tmp_path):
    wp = new_wp(theme="classic", companion=False)
    content, admin = wp.root / "wp-content", Routes.of(wp, http, "administrator")
    archive = tmp_path / "lit-companion.zip"
    assert (await lit_gateway("companion", archive)).status == 0
    counter = "<?php add_action('shutdown', fn () => isset($_GET['count']) && print('<!-- ' . get_num_queries() . ' -->'));"
    (content / "mu-plugins" / "counter.php").write_text(counter)

    async def queries():
        return [(await fetch(http, "GET", f"{wp.url}/?count")).text.rpartition("<!-- ")[2] for _ in range(2)][
            1
        ]

    def names():
        keys = "SELECT option_name FROM wp_options WHERE option_name NOT LIKE '%transient%'; SHOW TABLES"
        return {*wp.sql(keys), *wp.sql("SELECT meta_key FROM wp_usermeta"), *map(str, content.rglob("*"))}

    without, before = await queries(), names()
    manage = """wp_set_current_user(1); require_once ABSPATH . 'wp-admin/includes/admin.php';
        require_once ABSPATH . 'wp-admin/includes/class-wp-upgrader.php'; $file = 'lit-companion/lit-companion.php';"""
    install = "(new Plugin_Upgrader(new Automatic_Upgrader_Skin()))->install($args[0]); activate_plugin($file); return get_plugins()[$file];"
    header = wp.php(manage + install, str(archive), prelude="define('FS_METHOD', 'direct');")
    assert header["UpdateURI"] == "false" and (await admin.get("status")).json["version"] == header["Version"]
    assert (await admin.post("posts/1", core={"title": "First"})).status == 200
    assert await queries() == without
    assert wp.php(
        manage + "deactivate_plugins($file); return delete_plugins([$file]);",
        prelude="define('FS_METHOD', 'direct');",
    )
    assert names() - before <= {str(content / "upgrade")} and (await admin.get("status")).status == 404

    zipfile.ZipFile(archive).extractall(tmp_path)
    for each in (tmp_path / "lit-companion").iterdir():
        each.rename(content / "mu-plugins" / each.name)
    assert (await admin.get("status")).status == 200 and await queries() == without
    wp.switch_companion(True)
    assert (await admin.get("status")).status == 200
