"""A change's items, prepared for the macros in templates/changes.html."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import unquote

from gateway.changes import diff, layout_diff
from gateway.changes.change import Edit
from gateway.changes.diff import Passage, Piece
from gateway.changes.seen import Seen, SeenEdit, SeenField
from gateway.common.jsonio import as_dict, as_list, as_text, dig
from gateway.common.translation import _
from gateway.content.item import EXISTS
from gateway.markup.forms import Form
from gateway.pages.views import layouts, risks, values
from gateway.pages.views.layouts import PartView
from gateway.pages.views.menus import MENUS, MenuView, menu_view
from gateway.pages.views.risks import Thing
from gateway.pages.views.values import Exchange, Locale

_FIRST = ("status", "title", "content", "featured_media")
_GAP = re.compile(r"(\S*+)(\s(?:.*\s)?)(\S*)", re.DOTALL)  # The rest of a word, whole ones, a word's start.
_GAP_IN_MARKUP = re.compile(r"""([\w.:@-]*+)([^\w.:@-](?:.*[^\w.:@-])?)([\w.:@-]*)""", re.DOTALL)
_PUNCTUATION = ".,;:!?()\"'„“”«»"
_ORIGIN = r"https?://[A-Za-z0-9.-]+(?::[0-9]+)?"
_PICTURE = re.compile(rf"({_ORIGIN})/[^?#\\\s]+\.(?:jpe?g|png|gif|webp|avif)", re.IGNORECASE)
_IN_MARKUP = _("In links or formatting")


class Picture(NamedTuple):
    change: str  # removed or added
    address: str


@dataclass
class FieldView:
    label: str
    whole: Exchange | None = (
        None  # For a value that is not compared word by word. `old` is empty in a new item.
    )
    words: list[Passage] = field(default_factory=list)
    markup: list[Passage] = field(default_factory=list)
    unseen: list[Thing] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    parts: list[PartView] = field(default_factory=list)
    menu: MenuView | None = None
    is_body: bool = False
    left_out: int = 0  # Of its passages, in a brief.

    @property
    def has_risk(self) -> bool:
        return any(each.risk for each in self.unseen)


@dataclass(eq=False)
class ItemView:
    edit: Edit
    link: str
    is_hidden: bool
    fields: list[FieldView]
    published: list[FieldView]
    upload: dict[str, Any]
    exchanges: list[Exchange] = field(default_factory=list)  # Empty unless they say all that changes.

    @property
    def has_risk(self) -> bool:
        return any(each.has_risk for each in (*self.fields, *self.published))


def items_of(seen: Seen, site_url: str, language: str) -> list[ItemView]:
    """Slow for a large change, so run it in a thread."""
    locale = Locale(language, values.currency_of(each for item in seen.items for each in item.fields))
    return [_item(each, site_url, locale) for each in seen.items]


def picture_sources(items: list[ItemView]) -> str:
    """For the page's CSP."""
    fields = (each for item in items for each in (*item.fields, *item.published))
    origins = {_origin(picture.address) for each in fields for picture in each.pictures}
    return " ".join(["'self'", *sorted(origins)[:20]])


def _item(item: SeenEdit, site_url: str, locale: Locale) -> ItemView:
    upload = next((each for each in item.fields if each.type == "file"), None)

    def views(fields: list[SeenField], is_new: bool) -> list[FieldView]:
        shown = _in_order([each for each in fields if each is not upload])
        made = [_field(each, item.edit.type, is_new, site_url, locale) for each in shown]
        built = [view for each, view in zip(shown, made, strict=True) if each.form is Form.JSON]
        return [
            view
            for each, view in zip(shown, made, strict=True)
            if not (each.name == "content" and any(_is_copy(view, layout) for layout in built))
        ]

    view = ItemView(
        item.edit,
        item.edit.link if _origin(item.edit.link) else "",
        item.is_hidden,
        views(item.fields, item.edit.action != "update"),
        views(item.published, True),
        as_dict(upload.after) if upload else {},
    )
    has_pictures = any(each.pictures for each in view.fields)
    is_software = any(each.type == "version" for each in item.fields)  # Each has checks of its own.
    if item.edit.action == "update" and not (
        view.is_hidden or view.published or view.has_risk or has_pictures or is_software
    ):
        by_field = [list(_exchanges(each, locale)) for each in view.fields]
        view.exchanges = [each for some in by_field for each in some] if all(by_field) else []
    return view


def _in_order(fields: list[SeenField]) -> list[SeenField]:
    filled = [
        each
        for each in fields
        if each.difference or each.before is not None or each.after not in (None, "", [], {})
    ]
    return sorted(filled, key=lambda each: _FIRST.index(each.name) if each.name in _FIRST else len(_FIRST))


