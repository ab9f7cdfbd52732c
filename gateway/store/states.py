"""The states of a change and of its items, and which can follow which. Nothing here does I/O."""

from collections.abc import Collection, Mapping
from enum import StrEnum
from typing import NamedTuple, TypeVar


class State(StrEnum):
    PROPOSED = "proposed"
    WAITING = "waiting"
    SCHEDULED = "scheduled"
    APPLYING = "applying"
    APPLIED = "applied"
    PARTIAL = "partial"
    UNKNOWN = "unknown"
    FAILED = "failed"
    REJECTED = "rejected"
    EXPIRED = "expired"
    CANCELLED = "cancelled"
    UNDONE = "undone"


class ItemState(StrEnum):
    PENDING = "pending"
    SENDING = "sending"
    APPLIED = "applied"
    PARTIAL = "partial"
    UNKNOWN = "unknown"
    FAILED = "failed"
    SKIPPED = "skipped"  # Its turn never came, or what it was to create had been made meanwhile.
    UNDONE = "undone"


class Ending(StrEnum):
    """What has become of a change's `until`."""

    NONE = ""
    PLANNED = "planned"
    BEGUN = "begun"
    DUE = "due"  # The gateway cannot take the change back, so a person has to.


OPEN = (State.PROPOSED, State.WAITING, State.SCHEDULED)  # Nothing of it has been sent.
WRITTEN = (ItemState.APPLIED, ItemState.PARTIAL)
UNFINISHED = (ItemState.PENDING, ItemState.SENDING, ItemState.UNKNOWN)
IN_FORCE = (State.APPLIED, State.PARTIAL, State.UNKNOWN)

AnyState = TypeVar("AnyState", State, ItemState)
_NOT_RUN = (State.FAILED, State.CANCELLED)
_OUTCOMES = (*IN_FORCE, *_NOT_RUN, State.UNDONE)
_JUDGED = (*WRITTEN, ItemState.UNKNOWN, ItemState.FAILED)
# Enums of strings compare by their text, so each sort has a table of its own.
TRANSITIONS: Mapping[type, Mapping[StrEnum, Collection[StrEnum]]] = {
    State: {
        State.PROPOSED: (State.WAITING, State.SCHEDULED, State.APPLYING, State.EXPIRED, State.CANCELLED),
        State.WAITING: (State.SCHEDULED, State.APPLYING, State.REJECTED, State.EXPIRED, *_NOT_RUN),
        # A site may choose `review` while its change waits for its turn in a rollout.
        State.SCHEDULED: (State.APPLYING, State.WAITING, *_NOT_RUN),
        # A check that outlasted its call may yet find that the change has to wait.
        State.APPLYING: (State.WAITING, State.SCHEDULED, *_OUTCOMES),
        State.APPLIED: (State.PARTIAL, State.UNDONE),
        State.PARTIAL: (State.APPLYING, State.APPLIED, State.UNKNOWN, State.UNDONE),
        State.UNKNOWN: _OUTCOMES,
        # A write that was given up may still arrive.
        State.FAILED: IN_FORCE,
        State.CANCELLED: IN_FORCE,
        State.UNDONE: IN_FORCE,
        State.REJECTED: (),
        State.EXPIRED: (),
    },
    ItemState: {
        ItemState.PENDING: (ItemState.SENDING, ItemState.SKIPPED, ItemState.FAILED),
        ItemState.SENDING: (ItemState.PENDING, *_JUDGED),
        ItemState.UNKNOWN: (*_JUDGED, ItemState.UNDONE),
        ItemState.APPLIED: (ItemState.UNDONE,),
        ItemState.PARTIAL: (ItemState.SENDING, ItemState.UNDONE),
        ItemState.FAILED: (ItemState.PENDING, *_JUDGED),
        ItemState.SKIPPED: (ItemState.PENDING,),
        ItemState.UNDONE: (ItemState.APPLIED,),
    },
}


class Tally(NamedTuple):
    """What counts of an item for the state of its change."""

    state: ItemState
    is_needless: bool = False  # What it was to create had been made meanwhile.
    stays: bool = False  # An undo has left it, as it does a new term that is in use.


class WrongTransition(Exception):
    pass


def moved(state: AnyState, to: AnyState) -> AnyState:
    if to is not state and to not in TRANSITIONS[type(state)][state]:
        raise WrongTransition(f"{type(state).__name__} {state} cannot become {to}")
    return to


def outcome(items: Collection[Tally], is_cancelled: bool = False) -> State:
    """The state that its items add up to, once the work on a change has ended."""
    needed = [each for each in items if not each.is_needless]
    states = {each.state for each in needed}
    if states & {ItemState.SENDING, ItemState.UNKNOWN}:
        return State.UNKNOWN
    if ItemState.UNDONE in states and all(each.stays for each in needed if each.state in WRITTEN):
        return State.UNDONE
    if states <= {ItemState.APPLIED}:
        return State.APPLIED
    if states & set(WRITTEN):
        return State.PARTIAL
    return State.CANCELLED if is_cancelled else State.FAILED
