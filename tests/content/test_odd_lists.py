"""Searching a real WordPress that pages, caps and fails in its own ways."""

import base64
import random
from pathlib import Path

import pytest

from gateway.content import text_search
from tests.real.helpers import gaps, page, refused_update, undo, update
from tests.support.lab import PIXEL

PLUGIN = Path(__file__).parents[1] / "support" / "plugins" / "odd-lists.php"
FAILURES = ["fatal", "redirect", "die", "exit"]
_ADD = """global $wpdb; return array_map(function ($post) use ($wpdb) {
    $wpdb->insert($wpdb->posts, $post + ['post_author' => 1, 'post_status' => 'publish', 'post_title' => 'Bread',
        'post_date' => '2024-01-01 10:00:00', 'post_modified' => '2024-01-01 10:00:00']);
    return $wpdb->insert_id; }, $args[0]);"""
_EMPTY = """global $wpdb; foreach (['posts', 'postmeta', 'comments'] as $table) $wpdb->query("DELETE FROM {$wpdb->$table}");
    delete_option('odd');"""
_SET = "update_option('odd', $args[0]); delete_option('odd_lists'); add_option('odd_lists', 0);"


@pytest.fixture(scope="module")
def odd_site(new_wp):
    return new_wp(plugins=[PLUGIN])


@pytest.fixture
def wp(odd_site):
    odd_site.php(_EMPTY)
    return odd_site


@pytest.fixture
async def admin(hub_for, wp):
    return await (await hub_for(wp, timeout="5m", rate_limit="100000/minute")).connect()


def add(wp, contents, kind="post", **fields):
    return wp.php(_ADD, [{"post_type": kind, "post_content": each, **fields} for each in contents])


def behave(wp, **odd):
    wp.php(_SET, odd)


async def find(client, **arguments):
    """The ids of all matches, and the reasons given, over every page and resumed call."""
    ids, reasons, more = [], [], {}
    while True:
        part = await client.data("lit-content-find", text="rye", **arguments, **more)
        ids += [match["id"] for match in part["matches"]]
        reasons += [each["reason"] for each in gaps(part) if "Call again" not in each["reason"]]
        assert "next_page" not in part
        if "resume" not in part:
            return ids, reasons
        more = {"resume": part["resume"]}


async def listed(client, limit, **arguments):
    ids, total = [], 1
    for number in range(1, 30):
        if len(ids) < total:
            found = await client.data("lit-content-search", limit=limit, page=number, **arguments)
            ids, total = ids + [item["id"] for item in found["items"]], found["total"]
    assert len(ids) == total
    return ids


async def test_find_gives_every_match_or_names_what_it_did_not_read(admin, wp, monkeypatch):
    add(wp, ["Wheat"] * 100)
    ids = add(wp, [f"Rye, rye [fails {FAILURES[n % 4]}]" if n % 5 == 0 else "rye" for n in range(36)])
    small = ids[:]
    ids += add(wp, ["Wheat"] * 80)
    outcomes = set()
    for seed in range(30):
        pick = random.Random(seed)
        is_large = pick.random() < 0.25
        size = pick.choice([None, 30, 150] if is_large else [None, 1, 5, 7, 12, 36])
        odd = {"posts": {"posts_per_page": size} if size else {}, "trash": {}}
        if pick.random() < 0.4:
            odd["trash"] = {pick.randint(3, 5): pick.choice(ids[-40:] if is_large else small)}
        faults = {
            "broken": {each: pick.choice(FAILURES) for each in pick.sample(small, 2)},
            "closed": pick.sample(small, 3),
            "hiccup": pick.randint(1, 4),
            "posts": pick.choice(
                [
                    {"orderby": "rand"},
                    {"orderby": "title"},
                    {"offset": 1},
                    {"no_found_rows": True},
                    {"posts_per_page": -1},
                ]
            ),
        }
        chosen = pick.sample(sorted(faults), pick.choice([0, 0, 1, 1, 2]))
        if "closed" in chosen and "no_found_rows" in faults["posts"]:
            chosen.remove("closed")  # A site that neither counts nor gives a post leaves no trace of it.
        odd |= {name: odd["posts"] | faults[name] if name == "posts" else faults[name] for name in chosen}
        status = "IF(post_content = 'Wheat' AND NOT $args[0], 'trash', 'publish')".replace(
            "$args[0]", str(int(is_large))
        )
        wp.php(f'$GLOBALS["wpdb"]->query("UPDATE wp_posts SET post_status = {status}"); {_SET}', odd)
        monkeypatch.setattr(text_search, "_SHARE_OF_TIME", pick.choice([0, 0.6, 0.6]))

        found, reasons = await find(admin, types=["post"])
        missed = set(small) - set(found) - set(odd["trash"].values())
        assert not missed or reasons, (seed, odd)
        if not chosen:
            assert (missed, reasons, len(found)) == (set(), [], len(set(found))), (seed, odd)
        if chosen == ["broken"]:
            assert missed <= odd["broken"].keys() and all(str(each) in str(reasons) for each in missed), (
                seed,
                odd,
            )
        outcomes.add(bool(missed))
    assert outcomes == {True, False}


