"""A change's warnings, with those on what a search left out as one line."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from babel.lists import format_list

from gateway.common.messages import Message
from gateway.web import labels

# Read from the English sentence, since old records hold nothing else.
_NOT_SEARCHED = re.compile(r"Not searched: (.+?)\. ")
_MOST_ALIKE = 2


class Notes(NamedTuple):
    warnings: list[str]
    repeated: list[str]  # Those that say of further items what `warnings` say of two.
    not_searched: str  # The types, by their labels.


def notes_of(warnings: Sequence[str], language: str) -> Notes:
    gaps = [found[1] for each in warnings if (found := _NOT_SEARCHED.match(each))]
    names = dict.fromkeys(labels.of_type(name, language) for each in gaps for name in each.split(", "))
    notes, counts = Notes([], [], format_list(list(names), locale=language)), Counter[object]()
    for warning in (each for each in warnings if not _NOT_SEARCHED.match(each)):
        counts[sort := _sort_of(warning)] += 1
        (notes.repeated if counts[sort] > _MOST_ALIKE else notes.warnings).append(warning)
    return notes


def _sort_of(warning: str) -> object:
    """Its sentence with those inside it, and without their names and numbers."""
    if not isinstance(warning, Message):
        return warning
    return warning.template, *(
        _sort_of(each) for each in warning.values.values() if isinstance(each, Message)
    )
