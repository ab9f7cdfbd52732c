"""From the steps that a tool wants to a change that policy can judge, and back to steps when it is applied later."""

import asyncio
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from gateway.changes import judging
from gateway.changes.change import Actor, Change, Edit, Values, addresses_of
from gateway.common import clock
from gateway.common.errors import Conflict, Forbidden
from gateway.common.jsonio import Json
from gateway.common.levels import Level
from gateway.common.tasks import gather_limited
from gateway.content.fields import Fields, name_of
from gateway.content.item import Item, fingerprint, hashes_of
from gateway.content.kind import Kind, Step
from gateway.content.site_kinds import Address, kind_named, kinds_named, read_all
from gateway.policy.decision import Effect, Operation
from gateway.wordpress.client import SiteClient

# Each of these tools is judged by its own rule. Any other also needs the rule of the tool that edits the item.
_JUDGED_BY_OWN_RULE = (
    *("lit-content-create", "lit-content-update", "lit-content-set-status", "lit-content-undo"),
    "lit-media-upload",
)
_MOST_WITH_NOTICES = 10  # Each costs a request.


@dataclass
class Plan:
    steps: list[Step]
    warnings: list[str] = field(default_factory=list)
    undoes: str | None = None

    def without_no_ops(self) -> "Plan":
        """Steps that create come first, so references to them keep their numbers."""
        for step in self.steps:
            step.values = step.changed_values()
        return Plan([step for step in self.steps if step.values], self.warnings, self.undoes)


async def operation_of(actor: Actor, tool: str, steps: Sequence[Step]) -> Operation:
    """Whether visitors would see it is only worked out where the level makes that matter."""
    if not actor.client.site.config.content:  # A change may have waited since before, and pages undo too.
        raise Forbidden("Editing content is turned off for this site.", "Tell the user; do not retry.")
    needs: list[str] = []
    barred_by: list[str] = []
    for step in steps:
        kind, fields = step.kind, await step.fields()
        needs += filter(None, [kind.rule, *(fields[key].rule for key in step.values)])
        needs += [] if tool in (*_JUDGED_BY_OWN_RULE, *kind.own_tools) else [kind.edit_rule]
        barred_by += filter(None, (fields[key].barred_by for key in step.values))
    effect = Effect.PUBLIC
    if actor.policy.level is not Level.FULL and not await _any_public(steps):
        effect = Effect.HIDDEN
    return Operation((tool,), effect, tuple(dict.fromkeys(needs)), tuple(dict.fromkeys(barred_by)))


async def warnings_of(steps: Sequence[Step]) -> list[str]:
    """Runs each kind's checks, which raise on a step that must not be taken."""

    async def check(step: Step) -> list[str]:
        kind = await kind_named(step.kind.client, step.kind.name) if len(steps) > 1 else step.kind
        warnings = step.warnings + await kind.check(replace(step, kind=kind))
        if step.current and len(steps) <= _MOST_WITH_NOTICES:
            warnings += await kind.notices(step.current)
        return warnings

    return [
        each for some in await gather_limited(4, [partial(check, step) for step in steps]) for each in some
    ]


def new_change(actor: Actor, tool: str, reason: str, edits: list[Edit]) -> Change:
    record, site = actor.grant.record, actor.client.site
    who = (record.login, record.client_name, record.id)
    return Change(
        secrets.token_hex(10), site.id, site.url, "applying", tool, *who, clock.now(), reason, edits=edits
    )


async def edits_of(steps: Sequence[Step]) -> list[Edit]:
    edits = await asyncio.to_thread(lambda: [_edit(position, step) for position, step in enumerate(steps)])
    for edit, step in zip(edits, steps, strict=True):
        values, fields = edit.values, await step.fields()
        values.declared = {key: fields[key].for_pages() for key in values.after | values.published}
        values.shown_before = await _shown(step.kind.client, fields, values.before)
        values.shown_after = await _shown(step.kind.client, fields, values.after | values.published)
    return edits


