"""Whole jobs on real WordPress, through the gateway and with plain REST calls. Exits with 1 if a target is missed."""

import asyncio
import base64
import contextlib
import json
import sys
import tempfile
import time
from pathlib import Path

import aiohttp

from tests.support import wordpress
from tests.support.hub import Hub

OLD, NEW = "030 1234567", "040 7654321"
PARAGRAPH = "<!-- wp:paragraph -->\n<p>{} Our bread is baked each morning from flour, water &amp; salt.</p>\n<!-- /wp:paragraph -->\n\n"
# Every hundredth post has the number, and every second of those has it with a no-break space.
POSTS = """global $wpdb; $wpdb->query("DELETE FROM wp_posts WHERE post_type IN ('post', 'revision')");
    $wpdb->query($wpdb->prepare("INSERT INTO wp_posts (post_author, post_title, post_name, post_content, post_excerpt,
        to_ping, pinged, post_content_filtered, post_date, post_date_gmt)
    SELECT 1, CONCAT('Post ', seq), CONCAT('post-', seq),
        CONCAT(%s, IF(MOD(seq, 100), '', IF(MOD(seq, 200), '030 1234567', '030&nbsp;1234567'))), '', '', '', '',
        '2020-01-01', '2020-01-01' FROM seq_1_to_$args[1]", $args[0]));"""
MENU = """foreach (wp_get_nav_menus() as $old) { wp_delete_nav_menu($old); }
    $menu = wp_create_nav_menu('Main');
    for ($n = 1; $n <= $args[0]; $n++) {
        wp_update_nav_menu_item($menu, 0, ['menu-item-title' => "Entry $n", 'menu-item-url' => "/$n/", 'menu-item-status' => 'publish']);
    }
    set_theme_mod('nav_menu_locations', ['primary' => $menu]);"""
COUNT = """global $wpdb; return (int) $wpdb->get_var($wpdb->prepare("SELECT COUNT(*) FROM wp_posts
    WHERE post_type != 'revision' AND CONCAT(post_title, post_content) LIKE %s", "%$args[0]%"));"""


class Model:
    """Counts the characters that a model would write and read."""

    def __init__(self, client, http, site, password):
        self.client, self.http, self.site, self.characters = client, http, site, 0
        self.headers = {"Authorization": "Basic " + base64.b64encode(f"admin:{password}".encode()).decode()}

    async def tool(self, name, **arguments):
        result = await self.client.call(f"lit-{name}", **arguments)
        assert not result["isError"], result
        self.characters += len(name + json.dumps(arguments) + result["content"][0]["text"])
        return result["structuredContent"]

    async def rest(self, route, body=None):
        url = f"{self.site.url}/wp-json/wp/v2/{route}"
        async with self.http.request(
            "POST" if body else "GET", url, json=body, headers=self.headers
        ) as reply:
            assert reply.ok, await reply.text()
            self.characters += len(route + json.dumps(body or "") + await reply.text())
            return await reply.json()


