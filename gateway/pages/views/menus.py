"""A menu before and after a change. Words alone show neither order, nesting nor where an entry leads."""

from collections.abc import Iterator
from typing import NamedTuple

from gateway.changes.diff import Passage
from gateway.common.errors import ValidationFailed
from gateway.common.jsonio import Json
from gateway.common.translation import _, translated
from gateway.content.fields import as_words
from gateway.content.menus import tree
from gateway.pages.views.risks import Thing, with_new_named

MENUS = ("nav_menu", "wp_navigation")
_BLOCKS = {
    "page-list": _("All pages"),
    "home-link": _("Front page"),
    "search": _("Search"),
    "site-logo": _("Logo"),
}
Link = tuple[str, str]


class Entry(NamedTuple):
    label: str
    url: str
    is_changed: bool  # The other side has no entry with this label and address.
    children: list["Entry"]


class MenuView(NamedTuple):
    sides: dict[str, list[Entry]]  # before and after
    sentences: list[str]  # What was added, removed, renamed or moved.
    # What else differs, such as a description or a block that is no link.
    words: list[Passage]
    unseen: list[Thing]


def menu_view(
    before: str, after: str, words: list[Passage], unseen: list[Thing], language: str
) -> MenuView | None:
    try:
        old, new = tree.entries(before, {}), tree.entries(after, {})
    except ValidationFailed:  # Damaged markup is shown like any text.
        return None
    in_old, in_new = dict(_depths(old, language)), dict(_depths(new, language))
    shown_words = {word for label, _url in in_old | in_new for word in label.split()}
    shown_urls = {url for _label, url in in_old | in_new}
    return MenuView(
        {"before": _marked(old, in_new, language), "after": _marked(new, in_old, language)},
        [translated(text, language).format(**values) for text, values in _sentences(in_old, in_new)],
        [
            passage
            for passage in words
            if any(kind != "same" and not shown_words.issuperset(text.split()) for kind, text in passage)
        ],
        [each for each in unseen if each.risk or each.detail not in shown_urls],
    )


def _sentences(old: dict[Link, int], new: dict[Link, int]) -> Iterator[tuple[str, dict[str, str]]]:
    gone = [each for each in old if each not in new]
    became = {each: each for each in old if each in new}
    for label, url in (each for each in new if each not in old):
        if was := next((each for each in gone if each[0] == label), None):
            yield _("“{entry}” leads to {address}."), {"entry": label, "address": url}
        elif was := next((each for each in gone if url and each[1] == url), None):
            yield _("“{old}” is renamed “{entry}”."), {"old": was[0], "entry": label}
        else:
            yield _("“{entry}” is added."), {"entry": label}
            continue
        gone.remove(was)
        became[was] = label, url
    for label, _url in gone:
        yield _("“{entry}” is removed."), {"entry": label}
    kept = {became[each]: depth for each, depth in old.items() if each in became}
    if list(kept.items()) != [each for each in new.items() if each[0] in kept]:
        yield _("The entries are reordered."), {}


def _link(entry: Json, language: str) -> Link:
    block = entry.get("block", "")
    name = translated(_BLOCKS[block], language) if block in _BLOCKS else as_words(block.rpartition("/")[2])
    return entry["label"] or name, with_new_named(entry["url"], language)


def _depths(entries: list[Json], language: str, depth: int = 0) -> Iterator[tuple[Link, int]]:
    for entry in entries:
        yield _link(entry, language), depth
        yield from _depths(entry["children"], language, depth + 1)


def _marked(entries: list[Json], other_side: dict[Link, int], language: str) -> list[Entry]:
    links = ((_link(each, language), each["children"]) for each in entries)
    return [
        Entry(*link, link not in other_side, _marked(below, other_side, language)) for link, below in links
    ]
