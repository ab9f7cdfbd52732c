"""What markup means, apart from how it is spelled. WordPress respells it on many saves."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any, NamedTuple

from gateway.markup import escapes, structure
from gateway.markup.tokens import Token, TokenType, scan
from gateway.markup.values import values

_MAX_DEPTH = 40
_ADDED_TO_LINKS = frozenset({"noopener", "noreferrer"})  # By WordPress before 6.7.


class Part(NamedTuple):
    """`label` names it to a person. Parts without one say nothing that another does not."""

    label: str
    detail: str = ""


def same_markup(first: str, second: str) -> bool:
    if first == second:
        return True
    return all(a == b for a, b in zip_longest(_parts(first.strip(), 0), _parts(second.strip(), 0)))


def lost(before: str, after: str) -> list[str]:
    """Names what `before` has and `after` lacks."""
    left = Counter(_parts(after, 0))
    missing = []
    for part in _parts(before, 0):
        left[part] -= 1
        if left[part] < 0:
            missing.append(part)
    # Where a tag goes, its attributes go too, and the words around it join.
    gone = {part.label for part in missing if part.label.startswith("<")}
    markup = [
        part.label
        for part in missing
        if part.label and part.label != "text" and part.label.partition(" on ")[2] not in gone
    ]
    return markup or [f"the text {part.detail.strip()}" for part in missing if part.label == "text"]


def _parts(content: str, depth: int) -> Iterator[Part]:
    for token in scan(content, shortcodes=False):
        stored = content[token.start : token.end]
        if token.kind is TokenType.TEXT:
            yield Part("text", escapes.TEXT.decode(stored))
        elif token.kind is TokenType.TAG:
            yield from _of_tag(content, token)
        elif token.kind is TokenType.BLOCK and (attributes := structure.block_attributes(stored)) is not None:
            name = f"wp:{token.name.removeprefix('core/')}"
            if not token.closes:
                yield Part(f"the block {name}")
                yield from _of_json(attributes, name, depth + 1)
            if token.closes or stored.endswith("/-->"):
                yield Part("", name)
        elif token.kind is TokenType.CODE:
            yield Part(f"<{token.name}>", stored)
        else:
            yield Part(escapes.TEXT.decode(stored))


def _of_tag(content: str, token: Token) -> Iterator[Part]:
    tag = f"<{token.name}>"
    yield Part(tag, "end" if token.closes else "")
    # Of two attributes with one name, browsers take the first.
    attributes = {value.name: value.text for value in reversed(list(values(content, token)))}
    for name, text in sorted(attributes.items()):
        if name == "style":
            for rule in filter(str.strip, text.split(";")):
                key, _, value = rule.partition(":")
                yield Part(f"the style {key.strip()} on {tag}", " ".join(value.split()))
        elif name == "rel":
            yield from (Part(f"rel on {tag}", word) for word in text.split() if word not in _ADDED_TO_LINKS)
        else:
            yield Part(f"{name} on {tag}", text.strip())


def _of_json(value: Any, path: str, depth: int) -> Iterator[Part]:
    """PHP does not tell an empty object from an empty list, nor a list from an object with keys 0, 1, 2."""
    if isinstance(value, dict | list) and depth < _MAX_DEPTH:
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield Part(f"the setting {key}", path)
            yield from _of_json(inner, f"{path}.{str(key)[:40]}", depth + 1)
    elif isinstance(value, str) and depth < _MAX_DEPTH:
        yield from _parts(value, depth + 1)
    else:
        whole = int(value) if isinstance(value, float) and value.is_integer() else value
        yield Part(f"the value of {path}", json.dumps(whole))
