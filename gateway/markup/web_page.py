"""A rendered page: its words, addresses and faults. It runs no script and applies no style sheet."""

import functools
import re
from collections.abc import Collection, Iterable, Iterator
from decimal import Decimal
from itertools import accumulate, groupby
from typing import NamedTuple

from gateway.markup import escapes, marks, urls
from gateway.markup.marks import Sort
from gateway.markup.reading import is_inline
from gateway.markup.tokens import Token, TokenType, scan
from gateway.markup.values import Role, json_strings, values

GAP = ""  # In a sequence, it stands for other words.
_NEAR = 30
_LOADING = frozenset("img script iframe video audio source embed object track".split())
_UNSHOWN = ("template", "svg", "noscript")
_NUMBER = re.compile(r"\d{1,3}(?:[.,' \u00a0\u202f]\d{3})+(?:[.,]\d{1,2})?(?!\d)|\d+(?:[.,]\d+)?")
_PHP_MESSAGE = re.compile(
    r"(?:Fatal error|Parse error|Warning|Notice|Deprecated)(?:</b>)?: .{1,600}? in (?:<b>)?[^\s<]{1,400}?\.php"
    r"(?::\d+|(?:</b>)? on line (?:<b>)?\d+)"
)
_ERROR_PAGE = re.compile(r"""<(?:div class=["']wp-die-message|body id=["']error-page)["']""")
_QUOTED = re.compile(r"<(pre|code|textarea|script)\b.{0,20000}?</\1", re.DOTALL | re.IGNORECASE)
_HIDDEN_ADDRESS = re.compile(
    r'/cdn-cgi/l/email-protection#((?:[0-9a-f]{2}){2,400})|data-cfemail="((?:[0-9a-f]{2}){2,400})">[^<]{0,50}'
)


class Address(NamedTuple):
    url: str  # As it is written.
    tag: str
    name: str  # Of the attribute.
    text: str = ""  # A link's words, or a picture's alternative text.
    rel: str = ""

    @property
    def is_link(self) -> bool:
        return (self.tag, self.name) in (("a", "href"), ("area", "href"))

    @property
    def is_picture(self) -> bool:
        return (self.tag == "img" and self.name.endswith("src")) or self.name in ("style", "poster")

    @property
    def is_loaded(self) -> bool:
        """Whether a browser fetches it with the page."""
        return self.is_picture or self.tag in _LOADING or "stylesheet" in self.rel


class _Words:
    def __init__(self, texts: Iterable[str]) -> None:
        found = [word for text in texts for word in marks.words(text)]
        self._joined, self._edges = "".join(found), {0, *accumulate(map(len, found))}

    def places(self, wanted: str) -> Iterator[int]:
        at = -1
        while (at := self._joined.find(wanted, at + 1)) >= 0:
            if at in self._edges and at + len(wanted) in self._edges:
                yield at


