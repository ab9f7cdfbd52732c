"""From the steps that a tool wants to the record of a change."""

import asyncio
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from gateway.changes.change import Actor, Change, Edit, Values
from gateway.common import clock
from gateway.common.jsonio import Json
from gateway.content import planned
from gateway.content.fields import Fields
from gateway.content.item import hashes_of
from gateway.content.kind import Step
from gateway.store.states import State
from gateway.wordpress.client import SiteClient

MOST_ITEMS = 5000


@dataclass
class Plan:
    steps: list[Step]
    warnings: list[str] = field(default_factory=list)
    replaced: list[list[str]] = field(default_factory=list)  # As in `Job`.
    elsewhere: list[str] = field(default_factory=list)

    def without_no_ops(self) -> "Plan":
        for step in self.steps:
            step.values = step.changed_values()
        return replace(self, steps=[step for step in self.steps if step.values])


def new_change(actor: Actor, tool: str, reason: str, edits: list[Edit]) -> Change:
    record, site = actor.grant.record, actor.client.site
    who = (record.login, record.client_name, record.id)
    return Change(
        secrets.token_hex(10), site.id, site.url, State.PROPOSED, tool, *who, clock.now(), reason, edits=edits
    )


async def edits_of(steps: Sequence[Step]) -> list[Edit]:
    edits = await asyncio.to_thread(lambda: [_edit(position, step) for position, step in enumerate(steps)])
    with planned.assuming(await planned.results_of(steps), len(steps)):
        for edit, step in zip(edits, steps, strict=True):
            values, fields = edit.values, await step.fields()
            edit.type_label = step.kind.label
            values.declared = {key: fields[key].for_pages() for key in values.after | values.published}
            values.shown_before = await _shown(step.kind.client, fields, values.before)
            values.shown_after = await _shown(step.kind.client, fields, values.after | values.published)
            await asyncio.sleep(0)  # Thousands of texts need no request, and would hold up other calls.
    return edits


def _edit(position: int, step: Step) -> Edit:
    current = step.current
    values = Values(
        before={key: current.value(key) for key in step.values} if current else {},
        after=dict(step.values),
        rev=current.rev if current else "",
        hashes=hashes_of(step.before),
        published=step.kind.published(step),
        derived=sorted(step.optional & step.values.keys()),
        tools=step.tools,
        follows=step.follows,
    )
    if current:
        address = (current.type, current.id, current.title, current.link)
        return Edit(position, "update", *address, undoes=step.undoes, retained=values)
    edit = Edit(position, "create", step.kind.name, None, step.title, retained=values, data=step.data)
    edit.placeholder = step.placeholder
    return edit


async def _shown(client: SiteClient, fields: Fields, values: Json) -> Json:
    shown = {key: await fields[key].type.shown(client, value) for key, value in values.items()}
    return {key: value for key, value in shown.items() if value is not values[key]}
