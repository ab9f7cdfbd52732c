"""The pages of changes: lists, one change, deciding on it and undoing it."""

import asyncio

from aiohttp import web
from multidict import MultiDict

from gateway.changes.change import NeedsApproval
from gateway.changes.history import Filter, History, sees_all
from gateway.common.errors import Busy, GatewayError, NotFound
from gateway.common.jsonio import as_text, dig
from gateway.common.levels import Level
from gateway.common.text import visible
from gateway.gate.call import Request
from gateway.gate.caller import Caller
from gateway.gate.gate import Gate
from gateway.gate.review import LONGEST_COMMENT, Review
from gateway.oauth.problems import Problem
from gateway.pages import change_list
from gateway.pages.change_list import ChangeQuery
from gateway.pages.context import SitePageContext
from gateway.pages.views.alike import grouped
from gateway.pages.views.items import items_of, picture_sources
from gateway.pages.views.notes import notes_of
from gateway.store.states import OPEN, State
from gateway.web.responses import file_response, see_other

TYPED_FIELDS = ("comment", "q")
_REFUSALS = {
    "lit_not_found": ("no_change", 404),
    "lit_forbidden": ("not_allowed", 403),
    "lit_conflict": ("conflict", 409),
    "lit_validation_failed": ("not_possible", 400),
    "lit_rate_limited": ("not_possible", 429),
    "lit_outcome_unknown": ("outcome_unknown", 502),
}


class ChangePages:
    def __init__(self, history: History, review: Review, gate: Gate) -> None:
        self._history = history
        self._review = review
        self._gate = gate

    async def count_waiting(self, caller: Caller) -> int:
        login = None if sees_all(caller) else caller.grant.record.login
        wanted = Filter([caller.site.id], caller.site.url, login, states=["waiting"])
        return sum((await self._history.count_by_site(wanted)).values())

    async def list(self, context: SitePageContext, query: MultiDict[str], waiting: bool) -> web.Response:
        asked = ChangeQuery.of(query, waiting)
        wanted = Filter(states=asked.states, query=asked.search)
        try:
            found, total = await self._history.list(context.caller, wanted, change_list.SIZE, asked.number)
        except GatewayError as error:
            return context.refusal(_problem(context, error))
        return await context.page("portal/list.html", site_names={}, **asked.values(found, total))

    async def handle(
        self, context: SitePageContext, change_id: str, part: str | None, form: MultiDict[str] | None
    ) -> web.Response:
        """`{base}/changes/<change>`, and its parts `undo` and `files/<position>`. A form has been checked."""
        try:
            if form is not None:
                return await self._act(context, change_id, part, form)
            if part and part.startswith("files/"):
                return await self._file(context, change_id, int(part.removeprefix("files/")))
            return await self._show(context, change_id)
        except GatewayError as error:
            return context.refusal(_problem(context, error))

    async def _act(
        self, context: SitePageContext, change_id: str, part: str | None, form: MultiDict[str]
    ) -> web.Response:
        decision, comment = form.get("decision"), form.get("comment", "")
        try:
            if part == "undo":
                undo = Request("tools/call", "lit-content-undo", {"change": change_id})
                result = await self._gate.call(context.caller, undo)
                change_id = as_text(dig(result, "structuredContent", "change")) or change_id
            elif part is None and decision in ("approve", "reject"):
                await self._review.decide(context.caller, change_id, decision == "approve", visible(comment))
            else:
                return await self._show(context, change_id, Problem("bad_form"), comment)
        except NeedsApproval as waiting:
            change_id = waiting.change
        except GatewayError as error:
            return await self._show(context, change_id, _problem(context, error), comment)
        return see_other(f"{context.base}/changes/{change_id}")

    async def _show(
        self, context: SitePageContext, change_id: str, problem: Problem | None = None, comment: str = ""
    ) -> web.Response:
        caller = context.caller
        seen = await self._history.get(caller, change_id)
        change = seen.change
        items = await asyncio.to_thread(items_of, seen, caller.site.url, context.language)
        has_values = all(edit.retained for edit in change.edits)
        return await context.page(
            "portal/change.html",
            problem.status if problem else 200,
            images=picture_sources(items),
            problem=problem,
            seen=seen,
            group=grouped(items),
            notes=notes_of(seen.warnings, context.language),
            files=f"{context.base}/changes/{change.id}/files" if change.state in OPEN else "",
            has_values=has_values,
            moved=await self._review.what_moved(caller, change) if seen.is_complete else None,
            may_decide=self._review.may_decide(caller, change),
            may_undo=change.state in (State.APPLIED, State.PARTIAL)
            and has_values
            and not change.is_run
            and caller.policy.level > Level.READ,
            comment=comment,
            longest_comment=LONGEST_COMMENT,
        )

    async def _file(self, context: SitePageContext, change_id: str, position: int) -> web.Response:
        """The bytes of an upload that waits, which are the ones that an approval would send."""
        only = range(position, position + 1)
        change = await self._history.load_for(context.caller, change_id, only, with_data=True)
        seen = await self._history.see(context.caller, change, only)
        if not seen.items or not seen.is_complete or not change.edits[position].data:
            raise NotFound("This change holds no such file.", "")
        (item,) = items_of(seen, context.caller.site.url, context.language)
        return file_response(change.edits[position].data, as_text(item.upload.get("name")))


def _problem(context: SitePageContext, error: GatewayError) -> Problem:
    if error.code not in _REFUSALS:
        return Problem.of(error, context.caller.site)
    key, status = ("busy", 409) if isinstance(error, Busy) else _REFUSALS[error.code]
    if key == "no_change":
        return Problem(key, status)
    # The message names the items, so it is shown although it has no translation.
    return Problem(key, status, error.message, cause=error.message)
