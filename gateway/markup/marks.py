"""What a stored value leaves on a rendered page, in a form that is the same in both."""

import re
from collections.abc import Iterable, Iterator
from enum import StrEnum
from pathlib import PurePosixPath
from typing import NamedTuple

from gateway.markup import escapes, urls
from gateway.markup.forms import Form
from gateway.markup.reading import MAX_DEPTH, is_inline
from gateway.markup.tokens import Token, TokenType, scan
from gateway.markup.values import Role, Value, builder_strings, is_url, values

NEXT_PAGE = "<!--nextpage-->"
NESTED = "nested"  # The format of an entry in a list within a list.
# WordPress retypes quotes, dashes, dots, the x of 2x4 and its own name.
_RETYPED = str.maketrans(
    dict.fromkeys("'\"`‘’‚“”„«»‹›′″\u00ad\u200b", " ")
    | dict.fromkeys("‐‑‒–—−", "-")
    | {"…": "...", "×": "x", "™": "(tm)"}
)
_WORD = re.compile(r"-+|[^\W_]+|\S")
# What a shortcode, a placeholder, an embedded address or a smiley turns into is not known.
_BREAK = re.compile(
    r"\n|(?<=[.!?。])\s|\[[^\[\]]{0,200}\]|%%?\w{1,40}%%?|https?://\S+|(?<!\S)(?::\w+:|[:;8]-?[()DPOox?|])(?!\S)"
)
_COLOUR = re.compile(r"#[0-9a-fA-F]{3,8}")
_FORMATS = frozenset("b strong i em u s del mark sub sup code h1 h2 h3 h4 h5 h6 blockquote ol ul".split())
_LONGEST = 30  # In words. A longer sentence is several marks.
_FORMATTED_START = 16


class Sort(StrEnum):
    TEXT = "text"
    LINK = "link"
    PICTURE = "picture"
    AMOUNT = "amount"
    FORMAT = "format"  # A tag, class or style, with the start of the text that it applies to.


class Mark(NamedTuple):
    sort: Sort
    value: str
    # A page that shows the value has to have it. Any other may stand in an attribute or a style, or not at all.
    is_firm: bool = False


def words(text: str) -> list[str]:
    found = _WORD.findall(text.translate(_RETYPED).replace("WordPress", "Wordpress"))
    return ["-" if each[0] == "-" else each for each in found]


def of_text(text: str, is_firm: bool = False) -> Iterator[Mark]:
    for sentence in _BREAK.split(text):
        found = words(sentence)
        for start in range(0, len(found), _LONGEST):
            if any(map(str.isalnum, value := "".join(found[start : start + _LONGEST]))):
                yield Mark(Sort.TEXT, value, is_firm)


def of_address(address: str, is_firm: bool = False) -> Iterator[Mark]:
    """A site may serve a picture from another host, in another size and format, and make a link relative."""
    address = address.strip()[:2000]
    if urls.is_picture(address):
        name = PurePosixPath(urls.stem(re.sub(r"(\.\w{3,4})\.(?:webp|avif)\b", r"\1", address))).stem
        yield Mark(Sort.PICTURE, name, is_firm)
    elif address and address != "#" and not address.startswith("data:"):
        plain = re.sub(r"\A(?:https?:)?//(?:www\.)?|\s|/(?=[?#]|\Z)", "", urls.normal(address))
        yield Mark(Sort.LINK, plain or "/", is_firm)


def of_setting(value: object) -> list[Mark]:
    """Of a value that is no text, only a colour can be found again."""
    return list(of_text(value)) if isinstance(value, str) and _COLOUR.fullmatch(value) else []


def of_css(css: str) -> list[Mark]:
    """A site may print it without its comments and last semicolons."""
    return [
        mark for each in re.split(r"/\*.{0,2000}?\*/|[;{}]", css, flags=re.DOTALL) for mark in of_text(each)
    ]


def of_format(name: str, text: str) -> Mark:
    return Mark(Sort.FORMAT, f"{name} {''.join(words(text[:200]))[:_FORMATTED_START]}")


def of_stored(content: str, form: Form) -> list[Mark]:
    if form is Form.JSON:
        return list(_in_values(builder_strings(content), 0))
    if form is Form.HTML:
        return [*_in_markup(content, 0), *formats(content)]
    return list(of_address(content) if is_url(content) else of_text(content))


def formats(markup: str) -> Iterator[Mark]:
    pending: list[str] = []
    lists = 0
    for token in scan(markup, shortcodes=False):
        if token.kind is TokenType.TAG:
            lists += (token.name in ("ul", "ol")) * (-1 if token.closes else 1)
            pending = [] if token.closes else [*pending[-30:], *_formats_of(markup, token)]
        elif token.kind is TokenType.TEXT and (text := markup[token.start : token.end].strip()):
            for name in (*pending, *[NESTED] * (lists > 1)):
                yield of_format(name, escapes.TEXT.decode(text[:400]))
            pending = []


def addresses_in(value: Value) -> list[str]:
    if value.role is not Role.URL:
        return [match[2] for match in urls.CSS_URL.finditer(value.text)]
    return re.findall(r"(?:\A|,\s+)(\S+)", value.text) if "srcset" in value.name else [value.text]


def _formats_of(markup: str, tag: Token) -> Iterator[str]:
    yield from [tag.name] * (tag.name in _FORMATS)
    for each in values(markup, tag):
        if each.name == "class":
            yield from each.text.split()
        elif each.name == "style":
            yield from filter(None, "".join(each.text.split()).split(";"))


def _in_markup(content: str, depth: int) -> Iterator[Mark]:
    """Only what stands in the content itself is firm, since a builder keeps settings that it does not show."""
    line: list[str] = []
    for token in scan(content):
        if token.kind is TokenType.TEXT:
            line.append(escapes.TEXT.decode(content[token.start : token.end]))
            continue
        if not is_inline(token):
            yield from of_text("".join(line), not depth)
            line.clear()
        for mark in _in_values(values(content, token), depth):
            is_firm = token.kind is TokenType.TAG and token.name in ("a", "img") and not depth
            yield mark._replace(is_firm=is_firm and mark.sort is not Sort.TEXT)
    yield from of_text("".join(line), not depth)


def _in_values(found: Iterable[Value], depth: int) -> Iterator[Mark]:
    for value in found:
        if value.role is Role.HTML and depth < MAX_DEPTH:
            yield from _in_markup(value.text, depth + 1)
        elif value.role is Role.TEXT or _COLOUR.fullmatch(value.text):
            yield from of_text(value.text)
        else:
            yield from (mark for each in addresses_in(value) for mark in of_address(each))
