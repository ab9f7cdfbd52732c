"""Ending grants on request, for commands and pages alike."""

import asyncio
import difflib
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from gateway.access.password_deleter import PasswordDeleter
from gateway.common.tasks import gather_limited
from gateway.store import endings, grants, passwords
from gateway.store.grants import StoredGrant
from gateway.store.store import Store


class Undeleted(NamedTuple):
    site: str
    user: str
    password: str  # Its name in WordPress.
    problem: str


class Revocation:
    def __init__(self, store: Store, deleter: PasswordDeleter) -> None:
        self._store = store
        self._deleter = deleter

    async def find(
        self, site: str | None = None, user: str | None = None, client: str | None = None
    ) -> list[StoredGrant]:
        return await self._store.read(grants.find, site, user, client)

    async def of_same_user(
        self, grant: StoredGrant, kinds: Sequence[str] = (grants.SITE,)
    ) -> list[StoredGrant]:
        """The grants that this person holds on this site."""
        person = (grant.site_url, grant.user_id)
        found = await self.find(grant.site_id)
        return [each for each in found if (each.site_url, each.user_id) == person and each.kind in kinds]

    async def open_changes(self, held: Sequence[StoredGrant]) -> Counter[str]:
        """By grant id: how many changes that wait, are scheduled, run or have an `until` would end with it."""
        return await self._store.read(endings.count_open, {grant.id for grant in held})

    async def sign_out(self, grant: StoredGrant) -> None:
        await self._store.write(grants.sign_out, grant.id)
        if await self._store.read(grants.get, grant.id) is None:
            await self._deleter.delete(grant.id)

    async def undeleted(self, site: str | None = None) -> list[Undeleted]:
        return [
            Undeleted(each.site_id, each.login, each.name, each.problem)
            for each in await self._store.read(passwords.queued)
            if each.problem and site in (None, each.site_id)
        ]

    async def retry_soon(self, patience: float) -> None:
        """Tries the queued deletions again. What takes longer than `patience` goes on in the background."""
        if tries := await self._deleter.start_due(failed_too=True):
            await asyncio.wait(tries, timeout=patience)

    async def end(
        self, ended: Sequence[StoredGrant], reason: str, retry: bool = False, site: str | None = None
    ) -> list[Undeleted]:
        """Ends the grants and deletes their passwords.

        With `retry`, it also tries the passwords that were queued earlier for `site`, or for any site.
        """
        for grant in ended:
            await self._store.write(grants.end_by_id, grant.id, reason)
        ids = {grant.id for grant in ended}
        queued = await self._store.read(passwords.queued)
        due = [
            each
            for each in queued
            if each.id in ids or (retry and (each.site_id == site if site else each.problem))
        ]
        problems = await gather_limited(16, [partial(self._deleter.delete, each.id) for each in due])
        return [
            Undeleted(each.site_id, each.login, each.name, problem)
            for each, problem in zip(due, problems, strict=True)
            if problem
        ]


def missed(user: str, matched: Sequence[StoredGrant], others: Sequence[StoredGrant]) -> list[str]:
    """Warnings about grants among `others` that whoever named this user may have meant too."""
    if not matched:
        names = {name.lower() for grant in others for name in (grant.login, grant.email) if name}
        near = difflib.get_close_matches(user.lower(), names)
        return [f"No grant matches {user}." + (f" Did you mean {' or '.join(near)}?" if near else "")]
    addresses = {grant.email.lower() for grant in matched} - {""}
    left = {(each.login, each.site_id, each.email) for each in others if each.email.lower() in addresses}
    return [
        f"{login} on {site} has the same address and is still connected. --user {email} covers all its logins."
        for login, site, email in sorted(left)
    ]
