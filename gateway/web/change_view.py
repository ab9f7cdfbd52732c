"""A change's items, prepared for the macros in templates/changes.html. Everything in them is text."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from gateway.changes import diff
from gateway.changes.change import Edit
from gateway.changes.diff import Passage, Piece, Unseen
from gateway.changes.seen import Seen, SeenEdit, SeenField
from gateway.common.jsonio import as_dict, as_text, dig
from gateway.markup.forms import Form
from gateway.web.menu_view import MenuView, menu_view

_FIRST = ("status", "title", "content", "featured_media")
_MENUS = ("nav_menu", "wp_navigation")
_GAP = re.compile(r"(\S*+)(\s(?:.*\s)?)(\S*)", re.DOTALL)  # The rest of a word, whole ones, a word's start.
_ORIGIN = r"https?://[A-Za-z0-9.-]+(?::[0-9]+)?"
_PICTURE = re.compile(rf"({_ORIGIN})/[^?#\\\s]+\.(?:jpe?g|png|gif|webp|avif)", re.IGNORECASE)


class Picture(NamedTuple):
    change: str  # removed or added
    address: str


@dataclass
class FieldView:
    name: str
    label: str
    of: str
    choices: Mapping[str, str]
    words: list[Passage]
    markup: list[Passage]
    unseen: list[Unseen]
    pictures: list[Picture]
    menu: MenuView | None = None


@dataclass
class ItemView:
    edit: Edit
    link: str
    is_hidden: bool
    fields: list[FieldView]
    published: list[FieldView]
    upload: dict[str, Any] = field(default_factory=dict)


def items_of(seen: Seen, site_url: str) -> list[ItemView]:
    """Slow for a large change, so run it in a thread."""
    return [_item(each, site_url) for each in seen.items]


def picture_sources(items: list[ItemView]) -> str:
    """For the page's CSP."""
    fields = (each for item in items for each in (*item.fields, *item.published))
    origins = {_origin(picture.address) for each in fields for picture in each.pictures}
    return " ".join(["'self'", *sorted(origins)[:20]])


def _item(item: SeenEdit, site_url: str) -> ItemView:
    upload = next((each for each in item.fields if each.type == "file"), None)
    return ItemView(
        item.edit,
        item.edit.link if _origin(item.edit.link) else "",
        item.is_hidden,
        [_field(each, item.edit.type, site_url) for each in _in_order(item.fields) if each is not upload],
        [_field(each, item.edit.type, site_url) for each in _in_order(item.published)],
        as_dict(upload.after) if upload else {},
    )


def _in_order(fields: list[SeenField]) -> list[SeenField]:
    filled = [each for each in fields if each.before is not None or each.after not in (None, "", [], {})]
    return sorted(filled, key=lambda each: _FIRST.index(each.name) if each.name in _FIRST else len(_FIRST))


def _passages(before: Any, after: Any, form: Form) -> tuple[list[Passage], list[Passage]]:
    words, markup = diff.passages(before, after, form)
    return [_in_whole_words(each) for each in words], markup


def _in_whole_words(passage: Passage) -> Passage:
    """A price or a time is easier to compare whole than by the digits that differ."""
    whole: Passage = []
    old = new = ""
    for kind, text in [*passage, Piece("same", " ")]:
        if kind != "same" or not (gap := _GAP.fullmatch(text)):
            old, new = old + text * (kind != "added"), new + text * (kind != "removed")
            continue
        old, new = old + gap[1], new + gap[1]
        whole += [Piece("same", old)] if old == new else [Piece("removed", old), Piece("added", new)]
        whole.append(Piece("same", gap[2]))
        old = new = gap[3]
    return [piece for piece in whole[:-1] if piece.text]


def _field(one: SeenField, item_type: str, site_url: str) -> FieldView:
    before, after = one.before, one.after
    if one.type == "picture":
        before, after = (as_text(dig(each, "image")) or each or None for each in (before, after))
        # The site itself named these addresses, which may be those of its CDN.
        pair = [Picture("removed", str(before)), Picture("added", str(after))]
        pictures = [each for each in pair if _PICTURE.fullmatch(each.address.partition("?")[0])]
        return FieldView(
            one.name, one.label, one.of, one.choices, *_passages(before, after, Form.PLAIN), [], pictures
        )
    unseen = diff.unseen(before, after, one.form)
    # Loading an address of the model's choice would carry data away, or act in the reviewer's name.
    pictures = [
        Picture(each.change, each.detail)
        for each in unseen
        if each.sort == "image"
        and _PICTURE.fullmatch(each.detail)
        and _origin(each.detail) == _origin(site_url)
    ]
    view = FieldView(
        one.name, one.label, one.of, one.choices, *_passages(before, after, one.form), unseen, pictures
    )
    if item_type in _MENUS and one.name == "content":
        view.menu = menu_view(before or "", after or "", view.words, unseen)
    return view


def _origin(address: str) -> str:
    found = re.match(rf"{_ORIGIN}(?=/|$)", address)
    return found[0] if found else ""
