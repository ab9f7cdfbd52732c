"""Records the run of a site's writing ability, or of an integration, by name and outcome."""

import contextlib
from collections.abc import Awaitable, Callable
from typing import Any

from gateway.access.grants import Unauthorized
from gateway.changes import planning, records
from gateway.changes.change import ABILITY, Actor, Change, Edit, Values
from gateway.changes.records import Records, already_decided
from gateway.common import clock
from gateway.common.errors import GatewayError
from gateway.common.jsonio import Json
from gateway.store import changes
from gateway.store.database import StoreUnavailable
from gateway.store.grouping import GroupedWrites
from gateway.wordpress.failures import LoginRefused

_SLACK_SECONDS = 30


def planned(
    actor: Actor, name: str, label: str, request: Json | None = None, arguments: Any = None
) -> Change:
    """Arguments are only kept where a person has to see them."""
    values = Values(before={"request": request}, after={"arguments": arguments}) if request else Values()
    return planning.new_change(actor, name, "", [Edit(0, "run", ABILITY, name, label, values=values)])


class Runs:
    def __init__(self, stored: Records) -> None:
        self._records = stored
        self._starts = GroupedWrites(stored.store, changes.add_many)
        self._ends = GroupedWrites(stored.store, changes.save_many)

    async def run(self, actor: Actor, change: Change, call: Callable[[], Awaitable[Json]]) -> Json:
        """For a new change, or one that waited. The call returns an MCP result."""
        edit, has_waited = change.edits[0], change.state == "waiting"
        change.state, change.expires_at, change.applied_at = "applying", None, clock.now()
        change.check_at = clock.now() + 2 * actor.client.site.config.timeout + _SLACK_SECONDS
        edit.state, edit.in_doubt = "sending", True
        if not has_waited:
            await self._starts.write((change, [records.row_of(edit)]))
        elif not await self._records.save(change, [edit], only_if=["waiting"]):
            raise already_decided(change.id)
        edit.state = "unknown"
        try:
            result = await call()
            edit.state, edit.kept.result = "failed" if result.get("isError") else "applied", result
            return result
        except GatewayError as error:
            edit.state = "unknown" if error.code == "lit_outcome_unknown" else "failed"
            change.warn(*([error.message] if has_waited else []))
            raise
        except (LoginRefused, Unauthorized):
            edit.state = "failed"
            raise
        finally:
            change.state, change.check_at, edit.in_doubt = edit.state, None, False
            edit.values = edit.values if has_waited else None
            with contextlib.suppress(StoreUnavailable):  # The settler then calls it unknown.
                values, row = records.changing_values(change), records.row_of(edit)
                if has_waited:  # Its row also holds the result.
                    await self._records.store.write(changes.save, change.id, values, [row])
                else:
                    await self._ends.write((change.id, values, row))
