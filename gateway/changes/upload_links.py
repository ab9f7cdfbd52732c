"""A link that takes the file of an upload. Until the file arrives, its change is a proposal without one."""

import asyncio
import contextlib
import hmac
import secrets
from collections.abc import AsyncIterator

from gateway.access.fleet import Fleet
from gateway.changes import planning
from gateway.changes.applier import Outcome
from gateway.changes.change import Askers, Change, NeedsApproval
from gateway.changes.checking import Checked
from gateway.changes.records import NONE
from gateway.changes.service import Ask, Changes
from gateway.common.errors import NotFound
from gateway.common.jsonio import as_text, dig
from gateway.common.messages import Message
from gateway.common.network import MIB
from gateway.common.text import digest
from gateway.content.item import FILE
from gateway.content.kind import Step
from gateway.content.kinds.attachments import ALT, Attachments
from gateway.store.states import State

PATH = "/upload"
LARGEST = 50 * MIB
_PATIENCE = 3  # On a second tap the browser drops its first request, which takes a moment to end.


class LinkClosed(NotFound):
    def __init__(self, has_its_file: bool = False) -> None:
        used = Message("This link has already taken its file.")
        ended = Message("This link is not valid, or no longer. Ask the assistant for a new one.")
        super().__init__(used if has_its_file else ended, "lit-media-upload makes a new link.")


class UploadLinks:
    def __init__(self, changes: Changes, fleet: Fleet, askers: Askers) -> None:
        self._changes = changes
        self._records = changes.records
        self._fleet = fleet
        self._askers = askers

    async def make(self, ask: Ask, step: Step) -> tuple[Change, str]:
        """The change and its link. What would be refused whatever the file holds is refused now."""
        checked, secret = Checked(ask.actor.policy, 1), secrets.token_hex(20)
        await checked.add(ask.actor, ask.tool, [step], [0], ask.propose)
        change = planning.new_change(ask.actor, ask.tool, ask.reason, await planning.edits_of([step]))
        checked.note_in(change)
        job = change.job
        job.link_hash, job.lacks_file, job.stays_proposed = digest(secret), True, ask.propose
        await self._changes.waiting.keep(ask.actor, change, State.PROPOSED)
        # The secret stands in the query, which the example proxies keep out of their logs.
        return change, f"{self._fleet.hub.url}{PATH}/{change.id}?key={secret}"

    async def change_of(self, change_id: str, secret: str) -> Change | None:
        """In any state. None unless the secret is its link's."""
        change = await self._records.load(change_id, NONE)
        return change if change and hmac.compare_digest(change.job.link_hash, digest(secret)) else None

    async def is_open(self, change: Change) -> bool:
        now = await self._records.load(change.id, NONE)
        return now is not None and now.awaits_file

    async def require_open(self, change: Change) -> Change:
        """Returns it as it is now, with its values."""
        now = await self._records.load(change.id)
        if now is None or not now.awaits_file:
            raise LinkClosed(now is not None and not now.job.lacks_file)
        await self._askers.actor_of(now)
        return now

    @contextlib.asynccontextmanager
    async def receiving(self, change: Change) -> AsyncIterator[None]:
        """One sender at a time, whichever process they reach."""
        async with self._records.store.leases.hold(f"upload {change.id}", _PATIENCE):
            await self.require_open(change)
            yield

    async def take(self, change: Change, data: bytes) -> Outcome:
        """While `receiving`. The file is stored with the change's next state, so a refusal leaves the link open."""
        change = await self.require_open(change)
        name, alt = filename_of(change), change.edits[0].values.after.get(ALT)
        async with self._askers.acting(change) as asker:
            step = await asyncio.to_thread(Attachments(asker.client).upload, name, alt, data)
            await self._records.refill(change, await planning.edits_of([step]))
            change.job.lacks_file = False
            try:
                return await self._changes.complete(asker, change)
            except NeedsApproval:
                return Outcome(await self._records.load_on(asker.client.site, change.id, NONE))


def filename_of(change: Change) -> str:
    return as_text(dig(change.edits[0].values.after, FILE, "name"))
