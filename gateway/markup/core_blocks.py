"""The HTML that the block editor expects of WordPress's common blocks, given their settings.

It compares that with what is stored, and calls a block invalid where they differ. No route of WordPress tells it.
"""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from gateway.common.jsonio import Json, dig
from gateway.markup.tree import leaves, with_hyphens

Path = tuple[str, ...]


class Core(NamedTuple):
    tag: str
    own_class: str = ""  # Only where every version of the block has it.
    inner: str = ""  # The tag inside it that settings speak of too.
    children: tuple[str, ...] | None = None  # All that may stand directly in it, where that is no text.
    attributes: tuple[str, ...] = ()  # Beside class, style and id.


BLOCKS = {
    "paragraph": Core("p", attributes=("dir",)),
    "heading": Core("h2"),
    "list": Core("ul", children=("li",), attributes=("start", "reversed", "type")),
    "list-item": Core("li"),
    "quote": Core("blockquote", "wp-block-quote"),
    "code": Core("pre", "wp-block-code", "code", ("code",)),
    "preformatted": Core("pre", "wp-block-preformatted"),
    "separator": Core("hr", "wp-block-separator"),
    "spacer": Core("div", "wp-block-spacer", children=(), attributes=("aria-hidden",)),
    "image": Core("figure", "wp-block-image", "img", ("img", "a", "figcaption")),
    "table": Core("figure", "wp-block-table", "table", ("table", "figcaption")),
    "buttons": Core("div", "wp-block-buttons", children=()),
    "button": Core("div", "wp-block-button", "a", ("a", "button")),
    "group": Core("div", "wp-block-group", children=(), attributes=("aria-label",)),
    "columns": Core("div", "wp-block-columns", children=()),
    "column": Core("div", "wp-block-column", children=()),
    "details": Core("details", "wp-block-details", "summary", attributes=("open", "name")),
}
# WordPress applies these when it shows the page, or only the editor reads them.
_NOT_IN_HTML = re.compile(
    r"(metadata|lock|templateLock|allowedBlocks|placeholder|levelOptions|layout|lightbox|linkDestination"
    r"|style\.(layout|position|background|spacing\.blockGap|color\.duotone|elements\.(?!link\.color)\w+))(\..*)?"
)
# By setting: the classes that it gives, with its value in place of the braces.
_PRESETS = {
    "textColor": "has-{}-color has-text-color",
    "backgroundColor": "has-{}-background-color has-background",
    "gradient": "has-{}-gradient-background has-background",
    "borderColor": "has-{}-border-color has-border-color",
    "fontSize": "has-{}-font-size",
    "fontFamily": "has-{}-font-family",
    "textAlign": "has-text-align-{}",
    "style.typography.textAlign": "has-text-align-{}",
}
_OWN_CLASSES = {
    ("column", "verticalAlignment"): "is-vertically-aligned-{}",
    ("columns", "verticalAlignment"): "are-vertically-aligned-{}",
    ("image", "sizeSlug"): "size-{}",
}
# By setting: its CSS property, and the class that comes with it.
_COLOURS = {
    "style.color.text": ("color", "has-text-color"),
    "style.color.background": ("background-color", "has-background"),
    "style.color.gradient": ("background", "has-background"),
    "style.border.color": ("border-color", "has-border-color"),
    "style.shadow": ("box-shadow", ""),
}
_STYLE = re.compile(
    r"style\.(?:spacing\.((?:padding|margin)(?:\.(?:top|right|bottom|left))?)"
    r"|typography\.(font(?:Size|Style|Weight|Family)|letterSpacing|lineHeight|text(?:Decoration|Transform))"
    r"|dimensions\.(minHeight)"
    r"|(border\.(?:(?:top|right|bottom|left)\.)?(?:width|style|color)|border\.radius))"
)
_CORNER = re.compile(r"style\.border\.radius\.((?:top|bottom)(?:Left|Right))")
# The blocks that write some of the usual settings in a way of their own.
_ODD = {
    "image": re.compile(r"(?!align\Z|anchor|className|id\Z|sizeSlug|style\.spacing\.margin)"),
    "separator": re.compile(r"(?!align\Z|anchor|className|style\.spacing\.margin)"),
    "spacer": re.compile(r"(?!height|width|anchor|className|style\.spacing\.margin)"),
    "button": re.compile(r"style\.dimensions"),
    "table": re.compile(r".*(?:olor|gradient|border)"),
}
_DIGIT_EDGE = re.compile(r"(?<=[a-zA-Z])(?=[0-9])|(?<=[0-9])(?=[a-zA-Z])")


@dataclass
class TagStyling:
    """What a block's settings give one of its tags."""

    classes: list[str] = field(default_factory=list)
    styles: dict[str, str] = field(default_factory=dict)
    attributes: dict[str, str] = field(default_factory=dict)


