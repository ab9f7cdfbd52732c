"""Splits stored content into text, tags, block delimiters and shortcodes, each with its exact position.

An HTML parser builds a tree and forgets how it was spelled, but an edit has to keep every other byte.
Tags and comments end where section 13.2.5 of the HTML standard ends them.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

ATTRIBUTE = re.compile(
    r"""[\t\n\f\r /]*+([^\t\n\f\r />][^\t\n\f\r />=]*+)"""
    r"""(?:[\t\n\f\r ]*+=[\t\n\f\r ]*+("[^"]*+"?|'[^']*+'?|[^\t\n\f\r >]*+))?"""
)
BLOCK_START = re.compile(r"<!--\s+(/?)wp:([a-z][a-z0-9_/-]*+)")
VOID_TAGS = frozenset("area base br col embed hr img input link meta source track wbr".split())

_START = re.compile(r"<[a-zA-Z/!?]|\[[a-zA-Z/]")
_HTML_START = re.compile(r"<[a-zA-Z/!?]")
_TAG = re.compile(rf"</?([a-zA-Z][^\t\n\f\r />]*+)(?>(?:{ATTRIBUTE.pattern}){{0,1000}})[\t\n\f\r /]*+>")
_COMMENT_END = re.compile(r"--!?>")
_SHORTCODE = re.compile(r"\[(/?)([a-zA-Z][\w-]*+)((?:\s[^\[\]]*+)?/?)\]")
_SHORTCODE_END = re.compile(r"\[/([a-zA-Z][\w-]*+)\]")
_CORE_SHORTCODES = frozenset({"audio", "caption", "embed", "gallery", "playlist", "video"})
_CODE_END = {name: re.compile(rf"</{name}[\t\n\f\r />]", re.I | re.A) for name in ("script", "style")}
# One search never covers more than this, so that other threads get their turn.
_STRIDE = 100_000


class TokenType(Enum):
    TEXT = auto()
    TAG = auto()
    BLOCK = auto()
    SHORTCODE = auto()
    COMMENT = auto()
    CODE = auto()  # What stands between the tags of a script or a style sheet.
    BROKEN = auto()  # A tag or comment that never ends, and so swallows the rest.


class Token(NamedTuple):
    kind: TokenType
    start: int
    end: int
    name: str = ""
    closes: bool = False


def scan(content: str, shortcodes: bool = True) -> Iterator[Token]:
    """The tokens cover the content without gap or overlap."""
    enclosing = _CORE_SHORTCODES | {match[1] for match in _SHORTCODE_END.finditer(content)}
    done = position = 0
    while position < len(content):
        found = (_START if shortcodes else _HTML_START).search(content, position, position + _STRIDE + 1)
        if not found:
            position += _STRIDE
            continue
        at = found.start()
        token = _markup(content, at) if content[at] == "<" else _shortcode(content, at, enclosing)
        if token is None:
            position = at + 1
            continue
        if at > done:
            yield Token(TokenType.TEXT, done, at)
        yield token
        done = position = token.end
        if token.kind is TokenType.TAG and token.name in _CODE_END and not token.closes:
            end = _CODE_END[token.name].search(content, done)
            position = end.start() if end else len(content)
            yield Token(TokenType.CODE, done, position, token.name)
            done = position
    if done < len(content):
        yield Token(TokenType.TEXT, done, len(content))


def _markup(content: str, at: int) -> Token:
    if tag := _TAG.match(content, at):
        return Token(TokenType.TAG, at, tag.end(), tag[1].lower(), content[at + 1] == "/")
    if content.startswith(("<!-->", "<!--->"), at):
        end = content.index(">", at) + 1
    elif content.startswith("<!--", at):
        closer = _COMMENT_END.search(content, at + 4)
        end = closer.end() if closer else 0
        if end and (block := BLOCK_START.match(content, at)):
            return Token(TokenType.BLOCK, at, end, block[2], bool(block[1]))
    elif content[at + 1 : at + 3].lstrip("/")[:1].isalpha():
        end = 0
    else:
        end = content.find(">", at) + 1
    return Token(TokenType.COMMENT, at, end) if end else Token(TokenType.BROKEN, at, len(content))


def _shortcode(content: str, at: int, enclosing: frozenset[str]) -> Token | None:
    """Only the site knows which names are registered. `[sic]` and `[see below]` are taken for words."""
    match = _SHORTCODE.match(content, at)
    if not match or "<" in match[3].partition("=")[0]:
        return None
    name = match[2]
    if name in enclosing or "_" in name or "=" in match[3] or ("-" in name and name.islower()):
        return Token(TokenType.SHORTCODE, at, match.end(), name, bool(match[1]))
    return None
