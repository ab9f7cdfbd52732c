"""A stand-in with one ability for each thing that an ability can do."""

import base64

from gateway.demo.http import Halt
from gateway.demo.site import Ability, AbilityError, StandIn, User

PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
READ = {"title": "Lab &amp; Co&#039;s Site", "empty_object": {}, "empty_array": [], "text": "café / 😀"}


def _schema(required=(), **types):
    properties = {name: {"type": kind} for name, kind in types.items()}
    return {"type": "object", "properties": properties} | ({"required": list(required)} if required else {})


def _raising(error):
    def run(_):
        raise error

    return run


def lab_site(**settings):
    site = StandIn("Lab & Co's Site", **settings)
    site.users["norole"] = User(6, "norole", [])
    site.users["jo b@site.example"] = User(7, "jo b@site.example", ["editor", "author"])
    site.written = []

    def write(values):
        site.written.append(values["title"])
        return {"id": 5 + len(site.written)}

    def noisy(_):
        site.fault = "noise"
        return {"ok": True}

    def ability(name, run, *more, **options):
        return Ability(f"lab/{name}", f"Lab ability {name}", run, *more, **options)

    site.abilities = [
        ability("read", lambda _: READ),
        ability("echo", lambda values: {"got": values}, input_schema=_schema(text="string", extra="object")),
        ability(
            "write", write, False, "contributor", _schema(["title"], title="string"), _schema(id="integer")
        ),
        ability("admin-only", lambda _: {"ok": True}, role="administrator"),
        ability("wp-error", _raising(AbilityError("The lab ability failed."))),
        ability("throws", _raising(RuntimeError("Lab exception"))),
        ability("image", lambda _: {"type": "image", "mimeType": "image/png", "results": PIXEL}),
        ability("list", lambda _: [1, 2, 3]),
        ability("scalar", lambda _: "plain text"),
        ability("noisy", noisy),
        ability("fatal", _raising(Halt("fatal"))),
        ability("dies", _raising(Halt("die"))),
        ability("exits", _raising(Halt("exit"))),
        ability("slow", lambda _: {"ok": True}),
        ability("hidden", lambda _: {}, exposed=False),
        Ability("core/get-site-info", "", lambda _: {}, exposed=False),
    ]
    site.resources = {"lab://notes": ability("resource", lambda _: "Lab notes")}
    site.prompts = [
        ability(
            "prompt", lambda v: f"Write about {v['topic']}", input_schema=_schema(["topic"], topic="string")
        )
    ]
    direct = ("read", "echo", "write", "admin-only", "wp-error", "throws", "image", "list", "scalar")
    site.custom_servers = {"lab/mcp": [f"lab/{name}" for name in direct]}
    return site


def calls(site, marker):
    return [seen for seen in site.seen if marker.encode() in seen.body]
