"""Each test here runs three ways: on our own plugins with the observed traps, and with `make live` on the
real plugin, alone and beside all the others. So the real ones also hold ours to the truth.
"""

import os
import shutil
from pathlib import Path

import pytest

from tests.integrations.desk import Desk
from tests.support.wordpress import DISTINCT_SLUGS

HERE = Path(__file__).parent
BESIDE = HERE.parent / "support" / "plugins" / "beside-plugins.php"
TRAPS = sorted(BESIDE.parent.glob("traps/*.php"))
# In the order of activation: the calendar fails after Pods.
MAIN_FILES = {
    "the-events-calendar": "the-events-calendar.php",
    "elementor": "elementor.php",
    "advanced-custom-fields": "acf.php",
    "wordpress-seo": "wp-seo.php",
    "woocommerce": "woocommerce.php",
    "pods": "init.php",
    "polylang": "polylang.php",
    "contact-form-7": "wp-contact-form-7.php",
    "redirection": "redirection.php",
}
# These take the place of one of the above.
RIVALS = {"seo-by-rank-math": "rank-math.php"}
# These are reached only through the companion, whose tests have a site of their own.
CLOSED = {
    "tablepress": "tablepress.php",
    "wpforms-lite": "wpforms.php",
    "beaver-builder-lite-version": "fl-builder.php",
}
_FILES = MAIN_FILES | RIVALS | CLOSED
ROLES = ["administrator", "editor", "author"]
_SITES = ["traps", *(pytest.param(each, marks=pytest.mark.live) for each in ("alone", "together"))]


def install(site, slugs):
    for slug in slugs:
        site.activate(Path(os.environ["LIT_PLUGINS"]).resolve() / slug / _FILES[slug])
        site.php("return null;")  # Some finish installing on their first load.
    for setup in (HERE / "setup" / f"{slug}.php" for slug in slugs):
        if setup.exists():
            site.php(
                "wp_set_current_user(1); require $args[0];", str(setup), prelude="define('PLL_ADMIN', true);"
            )
    site.php("flush_rewrite_rules();")
    return site


def require(slugs):
    folder = Path(os.environ.get("LIT_PLUGINS", "LIT_PLUGINS"))
    if missing := [slug for slug in slugs if not (folder / slug / _FILES[slug]).exists()]:
        pytest.skip(f"needs {', '.join(missing)} in the folder that LIT_PLUGINS names")
    return slugs


def _source_of(slug):
    if not (source := Path(os.environ.get("LIT_PLUGINS", "LIT_PLUGINS")).resolve() / slug).is_dir():
        pytest.skip(f"needs {slug} in the folder that LIT_PLUGINS names")
    return source


def with_astra(site):
    source, theme = _source_of("astra"), site.root / "wp-content" / "themes" / "astra"
    shutil.rmtree(theme)  # The imitation.
    theme.symlink_to(source)
    site.php("switch_theme('astra');")
    return site


def with_super_cache(site):
    source, content = _source_of("wp-super-cache"), site.root / "wp-content"
    site.activate(source / "wp-cache.php")
    shutil.copy(source / "advanced-cache.php", content)
    (content / "cache").mkdir(exist_ok=True)
    settings = (source / "wp-cache-config-sample.php").read_text()
    # Its settings page would set the second, without which it serves only the home page from its cache.
    switched_on = "$cache_enabled = true; $wp_cache_slash_check = 1;"
    (content / "wp-cache-config.php").write_text(settings.replace("$cache_enabled = false;", switched_on))
    defined = "<?php define('WP_CACHE', true); define('WPCACHEHOME', __DIR__ . '/wp-content/plugins/wp-super-cache/');"
    config = site.root / "config.php"
    config.write_text(config.read_text().replace("<?php", defined, 1))
    return site


@pytest.fixture(scope="session")
def traps(wp_host):
    with wp_host.site(plugins=[*TRAPS, BESIDE, DISTINCT_SLUGS]) as site:
        yield site


@pytest.fixture(scope="session")
def together(wp_host):
    slugs = require(list(MAIN_FILES))
    with wp_host.site(plugins=[BESIDE, DISTINCT_SLUGS]) as site:
        yield install(site, slugs)


@pytest.fixture(scope="module")
def alone(request, new_wp):
    slugs = require(request.module.PLUGIN.split())
    return install(new_wp(plugins=[BESIDE]), slugs)


@pytest.fixture(params=_SITES)
def wp(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
async def hub(hub_for, wp, monkeypatch):
    # The site gathers the pages of all tests, and rebuilding their styles must not depend on the machine's speed.
    monkeypatch.setattr("gateway.content.caches._WAIT_SECONDS", 110)
    return await hub_for(wp, allowed_roles=ROLES, timeout=120, tool_timeout=125)


@pytest.fixture
def desk_of(hub, wp, http):
    async def connect(role, **consent):
        login = "admin" if role == "administrator" else wp.add_user(role)
        # Not through wp-admin, where a new plugin redirects to its welcome page.
        flow = await hub.flow()
        landed = (await flow.decide(login=login, password=wp.add_password(login), **consent)).location
        return Desk(await flow.redeem(landed.query["code"]), wp, http, login)

    return connect


@pytest.fixture
def option(wp):
    """Sets an option until the test ends."""
    earlier = []

    def set_option(name, value):
        earlier.append(
            (name, wp.php("$was = get_option($args[0]); update_option(...$args); return $was;", name, value))
        )

    yield set_option
    for name, value in reversed(earlier):
        wp.php("$args[1] === false ? delete_option($args[0]) : update_option(...$args);", name, value)


@pytest.fixture
async def admin(desk_of):
    return await desk_of("administrator")


@pytest.fixture
async def editor(desk_of):
    return await desk_of("editor")
