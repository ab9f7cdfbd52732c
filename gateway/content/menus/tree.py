"""A menu's link blocks as a tree of entries, and back. Nothing here does I/O.

An entry's key is its position when it was read. Blocks and attributes that are not understood stay as they are.
"""

import html
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from gateway.common.errors import invalid
from gateway.common.jsonio import Json, as_dict, as_text
from gateway.markup import block_tree, marks, reading
from gateway.markup.block_tree import Block
from gateway.markup.escapes import block_json
from gateway.markup.forms import Form

LINK, SUBMENU = "navigation-link", "navigation-submenu"
ENTRY = "entry"  # The attribute that holds the id of a classic menu's entry.
_DEEPEST = 10
_LABELLED = (LINK, SUBMENU, "home-link")
_SAFE_URL = re.compile(r"(https?://|mailto:|tel:|sms:|[/#?])[^\s\\]*", re.IGNORECASE)


class Target(NamedTuple):
    """Where an entry leads, as the site names it now."""

    label: str
    url: str


Known = Mapping[tuple[str, int], Target]


def attributes(block: Block) -> Json:
    start, end = block.opening.find("{"), block.opening.rfind("}")
    return as_dict(json.loads(block.opening[start : end + 1])) if start > 0 else {}


def link_markup(values: Json, children: list[str], name: str | None = None) -> str:
    name = SUBMENU if children else name or LINK
    opening = f"<!-- wp:{name} {block_json(values)} " if values else f"<!-- wp:{name} "
    return opening + ("-->\n" + "\n\n".join(children) + f"\n<!-- /wp:{name} -->" if children else "/-->")


def target_of(values: Json) -> tuple[str, int] | None:
    name, item_id = as_text(values.get("type")), values.get("id")
    if type(item_id) is not int or not name or values.get("kind") in ("custom", "post-type-archive"):
        return None
    return (
        f"term:{'post_tag' if name == 'tag' else name}" if values.get("kind") == "taxonomy" else name
    ), item_id


def entries(content: str, known: Known) -> list[Json]:
    return _entries(block_tree.parse(content), "", known)


def marks_of(content: str, known: Known) -> list[marks.Mark]:
    def of(some: list[Json], is_nested: bool) -> Iterator[marks.Mark]:
        for entry in some:
            yield from marks.of_text(entry["label"], True)
            yield from marks.of_address(entry["url"], True)
            yield from [marks.of_format(marks.NESTED, entry["label"])] * is_nested
            yield from of(entry["children"], True)

    return list(of(entries(content, known), False))


def walk(tree: list[Json], depth: int = 1) -> Iterator[Json]:
    if tree and depth > _DEEPEST:
        raise invalid("items", f"are nested more than {_DEEPEST} deep")
    for entry in tree:
        yield entry
        yield from walk(entry.get("children") or [], depth + 1)


def rebuilt(content: str, wanted: list[Json], known: Known) -> str:
    """What an entry leaves out stays as it was. `known` has every target that is new."""
    current = entries(content, known)
    old = {entry["key"]: entry for entry in walk(current)}
    blocks = dict(block_tree.positions(block_tree.parse(content)))
    named = Counter(entry["key"] for entry in walk(wanted) if entry.get("key"))
    if wrong := next((key for key in named if key not in old or named[key] > 1), None):
        raise invalid("items", f"the key {wrong} is not this menu's, or stands twice", "Read the menu again.")

    def markup(entry: Json) -> str:
        was = old.get(entry.get("key") or "")
        children = entry.get("children")
        if children is None:
            children = [
                {"key": each["key"]} for each in (was or {}).get("children", []) if each["key"] not in named
            ]
        inside = [markup(child) for child in children]
        if was is None:
            return link_markup(_changed({}, {}, entry, known), inside)
        block = blocks[was["key"]]
        values = _changed(attributes(block), was, entry, known)
        if values == attributes(block) and inside == [blocks[each["key"]].markup for each in was["children"]]:
            return block.markup
        only_relabelled = not inside and values | {"label": ""} == attributes(block) | {"label": ""}
        if "block" in was and not (block.name in _LABELLED and only_relabelled):
            raise invalid(
                "items", f"{was['key']} is a {was['block']} block, which can only be moved or removed"
            )
        return link_markup(values, inside, block.name if "block" in was else None)

    parts = [markup(entry) for entry in wanted]
    return content if parts == [blocks[entry["key"]].markup for entry in current] else "\n\n".join(parts)


def _entries(parent: Block, prefix: str, known: Known) -> list[Json]:
    found = []
    for number, block in enumerate(parent.children, 1):
        key, values, is_link = f"{prefix}{number}", attributes(block), block.name in (LINK, SUBMENU)
        target = target_of(values) if is_link else None
        given = known.get(target, Target("", "")) if target else Target("", "")
        entry: Json = {
            "key": key,
            "label": " ".join(reading.lines(as_text(values.get("label")), Form.HTML)) or given.label,
            "url": as_text(values.get("url")) or given.url,
            "target": {"type": target[0], "id": target[1]} if target else None,
            "children": _entries(block, f"{key}.", known) if is_link else [],
        }
        found.append(entry if is_link else entry | {"block": block.name})
    return found


def _changed(values: Json, was: Json, entry: Json, known: Known) -> Json:
    values, label = dict(values), entry.get("label")
    if (target := entry.get("target")) and target != was.get("target"):
        given, is_term = known[target["type"], target["id"]], target["type"].startswith("term:")
        name = target["type"].removeprefix("term:").removeprefix("post:")
        values = _unbound(values) | {"type": "tag" if name == "post_tag" else name, "id": target["id"]}
        values |= {"url": given.url, "kind": "taxonomy" if is_term else "post-type"}
        label = label or was.get("label") or given.label
    elif (url := entry.get("url")) and url != was.get("url"):
        if not _SAFE_URL.fullmatch(url):
            raise invalid("items", f"{url[:80]} must start with https://, http://, /, #, mailto: or tel:")
        values = _unbound(values) | {"url": url, "kind": "custom"}
        label = label or was.get("label")
    elif not was:
        raise invalid("items", "a new entry needs a target or a url", "For a mere heading, use the url #.")
    elif label is None or label == was["label"]:
        return values
    if not label or not label.strip():
        raise invalid("items", "an entry needs a label")
    is_kept = label == was.get("label") and "label" in values
    return values if is_kept else values | {"label": html.escape(label, quote=False)}


def _unbound(values: Json) -> Json:
    """Without what ties it to its old target. A binding would override the new address."""
    kept = {key: value for key, value in values.items() if key not in ("type", "id", "kind", "metadata")}
    metadata = {key: value for key, value in as_dict(values.get("metadata")).items() if key != "bindings"}
    return kept | ({"metadata": metadata} if metadata else {})
