"""Changes a block's settings together with the HTML that follows from them."""

import re
from typing import Any

from gateway.common.errors import invalid
from gateway.common.jsonio import Json
from gateway.markup import block_validity, core_blocks, escapes, images, structure
from gateway.markup.block_tree import Block
from gateway.markup.core_blocks import BLOCKS, TagStyling
from gateway.markup.matching import edited
from gateway.markup.tokens import Token, TokenType, scan
from gateway.markup.tree import leaves, merged
from gateway.markup.values import attributes_of, values

# The settings that stand only in the HTML: in an attribute of the block's inner tag, or as the text of a tag.
_ATTRIBUTES = {"button": {"url": "href", "linkTarget": "target", "rel": "rel"}, "image": {"alt": "alt"}}
_TEXTS = {"paragraph": "content", "heading": "content", "list-item": "content", "button": "text"}
# Of each group, one would hide the others.
_RIVALS = (
    ("textColor", "style.color.text"),
    ("backgroundColor", "gradient", "style.color.background", "style.color.gradient"),
    ("borderColor", "style.border.color"),
    ("fontSize", "style.typography.fontSize"),
    ("fontFamily", "style.typography.fontFamily"),
    ("textAlign", "style.typography.textAlign"),
)
_WHOLE_NUMBERS = {"level": range(1, 7), "start": range(-(2**31), 2**31)}
_FLAGS = ("ordered", "dropCap", "showContent", "isStackedOnMobile")
_CHOICES = {
    "align": ("left", "center", "right", "wide", "full"),
    "textAlign": ("left", "center", "right"),
    "verticalAlignment": ("top", "center", "bottom", "stretch"),
    "tagName": ("div", "header", "main", "section", "article", "aside", "footer"),
}
_BOUND_TO_A_FILE = ("id", "sizeSlug")


def has_anchor(block: Block) -> bool:
    root = _tag(block.html, "")
    return bool(root and block.opening.startswith("<") and attributes_of(block.html, root).get("id"))


def change(block: Block, given: Json, argument: str) -> None:
    in_html = {
        key: given[key] for key in (*_ATTRIBUTES.get(block.name, ()), _TEXTS.get(block.name)) if key in given
    }
    given = {key: value for key, value in given.items() if key not in in_html}
    was, before = block.markup, structure.block_attributes(block.opening) or {}
    after = merged(_without_rivals(block.name, before, given), given)
    if block.html.strip():
        _check_known(block.name, before, after, in_html, argument)
        if core_blocks.is_outdated(block.name, before, block.html) and after != before:
            problem = (
                f"cannot be given for this {block.name}, which an earlier version of WordPress has saved"
            )
            raise invalid(argument, problem, "Remove it and add a new one, or use `replace`.")
        _change_html(block, before, after, in_html, "anchor" in given)
    elif in_html:
        raise invalid(argument, f"cannot be given for an empty {block.name}", "Remove it, and add a new one.")
    if after != before:
        name, end = block.opening.split()[1], "/-->" if block.opening.endswith("/-->") else "-->"
        block.opening = " ".join(["<!--", name, *([escapes.block_json(after)] if after else []), end])
    block_validity.check(was, block.markup, argument)


def change_module(block: Block, given: Json, argument: str) -> None:
    for name, value in given.items():
        if not re.fullmatch(r"[\w-]+", name, re.ASCII) or not isinstance(value, str | None):
            raise invalid(argument, "must be plain names with text or null, since this is a shortcode")
    block.opening = _with_attributes(block.opening, next(scan(block.opening)), given)


def _without_rivals(name: str, settings: Json, given: Json) -> Json:
    asked = {".".join(path) for path, value in leaves(given).items() if value is not None}
    gone = {each for group in _RIVALS if asked & set(group) for each in group}
    if name in ("paragraph", "heading"):  # Earlier versions kept the text's alignment in `align`.
        gone |= {"align"} if "textAlign" in gone and settings.get("align") in _CHOICES["textAlign"] else set()
        gone |= set(_RIVALS[-1]) if given.get("align") in _CHOICES["textAlign"] else set()
    for path in leaves(settings):
        if ".".join(path) in gone - asked:
            removal: Any = None
            for key in reversed(path):
                removal = {key: removal}
            settings = merged(settings, removal)
    return settings


