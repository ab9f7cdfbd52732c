"""A read skips review, so an ability that wrote is not believed when it later claims to be read-only."""

import contextlib
from collections.abc import Iterable
from dataclasses import replace

from gateway.common.text import digest, printable
from gateway.store import abilities
from gateway.store.abilities import Claim, KnownAbility
from gateway.store.database import Database, StoreUnavailable
from gateway.wordpress.sessions import UserSessions

_LONGEST_NAME, _LONGEST_DESCRIPTION = 200, 2000


class Claims:
    """The store is asked while a catalog loads. The catalog keeps the answer, so no warm call waits for it."""

    def __init__(self, store: Database, sessions: UserSessions) -> None:
        self._store = store
        self._sessions = sessions
        self._doubted: set[tuple[str, str]] = set()  # What this process's catalogs hold as writes.

    async def doubted_among(self, site_id: str, claims: Iterable[Claim]) -> set[str]:
        """Remembers the claims, and returns the names that claim to read but count as writes."""
        by_key = {_storable(each.name, _LONGEST_NAME): each for each in claims}
        if not by_key:
            return set()
        known = await self._store.read(abilities.named, site_id, list(by_key))
        doubted, news = set(), []
        for key, claim in by_key.items():
            description = " ".join(claim.description.split())
            stored = replace(claim, name=key, description=_storable(description, _LONGEST_DESCRIPTION))
            before = known.get(key, KnownAbility(site_id, key))
            if before.after(stored) != before:
                news.append(stored)
            if claim.is_read and before.wrote:
                doubted.add(key)
        if news:
            with contextlib.suppress(StoreUnavailable):  # A full disk still serves reads.
                await self._store.write(abilities.note, site_id, news)
        self._doubted |= {(site_id, key) for key in doubted}
        return {by_key[key].name for key in doubted}

    async def unconfirmed(self, site_id: str | None = None) -> list[KnownAbility]:
        return await self._store.read(abilities.unconfirmed, site_id)

    async def confirm(self, site_id: str, name: str, rev: str | None = None) -> KnownAbility | None:
        confirmed = await self._store.write(abilities.confirm, site_id, name, rev)
        await self.sync()
        return confirmed

    async def sync(self) -> None:
        """Has the catalogs load anew after a confirmation, in this process or any other."""
        if held := set(self._doubted):
            settled = held - await self._store.read(abilities.doubted)
            self._doubted -= settled
            for site_id in {site_id for site_id, _ in settled}:
                self._sessions.expire(site_id, "catalog")


def _storable(text: str, limit: int) -> str:
    """Texts that differ stay different, also where that is past the limit or cannot be seen."""
    shown = printable(text, limit)
    return shown if shown == text else f"{shown} ({digest(text)[:12]})"
