"""What happens to a page's blocks or a builder's elements, in an owner's words."""

import re
from typing import NamedTuple

from gateway.changes.layout_diff import Part
from gateway.common.translation import _
from gateway.content.fields import as_words
from gateway.markup.tree import with_hyphens
from gateway.pages.views.values import Exchange, Locale

_MOST = 100
_CHANGES = {"added": _("Added"), "removed": _("Removed"), "moved": _("Moved")}
_NAMES = {
    _("Text"): ("paragraph", "text-editor", "text"),
    _("Heading"): ("heading",),
    _("Picture"): ("image",),
    _("Gallery"): ("gallery", "image-gallery", "image-carousel"),
    _("Button"): ("button", "buttons"),
    _("List"): ("list", "icon-list"),
    _("List entry"): ("list-item",),
    _("Quotation"): ("quote", "pullquote"),
    _("Table"): ("table",),
    _("Section"): ("group", "section", "container", "cover", "flexbox", "div-block", "row"),
    _("Columns"): ("columns",),
    _("Column"): ("column",),
    _("Dividing line"): ("separator", "divider"),
    _("Empty space"): ("spacer",),
    _("Pattern"): ("block",),
}
_SETTINGS = {
    _("Text colour"): ("title color", "text color", "color text", "button text color"),
    _("Background colour"): ("background color", "color background"),
    _("Font size"): ("font size", "typography font size"),
    _("Alignment"): ("align", "text align", "typography text align"),
    _("Level of the heading"): ("level", "header size"),
    _("Space inside"): ("padding",),
    _("Space around"): ("margin",),
    _("Width"): ("width", "column size"),
    _("Height"): ("height",),
}
_VALUES = {"left": _("left"), "center": _("centred"), "right": _("right"), "True": _("Yes"), "False": _("No")}


class PartView(NamedTuple):
    """Either `change` and `place`, or a setting with its values."""

    name: str
    words: str
    change: str = ""
    place: str = ""
    setting: Exchange | None = None


def views_of(parts: list[Part], locale: Locale) -> list[PartView]:
    """None of very many, since a list that is cut would pass for the whole."""
    return [_view(each, locale) for each in parts] if len(parts) <= _MOST else []


def _view(part: Part, locale: Locale) -> PartView:
    name = _label(_NAMES, re.sub(r".*/|\Ae-", "", part.name), locale)
    if part.change == "set":
        setting = _label(_SETTINGS, as_words(with_hyphens(part.setting)).lower(), locale)
        old, new = (locale.say(_VALUES[each]) if each in _VALUES else each for each in (part.old, part.new))
        usual = locale.say(_("default"))
        return PartView(name, part.words, setting=Exchange(setting, old or usual, new or usual))
    place = (
        locale.say(_("after “{words}”")).format(words=part.after)
        if part.after
        else locale.say(_("at the top"))
    )
    return PartView(
        name, part.words, locale.say(_CHANGES[part.change]), "" if part.change == "removed" else place
    )


def _label(labels: dict[str, tuple[str, ...]], name: str, locale: Locale) -> str:
    return next((locale.say(label) for label, names in labels.items() if name in names), as_words(name))
