"""The console with 1,000 sites of which 200 hang, 2 million audit rows and 100,000 changes."""

import asyncio
import contextlib
import re
import shutil
import sqlite3
import statistics
import sys
import threading
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import orjson
import yaml
from playwright.async_api import async_playwright

from benchmarks.rig import Request, Rig, Server, execute
from benchmarks.upstream import MARKER
from gateway.changes.change import Edit, Values
from gateway.changes.records import rows_of
from gateway.content.standard_fields import CONTENT
from tests.support import chromium

AUDITED, CHANGES, DAYS = 2_000_000, 100_000, 89
PAGES = [
    *("/", "/?q=s77&tag=shop", "/?page=20", "/sites/s500", "/sites/s0"),
    *(
        "/changes",
        "/changes?site=s500",
        "/changes?user=user7",
        "/changes?q=imprint",
        "/changes?q=nothing",
        "/changes?q=hours",
    ),
    *("/changes?state=waiting", "/changes/c79500"),
    *("/activity", "/activity?site=s500", "/activity?user=user7", "/activity?user=nobody"),
    *("/activity?user=user7@agency.example", "/activity?writes=on", "/activity?site=s500&writes=on"),
    *("/activity?site=s500&user=user7", "/activity?until={long_ago}"),
    *("/people", "/people?q=s77", "/plugins", "/plugins?plugin=plugin-3"),
]
_COUNTING = "WITH RECURSIVE counted(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counted WHERE n < :rows) "
# One site has a quarter of the trail, and one call in twenty writes.
_AUDIT = """INSERT INTO audit (id, at, event, site, login, client, grant_id, session, request_id, ability, arguments,
    outcome, duration_ms, writes, email)
SELECT printf('a%07d', n), :now - :span + :span * n / :rows, 'call', 's' || iif(n % 4 = 1, 500, n % 997),
    'user' || (n % 53), 'Claude', 'g', '', 'r', 'shop/read', 'id', iif(n % 41, 'ok', 'tool_error'), 40, n % 20 = 1,
    iif(n % 1000, '', 'user' || (n % 53) || '@agency.example') FROM counted"""
# Values are kept for the last 30 days.
_CHANGES = """INSERT INTO changes (id, site_id, site_url, state, tool, login, client, grant_id, created_at, reason,
    fingerprint, warnings, decided_by, comment, size)
SELECT 'c' || n, 's' || (n % 1000), :url || '/s' || (n % 1000), 'applied', 'lit-content-update', 'user' || (n % 53),
    'Claude', 'g', :now - :span + :span * n / :rows, 'Ticket ' || n, '', '[]', '', '', n > 0.67 * :rows FROM counted"""
_ITEMS = """INSERT INTO change_items (change_id, position, action, type, item_id, title, folded, link, state,
    in_doubt, packed)
SELECT 'c' || n, 0, 'update', 'page', n % 40, iif(n = 79500, 'Imprint', 'Opening hours ' || (n % 40)),
    iif(n = 79500, 'imprint', 'opening hours ' || (n % 40)), '', 'applied', 0, iif(n > 0.67 * :rows, :packed, NULL) FROM counted"""


def console(rig: Rig, _):
    sites = {
        f"s{n}": {"url": f"{rig.site.url}/{'hang' if n < 200 else 's'}{n}", "tags": ["shop"] * (n % 2)}
        for n in range(1000)
    }
    gateway, grants = rig.gateway(sites, 3, before_start=lambda data: _fill(data, rig.site.url))
    settings = yaml.safe_load((rig.folder / f"{gateway.port}.yaml").read_text())
    address = f"http://{settings['admin_listen']}"
    read = replace(grants[999], body=execute("shop/read"))
    read.send(gateway)
    with _calling(gateway, read) as alone:
        time.sleep(5)

    long_ago = time.strftime("%Y-%m-%d", time.gmtime(time.time() - 80 * 86400))
    paths = [path.format(long_ago=long_ago) for path in PAGES]
    with _calling(gateway, read) as meanwhile:
        first = _milliseconds(address)
        started = time.perf_counter()
        while "800 healthy" not in _get(f"{address}/?page=1"):
            assert time.perf_counter() - started < 120
            time.sleep(0.5)
        checked = time.perf_counter() - started
        rounds = [{path: _milliseconds(address + path) for path in paths} for _ in range(7)]

    medians = {path: statistics.median(each[path] for each in rounds) for path in paths}
    print(*(f"  {value:4.0f} ms {path}" for path, value in medians.items()), sep="\n", file=sys.stderr)
    slowest = max(medians, key=medians.get)
    result = (
        f"{statistics.median(medians.values()):.0f} ms typically, {medians[slowest]:.0f} ms for {slowest}"
    )
    yield f"Console, {len(paths)} pages", result, "300 ms", medians[slowest] < 300
    cpu = {path: _cpu_milliseconds(gateway, address + path) for path in paths}
    dearest = max(cpu, key=cpu.get)
    result = f"{statistics.median(cpu.values()):.0f} ms typically, {cpu[dearest]:.0f} ms for {dearest}"
    yield "The same: the gateway's CPU time", result, "300 ms", cpu[dearest] < 300
    yield "The same: the first view after a start", f"{first:.0f} ms", "300 ms", first < 300
    yield "The same: 800 sites checked behind 200 that hang", f"{checked:.1f} s", "20 s", checked < 20
    before, during = (statistics.quantiles(each, n=100) for each in (alone, meanwhile))
    result = f"median {before[49]:.1f} to {during[49]:.1f} ms, p99 {before[98]:.0f} to {during[98]:.0f} ms"
    yield "The same: a call meanwhile", result, "p99 under 100 ms", during[98] < 100
    asyncio.run(_as_an_operator(address))


