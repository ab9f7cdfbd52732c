"""A menu before and after a change. Words alone show neither order, nesting nor where an entry leads."""

from typing import NamedTuple

from gateway.changes.diff import Passage, Unseen
from gateway.common.errors import ValidationFailed
from gateway.common.jsonio import Json
from gateway.content.menus import tree


class Entry(NamedTuple):
    label: str
    url: str
    is_changed: bool  # The other side has no entry with this label and address.
    children: list["Entry"]


class MenuView(NamedTuple):
    sides: dict[str, list[Entry]]  # before and after
    # What else differs, such as a description or a block that is no link.
    words: list[Passage]
    unseen: list[Unseen]


def menu_view(before: str, after: str, words: list[Passage], unseen: list[Unseen]) -> MenuView | None:
    try:
        old, new = tree.entries(before, {}), tree.entries(after, {})
    except ValidationFailed:  # Damaged markup, or the excerpt in a report, is shown like any text.
        return None
    in_old, in_new = _links(old), _links(new)
    shown_words = {word for label, _ in in_old | in_new for word in label.split()}
    shown_urls = {url for _, url in in_old | in_new}
    return MenuView(
        {"before": _marked(old, in_new), "after": _marked(new, in_old)},
        [
            passage
            for passage in words
            if any(kind != "same" and not shown_words.issuperset(text.split()) for kind, text in passage)
        ],
        [each for each in unseen if each.sort != "link" or each.detail not in shown_urls],
    )


def _link(entry: Json) -> tuple[str, str]:
    return entry["label"] or entry.get("block", ""), entry["url"]


def _links(entries: list[Json]) -> set[tuple[str, str]]:
    return {link for entry in entries for link in (_link(entry), *_links(entry["children"]))}


def _marked(entries: list[Json], other_side: set[tuple[str, str]]) -> list[Entry]:
    return [
        Entry(*_link(each), _link(each) not in other_side, _marked(each["children"], other_side))
        for each in entries
    ]
