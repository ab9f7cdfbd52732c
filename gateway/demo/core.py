"""Core REST: the index, users, application passwords, plugins and themes."""

import html
import re

from aiohttp import web

from gateway.common.jsonio import Json
from gateway.demo.http import Call, RestError
from gateway.demo.posts import CALENDAR_PLUGIN
from gateway.demo.site import DEFAULT_SERVER, Password, StandIn

_PLUGIN_NAMESPACES = {"pods/init": "pods/v1", CALENDAR_PLUGIN: "tribe/events/v1"}
_PASSWORDS = "wp/v2/users/me/application-passwords"


def handle(call: Call) -> web.Response | None:
    site, route = call.site, call.route
    if route == "":
        return call.reply(_index(site))
    if route == "mcp" and site.adapter:
        return call.reply(
            {"namespace": "mcp", "routes": {f"/{DEFAULT_SERVER}": {"methods": ["POST", "GET", "DELETE"]}}}
        )
    if route == "wp/v2/users/me":
        user = call.user(code="rest_not_logged_in")
        private = {"username": user.login, "email": user.email, "roles": user.roles}
        return call.reply(
            {"id": user.id, "name": user.login} | (private if call.query.get("context") == "edit" else {})
        )
    if route.startswith(_PASSWORDS):
        return _passwords(call, route.removeprefix(_PASSWORDS).strip("/"))
    if route == "wp/v2/plugins":
        call.user("administrator", "rest_cannot_view_plugins")
        active = site.plugins | ({"mcp-adapter/mcp-adapter": site.adapter} if site.adapter else {})
        return call.reply(
            [
                {"plugin": name, "status": "active", "version": version}
                for name, version in sorted(active.items())
            ]
        )
    if match := re.fullmatch(r"wp/v2/themes(?:/(.+))?", route):
        return _themes(call, match[1])
    if route == "wp-abilities/v1/abilities/core/get-site-info/run" and not site.is_before("6.9"):
        if call.method != "GET":
            raise RestError(405, "rest_ability_invalid_method", "Read-only abilities require GET method.")
        call.user("administrator", "rest_ability_cannot_execute")
        return call.reply({"version": site.version})
    return None


def _index(site: StandIn) -> Json:
    namespaces = ["wp/v2", *(space for plugin, space in _PLUGIN_NAMESPACES.items() if plugin in site.plugins)]
    endpoints = {"authorization": f"{site.url}/wp-admin/authorize-application.php"}
    return {
        "name": html.escape(site.name).replace("&#x27;", "&#039;"),
        "url": site.url,
        "home": site.url,
        "namespaces": namespaces + (["mcp"] if site.adapter else []),
        "authentication": {"application-passwords": {"endpoints": endpoints}} if site.passwords_on else [],
    }


def _passwords(call: Call, which: str) -> web.Response:
    site, user = call.site, call.user(code="rest_not_logged_in")
    own = {password.uuid: password for password in site.passwords if password.user is user}
    if call.method == "POST":
        if site.is_before("6.2") and any(password.name == call.body["name"] for password in own.values()):
            raise RestError(
                409, "application_password_duplicate_name", "Each application name should be unique."
            )
        created = site.add_password(user.login, call.body["name"], call.body.get("app_id", ""))
        return call.reply(_shown(created) | {"password": created.secret}, 201)
    if not which:
        return call.reply([_shown(password) for password in own.values()])
    password = call.password if which == "introspect" else own.get(which)
    if password is None:
        raise RestError(404, "rest_application_password_not_found", "Application password not found.")
    if call.method == "DELETE":
        site.passwords.remove(password)
        return call.reply({"deleted": True, "previous": _shown(password)})
    return call.reply(_shown(password))


def _shown(password: Password) -> Json:
    return {"uuid": password.uuid, "app_id": password.app_id, "name": password.name}


def _themes(call: Call, stylesheet: str | None) -> web.Response:
    """The first theme is the active one."""
    themes = [
        {
            "stylesheet": name,
            "template": template,
            "version": version,
            "status": "inactive" if number else "active",
        }
        for number, (name, template, version) in enumerate(call.site.themes)
    ]
    if call.query.get("status") == "active":
        call.user("contributor", "rest_cannot_view_active_theme")
        return call.reply(themes[:1])
    call.user("administrator", "rest_cannot_view_themes")
    if stylesheet is None:
        return call.reply(themes)
    if theme := next((theme for theme in themes if theme["stylesheet"] == stylesheet), None):
        return call.reply(theme)
    raise RestError(404, "rest_theme_not_found", "Theme not found.")
