"""What markup means, apart from how it is spelled. WordPress respells it on many saves."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any, NamedTuple

from gateway.common.messages import Message
from gateway.common.translation import _
from gateway.markup import escapes, structure
from gateway.markup.tokens import Token, TokenType, scan
from gateway.markup.values import values

_MAX_DEPTH = 40
_ADDED_TO_LINKS = frozenset({"noopener", "noreferrer"})  # By WordPress before 6.7.
_AS_WRITTEN = "{name}"
_TEXT = _("the text {name}")
_ATTRIBUTE = _("{name} on {tag}")


class Part(NamedTuple):
    """`template` names it to a person. Parts without one say nothing that another does not.

    Comparing two pages makes very many parts, so only those that are lost become messages.
    """

    template: str
    name: str
    tag: str = ""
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
    gone = {part.name for part in missing if part.template == _AS_WRITTEN}
    markup = [part for part in missing if part.template not in ("", _TEXT) and part.tag not in gone]
    texts = (part._replace(name=part.name.strip()) for part in missing if part.template == _TEXT)
    return [Message(part.template, name=part.name, tag=part.tag) for part in markup or texts]


def _parts(content: str, depth: int) -> Iterator[Part]:
    for token in scan(content, shortcodes=False):
        stored = content[token.start : token.end]
        if token.kind is TokenType.TEXT:
            yield Part(_TEXT, escapes.TEXT.decode(stored))
        elif token.kind is TokenType.TAG:
            yield from _of_tag(content, token)
        elif token.kind is TokenType.BLOCK and (attributes := structure.block_attributes(stored)) is not None:
            name = f"wp:{token.name.removeprefix('core/')}"
            if not token.closes:
                yield Part(_("the block {name}"), name)
                yield from _of_json(attributes, name, depth + 1)
            if token.closes or stored.endswith("/-->"):
                yield Part("", name)
        elif token.kind is TokenType.CODE:
            yield Part(_AS_WRITTEN, f"<{token.name}>", detail=stored)
        else:
            yield Part(_AS_WRITTEN, escapes.TEXT.decode(stored))


def _of_tag(content: str, token: Token) -> Iterator[Part]:
    tag = f"<{token.name}>"
    yield Part(_AS_WRITTEN, tag, detail="end" if token.closes else "")
    # Of two attributes with one name, browsers take the first.
    attributes = {value.name: value.text for value in reversed(list(values(content, token)))}
    for name, text in sorted(attributes.items()):
        if name == "style":
            for rule in filter(str.strip, text.split(";")):
                key, _colon, value = rule.partition(":")
                yield Part(_("the style {name} on {tag}"), key.strip(), tag, " ".join(value.split()))
        elif name == "rel":
            yield from (
                Part(_ATTRIBUTE, name, tag, word) for word in text.split() if word not in _ADDED_TO_LINKS
            )
        else:
            yield Part(_ATTRIBUTE, name, tag, text.strip())


def _of_json(value: Any, path: str, depth: int) -> Iterator[Part]:
    """PHP does not tell an empty object from an empty list, nor a list from an object with keys 0, 1, 2."""
    if isinstance(value, dict | list) and depth < _MAX_DEPTH:
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield Part(_("the setting {name}"), str(key), detail=path)
            yield from _of_json(inner, f"{path}.{str(key)[:40]}", depth + 1)
    elif isinstance(value, str) and depth < _MAX_DEPTH:
        yield from _parts(value, depth + 1)
    else:
        whole = int(value) if isinstance(value, float) and value.is_integer() else value
        yield Part(_("the value of {name}"), path, detail=json.dumps(whole))
