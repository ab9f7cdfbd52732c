"""Looks whether visitors see what was just written. It warns only of what the public page shows."""

import asyncio
import contextlib
import secrets
from collections.abc import Sequence
from typing import NamedTuple

from yarl import URL

from gateway.common.errors import GatewayError
from gateway.common.messages import Message, with_hint
from gateway.common.text import printable
from gateway.content import public_page
from gateway.content.item import Item
from gateway.content.kind import Kind
from gateway.content.kinds.posts import Posts
from gateway.markup import reading
from gateway.markup.forms import Form
from gateway.markup.rendered import comparable, comparable_lines
from gateway.wordpress.client import SiteClient
from gateway.wordpress.timeouts import within

_SECONDS = 5
_MAX_PAGES = 3
_MAX_LINES = 10


class Saved(NamedTuple):
    kind: Kind
    before: Item
    after: Item


class _Expected(NamedTuple):
    url: str
    new: list[str]
    gone: list[str]
    in_body: bool  # The page's own content has new words, so they should be on it.
    is_online: bool
    is_new_address: bool = False


class _Seen(NamedTuple):
    is_online: bool
    new: int
    gone: int


async def warnings(client: SiteClient, saved: Sequence[Saved]) -> list[str]:
    """For at most three pages, within five seconds. A page that cannot be had gives no warning."""
    if not client.site.config.check_public_page:
        return []
    pages: dict[str, _Expected] = {}
    for each in saved:
        if len(pages) < _MAX_PAGES and (
            expected := await asyncio.to_thread(_expected, client.site.url, *each)
        ):
            pages.setdefault(expected.url, expected)
    return list(filter(None, await asyncio.gather(*(_look(client, each) for each in pages.values()))))


def _expected(home: str, kind: Kind, before: Item, after: Item) -> _Expected | None:
    is_post = isinstance(kind, Posts) and kind.name != "wp_block"
    was_online, is_online = (not is_post or each.state.get("status") == "publish" for each in (before, after))
    if not is_online:
        return _Expected(before.link, [], [], False, False) if was_online else None
    new, gone, in_body = [], [], False
    for key, form in (before.texts | after.texts).items():
        old_value, new_value = before.state.get(key), after.state.get(key)
        if old_value != new_value:
            old_lines, new_lines = _lines(old_value, form), _lines(new_value, form)
            added = [line for line in new_lines if line not in old_lines]
            new += added
            gone += [line for line in old_lines if line not in new_lines]
            in_body |= is_post and bool(added) and (key == "content" or form is Form.JSON)
    # Other types may be shown only inside a page, and have no address of their own.
    is_new_address = kind.name in ("page", "post") and (not was_online or before.link != after.link)
    if not (new or gone or is_new_address) and was_online:
        return None
    url = after.link if is_post else f"{home}/"
    return _Expected(url, new[:_MAX_LINES], gone[:_MAX_LINES], in_body, True, is_new_address)


def _lines(value: object, form: Form) -> dict[str, None]:
    lines = reading.lines(value, form) if isinstance(value, str) else []
    return dict.fromkeys(comparable_lines(lines))


async def _look(client: SiteClient, expected: _Expected) -> str | None:
    with contextlib.suppress(GatewayError, ValueError):
        async with within(_SECONDS):
            seen = await _see(client, expected.url, expected)
            if seen is None or seen == (expected.is_online, len(expected.new), 0):
                return None
            uncached = await _see(
                client, str(URL(expected.url).update_query(_lit=secrets.token_hex(8))), expected
            )
        where = printable(expected.url, 200)
        if uncached and uncached != seen:
            return Message(
                "Saved, but visitors do not see it yet at {address}: a page cache serves the old page. Clear "
                "the site's cache, or wait until it expires.",
                address=where,
            )
        if expected.is_new_address and not seen.is_online:
            return Message(
                "Saved, but visitors get a 404 at {address}. A parent that has no address yet, or another "
                "item with the same address, may be why.",
                address=where,
            )
        if seen.is_online and expected.in_body and not seen.new:
            return with_hint(
                Message(
                    "Saved, but visitors do not see the new text at {address}. A cache, a password, a page "
                    "builder or the template may be why.",
                    address=where,
                ),
                "Check with lit-content-view.",
            )
    return None


async def _see(client: SiteClient, url: str, expected: _Expected) -> _Seen | None:
    page = await public_page.fetch(client, url)
    if page.reply.status not in (200, 404):
        return None

    def count() -> _Seen:
        words = "".join(map(comparable, reading.lines(page.markup(), Form.HTML)))
        new, gone = (sum(line in words for line in lines) for lines in (expected.new, expected.gone))
        return _Seen(page.reply.status == 200, new, gone)

    return await asyncio.to_thread(count)
