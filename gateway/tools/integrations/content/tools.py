"""Get, create, update, set-status and undo."""

from gateway.common.errors import Conflict, NotFound, invalid
from gateway.common.jsonio import Json
from gateway.content import blocks
from gateway.store import changes
from gateway.store.store import Store
from gateway.tools.base import Integration, StoreTool, Tool, text, whole
from gateway.tools.caller import Caller
from gateway.tools.integrations.content import terms, types, writing
from gateway.tools.integrations.content.calendar import EVENT, editor_for
from gateway.tools.integrations.content.posts import FIELD, META, Post, PostEditor
from gateway.tools.integrations.content.search import STATUSES, Search

PART = 30_000
LONGEST_CONTENT = 4_000_000
REV = text("The `rev` of your last read or write of it", 64, minLength=1)
REPLACE = {
    "type": "array",
    "description": "Edits in place, applied in order. Each `old` must match exactly once.",
    "minItems": 1,
    "maxItems": 50,
    "items": {
        "type": "object",
        "properties": {
            "old": text("Text to find", 100_000, minLength=1),
            "new": text("Its replacement", LONGEST_CONTENT),
        },
        "required": ["old", "new"],
        "additionalProperties": False,
    },
}
_ADDRESS = {"type": text("page, post, or another type from lit-content-search", 60), "id": whole("Its id")}
_PLAIN_VALUES = {
    "title": text("The title"),
    "content": text("The whole content, as block markup", LONGEST_CONTENT),
    "excerpt": text("The excerpt", 10_000),
    "slug": text("The last part of its address", 200),
    "parent": whole("The parent's id; 0 for none", least=0),
    "featured_media": whole("An id from lit-media-upload; 0 for none", least=0),
}
_VALUES = _PLAIN_VALUES | {
    "terms": {
        "type": "object",
        "description": 'Names by taxonomy, as in {"tags": ["Bread"]}. Each list replaces the old one.',
        "additionalProperties": {"type": "array", "items": text("A name", 200, minLength=1), "maxItems": 30},
    },
    "fields": {
        "type": "object",
        "description": "Custom fields, as lit-content-get shows them",
        "additionalProperties": True,
    },
}


class Get(Tool):
    name = "lit-content-get"
    title = "Read content"
    description = (
        "One page, post or other item with its raw content and its `rev`. "
        "Long content comes in parts: while `next_offset` is not null, there is more."
    )
    properties = _ADDRESS | {
        "offset": whole("Where in the content to start", least=0),
        "length": whole(f"How many characters; {PART} if left out", most=LONGEST_CONTENT),
    }
    required = ("type", "id")
    is_read = True

    async def run(self, caller: Caller, arguments: Json) -> Json:
        editor = await editor_for(caller, arguments["type"])
        post = await editor.read(arguments["id"])
        names = await terms.names_of(caller, editor.kind, post)
        return describe(editor, post, arguments.get("offset", 0), arguments.get("length", PART)) | {
            "terms": names
        }


class Create(Tool):
    name = "lit-content-create"
    title = "Create a draft"
    description = "Create a page, post or other item. It is always a draft."
    properties = {"type": _ADDRESS["type"]} | _VALUES
    required = ("type", "title")

    async def run(self, caller: Caller, arguments: Json) -> Json:
        editor = await _plain_editor(caller, arguments["type"])
        values = {key: arguments[key] for key in _PLAIN_VALUES if key in arguments}
        await writing.check_safe_to_create(editor, values)
        wanted_terms = terms.check_taxonomies(editor.kind, arguments.get("terms", {}))
        # Which custom fields exist shows only on a post, so each is offered both ways.
        rules = await types.field_rules(caller, editor.kind)
        fields = arguments.get("fields", {})
        offered = {META + key: value for key, value in fields.items()}
        offered |= {FIELD + key: value for key, value in fields.items() if rules.is_writable(key)}
        values |= await terms.ids_for(caller, wanted_terms)
        post = await editor.create(offered | values)
        warnings = writing.differences(values | {"status": "draft"}, post.state)
        warnings += writing.differences(fields, post.group(META, FIELD))
        names = {taxonomy.key: names for taxonomy, names in wanted_terms.items()}
        return describe(editor, post, 0, PART) | {"terms": names, "warnings": warnings}


