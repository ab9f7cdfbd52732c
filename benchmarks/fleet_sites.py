"""Any number of mock sites under /s0, /s1 and so on. Each request takes 100 ms. `POST /hang?sites=N` hangs the first N."""

import asyncio
import base64
import sys
import uuid

import uvloop
from aiohttp import web

SECONDS = 0.1
PLUGINS = 30
TEXT = "Open from eight to six. " * 80 + "Call 555 0100."
_edited: dict[int, str] = {}  # By site: the text of its one post.
_hanging = 0


def _user(user_id: int, login: str) -> dict:
    roles = ["administrator" if login == "admin" else "editor"]
    return {"id": user_id, "username": login, "email": f"{login}@agency.example", "roles": roles}


def _post(number: int, origin: str) -> dict:
    texts = {"title": {"raw": f"Hours of site {number}"}, "content": {"raw": _edited.get(number, TEXT)}}
    links = {"link": f"{origin}/s{number}/?p=1", "_links": {"wp:action-unfiltered-html": []}}
    return {"id": 1, "type": "post", "status": "publish", "slug": "hours"} | texts | links


def _answer(number: int, method: str, route: str, login: str, post: dict) -> object:
    if route.endswith("/application-passwords"):
        return {"password": "made", "uuid": str(uuid.uuid4())}
    if route == "wp/v2/users":
        return _user(2, "kim") if method == "POST" else []
    if route == "wp/v2/plugins":
        return [
            {
                "plugin": f"plugin-{n}/main",
                "name": f"Plugin number {n}",
                "status": "active",
                "version": f"1.{number % 20}",
            }
            for n in range(PLUGINS)
        ]
    return {
        "wp/v2/users/me": _user(1 if login == "admin" else 2, login),
        "wp/v2/themes": [{"stylesheet": "theme", "template": "theme", "version": "1.0", "status": "active"}],
        "wp-abilities/v1/abilities/core/get-environment-info/run": {
            "wp_version": "7.1",
            "php_version": "8.2",
        },
        "wp/v2/types": {
            "post": {"slug": "post", "name": "Posts", "rest_base": "posts", "rest_namespace": "wp/v2"}
        },
        "wp/v2/posts/1": post,
        "wp/v2/posts": [post],
        "": {"name": f"Site {number}", "namespaces": ["wp/v2"]},
    }.get(route, {})


async def _handle(request: web.BaseRequest) -> web.Response:
    global _hanging
    if request.path == "/hang":
        _hanging = int(request.query["sites"])
        return web.Response()
    number = int(request.path.split("/")[1].removeprefix("s"))
    await asyncio.sleep(600 if number < _hanging else SECONDS)
    login = base64.b64decode(request.headers.get("Authorization", "")[6:]).decode().partition(":")[0]
    if "rest_route" not in request.query:
        return web.Response(text=f"<body><p>{_edited.get(number, TEXT)}</p></body>", content_type="text/html")
    route = request.query["rest_route"].strip("/")
    if (request.method, route) == ("POST", "wp/v2/posts/1"):
        _edited[number] = (await request.json())["content"]
    answer = _answer(number, request.method, route, login, _post(number, str(request.url.origin())))
    return web.json_response(answer, headers={"X-WP-Total": str(len(answer))})


async def _serve(port: int) -> None:
    runner = web.ServerRunner(web.Server(_handle, access_log=None, handler_cancellation=True))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", port, backlog=4096).start()
    await asyncio.Event().wait()


if __name__ == "__main__":
    uvloop.run(_serve(int(sys.argv[1])))
