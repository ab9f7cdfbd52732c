"""Whether an edit adds markup that does something when an administrator previews it.

Only what is known to be inert passes: an unknown tag, URL scheme or shortcode counts as active.
"""

import html
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from gateway.common import jsonio
from gateway.markup import dialects, escapes, printed, structure
from gateway.markup.tokens import Token, TokenType, scan
from gateway.markup.values import Role, Value, attribute_role, json_strings, values

_INERT_TAGS = frozenset(
    "a abbr acronym address area article aside audio b bdi bdo big blockquote br button caption center "
    "cite code col colgroup data dd del details dfn div dl dt em figcaption figure font footer h1 h2 h3 "
    "h4 h5 h6 header hgroup hr i img ins kbd label li main map mark nav ol p picture pre q rp rt ruby s "
    "samp section small source span strike strong sub summary sup table tbody td tfoot th thead time tr "
    "track tt u ul var video wbr".split()
)
# Event handlers, and the attributes by which a form or a page's own scripts run what markup tells them.
_ACTIVE_ATTRIBUTE = re.compile(r"on|form|srcdoc|ping|is\Z|[@:]|(?:data-)?(?:wp-|x-|v-|ng-|hx-)")
_INERT_SCHEMES = frozenset({"http", "https", "mailto", "tel", "sms", "ftp", "webcal"})
_SCHEME = re.compile(r"([a-z][a-z0-9+.-]*+):")
_PICTURE = re.compile(r"data:image/(?:png|jpeg|gif|webp|avif)[;,]")
_SCRIPT_URL = re.compile(r"(?:javascript|vbscript):|data:[a-z]+/")
_ACTIVE_CSS = re.compile(r"\\|expression\(|javascript:|behavior:|-moz-binding|@import")
_IGNORED_IN_URLS = bytes(range(33))
_INERT_SHORTCODE = re.compile(r"caption|gallery|audio|video|playlist")
_RUNS_ITS_CONTENT = re.compile(
    r"(?:^|[/_-])(?:code|raw|script|php|js|embed|iframe|form|signup|login)(?:$|[/_-])"
)
_BREAKS_OUT = re.compile(r"""["'][\s/]*+on[a-z]++\s*+=""", re.I)
_JSON_START = re.compile(r'\s*+(?:\[\s*+)*+\{\s*+"|\s*+\[\s*+"')
_ACTIVE_TAGS = frozenset("base embed form iframe link meta object script style".split())
_MAX_DEPTH = 4


def adds_active_markup(before: str, after: str) -> bool:
    if before == after:
        return False
    present = Counter(active_markup(before))
    for each in active_markup(after):
        present[each] -= 1
        if present[each] < 0:
            return True
    return False


def active_markup(content: str) -> Iterator[str]:
    """Each active piece, whole, so that a changed script differs from the one before."""
    if _SCRIPT_URL.match(_squeezed(content)):
        yield content
    if _JSON_START.match(content):
        try:
            yield from _in_settings(jsonio.loads(content))
        except ValueError:  # PHP reads some JSON that this parser does not.
            yield content
        for value in json_strings(content, 0, len(content)):
            yield from _in_value(value, 0)
    yield from _in_markup(content, 0)


def _in_markup(content: str, depth: int) -> Iterator[str]:
    if depth > _MAX_DEPTH:
        yield content
        return
    running: Token | None = None
    for token in scan(content):
        if token.kind is TokenType.TEXT:
            continue
        stored = content[token.start : token.end]
        if token.kind in (TokenType.CODE, TokenType.BROKEN):
            yield stored
        elif token.kind is TokenType.TAG:
            if token.name not in _INERT_TAGS or any(map(_is_active_attribute, values(content, token))):
                yield stored
        else:
            if token.kind is TokenType.BLOCK:
                settings = structure.block_attributes(stored)
                yield from [stored] if settings is None else _in_settings(settings)
            if token.kind is TokenType.SHORTCODE and not _is_inert_shortcode(token.name):
                yield f"[{token.name}]"
            if token.name not in ("", "code") and _RUNS_ITS_CONTENT.search(token.name):
                yield content[running.start : token.end] if running and token.closes else stored
                running = None if token.closes else token
            # A browser knows no shortcodes, and inside <textarea> or <svg> it may see no comment either.
            if "<" in stored[1:]:
                yield from (f"{token.kind.name} {each}" for each in _in_markup(stored[1:], depth + 1))
                if token.kind is TokenType.SHORTCODE and any(
                    each.kind is TokenType.BROKEN for each in scan(stored)
                ):
                    yield content[token.start :]
                    return
        for value in values(content, token):
            yield from _in_value(value, depth)


def _is_inert_shortcode(name: str) -> bool:
    return bool(_INERT_SHORTCODE.fullmatch(name) or (dialects.of_module(name) and "-" not in name))


def _is_active_attribute(value: Value) -> bool:
    return bool(
        _ACTIVE_ATTRIBUTE.match(value.name)
        or (value.name == "style" and _ACTIVE_CSS.search(_squeezed(value.text)))
    )


def _in_settings(settings: Any) -> Iterator[str]:
    for name, value in printed.attributes(settings):
        yield from _as_attribute(name, value)
    yield from (around for tag, around in printed.tags(settings) if tag in _ACTIVE_TAGS)


def _in_attribute_list(text: str) -> Iterator[str]:
    if any(any(_as_attribute(name, value)) for name, value in printed.listed_attributes(text)):
        yield text


def _as_attribute(name: str, text: str) -> Iterator[str]:
    for each in printed.names_in(name):
        value = Value(each, attribute_role(each, text), 0, 0, text, escapes.NONE)
        if _is_active_attribute(value) or _is_active_address(value.role, text):
            yield f"{name}={text}"


def _is_active_address(role: Role, text: str) -> bool:
    start = _squeezed(text)
    scheme = _SCHEME.match(start) if role is Role.URL else None
    unknown = scheme and scheme[1] not in _INERT_SCHEMES
    return bool(unknown or _SCRIPT_URL.match(start)) and not _PICTURE.match(start)


def _in_value(value: Value, depth: int) -> Iterator[str]:
    """Plugins decode their settings in many ways, so a value is also judged with its escapes undone."""
    if "attribute" in value.name.lower():
        yield from _in_attribute_list(value.text)
    if not any(character in value.text for character in ":<&%[\"'"):
        return
    for text in dict.fromkeys((value.text, html.unescape(unquote(value.text)))):
        if _is_active_address(value.role, text):
            yield f"{value.name}={text}"
        # A plugin that prints the value into an attribute unescaped would gain a handler.
        if _BREAKS_OUT.search(text):
            yield f"{value.name}={text}"
        yield from (f"{value.name} {each}" for each in _in_markup(text, depth + 1))


def _squeezed(url: str) -> str:
    """Browsers skip control characters in a URL (URL standard, 4.4)."""
    return url.encode("ascii", "replace").translate(None, _IGNORED_IN_URLS).decode().lower()
