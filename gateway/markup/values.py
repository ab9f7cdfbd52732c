"""The values inside a piece of markup: a tag's attributes, a block's JSON strings, a shortcode's settings."""

import re
from collections.abc import Callable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from gateway.markup import dialects, escapes
from gateway.markup.tokens import ATTRIBUTE, Token, TokenType

_READABLE_ATTRIBUTES = frozenset({"alt", "title", "aria-label", "placeholder", "label", "abbr"})
_URL_ATTRIBUTES = frozenset(
    "href src srcset action formaction poster cite data background ping xlink:href".split()
)
_SETTING = re.compile(r"""\s([\w-]++)\s*+=\s*+("[^"]*+"|'[^']*+'|[^\s'"\]]++)""")
_JSON_PIECE = re.compile(r'"|[{}\[\]]')
_STRING_PART = re.compile(r'(?:[^"\\]++|\\.){0,5000}+', re.DOTALL)
_MORE = re.compile(r"<!--more (.+)-->")  # The text of the link to the rest of a post.
_COLON = re.compile(r"\s*:")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_URL = re.compile(r"(?:https?://|mailto:|tel:|sms:)\S*\Z", re.I)
_HAS_TAG = re.compile(r"</?[a-zA-Z][^<>]*+>")

# Blocks and shortcodes declare no types in the content, so a setting is judged by the words of its name.
_URL_WORDS = frozenset("url href src srcset link".split())
_READABLE_WORDS = frozenset(
    "address alt answer author body button caption citation company content description editor email excerpt "
    "heading headline label message phone placeholder prefix price question quote subhead subheading "
    "subtitle suffix summary text title".split()
)
_TECHNICAL_WORDS = frozenset(
    "admin align alignment anchor animation attrs bindings class classes classname color css decoration "
    "font gradient icon id ids layout level margin metadata orientation padding position preset query ref "
    "rel shadow size slug style tag target transform type use version width".split()
)
# Builders keep a setting's value for another screen or state under its name with such an ending.
_VARIANT = re.compile(r"(?<=[a-z0-9])_++(?:tablet|phone|mobile|laptop|widescreen|hover|sticky)(?:_extra)?\Z")
_SWITCHES = frozenset({"on", "off", "true", "false", "yes", "no"})


class Role(Enum):
    TEXT = auto()  # Read by people, as it is.
    HTML = auto()  # Read by people, as markup.
    URL = auto()
    COPY = auto()  # Derived from another value, and written anew when that changes.
    OTHER = auto()


class Value(NamedTuple):
    name: str
    role: Role
    start: int
    end: int
    text: str
    escaping: escapes.Escaping
    quoted: bool = True


def values(content: str, token: Token) -> Iterator[Value]:
    if token.kind is TokenType.TAG:
        return _attributes(content, token)
    if token.kind is TokenType.BLOCK:
        return json_strings(content, token.start, token.end)
    if token.kind is TokenType.COMMENT and (more := _MORE.fullmatch(content, token.start, token.end)):
        return iter([Value("more", Role.TEXT, *more.span(1), escapes.TEXT.decode(more[1]), escapes.TEXT)])
    return _settings(content, token) if token.kind is TokenType.SHORTCODE else iter(())


def attributes_of(content: str, token: Token) -> dict[str, str]:
    """The text of each of a tag's attributes or a shortcode's settings, by its name."""
    return {value.name: value.text for value in values(content, token)}


def unnamed_settings(content: str, token: Token) -> str:
    """As the address in `[audio https://…]`."""
    return _SETTING.sub("", content[token.start + 1 + len(token.name) : token.end - 1])


def is_url(text: str) -> bool:
    return bool(_URL.match(text))


def _attributes(content: str, token: Token) -> Iterator[Value]:
    position = token.start + 1 + token.closes + len(token.name)
    while match := ATTRIBUTE.match(content, position, token.end):
        position, name = match.end(), match[1].lower()
        start, end, quoted = _unquoted(match) if match[2] is not None else (position, position, False)
        text = escapes.ATTRIBUTE.decode(content[start:end])
        yield Value(name, attribute_role(name, text), start, end, text, escapes.ATTRIBUTE, quoted)


