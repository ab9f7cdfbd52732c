"""Which of a rollout's changes begin, as a pure function."""

import random

import pytest

from gateway.changes.rollout_order import MOST_AT_ONCE, next_turn
from gateway.store.rollouts import Part, Standing
from gateway.store.states import State

HELD, WELL = Standing(State.SCHEDULED, is_held=True), Standing(State.APPLIED, visitors="seen")
SPECIAL = {
    "held": HELD,
    "unseen": Standing(State.APPLIED, visitors="not_seen"),
    "unchecked": Standing(State.APPLIED, visitors="unchecked"),
    "down": Standing(State.APPLIED, visitors="unchecked", is_failing=True),
}


def turn_of(states, first=1):
    """A state with a minus before it is passed over."""
    names = states.split()
    parts = [Part(str(at), "", is_passed_over=name.startswith("-")) for at, name in enumerate(names)]
    return next_turn(parts, [SPECIAL.get(each) or Standing(State(each.strip("-"))) for each in names], first)


@pytest.mark.parametrize(
    ("states", "first", "begun"),
    [
        ("held held held", 1, "0"),
        ("held held held", 2, "01"),
        ("held held", 9, "01"),
        ("applying held held", 1, ""),
        ("applied applying held held", 2, ""),
        ("waiting held held", 1, ""),
        ("rejected held held", 1, "1"),
        ("-failed held held", 1, "1"),
        ("unchecked held held", 1, "1"),
        ("applied waiting held held", 1, "2"),
        ("applied applied scheduled held held", 1, "3"),
    ],
)
def test_the_first_go_ahead_and_no_more_run_than_have_gone_well(states, first, begun):
    assert "".join(each.site for each in turn_of(states, first).to_begin) == begun


@pytest.mark.parametrize("state", ["failed", "partial", "unknown", "undone", "unseen", "down"])
def test_nothing_begins_beside_a_site_that_is_not_well(state):
    turn = turn_of(f"applied applied {state} held")
    assert ([each.site for each in turn.unwell], turn.to_begin, turn.is_over) == (["2"], [], False)


def test_any_order_of_endings_gets_through_within_the_bound():
    dice = random.Random(29)
    parts, standings, widest = [Part(str(at), "") for at in range(200)], [HELD] * 200, 0
    while not (turn := next_turn(parts, standings, 3)).is_over:
        for part in turn.to_begin:
            standings[int(part.site)] = Standing(State.APPLYING)
        running = [at for at, each in enumerate(standings) if each.state is State.APPLYING]
        widest, standings[dice.choice(running)] = max(widest, len(running)), WELL
    assert widest == MOST_AT_ONCE and set(standings) == {WELL}
