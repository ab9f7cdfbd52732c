"""A small business's site as it really is: Astra and Elementor behind WP Super Cache."""

import pytest

from tests.content.visitors.conftest import edit_menu, new_menu
from tests.integrations.conftest import BESIDE, install, require, with_astra, with_super_cache
from tests.integrations.test_elementor import LATER, built
from tests.real.helpers import apply, visit

pytestmark = pytest.mark.live
_HEADER = """astra_update_option('header-button1-text', $args[0]);
    astra_update_option('header-button1-link-option', ['url' => $args[1], 'new_tab' => false, 'link_rel' => '']);
    $items = astra_get_option('header-desktop-items'); $items['primary']['primary_right'][] = 'button-1';
    astra_update_option('header-desktop-items', $items);"""


@pytest.fixture(scope="module")
def wp(new_wp):
    slugs = require(["elementor"])
    return with_super_cache(with_astra(install(new_wp(plugins=[BESIDE]), slugs)))


async def cached(hub, wp, url):
    """The page, once it comes without WordPress having run."""
    await visit(hub, url)
    before, page = wp.requests_seen(), await visit(hub, url)
    assert wp.requests_seen() == before
    return page


async def test_a_menu_is_seen_once_the_cache_is_cleared(admin, hub, wp):
    menu, urls = new_menu(wp, "Bread", "Cake"), [f"{wp.url}/", f"{wp.url}/sample-page/"]
    for url in urls:
        await cached(hub, wp, url)
    edit = await edit_menu(
        admin.client, menu, lambda items: [items[1], items[0], {"label": "Catering", "url": "/c"}]
    )
    assert (edit["visitors"]["state"], edit["warnings"]) == ("seen", [])
    assert all(["Catering" in await cached(hub, wp, url) for url in urls])
    assert (await admin.undo(edit))["visitors"]["state"] == "seen"
    assert not any(["Catering" in await visit(hub, url) for url in urls])


async def test_an_elementor_page_is_seen_for_an_administrator_and_not_for_an_editor(admin, editor, hub, wp):
    for desk, state in ((admin, "seen"), (editor, "not_seen")):
        page = built(desk)
        url = wp.php("return get_permalink($args[0]);", page)
        await cached(hub, wp, url)
        visitors = (await desk.update("page", page, replace=LATER))["visitors"]
        assert (visitors["state"], "19:00" in await visit(hub, url)) == (state, state == "seen")
    assert "Clear Files & Data" in visitors["hint"]


async def test_one_page_is_cleared_and_the_others_stay(admin, hub, wp):
    url, other = f"{wp.url}/sample-page/", f"{wp.url}/hello-world/"
    for each in (url, other):
        await cached(hub, wp, each)
    wp.php(
        "global $wpdb; $wpdb->update($wpdb->posts, ['post_content' => 'Past the cache'], ['post_status' => 'publish', 'post_author' => 1, 'ID' => 2]);"
    )
    assert (await admin.client.data("lit-cache-clear", url=url))["cleared"] == ["WP Super Cache"]
    before = wp.requests_seen()
    await visit(hub, other)
    assert wp.requests_seen() == before and "Past the cache" in await visit(hub, url)


async def test_a_number_in_astras_header_keeps_a_replace_from_being_done(admin, hub, wp):
    wp.php(_HEADER + "wp_cache_clear_cache();", "Call 030 1234567", "tel:+49301234567")
    built(admin)
    proposed = await admin.client.data(
        "lit-content-replace", replace=[{"old": "030 1234567", "new": "030 7654321"}]
    )
    assert {each["excerpt"] for each in proposed["elsewhere"]} == {"Call 030 1234567", "tel:+49301234567"}
    applied = await apply(admin.client, proposed)
    assert applied["visitors"]["state"] == "not_seen" and "Call 030 1234567" in applied["visitors"]["hint"]
