"""Who may see which change, and which of its values."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from gateway.access.levels import is_reviewer
from gateway.changes import diff, judging
from gateway.changes.change import ABILITY, Actor, Change, Edit
from gateway.changes.records import ALL, NONE, Records, no_such_change
from gateway.changes.settling import Settler
from gateway.common.jsonio import Json
from gateway.content.item import EXISTS, Item, identical
from gateway.content.site_kinds import Address, all_kinds, may_edit_any, read_all
from gateway.content.text.forms import Form
from gateway.store import changes
from gateway.store.changes import Filter

__all__ = ["Filter", "History"]
LISTED_ITEMS = 10  # Of each change in a list.
_IN_NO_STATE = (EXISTS, "file")


class Field(NamedTuple):
    """A touched field as people should see it. A picture is {"image": URL}."""

    name: str
    before: Any
    after: Any
    form: Form


@dataclass
class SeenEdit:
    edit: Edit  # Without title, link and values if the viewer may not read the item.
    fields: list[Field]
    published: list[Field]  # What would become public without being changed. Their `before` is None.
    is_hidden: bool  # Whether anything was left out for this viewer.

    def summary(self, limit: int = 600) -> str:
        each = max(limit // max(len(self.fields), 1), 60)
        shown, left = self.fields[: limit // each], self.fields[limit // each :]
        lines = [f"{one.name}: {diff.summary(one.before, one.after, one.form, each)}" for one in shown]
        return "\n".join([*lines, f"… and {len(left)} more fields"] if left else lines)


@dataclass
class Seen:
    change: Change  # Its `edits` are not filtered: show only `items`.
    items: list[SeenEdit]
    may_hide_more: bool = (
        False  # Items or fields were not looked at that the viewer might not be able to read.
    )

    @property
    def is_whole(self) -> bool:
        return not any(item.is_hidden for item in self.items)

    @property
    def warnings(self) -> list[str]:
        """They quote titles and values."""
        return self.change.warnings if self.is_whole and not self.may_hide_more else []


class History:
    """A viewer of None is the operator, who sees everything."""

    def __init__(self, records: Records, settler: Settler) -> None:
        self._records = records
        self._settler = settler

    async def list(
        self, viewer: Actor | None, wanted: Filter, limit: int, page: int = 1
    ) -> tuple[list[Seen], int]:
        """Newest first, each with its first items and no values. For a viewer, on their site only."""
        if viewer:
            site = viewer.client.site
            wanted = replace(wanted, sites=[site.id], site_url=site.url)
            asked = [(wanted.type, wanted.item_id)] if wanted.type and wanted.item_id is not None else []
            if not sees_all(viewer) and not (asked and await may_edit_any(viewer.client, asked)):
                if (wanted.login or "").lower() not in ("", viewer.grant.record.login.lower()):
                    return [], 0
                wanted = replace(wanted, login=viewer.grant.record.login)
        found, total = await self._records.find(wanted, limit * (page - 1), limit)
        shown = [_listed(change, wanted) for change in found]
        sight = await _Sight.of(viewer, [edit for edits in shown for edit in edits])
        return [sight.see(change, edits) for change, edits in zip(found, shown, strict=True)], total

    async def count_by_site(self, wanted: Filter) -> dict[str, int]:
        return await self._records.store.read(changes.count_by_site, wanted)

    async def get(self, viewer: Actor | None, change_id: str, positions: range = ALL) -> Seen:
        """With the items at these positions."""
        change = await self.load_for(viewer, change_id, positions)
        return await self.see(viewer, change, positions)

    async def see(self, viewer: Actor | None, change: Change, positions: range = ALL) -> Seen:
        edits = change.edits[positions.start : positions.stop]
        sight = await _Sight.of(viewer, edits)
        return await asyncio.to_thread(sight.see, change, edits)

    async def load_for(
        self, viewer: Actor | None, change_id: str, positions: range = ALL, with_data: bool = False
    ) -> Change:
        """Raises NotFound unless the viewer may know of the change. Its values are not filtered."""
        if viewer is None:
            if change := await self._records.load(change_id, positions, with_data):
                return change
            raise no_such_change()
        site = viewer.client.site
        change = await self._records.load_on(site, change_id, NONE)
        is_own = change.login == viewer.grant.record.login
        if (
            not is_own
            and not sees_all(viewer)
            and not await may_edit_any(viewer.client, _addresses(change.edits))
        ):
            raise no_such_change()
        if change.state == "unknown" and change.check_at:
            await self._settler.settle_if_free(change.id, viewer.client if is_own else None)
        return await self._records.load_on(site, change_id, positions, with_data)


def sees_all(viewer: Actor) -> bool:
    if member := viewer.grant.member:
        return member.approves == "all"
    return is_reviewer(viewer.client.site.config, viewer.grant.roles)


@dataclass
class _Sight:
    """What a viewer's own WordPress account can read now."""

    viewer: Actor | None
    items: dict[Address, Item] | None  # None where there is no limit.
    types: Sequence[str] = ()

    @classmethod
    async def of(cls, viewer: Actor | None, edits: Sequence[Edit]) -> "_Sight":
        if viewer is None or "administrator" in viewer.grant.roles:
            return cls(viewer, None)
        items = await read_all(viewer.client, _addresses(edits))
        return cls(viewer, items, list(await all_kinds(viewer.client)))

    def see(self, change: Change, edits: Sequence[Edit]) -> Seen:
        is_own = self.viewer is not None and change.login == self.viewer.grant.record.login
        is_all = len(edits) == len(change.edits) and all(edit.values for edit in edits)
        may_hide_more = self.items is not None and not is_own and not is_all
        return Seen(change, [self._see(edit, is_own) for edit in edits], may_hide_more)

    def _see(self, edit: Edit, is_own: bool) -> SeenEdit:
        values = edit.values
        keys = None
        if self.items is not None and edit.type != ABILITY:
            if edit.id is not None and (item := self.items.get((edit.type, edit.id))):
                keys = {*item.state, *_IN_NO_STATE}
            elif edit.id is not None or not (is_own or edit.type in self.types):
                return SeenEdit(replace(edit, title="", link="", values=None), [], [], True)
        if values is None or edit.action == "restore":
            return SeenEdit(edit, [], [], False)
        before, after = (
            values.before | values.shown_before,
            values.after | values.published | values.shown_after,
        )

        def fields(touched: Json) -> list[Field]:
            return [
                Field(
                    judging.field_name(key), before.get(key), after[key], Form[values.forms.get(key, "PLAIN")]
                )
                for key in touched
                if (keys is None or key in keys) and not identical(values.before.get(key), touched[key])
            ]

        is_hidden = keys is not None and not keys >= values.after.keys() | values.published.keys()
        return SeenEdit(replace(edit, values=None), fields(values.after), fields(values.published), is_hidden)


def _listed(change: Change, wanted: Filter) -> list[Edit]:
    asked = [edit for edit in change.edits if (edit.type, str(edit.id)) == (wanted.type, wanted.item_id)]
    return asked or change.edits[:LISTED_ITEMS]


def _addresses(edits: Sequence[Edit]) -> list[Address]:
    return [(edit.type, edit.id) for edit in edits if edit.id is not None and edit.type != ABILITY]
