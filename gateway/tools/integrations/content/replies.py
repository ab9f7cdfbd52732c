"""What the content tools share: their common arguments, and their replies."""

import asyncio
from collections.abc import Sequence
from itertools import accumulate

from gateway.changes.applier import Unchanged
from gateway.changes.change import WRITTEN, Change
from gateway.changes.seen import Seen, SeenEdit
from gateway.changes.service import Ask, Changes, Result
from gateway.common import clock, jsonio
from gateway.common.errors import GatewayError
from gateway.common.jsonio import Json
from gateway.content.item import Item, ItemId
from gateway.content.kind import Kind
from gateway.content.site_kinds import Address
from gateway.tools.base import Tool, text
from gateway.tools.caller import Caller
from gateway.wordpress.failures import LoginRefused

PART = 30_000
LONGEST_CONTENT = 4_000_000
ITEMS_PER_PAGE = 40
_ITEM_PART = 48_000  # The rest of a reply is for its change and warnings.
_FIELDS_PART = 15_000
_TYPES_PART = 4_000
_DIFFS_PART = 24_000
_WARNINGS_PART = 8_000

TYPE = text("page, post, or one of search's `types`", 80)
ID: Json = {"type": ["integer", "string"], "minimum": 1, "minLength": 1, "maxLength": 200}
REV = text("From your last read or write", 64, minLength=1)
URL = text("On this site", 2000, minLength=1)
CHANGE = text("", 64)
ITEMS = {
    "type": "array",
    "description": "Only these",
    "minItems": 1,
    "maxItems": 5000,
    "items": {
        "type": "object",
        "properties": {"type": {"type": "string"}, "id": ID},
        "required": ["type", "id"],
    },
}
REASON = {"reason": text("For the history", 500)}
ASKING = REASON | {"propose": {"type": "boolean", "description": "Only show the diff"}}


