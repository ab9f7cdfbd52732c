"""The check of a whole site, the view of one page, and clearing its cache."""

import asyncio

import pytest
from aiohttp import web
from yarl import URL

from gateway.common.network import is_loopback
from gateway.common.outbound import PublicFetcher
from gateway.content.public_page import Page
from gateway.content.visitors import problems, site_check
from gateway.markup.web_page import WebPage
from gateway.wordpress.transport import Reply
from tests.content.visitors.conftest import new_page
from tests.real.helpers import paragraphs, visit
from tests.support.net import free_port

ODD = """<?php
add_action('template_redirect', function () {
    $path = $_SERVER['REQUEST_URI'];
    file_put_contents(WP_CONTENT_DIR . '/asked', "$path\\n", FILE_APPEND);
    $page = fn ($body) => status_header(200) . exit("<html><head></head><body>$body</body></html>");
    if (preg_match('~^/calendar/(\\d+)/~', $path, $month)) {
        $page('<a href="/calendar/' . ($month[1] + 1) . '/">Next</a> <a href="?month=' . rand() . '">Any</a> <a href="more/">More</a>');
    } elseif (str_starts_with($path, '/loop')) {
        exit(header('Location: ' . ($path === '/loop-a/' ? '/loop-b/' : '/loop-a/'), true, 302));
    } elseif ($path === '/buy/') {
        exit(header('Location: /?add-to-cart=7', true, 302));
    } elseif ($path === '/index.php/prices.pdf') {
        status_header(500);
        exit;
    } elseif ($path === '/large/') {
        status_header(200);
        for ($sent = 0; $sent < 50; $sent++) { echo '<html><p>', str_repeat('rye ', 262144), '</p>'; }
        exit;
    } elseif ($path === '/cut/') {
        status_header(200);
        echo '<html><head></head><body><p>Open</p>';
        wp_ob_end_flush_all();
        flush();
        no_such_function();
    }
}, 0);
"""
_ROWS = 'global $wpdb; return $wpdb->get_results("CHECKSUM TABLE $wpdb->posts, $wpdb->postmeta, $wpdb->comments");'


async def checked(client, **arguments):
    replies = [await client.data("lit-site-check", **arguments)]
    while resume := replies[-1]["resume"]:
        replies.append(await client.data("lit-site-check", resume=resume))
    found = [(each["kind"], each["url"]) for reply in replies for each in reply["problems"]]
    assert len(found) == len(set(found))
    return replies, set(found)


async def test_a_check_ends_within_its_bounds_changes_nothing_and_asks_no_other_host(
    new_hub, new_wp, serve, tmp_path, monkeypatch
):
    reached = []

    async def other(request):
        reached.append((request.path, request.headers.get("X-Secret"), request.headers.get("Authorization")))
        return web.Response(status=404 if request.path == "/gone" else 200)

    (tmp_path / "odd.php").write_text(ODD)
    wp, elsewhere = new_wp(theme="classic", plugins=[tmp_path / "odd.php"]), await serve(other)
    wp.php(
        "wp_delete_post(1, true); wp_delete_post(2, true); update_option('sidebars_widgets', []);"
    )  # They link to other hosts.
    paths = [
        "calendar/1/",
        "loop-a/",
        "large/",
        "buy/",
        "cut/",
        "index.php/prices.pdf",
        "gone/",
        "?add-to-cart=7",
        "account/customer-logout/",
        "wp-login.php?action=logout",
    ]
    links = [
        *(f"/{each}" for each in paths),
        *(f"{elsewhere}/{each}" for each in ("gone", "there", "?add-to-cart=1")),
    ]
    _, url = new_page(
        wp, "".join(f'<a href="{each}">A</a>' for each in links) + '<img src="/wp-content/no.png">'
    )
    console = free_port()
    sites = {"bakery": {"url": wp.url, "headers": {"X-Secret": "rye"}}}
    hub = await new_hub(sites, admin_listen=f"127.0.0.1:{console}").start(PublicFetcher(is_loopback))
    admin, before = await hub.connect(), wp.php(_ROWS)
    monkeypatch.setattr(site_check, "_MOST_PROBLEMS", 1)  # So that it has to be resumed.

    replies, found = await checked(admin)
    own = {("broken_link", f"{wp.url}/{each}") for each in ("loop-a/", "gone/")}
    own |= {("php_error", f"{wp.url}/cut/"), ("broken_image", f"{wp.url}/wp-content/no.png")}
    assert found == own and len(replies) > 1 and replies[-1]["left_out"]
    assert {each["found_on"] for reply in replies for each in reply["problems"]} == {url}
    assert f"{wp.url}/index.php/prices.pdf" in str([reply.get("unchecked") for reply in replies])
    asked = (wp.root / "wp-content" / "asked").read_text()
    assert not any(each in asked for each in ("add-to-cart", "logout", "month="))
    assert asked.count("/calendar/") <= site_check.MOST_ALIKE * 7
    assert (reached, wp.php(_ROWS)) == ([], before)

    assert f"{wp.url}/gone/" in await visit(hub, f"http://127.0.0.1:{console}/sites/bakery")
    assert "found problems" in await visit(hub, f"http://127.0.0.1:{console}/")
    assert "Missing picture" in (await hub.cli("report", "bakery")).out

    assert (await checked(admin, external=True))[1] == own | {("broken_link", f"{elsewhere}/gone")}
    assert sorted(reached) == [("/gone", None, None), ("/there", None, None)]
    cut = await admin.data("lit-content-view", url="/cut/")
    assert (cut["status"], [each["kind"] for each in cut["problems"]]) == (200, ["php_error"])
    assert await admin.code("lit-content-view", url="/?add-to-cart=7") == "lit_validation_failed"
    assert await admin.code("lit-site-check", resume=replies[0]["resume"]) == "lit_validation_failed"


