"""Tells a site's channels of a change that needs a person. A notice holds a link, and no text from a site or a client.

A chat would take such text for markup: `@everyone` is a valid login.
"""

import asyncio
import contextlib
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import structlog
from sqlalchemy import RowMapping

from gateway.access.fleet import Fleet
from gateway.common import clock
from gateway.common.text import digest
from gateway.common.translation import _, translated
from gateway.store import notices, queues, tables
from gateway.store.database import StoreUnavailable
from gateway.store.notices import Notice
from gateway.store.states import State
from gateway.store.store import Store
from gateway.wordpress.site import Site

_THREADS = 8
_MOST_AT_ONCE = 200
_TAKEN_SECONDS = 600  # Then another process takes it for lost.
FIRST_PAUSE, _LONGEST_PAUSE, _GIVE_UP_SECONDS = 5, 3600, 24 * 3600
_TEXTS = {
    Notice.WAITING: (_("A change to {site} waits for approval"), _("An assistant asks for it: {url}")),
    Notice.FAILED: (_("A change to {site} failed or could not run"), _("Its page says why: {url}")),
    Notice.DUE: (
        _("A change to {site} could not be taken back"),
        _("It was meant to end at a set time. Somebody has to undo it: {url}"),
    ),
    Notice.ROLLOUT_WAITING: (_("A rollout waits for approval"), _("An assistant asks for it: {url}")),
    Notice.ROLLOUT_STOPPED: (_("A rollout has stopped"), _("Its page says why: {url}")),
}
log = structlog.get_logger()


class Notices:
    def __init__(self, store: Store, fleet: Fleet) -> None:
        self._store = store
        self._fleet = fleet
        self._threads = ThreadPoolExecutor(_THREADS, "notices")
        self._sending: set[asyncio.Task[None]] = set()
        # Notices go out one at a time, so that a channel that hangs holds only one thread.
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def send_due(self) -> None:
        room = _MOST_AT_ONCE - len(self._sending)
        if ids := await queues.take_due(self._store, tables.notices, room, _TAKEN_SECONDS) if room else []:
            for notice in await self._store.read(notices.with_changes, ids):
                task = asyncio.create_task(self._send(notice))
                self._sending.add(task)
                task.add_done_callback(self._sending.discard)

    async def close(self) -> None:
        for unsent in (await asyncio.wait(self._sending, timeout=5))[1] if self._sending else ():
            unsent.cancel()
        await asyncio.gather(*self._sending, return_exceptions=True)
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def _send(self, notice: RowMapping) -> None:
        site, age = self._fleet.configured.get(notice["site_id"]), clock.now() - notice["created_at"]
        is_outdated = (
            notice["kind"] == Notice.WAITING and notice["state"] != State.WAITING and age > FIRST_PAUSE
        )
        # The site's id may have gone to another client since.
        is_wanted = site and site.url == notice["site_url"] and not is_outdated and age < _GIVE_UP_SECONDS
        channels = [each.get_secret_value() for each in site.config.notify] if site and is_wanted else []
        delivered = set(notice["delivered"])
        try:
            if site:
                lacking = (each for each in channels if digest(each) not in delivered)
                await asyncio.gather(*(self._send_to(site, each, notice, delivered) for each in lacking))
        finally:
            with contextlib.suppress(StoreUnavailable):
                if delivered.issuperset(map(digest, channels)):
                    await self._store.write(notices.remove, notice["id"])
                else:
                    again = clock.now() + min(max(age, FIRST_PAUSE), _LONGEST_PAUSE)
                    await self._store.write(notices.postpone, notice["id"], sorted(delivered), again)

    async def _send_to(self, site: Site, channel: str, notice: RowMapping, delivered: set[str]) -> None:
        values = {
            "site": site.name,
            "url": self._fleet.rollout_url(notice["rollout"])
            if notice["rollout"]
            else self._fleet.review_url(site, notice["change_id"], notice["grant_id"]),
        }
        title, body = (
            translated(each, site.config.language).format_map(values) for each in _TEXTS[notice["kind"]]
        )
        async with self._turns[channel]:
            is_sent = await asyncio.get_running_loop().run_in_executor(
                self._threads, _deliver, channel, title, body
            )
        _note(site, channel, is_sent)
        delivered.update([digest(channel)] if is_sent else [])


def _deliver(channel: str, title: str, body: str) -> bool:
    import apprise  # It is imported here because it is slow to load, and most gateways never need it.

    return bool(apprise.Apprise(channel).notify(body, title, body_format=apprise.NotifyFormat.TEXT))


def _note(site: Site, channel: str, delivered: bool) -> None:
    if delivered:
        site.failed_notices.pop(channel, None)
    else:
        site.failed_notices[channel] = clock.now()
        log.warning("notice_failed", site=site.id, channel=channel.partition("://")[0])
