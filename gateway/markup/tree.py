"""A page as a tree that can be listed and rearranged, whether it is made of blocks or of a builder's elements."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from gateway.common.errors import invalid
from gateway.common.jsonio import Json, as_dict, as_list
from gateway.markup.block_tree import Block, positions
from gateway.markup.markdown import Markdown

ACTIONS = ("add", "markdown", "pattern", "copy", "move", "remove", "set")
PLACES = ("before", "after", "into")
_MOST_PICTURES = 5
_MOST_COPIED = 4_000_000  # Characters in one call. Each step could copy a whole page.
_DEEPEST = 200
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")


class Place(NamedTuple):
    side: str  # One of PLACES.
    anchor: Block

    @property
    def parent(self) -> Block:
        return self.anchor if self.side == "into" else self.anchor.parent or self.anchor


class Tree(ABC):
    """`argument` names the step that an error is about."""

    root: Block

    def __init__(self, stored: str) -> None:
        self.stored = stored

    @abstractmethod
    def text_of(self, block: Block) -> str:
        """As it is stored, with all that it holds."""

    @abstractmethod
    def words_of(self, block: Block) -> list[str]:
        """Its own lines, without those of the blocks inside it."""

    @abstractmethod
    def pictures_of(self, block: Block) -> list[str]:
        """Its own, each with its id and its address."""

    @abstractmethod
    def settings_of(self, block: Block) -> Json: ...

    @abstractmethod
    def identity_of(self, block: Block) -> str:
        """What stays the same when it is moved or gets other settings."""

    @abstractmethod
    def written(self, text: str, argument: str) -> list[Block]:
        """From what a caller has written in the stored form."""

    @abstractmethod
    def from_markdown(self, markdown: Markdown, argument: str) -> list[Block]: ...

    @abstractmethod
    def copied(self, block: Block, is_own: bool) -> Block:
        """`block` is from another tree of this class. `is_own` says that it is of the same item."""

    @abstractmethod
    def set(self, block: Block, settings: Json, argument: str) -> None: ...

    @abstractmethod
    def take_out(self, block: Block, argument: str) -> None: ...

    @abstractmethod
    def fitted(self, blocks: list[Block], place: Place, argument: str) -> tuple[list[Block], Place]:
        """For a builder that keeps its blocks inside wrappers."""

    @abstractmethod
    def put(self, block: Block, place: Place, argument: str) -> None: ...

    def begin(self, steps: Sequence[Mapping[str, Any]]) -> None:  # noqa: B027
        """Before the first step."""

    def finish(self) -> str:
        """The whole page after the last step."""
        return self.text_of(self.root)

    def outline(self) -> list[str]:
        """A line for each block: its position, its name, its first words and its pictures."""
        lines = []
        for position, block in positions(self.root):
            words = " ".join(" ".join(self.words_of(block))[:200].split())
            pictures = "".join(f" [{each[:300]}]" for each in self.pictures_of(block)[:_MOST_PICTURES])
            lines.append(f"{position} {block.name[:60]}" + (f": {words[:60]}" if words else "") + pictures)
        return lines

    def at(self, position: str, argument: str) -> Block:
        return _known(dict(positions(self.root)), position, argument)

    def rearranged(self, steps: Sequence[Mapping[str, Any]]) -> str:
        """Every position means the page as it was before the first step.

        `markdown` is parsed already, and `pattern` and `from` are trees.
        """
        known, untouched, count = dict(positions(self.root)), None, 0
        last_after: dict[Block, Block] = {}

        def find(key: str) -> Block:
            block = _known(known, step[key], f"{name}.{key}")
            if self.root not in block.ancestry():
                raise invalid(
                    f"{name}.{key}", "is a block that is being moved or removed, or lies inside one"
                )
            return block

        self.begin(steps)
        for index, step in enumerate(steps):
            name = f"blocks.{index}"
            action, side = check_step(step, name)
            if action == "set":
                self.set(find(action), step["settings"], f"{name}.settings")
                continue
            if action in ("move", "remove"):
                self.take_out(block := find(action), name)
                blocks = [block] if action == "move" else []
            elif action in ("copy", "pattern"):
                untouched = untouched or type(self)(self.stored)
                blocks = self._copies(step, untouched, f"{name}.{action}")
                if (count := count + sum(len(self.text_of(each)) for each in blocks)) > _MOST_COPIED:
                    raise invalid(name, f"would copy more than {_MOST_COPIED:,} characters in one call")
            elif action == "add":
                blocks = self.written(step[action], f"{name}.add")
            else:
                blocks = self.from_markdown(step[action], f"{name}.markdown")
            if step.get("settings"):
                self.set(blocks[0], step["settings"], f"{name}.settings")
            if blocks:
                place = Place(side, find(side)) if side else Place("into", self.root)
                self._put_all(*self.fitted(blocks, place, name), last_after, name)
        return self.finish()

    def _copies(self, step: Mapping[str, Any], untouched: "Tree", argument: str) -> list[Block]:
        source: Tree = step.get("pattern") or step.get("from") or untouched
        if type(source) is not type(self):
            raise invalid(
                argument,
                "is built in another way than this item, and blocks do not mix with a page builder's elements",
                "Copy from an item that is built alike, or begin with `copy_of` in lit-content-create.",
            )
        originals = source.root.children if "pattern" in step else [source.at(step["copy"], argument)]
        if not originals:
            raise invalid(argument, "is empty")
        return [self.copied(each, source.stored == self.stored) for each in originals]

    def _put_all(
        self, blocks: list[Block], place: Place, last_after: dict[Block, Block], argument: str
    ) -> None:
        """Several blocks after the same one keep the order in which they were given."""
        for block in blocks:
            earlier = last_after.get(place.anchor) if place.side == "after" else None
            is_beside = earlier and earlier.parent is place.anchor.parent
            self.put(block, Place("after", earlier) if earlier and is_beside else place, argument)
            if place.side == "after":
                last_after[place.anchor] = block


def check_step(step: Mapping[str, Any], argument: str) -> tuple[str, str | None]:
    """Its action, and the side of its place if it has one."""
    actions, sides = ([key for key in keys if key in step] for keys in (ACTIONS, PLACES))
    if len(actions) != 1 or len(sides) > (actions[0] not in ("remove", "set")):
        raise invalid(
            argument,
            f"needs one of {', '.join(ACTIONS)}; all but remove and set may have one of before, after and into",
        )
    action, has_settings = actions[0], bool(step.get("settings"))
    if "from" in step and action != "copy":
        raise invalid(f"{argument}.from", "goes only with copy")
    if has_settings != (action == "set") and action not in ("copy", "move"):
        raise invalid(f"{argument}.settings", "is needed with set, and goes only with set, copy and move")
    check_depth(step.get("settings"), f"{argument}.settings")
    return action, sides[0] if sides else None


def check_depth(given: Any, argument: str) -> None:
    level = [given]
    for _ in range(_DEEPEST):
        inside = (each.values() if isinstance(each, dict) else as_list(each) for each in level)
        if not (level := [each for some in inside for each in some]):
            return
    raise invalid(argument, "is nested too deeply")


def merged(settings: Json, given: Json) -> Json:
    """As a JSON merge patch (RFC 7396): objects are merged, and null removes a setting."""
    result = dict(settings)
    for key, value in given.items():
        result[key] = merged(as_dict(result.get(key)), value) if isinstance(value, dict) else value
        if value is None or result[key] == {}:
            del result[key]
    return result


def leaves(value: Any, path: tuple[str, ...] = ()) -> dict[tuple[str, ...], Any]:
    """Each setting by its path. A list is one value."""
    if not isinstance(value, dict) or len(path) > _DEEPEST:
        return {path: value}
    return {inner: leaf for key, each in value.items() for inner, leaf in leaves(each, (*path, key)).items()}


def with_hyphens(name: str) -> str:
    return _WORD_START.sub("-", name).lower()


def _known(known: Mapping[str, Block], position: str, argument: str) -> Block:
    if position not in known:
        raise invalid(argument, "is no block's position", "lit-content-get with `outline` lists them.")
    return known[position]
