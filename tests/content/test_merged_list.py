"""lit-content-search on real WordPress."""

from tests.real.helpers import page


async def test_an_author_finds_their_own_posts_among_many(hub, wp):
    author = await hub.connect(user=(login := wp.add_user("author")))
    own = page(wp, kind="post", author=login, post_date="2020-01-01 00:00:00")
    wp.php("for ($n = 0; $n < 27; $n++) wp_insert_post(['post_title' => 'x', 'post_author' => 1]);")
    for arguments in ({}, {"type": "post"}):
        found = await author.data("lit-content-search", **arguments)
        assert ([item["id"] for item in found["items"]], found["total"]) == ([own], 1)


async def test_also_where_wordpress_cannot_list_a_type_by_author(hub_for, new_wp):
    wp = new_wp()
    author = await (await hub_for(wp, allowed_roles=["author"])).connect(
        user=(login := wp.add_user("author"))
    )
    own = [page(wp, kind="recipe", author=login, post_date=f"2020-01-0{day} 00:00:00") for day in (1, 2)]
    wp.php(
        """for ($n = 0; $n < 110; $n++)
        wp_insert_post(['post_type' => 'recipe', 'post_title' => 'x', 'post_status' => 'publish', 'post_author' => 1]);"""
    )
    for arguments, wanted in (({}, own[::-1]), ({"type": "recipe", "limit": 1, "page": 2}, own[:1])):
        found = await author.data("lit-content-search", **arguments)
        assert ([item["id"] for item in found["items"]], found["total"]) == (wanted, 2)


async def test_a_contributors_published_posts_are_neither_counted_nor_fill_the_page(hub_for, wp):
    hub, login = await hub_for(wp, allowed_roles=["contributor"]), wp.add_user("contributor")
    draft = page(wp, kind="post", author=login, status="draft", post_date="2020-01-01 00:00:00")
    for _ in range(3):
        page(wp, kind="post", author=login)
    found = await (await hub.connect(user=login)).data("lit-content-search", type="post", limit=1)
    assert ([item["id"] for item in found["items"]], found["total"]) == ([draft], 1)


async def test_paging_gives_each_item_once_though_many_share_a_second(hub_for, new_wp):
    wp = new_wp()
    wp.php(
        """global $wpdb; for ($n = 0; $n < 5300; $n++) { $at = $n < 5000 ? '2024-01-01 10:00:00' : '2024-01-02 10:00:0' . $n % 7;
        $wpdb->insert($wpdb->posts, ['post_type' => $n < 5000 || $n % 2 ? 'page' : 'post', 'post_title' => "Bulk $n",
            'post_status' => 'publish', 'post_author' => 1, 'post_date' => $at, 'post_modified' => $at]); }"""
    )
    client = await (await hub_for(wp, rate_limit="100000/minute")).connect()
    for arguments, pages in (({"limit": 100}, 55), ({"type": "post", "limit": 20}, 9)):
        seen = []
        for number in range(1, pages + 1):
            found = await client.data("lit-content-search", query="Bulk", page=number, **arguments)
            seen += [item["id"] for item in found["items"]]
        assert len(seen) == len(set(seen)) == found["total"] == (150 if "type" in arguments else 5300)
