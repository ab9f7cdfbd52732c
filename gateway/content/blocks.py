"""Block markup: HTML with comments that carry JSON, as in `<!-- wp:name {"a":"\\u003cp\\u003e"} -->`."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from gateway.common import jsonio
from gateway.common.errors import invalid

_MAX_MATCHES = 1000
_OPENER = re.compile(r"<!--\s+wp:([a-z][a-z0-9_/-]*)")
_BARE_END = re.compile(r"\s+/?-->")
_JSON_START = re.compile(r"\s+(?=\{)")
_JSON_END = re.compile(r"\}(?=\s+/?-->)")
_STRING = re.compile(r'"((?:[^"\\]++|\\.)*+)"(\s*:)?', re.DOTALL)
_CHARACTER = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.|.", re.DOTALL)
_ESCAPED = re.compile(r'\\\\|\\"|[<>&]|(?<=-)-|-(?=-)|^-|-$')


class _Match(NamedTuple):
    start: int
    end: int
    in_json_text: bool


def check(content: str) -> None:
    """WordPress saves broken block JSON without a word, and then drops all of that block's settings."""
    for _ in _attributes(content):
        pass


def json_texts(content: str) -> Iterator[str]:
    return (_decode(content[start:end]) for start, end in _string_spans(content))


def replace_once(content: str, old: str, new: str, field: str) -> str:
    matches = _find(content, old)
    if len(matches) != 1:
        hint = (
            "Add the text around it until it is unique." if matches else "Copy the text from lit-content-get."
        )
        raise invalid(field, f"matches {len(matches)} times, but must match exactly once", hint)
    start, end, in_json_text = matches[0]
    return content[:start] + (_escape(new) if in_json_text else new) + content[end:]


def _find(content: str, old: str) -> list[_Match]:
    """Text as a reader sees it inside block JSON, and text exactly as it is stored."""
    literal = set(_positions(content, old))
    matches = []
    for start, end in _string_spans(content):
        stored = content[start:end]
        if old not in stored and old not in _decode(stored):
            continue
        offsets = [start + each.start() for each in _CHARACTER.finditer(stored)] + [end]
        meant = {offsets[at]: offsets[at + len(old)] for at in _positions(_decode(stored), old)}
        matches += [_Match(first, last, True) for first, last in meant.items()]
        boundaries = set(offsets)
        for at in _positions(stored, old):
            # Already counted, or a piece of an escape, such as the "n" of "\n".
            if start + at in meant or not {start + at, start + at + len(old)} <= boundaries:
                literal.discard(start + at)
    return matches + [_Match(at, at + len(old), False) for at in literal]


def _positions(text: str, part: str) -> list[int]:
    """Overlapping ones too."""
    found: list[int] = []
    while (at := text.find(part, found[-1] + 1 if found else 0)) >= 0:
        found.append(at)
        if len(found) > _MAX_MATCHES:
            raise invalid("replace", f"matches more than {_MAX_MATCHES} times, but must match exactly once")
    return found


def _attributes(content: str) -> Iterator[tuple[int, int]]:
    """Where each block's JSON is. Its end is found as WordPress's parser finds it."""
    position = 0
    while opener := _OPENER.search(content, position):
        position = opener.end()
        if _BARE_END.match(content, position):
            continue
        start = _JSON_START.match(content, position)
        end = _JSON_END.search(content, position) if start else None
        if not start or not end or not _is_json(content[start.end() : end.end()]):
            raise invalid(
                "content",
                f"the block wp:{opener[1][:60]} at character {opener.start()} has broken JSON",
                "Repair that block's comment. Inside its JSON, a quote is written \\u0022.",
            )
        position = end.end()
        yield start.end(), position


def _is_json(text: str) -> bool:
    try:
        jsonio.loads(text)
    except ValueError:
        return False
    return "-->" not in text  # That would end the HTML comment early.


def _string_spans(content: str) -> Iterator[tuple[int, int]]:
    for start, end in _attributes(content):
        yield from (match.span(1) for match in _STRING.finditer(content, start, end) if not match[2])


def _decode(stored: str) -> str:
    return str(json.loads(f'"{stored}"')) if "\\" in stored else stored


def _escape(text: str) -> str:
    """As WordPress writes it, so that nothing in it can end the comment or count as a tag."""
    return _ESCAPED.sub(
        lambda match: f"\\u{ord(match[0][-1]):04x}", json.dumps(text, ensure_ascii=False)[1:-1]
    )
