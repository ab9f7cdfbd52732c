"""Whole jobs on real WordPress, through the gateway and with plain REST calls."""

import base64
import json
import time
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass, replace
from urllib.parse import urlencode

from benchmarks.crowding import Bystander
from benchmarks.rig import Request, Rig, Server, call
from benchmarks.slow_host import SlowHost
from tests.support import wordpress

MANY = 5000
PARAGRAPH = "<!-- wp:paragraph -->\n<p>We bake <strong>rye</strong> and wheat bread every day.</p>\n<!-- /wp:paragraph -->\n\n"
ADD_POSTS = """global $wpdb; [$count, $content, $number] = $args;
    foreach (array_chunk(range(1, $count), 500) as $chunk) {
        $rows = array_map(fn ($n) => $wpdb->prepare("(1, NOW(), NOW(), NOW(), NOW(), %s, %s, %s, '', '', '', '')",
            "Post $n", "post-$count-$n", $content . ($n % 100 ? '' : "<p>Call $number.</p>")), $chunk);
        $wpdb->query("INSERT INTO $wpdb->posts (post_author, post_date, post_date_gmt, post_modified, post_modified_gmt,
            post_title, post_name, post_content, post_excerpt, to_ping, pinged, post_content_filtered) VALUES " . join(',', $rows));
    }"""
_ADD_MENU = """$menu = wp_create_nav_menu('Main');
    foreach (range(1, $args[0]) as $n) {
        wp_update_nav_menu_item($menu, 0, ['menu-item-title' => "Entry $n", 'menu-item-url' => "/entry-$n", 'menu-item-status' => 'publish']);
    }
    set_theme_mod('nav_menu_locations', ['primary' => $menu]);"""
_COUNT = 'global $wpdb; return (int) $wpdb->get_var($wpdb->prepare("SELECT COUNT(*) FROM $wpdb->posts WHERE post_type != \'revision\' AND CONCAT(post_title, post_content) LIKE %s", "%$args[0]%"));'


class Tools:
    """Counts the characters that a model would write and read."""

    def __init__(self, gateway: Server, grant: Request) -> None:
        self.gateway, self._grant, self.characters = gateway, grant, 0

    def __call__(self, name: str, /, **arguments: object) -> dict:
        result = json.loads(replace(self._grant, body=call(name, **arguments)).send(self.gateway))["result"]
        assert not result["isError"], result
        self.characters += len(name + json.dumps(arguments) + result["content"][0]["text"])
        return result["structuredContent"]


class Rest:
    """As frugal as REST allows: only the needed fields, and no read to check a write."""

    def __init__(self, url: str, password: str) -> None:
        self._url, self.characters = url, 0
        self._login = "Basic " + base64.b64encode(f"admin:{password}".encode()).decode()

    def __call__(self, route: str, body: dict | None = None, **query: object):
        target, sent = f"/wp/v2/{route}&{urlencode(query)}", json.dumps(body) if body else ""
        headers = {"Authorization": self._login, "Content-Type": "application/json"}
        request = urllib.request.Request(f"{self._url}/?rest_route={target}", sent.encode() or None, headers)
        with urllib.request.urlopen(request) as reply:
            text = reply.read().decode()
        self.characters += len(target + sent + text)
        return json.loads(text)

    def replace(self, route: str, old: str, new: str) -> None:
        for item in self(route, search=old, context="edit", per_page=100, _fields="id,content.raw"):
            self(f"{route}/{item['id']}", {"content": item["content"]["raw"].replace(old, new)}, _fields="id")


@dataclass
class Job:
    """`prepare` returns the number of items that the job changes. Each way of doing it takes an old and a new text."""

    title: str
    prepare: Callable[[wordpress.WordPress, int, str], int]
    with_tools: Callable[[Tools, str, str], None]
    with_rest: Callable[[Rest, str, str], None]