class WebPage:
    """Making one takes as long as the page is large, so do it in a thread."""

    def __init__(self, markup: str, host: str = "", styles: str = "") -> None:
        """`styles` are the style sheets that belong to it."""
        self.markup = markup = _HIDDEN_ADDRESS.sub(_uncovered, markup)
        self.addresses: list[Address] = []
        self.lines: list[str] = []  # The words that visitors read, a paragraph to a line.
        self._host = host
        self._texts: list[str] = []
        self._settings = [styles]  # Attributes and styles.
        self._data: list[str] = []  # Scripts and attributes, where a shop keeps the prices of variations.
        self._in_styles = [match[2] for match in urls.CSS_URL.finditer(styles)]
        line: list[str] = []
        link, unshown = None, 0
        for token in scan(markup, shortcodes=False):
            if token.kind is TokenType.TEXT:
                self._texts.append(text := escapes.TEXT.decode(markup[token.start : token.end]))
                line += [] if unshown else [text]
                if link is not None and len(self.addresses[link].text) < 200:
                    self.addresses[link] = self.addresses[link]._replace(
                        text=self.addresses[link].text + text
                    )
            elif token.kind is TokenType.CODE:
                self._take_code(token)
            elif token.kind is TokenType.TAG:
                first = len(self.addresses)
                self._take_tag(token)
                if token.name == "a":
                    link = next(
                        (at for at, each in enumerate(self.addresses[first:], first) if each.is_link), None
                    )
                elif token.name in _UNSHOWN:
                    unshown = (
                        max(unshown - 1, 0) if token.closes else unshown + (markup[token.end - 2] != "/")
                    )
            if token.kind is not TokenType.TEXT and not is_inline(token) and token.name not in _UNSHOWN:
                self._end(line)
        self._end(line)

    def sequence(self, sort: Sort, wanted: Collection[str]) -> list[str]:
        """Those of these marks that the page has, in its order. Of two that overlap, the longer counts."""
        if sort is not Sort.TEXT:
            own = {self.local(each): each for each in wanted}
            found = (own.get(each, GAP) for each in self._marks_of(sort))
            return [each for each, _ in groupby(found)] if sort is Sort.PICTURE else list(found)
        places = [(at, -len(each), each) for each in wanted for at in self._read.places(each)]
        sequence, end = [], 0
        for at, _, each in sorted(places):
            if at >= end:
                sequence += [GAP, each] if at - end > _NEAR else [each]
                end = at + len(each)
        return sequence

    def has_in_settings(self, text: str) -> bool:
        return any(True for _ in self._set.places(text))

    def local(self, link: str) -> str:
        """A link's mark without the page's own host."""
        is_own = self._host and re.match(rf"{re.escape(self._host)}(?:[/?#]|\Z)", link)
        return link.removeprefix(self._host) or "/" if is_own else link

    @functools.cached_property
    def php_error(self) -> str | None:
        """Once PHP has begun to send a page, the status stays 200 whatever happens."""
        if not _ERROR_PAGE.search(self.markup) and not _PHP_MESSAGE.search(self.markup):
            return None
        unquoted = _QUOTED.sub("", self.markup)
        # What ends the page comes last, and matters most.
        found = [*_PHP_MESSAGE.finditer(unquoted)][-1:] + [*_ERROR_PAGE.finditer(unquoted)][:1]
        found.sort(key=lambda each: each.re is _PHP_MESSAGE and "error" not in each[0][:20])
        if not found:
            return None
        end = found[0].end() if found[0].re is _PHP_MESSAGE else found[0].start() + 2000
        return " ".join(WebPage(unquoted[found[0].start() : end]).lines)[:700]

    @property
    def is_cut_off(self) -> bool:
        """A minifier that drops the last end tags drops that of the head too."""
        has = {each.lower() for each in re.findall(r"(?i)(?:</?(?:html|body)|</head)\b", self.markup)}
        return has in ({"<html"}, {"<html", "</head"}, {"<html", "</head", "<body"})

    @functools.cached_property
    def _read(self) -> _Words:
        return _Words(self._texts)

    @functools.cached_property
    def _set(self) -> _Words:
        return _Words(self._settings)

    @functools.cached_property
    def _marks(self) -> list[marks.Mark]:
        written = (*(each.url for each in self.addresses), *self._in_styles)
        return [mark for each in written for mark in marks.of_address(each)]

    @functools.cached_property
    def _formats(self) -> list[str]:
        return [each.value for each in marks.formats(self.markup)]

    @functools.cached_property
    def _amounts(self) -> list[str]:
        return [amount(each) for text in (*self.lines, *self._data) for each in _NUMBER.findall(text)]

    def _marks_of(self, sort: Sort) -> list[str]:
        if sort in (Sort.LINK, Sort.PICTURE):
            return [self.local(each.value) for each in self._marks if each.sort is sort]
        return self._formats if sort is Sort.FORMAT else self._amounts

    def _end(self, line: list[str]) -> None:
        self.lines += filter(None, [" ".join("".join(line).split())])
        line.clear()

    def _take_code(self, token: Token) -> None:
        code = self.markup[token.start : token.end]
        if token.name == "style":
            self._settings.append(code)
            self._in_styles += (match[2] for match in urls.CSS_URL.finditer(code))
        else:
            self._data += _prices_in(code)

    def _take_tag(self, tag: Token) -> None:
        found = list(values(self.markup, tag))
        by_name = {each.name: each.text for each in found}
        for each in found:
            if each.name.startswith("data-") and each.text.startswith(("[", "{")):
                self._data += _prices_in(each.text)
                texts = (one.text for one in json_strings(each.text, 0, len(each.text)))
                self._settings += (re.sub(r"<[^<>]*>", " ", escapes.TEXT.decode(text)) for text in texts)
            elif each.role is not Role.URL:
                self._settings.append(each.text)
            self.addresses += (
                Address(
                    url.strip(), tag.name, each.name, by_name.get("alt", ""), by_name.get("rel", "").lower()
                )
                for url in marks.addresses_in(each)
            )


def amount(number: str) -> str:
    """The same for 1.234,50 and 1234.5."""
    whole, fraction = re.split(r"[.,](?=\d{1,2}\Z|\d{4,}\Z)|\Z", number, maxsplit=1)
    digits = "".join(filter(str.isdecimal, whole))
    return f"{Decimal(f'0{digits[:18]}.{fraction[:8]}0').normalize():f}"


def _prices_in(data: str) -> list[str]:
    return re.findall(r'(?i)price":"?([0-9.]{1,20})', data)


def _uncovered(match: re.Match[str]) -> str:
    """Cloudflare hides e-mail addresses from pages, and has a script put them back."""
    key, *hidden = bytes.fromhex(match[1] or match[2])
    address = escapes.ATTRIBUTE.encode(bytes(each ^ key for each in hidden).decode(errors="replace"))
    return f"mailto:{address}" if match[1] else f">{address}"
