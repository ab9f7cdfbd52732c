"""The things in stored content that someone who only reads its words would miss."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from gateway.markup import dialects, escapes, urls
from gateway.markup.active import active_markup
from gateway.markup.forms import Form
from gateway.markup.reading import MAX_DEPTH
from gateway.markup.scripts import css_imports
from gateway.markup.tokens import VOID_TAGS, Token, TokenType, scan
from gateway.markup.values import Role, Value, json_strings, values

Sort = Literal["link", "image", "script", "embed", "form", "style", "shortcode", "hidden", "invisible"]

_ACTIVE: dict[Sort, re.Pattern[str]] = {
    "embed": re.compile(r"<(?:iframe|embed|object)\b|<!--\s+wp:(?:core-)?embed", re.I),
    "form": re.compile(r"<(?:form|input|select|textarea|option)\b", re.I),
}
_HIDING_STYLE = re.compile(
    r"display:none|visibility:(?:hidden|collapse)|color:transparent|clip(?:-path)?:|scale\(0\)"
    r"|(?<![a-z-])(?:opacity|font-size|(?:max-)?(?:height|width)):0*(?:\.0\d*|0|1px)(?![.\d])"
    r"|(?:left|right|top|indent):-\d{3}"
    r"|(?<![a-z-])font(?:-size)?:(?:[0-5](?:\.\d+)?p[xt]|0?\.[0-3]\d*r?em|[0-3]?\d%)"
)
_WHITE = r"(?:white|snow|#f{3,4}|#(?:f[0-9a-f]){3,4}|rgba?\((?:2[45]\d,?){3}[^)]*\))(?![0-9a-z])"
_WHITE_TEXT = re.compile(rf"(?<![a-z-])color:{_WHITE}")
_COLOURED_GROUND = re.compile(rf"background(?:-color|-image)?:(?!{_WHITE}|none|transparent)")
_HIDING_CLASS = re.compile(r"hidden|\bhide\b|screen-reader|sr-only|d-none|invisible")
_COVERING_STYLE = re.compile(r"position:(?:fixed|absolute)")
_IMAGE_SET = re.compile(r"image-set\(([^;]*)", re.I)  # It takes addresses without url().
_QUOTED = re.compile(r"""(url\(|type\()?\s*+(["'])(.*?)\2""", re.I)
# WordPress and mail programs make links of these, and a letter of another alphabet can pass for a Latin one.
_FOREIGN_HOST = re.compile(r"(?:https?://|www\.)[\w.-]{0,200}?[^\W\x00-\x7f][\w.-]{0,200}")
_PICTURE = re.compile(r"\.(?:png|jpe?g|gif|webp|avif|svg)(?:[?#]|\Z)", re.I)
# Characters without width, and those that reverse the text or spell out text that only machines read.
_INVISIBLE = re.compile("[\u200b\u202a-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e007f]")
_PLAIN_URL = re.compile(r"(?:https?://|mailto:|tel:)\S+\Z")
# Blocks that show something which is stored elsewhere.
_REFERENCES = frozenset({"block", "pattern", "template-part", "navigation", "rss", "legacy-widget"})


class Thing(NamedTuple):
    sort: Sort
    detail: str
    words: str = ""


def things(content: str, form: Form) -> Iterator[Thing]:
    if _PLAIN_URL.match(content):
        yield _address(content)
    elif form is Form.PLAIN:
        yield from _foreign_hosts(content)
    decoded = content if form is Form.PLAIN else escapes.TEXT.decode(escapes.BLOCK_JSON.decode(content))
    yield from (Thing("invisible", f"U+{ord(each[0]):04X}") for each in _INVISIBLE.finditer(decoded))
    # A theme may print a plain field as it is, so active markup counts in either form.
    for piece in active_markup(content):
        if piece and not piece.startswith(("</", "[")):
            yield Thing(
                next((sort for sort, start in _ACTIVE.items() if start.search(piece)), "script"), piece
            )
    if form is Form.PLAIN:
        yield from (Thing("script", each) for each in css_imports(content))
    elif form is Form.HTML:
        yield from _in_markup(content, 0)
    elif form is Form.JSON:
        for value in json_strings(content, 0, len(content)):
            if value.role is Role.HTML:
                yield from _in_markup(value.text, 1)
            else:
                yield from _in_value(Token(TokenType.BLOCK, 0, len(content)), value)


class _Element:
    """An open link or hidden element, which gathers the words inside it."""

    def __init__(self, name: str, detail: str) -> None:
        self.name, self.detail, self.depth = name, detail, 1
        self.words: list[str] = []

    def ends_at(self, token: Token) -> bool:
        if token.kind is TokenType.TAG and token.name == self.name:
            self.depth += -1 if token.closes or self.name == "a" else 1
        return not self.depth

    def as_thing(self, sort: Sort) -> Thing:
        return Thing(sort, self.detail, "".join(self.words).strip())


def _in_markup(content: str, depth: int) -> Iterator[Thing]:
    inside: dict[Sort, _Element] = {}
    for token in scan(content):
        stored = content[token.start : token.end]
        for sort, element in list(inside.items()):
            if token.kind is TokenType.TEXT:
                element.words.append(escapes.TEXT.decode(stored))
            elif element.ends_at(token):
                yield inside.pop(sort).as_thing(sort)
        if token.closes:
            continue
        if token.kind is TokenType.TEXT:
            yield from _foreign_hosts(escapes.TEXT.decode(stored))
        if token.kind is TokenType.COMMENT and not stored.startswith(("<!--more", "<!--nextpage")):
            yield Thing("hidden", stored)
        elif token.kind is TokenType.SHORTCODE and not dialects.of_module(token.name):
            yield Thing("shortcode", stored)
        elif token.kind is TokenType.BLOCK and token.name in _REFERENCES:
            yield Thing("embed", stored)
        elif token.kind is TokenType.BLOCK and '"blockVisibility"' in stored:
            yield Thing("hidden", stored)
        for value in values(content, token):
            if token.kind is TokenType.TAG and token.name not in VOID_TAGS and _hides(value):
                inside.setdefault("hidden", _Element(token.name, stored))
            if (
                token.kind is TokenType.TAG
                and (token.name, value.name) == ("a", "href")
                and "link" not in inside
            ):
                inside["link"] = _Element("a", value.text)
            elif value.role is Role.HTML and depth < MAX_DEPTH:
                yield from _in_markup(value.text, depth + 1)
            else:
                yield from _in_value(token, value)
    yield from (element.as_thing(sort) for sort, element in inside.items())


def _in_value(token: Token, value: Value) -> Iterator[Thing]:
    if (
        value.role is Role.URL
        and value.text
        and token.name not in ("script", "iframe", "embed", "object", "form")
    ):
        if token.name in ("img", "image", "cover"):
            yield Thing("image", value.text)
        else:
            yield Thing("embed", value.text) if token.name in ("video", "audio") else _address(value.text)
    elif value.name == "style" or "css" in value.name.lower():
        yield from (Thing("image", match[2]) for match in urls.CSS_URL.finditer(value.text))
        for listed in _IMAGE_SET.findall(value.text):
            yield from (Thing("image", each[3]) for each in _QUOTED.finditer(listed) if not each[1])
        if value.name != "style" or _COVERING_STYLE.search(value.text.replace(" ", "").lower()):
            yield Thing("style", value.text)


def _foreign_hosts(text: str) -> Iterator[Thing]:
    if not text.isascii():
        yield from (Thing("link", each[0].rstrip(".")) for each in _FOREIGN_HOST.finditer(text))


def _address(url: str) -> Thing:
    return Thing("image" if _PICTURE.search(url) else "link", url)


def _hides(value: Value) -> bool:
    if value.name == "style":
        style = "".join(value.text[:10_000].lower().split())
        is_white = _WHITE_TEXT.search(style) and not _COLOURED_GROUND.search(style)
        return bool(is_white or _HIDING_STYLE.search(style))
    return value.name == "hidden" or (
        value.name == "class" and bool(_HIDING_CLASS.search(value.text[:10_000]))
    )