def _field(one: SeenField, item_type: str, is_new: bool, site_url: str, locale: Locale) -> FieldView:
    label = locale.say(_("Exists") if one.name == EXISTS else one.label)
    view = FieldView(f"{label}, {_part(one.of)}" if one.of else label)
    view.is_body = one.name == "content" or one.form is Form.JSON
    if one.type == "picture":
        return _with_pictures(view, one, is_new, locale)
    unseen = one.difference.unseen if one.difference else diff.unseen(one.before, one.after, one.form)
    if values.is_whole(one):
        old, new = (values.worded(one, each, locale) for each in (one.before, one.after))
        if old == new and one.before and one.after:  # As with two pages of one name.
            old, new = str(one.before), str(one.after)
        view.whole = Exchange(view.label, "" if is_new else old, new)
    else:
        before, after = (values.with_worded_keys(each, locale) for each in (one.before, one.after))
        words, view.markup = (one.difference or diff.passages(before, after, one.form))[:2]
        view.words = [_in_whole_words(each, _GAP) for each in words]
    # Loading an address of the model's choice would carry data away, or act in the reviewer's name.
    view.pictures = [
        Picture(each.change, each.detail)
        for each in unseen
        if each.sort == "image"
        and _PICTURE.fullmatch(each.detail)
        and _origin(each.detail) == _origin(site_url)
    ]
    view.unseen = [risks.explained(each, site_url, locale.language) for each in unseen]
    if item_type in MENUS and one.name == "content" and isinstance(one.after, str):
        view.menu = menu_view(one.before or "", one.after, view.words, view.unseen, locale.language)
    elif view.is_body:
        parts = (
            one.difference.parts if one.difference else layout_diff.between(one.before, one.after, one.form)
        )
        view.parts = layouts.views_of(parts, locale)
    return view


def _part(name: str) -> str:
    """Tools get "Size: Medium". Before a value's own colon, that reads better as "Medium"."""
    name = html.unescape(name)
    return name.partition(": ")[2] if name.count(": ") == 1 else name.replace(": ", " ")


def _with_pictures(view: FieldView, one: SeenField, is_new: bool, locale: Locale) -> FieldView:
    names = []
    for change, value in (("removed", one.before), ("added", one.after)):
        files = as_list(value) or [value]
        # Any other text is the model's own, and loading it would carry data away.
        addresses = [as_text(dig(each, "image")) for each in files]
        # The site itself named these addresses, which may be those of its CDN.
        view.pictures += [
            Picture(change, each) for each in addresses if _PICTURE.fullmatch(each.partition("?")[0])
        ]
        names.append(
            ", ".join(
                unquote(address.partition("?")[0].rpartition("/")[2]) or values.worded(one, each, locale)
                for each, address in zip(files, addresses, strict=True)
            )
        )
    view.whole = Exchange(view.label, "" if is_new else names[0], names[1])
    return view


def _is_copy(content: FieldView, layout: FieldView) -> bool:
    """A builder keeps its words in `content` too. That is shown only if it says more than the layout."""

    def changed(view: FieldView) -> set[tuple[str, str]]:
        return {pair for passage in view.words for pair in _pairs(passage)}

    def lines(view: FieldView) -> set[tuple[str, str]]:
        """Each line that has a change, as it reads before and after."""
        return {
            (side, line.strip())
            for passage in view.words
            for side in ("removed", "added")
            if any(kind == side for kind, _text in passage)
            for line in "".join(text for kind, text in passage if kind in (side, "same")).split("\n")
        }

    def things(view: FieldView) -> set[tuple[str, str]]:
        return {(each.change, each.detail) for each in view.unseen}

    return (
        bool(changed(content) or things(content))
        and (changed(content) <= changed(layout) or lines(content) <= lines(layout))
        and things(content) <= things(layout)
    )


def _in_whole_words(passage: Passage, between: re.Pattern[str]) -> Passage:
    """A price or a time is easier to compare whole than by the digits that differ."""
    whole: Passage = []
    old = new = ""
    for kind, text in [*passage, Piece("same", " ")]:
        if kind != "same" or not (gap := between.fullmatch(text)):
            old, new = old + text * (kind != "added"), new + text * (kind != "removed")
            continue
        old, new = old + gap[1], new + gap[1]
        whole += _exchanged(old, new)
        whole.append(Piece("same", gap[2]))
        old = new = gap[3]
    return [piece for piece in whole[:-1] if piece.text]


def _exchanged(old: str, new: str) -> Passage:
    """A word that only has others added after it, or removed, is no part of the edit."""
    shorter, longer = sorted((old, new), key=len)
    kept = shorter if longer.startswith(shorter) and not longer[len(shorter) :][:1].strip() else ""
    return [Piece("same", kept), Piece("removed", old[len(kept) :]), Piece("added", new[len(kept) :])]


def _exchanges(view: FieldView, locale: Locale) -> Iterator[Exchange]:
    if view.whole:
        yield view.whole
    for passage in view.words:
        yield from (Exchange("" if view.is_body else view.label, *each) for each in _pairs(passage))
    for passage in view.markup:
        pairs = _pairs(_in_whole_words(passage, _GAP_IN_MARKUP))
        yield from (Exchange(locale.say(_IN_MARKUP), *each) for each in pairs)


def _pairs(passage: Passage) -> Iterator[tuple[str, str]]:
    """Each old wording with its new one. Two that only one word parts are one, as in "7 Mill Lane"."""
    old = new = between = ""
    for kind, text in [*passage, Piece("same", " . . ")]:
        if kind != "same":
            old, new = old + between + text * (kind == "removed"), new + between + text * (kind == "added")
            between = ""
        elif len((between + text).split()) < 2:
            between += text if old or new else ""
        elif old or new:
            while old and old[-1:] == new[-1:] and old[-1] in _PUNCTUATION:
                old, new = old[:-1], new[:-1]
            while old and old[:1] == new[:1] and old[0] in _PUNCTUATION:
                old, new = old[1:], new[1:]
            yield old, new
            old = new = between = ""


def _origin(address: str) -> str:
    found = re.match(rf"{_ORIGIN}(?=/|$)", address)
    return found[0] if found else ""
