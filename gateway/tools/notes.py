"""A site's shared memory for its users' assistants, in the gateway's store."""

from gateway.access.levels import is_reviewer
from gateway.common import clock
from gateway.common.errors import Forbidden, NotFound, ValidationFailed
from gateway.common.jsonio import Json
from gateway.common.text import printable
from gateway.gate.caller import Caller
from gateway.gate.tool import Tool, ToolGroup, integer, text
from gateway.store import notes
from gateway.store.store import Store
from gateway.tools import sizes
from gateway.tools.content.describing import text_part


class StoreTool(Tool):
    def __init__(self, store: Store) -> None:
        self.store = store


class CreateNote(StoreTool):
    name = "lit-notes-create"
    title = "Create a note"
    description = "Save a note for everyone's assistants on this site, outside WordPress."
    properties = {
        "title": text("", 200, minLength=1),
        "content": text("", 50_000, minLength=1),
        "tags": {"type": "array", "items": text("", 50), "maxItems": 20},
    }
    required = ("title", "content")
    is_public = False

    async def run(self, caller: Caller, arguments: Json) -> Json:
        title, tags, author = arguments["title"], arguments.get("tags", []), caller.grant.record.login
        note_id = await self.store.write(notes.add, _site(caller), title, arguments["content"], tags, author)
        if note_id is None:
            raise ValidationFailed(
                f"This site has reached the limit of {notes.MAX_PER_SITE} notes.",
                "Delete an outdated one with lit-notes-delete.",
            )
        return {"id": note_id, "title": title}


class ListNotes(StoreTool):
    name = "lit-notes-list"
    title = "List notes"
    description = "This site's notes, newest first."
    properties = {
        "search": text("", 200),
        "limit": integer("", most=50),
    }
    is_read = True

    async def run(self, caller: Caller, arguments: Json) -> Json:
        found = await self.store.read(
            notes.search, _site(caller), arguments.get("search", ""), arguments.get("limit", 10)
        )
        rows = [
            {"id": n.id, "title": n.title, "tags": n.tags, "preview": printable(n.content)} for n in found
        ]
        if sizes.size(rows) > sizes.ROOM:  # lit-notes-get has the rest.
            rows = [row | {"tags": row["tags"][:3]} for row in list[Json](rows)]
        return {"notes": sizes.fitted(rows, sizes.ROOM, ("title", "preview"))}


class GetNote(StoreTool):
    name = "lit-notes-get"
    title = "Read a note"
    description = "One note."
    properties = {"id": integer(""), "offset": integer("", least=0)}
    required = ("id",)
    is_read = True

    async def run(self, caller: Caller, arguments: Json) -> Json:
        note = await _note(self.store, caller, arguments["id"])
        return {
            "id": note.id,
            "title": note.title,
            **text_part("content", note.content, arguments.get("offset", 0), None),
            "tags": note.tags,
            "created": clock.iso(note.created_at),
            "author": note.author,
        }


class DeleteNote(StoreTool):
    name = "lit-notes-delete"
    title = "Delete a note"
    description = "Delete a note for good."
    properties = {"id": integer("")}
    required = ("id",)
    destructive = True
    is_public = False
    needs = (CreateNote.name,)  # A policy that keeps notes from being written keeps them from being deleted.

    async def run(self, caller: Caller, arguments: Json) -> Json:
        note, grant = await _note(self.store, caller, arguments["id"]), caller.grant
        if note.author != grant.record.login and not is_reviewer(caller.site.config, grant.roles):
            raise Forbidden(
                f"Only {note.author} or one of the site's reviewers may delete this note.",
                "Tell the user; do not retry.",
            )
        await self.store.write(notes.remove, _site(caller), note.id)
        return {"id": note.id, "title": note.title, "deleted": True}


async def _note(store: Store, caller: Caller, note_id: int) -> notes.Note:
    note = await store.read(notes.get, _site(caller), note_id)
    if note is None:
        raise NotFound(f"This site has no note {note_id}.", "lit-notes-list shows the ids.")
    return note


def _site(caller: Caller) -> notes.SiteKey:
    return caller.site.id, caller.site.url


def group(store: Store) -> ToolGroup:
    return ToolGroup(
        [CreateNote(store), ListNotes(store), GetNote(store), DeleteNote(store)], lambda site: site.notes
    )
