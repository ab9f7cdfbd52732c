"""What stands in Elementor's JSON, for both its dialect and its tree."""

from collections.abc import Iterator
from typing import Any

from gateway.sdk import Json, as_text, dig
from gateway.sdk.markup import TEXT_ESCAPING, VOID_TAGS, TokenType, scan, values

_MAX_DEPTH = 20


def is_elements(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(each, dict) and "elType" in each for each in value)


def objects(value: Any) -> Iterator[Json]:
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from objects(each)


def formatted_text(setting: Json) -> str | None:
    if setting.get("$$type") not in ("html-v2", "html-v3") or dig(setting, "value", "children") is None:
        return None
    content = setting["value"].get("content")
    return as_text(content) or as_text(dig(content, "value"))


def children_of(html: str) -> list[Json]:
    """A text's `children` as Elementor's editor derives them: each element with an id, and its words."""
    opened: list[Json] = [{"type": "", "content": "", "children": []}]
    for token in scan(html, shortcodes=False):
        if token.kind is TokenType.TEXT:
            opened[-1]["content"] += TEXT_ESCAPING.decode(html[token.start : token.end])
        elif token.kind is TokenType.TAG and token.closes and token.name == opened[-1]["type"]:
            _close(opened)
        elif (
            token.kind is TokenType.TAG
            and not token.closes
            and token.name not in VOID_TAGS
            and len(opened) < _MAX_DEPTH
        ):
            its_id = next((each.text for each in values(html, token) if each.name == "id"), "")
            opened.append({"id": its_id, "type": token.name, "content": "", "children": []})
    while len(opened) > 1:
        _close(opened)
    return list(opened[0]["children"])


def _close(opened: list[Json]) -> None:
    element, parent = opened.pop(), opened[-1]
    parent["content"] += element["content"]
    child = {
        key: value for key, value in (element | {"content": element["content"].strip()}).items() if value
    }
    parent["children"] += [child] if element["id"] else element["children"]
