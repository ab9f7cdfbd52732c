"""A change's items in short, for lists and reports. Whatever is left out is counted."""

from dataclasses import dataclass

from gateway.changes.change import ABILITY, Edit
from gateway.changes.diff import Passage, Piece, Unseen
from gateway.changes.history import Seen
from gateway.common.jsonio import as_text
from gateway.web.change_view import FieldView, items_of

_LONGEST_PIECE = 300
_MOST_PIECES = 40


@dataclass
class BriefField:
    name: str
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
    return [
        BriefItem(
            item.edit,
            item.link,
            as_text(item.upload.get("name")),
            [_field(each, most) for each in item.fields if item.edit.type != ABILITY],
        )
        for item in items_of(seen, seen.change.site_url)
    ]


def _field(field: FieldView, most: int) -> BriefField:
    unseen = [each._replace(detail=_cut(each.detail)) for each in field.unseen[:most]]
    return BriefField(
        field.name,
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
