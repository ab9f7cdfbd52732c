"""wp-login.php and authorize-application.php."""

import re
import secrets
from collections.abc import Mapping
from html import escape
from urllib.parse import quote, urlencode

from aiohttp import web
from yarl import URL

from gateway.demo.http import html_reply
from gateway.demo.site import LOGIN_PASSWORD, StandIn, User

_NOTE = "<p><strong>This is a stand-in, not real WordPress.</strong></p>"
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def cookie_name(site: StandIn) -> str:
    return f"wordpress_logged_in_{URL(site.url).port}"  # Cookies on loopback ignore the port.


def log_in(site: StandIn, fields: Mapping[str, str]) -> web.Response:
    user, target = site.users.get(fields.get("log", "")), fields.get("redirect_to", site.url)
    if user and fields.get("pwd") == LOGIN_PASSWORD:
        response = _redirect(target if target.startswith(site.url + "/") else site.url)
        site.logins[cookie := secrets.token_hex(16)] = user
        response.set_cookie(cookie_name(site), cookie, httponly=True)
        return response
    return html_reply(
        f'<h1>Log in to {escape(site.name)}</h1>{_NOTE}<form method="post" action="{site.url}/wp-login.php">'
        f'{_hidden({"redirect_to": target})}<p><label>User ({escape(", ".join(site.users))}) <input name="log"></label>'
        f'<p><label>Password ({LOGIN_PASSWORD}) <input name="pwd" type="password"></label>'
        '<p><input type="submit" id="wp-submit" value="Log In"></form>'
    )


def authorize(site: StandIn, request: web.BaseRequest, fields: Mapping[str, str]) -> web.Response:
    user = site.logins.get(request.cookies.get(cookie_name(site), ""))
    if user is None:
        here = site.url + request.raw_path.removeprefix(site.subdirectory)
        return _redirect(f"{site.url}/wp-login.php?redirect_to={quote(here, safe='')}&reauth=1")
    success = fields.get("success_url", "")
    reject = fields.get("reject_url") or f"{success}{'&' if '?' in success else '?'}success=false"
    if "reject" in fields:
        return _redirect(reject)
    if "approve" in fields:
        return _approve(site, user, fields)
    if not site.passwords_on or "Authorization" in request.headers:
        return html_reply("Application passwords are not available.", 501)
    if not _UUID.fullmatch(fields.get("app_id") or "00000000-0000-0000-0000-000000000000"):
        return html_reply("The application ID must be a UUID.", 500)
    if not (_accepts(site, success) and _accepts(site, reject)):
        return html_reply("The URL must be served over a secure connection.", 500)
    kept = {"app_id": fields.get("app_id", ""), "success_url": success, "reject_url": reject}
    return html_reply(
        f'<h1>Authorize Application</h1>{_NOTE}<form method="post" action="{site.url}/wp-admin/authorize-application.php">'
        f'{_hidden(kept)}<input name="app_name" size="50" value="{escape(fields.get("app_name", ""))}">'
        '<p><input type="submit" name="approve" id="approve" value="Yes, I approve of this connection"> '
        '<input type="submit" name="reject" id="reject" value="No"></form>'
    )


def _approve(site: StandIn, user: User, fields: Mapping[str, str]) -> web.Response:
    name = fields["app_name"]
    if site.is_before("6.2") and any(each.user is user and each.name == name for each in site.passwords):
        return html_reply("Each application name should be unique.")
    password = site.add_password(user.login, name, fields.get("app_id", ""))
    # PHP rebuilds the query: a dot in a key becomes an underscore, and a clashing key is overwritten.
    url = URL(fields["success_url"])
    query = {key.replace(".", "_"): value for key, value in url.query.items()}
    query |= {"site_url": site.url, "user_login": user.login, "password": password.secret}
    base = fields["success_url"].partition("#")[0].partition("?")[0]
    return _redirect(f"{base}?{urlencode(query)}" + (f"#{url.fragment}" if url.fragment else ""))


def _accepts(site: StandIn, url: str) -> bool:
    loopback = URL(url).host in ("127.0.0.1", "::1") and not site.is_before("7.0")
    return site.local or loopback or not url.startswith("http://")


def _hidden(values: Mapping[str, str]) -> str:
    return "".join(
        f'<input type="hidden" name="{name}" value="{escape(value)}">' for name, value in values.items()
    )


def _redirect(location: str) -> web.Response:
    return web.Response(status=302, content_type="text/html", headers={"Location": location})
