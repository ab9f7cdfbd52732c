"""Plans one change over every match on a site, and names each match that it leaves."""

import contextlib
import time
from collections import Counter
from collections.abc import AsyncGenerator, Iterator
from functools import partial

from gateway.changes import checking
from gateway.changes.change import Actor
from gateway.changes.planning import MOST_ITEMS, Plan
from gateway.common import time_limit
from gateway.common.errors import Busy, Forbidden, GatewayError, ValidationFailed, invalid
from gateway.common.messages import Message, counted, joined, reworded, shortened, with_hint
from gateway.common.tasks import gather_limited
from gateway.common.text import printable
from gateway.content import names
from gateway.content.kind import Step
from gateway.content.site_kinds import kind_named
from gateway.content.text_search import SETTINGS, Found, Search
from gateway.markup.matching import Obstacle
from gateway.policy.decision import decide

_MOST_NAMED = 30
_CHECKED_AT_ONCE = 8
_SHARE_OF_TIME = 0.85


async def plan(actor: Actor, tool: str, search: Search, matches: AsyncGenerator[Found]) -> Plan:
    """Of as many matches as there is time to check. The search then says where to resume."""
    steps: list[Step] = []
    refusals: list[GatewayError | None] = []
    left: list[str] = []
    seen = Counter[str]()
    deadline = time.monotonic() + _SHARE_OF_TIME * time_limit.seconds_left(actor.client.site.config.timeout)
    is_cut_short = False

    async def check_the_newest() -> None:
        unchecked = [partial(refusal_of, actor, tool, step) for step in steps[len(refusals) :]]
        refusals.extend(await gather_limited(_CHECKED_AT_ONCE, list(unchecked)))

    async with contextlib.aclosing(matches):
        async for found in matches:
            if is_cut_short := bool(refusals) and time.monotonic() > deadline:
                search.stop_early()
                break
            left += _obstacles(found)
            seen.update(match.wording.old for field in found.fields for match in field.matches)
            if values := found.item.differing({field.key: field.replaced for field in found.fields}):
                steps.append(Step(found.kind, found.item, values))
            if len(steps) > MOST_ITEMS:
                raise invalid(
                    "replace", f"matches more than {MOST_ITEMS} items", "Narrow it with `types` or `items`."
                )
            if len(steps) == len(refusals) + _CHECKED_AT_ONCE:
                await check_the_newest()
    await check_the_newest()
    if refusals and all(refusals) and refusals[0]:
        raise refusals[0]
    left[:0] = [
        Message("Not replaced in {item}: {cause}", item=step.current.label, cause=refusal.message)
        for step, refusal in zip(steps, refusals, strict=True)
        if refusal and step.current
    ]
    if is_cut_short:
        left.insert(
            0,
            Message(
                "Time ran out before every match was planned. After this change, replace again for the rest."
            ),
        )
    if len(left) > _MOST_NAMED:
        more = counted(
            "Not replaced in {count} more place.",
            "Not replaced in {count} more places.",
            len(left) - _MOST_NAMED,
        )
        left[_MOST_NAMED:] = [with_hint(more, "lit-content-find lists them.")]
    is_part = _gaps(search) or search.is_resumed or is_cut_short
    missing = [
        Message("“{text}” is not in what was searched, but may be in the rest.", text=text)
        if is_part
        else Message("“{text}” was not found.", text=text)
        for text in (printable(each.old, 60) for each in search.wordings if each.old not in seen)
    ]
    return Plan(
        [step for step, refusal in zip(steps, refusals, strict=True) if not refusal],
        [*missing, *_gaps(search), *left],
    )


def _obstacles(found: Found) -> Iterator[str]:
    for field in found.fields:
        excerpts: dict[Obstacle, list[str]] = {}
        for match in field.matches:
            if match.obstacle:
                excerpts.setdefault(match.obstacle, []).append(match.excerpt)
        for obstacle, all_of_them in excerpts.items():
            some = list(dict.fromkeys(all_of_them))[:3]
            yield counted(
                "Not replaced in the {field} of {item}, {count} time: {excerpts}: {why}.",
                "Not replaced in the {field} of {item}, {count:,} times: {excerpts}: {why}.",
                len(all_of_them),
                field=shortened(names.of_field(found.item.fields[field.key]), 60),
                item=found.item.label,
                excerpts=joined((Message("“{text}”", text=printable(each, 140)) for each in some), ", "),
                why=obstacle.value,
            )


def _gaps(search: Search) -> list[str]:
    types: dict[str, list[str]] = {}
    for gap in (each for each in search.not_searched if each["type"] not in SETTINGS):
        types.setdefault(gap["reason"], []).append(gap["type"])
    return [
        reworded(
            f"Not searched: {', '.join(some)}. {reason}",
            Message("Not searched, or only in part: {types}.", types=joined(map(names.of_type, some), ", ")),
        )
        for reason, some in types.items()
    ]


async def refusal_of(actor: Actor, tool: str, step: Step) -> GatewayError | None:
    """One item that this account may not change should not stop the others."""
    try:
        decide(actor.policy, await checking.rules_of(actor, tool, [step]))
        kind = await kind_named(actor.client, step.kind.name)
        step.warnings, step.is_checked = await kind.check(Step(kind, step.current, step.values)), True
    except GatewayError as error:
        if error.code not in (Forbidden.code, ValidationFailed.code, Busy.code):
            raise
        return error
    return None
