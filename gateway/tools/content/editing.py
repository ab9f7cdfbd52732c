"""Create, update and set-status."""

import asyncio

from gateway.changes.planning import Plan
from gateway.common.errors import invalid
from gateway.common.jsonio import Json
from gateway.content import post_types
from gateway.content.arguments import check_cleared, check_emptied, count, with_cleared
from gateway.content.item import Item
from gateway.content.kind import Kind, Step
from gateway.content.site_kinds import kind_named
from gateway.gate.caller import Caller
from gateway.gate.tool import integer, text
from gateway.markup import builder_edits, exact_edits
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
        "Create a page, post or other item. It is always a draft. "
        "Only a term, and a reply to the wp_comment `parent`, are public at once."
    )
    properties = {"type": TYPE} | _VALUES | ASKING
    required = ("type",)

    async def run(self, caller: Caller, arguments: Json) -> Json:
        kind = await kind_named(caller.client, _without_own_tools(arguments["type"]))
        if "title" not in arguments and "title" in kind.declared:
            raise invalid("title", "is required")
        outcome = await self.changes.make(
            self.ask(caller, arguments), Plan(await kind.plan(None, _values(arguments)))
        )
        reply = await self.reply(outcome)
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
    properties |= _VALUES | {"clear": CLEAR} | ASKING
    required = ("type", "id", "rev")
    destructive = True

    async def run(self, caller: Caller, arguments: Json) -> Json:
        clear = arguments.get("clear", [])
        if "replace" in arguments and arguments.get("content") == "":  # It can only be filler there.
            del arguments["content"]
        given = with_cleared(_values(arguments), clear, _VALUES)
        edits = arguments.keys() & {"replace", *layout.PROPERTIES}
        if not given and not edits:
            raise invalid("replace", "or at least one new value is required")

        async def plan(kind: Kind, current: Item) -> list[Step]:
            values = given | await replaced(current, arguments | given, "content")
            values, warnings = await layout.applied(caller.client, current, arguments, values)
            steps = await kind.plan(current, values)
            meant = [*clear, *(values.keys() - given.keys())]
            check_cleared(current, steps[-1].values, clear)
            check_emptied(current, steps[-1].values, meant, count(given) + len(edits) == 1)
            steps[-1].warnings += warnings
            return steps

        address = (_without_own_tools(arguments["type"]), schemas.id_of(arguments["id"]), arguments["rev"])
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


def _values(arguments: Json) -> Json:
    return {key: arguments[key] for key in _VALUES if key in arguments}


def _without_own_tools(name: str) -> str:
    if (known := post_types.known(name)) and known.tools:
        raise invalid(
            "type",
            "has tools of its own, without which its plugin would not find it",
            f"Use {' or '.join(known.tools)}.",
        )
    return name