class Word:
    name, outcome, status = "Change a word on a 100 KB page", "Sundays", "publish"

    def prepare(self, site, scale):
        site.php("$GLOBALS['wpdb']->query(\"DELETE FROM wp_posts\");")
        half = PARAGRAPH.format("") * (50_000 * scale // len(PARAGRAPH))
        content = half + PARAGRAPH.format("Closed on Mondays.") + half
        self.page = site.save_post(
            post_type="page", post_title="Hours", post_status=self.status, post_content=content
        )
        return 1

    async def with_gateway(self, model):
        (match,) = (await model.tool("content-find", text="Mondays", types=["page"]))["matches"]
        where = {key: match[key] for key in ("type", "id", "rev")}
        await model.tool("content-update", **where, replace=[{"old": "Mondays", "new": "Sundays"}])

    async def with_rest(self, model):
        (page,) = await model.rest("pages?search=Mondays&status=any&context=edit&_fields=id,content.raw")
        content = page["content"]["raw"].replace("Mondays", "Sundays")
        await model.rest(f"pages/{page['id']}?_fields=id", {"content": content})


class Draft(Word):
    name, status = "Read a draft and change its title", "draft"

    def prepare(self, site, scale):
        site.php("$GLOBALS['wpdb']->query(\"DELETE FROM wp_posts\");")
        self.page = site.save_post(
            post_type="page", post_title="Mondays", post_content=PARAGRAPH.format("") * 20 * scale
        )
        return 1

    async def with_gateway(self, model):
        page = await model.tool("content-get", type="page", id=self.page)
        seen = model.site.requests_seen()
        await model.tool("content-update", type="page", id=self.page, rev=page["rev"], title="Sundays")
        self.requests_of_edit = model.site.requests_seen() - seen

    async def with_rest(self, model):
        await model.rest(f"pages/{self.page}?context=edit&_fields=title.raw,content.raw")
        await model.rest(f"pages/{self.page}?_fields=id", {"title": "Sundays"})


class Menu:
    name, outcome = "Add an entry to a menu of 8", "Catering"

    def prepare(self, site, scale):
        site.php(MENU, 8 * scale)
        return 1

    async def with_gateway(self, model):
        menu = next(each for each in (await model.tool("menus-list"))["menus"] if each["in_use"])
        items = [*menu["items"], {"label": "Catering", "url": "/catering/"}]
        await model.tool("menus-update", type=menu["type"], id=menu["id"], rev=menu["rev"], items=items)

    async def with_rest(self, model):
        (menu,) = await model.rest("menus?_fields=id,name,locations")
        entries = await model.rest(
            f"menu-items?menus={menu['id']}&per_page=100&_fields=id,title,url,menu_order"
        )
        entry = {
            "menus": menu["id"],
            "title": "Catering",
            "url": "/catering/",
            "menu_order": len(entries) + 1,
        }
        await model.rest("menu-items?_fields=id", entry)


class Number:
    name, outcome = "Replace a number in 20 of 2,000 posts", NEW

    def prepare(self, site, scale):
        site.php(POSTS, PARAGRAPH.format("") * 25, 2000 * scale)
        return 20 * scale

    async def with_gateway(self, model):
        more = {}
        while more is not None:
            proposed = await model.tool("content-replace", replace=[{"old": OLD, "new": NEW}], **more)
            more = {"resume": proposed["resume"]} if "resume" in proposed else None
            change = proposed["change"] and await model.tool("changes-apply", change=proposed["change"])
            while change and change["state"] == "applying":
                await asyncio.sleep(2)
                change = await model.tool("changes-get", change=change["change"])

    async def with_rest(self, model):
        for post in await model.rest(f"posts?search={OLD}&per_page=100&context=edit&_fields=id,content.raw"):
            await model.rest(
                f"posts/{post['id']}?_fields=id", {"content": post["content"]["raw"].replace(OLD, NEW)}
            )


async def measure(job, way, model, scale=1):
    """The places are counted in the database."""
    places = job.prepare(model.site, scale)
    model.characters, seen, started = 0, model.site.requests_seen(), time.perf_counter()
    await way(model)
    seconds, requests = time.perf_counter() - started, model.site.requests_seen() - seen
    return requests, seconds, model.characters, model.site.php(COUNT, job.outcome), places


async def longest_wait(bystander, job, model):
    """Of a caller on another site, while the job runs at ten times its size."""
    waits = []

    async def watched(model):
        work = asyncio.ensure_future(job.with_gateway(model))
        while not work.done():
            started = time.perf_counter()
            await bystander.data("lit-guide")
            waits.append(time.perf_counter() - started)
            await asyncio.sleep(0.01)
        await work

    *_, done, places = await measure(job, watched, model, 10)
    assert done == places, (job.name, done, places)
    return max(waits)


async def run(folder, site, other):
    async with contextlib.AsyncExitStack() as stack:
        http = await stack.enter_async_context(aiohttp.ClientSession())
        options = {"role_ttl": "1h", "rate_limit": "100000/minute"}
        sites = {"bakery": {"url": site.url} | options, "other": {"url": other.url} | options}
        hub = await Hub(stack, http, folder, sites).spawn()
        model = Model(await hub.connect(), http, site, site.add_password("admin"))
        bystander = await hub.connect("other")
        await bystander.data("lit-guide")
        jobs, figures = [Word(), Draft(), Menu(), Number()], {}
        print("| Job | Way | Site requests | Time | Characters | Places changed |\n|---|---|---|---|---|---|")
        for job in jobs:
            for name, way in (("gateway", job.with_gateway), ("plain REST", job.with_rest)):
                runs = sorted([await measure(job, way, model) for _ in range(3)], key=lambda each: each[1])
                requests, seconds, characters, done, places = figures[type(job), name] = runs[1]
                assert name != "gateway" or done == places, (job.name, done)
                print(
                    f"| {job.name} | {name} | {requests} | {seconds:.2f} s | {characters:,} | {done} of {places} |",
                    flush=True,
                )
        share = figures[Word, "gateway"][2] / figures[Word, "plain REST"][2]
        edit = jobs[1].requests_of_edit
        rows = [
            ("Characters for the word, against plain REST", f"{share:.1%}", "10%", share < 0.1),
            ("Site requests for an edit of a draft", edit, 4, edit <= 4),
        ]
        peaks = []
        for scale in (1, 10):
            Number().prepare(site, scale)
            seen, more = site.requests_seen(), {}
            while "resume" in (found := await model.tool("content-find", text=OLD, **more)):
                more = {"resume": found["resume"]}
            peaks.append(hub.kilobytes("VmHWM") / 1000)
            if scale == 1:
                requests = site.requests_seen() - seen
                rows.append(("Site requests for a find in 2,000 posts", requests, 60, requests <= 60))
        memory = f"{peaks[0]:.0f} MB, {peaks[1]:.0f} MB"
        rows.append(
            (
                "Peak memory after a find in 2,000 and in 20,000 posts",
                memory,
                "1.1×",
                peaks[1] <= peaks[0] * 1.1,
            )
        )
        for job in jobs:
            wait = await longest_wait(bystander, job, model)
            rows.append(
                (
                    f"Another site's longest wait: {job.name}, ×10",
                    f"{wait * 1000:.0f} ms",
                    "100 ms",
                    wait <= 0.1,
                )
            )
        print("\n| Measure | Result | Target | Met |\n|---|---|---|---|")
        for name, result, target, met in rows:
            print(f"| {name} | {result} | {target} | {'yes' if met else 'no'} |")
        return all(met for *_, met in rows)


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as temporary,
        wordpress.host(Path(temporary)) as host,
        host.site(theme="classic") as first,
        host.site() as second,
    ):
        sys.exit(0 if asyncio.run(run(Path(temporary), first, second)) else 1)
