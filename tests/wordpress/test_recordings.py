"""Replays exchanges recorded on real sites against the stand-in.

Status, kind of body, session header and redirect must agree. So must every value that the stand-in
sends, apart from free text and generated values. It may leave out keys that the gateway never reads.
"""

import json
import re
from urllib.parse import quote

import aiohttp
import pytest
from yarl import URL

from gateway.demo import login, posts
from gateway.wordpress.php import find_json
from tests.support.client import fetch

VARIES = {"description", "uuid", "password", "url", "link", "source_url"}
NEEDED = {
    "result",
    "error",
    "code",
    "isError",
    "structuredContent",
    "content",
    "roles",
    "nextCursor",
    "tools",
}
NEEDED |= {"input_schema", "output_schema", "protocolVersion", "all_day", "cost", "featured", "status"}
BAD_PASSWORD = re.compile(r"wrong-password|login-password|revoked|after-revoke")
SETTINGS = [
    (r"fault-(bom|notice|bignotice|fatal)", lambda m: {"fault": m[1]}),
    (r"^maintenance", lambda _: {"fault": "maintenance"}),
    (r"nopw|passwords-disabled|over-http", lambda _: {"passwords_on": False}),
    (r"rest-locked", lambda _: {"rest_locked": True}),
    (r"no-adapter|adapter-not-installed", lambda _: {"adapter": None, "plugins": {}}),
    (r"plain-permalinks", lambda _: {"pretty_permalinks": False, "version": "7.0.4"}),
    (r"generator-removed", lambda _: {"generator_tag": False}),
    (r"wp(\d[\d.]+)$", lambda m: {"version": m[1]}),
]
# What the gateway never asks of a site, and entries of a plugin or a browser rather than of the site.
NOT_MODELLED = {
    "core-rest": r"early-user|get-(environment|user)-info|settings-|-static|plugin-missing|abilities-list|version-(home|opml)",
    "authorize-application": r"^browser-",
    "debian-6.1": r"^plugins-admin",
    "events-calendar": r"^(?!calendar-(create|update|move))",
}
FILES = {
    "adapter-0.5.0": {},
    "adapter-0.4.1": {"adapter": "0.4.1"},
    "core-rest": {},
    "authorize-application": {"local": False},
    "debian-6.1": {
        "version": "6.1.17",
        "adapter": None,
        "themes": [("twentytwentythree",) * 2 + ("1.0",)],
        "plugins": {},
    },
    "events-calendar": {"plugins": {posts.CALENDAR_PLUGIN: "6.17.2"}},
}
RECORDED_SITE = {
    "themes": [("divi-child", "Divi", "1.2.3"), ("Divi", "Divi", "5.0.0")],
    "plugins": {"pods/init": "3.3.9.1"},
    "fault": None,
    "passwords_on": True,
    "rest_locked": False,
    "adapter": "0.5.0",
    "pretty_permalinks": True,
    "version": "7.1",
    "generator_tag": True,
}


def disagreement(ours, recorded, path=""):
    if isinstance(ours, dict) and isinstance(recorded, dict):
        if odd := (ours.keys() - recorded.keys()) | ((recorded.keys() & NEEDED) - ours.keys()):
            return f"{path}: keys {odd}"
        compared = [
            key for key in ours if key not in VARIES and not path.endswith((".capabilities", ".data.error"))
        ]
        if isinstance(
            ours.get("code"), str
        ):  # WordPress's own messages are translated; only the code counts.
            compared = [key for key in compared if key != "message"]
        if "structuredContent" in ours:
            compared.remove("content")
        return next(filter(None, (disagreement(ours[k], recorded[k], f"{path}.{k}") for k in compared)), None)
    if isinstance(ours, list) and isinstance(recorded, list):
        if path in ("", ".namespaces"):  # The recorded site had more installed.
            unmatched = [
                item for item in ours if all(disagreement(item, other, ".item") for other in recorded)
            ]
            return f"{path}: {unmatched}" if unmatched or bool(ours) != bool(recorded) else None
        if len(ours) != len(recorded):
            return f"{path}: {len(ours)} items, not {len(recorded)}"
        return next(
            filter(None, (disagreement(a, b, path) for a, b in zip(ours, recorded, strict=True))), None
        )
    if path.endswith(".results"):  # Mangled bytes.
        return None
    return None if ours == recorded else f"{path}: {ours!r}, not {recorded!r}"


