"""Listing and applying updates of plugins and themes."""

from gateway.changes.planning import Plan
from gateway.changes.service import Changes
from gateway.common import clock
from gateway.common.errors import Forbidden, invalid
from gateway.common.guarded import UPDATE_SOFTWARE
from gateway.common.jsonio import Json
from gateway.common.messages import Message
from gateway.content.kind import Step
from gateway.content.kinds import software
from gateway.gate.caller import Caller
from gateway.gate.tool import Tool, ToolGroup, text
from gateway.tools import sizes
from gateway.tools.content import schemas
from gateway.tools.content.replies import WriteTool
from gateway.wordpress import companion, updates
from gateway.wordpress.client import SiteClient

CORE = "WordPress itself is not updated here, since that cannot be taken back."
_MOST_ITEMS = 40
_KINDS = {each.name: each for each in (software.Plugins, software.Themes)}
_STALE = "WordPress got no answer when it last asked for updates, so there may be more."


class ListUpdates(Tool):
    name = "lit-updates-list"
    title = "List updates"
    description = "Available updates of plugins, themes and WordPress."
    properties = {"refresh": {"type": "boolean"}}
    is_read = True

    async def run(self, caller: Caller, arguments: Json) -> Json:
        listing = await _listing(caller.client, arguments.get("refresh", False))
        rows = [_row(each) for each in listing.items if each.available]
        reply: Json = {"checked": listing.checked_at and clock.iso(listing.checked_at), "total": len(rows)}
        reply |= {} if listing.checked_at else {"warnings": [_STALE]}
        return {"updates": sizes.fitted(rows, sizes.ROOM - sizes.size(reply))} | reply


class ApplyUpdates(WriteTool):
    name = software.TOOL
    title = "Update"
    description = "Update to each `available` version. One that breaks the site is taken back. See lit-guide."
    properties = {
        "items": {
            "type": "array",
            "minItems": 1,
            "maxItems": _MOST_ITEMS,
            "items": {
                "type": "object",
                "properties": {
                    "type": {"type": "string", "enum": [*_KINDS, "core"]},
                    "id": text("", 200, minLength=1),
                    "version": text("", 200, minLength=1),
                },
                "required": ["type", "id", "version"],
                "additionalProperties": False,
            },
        }
    } | schemas.ASKING
    required = ("items",)
    needs = (UPDATE_SOFTWARE,)
    serves_one_item = is_step = False
    destructive = True

    async def run(self, caller: Caller, arguments: Json) -> Json:
        asked, client = arguments["items"], caller.client
        if any(each["type"] == "core" for each in asked):
            raise invalid("items", CORE, "Leave it out. The user can update it in wp-admin, after a backup.")
        if len({(each["type"], each["id"]) for each in asked}) < len(asked):
            raise invalid("items", "names a plugin or theme twice")
        listing, steps = await _listing(client), []
        for each in asked:
            kind = _KINDS[each["type"]](client)
            steps.append(
                Step(
                    kind, kind.named(schemas.id_of(each["id"]), listing), {software.VERSION: each["version"]}
                )
            )
        return await self.reply(await self.changes.make(self.ask(caller, arguments), Plan(steps)))


def group(changes: Changes) -> ToolGroup:
    return ToolGroup(
        [ListUpdates(), ApplyUpdates(changes)],
        lambda site: site.content,
        "companion",
        says_what_is_missing=True,
    )


async def _listing(client: SiteClient, refresh: bool = False) -> updates.Listing:
    await companion.require(client)
    if "updates" not in await companion.status(client):
        old = Message("The site's companion plugin is too old for updates.")
        raise Forbidden(old, "Tell the user. The site's operator can upload the present one.")
    if not await updates.is_offered(client):
        closed = Message("This WordPress account may not see or make updates.")
        raise Forbidden(closed, "Usually an administrator may. Tell the user; do not retry.")
    return await updates.listing(client.rest, refresh)


def _row(each: updates.Software) -> Json:
    row: Json = {key: getattr(each, key) for key in ("type", "id", "name", "version", "available")}
    row["since"] = each.since and clock.iso(each.since)
    if each.type == "core":
        return row | {"cannot_apply": CORE}
    obstacle = each.obstacle or each.offer_obstacle
    return row | {"active": each.is_active} | ({"cannot_apply": updates.why(obstacle)} if obstacle else {})
