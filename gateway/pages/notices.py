"""Tells a site's channels that a change waits. A notice holds a link, and nothing that the change says."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import structlog

from gateway.common import clock
from gateway.web.responses import texts
from gateway.wordpress.site import Site

_THREADS = 8
_MOST_QUEUED = 50  # For one channel.
log = structlog.get_logger()


class Notices:
    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(_THREADS, "notices")
        self._queues: dict[str, list[asyncio.Task[None]]] = {}

    def change_waits(self, site: Site, login: str, review_url: str) -> None:
        """Returns at once."""
        t = texts(site.config.language)["notice"]
        title, body = t["title"].format(site=site.name), t["body"].format(login=login, url=review_url)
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
        # One at a time, so that a channel that hangs holds one thread only.
        await asyncio.gather(*ahead, return_exceptions=True)
        loop = asyncio.get_running_loop()
        _note(site, channel, await loop.run_in_executor(self._threads, _deliver, channel, title, body))


def failing_channels(site: Site) -> dict[str, float]:
    """When each channel's last notice failed, by a name that gives no secret away."""
    channels = [each.get_secret_value() for each in site.config.notify]
    return {_name(site, each): site.failed_notices[each] for each in channels if each in site.failed_notices}


def _deliver(channel: str, title: str, body: str) -> bool:
    import apprise  # Slow to load, and most gateways never need it.

    return bool(apprise.Apprise(channel).notify(body, title, body_format=apprise.NotifyFormat.TEXT))


def _note(site: Site, channel: str, delivered: bool) -> None:
    if delivered:
        site.failed_notices.pop(channel, None)
    else:
        site.failed_notices[channel] = clock.now()
        log.warning("notice_failed", site=site.id, channel=_name(site, channel))


def _name(site: Site, channel: str) -> str:
    return channel.partition("://")[0]