def attribute_role(name: str, text: str) -> Role:
    if name in _READABLE_ATTRIBUTES:
        return Role.TEXT
    is_address = name in _URL_ATTRIBUTES or (name.startswith("data-") and ("srcset" in name or is_url(text)))
    return Role.URL if is_address else Role.OTHER


def is_technical(name: str) -> bool:
    return not _TECHNICAL_WORDS.isdisjoint(word.lower() for word in _WORD.findall(name))


def escaping_of(shortcode: str) -> escapes.Escaping:
    dialect = dialects.of_module(shortcode)
    return dialect.escaping if dialect else escapes.SHORTCODE


def _settings(content: str, token: Token) -> Iterator[Value]:
    escaping, dialect = escaping_of(token.name), dialects.of_module(token.name)
    for match in _SETTING.finditer(content, token.start, token.end):
        start, end, quoted = _unquoted(match)
        text = escaping.decode(content[start:end])
        role = (dialect and dialect.role_of([token.name, match[1]], text)) or usual_role([match[1]], text)
        yield Value(match[1], role, start, end, text, escaping, quoted)


def _unquoted(match: re.Match[str]) -> tuple[int, int, bool]:
    quoted = match[2].startswith(('"', "'"))
    return match.start(2) + quoted, match.end(2) - quoted, quoted


def builder_strings(content: str) -> Iterator[Value]:
    """The strings of a page builder's JSON."""
    return _strings(content, 0, len(content), _role_in_layout)


def json_strings(content: str, position: int, limit: int) -> Iterator[Value]:
    """The strings of the JSON between two positions, without its keys."""
    return _strings(content, position, limit, _role)


def _strings(
    content: str, position: int, limit: int, role: Callable[[list[str], str], Role]
) -> Iterator[Value]:
    path = [""]
    attribute = ""  # In a list of attributes, each name stands before its value.
    while piece := _JSON_PIECE.search(content, position, limit):
        position = start = piece.end()
        if piece[0] in "{[":
            path.append("")
        elif piece[0] != '"':
            path = path[:-1] or [""]
        else:
            while (part := _STRING_PART.match(content, position, limit)) and part.end() > position:
                position = part.end()
            end, position = position, position + 1
            text = escapes.BLOCK_JSON.decode(content[start:end])
            if _COLON.match(content, position, limit):
                path[-1] = text[:100]
                attribute = attribute if text == "value" else ""
            else:
                keys = [key for key in path[-20:] if key] or [""]
                found = attribute_role(attribute, text) if attribute else role(keys, text)
                attribute = text if keys[-2:] == ["attributes", "name"] else ""
                yield Value(keys[-1], found, start, end, text, escapes.BLOCK_JSON)
        del path[:-100]


def _role_in_layout(keys: list[str], text: str) -> Role:
    for dialect in dialects.every():
        if role := dialect.role_in_layout(keys, text):
            return role
    return _role(keys, text)


def _role(keys: list[str], text: str) -> Role:
    for dialect in dialects.every():
        if role := dialect.role_of(keys, text):
            return role
    return usual_role(keys, text)


def without_variant(name: str) -> str:
    return _VARIANT.sub("", name)


def is_readable(name: str) -> bool:
    return not _READABLE_WORDS.isdisjoint(_last_words(name))


def usual_role(keys: list[str], text: str, is_typed: bool = False) -> Role:
    """By the words in its name. `is_typed` says that the setting stands where typed text is kept."""
    last = _last_words(keys[-1])
    if _URL.match(text) or (last & _URL_WORDS and text not in _SWITCHES):
        return Role.URL
    if text in _SWITCHES or keys[-1].startswith("_"):
        return Role.OTHER
    if any(map(is_technical, keys)) or (keys[-1] == "name" and len(keys) == 1 and "/" in text):
        return Role.OTHER
    # Blocks with custom fields keep those under `data`.
    if not (last & _READABLE_WORDS or is_typed or "data" in keys or _HAS_TAG.search(text)):
        return Role.OTHER
    return Role.TEXT if last & {"alt", "placeholder"} else Role.HTML


def _last_words(name: str) -> set[str]:
    # Both count, since `contact_phone` is no variant of `contact`.
    return {each.lower() for key in (name, without_variant(name)) for each in _WORD.findall(key)[-1:]}
