"""Sites with the companion. `make live` runs the same tests on Astra and the real plugins."""

import contextlib
import os
import shutil
from pathlib import Path

import pytest

from tests.companion.routes import Routes
from tests.plugins.conftest import BESIDE, TRAPS, admin, desk_of, editor, hub, install, option, require  # noqa: F401
from tests.support.wordpress import DISTINCT_SLUGS

BESIDE_COMPANION = BESIDE.with_name("beside-companion.php")
CLOSED = sorted(BESIDE.parent.glob("closed/*.php"))
PLUGINS = [
    *("the-events-calendar", "elementor", "advanced-custom-fields", "woocommerce", "polylang"),
    *("tablepress", "wpforms-lite", "beaver-builder-lite-version"),
]


def settled(site):
    """The first visit notes that there is no Additional CSS."""
    site.php("wp_get_custom_css();")
    return site


@contextlib.contextmanager
def on_astra(wp_host, slugs):
    astra = Path(os.environ.get("LIT_PLUGINS", "LIT_PLUGINS")).resolve() / "astra"
    if not astra.is_dir():
        pytest.skip("needs astra in the folder that LIT_PLUGINS names")
    with wp_host.site(plugins=[BESIDE, BESIDE_COMPANION, DISTINCT_SLUGS], companion=True) as site:
        shutil.rmtree(theme := site.root / "wp-content" / "themes" / "astra")
        theme.symlink_to(astra)
        site.php("switch_theme('astra');")
        yield settled(install(site, require(slugs)))


@pytest.fixture(scope="package")
def imitations(wp_host):
    # With Pods, find would read every post type whole.
    plugins = [
        *(each for each in TRAPS if each.stem != "pods"),
        *CLOSED,
        BESIDE,
        BESIDE_COMPANION,
        DISTINCT_SLUGS,
    ]
    with wp_host.site("astra", plugins, companion=True) as site:
        yield settled(site)


@pytest.fixture(scope="package")
def real(wp_host):
    with on_astra(wp_host, PLUGINS) as site:
        yield site


@pytest.fixture(params=["imitations", pytest.param("real", marks=pytest.mark.live)])
def wp(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def routes_of(wp, http):
    return lambda role: Routes.of(wp, http, role)
