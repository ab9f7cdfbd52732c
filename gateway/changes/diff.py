"""What differs between two values of a field, put so that a person can judge it. `None` means absent."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import Any, Literal, NamedTuple

from gateway.changes import layout_diff
from gateway.content.value_types import identical
from gateway.markup import reading
from gateway.markup.alignment import differences
from gateway.markup.forms import Form
from gateway.markup.unseen import Sort, things

_WORD = re.compile(r"\w{1,200}\s{0,200}|\s{1,200}|.\s{0,200}", re.DOTALL)
_SENTENCE_END = re.compile(r"[.!?。]\s+|\n")
_CONTEXT = 160
_SHORT_CONTEXT = 40


class Piece(NamedTuple):
    kind: Literal["same", "removed", "added"]
    text: str


Passage = list[Piece]


class Passages(NamedTuple):
    """All of it is text, never HTML to render. What was removed or added is never shortened."""

    words: list[Passage]
    markup: list[Passage]


class Unseen(NamedTuple):
    """`detail` is the address of a link or image, or else the markup. `words` are linked or hidden by it."""

    change: Literal["removed", "added"]
    sort: Sort
    detail: str
    words: str


class Difference(NamedTuple):
    """All that people are shown of two values. It stands in for long texts, which are not kept."""

    words: list[Passage]
    markup: list[Passage]
    unseen: list[Unseen]
    parts: list[layout_diff.Part]

    @classmethod
    def between(cls, before: Any, after: Any, form: Form) -> "Difference":
        return cls(
            *passages(before, after, form),
            unseen(before, after, form),
            layout_diff.between(before, after, form),
        )

    @classmethod
    def from_stored(cls, stored: list[Any]) -> "Difference":
        words, markup = ([[Piece(*piece) for piece in each] for each in some] for some in stored[:2])
        # The records of earlier releases have no parts.
        parts = [layout_diff.Part(*each) for some in stored[3:] for each in some]
        return cls(words, markup, [Unseen(*each) for each in stored[2]], parts)


def passages(before: Any, after: Any, form: Form) -> Passages:
    """For values that differ, at least one of the two lists has an entry."""
    if identical(before, after):
        return Passages([], [])
    old, new = _as_text(before), _as_text(after)
    words = list(_by_line(reading.lines(old, form), reading.lines(new, form)))
    rest = reading.json_markup if form is Form.JSON else reading.markup
    markup = [] if form is Form.PLAIN else list(_by_line(list(rest(old)), list(rest(new))))
    if words or markup:
        return Passages(words, markup)
    # Only the spelling, the spacing, the type or the place of a tag differs.
    if old == new:
        old, new = (json.dumps(value, ensure_ascii=False) for value in (before, after))
    return Passages([], list(_by_word(old, new)))


def summary(before: Any, after: Any, form: Form, limit: int = 600) -> str:
    """As in `Open [-Monday-]{+Tuesday+} to Friday.`, and at most `limit` characters."""
    return summary_of(passages(before, after, form), limit)


def summary_of(found: Passages | Difference, limit: int) -> str:
    labelled = [("", each) for each in found.words] + [("markup: ", each) for each in found.markup]
    room = max(limit - 20, 1)
    shown: list[str] = []
    for label, passage in labelled:
        line = label + _short(passage, max(room // 3, 20))
        if shown and len(line) > room:
            break
        shown.append(_cut(line, room))
        room -= len(line) + 1
    if left := len(labelled) - len(shown):
        shown.append(f"… and {left} more")
    return _cut("\n".join(shown), limit)


def unseen(before: Any, after: Any, form: Form) -> list[Unseen]:
    """The changed links, images, scripts and other things that the words alone do not show."""
    if identical(before, after):
        return []
    old, new = (
        Counter(thing for _, leaf in _leaves(value) if isinstance(leaf, str) for thing in things(leaf, form))
        for value in (before, after)
    )
    return [Unseen("removed", *thing) for thing in old - new] + [
        Unseen("added", *thing) for thing in new - old
    ]


def _as_text(value: Any) -> str:
    if value is None:
        return ""
    return "\n".join(
        (f"{path}: " if path else "") + (leaf if isinstance(leaf, str) else json.dumps(leaf))
        for path, leaf in _leaves(value)
    )


def _leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Entries of a list are not numbered, so that one more entry does not change all that follow."""
    if isinstance(value, dict) and value:
        for key, inner in value.items():
            yield from _leaves(inner, f"{path}.{key}" if path else str(key))
    elif isinstance(value, list | tuple) and value:
        for inner in value:
            yield from _leaves(inner, path)
    else:
        yield path, value


def _by_line(old: list[str], new: list[str]) -> Iterator[Passage]:
    for removed, added in differences(old, new):
        ours, theirs = old[removed], new[added]
        pairs = (
            zip(ours, theirs, strict=True)
            if len(ours) == len(theirs)
            else [("\n".join(ours), "\n".join(theirs))]
        )
        for first, second in pairs:
            yield from _by_word(first, second)


def _by_word(before: str, after: str) -> Iterator[Passage]:
    if not before or not after:
        yield [Piece("removed", before) if before else Piece("added", after)]
        return
    old, new = ([match[0] for match in _WORD.finditer(text)] for text in (before, after))
    passage: Passage = []
    position = 0
    for removed, added in differences(old, new):
        between = "".join(old[position : removed.start])
        if passage and len(between) > _CONTEXT:
            yield _tidy([*passage, Piece("same", _sentence_after(between))])
            passage = []
        passage.append(Piece("same", between if passage else _sentence_before(between)))
        passage += _exchange("".join(old[removed]), "".join(new[added]))
        position = removed.stop
    if passage:
        yield _tidy(
            [*passage, Piece("same", _sentence_after("".join(old[position : position + _CONTEXT + 1])))]
        )


def _exchange(removed: str, added: str) -> Passage:
    space = " " if removed.endswith(" ") and added.endswith(" ") else ""
    return [
        Piece("removed", removed.removesuffix(space)),
        Piece("added", added.removesuffix(space)),
        Piece("same", space),
    ]


def _tidy(passage: Passage) -> Passage:
    groups = groupby((piece for piece in passage if piece.text), lambda piece: piece.kind)
    return [Piece(kind, "".join(piece.text for piece in pieces)) for kind, pieces in groups]


def _sentence_before(text: str) -> str:
    near = text[-_CONTEXT:]
    starts = [match.end() for match in _SENTENCE_END.finditer(near) if match.end() < len(near) - 20]
    return near[starts[-1] :] if starts else near if near == text else f"…{near}"


def _sentence_after(text: str) -> str:
    end = _SENTENCE_END.search(text, 0, _CONTEXT)
    return text[: end.end()].rstrip() if end else _cut(text, _CONTEXT)


def _short(passage: Passage, longest: int) -> str:
    parts = []
    for index, (kind, text) in enumerate(passage[:100]):
        if kind != "same":
            parts.append(("[-{}-]" if kind == "removed" else "{{+{}+}}").format(_cut(text, longest)))
        elif index == 0:
            parts.append(_cut(text[::-1], _SHORT_CONTEXT)[::-1])
        else:
            parts.append(_cut(text, _SHORT_CONTEXT if index == len(passage) - 1 else _CONTEXT))
    return "".join(parts).replace("\n", " ¶ ")


def _cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
