"""Core REST for posts, pages, terms and media."""

import itertools
import re

from aiohttp import web

from gateway.common import clock
from gateway.common.jsonio import Json, as_dict
from gateway.demo.http import Call, RestError
from gateway.demo.site import StandIn, User

CALENDAR_PLUGIN = "the-events-calendar/the-events-calendar"
_TAXONOMIES = {"category": "categories", "post_tag": "tags"}
_ALWAYS_EMPTY = (
    "templates",
    "template-parts",
    "navigation",
    "menus",
    "widgets",
    "comments",
    "media",
    "users",
)
_TEXTS = ("title", "content", "excerpt")


def add(site: StandIn, kind: str, author: int = 1, **values: object) -> Json:
    post_id = next(number for number in itertools.count(1) if number not in site.posts)
    post: Json = {
        "id": post_id,
        "type": kind,
        "author": author,
        "status": "draft",
        "slug": "",
        "featured_media": 0,
    }
    post |= dict.fromkeys(_TEXTS, "") | {"meta": {"footnotes": ""}, "link": f"{site.url}/?p={post_id}"}
    own: dict[str, Json] = {"page": {"parent": 0}, "post": {"categories": [], "tags": []}}
    post |= own.get(kind, {})
    site.posts[post_id] = post | values | {"modified": clock.iso(clock.now())[:-1]}
    return site.posts[post_id]


def handle(call: Call) -> web.Response | None:
    site = call.site
    bases = {"posts": "post", "pages": "page"} | (
        {"tribe_events": "tribe_events"} if CALENDAR_PLUGIN in site.plugins else {}
    )
    match = re.fullmatch(r"wp/v2/(\w+)(?:/(\d+))?", call.route)
    base = match[1] if match else ""
    if call.method == "GET" and call.route.removeprefix("wp/v2/") in _ALWAYS_EMPTY:
        return call.reply([], total=0)
    if call.method == "GET" and base == "settings":
        call.user("administrator", "rest_forbidden")
        return call.reply({"title": site.name})
    if base == "types":
        call.user("contributor", "rest_cannot_view")
        described = {
            kind: {"rest_base": name, "taxonomies": list(_TAXONOMIES) if kind == "post" else []}
            for name, kind in bases.items()
        }
        return call.reply(described)
    if base == "taxonomies":
        return call.reply({slug: {"rest_base": name} for slug, name in _TAXONOMIES.items()})
    if base in _TAXONOMIES.values():
        return _terms(call, base)
    if base == "media" and call.method == "POST":
        return _upload(call)
    if not match or base not in bases:
        return None
    if call.method == "OPTIONS":
        return call.reply({"schema": {"properties": {}}})
    user = call.user("editor" if base == "pages" else "contributor", "rest_forbidden_context")
    if match[2]:
        return _item(call, user, bases[base], int(match[2]))
    if call.method == "POST":
        return call.reply(_shown(_save(add(site, bases[base], user.id), as_dict(call.body), user), user), 201)
    return _list(call, user, bases[base])


def _item(call: Call, user: User, kind: str, post_id: int) -> web.Response:
    post = call.site.posts.get(post_id)
    if post is None or post["type"] != kind:
        raise RestError(404, "rest_post_invalid_id", "Invalid post ID.")
    if post["author"] != user.id:
        call.user("editor", "rest_cannot_edit")
    if call.method != "GET":
        _save(post, {"status": "trash"} if call.method == "DELETE" else as_dict(call.body), user)
    return call.reply(_shown(post, user))


def _save(post: Json, values: Json, user: User) -> Json:
    post |= {key: value for key, value in values.items() if key in post and key not in ("id", "type", "meta")}
    # Meta that nobody has registered is dropped without a word.
    post["meta"] |= {key: value for key, value in as_dict(values.get("meta")).items() if key in post["meta"]}
    if not user.is_at_least("editor"):
        post["content"] = re.sub(r"</?(iframe|script)[^>]*>", "", post["content"])
    post["modified"] = clock.iso(clock.now())[:-1]
    return post


def _shown(post: Json, user: User) -> Json:
    links: Json = (
        {"wp:action-unfiltered-html": [], "wp:action-publish": []} if user.is_at_least("editor") else {}
    )
    public = {key: value for key, value in post.items() if key != "event"}
    return public | {key: {"raw": post[key]} for key in _TEXTS} | {"_links": links}


def _list(call: Call, user: User, kind: str) -> web.Response:
    status, words = call.query.get("status", "publish"), call.query.get("search", "").lower().split()
    found = [
        _shown(post, user)
        for post in sorted(call.site.posts.values(), key=lambda post: post["modified"], reverse=True)
        if post["type"] == kind
        and (post["status"] == status or (status == "any" and post["status"] != "trash"))
        and all(word in f"{post['title']} {post['content']}".lower() for word in words)
    ]
    return _page(call, found)


def _page(call: Call, found: list[Json]) -> web.Response:
    included, excluded = (call.query.get(name, "").split(",") for name in ("include", "exclude"))
    found = [each for each in found if included == [""] or str(each["id"]) in included]
    found = [each for each in found if str(each["id"]) not in excluded]
    if call.query.get("orderby") == "id":
        found.sort(key=lambda each: each["id"], reverse=call.query.get("order") != "asc")
    size, page = int(call.query.get("per_page", 10)), int(call.query.get("page", 1))
    start = int(call.query.get("offset", size * (page - 1)))
    return call.reply(found[start : start + size], total=len(found))


def _terms(call: Call, taxonomy: str) -> web.Response:
    terms = call.site.terms
    if call.method == "POST":
        call.user("contributor", "rest_cannot_create")
        term_id = len(terms) + 1
        terms[term_id] = {"id": term_id, "taxonomy": taxonomy, "name": call.body["name"]}
        return call.reply(terms[term_id], 201)
    search = call.query.get("search", "").lower()
    own = (term for term in terms.values() if term["taxonomy"] == taxonomy and search in term["name"].lower())
    return _page(call, list(own))


def _upload(call: Call) -> web.Response:
    user = call.user("author", "rest_cannot_create")
    filename = call.headers.get("Content-Disposition", "").partition("filename=")[2].strip('"')
    if not re.search(r"\.(png|jpe?g|gif|webp|pdf)$", filename):
        raise RestError(
            500, "rest_upload_sideload_error", "Sorry, you are not allowed to upload this file type."
        )
    file = add(call.site, "attachment", user.id, title=call.query.get("title", ""))
    file |= {"source_url": f"{call.site.url}/uploads/{filename}", "alt_text": call.query.get("alt_text", "")}
    return call.reply(_shown(file, user), 201)
