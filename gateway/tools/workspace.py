"""What is kept per site and user. Nothing in it is shared between users."""

import asyncio
from collections import defaultdict
from typing import Any

from cachetools import LRUCache

from gateway.common import clock
from gateway.tools.cell import Cell
from gateway.wordpress.adapter import Adapter
from gateway.wordpress.rest import Login, Visit
from gateway.wordpress.site import Site

IDLE_SECONDS = 3600
_CLOSE_SECONDS = 2


class Workspace:
    __slots__ = ("adapter", "cells", "login", "used_at")

    def __init__(self, login: Login) -> None:
        self.adapter = Adapter()
        self.cells: defaultdict[str, Cell[Any]] = defaultdict(Cell)
        self.login = login
        self.used_at = 0.0


class Workspaces:
    def __init__(self) -> None:
        self._open: LRUCache[tuple[Site, int], Workspace] = LRUCache(5000)

    def of(self, site: Site, user_id: int, login: Login) -> Workspace:
        workspace = self._open.get((site, user_id))
        if workspace is None:
            workspace = self._open[site, user_id] = Workspace(login)
        workspace.login, workspace.used_at = login, clock.now()
        return workspace

    async def close_idle(self, idle_seconds: float = IDLE_SECONDS) -> None:
        closing = []
        for (site, user_id), workspace in sorted(self._open.items(), key=lambda item: item[1].used_at):
            if clock.now() - workspace.used_at >= idle_seconds:
                del self._open[site, user_id]
                for cell in workspace.cells.values():
                    cell.cancel()
                closing.append(workspace.adapter.close(Visit(site, workspace.login, _CLOSE_SECONDS)))
        await asyncio.gather(*closing)
