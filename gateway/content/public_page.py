"""A page as a visitor who is not signed in gets it. Only the site itself is ever asked."""

import asyncio
import re
from email.message import Message
from typing import NamedTuple
from urllib.parse import unquote

from yarl import URL

from gateway.common.errors import GatewayError, invalid
from gateway.markup import reading
from gateway.wordpress.client import SiteClient
from gateway.wordpress.transport import Reply

_MAX_REDIRECTS = 5
_REDIRECTS = (301, 302, 303, 307, 308)
# Python has further codecs, which are slow on long input or give text that JSON cannot hold.
_CHARSETS = re.compile(
    r"iso-8859-([2-9]|1[013-6])|windows-125[0-8]|koi8-[ru]|shift_jis|euc-(jp|kr)|gbk|gb2312|big5"
)
_WESTERN = ("iso-8859-1", "latin1")  # Browsers and MySQL read these as Windows-1252, with its € and quotes.
# The gateway may pass a firewall that guards these from visitors.
_NOT_A_PAGE = re.compile(r"(?<!/index)\.php\b|/wp-admin\b|/\.|\\|/server-(?:status|info)\b", re.I)


class Page(NamedTuple):
    url: URL  # After redirects within the site.
    reply: Reply

    async def text(self) -> str:
        """Empty for a file that is no web page."""
        if not self.reply.headers.get("Content-Type", "").lower().startswith(("text/html", "text/plain")):
            return ""
        return await asyncio.to_thread(lambda: reading.of_page(self.markup()))

    def markup(self, most_bytes: int | None = None) -> str:
        """In the charset that the reply declares."""
        header = Message()
        header["Content-Type"] = self.reply.headers.get("Content-Type", "")
        declared = header.get_content_charset("")
        charset = "cp1252" if declared in _WESTERN else declared if _CHARSETS.fullmatch(declared) else "utf-8"
        return self.reply.body[:most_bytes].decode(charset, "replace")


def on_site(client: SiteClient, url: str, base: URL | None = None) -> URL:
    """People leave out `www.`, the scheme or the whole host. The result has the site's own origin."""
    home = URL(client.site.url)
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
        raise invalid("url", f"is not on this site, which is {client.site.url}")
    return home.origin().join(
        URL.build(path="/" + whole.raw_path.lstrip("/"), query_string=whole.raw_query_string, encoded=True)
    )


async def fetch(client: SiteClient, url: str) -> Page:
    target = _page_on_site(client, url, None)
    folder = URL(client.site.url).raw_path.rstrip("/")
    for _ in range(_MAX_REDIRECTS + 1):
        path = target.raw_path_qs.removeprefix(folder)
        page = Page(target, await client.rest.page(path if path.startswith("/") else f"/{path}"))
        if page.reply.status not in _REDIRECTS:
            break
        try:
            target = _page_on_site(client, page.reply.headers.get("Location", ""), target)
        except GatewayError:
            break
    return page


def _page_on_site(client: SiteClient, url: str, base: URL | None) -> URL:
    target = on_site(client, url, base)
    if _NOT_A_PAGE.search(unquote(target.path)):
        raise invalid("url", "is not a public page")
    return target
