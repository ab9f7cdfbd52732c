"""The one place that writes to a site's items: lock, compare, record, send, read back."""

import asyncio
import contextlib
import contextvars
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import NamedTuple

from gateway.changes import judging, planning, settling
from gateway.changes.change import OPEN, WRITTEN, Actor, Change, Edit
from gateway.changes.records import Records, already_decided
from gateway.changes.settling import Settler
from gateway.common import clock
from gateway.common.errors import Forbidden, GatewayError
from gateway.common.jsonio import Json
from gateway.content import faults, public_check
from gateway.content.fields import Fields
from gateway.content.item import Item, ItemId
from gateway.content.kind import NEW, Kind
from gateway.content.site_kinds import kind_named
from gateway.store.database import StoreUnavailable
from gateway.store.leases import LeaseLost
from gateway.wordpress.client import SiteClient
from gateway.wordpress.failures import LoginRefused, SiteError
from gateway.wordpress.timeouts import within

Started = asyncio.Future[Change]
_READ_BACK_SECONDS = 10
_SURE_AFTER_CRASH = 20
_SURE_AFTER_ERROR = 5
_STILL_RUNNING = ("timeout", "server_error")  # A proxy's 504 leaves PHP running too.


@dataclass
class Unchanged:
    """The site had the wanted values already."""

    item: Item | None
    warnings: list[str]


@dataclass
class Outcome:
    change: Change
    items: dict[int, Item] = field(default_factory=dict)  # By position, as last read.
    error: Exception | None = None  # What stopped it.
    saved: list[public_check.Saved] = field(default_factory=list)


class _Turn(NamedTuple):
    """An item that is locked, and still as the change found it."""

    kind: Kind
    current: Item | None  # None for a creation.