async def test_a_forced_page_size_hides_nothing_from_find_search_or_replace(admin, wp):
    ids = add(wp, ["rye"] * 13, "page")
    add(wp, ["Wheat"] * 8, "page")
    behave(wp, posts={"posts_per_page": 5})
    assert await find(admin, types=["page"]) == (ids[::-1], [])
    assert await listed(admin, 8, type="page", query="rye") == ids[::-1]
    proposed = await admin.data(
        "lit-content-replace", replace=[{"old": "rye", "new": "spelt"}], types=["page"]
    )
    assert (proposed["item_count"], proposed["warnings"]) == (13, [])


async def test_a_post_that_is_trashed_during_a_search_hides_no_other(admin, wp):
    (oldest,) = add(wp, ["rye"])
    behave(wp, trash={3: add(wp, ["Wheat"] * 100)[-1]})
    assert await find(admin, types=["post"]) == ([oldest], [])
    assert wp.post(oldest + 100)["post_status"] == "trash"


@pytest.mark.parametrize("how", ["fatal", "redirect"])
async def test_a_page_that_cannot_be_rendered_is_found_replaced_and_undone(admin, wp, how):
    ids = add(wp, ["rye", "rye", "rye", f"rye [fails {how}]"], "page")
    found = await admin.data("lit-content-find", text="rye", types=["page"])
    assert (found["total"], found["not_searched"]) == (4, [])
    read = await admin.data("lit-content-get", type="page", id=ids[-1])
    assert (read["content"], read["rev"]) == (f"rye [fails {how}]", found["matches"][0]["rev"])
    proposed = await admin.data(
        "lit-content-replace", replace=[{"old": "rye", "new": "spelt"}], types=["page"]
    )
    assert (proposed["item_count"], proposed["warnings"]) == (4, [])
    applied = await admin.data("lit-changes-apply", change=proposed["change"])
    assert (applied["state"], wp.post(ids[-1])["post_content"]) == ("applied", f"spelt [fails {how}]")
    await undo(admin, applied)
    assert wp.post(ids[-1])["post_content"] == f"rye [fails {how}]"


async def test_a_widget_whose_shortcode_fails_is_found_and_edited(hub_for, new_wp):
    wp = new_wp(theme="classic", plugins=[PLUGIN])
    wp.php("""update_option('widget_block', [2 => ['content' => '<p>rye [fails fatal]</p>'], '_multiwidget' => 1]);
        update_option('sidebars_widgets', ['sidebar-1' => ['block-2'], 'array_version' => 3]);""")
    admin = await (await hub_for(wp)).connect()
    assert await find(admin, types=["wp_widget"]) == (["block-2"], [])
    assert (await update(admin, "wp_widget", "block-2", content="<p>rye</p>"))["state"] == "applied"


