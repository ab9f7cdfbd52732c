"""Find and replace: the whole site as its visitors read it."""

import contextlib
from collections.abc import AsyncGenerator

from gateway.changes import replacing
from gateway.common.errors import invalid
from gateway.common.jsonio import Json
from gateway.common.messages import Message, counted
from gateway.common.text import printable
from gateway.common.time_limit import Limit, seconds_left
from gateway.content.fields import name_of
from gateway.content.text_search import FieldMatches, Found, Search
from gateway.content.visitors import elsewhere, sample
from gateway.content.visitors.elsewhere import Elsewhere
from gateway.gate.caller import Caller
from gateway.gate.tool import Tool, integer, text
from gateway.markup.matching import Obstacle
from gateway.markup.wording import Wording
from gateway.tools import sizes
from gateway.tools.content import replies, schemas
from gateway.tools.content.replies import WriteTool
from gateway.tools.content.schemas import ITEMS, REASON

_PER_PAGE = 40
_ELSEWHERE_PART = 3_000
_SECONDS_FOR_PAGES = 10  # After the search, which they are read beside.
_UNREAD = {
    "type": "public_pages",
    "reason": "The home page could not be read, so `elsewhere` may lack places.",
}
_LONGEST = 2000
_SHARE_FOR_SEARCHING = 0.8  # Of a replace's time. The rest is for storing the proposal.
_SCOPE = {
    "types": {"type": "array", "items": {"type": "string", "maxLength": 80}, "minItems": 1, "maxItems": 100},
    "resume": text("", 200, minLength=1),
}


