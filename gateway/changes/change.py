"""The record of one write, and of each item's part in it."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Literal, Protocol

from gateway.access.grants import Grant
from gateway.common.errors import GatewayError, NotFound, invalid
from gateway.common.jsonio import Json
from gateway.content import item
from gateway.content.item import ItemId
from gateway.content.site_kinds import Address
from gateway.policy.rules import Policy
from gateway.store import changes
from gateway.store.changes import StoredChange
from gateway.wordpress.client import SiteClient

STATES = (
    *("proposed", "waiting", "applying", "applied", "partial"),
    *("unknown", "failed", "rejected", "expired", "undone"),
)
OPEN = ("proposed", "waiting")
WRITTEN = ("applied", "partial")
ABILITY = changes.ABILITY

Action = Literal["update", "create", "run", "restore"]  # A restore is a record of format 1.


class Actor(Protocol):
    """Who asks for a change, or looks at one."""

    grant: Grant
    client: SiteClient

    @property
    def policy(self) -> Policy: ...

    def noting_change(self, change: str) -> AbstractAsyncContextManager[None]: ...


@dataclass
class Values:
    """Kept for `undo_retention`."""

    before: Json = field(default_factory=dict)  # Only the touched fields.
    after: Json = field(default_factory=dict)  # As wanted, and once written, as the site holds them.
    rev: str = ""  # Of the item when the change was planned.
    # A hash of each field then, to tell later what moved.
    hashes: dict[str, str] = field(default_factory=dict)
    declared: dict[str, Json] = field(default_factory=dict)  # The label and type of each field, for pages.
    shown_before: Json = field(default_factory=dict)  # For people, where the value is an id.
    shown_after: Json = field(default_factory=dict)
    published: Json = field(default_factory=dict)  # Untouched, but shown to visitors for the first time.
    derived: list[str] = field(default_factory=list)  # Touched fields that follow from the others.
    newest_id: int | None = None
    sent_at: float = 0.0
    sure_at: float = 0.0  # From then on, a write that has not shown will hardly come.
    result: Json | None = None  # Of an ability that waited.


@dataclass
class Edit:
    position: int
    action: Action
    type: str
    id: ItemId | None  # None until the item is created.
    title: str
    link: str = ""
    # pending, sending, then applied, partial, failed or unknown; skipped if its turn never came; undone
    state: str = "pending"
    in_doubt: bool = False  # The site may still be working on it.
    undoes: int | None = None
    retained: Values | None = None  # None if they were not loaded, or are past their retention.
    data: bytes = b""

    @property
    def label(self) -> str:
        return item.label(self.type, self.id, self.title)

    @property
    def out_of_reach(self) -> str:
        """Without the title, which this account may not be allowed to read."""
        return f"{item.label(self.type, self.id, '')} (gone, or closed to this account)"

    @property
    def was_needless(self) -> bool:
        """What it was to create had been made meanwhile."""
        return self.action == "create" and self.state == "skipped" and self.id is not None

    @property
    def values(self) -> Values:
        if self.retained is None:
            raise NotFound("The values of this change are no longer kept.", "WordPress may have a revision.")
        return self.retained


@dataclass
class Change(StoredChange):
    edits: list[Edit] = field(default_factory=list)

    def warn(self, *warnings: str) -> None:
        self.warnings = list(dict.fromkeys([*self.warnings, *warnings]))

    @property
    def is_run(self) -> bool:
        return self.edits[0].action == "run"

    def selected(self, only: Sequence[Address] | None) -> list[Edit]:
        """The edits to these items, and the creations that they may need."""
        if only is None:
            return self.edits
        named = {(item_type, str(item_id)) for item_type, item_id in only}
        if unknown := named - {(edit.type, str(edit.id)) for edit in self.edits}:
            raise invalid("items", f"{' '.join(min(unknown))[:100]} is not part of this change")
        return [edit for edit in self.edits if edit.id is None or (edit.type, str(edit.id)) in named]

    def outcome(self) -> str:
        """The state that its edits add up to."""
        states = {edit.state for edit in self.edits if not edit.was_needless}
        if states & {"sending", "unknown"}:
            return "unknown"
        if states == {"undone"} or ("undone" in states and not states & set(WRITTEN)):
            return "undone"
        if states <= {"applied", "undone"}:
            return "applied"
        return "partial" if states & set(WRITTEN) else "failed"


def addresses_of(edits: Iterable[Edit]) -> list[Address]:
    """Of the items that exist."""
    return [(edit.type, edit.id) for edit in edits if edit.id is not None and edit.type != ABILITY]


class NeedsApproval(GatewayError):
    """An error, so that no model takes a waiting write for done."""

    code = "lit_needs_approval"

    def __init__(self, change: str, review_url: str) -> None:
        super().__init__(
            "Nothing has changed yet: a person has to approve this first.",
            "Give the user the review_url. Later, lit-changes-get tells the outcome. Do not ask again.",
        )
        self.change = change
        self.review_url = review_url

    def payload(self) -> Json:
        return super().payload() | {"change": self.change, "review_url": self.review_url}