async def test_pages_too_large_for_one_reply_are_read_in_parts(admin, wp, monkeypatch):
    monkeypatch.setattr("gateway.wordpress.site.MAX_REPLY", 300_000)
    ids = add(wp, ["rye " + "wheat " * 8_000] * 17, "page")
    assert await find(admin, types=["page"]) == (ids[::-1], [])
    proposed = await admin.data(
        "lit-content-replace", replace=[{"old": "rye", "new": "spelt"}], types=["page"]
    )
    assert (proposed["item_count"], proposed["warnings"]) == (17, [])


async def test_replace_never_calls_a_text_missing_that_may_stand_in_what_it_did_not_read(admin, wp):
    ids = add(wp, ["rye", "Wheat"])
    behave(wp, broken={ids[0]: "fatal"})
    result = await admin.data("lit-content-replace", replace=[{"old": "rye", "new": "spelt"}], types=["post"])
    assert result["warnings"] == [
        "“rye” is not in what was searched, but may be in the rest.",
        f"Not searched: post. {ids[0]}: The site's PHP code stopped with a fatal error.",
    ]


async def test_a_plugins_public_status_and_every_type_of_comment_are_searched(admin, wp):
    (post,) = add(wp, ["rye"], post_status="archived")
    assert await find(admin, types=["post"]) == ([post], [])
    ids = wp.php(
        """return array_map(fn ($each) => wp_insert_comment(['comment_post_ID' => $args[0], 'comment_content' => 'rye',
            'comment_type' => $each[0], 'comment_approved' => $each[1]]), $args[1]);""",
        post,
        [*[("comment", 1)] * 5, ("review", 1), ("review", 0), ("pingback", 1), ("comment", "spam")],
    )[-2::-1]
    behave(wp, cap=3)
    assert await find(admin, types=["wp_comment"]) == (ids, [])
    assert await listed(admin, 5, type="wp_comment") == ids


@pytest.mark.parametrize(("taxonomy", "cap"), [("category", None), ("category", 3), ("post_tag", 3)])
async def test_terms_come_page_by_page_and_are_found_by_name(admin, wp, taxonomy, cap):
    word = f"rye{cap}"
    code = "return array_map(fn ($name) => wp_insert_term($name, $args[0])['term_id'], $args[1]);"
    ids = wp.php(code, taxonomy, [word, *(f"{word} {number}" for number in range(11))])
    behave(wp, cap=cap)
    assert await listed(admin, 5, type=f"term:{taxonomy}", query=word) == ids[::-1]
    created = await admin.data(
        "lit-content-create", type="post", title="A", terms={taxonomy: [word, *ids[5:]]}
    )
    assert created["item_count"] == 1 and sum(map(len, created["terms"].values())) >= 8


async def test_a_new_term_is_not_deleted_once_a_draft_or_a_menu_uses_it(admin, wp):
    for use in (
        "wp_set_post_tags(wp_insert_post(['post_title' => 'Draft']), [$args[0]]);",
        """wp_update_nav_menu_item(wp_create_nav_menu('Main'), 0, ['menu-item-type' => 'taxonomy',
            'menu-item-object' => 'post_tag', 'menu-item-object-id' => $args[0], 'menu-item-status' => 'publish']);""",
    ):
        behave(wp)
        created = await admin.data("lit-content-create", type="term:post_tag", title=f"Used {len(use)}")
        wp.php(use, created["id"])
        assert "in use" in str(await admin.call("lit-content-undo", change=created["change"]))
        assert wp.php("return term_exists($args[0]);", created["id"])
    await undo(admin, unused := await admin.data("lit-content-create", type="term:post_tag", title="Unused"))
    assert not wp.php("return term_exists($args[0]);", unused["id"])


async def test_files_and_pages_are_found_by_address_and_alt_text_under_a_cap(admin, wp):
    files = add(
        wp, [""] * 12, "attachment", post_status="inherit", post_mime_type="image/png", post_title="loaf"
    )
    wp.php("foreach ($args[0] as $n => $id) add_post_meta($id, '_wp_attached_file', \"$n/loaf.png\");", files)
    behave(wp, posts={"posts_per_page": 5})
    assert await listed(admin, 8, type="attachment", without_alt=True) == files[::-1]
    assert await listed(admin, 8, type="attachment") == files[::-1]
    for index in (0, -1):
        url = f"/wp-content/uploads/{index % 12}/loaf.png"
        assert (await admin.data("lit-content-get", url=url))["id"] == files[index]


