"""What find has to ask for in a special way, because of a plugin."""

PLUGIN = "woocommerce"


async def test_a_product_review_is_found_replaced_and_undone(admin, wp):
    product = admin.rest("wc/v3/products", {"name": "Bread"})
    review = wp.php(
        """$id = wp_insert_comment(['comment_post_ID' => $args[0], 'comment_type' => 'review', 'comment_author' => 'A',
            'comment_author_email' => 'a@site.example', 'comment_content' => 'Fine pumpernickel']);
        add_comment_meta($id, 'rating', 4); return $id;""",
        product,
    )
    found = await admin.client.data("lit-content-find", text="pumpernickel", types=["wp_comment"])
    assert ([each["id"] for each in found["matches"]], found["not_searched"]) == ([review], [])
    edit = await admin.replace("pumpernickel", "rye", "wp_comment", review)
    code = "$c = get_comment($args[0]); return [$c->comment_content, $c->comment_type, get_comment_meta($args[0], 'rating', true)];"
    assert wp.php(code, review) == ["Fine rye", "review", "4"]
    await admin.undo(edit)
    assert wp.php(code, review) == ["Fine pumpernickel", "review", "4"]


async def test_no_plugins_list_disagrees_with_its_total(admin):
    gaps = (await admin.client.data("lit-content-find", text="pumpernickel"))["not_searched"]
    assert [each for each in gaps if "The site" in each["reason"]] == [], gaps
