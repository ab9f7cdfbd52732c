"""The tools that answer with a change, and that answer."""

import asyncio

from gateway.changes.applier import Outcome, Unchanged
from gateway.changes.change import Change, Edit
from gateway.changes.seen import Seen, SeenEdit, without_free_text
from gateway.changes.service import Ask, Changes, Result
from gateway.common import clock
from gateway.common.errors import GatewayError
from gateway.common.jsonio import Json
from gateway.common.messages import Message, reworded
from gateway.content.item import Item
from gateway.content.visitors import looking
from gateway.content.visitors.outcome import Visitors
from gateway.gate.caller import Caller
from gateway.gate.tool import Tool
from gateway.store.states import OPEN, WRITTEN, Ending, State
from gateway.tools import sizes

ITEMS_PER_PAGE = 40
_DIFFS_PART = 24_000
_WARNINGS_PART = 8_000
# How long a change may be in a reply. The rest is for a new item, a result, or what was not searched.
CREATION_PART = 18_000
_CHANGE_PART = 34_000
_MOST_PAGES = 15
_NOT_SEEN = "It is saved, but not done: tell the user, and do not repeat it. lit-changes-get looks again."
_UNCHECKED = "It is saved. Tell the user that it was not confirmed on the public site."
_GOES_ON = "It is not done yet, and goes on by itself. Do not repeat it: call lit-changes-get with `wait`."


