"""Types that a site adds, on real WordPress."""

from tests.real.helpers import update


async def test_a_sites_own_types_work_whatever_their_name_or_route(hub_for, new_wp, tmp_path):
    plugin = tmp_path / "types.php"
    plugin.write_text(
        """<?php add_action('init', function () { foreach (['wp_settings' => 'odd/v1.0', 'wp_book' => 'wp/v2'] as $name => $space)
        register_post_type($name, ['public' => true, 'show_in_rest' => true, 'rest_namespace' => $space, 'rest_base' => "all/$name"]); });"""
    )
    wp = new_wp(plugins=[plugin])
    client = await (await hub_for(wp)).connect()
    for name in ("post:wp_settings", "wp_book"):
        created = await client.data("lit-content-create", type=name, title="Own")
        await update(client, name, created["id"], title="Edited")
        assert wp.post(created["id"])["post_title"] == "Edited"
    assert "description" in (await client.data("lit-content-get", type="wp_settings", id="site"))["fields"]


async def test_keys_that_share_a_name_stay_apart(hub_for, new_wp, tmp_path):
    plugin = tmp_path / "names.php"
    plugin.write_text(
        """<?php add_action('init', function () {
            foreach (['mood', 'feeling'] as $name) register_taxonomy($name, 'page', ['show_in_rest' => true, 'rest_base' => 'moods']);
            register_post_meta('page', 'motto', ['show_in_rest' => true, 'single' => true, 'default' => 'In meta']);
            register_rest_field('page', 'motto', ['get_callback' => fn () => 'On top', 'schema' => ['type' => 'string']]);
        });"""
    )
    client = await (await hub_for(wp := new_wp(plugins=[plugin]))).connect()
    fields = (await client.data("lit-content-get", type="page", id=2))["fields"]
    assert (fields["motto"], fields["meta.motto"]) == ("On top", "In meta")
    await update(client, "page", 2, fields={"meta.motto": "Edited"})
    assert wp.php("return get_post_meta(2, 'motto', true);") == "Edited"
