"""Follows a site's links as a visitor would, within bounds, and notes what is broken."""

import asyncio
import contextlib
import re
import time
from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from yarl import URL

from gateway.common import progress, time_limit
from gateway.common.errors import GatewayError
from gateway.common.jsonio import Json, as_text
from gateway.common.network import MIB, parse_url
from gateway.common.outbound import FetchFailed, PublicFetcher
from gateway.content import public_page
from gateway.content.public_page import Page
from gateway.content.visitors import problems, sample
from gateway.content.visitors.problems import Problem, Sort
from gateway.markup import urls
from gateway.markup.web_page import WebPage
from gateway.wordpress.client import SiteClient
from gateway.wordpress.failures import SiteError

MOST_PAGES = 500
MOST_FILES = 2000  # Pictures, downloads, and addresses on other hosts.
MOST_ALIKE = 12  # Of the pages whose addresses differ only in numbers, as a calendar's do.
LONGEST_PAGE = 2 * MIB
_MOST_FOLDERS = 8
_LONGEST_ADDRESS = 500
_MOST_PROBLEMS = 60  # In one call.
_AT_ONCE = 4
_SECONDS_EACH = 10
_SHARE_OF_TIME = 0.85
_NOT_NOW = (429, 503)
# Any other query may do something, or lead on without end.
_NAMING = {"p", "page_id", "cat", "tag", "post_type", "product", "product_cat", "lang", "paged", "page"}
_NO_PAGE = re.compile(r"/(?:feed|wp-json|cdn-cgi)(?:/|\Z)")


class Role(StrEnum):
    PAGE = "page"
    FILE = "file"
    PICTURE = "picture"


class Target(NamedTuple):
    url: str
    found_on: str
    role: Role
    is_own: bool


@dataclass
class Rest:
    """What a later call needs in order to go on."""

    due: list[Target] = field(default_factory=list)
    known: set[str] = field(default_factory=set)
    counts: Counter[str] = field(default_factory=Counter)  # Of pages, of files, and of each form of address.
    is_external: bool = False

    @classmethod
    def from_stored(cls, stored: Json) -> "Rest":
        due = [Target(url, found_on, Role(role), is_own) for url, found_on, role, is_own in stored["due"]]
        return cls(due, set(stored["known"]), Counter(stored["counts"]), stored["is_external"])

    def as_stored(self) -> Json:
        return vars(self) | {
            "due": list(map(list, self.due)),
            "known": sorted(self.known),
            "counts": dict(self.counts),
        }


