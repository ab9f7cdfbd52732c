"""The tools for the site as its visitors get it: one page, all pages, and the caches in front of them."""

import asyncio
import contextlib
import functools
import html
import itertools
import secrets
from typing import TypeVar

import yarl

from gateway.common import clock
from gateway.common.errors import GatewayError, RateLimited, invalid
from gateway.common.jsonio import Json, as_text, dig
from gateway.common.network import parse_url
from gateway.common.outbound import PublicFetcher
from gateway.common.tasks import gather_limited
from gateway.content import caches, public_page
from gateway.content.item import Item
from gateway.content.kind import Kind
from gateway.content.kinds.posts import Posts
from gateway.content.resource import EDIT
from gateway.content.site_kinds import kind_named
from gateway.content.visitors import problems
from gateway.content.visitors.problems import Problem, Sort
from gateway.content.visitors.site_check import Rest, SiteCheck
from gateway.gate.caller import Caller
from gateway.gate.tool import Tool, integer, text
from gateway.markup import reading
from gateway.markup.forms import Form
from gateway.markup.web_page import WebPage
from gateway.policy.decision import Effect, Operation
from gateway.store import site_checks
from gateway.store.site_checks import StoredCheck
from gateway.store.store import Store
from gateway.tools import sizes
from gateway.tools.content import describing, schemas
from gateway.tools.content.schemas import ID, TYPE, URL
from gateway.wordpress.site import Site

T = TypeVar("T")
_LISTS_PART = 5_000  # For each of a page's lists.
_MOST_PICTURES_CHECKED = 30
_SECONDS_FOR_A_PICTURE = 3
_MOST_KEPT = 200  # Of a check's problems.
_CLEARING_SECONDS = 60


class View(Tool):
    name = "lit-content-view"
    title = "View a public page"
    description = (
        "A page's text, links, images and problems as a visitor gets them. With type and id, also a draft's."
    )
    properties = {"url": URL, "type": TYPE, "id": ID, "offset": integer("", least=0)}
    needs = ("lit/content-get",)
    is_read = True

    async def run(self, caller: Caller, arguments: Json) -> Json:
        url, offset = arguments.get("url"), arguments.get("offset", 0)
        if (url is None) == ("id" not in arguments) or ("id" in arguments and "type" not in arguments):
            raise invalid("url", "is required, unless type and id stand in its place")
        if url is None:
            kind = await kind_named(caller.client, arguments["type"])
            item = await kind.read(schemas.id_of(arguments["id"]))
            if not (shown := kind.shown(item)) or not shown.pages:
                base, parsed = yarl.URL(f"{caller.site.url}/"), await _rendered(kind, item)
                head = {"status": None, "url": item.link[:2000], "is_public_page": False}
                return head | await _described(caller.site, base, parsed, offset, [])
            url = shown.pages[0]
        page = await public_page.fetch(caller.client, url)
        parsed = await page.parsed()
        found = await asyncio.to_thread(problems.of_page, page, parsed, str(page.url))
        if len(page.redirects) > public_page.MOST_REDIRECTS:
            found.append(
                Problem(Sort.BROKEN_LINK, url, str(page.url), problems.why_broken(page, False) or "")
            )
        reply: Json = {"status": page.reply.status, "url": str(page.url)[:2000]}
        reply |= {"redirects_to": page.leads_to[:2000]} if page.leads_to else {}
        return reply | await _described(caller.site, page.url, parsed, offset, found)


class CheckSite(Tool):
    name = "lit-site-check"
    title = "Check the public site"
    description = (
        "Find broken links and images, PHP errors and mixed content. Call again while there is `resume`."
    )
    properties = {
        "external": {"type": "boolean", "description": "Also links to other hosts"},
        "resume": text("", 64, minLength=1),
    }
    is_read = True

    def __init__(self, store: Store, fetcher: PublicFetcher) -> None:
        self._store = store
        self._fetcher = fetcher

    async def run(self, caller: Caller, arguments: Json) -> Json:
        site, resume = caller.site, arguments.get("resume")
        stored = await self._store.read(site_checks.get, site.id, site.url, resume) if resume else None
        if resume and not (stored and stored.rest):
            raise invalid(
                "resume", "is not from a check of this site that is still open", "Call again without it."
            )
        rest = (
            Rest.from_stored(stored.rest)
            if stored and stored.rest
            else Rest(is_external=arguments.get("external", False))
        )
        check = SiteCheck(caller.client, self._fetcher, rest)
        if stored is None:
            stored = StoredCheck(secrets.token_hex(10), site.id, site.url, 0)
            await check.begin()
        await check.go_on()
        found = [each.as_json() for each in check.problems]
        stored.checked_at, stored.rest = clock.now(), rest.as_stored() if rest.due else None
        stored.pages += check.pages
        stored.problem_count += len(found)
        stored.problems = [*stored.problems, *found][:_MOST_KEPT]
        await self._store.write(site_checks.save, stored)
        more = {"unchecked": _leading(check.unchecked, _LISTS_PART), "left_out": check.left_out}
        reply = {"pages": check.pages, "resume": stored.id if rest.due else None} | {
            k: v for k, v in more.items() if v
        }
        return reply | {
            "problems": sizes.fitted(found, sizes.ROOM - sizes.size(reply), ("detail", "url", "found_on"))
        }