@dataclass
class Shape:
    tag: str
    root: TagStyling = field(default_factory=TagStyling)
    inner: TagStyling = field(default_factory=TagStyling)
    unknown: list[Path] = field(default_factory=list)  # The settings whose HTML is not known here.


def shape_of(name: str, settings: Json) -> Shape:
    shape = Shape(BLOCKS[name].tag if name in BLOCKS else "")
    if name == "spacer" and dig(settings, "style", "layout", "selfStretch") in ("fill", "fit"):
        settings = settings | {"height": None}
    elif name == "spacer":
        settings = {"height": "100px"} | settings
    for path, value in leaves(settings).items():
        key = ".".join(path)
        if value in (None, "", []) or _NOT_IN_HTML.fullmatch(key):
            continue
        is_known = (name in BLOCKS or key in ("align", "anchor", "className")) and "/" not in name
        if (
            not is_known
            or isinstance(value, list)
            or (name in _ODD and _ODD[name].match(key))
            or not (_add_own(shape, name, key, value) or _add_usual(shape, name, key, value))
        ):
            shape.unknown.append(path)
    return shape


def is_outdated(name: str, settings: Json, html: str) -> bool:
    """Whether the editor knows the block only by an earlier version of it, which has fewer settings."""
    return (
        (name == "button" and "wp-element-button" not in html)
        or (name == "separator" and "-opacity" not in html)
        or (name == "spacer" and not isinstance(settings.get("height", ""), str))
        or (name == "quote" and "<p" in html)
        or (name == "list" and "<li" in html)
        or bool(settings.keys() & {"customTextColor", "customBackgroundColor", "customFontSize"})
    )


def is_preset(key: str) -> bool:
    return key in _PRESETS


def declarations(style: str) -> dict[str, str]:
    pairs = (each.partition(":") for each in style.split(";") if each.strip())
    return {name.strip(): value.strip() for name, _, value in pairs}


def _add_own(shape: Shape, name: str, key: str, value: Any) -> bool:
    root = shape.root
    match name, key:
        case "heading", "level":
            shape.tag = f"h{value}"
        case "list", "ordered":
            shape.tag = "ol" if value else "ul"
        case "group", "tagName":
            shape.tag = str(value)
        case "list", "start":
            root.attributes["start"] = str(value)
        case "details", "showContent":
            root.attributes |= {"open": ""} if value else {}
        case "paragraph", "dropCap":
            root.classes += ["has-drop-cap"] if value else []
        case "paragraph" | "heading", "align" if value in ("left", "center", "right"):
            root.classes.append(f"has-text-align-{value}")
        case "columns", "isStackedOnMobile":
            root.classes += [] if value else ["is-not-stacked-on-mobile"]
        case "column", "width" if isinstance(value, str):
            root.styles["flex-basis"] = value
        case "spacer", "height" | "width" if isinstance(value, str):
            root.styles[key] = _css(value)
        case "image", "id":
            shape.inner.classes.append(f"wp-image-{value}")
        case _ if (name, key) in _OWN_CLASSES:
            root.classes.append(_OWN_CLASSES[name, key].format(value))
        case _:
            return False
    return True


def _add_usual(shape: Shape, name: str, key: str, value: Any) -> bool:
    styling = shape.inner if name == "button" else shape.root
    if key == "className":
        shape.root.classes += str(value).split()
    elif key == "anchor":
        shape.root.attributes["id"] = str(value)
    elif key == "align":
        shape.root.classes.append(f"align{value}")
    elif key.startswith("style.elements.link.color"):
        styling.classes.append("has-link-color")
    elif key in _PRESETS:
        styling.classes += _PRESETS[key].format(_slug(str(value))).split()
    elif key in _COLOURS:
        styling.styles[_COLOURS[key][0]] = _css(value)
        styling.classes += _COLOURS[key][1].split()
    elif found := _STYLE.fullmatch(key):
        styling.styles[with_hyphens(found[found.lastindex or 0]).replace(".", "-")] = _css(value)
    elif found := _CORNER.fullmatch(key):
        styling.styles[f"border-{with_hyphens(found[1])}-radius"] = _css(value)
    else:
        return False
    if name in ("button", "buttons") and key.endswith("fontSize"):
        styling.classes.append("has-custom-font-size")
    return True


def _slug(name: str) -> str:
    return _DIGIT_EDGE.sub("-", with_hyphens(name)).replace("_", "-")


def _css(value: Any) -> str:
    """`var:preset|spacing|50` names one of the theme's values."""
    if isinstance(value, str) and value.startswith("var:"):
        return f"var(--wp--{'--'.join(map(_slug, value[4:].split('|')))})"
    return str(value)