class Find(Tool):
    name = "lit-content-find"
    title = "Find text everywhere"
    description = (
        "Where a plain text stands: in pages, fields, the theme's parts, menus, widgets and settings. "
        "Tell the user of `not_searched` and `elsewhere`."
    )
    properties = {
        "text": text("", _LONGEST, minLength=1),
        "page": integer("", most=100_000),
    } | _SCOPE
    required = ("text",)
    needs = ("lit/content-get",)
    is_read = True

    async def run(self, caller: Caller, arguments: Json) -> Json:
        search = Search(caller.client, [_wording("text", arguments["text"])])
        first = (arguments.get("page", 1) - 1) * _PER_PAGE
        rows, total = [], 0
        with _Sampled(caller, search, arguments) as sampled:
            async for found in sampled.matches():
                for field in found.fields:
                    if first <= total < first + _PER_PAGE:
                        rows.append(_row(found, field))
                    total += 1
            gaps = await sampled.gaps()
        more = {"next_page": first // _PER_PAGE + 2} if total > first + _PER_PAGE else {}
        rest = {"total": total} | more | gaps
        return {"matches": sizes.fitted(rows, sizes.ROOM - sizes.size(rest))} | rest


class Replace(WriteTool):
    name = "lit-content-replace"
    title = "Replace text everywhere"
    description = (
        "Propose one change that replaces plain text wherever lit-content-find finds it. It writes nothing: "
        "read the diffs and `warnings`, then call lit-changes-apply."
    )
    properties = (
        {
            "replace": {
                "type": "array",
                "minItems": 1,
                "maxItems": 20,
                "items": {
                    "type": "object",
                    "properties": {
                        "old": text("Plain text, or a link's whole address", _LONGEST, minLength=1),
                        "new": text("", _LONGEST),
                    },
                    "required": ["old", "new"],
                    "additionalProperties": False,
                },
            },
            "items": ITEMS,
        }
        | _SCOPE
        | REASON
    )
    required = ("replace",)
    needs = ("lit/content-get",)

    async def run(self, caller: Caller, arguments: Json) -> Json:
        pairs = enumerate(arguments["replace"])
        wordings = [_wording(f"replace.{at}.old", each["old"], each["new"]) for at, each in pairs]
        with Limit(_SHARE_FOR_SEARCHING * seconds_left(caller.site.config.write_seconds)):
            search = Search(caller.client, wordings)
            with _Sampled(caller, search, arguments) as sampled:
                plan = await replacing.plan(caller, self.name, search, sampled.matches())
                gaps = await sampled.gaps()
        if places := gaps.get("elsewhere"):
            plan.warnings.insert(0, _out_of_reach(places))
        if _is_whole(arguments) and not search.resume:
            plan.replaced = elsewhere.outlasting(wordings)
            plan.elsewhere = list(
                dict.fromkeys([sample.home(caller.client), *(each["url"] for each in places or ())])
            )
        if not plan.steps:
            return {"change": None, "items": [], "warnings": replies.bounded(plan.warnings)} | gaps
        outcome = await self.changes.make(self.ask(caller, arguments | {"propose": True}), plan)
        return await self.reply(outcome) | gaps


class _Sampled(contextlib.ExitStack):
    """A search, and beside it a look at public pages. Only one that begins a whole site can explain those."""

    def __init__(self, caller: Caller, search: Search, arguments: Json) -> None:
        super().__init__()
        self._search, self._arguments = search, arguments
        is_first = _is_whole(arguments) and "resume" not in arguments and arguments.get("page", 1) == 1
        self._elsewhere = self.enter_context(Elsewhere(caller.client, search.wordings)) if is_first else None

    async def matches(self) -> AsyncGenerator[Found]:
        types, chosen = self._arguments.get("types"), schemas.addresses(self._arguments)
        search, resume = self._search, self._arguments.get("resume")
        async with contextlib.aclosing(
            search.among(chosen, types) if chosen else search.everywhere(types, resume)
        ) as all_found:
            async for found in all_found:
                if self._elsewhere:
                    self._elsewhere.note(found)
                yield found

    async def gaps(self) -> Json:
        gaps, more = self._search.not_searched, {"resume": self._search.resume} if self._search.resume else {}
        if self._elsewhere is None:
            return {"not_searched": sizes.fitted_gaps(gaps)} | more
        places = await self._elsewhere.unexplained(seconds_left(_SECONDS_FOR_PAGES) / 2)
        gaps = [*gaps, _UNREAD] if self._elsewhere.is_unread else gaps
        return {
            "not_searched": sizes.fitted_gaps(gaps),
            "elsewhere": sizes.fitted(places, _ELSEWHERE_PART),
        } | more


def _is_whole(arguments: Json) -> bool:
    return not arguments.keys() & {"types", "items"}


def _out_of_reach(places: list[Json]) -> Message:
    return counted(
        "Visitors also get the old text in {count} place that this does not reach: “{excerpt}” at {address}.",
        "Visitors also get the old text in {count} places that this does not reach, such as “{excerpt}” at {address}.",
        len(places),
        excerpt=printable(places[0]["excerpt"], 140),
        address=printable(places[0]["url"], 200),
    )


def _wording(field: str, old: str, new: str | None = None) -> Wording:
    wording = Wording(old, new)
    if wording.is_blank:
        raise invalid(field, "must hold more than spaces")
    return wording


def _row(found: Found, field: FieldMatches) -> Json:
    item = found.item
    same = [each for each in field.matches if each.obstacle is not Obstacle.SAME_DIGITS]
    similar = [each.excerpt[:120] for each in field.matches if each.obstacle is Obstacle.SAME_DIGITS]
    best = min(
        field.matches, key=lambda each: (each.obstacle is not None, each.obstacle is Obstacle.SAME_DIGITS)
    )
    row = {
        "type": item.type,
        "id": item.id,
        "title": item.title[:100],
        "link": item.link[:300],
        "field": name_of(field.key)[:100],
        "count": len(same) or len(similar),
        "excerpt": best.excerpt,
        "rev": item.rev,
    }
    if item.state.get("status") not in (None, "publish", "approved"):
        row["status"] = item.state["status"]
    return row | ({"same_digits": list(dict.fromkeys(similar))[:3]} if similar else {})
