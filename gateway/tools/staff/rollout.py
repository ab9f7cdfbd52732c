"""lit-fleet-apply"""

import asyncio
import time
from collections import Counter
from datetime import datetime
from functools import partial

from gateway.access.fleet import Fleet
from gateway.access.staff import membership
from gateway.access.staff.site_grants import MemberAccounts, SiteGrants
from gateway.changes import rollout_order, timing
from gateway.changes.rollouts import POLL_SECONDS, Rollouts
from gateway.common import clock
from gateway.common.errors import Forbidden, GatewayError, ValidationFailed, invalid
from gateway.common.jsonio import Json
from gateway.common.levels import Level
from gateway.common.network import MIB
from gateway.common.tasks import gather_limited
from gateway.common.text import printable
from gateway.common.time_limit import Limit
from gateway.gate.gate import Gate
from gateway.gate.tool import integer, text
from gateway.policy.decision import Effect, Operation, decide
from gateway.store import rollouts
from gateway.store.grants import StoredGrant
from gateway.store.rollouts import Part, Rollout, RolloutState, Standing
from gateway.store.states import State
from gateway.tools.staff.fan_out import MAX_SITES
from gateway.tools.staff.fleet import PAGE, FleetCaller, FleetTool, page_of

# One page has to show it all.
MOST_ITEMS, MOST_BYTES = 5000, 20 * MIB
_LONGEST_WAIT = 40
_MOST_NAMED = 20
_APPLYING = Operation(("lit-changes-apply",), Effect.PUBLIC, barred_by=("lit/fleet-apply",))
_HINTS = {
    RolloutState.WAITING: "Nothing has changed yet. Give the user the review_url; a person has to approve it there.",
    RolloutState.SCHEDULED: "Nothing has changed yet. It begins at `at`.",
    RolloutState.RUNNING: "It is not done. A site that is `waiting` needs a decision at its own review_url.",
    RolloutState.STOPPED: (
        "lit-changes-get tells what happened on each site in `stopped_at`. Without any, it was held up for an hour. "
        "Tell the user, and let them choose between continue and cancel."
    ),
}