def _fill(data, url: str) -> None:
    paragraphs = [
        f"<!-- wp:paragraph --><p>Bread {n}, until 18:00. {'Fresh. ' * 20}</p><!-- /wp:paragraph -->"
        for n in range(50)
    ]
    page = "\n".join(paragraphs)
    values = Values(
        {"content": page},
        {"content": page.replace("18:00", "19:00", 1)},
        declared={"content": CONTENT.for_pages()},
    )
    packed = rows_of([Edit(0, "update", "page", 1, "", retained=values)])[0]["packed"]
    shared = {"now": time.time(), "span": DAYS * 86400.0, "url": url, "packed": packed}
    with contextlib.closing(sqlite3.connect(data / "gateway.db")) as database, database:
        database.execute("PRAGMA cache_size = -300000")
        for statement, rows in ((_AUDIT, AUDITED), (_CHANGES, CHANGES), (_ITEMS, CHANGES)):
            database.execute(_COUNTING + statement, shared | {"rows": rows})
        for n in range(200, 1000):
            plugins = [
                {"plugin": f"plugin-{k}/main", "name": f"Plugin {k}", "version": f"2.{n % 5}", "active": True}
                for k in {k * (1 + n % 7) for k in range(25)} | {3}
            ]
            facts = orjson.dumps(
                {"wordpress": "7.1", "php": "8.3", "theme": None, "plugins": plugins}
            ).decode()
            database.execute(
                "INSERT INTO inventories VALUES (?, ?, ?, ?)", (f"s{n}", f"{url}/s{n}", facts, time.time())
            )


@contextlib.contextmanager
def _calling(gateway: Server, request: Request):
    """Yields the milliseconds of one call after another, a hundredth of a second apart."""
    samples, stop = [], threading.Event()

    def call() -> None:
        while not stop.wait(0.01):
            started = time.perf_counter()
            assert MARKER.encode() in request.send(gateway)
            samples.append((time.perf_counter() - started) * 1000)

    with ThreadPoolExecutor(1) as thread:
        calls = thread.submit(call)
        try:
            yield samples
        finally:
            stop.set()
        calls.result()


def _get(url: str) -> str:
    with urllib.request.urlopen(url) as reply:
        return reply.read().decode()


def _milliseconds(url: str) -> float:
    started = time.perf_counter()
    _get(url)
    return (time.perf_counter() - started) * 1000


def _cpu_milliseconds(gateway: Server, url: str) -> float:
    """Unlike the time on the clock, this holds on a busy machine."""
    samples = []
    for _ in range(3):
        before = gateway.cpu_seconds()
        _get(url)
        samples.append((gateway.cpu_seconds() - before) * 1000)
    return statistics.median(samples)


async def _as_an_operator(address: str) -> None:
    """The first screen names the problem, and one change is found by its item, its site and its person."""
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=chromium.FLAGS
        )
        page = await browser.new_page(viewport={"width": 1100, "height": 800})
        await page.goto(address)
        # While their checks run out, the sites that hang can stand under two causes.
        problems = page.locator(".attention li", has_text=re.compile(r"\d+ sites?\b"))
        texts = [" ".join(text.split()) for text in await problems.all_inner_texts()]
        print(*texts, sep="\n", file=sys.stderr)
        assert sum(int(re.search(r"(\d+) site", text)[1]) for text in texts) == 200
        assert (await problems.last.bounding_box())["y"] < 600
        await chromium.screenshot(page, "console-fleet")
        await page.click("nav >> text=Changes")
        await page.fill("[name=q]", "imprint")
        await page.click("button:text('Search')")
        await page.click("text=Imprint")
        assert "19:00" in await page.inner_text("ins")
        for query in ("site=s500&page=3", f"user=user{79500 % 53}&q=79500"):
            await page.goto(f"{address}/changes?{query}")
            assert await page.locator("a[href='/changes/c79500']").count() == 1
        await browser.close()
