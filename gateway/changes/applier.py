"""The one place that writes to a site's items: lock, merge, record, send, read back."""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial

from gateway.changes import checking, files, judging, merging, runs, settling, watching
from gateway.changes.change import Actor, Askers, Change, Edit
from gateway.changes.checking import Checked
from gateway.changes.merging import Moved
from gateway.changes.records import Records
from gateway.changes.settling import Settler
from gateway.changes.updating import Update
from gateway.common import clock
from gateway.common.errors import Busy, Forbidden, GatewayError
from gateway.common.jsonio import Json
from gateway.common.messages import Message
from gateway.common.time_limit import Limit
from gateway.content import faults, planned
from gateway.content.item import Item, ItemId
from gateway.content.kind import Kind, Part, Step, Written
from gateway.content.kinds.software import Software
from gateway.content.site_kinds import kind_named
from gateway.store.states import WRITTEN, ItemState
from gateway.wordpress import companion
from gateway.wordpress.client import SiteClient
from gateway.wordpress.failures import LoginRefused, SiteError
from gateway.wordpress.timeouts import within

LEAST_PATIENCE = 20  # A lost write is expected for this long, or for the site's `timeout`.
_SURE_AFTER_ERROR = 5  # A lost write is expected for this long if its error shows that PHP has ended.
_READ_BACK_SECONDS = 10
_STILL_RUNNING = ("timeout", "server_error", "reset")  # A proxy's 504 leaves PHP running too.
REFUSED_PASSWORD = Message("The site refused this account's password.")


class Stopping(Busy):
    retry_after = 0.0

    def __init__(self) -> None:
        super().__init__(Message("The gateway is being restarted."), "It goes on afterwards.")


@dataclass
class Unchanged:
    """The site had the wanted values already."""

    item: Item | None
    warnings: list[str]


@dataclass
class Outcome:
    change: Change
    items: dict[int, Item] = field(default_factory=dict)  # Those that a reply may name, as last read.
    error: Exception | None = None  # What stopped it, or holds it up.

    @property
    def is_one_lost_write(self) -> bool:
        """Finding out what became of a lost write may take a minute, so its caller is told at once."""
        edits = self.change.edits
        return len(edits) == 1 and edits[0].state is ItemState.UNKNOWN and _may_have_run(self.error)

    def note(self, edit: Edit, item: Item | None) -> None:
        first_update = next((each for each in self.change.edits if each.action == "update"), None)
        if item and (edit is first_update or edit.position in (0, len(self.change.edits) - 1)):
            self.items[edit.position] = item