class Update(StoreTool):
    name = "lit-content-update"
    title = "Edit content"
    description = (
        "Change a page, post or other item; a published one changes live. Prefer `replace` to `content`. "
        "What is left out stays as it is, and the status never changes."
    )
    properties = _ADDRESS | {"rev": REV, "replace": REPLACE} | _VALUES
    required = ("type", "id", "rev")
    destructive = True

    async def run(self, caller: Caller, arguments: Json) -> Json:
        if not arguments.keys() & {"replace", *_VALUES}:
            raise invalid("replace", "or at least one new value is required")
        editor = await _plain_editor(caller, arguments["type"])
        wanted_terms = terms.check_taxonomies(editor.kind, arguments.get("terms", {}))

        async def plan(current: Post) -> Json:
            values = {key: arguments[key] for key in _PLAIN_VALUES if key in arguments}
            values |= replaced(current, arguments, "content")
            if unsupported := values.keys() - current.state.keys():
                raise invalid(min(unsupported), f"a {editor.kind.slug} has no such field")
            return values | _custom_fields(current, arguments.get("fields", {}))

        return await writing.change(
            self.store,
            editor,
            arguments["id"],
            arguments["rev"],
            plan,
            lambda _: terms.ids_for(caller, wanted_terms),
        )


class SetStatus(StoreTool):
    name = "lit-content-set-status"
    title = "Publish, unpublish or trash"
    description = "Change an item's or event's status. Use it only when the user asks for exactly that."
    properties = _ADDRESS | {"rev": REV, "status": {"type": "string", "enum": STATUSES}}
    required = ("type", "id", "rev", "status")
    destructive = True

    async def run(self, caller: Caller, arguments: Json) -> Json:
        async def plan(_: Post) -> Json:
            return {"status": arguments["status"]}

        editor = await editor_for(caller, arguments["type"])
        return await writing.change(self.store, editor, arguments["id"], arguments["rev"], plan)


class Undo(StoreTool):
    name = "lit-content-undo"
    title = "Undo a change"
    description = "Restore what an item held before a change. It refuses if the item has been edited since."
    properties = {
        "change": text("The `change` that the write returned", 64),
        "rev": text("Only for a change whose outcome was unknown: the item's current `rev`", 64),
    }
    required = ("change",)
    destructive = True

    async def run(self, caller: Caller, arguments: Json) -> Json:
        change = await self.store.read(changes.get, caller.site.id, caller.site.url, arguments["change"])
        if change is None:
            raise NotFound(
                "This site has no such change.", "It may be too old; WordPress may have a revision."
            )
        if not (rev := change.rev_after or arguments.get("rev")):
            raise Conflict(
                "The outcome of this change was never confirmed.",
                f"Read {change.post_type} {change.post_id}, make sure nobody has edited it since, and pass its rev.",
            )

        async def plan(current: Post) -> Json:
            previous = {key: value for key, value in change.previous.items() if key in current.state}
            if previous["status"] != current.state["status"]:
                caller.require(False, SetStatus.name)  # Or undo would be a way to publish.
            return previous

        editor = await editor_for(caller, change.post_type)
        return await writing.change(self.store, editor, change.post_id, rev, plan)


def describe(editor: PostEditor, post: Post, offset: int, length: int) -> Json:
    content, end = post.state.get("content", ""), offset + length
    return {
        "id": post.id,
        "type": editor.kind.slug,
        **{key: post.state.get(key) for key in ("status", *_PLAIN_VALUES)},
        "link": post.link,
        "modified": post.modified,
        "content": content[offset:end],
        "content_length": len(content),
        "next_offset": end if end < len(content) else None,
        "fields": post.group(META, FIELD),
        **post.group(EVENT),
        "rev": post.rev,
    }


def replaced(current: Post, arguments: Json, whole_text: str) -> Json:
    if "replace" not in arguments:
        return {}
    if whole_text in arguments:
        raise invalid("replace", f"cannot be combined with {whole_text}")
    pairs = [(edit["old"], edit["new"]) for edit in arguments["replace"]]
    content = blocks.replace_each(current.state.get("content", ""), pairs)
    return {"content": content}


async def _plain_editor(caller: Caller, slug: str) -> PostEditor:
    if slug == types.EVENT:
        raise invalid(
            "type", "the calendar would not find such an event", "Use lit-events-create or lit-events-update."
        )
    return await editor_for(caller, slug)


def _custom_fields(current: Post, fields: Json) -> Json:
    keys = {key.partition(".")[2]: key for key in current.state if key.startswith((META, FIELD))}
    if unknown := fields.keys() - keys.keys():
        offered = ", ".join(keys) or "none"
        raise invalid("fields", f"{min(unknown)[:60]} is not open to REST; these are: {offered}")
    return {keys[name]: value for name, value in fields.items()}


def integration(store: Store) -> Integration:
    tools = [Search(), Get(), Create(), Update(store), SetStatus(store), Undo(store)]
    return Integration(tools, lambda site: site.content)
