"""A table's cells, named as in TablePress's own editor: B3 is the second column's third row."""

import html
import re
from collections.abc import Iterator

from gateway.sdk import Field, Json, JsonPosts, Markup, _, as_dict, as_text, paths

_TAG = re.compile(r"<[^<>]*>")
_LONGEST_HEADING = 30


class Tables(JsonPosts):
    name = "tablepress_table"
    label = _("Table")
    shortcode = "[table id={} /]"
    named_by = "[table id={}"
    fields = (*JsonPosts.fields, Field("excerpt", Markup(), _("Description"), place=(), closed=("excerpt",)))

    def fields_in(self, content: Json) -> Iterator[Field]:
        top = as_dict(content.get("0"))
        for path, text in paths.leaves(content):
            if len(path) == 2 and all(map(str.isdecimal, path)):
                row, column = path
                name = f"{_letters(int(column))}{int(row) + 1}"
                headings = [content[row].get("0")] * (column != "0") + [top.get(column)] * (row != "0")
                words = " / ".join(filter(None, map(_as_words, headings)))
                # A replace must not reach into a formula.
                value_type = paths.Setting() if as_text(text).startswith("=") else Markup()
                where = f"{name} ({words})" if words else name
                yield paths.field_at((name,), ("content", *path), value_type, _("Cell"), of=where)


def _letters(column: int) -> str:
    return (_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def _as_words(cell: object) -> str:
    return " ".join(html.unescape(_TAG.sub("", as_text(cell)[:500])).split())[:_LONGEST_HEADING]
