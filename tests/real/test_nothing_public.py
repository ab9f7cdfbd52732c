"""Below `full`, and without approval, no call changes anything that a visitor can fetch."""

import base64
import random
import re
from collections import Counter
from pathlib import Path

import pytest

from tests.real.helpers import address, page, update
from tests.support.lab import PIXEL

ABILITIES = Path(__file__).parents[1] / "support" / "plugins" / "abilities.php"
TRAPS = [ABILITIES.parent / "traps" / f"{name}.php" for name in ("acf", "elementor")]
LAYOUT = '[{"id":"a","elType":"widget","widgetType":"heading","settings":{"title":"Open"},"elements":[]}]'
PNG = base64.b64encode(PIXEL).decode()
_LISTS = ("posts", "pages", "media", "comments", "categories", "tags", "search", "recipes")


def furnish(wp):
    wp.php("$GLOBALS['wp_rewrite']->set_permalink_structure('/%postname%/'); flush_rewrite_rules();")
    live, post = page(wp, "Hours", "<p>Open daily</p>"), page(wp, "News", "<p>Open soon</p>", kind="post")
    listed, parent, draft = (page(wp, name, "<p>Open</p>", "draft") for name in ("Listed", "Parent", "Draft"))
    child = page(wp, "Child", post_parent=parent)
    twin = page(wp, "Twin", "<p>Open</p>", "draft", post_name="hours", post_parent=draft)
    top = page(wp, "Top", status="draft", post_name="top")
    middle = page(wp, "Middle", status="draft", post_name="middle", post_parent=top)
    grandchild = page(wp, "Grandchild", post_parent=middle)
    layout = {"_elementor_edit_mode": "builder", "_elementor_data": LAYOUT}
    built = [page(wp, "Built", status=status, meta_input=layout) for status in ("publish", "draft")]
    recipes = [
        page(wp, "Rye", status=status, kind="recipe", meta_input={"owner": "Mill"})
        for status in ("draft", "draft", "publish")
    ]
    wp.php("update_post_meta($args[2], 'related', [$args[1]]);", *recipes)
    # This theme shows the titles of related items.
    related = """<?php add_filter('the_content', fn ($text) => $text . implode(
        array_map('get_the_title', get_post_meta(get_the_ID(), 'related', true) ?: [])));"""
    (wp.root / "wp-content" / "mu-plugins" / "related.php").write_text(related)
    menu = wp.php(
        """$menu = wp_create_nav_menu('Main'); set_theme_mod('nav_menu_locations', ['primary' => $menu]);
        wp_update_nav_menu_item($menu, 0, ['menu-item-type' => 'post_type', 'menu-item-object' => 'page',
            'menu-item-object-id' => $args[0], 'menu-item-status' => 'publish']);
        update_option('widget_text', [2 => ['title' => 'Open', 'text' => 'Open'], '_multiwidget' => 1]);
        update_option('sidebars_widgets', ['sidebar-1' => ['text-2'], 'array_version' => 3]); return $menu;""",
        listed,
    )
    posts = [
        post,
        *(page(wp, "Unfinished", "<p>Open</p>", status, "post") for status in ("draft", "pending")),
    ]
    shown = "<?php add_filter('option_blogdescription', fn () => get_option('shop_hours', 'Unset'));"
    (wp.root / "wp-content" / "mu-plugins" / "hours.php").write_text(shown)
    return menu, [live, listed, parent, draft, child, twin, top, grandchild, *built], posts, recipes


async def everything_visible(hub, wp, ids):
    paths = ["", "feed/", "hours/", "news/", "?s=Open", *(f"?p={each}" for each in ids)]
    # These are read first, as a visit would generate a missing file anew.
    seen = {"files": {path: path.read_bytes() for path in (wp.root / "wp-content").glob("uploads/**/*.*")}}
    for path in [*paths, *(f"wp-json/wp/v2/{name}?per_page=100" for name in _LISTS)]:
        async with hub.http.get(f"{wp.url}/{path}") as response:
            seen[path] = (response.status, str(response.url), await response.read())
    return seen


