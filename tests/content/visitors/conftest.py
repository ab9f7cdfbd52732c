import secrets
import shutil

import pytest

from tests.support.wordpress import HERE

PLUGINS = [
    HERE / "plugins" / name for name in ("page-cache.php", "printed-option.php", "traps/woocommerce.php")
]


@pytest.fixture(scope="package")
def wp(wp_host):
    with wp_host.site(theme="classic", plugins=PLUGINS) as site:
        yield site


class PageCache:
    def __init__(self, wp):
        self._folder = wp.root / "wp-content"

    def use(self, mode):
        """The gateway has to be started, or its caches emptied, afterwards."""
        shutil.rmtree(self._folder / "page-cache", ignore_errors=True)
        (self._folder / "cache-mode").write_text(mode)
        (self._folder / "cleared").write_text("")

    @property
    def cleared(self):
        return (self._folder / "cleared").read_text().split()


@pytest.fixture
def cache(wp):
    cache = PageCache(wp)
    cache.use("")
    yield cache
    cache.use("")


@pytest.fixture
async def admin(hub):
    return await hub.connect()


def new_page(wp, content="", **fields):
    slug = f"page-{secrets.token_hex(3)}"
    fields = {"post_type": "page", "post_status": "publish", "post_title": slug, "post_name": slug} | fields
    return wp.save_post(post_content=content, **fields), f"{wp.url}/{slug}/"


def new_menu(wp, *labels):
    code = """$menu = wp_create_nav_menu(uniqid()); set_theme_mod('nav_menu_locations', ['primary' => $menu]);
        foreach ($args as $label) {
            wp_update_nav_menu_item($menu, 0, ['menu-item-title' => $label, 'menu-item-url' => "/$label", 'menu-item-status' => 'publish']);
        }
        return $menu;"""
    return wp.php(code, *labels)


async def edit_menu(client, menu_id, edit):
    menu = next(each for each in (await client.data("lit-menus-list"))["menus"] if each["id"] == menu_id)
    where = {key: menu[key] for key in ("type", "id", "rev")}
    return await client.data("lit-menus-update", **where, items=edit(menu["items"]))
