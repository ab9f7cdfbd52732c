"""Tells a site's channels that a change waits. A notice holds a link, and no text from a site or a client.

A chat would take such text for markup: `@everyone` is a valid login.
"""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import structlog

from gateway.access.fleet import Fleet
from gateway.changes.change import Change
from gateway.changes.waiting import Waiting
from gateway.common import clock
from gateway.web.responses import texts
from gateway.wordpress.site import Site

_THREADS = 8
_MOST_QUEUED = 50  # This is the limit for each channel.
log = structlog.get_logger()


class Notices:
    def __init__(self, fleet: Fleet, waiting: Waiting) -> None:
        self._fleet = fleet
        self._waiting = waiting
        waiting.on_waiting.append(self._change_waits)
        self._threads = ThreadPoolExecutor(_THREADS, "notices")
        self._queues: dict[str, list[asyncio.Task[None]]] = {}

    def _change_waits(self, change: Change) -> None:
        site = self._fleet.configured.get(change.site_id)
        if site is None:
            return
        t = texts(site.config.language)["notice"]
        title = t["title"].format(site=site.name)
        body = t["body"].format(url=self._waiting.review_url(change))
        for channel in (each.get_secret_value() for each in site.config.notify):
            queue = self._queues.setdefault(channel, [])
            if len(queue) >= _MOST_QUEUED:
                _note(site, channel, False)
                continue
            task = asyncio.create_task(self._send(queue[-1:], site, channel, title, body))
            queue.append(task)
            task.add_done_callback(queue.remove)

    async def close(self) -> None:
        if tasks := [task for queue in self._queues.values() for task in queue]:
            for unsent in (await asyncio.wait(tasks, timeout=5))[1]:
                unsent.cancel()
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def _send(
        self, ahead: list[asyncio.Task[None]], site: Site, channel: str, title: str, body: str
    ) -> None:
        # Notices go out one at a time, so that a channel that hangs holds only one thread.
        await asyncio.gather(*ahead, return_exceptions=True)
        loop = asyncio.get_running_loop()
        _note(site, channel, await loop.run_in_executor(self._threads, _deliver, channel, title, body))


def _deliver(channel: str, title: str, body: str) -> bool:
    import apprise  # It is imported here because it is slow to load, and most gateways never need it.

    return bool(apprise.Apprise(channel).notify(body, title, body_format=apprise.NotifyFormat.TEXT))


def _note(site: Site, channel: str, delivered: bool) -> None:
    if delivered:
        site.failed_notices.pop(channel, None)
    else:
        site.failed_notices[channel] = clock.now()
        log.warning("notice_failed", site=site.id, channel=channel.partition("://")[0])
