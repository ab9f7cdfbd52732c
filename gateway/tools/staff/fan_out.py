"""lit-fleet-call"""

import asyncio
import math
from itertools import count, starmap

import structlog

from gateway.access.staff import membership
from gateway.access.staff.site_grants import MemberAccounts, SiteGrants, no_such_site
from gateway.common import progress, requestid
from gateway.common.errors import Forbidden, GatewayError, invalid
from gateway.common.jsonio import Json
from gateway.common.network import MIB
from gateway.common.read_budget import ReadBudget
from gateway.common.text import printable
from gateway.common.time_limit import Limit
from gateway.gate import results
from gateway.gate.call import Call, Request
from gateway.gate.tool import integer, text
from gateway.policy.decision import Effect
from gateway.tools.staff.answers import Answers, longest_short
from gateway.tools.staff.fleet import CHARS, FleetCaller, FleetTool, page_of, room_in_reply
from gateway.tools.staff.site_calls import SiteCalls
from gateway.wordpress.failures import SiteError
from gateway.wordpress.site import Site

MAX_SITES = 500
# For replies that are still arriving: each site on its own, and beyond that all of them together.
OWN_BYTES, SHARED_BYTES = MIB // 4, 128 * MIB
_GRACE = 0.25  # Lets the site's own deadline, which names the cause, come first.
_PROPOSING = ("lit/content-replace", "lit/changes-propose")
_NOT_READY = {
    "code": "lit_site_unavailable",
    "message": "Your account on this site was not ready in time. Setting it up goes on.",
    "hint": "The call did not run. Call again for this site.",
}
log = structlog.get_logger()


class FleetCall(FleetTool):
    name = "lit-fleet-call"
    title = "One call on many sites"
    description = (
        "Run one reading tool on many sites at once; each has its own result or error. It writes nothing. "
        "With lit-content-replace, lit-changes-propose or a content write with propose: true, it makes one "
        "proposal per site, which lit-fleet-apply then rolls out."
    )
    properties = {
        "sites": {
            "type": "array",
            "description": "Ids, globs such as * and tag:NAME",
            "items": text("", 100, minLength=1),
            "minItems": 1,
            "maxItems": MAX_SITES,
        },
        "tool": text("The tool's name", 100),
        "arguments": {"type": "object", "description": "Its arguments, without site"},
        "timeout": integer("Seconds for each site, if less than its own limit", most=600),
        "page": integer(f"Of up to {MAX_SITES} sites each; 1 if left out", most=1000),
        "max_chars": CHARS,
    }
    required = ("sites", "tool")

    def __init__(self, site_grants: SiteGrants, site_calls: SiteCalls) -> None:
        self._site_grants = site_grants
        self._site_calls = site_calls
        self._budget = ReadBudget(OWN_BYTES, SHARED_BYTES)

    async def run(self, caller: FleetCaller, arguments: Json) -> Json:
        if arguments["tool"] not in self._site_calls.tools:
            raise invalid("tool", "is not one of the tools that take a site")
        if "site" in (inner := arguments.get("arguments", {})):
            raise invalid("arguments.site", "must be left out; `sites` chooses them")
        chosen, unmatched = _choose(caller.sites, arguments["sites"])
        accounts = await self._site_grants.accounts_of(caller.connection)
        request = Request("tools/call", arguments["tool"], inner)

        by_id = {site.id: site for site in chosen}
        entries, more = page_of([longest_short(each) for each in (*unmatched, *by_id)], arguments, MAX_SITES)
        sites = [by_id[each["site"]] for each in entries if each["site"] in by_id]
        unmatched = [each["site"] for each in entries if each["site"] not in by_id]
        answers = Answers([*(site.id for site in sites), *unmatched], room_in_reply(arguments))
        finished = count(1)

        async def ask(position: int, site: Site) -> None:
            seconds = min(
                arguments.get("timeout", math.inf), site.config.timeout + _GRACE, site.config.own_seconds
            )
            with progress.told_to(None), Limit(seconds):
                answers.add(position, await self._outcome(caller, site, request, accounts, seconds))
            progress.report(next(finished), len(sites))

        await asyncio.gather(*starmap(ask, enumerate(sites)))
        for position, pattern in enumerate(unmatched, len(sites)):
            answers.add(position, {"error": no_such_site(pattern).payload()})
        return answers.reply() | more

    async def _outcome(
        self, caller: FleetCaller, site: Site, request: Request, accounts: MemberAccounts, seconds: float
    ) -> Json:
        try:
            async with asyncio.timeout(seconds):
                with self._budget.job():
                    result = await self._site_calls.call(
                        caller.connection, caller.session, site, request, accounts, _reads_or_proposes
                    )
        except TimeoutError:
            has_account = site in caller.connection.site_grants
            return {"error": SiteError("timeout").payload() if has_account else _NOT_READY}
        except GatewayError as error:
            return {"error": error.payload()}
        except Exception:
            log.error("internal_error", site=site.id, exc_info=True)
            message = f"The gateway failed. Request id: {requestid.current.get()}."
            return {
                "error": GatewayError(message, "Give the request id to the gateway's operator.").payload()
            }
        if result.get("isError"):
            return {"error": {"code": "tool_error", "message": results.text_of(result)[:2000]}}
        return {"result": result.get("structuredContent", {"content": result["content"]})}


def _reads_or_proposes(call: Call) -> None:
    if call.operation is None or call.operation.effect is Effect.READ:
        return
    if not (call.plans_changes and (call.name in _PROPOSING or call.arguments.get("propose") is True)):
        raise Forbidden(
            f"lit-fleet-call only reads and proposes, and {printable(call.name)} may change the site.",
            "Pass propose: true where the tool takes it, or call it on one site at a time.",
        )


def _choose(sites: list[Site], patterns: list[str]) -> tuple[list[Site], list[str]]:
    """The sites in the config's order, and the patterns that select none."""
    by_id = {site.id: site for site in sites}
    chosen, unmatched = set(), []
    for pattern in dict.fromkeys(each.strip().lower() for each in patterns):
        found = (
            [pattern]
            if pattern in by_id
            else [s.id for s in sites if membership.selects([pattern], s.id, s.config)]
        )
        chosen.update(found)
        if not found:
            unmatched.append(printable(pattern, 63))
    return [site for site in sites if site.id in chosen], unmatched
