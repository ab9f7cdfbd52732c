"""What the gateway says a save would strip is what a real save strips."""

import pytest

from gateway.markup.meaning import same_markup

SAVED_BY = """wp_set_current_user(username_exists($args[0])); kses_init();
    return wp_unslash(apply_filters('content_save_pre', wp_slash($args[1])));"""
KEPT = [
    '<img src="/a.png" style="aspect-ratio:16/9;object-fit:cover"/>',
    '<div style="background-image:url(https://example.com/a.png)">a</div>',
    '<p style="writing-mode: vertical-rl;">a</p>',
    "<p class='a'>Fish & chips &#39; 9 > 3<br/></p>",
    '<!-- wp:core/x {"a":{},"b":"A & B\\/é","c":1.0} --><!-- /wp:core/x -->',
    '<a href="/?a=1&b=2" target="_blank">a</a>[gallery ids="1,2"]',
]
STRIPPED = {
    '<img src="/a.png" alt="a > b">': "<img>",
    '<iframe src="https://maps.example/"></iframe>': "<iframe>",
    '<p onclick="a()">a</p>': "onclick on <p>",
    '<p style="color:red;zoom:2">a</p>': "the style zoom on <p>",
    '<a href="javascript:a()">a</a>': "href on <a>",
    "<p>1 < 5 and 9 > 3</p>": "the text 1 < 5 and 9 > 3",
    '<!-- wp:x {"v":"\\u003cscript\\u003ea\\u003c/script\\u003e"} /-->': "<script>",
}


async def create(client, content):
    return await client.call("lit-content-create", type="post", title="Markup", content=content)


@pytest.fixture
async def author(hub, wp):
    return await hub.connect(user=wp.add_user("author"))


async def test_an_author_may_save_what_the_filter_keeps(author, wp):
    for content in KEPT:
        made = await author.data("lit-content-create", type="post", title="Markup", content=content)
        assert same_markup(wp.post(made["id"])["post_content"], content), content


async def test_an_author_is_told_what_the_filter_strips(author, wp):
    login = wp.add_user("author")
    for content, named in STRIPPED.items():
        assert not same_markup(wp.php(SAVED_BY, login, content), content)
        error = await author.error("lit-content-create", type="post", title="Markup", content=content)
        assert error["code"] == "lit_forbidden" and named in error["message"], content


async def test_a_blocks_custom_css_is_not_lost(author):
    content = '<!-- wp:paragraph {"style":{"css":"color:red"}} --><p>a</p><!-- /wp:paragraph -->'
    assert "custom CSS of wp:paragraph" in str(await create(author, content))


async def test_a_site_that_changes_its_filter_is_followed(hub_for, new_wp, tmp_path):
    plugin = tmp_path / "filter.php"
    plugin.write_text("""<?php add_filter('wp_kses_allowed_html', function ($tags, $context) {
        if ($context === 'post') { $tags['iframe'] = ['src' => true]; unset($tags['table']); }
        return $tags; }, 10, 2);""")
    site = new_wp(plugins=[plugin])
    author = await (await hub_for(site, allowed_roles=["author"])).connect(user=site.add_user("author"))
    assert not (await create(author, '<iframe src="https://maps.example/"></iframe>'))["isError"]
    assert "strip markup when this account saves: <table>" in str(await create(author, "<table></table>"))


async def test_without_the_block_renderer_only_what_every_version_keeps_passes(hub_for, new_wp, tmp_path):
    plugin = tmp_path / "no-renderer.php"
    plugin.write_text("<?php add_action('init', fn() => unregister_block_type('core/home-link'), 99);")
    site = new_wp(plugins=[plugin])
    author = await (await hub_for(site, allowed_roles=["author"])).connect(user=site.add_user("author"))
    assert not (await create(author, '<p class="a">a</p>'))["isError"]
    for content in STRIPPED:
        assert "lit_forbidden" in str(await create(author, content)), content
