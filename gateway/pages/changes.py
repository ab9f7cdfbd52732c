"""The pages of changes: lists, one change, and what can be done about it."""

import asyncio
import contextlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from aiohttp import web
from multidict import MultiDict

from gateway.changes import undo
from gateway.changes.change import Change, Edit
from gateway.changes.history import Filter, Seen, sees_all
from gateway.changes.records import NONE
from gateway.changes.service import Changes
from gateway.common.errors import Busy, Forbidden, GatewayError, NotFound
from gateway.common.jsonio import as_text
from gateway.common.levels import Level
from gateway.common.tasks import gather_limited
from gateway.common.text import visible
from gateway.gate.caller import Caller
from gateway.gate.gate import Gate
from gateway.gate.review import LONGEST_COMMENT, Review
from gateway.oauth.problems import Problem
from gateway.pages import change_list
from gateway.pages.area import Visit
from gateway.pages.change_actions import ChangeActions, may_be_cancelled
from gateway.pages.change_list import ChangeQuery
from gateway.pages.context import SitePageContext
from gateway.pages.views.alike import grouped
from gateway.pages.views.items import items_of, picture_sources
from gateway.pages.views.notes import notes_of
from gateway.store.states import IN_FORCE, OPEN, Ending, State
from gateway.web import paging
from gateway.web.paging import Page
from gateway.web.responses import file_response, see_other

ITEMS_PER_PAGE = 100
_MOST_NAMED = 10
_REFRESH_SECONDS = 2
_SECONDS_FOR_STALE = 2
_REFUSALS = {
    "lit_not_found": ("no_change", 404),
    "lit_forbidden": ("not_allowed", 403),
    "lit_conflict": ("conflict", 409),
    "lit_validation_failed": ("not_possible", 400),
    "lit_rate_limited": ("not_possible", 429),
    "lit_outcome_unknown": ("outcome_unknown", 502),
}


@dataclass
class UndoOffer:
    """Of the items on one page."""

    is_possible: bool = False
    edited: list[tuple[Edit, str]] = field(
        default_factory=list
    )  # Each with the later change, if it is known.
    more_edited: int = 0
    obstacles: list[str] = field(default_factory=list)


