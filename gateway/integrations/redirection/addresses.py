"""The two addresses of a redirect."""

import re
from typing import Any
from urllib.parse import unquote, urlsplit

from gateway.sdk import GatewayError, Given, Type, public_page

# A redirect of one of these would lock out the gateway, and with it the undo.
_NEEDED_BY_GATEWAY = re.compile(
    r"/(?:wp-json|wp-admin|wp-login\.php)(?:[/?]|\Z)|/index\.php/?\Z|rest_route", re.I
)
# A path must begin plainly: WordPress drops odd characters, and two slashes would lead to another host.
_PATH = re.compile(r"/(?:\Z|[\w?#-]|%[c-f])", re.I)
_WHOLE = re.compile(r"https?://([^/\s]+)", re.I)


class Source(Type):
    """A path on the site, without percent escapes, as Redirection stores it."""

    async def parse(self, value: Any, given: Given) -> str:
        try:
            path = unquote(public_page.on_site(given.client.site, str(value).strip()).raw_path_qs)
        except GatewayError:
            raise given.invalid(
                f"must be an address on this site, which is {given.client.site.url}"
            ) from None
        if (
            not isinstance(value, str)
            or not path.isprintable()
            or re.search(r"[<>%*#]|  ", path)
            or "#" in value
        ):
            raise given.invalid("must be one plain address", "A pattern has to be set up in wp-admin.")
        if _NEEDED_BY_GATEWAY.search(path) or comparable(path) == comparable(
            urlsplit(given.client.site.url).path
        ):
            raise given.invalid("is the home page, or an address that WordPress itself needs")
        return path


class Target(Type):
    async def parse(self, value: Any, given: Given) -> str:
        target = value.strip().replace(" ", "%20") if isinstance(value, str) else ""
        if not target.isprintable() or not (_PATH.match(target) or _WHOLE.match(target)):
            raise given.invalid("must be a path such as /prices/, or a whole address with https://")
        return target


def path_on(site_url: str, target: str) -> str | None:
    """The target as a path, or None unless it is sure to stay on the site's host."""
    if not (whole := _WHOLE.match(target)):
        return target if _PATH.match(target) else None
    is_own = whole[1].lower().removeprefix("www.") == urlsplit(site_url).netloc.removeprefix("www.")
    return (target[whole.end() :] or "/") if is_own else None


def comparable(path: str) -> str:
    """By default, Redirection ignores case and a closing slash."""
    path, mark, query = unquote(path.partition("#")[0]).lower().partition("?")
    return path.rstrip("/") + mark + query
