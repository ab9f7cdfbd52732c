"""A change's items in short, for lists and reports. Whatever is left out is counted."""

import re
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, replace

from gateway.changes.change import ABILITY, Edit
from gateway.changes.diff import Passage, Piece, Unseen
from gateway.changes.seen import Seen, SeenField
from gateway.common.jsonio import as_text
from gateway.markup.forms import Form
from gateway.web.change_view import FieldView, items_of

_LONGEST_PIECE = 300
_MOST_PIECES = 40
_BLOCK_START = re.compile(r"(?=<!-- wp:)")


@dataclass
class BriefField:
    name: str
    label: str
    of: str
    choices: Mapping[str, str]
    words: list[Passage]
    unseen: list[Unseen]
    left_out: int
    is_markup_only: bool


@dataclass
class BriefItem:
    edit: Edit
    link: str
    file: str
    fields: list[BriefField]


def briefs(seen: Seen, most: int) -> list[BriefItem]:
    """`most` passages per field. An ability's input is left out: it may hold anything. Run it in a thread."""
    items = [
        replace(item, fields=[_narrowed(each) for each in item.fields], published=[]) for item in seen.items
    ]
    return [
        BriefItem(
            item.edit,
            item.link,
            as_text(item.upload.get("name")),
            [_field(each, most) for each in item.fields if item.edit.type != ABILITY],
        )
        for item in items_of(replace(seen, items=items), seen.change.site_url)
    ]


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


def _field(field: FieldView, most: int) -> BriefField:
    unseen = [each._replace(detail=_cut(each.detail)) for each in field.unseen[:most]]
    return BriefField(
        field.name,
        field.label,
        field.of,
        field.choices,
        [_shortened(passage) for passage in field.words[:most]],
        unseen,
        len(field.words[most:]) + len(field.unseen[most:]),
        is_markup_only=not field.words and not unseen,
    )


def _shortened(passage: Passage) -> Passage:
    pieces = [Piece(kind, _cut(text)) for kind, text in passage[:_MOST_PIECES]]
    return [*pieces, Piece("same", " …")] if len(passage) > _MOST_PIECES else pieces


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_PIECE else text[: _LONGEST_PIECE - 1] + "…"
