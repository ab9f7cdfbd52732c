"""Whether steps may be taken: by the level, the rules, and each kind's own conditions."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from gateway.changes import merging, planning
from gateway.changes.change import Actor, Change, Edit, addresses_of
from gateway.changes.merging import Moved
from gateway.changes.records import Records
from gateway.common import clock
from gateway.common.errors import Forbidden, ValidationFailed
from gateway.common.levels import Level
from gateway.common.messages import Message
from gateway.common.tasks import gather_limited
from gateway.content import faults, guards, planned
from gateway.content.item import Item
from gateway.content.kind import Step
from gateway.content.site_kinds import Address, kind_named, kinds_named, read_all
from gateway.policy.decision import Effect, Operation, Verdict, attended, decide
from gateway.policy.rules import Policy
from gateway.store.states import ItemState, State
from gateway.wordpress import companion
from gateway.wordpress.client import SiteClient

# Each of these tools is judged by its own rule. Any other also needs the rule of the tool that edits the item.
_JUDGED_BY_OWN_RULE = (
    *("lit-content-create", "lit-content-update", "lit-content-set-status", "lit-content-undo"),
    "lit-media-upload",
)
READING = Operation(("lit-content-get",), Effect.READ)  # For a write that shows what other items hold.
_MOST_WITH_NOTICES = 10  # Each costs a request.
_MOST_FOR_A_WARNING = 20
_NOTICES_SECONDS = 30  # Applying a proposal that is younger than this does not ask for its notices again.
_AT_ONCE = 8


@dataclass
class Checked:
    """What is known of a change's steps so far."""

    policy: Policy
    count: int  # Of all its steps.
    wants_notices: bool = True
    has_until: bool = False  # Then the undo runs with nobody there, so its rules are judged now.
    verdict: Verdict = Verdict.RUN
    guards: set[str] = field(default_factory=set)  # The guarded rules for which it waits.
    warnings: list[str] = field(default_factory=list)
    revs: dict[int, str] = field(default_factory=dict)  # By position: of the item on which it was checked.
    _results: planned.Results = field(default_factory=dict)

    async def add(
        self,
        actor: Actor,
        tool: str,
        steps: Sequence[Step],
        positions: Sequence[int],
        is_proposal: bool = False,
    ) -> None:
        """Raises on a step that must not be taken. A proposal writes nothing, so the level does not stop it."""
        operation = await rules_of(actor, tool, steps)
        if self.has_until:
            operation = replace(operation, needs=(*operation.needs, *await guards.needed_to_undo(steps)))
        decide(actor.policy, operation)
        self.guards.update(attended(actor.policy, operation))
        if not is_proposal:
            verdict = decide(actor.policy, replace(operation, effect=await _effect_of(actor, steps)))
            self.verdict = Verdict.WAIT if Verdict.WAIT in (verdict, self.verdict) else verdict
        else:
            try:
                decide(
                    actor.policy,
                    replace(operation, effect=await _effect_of(actor, steps[:_MOST_FOR_A_WARNING])),
                )
            except Forbidden as refusal:
                self.warnings.append(
                    Message("This connection cannot apply it. {cause}", cause=refusal.message)
                )
        numbered = list(zip(positions, steps, strict=True))
        for position, step in numbered:
            await planned.results_of([step], self._results, position)
        for warnings in await gather_limited(_AT_ONCE, [partial(self._check, *each) for each in numbered]):
            self.warnings += warnings
        # What relies on earlier steps can be checked in earnest only when they have been taken.
        self.revs |= {
            at: step.current.rev if step.current else "" for at, step in numbered if not step.follows
        }

    def note_in(self, change: Change) -> None:
        change.warn(*self.warnings)
        if not change.job.is_approved:
            change.job.guards = sorted({*change.job.guards, *self.guards})

    def must_wait(self, change: Change) -> bool:
        """Raises if it is approved, but now needs a guarded rule that its page did not name."""
        if change.job.is_approved and not self.guards <= set(change.job.guards):
            raise needs_approval_now()
        return self.verdict is Verdict.WAIT and not change.job.is_approved

    def covers(self, actor: Actor, position: int, step: Step) -> bool:
        return actor.policy is self.policy and self.revs.get(position) == (
            step.current.rev if step.current else ""
        )

    async def _check(self, position: int, step: Step) -> list[str]:
        kind = await kind_named(step.kind.client, step.kind.name) if self.count > 1 else step.kind
        try:
            with planned.assuming(self._results, position), faults.contained():
                warnings = step.warnings + (
                    [] if step.is_checked else await kind.check(replace(step, kind=kind))
                )
        except ValidationFailed:
            # An undo goes backwards, so what stands in its way may be gone when its turn comes.
            if step.follows and step.undoes is not None and position and self.count > 1:
                return []
            raise
        if step.current and self.wants_notices and self.count <= _MOST_WITH_NOTICES:
            warnings += await kind.notices(step.current)
        return warnings