class ChangeTool(Tool):
    def __init__(self, changes: Changes) -> None:
        self.changes = changes

    async def change_reply(self, seen: Seen, with_diffs: bool = True) -> Json:
        change = seen.change
        limit = min(600, _DIFFS_PART // max(len(seen.items), 1)) if with_diffs else 0
        reply = {
            "change": change.id,
            "state": change.state,
            "user": change.login,
            "client": change.client,
            "reason": change.reason,
            "created": clock.iso(change.created_at),
            "review_url": self.changes.waiting.review_url(change),
            "warnings": bounded(seen.warnings) if with_diffs else [each[:200] for each in seen.warnings[-2:]],
            "items": await asyncio.to_thread(lambda: [_item_reply(each, limit) for each in seen.items]),
            "item_count": len(change.edits),
        }
        more = {"undoes": change.undoes, "decided_by": change.decided_by, "comment": change.comment}
        return reply | {key: value for key, value in more.items() if value}


class WriteTool(ChangeTool):
    plans_changes = True
    serves_one_item = True  # Then a write that was stopped half way is an error, like one that never began.

    def ask(self, caller: Caller, arguments: Json) -> Ask:
        return Ask(caller, self.name, arguments.get("reason", ""), arguments.get("propose", False))

    async def reply(self, outcome: Result) -> Json:
        """The change, and the `id`, `status` and `rev` of its main item. Raises if nothing was written."""
        if isinstance(outcome, Unchanged):
            return _head(outcome.item) | {"change": None, "warnings": outcome.warnings}
        change = outcome.change
        _raise_unless_done(change, outcome.error)
        if self.serves_one_item and change.state == "partial" and outcome.error:
            raise _stopped_half_way(change, outcome.error)
        # Whoever made it has just read all of it.
        reply = await self.change_reply(await self.changes.history.see(None, change, range(ITEMS_PER_PAGE)))
        if change.state == "applying":
            reply["warnings"].append("It is still being applied. Ask lit-changes-get for the outcome.")
        if change.state in ("proposed", "applying"):
            return reply
        edit = change.edits[0 if change.undoes else -1]
        if item := outcome.items.get(edit.position):
            return _head(item) | reply
        return {"id": edit.id, "status": edit.kept.after.get("status"), "rev": None} | reply


def written_item(outcome: Result) -> Item | None:
    return None if isinstance(outcome, Unchanged) else outcome.items.get(len(outcome.change.edits) - 1)


def id_of(given: ItemId) -> ItemId:
    return int(given) if isinstance(given, str) and given.isascii() and given.isdigit() else given


def addresses(arguments: Json) -> list[Address] | None:
    return (
        [(each["type"], id_of(each["id"])) for each in arguments["items"]] if "items" in arguments else None
    )


async def describe_whole(kind: Kind, item: Item) -> Json:
    """A title or excerpt that would not fit into a reply is read in parts, like a long field."""
    described = await kind.describe(item)
    for key in ("title", "excerpt"):
        if len(jsonio.dumps(described.get(key))) > _FIELDS_PART:
            described["fields"] = described.get("fields", {}) | {key: described.pop(key)}
    return described


async def describe(
    kind: Kind, item: Item, offset: int = 0, length: int | None = None, fields_page: int = 1
) -> Json:
    described = await describe_whole(kind, item)
    reply = {"id": item.id, "type": item.type, "link": item.link, "modified": item.facts.get("modified")}
    on_request = described.pop("on_request", ())
    reply |= described | _fields_part(described.get("fields", {}), fields_page, on_request)
    if types := described.get("field_types"):
        sizes = accumulate(len(name) + len(jsonio.dumps(each)) for name, each in types.items())
        reply["field_types"] = {
            name: types[name] for name, size in zip(types, sizes, strict=True) if size < _TYPES_PART
        }
    if "content" in described:
        room = max(_ITEM_PART - len(jsonio.dumps(reply | {"content": ""})), 1000)
        reply |= text_part("content", described["content"] or "", offset, length, room)
    return reply | {"rev": item.rev}


def text_part(name: str, whole: str, offset: int, length: int | None, room: int = _ITEM_PART) -> Json:
    """A given length is kept, since the caller may count on it for the next offset."""
    part = whole[offset : offset + (length or PART)]
    while length is None and len(jsonio.dumps(part)) > room:  # Escapes count towards the size of a reply.
        part = part[: len(part) * 3 // 4]
    end = offset + len(part)
    return {name: part, f"{name}_length": len(whole), "next_offset": end if end < len(whole) else None}


def _fields_part(fields: Json, page: int, on_request: Sequence[str]) -> Json:
    pages: list[Json] = [{}]
    long, room = {}, _FIELDS_PART
    for name, value in fields.items():
        size = len(name) + len(jsonio.dumps(value))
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
    }
    return {"fields": pages[page - 1] if page <= len(pages) else {}} | {k: v for k, v in more.items() if v}


def _raise_unless_done(change: Change, error: Exception | None) -> None:
    if change.state == "unknown":
        written = sum(edit.state in WRITTEN for edit in change.edits)
        unknown = GatewayError(
            getattr(error, "message", "The site did not confirm the write."),
            f"It may have been saved{f', and {written} items were' if written else ''}. Do not repeat it: "
            f"the gateway finds out, and lit-changes-get tells. It is change {change.id}.",
        )
        unknown.code = "lit_outcome_unknown"
        raise unknown
    if change.state == "failed" and error:
        raise error


def _stopped_half_way(change: Change, error: Exception) -> Exception:
    if not isinstance(error, GatewayError):
        return error
    written = ", ".join([edit.label for edit in change.edits if edit.state in WRITTEN][:10])
    hint = (
        f"Part of it was written, to: {written}. It is change {change.id}: lit-changes-get shows it, and "
        "lit-content-undo takes it back. Read the item again before the next try."
    )
    stopped = GatewayError(error.message, hint, error.fields)
    stopped.code = error.code
    return stopped


def _head(item: Item | None) -> Json:
    return {"id": item.id, "status": item.state.get("status"), "rev": item.rev} if item else {}


def _item_reply(seen: SeenEdit, limit: int) -> Json:
    edit = seen.edit
    reply = {
        "type": edit.type,
        "id": edit.id,
        "title": edit.title[:100],
        "link": edit.link[:300],
        "state": edit.state,
    }
    if seen.is_hidden:
        reply["hidden"] = "This account may not read all of it."
    return reply | {"diff": seen.summary(limit)} if limit else reply


def bounded(warnings: list[str]) -> list[str]:
    kept = list(warnings)
    while sum(map(len, kept)) > _WARNINGS_PART:
        del kept[len(kept) // 2]
    left = len(warnings) - len(kept)
    return [*kept, f"{left} more warnings are on the page at review_url."] if left else kept


async def describe_created(kind: Kind, item: Item) -> Json:
    """The item exists by now, so a failure to say more about it must not read as if it did not."""
    try:
        return await describe(kind, item)
    except (GatewayError, LoginRefused):
        return {"type": item.type, "link": item.link}
