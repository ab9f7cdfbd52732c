"""A page's sections, columns, containers and widgets as a tree."""

import copy
import hashlib
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from gateway.integrations.elementor import settings
from gateway.integrations.elementor.data import is_elements, objects
from gateway.sdk import Form, Json, as_dict, as_list, as_text, dig, invalid
from gateway.sdk.markup import (
    Block,
    Markdown,
    Place,
    Tree,
    as_php_writes,
    is_id,
    is_picture,
    lines,
    parsed,
    positions,
)

_WIDGET, _SECTION, _COLUMN = "widget", "section", "column"
_CONTAINERS = ("container", "e-flexbox", "e-div-block", "e-grid")
# Only these can gain or lose elements. Others, such as tabs, have one for each entry in their settings.
_HOLDERS = ("", _SECTION, _COLUMN, *_CONTAINERS, "e-tab-content", "e-form")
_ANCHORS = ("_element_id", "_cssid")
_MOST_COLUMNS = 10
_MAX_DEPTH = 50
_ELSEWHERE = "Choose another place. lit-content-get with `outline` shows the nesting."


@dataclass(eq=False)
class Element(Block):
    data: Json = field(default_factory=dict)  # Its `elements` are stale: `parts` has them.


class ElementTree(Tree):
    def __init__(self, stored: str) -> None:
        super().__init__(stored)
        self.root = _element({"elements": parsed(stored)}, "content")
        self._taken = {as_text(_data(each).get("id")) for _, each in positions(self.root)}
        self._columns = {each: len(each.children) for _, each in positions(self.root)}
        self._wrapper = next((_type(each) for each in self.root.children), _CONTAINERS[0])
        self._seed, self._numbers = "", itertools.count()

    def text_of(self, block: Block) -> str:
        whole = _with_children(block)
        return as_php_writes(whole["elements"] if block is self.root else whole)

    def words_of(self, block: Block) -> list[str]:
        return lines(as_php_writes({"settings": self.settings_of(block)}), Form.JSON)

    def pictures_of(self, block: Block) -> list[str]:
        found = []
        for name, value in (self.settings_of(block) | {"styles": _data(block).get("styles")}).items():
            for each in objects(value):
                if "id" in each and is_picture(url := as_text(each.get("url"))):
                    found.append(f"{name} {each['id']} {url}" if is_id(each["id"]) else f"{name} {url}")
                elif each.get("$$type") == "image-attachment-id":
                    found.append(f"{name} {each.get('value')}")
        return found

    def settings_of(self, block: Block) -> Json:
        return as_dict(_data(block).get("settings"))

    def identity_of(self, block: Block) -> str:
        return f"{block.name} {_data(block).get('id')}"

    def begin(self, steps: Sequence[Mapping[str, Any]]) -> None:
        """Seeds the new ids, so that the same edit gives the same ids and another edit gives others."""
        for value in (self, *(each for step in steps for each in step.values())):
            text = value.stored if isinstance(value, Tree | Markdown) else str(value)
            self._seed = hashlib.sha256(f"{self._seed}{text}".encode(errors="replace")).hexdigest()

    def written(self, text: str, argument: str) -> list[Block]:
        given = parsed(text)
        entries = [given] if isinstance(given, dict) else as_list(given)
        if not entries:
            raise invalid(
                argument,
                "must be Elementor's JSON, since this page is built with it",
                'Use `markdown` or `copy`, or write {"widgetType": "heading", "settings": {"title": "Text"}}.',
            )
        return [self._new(each, argument) for each in entries]

    def from_markdown(self, markdown: Markdown, argument: str) -> list[Block]:
        widgets: list[tuple[str, Json]] = []
        for part in markdown.as_parts():
            if part.kind == "heading":
                widgets.append(("heading", {"title": part.html, "header_size": part.tag}))
            elif part.kind == "image":
                image: Json = {"image": {"url": part.url, "id": markdown.ids.get(part.url, "")}}
                image |= {"caption_source": "custom", "caption": part.html} if part.html else {}
                image |= {"link_to": "custom", "link": {"url": part.link}} if part.link else {}
                widgets.append(("image", image))
            elif widgets and widgets[-1][0] == "text-editor":
                widgets[-1][1]["editor"] += part.html
            else:
                widgets.append(("text-editor", {"editor": part.html}))
        return [self._new({"widgetType": name, "settings": own}, argument) for name, own in widgets]

    def copied(self, block: Block, is_own: bool) -> Block:
        element = _element(copy.deepcopy(_with_children(block)), "copy")
        for each in (element, *(inner for _, inner in positions(element))):
            self._renew(_data(each))
            # A copy on the same page loses its anchor, since links lead to the first element that has it.
            for key in _ANCHORS if is_own else ():
                self.settings_of(each).pop(key, None)
        return element

    def set(self, block: Block, given: Json, argument: str) -> None:
        is_typed = block.name.startswith("e-")
        _data(block)["settings"] = settings.changed(self.settings_of(block), given, is_typed, argument) or []

    def take_out(self, block: Block, argument: str) -> None:
        assert block.parent  # noqa: S101
        if _type(block.parent) not in _HOLDERS:
            problem = f"is a fixed part of {block.parent.name[:60]}"
            raise invalid(argument, problem, "Edit what is inside it, or use Elementor's editor.")
        block.parent.parts.remove(block)
        block.parent = None

    def fitted(self, blocks: list[Block], place: Place, argument: str) -> tuple[list[Block], Place]:
        """Widgets that would stand on the page itself get a wrapper, of the sort that the page has."""
        if place.parent is not self.root:
            return blocks, place
        result: list[Block] = []
        for are_widgets, grouped in itertools.groupby(blocks, lambda each: _type(each) == _WIDGET):
            some = list(grouped)
            result += [self._wrapped(some, argument)] if are_widgets else some
        return result, place

    def put(self, block: Block, place: Place, argument: str) -> None:
        parent = place.parent
        if not _fits(block, parent):
            where = parent.name[:60] or "the page itself"
            raise invalid(argument, f"{block.name[:60]} cannot stand directly in {where}", _ELSEWHERE)
        at = len(parent.parts) if place.side == "into" else parent.parts.index(place.anchor)
        parent.parts.insert(at + (place.side == "after"), block)
        block.parent = parent
        if _type(block) in (_SECTION, _CONTAINERS[0]):
            _data(block)["isInner"] = parent is not self.root

    def finish(self) -> str:
        if not self.root.children:
            raise invalid(
                "blocks", "would leave the page without any element", "Add the new ones in the same call."
            )
        for position, each in positions(self.root):
            if position.count(".") >= _MAX_DEPTH:
                raise invalid("blocks", f"would nest elements more than {_MAX_DEPTH} deep")
            if _type(each) == _SECTION and len(each.children) != self._columns.get(each, len(each.children)):
                _share_width(each)
        return super().finish()

    def _new(self, given: Any, argument: str, depth: int = 0) -> Block:
        kind = as_text(dig(given, "elType")) or _WIDGET
        if depth > _MAX_DEPTH or (kind == _WIDGET and not as_text(dig(given, "widgetType"))):
            raise invalid(argument, "needs a `widgetType` or an `elType` for each element")
        element = _element({"id": "", "elType": kind, "settings": []} | given | {"elements": []}, argument)
        own, element.data["settings"] = self.settings_of(element), []
        self.set(element, own, argument)
        self._renew(element.data)
        for each in as_list(given.get("elements")):
            child = self._new(each, argument, depth + 1)
            if kind in _HOLDERS:
                self.put(child, Place("into", element), argument)
            else:
                element.parts.append(child)
                child.parent = element
        if kind == _SECTION and not all(
            "_column_size" in self.settings_of(each) for each in element.children
        ):
            _share_width(element)
        return element

    def _wrapped(self, widgets: list[Block], argument: str) -> Block:
        kind = self._wrapper if self._wrapper in (_SECTION, *_CONTAINERS) else _CONTAINERS[0]
        is_section = kind == _SECTION
        # Version 4's flexbox would put the widgets side by side, so they get a plain block.
        kind = "e-div-block" if kind.startswith("e-") else kind
        wrapper = self._new({"elType": kind, "elements": [{"elType": _COLUMN}] * is_section}, argument)
        for widget in widgets:
            self.put(widget, Place("into", wrapper.children[0] if is_section else wrapper), argument)
        return wrapper

    def _renew(self, data: Json) -> None:
        """Gives an element a new id, and renames the styles that version 4 names after that id."""
        data["id"] = self._fresh_id()
        names = {old: f"e-{data['id']}-{self._fresh_id()}" for old in as_dict(data.get("styles"))}
        if not names:
            return
        data["styles"] = {
            names[old]: as_dict(style) | {"id": names[old]} for old, style in data["styles"].items()
        }
        for each in (each for each in objects(data.get("settings")) if each.get("$$type") == "classes"):
            each["value"] = [names.get(as_text(name), name) for name in as_list(each.get("value"))]

    def _fresh_id(self) -> str:
        ids = (hashlib.sha256(f"{self._seed}{number}".encode()).hexdigest()[:7] for number in self._numbers)
        fresh = next(each for each in ids if each not in self._taken)
        self._taken.add(fresh)
        return fresh


