"""The gateway must be no tool for guessing passwords, nor be banned by a site for another's guesses."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import AsyncIterator

from aiohttp import web

from gateway.access.fleet import Fleet
from gateway.access.password_deleter import DeletionOutcome
from gateway.common.rates import Rate, Windows
from gateway.oauth.problems import Problem
from gateway.web.requests import rate_key
from gateway.wordpress.site import Site

REFUSALS = Rate(10, 60, "10 refused sign-ins a minute")


class GuessLimit:
    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._refusals = Windows()
        self._running: Counter[tuple[str, str]] = Counter()
        self._one_ended = asyncio.Event()

    @contextlib.asynccontextmanager
    async def turn(self, request: web.BaseRequest, site: Site) -> AsyncIterator[None]:
        """Any running try may yet be refused, so a further one waits until the limit has room for it too."""
        address = rate_key(request, self._fleet.config.trusted_proxies)
        key = (address, site.id)
        while self._running[key] >= (left := self._refusals.left(address, REFUSALS)):
            if not left:
                detail = f"The limit is {REFUSALS.text} per address."
                raise Problem("rate_limited", 429, detail, site=site, retry_after=REFUSALS.seconds)
            await self._one_ended.wait()
        self._running[key] += 1
        try:
            yield
        except Problem as problem:
            if problem.status == 403 or problem.password is DeletionOutcome.LEFT:
                self._refusals.hit(address, REFUSALS)
            raise
        finally:
            self._running -= Counter([key])
            self._one_ended.set()
            self._one_ended = asyncio.Event()
