"""A change's warnings, with those on what a search left out as one line."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from babel.lists import format_list

from gateway.web import labels

# Read from the English sentence, since old records hold nothing else.
_NOT_SEARCHED = re.compile(r"Not searched: (.+?)\. ")


class Notes(NamedTuple):
    warnings: list[str]
    not_searched: str  # The types, by their labels.


def notes_of(warnings: Sequence[str], language: str) -> Notes:
    gaps = [found[1] for each in warnings if (found := _NOT_SEARCHED.match(each))]
    names = dict.fromkeys(labels.of_type(name, language) for each in gaps for name in each.split(", "))
    return Notes(
        [each for each in warnings if not _NOT_SEARCHED.match(each)],
        format_list(list(names), locale=language),
    )
