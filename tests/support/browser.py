"""A browser without JavaScript: cookies and forms, one step at a time."""

import re
from dataclasses import dataclass
from html.parser import HTMLParser

import aiohttp
from yarl import URL

from gateway.demo.site import LOGIN_PASSWORD


@dataclass
class Page:
    url: URL
    status: int
    headers: object
    text: str

    @property
    def location(self):
        return URL(self.headers["Location"], encoded=True)


class _Form(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.action, self.fields = None, {}
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        if tag == "form" and self.action is None:
            self.action = attrs.get("action", "")
            self.method = attrs.get("method", "get")
        unchecked = attrs.get("type") in ("radio", "checkbox") and "checked" not in attrs
        if tag == "input" and "name" in attrs and attrs.get("type") != "submit" and not unchecked:
            self.fields[attrs["name"]] = attrs.get("value") or ""


class Browser:
    def __init__(self, ssl=True):
        jar = aiohttp.CookieJar(unsafe=True, quote_cookie=False)
        self.http = aiohttp.ClientSession(cookie_jar=jar, connector=aiohttp.TCPConnector(ssl=ssl))

    async def open(self, url, method="GET", **options):
        async with self.http.request(method, url, allow_redirects=False, **options) as response:
            return Page(response.url, response.status, response.headers, await response.text())

    async def submit(self, page, headers=None, containing="", **fields):
        """Sends the first form whose markup has `containing` in it."""
        forms = re.findall(r"<form\b.*?</form>", page.text, re.DOTALL)
        form = _Form(next((each for each in forms if containing in each), ""))
        assert form.action is not None, page.text
        target = page.url.join(URL(form.action))
        if form.method == "get":
            return await self.open(target.with_query(form.fields | fields), headers=headers)
        return await self.open(target, "POST", data=form.fields | fields, headers=headers)

    async def approve_in_wordpress(self, url, user, button="approve"):
        """Returns the callback URL, not yet opened."""
        page = await self.open(url)
        if page.status == 302:
            logged_in = await self.submit(await self.open(page.location), log=user, pwd=LOGIN_PASSWORD)
            page = await self.open(logged_in.location)
        return (await self.submit(page, **{button: "1"})).location
