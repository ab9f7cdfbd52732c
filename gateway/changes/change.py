"""The record of one write, and of each item's part in it."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Literal, Protocol

from gateway.access.grants import Grant
from gateway.changes.diff import Difference
from gateway.changes.patches import Patch
from gateway.changes.trials import Trial
from gateway.common import clock, guarded, messages
from gateway.common.errors import GatewayError, NotFound, invalid
from gateway.common.jsonio import Json
from gateway.common.messages import Message, shortened
from gateway.content import names, planned
from gateway.content.fields import Fields
from gateway.content.item import ItemId
from gateway.content.site_kinds import Address
from gateway.content.visitors.outcome import Visitors
from gateway.markup.forms import Form
from gateway.policy.rules import Policy
from gateway.store import changes, endings, states
from gateway.store.changes import StoredChange
from gateway.store.states import ItemState, State, Tally
from gateway.wordpress.client import SiteClient

ABILITY = changes.ABILITY
_LONGEST_WARNING = 2000
_MOST_WARNINGS = 100

Action = Literal["update", "create", "run", "restore"]  # A restore is a record of format 1.


class Actor(Protocol):
    """Who asks for a change, or looks at one."""

    grant: Grant
    client: SiteClient

    @property
    def policy(self) -> Policy: ...

    def noting_change(self, change: str) -> AbstractAsyncContextManager[None]: ...


class Askers(Protocol):
    """The person who asked for a change, for work on it after their call has ended."""

    def acting(self, change: "Change") -> AbstractAsyncContextManager[Actor]:
        """With their role read anew, and an audit entry of its own."""

    async def actor_of(self, change: "Change") -> Actor:
        """Raises if they may no longer act on the site."""

    async def client_of(self, change: "Change") -> SiteClient | None:
        """Only for reading what became of a write."""

    async def run(self, change: "Change") -> Json:
        """Runs the request that a change of one run holds, and returns the MCP result."""


@dataclass
class Values:
    """What an edit writes and what it replaces. These are kept for `undo_retention`."""

    before: Json = field(default_factory=dict)  # Only the touched fields.
    after: Json = field(default_factory=dict)  # As wanted, and once written, as the site holds them.
    # A small edit of a long text is stored as these two, and is then neither in `before` nor in `after`.
    patches: dict[str, Patch] = field(default_factory=dict)
    differences: dict[str, Difference] = field(default_factory=dict)
    rev: str = ""  # Of the item when it was planned, or written. Empty in an undo that has not read it yet.
    # A hash of each field at the time of `rev`, to tell later which of them have changed.
    hashes: dict[str, str] = field(default_factory=dict)
    declared: dict[str, Json] = field(default_factory=dict)  # The label and type of each field, for pages.
    shown_before: Json = field(default_factory=dict)  # For people, where the value is an id.
    shown_after: Json = field(default_factory=dict)
    published: Json = field(default_factory=dict)  # Untouched, but shown to visitors for the first time.
    derived: list[str] = field(default_factory=list)  # Touched fields that follow from the others.
    tools: list[Json] = field(default_factory=list)  # In a change of steps: the rules of those that made it.
    follows: bool = False  # Whether it may rely on the edits before it.
    # After a write that was cut off: the fields that the site has not taken, and the wanted values of those
    # of which it holds a part.
    unstored: list[str] = field(default_factory=list)
    wanted: Json = field(default_factory=dict)
    newest_id: int | None = None
    sent_at: float = 0.0
    sure_at: float = 0.0  # From then on, a write that has not shown will hardly come.
    parts_left: int = 0  # Of a write in parts, counting the part that was sent last.
    stages: Json = field(default_factory=dict)  # Of such a write, as its kind gives them.
    # Whether the last part may be sent again once it is sure that it was not stored.
    may_repeat: bool = False
    is_lost: bool = False  # Whether its reply never came.
    result: Json | None = None  # Of an ability that waited.
    rescue: str = ""  # While an update is on trial: the token that takes it back.

    @property
    def touched(self) -> list[str]:
        return list(self.after | self.patches)

    @property
    def stored(self) -> list[str]:
        """Of a written edit: the fields that it has changed."""
        return [key for key in self.touched if key not in self.unstored]

    @property
    def rest(self) -> list[str]:
        return [*self.unstored, *self.wanted]

    def named(self, key: str) -> Message:
        """For a warning or an error. Records of earlier formats have no declarations."""
        declared = self.declared.get(key)
        return names.of_declared(key, declared) if declared else names.of_field(Fields()[key])

    def form_of(self, key: str) -> Form:
        return Form(self.declared.get(key, {}).get("form", Form.PLAIN))

    def forget(self, key: str) -> None:
        for held in (self.before, self.after, self.patches, self.differences):
            held.pop(key, None)


@dataclass(slots=True)
class Edit:
    position: int
    action: Action
    type: str
    id: ItemId | None  # None until the item is created.
    title: str
    link: str = ""
    state: ItemState = ItemState.PENDING
    in_doubt: bool = False  # The site may still be working on it.
    undoes: int | None = None
    placeholder: int | None = None  # Of a creation: the number by which later edits name the item.
    stays: bool = False  # An undo has left it.
    type_label: str = ""  # What its kind or its site calls its type.
    wording: str = ""  # The words that it changes, for searching. Set when its values are packed.
    retained: Values | None = None  # None if they were not loaded, or are past their retention.
    data: bytes = b""
    packed: bytes = b""  # The values of a large change that is not stored yet.
    fingerprint: str = ""  # Set when they are packed.

    def move(self, to: ItemState) -> None:
        self.state = states.moved(self.state, to)

    @property
    def label(self) -> str:
        return names.of_item(self.type, self.id, self.title, self.type_label)

    @property
    def out_of_reach(self) -> str:
        """Without the title, which this account may not be allowed to read."""
        item = names.of_item(self.type, self.id, "", self.type_label)
        return Message("{item} (gone, or closed to this account)", item=item)

    @property
    def was_needless(self) -> bool:
        """What it was to create had been made meanwhile."""
        return self.action == "create" and self.state is ItemState.SKIPPED and self.id is not None

    @property
    def values(self) -> Values:
        if self.retained is None:
            raise NotFound(
                Message("The values of this change are no longer kept."), "WordPress may have a revision."
            )
        return self.retained


@dataclass
class Job:
    """What the next process needs in order to go on with a change."""

    is_approved: bool = False
    # The guarded rules that its page names, and that an approval covers.
    guards: list[str] = field(default_factory=list)
    active_at: float = 0.0  # When it began, or last got further.
    retry_at: float = 0.0
    failures: int = 0  # Since `active_at`.
    problem: Json | None = None  # The last of those failures.
    unfinished: list[int] = field(default_factory=list)  # Items that are partly written and get their rest.
    stale_caches: list[str] = field(default_factory=list)
    # What visitors should get of the items written so far.
    expected: list[Json] = field(default_factory=list)
    has_unwatched: bool = False  # Whether it has written public items that `expected` leaves out.
    # Of a replace on the whole site: the old texts that should then stand nowhere, and the pages to look at.
    replaced: list[list[str]] = field(default_factory=list)
    elsewhere: list[str] = field(default_factory=list)
    stays: list[int] = field(default_factory=list)  # Of an undo: the earlier change's items that it leaves.
    link_hash: str = ""  # Of an upload link's secret.
    lacks_file: bool = False
    stays_proposed: bool = False  # Whether an upload stays a proposal once its file has arrived.
    rollout: str = ""
    is_held: bool = False  # Once approved, it stays scheduled until that rollout makes it due.
    trials: dict[str, Json] = field(default_factory=dict)  # Of updates, by their position.

    def note(self, error: GatewayError) -> None:
        self.problem = {"code": error.code, "message": messages.as_stored(error.message), "hint": error.hint}

    @property
    def error(self) -> GatewayError | None:
        if self.problem is None:
            return None
        error = GatewayError(messages.from_stored(self.problem["message"]), self.problem["hint"])
        error.code = self.problem["code"]
        return error


@dataclass
class Change(StoredChange):
    edits: list[Edit] = field(default_factory=list)
    job: Job = field(default_factory=Job)
    stored_as: State | None = None  # Its state in the store when it was last read or written there.

    def move(self, to: State) -> None:
        self.state = states.moved(self.state, to)

    def warn(self, *warnings: str) -> None:
        """Of too many warnings, those in the middle are dropped, because the last ones tell the outcome."""
        kept = list(
            dict.fromkeys([*self.warnings, *(shortened(each, _LONGEST_WARNING) for each in warnings)])
        )
        if len(kept) > _MOST_WARNINGS:
            kept[_MOST_WARNINGS // 2 : 1 - _MOST_WARNINGS // 2] = [
                Message("Further notes are left out here.")
            ]
        self.warnings = kept

    @property
    def is_for_later(self) -> bool:
        return self.job.is_held or (self.at or 0) > clock.now()

    @property
    def is_run(self) -> bool:
        return self.edits[0].action == "run"

    @property
    def awaits_file(self) -> bool:
        return self.state is State.PROPOSED and self.job.lacks_file

    @property
    def visitors_get(self) -> Visitors | None:
        """Only while some of it is in force."""
        return (
            Visitors.from_stored(self.visitors) if self.visitors and self.state in states.IN_FORCE else None
        )

    @property
    def trials(self) -> dict[int, Trial]:
        """Of the updates that were sent, by their position."""
        return {int(position): Trial.from_stored(each) for position, each in self.job.trials.items()}

    def note_trial(self, edit: Edit, trial: Trial) -> None:
        self.job.trials[str(edit.position)] = trial.as_stored()

    @property
    def is_timed_undo(self) -> bool:
        return endings.is_timed_undo(self.id, self.undoes)

    @property
    def progress(self) -> tuple[int, int]:
        return sum(edit.state in changes.DONE or edit.was_needless for edit in self.edits), len(self.edits)

    def is_prerequisite(self, edit: Edit) -> bool:
        """Whether it creates an item only because a later edit needs it, such as a post's new tag."""
        is_unasked = edit.placeholder is not None and not planned.is_placeholder(edit.placeholder)
        return is_unasked and edit is not self.edits[-1]

    def selected(self, only: Sequence[Address] | None) -> list[Edit]:
        """The edits to these items, and the creations that they may need."""
        if only is None:
            return self.edits
        named = {(item_type, str(item_id)) for item_type, item_id in only}
        if unknown := named - {(edit.type, str(edit.id)) for edit in self.edits}:
            raise invalid("items", f"{' '.join(min(unknown))[:100]} is not part of this change")
        return [edit for edit in self.edits if edit.id is None or (edit.type, str(edit.id)) in named]

    def outcome(self) -> State:
        tallies = {Tally(edit.state, edit.was_needless, edit.stays) for edit in self.edits}
        return states.outcome(tallies, bool(self.cancelled_by))


def addresses_of(edits: Iterable[Edit]) -> list[Address]:
    """Of the items that exist."""
    return [(edit.type, edit.id) for edit in edits if edit.id is not None and edit.type != ABILITY]


class NeedsApproval(GatewayError):
    """This is an error, so that no model takes a waiting write for done."""

    code = "lit_needs_approval"

    def __init__(self, change: str, review_url: str, guards: Sequence[str]) -> None:
        super().__init__(
            " ".join(
                [
                    "Nothing has changed yet: a person has to approve this first.",
                    *(guarded.REASONS[each] for each in guards),
                ]
            ),
            "Give the user the review_url. Later, lit-changes-get tells the outcome. Do not ask again.",
        )
        self.change = change
        self.review_url = review_url
        self.guards = guards

    def payload(self) -> Json:
        more = {"guarded": list(self.guards)} if self.guards else {}
        return super().payload() | {"change": self.change, "review_url": self.review_url} | more
