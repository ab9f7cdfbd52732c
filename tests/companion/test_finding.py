"""Find through the companion: it misses nothing that core's routes give, and takes few requests."""

import asyncio

import pytest

from benchmarks.jobs import ADD_POSTS
from gateway.content import text_search
from gateway.content.kinds.posts import Posts
from gateway.wordpress.rest import RestClient
from tests.companion import stored
from tests.integrations.test_elementor import DATA, built

SPELLINGS = [
    "<p>Café Müller</p>",
    "<p>Caf&eacute;&nbsp;M&#252;ller</p>",
    "<p>Café <strong>Mü</strong>ller</p>",
    "<p>Cafe\u0301 Mu\u0308ller</p>",
    r'<!-- wp:x/y {"text":"Caf\u00e9 \u003cem\u003eM\u00fcller\u003c/em\u003e"} /-->',
    '<img alt="CAFÉ MÜLLER">',
    '<a href="/Caf%C3%A9%20M%C3%BCller">Here</a>',
]


async def places(desk, text, **more):
    found = await desk.client.data("lit-content-find", text=text, **more)
    return {(each["type"], each["id"], each["field"]) for each in found["matches"]}, found


async def test_it_finds_all_that_is_found_without_it(wp, admin, monkeypatch):
    posts = [admin.new("post", content=each) for each in SPELLINGS]
    posts += [admin.new("page", "Café Müller", status=status) for status in ("draft", "private")]
    posts += [
        built(admin, DATA.replace("030 1234567", r"Caf\u00e9 M\u00fcller")),
        admin.new("post", footnotes='[{"id":"a","content":"Caf\\u00e9 M\\u00fcller"}]'),
        admin.new("post", teaser="Café Müller"),  # As an import stores a field of ACF: without its key.
        admin.new("post", **stored.acf(hotline="Café Müller")),
        stored.beaver_page(wp, "Café Müller"),
    ]
    admin.new("post", "Café Müller", status="trash")
    sifted, reply = await places(admin, "Café Müller")
    assert {post_id for _, post_id, _ in sifted} == set(posts)
    assert "theme_settings" not in str(reply["not_searched"])

    async def no_walk(*_):
        return None

    monkeypatch.setattr(text_search.Sieve, "walk", no_walk)
    assert (await places(admin, "Café Müller"))[1]["matches"] == reply["matches"]


async def test_it_names_the_posts_that_are_closed_to_the_account(wp, editor, option):
    option("wp_page_for_privacy_policy", stored.post(wp, kind="page", content="Our data officer"))
    found, reply = await places(editor, "Our data officer", types=["page"])
    assert not found and "did not give 1 of them" in str(reply["not_searched"])


@pytest.mark.parametrize("wp", ["imitations"], indirect=True)
async def test_many_posts_take_few_requests_and_can_be_searched_in_parts(wp, admin, monkeypatch):
    wp.php(ADD_POSTS, 2100, "<p>Rye</p>", "030 5550106")
    page, types = admin.new("page", content="030 5550106"), ["post", "page"]
    try:
        asked, read, is_all_stored = [], RestClient.read, Posts.is_all_stored

        async def slowly_for_posts(kind):
            await asyncio.sleep(kind.name == "post")  # So that a later type reaches the sieve first.
            return await is_all_stored(kind)

        monkeypatch.setattr(Posts, "is_all_stored", slowly_for_posts)
        monkeypatch.setattr(
            RestClient,
            "read",
            lambda rest, *more, **named: asked.append(more[0]) or read(rest, *more, **named),
        )
        whole, _ = await places(admin, "030 5550106", types=types)
        assert len(whole) == 22 and ("page", page, "content") in whole
        assert asked.count("lit/v1/posts") == 5 and asked.count("wp/v2/posts") <= 4
        monkeypatch.setattr(text_search, "_SHARE_OF_TIME", 0)
        parts, more = [], {}
        while not parts or more:
            found, reply = await places(admin, "030 5550106", types=types, **more)
            parts.append(found)
            more = {"resume": reply["resume"]} if "resume" in reply else {}
        assert len(parts) > 3 and sum(map(len, parts)) == 22 and set().union(*parts) == whole
    finally:
        wp.sql("DELETE FROM wp_posts WHERE post_name LIKE 'post-2100-%'")


@pytest.mark.parametrize("wp", ["imitations"], indirect=True)
async def test_caches_are_cleared_as_narrowly_as_each_allows_and_one_that_fails_is_named(
    wp, editor, routes_of, option
):
    option("with_page_caches", True)
    author, purged = routes_of("author"), "$was = get_option('purged'); delete_option('purged'); return $was;"
    own = stored.post(wp, author.login)
    assert (await author.post("caches", urls=[f"{wp.url}/?p={own}"])).json == {
        "cleared": ["WP Rocket"],
        "failed": [],
    }
    assert wp.php(purged) == [f"rocket {own}"]
    assert (await author.post("caches", urls=[f"{wp.url}/category/news/"])).status == 403
    reply = await editor.client.data("lit-cache-clear")
    assert {"WP Rocket", "Nginx Helper"} <= set(reply["cleared"]) and wp.php(purged) == ["rocket", "nginx"]
    assert [each["cache"] for each in reply["not_cleared"]] == ["W3 Total Cache"]
