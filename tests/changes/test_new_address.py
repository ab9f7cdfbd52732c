"""A new slug or parent mends the site's own links in the same change. On real WordPress."""

import asyncio
import secrets

import pytest

from tests.real.helpers import address, apply, page, paragraphs, refused_update, undo, update, visit


@pytest.fixture
def name():
    return f"a{secrets.token_hex(4)}"


def links(*addresses):
    return paragraphs(*(f'<a href="{each}">Link {number}</a>' for number, each in enumerate(addresses)))


async def test_links_to_a_page_and_to_those_below_it_follow_and_come_back(hub, wp, name):
    client = await hub.connect()
    top = page(wp, post_name=name, content=links(f"/{name}/team/"))
    page(wp, post_name="team", post_parent=top)
    others = f"/{name}-2/", f"/{name}/no-page/", f"https://other.example/{name}/"
    linking = page(wp, content=links(f"{wp.url}/{name}/", f"/{name}/team#jo", *others), kind="post")
    menu = page(
        wp,
        content=f'<!-- wp:navigation-link {{"label":"Us","url":"/{name}/"}} /-->',
        kind="wp_navigation",
        status="draft",
    )
    before = [wp.post(each)["post_content"] for each in (top, linking, menu)]

    edit = await update(client, "page", top, slug=f"New {name}")
    assert (edit["id"], edit["state"], edit["item_count"]) == (top, "applied", 3)
    assert (
        edit["rev"] == (await address(client, "page", top))["rev"] and "2 other items" in edit["warnings"][0]
    )
    assert edit["visitors"]["state"] == "seen"
    new = f"/new-{name}"
    assert wp.post(linking)["post_content"] == links(f"{wp.url}{new}/", f"{new}/team#jo", *others)
    assert f'"{new}/"' in wp.post(menu)["post_content"]
    assert (
        f'href="{new}/team/"' in await visit(hub, f"{wp.url}{new}/")
        and await visit(hub, f"{wp.url}{new}/team/") != 404
    )
    await undo(client, edit)
    assert [wp.post(each)["post_content"] for each in (top, linking, menu)] == before
    assert wp.post(top)["post_name"] == name


async def test_a_new_parent_that_the_same_change_creates(hub, wp, name):
    client, moved, linking = (
        await hub.connect(),
        page(wp, post_name=name),
        page(wp, content=links(f"/{name}/")),
    )
    steps = [
        ("lit-content-create", {"type": "page", "title": "Top", "slug": f"top-{name}"}),
        ("lit-content-set-status", {"type": "page", "id": {"$step": 0}, "status": "publish"}),
        ("lit-content-update", {"type": "page", "id": linking, "replace": [{"old": "Link", "new": "Way"}]}),
        ("lit-content-update", {"type": "page", "id": moved, "parent": {"$step": 0}}),
    ]
    proposed = await client.data(
        "lit-changes-propose", steps=[{"tool": tool, "arguments": each} for tool, each in steps]
    )
    assert (await apply(client, proposed))["state"] == "applied"
    assert wp.post(linking)["post_content"] == links(f"/top-{name}/{name}/").replace("Link", "Way")
    assert await visit(hub, f"{wp.url}/top-{name}/{name}/") != 404


async def test_of_two_moves_of_one_page_only_one_is_written(hub, wp, name):
    client, moved, linking = (
        await hub.connect(),
        page(wp, post_name=name),
        page(wp, content=links(f"/{name}/")),
    )
    proposals = [await update(client, "page", moved, slug=f"{each}-{name}", propose=True) for each in "ab"]
    replies = await asyncio.gather(
        *(client.call("lit-changes-apply", change=each["change"]) for each in proposals)
    )
    assert sorted(each["isError"] for each in replies) == [False, True]
    assert wp.post(linking)["post_content"] == links(f"/{wp.post(moved)['post_name']}/") != links(f"/{name}/")


async def test_links_to_a_category_follow(hub, wp, name):
    term = wp.php("return wp_insert_term($args[0], 'category')['term_id'];", name)
    old = wp.php("return get_term_link($args[0]);", term)
    linking = page(wp, content=links(old))
    await update(await hub.connect(), "term:category", term, slug=f"new-{name}")
    assert (
        wp.post(linking)["post_content"]
        == links(wp.php("return get_term_link($args[0]);", term))
        != links(old)
    )


async def test_a_slug_that_wordpress_would_not_store_is_refused_also_when_it_is_applied(hub, wp, name):
    client, moved, linking = (
        await hub.connect(),
        page(wp, post_name=name),
        page(wp, content=links(f"/{name}/")),
    )
    assert "respelled" in (await refused_update(client, "page", moved, slug="über-uns"))["message"]
    proposed = await update(client, "page", moved, slug=f"new-{name}", propose=True)
    page(wp, post_name=f"new-{name}")
    assert "is taken" in (await client.error("lit-changes-apply", change=proposed["change"]))["message"]
    assert wp.post(linking)["post_content"] == links(f"/{name}/")


async def test_a_link_that_policy_bars_is_named_and_left(hub, wp, name):
    client, moved = await hub.connect(), page(wp, post_name=name)
    page(
        wp, content=f'<!-- wp:navigation-link {{"url":"/{name}/"}} /-->', kind="wp_navigation", status="draft"
    )
    await hub.reconfigure("bakery", abilities={"deny": "lit/edit-theme"})
    edit = await update(client, "page", moved, slug=f"new-{name}")
    assert edit["item_count"] == 1 and edit["warnings"][1].startswith("Not mended in wp_navigation")