class ChangeTool(Tool):
    def __init__(self, changes: Changes) -> None:
        self.changes = changes

    async def change_reply(self, seen: Seen, with_diffs: bool = True, room: int = _CHANGE_PART) -> Json:
        change = seen.change
        limit = min(600, _DIFFS_PART // max(len(seen.items), 1)) if with_diffs else 0
        reply: Json = {
            "change": change.id,
            "state": change.state,
            "user": change.login,
            "client": change.client,
            "reason": change.reason,
            "created": clock.iso(change.created_at),
            "review_url": self.changes.waiting.review_url(change),
            "warnings": bounded(seen.warnings) if with_diffs else [each[:200] for each in seen.warnings[-2:]],
            "items": await asyncio.to_thread(lambda: [_item_reply(each, limit) for each in seen.items]),
            "item_count": len(change.edits),
        }
        reply["progress"] = dict(zip(("done", "total"), change.progress, strict=True))
        more: Json = {"undoes": change.undoes, "decided_by": change.decided_by, "comment": change.comment}
        more |= {"cancelled_by": change.cancelled_by, "at": change.at and clock.iso(change.at)}
        more |= {"until": change.until and clock.iso(change.until), "due": change.ending is Ending.DUE}
        more |= {"guarded": change.job.guards, "awaits_file": change.awaits_file}
        if change.state is State.APPLYING and (held_up := change.job.error) and seen.is_complete:
            more["held_up"] = {"by": held_up.message, "next_try": clock.iso(change.job.retry_at)}
        if visitors := change.visitors_get:
            more["visitors"] = _visitors_reply(visitors) if with_diffs else {"state": visitors.state}
            reply["warnings"] += map(_as_warning, visitors.unseen[: 3 if with_diffs else 0])
        if with_diffs and seen.is_complete:
            more["checks"] = _checks_reply(change)
        reply |= {key: value for key, value in more.items() if value}
        return reply | {"items": sizes.fitted(reply["items"], room - sizes.size(reply | {"items": []}))}


class WriteTool(ChangeTool):
    plans_changes = True
    serves_one_item = True  # Then a write that was stopped half way is an error, like one that never began.
    is_step = True  # Whether lit-changes-propose takes it.

    def ask(self, caller: Caller, arguments: Json) -> Ask:
        return Ask(
            caller,
            self.name,
            arguments.get("reason", ""),
            arguments.get("propose", False),
            caller.is_approved,
        )

    async def reply(self, outcome: Result) -> Json:
        """The change, and the `id`, `status` and `rev` of its main item. Raises if nothing was written."""
        if isinstance(outcome, Unchanged):
            return _head(outcome.item) | {"change": None, "warnings": outcome.warnings}
        change = outcome.change
        _raise_unless_done(outcome)
        if self.serves_one_item and change.state is State.PARTIAL and outcome.error:
            raise _stopped_half_way(change, outcome.error)
        edit = _main_edit(change)
        await self.changes.records.load_values(change, [*change.edits[:ITEMS_PER_PAGE], edit])
        # Nothing is hidden from the caller, whose account has just read all items, unless the check is still to come.
        is_read = change.applied_at or change.state in OPEN
        seen = (
            await self.changes.history.see(None, change, range(ITEMS_PER_PAGE))
            if is_read
            else Seen(without_free_text(change), [])
        )
        is_creation = change.edits[-1].action == "create"
        reply = await self.change_reply(seen, room=CREATION_PART if is_creation else _CHANGE_PART)
        if change.state is State.APPLYING:
            reply["warnings"].append(_GOES_ON)
        if change.state in (*OPEN, State.APPLYING):
            return reply
        if item := outcome.items.get(edit.position):
            return _head(item) | reply
        return {"id": edit.id, "status": edit.values.after.get("status"), "rev": None} | reply


def _main_edit(change: Change) -> Edit:
    """An update comes after the terms that it creates, and before the links and redirects that follow from it."""
    if change.tool == "lit-content-update":
        return next((each for each in change.edits if each.action == "update"), change.edits[-1])
    return change.edits[0 if change.undoes else -1]


def written_item(outcome: Result) -> Item | None:
    return None if isinstance(outcome, Unchanged) else outcome.items.get(len(outcome.change.edits) - 1)


def _raise_unless_done(outcome: Outcome) -> None:
    change, error = outcome.change, outcome.error
    if change.state is State.UNKNOWN or outcome.is_one_lost_write:
        written = sum(edit.state in WRITTEN for edit in change.edits)
        unknown = GatewayError(
            getattr(error, "message", "The site did not confirm the write."),
            f"It may have been saved{f', and {written} items were' if written else ''}. Do not repeat it: "
            f"the gateway finds out, and lit-changes-get tells. It is change {change.id}.",
        )
        unknown.code = "lit_outcome_unknown"
        raise unknown
    if change.state is State.FAILED and error:
        raise error


def _stopped_half_way(change: Change, error: Exception) -> Exception:
    if not isinstance(error, GatewayError):
        return error
    written = ", ".join([edit.label for edit in change.edits if edit.state in WRITTEN][:10])
    hint = (
        f"Part of it was written, to: {written}. It is change {change.id}: lit-changes-get shows it, and "
        "lit-content-undo takes it back. Read the item again before the next try."
    )
    stopped = GatewayError(error.message, hint, error.fields)
    stopped.code = error.code
    return stopped


def _visitors_reply(visitors: Visitors) -> Json:
    pages = [
        {"url": each.url[:300], "state": each.state, "detail": each.detail[:700]} for each in visitors.pages
    ]
    reply: Json = {"state": visitors.state, "pages": pages[:_MOST_PAGES]}
    if visitors.state is not looking.State.SEEN:
        cause = visitors.pages[0].detail[:700] if pages else "The gateway did not look at the public site."
        reply["hint"] = f"{cause} {_NOT_SEEN if visitors.state is looking.State.NOT_SEEN else _UNCHECKED}"
    return reply | ({"overwritten": True} if visitors.was_overwritten else {})


def _checks_reply(change: Change) -> list[Json]:
    """Of its updates. Only the last, which is the one that may have failed, has its pages."""
    checks: list[Json] = []
    for position, trial in sorted(change.trials.items()):
        checks.append(
            {"id": change.edits[position].id, "state": trial.verdict, "checked": len(trial.findings)}
        )
        if position == max(change.trials):
            checks[-1]["pages"] = [
                {"url" if each.is_public else "name": each.place[:200], "state": each.state}
                | ({"detail": each.detail[:200]} if each.detail else {})
                for each in trial.findings
            ]
    return checks


def _as_warning(page: looking.Sight) -> str:
    return f"Saved, but visitors do not see it at {page.url[:200]}: {page.detail[:300]}"


def _head(item: Item | None) -> Json:
    return {"id": item.id, "status": item.state.get("status"), "rev": item.rev} if item else {}


def _item_reply(seen: SeenEdit, limit: int) -> Json:
    edit = seen.edit
    reply = {
        "type": edit.type,
        "id": edit.id,
        "title": edit.title[:100],
        "link": edit.link[:300],
        "state": edit.state,
    }
    if seen.is_hidden:
        reply["hidden"] = "This account may not read all of it."
    return reply | {"diff": seen.summary(limit)} if limit else reply


def bounded(warnings: list[str]) -> list[str]:
    kept = list(warnings)
    while sizes.size(kept) > _WARNINGS_PART:
        del kept[len(kept) // 2]
    left = len(warnings) - len(kept)
    more = reworded(
        f"{left} more warnings are on the page at review_url.", Message("Further notes are left out here.")
    )
    return [*kept, more] if left else kept
