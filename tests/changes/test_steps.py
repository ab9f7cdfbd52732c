"""Several writes as one change, on real WordPress."""

import base64
import os

import pytest

from tests.pages.test_review import decide
from tests.real.helpers import apply, page, paragraphs, read_change, undo, visit
from tests.support.lab import PIXEL

FIRST = {"$step": 0}


def step(tool, **arguments):
    return {"tool": f"lit-{tool}", "arguments": arguments}


async def propose(client, *steps):
    return await client.data("lit-changes-propose", steps=steps)


@pytest.fixture(scope="module")
def classic_wp(new_wp):
    wp = new_wp(theme="classic")
    wp.php(
        """$menu = wp_create_nav_menu('Main'); set_theme_mod('nav_menu_locations', ['primary' => $menu]);
        wp_update_nav_menu_item($menu, 0, ['menu-item-title' => 'Home', 'menu-item-url' => '/', 'menu-item-status' => 'publish']);"""
    )
    return wp


@pytest.mark.parametrize("theme", ["classic", "blocks"])
async def test_a_new_page_that_is_published_and_put_in_the_menu_is_one_approval_and_one_undo(
    hub_for, classic_wp, wp, theme
):
    wp = classic_wp if theme == "classic" else wp
    if theme == "blocks":
        page(wp, "Main", '<!-- wp:navigation-link {"label":"Home","url":"/"} /-->', kind="wp_navigation")
    hub, title = await hub_for(wp, access="review"), f"Catering {os.urandom(3).hex()}"
    client, reviewer = await hub.connect(), await hub.portal(wp)
    menu = next(each for each in (await client.data("lit-menus-list"))["menus"] if each["in_use"])
    items = [*menu["items"], {"target": {"type": "page", "id": FIRST}}]
    proposal = await propose(
        client,
        step("content-create", type="page", title=title, content=paragraphs("We cater.")),
        step("content-set-status", type="page", id=FIRST, status="publish"),
        step("menus-update", type=menu["type"], id=menu["id"], items=items),
    )
    assert (proposal["state"], proposal["warnings"]) == ("proposed", [])
    assert await client.code("lit-changes-apply", change=proposal["change"]) == "lit_needs_approval"
    form = await reviewer.open(proposal["review_url"])
    assert "We cater." in form.text and title not in await visit(hub, wp.url)
    await decide(reviewer, form)
    change = await read_change(client, proposal)
    link = change["items"][0]["link"]
    assert (change["state"], change["warnings"]) == ("applied", []) and "We cater." in await visit(hub, link)
    assert f'href="{link}"' in (home := await visit(hub, wp.url)) and title in home
    await hub.reconfigure("bakery", access="full")
    await undo(await hub.connect(), change)
    assert await visit(hub, link) == 404 and title not in await visit(hub, wp.url)
    assert (await read_change(client, proposal))["state"] == "undone"


async def test_new_items_serve_as_parent_picture_and_term_and_are_taken_back_in_order(hub, wp):
    client, word = await hub.connect(), os.urandom(4).hex()
    post = page(wp, content=paragraphs(f"{word} one", "Two"), kind="post")
    change = await apply(
        client,
        await propose(
            client,
            step("content-create", type="page", title=f"{word} below"),
            step("content-create", type="page", title=f"{word} above"),
            step("media-upload", filename="a.png", alt="A", data=base64.b64encode(PIXEL).decode()),
            step("content-create", type="term:category", title=word),
            step("content-set-status", type="page", id={"$step": 1}, status="publish"),
            step("content-update", type="page", id=FIRST, parent={"$step": 1}, featured_media={"$step": 2}),
            step("content-set-status", type="page", id=FIRST, status="publish"),
            step("content-update", type="post", id=post, replace=[{"old": "Two", "new": "Three"}]),
            step(
                "content-update", type="post", id=post, terms={"categories": [{"$step": 3}], "tags": [word]}
            ),
            step("content-replace", replace=[{"old": f"{word} one", "new": "One"}], types=["post"]),
        ),
    )
    above, file, below, category, tag, _ = (each["id"] for each in change["items"])
    code = "return [get_post($args[0])->post_parent, get_post_thumbnail_id($args[0]), wp_get_object_terms($args[1], ['category', 'post_tag'], ['fields' => 'ids', 'orderby' => 'term_id'])];"
    assert (change["state"], wp.php(code, below, post)) == ("applied", [above, file, sorted([category, tag])])
    assert wp.post(post)["post_content"] == paragraphs("One", "Three")
    assert (await undo(client, change))["state"] == "applied"
    assert [wp.post(each)["post_status"] for each in (above, below)] == ["trash"] * 2
    assert (await read_change(client, change))["state"] == "undone"


async def test_a_step_passes_every_rule_that_its_tool_would(hub, wp):
    client, page_id = await hub.connect(), page(wp)
    create = step("content-create", type="page", title="New")
    publish = step("content-set-status", type="page", id=FIRST, status="publish")
    retitle = step("content-update", type="page", id=page_id, title="New")
    for steps, cause in [
        ([retitle, step("content-undo", change="1")], "Step 1: tool: must be one of"),
        ([retitle, publish], "$step"),
        ([publish], "$step"),
        ([step("content-update", type="page", id=page_id, rev="old", title="New")], "has changed since"),
        ([step("content-update", type="page", id=page_id, titel="New")], "titel is not a field"),
        ([step("content-update", type="page", id=page_id, content="<!-- wp:group -->")], "never closed"),
        ([create, step("content-update", type="page", id=FIRST, parent=FIRST)], "each need the other"),
    ]:
        assert cause in (await client.error("lit-changes-propose", steps=steps))["message"]
    proposal = await propose(client, create, publish)
    drafts = await hub.connect(access="drafts")
    assert await drafts.code("lit-changes-apply", change=proposal["change"]) == "lit_forbidden"
    await hub.reconfigure("bakery", abilities={"deny": ["lit/content-set-status"]})
    assert await client.code("lit-changes-apply", change=proposal["change"]) == "lit_forbidden"
    assert await client.code("lit-changes-propose", steps=[create, publish]) == "lit_forbidden"
    contributor = await hub.connect(user=wp.add_user("contributor"))
    await hub.reconfigure("bakery", abilities={})
    own = [{**each, "arguments": each["arguments"] | {"type": "post"}} for each in (create, publish)]
    assert "publish_posts" in (await contributor.error("lit-changes-propose", steps=own))["message"]


async def test_a_comment_is_approved_and_answered_in_one_change_whose_page_names_both(hub, wp):
    client, post = await hub.connect(), page(wp, "Our boats", kind="post")
    asked = {
        "comment_post_ID": post,
        "comment_content": "Parking?",
        "comment_author": "Asker",
        "comment_approved": 0,
    }
    comment = wp.php("return wp_insert_comment($args[0]);", asked)
    proposal = await propose(
        client,
        step("content-set-status", type="wp_comment", id=comment, status="approved"),
        step("content-create", type="wp_comment", parent=comment, content="Behind the house."),
    )
    applied = await apply(client, proposal)
    assert applied["visitors"]["state"] == "seen"
    assert "Behind the house." in await visit(hub, f"{wp.url}/?p={post}")
    assert all(each in applied["items"][1]["diff"] for each in ("Our boats", "Asker"))
