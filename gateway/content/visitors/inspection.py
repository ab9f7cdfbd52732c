"""Reads a site before and after an update, past its caches: its telling pages, the login page, wp-admin and REST."""

import asyncio
import contextlib
import re
import secrets
from collections.abc import Awaitable, Callable
from enum import StrEnum
from functools import partial
from typing import NamedTuple

from yarl import URL

from gateway.common.errors import GatewayError
from gateway.common.messages import Message, joined
from gateway.common.tasks import gather_limited
from gateway.common.text import printable
from gateway.content import public_page
from gateway.content.public_page import Page
from gateway.content.visitors import damage, problems, sample
from gateway.content.visitors.damage import Usual, View
from gateway.wordpress import php, updates
from gateway.wordpress.client import SiteClient
from gateway.wordpress.failures import LoginRefused
from gateway.wordpress.timeouts import within

MOST_PAGES = 25
_MOST_FILES = 150
_AT_ONCE = 4
_SECONDS_PER_VIEW = 30
_VIEWS_TO_BE_SURE = 3
_PAUSE = 0.5  # Before a damaged page is asked for again.
_GONE = (404, 410, 500)
_FORM = re.compile(r"<form[\s>]", re.IGNORECASE)
# These go by their names, since a site may keep the address of its login page secret.
LOGIN, ADMIN, REST = Message("The login page"), Message("WordPress's admin area"), Message("The REST API")
_BROKEN_BEFORE = Message("It did not work before the update.")


class Health(StrEnum):
    WELL = "well"
    BROKEN = "broken"
    UNCHECKED = "unchecked"


class Finding(NamedTuple):
    place: str  # A public page's address, or a message that names another part of the site.
    state: Health
    detail: str = ""

    @property
    def is_public(self) -> bool:
        return not isinstance(self.place, Message)

    def as_message(self) -> Message:
        return joined([self.place, self.detail], ": ")


