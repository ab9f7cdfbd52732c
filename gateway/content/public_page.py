"""A page as a visitor who is not signed in gets it. Only the site itself is ever asked."""

import asyncio
import functools
import re
import secrets
from email.message import Message
from typing import NamedTuple
from urllib.parse import unquote

import aiohttp
from multidict import MultiMapping
from yarl import URL

from gateway.common.errors import GatewayError, invalid
from gateway.common.network import MIB, read_start
from gateway.common.outbound import REDIRECTS
from gateway.markup.web_page import WebPage
from gateway.wordpress.client import SiteClient
from gateway.wordpress.site import Site
from gateway.wordpress.transport import Reply

LONGEST = 8 * MIB  # The rest of a page is not read.
MOST_REDIRECTS = 5
_PAGES = ("text/html", "application/xhtml", "text/plain")
# Python has further codecs, which are slow on long input or give text that JSON cannot hold.
_CHARSETS = re.compile(
    r"iso-8859-([2-9]|1[013-6])|windows-125[0-8]|koi8-[ru]|shift_jis|euc-(jp|kr)|gbk|gb2312|big5"
)
_WESTERN = ("iso-8859-1", "latin1")  # Browsers and MySQL read these as Windows-1252, with its € and quotes.
# The gateway may pass a firewall that guards these from visitors.
_NOT_A_PAGE = re.compile(r"(?<!/index)\.php\b|/wp-admin\b|/\.|\\|/server-(?:status|info)\b", re.I)
_ACTS = re.compile(
    r"[?&](?:add[-_]to[-_]\w+|(?:remove|undo)_\w+|(?:\w+[-_])?(?:action|ajax|nonce)|_wpnonce|order_again|download_file)="
    r"|[/?&=-](?:log-?out|sign-?out|abmelden|unsubscribe|add-to-cart|cart/(?:add|clear|empty)|empty[-_]cart)(?:[/?&=]|\Z)",
    re.I,
)


class Page(NamedTuple):
    url: URL  # After redirects within the site.
    reply: Reply
    redirects: tuple[str, ...] = ()  # Where each led, as the site wrote it.

    @property
    def is_web_page(self) -> bool:
        return self.reply.headers.get("Content-Type", "").lower().startswith(_PAGES)

    @property
    def leads_to(self) -> str | None:
        """For a redirect that was not followed."""
        return self.reply.headers.get("Location", "") if self.reply.status in REDIRECTS else None

    async def parsed(self, styles: str = "") -> WebPage:
        """Empty for a file that is no web page."""
        host = (self.url.host_port_subcomponent or "").removeprefix("www.")
        return await asyncio.to_thread(
            lambda: WebPage(self.markup() if self.is_web_page else "", host, styles)
        )

    def markup(self, most_bytes: int | None = None) -> str:
        """In the charset that the reply declares."""
        header = Message()
        header["Content-Type"] = self.reply.headers.get("Content-Type", "")
        declared = header.get_content_charset("")
        charset = "cp1252" if declared in _WESTERN else declared if _CHARSETS.fullmatch(declared) else "utf-8"
        return self.reply.body[:most_bytes].decode(charset, "replace")


def on_site(site: Site, url: str, base: URL | None = None) -> URL:
    """People leave out `www.`, the scheme or the whole host. The result has the site's own origin."""
    home = URL(site.url)
    host = (home.raw_host or "").removeprefix("www.")
    try:
        is_bare = url.removeprefix("www.").lower().startswith(host)
        whole = (base or home / "").join(URL(f"//{url}" if is_bare else url))
        same_host = (whole.raw_host or "").removeprefix("www.") == host
        same_port = whole.port == home.port or (whole.is_default_port() and home.is_default_port())
    except ValueError:
        raise invalid("url", "is not an address") from None
    inside = f"{whole.raw_path}/".startswith(home.raw_path.rstrip("/") + "/")
    if whole.scheme not in ("http", "https") or not (same_host and same_port and inside):
        raise invalid("url", f"is not on this site, which is {site.url}")
    return home.origin().join(
        URL.build(path="/" + whole.raw_path.lstrip("/"), query_string=whole.raw_query_string, encoded=True)
    )


async def fetch(client: SiteClient, url: str) -> Page:
    return await read(client.site, url)


async def read(
    site: Site, url: str, *, is_uncached: bool = False, longest: int = LONGEST, method: str = "GET"
) -> Page:
    """With `is_uncached`, it asks in a way that most caches pass on. Of a file, only a style sheet is read."""
    target, folder = address_of(site, url), URL(site.url).raw_path.rstrip("/")
    headers = {"Accept": "text/html,*/*"} | ({"Cache-Control": "no-cache"} if is_uncached else {})
    passed: tuple[str, ...] = ()
    for _ in range(MOST_REDIRECTS + 1):
        asked = target.update_query(_lit=secrets.token_hex(8)) if is_uncached else target
        path = asked.raw_path_qs.removeprefix(folder)
        path = path if path.startswith("/") else f"/{path}"
        page = Page(
            target, await site.send(method, path, headers, b"", read=functools.partial(_body, longest))
        )
        if page.leads_to is None:
            break
        passed += (page.leads_to,)
        try:
            target = address_of(site, page.leads_to, target)
        except GatewayError:
            break
        target = target.without_query_params("_lit")
    return page._replace(redirects=passed)


def address_of(site: Site, url: str, base: URL | None = None) -> URL:
    """Raises unless it may be asked for."""
    target = on_site(site, url, base)
    if _NOT_A_PAGE.search(unquote(target.path)):
        raise invalid("url", "is not a public page")
    if acts(target):
        raise invalid("url", "does something when it is opened, as a cart's or a log-out link does")
    return target


def acts(url: URL) -> bool:
    return bool(_ACTS.search(unquote(url.raw_path_qs)))


async def _body(longest: int, headers: MultiMapping[str], content: aiohttp.StreamReader) -> bytes:
    is_text = headers.get("Content-Type", "").lower().startswith((*_PAGES, "text/css"))
    return await read_start(content, longest) if is_text else b""
