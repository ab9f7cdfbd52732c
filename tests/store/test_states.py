"""The table of transitions, and the state that items add up to."""

import itertools

import pytest

from gateway.store.states import OPEN, TRANSITIONS, ItemState, State, Tally, WrongTransition, moved, outcome


def reachable(start, without=()):
    found, table = {start}, TRANSITIONS[type(start)]
    for _ in table:
        found |= {to for each in found for to in table[each]} - {*without}
    return found


@pytest.mark.parametrize("first", [State.PROPOSED, ItemState.PENDING])
def test_every_state_is_in_the_table_and_can_be_reached(first):
    assert set(TRANSITIONS[type(first)]) == reachable(first) == set(type(first))


def test_nothing_is_written_without_being_sent_and_a_refusal_is_final():
    assert [reachable(each) for each in (State.REJECTED, State.EXPIRED)] == [
        {State.REJECTED},
        {State.EXPIRED},
    ]
    for state, to in itertools.product(OPEN, (State.APPLIED, State.PARTIAL, State.UNDONE)):
        with pytest.raises(WrongTransition):
            moved(state, to)
    for state in (ItemState.PENDING, ItemState.SKIPPED):
        assert ItemState.APPLIED not in TRANSITIONS[ItemState][state]


def test_an_item_that_is_or_may_be_stored_is_not_sent_again():
    assert reachable(ItemState.APPLIED) == {ItemState.APPLIED, ItemState.UNDONE}
    for to in (ItemState.PENDING, ItemState.SENDING):
        with pytest.raises(WrongTransition):
            moved(ItemState.UNKNOWN, to)


@pytest.mark.parametrize(
    ("items", "state"),
    [
        ("applied applied", "applied"),
        ("applied failed skipped", "partial"),
        ("partial", "partial"),
        ("applied undone", "partial"),
        ("undone failed", "undone"),
        ("applied sending", "unknown"),
        ("undone unknown", "unknown"),
        ("failed skipped", "failed"),
    ],
)
def test_a_changes_state_follows_from_its_items(items, state):
    assert outcome([Tally(ItemState(each)) for each in items.split()]) == state


def test_what_was_needless_or_stays_does_not_count_and_cancelling_hides_no_write():
    applied, undone, skipped = map(Tally, (ItemState.APPLIED, ItemState.UNDONE, ItemState.SKIPPED))
    assert outcome([applied, skipped._replace(is_needless=True)]) is State.APPLIED
    assert outcome([applied._replace(stays=True), undone]) is State.UNDONE
    assert [outcome(each, True) for each in ([skipped], [applied, skipped])] == [
        State.CANCELLED,
        State.PARTIAL,
    ]
