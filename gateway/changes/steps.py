"""One change out of several tools' plans. Each step sees the items as the steps before it leave them."""

import graphlib
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any

from gateway.changes.applier import Unchanged
from gateway.changes.patches import Overlap, Patch
from gateway.changes.planning import Plan
from gateway.changes.service import Ask, Planner, Result, require_rev
from gateway.common.errors import invalid
from gateway.common.jsonio import Json
from gateway.content import planned
from gateway.content.fields import name_of
from gateway.content.item import Item, ItemId, fingerprint
from gateway.content.kind import Step
from gateway.content.planned import NEW
from gateway.content.site_kinds import Address, kind_named

STEP = "$step"
ANY_REV = "any"
MOST_STEPS = 200
_SPREAD = 600_000_000  # Placeholders have to stay below 2**31, like any id in a tool's arguments.


class Steps:
    """Stands in for `Changes` while each step's tool runs. All steps to one item become one edit."""

    def __init__(self, asked: Any, read: dict[Address, Item]) -> None:
        # No text that was there before is likely to hold such a number, and asking again gives the same.
        self._first_id = planned.FIRST_ID + int(fingerprint(asked), 16) % _SPREAD
        self._read = read
        self._steps: list[Step] = []
        self._warnings: list[str] = []
        self._replaced: list[list[str]] = []
        self._elsewhere: list[str] = []
        self._created: dict[int, Step] = {}  # By the number of the step.
        self._results: planned.Results = {}
        self._number = 0
        self._rules: Json = {}

    def begin(self, number: int, rules: Json, arguments: Json) -> Json:
        """Returns the step's arguments, with a placeholder for each item that an earlier step creates."""
        self._number, self._rules = number, rules
        return dict(self._with_ids(arguments))

    def warn(self, warnings: Sequence[str]) -> None:
        self._warnings += warnings

    def assumed(self) -> AbstractContextManager[None]:
        return planned.assuming(self._results, MOST_STEPS)

    async def edit(self, ask: Ask, item_type: str, item_id: ItemId, rev: str, plan: Planner) -> Result:
        kind, earlier = await kind_named(ask.actor.client, item_type), self._step_of(item_type, item_id)
        if earlier is None and planned.is_placeholder(item_id):
            raise invalid("type", "is not that of the item which the named step creates")
        stored = (
            earlier.current if earlier else self._read.get((item_type, item_id)) or await kind.read(item_id)
        )
        if stored and stored.unread and not earlier:
            stored = await kind.read(item_id)
        if rev != ANY_REV and stored:
            await require_rev(stored, rev)
        current = await planned.result_of(earlier) if earlier else stored
        assert current  # noqa: S101
        return await self.make(ask, Plan(await plan(kind, current)))

    async def make(self, ask: Ask, plan: Plan) -> Result:
        numbers = {
            each.placeholder: len(self._steps) + at for at, each in enumerate(plan.steps) if not each.current
        }
        for step in plan.steps:
            step.values = {key: _renumbered(value, numbers) for key, value in step.values.items()}
            step.placeholder = None if step.current else numbers[step.placeholder]
            step.tools, step.follows = [self._rules], True
            if step is plan.steps[-1] and not step.current:
                step.placeholder, self._created[self._number] = self._first_id + self._number, step
            earlier = self._step_of(step.current.type, step.current.id) if step.current else None
            if earlier:
                _add_to(earlier, step)
            else:
                self._steps.append(step)
            await planned.results_of([earlier or step], self._results)
        self._warnings += plan.warnings
        self._replaced += plan.replaced
        self._elsewhere += plan.elsewhere
        return Unchanged(None, [])

    def plan(self) -> Plan:
        """In the order of the steps, but that each item is made before the edits that name it."""
        made_by = {
            step.placeholder: at for at, step in enumerate(self._steps) if step.placeholder is not None
        }
        needs = {
            at: {made_by[each] for each in planned.placeholders_in(step.values) if each in made_by}
            for at, step in enumerate(self._steps)
        }
        try:
            graphlib.TopologicalSorter(needs).prepare()
        except graphlib.CycleError:
            raise invalid(
                "steps", "create items that each need the other", "Make two changes of them."
            ) from None
        ordered = dict.fromkeys(each for at in needs for each in _with_needed(at, needs))
        return Plan([self._steps[at] for at in ordered], self._warnings, self._replaced, self._elsewhere)

    def _step_of(self, item_type: str, item_id: ItemId) -> Step | None:
        of_type = (step for step in self._steps if step.kind.name == item_type)
        wanted = item_id if planned.is_placeholder(item_id) else -1
        return next(
            (
                each
                for each in of_type
                if (each.current.id == item_id if each.current else each.placeholder == wanted)
            ),
            None,
        )

    def _with_ids(self, value: Any) -> Any:
        if isinstance(value, list):
            return list(map(self._with_ids, value))
        if not isinstance(value, dict):
            return value
        if STEP not in value:
            return {key: self._with_ids(inner) for key, inner in value.items()}
        if len(value) > 1 or type(value[STEP]) is not int or value[STEP] not in self._created:
            raise invalid(STEP, "must be the number, from 0, of an earlier step that creates an item")
        return self._created[value[STEP]].placeholder


def _add_to(earlier: Step, step: Step) -> None:
    """A replace plans on the site's own texts, so its edit is made in what the earlier steps leave of them."""
    for key, value in step.values.items():
        if key in earlier.values and step.before.get(key) != earlier.values[key]:
            value = _merged(step, key, value, earlier.values[key])
        earlier.values[key] = value
    earlier.tools += [each for each in step.tools if each not in earlier.tools]
    earlier.warnings += step.warnings
    earlier.optional, earlier.is_checked = earlier.optional | step.optional, False


def _merged(step: Step, key: str, value: Any, held: Any) -> str:
    before, form = step.before.get(key), step.current and step.current.texts.get(key)
    try:
        if form and isinstance(before, str) and isinstance(value, str) and isinstance(held, str):
            return Patch.between(before, value, form).applied_to(held)
    except Overlap:
        pass
    raise invalid(
        "replace", f"touches the same place in the {name_of(key)} of {step.title[:60]} as an earlier step"
    )


def _renumbered(value: Any, numbers: dict[int | None, int]) -> Any:
    """Each tool counts from 0 the items that its own step needs."""
    if not isinstance(value, list):
        return value
    return [
        each | {NEW: numbers.get(each[NEW], each[NEW])} if isinstance(each, dict) and NEW in each else each
        for each in value
    ]


def _with_needed(at: int, needs: dict[int, set[int]]) -> Iterator[int]:
    for each in sorted(needs[at]):
        yield from _with_needed(each, needs)
    needs[at] = set()
    yield at
