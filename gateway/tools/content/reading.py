"""Search and get."""

from dataclasses import replace

from gateway.common import jsonio
from gateway.common.errors import invalid
from gateway.common.jsonio import Json
from gateway.content import addresses, merged_list
from gateway.content.item import Item, ItemId
from gateway.content.kind import Kind, Query
from gateway.content.site_kinds import all_kinds, kind_named
from gateway.gate.caller import Caller
from gateway.gate.tool import Tool, integer, text
from gateway.tools import sizes
from gateway.tools.content import describing, layout, schemas
from gateway.tools.content.schemas import ID, LONGEST_CONTENT, TYPE

STATUSES = ["draft", "pending", "publish", "future", "private", "trash", "approved", "hold", "spam"]


class Search(Tool):
    name = "lit-content-search"
    title = "Search content"
    description = (
        "List pages and posts, last changed first, or with `type` any of the answer's `types`, such as "
        "files, comments or the theme's parts."
    )
    properties = {
        "query": text("Words in the title or content", 200),
        "type": text("", 80),
        "status": {"type": "string", "enum": ["any", *STATUSES]},
        "without_alt": {
            "type": "boolean",
            "description": "With type attachment",
        },
        "limit": integer("", most=100),
        "page": integer("", most=1_000_000),
    }
    is_read = True

    async def run(self, caller: Caller, arguments: Json) -> Json:
        limit = arguments.get("limit", 20)
        offset = limit * (arguments.get("page", 1) - 1)
        query = Query(
            arguments.get("query", ""), arguments.get("status", "any"), arguments.get("without_alt", False)
        )
        if query.without_alt and arguments.get("type") != "attachment":
            raise invalid("without_alt", "needs type attachment")
        if arguments.get("type"):
            kinds = [await kind_named(caller.client, arguments["type"])]
        else:
            kinds = [
                kind for kind in (await all_kinds(caller.client)).values() if kind.is_searched_by_default
            ]
        if kinds and query.status not in ("any", *kinds[0].statuses):
            raise invalid("status", f"a {kinds[0].name} has {', '.join(kinds[0].statuses) or 'no status'}")
        types = list(await all_kinds(caller.client))
        if arguments.get("type"):
            items, total = await kinds[0].search(query, offset, limit)
            skipped = {kind.name: kind.unlisted for kind in kinds if kind.unlisted}
        else:
            items, total, skipped = await merged_list.across(kinds, query, offset, limit)
            searched = {kind.name for kind in kinds}
            skipped |= {name: "only with `type`" for name in types if name not in searched}
        reply: Json = {"items": [], "total": total, "types": types}
        if skipped:
            reply["not_searched"] = sizes.fitted_gaps([{"type": k, "reason": v} for k, v in skipped.items()])
        return reply | {"items": sizes.fitted(items, sizes.ROOM - sizes.size(reply))}


class Get(Tool):
    name = "lit-content-get"
    title = "Read content"
    description = (
        "One page, post or other item with its `rev`. While `next_offset` is not null, there is more."
    )
    properties = {
        "type": TYPE,
        "id": ID,
        "url": text("In place of type and id", 2000, minLength=1),
        "outline": {"type": "boolean", "description": "List its blocks by position"},
        "block": layout.POSITION | {"description": "Only the one at this position"},
        "revision": integer("An id from lit-changes-list"),
        "offset": integer("", least=0),
        "length": integer("In characters", most=LONGEST_CONTENT),
        "field": text("One of `long_fields`", 200),
        "fields_page": integer(""),
    }
    is_read = True

    async def run(self, caller: Caller, arguments: Json) -> Json:
        kind, item_id = await _addressed(caller, arguments)
        item = await kind.read(item_id)
        if "revision" not in arguments:
            return await self._described(kind, item, arguments)
        earlier = replace(item, state=item.state | await kind.revision(item, arguments["revision"]))
        # The `rev` is the one that `restore` needs.
        return await self._described(kind, earlier, arguments) | {
            "revision": arguments["revision"],
            "rev": item.rev,
        }

    async def _described(self, kind: Kind, item: Item, arguments: Json) -> Json:
        part = (arguments.get("offset", 0), arguments.get("length"))
        if arguments.get("outline") or "block" in arguments:
            outline = describing.text_part(*await layout.described(item, arguments.get("block")), *part)
            return {"id": item.id, "type": item.type, "title": item.title[:300], **outline, "rev": item.rev}
        if name := arguments.get("field"):
            fields = (await describing.describe_in_full(kind, item)).get("fields", {})
            if name not in fields:
                raise invalid("field", "is not one of this item's fields")
            whole_text = fields[name] if isinstance(fields[name], str) else jsonio.dumps(fields[name])
            return {
                "id": item.id,
                "type": item.type,
                **describing.text_part("value", whole_text, *part),
                "rev": item.rev,
            }
        reply = await describing.describe(kind, item, *part, arguments.get("fields_page", 1))
        warnings = [*reply.get("warnings", ()), *await kind.notices(item)]
        return reply | ({"warnings": warnings} if warnings else {})


async def _addressed(caller: Caller, arguments: Json) -> tuple[Kind, ItemId]:
    if "url" in arguments and "id" not in arguments:
        return await addresses.item_at(caller.client, arguments["url"])
    for key in ("type", "id"):
        if key not in arguments:
            raise invalid(key, "is required, unless url stands in place of type and id")
    if "url" in arguments:
        raise invalid("url", "cannot be combined with id")
    return await kind_named(caller.client, arguments["type"]), schemas.id_of(arguments["id"])