class Replay:
    def __init__(self, site, http, settings):
        self.site, self.http, self.settings = site, http, RECORDED_SITE | settings
        self.names = {}  # Recorded sessions, uuids and ids, to the stand-in's.
        self.current = {}

    def prepare(self, name):
        vars(self.site).update(self.settings)
        for pattern, changes in SETTINGS:
            if match := re.search(pattern, name):
                vars(self.site).update(changes(match))

    def headers(self, entry):
        headers = {key: self.names.get(value, value) for key, value in entry["request"]["headers"].items()}
        if match := re.fullmatch(r"Basic <base64 of (.*):.*>", headers.get("Authorization", "")):
            user = match[1].replace("admin@site.example", "admin")
            secret = "wrong"
            if user in self.site.users and not BAD_PASSWORD.search(entry["name"]):
                if self.current.get(user) not in self.site.passwords:
                    self.current[user] = self.site.add_password(user)
                secret = self.current[user].secret
            headers["Authorization"] = aiohttp.encode_basic_auth(match[1], secret)
        if "Cookie" in headers:
            approver = URL(entry["response"]["headers"].get("Location", "")).query.get("user_login", "admin")
            self.site.logins["replay"] = self.site.users[approver]
            headers["Cookie"] = f"{login.cookie_name(self.site)}=replay"
        return headers

    def localized(self, text):
        for recorded, ours in self.names.items():
            text = text.replace(recorded, ours)
        for scheme in ("https", "http"):
            text = text.replace(quote(f"{scheme}://site.example", safe=""), quote(self.site.url, safe=""))
            text = text.replace(f"{scheme}://site.example", self.site.url)
        return text

    async def play(self, entry):
        request, recorded = entry["request"], entry["response"]
        self.prepare(entry["name"])
        body = self.localized(request.get("body") or "").replace("pwd=APPPASSWORDPLACEHOLDER00", "pwd=demo")
        url = URL(self.site.url + self.localized(request["path"]), encoded=True)
        reply = await fetch(
            self.http,
            request["method"],
            url,
            headers=self.headers(entry),
            data=body.encode(),
            skip_auto_headers=["Accept"],
        )
        if session := recorded["headers"].get("Mcp-Session-Id"):
            self.names[session] = reply.headers.get("Mcp-Session-Id")
        return self.compare(entry, reply)

    def compare(self, entry, reply):
        recorded = entry["response"]
        for what, ours, theirs in (
            ("status", reply.status, recorded["status"]),
            ("session", "Mcp-Session-Id" in reply.headers, "Mcp-Session-Id" in recorded["headers"]),
            (
                "type",
                reply.headers["Content-Type"].split(";")[0],
                recorded["headers"].get("Content-Type", "text/html").split(";")[0],
            ),
        ):
            if ours != theirs:
                return f"{what}: {ours}, not {theirs}"
        if 300 <= reply.status < 400:
            ours = re.sub(r"password=\w+", "password=APPPASSWORDPLACEHOLDER00", reply.headers["Location"])
            theirs = self.localized(recorded["headers"]["Location"])
            return None if _parts(ours) == _parts(theirs) else f"location: {ours}, not {theirs}"
        if "rss" in reply.headers["Content-Type"]:
            return disagreement(
                *(re.findall("<generator>.*</generator>", text) for text in (reply.text, recorded["body"]))
            )
        ours, theirs = (
            find_json(text.encode())
            for text in (reply.text, self.localized(recorded["body"].replace("\\/", "/")))
        )
        if (reply.text[:1] in "{[") != (recorded["body"][:1] in "{["):
            return "junk before the JSON differs"
        if isinstance(theirs, dict) and reply.status < 300:
            if "uuid" in theirs:
                self.names[theirs["uuid"]] = ours["uuid"]
            if "start_date" in theirs:
                self.names[f"events/{theirs['id']}"] = f"events/{ours['id']}"
                ours["id"] = theirs["id"]
                for event in (ours, theirs):
                    event["website"] = (
                        "its own page" if event["website"] == event["url"] else event["website"]
                    )
            if "introspect" in entry["name"] or "self-revoke" in entry["name"]:  # Named by whoever made them.
                ours, theirs = ({key: "" for key in each if key in ours} for each in (ours, theirs))
        return disagreement(ours, theirs)


def _parts(location):
    url = URL(location)
    query = {key: _parts(value) if key == "redirect_to" else value for key, value in url.query.items()}
    return url.with_query(None), query


@pytest.mark.parametrize("name", FILES)
async def test_the_stand_in_answers_as_the_real_site_did(name, recordings, stand_in, http):
    replay = Replay(await stand_in(), http, FILES[name])
    entries = json.loads((recordings / f"{name}.json").read_text())
    played = [entry for entry in entries if not re.search(NOT_MODELLED.get(name, "(?!)"), entry["name"])]
    differences = {entry["name"]: problem for entry in played if (problem := await replay.play(entry))}
    print(f"{name}: replayed {len(played)} of {len(entries)}")
    assert played
    assert differences == {}


def test_the_comparison_notices_a_difference():
    assert disagreement({"result": {"isError": False}}, {"result": {"isError": True}})
    assert disagreement({"result": {}}, {"result": {"structuredContent": {}}})
    assert disagreement({"input_schema": {}}, {"input_schema": []})
