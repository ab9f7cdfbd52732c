"""The web server and PHP around a stand-in: routing, authentication and faults."""

import base64
import contextlib
import json
from collections.abc import AsyncIterator
from html import escape
from urllib.parse import parse_qsl

from aiohttp import web

from gateway.demo import adapter, calendar, core, login, posts
from gateway.demo.http import Call, Halt, RestError, as_php, html_reply, json_reply
from gateway.demo.site import Password, Seen, StandIn

_WARNING = b"<br />\n<b>Warning</b>:  Oops in <b>/var/www/html/wp-content/plugins/x/x.php</b> on line <b>6</b><br />\n"
_JUNK = {
    "bom": b"\xef\xbb\xbf",
    "notice": _WARNING,
    "bignotice": _WARNING * 50,
    "noise": b"stray output {not json}\n",
}
_SEEN_KEPT = 10_000


@contextlib.asynccontextmanager
async def running(site: StandIn) -> AsyncIterator[StandIn]:
    runner = web.AppRunner(application(site), access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    site.url = f"http://127.0.0.1:{runner.addresses[0][1]}{site.subdirectory}"
    for post in site.posts.values():
        post["link"] = f"{site.url}/?p={post['id']}"
    try:
        yield site
    finally:
        await runner.cleanup()


def application(site: StandIn) -> web.Application:
    async def handle(request: web.Request) -> web.StreamResponse:
        body = await request.read()
        site.seen.append(
            Seen(request.method, _route(site, request) or request.path, dict(request.headers), body)
        )
        del site.seen[:-_SEEN_KEPT]

        async def php() -> web.StreamResponse:
            return _with_faults(site, request, body)

        return await (site.intercept(request, php) if site.intercept else php())

    app = web.Application(client_max_size=64 * 1024 * 1024)
    app.router.add_route("*", "/{path:.*}", handle)
    return app


def _with_faults(site: StandIn, request: web.Request, body: bytes) -> web.Response:
    if site.fault == "maintenance":
        text = "Briefly unavailable for scheduled maintenance. Check back in a minute."
        as_json = "json" in request.headers.get("Accept", "") + request.content_type
        response = RestError(503, "wp_die", text).response if as_json else html_reply(text, 503)
        response.headers["Retry-After"] = "600"
        return response
    try:
        if site.fault == "fatal":
            raise Halt("fatal")
        response = _respond(site, request, body)
    except RestError as error:
        response = error.response
    except Halt as halt:
        return _halted(str(halt))
    if (junk := _JUNK.get(site.fault or "")) and isinstance(response.body, bytes):
        if site.fault == "bignotice":  # Past PHP's buffer, the status and headers can no longer be set.
            return web.Response(body=junk + response.body, content_type="text/html")
        response.body = junk + response.body
    return response


def _halted(how: str) -> web.Response:
    if how == "exit":
        return json_reply(None)
    if how == "die":
        return RestError(500, "wp_die", "Stopped by wp_die").response
    error = {
        "message": "Uncaught Error in /var/www/html/wp-content/plugins/x/x.php:8\nStack trace:\n#0 {main}"
    }
    body = {
        "code": "internal_server_error",
        "message": "<p>A critical error.</p>",
        "data": {"status": 500, "error": error},
    }
    return json_reply(body, 500)


def _route(site: StandIn, request: web.Request) -> str | None:
    path = request.path.removeprefix(site.subdirectory)
    if site.subdirectory and path == request.path:
        return None
    if "rest_route" in request.query:
        return request.query["rest_route"].strip("/")
    return (
        path.removeprefix("/wp-json").strip("/")
        if site.pretty_permalinks and path.startswith("/wp-json")
        else None
    )


def _respond(site: StandIn, request: web.Request, body: bytes) -> web.Response:
    route = _route(site, request)
    if route is None:
        return _page(site, request, body)
    password = _authenticate(site, request.headers.get("Authorization", ""))
    if site.rest_locked and password is None:
        raise RestError(401, "rest_not_logged_in", "Login required.")
    try:
        parsed = as_php(json.loads(body)) if body and request.content_type == "application/json" else None
    except ValueError:
        raise RestError(400, "rest_invalid_json", "Invalid JSON body passed.") from None
    call = Call(
        site,
        request.query.get("_method", request.method),
        route,
        request.query,
        request.headers,
        parsed,
        password,
    )
    for part in (adapter, core, posts, calendar):
        if (response := part.handle(call)) is not None:
            return response  # type: ignore[no-any-return]
    raise RestError(404, "rest_no_route", "No route was found matching the URL and request method.")


def _authenticate(site: StandIn, authorization: str) -> Password | None:
    if not site.passwords_on or not authorization.startswith("Basic "):
        return None
    name, _, secret = base64.b64decode(authorization[6:]).decode().partition(":")
    known = (each for each in site.passwords if name in (each.user.login, each.user.email))
    return next((each for each in known if each.secret == secret.replace(" ", "")), None)


def _page(site: StandIn, request: web.Request, body: bytes) -> web.Response:
    fields = {**request.query, **dict(parse_qsl(body.decode(errors="replace")))}
    path = request.path.removeprefix(site.subdirectory)
    if path == "/wp-login.php":
        return login.log_in(site, fields)
    if path == "/wp-admin/authorize-application.php":
        return login.authorize(site, request, fields)
    if path == "/feed/" or "feed" in fields:
        generator = (
            f"<generator>https://wordpress.org/?v={site.version}</generator>" if site.generator_tag else ""
        )
        return web.Response(text=f"<rss>{generator}</rss>", content_type="application/rss+xml")
    if path.startswith("/wp-json/") and request.method == "GET" and not path.endswith("/"):
        return html_reply("", 301, {"Location": f"{site.url}{path}/?{request.query_string}"})
    if (
        "p" in fields
        and site.posts.get(int(fields["p"]) if fields["p"].isdecimal() else 0, {}).get("status") != "publish"
    ):
        return html_reply("<h1>Not found</h1>", 404)
    published = (post for post in site.posts.values() if post["status"] == "publish")
    articles = "".join(f"<h2>{escape(post['title'])}</h2>{post['content']}" for post in published)
    return html_reply(
        f"<h1>{escape(site.name)}</h1><p>A stand-in site.</p>{articles}",
        200,
        {"Content-Security-Policy": "sandbox"},
    )
