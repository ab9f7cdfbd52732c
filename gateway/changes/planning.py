"""From the steps that a tool wants to a change, and to the operation that policy judges."""

import asyncio
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from gateway.changes.change import Actor, Change, Edit, Values
from gateway.common import clock
from gateway.common.errors import Forbidden
from gateway.common.jsonio import Json
from gateway.common.levels import Level
from gateway.common.tasks import gather_limited
from gateway.content.item import fingerprint, marks_of
from gateway.content.kind import Kind, Step
from gateway.content.site_kinds import kind_named
from gateway.policy.decision import Effect, Operation

# These had a rule before there were others. Any other tool passes the rule of the one that edits the item too.
_JUDGED_BY_OWN_RULE = (
    *("lit-content-create", "lit-content-update", "lit-content-set-status", "lit-content-undo"),
    *("lit-media-upload", "lit-events-create", "lit-events-update"),
)
_MOST_WITH_NOTICES = 10  # Each costs a request.


@dataclass
class Plan:
    steps: list[Step]
    warnings: list[str] = field(default_factory=list)
    undoes: str | None = None

    def without_no_ops(self) -> "Plan":
        """Steps that create come first, so references to them keep their numbers."""
        for step in self.steps:
            step.values = step.kind.changed_by(step)
        return Plan([step for step in self.steps if step.values], self.warnings, self.undoes)


async def operation_of(actor: Actor, tool: str, steps: Sequence[Step]) -> Operation:
    """Whether visitors would see it is only worked out where the level makes that matter."""
    if not actor.client.site.config.content:  # A change may have waited since before, and pages undo too.
        raise Forbidden("Editing content is turned off for this site.", "Tell the user; do not retry.")
    needs: list[str] = []
    barred_by: list[str] = []
    for step in steps:
        rules = step.kind.rules(step)
        needs += [*rules.needs, *([] if tool in _JUDGED_BY_OWN_RULE else [step.kind.edit_rule])]
        barred_by += rules.barred_by
    effect = Effect.PUBLIC
    if actor.policy.level is not Level.FULL and not await _any_public(steps):
        effect = Effect.HIDDEN
    return Operation((tool,), effect, tuple(dict.fromkeys(needs)), tuple(dict.fromkeys(barred_by)))


async def warnings_of(steps: Sequence[Step]) -> list[str]:
    """Runs each kind's checks, which raise on a step that must not be taken."""

    async def check(step: Step) -> list[str]:
        kind = await kind_named(step.kind.client, step.kind.name) if len(steps) > 1 else step.kind
        warnings = step.warnings + await kind.check(replace(step, kind=kind))
        if step.current and len(steps) <= _MOST_WITH_NOTICES:
            warnings += await kind.notices(step.current)
        return warnings

    return [
        each for some in await gather_limited(4, [partial(check, step) for step in steps]) for each in some
    ]


def new_change(actor: Actor, tool: str, reason: str, edits: list[Edit]) -> Change:
    record, site = actor.grant.record, actor.client.site
    who = (record.login, record.client_name, record.id)
    return Change(
        secrets.token_hex(10), site.id, site.url, "applying", tool, *who, clock.now(), reason, edits=edits
    )


async def edits_of(steps: Sequence[Step]) -> list[Edit]:
    edits = await asyncio.to_thread(lambda: [_edit(position, step) for position, step in enumerate(steps)])
    for edit, step in zip(edits, steps, strict=True):
        values = edit.kept
        values.shown_before = await _shown(step.kind, values.before)
        values.shown_after = await _shown(step.kind, values.after | values.published)
    return edits


def fingerprint_of(change: Change) -> str:
    """Equal for two changes that would do the same."""
    return fingerprint([(edit.type, edit.id, edit.kept.rev, edit.kept.after) for edit in change.edits])


def _edit(position: int, step: Step) -> Edit:
    current, published = step.current, step.kind.published(step)
    values = Values(
        before={key: current.value(key) for key in step.values} if current else {},
        after=dict(step.values),
        rev=current.rev if current else "",
        marks=marks_of(step.before),
        forms={key: step.kind.form(key).name for key in (*step.values, *published)},
        published=published,
        derived=sorted(step.optional & step.values.keys()),
    )
    if current is None:
        title = str(step.values.get("title", ""))
        return Edit(position, "create", step.kind.name, None, title, values=values, data=step.data)
    address = (current.type, current.id, current.title, current.link)
    return Edit(position, "update", *address, undoes=step.undoes, values=values)


async def _shown(kind: Kind, values: Json) -> Json:
    shown = {key: await kind.shown(key, value) for key, value in values.items()}
    return {key: value for key, value in shown.items() if value is not values[key]}


async def _any_public(steps: Sequence[Step]) -> bool:
    for step in steps:
        if await step.kind.is_public(step):
            return True
    return False
