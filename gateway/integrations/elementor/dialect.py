"""Elementor's JSON: which of its strings are text, and which values follow from others."""

from itertools import pairwise
from typing import Any

from gateway.integrations.elementor.data import children_of, formatted_text, is_elements, objects
from gateway.integrations.elementor.tree import ElementTree
from gateway.sdk import as_text
from gateway.sdk.markup import (
    Dialect,
    Image,
    Role,
    as_php_writes,
    is_id,
    parsed,
    stem,
    usual_role,
    without_variant,
)

_WIDGET_TEXTS = frozenset("html name paragraph testimonial_job testimonial_name".split())


class Elements(Dialect):
    def role_in_layout(self, keys: list[str], text: str) -> Role | None:
        """Only a setting's own name counts, since a text may stand in a list called `icon_list`.

        Version 4 wraps each setting in `value`, so those keys are skipped.
        """
        if "settings" not in keys:
            return None
        name = next((key for key in reversed(keys) if key != "value"), "")
        if ("value", "children") in pairwise(keys):
            return Role.COPY
        if name == "$$type" or any(key.startswith("__") for key in keys):
            return Role.OTHER
        return Role.HTML if without_variant(name) in _WIDGET_TEXTS else usual_role([name], text)

    def tree_of(self, data: str) -> ElementTree | None:
        return ElementTree(data) if is_elements(parsed(data)) else None

    def with_picture(self, block: str, before: Any, after: Any, old: Image, new: Image) -> Any:
        """Version 4 stores a picture by its id alone, so swapping the address would miss it."""
        for each in objects(after) if old.id and not block else ():
            if each.get("$$type") == "image-attachment-id" and str(each.get("value")) == str(old.id):
                each["value"] = str(new.id) if isinstance(each["value"], str) else new.id
        return after

    def with_copies_updated(self, before: str, after: str) -> str:
        """A text of version 4 gets its `children` anew, and a file that has a new address loses its id."""
        if '"elType"' not in after:
            return after
        old, elements = list(objects(parsed(before))), parsed(after)
        texts = set(map(formatted_text, old))
        files = {(str(each.get("id")), stem(as_text(each.get("url")))) for each in old if "url" in each}
        has_changed = False
        for each in list(objects(elements)):
            if (text := formatted_text(each)) not in texts and text is not None:
                children = children_of(text)
                has_changed |= children != each["value"]["children"]
                each["value"]["children"] = children
            is_file = isinstance(each.get("url"), str) and is_id(each.get("id"))
            if is_file and (str(each["id"]), stem(each["url"])) not in files:
                each["id"], has_changed = "", True
        return as_php_writes(elements) if has_changed else after
