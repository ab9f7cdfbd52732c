"""Updates one plugin or theme: prepare, look, install, look again, then accept it or take it back.

Whatever interrupts that, the update is taken back: by this process, by the one that goes on with the change,
or after ten minutes by the site itself. So only what has been looked at ever stays.
"""

import asyncio
import contextlib
import secrets
from collections.abc import Awaitable, Callable

from gateway.changes.change import Change, Edit
from gateway.changes.records import Records
from gateway.changes.trials import Trial, Verdict
from gateway.common.errors import GatewayError
from gateway.common.jsonio import Json
from gateway.common.messages import Message, first_of, joined
from gateway.content import caches, faults
from gateway.content.kind import Step
from gateway.content.kinds.software import VERSION
from gateway.content.visitors.inspection import REST, Finding, Health, Inspection
from gateway.content.visitors.looking import Sight, State
from gateway.content.visitors.outcome import Visitors
from gateway.store import looks
from gateway.store.states import ItemState
from gateway.wordpress import updates
from gateway.wordpress.client import SiteClient
from gateway.wordpress.failures import LoginRefused, SiteError
from gateway.wordpress.timeouts import within

MOST_ATTEMPTS = 3  # An update that was interrupted is tried anew. One that broke the site never is.
_LOOK_SECONDS = 300  # The site waits twice as long for its verdict.
_RESCUE_TRIES = 3
_MOST_NAMED = 3
_FAULTS = (GatewayError, LoginRefused)
_UNSEEN = Message("The gateway cannot see any of the site's public pages, so it could not check the result.")
_WORSE = Message("Since the interrupted attempt, a page no longer works. Somebody has to look at it.")


class BrokeTheSite(GatewayError):
    code = "lit_update_failed"

    def __init__(self, change: Change, edit: Edit) -> None:
        trial = change.trials[edit.position]
        named = {"version": trial.new, "item": edit.label, "problems": _problems(trial.findings)}
        super().__init__(
            Message("Version {version} of {item} broke the website. {problems}", **named),
            f"Tell the user, and do not retry. lit-changes-get has the evidence, and tells whether the earlier "
            f"version is back: it is change {change.id}.",
        )
        self._change = change.id

    def payload(self) -> Json:
        return super().payload() | {"change": self._change}


