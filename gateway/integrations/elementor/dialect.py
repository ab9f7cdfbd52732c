"""Elementor's JSON: which of its strings are text, and which values follow from others."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from gateway.sdk import Json, as_text, dig
from gateway.sdk.markup import (
    TEXT_ESCAPING,
    VOID_TAGS,
    Dialect,
    Image,
    Role,
    TokenType,
    as_php_writes,
    is_id,
    parsed,
    scan,
    stem,
    usual_role,
    values,
    without_variant,
)

_WIDGET_TEXTS = frozenset("html name paragraph testimonial_job testimonial_name".split())
_MAX_DEPTH = 20


class Elements(Dialect):
    def role_in_layout(self, keys: list[str], text: str) -> Role | None:
        """Only a setting's own name counts: the list around it may be called `icon_list`. Version 4 wraps it in `value`."""
        if "settings" not in keys:
            return None
        name = next((key for key in reversed(keys) if key != "value"), "")
        if ("value", "children") in pairwise(keys):
            return Role.COPY
        if name == "$$type" or any(key.startswith("__") for key in keys):
            return Role.OTHER
        return Role.HTML if without_variant(name) in _WIDGET_TEXTS else usual_role([name], text)

    def with_picture(self, block: str, before: Any, after: Any, old: Image, new: Image) -> Any:
        """Version 4 stores no address beside the id."""
        for each in _objects(after) if old.id and not block else ():
            if each.get("$$type") == "image-attachment-id" and str(each.get("value")) == str(old.id):
                each["value"] = str(new.id) if isinstance(each["value"], str) else new.id
        return after

    def with_copies_updated(self, before: str, after: str) -> str:
        """A text of version 4 gets its `children` anew, and a file that has a new address loses its id."""
        if '"elType"' not in after:
            return after
        old, elements = list(_objects(parsed(before))), parsed(after)
        texts = set(map(_formatted_text, old))
        files = {(str(each.get("id")), stem(as_text(each.get("url")))) for each in old if "url" in each}
        has_changed = False
        for each in list(_objects(elements)):
            if (text := _formatted_text(each)) not in texts and text is not None:
                children = _children(text)
                has_changed |= children != each["value"]["children"]
                each["value"]["children"] = children
            is_file = isinstance(each.get("url"), str) and is_id(each.get("id"))
            if is_file and (str(each["id"]), stem(each["url"])) not in files:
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
