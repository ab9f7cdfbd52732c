"""Which of a rollout's changes may begin, and when it has to stop. Nothing here does I/O."""

from collections.abc import Sequence
from typing import NamedTuple

from gateway.content.visitors import looking
from gateway.store.rollouts import Part, Standing
from gateway.store.states import OPEN, State

MOST_AT_ONCE = 20
# Nothing of these was written, so they say nothing for or against the others.
_DROPPED = (State.REJECTED, State.EXPIRED, State.CANCELLED)
_TO_COME = (*OPEN, State.APPLYING)


class Turn(NamedTuple):
    first: list[Part]
    unwell: list[Part]
    to_begin: list[Part]
    is_busy: bool  # Whether a change is being written, or about to be.
    is_over: bool


def is_well(change: Standing) -> bool:
    is_unseen = change.visitors == looking.State.NOT_SEEN
    return change.state is State.APPLIED and not is_unseen and not change.is_failing


def is_unwell(change: Standing) -> bool:
    """That includes one which somebody has undone."""
    return change.state not in (*_DROPPED, *_TO_COME) and not is_well(change)


def next_turn(parts: Sequence[Part], standings: Sequence[Standing], first: int) -> Turn:
    """Where one of the first drops out or is passed over, the next takes its place."""
    counted = [
        (part, change)
        for part, change in zip(parts, standings, strict=True)
        if not part.is_passed_over and change.state not in _DROPPED
    ]
    unwell = [part for part, change in counted if is_unwell(change)]
    running = sum(each.state in (State.SCHEDULED, State.APPLYING) and not each.is_held for _, each in counted)
    if all(is_well(change) for _, change in counted[:first]):
        # No more are at risk at once than have gone well.
        allowed, width = counted, sum(is_well(change) for _, change in counted)
    else:
        allowed, width = counted[:first], first
    room = 0 if unwell else max(min(width, MOST_AT_ONCE) - running, 0)
    to_begin = [part for part, change in allowed if change.is_held][:room]
    is_over = all(is_well(change) for _, change in counted)
    return Turn([part for part, _ in counted[:first]], unwell, to_begin, bool(running or to_begin), is_over)
