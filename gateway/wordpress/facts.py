"""What a site is and runs. Whatever the user's role cannot see stays None."""

import html
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from gateway.common import integrations
from gateway.common.integrations import Loaded
from gateway.common.jsonio import Json, as_dict, as_text, dicts_in, dig, texts_in
from gateway.common.tasks import gather_limited
from gateway.common.text import printable
from gateway.wordpress.failures import LoginRefused, SiteError
from gateway.wordpress.rest import RestClient, RestRefused
from gateway.wordpress.site import Query

MAX_PLUGINS = 200
PLUGIN_QUERY = {"_fields": "plugin,name,status,version"}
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
    components: tuple[Component, ...] = field(
        default_factory=lambda: tuple(Component(each.name, None) for each in _components())
    )
    plugins: list[Json] | None = None  # The active ones.
    namespaces: frozenset[str] = frozenset()


class Detected(NamedTuple):
    name: str
    components: frozenset[str]  # The integrations that are active.
    namespaces: frozenset[str]


async def read_index(rest: RestClient) -> Index:
    async def ask(style: str) -> Index:
        value = (await rest.read("", {"_fields": "name,url,namespaces,authentication"}, style)).value
        if "namespaces" not in as_dict(value):
            raise SiteError("not_wordpress")
        approval = dig(value, "authentication", "application-passwords", "endpoints", "authorization")
        namespaces = frozenset(texts_in(value["namespaces"])[:1000])
        return Index(plain_name(value.get("name")), as_text(value.get("url")), namespaces, as_text(approval))

    return await rest.in_any_style(ask, proves=False)


async def detect(rest: RestClient) -> Detected:
    index, theme = await gather_limited(2, [lambda: _index_if_open(rest), lambda: _active_theme(rest)])
    active = frozenset(
        name
        for name, _, each in integrations.installed().loaded
        if each.namespace in index.namespaces
        or each.theme == _parent(theme)
        or not (each.namespace or each.theme)
    )
    return Detected(index.name, active, index.namespaces)


async def survey(rest: RestClient) -> Survey:
    index, version, theme, plugins = await gather_limited(
        4,
        [
            lambda: _index_if_open(rest),
            lambda: wordpress_version(rest),
            lambda: _active_theme(rest),
            lambda: get_if_allowed(rest, "wp/v2/plugins", PLUGIN_QUERY),
        ],
    )
    active = None if plugins is None else _active_plugins(plugins)
    components = [
        await _theme(rest, each, theme) if each.integration.theme else _plugin(each, active, index)
        for each in _components()
    ]
    return Survey(index.name, version, tuple(components), active, index.namespaces)


def plain_name(value: object, limit: int = 80) -> str:
    """A name that WordPress has escaped for HTML, as one line of text."""
    return printable(html.unescape(as_text(value)[:500]), limit)


def is_active(plugin: Json) -> bool:
    return plugin.get("status") in ("active", "network-active")


def _active_plugins(plugins: Any) -> list[Json]:
    return [
        {
            "plugin": printable(as_text(plugin.get("plugin")), 100),
            "name": plain_name(plugin.get("name")),
            "version": _version(plugin),
        }
        for plugin in dicts_in(plugins)
        if is_active(plugin)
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


def _components() -> list[Loaded]:
    return [each for each in integrations.installed().loaded if each.integration.is_component]


def _parent(theme: Json | None) -> str:
    return as_text(dig(theme, "template")).lower()


async def _theme(rest: RestClient, wanted: Loaded, theme: Json | None) -> Component:
    if theme is None or _parent(theme) != wanted.integration.theme:
        return Component(wanted.name, None if theme is None else False)
    if theme.get("stylesheet") != theme["template"]:  # A child theme has a version of its own.
        theme = await get_if_allowed(rest, f"wp/v2/themes/{theme['template']}", {"_fields": "version"})
    return Component(wanted.name, True, _version(theme))


def _plugin(wanted: Loaded, plugins: list[Json] | None, index: Index) -> Component:
    for plugin in plugins or ():
        if plugin["plugin"] == wanted.integration.plugin:
            return Component(wanted.name, True, _version(plugin))
    if wanted.integration.namespace in index.namespaces:
        return Component(wanted.name, True)
    return Component(wanted.name, None if plugins is None else False)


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
