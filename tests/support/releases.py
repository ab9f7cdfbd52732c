"""Releases of a plugin and a theme, which a real site installs from loopback."""

import io
import json
import shutil
import zipfile
from pathlib import Path

from aiohttp import web

from tests.support.client import fetch

SOURCES = Path(__file__).parent / "plugins" / "0-before-the-rescue.php"  # For `Host.site`'s plugins.
PLUGIN, THEME = "oven", "crust"
FATAL = "no_such_function();"
_PLUGIN = """<?php
/* Plugin Name: Oven
Version: %(version)s */
add_shortcode('oven_form', fn () => '<form method="post"><input name="loaves"></form>');
add_action('wp_enqueue_scripts', fn () => wp_enqueue_style('oven', plugins_url('oven.css', __FILE__)));
add_action('wp_footer', fn () => print('<p>Oven %(version)s</p>'));
%(code)s
"""
_TEMPLATE = """<!doctype html>
<html><head><link rel="stylesheet" href="<?php echo get_stylesheet_uri(); ?>"><?php wp_head(); ?></head><body>
<header><p>Bread, rolls and cakes from the bakery at the old mill, baked by hand every morning since 1921.</p></header>
<?php while (have_posts()) { the_post(); the_title('<h1>', '</h1>'); the_content(); } %(code)s ?>
<footer><p>Crust %(version)s</p><p>We deliver to all parts of town on working days, and gladly take orders for weddings.</p></footer>
<?php wp_footer(); ?></body></html>
"""
_PAGES = """foreach ($args[0] as $slug => $text) {
        wp_insert_post(['post_type' => 'page', 'post_status' => 'publish', 'post_title' => ucfirst($slug), 'post_content' => $text]);
    }
    require_once ABSPATH . 'wp-admin/includes/plugin.php'; switch_theme('crust'); return activate_plugin('oven/oven.php');"""


def plugin(version, code=""):
    """Its files by their paths."""
    return {
        "oven.php": _PLUGIN % {"version": version, "code": code},
        "oven.css": "p {}",
        f"notes/{version} ä.txt": "",
    }


def theme(version, code=""):
    style = f"/* Theme Name: Crust\nVersion: {version} */"
    return {"style.css": style, "index.php": _TEMPLATE % {"version": version, "code": code}}


def zipped(folder, files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, content in files.items():
            archive.writestr(f"{folder}/{path}", content)
    return buffer.getvalue()


def furnish(wp):
    """Gives a new site, which has the companion and SOURCES, version 1.0 of both and a few pages."""
    Releases(wp).reset()
    pages = {
        f"about-{n}": f"<p>The story of our bakery, part {n}, as our grandmother told it.</p>" for n in "abcd"
    }
    pages["order"] = "<p>Tell us how many loaves you would like.</p>[oven_form]"
    assert wp.php(_PAGES, pages) is None
    return wp


class Releases:
    """Set `url` to where `handle` is served."""

    def __init__(self, wp):
        self.wp, self.content, self.url = wp, wp.root / "wp-content", ""
        self.packages, self.downloads = {}, 0
        self._offers = {"plugins": {}, "themes": {}}

    async def handle(self, request):
        self.downloads += 1
        package = self.packages.get(request.path.rpartition("/")[2])
        return web.Response(body=package, status=200 if package else 404)

    def folder(self, name):
        return self.content / ("themes" if name in (THEME, "astra") else "plugins") / name

    def install(self, name, files):
        shutil.rmtree(self.folder(name), ignore_errors=True)
        for path, content in files.items():
            (file := self.folder(name) / path).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content if isinstance(content, bytes) else content.encode())

    def reset(self):
        self.install(PLUGIN, plugin("1.0"))
        self.install(THEME, theme("1.0"))
        shutil.rmtree(self.content / "lit-companion-updates", ignore_errors=True)
        (self.content / "mu-plugins" / "0-lit-rescue.php").unlink(missing_ok=True)
        self.announce()

    def offer(self, name, version, files, main_file=None, **more):
        """Returns the item for lit-updates-apply. `files` may be a package's bytes."""
        self.packages[f"{name}.zip"] = files if isinstance(files, bytes) else zipped(name, files)
        kind, key = (
            ("theme", name)
            if self.folder(name).parent.name == "themes"
            else ("plugin", f"{name}/{main_file or name}.php")
        )
        package = f"{self.url}/packages/{name}.zip?licence=SECRET"
        self._offers[f"{kind}s"][key] = {"new_version": version, "package": package} | more
        self.announce()
        return {"type": kind, "id": name, "version": version}

    def announce(self, **more):
        (self.content / "offers.json").write_text(json.dumps(self._offers | more))
        self.wp.sql("DELETE FROM wp_options WHERE option_name LIKE '_site_transient_update_%'")

    def files(self):
        """Every file of the plugin and the theme, with its mode."""
        paths = (path for name in (PLUGIN, THEME) for path in self.folder(name).rglob("*"))
        return {path: (path.stat().st_mode, path.is_file() and path.read_bytes()) for path in paths}

    def leftovers(self):
        """What must exist only during an update."""
        patterns = ("mu-plugins/0-lit-*", "lit-companion-updates/[wdt]*", "upgrade*/*")
        found = [path for each in patterns for path in self.content.glob(each)]
        return found + list(self.wp.root.glob(".maintenance"))

    def kept(self):
        return list(self.content.glob("lit-companion-updates/kept-*"))

    async def running(self, http):
        """The versions of the plugin and the theme with which a visitor gets the order form."""
        page = await fetch(http, "GET", f"{self.wp.url}/order/")
        assert page.status == 200 and "<form" in page.text, page.text
        return tuple(page.text.partition(f"<p>{each} ")[2].partition("<")[0] for each in ("Oven", "Crust"))