class FleetApply(FleetTool):
    name = "lit-fleet-apply"
    title = "Roll out changes"
    description = (
        "Apply your proposals on many sites, in the given order, after one approval by a person. The `first` go "
        "ahead, and it stops at any site that is not well. Give `changes`, or `rollout` and `action`. "
        "Cancelling undoes nothing."
    )
    properties = {
        "changes": {
            "type": "array",
            "description": "One proposal for each site, as from lit-fleet-call",
            "items": {
                "type": "object",
                "properties": {"site": text("", 100, minLength=1), "change": text("", 64, minLength=1)},
                "required": ["site", "change"],
                "additionalProperties": False,
            },
            "minItems": 1,
            "maxItems": MAX_SITES,
        },
        "first": integer("How many sites go ahead; 1 if left out", most=MAX_SITES),
        "at": text("Begin then, with a UTC offset: 2027-03-22T02:00+01:00", 40, minLength=1),
        "rollout": text("", 64, minLength=1),
        "action": {"type": "string", "enum": ["get", "continue", "cancel"]},
        "wait": integer("Seconds, while it is waiting or running", least=0, most=_LONGEST_WAIT),
        "page": PAGE,
    }
    is_read = False
    destructive = True

    def __init__(self, fleet: Fleet, site_grants: SiteGrants, gate: Gate, service: Rollouts) -> None:
        self._fleet = fleet
        self._site_grants = site_grants
        self._gate = gate
        self._rollouts = service

    async def run(self, caller: FleetCaller, arguments: Json) -> Json:
        deadline, action = time.monotonic() + arguments.get("wait", 0), arguments.get("action", "get")
        if ("changes" in arguments) == ("rollout" in arguments):
            raise invalid("changes", "or `rollout` is needed, and not both")
        if "changes" in arguments:
            if action != "get":
                raise invalid("action", "needs `rollout`")
            with Limit(_LONGEST_WAIT):
                rollout = await self._ask(caller, arguments)
        elif "at" in arguments:
            raise invalid("at", "cannot be changed", "Cancel the rollout, and ask for a new one.")
        else:
            rollout = await self._act(caller, arguments["rollout"], action)
        while rollout.state in (RolloutState.WAITING, RolloutState.RUNNING) and time.monotonic() < deadline:
            await asyncio.sleep(POLL_SECONDS)
            rollout = await self._rollouts.load_for(caller.connection, rollout.id)
        return await self._reply(rollout, arguments)

    async def _act(self, caller: FleetCaller, rollout_id: str, action: str) -> Rollout:
        connection = caller.connection
        rollout = await self._rollouts.load_for(connection, rollout_id)
        if action == "get":
            return rollout
        if connection.record.level < Level.REVIEW:
            raise Forbidden(
                "This connection may not change what visitors see.", "Tell the user; do not retry."
            )
        if action == "cancel":
            await self._rollouts.cancel(rollout.id, connection.member.display_name)
        else:
            await self._rollouts.go_on(rollout.id)
        return await self._rollouts.load_for(connection, rollout_id)

    async def _ask(self, caller: FleetCaller, arguments: Json) -> Rollout:
        connection = caller.connection
        at = _moment(connection.record, arguments["at"]) if "at" in arguments else None
        parts = [Part(each["site"].strip().lower(), each["change"]) for each in arguments["changes"]]
        site, count = Counter(each.site for each in parts).most_common(1)[0]
        if count > 1:
            hint = "lit-changes-propose makes one change of several writes."
            raise invalid("changes", f"names {printable(site, 80)} more than once", hint)
        found = await self._rollouts.store.read(rollouts.proposals, [each.change for each in parts])
        accounts = await self._site_grants.accounts_of(connection)
        problems: dict[str, str] = {}

        async def grant_id(part: Part) -> str:
            try:
                return await self._grant_id(caller, accounts, part.site, dict(found.get(part.change, {})))
            except GatewayError as error:
                problems[printable(part.site, 80)] = error.message
                return ""

        grant_ids = await gather_limited(32, [partial(grant_id, each) for each in parts])
        if problems:
            raise ValidationFailed(
                f"{len(problems)} of {len(parts)} changes cannot be rolled out, so none was.",
                "`fields` says why, by site. Leave those out, or propose them anew.",
                dict(sorted(problems.items())[:_MOST_NAMED]),
            )
        items, size = (sum(each[key] for each in found.values()) for key in ("items", "size"))
        if items > MOST_ITEMS or size > MOST_BYTES:
            most = f"{MOST_ITEMS} items or {MOST_BYTES // MIB} MiB"
            raise invalid("changes", f"hold more than {most}", "Divide the sites among several rollouts.")
        by_change = dict(zip((each.change for each in parts), grant_ids, strict=True))
        expires_at = max(each["expires_at"] for each in found.values())
        return await self._rollouts.ask(
            connection, parts, by_change, arguments.get("first", 1), at, expires_at
        )

    async def _grant_id(
        self, caller: FleetCaller, accounts: MemberAccounts, site_id: str, change: Json
    ) -> str:
        """Raises unless this connection could ask to apply the change. Its job checks all that again."""
        site = self._site_grants.site(caller.connection, site_id)
        is_own = change.get("grant_id", "").startswith(membership.grant_prefix(caller.connection.member.id))
        if is_own and (change["site_id"], change["site_url"]) == (site.id, site.url):
            grant = await self._site_grants.grant(caller.connection, site, accounts)
            decide(self._gate.caller(grant, site, caller.session).policy, _APPLYING)
            if change["job"].get("lacks_file"):
                raise Forbidden("Its file has not been uploaded yet.", "")
            if grant.record.login == change["login"]:
                return grant.record.id
        raise Forbidden("You have no such open proposal on this site.", "")

    async def _reply(self, rollout: Rollout, arguments: Json) -> Json:
        standings = await self._rollouts.standings(rollout)
        rows, more = page_of([*map(self._row, rollout.parts, standings)], arguments)
        reply: Json = {
            "rollout": rollout.id,
            "state": rollout.state,
            "review_url": self._rollouts.url(rollout),
        }
        reply |= {"at": clock.iso(rollout.at)} if rollout.at else {}
        if rollout.state is RolloutState.STOPPED:
            unwell = rollout_order.next_turn(rollout.parts, standings, rollout.first).unwell
            reply["stopped_at"] = [each.site for each in unwell[:_MOST_NAMED]]
        reply |= {"hint": _HINTS[rollout.state]} if rollout.state in _HINTS else {}
        return reply | {"counts": dict(Counter(each.state.value for each in standings)), "sites": rows} | more

    def _row(self, part: Part, change: Standing) -> Json:
        row: Json = {"site": part.site, "change": part.change, "state": change.state}
        if change.state is State.WAITING and (site := self._fleet.configured.get(part.site)):
            row["review_url"] = self._fleet.review_url(site, part.change, change.grant_id)
        return row | ({"visitors": change.visitors} if change.visitors else {})


def _moment(record: StoredGrant, given: str) -> float:
    try:
        moment = datetime.fromisoformat(given)
    except ValueError:
        moment = None
    if moment is None or moment.tzinfo is None:
        hint = "The sites may be in several zones. Write it as 2027-03-22T02:00+01:00."
        raise invalid("at", "must be a time with a UTC offset", hint)
    if moment.timestamp() <= clock.now():
        raise invalid(
            "at", f"is in the past. It is {clock.iso(clock.now())}", "Give a later time, or leave it out."
        )
    return timing.within_reach(record, "at", moment.timestamp())
