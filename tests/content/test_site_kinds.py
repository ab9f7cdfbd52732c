"""Types that a site or an operator adds, on real WordPress."""

import os
from pathlib import Path

from gateway.content import site_kinds
from tests.real.helpers import undo, update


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


async def test_the_manuals_example_of_a_new_kind_works_as_written(hub, wp, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs" / "extending.md").read_text()
    example = {}
    exec(manual.partition("## A new item kind")[2].split("```")[1].removeprefix("python"), example)
    monkeypatch.setattr(site_kinds, "KINDS", [*site_kinds.KINDS, example["Biographies"]])
    client, word = await hub.connect(), os.urandom(4).hex()
    edit = await update(client, "wp_biography", 1, content=f"Bakes {word}")
    assert wp.php("return get_the_author_meta('description', 1);") == f"Bakes {word}"
    assert (await client.data("lit-content-find", text=word, types=["wp_biography"]))["total"] == 1
    await undo(client, edit)
    assert wp.php("return get_the_author_meta('description', 1);") == ""
