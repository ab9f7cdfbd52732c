"""Real plugins and a real theme go from their previous release to the present one, and back."""

import hashlib
import os
import re
import shutil
from pathlib import Path

import pytest

from tests.integrations.conftest import MAIN_FILES, require, with_super_cache
from tests.real.helpers import in_state, visit
from tests.support.releases import SOURCES, Releases, zipped

pytestmark = pytest.mark.live
PLUGINS = ["contact-form-7", "woocommerce", "elementor"]
FILES = {slug: MAIN_FILES[slug] for slug in PLUGINS} | {"astra": "style.css"}
PRESENT = Path(os.environ.get("LIT_PLUGINS", "LIT_PLUGINS"))
_ACTIVATE = "require_once ABSPATH . 'wp-admin/includes/plugin.php'; wp_set_current_user(1); return activate_plugin($args[0]);"
_FURNISH = """switch_theme('astra'); update_option('woocommerce_coming_soon', 'no');
    $loaf = new WC_Product_Simple(); $loaf->set_props(['name' => 'Loaf', 'regular_price' => '4']); $loaf->save();
    $page = fn ($title, $text, $meta = []) => wp_insert_post(wp_slash(
        ['post_type' => 'page', 'post_status' => 'publish', 'post_title' => $title, 'post_content' => $text, 'meta_input' => $meta]));
    $page('Write', WPCF7_ContactForm::find()[0]->shortcode());
    $heading = ['id' => 'b', 'elType' => 'widget', 'widgetType' => 'heading', 'settings' => ['title' => 'Baked by hand since 1921']];
    $layout = json_encode([['id' => 'a', 'elType' => 'container', 'settings' => [], 'elements' => [$heading]]]);
    $page('About', '', ['_elementor_edit_mode' => 'builder', '_elementor_data' => $layout]);
    delete_option('rewrite_rules');"""


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def digests(folder):
    return {path: hashlib.sha256(content).digest() for path, content in contents(folder).items()}


def version_in(folder):
    return re.search(r"(?m)^[ *]*Version: *(\S+)", (folder / FILES[folder.name]).read_text())[1]


@pytest.fixture(scope="module")
def wp(new_wp):
    if not all((PRESENT / "earlier" / slug).is_dir() for slug in [*require(PLUGINS), "astra"]):
        pytest.skip(f"needs the previous releases of {', '.join(FILES)} in the folder LIT_PLUGINS/earlier")
    site = new_wp(plugins=[SOURCES], companion=True)
    for slug in FILES:
        shutil.rmtree(folder := Releases(site).folder(slug), ignore_errors=True)
        shutil.copytree(PRESENT / "earlier" / slug, folder)
    for slug in PLUGINS:
        assert site.php(_ACTIVATE, f"{slug}/{FILES[slug]}") is None
        site.php("return null;")  # Some finish installing on their first load.
    site.php(_FURNISH)
    site.compile_anew()
    return with_super_cache(site)


async def ended(client, change):
    return await in_state(client, change, "applied", "failed", "partial", "unknown")


@pytest.mark.parametrize("slug", FILES)
async def test_a_real_release_is_installed_and_undone(client, hub, releases, wp, slug):
    folder, present = releases.folder(slug), PRESENT / slug
    earlier, version = digests(folder), version_in(present)
    assert version_in(folder) != version
    item = releases.offer(slug, version, zipped(slug, contents(present)), FILES[slug].removesuffix(".php"))
    change = await ended(client, await client.data("lit-updates-apply", items=[item]))
    assert change["state"] == "applied" and digests(folder) == digests(present), change
    well = {
        each.get("url", "").removeprefix(wp.url)
        for each in change["checks"][0]["pages"]
        if each["state"] == "well"
    }
    assert well >= {"/", "/write/", "/about/", "/shop/", "/cart/", "/product/loaf/"}, change
    assert "wpcf7-form" in await visit(hub, f"{wp.url}/write/")

    undone = await ended(client, await client.data("lit-content-undo", change=change["change"]))
    assert undone["state"] == "applied" and digests(folder) == earlier, undone
    assert "Baked by hand" in await visit(hub, f"{wp.url}/about/") and not releases.leftovers()


async def test_behind_a_page_cache_a_release_that_loses_the_form_is_taken_back(client, hub, releases, wp):
    slug = "contact-form-7"
    files, earlier = contents(PRESENT / slug), digests(releases.folder(slug))
    files[FILES[slug]] += (
        b"\nadd_action('wp', fn () => add_shortcode('contact-form-7', '__return_empty_string'));"
    )
    item = releases.offer(slug, version_in(PRESENT / slug), files, FILES[slug].removesuffix(".php"))
    await visit(hub, f"{wp.url}/write/")
    assert "/write/: A form is gone" in (await client.error("lit-updates-apply", items=[item]))["message"]
    assert digests(releases.folder(slug)) == earlier and "wpcf7-form" in await visit(hub, f"{wp.url}/write/")


async def test_the_page_cache_itself_is_refused(client, releases):
    cache = releases.folder("wp-super-cache")
    if cache.is_symlink():
        cache.unlink()
        shutil.copytree(PRESENT / cache.name, cache)
    item = releases.offer(cache.name, "99", {}, "wp-cache")
    assert "before the rescue" in (await client.error("lit-updates-apply", items=[item]))["message"]
