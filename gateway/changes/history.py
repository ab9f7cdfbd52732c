"""Which changes a person may know of, and their lists."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from gateway.access.levels import is_reviewer
from gateway.changes.change import Actor, Change, Edit, addresses_of
from gateway.changes.records import ALL, NONE, Records, no_such_change
from gateway.changes.seen import Readable, Seen, reads_everything
from gateway.changes.settling import Settler
from gateway.content.site_kinds import may_edit_any
from gateway.store import changes
from gateway.store.changes import Filter
from gateway.store.states import State

__all__ = ["Filter", "History", "Seen"]
LISTED_ITEMS = 10  # Of each change in a list.
MOST_SEARCHED = 200  # Where each match has to be checked against the viewer's account.


class History:
    """A viewer of None is the operator, who sees everything."""

    def __init__(self, records: Records, settler: Settler) -> None:
        self._records = records
        self._settler = settler

    async def list(
        self, viewer: Actor | None, wanted: Filter, limit: int, page: int = 1
    ) -> tuple[Sequence[Seen], int]:
        """Newest first, each with its first or its matching items, and no values. For a viewer, on their site only."""
        offset = limit * (page - 1)
        if viewer:
            site, login = viewer.client.site, viewer.grant.record.login
            wanted = replace(wanted, sites=[site.id], site_url=site.url)
            asked = [(wanted.type, wanted.item_id)] if wanted.type and wanted.item_id is not None else []
            if not sees_all(viewer) and not (asked and await may_edit_any(viewer.client, asked)):
                if (wanted.login or "").lower() not in ("", login.lower()):
                    return [], 0
                wanted = replace(wanted, login=login)
            if wanted.words and not reads_everything(viewer):
                # Each match is checked, because finding or counting a change would betray a word that is hidden.
                found, _ = await self._records.find(wanted, 0, MOST_SEARCHED)
                matches = await self._listed(viewer, found, wanted, only_matches=True)
                return matches[offset : offset + limit], len(matches)
        found, total = await self._records.find(wanted, offset, limit)
        return await self._listed(viewer, found, wanted), total

    async def count_by_site(self, wanted: Filter) -> dict[str, int]:
        return await self._records.store.read(changes.count_by_site, wanted)

    async def get(self, viewer: Actor | None, change_id: str, positions: range = ALL) -> Seen:
        """With the items at these positions."""
        change = await self.load_for(viewer, change_id, positions)
        return await self.see(viewer, change, positions)

    async def see(self, viewer: Actor | None, change: Change, positions: range = ALL) -> Seen:
        edits = change.edits[positions.start : positions.stop]
        readable = await Readable.of(viewer, edits)
        return await asyncio.to_thread(readable.see, change, edits)

    async def load_for(
        self, viewer: Actor | None, change_id: str, positions: range = ALL, with_data: bool = False
    ) -> Change:
        """Raises NotFound unless the viewer may know of the change. Its values are not filtered."""
        if viewer is None:
            if change := await self._records.load(change_id, positions, with_data):
                return change
            raise no_such_change()
        site = viewer.client.site
        change = await self._records.load_on(site, change_id, NONE)
        is_own = change.login == viewer.grant.record.login
        if (
            not is_own
            and not sees_all(viewer)
            and not await may_edit_any(viewer.client, addresses_of(change.edits))
        ):
            raise no_such_change()
        if change.state is State.UNKNOWN and change.check_at:
            await self._settler.settle_if_free(change.id, viewer.client if is_own else None)
            return await self._records.load_on(site, change_id, positions, with_data)
        await self._records.load_values(change, change.edits[positions.start : positions.stop], with_data)
        return change

    async def _listed(
        self, viewer: Actor | None, found: Sequence[Change], wanted: Filter, only_matches: bool = False
    ) -> Sequence[Seen]:
        checked = [_checked(change, wanted) if viewer else _shown(change.edits, wanted) for change in found]
        readable = await Readable.of(viewer, [edit for edits in checked for edit in edits])
        listed = []
        for change, edits in zip(found, checked, strict=True):
            seen = await self._see_listed(readable, change, edits)
            if only_matches:
                await self._drop_hidden_wording(readable, seen, wanted.words)
            if not only_matches or _has_words(seen, wanted.words):
                by_position = {each.edit.position: each for each in seen.items}
                shown = _shown([each.edit for each in seen.items], wanted)
                listed.append(Seen(seen.change, [by_position[edit.position] for edit in shown]))
        return listed

    async def _drop_hidden_wording(self, readable: Readable, seen: Seen, words: Sequence[str]) -> None:
        """Only the values tell whether the changed words are those of a field that the viewer cannot read."""
        matched = [replace(each.edit) for each in seen.items if _count(each.edit.wording, words)][
            :LISTED_ITEMS
        ]
        await self._records.load_values(seen.change, matched)
        checked = readable.see(seen.change, [edit for edit in matched if edit.retained]).items
        is_open = {each.edit.position for each in checked if not each.is_hidden}
        for each in seen.items:
            each.edit = each.edit if each.edit.position in is_open else replace(each.edit, wording="")

    async def _see_listed(self, readable: Readable, change: Change, edits: Sequence[Edit]) -> Seen:
        """Only the values tell whether a field is hidden, which the reason may speak of."""
        has_text = change.reason or change.comment or change.warnings
        is_small = len(change.edits) <= LISTED_ITEMS
        if not (has_text and is_small and readable.limits(change)):
            return readable.see(change, edits)
        loaded = await self._records.load(change.id) or change
        seen = await asyncio.to_thread(readable.see, loaded, loaded.edits)
        items = [replace(each, fields=[], published=[]) for each in seen.items]
        return Seen(replace(seen.change, edits=change.edits), items)


def sees_all(viewer: Actor) -> bool:
    if member := viewer.grant.member:
        return member.approves == "all"
    return is_reviewer(viewer.client.site.config, viewer.grant.roles)


def may_decide(viewer: Actor, change: Change) -> bool:
    if member := viewer.grant.member:
        return bool(viewer.grant.roles) and member.decides(viewer.client.site.config, change.grant_id)
    return sees_all(viewer)


def _shown(edits: Sequence[Edit], wanted: Filter) -> list[Edit]:
    """Those that match a search best come first."""
    asked = [edit for edit in edits if (edit.type, str(edit.id)) == (wanted.type, wanted.item_id)]
    if words := wanted.words:
        edits = sorted(edits, key=lambda edit: -_count(f"{edit.title}\n{edit.wording}", words))
    return asked or list(edits[:LISTED_ITEMS])


def _checked(change: Change, wanted: Filter) -> list[Edit]:
    """The items that are shown, the first ones, and those whose title a search has matched."""
    shown = {edit.position for edit in (*_shown(change.edits, wanted), *change.edits[:LISTED_ITEMS])}
    words = wanted.words
    return [edit for edit in change.edits if edit.position in shown or _count(edit.title, words)]


def _has_words(seen: Seen, words: Sequence[str]) -> bool:
    of_items = (text for each in seen.items for text in (each.edit.title, each.edit.wording))
    return _count("\n".join([seen.change.login, seen.change.reason, *of_items]), words) == len(words)


def _count(text: str, words: Sequence[str]) -> int:
    folded = text.casefold()
    return sum(word.casefold() in folded for word in words)