class Applier:
    def __init__(self, records: Records, settler: Settler, askers: Askers, stopping: asyncio.Event) -> None:
        self._records = records
        self._settler = settler
        self._askers = askers
        self._stopping = stopping

    @contextlib.asynccontextmanager
    async def locked(
        self,
        client: SiteClient,
        item_type: str,
        item_id: ItemId | None,
        login: str,
        patience: float | None = None,
    ) -> AsyncIterator[None]:
        """A person's creations of one type take turns too, so that a lost one can be told by its id."""
        subject = f"item {client.site.url} {item_type} {item_id or f'new by {login}'}"
        async with self._records.store.leases.hold(subject, patience or client.site.config.timeout / 2):
            await self._settler.clear_the_way(client, item_type, item_id, login)
            yield

    async def take(
        self,
        actor: Actor,
        outcome: Outcome,
        edit: Edit,
        checked: Checked | None,
        held: Item | None,
        on_written: Callable[[], Awaitable[None]],
    ) -> None:
        """One edit's turn. Its state is stored however that ends. `held` was read under a lock that is still held."""
        client, change = actor.client, outcome.change
        if edit.action == "run":
            await self._run(client, change, edit)
            return
        is_held = held is not None and (held.type, held.id) == (edit.type, edit.id)
        async with (
            contextlib.nullcontext() if is_held else self.locked(client, edit.type, edit.id, change.login)
        ):
            with faults.contained():
                kind = await kind_named(client, edit.type)
                current = held if is_held or edit.id is None else await kind.read(edit.id)
                if checking.is_closed(edit) and not await companion.is_active(client):
                    raise companion.Missing
                step = await self._step_for(change, edit, kind, None if edit.id is None else current)
                if not checked or not checked.covers(actor, edit.position, step):
                    await _check_again(actor, change, step)
                if isinstance(kind, Software):
                    mark = partial(self._mark, client, change, edit, 1, creates=False)
                    await Update(self._records, change, edit, step).run(mark)
                    return
                if change.is_prerequisite(edit) and (there := await kind.made_meanwhile(step.values)):
                    edit.id, edit.link = there.id, there.link
                    edit.move(ItemState.SKIPPED)
                    await self._records.save(change, [edit])
                    return
                await files.require_unused(change, step)
                parts = await self._prepare(outcome, edit, step)
            await self._write(outcome, edit, step, parts, on_written)

    async def _step_for(self, change: Change, edit: Edit, kind: Kind, current: Item | None) -> Step:
        if edit.id is None:
            await self._records.load_values(change, [edit], with_data=True)
        try:
            step = await asyncio.to_thread(
                lambda: checking.with_created(merging.step_for(edit, kind, current), change)
            )
        except Moved as moved:
            raise merging.conflict([moved.place], 1) from None
        unmade = {each.placeholder: each for each in change.edits[: edit.position] if each.id is None}
        for number in planned.placeholders_in(step.values) if unmade else ():
            if number in unmade:
                missing = Message("{item} was not created.", item=unmade[number].label)
                raise Forbidden(missing, "Leave it out, or create it first.")
        return step

    async def _prepare(self, outcome: Outcome, edit: Edit, step: Step) -> list[Part]:
        """Makes the record say what is about to be sent."""
        values, current, fields = edit.values, step.current, await step.fields()
        sent = step.values = {
            key: sorted(value, key=str) if fields[key].type.creates_items else value
            for key, value in step.values.items()
        }
        if current is None:
            values.after, values.newest_id = dict(sent), await step.kind.newest_id()
            return [Part(partial(self._create, outcome, edit, step), creates=True)]
        if edit.state is not ItemState.PARTIAL:
            for key in set(values.touched) - sent.keys():
                values.forget(key)
        following = {each for key in sent for each in fields[key].changes_too} & current.state.keys()
        following = {key for key in following if key not in sent and key not in values.touched}
        values.before |= {key: current.value(key) for key in (*sent, *following) if key not in values.wanted}
        values.after |= sent | {key: current.state[key] for key in following}
        values.declared |= {key: fields[key].for_pages() for key in following}
        values.derived = sorted({*values.derived, *following})
        if step.kind.is_written_in_parts:
            values.stages = await asyncio.to_thread(step.kind.stages, current, sent)
        return await step.kind.parts(current, sent)

    async def _write(
        self,
        outcome: Outcome,
        edit: Edit,
        step: Step,
        parts: list[Part],
        on_written: Callable[[], Awaitable[None]],
    ) -> None:
        change, client, written = outcome.change, step.kind.client, Written()
        is_untouched = edit.state is ItemState.PENDING
        for number, part in enumerate(parts):
            # The limit starts before the mark, so that a process that is held up after the mark does not
            # send at a time when another may have done so.
            with Limit(_patience(client)) as limit:
                await self._mark(client, change, edit, len(parts) - number, part.creates)
                try:
                    with faults.contained(may_have_run=True):
                        if number and self._stopping.is_set():
                            raise Stopping
                        written = await part.send()
                except (GatewayError, LoginRefused) as error:
                    failure = error
                else:
                    change.warn(*written.warnings)
                    change.job.active_at, change.job.failures, is_untouched = clock.now(), 0, False
                    continue
            await self._after_failure(step.kind, outcome, edit, failure, is_untouched and not limit.was_heard)
            raise failure
        await on_written()
        try:
            with faults.contained(may_have_run=True):
                if step.current:
                    await self._read_back(outcome, edit, step, step.current, written)
        except GatewayError as error:
            await self._after_failure(step.kind, outcome, edit, error, False)
            raise
        edit.in_doubt, edit.data = False, b""
        await self._records.save(change, [edit])

    async def _mark(
        self, client: SiteClient, change: Change, edit: Edit, parts_left: int, creates: bool
    ) -> None:
        """Stores the edit as being sent. Raises if a lease is lost, or the change was cancelled."""
        values, now, earlier = edit.values, clock.now(), (edit.state, edit.in_doubt)
        values.sent_at, values.sure_at = now, now + _patience(client)
        values.parts_left, values.may_repeat, values.is_lost = parts_left, not creates, True
        edit.move(ItemState.SENDING)
        edit.in_doubt, change.check_at = True, now + settling.CHECK_SECONDS
        try:
            await self._records.save(change, [edit], unless_cancelled=earlier[0] is not ItemState.SENDING)
        except BaseException:
            edit.state, edit.in_doubt = earlier
            raise

    async def _create(self, outcome: Outcome, edit: Edit, step: Step) -> Written:
        created = await step.kind.create(step.values, edit.data)
        warnings = await asyncio.to_thread(settling.take_created, edit, created)
        outcome.note(edit, created)
        await watching.note(outcome.change, edit, step.kind, None, created)
        return Written(warnings=warnings)

    async def _read_back(
        self, outcome: Outcome, edit: Edit, step: Step, current: Item, written: Written
    ) -> None:
        change, answered = outcome.change, written.answered
        try:
            async with within(_READ_BACK_SECONDS * (1 + step.kind.is_written_in_parts)):
                now = await settling.read_back(
                    await kind_named(step.kind.client, edit.type), edit, current.id
                )
            # With a rev that includes somebody else's text, the next write could erase that text unseen.
            outcome.note(edit, answered if answered and answered.main_text != now.main_text else now)
        except (GatewayError, LoginRefused) as error:
            if answered is None:
                unread = SiteError("bad_reply", may_have_run=True, detail="it could not be read back")
                unread.is_passing, unread.retry_after = True, getattr(error, "retry_after", None)
                raise unread from None
            cause = error.message if isinstance(error, SiteError) else Message("The check failed.")
            change.warn(
                Message(
                    "Saved, but it could not be read back. {cause} Read it before the next change.",
                    cause=cause,
                )
            )
            now = answered
        edit.title, edit.link = now.title, now.link or edit.link
        change.warn(
            *await asyncio.to_thread(judging.judge_answered, edit, step.values, current.state, answered, now)
        )
        await watching.note(change, edit, step.kind, current, now)

    async def _after_failure(
        self, kind: Kind, outcome: Outcome, edit: Edit, error: Exception, is_untouched: bool
    ) -> None:
        """Even a refusal may come after part of the write: WordPress saves a post before it checks its meta."""
        change, values = outcome.change, edit.values
        may_have_run, is_passing = _may_have_run(error), getattr(error, "is_passing", False)
        values.may_repeat = is_passing and (values.may_repeat or not may_have_run)
        values.is_lost = may_have_run
        is_running = getattr(error, "cause", "") in _STILL_RUNNING
        expected_for = _patience(kind.client) if is_running else _SURE_AFTER_ERROR
        values.sure_at = clock.now() + (expected_for if may_have_run else 0)
        if is_passing and is_untouched and not may_have_run:
            edit.move(ItemState.PENDING)
            edit.in_doubt = False
            await self._records.save(change, [edit])
            return
        edit.move(ItemState.UNKNOWN)
        is_read, is_refused = False, isinstance(error, LoginRefused)
        if not is_refused and getattr(error, "retry_after", None) is None:
            with contextlib.suppress(GatewayError, LoginRefused):
                async with within(_READ_BACK_SECONDS):
                    held = await settling.look(change, edit, kind.client, not may_have_run)
                outcome.note(edit, held if edit.state in WRITTEN else None)
                is_read = True
        if not may_have_run and not is_passing and (is_read or not kind.is_written_in_parts):
            edit.move(edit.state if edit.state in WRITTEN else ItemState.FAILED)
            edit.in_doubt = not is_read and not is_refused  # The settler looks once the site can be read.
        await self._records.save(change, [edit])

    async def _run(self, client: SiteClient, change: Change, edit: Edit) -> None:
        """Nothing can tell afterwards whether an ability ran, so it is never in doubt for long."""
        await self._mark(client, change, edit, 1, creates=True)
        limit = Limit(math.inf)
        try:
            with limit, faults.contained(may_have_run=True):
                result: Json = await self._askers.run(change)
            edit.values.result = result
            edit.move(runs.state_of(result))
        except GatewayError as error:
            is_untouched = error.is_passing and not _may_have_run(error) and not limit.was_heard
            edit.move(ItemState.PENDING if is_untouched else runs.state_after(error))
            raise
        finally:
            if edit.state is not ItemState.SENDING:
                edit.in_doubt = False
                await self._records.save(change, [edit])


async def _check_again(actor: Actor, change: Change, step: Step) -> None:
    """On the item as it is now, with the edits that others have made."""
    checked = Checked(actor.policy, 1, wants_notices=False)
    await checked.add(actor, change.tool, [step], [0])
    if checked.must_wait(change):
        raise checking.needs_approval_now()
    change.warn(*checked.warnings)


def _patience(client: SiteClient) -> float:
    return max(client.site.config.timeout, LEAST_PATIENCE)


def _may_have_run(error: Exception | None) -> bool:
    return getattr(error, "code", "") == "lit_outcome_unknown"
