"""Find, replace and view: the whole site as its visitors read it."""

from gateway.changes import replacing
from gateway.common.errors import invalid
from gateway.common.jsonio import Json
from gateway.common.time_limit import Limit, seconds_left
from gateway.content import public_page
from gateway.content.fields import name_of
from gateway.content.text_search import FieldMatches, Found, Search
from gateway.gate.caller import Caller
from gateway.gate.tool import Tool, integer, text
from gateway.markup.matching import Obstacle
from gateway.markup.wording import Wording
from gateway.tools import sizes
from gateway.tools.content import describing, replies, schemas
from gateway.tools.content.replies import WriteTool
from gateway.tools.content.schemas import ITEMS, REASON, URL

_PER_PAGE = 40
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
        "Tell the user of `not_searched`."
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
        async for found in search.everywhere(arguments.get("types"), arguments.get("resume")):
            for field in found.fields:
                if first <= total < first + _PER_PAGE:
                    rows.append(_row(found, field))
                total += 1
        more = {"next_page": first // _PER_PAGE + 2} if total > first + _PER_PAGE else {}
        rest = {"total": total} | more | _gaps(search)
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
        types, chosen = arguments.get("types"), schemas.addresses(arguments)
        with Limit(_SHARE_FOR_SEARCHING * seconds_left(caller.site.config.write_seconds)):
            search = Search(caller.client, wordings)
            matches = (
                search.among(chosen, types) if chosen else search.everywhere(types, arguments.get("resume"))
            )
            plan = await replacing.plan(caller, self.name, search, matches)
        if not plan.steps:
            return {"change": None, "items": [], "warnings": replies.bounded(plan.warnings)} | _gaps(search)
        outcome = await self.changes.make(self.ask(caller, arguments | {"propose": True}), plan)
        return await self.reply(outcome) | _gaps(search)


class View(Tool):
    name = "lit-content-view"
    title = "View a public page"
    description = "The text of a page on this site, as a visitor who is not signed in gets it."
    properties = {"url": URL, "offset": integer("", least=0)}
    required = ("url",)
    needs = ("lit/content-get",)
    is_read = True

    async def run(self, caller: Caller, arguments: Json) -> Json:
        page = await public_page.fetch(caller.client, arguments["url"])
        reply: Json = {"status": page.reply.status, "url": str(page.url)[:2000]}
        if location := page.reply.headers.get("Location"):
            reply["redirects_to"] = location[:2000]
        return reply | describing.text_part("text", await page.text(), arguments.get("offset", 0), None)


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


def _gaps(search: Search) -> Json:
    return {"not_searched": sizes.fitted_gaps(search.not_searched)} | (
        {"resume": search.resume} if search.resume else {}
    )
