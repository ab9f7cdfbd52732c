"""Create, update and set-status."""

import asyncio

from gateway.changes import new_address
from gateway.changes.planning import Plan
from gateway.common.errors import invalid
from gateway.common.jsonio import Json
from gateway.content import post_types
from gateway.content.arguments import check_cleared, check_emptied, count, with_cleared, without_blanks
from gateway.content.item import Item
from gateway.content.kind import Kind, Step
from gateway.content.site_kinds import kind_named
from gateway.gate.caller import Caller
from gateway.gate.tool import integer, text
from gateway.markup import block_validity, builder_edits, exact_edits
from gateway.tools.content import describing, layout, replies, schemas
from gateway.tools.content.reading import STATUSES
from gateway.tools.content.replies import WriteTool
from gateway.tools.content.schemas import ASKING, ID, LONGEST_CONTENT, REV, TYPE

REPLACE = {
    "type": "array",
    "description": "Each `old` must match exactly once",
    "minItems": 1,
    "maxItems": 50,
    "items": {
        "type": "object",
        "properties": {
            "old": text("", 100_000, minLength=1),
            "new": text("", LONGEST_CONTENT),
        },
        "required": ["old", "new"],
        "additionalProperties": False,
    },
}
CLEAR = {
    "type": "array",
    "description": 'Values to empty, such as ["terms.tags"]',
    "items": text("", 200),
    "maxItems": 100,
}
_TEXTS = ("content", "markdown", "replace", "blocks", "restore")  # Each gives the whole content anew.
_DATE = text("In the site's time: 2027-03-22 19:00", 40, minLength=1)
_TERM = {"type": ["string", "integer"], "minLength": 1, "maxLength": 200}
_VALUES = {
    "title": text(""),
    "content": text("All of it, as block markup", LONGEST_CONTENT),
    "excerpt": text("", 10_000),
    "slug": text("", 200),
    "parent": integer("", least=0),
    "featured_media": integer("A picture's id", least=0),
    "date": _DATE,
    "template": text("", 200),
    "author": integer(""),
    "menu_order": {"type": "integer"},
    "terms": {
        "type": "object",
        "description": '{"tags": ["Rye"]} replaces all tags',
        "additionalProperties": {"type": "array", "items": _TERM, "maxItems": 100},
    },
    "seo": {
        "type": "object",
        "properties": {name: {"type": "string", "maxLength": 1000} for name in ("title", "description")},
        "additionalProperties": False,
    },
    "fields": {
        "type": "object",
        "description": "As lit-content-get shows them",
        "additionalProperties": True,
    },
}


class Create(WriteTool):
    name = "lit-content-create"
    title = "Create a draft"
    description = (
        "Create an item. A page, post or product is always a draft. "
        "Others, such as a term or a reply to the wp_comment `parent`, are public at once."
    )
    properties = {"type": TYPE, "copy_of": integer("The id of an item to start from")} | _VALUES
    properties |= {"markdown": layout.MARKDOWN, "language": text("Such as de", 30, minLength=1)} | ASKING
    required = ("type",)

    async def run(self, caller: Caller, arguments: Json) -> Json:
        kind = await kind_named(caller.client, _type_without_own_tools(arguments["type"]))
        _check_one_text(arguments)
        given = _values(arguments) | await layout.with_markdown(kind, arguments)
        given |= {"language": arguments["language"]} if "language" in arguments else {}
        await _check_written(kind, "", arguments.get("content", ""), "content")
        if "copy_of" in arguments:
            source = await layout.source(caller, kind.name, arguments["copy_of"])
            steps = await kind.plan_copy(source, without_blanks(given))
        elif "title" not in arguments and "title" in kind.declared:
            raise invalid("title", "is required")
        else:
            steps = await kind.plan(None, given)
        outcome = await self.changes.make(self.ask(caller, arguments), Plan(steps))
        reply = await self.reply(outcome)
        if steps[-1].current is not None:  # A sale, for one, creates no item that the reply could name.
            return {key: value for key, value in reply.items() if key not in ("id", "status", "rev")}
        if created := replies.written_item(outcome):
            reader = await kind_named(caller.client, kind.name)
            return await describing.describe_created(reader, created) | reply
        return reply