async def test_view_lists_links_images_and_problems_and_shows_a_draft(admin, wp):
    content = paragraphs('<a href="/shop/">Our <b>shop</b></a> <img src="/no.png" alt="Loaf">', "[notice]")
    page, url = new_page(wp, content)
    for where in ({"url": url}, {"type": "page", "id": page}):
        seen = await admin.data("lit-content-view", **where)
        assert {"url": f"{wp.url}/shop/", "text": "Our shop"} in seen["links"]
        assert seen["images"] == [{"url": f"{wp.url}/no.png", "alt": "Loaf"}]
        assert [each["kind"] for each in seen["problems"]] == ["php_error", "broken_image"]
        assert str(wp.root) not in str(seen["problems"])
    quoted, _ = new_page(wp, "<pre>Fatal error: Oops in /var/www/a.php on line 3</pre>")
    assert (await admin.data("lit-content-view", type="page", id=quoted))["problems"] == []
    draft, _ = new_page(wp, paragraphs("Kim's -- plan"), post_status="draft")
    seen = await admin.data("lit-content-view", type="page", id=draft)
    assert "Kim’s — plan" in seen["text"] and seen["is_public_page"] is False


@pytest.mark.parametrize(("level", "is_allowed"), [("read", False), ("drafts", False), ("review", True)])
async def test_the_cache_is_cleared_once_a_minute_without_waiting(
    hub_for, wp, cache, travel, level, is_allowed
):
    cache.use("open")
    hub = await hub_for(wp, access=level, allowed_roles=["administrator", "editor"])
    admin = await hub.connect()
    if not is_allowed:
        assert await admin.code("lit-cache-clear") == "lit_forbidden" and cache.cleared == []
        return
    both = await asyncio.gather(*(admin.call("lit-cache-clear", url="/shop/") for _ in range(2)))
    assert sorted(each["isError"] for each in both) == [False, True] and cache.cleared == ["/shop/"]
    travel(61)
    assert await admin.data("lit-cache-clear") == {"cleared": ["WP Super Cache"], "not_cleared": []}
    travel(61)
    refused = await (await hub.connect(user=wp.add_user("editor"))).data("lit-cache-clear")
    assert refused["cleared"] == [] and "administrator" in refused["not_cleared"][0]["reason"]
    assert cache.cleared == ["/shop/", "all"]


def test_only_what_an_https_page_loads_over_http_is_mixed_content():
    markup = """<link rel="stylesheet" href="http://a.example/1.css"><img src="HTTP://a.example/2.png">
        <a href="http://a.example/3">Link</a><img src="//a.example/4.png"><script src="https://a.example/5.js"></script>"""
    for scheme, wanted in (("https", ["http://a.example/1.css", "HTTP://a.example/2.png"]), ("http", [])):
        page = Page(URL(f"{scheme}://bakery.example/"), Reply(200, {}, markup.encode()))
        found = problems.of_page(page, WebPage(markup), "")
        assert [(each.kind, each.url) for each in found] == [("mixed_content", each) for each in wanted]
