"""An item or a long text as a reply, in parts that fit."""

from collections.abc import Sequence
from itertools import accumulate

from gateway.common.errors import GatewayError
from gateway.common.jsonio import Json
from gateway.content.item import Item
from gateway.content.kind import Kind
from gateway.tools import sizes
from gateway.tools.content.replies import CREATION_PART
from gateway.wordpress.failures import LoginRefused

PART = 30_000
_ITEM_PART = sizes.ROOM - 5_000  # The rest of a reply is for its warnings and addresses.
_BESIDE_A_CHANGE = sizes.ROOM - CREATION_PART
_STAYING = ("content", "fields", "field_types", "warnings", "on_request", "unset")
_FIELDS_PART = 15_000
_TYPES_PART = 4_000


async def describe_in_full(kind: Kind, item: Item) -> Json:
    """A long title, excerpt or list of terms is read as a field, and so in pages or parts."""
    described = await kind.describe(item)
    lengths = {key: sizes.size(value) for key, value in described.items() if key not in _STAYING}
    while sum(lengths.values()) > _FIELDS_PART:
        del lengths[key := max(lengths, key=lengths.__getitem__)]
        described["fields"] = described.get("fields", {}) | {key: described.pop(key)}
    return described


async def describe(
    kind: Kind,
    item: Item,
    offset: int = 0,
    length: int | None = None,
    fields_page: int = 1,
    room: int = _ITEM_PART,
) -> Json:
    described = await describe_in_full(kind, item)
    reply = {"id": item.id, "type": item.type, "link": item.link, "modified": item.facts.get("modified")}
    on_request, unset = described.pop("on_request", ()), described.pop("unset", ())
    reply |= described | _fields_part(described.get("fields", {}), fields_page, on_request, unset)
    if types := described.get("field_types"):
        lengths = accumulate(len(name) + sizes.size(each) for name, each in types.items())
        reply["field_types"] = {
            name: types[name] for name, size in zip(types, lengths, strict=True) if size < _TYPES_PART
        }
    if "content" in described:
        room = max(room - sizes.size(reply | {"content": ""}), 1000)
        reply |= text_part("content", described["content"] or "", offset, length, room)
    return reply | {"rev": item.rev}


async def describe_created(kind: Kind, item: Item) -> Json:
    """The item exists by now, so a failure to say more about it must not read as if it did not."""
    try:
        described = await describe(kind, item, room=_BESIDE_A_CHANGE)
    except (GatewayError, LoginRefused):
        described = {}
    is_usable = described and sizes.size(described) < _BESIDE_A_CHANGE + 500
    return described if is_usable else {"type": item.type, "link": item.link}


def text_part(name: str, whole: str, offset: int, length: int | None, room: int = _ITEM_PART) -> Json:
    """A given length is kept, since the caller may count on it for the next offset."""
    part = whole[offset : offset + (length or PART)]
    while length is None and sizes.size(part) > room:  # Escapes count towards the size of a reply.
        part = part[: len(part) * 3 // 4]
    end = offset + len(part)
    return {name: part, f"{name}_length": len(whole), "next_offset": end if end < len(whole) else None}


def _fields_part(fields: Json, page: int, on_request: Sequence[str], unset: Sequence[str]) -> Json:
    pages: list[Json] = [{}]
    long, room = {}, _FIELDS_PART
    apart = {name: fields[name] for name in unset if name in fields}
    apart = apart if sizes.size(apart) <= _FIELDS_PART else {}
    for name, value in fields.items():
        if name in apart:
            continue
        size = sizes.size({name: value})
        if size > _FIELDS_PART or name in on_request:
            long[name] = size
            continue
        if size > room:
            pages.append({})
            room = _FIELDS_PART
        pages[-1][name], room = value, room - size
    more = {
        "fields_pages": len(pages) if len(pages) > 1 else None,
        "long_fields": dict(list(long.items())[:50]),
        "unset_fields_page": len(pages) + 1 if apart else None,
    }
    pages.append(apart)
    return {"fields": pages[page - 1] if page <= len(pages) else {}} | {k: v for k, v in more.items() if v}