class Update:
    """One edit's turn. Its item is locked, and the step has been checked."""

    def __init__(self, records: Records, change: Change, edit: Edit, step: Step) -> None:
        self._records = records
        self._change = change
        self._edit = edit
        self._client = step.kind.client
        self._is_undo = step.undoes is not None
        self._old, self._new = step.before[VERSION], step.values[VERSION]

    async def run(self, mark: Callable[[], Awaitable[None]]) -> None:
        """`mark` stores the edit as being sent. One update runs on a site at a time, so that a fault has one cause."""
        change, edit, site = self._change, self._edit, self._client.site
        async with self._records.store.leases.hold(f"updates {site.url}", site.config.timeout / 2):
            token = edit.values.rescue = edit.values.rescue or secrets.token_urlsafe(32)
            await self._records.save(change, [edit])
            what = {"type": edit.type, "id": str(edit.id), "from": self._old, "to": self._new}
            prepared = await updates.prepare(self._client, token, what | {"kept": self._is_undo}, edit.label)
            inspection = Inspection(self._client, prepared, counts_losses=not self._is_undo)
            try:
                with faults.contained():
                    # After an interrupted attempt, PHP may still run the version that was taken back.
                    await asyncio.sleep(prepared.old_code_seconds if edit.position in change.trials else 0)
                    trial = await self._look_before(inspection)
                    await mark()
                    await self._try(trial, inspection, prepared.old_code_seconds)
            except _FAULTS as error:
                await self._give_up(error, inspection, prepared.old_code_seconds)
                raise
            _note_accepted(edit)
            await self._records.save(change, [edit])

    async def _look_before(self, inspection: Inspection) -> Trial:
        change, edit, client = self._change, self._edit, self._client
        # The rescue is tried first, since a firewall may block it. No real token is "probe", so this undoes nothing.
        if await updates.rescue(client.site, "probe") is None:
            raise updates.refusal(edit.label, updates.why("no_rescue"))
        async with within(_LOOK_SECONDS):
            if not await inspection.before():
                raise updates.refusal(edit.label, _UNSEEN)
        earlier = change.trials.get(edit.position)
        if earlier and set(inspection.not_working) - set(earlier.not_working):
            raise updates.refusal(edit.label, _WORSE)
        trial = Trial(self._old, self._new, 1 + (earlier.attempts if earlier else 0))
        trial.not_working = inspection.not_working
        trial.active = [each.key for each in (await updates.listing(client.rest)).items if each.is_active]
        change.note_trial(edit, trial)
        return trial

    async def _try(self, trial: Trial, inspection: Inspection, old_code_seconds: int) -> None:
        change, edit, client = self._change, self._edit, self._client
        await updates.install(client, edit.values.rescue, edit.label)
        await asyncio.sleep(old_code_seconds)
        async with within(_LOOK_SECONDS):
            # A builder's cache would show what the old version has rendered.
            change.warn(*await _clear_caches(client))
            trial.findings = await self._look_after(trial, inspection, updates.INSTALLED)
        trial.verdict = Verdict.BROKEN if trial.those(Health.BROKEN) else Verdict.WELL
        change.note_trial(edit, trial)
        if trial.verdict is Verdict.BROKEN:
            raise BrokeTheSite(change, edit)
        if unchecked := [each.place for each in trial.those(Health.UNCHECKED)]:
            places = first_of(unchecked, _MOST_NAMED, ", ")
            change.warn(
                Message("Not checked, since it did not work before the update: {places}", places=places)
            )
        await self._records.save(change, [edit])
        await self._note_visitors(trial)
        await updates.accept(client, edit.values.rescue, edit.label)

    async def _look_after(self, trial: Trial, inspection: Inspection, phase: str | None) -> list[Finding]:
        found = await inspection.after(phase)
        return found if _problems(found) else found + await self._deactivated(trial)

    async def _deactivated(self, trial: Trial) -> list[Finding]:
        """A plugin that misses something may switch itself off, or another."""
        try:
            listing = await updates.listing(self._client.rest)
        except GatewayError as error:
            if error.is_passing:
                raise
            return [Finding(REST, Health.BROKEN, error.message)]
        return [
            Finding(joined([each.name]), Health.BROKEN, Message("It is no longer active."))
            for each in listing.items
            if each.key in trial.active and not each.is_active
        ]

    async def _give_up(self, error: Exception, inspection: Inspection, old_code_seconds: int) -> None:
        """The old files are put back before anything is stored, since the store may be what has failed."""
        change, edit, client = self._change, self._edit, self._client
        if edit.state is ItemState.PENDING:
            with contextlib.suppress(GatewayError):
                await updates.rescue(client.site, edit.values.rescue)
                edit.values.rescue = ""
        else:
            edit.move(ItemState.UNKNOWN)
            edit.values.may_repeat = getattr(error, "is_passing", False)
            for pause in range(_RESCUE_TRIES):
                with contextlib.suppress(*_FAULTS):
                    await asyncio.sleep(pause)
                    await settle(change, edit, client, old_code_seconds)
                    break
        await self._records.save(change, [edit])
        if edit.state is ItemState.FAILED and not edit.values.may_repeat:
            await self._look_once_more(inspection)

    async def _look_once_more(self, inspection: Inspection) -> None:
        with contextlib.suppress(*_FAULTS), faults.contained():
            async with within(_LOOK_SECONDS):
                trial = self._change.trials[self._edit.position]
                broken = _problems(await self._look_after(trial, inspection, None))
            self._change.warn(
                Message(
                    "Even with the earlier files, the website is not as it was. Somebody has to look at it. {problems}",
                    problems=broken,
                )
                if broken
                else Message("The website was checked again, and is as it was before.")
            )

    async def _note_visitors(self, trial: Trial) -> None:
        change, well = self._change, trial.those(Health.WELL)
        seen = [Sight(each.place, State.SEEN) for each in well if each.is_public]
        # A site whose pages were all broken beforehand must not let a rollout go on.
        unseen = Sight(f"{change.site_url}/", State.UNCHECKED, _UNSEEN, is_failure=True)
        change.visitors = Visitors.of(seen or [unseen]).as_stored()
        await self._records.store.write(looks.save, change.id, {"visitors": change.visitors}, None)


