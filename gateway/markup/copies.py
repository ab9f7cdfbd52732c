"""What is stored twice: in a block's JSON and in its HTML, or as an address and as an id."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, NamedTuple

from gateway.common.errors import invalid
from gateway.common.jsonio import Json
from gateway.common.messages import Message
from gateway.common.text import printable
from gateway.markup import reading, structure, urls
from gateway.markup.forms import Form
from gateway.markup.tokens import TokenType, scan
from gateway.markup.values import Role, attributes_of, is_technical, json_strings, values

# WordPress's own blocks that show a file of the library, with the setting that holds its id.
ID_KEYS = {"image": "id", "cover": "id", "media-text": "mediaId", "file": "id", "video": "id", "audio": "id"}
_LINKS = ("navigation-link", "navigation-submenu")
# Beside addresses, the settings that WordPress's own blocks also write into their HTML.
_CORE_COPIES = frozenset({"alt", "mediaAlt", "customText", "summary"})
_ADDRESS_KEY = re.compile(r"(.*?)(?:url|src|href)", re.I)
_IMAGE_CLASS = re.compile(r"(?<![\w-])wp-image-(\d+)")


class Target(Enum):
    """What an id stands for. The value says how to change it."""

    PICTURE = "Swap the picture with `image` in lit-content-update."
    ENTRY = "Change that entry with lit-menus-update."
    FILE = "Change or remove the id in the same call."  # Its block works without an id.
    UNKNOWN = "Change the id in the same call of lit-content-update."


class Reference(NamedTuple):
    """An address, and the id or `srcset` that names the same thing."""

    address: str
    id: str
    target: Target


@dataclass(eq=False)
class OwnMarkup:
    """A block without the blocks inside it. What stands outside any block has no name."""

    name: str = ""
    start: int = 0
    opening: str = ""
    html: list[str] = field(default_factory=list)

    @property
    def key(self) -> tuple[str, ...]:
        return (self.opening, *self.html)


def pieces(content: str) -> list[tuple[int, OwnMarkup]]:
    """Where each piece of the content starts, and whose it is."""
    opened, position = [OwnMarkup()], 0
    found = [(0, opened[0])]
    for each in structure.block_delimiters(content):
        opened[-1].html.append(content[position : each.start])
        position = each.end
        if not each.closes:
            opened.append(OwnMarkup(each.name, each.start, content[each.start : each.end]))
            found.append((each.start, opened[-1]))
        if (each.closes or each.stands_alone) and len(opened) > 1:
            opened.pop()
            found.append((each.end, opened[-1]))
    opened[-1].html.append(content[position:])
    return found


def references(block: OwnMarkup) -> Iterator[Reference]:
    settings, html = structure.block_attributes(block.opening) or {}, "".join(block.html)
    for each in references_in_json(settings):
        if block.name in _LINKS:
            yield each._replace(target=Target.ENTRY)
        else:
            yield (
                _of_block(block, each) if each.id == str(settings.get(ID_KEYS.get(block.name, ""))) else each
            )
    if is_id(own := settings.get(ID_KEYS.get(block.name, ""))) and (shown := next(_shown(html), None)):
        yield _of_block(block, _reference(shown, own))
    yield from _in_images(html)


def references_in_json(value: Any) -> Iterator[Reference]:
    if isinstance(value, str):
        yield from _in_images(value)
    elif isinstance(value, dict):
        for address, id_key in address_keys(value):
            if id_key and is_id(value[id_key]):
                yield _reference(value[address], value[id_key])
        if isinstance(value.get("src"), str) and value.get("srcset"):
            yield Reference(value["src"], str(value["srcset"]), Target.PICTURE)
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from references_in_json(each)


def address_keys(settings: Json) -> Iterator[tuple[str, str | None]]:
    """Each key that holds an address, with the key of its id: `url` and `id`, or `imageUrl` and `imageID`."""
    keys = {key.lower(): key for key in settings}
    for key, value in settings.items():
        if isinstance(value, str) and (named := _ADDRESS_KEY.fullmatch(key)):
            yield key, keys.get(f"{named[1].lower()}id")


def is_id(value: Any) -> bool:
    return type(value) in (int, str) and str(value).isdecimal() and bool(str(value).strip("0"))


def check_blocks(before: str, after: str) -> None:
    """Refuses an edit that changes one copy and leaves another."""
    old, new = (list(dict.fromkeys(block for _, block in pieces(each))) for each in (before, after))
    unchanged = {block.key for block in old} & {block.key for block in new}
    check_references(
        *(
            [each for block in side if block.key not in unchanged for each in references(block)]
            for side in (old, new)
        )
    )
    if [block.name for block in old] != [block.name for block in new]:
        return
    for was, now in zip(old, new, strict=True):
        if was.key == now.key or not was.name:
            continue
        for text in sorted(_in_json(was) & _in_html(was) & (_in_json(now) ^ _in_html(now))):
            raise invalid(
                "replace",
                Message(
                    "changes only one copy of “{text}”, which the block wp:{block} has in its JSON and in its HTML",
                    text=printable(text, 100),
                    block=was.name[:60],
                ),
                Target.PICTURE.value if urls.is_picture(text) else "Change both in the same call.",
            )


def check_references(before: Iterable[Reference], after: Iterable[Reference]) -> None:
    """Refuses an id that has come to stand beside another address, and an address that has gained a second id."""
    stems: dict[str, set[str]] = defaultdict(set)
    ids: dict[str, set[str]] = defaultdict(set)
    for each in before:
        stems[each.id].add(urls.stem(each.address))
        ids[urls.stem(each.address)] |= {each.id} if is_id(each.id) else set()
    now = [(each, urls.stem(each.address)) for each in after]
    pairs = {(each.id, stem) for each, stem in now}
    for each, stem in now:
        has_moved = each.id in stems and stem not in stems[each.id]
        is_second = (
            is_id(each.id) and each.id not in ids[stem] and any((old, stem) in pairs for old in ids[stem])
        )
        if has_moved or is_second:
            raise invalid(
                "replace",
                Message(
                    "would leave {address} beside an id or a srcset that names something else",
                    address=printable(each.address, 200),
                ),
                each.target.value,
            )


def _reference(address: str, its_id: Any) -> Reference:
    return Reference(address, str(its_id), Target.PICTURE if urls.is_picture(address) else Target.UNKNOWN)


def _of_block(block: OwnMarkup, reference: Reference) -> Reference:
    is_file = block.name == "file" or (block.name != "image" and reference.target is Target.UNKNOWN)
    return reference._replace(target=Target.FILE if is_file else Target.PICTURE)


def _tags(html: str) -> Iterator[tuple[str, dict[str, str]]]:
    for token in scan(html, shortcodes=False):
        if token.kind is TokenType.TAG and not token.closes:
            yield token.name, attributes_of(html, token)


def _backgrounds(attributes: dict[str, str]) -> list[str]:
    return [each[2].strip() for each in urls.CSS_URL.finditer(attributes.get("style", ""))]


def _shown(html: str) -> Iterator[str]:
    for _, attributes in _tags(html):
        yield from [attributes["src"]] if attributes.get("src") else _backgrounds(attributes)


def _in_images(html: str) -> Iterator[Reference]:
    for name, attributes in _tags(html) if "wp-image-" in html or "srcset" in html else ():
        addresses = [attributes.get("src", "")] if name == "img" else _backgrounds(attributes)
        for address in filter(None, addresses):
            ids = [*_IMAGE_CLASS.findall(attributes.get("class", "")), attributes.get("srcset")]
            yield from (Reference(address, each, Target.PICTURE) for each in ids if each)


def _in_json(block: OwnMarkup) -> set[str]:
    return {
        text
        for value in json_strings(block.opening, 0, len(block.opening))
        if value.role is Role.URL
        or value.name in _CORE_COPIES
        or ("/" in block.name and not is_technical(value.name))
        for text in (reading.lines(value.text, Form.HTML) if value.role is Role.HTML else [value.text])
        if text
    }


def _in_html(block: OwnMarkup) -> set[str]:
    html = "".join(block.html)
    found = set(reading.lines(html, Form.HTML))
    for token in scan(html, shortcodes=False):
        attributes = {value.name: value.text for value in values(html, token) if value.name != "class"}
        found.update(_backgrounds(attributes), attributes.values())
    return found