async def test_edited_templates_that_a_cap_cuts_off_are_read_or_named(admin, wp):
    add(wp, ["Wheat"] * 4, "page")
    for name in ("404", "archive", "search"):
        template = (await admin.data("lit-content-search", type="wp_template", limit=100))["items"]
        chosen = next(each["id"] for each in template if each["id"].endswith(f"//{name}"))
        await update(
            admin, "wp_template", chosen, content="<!-- wp:paragraph --><p>rye</p><!-- /wp:paragraph -->"
        )
    assert (await find(admin, types=["wp_template"]))[1] == []
    behave(wp, posts={"posts_per_page": 2})
    found, reasons = await find(admin, types=["wp_template"])
    assert len(found) == 3 and "caps its lists" in reasons[0]


async def test_a_role_that_may_not_edit_private_posts_gets_a_true_total(hub_for, wp):
    rights = ["read", "edit_posts", "edit_others_posts", "edit_published_posts"]
    wp.php("add_role('corrector', 'Corrector', array_fill_keys($args[0], true));", rights)
    public = add(wp, ["rye"] * 3)
    add(wp, ["rye"] * 4, post_status="private")
    client = await (await hub_for(wp, allowed_roles=["corrector"])).connect(user=wp.add_user("corrector"))
    assert await listed(client, 2, type="post") == public[::-1]
    found, reasons = await find(client, types=["post"])
    assert found == public[::-1] and "did not give 4" in reasons[0]


async def test_a_page_in_latin_1_is_read_in_that_charset(admin, wp):
    page_id = page(wp, content="<p>Open</p>", post_name="hours")
    behave(wp, latin=True)
    edit = await update(admin, "page", page_id, content="<p>Brötchen für zwölf Gäste kosten 5 €</p>")
    assert edit["warnings"] == []
    assert (
        "Brötchen für zwölf Gäste kosten 5 €" in (await admin.data("lit-content-view", url="/hours/"))["text"]
    )


async def test_a_type_that_is_left_out_is_given_its_true_reason(hub_for, wp, monkeypatch):
    monkeypatch.setattr("gateway.content.post_types._MOST_TYPES", 4)
    admin = await (await hub_for(wp)).connect()
    left_out = (await admin.data("lit-content-find", text="rye"))["not_searched"]
    assert {
        "type": "recipe",
        "reason": "The gateway does not support it: it takes a site's first 4 types.",
    } in left_out
    for name in ("recipe", "wp_font_face", "shop_coupon"):
        assert (
            "The gateway does not support" in (await admin.error("lit-content-search", type=name))["message"]
        )
    author = await (await hub_for(wp, allowed_roles=["author"])).connect(user=wp.add_user("author"))
    assert (await author.error("lit-content-search", type="page"))[
        "message"
    ] == "page: This account may not edit it."


async def test_an_upload_stays_while_a_post_of_a_short_list_cannot_be_read(admin, wp):
    file = await admin.data(
        "lit-media-upload", filename="a.png", alt="", data=base64.b64encode(PIXEL).decode()
    )
    user, _ = add(wp, [f'<img class="wp-image-{file["id"]}">', "Wheat"])
    behave(wp, broken={user: "fatal"})
    refusal = await admin.error("lit-content-undo", change=file["change"])
    assert "failed to give" in refusal["message"] and wp.post(file["id"])


async def test_a_page_keeps_its_address_while_the_site_withholds_one_below_it(admin, wp):
    parent = page(wp, post_name="shop")
    for _ in range(2):
        page(wp, post_parent=parent)
    behave(wp, posts={"offset": 1})
    refusal = await refused_update(admin, "page", parent, slug="store")
    assert "Not all of the items below" in refusal["message"] and wp.post(parent)["post_name"] == "shop"