class SiteCheck:
    """One call's part of a check."""

    def __init__(self, client: SiteClient, fetcher: PublicFetcher, rest: Rest) -> None:
        self.rest = rest
        self.pages = 0
        self.problems: list[Problem] = []
        self.unchecked: list[str] = []  # What gave no answer that tells.
        self._client = client
        self._site = client.site
        self._fetcher = fetcher
        self._is_asked_to_pause = False
        self._deadline = time.monotonic() + _SHARE_OF_TIME * time_limit.seconds_left(
            client.site.config.timeout
        )

    @property
    def left_out(self) -> int:
        """How many links were not followed, because they were past a bound."""
        return self.rest.counts["left out"]

    async def begin(self) -> None:
        """Raises if the home page gives no answer. Pages that nothing links to are checked too."""
        home = sample.home(self._client)
        self.rest.known.add(str(public_page.on_site(self._site, home)))
        page = await public_page.read(self._site, home, longest=LONGEST_PAGE)
        if page.reply.status not in (200, 404, 500) and not page.redirects:
            raise SiteError(
                "bad_reply", detail=f"its home page answers visitors with status {page.reply.status}"
            )
        await self._judge(Target(home, home, Role.PAGE, True), page)
        for route in ("wp/v2/pages", "wp/v2/posts"):
            for post in await sample.published(self._client, route):
                self._add(as_text(post.get("link")), page.url, False)

    async def go_on(self) -> None:
        running: dict[asyncio.Task[None], Target] = {}
        at_once = min(_AT_ONCE, self._site.config.max_concurrency)
        try:
            while (left := self._deadline - time.monotonic()) > 0:
                while self.rest.due and len(running) < at_once and not self._has_to_pause:
                    target = self.rest.due.pop(0)
                    running[asyncio.create_task(self._check(target))] = target
                if not running:
                    break
                done, _ = await asyncio.wait(running, timeout=left, return_when=asyncio.FIRST_COMPLETED)
                for task in done:
                    del running[task]
                    task.result()
                progress.report(self.pages)
        finally:
            self.rest.due[:0] = running.values()
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)

    @property
    def _has_to_pause(self) -> bool:
        return self._is_asked_to_pause or len(self.problems) >= _MOST_PROBLEMS

    async def _check(self, target: Target) -> None:
        seconds = min(_SECONDS_EACH, min(self._site.config.timeout, self._site.config.own_seconds) / 3)
        if not target.is_own:
            await self._check_external(target, seconds)
            return
        try:
            async with asyncio.timeout(seconds):
                longest = LONGEST_PAGE if target.role is Role.PAGE else 0
                page = await public_page.read(self._site, target.url, longest=longest)
        except (GatewayError, TimeoutError):
            self.unchecked.append(target.url)
            return
        if page.reply.status in _NOT_NOW and not self.rest.counts[f"paused {target.url}"]:
            self.rest.counts[f"paused {target.url}"], self._is_asked_to_pause = 1, True
            self.rest.due.append(target)
        else:
            await self._judge(target, page)

    async def _judge(self, target: Target, page: Page) -> None:
        status, is_picture = page.reply.status, target.role is Role.PICTURE
        # A page that answers 500 may show PHP's error.
        is_readable = status == 200 or (status == 500 and target.role is Role.PAGE)
        if why := problems.why_broken(page, is_picture):
            self._broken(target, why)
        elif not is_readable and page.leads_to is None:
            self.unchecked.append(target.url)
        elif page.leads_to is not None:
            self._add(page.leads_to, page.url, is_picture, target.found_on)
        elif target.role is Role.PAGE and (not page.redirects or str(page.url) not in self.rest.known):
            parsed = await page.parsed()
            found = await asyncio.to_thread(problems.of_page, page, parsed, target.found_on, LONGEST_PAGE)
            self.pages += 1
            self.rest.known.add(str(page.url))
            for each in found[:_MOST_PROBLEMS]:
                self._note(each)
            self._follow(page, parsed)

    def _follow(self, page: Page, parsed: WebPage) -> None:
        wanted = {each.url: each.is_picture for each in parsed.addresses if each.is_link or each.is_picture}
        for url, is_picture in list(wanted.items())[: MOST_PAGES + MOST_FILES]:
            self._add(url, page.url, is_picture)

    async def _check_external(self, target: Target, seconds: float) -> None:
        try:
            status = await self._fetcher.status(target.url, seconds=seconds)
        except FetchFailed as failure:
            self._broken(target, f"It could not be fetched: {failure}.")
            return
        if status in (404, 410):
            self._broken(target, f"Status {status}.")
        elif status >= 400:  # Many hosts turn robots away.
            self.unchecked.append(target.url)

    def _broken(self, target: Target, why: str) -> None:
        sort = Sort.BROKEN_IMAGE if target.role is Role.PICTURE else Sort.BROKEN_LINK
        self._note(Problem(sort, target.url, target.found_on, why))

    def _note(self, problem: Problem) -> None:
        if (key := f"{problem.kind} {problem.url}") not in self.rest.known:
            self.rest.known.add(key)
            self.problems.append(problem)

    def _add(self, written: str, base: URL, is_picture: bool, found_on: str = "") -> None:
        if not (found := self._address(written, base)) or str(found[0]) in self.rest.known:
            return
        (url, is_own), counts = found, self.rest.counts
        is_page = is_own and not urls.is_file_name(url.name)
        role = Role.PICTURE if is_picture else Role.PAGE if is_page else Role.FILE
        is_named = url.query.keys() & {"p", "page_id"}
        form = str(url) if is_named else re.sub(r"\d+", "0", url.path_qs)
        bounds = (
            {"pages": MOST_PAGES - 1, f"form {form}": MOST_ALIKE}
            if role is Role.PAGE
            else {"files": MOST_FILES}
        )
        if (len(url.parts) > _MOST_FOLDERS and role is Role.PAGE) or any(
            counts[key] >= most for key, most in bounds.items()
        ):
            counts["left out"] += 1
            return
        counts.update(bounds.keys())
        self.rest.known.add(str(url))
        self.rest.due.append(Target(str(url), found_on or str(base), role, is_own))

    def _address(self, written: str, base: URL) -> tuple[URL, bool] | None:
        """The whole address, and whether it is the site's own. None for one that must not be asked for."""
        try:
            url = base.join(parse_url(written)).with_fragment(None)
        except ValueError:
            return None
        if url.scheme not in ("http", "https") or len(str(url)) > _LONGEST_ADDRESS or public_page.acts(url):
            return None
        try:
            public_page.on_site(self._site, str(url))
        except GatewayError:
            return (url, False) if self.rest.is_external else None
        is_file = urls.is_file_name(url.name)
        if (url.query.keys() <= _NAMING or is_file) and not _NO_PAGE.search(url.path):
            with contextlib.suppress(GatewayError):
                own = public_page.address_of(self._site, str(url))
                return own.with_query(None) if is_file else own, True
        return None
