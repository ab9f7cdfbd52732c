"""Plans one change over every match on a site, and names each match that it leaves."""

import dataclasses
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from functools import partial

from gateway.changes import planning
from gateway.changes.change import Actor
from gateway.changes.planning import Plan
from gateway.changes.service import MOST_ITEMS
from gateway.common.errors import Forbidden, GatewayError, ValidationFailed, invalid
from gateway.common.tasks import gather_limited
from gateway.common.text import printable
from gateway.common.wording import count
from gateway.content.fields import name_of
from gateway.content.kind import Step
from gateway.content.site_kinds import Address, kind_named
from gateway.content.text_search import Found, Search
from gateway.policy.decision import Effect, decide

_MOST_NAMED = 30


async def addresses(matches: AsyncIterator[Found]) -> list[Address]:
    found: list[Address] = []
    async for each in matches:
        found.append((each.item.type, each.item.id))
        if len(found) > MOST_ITEMS:
            raise invalid(
                "replace", f"matches more than {MOST_ITEMS} items", "Narrow it with `types` or `items`."
            )
    return found


async def plan(actor: Actor, tool: str, search: Search, matches: AsyncIterator[Found]) -> Plan:
    steps: list[Step] = []
    left: list[str] = []
    seen = Counter[str]()
    async for found in matches:
        left += _obstacles(found)
        seen.update(match.wording.old for field in found.fields for match in field.matches)
        if values := found.item.differing({field.key: field.replaced for field in found.fields}):
            steps.append(Step(found.kind, found.item, values))
    refusals = await gather_limited(4, [partial(_refusal, actor, tool, step) for step in steps])
    if refusals and all(refusals) and refusals[0]:
        raise refusals[0]
    left[:0] = [
        f"Not replaced in {step.current.label}: {refusal.message}"
        for step, refusal in zip(steps, refusals, strict=True)
        if refusal and step.current
    ]
    if len(left) > _MOST_NAMED:
        left[_MOST_NAMED:] = [
            f"Not replaced in {len(left) - _MOST_NAMED} more places. lit-content-find lists them."
        ]
    is_part = search.not_searched or search.is_resumed
    verdict = "is not in what was searched, but may be in the rest" if is_part else "was not found"
    missing = [f"“{printable(each.old, 60)}” {verdict}." for each in search.wordings if each.old not in seen]
    return Plan(
        [step for step, refusal in zip(steps, refusals, strict=True) if not refusal],
        [*missing, *_gaps(search), *left],
    )


def _obstacles(found: Found) -> Iterator[str]:
    for field in found.fields:
        excerpts: dict[str, list[str]] = {}
        for match in field.matches:
            if match.obstacle:
                excerpts.setdefault(match.obstacle, []).append(match.excerpt)
        for obstacle, all_of_them in excerpts.items():
            shown = ", ".join(f"“{printable(each, 140)}”" for each in list(dict.fromkeys(all_of_them))[:3])
            where = f"the {printable(name_of(field.key), 60)} of {found.item.label}"
            yield f"Not replaced in {where}, {count(len(all_of_them), 'time')}: {shown}: {obstacle}."


def _gaps(search: Search) -> list[str]:
    types: dict[str, list[str]] = {}
    for gap in search.not_searched:
        types.setdefault(gap["reason"], []).append(gap["type"])
    return [f"Not searched: {', '.join(names)}. {reason}" for reason, names in types.items()]


async def _refusal(actor: Actor, tool: str, step: Step) -> GatewayError | None:
    """One item that this account may not change should not stop the others."""
    try:
        operation = await planning.operation_of(actor, tool, [step])
        decide(actor.policy, dataclasses.replace(operation, effect=Effect.READ))
        kind = await kind_named(actor.client, step.kind.name)
        await kind.check(Step(kind, step.current, step.values))
    except GatewayError as error:
        if error.code not in (Forbidden.code, ValidationFailed.code):
            raise
        return error
    return None