def _check_known(name: str, before: Json, after: Json, in_html: Json, argument: str) -> None:
    old, new = leaves(before), leaves(after)
    unknown = {path for each in (before, after) for path in core_blocks.shape_of(name, each).unknown}
    for path in sorted(path for path in old.keys() | new.keys() if old.get(path) != new.get(path)):
        key, value = ".".join(path), new.get(path)
        if name == "image" and key in _BOUND_TO_A_FILE:
            raise invalid(
                f"{argument}.{key}", "goes with the picture's file", "Swap the picture with `image`."
            )
        if path in unknown:
            raise invalid(
                f"{argument}.{key[:60]}",
                f"may stand in the HTML of wp:{name[:60]} too, in a way that only the block editor knows",
                "Read it with `block` in lit-content-get, and change its JSON and its HTML with `replace`.",
            )
        if value is not None and (problem := _wrong_value(key, value)):
            raise invalid(f"{argument}.{key}", problem)
    for key, value in in_html.items():
        if not isinstance(value, str | None):
            raise invalid(f"{argument}.{key}", "must be text")
        if "<!--" in (value or ""):
            raise invalid(f"{argument}.{key}", "cannot hold a comment or a block", "Use `add`.")


def _wrong_value(key: str, value: Any) -> str | None:
    if key in _WHOLE_NUMBERS:
        numbers = _WHOLE_NUMBERS[key]
        is_right = type(value) is int and value in numbers
        return None if is_right else f"must be a whole number from {numbers[0]} to {numbers[-1]}"
    if key in _FLAGS:
        return None if isinstance(value, bool) else "must be true or false"
    if choices := _CHOICES.get(key.removeprefix("style.typography.")):
        return None if value in choices else f"must be one of: {', '.join(choices)}"
    if core_blocks.is_preset(key) and not re.fullmatch(r"[\w-]+", str(value)):
        return "must be the slug of one of the theme's presets; any other value belongs under `style`"
    is_css = key.startswith("style.") and not key.startswith(("style.layout", "style.background"))
    return "must be text, such as 2rem" if is_css and not isinstance(value, str | list) else None


def _change_html(block: Block, before: Json, after: Json, in_html: Json, sets_anchor: bool) -> None:
    old, new = (core_blocks.shape_of(block.name, each) for each in (before, after))
    own = [at for at, part in enumerate(block.parts) if isinstance(part, str) and part.strip()]
    start = str(block.parts[own[0]])
    if (root := _tag(start, "")) is None:
        return
    if sets_anchor:  # Earlier versions kept it only in the HTML.
        old.root.attributes["id"] = ""
    inner = _tag(start, BLOCKS[block.name].inner) if block.name in _ATTRIBUTES else None
    if (key := _TEXTS.get(block.name)) in in_html and (holder := inner or root):
        end = start.rfind(f"</{holder.name}")
        start = start[: holder.end] + (in_html[key] or "") + (start[end:] if end >= holder.end else "")
    if inner:
        given = {name: in_html[key] for key, name in _ATTRIBUTES[block.name].items() if key in in_html}
        given |= {"alt": given["alt"] or ""} if "alt" in given else {}
        start = _with_attributes(
            start, inner, _wanted(attributes_of(start, inner), old.inner, new.inner) | given
        )
    start = _with_attributes(start, root, _wanted(attributes_of(start, root), old.root, new.root))
    block.parts[own[0]] = start
    if new.tag != old.tag:
        block.parts[own[0]] = start[: root.start + 1] + new.tag + start[root.start + 1 + len(root.name) :]
        block.parts[own[-1]] = re.sub(r"</\w+>(?=\s*\Z)", f"</{new.tag}>", str(block.parts[own[-1]]))


def _wanted(held: dict[str, str], old: TagStyling, new: TagStyling) -> dict[str, str | None]:
    """What no setting speaks of stays."""
    wanted: dict[str, str | None] = {}
    if old.classes != new.classes:
        kept = [
            each for each in held.get("class", "").split() if each in new.classes or each not in old.classes
        ]
        wanted["class"] = " ".join(dict.fromkeys([*kept, *new.classes])) or None
    if old.styles != new.styles:
        styles = core_blocks.declarations(held.get("style", ""))
        styles = {key: value for key, value in styles.items() if key not in old.styles} | new.styles
        wanted["style"] = ";".join(f"{key}:{value}" for key, value in styles.items()) or None
    return wanted | dict.fromkeys(old.attributes) | new.attributes


def _with_attributes(markup: str, token: Token, wanted: dict[str, str | None]) -> str:
    present = {value.name: value for value in values(markup, token)}
    return edited(markup, images.attribute_edits(markup, token, present, wanted))


def _tag(html: str, name: str) -> Token | None:
    """The first of that name, or the first of all."""
    tags = (each for each in scan(html, shortcodes=False) if each.kind is TokenType.TAG and not each.closes)
    return next((each for each in tags if name in ("", each.name)), None)
