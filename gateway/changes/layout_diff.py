"""What became of a page's blocks or a builder's elements, which its changed words alone do not tell."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from gateway.common.errors import GatewayError
from gateway.common.jsonio import Json
from gateway.markup import structure
from gateway.markup.alignment import differences
from gateway.markup.block_tree import CLASSIC, Block, positions
from gateway.markup.content_tree import tree_of
from gateway.markup.forms import Form
from gateway.markup.tree import Tree, leaves
from gateway.markup.values import Role, usual_role

_LONGEST = 60
_FARTHEST = 50
_LENGTHS = ("size", "top", "right", "bottom", "left")
# The picture itself is shown, and the others only repeat or switch on what another setting says.
_UNTOLD = re.compile(
    r"id|mediaId|alt|source|\$\$type|children|structure|_inline_size|metadata|__globals__|\w*(background|typography)_\1"
)


class Part(NamedTuple):
    change: Literal["added", "removed", "moved", "set"]
    name: str
    words: str  # Its first ones, by which people know it.
    after: str = ""  # The first words of what it now follows.
    setting: str = ""
    old: str = ""
    new: str = ""


def between(before: Any, after: Any, form: Form) -> list[Part]:
    if form is Form.PLAIN or not all(each and isinstance(each, str) for each in (before, after)):
        return []
    if form is Form.HTML and _has_only_other_text(before, after):
        return []
    try:
        old, new = tree_of(before, form), tree_of(after, form)
    except GatewayError:
        return []
    return list(_Pairing(old, new).parts()) if old and new else []


def _has_only_other_text(before: str, after: str) -> bool:
    """Most edits change only text, and then no tree is needed."""
    old, new = (
        [
            text[each.start : each.end]
            for each in (*structure.block_delimiters(text), *structure.module_delimiters(text))
        ]
        for text in (before, after)
    )
    return old == new and (not old or len(before) != len(after) or Counter(before) != Counter(after))


class _Pairing:
    """Each block of the new page with the one that it was."""

    def __init__(self, old: Tree, new: Tree) -> None:
        self._old, self._new = old, new
        self._was: dict[Block, Block] = {new.root: old.root}
        ours, theirs = ([block for _, block in positions(each.root)] for each in (old, new))
        self._ours, self._theirs = ours, {block: at for at, block in enumerate(theirs)}
        self._in_order = theirs
        keys = dict(zip(ours, map(old.identity_of, ours), strict=True))
        keys |= zip(theirs, map(new.identity_of, theirs), strict=True)
        found = differences([keys[each] for each in ours], [keys[each] for each in theirs])
        stretches = [(ours[removed], theirs[added]) for removed, added in found]
        gone, come = ([block for each in stretches for block in each[side]] for side in (0, 1))
        differing = {*gone, *come}
        self._was |= zip(
            *([each for each in side if each not in differing] for side in (theirs, ours)), strict=True
        )
        self._kept = set(self._was.values())
        self._pair(gone, come, keys)
        for removed, added in stretches:  # What has other words in the same place was edited.
            self._pair(removed, added, {each: each.name for each in (*removed, *added)})

    def parts(self) -> Iterator[Part]:
        in_place = {each for parent in self._was for each in self._in_place(parent)}
        for block in self._ours:
            if block not in self._kept and block.parent in self._kept and block.name != CLASSIC:
                yield Part("removed", block.name[:_LONGEST], _words(self._old, block))
        for block in (each for each in self._theirs if each.name != CLASSIC):
            was, parent_was = self._was.get(block), self._was.get(block.parent or block)
            if block not in in_place and (was or parent_was):
                known = block.name[:_LONGEST], _words(self._new, block)
                yield Part("moved" if was else "added", *known, self._words_before(block))
            if was:
                yield from self._settings(was, block)

    def _pair(self, old: list[Block], new: list[Block], keys: dict[Block, str]) -> None:
        free = defaultdict[str, deque[Block]](deque)
        for block in (each for each in old if each not in self._kept):
            free[keys[block]].append(block)
        pairs = {
            each: free[keys[each]].popleft() for each in new if each not in self._was and free[keys[each]]
        }
        self._was |= pairs
        self._kept.update(pairs.values())

    def _in_place(self, parent: Block) -> Iterator[Block]:
        """The most of its blocks that are still in their old order. The others were moved."""
        places = {block: at for at, block in enumerate(self._was[parent].children)}
        ends: list[Block] = []  # Of the runs of each length, the one that ends earliest.
        previous: dict[Block, Block | None] = {}
        for block in (each for each in parent.children if self._was.get(each) in places):
            at = bisect_left(ends, places[self._was[block]], key=lambda each: places[self._was[each]])
            previous[block], ends[at : at + 1] = ends[at - 1] if at else None, [block]
        last = ends[-1] if ends else None
        while last:
            yield last
            last = previous[last]

    def _settings(self, was: Block, block: Block) -> Iterator[Part]:
        old, new = _leaves(self._old.settings_of(was)), _leaves(self._new.settings_of(block))
        for path in dict.fromkeys([*old, *new]):
            values = [_as_text(side.get(path)) for side in (old, new)]
            keys = [key for key in path if key != "value"]
            if values[0] == values[1] or any(map(_UNTOLD.fullmatch, keys)):
                continue
            if all(usual_role(keys or [""], each) is Role.OTHER for each in values if each):
                name = " ".join(key for key in keys if key != "style")[:_LONGEST]
                yield Part("set", block.name[:_LONGEST], _words(self._new, block), "", name, *values)

    def _words_before(self, block: Block) -> str:
        earlier = reversed(self._in_order[max(self._theirs[block] - _FARTHEST, 0) : self._theirs[block]])
        return next((_cut(words[0]) for each in earlier if (words := _own_words(self._new, each))), "")


def _words(tree: Tree, block: Block) -> str:
    inside = (each for _, each in positions(block))
    lines = _own_words(tree, block) or next(filter(None, (_own_words(tree, each) for each in inside)), [""])
    return _cut(lines[0])


def _own_words(tree: Tree, block: Block) -> list[str]:
    """Nobody knows a section by the alt text of its background."""
    return [] if block.children and tree.pictures_of(block) else tree.words_of(block)


def _leaves(settings: Json) -> dict[tuple[str, ...], Any]:
    """A builder keeps a length, or one for each side, apart from its unit."""

    def whole(value: Any) -> Any:
        if not isinstance(value, dict) or "unit" not in value:
            return value
        return " ".join(
            f"{value[key]}{value['unit']}" for key in _LENGTHS if value.get(key) not in (None, "")
        )

    return leaves({key: whole(value) for key, value in settings.items()})


def _as_text(value: Any) -> str:
    """The entries of a list show as words, links and pictures."""
    return "" if value is None or isinstance(value, list) else _cut(str(value))


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "…"