@pytest.mark.parametrize(("level", "seed"), [("drafts", 1), ("review", 2)])
async def test_no_call_changes_what_a_visitor_can_fetch(hub_for, new_wp, level, seed, monkeypatch):
    monkeypatch.setattr("gateway.changes.waiting.MOST_PER_USER", 1000)
    wp, dice = new_wp(theme="classic", plugins=[ABILITIES, *TRAPS]), random.Random(seed)
    menu, pages, posts, recipes = furnish(wp)
    hub = await hub_for(wp, notes=True, rate_limit="100000/minute")
    full, client = await hub.connect(), await hub.connect(access=level)
    file = await full.data("lit-media-upload", filename="a.png", alt="", data=PNG)
    changes = [(await update(full, "page", pages[0], excerpt="Earlier"))["change"], file["change"]]
    changes.append((await update(full, "post", posts[0], title="Proposed", propose=True))["change"])
    own = [*(("page", each) for each in pages), *(("post", each) for each in posts)]
    others = [("wp_widget", "text-2"), ("wp_settings", "site"), ("wp_comment", 1), ("term:category", 1)]
    others.append(("attachment", file["id"]))

    def values(item_type):
        word = f"w{dice.randrange(10**6)}"
        choices = [{"title": word}, {"content": f"<p>{word}</p>"}]
        if item_type in ("page", "post"):
            choices += [
                {"slug": dice.choice([word, "hours", "news"])},
                {"content": f"<script>{word}</script>"},
            ]
            choices += [{"featured_media": file["id"]}, {"date": "2020-02-02 10:00"}]
            choices += (
                [{"parent": 0}]
                if item_type == "page"
                else [{"terms": {"tags": [word]}}, {"terms": {"categories": [1]}}]
            )
        return dice.choice(choices) | {"propose": dice.random() < 0.2}

    async def edit():
        where = await address(full, *dice.choice(own * 2 + others))
        return where | values(where["type"])

    async def create():
        item_type = dice.choice(["page", "post", "term:post_tag", "wp_comment"])
        return {"type": item_type} | (
            {"parent": 1, "content": "Yes"} if "comment" in item_type else {"title": "N"} | values(item_type)
        )

    async def status():
        wanted = dice.choice(["draft", "pending", "publish", "private", "trash", "spam"])
        return await address(full, *dice.choice([*own, ("wp_comment", 1)])) | {"status": wanted}

    async def menus():
        return await address(full, "nav_menu", menu) | {"items": [{"label": "New", "url": "/new"}]}

    async def steps():
        publish = {"type": "page", "id": {"$step": 0}, "status": "publish"}
        new = [("lit-content-create", {"type": "page", "title": "N"}), ("lit-content-set-status", publish)]
        chosen = [*new[: dice.randint(1, 2)], ("lit-content-update", await edit())]
        return {"steps": [{"tool": tool, "arguments": arguments} for tool, arguments in chosen]}

    makers = {
        "lit-changes-propose": steps,
        "lit-content-update": edit,
        "lit-content-create": create,
        "lit-content-set-status": status,
        "lit-menus-update": menus,
    }
    plain = {
        "lit-content-replace": lambda: {"replace": [{"old": "Open", "new": "Shut"}]},
        "lit-changes-apply": lambda: {"change": dice.choice(changes[-3:])},
        "lit-changes-cancel": lambda: {"change": dice.choice(changes)},
        "lit-content-undo": lambda: {"change": dice.choice(changes)},
        "lit-media-upload": lambda: {"filename": "b.png", "alt": "", "data": PNG},
        "lit-cache-clear": dict,
        "lit-notes-create": lambda: {"title": "Note", "content": "Text"},
        "lit-notes-delete": lambda: {"id": 1},
        "mcp-adapter-execute-ability": lambda: {
            "ability_name": "shop/set-hours",
            "parameters": {"text": "Shut"},
        },
    }
    listed = (await full.result("tools/list"))["tools"]
    writing = {
        each["name"]
        for each in listed
        if re.match("lit-|mcp-", each["name"]) and not each["annotations"]["readOnlyHint"]
    }
    assert writing == makers.keys() | plain.keys()

    ids = [*pages, *posts, *recipes, file["id"]]
    await everything_visible(hub, wp, ids)  # That generates the builder's files.
    before, outcomes = await everything_visible(hub, wp, ids), Counter()
    # Each of these drafts is tied to something live in a way that chance seldom hits.
    for item_type, item_id, change in [
        ("page", pages[6], {"slug": "moved"}),
        ("page", pages[-1], {"replace": [{"old": "Open", "new": "Shut"}]}),
        ("recipe", recipes[0], {"fields": {"related": [recipes[2]]}}),
        ("recipe", recipes[0], {"fields": {"photo": file["id"]}}),
        ("recipe", recipes[1], {"title": "Wheat"}),
    ]:
        await client.call("lit-content-update", **await address(client, item_type, item_id), **change)
        assert await everything_visible(hub, wp, ids) == before, change
    calls = [
        *sorted(writing) * 3,
        *["lit-content-update"] * 40,
        *["lit-content-create", "lit-content-set-status"] * 5,
    ]
    for name in dice.sample(calls, len(calls)):
        arguments = await makers[name]() if name in makers else plain[name]()
        result = await client.call(name, **arguments)
        text = result["content"][0]["text"]
        outcomes[
            re.search(r'"code":"(\w+)"', text)[1]
            if result["isError"]
            else result["structuredContent"].get("state")
        ] += 1
        changes += re.findall(r'"change":"(\w+)"', text)[:1]
        if name == "lit-changes-propose":
            await client.call("lit-changes-apply", change=changes[-1])
    assert await everything_visible(hub, wp, ids) == before
    assert (
        outcomes["applied"] >= 5
        and outcomes["lit_forbidden" if level == "drafts" else "lit_needs_approval"] >= 25
    ), outcomes
    await full.data("mcp-adapter-execute-ability", **plain["mcp-adapter-execute-ability"]())
    assert await everything_visible(hub, wp, ids) != before
