"""The delimiters that give content its structure: block comments, and the shortcodes that a builder nests like them."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from gateway.common import jsonio
from gateway.common.messages import Message
from gateway.markup import dialects
from gateway.markup.tokens import BLOCK_START

_BLOCK_REST = re.compile(r"\s++(?:(\{.*\})\s++)?/?-->", re.DOTALL)
_SETTINGS = re.compile(r"""(?:\s++[\w-]++=(?:"[^"]*+"|'[^']*+'|[^\s'"]++))*+\s*+/?""")


class Delimiter(NamedTuple):
    name: str
    start: int
    end: int
    closes: bool
    stands_alone: bool


class Fault(NamedTuple):
    what: str
    problem: str
    position: int
    hint: str = "Keep its opening and its closing, or remove both."

    @property
    def message(self) -> Message:
        return Message(
            "{what} at character {position} {problem}",
            what=self.what,
            position=self.position,
            problem=self.problem,
        )


def block_delimiters(content: str) -> Iterator[Delimiter]:
    position = 0
    while found := BLOCK_START.search(content, position):
        end = content.find("-->", found.end())
        position = end + 3 if end >= 0 else len(content)
        name = found[2].removeprefix("core/")
        yield Delimiter(name, found.start(), position, bool(found[1]), content.endswith("/-->", 0, position))


def module_delimiters(content: str) -> Iterator[Delimiter]:
    prefixes = "|".join(re.escape(each.module_prefix) for each in dialects.every() if each.module_prefix)
    # WordPress ends a shortcode at the first bracket, inside quotes too.
    for found in re.finditer(rf"\[(/?)((?:{prefixes})\w++)([^\[\]]*+)(\]?)", content) if prefixes else ():
        yield Delimiter(found[2], found.start(), found.end(), bool(found[1]), found[0].endswith("/]"))


def block_attributes(delimiter: str) -> dict[str, Any] | None:
    """None if they are broken. WordPress saves that without a word, and drops all of the block's settings."""
    start = BLOCK_START.match(delimiter)
    rest = _BLOCK_REST.fullmatch(delimiter, start.end()) if start else None
    try:
        return dict(jsonio.loads(rest[1] or "{}")) if rest else None
    except ValueError:
        return None


def faults(content: str) -> Iterator[Fault]:
    blocks, modules = list(block_delimiters(content)), list(module_delimiters(content))
    for each in blocks:
        if block_attributes(content[each.start : each.end]) is None:
            hint = "Repair that block's comment. Inside its JSON, a quote is written \\u0022."
            yield Fault(_block(each), Message("has broken JSON"), each.start, hint)
    for each in modules:
        settings = each.start + 1 + each.closes + len(each.name)
        if content[each.end - 1] != "]" or not _SETTINGS.fullmatch(content, settings, each.end - 1):
            hint = (dialects.of_module(each.name) or dialects.Dialect()).escaping_hint
            yield Fault(_shortcode(each), Message("has broken settings"), each.start, hint)
    for label, delimiters in ((_block, blocks), (_shortcode, modules)):
        for each in _unpaired(delimiters):
            problem = Message("is closed but was never opened") if each.closes else Message("is never closed")
            yield Fault(label(each), problem, each.start)


def _block(delimiter: Delimiter) -> Message:
    return Message("the block {name}", name=f"wp:{delimiter.name[:60]}")


def _shortcode(delimiter: Delimiter) -> Message:
    return Message("the shortcode [{name}]", name=delimiter.name[:60])


def _unpaired(delimiters: list[Delimiter]) -> Iterator[Delimiter]:
    opened: list[Delimiter] = []
    names: Counter[str] = Counter()
    for each in delimiters:
        if each.closes and not names[each.name]:
            yield each
        elif each.closes:
            while (last := opened.pop()).name != each.name:
                names[last.name] -= 1
                yield last
            names[each.name] -= 1
        elif not each.stands_alone:
            opened.append(each)
            names[each.name] += 1
    yield from opened
