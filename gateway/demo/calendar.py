"""The Events Calendar's API, with its traps: it publishes drafts and clears what is not sent."""

import re

from aiohttp import web

from gateway.common.jsonio import Json
from gateway.demo import posts
from gateway.demo.http import Call, RestError

CLEARED: Json = {
    **dict.fromkeys(
        ("all_day", "featured", "sticky", "show_map", "show_map_link", "hide_from_listings"), False
    ),
    "cost": "",
    "website": "",
}


def handle(call: Call) -> web.Response | None:
    match = re.fullmatch(r"tribe/events/v1/events(?:/(\d+))?", call.route)
    if not match or posts.CALENDAR_PLUGIN not in call.site.plugins:
        return None
    if match[1]:
        post = call.site.posts.get(int(match[1]), {})
        if "event" not in post:
            raise RestError(404, "event-not-found", "The requested post ID does not exist or is not an event")
        return call.reply(_shown(_save(call, post) if call.method == "POST" else post))
    if call.method == "POST":
        if not {"start_date", "end_date"} <= call.body.keys():
            raise RestError(400, "rest_missing_callback_param", "Missing parameter(s): start_date, end_date")
        post = posts.add(
            call.site, "tribe_events", call.user("author").id, event={"timezone": "Europe/Berlin"}
        )
        event = _save(call, post)["event"]
        # Until its first update, an event without a website shows its own page as that.
        event["website"] = event["website"] or post["link"]
        return call.reply(_shown(post), 201)
    first, last = call.query.get("start_date", ""), call.query.get("end_date", "9999")
    events = [
        _shown(post) for post in call.site.posts.values() if "event" in post and post["status"] != "trash"
    ]
    found = [event for event in events if event["end_date"] >= first and event["start_date"] <= last]
    return call.reply({"events": sorted(found, key=lambda event: event["start_date"]), "total": len(found)})


def _save(call: Call, post: Json) -> Json:
    call.user("author")
    body, event = call.body, post["event"]
    event |= CLEARED | {
        key: body[key] for key in (*CLEARED, "start_date", "end_date", "timezone", "venue") if key in body
    }
    if event["all_day"]:
        event |= {
            "start_date": f"{event['start_date'][:10]} 00:00:00",
            "end_date": f"{event['end_date'][:10]} 23:59:59",
        }
    post |= {"status": body.get("status", "publish"), "title": body.get("title", post["title"])}
    post["featured_media"] = body.get("image", 0)
    if "description" in body:
        post["content"] = body["description"].replace("\\", "")
    return post


def _shown(post: Json) -> Json:
    event = post["event"]
    cost = event["cost"]
    return {
        **event,
        **{key: post[key] for key in ("id", "status", "title")},
        "url": post["link"],
        "cost": f"${cost}" if cost[:1].isdigit() else cost,
        "cost_details": {
            "currency_symbol": "",
            "currency_position": "",
            "values": [cost.lower()] if cost else [],
        },
        "venue": {"id": event["venue"], "status": "publish"} if event.get("venue") else [],
        "organizer": [],
    }
