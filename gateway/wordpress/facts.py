"""What a site is and runs. Whatever the user's role cannot see stays None."""

import html
import re
from dataclasses import dataclass
from typing import Any

from gateway.common.jsonio import Json, as_dict, as_text, dicts_in, dig, texts_in
from gateway.common.tasks import gather_limited
from gateway.common.text import printable
from gateway.wordpress.failures import LoginRefused, SiteError
from gateway.wordpress.rest import RestClient, RestRefused
from gateway.wordpress.site import Query

DIVI, PODS, CALENDAR = "divi", "pods", "the-events-calendar"
_PLUGINS = {PODS: ("pods/init", "pods/v1"), CALENDAR: (f"{CALENDAR}/{CALENDAR}", "tribe/events/v1")}
YOAST, WOOCOMMERCE, POLYLANG = "wordpress-seo", "woocommerce", "polylang"
NEW_CALENDAR_API = "tec/v1"
_NAMESPACES = {
    NEW_CALENDAR_API: NEW_CALENDAR_API,
    YOAST: "yoast/v1",
    WOOCOMMERCE: "wc/v3",
    POLYLANG: "pll/v1",
} | {name: namespace for name, (_, namespace) in _PLUGINS.items()}
MAX_PLUGINS = 200
_GENERATOR = re.compile(rb"<generator>https?://wordpress\.org/\?v=([\w.-]{1,30})</generator>")


@dataclass(frozen=True)
class Index:
    name: str
    wordpress_url: str
    namespaces: frozenset[str]
    approval_url: str  # Empty where application passwords are off.


@dataclass(frozen=True)
class Component:
    id: str
    active: bool | None
    version: str | None = None


@dataclass(frozen=True)
class Survey:
    name: str = ""
    version: str | None = None
    components: tuple[Component, ...] = tuple(Component(each, None) for each in (DIVI, *_PLUGINS))
    plugins: list[Json] | None = None  # The active ones.
    namespaces: frozenset[str] = frozenset()


async def read_index(rest: RestClient) -> Index:
    async def ask(style: str) -> Index:
        value = (await rest.read("", {"_fields": "name,url,namespaces,authentication"}, style)).value
        if "namespaces" not in as_dict(value):
            raise SiteError("not_wordpress")
        approval = dig(value, "authentication", "application-passwords", "endpoints", "authorization")
        name = printable(html.unescape(as_text(value.get("name"))[:500]), 80)
        namespaces = frozenset(texts_in(value["namespaces"])[:1000])
        return Index(name, as_text(value.get("url")), namespaces, as_text(approval))

    return await rest.in_any_style(ask, proves=False)


async def active_components(rest: RestClient) -> tuple[str, frozenset[str]]:
    """The site's name, and what is known to be active."""
    index, theme = await gather_limited(2, [lambda: _index_if_open(rest), lambda: _active_theme(rest)])
    active = {name for name, namespace in _NAMESPACES.items() if namespace in index.namespaces}
    return index.name, frozenset(active | ({DIVI} if _is_divi(theme) else set()))


async def survey(rest: RestClient) -> Survey:
    index, version, divi, plugins = await gather_limited(
        4,
        [
            lambda: _index_if_open(rest),
            lambda: wordpress_version(rest),
            lambda: _divi(rest),
            lambda: get_if_allowed(rest, "wp/v2/plugins", {"_fields": "plugin,name,status,version"}),
        ],
    )
    active = None if plugins is None else _active_plugins(plugins)
    components = (divi, *(_plugin(name, active, index) for name in _PLUGINS))
    return Survey(index.name, version, components, active, index.namespaces)


def _active_plugins(plugins: Any) -> list[Json]:
    return [
        {
            "plugin": printable(as_text(plugin.get("plugin")), 100),
            "name": printable(html.unescape(as_text(plugin.get("name"))[:500]), 80),
            "version": _version(plugin),
        }
        for plugin in dicts_in(plugins)
        if plugin.get("status") in ("active", "network-active")
    ][:MAX_PLUGINS]


async def get_if_allowed(rest: RestClient, route: str, query: Query) -> Any:
    try:
        return await rest.get(route, query)
    except (RestRefused, LoginRefused):  # Security plugins answer 401 on routes that they close.
        return None
    except SiteError as error:
        if error.cause in ("firewall", "not_wordpress", "http_authentication"):
            return None
        raise


async def _index_if_open(rest: RestClient) -> Any:
    try:
        return await read_index(rest)
    except (RestRefused, LoginRefused):
        return Index("", "", frozenset(), "")


async def _active_theme(rest: RestClient) -> Json | None:
    themes = await get_if_allowed(
        rest, "wp/v2/themes", {"status": "active", "_fields": "stylesheet,template,version"}
    )
    return next(iter(dicts_in(themes)), None)


def _is_divi(theme: Json | None) -> bool:
    return as_text(dig(theme, "template")).lower() == DIVI


async def _divi(rest: RestClient) -> Component:
    theme = await _active_theme(rest)
    if theme is None or not _is_divi(theme):
        return Component(DIVI, None if theme is None else False)
    if theme.get("stylesheet") != theme["template"]:  # A child theme's version is not Divi's.
        theme = await get_if_allowed(rest, f"wp/v2/themes/{theme['template']}", {"_fields": "version"})
    return Component(DIVI, True, _version(theme))


def _plugin(name: str, plugins: list[Json] | None, index: Index) -> Component:
    file, namespace = _PLUGINS[name]
    for plugin in plugins or ():
        if plugin["plugin"] == file:
            return Component(name, True, _version(plugin))
    if namespace in index.namespaces:
        return Component(name, True)
    return Component(name, None if plugins is None else False)


async def wordpress_version(rest: RestClient) -> str | None:
    route = "wp-abilities/v1/abilities/core/get-site-info/run"
    if version := _version(await get_if_allowed(rest, route, {"input[fields][]": "version"})):
        return version
    for path in ("/?feed=rss2", "/feed/"):
        if match := _GENERATOR.search((await rest.page(path)).body):
            return match[1].decode()
    return None


def _version(value: Any) -> str | None:
    return printable(as_text(dig(value, "version")), 30) or None
