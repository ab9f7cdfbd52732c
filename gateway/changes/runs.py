"""Records the run of a site's writing ability, or of an integration, by name and outcome."""

import contextlib
from collections.abc import Awaitable, Callable
from typing import Any

from gateway.access.grants import Unauthorized
from gateway.changes import planning
from gateway.changes.change import ABILITY, Actor, Change, Edit, Values
from gateway.changes.records import Records, already_decided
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
from gateway.telemetry.audit import AuditTrail
from gateway.wordpress.failures import LoginRefused

Work = Callable[[], Awaitable[Json]]  # Returns an MCP result.
_SLACK_SECONDS = 30


def for_review(actor: Actor, name: str, label: str, request: Json, arguments: Any) -> Change:
    """Only here are arguments kept, since a person has to see them."""
    values = Values(before={"request": request}, after={"arguments": arguments})
    values.declared = {"arguments": Field("arguments", Type(), _("Input")).for_pages()}
    return planning.new_change(actor, name, "", [Edit(0, "run", ABILITY, name, label, retained=values)])


class Runs:
    def __init__(self, records: Records, audit: AuditTrail) -> None:
        self._records = records
        self._audit = audit

    async def run_at_once(self, actor: Actor, entry: Entry, label: str, work: Work) -> Json:
        """The call's audit entry and its change are stored before the work starts."""
        change = planning.new_change(actor, entry.ability, "", [])
        # Ascending ids keep index writes cheap. Knowing an id never lets anyone see its change.
        change.id = entry.change = entry.id.replace("-", "")
        run = Run(change, printable(label))
        _start(actor, change)
        try:
            await self._audit.record_run(run, entry)
        except StoreUnavailable:
            entry.change = ""  # The entry is stored later, but its change never is.
            raise
        try:
            result = await work()
            change.state = _state_of(result)
            return result
        except BaseException as error:
            change.state = _state_after(error)
            raise
        finally:
            change.check_at = None
            with contextlib.suppress(StoreUnavailable):  # The settler then calls it unknown.
                await self._audit.record_run(run)

    async def run_approved(self, actor: Actor, change: Change, work: Work) -> None:
        """The change also keeps the result or the error, for the person who asked."""
        edit = change.edits[0]
        _start(actor, change)
        edit.state, edit.in_doubt = "sending", True
        if not await self._records.save(change, [edit], only_if=["waiting"]):
            raise already_decided(change.id)
        try:
            result = edit.values.result = await work()
            change.state = _state_of(result)
        except BaseException as error:
            change.state = _state_after(error)
            if isinstance(error, GatewayError):
                change.warn(error.message)
            raise
        finally:
            edit.state, edit.in_doubt, change.check_at = change.state, False, None
            with contextlib.suppress(StoreUnavailable):
                await self._records.save(change, [edit])


def _start(actor: Actor, change: Change) -> None:
    now = clock.now()
    change.state, change.expires_at, change.applied_at = "applying", None, now
    change.check_at = now + 2 * actor.client.site.config.timeout + _SLACK_SECONDS


def _state_of(result: Json) -> str:
    return "failed" if result.get("isError") else "applied"


def _state_after(error: BaseException) -> str:
    if isinstance(error, GatewayError):
        return "unknown" if error.code == "lit_outcome_unknown" else "failed"
    return "failed" if isinstance(error, LoginRefused | Unauthorized) else "unknown"
