"""Reloading the file while the gateway runs."""

import asyncio
from collections.abc import Callable
from pathlib import Path

import structlog

from gateway.common.errors import SetupError
from gateway.common.files import stamp
from gateway.config.loading import load
from gateway.config.models import Config

RESTART_KEYS = ("listen", "admin_listen", "data_dir", "database_url", "keys_file", "tls")
log = structlog.get_logger()


class ConfigWatcher:
    def __init__(self, path: Path, running: Config, apply: Callable[[Config], None]) -> None:
        self._path = path
        self._running = running
        self._apply = apply
        self._loaded = self._seen = stamp(path)
        self._one_at_a_time = asyncio.Lock()
        self.problem: str | None = None
        self.restart_keys: list[str] = []

    async def poll(self) -> None:
        # A file must look the same twice in a row, so that a half-written one is never applied.
        previous, self._seen = self._seen, stamp(self._path)
        if self._seen == previous != self._loaded:
            await self.reload()

    async def reload(self) -> None:
        async with self._one_at_a_time:
            self._loaded = stamp(self._path)
            try:
                self._apply(self._keep_restart_keys(await asyncio.to_thread(load, self._path)))
            except (SetupError, OSError) as error:
                self.problem = str(error)
                log.error("config_rejected", reason=self.problem, kept="the previous config")
            else:
                self.problem = None
                log.info("config_reloaded")

    def _keep_restart_keys(self, config: Config) -> Config:
        changed = [key for key in RESTART_KEYS if getattr(config, key) != getattr(self._running, key)]
        self.restart_keys = list(changed)
        if changed:
            log.warning("restart_needed", keys=changed)
        if "admin_listen" in changed:
            changed.append("admin_password")  # The old listener stays, so its password does too.
        if {"listen", "tls"} & set(changed) and config.public_url.endswith(f"://{config.listen}"):
            changed.append("public_url")  # Nothing answers there until the restart.
        self._running = config.model_copy(update={key: getattr(self._running, key) for key in changed})
        return self._running