async def check(
    records: Records, actor: Actor, change: Change, edits: Sequence[Edit], is_proposal: bool = False
) -> Checked:
    """Of recorded edits, on the site as it is now. Raises, with every conflict at once."""
    checked, conflicts = Checked(actor.policy, len(edits), has_until=bool(change.until)), list[str]()
    checked.wants_notices = change.stored_as is None or clock.now() > change.created_at + _NOTICES_SECONDS
    async for batch in records.batches(change, () if change.is_run else edits):
        steps, moved = await _steps_of(actor.client, change, batch)
        # A timed undo goes on with its other items, because nobody is there to leave out what conflicts.
        if change.is_timed_undo and change.state is State.APPLYING:
            for edit in (each for each in batch if each.position in moved):
                edit.move(ItemState.FAILED)
                change.warn(merging.conflict([moved[edit.position]], 1).message)
            await records.keep_values(change, [each for each in batch if each.position in moved])
        else:
            conflicts += moved.values()
        if steps and not conflicts:
            await checked.add(actor, change.tool, list(steps.values()), list(steps), is_proposal)
            unread = [each for each in batch if each.id and each.position in steps and not each.values.rev]
            for edit, read in zip(
                unread, await planning.edits_of([steps[each.position] for each in unread]), strict=True
            ):
                edit.title, edit.link, edit.retained = read.title, read.link, read.values
            await records.keep_values(change, unread)
    if conflicts:
        raise merging.conflict(conflicts, len(edits))
    checked.note_in(change)
    return checked


def needs_approval_now() -> Forbidden:
    return Forbidden(Message("It now needs a person's approval, which it does not have."), "Ask for it anew.")


async def conflicts_of(records: Records, client: SiteClient, change: Change) -> list[str]:
    """Where applying it now would conflict. The client need not be the asker's, and the change stays as it is."""
    found: list[str] = []
    edits = [replace(edit) for edit in change.edits]
    async for batch in records.batches(replace(change, edits=edits), edits):
        found += (await _steps_of(client, change, batch, is_asker=False))[1].values()
    return found


async def require_allowed(actor: Actor, tool: str, steps: Sequence[Step]) -> None:
    """Raises if policy refuses the steps. No kind is asked for its own conditions."""
    operation = await rules_of(actor, tool, steps)
    decide(actor.policy, replace(operation, effect=await _effect_of(actor, steps)))


async def rules_of(actor: Actor, tool: str, steps: Sequence[Step]) -> Operation:
    """The names that have to admit the steps, at any level."""
    # This is checked here too, because an approval and an undo on a page do not pass the gate.
    if not actor.client.site.config.content:
        raise Forbidden(
            Message("Editing content is turned off for this site."), "Tell the user; do not retry."
        )
    needs = await guards.needed_by(steps)
    barred_by: list[str] = []
    of_steps: list[Operation] = []
    for step in steps:
        kind, fields = step.kind, await step.fields()
        needs += filter(None, [kind.rule, *(fields[key].rule for key in step.values)])
        barred_by += filter(None, (fields[key].barred_by for key in step.values))
        tools = {each["name"] for each in step.tools or [{"name": tool}]}
        is_beside_creation = step.current is not None and "lit-content-create" in tools
        if is_beside_creation or tools - {*_JUDGED_BY_OWN_RULE, *kind.own_tools}:
            needs.append(kind.edit_rule)
        of_steps += (
            Operation((each["name"],), Effect.READ, tuple(each["needs"]), tuple(each["barred_by"]))
            for each in step.tools
        )
    names = tuple(dict.fromkeys(needs)), tuple(dict.fromkeys(barred_by))
    return Operation((tool,), Effect.READ, *names, may_be=tuple(set(of_steps)))


async def items_of(client: SiteClient, edits: Sequence[Edit]) -> dict[Address, Item]:
    """In bulk, but with every value that the edits touch."""
    items = await read_all(client, addresses_of(edits))
    read = ((edit, items.get((edit.type, edit.id or ""))) for edit in edits)
    lacking = [
        edit for edit, item in read if item and edit.retained and item.unread & set(edit.values.touched)
    ]
    for alone in await gather_limited(
        4, [partial(read_all, client, [each]) for each in addresses_of(lacking)]
    ):
        items |= alone
    return items


def is_closed(edit: Edit) -> bool:
    """Whether it writes a value that only the companion reaches."""
    return any(edit.values.declared.get(key, {}).get("is_closed") for key in edit.values.touched)


def with_created(step: Step, change: Change) -> Step:
    """The items that earlier edits have made take the place of their placeholders."""
    if step.follows or any(isinstance(value, list) for value in step.values.values()):
        made = (edit for edit in change.edits if edit.placeholder is not None and edit.id is not None)
        created = {edit.placeholder or 0: (edit.id or 0, edit.link) for edit in made}
        step.values = planned.resolved(step.values, created, change.site_url)
    return step


async def _effect_of(actor: Actor, steps: Sequence[Step]) -> Effect:
    """Whether visitors would see it is only worked out where the level makes that matter."""
    if actor.policy.level is Level.FULL:
        return Effect.PUBLIC
    for step in steps:
        if await step.kind.is_public(step):
            return Effect.PUBLIC
    return Effect.HIDDEN


async def _steps_of(
    client: SiteClient, change: Change, edits: Sequence[Edit], is_asker: bool = True
) -> tuple[dict[int, Step], dict[int, str]]:
    """By position: the steps, and where each of the others conflicts."""
    if any(map(is_closed, edits)):
        await companion.require(client)
    items = await items_of(client, edits)
    kinds = await kinds_named(client, (edit.type for edit in edits))
    steps, moved = {}, {}

    def merge() -> None:
        for edit in edits:
            try:
                now = items.get((edit.type, edit.id or ""))
                steps[edit.position] = with_created(
                    merging.step_for(edit, kinds[edit.type], now, is_asker), change
                )
            except Moved as error:
                moved[edit.position] = error.place

    await asyncio.to_thread(merge)
    return steps, moved