def with_fresh_ids(data: str) -> str:
    tree = ElementTree(data)
    tree.begin([])
    return as_php_writes([_with_children(tree.copied(each, False)) for each in tree.root.children])


def _element(data: Json, argument: str, depth: int = 0) -> Element:
    inside = data.get("elements") or []
    if depth > _MAX_DEPTH or not is_elements(inside):
        raise invalid(
            argument, "has elements that Elementor would not have written", "Repair it in Elementor."
        )
    element = Element(as_text(data.get("widgetType")) or as_text(data.get("elType")), data=data)
    for each in inside:
        element.parts.append(child := _element(each, argument, depth + 1))
        child.parent = element
    return element


def _data(block: Block) -> Json:
    return block.data if isinstance(block, Element) else {}


def _type(block: Block) -> str:
    return as_text(_data(block).get("elType"))


def _with_children(block: Block) -> Json:
    data = _data(block)
    return (
        data | {"elements": list(map(_with_children, block.children))}
        if block.children or data.get("elements")
        else data
    )


def _fits(block: Block, parent: Block) -> bool:
    kind, around = _type(block), _type(parent)
    if around not in _HOLDERS or (kind == _COLUMN) != (around == _SECTION):
        return False
    if kind == _SECTION:  # One section may stand in another, and no deeper.
        above = sum(_type(each) == _SECTION for each in parent.ancestry())
        has_inner = any(_type(each) == _SECTION for _, each in positions(block))
        return around in ("", _COLUMN) and above + has_inner < 2
    return around != _COLUMN or kind != _CONTAINERS[0]


def _share_width(section: Block) -> None:
    """Makes the columns equally wide. Each stores its own width, so a new one would not fit the row."""
    if not 0 < (count := len(section.children)) <= _MOST_COLUMNS:
        raise invalid(
            "blocks", f"would leave a section with {count} columns", f"It needs 1 to {_MOST_COLUMNS}."
        )
    for each in (section, *section.children):
        more: Json = (
            {"structure": f"{count}0"}
            if each is section
            else {"_column_size": 100 // count, "_inline_size": None}
        )
        _data(each)["settings"] = as_dict(_data(each).get("settings")) | more
