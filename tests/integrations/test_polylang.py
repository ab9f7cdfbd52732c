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


async def test_the_front_page_of_each_language_stays_published(editor, option):
    pages = {language: editor.new("page") for language in ("en", "de")}
    code = "foreach ($args[0] as $language => $id) { pll_set_post_language($id, $language); } pll_save_post_translations($args[0]);"
    editor.wp.php(code, pages)
    option("show_on_front", "page")
    option("page_on_front", pages["en"])
    for status in ("trash", "draft"):
        assert "front page in the language de" in await editor.refused_status("page", pages["de"], status)


async def test_what_may_be_copied_to_a_drafts_translation_counts_as_public(desk_of, option):
    admin, editor = [await desk_of(role, access="drafts") for role in ("administrator", "editor")]
    draft, picture = post_in(editor, "de", "draft"), editor.picture()
    assert await editor.code("post", draft, featured_media=picture) == "lit_forbidden"
    assert (await editor.update("post", draft, title="Roggen"))["state"] == "applied"
    assert (await admin.update("post", draft, featured_media=picture))["state"] == "applied"
    option("polylang", (admin.wp.php("return get_option('polylang');") or {}) | {"sync": ["_thumbnail_id"]})
    assert await admin.code("post", draft, featured_media=editor.picture()) == "lit_forbidden"


async def test_a_draft_gets_no_term_of_another_language_under_drafts(desk_of):
    admin = await desk_of("administrator", access="drafts")
    tag = admin.rest("wp/v2/tags", {"name": "Crumpet", "lang": "en"})
    assert await admin.code("post", post_in(admin, "de", "draft"), terms={"tags": [tag]}) == "lit_forbidden"
    assert admin.wp.php(_TAGS, "Crumpet") == ["en"]


async def test_a_new_post_and_a_copy_get_their_language_and_its_terms(editor):
    async def created(**values):
        made = await editor.client.data("lit-content-create", type="post", **values)
        assert (made["state"], made["warnings"]) == ("applied", [])
        return made, editor.wp.php("return pll_get_post_language($args[0]);", made["id"])

    german, language = await created(title="Brezel", language="de", terms={"tags": ["Lauge"]})
    assert (language, german["language"], editor.wp.php(_TAGS, "Lauge")) == ("de", "de", ["de"])
    copy, language = await created(copy_of=german["id"])
    assert (language, copy["terms"]["tags"]) == ("de", ["Lauge"])
    english, language = await created(copy_of=german["id"], language="en", title="Pretzel")
    assert (language, english["terms"]["tags"], editor.wp.php(_TAGS, "Lauge")) == ("en", [], ["de"])
    await editor.undo(english)
    refused = await editor.client.error("lit-content-create", type="post", title="Pain", language="fr")
    assert "one of: en, de" in refused["message"]
