"""Divi 4's shortcodes and Divi 5's blocks."""

import re
from typing import Any

from gateway.sdk import dicts_in, dig
from gateway.sdk.markup import Block, Dialect, Escaping, Image, Role, is_readable, usual_role, without_variant

_LEVELS = ("section", "row", "column")
_PAGE = "divi/placeholder"  # Divi 5 keeps all of a page's sections inside it.
_HOLDS_ROWS = frozenset({"divi/column", "divi/column-inner", "divi/group"})
# Divi 5's modules that are lists, with their entries.
_LISTS = {
    f"divi/{parent}": f"divi/{child}"
    for parent, child in {
        "accordion": "accordion-item",
        "contact-form": "contact-field",
        "counters": "counter",
        "group-carousel": "group",
        "icon-list": "icon-list-item",
        "pricing-tables": "pricing-table",
        "slider": "slide",
        "social-media-follow": "social-media-follow-network",
        "tabs": "tab",
        "timeline": "timeline-item",
        "video-slider": "video-slider-item",
    }.items()
}
_ESCAPES = {'"': "%22", "[": "%91", "]": "%93", "\\": "%92"}
_MEANINGS = {escaped: character for character, escaped in _ESCAPES.items()} | {"%5c": "\\"}
_MODULE_TEXTS = re.compile(r"et_pb_team_member (?:name|position)|et_pb_testimonial company_name")
_DYNAMIC = ("$variable(", "@ET-DC@")


class Modules(Dialect):
    module_prefix = "et_pb_"
    escaping = Escaping(
        re.compile("|".join(_MEANINGS)),
        _MEANINGS.__getitem__,
        lambda text: text.translate(str.maketrans(_ESCAPES)),
        is_repeatable=True,
    )
    escaping_hint = "Inside a Divi setting, a quote is written %22, and brackets %91 and %93."
    block_prefix = "divi/"
    page_block = _PAGE
    id_lists = ("gallery_ids", "galleryIds")

    def role_of(self, keys: list[str], text: str) -> Role | None:
        if text.startswith(_DYNAMIC):
            return Role.URL if usual_role(keys, text) is Role.URL else Role.OTHER
        if "innerContent" in keys:
            # Divi 5 has the part's name, `innerContent`, a screen, a state, and then perhaps the value's own keys.
            at = keys.index("innerContent")
            is_text = is_readable(keys[-1]) if keys[at + 3 :] else keys[:at] != ["icon"]
            return usual_role(keys[at:] if is_text else keys, text, is_typed=True)
        if keys[0].startswith("et_pb_") and _MODULE_TEXTS.fullmatch(f"{keys[0]} {without_variant(keys[-1])}"):
            return usual_role(["text"], text)
        return None

    def with_picture(self, block: str, before: Any, after: Any, old: Image, new: Image) -> Any:
        if block == "divi/image" and after.get("image") != before.get("image"):
            attributes = dig(after, "module", "decoration", "attributes", "desktop", "value", "attributes")
            for each in dicts_in(attributes):
                if each.get("name") == "alt":
                    each["value"] = new.alt
        return after

    def fits(self, block: Block, parent: Block) -> bool:
        level = _level(block)
        if _LISTS.get(parent.name) == block.name:
            return True
        if block.name in _LISTS.values() and block.name != "divi/group":
            return False
        if block.name == "divi/global-layout" and parent.name in (_PAGE, "divi/section"):
            return True
        if parent.name in _HOLDS_ROWS:
            return level in (_LEVELS.index("row"), len(_LEVELS))
        # Divi has exceptions, such as a fullwidth section, so the levels that the parent has already fit too.
        usual = _level(parent) + 1 if _is_own(parent) else 0
        beside = (each for each in parent.children if _is_own(each) and each.name != "divi/global-layout")
        return level in {usual, *map(_level, beside)}

    def holds_blocks(self, block: Block) -> bool:
        return block.name in (_PAGE, *_HOLDS_ROWS, *_LISTS) or _level(block) < len(_LEVELS)


def _is_own(block: Block) -> bool:
    return block.name.startswith(("et_pb_", "divi/")) and block.name != _PAGE


def _level(block: Block) -> int:
    kind = block.name.removeprefix("et_pb_").removeprefix("divi/").removesuffix("inner").rstrip("_-")
    return _LEVELS.index(kind) if _is_own(block) and kind in _LEVELS else len(_LEVELS)