class Update(WriteTool):
    name = "lit-content-update"
    title = "Edit content"
    description = (
        "Change a page, post or other item; a published one changes live. Prefer `replace` to `content`. "
        "What is left out stays as it is, and the status never changes."
    )
    properties = {"type": TYPE, "id": ID, "rev": REV, "replace": REPLACE} | layout.PROPERTIES
    properties |= _VALUES | {
        "markdown": layout.MARKDOWN,
        "restore": integer("A revision's id"),
        "clear": CLEAR,
    }
    properties |= ASKING
    required = ("type", "id", "rev")
    destructive = True

    async def run(self, caller: Caller, arguments: Json) -> Json:
        clear = arguments.get("clear", [])
        _check_one_text(arguments)
        given = with_cleared(_values(arguments), clear, _VALUES)
        edits = arguments.keys() & {*_TEXTS, *layout.PROPERTIES} - {"content"}
        if not given and not edits:
            raise invalid("replace", "or at least one new value is required")

        async def plan(kind: Kind, current: Item) -> list[Step]:
            values = given | await replaced(current, arguments | given, "content")
            if "content" in values and not current.fields.layout:
                argument = "content" if "content" in given else "replace"
                await _check_written(kind, current.state.get("content", ""), values["content"], argument)
            values |= await layout.with_markdown(kind, arguments)
            if "restore" in arguments:
                values = await _restored(kind, current, arguments["restore"]) | values
            values, warnings = await layout.applied(caller, current, arguments, values)
            steps = await kind.plan(current, values)
            meant = [*clear, *(values.keys() - given.keys())]
            check_cleared(current, steps[-1].values, clear)
            check_emptied(current, steps[-1].values, meant, count(given) + len(edits) == 1)
            steps[-1].warnings += warnings
            return await new_address.with_links_mended(caller, self.name, steps)

        address = (
            _type_without_own_tools(arguments["type"]),
            schemas.id_of(arguments["id"]),
            arguments["rev"],
        )
        return await self.reply(await self.changes.edit(self.ask(caller, arguments), *address, plan))


class SetStatus(WriteTool):
    name = "lit-content-set-status"
    title = "Publish, unpublish or trash"
    description = (
        "Change the status of an item, event or comment; future needs `date`. "
        "Use it only when the user asks for exactly that."
    )
    properties = {
        "type": TYPE,
        "id": ID,
        "rev": REV,
        "status": {"type": "string", "enum": STATUSES},
        "date": _DATE,
    }
    properties |= ASKING
    required = ("type", "id", "rev", "status")
    destructive = True

    async def run(self, caller: Caller, arguments: Json) -> Json:
        async def plan(kind: Kind, current: Item) -> list[Step]:
            return [await kind.plan_status(current, arguments["status"], arguments.get("date"))]

        address = (arguments["type"], schemas.id_of(arguments["id"]), arguments["rev"])
        return await self.reply(await self.changes.edit(self.ask(caller, arguments), *address, plan))


async def replaced(current: Item, arguments: Json, whole_text: str) -> Json:
    if "replace" not in arguments:
        return {}
    if whole_text in arguments:
        raise invalid("replace", f"cannot be combined with {whole_text}")
    pairs = [(edit["old"], edit["new"]) for edit in arguments["replace"]]
    content = current.state.get("content", "")
    if (built := current.fields.layout) is None:
        return {"content": await asyncio.to_thread(exact_edits.replace_each, content, pairs)}
    data, copy = await asyncio.to_thread(builder_edits.replaced, current.state[built.key], content, pairs)
    return {built.key: data} | ({"content": copy} if "content" in current.state else {})


def _check_one_text(arguments: Json) -> None:
    is_filler = arguments.get("content") == "" and "content" not in arguments.get("clear", ())
    if is_filler and arguments.keys() & _TEXTS[1:]:
        del arguments["content"]
    if len(named := [key for key in _TEXTS if key in (*arguments, *arguments.get("clear", ()))]) > 1:
        raise invalid(
            named[-1], f"cannot be combined with {named[0]}", "Make them steps of lit-changes-propose."
        )


async def _check_written(kind: Kind, before: str, after: str, argument: str) -> None:
    """Only what the caller has written. What is copied or restored is the site's own."""
    if kind.shows_blocks:
        await asyncio.to_thread(block_validity.check, before, after, argument)


async def _restored(kind: Kind, current: Item, revision_id: int) -> Json:
    values = await kind.revision(current, revision_id)
    if (built := current.fields.layout) and built.key not in values:
        problem = "is a revision without the page builder's data, so visitors would not get it"
        raise invalid("restore", problem, "Choose a later one, or restore it in wp-admin.")
    return values


def _values(arguments: Json) -> Json:
    return {key: arguments[key] for key in _VALUES if key in arguments}


def _type_without_own_tools(name: str) -> str:
    if (known := post_types.known(name)) and known.tools:
        raise invalid(
            "type",
            "has tools of its own, without which its plugin would not find it",
            f"Use {' or '.join(known.tools)}.",
        )
    return name
