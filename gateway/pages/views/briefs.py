"""A change's items in short, for lists and reports. Whatever is left out is counted."""

import re
from collections import deque
from dataclasses import replace

from gateway.changes.change import ABILITY
from gateway.changes.diff import Passage, Piece
from gateway.changes.seen import Seen, SeenEdit, SeenField
from gateway.markup.forms import Form
from gateway.pages.views.items import FieldView, ItemView, items_of
from gateway.pages.views.menus import MENUS

_LONGEST_PIECE = 300
_MOST_PIECES = 40
_BLOCK_START = re.compile(r"(?=<!-- wp:)")


def briefs(seen: Seen, most: int, language: str) -> list[ItemView]:
    """`most` passages per field. Run it in a thread."""
    narrowed = [replace(item, fields=_fields(item), published=[]) for item in seen.items]
    items = items_of(replace(seen, items=narrowed), seen.change.site_url, language)
    for item in items:
        item.fields = [_brief(each, most) for each in item.fields]
        if any(len(each.old) + len(each.new) > _LONGEST_PIECE for each in item.exchanges):
            item.exchanges = []
    return items


def _fields(item: SeenEdit) -> list[SeenField]:
    if item.edit.type == ABILITY:  # Its input may hold anything.
        return []
    return item.fields if item.edit.type in MENUS else [_narrowed(each) for each in item.fields]


def _narrowed(field: SeenField) -> SeenField:
    """Without the blocks that begin and end both sides alike, since parsing a whole page is most of the work."""
    if field.form is not Form.HTML or not isinstance(field.before, str) or not isinstance(field.after, str):
        return field
    before, after = deque(_BLOCK_START.split(field.before)), deque(_BLOCK_START.split(field.after))
    while len(before) > 1 and len(after) > 1 and before[0] == after[0]:
        del before[0], after[0]
    while len(before) > 1 and len(after) > 1 and before[-1] == after[-1]:
        del before[-1], after[-1]
    return field._replace(before="".join(before), after="".join(after))


def _brief(field: FieldView, most: int) -> FieldView:
    words, unseen = (field.menu.words, field.menu.unseen) if field.menu else (field.words, field.unseen)
    sentences = field.menu.sentences if field.menu else []
    words = [*([Piece("same", each)] for each in sentences), *words]
    return FieldView(
        field.label,
        field.whole and field.whole._replace(old=_cut(field.whole.old), new=_cut(field.whole.new)),
        [_shortened(passage) for passage in words[:most]],
        unseen=[each._replace(detail=_cut(each.detail), words=_cut(each.words)) for each in unseen[:most]],
        left_out=len(words[most:]) + len(unseen[most:]),
    )


def _shortened(passage: Passage) -> Passage:
    pieces = [Piece(kind, _cut(text)) for kind, text in passage[:_MOST_PIECES]]
    return [*pieces, Piece("same", " …")] if len(passage) > _MOST_PIECES else pieces


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_PIECE else text[: _LONGEST_PIECE - 1] + "…"
