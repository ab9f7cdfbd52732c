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
