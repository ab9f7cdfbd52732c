"""The history of changes, applying a proposal, cancelling, and undo."""

import math

from gateway.changes import runs, timing
from gateway.changes.records import NONE
from gateway.changes.service import SHARE_FOR_WAITING, DropNeedsApproval
from gateway.common import jsonio, time_limit
from gateway.common.errors import invalid
from gateway.common.jsonio import Json
from gateway.common.translation import _
from gateway.config import values
from gateway.content import site_time
from gateway.content.site_kinds import kind_named
from gateway.gate.call import Request
from gateway.gate.caller import Caller
from gateway.gate.tool import integer, text
from gateway.store.changes import Filter
from gateway.store.states import State
from gateway.tools import sizes
from gateway.tools.content import describing, schemas
from gateway.tools.content.describing import PART
from gateway.tools.content.replies import ITEMS_PER_PAGE, ChangeTool, WriteTool
from gateway.tools.content.schemas import ASKING, CHANGE, ID, ITEMS, TYPE

_LONGEST_WAIT = 40


class ListChanges(ChangeTool):
    name = "lit-changes-list"
    title = "List changes"
    description = (
        "What was changed through the gateway, newest first. "
        "With `type` and `id`: that item's history, and WordPress's own `revisions`."
    )
    properties = {
        "type": TYPE,
        "id": ID,
        "state": {"type": "string", "enum": [*map(str, State)]},
        "since": text("Such as 2027-03-22 or 2d", 40),
        "limit": integer("", most=50),
        "page": integer("", most=1_000_000),
    }
    is_read = True
    needs = ("lit/content-get",)

    async def run(self, caller: Caller, arguments: Json) -> Json:
        if "id" in arguments and "type" not in arguments:
            raise invalid("id", "needs `type`")
        more: Json = {}
        item_id = None
        if "id" in arguments:
            kind = await kind_named(caller.client, arguments["type"])
            item = await kind.read_if_open(schemas.id_of(arguments["id"]))
            item_id = str(item.id if item else arguments["id"])
            more["revisions"] = await kind.revisions(item) if item else []
        wanted = Filter(
            type=arguments.get("type"),
            item_id=item_id,
            states=[State(arguments["state"])] if "state" in arguments else (),
            since=await _moment(caller, arguments["since"]) if "since" in arguments else None,
        )
        found, total = await self.changes.history.list(
            caller, wanted, arguments.get("limit", 20), arguments.get("page", 1)
        )
        listed = [await self.change_reply(seen, with_diffs=False) for seen in found]
        room = sizes.ROOM - sizes.size(more)
        if sizes.size(listed) > room:  # lit-changes-get has the rest.
            for change in listed:
                change |= {"items": change["items"][:1], "warnings": [], "reason": change["reason"][:100]}
        return {"changes": sizes.fitted(listed, room), "total": total} | more


class GetChange(ChangeTool):
    name = "lit-changes-get"
    title = "Read a change"
    description = "One change with its state and diffs."
    properties = {
        "change": CHANGE,
        "page": integer("", most=1000),
        "offset": integer("", least=0),
        "wait": integer("Seconds, while it is waiting or applying", least=0, most=_LONGEST_WAIT),
    }
    required = ("change",)
    is_read = True
    waits = True
    needs = ("lit/content-get",)

    async def run(self, caller: Caller, arguments: Json) -> Json:
        if wait := arguments.get("wait"):
            change = await self.changes.history.load_for(caller, arguments["change"], NONE)
            seconds = min(wait, SHARE_FOR_WAITING * time_limit.seconds_left(math.inf))
            states = [State.WAITING, State.APPLYING]
            if change.awaits_file and not change.job.stays_proposed:
                states.append(State.PROPOSED)
            await self.changes.jobs.wait(change.id, seconds, states)
        end = ITEMS_PER_PAGE * arguments.get("page", 1)
        positions = range(end - ITEMS_PER_PAGE, end)
        change = await self.changes.history.load_for(caller, arguments["change"], positions)
        await self.changes.jobs.watcher.look_again(change)
        seen = await self.changes.history.see(caller, change, positions)
        reply, values = await self.change_reply(seen), seen.change.edits[0].retained
        if values and values.result and seen.change.login == caller.grant.record.login:
            result = values.result.get("structuredContent", values.result)
            room = min(sizes.ROOM - sizes.size(reply), PART)
            if len(whole_text := jsonio.dumps(result)) > room:
                offset = arguments.get("offset", 0)
                return reply | describing.text_part("result", whole_text, offset, None, room)
            return reply | {"result": result}
        return reply


class ApplyChange(WriteTool):
    name = "lit-changes-apply"
    title = "Apply a change"
    description = "Write a change that you proposed, or the rest of a partial one."
    properties = {
        "change": CHANGE,
        "items": ITEMS,
        "at": text("Apply it then, in the site's time: 2027-03-22 19:00", 40, minLength=1),
        "until": text("Undo it then", 40, minLength=1),
    }
    required = ("change",)
    serves_one_item = is_step = False
    destructive = True

    async def run(self, caller: Caller, arguments: Json) -> Json:
        times = await timing.times_of(caller, arguments.get("at"), arguments.get("until"))
        return await self.reply(
            await self.changes.apply(caller, arguments["change"], schemas.addresses(arguments), times)
        )


class CancelChange(WriteTool):
    name = "lit-changes-cancel"
    title = "Cancel a change"
    description = "Withdraw an open change, stop a running one, or drop an `until`. It undoes nothing."
    properties = {"change": CHANGE}
    required = ("change",)
    is_step = False

    async def run(self, caller: Caller, arguments: Json) -> Json:
        history = self.changes.history
        try:
            await self.changes.cancel(caller, arguments["change"], caller.is_approved)
        except DropNeedsApproval as needed:
            request = Request("tools/call", self.name, arguments)._asdict()
            drop = runs.for_review(caller, self.ability, _("Keep a change past its end"), request, arguments)
            drop.job.guards = needed.guards
            raise await self.changes.waiting.ask(caller, drop) from None
        return await self.change_reply(await history.get(caller, arguments["change"], range(ITEMS_PER_PAGE)))


class Undo(WriteTool):
    name = "lit-content-undo"
    title = "Undo a change"
    description = "Take back what a change did, and trash what it created."
    properties = {
        "change": CHANGE,
        "rev": text("Only if an error asks for it", 64, minLength=1),
        "items": ITEMS,
    } | ASKING
    required = ("change",)
    serves_one_item = is_step = False
    destructive = True

    async def run(self, caller: Caller, arguments: Json) -> Json:
        which = (arguments["change"], arguments.get("rev"), schemas.addresses(arguments))
        return await self.reply(await self.changes.undo(self.ask(caller, arguments), *which))


async def _moment(caller: Caller, given: str) -> float:
    try:
        moment = values.moment(given)
    except ValueError:
        raise invalid("since", "must be a day, such as 2027-03-22, or a span, such as 2d") from None
    return moment.replace(tzinfo=moment.tzinfo or await site_time.zone(caller.client)).timestamp()
