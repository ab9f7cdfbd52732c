"""A rollout's changes, with those that read alike shown once."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from gateway.changes.change import Change
from gateway.changes.seen import Seen
from gateway.common.text import digest
from gateway.pages.views.alike import Grouped, grouped
from gateway.pages.views.items import ItemView, items_of
from gateway.pages.views.notes import Notes, notes_of


@dataclass(eq=False)
class Version:
    change: Change  # One of those that read so.
    items: list[ItemView]
    notes: Notes
    reason: str
    positions: list[int] = field(default_factory=list)  # Of its sites in the rollout.

    @property
    def key(self) -> str:
        """All that the page shows. Two uploads may differ in more than their names and sizes."""
        items = [
            (each.edit.action, each.edit.type, each.edit.title, each.fields, each.published)
            for each in self.items
        ]
        has_upload = any(each.upload for each in self.items)
        about = (self.change.job.guards, bool(self.change.undoes), has_upload and self.change.id)
        return digest(repr((items, self.notes, self.reason, about)))

    @property
    def group(self) -> Grouped:
        """One site's link would not hold for the others."""
        return grouped([replace(each, link="") for each in self.items] if self.positions[1:] else self.items)


def version_of(seen: Seen, language: str) -> Version:
    """Run it in a thread."""
    items = items_of(seen, seen.change.site_url, language)
    return Version(
        replace(seen.change, edits=[each.edit for each in items]),
        items,
        notes_of(seen.warnings, language),
        seen.change.reason,
    )


def summed_up(versions: Sequence[Version]) -> tuple[Grouped, list[Version], list[Version]]:
    """The edits that many sites share, the versions of which those say all, and the others."""
    plain = [each for each in versions if not (each.notes.warnings or each.change.job.guards)]
    alike = set(grouped([item for each in plain for item in each.items * len(each.positions)]).alike)
    folded = [each for each in plain if alike.issuperset(each.items)]
    whole = grouped([item for each in folded for item in each.items * len(each.positions)])
    if len(folded) < 2 or whole.others:
        folded = []
    return whole, folded, [each for each in versions if each not in folded]