def fingerprint_of(change: Change) -> str:
    """Equal for two changes that would do the same."""
    return fingerprint([(edit.type, edit.id, edit.values.rev, edit.values.after) for edit in change.edits])


async def steps_of(client: SiteClient, edits: list[Edit]) -> list[Step]:
    """Raises if any item has changed."""
    items = await read_all(client, addresses_of(edits))
    await asyncio.to_thread(_refuse_moved, edits, items, _has_other_rev)
    kinds = await kinds_named(client, (edit.type for edit in edits))
    return [
        Step(
            kinds[edit.type],
            items.get(_address(edit)),
            edit.values.after,
            edit.data,
            edit.undoes,
            frozenset(edit.values.derived),
        )
        for edit in edits
    ]


async def check_unmoved_for_another(client: SiteClient, edits: list[Edit]) -> None:
    """Another role may read more or fewer of an item's fields, so only those that both have read count."""
    items = await read_all(client, addresses_of(edits))
    await asyncio.to_thread(_refuse_moved, edits, items, _has_other_fields)


async def unmoved(kind: Kind, edit: Edit) -> Item | None:
    """One item as it is now, or None for a creation. Raises if it has changed."""
    if edit.id is None:
        return None
    now = await kind.read(edit.id)
    await asyncio.to_thread(_refuse_moved, [edit], {_address(edit): now}, _has_other_rev)
    return now


def _edit(position: int, step: Step) -> Edit:
    current, published = step.current, step.kind.published(step)
    values = Values(
        before={key: current.value(key) for key in step.values} if current else {},
        after=dict(step.values),
        rev=current.rev if current else "",
        hashes=hashes_of(step.before),
        published=published,
        derived=sorted(step.optional & step.values.keys()),
    )
    if current is None:
        return Edit(position, "create", step.kind.name, None, step.title, retained=values, data=step.data)
    address = (current.type, current.id, current.title, current.link)
    return Edit(position, "update", *address, undoes=step.undoes, retained=values)


async def _shown(client: SiteClient, fields: Fields, values: Json) -> Json:
    shown = {key: await fields[key].type.shown(client, value) for key, value in values.items()}
    return {key: value for key, value in shown.items() if value is not values[key]}


async def _any_public(steps: Sequence[Step]) -> bool:
    for step in steps:
        if await step.kind.is_public(step):
            return True
    return False


def _has_other_rev(edit: Edit, now: Item) -> bool:
    """A field that the item has gained since, as by an upgrade, counts only if the edit publishes it."""
    if now.rev == edit.values.rev:
        return False
    return bool(edit.values.published) or not hashes_of(now.state).items() >= edit.values.hashes.items()


def _has_other_fields(edit: Edit, now: Item) -> bool:
    return any(edit.values.hashes.get(key, hashed) != hashed for key, hashed in hashes_of(now.state).items())


def _refuse_moved(
    edits: list[Edit], items: dict[Address, Item], has_moved: Callable[[Edit, Item], bool]
) -> None:
    found = [(edit, items.get(_address(edit))) for edit in edits if edit.id is not None]
    if moved := [_what_moved(edit, now) for edit, now in found if now is None or has_moved(edit, now)]:
        raise Conflict(
            f"Changed since this was planned: {judging.named(moved)}.",
            "Nothing was written to these. Read them and ask anew, or name the others in `items`.",
        )


def _what_moved(edit: Edit, now: Item | None) -> str:
    if now is None:
        return edit.out_of_reach
    hashes = hashes_of(now.state)
    keys = sorted(
        key
        for key in hashes.keys() | edit.values.hashes.keys()
        if hashes.get(key) != edit.values.hashes.get(key)
    )
    return f"{edit.label} ({', '.join(map(name_of, keys[:10]))})"


def _address(edit: Edit) -> Address:
    return edit.type, edit.id or ""