class ChangePages:
    def __init__(self, changes: Changes, review: Review, gate: Gate) -> None:
        self._records = changes.records
        self._history = changes.history
        self._review = review
        self._actions = ChangeActions(changes, review, gate)

    async def count_waiting(self, caller: Caller) -> int:
        """Those that wait for a person: to be approved, or to be undone."""
        theirs = partial(
            Filter, [caller.site.id], caller.site.url, None if sees_all(caller) else caller.grant.record.login
        )
        wanted = (theirs(states=[State.WAITING]), theirs(ending=Ending.DUE))
        return sum([sum((await self._history.count_by_site(each)).values()) for each in wanted])

    async def list(self, context: SitePageContext, query: MultiDict[str], waiting: bool) -> web.Response:
        asked, listed = ChangeQuery.of(query, waiting), partial(self._history.list, context.caller)
        wanted, beside = Filter(states=asked.states, query=asked.search), {}
        try:
            found, total = await listed(wanted, change_list.SIZE, asked.number)
            if waiting:
                if await self._close_stale(found):
                    return see_other(context.frame.tabs[0].href)
                coming = Filter(states=[State.SCHEDULED, State.APPLYING])
                for name, others in (("due", Filter(ending=Ending.DUE)), ("coming", coming)):
                    beside[name] = (await listed(others, change_list.SIZE))[0]
        except GatewayError as error:
            return context.refusal(_problem(context, error))
        return await context.page(
            "portal/list.html", 200, site_names={}, **beside, **asked.values(found, total)
        )

    async def handle(self, context: SitePageContext, visit: Visit) -> web.Response:
        """`{base}/changes/<change>`, and its parts `undo`, `cancel` and `files/<position>`."""
        change_id, part = visit.path["change"], visit.path.get("part")
        try:
            if part and part.startswith("files/"):
                return await self._file(context, change_id, int(part.removeprefix("files/")))
            change = await self._history.load_for(context.caller, change_id, NONE)
            if visit.form is not None:
                return await self._act(context, change, part, visit.form)
            if await self._review.close_if_stale(change):
                return see_other(f"{context.base}/changes/{change_id}")
            return await self._show(context, change, visit.query)
        except GatewayError as error:
            return context.refusal(_problem(context, error))

    async def _close_stale(self, found: Sequence[Seen]) -> bool:
        """Whether any was closed. A slow site must not hold up the list."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_SECONDS_FOR_STALE):
                close = self._review.close_if_stale
                return any(await gather_limited(4, [partial(close, seen.change) for seen in found]))
        return False

    async def _act(
        self, context: SitePageContext, change: Change, part: str | None, form: MultiDict[str]
    ) -> web.Response:
        caller, shown = context.caller, change.id
        decision, comment = form.get("decision"), form.get("comment", "")
        try:
            if part == "undo":
                shown = await self._actions.undo(caller, change, only_possible="others" in form)
            elif part == "cancel":
                shown = await self._actions.cancel(caller, change, is_to_stay="keep" in form)
            elif decision in ("approve", "reject"):
                await self._actions.decide(caller, change, decision == "approve", visible(comment))
            else:
                return await self._show(context, change, MultiDict(), Problem("bad_form"), comment)
        except GatewayError as error:
            if not context.site_answers:
                raise
            change = await self._history.load_for(caller, change.id, NONE)
            return await self._show(context, change, MultiDict(), _problem(context, error), comment)
        if not context.site_answers:  # Only the site can tell what of the change this person may read.
            return await context.page(
                "portal/decided.html", change=await self._history.load_for(caller, shown, NONE)
            )
        return see_other(f"{context.base}/changes/{shown}")

    async def _show(
        self,
        context: SitePageContext,
        change: Change,
        query: MultiDict[str],
        problem: Problem | None = None,
        comment: str = "",
    ) -> web.Response:
        caller, (number, positions) = context.caller, page_of(change, query, ITEMS_PER_PAGE)
        edits = change.edits[positions.start : positions.stop]
        await self._records.load_values(change, edits)
        seen = await self._history.see(caller, change, positions)
        items = await asyncio.to_thread(items_of, seen, caller.site.url, context.language)
        last_undo = await self._actions.last_undo(change) if change.state not in OPEN else None
        is_being_undone = last_undo is not None and last_undo.state in (State.WAITING, State.APPLYING)
        has_values = all(edit.retained for edit in edits)
        may_undo = (
            has_values and not change.is_run and not is_being_undone and caller.policy.level > Level.READ
        )
        may_decide = self._review.may_decide(caller, change)
        response = await context.page(
            "portal/change.html",
            problem.status if problem else 200,
            images=picture_sources(items),
            problem=problem,
            seen=seen,
            group=grouped(items),
            pages=Page(items, number, len(change.edits), ITEMS_PER_PAGE),
            sought=query.get("item", ""),
            notes=notes_of(seen.warnings, context.language),
            files=f"{context.base}/changes/{change.id}/files",
            has_values=has_values,
            last_undo=last_undo,
            offer=await self._undo_offer(caller, seen) if may_undo else UndoOffer(),
            may_decide=may_decide,
            may_steer=may_decide or change.login == caller.grant.record.login,
            may_be_cancelled=may_be_cancelled(change),
            comment=comment,
            longest_comment=LONGEST_COMMENT,
        )
        if State.APPLYING in (change.state, last_undo and last_undo.state):
            response.headers["Refresh"] = f"{_REFRESH_SECONDS}; url={context.base}/changes/{change.id}"
        return response

    async def _undo_offer(self, caller: Caller, seen: Seen) -> UndoOffer:
        change = seen.change
        if change.state not in (State.APPLIED, State.PARTIAL) or not seen.is_complete:
            return UndoOffer()
        shown = [change.edits[each.edit.position] for each in seen.items]
        try:
            outlook = await undo.outlook(self._records, caller, change, shown)
        except GatewayError as error:
            is_final = error.code == Forbidden.code and not error.is_passing
            return UndoOffer(obstacles=[error.message]) if is_final else UndoOffer(is_possible=True)
        return UndoOffer(
            bool(outlook.possible) or len(undo.written(change.edits)) > len(undo.written(shown)),
            [(edit, await self._later_change(caller, change, edit)) for edit in outlook.edited[:_MOST_NAMED]],
            len(outlook.edited[_MOST_NAMED:]),
            outlook.staying[:_MOST_NAMED],
        )

    async def _later_change(self, caller: Caller, change: Change, edit: Edit) -> str:
        wanted = Filter(
            type=edit.type, item_id=str(edit.id), states=IN_FORCE, since=change.applied_at, by_effect=True
        )
        found, _total = await self._history.list(caller, wanted, 2)
        return next((each.change.id for each in found if each.change.id != change.id), "")

    async def _file(self, context: SitePageContext, change_id: str, position: int) -> web.Response:
        """The bytes that an approval would send, or that an undo has deleted from the site."""
        only = range(position, position + 1)
        change = await self._history.load_for(context.caller, change_id, only, with_data=True)
        seen = await self._history.see(context.caller, change, only)
        if not seen.items or not seen.is_complete or not change.edits[position].data:
            raise NotFound("This change holds no such file.", "")
        (item,) = items_of(seen, context.caller.site.url, context.language)
        return file_response(change.edits[position].data, as_text(item.upload.get("name")))


def page_of(change: Change, query: Mapping[str, str], size: int) -> tuple[int, range]:
    """The page that is asked for, or that has the `item` which a search found, and its items' positions."""
    item = query.get("item", "")
    number = int(item) // size + 1 if re.fullmatch("[0-9]{1,5}", item) else paging.number_in(query)
    number = min(number, (len(change.edits) - 1) // size + 1)
    return number, range((number - 1) * size, number * size)


def is_rejection(visit: Visit) -> bool:
    """It writes nothing, so it has to work while the site is down."""
    is_decision = "change" in visit.path and "part" not in visit.path
    return is_decision and visit.form is not None and visit.form.get("decision") == "reject"


def _problem(context: SitePageContext, error: GatewayError) -> Problem:
    if error.code not in _REFUSALS:
        return Problem.of(error, context.caller.site)
    key, status = ("busy", 409) if isinstance(error, Busy) else _REFUSALS[error.code]
    if key == "no_change":
        return Problem(key, status)
    return Problem(key, status, error.message, cause=error.message)
