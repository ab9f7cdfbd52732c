"""Records the run of a site's writing ability, or of an integration, by name and outcome."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from typing import Any

from sqlalchemy import Connection

from gateway.access.grants import Unauthorized
from gateway.changes import planning, records
from gateway.changes.applier import already_decided
from gateway.changes.change import ABILITY, Actor, Change, Edit, Values
from gateway.changes.records import Records
from gateway.common import clock
from gateway.common.errors import GatewayError
from gateway.common.jsonio import Json
from gateway.store import changes
from gateway.store.database import StoreUnavailable
from gateway.wordpress.failures import LoginRefused

_SLACK_SECONDS = 30
_Query = Callable[[Connection], Any]


def planned(
    actor: Actor, name: str, label: str, request: Json | None = None, arguments: Any = None
) -> Change:
    """Arguments are only kept where a person has to see them."""
    values = Values(before={"request": request}, after={"arguments": arguments}) if request else Values()
    return planning.new_change(actor, name, "", [Edit(0, "run", ABILITY, name, label, values=values)])


class Runs:
    def __init__(self, stored: Records) -> None:
        self._records = stored
        self._queue: list[tuple[_Query, asyncio.Future[None]]] = []
        self._writer: asyncio.Task[None] | None = None

    async def run(self, actor: Actor, change: Change, call: Callable[[], Awaitable[Json]]) -> Json:
        """For a new change, or one that waited. The call returns an MCP result."""
        edit, has_waited = change.edits[0], change.state == "waiting"
        change.state, change.expires_at, change.applied_at = "applying", None, clock.now()
        change.check_at = clock.now() + 2 * actor.client.site.config.timeout + _SLACK_SECONDS
        edit.state, edit.in_doubt = "sending", True
        if not has_waited:
            rows = [records.row_of(edit)]
            await self._in_group(lambda connection: changes.add(connection, change, rows))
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
            values, rows = records.changing_values(change), [records.row_of(edit)]
            with contextlib.suppress(StoreUnavailable):  # The settler then calls it unknown.
                await self._in_group(lambda connection: changes.save(connection, change.id, values, rows))

    async def _in_group(self, query: _Query) -> None:
        """Calls that come together share a commit, which costs as much as a hundred rows."""
        done = asyncio.get_running_loop().create_future()
        self._queue.append((query, done))
        self._writer = self._writer or asyncio.create_task(self._write_groups())
        await asyncio.shield(done)

    async def _write_groups(self) -> None:
        while self._queue:
            group, self._queue = self._queue, []
            try:
                await self._records.store.write(_run_all, [query for query, _ in group])
            except Exception as error:
                for _, done in group:
                    done.set_exception(error)
            else:
                for _, done in group:
                    done.set_result(None)
        self._writer = None


def _run_all(connection: Connection, queries: list[_Query]) -> None:
    for query in queries:
        query(connection)