class Inspection:
    def __init__(self, client: SiteClient, prepared: updates.Prepared, counts_losses: bool) -> None:
        self._client = client
        self._site = client.site
        self._prepared = prepared
        self._counts_losses = counts_losses
        self._ways: dict[str, Callable[[], Awaitable[View]]] = {}
        self._usual: dict[str, Usual] = {}
        self._phase: str | None = updates.PREPARED
        self._files: dict[str, asyncio.Task[bool]] = {}

    async def before(self) -> bool:
        """False if every public page is closed to the gateway, which then could not tell a bad update."""
        client, prepared, pages = self._client, self._prepared, dict[str, None]()
        for url in (sample.home(client), *await sample.of_site(client), *prepared.pages):
            with contextlib.suppress(GatewayError):
                pages[str(public_page.address_of(self._site, url))] = None
        self._ways = {url: partial(self._page, url) for url in list(pages)[:MOST_PAGES]}
        for name, url in ((LOGIN, prepared.login), (ADMIN, prepared.admin)):
            with contextlib.suppress(GatewayError):
                self._ways[name] = partial(self._own_page, public_page.on_site(self._site, url))
        self._ways[REST] = self._rest
        seen = await gather_limited(_AT_ONCE, [partial(self._usual_views, each) for each in self._ways])
        by_place = dict(zip(self._ways, seen, strict=True))
        for place, views in by_place.items():
            if well := [each for each in views if _works(place, each)]:
                self._usual[place] = Usual(well)
        public = [usual for place, usual in self._usual.items() if place in pages]
        frame = damage.frame_of(public)
        for usual in public:
            usual.frame = frame
        return bool(public) or all(by_place[url][-1].fatal for url in by_place if url in pages)

    @property
    def not_working(self) -> list[str]:
        """Before the update."""
        return [str(each) for each in self._ways if each not in self._usual]

    async def after(self, phase: str | None) -> list[Finding]:
        """`phase` is the trial's, if one is on. A broken home page ends the look, so that visitors get it back soon."""
        self._phase, self._files = phase, {}
        home, *others = self._ways
        if (first := await self._judge(home)).state is Health.BROKEN:
            return [first]
        return [first, *await gather_limited(_AT_ONCE, [partial(self._judge, each) for each in others])]

    async def _usual_views(self, place: str) -> list[View]:
        views = [await self._view(place), await self._view(place)]
        return views if all(_works(place, each) for each in views) else [*views, await self._view(place)]

    async def _judge(self, place: str) -> Finding:
        """A fatal error counts at once. Other damage has to last, and one good view is too few."""
        if place not in self._usual:
            return Finding(place, Health.UNCHECKED, _BROKEN_BEFORE)
        views, in_a_row = list[View](), 0
        while in_a_row or len(views) < 2:
            await asyncio.sleep(_PAUSE if in_a_row else 0)
            views.append(view := await self._view(place))
            found = await asyncio.to_thread(self._usual[place].damage_in, views, self._counts_losses)
            in_a_row = in_a_row + 1 if found else 0
            if found and (view.fatal or in_a_row == _VIEWS_TO_BE_SURE):
                return Finding(place, Health.BROKEN, found)
        return Finding(place, Health.WELL)

    async def _view(self, place: str) -> View:
        try:
            async with within(_SECONDS_PER_VIEW):
                return await self._ways[place]()
        except GatewayError as error:
            return View(failure=error.message)
        except LoginRefused:
            return View(failure=Message("The site refused this account's password."))

    async def _page(self, url: str) -> View:
        page = await public_page.read(self._site, url, is_uncached=True)
        is_fresh = not self._phase or page.reply.headers.get(updates.TRIAL_HEADER) == self._phase
        if page.reply.status == 200 and not is_fresh:
            # A cache that ignores queries may have answered. None answers a POST, and WordPress reads it as a GET.
            page = await public_page.read(self._site, str(page.url), is_uncached=True, method="POST")
        return await self._view_of(page, page.leads_to or str(page.url))

    async def _own_page(self, url: URL) -> View:
        """With an action that nobody has, admin-ajax.php starts up as wp-admin does, and then stops."""
        path = url.update_query(_lit=secrets.token_hex(8)).raw_path_qs
        path = path.removeprefix(URL(self._site.url).raw_path.rstrip("/"))
        view = await self._view_of(Page(url, await self._site.send("GET", path, {}, b"")), "")
        view.lines = ()
        return view

    async def _rest(self) -> View:
        await self._client.rest.get("wp/v2/pages", {"per_page": 1, "context": "edit"})
        return View(200)

    async def _view_of(self, page: Page, url: str) -> View:
        parsed = await page.parsed()
        fatal = problems.fatal_error(page, parsed)
        notice = parsed.php_error and printable(php.scrub(parsed.php_error), 300)
        sheets = {each.url for each in parsed.addresses if "stylesheet" in each.rel and each.name == "href"}
        scripts = {each.url for each in parsed.addresses if (each.tag, each.name) == ("script", "src")}
        files = [] if fatal else sorted(sheets | scripts)
        are_missing = await gather_limited(
            _AT_ONCE, [partial(self._is_missing, each, page.url) for each in files]
        )
        return View(
            page.reply.status,
            fatal=fatal,
            notice=notice,
            url=_plain(url),
            forms=len(_FORM.findall(parsed.markup)),
            lines=parsed.lines,
            sheets=set(map(_plain, sheets)),
            missing={_plain(each) for each, is_missing in zip(files, are_missing, strict=True) if is_missing},
        )

    async def _is_missing(self, url: str, base: URL) -> bool:
        """Only the site's own files are asked for. One that is there is asked for once in a look."""
        try:
            address = str(public_page.address_of(self._site, url, base))
        except GatewayError:
            return False
        if address not in self._files and len(self._files) < _MOST_FILES:
            self._files[address] = asyncio.create_task(self._ask_for(address))
        asking = self._files.get(address)
        if is_missing := bool(asking and await asyncio.shield(asking)):
            self._files.pop(address, None)
        return is_missing

    async def _ask_for(self, address: str) -> bool:
        with contextlib.suppress(GatewayError):
            file = await public_page.read(self._site, address, is_uncached=True, longest=1024)
            return file.reply.status in _GONE
        return False


def _works(place: str, view: View) -> bool:
    is_answered = 0 < view.status < 500 if isinstance(place, Message) else view.status == 200
    return is_answered and not view.fatal


def _plain(url: str) -> str:
    return url.partition("?")[0]
