"""Elementor's JSON as a whole, and the values in it that follow from others."""

import json
from collections.abc import Iterator
from typing import Any

from gateway.common import jsonio
from gateway.common.jsonio import Json, as_text, dig
from gateway.markup import copies, escapes, urls
from gateway.markup.copies import Reference, Target
from gateway.markup.tokens import VOID_TAGS, TokenType, scan
from gateway.markup.values import values

_MAX_DEPTH = 20


def parsed(data: str) -> Any:
    """None if it is broken."""
    try:
        return jsonio.loads(data)
    except ValueError:
        return None


def as_php_writes(value: Any) -> str:
    return json.dumps(value, separators=(",", ":")).replace("/", "\\/")


def references(data: str) -> list[Reference]:
    return list(copies.references_in_json(parsed(data)))


def pictures(data: str) -> list[Reference]:
    return [each for each in references(data) if each.target is Target.PICTURE]


def with_copies_updated(before: str, after: str) -> str:
    """A text of version 4 gets its `children` anew, and a file that has a new address loses its id."""
    if before == after or '"elType"' not in after:
        return after
    old, elements = list(_objects(parsed(before))), parsed(after)
    texts = set(map(_formatted_text, old))
    files = {(str(each.get("id")), urls.stem(as_text(each.get("url")))) for each in old if "url" in each}
    has_changed = False
    for each in list(_objects(elements)):
        if (text := _formatted_text(each)) not in texts and text is not None:
            children = _children(text)
            has_changed |= children != each["value"]["children"]
            each["value"]["children"] = children
        is_file = isinstance(each.get("url"), str) and copies.is_id(each.get("id"))
        if is_file and (str(each["id"]), urls.stem(each["url"])) not in files:
            each["id"], has_changed = "", True
    return as_php_writes(elements) if has_changed else after


def _objects(value: Any) -> Iterator[Json]:
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _objects(each)


def _formatted_text(setting: Json) -> str | None:
    if setting.get("$$type") not in ("html-v2", "html-v3") or dig(setting, "value", "children") is None:
        return None
    content = setting["value"].get("content")
    return as_text(content) or as_text(dig(content, "value"))


def _children(html: str) -> list[Json]:
    """As Elementor's editor derives them: each element that has an id, with its words."""
    opened: list[Json] = [{"type": "", "content": "", "children": []}]
    for token in scan(html, shortcodes=False):
        if token.kind is TokenType.TEXT:
            opened[-1]["content"] += escapes.TEXT.decode(html[token.start : token.end])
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
