"""A change as one person may see it: without what their WordPress account cannot read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from gateway.changes import diff
from gateway.changes.change import ABILITY, Actor, Change, Edit, addresses_of
from gateway.common.jsonio import Json
from gateway.content.fields import Fields, name_of
from gateway.content.item import EXISTS, FILE, Item
from gateway.content.kind import Kind
from gateway.content.site_kinds import Address, all_kinds, read_all
from gateway.content.value_types import identical
from gateway.markup.forms import Form
from gateway.store.states import ItemState

_IN_NO_STATE = (EXISTS, FILE)


class SeenField(NamedTuple):
    """A touched field as people should see it. A picture is {"image": URL}."""

    name: str
    before: Any
    after: Any
    form: Form
    label: str = ""
    of: str = ""
    type: str = ""
    choices: Mapping[str, str] = {}  # The label of each value.
    difference: diff.Difference | None = None  # Of a long text, in place of `before` and `after`.

    def passages(self) -> diff.Passages | diff.Difference:
        return self.difference or diff.passages(self.before, self.after, self.form)


@dataclass
class SeenEdit:
    edit: Edit  # Without title, link and values if the viewer may not read the item.
    fields: list[SeenField]
    published: list[SeenField]  # What would become public without being changed. Their `before` is None.
    is_hidden: bool  # Whether anything was left out for this viewer.

    @classmethod
    def hidden(cls, edit: Edit) -> "SeenEdit":
        return cls(replace(edit, title="", link="", wording="", retained=None), [], [], True)

    def summary(self, limit: int = 600) -> str:
        each = max(limit // max(len(self.fields), 1), 60)
        shown, left = self.fields[: limit // each], self.fields[limit // each :]
        lines = [f"{one.name}: {diff.summary_of(one.passages(), each)}" for one in shown]
        return "\n".join([*lines, f"… and {len(left)} more fields"] if left else lines)


@dataclass
class Seen:
    change: Change  # Its `edits` are not filtered: show only `items`.
    items: list[SeenEdit]

    @property
    def is_complete(self) -> bool:
        return not any(item.is_hidden for item in self.items)

    @property
    def warnings(self) -> list[str]:
        return self.change.warnings


def without_free_text(change: Change) -> Change:
    """A reason, a reviewer's comment and a warning can each quote any item or value of the change."""
    visitors = change.visitors and change.visitors | {"pages": []}
    return replace(change, reason="", comment="", warnings=[], visitors=visitors)


def reads_everything(viewer: Actor) -> bool:
    return "administrator" in viewer.grant.roles


async def _edits_others(kind: Kind) -> bool:
    return await kind.may_edit() and not await kind.is_limited_to_own()


@dataclass
class Readable:
    """What a viewer's own WordPress account can read now, of the items that were looked at."""

    login: str = ""
    items: dict[Address, Item] | None = None  # None where there is no limit.
    types: Sequence[str] = ()  # Those of which the viewer could read a new item of somebody else's.

    @classmethod
    async def of(cls, viewer: Actor | None, edits: Sequence[Edit]) -> "Readable":
        if viewer is None or reads_everything(viewer):
            return cls()
        items = await read_all(viewer.client, addresses_of(edits))
        kinds = await all_kinds(viewer.client)
        created = {edit.type for edit in edits if edit.id is None} & kinds.keys()
        types = [name for name in created if await _edits_others(kinds[name])]
        return cls(viewer.grant.record.login, items, types)

    def limits(self, change: Change) -> bool:
        """Whether the change may hold something that the viewer has never seen."""
        return self.items is not None and change.login != self.login

    def see(self, change: Change, edits: Sequence[Edit]) -> Seen:
        seen = Seen(change, [self._see(edit, change.login == self.login) for edit in edits])
        has_values = change.is_run or all(edit.retained for edit in edits)
        is_all_checked = len(edits) == len(change.edits) and has_values
        if not seen.is_complete or (self.limits(change) and not is_all_checked):
            seen.change = without_free_text(change)
        return seen

    def _see(self, edit: Edit, is_own: bool) -> SeenEdit:
        values = edit.retained
        keys = None
        if self.items is not None and edit.type != ABILITY:
            if edit.id is not None and (item := self.items.get((edit.type, edit.id))):
                keys = {*item.state, *item.unread, *_IN_NO_STATE}
            elif edit.id is not None or not (is_own or edit.type in self.types):
                return SeenEdit.hidden(edit)
        if values is None or edit.action == "restore":
            return SeenEdit(edit, [], [], False)
        before, after = (
            values.before | values.shown_before,
            values.after | values.published | values.shown_after,
        )
        # What was prepared for people shows the wanted value, which the site never held.
        before, after = (
            {**shown, **{key: held[key] for key in values.wanted}}
            for shown, held in ((before, values.before), (after, values.after))
        )
        written = values.stored if edit.state is ItemState.PARTIAL else values.touched

        def fields(touched: Json) -> list[SeenField]:
            return [
                _field(key, before.get(key), after[key], values.declared.get(key))
                for key in touched
                if (keys is None or key in keys) and not identical(values.before.get(key), touched[key])
            ]

        changed = fields(
            {
                key: values.after[key]
                for key in written
                if key not in values.differences and key in values.after
            }
        )
        changed += [
            _field(key, None, None, values.declared.get(key))._replace(difference=difference)
            for key, difference in values.differences.items()
            if key in written and (keys is None or key in keys)
        ]
        is_hidden = keys is not None and not keys >= {*values.touched, *values.published}
        return SeenEdit(
            replace(edit, retained=None, wording="" if is_hidden else edit.wording),
            changed,
            fields(values.published),
            is_hidden,
        )


def _field(key: str, before: Any, after: Any, declared: Json | None) -> SeenField:
    declared = declared or Fields()[key].for_pages()
    about = (declared[name] for name in ("label", "of", "type", "choices"))
    return SeenField(name_of(key), before, after, Form(declared["form"]), *about)
