"""The words that an edit adds or removes, by which a search of the history finds it."""

from collections import Counter
from itertools import chain, zip_longest
from typing import Any

from gateway.changes.change import Values
from gateway.common.text import printable
from gateway.markup import reading

_MOST_READ = 10_000
_LONGEST = 250  # It stands in an index, whose rows PostgreSQL limits.


def wording_of(values: Values) -> str:
    """Case-folded, with new and old words in turn, so that a cut keeps some of both."""
    passages = [passage for each in values.differences.values() for passage in each.words]
    old, new = (
        ["".join(text for kind, text in passage if kind != other) for passage in passages]
        for other in ("added", "removed")
    )
    before, after = values.before | values.shown_before, values.after | values.shown_after
    for key in (key for key in values.after if key not in values.differences):
        form = values.form_of(key)
        was, now = _stored_lines(before.get(key)), _stored_lines(after[key])
        # Parsing is most of the work, so the lines that both sides have are left out first.
        old += reading.lines("\n".join((was - now).elements())[:_MOST_READ], form)
        new += reading.lines("\n".join((now - was).elements())[:_MOST_READ], form)
    was, now = (Counter(" ".join(each).casefold().split()) for each in (old, new))
    in_turn = chain.from_iterable(zip_longest(now - was, was - now, fillvalue=""))
    return printable(" ".join(filter(None, in_turn)), _LONGEST)


def _stored_lines(value: Any) -> Counter[str]:
    return Counter(str(value).split("\n") if isinstance(value, str | int | float) else ())