class ClearCache(Tool):
    name = "lit-cache-clear"
    title = "Clear the page cache"
    description = "For one `url`, or all. Changes do this by themselves. It never waits for approval."
    properties = {"url": URL}
    plans_changes = True  # The gate then neither records it as a change nor makes it wait.

    def __init__(self, store: Store) -> None:
        self._store = store

    @functools.cached_property
    def operation(self) -> Operation:
        return Operation((self.name,), Effect.PUBLIC)

    async def run(self, caller: Caller, arguments: Json) -> Json:
        urls = [str(public_page.address_of(caller.site, arguments["url"]))] if "url" in arguments else None
        if not await self._store.leases.take_turn(f"clearing {caller.site.url}", _CLEARING_SECONDS):
            raise RateLimited(
                "This site's cache was cleared less than a minute ago.", f"Wait {_CLEARING_SECONDS} s."
            )
        cleared = await caches.clear_pages(caller.client, urls)
        reply: Json = {"cleared": cleared.names}
        reply["not_cleared"] = [{"cache": name, "reason": why} for name, why in cleared.failures.items()]
        if not cleared.names and not cleared.failures:
            reply["hint"] = (
                "The site has no page cache that the gateway knows. Its administrator or host can clear any other."
            )
        return reply


async def _rendered(kind: Kind, item: Item) -> WebPage:
    """A builder that renders a draft writes its style sheet to a public folder, so its texts are read as stored."""
    if layout := item.fields.layout:
        lines = await asyncio.to_thread(reading.lines, item.state[layout.key], Form.JSON)
        markup = "".join(f"<p>{html.escape(line)}</p>" for line in lines)
    elif isinstance(kind, Posts):
        reply = await kind.client.rest.get(kind.route_of(item.id), EDIT | {"_fields": "content.rendered"})
        markup = f"<h1>{item.title}</h1>{as_text(dig(reply, 'content', 'rendered'))}"
    else:
        raise invalid(
            "type", f"a {kind.name} has no page of its own", "Give the url of a page that shows it."
        )
    return await asyncio.to_thread(WebPage, markup)


async def _described(site: Site, base: yarl.URL, page: WebPage, offset: int, found: list[Problem]) -> Json:
    """Only the first part of a long text comes with the lists."""
    reply: Json = {}
    if not offset:
        links, images = (
            {(_absolute(base, each.url), " ".join(each.text.split())[:100]): None for each in some}
            for some in (
                (each for each in page.addresses if each.is_link),
                (each for each in page.addresses if each.is_picture),
            )
        )
        pictures = list(dict.fromkeys(url for url, _ in images if url.startswith("http")))[
            :_MOST_PICTURES_CHECKED
        ]
        broken = await gather_limited(
            4, [functools.partial(_broken, site, each, str(base)) for each in pictures]
        )
        lists = {
            "links": [{"url": url, "text": words} for url, words in links],
            "images": [{"url": url, "alt": words} for url, words in images if not url.startswith("data:")],
            "problems": [each.as_json() for each in (*found, *broken) if each],
        }
        for name, every in lists.items():
            reply[name] = _leading(every, _LISTS_PART)
            reply |= {f"{name}_total": len(every)} if len(reply[name]) < len(every) else {}
    room = sizes.ROOM - 5_000 - sizes.size(reply)
    return describing.text_part("text", "\n".join(page.lines), offset, None, room) | reply


async def _broken(site: Site, url: str, found_on: str) -> Problem | None:
    with contextlib.suppress(GatewayError, TimeoutError):
        async with asyncio.timeout(_SECONDS_FOR_A_PICTURE):
            why = problems.why_broken(await public_page.read(site, url, longest=0), True)
        return Problem(Sort.BROKEN_IMAGE, url, found_on, why) if why else None
    return None


def _absolute(base: yarl.URL, url: str) -> str:
    with contextlib.suppress(ValueError):
        url = url if ":" in url.partition("/")[0] else str(base.join(parse_url(url)))
    return url[:500]


def _leading(values: list[T], room: int) -> list[T]:
    lengths = itertools.accumulate(map(sizes.size, values))
    return [value for value, length in zip(values, lengths, strict=True) if length < room]
