"""Undo for uploads. The media library has no trash, so the upload's record keeps the file."""

from collections.abc import Sequence
from dataclasses import replace

from gateway.changes import planning
from gateway.changes.change import Change, Edit, addresses_of
from gateway.changes.records import NONE, Records
from gateway.common import clock
from gateway.common.errors import Conflict
from gateway.common.messages import Message
from gateway.content import file_use
from gateway.content.item import EXISTS, FILE, Item
from gateway.content.kind import Step
from gateway.content.kinds.attachments import Attachments
from gateway.content.site_kinds import Address
from gateway.store import changes
from gateway.wordpress.client import SiteClient

_FRESH_SECONDS = 30  # An undo of one upload that was planned this recently does not search again.
_NOT_KEPT = Message("the gateway has no copy of it, so it can only be deleted in wp-admin")


async def staying(
    records: Records, client: SiteClient, change: Change, edits: Sequence[Edit], items: dict[Address, Item]
) -> dict[int, str]:
    """By position, why each upload that must not be deleted stays. The undo's other items do not count as uses."""
    uploads = [each for each in edits if (each.type, each.action) == (Attachments.name, "create")]
    files = {each.position: file for each in uploads if (file := items.get((each.type, each.id or "")))}
    if not files:
        return {}
    kept = await records.store.read(changes.positions_with_data, change.id)
    searched = [file for at, file in files.items() if at in kept]
    used = await file_use.obstacles(client, searched, addresses_of(edits)) if searched else {}
    return {
        at: Message("{item} stays: {why}.", item=file.label, why=used.get(file.id, _NOT_KEPT))
        for at, file in files.items()
        if file.id in used or at not in kept
    }


async def require_unused(change: Change, step: Step) -> None:
    """Just before a deletion, since the undo may have waited, or may have left a use in its other items."""
    file = step.current
    if file is None or file.type != Attachments.name or step.values.get(EXISTS) is not False:
        return
    if (
        len(change.edits) == 1
        and not change.job.is_approved
        and clock.now() < change.created_at + _FRESH_SECONDS
    ):
        return
    if why := (await file_use.obstacles(step.kind.client, [file])).get(file.id):
        raise Conflict(Message("{item} stays: {why}.", item=file.label, why=why), "Tell the user.")


async def uploading_again(
    records: Records, client: SiteClient, undo: Change, deletion: Edit, with_data: bool
) -> Edit | None:
    """What takes the deletion of an upload back. None for any other edit, or if the file is no longer kept."""
    if deletion.type != Attachments.name or deletion.values.after.get(EXISTS) is not False:
        return None
    earlier, at = await records.load(undo.undoes or "", NONE), deletion.undoes
    if (
        earlier is None
        or at is None
        or at not in await records.store.read(changes.positions_with_data, earlier.id)
    ):
        return None
    await records.load_values(earlier, [upload := earlier.edits[at]], with_data)
    if upload.retained is None or FILE not in upload.values.after:
        return None
    (edit,) = await planning.edits_of([Step(Attachments(client), None, upload.values.after, upload.data)])
    return replace(edit, undoes=deletion.position)