class Applier:
    def __init__(self, records: Records, settler: Settler) -> None:
        self._records = records
        self._leases = records.store.leases
        self._settler = settler

    @contextlib.asynccontextmanager
    async def locked(
        self, client: SiteClient, item_type: str, item_id: ItemId | None, login: str
    ) -> AsyncIterator[None]:
        """A person's creations of one type take turns too, so that a lost one can be told by its id."""
        subject = f"item {client.site.url} {item_type} {item_id or f'new by {login}'}"
        async with self._leases.hold(subject, client.site.config.timeout / 2):
            await self._settler.clear_the_way(client, item_type, item_id, login)
            yield

    @contextlib.asynccontextmanager
    async def one_large_change(self, client: SiteClient) -> AsyncIterator[None]:
        """Changes of many items take turns, since two that overlap would each get half way."""
        async with self._leases.hold(f"many items {client.site.url}", client.site.config.timeout / 2):
            yield

    async def apply(
        self, actor: Actor, change: Change, started: Started, held: Item | None = None
    ) -> Outcome:
        """For a change that has been checked and allowed. `held` was read under a lock that is still held.

        Until its first item is locked and read, a failure is raised and leaves the change as it was.
        Only then do the audit trail and `started` get it, so that nobody is told of one that does not begin.
        """
        outcome = Outcome(change)
        try:
            await self._apply(actor, outcome, started, held)
        except LeaseLost as error:
            if not started.done():
                raise
            # The stored record is no longer this process's to overwrite, and its last write may have come late.
            sent = [edit.position for edit in change.edits if edit.values.sent_at]
            looking = self._settler.look_again(change.id, sent[-1:], actor.client)
            # The task has a context of its own, since the caller's other leases may be lost too.
            return Outcome(await asyncio.create_task(looking, context=contextvars.Context()), error=error)
        return outcome

    async def _apply(self, actor: Actor, outcome: Outcome, started: Started, held: Item | None) -> None:
        client, change = actor.client, outcome.change
        async with (
            self._leases.hold(settling.lease_of(change.id), client.site.config.timeout / 2),
            contextlib.AsyncExitStack() as lock,
        ):
            if change.state in OPEN:
                await self._records.require_open(change)
            first = await lock.enter_async_context(self._turn(client, change, change.edits[0], held))
            async with actor.noting_change(change.id):
                await self._begin(change)
            started.set_result(change)
            for edit in change.edits:
                try:
                    async with lock:
                        turn = first
                        if edit is not change.edits[0]:
                            turn = await lock.enter_async_context(self._turn(client, change, edit, held))
                        await self._take(turn, outcome, edit)
                except LeaseLost:
                    raise
                except (GatewayError, LoginRefused) as error:
                    outcome.error = error
                    if edit.state not in WRITTEN:
                        break
            await self._finish(client, outcome)

    async def _begin(self, change: Change) -> None:
        is_stored = change.state in OPEN
        change.state, change.expires_at, change.applied_at = "applying", None, clock.now()
        change.check_at = clock.now() + settling.CHECK_SECONDS
        if not is_stored:
            await self._records.add(change)
        elif not await self._records.save(change, only_if=OPEN):
            raise already_decided(change.id)

    @contextlib.asynccontextmanager
    async def _turn(
        self, client: SiteClient, change: Change, edit: Edit, held: Item | None
    ) -> AsyncIterator[_Turn]:
        if held and (held.type, held.id) == (edit.type, edit.id):
            yield _Turn(await kind_named(client, edit.type), held)
            return
        async with self.locked(client, edit.type, edit.id, change.login):
            with faults.contained():
                kind = await kind_named(client, edit.type)
                current = await planning.unmoved(kind, edit)
            yield _Turn(kind, current)

    async def _take(self, turn: _Turn, outcome: Outcome, edit: Edit) -> None:
        is_only_needed = turn.current is None and edit is not outcome.change.edits[-1]
        if is_only_needed and (there := await turn.kind.made_meanwhile(edit.values.after)):
            edit.id, edit.link, edit.state = there.id, there.link, "skipped"
            await self._records.save(outcome.change, [edit])
        else:
            await self._write(turn.kind, outcome, edit, turn.current)

    async def _write(self, kind: Kind, outcome: Outcome, edit: Edit, current: Item | None) -> None:
        change, values = outcome.change, edit.values
        fields = await kind.fields_for(current, values.after)
        sent = values.after = _with_created_ids(values.after, fields, change)
        if current:
            following = (
                {each for key in sent for each in fields[key].changes_too} & current.state.keys()
            ) - sent.keys()
            values.before |= {key: current.state[key] for key in following}
            values.after = sent | {key: current.state[key] for key in following}
            values.declared |= {key: fields[key].for_pages() for key in following}
            values.derived = sorted({*values.derived, *following})
        else:
            values.newest_id = await kind.newest_id()
        values.sent_at, values.sure_at = clock.now(), clock.now() + _SURE_AFTER_CRASH
        edit.state, edit.in_doubt = "sending", True
        try:
            await self._records.save(change, [edit])
        except (StoreUnavailable, LeaseLost):
            edit.state, edit.in_doubt, values.sent_at = "pending", False, 0.0
            raise
        try:
            with faults.contained(may_have_run=True):
                if current:
                    await self._update(kind, outcome, edit, current, sent)
                else:
                    created = outcome.items[edit.position] = await kind.create(sent, edit.data)
                    change.warn(*await asyncio.to_thread(settling.take_created, edit, created))
            edit.in_doubt = False
        except (GatewayError, LoginRefused) as error:
            await self._after_failure(kind, outcome, edit, error)
            raise
        finally:
            edit.data = b""
            with contextlib.suppress(StoreUnavailable):  # Then the settler finds it again.
                await self._records.save(change, [edit])

    async def _update(self, kind: Kind, outcome: Outcome, edit: Edit, current: Item, sent: Json) -> None:
        written = await kind.write(current, sent)
        outcome.change.warn(*written.warnings)
        try:
            async with within(_READ_BACK_SECONDS):
                now = await settling.read_back(await kind_named(kind.client, edit.type), edit, current.id)
            # With a rev that includes somebody else's text, the next write could erase that text unseen.
            is_overtaken = written.answered and written.answered.main_text != now.main_text
            outcome.items[edit.position] = written.answered if written.answered and is_overtaken else now
        except (GatewayError, LoginRefused) as error:
            if written.answered is None:
                raise SiteError("bad_reply", may_have_run=True, detail="it could not be read back") from None
            cause = error.message if isinstance(error, SiteError) else "The check failed."
            outcome.change.warn(
                f"Saved, but it could not be read back. {cause} Read it before the next change."
            )
            now = written.answered
        edit.title, edit.link = now.title, now.link or edit.link
        judged = await asyncio.to_thread(judging.judge_answered, edit, current.state, written.answered, now)
        outcome.change.warn(*judged)
        outcome.saved.append(public_check.Saved(kind, current, now))

    async def _after_failure(self, kind: Kind, outcome: Outcome, edit: Edit, error: Exception) -> None:
        """Even a refusal may come after part of the write: WordPress saves a post before it checks its meta."""
        may_have_run = getattr(error, "code", "") == "lit_outcome_unknown"
        patience = kind.client.site.config.timeout if getattr(error, "cause", "") in _STILL_RUNNING else 0
        edit.values.sure_at = clock.now() + (max(patience, _SURE_AFTER_ERROR) if may_have_run else 0)
        edit.state = "unknown"
        found, is_refused = None, isinstance(error, LoginRefused)
        if not is_refused:
            found = await settling.look(edit, kind.client, not may_have_run)
            outcome.change.warn(*found.warnings if found else ())
        if not may_have_run and (found is not None or not kind.is_written_in_parts):
            edit.state = edit.state if edit.state in WRITTEN else "failed"
            edit.in_doubt = found is None and not is_refused  # The settler looks once the site can be read.
        if edit.state == "partial" and isinstance(error, GatewayError):
            outcome.change.warn(f"{edit.label}: {error.message}")
        if edit.state in WRITTEN and found and found.item:
            outcome.items[edit.position] = found.item

    async def _finish(self, client: SiteClient, outcome: Outcome) -> None:
        change = outcome.change
        left = [edit for edit in change.edits if edit.state == "pending"]
        for edit in left:
            edit.state = "skipped"
        if outcome.error and change.outcome() != "applied":
            unwritten = (edit for edit in change.edits if edit.state not in WRITTEN)
            stopped = next((edit for edit in unwritten if not edit.was_needless), None)
            why = getattr(outcome.error, "message", "The site refused this account's password.")
            written = sum(edit.state in WRITTEN for edit in change.edits)
            if stopped:
                change.warn(
                    f"{written} of {len(change.edits)} items were written. It stopped at {stopped.label}: {why}"
                )
        change.warn(*await settling.clear_caches(client, change.edits, outcome.items, self._settler.detach))
        change.warn(*await public_check.warnings(client, outcome.saved))
        # The site is written, and the settler completes the record.
        with contextlib.suppress(StoreUnavailable):
            await settling.conclude(self._records, change, left)


def _with_created_ids(values: Json, fields: Fields, change: Change) -> Json:
    def resolved(entry: object) -> object:
        if not isinstance(entry, dict) or NEW not in entry:
            return entry
        if (created := change.edits[entry[NEW]].id) is None:
            raise Forbidden(f"{entry['name']} was not created.", "Leave it out, or create it first.")
        return created

    return {
        key: sorted(map(resolved, value), key=str) if fields[key].type.creates_items else value
        for key, value in values.items()
    }