async def settle(change: Change, edit: Edit, client: SiteClient, old_code_seconds: int = 0) -> None:
    """Takes an update back unless the site has accepted it, and updates the edit. Raises while that is not sure."""
    values, trial = edit.values, change.trials[edit.position]
    values.sure_at = 0.0  # Once its trial has ended, the site refuses whatever of it may still arrive.
    rescue = await updates.rescue(client.site, values.rescue)
    if rescue and rescue.is_restored:
        trial.error = rescue.error
        change.note_trial(edit, trial)
        await asyncio.sleep(old_code_seconds)
    else:
        listing = await updates.listing(client.rest)
        if listing.trial == updates.trial_of(values.rescue):
            raise SiteError("bad_reply", detail="the rescue has not put the old files back")
        held = next(
            (each.version for each in listing.items if (each.type, each.id) == (edit.type, str(edit.id))), ""
        )
        if trial.verdict is Verdict.WELL and held == trial.new:
            _note_accepted(edit)
            return
        if held != trial.old:  # WordPress or a person has installed it since.
            edit.move(ItemState.UNKNOWN)
            edit.in_doubt, values.rescue, values.may_repeat = False, "", False
            other = Message(
                "The site now has version {version} of {item}, which was not checked. Somebody has to look at it.",
                version=held or "?",
                item=edit.label,
            )
            change.warn(other)
            return
    edit.move(ItemState.FAILED)
    edit.in_doubt, values.rescue = False, ""
    values.may_repeat &= trial.verdict is not Verdict.BROKEN and trial.attempts < MOST_ATTEMPTS
    named = {"version": trial.old, "item": edit.label}
    if trial.verdict is Verdict.BROKEN:
        change.warn(Message("Version {version} of {item} was put back.", **named))
    else:
        change.warn(
            Message("The update of {item} was interrupted, and the site kept version {version}.", **named)
        )
    if trial.error:
        change.warn(Message("PHP reported: {error}", error=trial.error))
    with contextlib.suppress(*_FAULTS):
        change.warn(*await _activate_again(client, trial, bool(rescue and rescue.is_restored)))
    change.warn(*await _clear_caches(client))


def _problems(findings: list[Finding]) -> Message:
    """Empty without any."""
    broken = (each for each in findings if each.state is Health.BROKEN)
    return first_of([each.as_message() for each in broken], _MOST_NAMED, " ")


def _note_accepted(edit: Edit) -> None:
    edit.move(ItemState.APPLIED)
    edit.in_doubt, edit.values.rescue = False, ""


async def _activate_again(client: SiteClient, trial: Trial, was_on_trial: bool) -> list[str]:
    """Returns warnings. If the trial had ended earlier, a person may have switched a plugin off on purpose."""
    warnings: list[str] = []
    for each in (await updates.listing(client.rest)).items:
        if each.type != "plugin" or each.key not in trial.active or each.is_active:
            continue
        if was_on_trial:
            await updates.activate(client, each)
            warnings.append(Message("{item} was activated again.", item=each.name))
        else:
            warnings.append(Message("{item} was active before the update, and no longer is.", item=each.name))
    return warnings


async def _clear_caches(client: SiteClient) -> list[str]:
    """Returns advice on those that could not be cleared."""
    with contextlib.suppress(*_FAULTS):
        return list((await caches.clear_pages(client)).failures.values())
    return []
