PLUGIN = "polylang"
_TAGS = """return array_map(fn ($tag) => pll_get_term_language($tag->term_id),
    get_terms(['taxonomy' => 'post_tag', 'name' => $args[0], 'hide_empty' => false, 'lang' => '', 'orderby' => 'id']));"""


def post_in(desk, language, status="publish"):
    post = desk.new("post", status=status)
    desk.wp.php("pll_set_post_language(...$args); wp_set_post_categories($args[0], [1]);", post, language)
    return post


async def test_an_item_names_its_language_where_it_can_be_known(editor):
    for language, status, known in [("de", "publish", "de"), ("de", "draft", "de"), ("en", "publish", "en")]:
        assert (await editor.get("post", post_in(editor, language, status))).get("language") == known


async def test_a_new_tag_is_made_once_in_the_posts_language_and_undone(editor):
    post = post_in(editor, "de")
    before = editor.stored(post)
    edit = await editor.update("post", post, terms={"tags": ["Roggen"]})
    assert (edit["warnings"], editor.wp.php(_TAGS, "Roggen")) == ([], ["de"])
    assert "Roggen" in await editor.seen(post)
    await editor.undo(edit)
    assert (editor.stored(post), editor.wp.php(_TAGS, "Roggen")) == (before, [])


async def test_a_name_that_both_languages_use_means_the_posts_own(editor):
    for language in ("en", "de", "de", "en"):
        edit = await editor.update("post", post_in(editor, language), terms={"tags": ["Baguette"]})
        assert edit["warnings"] == []
    assert editor.wp.php(_TAGS, "Baguette") == ["en", "de"]
