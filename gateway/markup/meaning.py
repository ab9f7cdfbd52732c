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


class _Feature(NamedTuple):
    """One thing that markup says. `template` names it to a person, and is empty where another feature implies it.

    Comparing two pages makes very many features, so only those that are lost become messages.
    """

    template: str
    name: str
    tag: str = ""
    detail: str = ""


def same_markup(first: str, second: str) -> bool:
    if first == second:
        return True
    return all(a == b for a, b in zip_longest(_features(first.strip(), 0), _features(second.strip(), 0)))


def lost(before: str, after: str) -> list[str]:
    """Names what `before` has and `after` lacks."""
    left = Counter(_features(after, 0))
    missing = []
    for feature in _features(before, 0):
        left[feature] -= 1
        if left[feature] < 0:
            missing.append(feature)
    # Where a tag goes, its attributes go too, and the words around it join.
    gone = {feature.name for feature in missing if feature.template == _AS_WRITTEN}
    markup = [
        feature for feature in missing if feature.template not in ("", _TEXT) and feature.tag not in gone
    ]
    texts = (feature._replace(name=feature.name.strip()) for feature in missing if feature.template == _TEXT)
    return [Message(feature.template, name=feature.name, tag=feature.tag) for feature in markup or texts]


def _features(content: str, depth: int) -> Iterator[_Feature]:
    for token in scan(content, shortcodes=False):
        stored = content[token.start : token.end]
        if token.kind is TokenType.TEXT:
            yield _Feature(_TEXT, escapes.TEXT.decode(stored))
        elif token.kind is TokenType.TAG:
            yield from _of_tag(content, token)
        elif token.kind is TokenType.BLOCK and (attributes := structure.block_attributes(stored)) is not None:
            name = f"wp:{token.name.removeprefix('core/')}"
            if not token.closes:
                yield _Feature(_("the block {name}"), name)
                yield from _of_json(attributes, name, depth + 1)
            if token.closes or stored.endswith("/-->"):
                yield _Feature("", name)
        elif token.kind is TokenType.CODE:
            yield _Feature(_AS_WRITTEN, f"<{token.name}>", detail=stored)
        else:
            yield _Feature(_AS_WRITTEN, escapes.TEXT.decode(stored))


def _of_tag(content: str, token: Token) -> Iterator[_Feature]:
    tag = f"<{token.name}>"
    yield _Feature(_AS_WRITTEN, tag, detail="end" if token.closes else "")
    # Of two attributes with one name, browsers take the first.
    attributes = {value.name: value.text for value in reversed(list(values(content, token)))}
    for name, text in sorted(attributes.items()):
        if name == "style":
            for rule in filter(str.strip, text.split(";")):
                key, _colon, value = rule.partition(":")
                yield _Feature(_("the style {name} on {tag}"), key.strip(), tag, " ".join(value.split()))
        elif name == "rel":
            yield from (
                _Feature(_ATTRIBUTE, name, tag, word) for word in text.split() if word not in _ADDED_TO_LINKS
            )
        else:
            yield _Feature(_ATTRIBUTE, name, tag, text.strip())


def _of_json(value: Any, path: str, depth: int) -> Iterator[_Feature]:
    """PHP does not tell an empty object from an empty list, nor a list from an object with keys 0, 1, 2."""
    if isinstance(value, dict | list) and depth < _MAX_DEPTH:
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield _Feature(_("the setting {name}"), str(key), detail=path)
            yield from _of_json(inner, f"{path}.{str(key)[:40]}", depth + 1)
    elif isinstance(value, str) and depth < _MAX_DEPTH:
        yield from _features(value, depth + 1)
    else:
        whole = int(value) if isinstance(value, float) and value.is_integer() else value
        yield _Feature(_("the value of {name}"), path, detail=json.dumps(whole))
