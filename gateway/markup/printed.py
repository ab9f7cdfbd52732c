"""The attributes and tags that a page builder prints from its settings."""

import re
from collections.abc import Iterator
from typing import Any

from gateway.markup.tokens import ATTRIBUTE

_NAME_KEYS = ("name", "key", "attribute", "attr")
_HANDLER = re.compile(r"on[a-z]++|srcdoc")
_NAME = re.compile(r"[\w@:-]++")
_TAG_SETTING = re.compile(r"(?:tag|tag_?name|element_?type)\Z", re.I)


def attributes(settings: Any) -> Iterator[tuple[str, str]]:
    """Builders keep them as `{name, value}` pairs or as a mapping."""
    for node, in_attributes in _objects(settings):
        for name in (_unwrapped(node[key]) for key in _NAME_KEYS if key in node):
            if isinstance(name, str) and (in_attributes or ("value" in node and _HANDLER.fullmatch(name))):
                yield name, str(_unwrapped(node.get("value", "")))
        for key, each in node.items() if in_attributes else ():
            if isinstance(text := _unwrapped(each), str):
                yield key, text


def listed_attributes(text: str) -> Iterator[tuple[str, str]]:
    """Builders take `name|value`, divided by commas or lines, or attributes as HTML writes them."""
    yield from ((each[1], each[2].strip("\"'")) for each in ATTRIBUTE.finditer(text) if each[2])
    yield from (each.partition("|")[::2] for each in re.split(r"[,\n]", text) if "|" in each)


def names_in(name: str) -> list[str]:
    """A name that is printed unescaped can hold several."""
    return _NAME.findall(name.lower())


def tags(settings: Any) -> Iterator[tuple[str, str]]:
    """Each tag's name, with the settings around it."""
    for node, _ in _objects(settings):
        for key, each in node.items():
            if _TAG_SETTING.search(key) and isinstance(text := _unwrapped(each), str):
                yield text.strip().lower(), f"{key} in {node}"


def _objects(settings: Any) -> Iterator[tuple[dict[str, Any], bool]]:
    pending = [(settings, False)]
    while pending:
        node, in_attributes = pending.pop()
        if isinstance(node, list):
            pending += [(each, in_attributes) for each in node]
        elif isinstance(node, dict):
            pending += [(each, in_attributes or "attribute" in key.lower()) for key, each in node.items()]
            yield node, in_attributes


def _unwrapped(value: Any) -> Any:
    """A builder may wrap each value with its type."""
    return value.get("value") if isinstance(value, dict) and "$$type" in value else value
