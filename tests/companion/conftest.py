"""Sites with the companion. `make live` runs the same tests on Astra and the real plugins."""

import contextlib

import pytest

from tests.companion.routes import Routes
from tests.integrations.conftest import (  # noqa: F401
    BESIDE,
    TRAPS,
    admin,
    desk_of,
    editor,
    hub,
    install,
    option,
    require,
    with_astra,
)
from tests.support.wordpress import DISTINCT_SLUGS

BESIDE_COMPANION = BESIDE.with_name("beside-companion.php")
CLOSED = sorted(BESIDE.parent.glob("closed/*.php"))
PLUGINS = [
    *("the-events-calendar", "elementor", "advanced-custom-fields", "woocommerce", "polylang"),
    *("tablepress", "wpforms-lite", "beaver-builder-lite-version"),
]


def settled(site):
    """The first visit notes that there is no Additional CSS, and Astra stores its option."""
    site.php("wp(); wp_get_custom_css();")
    return site


@contextlib.contextmanager
def on_astra(wp_host, slugs):
    require(slugs)
    with wp_host.site(plugins=[BESIDE, BESIDE_COMPANION, DISTINCT_SLUGS], companion=True) as site:
        yield settled(install(with_astra(site), slugs))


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
