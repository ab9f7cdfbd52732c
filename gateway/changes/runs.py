"""Records the run of a site's writing ability, or of an integration, by name and outcome."""

import contextlib
from collections.abc import Awaitable, Callable
from typing import Any

from gateway.access.grants import Unauthorized
from gateway.changes import planning
from gateway.changes.change import ABILITY, Actor, Change, Edit, Values
from gateway.common import clock
from gateway.common.errors import GatewayError
from gateway.common.jsonio import Json
from gateway.common.text import printable
from gateway.common.translation import _
from gateway.content.fields import Field
from gateway.content.value_types import Type
from gateway.store.audit import Entry
from gateway.store.changes import Run
from gateway.store.database import StoreUnavailable
from gateway.store.states import ItemState, State
from gateway.telemetry.audit import AuditTrail
from gateway.wordpress.failures import LoginRefused

_SLACK_SECONDS = 30


def for_review(actor: Actor, name: str, label: str, request: Json, arguments: Any) -> Change:
    """Only here are arguments kept, since a person has to see them."""
    values = Values(before={"request": request}, after={"arguments": arguments})
    values.declared = {"arguments": Field("arguments", Type(), _("Input")).for_pages()}
    return planning.new_change(actor, name, "", [Edit(0, "run", ABILITY, name, label, retained=values)])


class Runs:
    def __init__(self, audit: AuditTrail) -> None:
        self._audit = audit

    async def run_at_once(
        self, actor: Actor, entry: Entry, label: str, work: Callable[[], Awaitable[Json]]
    ) -> Json:
        """The call's audit entry and its change are stored before the work starts, which gives an MCP result."""
        edit = Edit(0, "run", ABILITY, entry.ability, printable(label))
        change = planning.new_change(actor, entry.ability, "", [edit])
        # Ascending ids keep index writes cheap. Knowing an id never lets anyone see its change.
        change.id = entry.change = entry.id.replace("-", "")
        change.move(State.APPLYING)
        edit.move(ItemState.SENDING)
        # A run takes no lease, which would cost two more commits. By `check_at` it has ended, or its process has.
        change.applied_at = clock.now()
        change.check_at = change.applied_at + 2 * actor.client.site.config.timeout + _SLACK_SECONDS
        try:
            await self._audit.record_run(Run(change, edit.title, edit.state), entry)
        except StoreUnavailable:
            entry.change = ""  # The entry is stored later, but its change never is.
            raise
        try:
            result = await work()
            edit.move(state_of(result))
            return result
        except BaseException as error:
            edit.move(state_after(error))
            raise
        finally:
            change.move(change.outcome())
            change.check_at = None
            with contextlib.suppress(StoreUnavailable):  # Whoever takes it up then calls it unknown.
                await self._audit.record_run(Run(change, edit.title, edit.state))


def state_of(result: Json) -> ItemState:
    return ItemState.FAILED if result.get("isError") else ItemState.APPLIED


def state_after(error: BaseException) -> ItemState:
    is_known = isinstance(error, GatewayError | LoginRefused | Unauthorized)
    return (
        ItemState.FAILED
        if is_known and getattr(error, "code", "") != "lit_outcome_unknown"
        else ItemState.UNKNOWN
    )
