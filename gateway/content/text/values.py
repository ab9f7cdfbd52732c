"""The values inside a piece of markup: a tag's attributes, a block's JSON strings, a shortcode's settings."""

import re
from collections.abc import Callable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from gateway.content.text import escapes
from gateway.content.text.tokens import ATTRIBUTE, Kind, Token

_READABLE_ATTRIBUTES = frozenset({"alt", "title", "aria-label", "placeholder", "label", "abbr"})
_URL_ATTRIBUTES = frozenset(
    "href src srcset action formaction poster cite data background ping xlink:href".split()
)
_SETTING = re.compile(r"""\s([\w-]++)\s*+=\s*+("[^"]*+"|'[^']*+'|[^\s'"\]]++)""")
_JSON_PIECE = re.compile(r'"|[{}\[\]]')
_STRING_PART = re.compile(r'(?:[^"\\]++|\\.){0,5000}+', re.DOTALL)
_COLON = re.compile(r"\s*:")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_URL = re.compile(r"(?:https?://|mailto:|tel:|sms:)\S*\Z", re.I)
_HAS_TAG = re.compile(r"</?[a-zA-Z][^<>]*+>")

# Blocks and shortcodes declare no types in the content, so a setting is judged by the words of its name.
_URL_WORDS = frozenset("url href src link".split())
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
# Where Divi 5 and ACF blocks keep what was typed.
_CONTENT_KEYS = frozenset({"innerContent", "data"})
_WIDGET_TEXTS = frozenset("html name paragraph testimonial_job testimonial_name".split())
_SWITCHES = frozenset({"on", "off", "true", "false", "yes", "no"})


class Role(Enum):
    TEXT = auto()  # Read by people, as it is.
    HTML = auto()  # Read by people, as markup.
    URL = auto()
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
    if token.kind is Kind.TAG:
        return _attributes(content, token)
    if token.kind is Kind.BLOCK:
        return json_strings(content, token.start, token.end)
    return _settings(content, token) if token.kind is Kind.SHORTCODE else iter(())


def is_url(text: str) -> bool:
    return bool(_URL.match(text))


def _attributes(content: str, token: Token) -> Iterator[Value]:
    position = token.start + 1 + token.closes + len(token.name)
    while match := ATTRIBUTE.match(content, position, token.end):
        position, name = match.end(), match[1].lower()
        start, end, quoted = _unquoted(match) if match[2] is not None else (position, position, False)
        role = (
            Role.TEXT if name in _READABLE_ATTRIBUTES else Role.URL if name in _URL_ATTRIBUTES else Role.OTHER
        )
        yield Value(
            name, role, start, end, escapes.ATTRIBUTE.decode(content[start:end]), escapes.ATTRIBUTE, quoted
        )


def _settings(content: str, token: Token) -> Iterator[Value]:
    escaping = escapes.DIVI_SHORTCODE if token.name.startswith("et_pb_") else escapes.SHORTCODE
    for match in _SETTING.finditer(content, token.start, token.end):
        start, end, quoted = _unquoted(match)
        text = escaping.decode(content[start:end])
        yield Value(match[1], _role([match[1]], text), start, end, text, escaping, quoted)


def _unquoted(match: re.Match[str]) -> tuple[int, int, bool]:
    quoted = match[2].startswith(('"', "'"))
    return match.start(2) + quoted, match.end(2) - quoted, quoted


def builder_strings(content: str) -> Iterator[Value]:
    """The strings of a page builder's JSON."""
    return _strings(content, 0, len(content), _role_in_widget)


def json_strings(content: str, position: int, limit: int) -> Iterator[Value]:
    """The strings of the JSON between two positions, without its keys."""
    return _strings(content, position, limit, _role)


def _strings(
    content: str, position: int, limit: int, role: Callable[[list[str], str], Role]
) -> Iterator[Value]:
    path = [""]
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
            else:
                keys = [key for key in path[-20:] if key] or [""]
                yield Value(keys[-1], role(keys, text), start, end, text, escapes.BLOCK_JSON)
        del path[:-100]


def _role_in_widget(keys: list[str], text: str) -> Role:
    """Only a setting's own name counts: the list around it may be called `icon_list`. Version 4 wraps it in `value`."""
    name = next((key for key in reversed(keys) if key != "value"), "")
    if "settings" not in keys:
        return _role(keys, text)
    if name == "$$type" or any(key.startswith("__") for key in keys):
        return Role.OTHER
    return Role.HTML if name in _WIDGET_TEXTS else _role([name], text)


def _role(keys: list[str], text: str) -> Role:
    last = [word.lower() for word in _WORD.findall(keys[-1])] or [""]
    if _URL.match(text) or (last[-1] in _URL_WORDS and text not in _SWITCHES):
        return Role.URL
    words = {word.lower() for key in keys for word in _WORD.findall(key)}
    if text in _SWITCHES or keys[-1].startswith("_") or text.startswith(("$variable(", "@ET-DC@")):
        return Role.OTHER
    if words & _TECHNICAL_WORDS or (keys[-1] == "name" and len(keys) == 1 and "/" in text):
        return Role.OTHER
    if not (last[-1] in _READABLE_WORDS or _CONTENT_KEYS.intersection(keys) or _HAS_TAG.search(text)):
        return Role.OTHER
    return Role.TEXT if last[-1] in ("alt", "placeholder") else Role.HTML