def _long_page(wp, scale: int, word: str) -> int:
    half = PARAGRAPH * (scale * 50_000 // len(PARAGRAPH))
    content = half + PARAGRAPH.replace("rye", word) + half
    wp.save_post(post_type="page", post_status="publish", post_title="Bread", post_content=content)
    return 1


def _change_word(tools: Tools, old: str, new: str) -> None:
    (found,) = tools("lit-content-find", text=old)["matches"]
    address = {key: found[key] for key in ("type", "id", "rev")}
    tools("lit-content-update", **address, replace=[{"old": old, "new": new}])


def _menu(wp, scale: int, _: str) -> int:
    wp.php(_ADD_MENU, 20 * scale)
    return 1


def _add_entry(tools: Tools, _: str, label: str) -> None:
    menu = tools("lit-menus-list")["menus"][0]
    address = {key: menu[key] for key in ("type", "id", "rev")}
    tools("lit-menus-update", **address, items=[*menu["items"], {"label": label, "url": "/contact"}])


def _add_entry_with_rest(rest: Rest, _: str, label: str) -> None:
    menu = rest("menus", _fields="id,name,locations")[0]["id"]
    entries = rest("menu-items", menus=menu, per_page=100, _fields="id,title,url,parent,menu_order")
    rest(
        "menu-items",
        {"menus": menu, "title": label, "url": "/contact", "menu_order": len(entries) + 1},
        _fields="id",
    )


def _posts(wp, scale: int, number: str) -> int:
    wp.php(ADD_POSTS, 2000 * scale, PARAGRAPH * 20, number)
    return 20 * scale


def _replace_number(tools: Tools, old: str, new: str) -> None:
    resume = None
    while True:
        proposed = tools("lit-content-replace", replace=[{"old": old, "new": new}], resume=resume)
        change = tools("lit-changes-apply", change=proposed["change"]) if proposed["change"] else {}
        while change.get("state") == "applying":
            change = tools("lit-changes-get", change=change["change"], wait=40)
        if not (resume := proposed.get("resume")):
            return


WORD = Job(
    "Change a word on a 100 KB page",
    _long_page,
    _change_word,
    lambda rest, *words: rest.replace("pages", *words),
)
MENU = Job("Add an entry to a menu of 20", _menu, _add_entry, _add_entry_with_rest)
NUMBER = Job(
    "Replace a number in 20 of 2,000 posts",
    _posts,
    _replace_number,
    lambda rest, *words: rest.replace("posts", *words),
)
_VALUES = [f"030-555-01{n}" for n in range(10, 14)]


@dataclass
class Cost:
    requests: int
    seconds: float
    characters: int

    def __str__(self) -> str:
        return f"{self.requests} requests, {self.seconds:.1f} s, {self.characters:,} characters"


def _cost(wp, client: Tools | Rest, work: Callable[[], object]) -> Cost:
    requests, characters, started = wp.requests_seen(), client.characters, time.perf_counter()
    work()
    return Cost(wp.requests_seen() - requests, time.perf_counter() - started, client.characters - characters)


def _connect(rig: Rig, wp, url: str | None = None) -> tuple[Tools, Rest, Bystander]:
    password = wp.add_password("admin")
    sites = {"a": {"url": url or wp.url, "max_concurrency": 8}, "b": {"url": rig.site.url}}
    gateway, (grant, other) = rig.gateway(sites, password=password)
    return Tools(gateway, grant), Rest(wp.url, password), Bystander(gateway, other)


def _run(wp, client: Tools | Rest, way: Callable, turn: int, places: int) -> Cost:
    cost = _cost(wp, client, lambda: way(client, *_VALUES[turn : turn + 2]))
    assert wp.php(_COUNT, _VALUES[turn + 1]) == places
    return cost


def jobs(rig: Rig, _):
    with wordpress.host(rig.folder) as host:
        with host.site(theme="classic") as wp:
            tools, _, _ = _connect(rig, wp)
            draft = tools("lit-content-create", type="page", title="Draft", content=PARAGRAPH)
            address = {key: draft[key] for key in ("type", "id", "rev")}
            cost = _cost(
                wp,
                tools,
                lambda: tools("lit-content-update", **address, replace=[{"old": "rye", "new": "oat"}]),
            )
            yield "Edit a draft", str(cost), "4 requests", cost.requests <= 4
        for job in (WORD, MENU, NUMBER):
            with host.site(theme="classic") as wp:
                places = job.prepare(wp, 1, _VALUES[0])
                tools, rest, _ = _connect(rig, wp)
                _run(wp, tools, job.with_tools, 0, places)  # Warms PHP and the gateway's caches.
                ours, plain = (
                    _run(wp, tools, job.with_tools, 1, places),
                    _run(wp, rest, job.with_rest, 2, places),
                )
                target, is_met = {
                    WORD.title: ("1/10 of the characters", ours.characters * 10 < plain.characters),
                    NUMBER.title: ("8× the time", ours.seconds <= 8 * plain.seconds),
                }.get(job.title, ("none", True))
                yield job.title, f"{ours}; plain REST: {plain}", target, is_met


def round_trips(rig: Rig, _):
    """On a small site. Each job runs once to warm up."""
    with (
        wordpress.host(rig.folder) as host,
        host.site(theme="classic") as wp,
        SlowHost(wp.url).serving() as slow,
    ):
        wp.php(_ADD_MENU, 8)
        content = f"{PARAGRAPH * 5}<p>Call {_VALUES[0]}.</p>"
        pages = [
            wp.save_post(
                post_type="page", post_status="publish", post_title=f"Page {n}", post_content=content
            )
            for n in range(5)
        ]
        tools, _, _ = _connect(rig, wp, slow.url)
        where = {"type": "page", "id": pages[0]}

        def replace_number(turn: int) -> dict:
            proposed = tools(
                "lit-content-replace", replace=[{"old": _VALUES[turn], "new": _VALUES[turn + 1]}]
            )
            return tools("lit-changes-apply", change=proposed["change"])

        def edit(turn: int) -> dict:
            return tools(
                "lit-content-update",
                **where,
                replace=[{"old": "Call" + "!" * turn, "new": "Call!" + "!" * turn}],
            )

        for title, most, job in (
            ("Find on a small site", 6, lambda _: tools("lit-content-find", text=_VALUES[0])),
            ("List the menus", 3, lambda _: tools("lit-menus-list")),
            ("Replace on five pages, with its apply", 20, replace_number),
            ("Edit a live page", 5, edit),
        ):
            for turn in range(2):
                where["rev"] = tools("lit-content-get", type="page", id=pages[0])["rev"]
                before, replies = slow.round_trips, []
                cost = _cost(wp, tools, lambda: replies.append(job(turn)))  # noqa: B023
                assert replies[0].get("visitors", {"state": "seen"})["state"] == "seen", replies
            trips = slow.round_trips - before
            result = f"{trips} round trips, {cost.requests} requests, {cost.seconds:.1f} s"
            yield f"{title}, at 300 ms a request", result, f"{most} round trips", trips <= most


def large_jobs(rig: Rig, _):
    with wordpress.host(rig.folder) as host:
        for job in (WORD, MENU, NUMBER):
            with host.site(theme="classic") as wp:
                places = job.prepare(wp, 10, _VALUES[0])
                tools, _, bystander = _connect(rig, wp)
                with bystander:
                    cost = _run(wp, tools, job.with_tools, 0, places)
                waits = sorted(bystander.milliseconds)
                result = (
                    f"{cost}; another site waits {waits[len(waits) // 2]:.0f} ms, at most {waits[-1]:.0f}"
                )
                result += f"; {tools.gateway.megabytes('VmHWM'):.0f} MB at its peak"
                yield f"{job.title}, at ten times the size", result, "100 ms", waits[-1] <= 100


def many_items(rig: Rig, _):
    with wordpress.host(rig.folder) as host, host.site(theme="classic") as wp:
        wp.php(ADD_POSTS, MANY, PARAGRAPH * 20 + f"<p>Call {_VALUES[0]}.</p>", "")
        wp.php(
            "global $wpdb; $wpdb->query(\"UPDATE $wpdb->posts SET post_status = 'draft' WHERE post_name LIKE 'post-%'\");"
        )
        tools, _, bystander = _connect(rig, wp)
        gateway, started = tools.gateway, time.perf_counter()
        asked = {"replace": [{"old": _VALUES[0], "new": _VALUES[1]}], "types": ["post"]}
        change = tools("lit-content-replace", **asked)
        seconds = time.perf_counter() - started
        yield (
            f"Propose a replace in {MANY:,} drafts",
            f"{change['item_count']:,} in one call of {seconds:.0f} s",
            "45 s",
            seconds <= 45,
        )
        if change["item_count"] < MANY:
            gateway = tools.gateway = rig.restart(gateway, timeout="10m", tool_timeout="10m")
            change = tools("lit-content-replace", **asked)
        assert change["item_count"] == MANY
        # Memory that planning has freed would hide what applying takes.
        gateway = tools.gateway = rig.restart(gateway)
        memory, longest, started = [], 0.0, time.perf_counter()
        bystander.pause = 0.05  # It shares its core with PHP, which has far more to do here.
        with bystander:
            name, arguments = "lit-changes-apply", {}
            while change["state"] in ("proposed", "applying"):
                asked = time.perf_counter()
                change = tools(name, change=change["change"], **arguments)
                longest = max(longest, time.perf_counter() - asked)
                memory.append((change["progress"]["done"], gateway.megabytes("VmRSS")))
                name, arguments = "lit-changes-get", {"wait": 20}
        assert change["state"] == "applied" and wp.php(_COUNT, _VALUES[1]) == change["item_count"]
        (done, first), (_, last), waits = memory[0], memory[-1], sorted(bystander.milliseconds)
        result = (
            f"{time.perf_counter() - started:.0f} s, longest call {longest:.0f} s; {first:.0f} MB after {done} items, "
            f"{last:.0f} MB at the end, {gateway.megabytes('VmHWM'):.0f} at its peak; "
            f"another site waits {waits[len(waits) // 2]:.0f} ms, at most {waits[-1]:.0f}"
        )
        yield (
            "Apply it",
            result,
            "45 s; 10 MB more; 100 ms",
            longest <= 45 and last - first <= 10 and waits[-1] <= 100,
        )
